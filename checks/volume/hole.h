/* How far the trouble behind a flagged period reaches, which is further than the periods that are flagged. */
#ifndef CHECKS_VOLUME_HOLE_H
#define CHECKS_VOLUME_HOLE_H

#include "checks/volume/judgement.h"

typedef struct {
    size_t began; /* its first period that lies outside its band, even before those that are judged */
    /* The periods to build again. `end` is past the series' count where the hole is still open. */
    size_t first;
    size_t end;
} Hole;

/* `at` is a period at fault. Periods with too many rows have a "hole" too: their own run. */
Hole hole_around(const Series *series, const Judgement *judgement, size_t at);

#endif

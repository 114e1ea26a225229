/* Which periods of one series are at fault, all things considered. docs/volume.md has the rules. */
#ifndef CHECKS_VOLUME_JUDGEMENT_H
#define CHECKS_VOLUME_JUDGEMENT_H

#include "checks/volume/deliveries.h"

typedef struct {
    Arrival arrival;
    Band *bands;    /* one for each period */
    size_t first;   /* to report: as asked, or an earlier one with a doubling or a missing delivery that stands */
    bool complete;  /* every period asked for had the history that it needs */
    size_t growing; /* how many were set aside, since only the table's growth put them outside their band */
} Judgement;

/* `routine` is for periods that the user did not choose. A job sees each of those many times, so an older one needs
 * more evidence. */
Judgement judgement_of(Arena *arena, const Series *series, size_t first, bool routine);

#endif

/* A model with pending rows is behind. Its own next run mends that, but a descendant's may not reach as far back, and a
 * step that is run before it reads too little. Nothing here sends a statement. */
#ifndef CHECKS_VERIFY_BEHIND_H
#define CHECKS_VERIFY_BEHIND_H

#include "checks/verify/repair.h"

typedef struct {
    const bool *catches_up; /* in the order of the reach: it is behind, and a descendant may suffer; NULL for none */
    bool spoils_a_step;
} Behind;

/* The times of its pending rows. */
Windows behind_times(Arena *arena, const Patient *patient);
/* `treatments` are in the order of the reach, and leave pending rows alone. */
Behind behind_find(const Production *production, const Patient *patients, const Treatment *treatments);

#endif

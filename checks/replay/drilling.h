/* Drills for several models that are played together: within the budget, and over sources that stay the same. */
#ifndef CHECKS_REPLAY_DRILLING_H
#define CHECKS_REPLAY_DRILLING_H

#include "checks/drills/drills.h"
#include "checks/replay/budget.h"
#include "checks/replay/replay.h"

typedef struct {
    Replay *replay;
    const ReplayCheck *check;
    const Schedules *schedules;
    Budget *budget;
    Field *field;
    LIST(Drillee) drillees;          /* parents first */
    LIST(const ModelCheck *) checks; /* one for each */
} Drilling;

Drilling drilling_open(Replay *replay, const ReplayCheck *check, const Schedules *schedules, Budget *budget);
void drilling_add(Drilling *drilling, const TestedModel *tested, const ModelCheck *check);
/* Opens the field and calls `drill`, once more if a source has changed meanwhile. A listing adds to the price. Where
 * the budget runs out, the field is left with that error, and this succeeds. */
MUST_CHECK bool drilling_play(Drilling *drilling, void (*drill)(Drilling *, void *context), void *context, Error *err);

#endif

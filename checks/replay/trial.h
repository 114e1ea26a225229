/* One model after one schedule has been played: its two tables compared, and their difference diagnosed. */
#ifndef CHECKS_REPLAY_TRIAL_H
#define CHECKS_REPLAY_TRIAL_H

#include "checks/diagnose/diagnose.h"
#include "checks/replay/budget.h"
#include "checks/replay/replay.h"

/* One schedule, played. */
typedef struct {
    const Schedules *schedules;
    const Schedule *schedule;
    const ReplayCheck *check;
    Playback *played;
    Strays strays;
    Budget *budget;
    Outlook outlook;
} Round;

typedef struct {
    Round *round;
    const TestedModel *tested;
    ModelReport report; /* of these runs alone, before the gate; it has no comparison where none was made */
    ComparePlan plan;
    Built full_refresh;
    const RealMatch *real; /* or NULL */
    Mends mends;
    bool began_too_early; /* for the old model to have rows; later plans wait for those, and this trial counts for
                             nothing */
    bool cut_short;       /* its diagnosis, by the budget */
    Findings gated;       /* the report's, with what the gate would accept marked */
    bool fails;           /* the gate would not let it through */
    int64_t lookback;     /* the largest that a fix proposes; or 0 */
} Trial;

MUST_CHECK bool trial_run(Replay *replay, Round *round, const TestedModel *tested, const ModelCheck *check, Trial **out,
                          Error *err);

#endif

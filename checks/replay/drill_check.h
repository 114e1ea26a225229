/* `batchproof drill`: the drills of a ReplayCheck, from a prepared graph to each model's report. */
#ifndef CHECKS_REPLAY_DRILL_CHECK_H
#define CHECKS_REPLAY_DRILL_CHECK_H

#include "checks/replay/drilling.h"

MUST_CHECK bool drill_check(Replay *replay, const ReplayCheck *check, Budget *budget, Error *err);

#endif

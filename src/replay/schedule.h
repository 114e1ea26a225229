/* The run times: as the flags give them, or from the history of the driving inputs. */
#ifndef REPLAY_SCHEDULE_H
#define REPLAY_SCHEDULE_H

#include "replay/replay.h"

/* Fills replay->runs, oldest first. */
MUST_CHECK bool schedule_plan(Replay *replay, Error *err);

#endif

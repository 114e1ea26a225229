/* Which inputs give a version its rows, and how their arrival is known. */
#ifndef REPLAY_DRIVERS_H
#define REPLAY_DRIVERS_H

#include "replay/replay.h"

/* Also adds the tables that the SQL names without ref or source. A driving input without a load time is taken to
 * arrive at its event time. */
MUST_CHECK bool drivers_plan(Replay *replay, Version *version, Error *err);

#endif

/* The replay gives a table the partition filter that it demands, and dbt does not. So a rewrite that has lost its only
 * condition on that column would pass here, and fail in its first batch. */
#ifndef REPLAY_DEMANDS_H
#define REPLAY_DEMANDS_H

#include "replay/replay.h"

/* Fails where a microbatch model reads such a table and no condition of its SQL can be on that column. The forms of its
 * parents must be chosen. */
MUST_CHECK bool demands_check(const Replay *replay, const Vertex *model, Error *err);

#endif

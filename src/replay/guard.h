/* Runs the SQL of hooks, sql_header and run_query, which can be anything. Reads, session settings, temporary objects
 * and writes to the scratch copy of `this` run. Any other write is skipped, and noted in the version. */
#ifndef REPLAY_GUARD_H
#define REPLAY_GUARD_H

#include "replay/player.h"

/* `script` has real names. *out is the last statement's result, in `arena`. */
MUST_CHECK bool guard_run(Player *player, Arena *arena, const char *script, Rows *out, Error *err);
/* Drops the temporary objects and ends the settings, as the end of dbt's connection would. */
MUST_CHECK bool guard_finish(Player *player, Error *err);

#endif

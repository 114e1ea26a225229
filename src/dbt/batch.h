/* Which batches dbt runs. It counts back from the clock and never looks at the table. */
#ifndef DBT_BATCH_H
#define DBT_BATCH_H

#include "dbt/config.h"

/* What a run at `now` covers: from `begin` on a first build, else `lookback` batches before the current one; to the
 * end of the current one. With daily batches and lookback=1, a run on 6 March covers [5 March, 7 March). It
 * ends before it starts where `begin` is still to come. */
Window batch_span(const ModelConfig *config, Instant now, bool first_build);
int64_t batch_count(Period size, Window span);
/* Oldest first. */
Window batch_at(Period size, Window span, int64_t index);
/* The command that runs the batches of `span` again. */
const char *batch_backfill_command(Arena *arena, const char *model, Window span);

/* For advice that names such a step, where the rows that it would lose have not been counted. */
#define BACKFILL_CAUTION                                                                                           \
    "A backfill can lose rows that the sources no longer hold: `batchproof verify` counts them, and plans around " \
    "them."
#define FULL_REFRESH_CAUTION \
    "A full refresh loses the rows that the sources no longer hold: count them first with `batchproof audit --db`."
#define REBUILD_CAUTION \
    "A view or a rebuilt table lacks the rows that the sources no longer hold: `batchproof verify` counts them."

#endif

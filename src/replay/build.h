/* Plays a version's runs onto a scratch table, as dbt would have run them. */
#ifndef REPLAY_BUILD_H
#define REPLAY_BUILD_H

#include "replay/player.h"

typedef struct {
    Relation relation;
    const char *sql;
    bool as_one_batch; /* an unbatched build of a model that cannot do without model.batch */
} Built;

/* Looks at the table just before the run of that index, once it exists. */
typedef struct {
    bool (*before_run)(void *context, Db *db, const char *table, size_t run, Error *err);
    void *context;
} Watcher;

/* Every run. Before a cutover, the microbatch version's table is the legacy model's. `watcher` may be NULL. */
MUST_CHECK bool build_replay(Replay *replay, const Variant *variant, const char *label, const Watcher *watcher,
                             Built *out, Error *err);
/* What `dbt run --full-refresh` would build at the last run. */
MUST_CHECK bool build_full_refresh(Replay *replay, const Variant *variant, Built *out, Error *err);
/* The query run once on the final inputs: whole, or cut to one window as a batch would cut them. */
MUST_CHECK bool build_unbatched(Replay *replay, const Variant *variant, const Window *cut, Built *out, Error *err);
/* The rows meeting `condition` that the unbatched query gives at each run. bp_step is the epoch of the run. */
MUST_CHECK bool build_history(Replay *replay, const Variant *variant, const char *condition, Built *out, Error *err);
/* All that each batch selects from the final inputs. bp_step is the epoch of the batch. */
MUST_CHECK bool build_batch_by_batch(Replay *replay, const Variant *variant, Built *out, Error *err);
/* The batches that a microbatch variant runs at `now`. */
Window build_span(const Variant *variant, Instant now, bool first_build);

/* The three tables of a replay. The two versions run at once where each has a connection. */
typedef struct {
    Built legacy;
    Built microbatch;
    Built full_refresh;
} ReplayTables;

MUST_CHECK bool build_tables(Replay *replay, ReplayTables *out, Error *err);

#endif

/* Queries and experimental builds for the diagnosis of one model. The first failure is remembered, and every call
 * after it does nothing and gives an empty answer, so a cause reads as its reasoning and its caller checks once. */
#ifndef CHECKS_DIAGNOSE_LAB_H
#define CHECKS_DIAGNOSE_LAB_H

#include "replay/play.h"
#include "replay/schedule.h"

/* A version under a plan that may have been edited. */
typedef struct {
    const Version *version;
    Plan plan;
    ModelConfig config;      /* as the plan edits it */
    const Playback *parents; /* whose last tables it reads when it is built alone */
} Variant;

typedef struct {
    const char *sql; /* the table; empty after a failure */
    Relation relation;
    const Playback *playback; /* NULL for a table that no play built */
    bool as_one_batch;        /* an unbatched build of a model that cannot do without model.batch */
} Built;

typedef struct {
    const Vertex *model;
    Plan plan;
    const Playback *parents; /* NULL where they were played too */
    Built built;
} Experiment;

typedef struct {
    Arena *arena;
    Sql sql;
    Db *db;
    Replay *replay; /* NULL where the lab only reads; nothing below is then set, but for the failure */
    const Warehouse *warehouse;
    const TestedModel *tested;
    const char *event_time; /* of the model's rows, or NULL */
    const Playback *played; /* the plan as written, whose tables are under diagnosis */
    Instants runs;
    Instant last_run;
    Instant cutover; /* or NO_INSTANT */

    Variant legacy; /* these two as written, over the parents that they are judged on */
    Variant microbatch;
    Built full_refresh;           /* of the legacy model, at the last run */
    LIST(Experiment) experiments; /* each is built once */
    bool failed;
    Error err;
} Lab;

#define lab_text(lab, ...) arena_printf((lab)->arena, __VA_ARGS__)

/* Both versions of the model have a table in `played`. */
Lab lab_open(Replay *replay, const TestedModel *tested, const Playback *played);
/* For queries alone. */
Lab lab_open_reading(Arena *arena, Db *db);
/* Notes the outcome of a call that was given &lab->err, and returns it. */
bool lab_check(Lab *lab, bool ok);
/* Whether the failure was the database's or a template's refusal of an experiment. The lab then goes on. */
bool lab_forgive(Lab *lab);

Rows lab_query(Lab *lab, const char *query);
/* For a query that holds a model's SQL: on its connection, which has its settings. */
Rows lab_query_as(Lab *lab, const Version *version, const char *query);
int64_t lab_integer(Lab *lab, const char *query);
Built lab_table(Lab *lab, const char *label, const char *query);
void lab_drop(Lab *lab, const Built *table);

/* The version with no edit of its own. */
Variant lab_as_written(const Lab *lab, const Version *version);
Variant variant_under(Variant variant, Plan plan);
/* With an edit of its own model; and with one that names another, or none. */
Variant variant_with(Lab *lab, Variant variant, Edit edit);
Variant variant_with_other(Lab *lab, Variant variant, Edit edit);
/* From `begin` on a first build, else from its lookback, to the end of the batch that holds `now`. */
Window variant_span(const Variant *variant, Instant now, bool first_build);

/* Every event of the plan, with all that the model reads. */
Built lab_replay(Lab *lab, const Variant *variant);
/* The same, with its parents' tables left for the builds below. */
Built lab_replay_with_parents(Lab *lab, const Variant *variant);
/* What `dbt run --full-refresh` would build at the last run. */
Built lab_full_refresh(Lab *lab, const Variant *variant);
/* The query run once on the final inputs: whole, or cut to one window as a batch would cut them. */
Built lab_unbatched(Lab *lab, const Variant *variant, const Window *cut);
/* What each batch selects from the final inputs: all of it, or where `wanted` is not empty at least the rows with an
 * event time in that. bp_step is the epoch of the batch. */
Built lab_batch_by_batch(Lab *lab, const Variant *variant, Window wanted);
/* The rows meeting `condition` that the unbatched query gives at each run. bp_step is the epoch of the run. */
Built lab_history(Lab *lab, const Variant *variant, const char *condition);

/* A full refresh at `now`, to be adjusted and given to lab_model_query. Before the last run, its parents are as a
 * first build at that time would leave them. */
Moment lab_moment(Lab *lab, const Variant *variant, Instant now);
/* The model's query on one line, in parentheses. `rendered` may be NULL. */
const char *lab_model_query(Lab *lab, Moment moment, Rendered *rendered);
/* An input at the last run. */
const char *lab_input(Lab *lab, const Variant *variant, const Vertex *input);
/* Whether its SQL changes with the time or the invocation. */
bool lab_reads_clock(Lab *lab, const Variant *variant);
/* Whether both versions are one query of the same tables, when neither is incremental nor batched. */
bool lab_same_query(Lab *lab);

#endif

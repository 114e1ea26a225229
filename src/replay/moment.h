/* One model at one moment of the past: turns its Jinja into SQL that sees the world as it stood then. */
#ifndef REPLAY_MOMENT_H
#define REPLAY_MOMENT_H

#include "replay/journal.h"
#include "replay/plan.h"
#include "replay/replay.h"
#include "replay/strategy/strategy.h"

typedef struct Substitute Substitute;

typedef struct {
    Arena *arena;
    Replay *replay;
    const Plan *plan;
    const ModelTable *tables; /* by vertex; NULL puts the query of every model in its place */
    const Vertex *model;
    Session *session;
    ModelLog *log; /* takes the writes that are skipped */
    Instant now;
    const char *invocation_id;

    const char *this_sql; /* what stands for `this`: a scratch table or a query in parentheses */
    bool this_exists;
    bool full_refresh;
    bool in_hook;
    const Window *batch;  /* model.batch; or NULL */
    const Window *filter; /* what dbt cuts the inputs to; or NULL */

    bool columns_only; /* each scratch table is read as its columns with no rows, for a plan that is only listed */
    bool ahead; /* it is rendered before its turn, and so may neither look at its own table nor run a statement */
    LIST(Substitute *) substitutes;
} Moment;

/* Today, before anything is played. */
Moment moment_of_present(Replay *replay, const Vertex *model, ModelLog *log);
/* The same moment, with columns_only. */
Moment moment_without_rows(const Moment *moment);

/* The model's query, ready to run. `rendered` is what it was made from. */
MUST_CHECK bool moment_query(Moment *moment, const char **out, Rendered *rendered, Error *err);
/* Renders a hook or other Jinja from the config, with real names. */
MUST_CHECK bool moment_fragment(Moment *moment, const char *jinja, const char **out, Error *err);
/* Makes SQL that is rendered already ready to run. */
MUST_CHECK bool moment_prepare(Moment *moment, const char *sql, const char **out, Error *err);
/* A vertex as it stands: a relation or a query in parentheses. */
MUST_CHECK bool moment_input(Moment *moment, const Vertex *vertex, const char **out, Error *err);
/* Rendered SQL for a message: each ref that dbt cuts to the batch stands under its own name. */
const char *moment_as_shown(const Moment *moment, const char *sql);
/* In the query that moment_query has made. `vertex` may be NULL. */
InputCut moment_cut(const Moment *moment, const Vertex *vertex);
/* What can be proven of a batch's query, which moment_query made from `rendered`. */
MUST_CHECK bool moment_prove(Moment *moment, const Rendered *rendered, Period batch_size, Independence *out,
                             Error *err);
/* Gives an ERROR_SQL from running `query` the file and line that it came from. Returns false. */
bool moment_blame(const Moment *moment, const Rendered *rendered, const char *query, Error *err);

#endif

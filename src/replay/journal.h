/* What each run of each model did. Causes consult it, and never work the schedule out again. */
#ifndef REPLAY_JOURNAL_H
#define REPLAY_JOURNAL_H

#include "adapters/usage.h"
#include "replay/graph.h"

/* It read the sources as they stood at `at`, and its parents' tables as the same event left them. */
typedef struct {
    Instant at;
    bool first_build;
    Window batches; /* that it wrote; empty unless it is on microbatch */
} ModelRun;

/* What dbt's batch filter does to an input. */
typedef enum {
    INPUT_FURTHER_UP, /* the model does not name it */
    INPUT_CUT,
    INPUT_WHOLE,
} InputCut;

typedef struct {
    const char *label;
    const Vertex *vertex; /* NULL for a table behind a view that is read in place */
    Size size;
    InputCut cut;
} TableRead;

/* The steps of one ordinary run that were gauged. */
typedef struct {
    Instant at;
    int64_t steps; /* 0 where none was */
    UsageBasis basis;
    LIST(TableRead) reads;
    Size largest_step;
    int64_t rows_written;
} Workload;

typedef struct {
    LIST(ModelRun) runs;
    Workload workload;
    const Vertex *failed; /* itself, or the parent for which dbt would skip it; or NULL */
    const Error *failure;
    bool unfinished;         /* its last run was made to fail, or was skipped for a parent's that was */
    Window owed;             /* then, the batch that alone failed; else empty */
    Strings skipped_writes;  /* of hooks and run_query, by their opening words */
    Strings skipped_on_this; /* those that may change its own rows, whole and without its name */
    Strings strangers;       /* tables of the project's that it looked at though they are not its inputs */
    bool hook_sets_session;  /* in a pre-hook, which dbt runs before the first batch alone */
    bool asked_catalog;      /* in run_query, which then sees the real tables of its parents */
    bool has_written;        /* in a hook or run_query, since its table was last looked at */
    bool spans;              /* some of its batches were built by one query */
    int64_t unspanned;       /* batches that were played one by one */
    bool as_one_batch;       /* it was to run unbatched, and cannot do without model.batch */
} ModelLog;

typedef struct {
    ModelLog *logs; /* by vertex */
} Journal;

/* A copy that can be added to without changing `log`. */
ModelLog model_log_branch(const ModelLog *log);
const ModelLog *journal_log(const Journal *journal, const Vertex *model);
/* NULL where it did not run then, as before a cutover. */
const ModelRun *journal_run(const Journal *journal, const Vertex *model, Instant at);

#endif

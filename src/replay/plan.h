/* A plan says, as data, what a replay plays: a list of events, and the ways in which the play departs from the project
 * as it is written. An experiment is an edit of a plan. Nothing else decides what gets built, so two equal plans build
 * equal tables. A plan is never changed: each function gives a new one. */
#ifndef REPLAY_PLAN_H
#define REPLAY_PLAN_H

#include "replay/graph.h"

enum {
    REPLAY_RUN_LIMIT = 1000,
    REPLAY_BATCH_LIMIT = 20000 /* of one model, that are not proven independent */
};

/* The time of something that does not happen. */
#define NEVER INT64_MAX

typedef enum {
    EVENT_RUN,      /* `dbt build`; before a cutover, of the old side alone */
    EVENT_CUTOVER,  /* each table of the new side starts as a copy of the old side's */
    EVENT_BACKFILL, /* one model's batches, as by --event-time-start and --event-time-end */
    EVENT_RETRY,    /* `dbt retry`, straight after the run at the same time */
} EventKind;

typedef struct {
    EventKind kind;
    Instant at;
    const Vertex *model; /* these two of a backfill */
    Window batches;
} Event;

/* Each names the fields of Edit that it reads. */
typedef enum {
    /* The model's config. */
    EDIT_LOOKBACK,   /* number */
    EDIT_BEGIN,      /* number */
    EDIT_BATCH_SIZE, /* number, a Period */
    EDIT_NO_PREDICATES,
    EDIT_KEY,               /* its unique_key is columns */
    EDIT_APPEND,            /* its strategy deletes and updates nothing */
    EDIT_ALL_COLUMNS,       /* its merge updates every column */
    EDIT_NO_PARTITION_LIST, /* it overwrites the partitions that it has rows for */

    /* Its SQL. */
    EDIT_NEVER_INCREMENTAL, /* is_incremental() is false */
    EDIT_UNFILTERED,        /* input is read as with .render() */
    EDIT_FILTERED,          /* input, which declares no event_time, has the column text as one */
    EDIT_TRIMMED,           /* each batch's result is cut to its window by the column text */
    EDIT_ZONE,              /* batches are the days of the zone text */
    EDIT_HIDE_FUTURE,       /* `this` hides rows whose epoch, text, is number or more ahead of the clock */

    /* How it is built. */
    EDIT_FULL_REFRESH,
    EDIT_AWAIT_ROWS,    /* each run is its first build, until one leaves rows */
    EDIT_UNBATCHED,     /* its query runs once, whole or with its inputs cut to window, and replaces its table */
    EDIT_GATHER,        /* each step's rows that meet text are added to its table, with the step's epoch as bp_step;
                         * where window is not empty, rows with other event times may be left out */
    EDIT_OTHER_VERSION, /* its children read its twin */

    /* How a source is seen, or with no model every source. */
    EDIT_LOADED_BY,     /* every run sees the rows that had arrived by number */
    EDIT_CHANGED_BY,    /* every run sees the removals up to number */
    EDIT_NEW_ROWS_ONLY, /* a run sees only what arrived since the run before it */
    EDIT_SOURCES_UNTIL, /* nothing arrives or goes after number */
    EDIT_DAYS_END,      /* a day's rows arrive as it ends, for the runs after number */
    EDIT_LEAVE_OUT,     /* --history: driving rows with an event time in window are not there */
    EDIT_ON_TIME,       /* each row arrives at text, or else at its event time, less number; its load column stays */
    EDIT_READ_AS,       /* the query text stands for its table */
    EDIT_REORDERED,     /* each SELECT reads its inputs in the order of this number */

    /* What befalls a source's rows that meet text, at the time number. Runs up to window.start know nothing of it. */
    EDIT_DELAYED, /* they arrive no sooner */
    EDIT_RESENT,  /* they arrive once more */
    EDIT_DELETED,
    EDIT_LAGGING, /* number is no time: each arrives as that many periods after its own have begun */

    /* The model's query fails in the run at number, and dbt skips its children. */
    EDIT_FIRST_BATCH_FAILS,  /* dbt skips the others; a model without batches has only this one */
    EDIT_SECOND_BATCH_FAILS, /* dbt goes on with the others */

    EDIT_CLOCK_LEAD, /* the clock runs number ahead, while the sources stay as they are */
} EditKind;

typedef struct {
    EditKind kind;
    const Vertex *model; /* NULL for all */
    const Vertex *input;
    const char *text;
    int64_t number;
    Window window;
    Strings columns;
    Period period;
} Edit;

typedef struct {
    LIST(Event) events;
    LIST(Edit) edits;
} Plan;

/* With these runs as its events, and a cutover before the first at or after `cutover` unless that is NO_INSTANT. */
Plan plan_with_runs(Arena *arena, Plan plan, Instants runs, Instant cutover);
/* With this edit, in place of one of its kind for the same model and input. */
Plan plan_with(Arena *arena, Plan plan, Edit edit);
/* With no edit of this kind. */
Plan plan_without(Arena *arena, Plan plan, EditKind kind);
/* With a backfill after its last event. */
Plan plan_with_backfill(Arena *arena, Plan plan, const Vertex *model, Window batches);
/* With `dbt retry` after its run at `at`. */
Plan plan_with_retry(Arena *arena, Plan plan, Instant at);
bool plan_has_edit(const Plan *plan, const Edit *edit);
bool plan_equal(const Plan *a, const Plan *b);

Instants plan_runs(Arena *arena, const Plan *plan);
Instant plan_last_run(const Plan *plan);
/* These two are NO_INSTANT where there is none. */
Instant plan_run_before(const Plan *plan, Instant now);
Instant plan_cutover(const Plan *plan);

/* NULL where there is none. */
const Edit *plan_edit(const Plan *plan, EditKind kind, const Vertex *model);
const Edit *plan_input_edit(const Plan *plan, EditKind kind, const Vertex *model, const Vertex *input);
/* `config` as the plan edits it. */
ModelConfig plan_config(const Plan *plan, const Vertex *model, ModelConfig config);
/* The vertex whose rows the children of `vertex` read at `now`. */
const Vertex *plan_stand_in(const Plan *plan, const Vertex *vertex, Instant now);
/* Which rows of the source a run at `now` sees. */
Sight plan_sight(const Plan *plan, const Vertex *source, Instant now);
/* The batches that a microbatch model with this config runs at `now`. */
Window plan_span(const Plan *plan, const Vertex *model, const ModelConfig *config, Instant now, bool first_build);
/* How many batches the model runs over all events. */
int64_t plan_batches(const Plan *plan, const Vertex *model);

#endif

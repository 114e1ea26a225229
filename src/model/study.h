/* All that one model's SQL and config say: its filter, its event time, and which inputs drive it. */
#ifndef MODEL_STUDY_H
#define MODEL_STUDY_H

#include "dbt/config.h"
#include "model/names.h"
#include "model/reading.h"

/* One place where the model reads a table other than its own. */
typedef struct {
    const FromItem *item;
    const Select *select;
    const Node *node; /* NULL where the name is written out */
    const char *label;
    const char *event_time; /* that it declares, or NULL */
    /* The model's rows and event time come from here, so each batch must read only its own part. */
    bool driving;
    /* The column that gives the event time or, if not driving, is joined to it; or NULL. */
    const char *time_column;
    bool cut;       /* dbt's filter is right for it: it drives, or its event_time is joined to the model's */
    bool opted_out; /* by .render() */
    Place place;
} ModelInput;

typedef struct {
    Arena *arena;
    const ReadRequest *request;
    const Node *model;
    ModelConfig config;
    Strings missing_config; /* of a microbatch model; `config` has stand-ins for these */
    Reading *full;          /* with is_incremental() false; inputs and traces point into this one */
    Reading *incremental;

    const Filter *filter; /* the chief one of `incremental`, or NULL */
    const char *filter_column;
    Role filter_role;
    bool filter_role_guessed;

    Strings columns;        /* of the result */
    bool columns_known;     /* no star hides more */
    const char *event_time; /* a column of the result, or NULL */
    bool event_time_guessed;
    Traces event_traces;
    Period batch_size;

    LIST(ModelInput) inputs;
    bool *reads_batch; /* by a SELECT's index: it sees only one batch's rows of some input */
} Study;

/* `request` must last as long as the study. */
MUST_CHECK bool study_model(Arena *arena, const ReadRequest *request, Study *out, Error *err);

/* Its steps, in order. */
void study_choose_filter(Study *study);
void study_list_columns(Study *study);
void study_choose_event_time(Study *study);
void study_list_inputs(Study *study);

/* Whether a condition limits a run to new rows, as against one that belongs to the model's logic. */
bool filter_limits_runs(const Study *study, const Filter *filter);
bool study_filters_event_time(const Study *study, const Filter *filter);
/* Whether its filter is like `current_date > max(day)`, which adds a copy of the whole input each day. */
bool study_takes_snapshots(const Study *study);
/* "max() minus 3 days", "the clock minus 2 hours". */
const char *filter_describe(const Study *study, const Filter *filter);
/* How far before the maximum or the clock it starts, with a month as 31 days; -1 where that is not known. */
int64_t filter_window(const Filter *filter);
/* The least lookback that is at no hour narrower than the model's filters; -1 where that is not known. */
int64_t study_legacy_lookback(const Study *study, Period size);

/* How that comes about, for a model that has such a filter. */
const char *study_explain_lookback(const Study *study);

/* Those of the result's columns that a cast, a data_type or the database shows to be dates or timestamps. */
Strings study_typed_times(const Study *study, Strings names);

const ModelInput *study_input(const Study *study, const FromItem *table);
/* The first driving input, or NULL. */
const ModelInput *study_driver(const Study *study);

/* Whether the trace is of the column by which its input is cut into batches. */
bool study_traces_event_time(const Study *study, const Trace *trace);
/* The expressions that a SELECT groups by, with positions and ALL spelled out. */
Spans study_group_keys(const Study *study, const Select *select);
bool select_aggregates(const Study *study, const Select *select);
bool span_aggregates(const Outline *outline, Span span);
/* A key of `partition_by`, or NULL. */
const char *study_partition(const Study *study, const char *key);
/* Where the model's file first has this word; else its first line. */
Place study_place_of(const Study *study, const char *word);

/* A copy of the node with one more setting. */
Node *node_with_config(Arena *arena, const Node *node, const char *key, json_t *adopted);
Grain period_grain(Period period);

#endif

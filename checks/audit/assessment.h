/* All that the audit knows of one model: its study, what the data shows, and the config that it should have. The rules
 * and `convert` only read it. */
#ifndef CHECKS_AUDIT_ASSESSMENT_H
#define CHECKS_AUDIT_ASSESSMENT_H

#include "checks/audit/audit.h"
#include "checks/audit/history.h"
#include "model/load_time.h"
#include "model/study.h"

typedef struct {
    int64_t lookback;
    int64_t rows;  /* that need just this one */
    int64_t early; /* of those, loaded so soon after a boundary that one less does at most times of a run */
} LateRows;

/* How many batches after their own rows became visible to a run. */
typedef struct {
    const char *load_column; /* NULL where lateness was not measured */
    int64_t rows;
    int64_t delay_99; /* durations from event to load */
    int64_t delay_longest;
    int64_t lookback_99;
    int64_t lookback_999;
    int64_t lookback_all;
    LIST(LateRows) needs; /* in rising order */
} Lateness;

typedef struct Measured {
    int64_t rows; /* of the driving inputs; -1 where they were not measured */
    int64_t null_times;
    int64_t future_times;
    Instant oldest; /* these three may be NO_INSTANT */
    Instant newest;
    Instant table_newest; /* in the model's own table */
    int64_t rows_before;  /* read by one run; -1 where unknown */
    int64_t rows_after;
    Windows input_days; /* on which the driving inputs have rows */
    History history;    /* what a full refresh would lose */
    Lateness lateness;
    Strings checked_key; /* empty where none was checked */
    int64_t null_keys;
    int64_t duplicate_keys;
    int64_t moving_keys; /* values of the old key that the input has in several batches; -1 where not counted */
    Strings found_key;   /* unique in the data, where the model has none that is */
} Measured;

typedef struct {
    int64_t lookback;
    const char *lookback_reason;
    bool lookback_guessed;
    bool lookback_given;
    Instant begin; /* or NO_INSTANT */
    const char *begin_reason;
    bool begin_given;
    const char *begin_guess; /* a sentence on a start date that holds for only some of the rows; or NULL */
    Strings key;             /* where the warehouse needs one; empty where none is known */
    const char *key_reason;
    bool key_guessed;
    const char *partition_by; /* as Jinja, where the warehouse needs one and the model's will not do; or NULL */
    bool partition_needs_only_granularity;
    bool partition_guessed; /* its type, or that its column holds no finer time, is taken from a name */
} Proposal;

typedef struct Assessment {
    const AuditRequest *request;
    NamedColumns loaded_at;
    Study study;
    Measured measured;
    Proposal proposal;
    Strings notes;   /* on what could not be measured */
    Strings caveats; /* on what the proposal had to assume */
} Assessment;

/* One that asks the request's database, if any, for columns. The request needs no model. */
ModelReader *audit_reader(Arena *arena, const AuditRequest *request);
/* How the audit reads request->model: with the real columns of its inputs, where there is a database. */
const ReadRequest *audit_read_request(Arena *arena, const AuditRequest *request);
/* Reads the model, measures it if the request has a database, and works out the proposal. */
MUST_CHECK bool assess_model(Arena *arena, const AuditRequest *request, Assessment *out, Error *err);

/* Its steps after the study. */
MUST_CHECK bool assessment_measure(Assessment *assessment, Error *err);
void assessment_propose(Assessment *assessment);

/* Whether a key names only times, as one by which delete+insert replaces whole days does. */
bool key_is_period(const Study *study, Strings key);
/* Whether its unique_key joins rows that may lie in several batches, on a warehouse whose batches ignore the key. */
bool study_relies_on_key(const Study *study);
/* A key that is unique by the model's tests, config or GROUP BY; or none. */
Strings study_declared_key(const Study *study, const char **reason);

#endif

/* An incremental model and its real table: how they are to be compared. */
#ifndef CHECKS_VERIFY_SUBJECT_H
#define CHECKS_VERIFY_SUBJECT_H

#include "checks/verify/production.h"
#include "model/study.h"
#include "model/totals.h"

/* Rows that a hook deletes from the table. */
typedef struct {
    const char *alias;
    const char *condition;
} Purge;
typedef LIST(Purge) Purges;

typedef struct {
    const Production *production;
    Vertex *vertex;
    ModelConfig config;
    VerifySettings settings;
    const char *unverifiable; /* why no rebuild can stand for its table; or NULL */

    const char *table;
    Columns columns;
    Total *totals;      /* of each column */
    const Column *time; /* its event time; NULL where the whole table is compared */
    bool time_is_guessed;
    Period period;
    Strings key;           /* that pairs rows; may be empty */
    Strings stamps;        /* columns that differ on every run */
    const char *loaded_at; /* a column, or NULL */

    bool by_maximum; /* its filter starts from the max() of its own table */
    bool is_same_when_incremental;
    bool carries_forward; /* each batch builds on those before it */
    Nodes read_whole;     /* the inputs that opt out of the batch's filter somewhere */
    Instant next_run;

    /* Set by subject_read. */
    Purges clears;            /* by pre-hooks */
    bool hook_clears;         /* a pre-hook changes its table in a way that is not followed */
    Purges purges;            /* by post-hooks */
    const char *unknown_hook; /* a post-hook that changes its rows in another way; or NULL */
} Subject;

MUST_CHECK bool subject_open(const Production *production, const Node *model, Subject *out, Error *err);
/* The times to verify. */
Window subject_window(const Subject *subject);
/* Whether the config sets full_refresh to this, which overrides dbt's flag. */
bool subject_sets_full_refresh(const Subject *subject, bool value);
/* Calls `body` with the settings that the model's hooks make, on one state of the tables; perhaps again, to start
 * afresh. One that `surveys` may get a second connection. */
MUST_CHECK bool subject_read(Subject *subject, bool surveys, bool (*body)(void *context, Db *second, Error *err),
                             void *context, Error *err);
/* The rows of `from` that the purges leave. */
const char *rows_purged(Arena *arena, const char *from, Purges purges);
/* Whether it has a count or a sum. */
bool subject_has_amounts(const Subject *subject);
/* TOTAL_NONE for a column that the table lacks. */
Total subject_total(const Subject *subject, const char *column);
/* The rows of `from` with a time in the window, which has a start or an end. One without an end also has the rows
 * without a time. */
const char *rows_within(Sql sql, const char *from, const Column *time, Window window);
/* The same by the event time, for any window. `from` has these columns. */
const char *subject_within(const Subject *subject, const char *from, Columns columns, Window window);

#endif

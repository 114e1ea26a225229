/* An incremental model and its real table: how they are to be compared. */
#ifndef CHECKS_VERIFY_SUBJECT_H
#define CHECKS_VERIFY_SUBJECT_H

#include "checks/verify/production.h"
#include "model/study.h"

/* Rows that a post-hook deletes from the table. */
typedef struct {
    const char *alias;
    const char *condition;
} Purge;

typedef struct {
    const Production *production;
    Vertex *vertex;
    ModelConfig config;
    VerifySettings settings;
    const char *unverifiable; /* why no rebuild can stand for its table; or NULL */

    const char *table;
    Columns columns;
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

    bool hook_clears;         /* a pre-hook changes its table */
    LIST(Purge) purges;       /* this and the next are set by subject_read */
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
/* The rows of `from` that its post-hooks leave. */
const char *subject_purged(const Subject *subject, const char *from);
/* The rows of `from` with a time in the window, which has a start or an end. */
const char *rows_within(Sql sql, const char *from, const Column *time, Window window);
/* The same by the event time, for any window. `from` has these columns. */
const char *subject_within(const Subject *subject, const char *from, Columns columns, Window window);

#endif

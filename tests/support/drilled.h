/* A shop that is the same on PostgreSQL and SQLite, and a command on two states of a project over it.
 *
 * raw.events has a row every hour from 1 to 20 March 2025: id, amount, share (a float), occurred_at, day (its date),
 * and _loaded_at and updated_at, five minutes later. On SQLite, dbt is taken to behave as on Snowflake. */
#ifndef TESTS_SUPPORT_DRILLED_H
#define TESTS_SUPPORT_DRILLED_H

#include "tests/support/engines.h"
#include "tests/support/pull_request.h"

/* clang-format off */
#define TestBothEngines(suite, name) \
    static void name(Engine engine); \
    Test(suite, name##_on_postgres) { name(ENGINE_POSTGRES); } \
    Test(suite, name##_on_sqlite) { name(ENGINE_SQLITE); } \
    static void name(Engine engine)
/* clang-format on */

#define ROWS "select id, amount, occurred_at from " EVENTS "\n"
#define ROWS_OF(name) "select id, amount, occurred_at from " REF(name) "\n"
/* The macro `before` spells a time some days earlier for either engine. */
#define NEWEST(column) "'(select max(" column ") from ' ~ this ~ ')'"
#define FROM_NEWEST(days) WHEN_INCREMENTAL("where occurred_at >= {{ before(" NEWEST("occurred_at") ", " #days ") }}")
#define FROM_TODAY(days) WHEN_INCREMENTAL("where occurred_at >= {{ before('current_date', " #days ") }}")
#define ABOVE_NEWEST(column) WHEN_INCREMENTAL("where " column " > (select max(" column ") from {{ this }})")
#define NO_LOAD_TIME "{event_time: occurred_at}"

typedef struct {
    const char
        *command;       /* with its flags, and ~ for a space in one; NULL for `drill`. Unless it selects, it gets fct */
    const char *legacy; /* these two of fct */
    const char *microbatch;
    ChangedFile parent; /* or empty */
    const char *change; /* SQL that runs after the shop is loaded, in which RAW. is the source's schema */
    const char *events_config;
} Exercise;

Checked exercise_run(Engine engine, Exercise exercise);
/* The report of fct. */
Replayed exercise_fct(Engine engine, Exercise exercise);
/* Each drill as "name legacy/microbatch", with a + for "at least", or as "name: why not". */
const char *drilled_figures(Replayed replayed);

#endif

/* Tables in production over the shop of migration.h, and `verify` on them. It is 12 March 2025, 23:30. */
#ifndef TESTS_SUPPORT_PRODUCTION_H
#define TESTS_SUPPORT_PRODUCTION_H

#include "tests/support/migration.h"

#define PRESENT "2025-03-12T23:30"
#define BUILD_FCT "create table fct as select id, user_id, amount, occurred_at from raw.events;"
#define ABOVE_MAXIMUM WHEN_INCREMENTAL("where occurred_at > (select max(occurred_at) from {{ this }})")
#define FROM(parent) "select id, user_id, amount, occurred_at from {{ ref('" parent "') }}\n"
#define DAYS(first, end) "occurred_at >= '2025-03-" first " 00:00Z' and occurred_at < '2025-03-" end " 00:00Z'"
/* An outage: the last run before it was at 06:30 on 4 March. */
#define HOLE_IN(table) \
    "delete from " table " where occurred_at > '2025-03-04 06:30Z' and occurred_at < '2025-03-07 00:00Z';"
#define BACKFILL(models, first, end) \
    "dbt run --select " models " --event-time-start 2025-03-" first " --event-time-end 2025-03-" end

/* Loads the shop afresh, and writes its project with no model but fct. */
void production_prepare(const char *script, const char *fct);
void production_add_model(const char *name, const char *code);
const char *production_url(void);
/* `flags` are parted by spaces. The result's model is the report's first. */
Replayed production_verify(const char *flags);

/* Each day that differs, as "04 -8+0" and then "pending" where it is. */
const char *verified_days(Replayed verified);
/* Each error as "code rows", and a warning as "~code". */
const char *verified_causes(Replayed verified);
/* The plan's commands, and what it leaves; one on each line. */
const char *repair_commands(Outcome outcome);
const char *repair_left(Outcome outcome);

#endif

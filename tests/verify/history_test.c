/* A plan must not overwrite what only the table still knows. */
#include "tests/support/production.h"

#define DAILY_TOTALS "select occurred_at::date as day, count(*) as events, sum(amount) as amount from "
#define BY_DAY MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', unique_key='day'")
#define SINCE_TODAY WHEN_INCREMENTAL(" where occurred_at >= current_date")
#define BUILD_TOTALS "create table fct as " DAILY_TOTALS "raw.events group by 1;"
#define LATE_ROW "insert into raw.events values (-1, 0, 1, '2025-03-08 01:00Z');"

static const char *plan(const char *flags)
{
    return repair_commands(production_verify(flags).outcome);
}

Test(history, keeps_the_total_of_a_day_that_has_partly_expired)
{
    production_prepare(BUILD_TOTALS LATE_ROW "delete from raw.events where occurred_at < '2025-03-02 12:00Z'",
                       BY_DAY DAILY_TOTALS EVENTS " group by 1");
    expect_text(verified_causes(production_verify("")), "stale_update 2, source_expired 3");
    expect_text(plan("--drop-deleted"), BACKFILL("fct", "08", "09"));
}

Test(history, asks_before_it_lowers_the_first_day)
{
    production_prepare(BUILD_TOTALS "delete from raw.events where id in (0, 1, 50)",
                       BY_DAY DAILY_TOTALS EVENTS " group by 1");
    expect_text(plan(""), BACKFILL("fct", "05", "06"));
    expect_holds(repair_left(production_verify("").outcome), "1 row with values that its parents may have lost");
    expect_text(plan("--drop-deleted"), BACKFILL("fct", "01", "02") "\n" BACKFILL("fct", "05", "06"));
}

Test(history, keeps_totals_that_a_spine_would_set_to_zero)
{
    production_prepare(
        BUILD_TOTALS
        "create table days as select day from fct; delete from raw.events where occurred_at < '2025-03-04Z'",
        INCREMENTAL("unique_key='day'") "select day, count(id) as events, sum(amount) as amount from {{ ref('days') }} "
                                        "left join " EVENTS " on occurred_at::date = day" WHEN_INCREMENTAL(
                                            " where day >= current_date") " group by 1");
    production_add_model("days", "{{ config(materialized='table') }} select generate_series(date '2025-03-01', "
                                 "'2025-03-12', '1 day')::date as day");
    expect_text(verified_causes(production_verify("")), "source_expired 6");
    expect_text(plan("--drop-deleted"), "");
}

Test(history, keeps_totals_from_before_the_days_verified)
{
    production_prepare(BUILD_TOTALS LATE_ROW "delete from raw.events where id = 30",
                       INCREMENTAL("unique_key='day'") DAILY_TOTALS EVENTS SINCE_TODAY " group by 1");
    expect_text(plan("--from 2025-03-05 --drop-deleted"), "");
    expect_text(plan(""), "dbt run --select fct --full-refresh");
}

Test(history, keeps_what_a_row_knows_of_a_users_past)
{
    static const char *const COLUMNS[] = {"count(*) as events", "sum(amount) as amount",
                                          "min(occurred_at) as first_seen"};
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        production_prepare(
            arena_printf(test_arena(),
                         "create table fct as select user_id, %s from raw.events group by 1; delete from raw.events "
                         "where id < 24",
                         COLUMNS[i]),
            arena_printf(test_arena(), "%sselect user_id, %s from %s group by 1", INCREMENTAL("unique_key='user_id'"),
                         COLUMNS[i],
                         EVENTS WHEN_INCREMENTAL(" where user_id not in (select user_id from {{ this }})")));
        cr_expect_str_eq(plan(""), "", "%s", COLUMNS[i]);
        expect_text(plan("--drop-deleted"), "dbt run --select fct --full-refresh");
    }
}

Test(history, keeps_a_value_whose_joined_row_is_gone)
{
    production_prepare(
        "create table fct as select id, occurred_at, email from raw.events left join raw.users using (user_id);"
        "delete from raw.users where user_id = 1",
        KEYED "select id, occurred_at, email from (select * from " EVENTS ") as e left join " USERS " using (user_id)");
    expect_text(plan(""), "");
    expect_holds(production_verify("--drop-deleted").outcome.out, "as --drop-deleted allows");
}

Test(history, knows_when_one_arm_of_a_union_has_expired)
{
    production_prepare("create table recent as select * from raw.events where occurred_at >= '2025-03-03Z';"
                       "create table fct as select id, occurred_at from raw.events union all select -1 - id, "
                       "occurred_at from raw.events",
                       KEYED "select id, occurred_at from " EVENTS
                             " union all select -1 - id, occurred_at from {{ ref('recent') }}");
    production_add_model("recent",
                         "{{ config(materialized='table', event_time='occurred_at') }} select * from " EVENTS);
    expect_text(verified_causes(production_verify("")), "source_expired 24");
}

#define BY_USER "select occurred_at::date as day, user_id, count(*) as events from "
#define BY_DAY_AND_USER \
    MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', unique_key=['day', 'user_id']")

Test(history, is_not_a_group_whose_rows_have_moved)
{
    production_prepare("create table fct as " BY_USER
                       "raw.events group by 1, 2; update raw.events set user_id = 99 where " DAYS("04", "05"),
                       BY_DAY_AND_USER BY_USER EVENTS " group by 1, 2");
    expect_lacks(verified_causes(production_verify("")), "deleted_upstream");
    expect_text(plan(""), "dbt run --select fct --full-refresh");
    expect_text(plan("--warehouse snowflake"), BACKFILL("fct", "04", "05"));

    test_select(production_url(), "delete from raw.events where id = 40");
    cr_expect_str_eq(plan(""), "", "a merge would leave the old groups beside the new one");
}

Test(history, is_not_a_total_of_a_parents_duplicates)
{
    production_prepare(BUILD_FCT "insert into fct select * from fct where id = 50;"
                                 "create table child as select user_id, count(*) as events from fct group by 1",
                       KEYED SELECT_EVENTS);
    production_add_model(
        "child",
        INCREMENTAL("unique_key='user_id'") "select user_id, count(*) as events from {{ ref('fct') }}" WHEN_INCREMENTAL(
            " where user_id not in (select user_id from {{ this }})") " group by 1");
    expect_text(plan("fct"), "dbt run --select fct child --full-refresh");
}

Test(history, keeps_values_from_before_a_joined_input_starts)
{
    production_prepare("create table paid as select * from raw.events where occurred_at >= '2025-03-04Z';"
                       "create table fct as select id, occurred_at, true as is_paid from raw.events where id <> 100",
                       KEYED "select id, e.occurred_at, p.id is not null as is_paid from (select * from " EVENTS
                             ") as e left join (select * from {{ ref('paid') }}) as p using (id)");
    production_add_model("paid", "{{ config(materialized='table', event_time='occurred_at') }} select * from " EVENTS);
    expect_text(plan(""), BACKFILL("fct", "09", "10"));
}

Test(history, keeps_what_rests_on_rows_that_have_expired)
{
    static const char *const QUERIES[][2] = {
        {"select distinct on (user_id) user_id as id, occurred_at from ", " order by user_id, occurred_at"},
        {"select occurred_at::date as id, occurred_at::date as occurred_at, avg(amount) as mean from ", " group by 1"},
        {"select occurred_at::date as id, occurred_at::date as occurred_at, count(distinct user_id % 2) as users, "
         "sum(amount) as amount from ",
         " group by 1"},
    };
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++) {
        production_prepare(
            arena_printf(test_arena(), "create table fct as %s raw.events %s; delete from raw.events where id < %d",
                         QUERIES[i][0], QUERIES[i][1], i ? 3 : 24),
            arena_printf(test_arena(), "%s%s%s%s", INCREMENTAL("unique_key='id', event_time='occurred_at'"),
                         QUERIES[i][0], EVENTS WHEN_INCREMENTAL(" where false"), QUERIES[i][1]));
        cr_expect_str_eq(plan(""), "", "%s", QUERIES[i][0]);
        expect_text(plan("--drop-deleted"), "dbt run --select fct --full-refresh");
    }
}

Test(history, keeps_a_running_total)
{
#define RUNNING "select occurred_at::date as day, sum(sum(amount)) over (order by occurred_at::date) as total from "
    production_prepare("create table fct as " RUNNING "raw.events group by 1; delete from raw.events where id < 12",
                       BY_DAY RUNNING "{{ source('raw', 'events').render() }} group by 1");
    expect_text(plan("--from 2025-03-05 --warehouse snowflake"), "");
    expect_holds(repair_left(production_verify("--from 2025-03-05 --warehouse snowflake").outcome), "may have lost");
}

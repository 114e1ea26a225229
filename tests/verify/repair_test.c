#include "tests/support/production.h"

#define HOLED BUILD_FCT HOLE_IN("fct")
#define PURGED "delete from raw.events where occurred_at < '2025-03-03Z';"
#define FULL_REFRESH(models) "dbt run --select " models " --full-refresh"

static const char *plan(const char *flags)
{
    return repair_commands(production_verify(flags).outcome);
}

static const char *left(const char *flags)
{
    return repair_left(production_verify(flags).outcome);
}

Test(repair, reaches_each_descendant_in_its_own_way)
{
    production_prepare(
        HOLED "create table batched as table fct; create table old as table fct; create view seen as table old;"
              "create table whole as table seen; create table below as table whole",
        KEYED SELECT_EVENTS);
    production_add_model("batched", KEYED FROM("fct"));
    production_add_model("old", MERGE FROM("batched") ABOVE_MAXIMUM);
    production_add_model("seen", FROM("old"));
    production_add_model("whole", "{{ config(materialized='table', event_time='occurred_at') }}" FROM("seen"));
    production_add_model("below", KEYED FROM("whole") "where occurred_at >= '2025-03-05Z'");
    test_select(production_url(), "delete from below where occurred_at < '2025-03-05Z'");
    Outcome outcome = production_verify("fct").outcome;
    expect_text(repair_commands(outcome), BACKFILL("fct batched", "04", "07") "\n" FULL_REFRESH(
                                              "old") "\n"
                                                     "dbt run --select seen whole\n" BACKFILL("below", "05", "07"));
    expect_text(json_text_at(test_json(outcome.out), "repair.0.batches"), "6");
    expect_holds(json_text_at(test_json(outcome.out), "repair.1.why"), "ignores --event-time-start");
    expect_text(repair_left(outcome), "");
}

Test(repair, gives_many_rebuilt_models_one_reason)
{
    production_prepare(HOLED, KEYED SELECT_EVENTS);
    for (int i = 1; i <= 8; i++) {
        test_select(production_url(), arena_printf(test_arena(), "create table t%d as table fct", i));
        production_add_model(arena_printf(test_arena(), "t%d", i), "{{ config(materialized='table') }}" FROM("fct"));
    }
    const char *why = json_text_at(test_json(production_verify("fct").outcome.out), "repair.1.why");
    cr_expect(text_ends_with(why, "t5 is built from fct. This rebuilds the models that read the changed tables."), "%s",
              why);
}

Test(repair, spares_a_descendant_that_needs_less)
{
    production_prepare(HOLED "create table recent as select * from fct where occurred_at >= '2025-03-08Z';"
                             "create table absent as table fct",
                       KEYED SELECT_EVENTS);
    production_add_model("recent", MERGE FROM("fct") "where occurred_at >= '2025-03-08Z'");
    production_add_model("absent", MERGE FROM("fct") WHEN_INCREMENTAL("where id not in (select id from {{ this }})"));
    expect_text(plan(""), BACKFILL("fct", "04", "07") "\ndbt run --select absent");
}

Test(repair, does_not_take_a_parents_hole_for_lost_history)
{
    production_prepare(BUILD_FCT "create table child as table fct;" HOLE_IN("fct"), KEYED SELECT_EVENTS);
    production_add_model("child", KEYED FROM("fct"));
    Outcome outcome = production_verify("--drop-deleted").outcome;
    expect_text(repair_commands(outcome), BACKFILL("fct", "04", "07"));
    expect_text(repair_left(outcome), "");
}

Test(repair, keeps_the_commands_few)
{
    production_prepare(BUILD_FCT "delete from fct where id in (2, 26, 74, 112); create table child as table fct",
                       KEYED SELECT_EVENTS);
    production_add_model("child", KEYED FROM("fct"));
    expect_text(plan(""), BACKFILL("fct child", "01", "04") "\n" BACKFILL("fct child", "07",
                                                                          "08") "\n" BACKFILL("fct child", "10", "11"));

    production_add_model("child", KEYED FROM("fct") "where exists (select 1 from {{ ref('fct').render() }})");
    cr_expect_eq(strings_split(test_arena(), plan(""), '\n').count, 6, "a parent that is read whole is repaired first");

    production_add_model("child", "select 1 as one");
    production_prepare(BUILD_FCT "delete from fct where id % 4 = 0",
                       MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id'")
                           SELECT_EVENTS);
    cr_expect_eq(strings_split(test_arena(), plan("fct --from 2025-03-09"), '\n').count, 4);
}

Test(repair, removes_a_deleted_row_only_when_told_to)
{
    production_prepare(BUILD_FCT "delete from raw.events where id = 38; delete from fct where id in (40, 74)",
                       KEYED SELECT_EVENTS);
    expect_text(plan(""), BACKFILL("fct", "04", "05") "\n" BACKFILL("fct", "07", "08"));
    expect_holds(left(""), "1 row that its parents no longer hold");
    Outcome outcome = production_verify("--drop-deleted").outcome;
    expect_text(repair_commands(outcome), FULL_REFRESH("fct"));
    expect_holds(outcome.out, "a batch is a merge, which removes no row. This destroys 1 row");
}

Test(repair, holds_back_a_batch_that_would_destroy_rows)
{
    production_prepare(BUILD_FCT "delete from raw.events where id = 38; delete from fct where id in (40, 74)",
                       KEYED SELECT_EVENTS);
    expect_text(plan("--warehouse snowflake"), BACKFILL("fct", "07", "08"));
    expect_holds(left("--warehouse snowflake"), "fct lacks 1 row in 2025-03-04. Running that again would destroy rows");
    expect_text(plan("--warehouse snowflake --drop-deleted"),
                BACKFILL("fct", "04", "05") "\n" BACKFILL("fct", "07", "08"));
}

Test(repair, never_destroys_history_that_the_source_has_lost)
{
    production_prepare(HOLED PURGED, MERGE SELECT_EVENTS ABOVE_MAXIMUM);
    expect_text(verified_causes(production_verify("")), "missed_runs 24, built_early 8, source_expired 24");
    static const char *const FLAGS[] = {"", "--drop-deleted", "--from 2025-03-04 --drop-deleted",
                                        "--accept source_expired", "--where id>30"};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        Outcome outcome = production_verify(FLAGS[i]).outcome;
        cr_expect_str_eq(repair_commands(outcome), "", "%s", FLAGS[i]);
        expect_holds(repair_left(outcome), "24 rows that its parents no longer hold");
    }
    production_add_model("fct", KEYED SELECT_EVENTS);
    expect_text(plan("--warehouse snowflake --drop-deleted"), BACKFILL("fct", "04", "07"));
}

Test(repair, counts_rows_from_before_begin_as_history)
{
    production_prepare(BUILD_FCT "insert into fct select * from fct where id = 74",
                       MICROBATCH("event_time='occurred_at', batch_size='day', begin='2025-03-03', unique_key='id'")
                           SELECT_EVENTS);
    expect_text(plan(""), "");
    expect_holds(left(""), "A full refresh would destroy 24 rows");
}

Test(repair, protects_a_descendants_history_too)
{
    production_prepare(HOLED "create table child as table fct; insert into child values (-1, 0, 0, '2024-01-01Z')",
                       KEYED SELECT_EVENTS);
    production_add_model("child", MERGE FROM("fct") ABOVE_MAXIMUM);
    expect_text(plan("fct"), BACKFILL("fct", "04", "07"));
    expect_holds(left("fct"), "A full refresh would destroy 1 row");
}

Test(repair, does_not_take_a_deleted_row_of_a_coarse_key_for_a_copy)
{
    production_prepare(BUILD_FCT "delete from raw.events where id = 38",
                       INCREMENTAL("incremental_strategy='delete+insert', unique_key='user_id'")
                           SELECT_EVENTS ABOVE_MAXIMUM);
    expect_text(verified_causes(production_verify("")), "deleted_upstream 1");
    expect_text(plan(""), "");
}

Test(repair, says_where_dbt_refuses_a_full_refresh)
{
    production_prepare(HOLED, INCREMENTAL("unique_key='id', full_refresh=false") SELECT_EVENTS ABOVE_MAXIMUM);
    expect_text(plan(""), "");
    expect_holds(left(""), "full_refresh=false");
}

Test(repair, runs_on_where_a_backfill_would_bring_an_old_version_back)
{
    production_prepare("insert into raw.events values (40, 2, 99, '2025-03-08 01:00Z');" BUILD_FCT
                       "delete from fct where id = 40 and amount <> 99 or id = 41",
                       KEYED SELECT_EVENTS);
    expect_text(plan(""), BACKFILL("fct", "03", "13"));
}

Test(repair, sees_that_a_backfill_would_repeat_a_null_key)
{
    production_prepare("update raw.events set id = null where id = 37;" HOLED, KEYED SELECT_EVENTS);
    expect_text(plan(""), FULL_REFRESH("fct"));
}

Test(repair, sees_that_a_leftover_filter_defeats_a_backfill)
{
    production_prepare(HOLED, KEYED SELECT_EVENTS ABOVE_MAXIMUM);
    expect_text(plan(""), FULL_REFRESH("fct"));
}

Test(repair, runs_every_later_batch_of_a_running_total)
{
    production_prepare(
        "create table fct as select day, (12 * (day - date '2025-02-28'))::bigint as total from "
        "(select distinct occurred_at::date as day from raw.events) as days",
        MICROBATCH(
            "event_time='day', batch_size='day', begin='2025-03-01', unique_key='day'") "select occurred_at::date as "
                                                                                        "day, count(*) {% if "
                                                                                        "is_incremental() %} + (select "
                                                                                        "total from {{ this }} "
                                                                                        "where day < '{{ "
                                                                                        "model.batch.event_time_start "
                                                                                        "}}' order by day desc limit "
                                                                                        "1) {% endif %} as total "
                                                                                        "from " EVENTS " group by 1");
    expect_text(verified_causes(production_verify("")), "");
    test_select(production_url(), "delete from raw.events where id = 50");
    expect_text(verified_days(production_verify("")), "05 -1+1");
    expect_text(plan(""), BACKFILL("fct", "05", "13"));
}

Test(repair, asks_for_another_look_below_a_snapshot)
{
    production_prepare(HOLED "create table kept as table fct; create table child as table fct", KEYED SELECT_EVENTS);
    test_write("snapshots/kept.sql",
               "{% snapshot kept %}{{ config(unique_key='id', strategy='check', check_cols='all') }}" FROM(
                   "fct") "{% endsnapshot %}");
    production_add_model("child", KEYED FROM("kept"));
    expect_text(plan(""), BACKFILL("fct", "04", "07") "\ndbt snapshot --select kept");
    expect_holds(left(""), "child may need more");
}

Test(repair, names_a_model_so_that_dbt_selects_no_other)
{
    production_prepare(HOLED, MERGE SELECT_EVENTS ABOVE_MAXIMUM);
    production_add_model("fct/other", "select 1 as one");
    expect_text(plan("fct"), FULL_REFRESH("path:models/fct.sql"));
}

Test(repair, is_written_as_a_script_that_passes_the_flags_on)
{
    production_prepare(HOLED "delete from raw.events where id = 100", KEYED SELECT_EVENTS);
    Outcome outcome = batchproof("verify", "--db", production_url(), "--at", PRESENT, "--vars", "{a: \"it's $HOME\"}",
                                 "--repair", "repair.sh");
    cr_expect_eq(outcome.status, 1, "%s", outcome.err);
    expect_holds(test_read("repair.sh"), "\n# Not repaired: fct has 1 row");
    const char *const run[] = {"/bin/sh", "-c", "dbt() { printf '%s|' \"$@\"; }; . ./repair.sh", NULL};
    expect_text(
        test_spawn(run).out,
        "run|--select|fct|--event-time-start|2025-03-04|--event-time-end|2025-03-07|--vars|{a: \"it's $HOME\"}|");
    cr_expect_eq(batchproof("verify", "nothing", "--db", production_url(), "--repair", "repair.sh").status, 2);
    cr_expect_eq(test_spawn(run).status, 2);
}

Test(repair, passes_a_new_column_down)
{
    production_prepare(
        BUILD_FCT "create view seen as table fct; create table starred as table fct; create table named as table fct",
        KEYED "select id, user_id, amount, occurred_at, _loaded_at from " EVENTS);
    production_add_model("seen", "{{ config(event_time='occurred_at') }} select * from {{ ref('fct') }}");
    production_add_model("starred", KEYED "select * from {{ ref('seen') }}");
    production_add_model("named", KEYED FROM("fct"));
    expect_text(plan("fct"), FULL_REFRESH("fct") "\ndbt run --select seen\n" FULL_REFRESH("starred"));
}

Test(repair, reaches_a_week_that_starts_before_the_days_verified)
{
#define WEEKS "select date_trunc('week', occurred_at)::date as week_start, count(*) as events from "
    production_prepare(HOLED "create table weeks as " WEEKS "fct group by 1", KEYED SELECT_EVENTS);
    production_add_model("weeks", INCREMENTAL("unique_key='week_start', event_time='week_start'") WEEKS
                         "{{ ref('fct') }}" WHEN_INCREMENTAL(
                             " where occurred_at >= (select max(week_start) from {{ this }})") " group by 1");
    expect_text(plan("fct --from 2025-03-04"), BACKFILL("fct", "04", "07") "\n" FULL_REFRESH("weeks"));
}

Test(repair, says_that_a_dimension_reaches_older_rows)
{
    production_prepare(
        "create table fct as select user_id, email from raw.users where user_id <> 1;"
        "create table child as select id, occurred_at, email from raw.events left join fct using (user_id)",
        INCREMENTAL("unique_key='user_id'") "select user_id, email from " USERS WHEN_INCREMENTAL(
            " where user_id > 99"));
    production_add_model("child", KEYED "select id, occurred_at, email from (select * from " EVENTS
                                        ") as e left join {{ ref('fct') }} using (user_id)");
    expect_holds(left("--from 2025-03-08"), "may also reach rows of child from before");
    expect_text(left(""), "");
}

Test(repair, names_the_columns_that_it_rewrites_unseen)
{
    production_prepare(HOLED, KEYED SELECT_EVENTS);
    expect_holds(production_verify("--ignore-column amount").outcome.out,
                 "new values to amount, which was not compared");
}

Test(repair, follows_a_hole_back_to_its_start)
{
    production_prepare(BUILD_FCT "delete from fct where occurred_at between '2025-03-09Z' and '2025-03-12 01:00Z'",
                       MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id'")
                           SELECT_EVENTS);
    expect_text(plan(""), BACKFILL("fct", "09", "12T01:00:00"));
    expect_text(left(""), "");
    expect_holds(left("--from 2025-03-10"), "may begin before the days that were verified");
}

Test(repair, sees_that_new_stamps_would_make_a_child_repeat_rows)
{
    production_prepare(
        "create table fct as select id, occurred_at, timestamptz '2025-03-12Z' as built_at from raw.events "
        "where id not between 36 and 47 and id not between 60 and 71; create table child as table fct",
        KEYED "select id, occurred_at, now() as built_at from " EVENTS);
    production_add_model("child",
                         INCREMENTAL("event_time='occurred_at'") "select * from {{ ref('fct') }}" WHEN_INCREMENTAL(
                             " where built_at > (select max(built_at) from {{ this }})"));
    expect_text(plan(""), BACKFILL("fct", "04", "07") "\n" FULL_REFRESH("child"));
}

#define LONG_HISTORY                                                                                             \
    "insert into raw.events select -1 - n, 0, 1, timestamptz '2025-02-28 22:30Z' - n * interval '2 hours' from " \
    "generate_series(0, 599) as n;"
#define SINCE_JANUARY MICROBATCH("event_time='occurred_at', batch_size='day', begin='2025-01-01', unique_key='id'")

Test(repair, is_what_volume_proposes_too)
{
    production_prepare(LONG_HISTORY HOLED "create table old as table fct", SINCE_JANUARY SELECT_EVENTS);
    production_add_model("old", MERGE FROM("fct") ABOVE_MAXIMUM);
    const char *url = production_url();
    Outcome outcome = batchproof("volume", "--db", url, "--at", PRESENT, "--json", "-");
    cr_expect_eq(outcome.status, 1, "%s", outcome.err);
    expect_text(repair_commands(outcome), BACKFILL("fct", "04", "07") "\n" FULL_REFRESH("old"));
    expect_text(json_text_at(test_json(outcome.out), "models.0.findings.0.fix.commands.0"),
                BACKFILL("fct", "04", "07"));

    outcome = batchproof("volume", "--db", url, "--at", PRESENT, "--json", "-", "--accept", "2025-03-0*");
    expect_text(repair_commands(outcome), "");

    test_select(url, HOLE_IN("raw.events"));
    outcome =
        batchproof("volume", "public.fct", "--event-time", "occurred_at", "--db", url, "--at", PRESENT, "--json", "-");
    expect_text(repair_commands(outcome), "");
    expect_holds(repair_left(outcome), "look further upstream");
}

Test(repair, is_a_plain_backfill_for_a_table_of_no_model)
{
    production_prepare(LONG_HISTORY HOLED "alter table fct rename to other", SINCE_JANUARY SELECT_EVENTS);
    Outcome outcome = batchproof("volume", "other", "--event-time", "occurred_at", "--db", production_url(), "--at",
                                 PRESENT, "--json", "-");
    expect_text(repair_commands(outcome), BACKFILL("other", "03", "08"));
    expect_holds(json_text_at(test_json(outcome.out), "repair.0.why"), "was not compared with its parents");
}

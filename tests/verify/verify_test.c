#include "tests/support/production.h"

#define WITH_LOAD "select id, user_id, amount, occurred_at, _loaded_at from " EVENTS "\n"
#define TOTALS "select occurred_at::date as day, count(*) as events, sum(amount) as amount from "
#define BY_DAY MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', unique_key='day'")

static Replayed verify_after(const char *script, const char *fct, const char *flags)
{
    production_prepare(script, fct);
    return production_verify(flags);
}

static const char *scope_of(Replayed verified)
{
    return json_text_at(verified.model, "scope");
}

Test(verify, passes_a_table_that_is_right)
{
    Replayed verified = verify_after(BUILD_FCT, KEYED SELECT_EVENTS, "");
    cr_expect_eq(verified.outcome.status, 0, "%s", verified.outcome.err);
    expect_text(json_text_at(verified.model, "verdict"), "identical");
    expect_text(json_text_at(verified.model, "rows.table"), "144");
    cr_expect_eq(json_array_size(json_at(verified.model, "days")), 12);
    expect_text(repair_commands(verified.outcome), "");
}

Test(verify, tells_the_days_of_an_outage_from_the_one_that_was_built_early)
{
    Replayed verified = verify_after(BUILD_FCT HOLE_IN("fct"), KEYED SELECT_EVENTS, "");
    cr_expect_eq(verified.outcome.status, 1);
    expect_text(verified_days(verified), "04 -8+0, 05 -12+0, 06 -12+0");
    expect_text(verified_causes(verified), "missed_runs 24, built_early 8");
    expect_text(json_text_at(verified.model, "missing"), "32");
    expect_text(repair_commands(verified.outcome), BACKFILL("fct", "04", "07"));
    expect_text(json_text_at(test_json(verified.outcome.out), "repair.0.batches"), "3");
}

Test(verify, names_late_rows_updates_deletes_and_duplicates)
{
    Replayed verified = verify_after(
        BUILD_FCT "delete from fct where id = 14; update raw.events set amount = 0 where id = 26;"
                  "delete from raw.events where id = 38; insert into fct select * from fct where id = 50;"
                  "insert into fct select id, user_id, 1, occurred_at - interval '1 day' from fct where id = 86",
        KEYED SELECT_EVENTS, "");
    expect_text(verified_days(verified), "02 -1+0, 03 -1+1, 04 -0+1, 05 -0+1, 07 -0+1");
    expect_text(verified_causes(verified), "lookback 1, stale_update 2, deduplication 2, deleted_upstream 1");
    expect_text(json_text_at(verified.model, "findings.1.evidence.changed_columns"), "[\"amount\"]");
    expect_text(json_text_at(verified.model, "changed"), "1");
}

Test(verify, measures_lateness_by_a_load_column)
{
    Replayed verified = verify_after("create table fct as select id, user_id, amount, occurred_at, _loaded_at from "
                                     "raw.events where id not in (60, 75);" ONE_LATE_ROW,
                                     KEYED WITH_LOAD, "");
    expect_text(verified_causes(verified), "lookback 1, unexplained 1");
    expect_text(json_text_at(verified.model, "findings.0.fix.config.lookback"), "4");
}

Test(verify, leaves_the_days_of_the_next_run_pending)
{
    Replayed verified = verify_after(BUILD_FCT "delete from fct where id in (125, 143)", KEYED SELECT_EVENTS, "");
    cr_expect_eq(verified.outcome.status, 0);
    expect_text(verified_days(verified), "11 -1+0 pending, 12 -1+0 pending");
    expect_text(json_text_at(verified.model, "missing"), "0");
    expect_text(repair_commands(verified.outcome), "");
    expect_text(verified_days(production_verify("--schedule @daily")), "11 -1+0, 12 -1+0 pending");
}

Test(verify, finds_what_the_next_run_of_an_old_model_mends)
{
    Replayed verified = verify_after(BUILD_FCT "delete from fct where id > 125", MERGE SELECT_EVENTS ABOVE_MAXIMUM, "");
    cr_expect_eq(verified.outcome.status, 0, "%s", verified.outcome.err);
    expect_text(verified_days(verified), "11 -6+0 pending, 12 -12+0 pending");
    test_select(production_url(), "delete from fct where id = 122");
    verified = production_verify("");
    expect_text(verified_days(verified), "11 -1+0, 12 -12+0 pending");
    expect_text(verified_causes(verified), "watermark 1");
    production_add_model("fct", MERGE SELECT_EVENTS SINCE_MAXIMUM(1));
    cr_expect_eq(production_verify("").outcome.status, 0);
}

Test(verify, knows_how_each_old_strategy_writes)
{
    static const struct {
        const char *config;
        const char *days;
    } CASES[] = {
        {INCREMENTAL("incremental_strategy='merge', unique_key='id'"), "11 -0+1"},
        {INCREMENTAL("incremental_strategy='merge', unique_key='id', merge_exclude_columns=['amount']"), "11 -0+1"},
        {INCREMENTAL("incremental_strategy='delete+insert', unique_key='id'"), ""},
        {INCREMENTAL("incremental_strategy='delete+insert', unique_key='id', incremental_predicates=['id > 130']"),
         "11 -0+1"},
        {INCREMENTAL("incremental_strategy='append'"), "11 -0+1, 12 -0+1"},
        {INCREMENTAL(
             "incremental_strategy='append', pre_hook=\"delete from {{ this }} where occurred_at >= '2025-03-11'\""),
         ""},
    };
    production_prepare(
        BUILD_FCT "insert into fct select * from fct where id = 125; update raw.events set amount = 0 where id = 140",
        "");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        production_add_model("fct", arena_printf(test_arena(), "%s" SELECT_EVENTS "%s", CASES[i].config,
                                                 WHEN_INCREMENTAL("where occurred_at >= current_date - 1")));
        Strings open = {0};
        Strings days = strings_split(test_arena(), verified_days(production_verify("")), ',');
        for (size_t k = 0; k < days.count; k++) {
            if (!text_ends_with(days.items[k], "pending")) {
                LIST_PUSH(test_arena(), &open, days.items[k]);
            }
        }
        cr_expect_str_eq(strings_join(test_arena(), open, ", "), CASES[i].days, "%s: %s", CASES[i].config,
                         strings_join(test_arena(), open, ", "));
    }
    expect_text(test_select(production_url(), "select count(*) from fct"), "145");
}

Test(verify, builds_batches_that_depend_on_their_window_one_by_one)
{
    static const char RANKED[] = KEYED "select id, occurred_at, row_number() over (order by id) as nth from " EVENTS;
    Replayed verified = verify_after(
        "create table fct as select id, occurred_at, 1 + id::bigint % 12 as nth from raw.events", RANKED, "");
    expect_text(verified_causes(verified), "");
    test_select(production_url(), "update fct set nth = id + 1 where id < 24");
    expect_text(verified_days(production_verify("")), "02 -12+12");
}

Test(verify, lets_the_last_batch_of_a_merge_keep_a_key)
{
    Replayed verified = verify_after("insert into raw.events values (14, 2, 99, '2025-03-08 01:00Z');" BUILD_FCT
                                     "delete from fct where id = 14 and amount <> 99",
                                     KEYED SELECT_EVENTS, "");
    expect_text(verified_causes(verified), "");
    test_select(production_url(), "update raw.events set occurred_at = '2025-03-12 01:00Z' where amount = 99");
    verified = production_verify("");
    cr_expect_eq(verified.outcome.status, 0, "the next run moves the row: %s", verified_days(verified));
}

Test(verify, finds_rows_that_a_much_earlier_batch_selects)
{
    Replayed verified = verify_after(
        "create table fct as select id, occurred_at + interval '4 days' as occurred_at from raw.events",
        KEYED "select id, occurred_at + interval '4 days' as occurred_at from " EVENTS, "--from 2025-03-08");
    expect_text(verified_causes(verified), "");
    expect_text(json_text_at(verified.model, "rows.expected"), "60");
}

Test(verify, leaves_out_columns_that_differ_on_every_run)
{
    production_prepare(
        "create table stg as select *, now() as staged_at from raw.events;"
        "create table fct as select id, occurred_at, now() - interval '9 days' as staged_at, now() as built_at, "
        "current_date - 1 as built_on, 'x' as run, gen_random_uuid() as row_id, md5(id::text) as salted from "
        "raw.events",
        KEYED
        "select id, occurred_at, staged_at, now() as built_at, current_date as built_on, '{{ invocation_id }}' as run, "
        "gen_random_uuid() as row_id, md5(id || now()::text) as salted from {{ ref('stg') }}");
    production_add_model("stg", "{{ config(materialized='table', event_time='occurred_at') }} select *, "
                                "current_timestamp as staged_at from " EVENTS);
    Replayed verified = production_verify("");
    expect_text(verified_causes(verified), "");
    cr_expect_eq(json_array_size(json_at(verified.model, "scope")), 6, "%s", scope_of(verified));
    expect_text(json_text_at(verified.model, "scope.5.text"), "salted differs on every run, and is left out");
    test_select(production_url(), "delete from fct where id = 30");
    expect_text(verified_days(production_verify("")), "03 -1+0");
}

Test(verify, keeps_a_total_that_the_clock_only_bounds)
{
    Replayed verified =
        verify_after("create table fct as " TOTALS "raw.events group by 1; update fct set amount = amount + 1",
                     BY_DAY "select occurred_at::date as day, count(*) as events, "
                            "sum(amount) filter (where occurred_at < now()) as amount from " EVENTS " group by 1",
                     "");
    expect_text(verified_causes(verified), "stale_update 20");
    expect_text(scope_of(verified), "[]");
}

Test(verify, lets_only_the_last_digits_of_floats_through)
{
    static const char MODEL[] = KEYED "select id, occurred_at, amount / 3::float8 as share from " EVENTS;
    Replayed verified = verify_after(
        "create table fct as select id, occurred_at, amount / 3::float8 * (1 + 1e-14) as share from raw.events", MODEL,
        "");
    expect_text(verified_causes(verified), "");
    expect_holds(scope_of(verified), "share may differ");
    cr_expect_eq(production_verify("--exact").outcome.status, 1);
    test_select(production_url(), "update fct set share = share * 1.000001 where id = 30");
    expect_text(verified_days(production_verify("")), "03 -1+1");
}

Test(verify, names_the_batches_that_dbt_failed)
{
    static const char RESULTS[] = "{\"results\": [{\"unique_id\": \"model.shop.fct\", \"status\": \"partial success\", "
                                  "\"relation_name\": \"%s\", "
                                  "\"batch_results\": {\"successful\": [], \"failed\": "
                                  "[[\"2025-03-05T00:00:00+00:00\", \"2025-03-06T00:00:00+00:00\"], "
                                  "[\"2025-03-11T00:00:00+00:00\", \"2025-03-12T00:00:00+00:00\"]]}}]}";
    test_write("target/run_results.json", text_replace(test_arena(), RESULTS, "%s", "public.fct"));
    Replayed verified = verify_after(BUILD_FCT HOLE_IN("fct"), KEYED SELECT_EVENTS, "");
    expect_text(verified_causes(verified), "failed_batch 12, missed_runs 12, built_early 8, ~failed_batch");
    expect_holds(json_text_at(verified.model, "findings.3.message"), "failed for 2025-03-11,");
    test_write("target/run_results.json", text_replace(test_arena(), RESULTS, "%s", "dev.fct"));
    expect_lacks(verified_causes(production_verify("")), "failed_batch");
    test_write("target/run_results.json", "{");
    expect_holds(production_verify("").outcome.err, "Failed batches are not named");
    cr_expect_eq(production_verify("--run-results target/run_results.json").outcome.status, 2);
}

Test(verify, follows_hours_and_months)
{
    Replayed verified = verify_after(
        BUILD_FCT "delete from fct where id in (137, 143)",
        MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id'") SELECT_EVENTS,
        "");
    expect_text(verified_days(verified), "12 -1+0");
    expect_text(json_text_at(verified.model, "pending_rows"), "1");
    expect_text(repair_commands(verified.outcome), BACKFILL("fct", "12T10:00:00", "12T11:00:00"));
    verified = verify_after(
        "update raw.events set occurred_at = occurred_at - interval '2 months' where id < 48;" BUILD_FCT
        "delete from fct where id between 12 and 23 or id between 30 and 47",
        MICROBATCH("event_time='occurred_at', batch_size='month', begin='2025-01-01', unique_key='id'") SELECT_EVENTS,
        "");
    expect_text(verified_causes(verified), "built_early 18, lookback 12");
    expect_text(repair_commands(verified.outcome),
                "dbt run --select fct --event-time-start 2025-01-01 --event-time-end 2025-02-01");
}

Test(verify, compares_a_model_without_an_event_time_whole)
{
    Replayed verified =
        verify_after("create table fct as select user_id, email from raw.users where user_id <> 1",
                     INCREMENTAL("unique_key='user_id'") "select user_id, email from " USERS WHEN_INCREMENTAL(
                         "where user_id > (select max(user_id) from {{ this }})"),
                     "");
    expect_text(verified_causes(verified), "unexplained 1");
    expect_text(repair_commands(verified.outcome), "dbt run --select fct --full-refresh");
}

Test(verify, understands_hooks_and_runs_none_that_writes)
{
    Replayed verified = verify_after(
        "create table fct as select id, occurred_at, to_char(occurred_at at time zone 'Asia/Tokyo', 'HH24') as hour "
        "from raw.events where id % 2 = 0; create table log (n int)",
        MICROBATCH(
            DAILY ", unique_key='id', pre_hook=['insert into public.log values (1)', \"set timezone = 'Asia/Tokyo'\"], "
                  "post_hook='delete from {{ this }} where id % 2 = 1'") "select id, occurred_at, to_char(occurred_at, "
                                                                         "'HH24') as hour from " EVENTS,
        "");
    expect_text(verified_causes(verified), "");
    expect_text(test_select(production_url(), "select count(*) from log"), "0");
    production_add_model(
        "fct",
        MICROBATCH(DAILY
                   ", unique_key='id', post_hook=\"update {{ this }} set hour = ''\"") "select id, occurred_at, "
                                                                                       "to_char(occurred_at, 'HH24') "
                                                                                       "as hour from " EVENTS);
    verified = production_verify("");
    expect_holds(scope_of(verified), "a post-hook changes its rows");
    expect_text(repair_commands(verified.outcome), "");
}

Test(verify, reports_columns_that_the_table_lacks)
{
    Replayed verified = verify_after(BUILD_FCT, KEYED WITH_LOAD, "");
    expect_text(verified_causes(verified), "schema 0");
    expect_text(repair_commands(verified.outcome), "dbt run --select fct --full-refresh");
    cr_expect_eq(production_verify("--ignore-column _loaded_at").outcome.status, 0);
}

Test(verify, does_not_judge_a_table_of_daily_copies)
{
    static const char *const MODELS[] = {
        INCREMENTAL("event_time='day'") "select user_id, current_date as day from " USERS,
        INCREMENTAL("incremental_strategy='append'") "select user_id, current_date as day from " USERS,
        MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', unique_key=['user_id', "
                   "'day']") "select user_id, '{{ model.batch.event_time_start }}'::date as day "
                             "from " USERS,
    };
    production_prepare(
        "create table fct as select user_id, date '2025-03-01' + n as day from raw.users, generate_series(0, 11) as n",
        "");
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        production_add_model("fct", MODELS[i]);
        Replayed verified = production_verify("");
        cr_expect_str_eq(json_text_at(verified.model, "verdict"), "not_checked", "%s", MODELS[i]);
        cr_expect_eq(verified.outcome.status, 2);
    }
}

Test(verify, passes_days_without_a_row_only_where_there_are_no_others)
{
    Replayed verified = verify_after("delete from raw.events;" BUILD_FCT, KEYED SELECT_EVENTS, "");
    expect_text(json_text_at(verified.model, "verdict"), "identical");
    verified = production_verify("--from 2025-03-05");
    expect_text(json_text_at(verified.model, "verdict"), "not_checked");
    cr_expect_eq(verified.outcome.status, 2);
}

Test(verify, lets_a_known_day_through_and_no_new_one)
{
    test_write("known.json",
               verify_after(BUILD_FCT "delete from fct where id in (14, 26)", KEYED SELECT_EVENTS, "").outcome.out);
    static const char *const GATES[] = {"--baseline known.json", "--accept 2025-03-02,2025-03-03", "--max-diff 2"};
    for (size_t i = 0; i < COUNT_OF(GATES); i++) {
        Outcome outcome = production_verify(GATES[i]).outcome;
        cr_expect_eq(outcome.status, 0, "%s", GATES[i]);
        expect_text(repair_commands(outcome), "");
    }
    test_select(production_url(), "delete from fct where id = 74");
    Outcome outcome = production_verify("--baseline known.json --from 2025-03-03").outcome;
    cr_expect_eq(outcome.status, 1);
    expect_text(repair_commands(outcome), BACKFILL("fct", "07", "08"));
}

Test(verify, takes_settings_from_meta_but_not_a_replays_times)
{
    Replayed verified = verify_after(
        BUILD_FCT "update fct set amount = 0; delete from fct where id = 14",
        MICROBATCH(DAILY ", unique_key='id', meta={'batchproof': {'ignore_columns': ['amount'], 'from': '2025-03-08'}}")
            SELECT_EVENTS,
        "");
    expect_text(verified_days(verified), "02 -1+0");
}

Test(verify, does_not_pass_what_it_could_not_check)
{
    static const struct {
        const char *flags;
        const char *message;
    } CASES[] = {
        {"--from 2025-04-01", "it has no batch from 2025-04-01"}, {"--where id<0", "--where leaves no row"},
        {"--ignore-column amuont", "--ignore-column amuont"},     {"--key di", "--key di"},
        {"unbuilt", "there is no table public.unbuilt"},          {"plain", "plain is not incremental"},
        {"--select plain", "no incremental model is selected"},   {"broken", "broken.sql:3"},
    };
    production_prepare(BUILD_FCT "create table broken as table fct", KEYED SELECT_EVENTS);
    production_add_model("unbuilt", KEYED SELECT_EVENTS);
    production_add_model("broken", KEYED "select id,\n no_such from " EVENTS);
    production_add_model("plain", SELECT_EVENTS);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        bool names_model = CASES[i].flags[0] != '-' || text_starts_with(CASES[i].flags, "--select");
        Outcome outcome =
            production_verify(arena_printf(test_arena(), "%s %s", names_model ? "" : "fct", CASES[i].flags)).outcome;
        cr_expect_eq(outcome.status, 2, "%s", CASES[i].flags);
        expect_holds(outcome.err, CASES[i].message);
    }
    expect_text(json_text_at(test_json(production_verify("").outcome.out), "models.1.verdict"), "identical");
}

/* A partition that fails when it is read stands for the old days. */
Test(verify, reads_no_day_before_its_window)
{
    static const char *const MODELS[] = {
        BY_DAY TOTALS EVENTS " group by 1",
        INCREMENTAL("unique_key='day'")
            TOTALS EVENTS WHEN_INCREMENTAL("where occurred_at >= current_date") " group by 1",
    };
    production_prepare(
        "create table fct as " TOTALS "raw.events group by 1; alter table raw.events rename to loaded;"
        "create table raw.events (like raw.loaded) partition by range (occurred_at);"
        "create table raw.recent partition of raw.events for values from ('2025-03-05Z') to (maxvalue);"
        "insert into raw.events select * from raw.loaded where occurred_at >= '2025-03-05Z';"
        "create extension if not exists file_fdw; create server if not exists files foreign data wrapper file_fdw;"
        "create foreign table raw.old partition of raw.events for values from (minvalue) to ('2025-03-05Z') "
        "server files options (program 'echo no row')",
        "");
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        production_add_model("fct", MODELS[i]);
        Replayed verified = production_verify("--from 2025-03-05");
        cr_expect_eq(verified.outcome.status, 0, "%s", verified.outcome.err);
        cr_expect_eq(production_verify("--from 2025-03-04").outcome.status, 2);
    }
}

Test(verify, leaves_pending_only_what_the_next_batches_mend)
{
    Replayed verified = verify_after(BUILD_FCT "delete from raw.events where id = 125; delete from fct where id = 143;"
                                               "update raw.events set amount = 0 where id = 140",
                                     KEYED SELECT_EVENTS, "");
    expect_text(verified_days(verified), "11 -0+1, 12 -2+1 pending");
    expect_text(verified_causes(verified), "deleted_upstream 1");
    cr_expect_eq(production_verify("--warehouse snowflake").outcome.status, 0);
}

Test(verify, knows_that_a_run_fails_on_other_columns)
{
    static const struct {
        const char *config;
        const char *causes;
    } CASES[] = {
        {KEYED, "schema 0, built_early 1"},
        {INCREMENTAL("unique_key='id', on_schema_change='fail'"), "schema 0, built_early 1"},
        {INCREMENTAL("unique_key='id', on_schema_change='sync_all_columns'"), "~schema"},
    };
    production_prepare(BUILD_FCT "delete from fct where id = 143", "");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        production_add_model("fct",
                             arena_printf(test_arena(), "%sselect id, occurred_at from " EVENTS, CASES[i].config));
        Replayed verified = production_verify("");
        expect_text(verified_causes(verified), CASES[i].causes);
        expect_text(repair_commands(verified.outcome), i < 2 ? "dbt run --select fct --full-refresh" : "");
    }
}

Test(verify, follows_a_pre_hook_that_deletes)
{
    production_prepare(BUILD_FCT "delete from fct where id in (100, 122, 143)",
                       INCREMENTAL("pre_hook='delete from {{ this }} where occurred_at >= current_date - 1'")
                           SELECT_EVENTS ABOVE_MAXIMUM);
    expect_text(verified_days(production_verify("")), "09 -1+0, 11 -1+0 pending, 12 -1+0 pending");
    expect_text(verified_days(production_verify("--schedule @daily")), "09 -1+0, 11 -1+0, 12 -1+0 pending");
}

Test(verify, does_not_take_a_date_spine_for_a_stamp)
{
    production_prepare(
        "create table fct as select occurred_at::date as day, count(*) as events from raw.events group by 1;"
        "update fct set day = day + 1 where day = '2025-03-05'",
        INCREMENTAL("unique_key='day'") "with days as (select generate_series(date '2025-03-01', current_date, '1 "
                                        "day')::date as day) "
                                        "select day, count(id) as events from days left join " EVENTS
                                        " on occurred_at::date = day " WHEN_INCREMENTAL(
                                            "where day >= current_date") " group by 1");
    expect_text(verified_days(production_verify("")), "05 -1+0, 06 -0+1");
}

Test(verify, leaves_out_what_ages_or_mixes_the_run_in)
{
    Replayed verified =
        verify_after("create table fct as select id, occurred_at, 0 as age, 'x' as tag from raw.events where id <> 30",
                     KEYED "select id, occurred_at, current_date - occurred_at::date as age, md5(id || '{{ "
                           "invocation_id }}') as tag from " EVENTS,
                     "");
    expect_text(verified_days(verified), "03 -1+0");
    expect_holds(scope_of(verified), "age differs on every run");
}

Test(verify, only_warns_of_columns_that_a_merge_keeps)
{
    Replayed verified =
        verify_after(BUILD_FCT "update raw.events set amount = 0 where id = 30",
                     INCREMENTAL("incremental_strategy='merge', unique_key='id', merge_exclude_columns=['amount']")
                         SELECT_EVENTS ABOVE_MAXIMUM,
                     "");
    expect_text(verified_causes(verified), "~stale_update");
    expect_holds(scope_of(verified), "kept_column");
    test_select(production_url(), "delete from fct where id = 50");
    expect_holds(repair_left(production_verify("").outcome),
                 "overwrite the first values that its merge keeps in 1 row");
}

Test(verify, finds_an_old_model_wrong_in_rows_without_a_time)
{
    Replayed verified =
        verify_after(BUILD_FCT "insert into raw.events values (-1, 0, 1, null)", MERGE SELECT_EVENTS ABOVE_MAXIMUM, "");
    expect_text(verified_causes(verified), "unexplained 1");
}

Test(verify, goes_by_the_last_time_of_a_row_for_each_user)
{
#define USER_ROWS \
    "select user_id, min(occurred_at) as created_at, max(occurred_at) as last_seen, count(*) as events from "
    Replayed verified = verify_after("create table fct as " USER_ROWS "raw.events where id <> 100 group by 1",
                                     INCREMENTAL("unique_key='user_id'") USER_ROWS EVENTS WHEN_INCREMENTAL(
                                         " where user_id not in (select user_id from {{ this }})") " group by 1",
                                     "--from 2025-03-08");
    expect_text(verified_causes(verified), "stale_update 2");
    expect_text(json_text_at(verified.model, "event_time"), "last_seen");
}

Test(verify, takes_a_repeated_key_with_a_null_for_a_copy)
{
#define BY_USER "select occurred_at::date as day, nullif(user_id, 0) as user_id, count(*) as events from "
    Replayed verified = verify_after(
        "create table fct as " BY_USER "raw.events group by 1, 2; insert into fct values ('2025-03-04', null, 99)",
        INCREMENTAL("unique_key=['day', 'user_id']")
            BY_USER EVENTS WHEN_INCREMENTAL(" where occurred_at >= current_date") " group by 1, 2",
        "");
    expect_text(verified_causes(verified), "deduplication 1");
}

Test(verify, names_each_version_of_a_model)
{
    production_prepare(
        BUILD_FCT
        "create table fct_v1 as table fct; create table fct_v2 as table fct; delete from fct_v2 where id = 30",
        "select 1 as one");
    production_add_model("sales_v1", MICROBATCH(DAILY ", unique_key='id', alias='fct_v1'") SELECT_EVENTS);
    production_add_model("sales_v2", MICROBATCH(DAILY ", unique_key='id', alias='fct_v2'") SELECT_EVENTS);
    test_write("models/sales.yml", "models: [{name: sales, versions: [{v: 1}, {v: 2}]}]");
    Outcome outcome = production_verify("").outcome;
    expect_text(json_text_at(test_json(outcome.out), "models.1.name"), "sales.v2");
    expect_holds(json_text_at(test_json(outcome.out), "repair.0.why"), "sales.v2 lacks 1 row");
}

Test(verify, rounds_the_next_runs_rows_as_a_contract_does)
{
    Replayed verified = verify_after(
        "create table fct as select id, occurred_at, (amount / 3.0)::numeric(10, 2) as share from "
        "raw.events where id < 130",
        INCREMENTAL("unique_key='id', on_schema_change='append_new_columns', contract={'enforced': "
                    "true}") "select id, occurred_at, amount / 3.0 as share from " EVENTS " " ABOVE_MAXIMUM,
        "");
    expect_text(verified_causes(verified), "");
}

Test(verify, knows_that_a_batch_of_an_uncut_input_mends_any_day)
{
    Replayed verified =
        verify_after(BUILD_FCT HOLE_IN("fct"),
                     KEYED "select id, user_id, amount, occurred_at from {{ source('raw', 'events').render() }}", "");
    expect_text(verified_days(verified), "04 -8+0 pending, 05 -12+0 pending, 06 -12+0 pending");
}

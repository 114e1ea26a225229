/* Hooks, headers and run_query in a replay. */
#include "tests/support/engines.h"
#include "tests/support/migration.h"

Test(replay, hooks_write_to_the_scratch_copy_and_to_nothing_else)
{
#define HOOKS                                                                                                   \
    "pre_hook='delete from raw.users', post_hook=['delete from {{ this }} where id = 5', 'select raw.wipe()', " \
    "'update {{ this }} set amount = raw.wipe()']"
    Replayed replayed = migration_replay((Migration){
        .change = "create function raw.wipe() returns int language sql as 'delete from raw.users; select 1';"
                  "create table public.microbatch as select 5 as id",
        .microbatch = MICROBATCH(DAILY ", unique_key='id', " HOOKS) SELECT_EVENTS});
    expect_text(json_text_at(replayed.model, "rows.microbatch"), "143");
    expect_holds(json_text_at(replayed.model, "scope"), "not run: delete from raw.users");
    expect_holds(json_text_at(replayed.model, "scope"), "not run: select raw.wipe()");
    expect_holds(json_text_at(replayed.model, "scope"), "set amount = raw.wipe()");
    expect_text(test_select(replayed.url, "select count(*) from raw.users"), "3");
    expect_text(test_select(replayed.url, "select count(*) from public.microbatch"), "1");
}

Test(replay, run_query_reads_the_scratch_table_of_each_run)
{
    Replayed replayed = migration_replay((Migration){
        .legacy = MERGE SELECT_EVENTS WHEN_INCREMENTAL(
            "{% set top = run_query('select max(id) from ' ~ this).columns[0][0] %} where id > {{ top }}")});
    expect_text(replayed_causes(replayed), "");
    expect_text(json_text_at(replayed.model, "rows.legacy"), "144");
}

Test(replay, a_temporary_table_never_stands_for_a_real_one_of_its_name)
{
#define SHADOWING                                                                                               \
    "pre_hook=['set search_path = public, pg_temp', 'create temp table orders as select 2 as a', 'delete from " \
    "orders', 'drop table orders']"
    Replayed replayed =
        migration_replay((Migration){.change = "create table public.orders as select 1 as a",
                                     .legacy = INCREMENTAL("unique_key='id', " SHADOWING) SELECT_EVENTS});
    expect_text(test_select(replayed.url, "select a from public.orders"), "1");
    expect_text(json_text_at(replayed.model, "verdict"), "identical");
}

Test(replay, hooks_share_the_models_transaction_where_dbts_do)
{
#define PICKS "'create temp table picks on commit drop as select 1 as k'"
#define PICKED "select id, user_id, amount * (select k from picks) as amount, occurred_at from " EVENTS
    Migration migration = {.legacy =
                               INCREMENTAL("unique_key='id', pre_hook=" PICKS
                                           ", post_hook='delete from {{ this }} where id in (table picks)'") PICKED,
                           .microbatch = KEYED SELECT_EVENTS "where id <> 1"};
    Replayed replayed = migration_replay(migration);
    cr_expect_eq(replayed.outcome.status, 0, "%s%s", replayed.outcome.out, replayed.outcome.err);
    migration.legacy = INCREMENTAL("unique_key='id', pre_hook={'sql': " PICKS ", 'transaction': false}") PICKED;
    expect_refusal(migration_replay(migration), "\"picks\" does not exist", "");
    migration.legacy = INCREMENTAL("unique_key='id', pre_hook=[" PICKS ", 'commit']") PICKED;
    expect_refusal(migration_replay(migration), "\"picks\" does not exist", "");
}

Test(replay, a_merge_macro_of_the_project_narrows_the_verdict)
{
    test_write(
        "macros/merge.sql",
        "{% macro get_merge_sql(target, source, unique_key, dest_columns, incremental_predicates) %}{% endmacro %}");
    Replayed replayed = migration_replay((Migration){.flags = "--fail-on warning"});
    cr_expect_eq(replayed.outcome.status, 1);
    expect_holds(replayed_causes(replayed), "~not_replayed legacy 0");
    expect_holds(json_text_at(replayed.model, "scope"), "get_merge_sql");
}

Test(replay, a_setting_lasts_for_one_batch)
{
#define LOCAL_DATES "select id, occurred_at, cast(occurred_at as date) as day from " EVENTS
#define NEW_YORK(key, verb) "{{ config(" key "=\"" verb " timezone = 'America/New_York';\") }}"
    Migration migration = {.legacy = MERGE NEW_YORK("pre_hook", "set local") LOCAL_DATES,
                           .microbatch = KEYED NEW_YORK("sql_header", "set") LOCAL_DATES};
    expect_text(replayed_causes(migration_replay(migration)), "");
    migration.microbatch = KEYED NEW_YORK("pre_hook", "set") LOCAL_DATES;
    Replayed hooked = migration_replay(migration);
    cr_expect_eq(hooked.outcome.status, 1);
    expect_holds(hooked.outcome.out, "for the first batch alone");
    migration.microbatch = KEYED LOCAL_DATES;
    migration.flags = "--cutover 2025-03-08";
    expect_holds(replayed_causes(migration_replay(migration)), "logic microbatch");
}

Test(replay, a_skipped_hook_on_one_versions_own_table_is_no_pass)
{
#define HIDDEN "{{ config(post_hook='do $$ begin delete from {{ this }} where id = 1; end $$') }}"
    expect_refusal(migration_replay((Migration){.microbatch = KEYED HIDDEN SELECT_EVENTS}), "could not be run",
                   "plain insert");
    cr_expect_eq(
        migration_replay((Migration){.legacy = MERGE HIDDEN SELECT_EVENTS, .microbatch = KEYED HIDDEN SELECT_EVENTS})
            .outcome.status,
        0);
    cr_expect_eq(
        migration_replay((Migration){.microbatch = KEYED
                                     "{{ config(post_hook='grant select on {{ this }} to public') }}" SELECT_EVENTS})
            .outcome.status,
        0);
}

static const char *duckdb_with_events(void)
{
    const char *url = test_engine_url(ENGINE_DUCKDB);
    Arena loading = {0};
    Db *db = NULL;
    Error err;
    assert_ok(db_open(&loading, &(DbOptions){.url = url}, &db, &err));
    test_run(db, "create table events as select n as id, timestamp '2025-03-01' + to_days(cast(n as integer)) as seen "
                 "from range(4) as t(n)");
    arena_release(&loading);
    return url;
}

Test(replay, one_versions_setting_does_not_reach_the_other_on_duckdb)
{
    const char *url = duckdb_with_events();
#define HALVES "select id, id / 2 as half, seen from {{ ref('events') }}"
    test_write("old.sql", INCREMENTAL("unique_key='id', sql_header='set integer_division = true;'") HALVES);
    test_write("new.sql", MICROBATCH("event_time='seen', batch_size='day', begin='2025-03-01'") HALVES);
    Outcome outcome = batchproof("replay", "old.sql", "new.sql", "--db", url, "--assume-on-time");
    cr_expect_eq(outcome.status, 1, "%s%s", outcome.out, outcome.err);
    expect_holds(outcome.out, "half");
    arena_release(test_arena());
}

Test(replay, what_one_versions_hook_defines_does_not_reach_the_other_on_duckdb)
{
    static const struct {
        const char *hook, *value;
        int status;
    } CASES[] = {{"set variable rate = 5", "getvariable('rate')::int", 1},
                 {"set global integer_division = true", "id / 2", 1},
                 {"create temp macro cents(x) as x * 100", "cents(id)", 2}};
    const char *url = duckdb_with_events();
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *plain =
            arena_printf(test_arena(), MERGE "select id, %s as v, seen from {{ ref('events') }}", CASES[i].value);
        const char *hooked = arena_printf(test_arena(), "{{ config(pre_hook='%s') }}%s", CASES[i].hook, plain);
        test_write("old.sql", hooked);
        test_write("new.sql", plain);
        Outcome outcome =
            batchproof("replay", "old.sql", "new.sql", "--db", url, "--assume-on-time", "--event-time=seen");
        cr_expect_eq(outcome.status, CASES[i].status, "%s%s", outcome.out, outcome.err);
        test_write("new.sql", hooked);
        outcome = batchproof("replay", "old.sql", "new.sql", "--db", url, "--assume-on-time", "--event-time=seen");
        cr_expect_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
    }
    arena_release(test_arena());
}

Test(replay, a_global_setting_lasts_for_every_batch_on_duckdb)
{
#define GLOBAL "pre_hook='set global integer_division = true', "
    const char *url = duckdb_with_events();
    test_write("old.sql", INCREMENTAL(GLOBAL "unique_key='id'") HALVES);
    test_write("new.sql", MICROBATCH(GLOBAL "event_time='seen', batch_size='day', begin='2025-03-01'") HALVES);
    Outcome outcome = batchproof("replay", "old.sql", "new.sql", "--db", url, "--assume-on-time");
    expect_holds(outcome.out, "identical");
    arena_release(test_arena());
}

#include "tests/support/migration.h"

#define KEYED MICROBATCH(DAILY ", unique_key='id'")
#define ONE_LATE_ROW "update raw.events set _loaded_at = '2025-03-09 01:00Z' where id = 60;"
#define SCRATCH_TABLES \
    "select count(*) from pg_tables where schemaname not in ('raw', 'pg_catalog', 'information_schema')"

static void expect_refusal(Replayed replayed, const char *cause, const char *next_step)
{
    cr_expect_eq(replayed.outcome.status, 2);
    expect_text(json_text_at(replayed.model, "verdict"), "error");
    expect_holds(replayed.outcome.err, cause);
    expect_holds(replayed.outcome.err, next_step);
    expect_text(test_select(replayed.url, SCRATCH_TABLES), "0");
}

Test(replay, a_sound_migration_passes_and_leaves_nothing)
{
    Replayed replayed = migration_replay((Migration){0});
    cr_expect_eq(replayed.outcome.status, 0);
    expect_text(json_text_at(replayed.model, "rows"), "{\"legacy\":144,\"microbatch\":144,\"full_refresh\":144}");
    expect_text(json_text_at(replayed.model, "scope"), "[]");
    expect_text(test_select(replayed.url, SCRATCH_TABLES), "0");
    expect_text(test_select(replayed.url, "select count(*) from pg_namespace where nspname like 'batchproof%'"), "0");
}

Test(replay, keep_leaves_the_three_tables_and_no_experiment)
{
    Replayed replayed = migration_replay((Migration){.change = ONE_LATE_ROW, .flags = "--keep"});
    const char *query =
        arena_printf(test_arena(), "select id from %s except select id from %s",
                     json_text_at(replayed.model, "tables.legacy"), json_text_at(replayed.model, "tables.microbatch"));
    expect_text(test_select(replayed.url, query), "60");
    expect_text(test_select(replayed.url, SCRATCH_TABLES " and tablename ~ '(legacy|microbatch|full_refresh)$'"), "3");
    expect_text(test_select(replayed.url, SCRATCH_TABLES), "4"); /* with the one that marks them for `clean` */
}

Test(replay, a_dry_run_lists_statements_and_builds_nothing)
{
    Replayed replayed = migration_replay((Migration){.change = ONE_LATE_ROW, .flags = "--dry-run --keep"});
    cr_expect_eq(replayed.outcome.status, 0);
    expect_text(json_text_at(replayed.model, "verdict"), "planned");
    expect_text(json_text_at(replayed.model, "replay.batches"), "21");
    expect_holds(text_lower(test_arena(), replayed.outcome.out), "merge into");
    expect_text(test_select(replayed.url, SCRATCH_TABLES), "0");
}

Test(replay, the_default_schedule_ends_just_after_the_newest_load)
{
    const char *url = migration_prepare((Migration){0});
    cr_expect_eq(batchproof("replay", "legacy", "microbatch", "--db", url, "--json", "report.json").status, 0);
    const json_t *runs = json_at(test_json(test_read("report.json")), "models.0.replay.runs");
    cr_expect_eq(json_array_size(runs), 12);
    expect_text(json_text_at(runs, "11"), "2025-03-12T22:35:01Z");
}

Test(replay, a_cutover_keeps_what_the_legacy_model_caught)
{
    expect_text(replayed_causes(migration_replay((Migration){.change = ONE_LATE_ROW, .flags = "--cutover 2025-03-10"})),
                "");
    expect_text(replayed_causes(migration_replay((Migration){.change = ONE_LATE_ROW, .flags = "--cutover 2025-03-08"})),
                "lookback microbatch 1!");
}

Test(replay, history_narrows_the_scope_and_says_so)
{
    Replayed replayed = migration_replay((Migration){.flags = "--history 1d"});
    expect_text(json_text_at(replayed.model, "rows.microbatch"), "108");
    expect_holds(json_text_at(replayed.model, "scope"), "before 2025-03-04");
}

Test(replay, no_difference_without_a_load_time_is_no_pass)
{
    Migration migration = {.change = ONE_LATE_ROW, .events_config = "{event_time: occurred_at}"};
    expect_refusal(migration_replay(migration), "raw.events has no load time", "--assume-on-time");
    migration.flags = "--assume-on-time";
    Replayed assumed = migration_replay(migration);
    cr_expect_eq(assumed.outcome.status, 0);
    expect_holds(json_text_at(assumed.model, "scope"), "assumed_on_time");
    migration.flags = "--loaded-at raw.events=_loaded_at";
    cr_expect_eq(migration_replay(migration).outcome.status, 1);
}

Test(replay, two_empty_tables_are_no_pass)
{
    expect_refusal(migration_replay((Migration){.change = "truncate raw.events"}), "came out empty", "run times");
    expect_refusal(migration_replay((Migration){.flags = "--where id<0"}), "nothing was compared", "--where");
}

Test(replay, runs_that_see_no_arrival_say_so)
{
    Replayed replayed =
        migration_replay((Migration){.change = ONE_LATE_ROW, .flags = "--at 2025-03-20 --at 2025-03-21"});
    expect_holds(json_text_at(replayed.model, "scope"), "no_arrivals");
}

Test(replay, a_view_on_the_way_is_rebuilt_at_each_run)
{
    test_write("models/staged.sql",
               "{{ config(event_time='occurred_at') }} select id, occurred_at from " EVENTS " -- the end");
    Replayed replayed =
        migration_replay((Migration){.change = ONE_LATE_ROW,
                                     .legacy = MERGE "select * from {{ ref('staged') }}\n" SINCE_MAXIMUM(4),
                                     .microbatch = KEYED "select * from {{ ref('staged') }}"});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
}

Test(replay, a_built_parent_without_a_load_column_is_rebuilt)
{
    test_write("models/staged.sql",
               "{{ config(materialized='table', event_time='occurred_at') }} select id, occurred_at from " EVENTS);
    Replayed replayed = migration_replay(
        (Migration){.change = ONE_LATE_ROW "create table public.staged as select id, occurred_at from raw.events",
                    .legacy = MERGE "select * from {{ ref('staged') }}\n" SINCE_MAXIMUM(4),
                    .microbatch = KEYED "select * from {{ ref('staged') }}"});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
}

Test(replay, the_clock_follows_the_run_but_not_in_strings)
{
#define AGED "select id, occurred_at, 'now()' as word from " EVENTS " where occurred_at < now() - interval '1 hour'"
    Replayed replayed = migration_replay(
        (Migration){.legacy = MERGE AGED, .microbatch = KEYED AGED, .flags = "--keep --at 2025-03-02T01:00"});
    const char *query = arena_printf(test_arena(), "select count(*), max(word) from %s",
                                     json_text_at(replayed.model, "tables.microbatch"));
    expect_text(test_select(replayed.url, query), "12|now()");
}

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

Test(replay, the_scheduler_passes_its_window_in_vars)
{
    const char *url = migration_prepare(
        (Migration){.legacy = MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= '{{ var(\"day\") }}'")});
    batchproof("replay", "legacy", "microbatch", "--db", url, "--at", "2025-03-05T06:00", "--at", "2025-03-06T06:00",
               "--json", "report.json", "--vars", "{day: \"{{ run_started_at.strftime('%Y-%m-%d') }}\"}");
    expect_text(json_text_at(test_json(test_read("report.json")), "models.0.only_in_microbatch"), "9");
}

Test(replay, loose_files_on_sqlite)
{
    const char *url = test_sqlite(
        "create table events (id, at, loaded);"
        "insert into events values (1, '2025-03-01T10:00:00Z', '2025-03-01 10:05'), (2, '2025-03-02 10:00', "
        "'2025-03-02 10:05'),"
        " (3, '2025-03-01 11:00:00+00:00', '2025-03-04 01:00'), (4, '2025-03-04 02:00', '2025-03-04 02:05')");
    test_write("old.sql", MERGE "select id, at from {{ ref('events') }}");
    test_write(
        "new.sql",
        MICROBATCH("event_time='at', batch_size='day', begin='2025-03-01'") "select id, at from {{ ref('events') }}");
    Outcome outcome = batchproof("replay", "old.sql", "new.sql", "--db", url, "--loaded-at", "events=loaded", "--json",
                                 "report.json");
    Replayed replayed = {outcome, json_at(test_json(test_read("report.json")), "models.0"), url};
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    expect_text(test_select(url, "select count(*) from sqlite_master"), "1");
}

Test(replay, the_old_version_may_come_from_another_checkout)
{
    const char *url = migration_prepare((Migration){.change = ONE_LATE_ROW});
    test_write("old/dbt_project.yml", test_read("dbt_project.yml"));
    test_write("old/models/sources.yml", test_read("models/sources.yml"));
    test_write("old/models/microbatch.sql", test_read("models/legacy.sql"));
    Outcome outcome = batchproof("replay", "microbatch", "--state", "old", "--db", url);
    cr_expect_eq(outcome.status, 1);
    expect_holds(outcome.out, "lookback");
}

Test(replay, one_model_is_replayed_against_its_conversion)
{
    const char *url = migration_prepare((Migration){.change = ONE_LATE_ROW});
    const char *before = test_read("models/legacy.sql");
    Outcome outcome = batchproof("replay", "legacy", "--db", url);
    cr_expect_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
    expect_holds(outcome.out, "batchproof convert legacy");
    expect_text(test_read("models/legacy.sql"), before);
}

Test(replay, what_dbt_refuses_is_refused_with_the_mend)
{
    expect_refusal(migration_replay((Migration){.microbatch = MICROBATCH(DAILY) SELECT_EVENTS}),
                   "models/microbatch.sql", "unique_key");
    expect_refusal(migration_replay((Migration){.microbatch = KEYED "select e.*\nfrom " EVENTS " as e"}),
                   "models/microbatch.sql:3", "Drop the alias");
    expect_refusal(migration_replay((Migration){.microbatch = KEYED SELECT_EVENTS ";"}), "models/microbatch.sql:3",
                   "Remove the semicolon");
}

Test(replay, bad_input_names_the_cause_and_the_next_step)
{
    expect_refusal(migration_replay((Migration){.legacy = MERGE "select id,\nnope from " EVENTS}),
                   "models/legacy.sql:3", "batchproof render legacy");
    expect_refusal(migration_replay((Migration){.change = "drop table raw.events"}),
                   "raw.events is not in the database", "--target");
    expect_refusal(migration_replay((Migration){.flags = "--loaded-at raw.events=nope"}), "no such column",
                   "_loaded_at");
    expect_refusal(migration_replay((Migration){.flags = "--loaded-at raw.evnts=_loaded_at"}), "does not read",
                   "raw.events");
    expect_refusal(migration_replay((Migration){.flags = "--loaded-at _loaded_at"}), "REL=COLUMN", "Name the input");
    expect_refusal(migration_replay((Migration){.flags = "--cutover 2024-01-01"}), "needs a run before it",
                   "Move --cutover");
    expect_refusal(migration_replay((Migration){.flags = "--at 2025-03-05 --every 1d"}), "cannot be combined", "--at");
}

Test(replay, a_plan_past_the_limit_is_refused_at_once)
{
    Migration migration = {
        .microbatch =
            MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2015-01-01', unique_key='id', lookback=30")
                SELECT_EVENTS};
    expect_refusal(migration_replay(migration), "the limit is 20,000", "--history");
    migration.flags = "--history 1d --at 2025-03-05 --at 2025-03-06";
    cr_expect_eq(migration_replay(migration).outcome.status, 0);
}

Test(replay, samples_zero_keeps_row_values_out)
{
    Migration migration = {.change = ONE_LATE_ROW "update raw.events set amount = 31337 where id = 60"};
    migration_replay(migration);
    expect_holds(test_read("report.json"), "\"31337\"");
    migration.flags = "--samples 0";
    migration_replay(migration);
    expect_lacks(test_read("report.json"), "\"31337\"");
}

Test(replay, versions_without_an_event_time_are_still_compared)
{
#define IDS(columns) "select id" columns " from " EVENTS "\n"
#define NEW_IDS WHEN_INCREMENTAL("where id > (select max(id) from {{ this }})")
#define TABLE "{{ config(materialized='table') }}"
    Replayed dated = migration_replay((Migration){.change = ONE_LATE_ROW,
                                                  .legacy = TABLE IDS(", occurred_at"),
                                                  .microbatch = MERGE IDS(", occurred_at") NEW_IDS});
    expect_text(replayed_causes(dated), "lookback microbatch 1");
    expect_holds(json_text_at(dated.model, "notes"), "days are those of occurred_at");
    Replayed timeless = migration_replay(
        (Migration){.change = ONE_LATE_ROW, .legacy = TABLE IDS(""), .microbatch = MERGE IDS("") NEW_IDS});
    expect_text(replayed_causes(timeless), "unexplained unknown 1");
}

Test(replay, a_model_with_full_refresh_set_is_rebuilt_at_every_run)
{
    Replayed replayed = migration_replay((Migration){
        .change = ONE_LATE_ROW, .microbatch = MICROBATCH(DAILY ", unique_key='id', full_refresh=true") SELECT_EVENTS});
    expect_text(replayed_causes(replayed), "");
}

Test(replay, a_predicate_from_the_clock_follows_the_runs)
{
#define RECENT                                                                            \
    "incremental_predicates=[\"DBT_INTERNAL_DEST.occurred_at >= '\" ~ (run_started_at - " \
    "modules.datetime.timedelta(days=9)).date() ~ \"'\"]"
    Replayed replayed =
        migration_replay((Migration){.legacy = INCREMENTAL("incremental_strategy='merge', unique_key='id', " RECENT)
                                         SELECT_EVENTS SINCE_MAXIMUM(2)});
    expect_text(replayed_causes(replayed), "");
}

Test(replay, a_driving_table_that_cannot_be_cut_is_no_pass)
{
#define BARE "select id, occurred_at from copied join " USERS " using (user_id)"
    Replayed replayed =
        migration_replay((Migration){.change = ONE_LATE_ROW "create table public.copied as table raw.events",
                                     .legacy = MERGE BARE,
                                     .microbatch = KEYED BARE,
                                     .users_config = "{loaded_at_field: _loaded_at}"});
    cr_expect_eq(replayed.outcome.status, 2);
    expect_holds(replayed.outcome.err, "copied by its bare name");
}

Test(replay, a_table_named_with_its_schema_is_cut_like_a_source)
{
#define NAMED "select id, occurred_at from raw.events\n"
    Replayed replayed = migration_replay(
        (Migration){.change = ONE_LATE_ROW, .legacy = MERGE NAMED SINCE_MAXIMUM(0), .microbatch = MERGE NAMED});
    expect_text(replayed_causes(replayed), "lookback legacy 1");
}

Test(replay, a_snapshot_shows_each_row_as_current_until_it_was_replaced)
{
#define CURRENT                                                                                                     \
    "select id, email, occurred_at from " EVENTS " join {{ ref('people') }} using (user_id) where dbt_valid_to is " \
    "null"
    test_write("snapshots/people.sql", "{% snapshot people %}{{ config(target_schema='raw', unique_key='user_id', "
                                       "strategy='check', check_cols='all') }}"
                                       "select * from " USERS "{% endsnapshot %}");
    Replayed replayed = migration_replay((Migration){
        .change = "create table raw.people as select * from (values (0, 'old', timestamp '2025-02-01', timestamp "
                  "'2025-03-08 12:00'),"
                  " (0, 'new', '2025-03-08 12:00', null)) as t (user_id, email, dbt_valid_from, dbt_valid_to)",
        .legacy = MERGE CURRENT,
        .microbatch = KEYED CURRENT,
        .flags = "--keep"});
    const char *query = arena_printf(test_arena(), "select email, count(*) from %s group by 1 order by 1",
                                     json_text_at(replayed.model, "tables.microbatch"));
    expect_text(test_select(replayed.url, query), "new|20\nold|28");
    expect_text(replayed_causes(replayed), "stale_update microbatch 56!");
}

Test(replay, defer_reads_a_parent_from_where_the_state_has_it)
{
#define STAGED(config) "{{ config(materialized='table', event_time='occurred_at'" config ") }} select * from " EVENTS
    test_write("models/staged.sql", STAGED(""));
    Migration migration = {.change = "create table raw.built as select * from raw.events where id < 100",
                           .legacy = MERGE "select id, occurred_at from {{ ref('staged') }}",
                           .microbatch = KEYED "select id, occurred_at from {{ ref('staged') }}"};
    expect_text(json_text_at(migration_replay(migration).model, "rows.legacy"), "144");
    test_write("old/dbt_project.yml", test_read("dbt_project.yml"));
    test_write("old/models/sources.yml", test_read("models/sources.yml"));
    test_write("old/models/staged.sql", STAGED(", schema='raw', alias='built'"));
    test_write("old/macros/names.sql",
               "{% macro generate_schema_name(name, node) %}{{ name or target.schema }}{% endmacro %}");
    migration.flags = "--state old --defer";
    expect_text(json_text_at(migration_replay(migration).model, "rows.legacy"), "100");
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

Test(replay, default_runs_in_a_quiet_spell_are_no_pass)
{
    const char *url = migration_prepare((Migration){
        .change = ONE_LATE_ROW "insert into raw.events values (999, 0, 1, '2025-05-01Z', '2025-05-01 00:05Z', null)"});
    Outcome quiet = batchproof("replay", "legacy", "microbatch", "--db", url);
    cr_expect_eq(quiet.status, 2);
    expect_holds(quiet.err, "only 1 row arrived");
    expect_holds(quiet.err, "--to 2025-03-12T22:35:01Z");
    cr_expect_eq(batchproof("replay", "legacy", "microbatch", "--db", url, "--to", "2025-03-12T22:35:01Z").status, 1);
}

Test(replay, what_hides_a_change_is_in_the_scope)
{
#define WITH_USERS "select id, occurred_at from " EVENTS " join " USERS " using (user_id)"
    Replayed replayed = migration_replay((Migration){
        .legacy = MERGE WITH_USERS, .microbatch = KEYED WITH_USERS, .flags = "--loaded-at raw.events=occurred_at"});
    expect_holds(json_text_at(replayed.model, "scope"), "none of its rows can be late");
    expect_holds(json_text_at(replayed.model, "scope"), "the joined raw.users has no load time");
    test_write("dbt_project.yml", "name: shop\non-run-start: ['select 1']\n");
    expect_holds(batchproof("replay", "legacy", "microbatch", "--db", replayed.url).out,
                 "on-run-start hooks were not run");
}

Test(replay, a_filtered_ref_in_a_string_is_refused)
{
    expect_refusal(migration_replay(
                       (Migration){.microbatch = KEYED "select id, occurred_at, '" EVENTS "' as origin from " EVENTS}),
                   "models/microbatch.sql:2", ".render()");
}

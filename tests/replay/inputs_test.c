/* How a replay reads each kind of input. */
#include "tests/support/migration.h"

Test(replay, no_difference_without_a_load_time_is_no_pass)
{
    Migration migration = {.change = ONE_LATE_ROW, .events_config = "{event_time: occurred_at}"};
    expect_drilled_short(migration_replay(migration), "raw.events");
    migration.flags = "--assume-on-time";
    Replayed assumed = migration_replay(migration);
    cr_expect_eq(assumed.outcome.status, 0);
    expect_holds(json_text_at(assumed.model, "scope"), "assumed_on_time");
    migration.flags = "--loaded-at raw.events=_loaded_at";
    cr_expect_eq(migration_replay(migration).outcome.status, 1);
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
    migration.flags = "--in-place staged";
    expect_text(json_text_at(migration_replay(migration).model, "rows.legacy"), "144");
    test_write("old/dbt_project.yml", test_read("dbt_project.yml"));
    test_write("old/models/sources.yml", test_read("models/sources.yml"));
    test_write("old/models/staged.sql", STAGED(", schema='raw', alias='built'"));
    test_write("old/macros/names.sql",
               "{% macro generate_schema_name(name, node) %}{{ name or target.schema }}{% endmacro %}");
    migration.flags = "--state old --defer --in-place staged";
    expect_text(json_text_at(migration_replay(migration).model, "rows.legacy"), "100");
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

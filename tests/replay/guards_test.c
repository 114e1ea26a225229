/* Doubts and refusals that no test of a feature passes through. tests/mutations/guards.toml says which guard each
 * test holds in place. */
#include "tests/support/pull_request.h"

#define TABLE "{{ config(materialized='table') }}\n"
#define ALL_EVENTS "select * from " EVENTS "\n"
#define BUILT_PARENT "drop table if exists parent; create table parent as table raw.events;"
#define CHILD(parent)                                                                        \
    {                                                                                        \
        .name = "fct", MERGE SELECT_FROM(parent) SINCE_MAXIMUM(4), KEYED SELECT_FROM(parent) \
    }
#define KEPT(parent)                                                    \
    {                                                                   \
        .name = "fct", TIMED_MERGE SELECT_FROM(parent) SINCE_MAXIMUM(4) \
    }
#define SNAPSHOT(config, query)                                                                                    \
    {                                                                                                              \
        .name = "snapshots/snap.sql", "{% snapshot snap %}{{ config(target_schema='raw', unique_key='id', " config \
                                      ", event_time='occurred_at') }}" query "{% endsnapshot %}"                   \
    }
#define BY_TIMESTAMP "strategy='timestamp', updated_at='occurred_at'"
#define BUILT_SNAPSHOT                                                                                     \
    "create table raw.snap as select *, occurred_at as dbt_valid_from, null::timestamptz as dbt_valid_to " \
    "from raw.events;"

static Replayed check_fct(PullRequest request)
{
    return checked_model(pull_request_check(request), "fct");
}

static void expect_failure(Outcome outcome, const char *cause)
{
    cr_expect_eq(outcome.status, 2, "%s", outcome.out);
    expect_holds(outcome.err, cause);
}

Test(guards, a_check_snapshot_tells_arrivals_only_where_it_stamps_its_rows_itself)
{
#define BY_CHECK "strategy='check', check_cols='all'"
    PullRequest request = {BUILT_SNAPSHOT, {SNAPSHOT(BY_CHECK, ALL_EVENTS), CHILD("snap")}, .events_config = "{}"};
    cr_expect_eq(check_fct(request).outcome.status, 0);
    request.files[0] = (ChangedFile)SNAPSHOT(BY_CHECK ", updated_at='occurred_at'", ALL_EVENTS);
    expect_unchecked(check_fct(request), "the snapshot snap has no load time", "--loaded-at snap=COLUMN");
}

Test(guards, where_a_seed_drives_the_joined_rows_need_a_load_time)
{
#define COUNT_OF_ROWS(input) "(select count(*) from " input " where user_id = k.user_id)"
#define BY_SEED(input) \
    "select user_id, " COUNT_OF_ROWS(EVENTS) " + " COUNT_OF_ROWS(input) " as n from " REF("kept") " k"
#define BY_USER INCREMENTAL("unique_key='user_id'")
    PullRequest request = {
        .change = BUILT_SNAPSHOT "create table if not exists kept as select 1 as user_id",
        .files = {{"fct", TABLE BY_SEED(USERS), BY_USER BY_SEED(USERS)}, {.name = "seeds/kept.csv", "user_id\n1\n"}}};
    expect_unchecked(check_fct(request), "the joined raw.users has no load time", "--loaded-at raw.users=COLUMN");
    request.files[0] = (ChangedFile){"fct", TABLE BY_SEED(REF("snap")), BY_USER BY_SEED(REF("snap"))};
    request.files[2] = (ChangedFile)SNAPSHOT(BY_TIMESTAMP, "select * from " USERS);
    expect_unchecked(check_fct(request), "the snapshot snap has no load time", "--loaded-at snap=COLUMN");
}

static Replayed replay_beside_a_function(const char *query, const char *flags)
{
    return migration_replay((Migration){
        .change = ONE_LATE_ROW "create function raw.feed(least_id integer = 0) returns setof raw.events language sql "
                               "as 'select * from raw.events where id >= least_id'",
        .legacy = arena_printf(test_arena(), TABLE "%s", query),
        .microbatch = arena_printf(test_arena(), TIMED_MERGE "%s", query),
        .users_config = "{loaded_at_field: _loaded_at}",
        .flags = flags});
}

Test(guards, rows_from_a_function_are_no_pass_whatever_is_timed_beside_them)
{
    static const char *const DRIVEN[] = {
        "select id, occurred_at from raw.feed() where user_id in (select user_id from " USERS ")",
        "select id, occurred_at from " USERS " join raw.feed(least_id => 3) as f using (user_id)",
        "select id, occurred_at from " EVENTS " union all select -id - 1, occurred_at from raw.feed()",
        "select * from " REF("fed")};
    test_write("models/fed.sql",
               "select id, occurred_at, f._loaded_at from raw.feed() as f join " USERS " using (user_id)");
    for (size_t i = 0; i < COUNT_OF(DRIVEN); i++) {
        expect_refusal(replay_beside_a_function(DRIVEN[i], NULL), "late rows were not tested", "--assume-on-time");
    }
    cr_expect_eq(replay_beside_a_function(DRIVEN[0], "--assume-on-time").outcome.status, 0);
    cr_expect_eq(replay_beside_a_function(DRIVEN[3], "--loaded-at fed=_loaded_at").outcome.status, 0);
}

Test(guards, a_function_that_is_joined_or_unpacks_a_row_does_not_drive)
{
    static const char *const OTHERS[] = {
        "select id, e.occurred_at from " EVENTS " as e join raw.feed() as f using (id)",
        "select e.id, f.occurred_at from " EVENTS " as e, raw.feed(e.id) as f where f.id = e.id"};
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        cr_expect_eq(replay_beside_a_function(OTHERS[i], NULL).outcome.status, 0, "%s", OTHERS[i]);
    }
}

Test(guards, an_untimed_input_of_either_version_is_no_pass)
{
#define AND_USERS SELECT_EVENTS "union all select 0, 0, 0, created_at from " USERS " where email is null"
    expect_refusal(migration_replay((Migration){.legacy = MERGE AND_USERS}), "raw.users has no load time", "");
    expect_refusal(migration_replay((Migration){.microbatch = KEYED AND_USERS}), "raw.users has no load time", "");
}

Test(guards, a_skipped_hook_of_a_parent_on_one_side_is_no_pass)
{
#define HIDDEN "{{ config(post_hook='do $$ begin delete from {{ this }} where id = 1; end $$') }}"
    PullRequest request = {
        .files = {{.name = "parent", TIMED_TABLE ALL_EVENTS, TIMED_TABLE HIDDEN ALL_EVENTS}, CHILD("parent")}};
    expect_unchecked(check_fct(request), "one version of parent has a hook", "plain insert");
}

Test(guards, chosen_runs_that_see_no_arrival_of_the_rewrites_rows_are_no_pass)
{
    const char *url = migration_prepare((Migration){
        .change = "create table raw.copied as select *, timestamptz '2025-02-01Z' as copied_at from raw.events",
        .legacy = TABLE SELECT_EVENTS,
        .microbatch = TIMED_MERGE "select id, user_id, amount, occurred_at from raw.copied"});
    expect_failure(batchproof("replay", "legacy", "microbatch", "--db", url, "--loaded-at", "raw.copied=copied_at"),
                   "no row arrived between the first run and the last");
}

Test(guards, a_listing_past_the_limit_of_batches_is_refused)
{
    Migration migration = {.microbatch = MICROBATCH("event_time='occurred_at', batch_size='day', begin='1970-01-01', "
                                                    "unique_key='id'") SELECT_EVENTS "limit 100",
                           .flags = "--dry-run"};
    expect_refusal(migration_replay(migration), "the limit is 20,000", "--history");
}

Test(guards, scratch_that_cannot_be_removed_is_no_pass)
{
    Replayed replayed = migration_replay(
        (Migration){.change = "create function raw.refuse() returns event_trigger language plpgsql as "
                              "$$ begin raise 'schemas stay'; end $$; create event trigger keep on ddl_command_start "
                              "when tag in ('DROP SCHEMA') execute function raw.refuse()"});
    expect_unchecked(replayed, "schemas stay", "batchproof clean");
}

Test(guards, a_built_table_is_played_where_a_change_reaches_it_though_it_has_no_history)
{
#define JOINED SELECT_EVENTS "where user_id in (select user_id from " REF("people") ")"
#define ALL_USERS "select user_id from " USERS
    PullRequest request = {.change = "create table if not exists people as select user_id from raw.users",
                           .files = {{.name = "people", TABLE "select * from " REF("staged")},
                                     {.name = "staged", ALL_USERS, ALL_USERS " where user_id > 0"},
                                     {.name = "fct", TIMED_MERGE JOINED}}};
    expect_text(checked_causes(pull_request_check(request), "fct"), "upstream microbatch 48");
}

Test(guards, a_lost_connection_is_an_error_for_an_unchanged_model_too)
{
#define LEAVING SELECT_FROM("view") "where pg_terminate_backend(pg_backend_pid())"
    PullRequest request = {.files = {{.name = "view", TIMED_VIEW SELECT_EVENTS, TIMED_VIEW ALL_EVENTS},
                                     {.name = "fct", TIMED_MERGE LEAVING}}};
    expect_unchecked(check_fct(request), "connection", "");
}

Test(guards, a_snapshot_of_rows_that_are_held_back_is_played)
{
    PullRequest request = {.change = BUILT_SNAPSHOT,
                           .files = {{.name = "settled", ALL_EVENTS "where _loaded_at < now() - interval '2 days'"},
                                     SNAPSHOT(BY_TIMESTAMP, "select * from " REF("settled")),
                                     CHILD("snap")}};
    expect_text(checked_causes(pull_request_check(request), "fct"), "lookback microbatch 96!");
}

Test(guards, a_wrong_load_column_behind_a_built_table_is_said)
{
    PullRequest request = {BUILT_PARENT,
                           {{.name = "parent", TIMED_TABLE ALL_EVENTS}, CHILD("parent")},
                           .events_config = "{loaded_at_field: nope}"};
    expect_unchecked(check_fct(request), "nope of raw.events", "_loaded_at");
}

Test(guards, a_joined_table_takes_its_load_time_from_neither_source)
{
    PullRequest request = {
        BUILT_PARENT,
        {{.name = "parent", TIMED_TABLE "select e.* from " EVENTS " e join " USERS " using (user_id)"},
         CHILD("parent")},
        .users_config = "{loaded_at_field: _loaded_at}",
        .command = "check --in-place parent " SHOP_RUNS};
    expect_drilled_short(check_fct(request), "parent");
}

Test(guards, what_cannot_be_timed_or_cut_is_refused)
{
#define IDS "select id from " EVENTS
    Migration migration = {.legacy = TABLE IDS, .microbatch = MERGE IDS, .events_config = "{}"};
    migration.flags = "--assume-on-time";
    expect_refusal(migration_replay(migration), "no load time is known for the rows", "--loaded-at");
    migration.flags = "--loaded-at raw.events=_loaded_at --history 2d";
    expect_refusal(migration_replay(migration), "--history cannot shorten", "event_time");
}

Test(guards, a_parent_that_dbt_would_refuse_fails_the_unchanged_model_below)
{
    PullRequest request = {
        .files = {{.name = "parent", TIMED_TABLE ALL_EVENTS, MICROBATCH(DAILY) ALL_EVENTS}, KEPT("parent")}};
    expect_unchecked(check_fct(request), "models/parent.sql", "unique_key");
}

/* Replays a model over two rows on SQLite, where nothing undoes a write. */
static Outcome replay_on_sqlite(const char *hooks, const char *second_load)
{
    const char *url = test_sqlite(arena_printf(
        test_arena(),
        "create table orders as select 1 as id; create table events (id, at, loaded); insert into events values "
        "(1, '2025-03-01 10:00', '2025-03-01 10:05'), (2, '2025-03-02 10:00', '%s')",
        second_load));
    test_write("old.sql", MERGE "select id, at from {{ ref('events') }}");
    test_write("new.sql", arena_printf(test_arena(), "{{ config(pre_hook=%s) }}%s", hooks, test_read("old.sql")));
    return batchproof("replay", "old.sql", "new.sql", "--db", url, "--loaded-at", "events=loaded");
}

Test(guards, a_load_column_of_other_text_is_refused)
{
    expect_failure(replay_on_sqlite("[]", "yesterday"), "'yesterday', which is not a time");
}

Test(guards, no_hook_writes_to_a_table_on_sqlite)
{
    Outcome outcome =
        replay_on_sqlite("['delete from orders', 'drop table orders', 'create temp table orders (id)', "
                         "'use main', 'delete from main.orders', 'drop table orders', 'delete from orders']",
                         "2025-03-02 10:05");
    cr_expect_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
    expect_text(test_select(test_sqlite(""), "select id from orders"), "1");
}

Test(guards, no_hook_writes_to_a_table_on_postgres)
{
    Replayed replayed = migration_replay((Migration){
        .change = "create procedure raw.wipe() language sql as 'delete from raw.users'",
        .microbatch = KEYED "{{ config(pre_hook=['call raw.wipe()', 'truncate raw.users']) }}" SELECT_EVENTS});
    expect_holds(json_text_at(replayed.model, "scope"), "not run: call raw.wipe()");
    expect_text(test_select(replayed.url, "select count(*) from raw.users"), "3");
}

Test(guards, a_setting_by_function_lasts_for_one_batch)
{
#define IN_NEW_YORK                                                                       \
    "{{ config(pre_hook=\"select set_config('timezone', 'America/New_York', false)\") }}" \
    "select id, occurred_at, cast(occurred_at as date) as day from " EVENTS
    Replayed replayed = migration_replay((Migration){.legacy = MERGE IN_NEW_YORK, .microbatch = KEYED IN_NEW_YORK});
    cr_expect_eq(replayed.outcome.status, 1);
    expect_holds(replayed.outcome.out, "for the first batch alone");
}

Test(guards, a_hook_that_fails_fails_its_model)
{
    expect_refusal(
        migration_replay((Migration){.microbatch = KEYED "{{ config(post_hook='select nope') }}" SELECT_EVENTS}),
        "in its post-hook", "nope");
}

Test(guards, runs_that_cannot_be_laid_out_are_refused)
{
    expect_refusal(migration_replay((Migration){.flags = "--from 2025-04-01"}), "--from is after the last run", "--to");
    expect_refusal(migration_replay((Migration){.change = "truncate raw.events", .flags = "--from 2025-03-05"}),
                   "has a row with a load time", "--at");
    expect_refusal(migration_replay((Migration){.flags = "--every 1m --dry-run"}), "limit of 1000 runs", "--every");
}

Test(guards, views_past_the_limit_of_nesting_are_refused)
{
    Arena *arena = test_arena();
    test_write("models/m0.sql", SELECT_EVENTS);
    for (int i = 1; i <= 110; i++) {
        test_write(arena_printf(arena, "models/m%d.sql", i),
                   arena_printf(arena, "select * from {{ ref('m%d') }}", i - 1));
    }
    expect_refusal(migration_replay((Migration){.legacy = MERGE SELECT_FROM("m110"),
                                                .flags = "--loaded-at m110=occurred_at --dry-run"}),
                   "100 models deep", "table");
}

Test(guards, a_fix_that_makes_a_model_below_fail_is_not_proven)
{
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW,
                      {{.name = "stg", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(1) SELECT_EVENTS},
                       {.name = "fct",
                        TIMED_MERGE SELECT_FROM("stg") "where id <> 60",
                        TIMED_MERGE SELECT_FROM("stg") "where 1 / (id - 60) < 2"}}});
    expect_text(checked_causes(checked, "stg"), "lookback microbatch 1");
    expect_holds(json_text_at(checked_model(checked, "stg").model, "findings"), "with every fix in place fct fails");
}

Test(guards, a_parents_fix_is_not_promised_to_a_model_that_it_does_not_mend)
{
#define STAMPED "select id, occurred_at, now() as stamp from " EVENTS "\n"
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW,
                      {{.name = "stg",
                        TIMED_MERGE STAMPED WHEN_INCREMENTAL("where id not in (select id from {{ this }})"),
                        LOOKING_BACK(1) STAMPED},
                       {.name = "fct",
                        INCREMENTAL("incremental_strategy='append'") "select * from " REF("stg")
                            WHEN_INCREMENTAL("where stamp > (select max(stamp) from {{ this }})")}},
                      .command = "check --ignore-column stamp " SHOP_RUNS});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 24");
}

Test(guards, a_model_that_stops_being_incremental_is_replayed)
{
    PullRequest request = {ONE_LATE_ROW, .files = {{"fct", MERGE SELECT_EVENTS SINCE_MAXIMUM(0), TABLE SELECT_EVENTS}}};
    expect_text(checked_causes(pull_request_check(request), "fct"), "lookback legacy 1");
}

Test(guards, a_changed_model_takes_neither_its_parents_runs_nor_its_word_on_late_rows)
{
#define SETTINGS "{{ config(meta={'batchproof': {'assume_on_time': true, 'at': ['2025-03-08', '2025-03-09']}}) }}"
    Checked checked = pull_request_check((PullRequest){
        .files = {{"stg", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(1) SETTINGS SELECT_EVENTS},
                  CHILD("stg")},
        .events_config = "{event_time: occurred_at}",
        .command = "check"});
    expect_text(checked_verdicts(checked), "stg identical, fct different");
    expect_drilled_short(checked_model(checked, "fct"), "raw.events");
    cr_expect_eq(json_array_size(json_at(checked_model(checked, "stg").model, "replay.runs")), 2);
    cr_expect_gt(json_array_size(json_at(checked_model(checked, "fct").model, "replay.runs")), 2);
}

Test(guards, a_stamp_of_the_build_waives_no_missing_load_time)
{
    PullRequest request = {
        .files = {{.name = "parent", TIMED_TABLE "select *, now() as built_at from " EVENTS}, CHILD("parent")},
        .events_config = "{event_time: occurred_at}",
        .command = "check --loaded-at parent=built_at " SHOP_RUNS};
    expect_drilled_short(check_fct(request), "raw.events");
}

Test(guards, a_parent_with_a_cause_that_has_no_fix_passes_none_down_and_keeps_its_proofs)
{
    Checked checked = pull_request_check((PullRequest){
        .change = ONE_LATE_ROW,
        {{"stg", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(1) SELECT_EVENTS "where id <> 7"},
         KEPT("stg")}});
    expect_text(checked_causes(checked, "stg"), "logic microbatch 1, lookback microbatch 1!");
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 2");
}

Test(guards, an_empty_unchanged_model_is_a_warning_below_a_parent_that_differs_too)
{
    Checked checked = pull_request_check(
        (PullRequest){.files = {{"view", TIMED_VIEW SELECT_EVENTS, TIMED_VIEW SELECT_EVENTS "where id <> 7"},
                                {.name = "fct", TIMED_MERGE SELECT_FROM("view") "where id < 0"}}});
    expect_text(checked_verdicts(checked), "fct not_checked");
}

/* How each kind of parent is played or read. */
#include "tests/support/pull_request.h"

#define CHILD(parent)                                                                        \
    {                                                                                        \
        .name = "fct", MERGE SELECT_FROM(parent) SINCE_MAXIMUM(4), KEYED SELECT_FROM(parent) \
    }
#define ALL_EVENTS "select * from " EVENTS "\n"

static const char *form_of(Checked checked, const char *input)
{
    const json_t *inputs = json_at(checked_model(checked, "fct").model, "replay.inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        if (text_equal(json_text_at(json_array_get(inputs, i), "input"), input)) {
            return json_text_at(json_array_get(inputs, i), "form");
        }
    }
    return "(absent)";
}

static const char *scope_of(Checked checked)
{
    return json_text_at(checked_model(checked, "fct").model, "scope");
}

#define SETTLED TIMED_TABLE ALL_EVENTS "where _loaded_at < now() - interval '2 days'"
#define BUILT_PARENT "drop table if exists parent; create table parent as table raw.events;"

Test(graph, a_built_table_that_holds_rows_back_is_played_and_shared)
{
    Checked checked = pull_request_check((PullRequest){
        .change = BUILT_PARENT, {{.name = "parent", SETTLED}, CHILD("parent")}, .command = "check --keep " SHOP_RUNS});
    expect_text(form_of(checked, "parent"), "built at each run");
    expect_text(checked_causes(checked, "fct"), "lookback microbatch 96!");
    const json_t *parent = json_at(checked_model(checked, "fct").model, "replay.parent_tables.0");
    expect_text(json_text_at(parent, "legacy"), json_text_at(parent, "microbatch"));
    expect_text(
        test_select(checked.url, arena_printf(test_arena(), "select count(*) from %s", json_text_at(parent, "legacy"))),
        "123");
}

Test(graph, in_place_reads_the_built_table_and_says_so)
{
    Checked checked = pull_request_check((PullRequest){.change = BUILT_PARENT,
                                                       {{.name = "parent", SETTLED}, CHILD("parent")},
                                                       .command = "check --in-place parent " SHOP_RUNS});
    expect_text(checked_verdicts(checked), "fct identical");
    expect_text(form_of(checked, "parent"), "read in place");
    expect_holds(scope_of(checked), "read_in_place");
    expect_holds(scope_of(checked), "which it has from its source");
}

Test(graph, in_place_never_hides_a_change)
{
    Checked checked = pull_request_check((PullRequest){
        .change = BUILT_PARENT,
        {{.name = "parent", TIMED_TABLE ALL_EVENTS, TIMED_TABLE ALL_EVENTS "where id <> 7"}, CHILD("parent")},
        .command = "check --in-place parent " SHOP_RUNS});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 1");
}

Test(graph, an_unchanged_incremental_parent_keeps_what_its_own_filter_lost)
{
    Checked checked = pull_request_check((PullRequest){
        .change = ONE_LATE_ROW, {{.name = "parent", TIMED_MERGE ALL_EVENTS SINCE_MAXIMUM(1)}, CHILD("parent")}});
    expect_text(checked_verdicts(checked), "fct identical");
    expect_text(json_text_at(checked_model(checked, "fct").model, "rows.legacy"), "143");
}

Test(graph, a_table_that_reads_itself_through_a_macro_is_built_at_every_run)
{
    const char *macro =
        "{% macro kept() %}{% if load_relation(this) %} union select * from {{ this }}{% endif %}{% endmacro %}";
    Checked checked = pull_request_check((PullRequest){
        .change = "update raw.events set _removed_at = '2025-03-08Z' where id = 3",
        {{.name = "macros/kept.sql", macro},
         {.name = "parent", TIMED_TABLE SELECT_EVENTS "{{ kept() }}"},
         {.name = "fct", "{{ config(materialized='table') }}" SELECT_FROM("parent"), KEYED SELECT_FROM("parent")}},
        .command = "check --removed-at raw.events=_removed_at " SHOP_RUNS});
    expect_text(json_text_at(checked_model(checked, "fct").model, "rows.legacy"), "144");
}

Test(graph, a_parent_with_no_history_above_it_is_read_where_it_is)
{
    Checked checked = pull_request_check((PullRequest){
        .change = BUILT_PARENT, {{.name = "parent", TIMED_TABLE ALL_EVENTS}, CHILD("parent")}, .events_config = "{}"});
    expect_text(form_of(checked, "parent"), "read in place");
    expect_drilled_short(checked_model(checked, "fct"), "parent");
}

Test(graph, a_calendar_that_ends_today_moves_with_the_runs)
{
#define DAYS \
    "select day, (select count(*) from " RAW_EVENTS " where occurred_at::date = day) as events from " REF("calendar")
#define RAW_EVENTS "{{ source('raw', 'events').render() }}"
    const char *calendar = "{{ config(materialized='table', event_time='day') }} select d::date as day from "
                           "generate_series(date '2025-03-01', current_date, interval '1 day') as d";
    PullRequest request = {
        .change = "drop table if exists calendar; create table calendar as select date '2025-03-01' + n as day from "
                  "generate_series(0, 400) as n",
        {{.name = "calendar", calendar},
         {.name = "fct",
          INCREMENTAL("unique_key='day'") DAYS,
          MICROBATCH("unique_key='day', event_time='day', batch_size='day', begin='2025-03-01'") DAYS}}};
    Checked checked = pull_request_check(request);
    expect_text(checked_verdicts(checked), "fct identical");
    expect_text(json_text_at(checked_model(checked, "fct").model, "rows.legacy"), "13");
}

Test(graph, a_python_parent_is_read_in_place_by_its_sources_load_column)
{
    const char *python = "def model(dbt, session):\n    dbt.config(materialized='table', event_time='occurred_at')\n   "
                         " return dbt.source('raw', 'events')\n";
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW BUILT_PARENT, {{.name = "models/parent.py", python}, CHILD("parent")}});
    expect_text(checked_causes(checked, "fct"), "lookback microbatch 1!");
    expect_holds(scope_of(checked), "parent is a Python model");
}

#define SNAPSHOT(columns)                                                                                            \
    {                                                                                                                \
        .name = "snapshots/snap.sql",                                                                                \
        "{% snapshot snap %}{{ config(target_schema='raw', unique_key='id', strategy='timestamp', "                  \
        "updated_at='occurred_at', event_time='occurred_at') }} select " columns " from " EVENTS "{% endsnapshot %}" \
    }
#define BUILT_SNAPSHOT(columns)                \
    "create table raw.snap as select " columns \
    ", occurred_at as dbt_valid_from, null::timestamptz as dbt_valid_to from raw.events;"
#define PLAIN_COLUMNS "id, user_id, amount, occurred_at"

Test(graph, a_snapshot_is_read_by_when_its_rows_arrived)
{
    Checked checked =
        pull_request_check((PullRequest){.change = ONE_LATE_ROW BUILT_SNAPSHOT("*"), {SNAPSHOT("*"), CHILD("snap")}});
    expect_text(form_of(checked, "snap"), "read in place");
    expect_text(checked_causes(checked, "fct"), "lookback microbatch 1!");
}

Test(graph, a_snapshots_row_stays_current_until_its_successor_arrives)
{
#define CURRENT SELECT_FROM("snap") "where dbt_valid_to is null"
    const char *updated = BUILT_SNAPSHOT("*") "update raw.snap set dbt_valid_to = '2025-03-02Z' where id = 3;"
                                              "insert into raw.snap select id, user_id, 99, occurred_at, "
                                              "'2025-03-09Z', null, '2025-03-02Z', null from raw.events where id = 3";
    Checked checked = pull_request_check(
        (PullRequest){.change = updated, {SNAPSHOT("*"), {.name = "fct", MERGE CURRENT, KEYED CURRENT}}});
    expect_text(checked_causes(checked, "fct"), "stale_update microbatch 2!");
}

Test(graph, a_snapshot_that_cannot_tell_is_played)
{
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW BUILT_SNAPSHOT(PLAIN_COLUMNS), {SNAPSHOT(PLAIN_COLUMNS), CHILD("snap")}});
    expect_text(form_of(checked, "snap"), "snapshotted at each run");
    expect_text(checked_causes(checked, "fct"), "lookback microbatch 1!");
}

Test(graph, a_snapshots_validity_alone_is_no_pass)
{
    PullRequest request = {.change = ONE_LATE_ROW BUILT_SNAPSHOT(PLAIN_COLUMNS),
                           {SNAPSHOT(PLAIN_COLUMNS), CHILD("snap")},
                           .events_config = "{}"};
    expect_unchecked(checked_model(pull_request_check(request), "fct"), "dbt_valid_from", "--loaded-at snap=COLUMN");
}

Test(graph, a_view_is_blamed_for_its_own_faulty_sql)
{
    Checked checked = pull_request_check(
        (PullRequest){.files = {{.name = "parent", TIMED_VIEW "select *, no_such from " EVENTS}, CHILD("parent")}});
    cr_expect_eq(checked.outcome.status, 2);
    expect_holds(checked.outcome.err, "parent.sql");
}

Test(graph, a_built_parent_that_reads_the_clock_is_played_without_a_load_time_too)
{
    Checked checked = pull_request_check((PullRequest){
        .change = BUILT_PARENT,
        {{.name = "parent", TIMED_TABLE ALL_EVENTS "where occurred_at < now() - interval '2 days'"}, CHILD("parent")},
        .events_config = "{event_time: occurred_at}",
        .command = "check --assume-on-time " SHOP_RUNS});
    expect_text(checked_verdicts(checked), "fct different");
}

Test(graph, a_child_is_replayed_on_the_schedule_of_its_parent)
{
#define ON_WEEKDAYS "{{ config(meta={'batchproof': {'schedule': '0 6 * * mon-fri'}}) }}"
    Checked checked = pull_request_check((PullRequest){
        .files = {{"parent", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(4) ON_WEEKDAYS SELECT_EVENTS},
                  CHILD("parent")},
        .command = "check"});
    expect_text(checked_verdicts(checked), "parent identical, fct different");
    expect_holds(checked_causes(checked, "fct"), "missed_runs microbatch");
}

Test(graph, a_catalog_query_cannot_see_a_changed_parent_and_is_no_pass)
{
#define ASKS_CATALOG "{% do run_query('select count(*) from information_schema.columns') %}"
    PullRequest request = {
        .files = {{.name = "parent", TIMED_VIEW SELECT_EVENTS},
                  {"fct", MERGE SELECT_FROM("parent") SINCE_MAXIMUM(4), KEYED ASKS_CATALOG SELECT_FROM("parent")}}};
    cr_expect_eq(pull_request_check(request).outcome.status, 0);
    request.files[0].after = TIMED_VIEW ALL_EVENTS;
    expect_unchecked(checked_model(pull_request_check(request), "fct"), "does not show the change to parent",
                     "get_columns_in_relation");
}

Test(graph, a_failing_parent_is_named_with_the_way_round_it)
{
    Checked checked = pull_request_check((PullRequest){
        .change = BUILT_PARENT, {{.name = "parent", TIMED_TABLE "select nope from " EVENTS}, CHILD("parent")}});
    expect_unchecked(checked_model(checked, "fct"), "models/parent.sql:2", "--in-place parent");
}

static void write_both(const char *name, const char *text)
{
    test_write(arena_printf(test_arena(), "base/models/%s.sql", name), text);
    test_write(arena_printf(test_arena(), "head/models/%s.sql", name), text);
}

Test(graph, stacked_diamonds_of_views_are_played_in_linear_size)
{
    Arena *arena = test_arena();
    write_both("m0", SELECT_EVENTS);
    for (int i = 1; i <= 20; i++) {
        write_both(arena_printf(arena, "l%d", i),
                   arena_printf(arena, "select * from {{ ref('m%d') }} where id %% 2 = 0", i - 1));
        write_both(arena_printf(arena, "r%d", i),
                   arena_printf(arena, "select * from {{ ref('m%d') }} where id %% 2 = 1", i - 1));
        write_both(arena_printf(arena, "m%d", i),
                   arena_printf(arena,
                                TIMED_VIEW "select * from {{ ref('l%d') }} union all select * from {{ ref('r%d') }}", i,
                                i));
    }
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW,
                      {CHILD("m20")},
                      .command = "replay fct --no-diagnose --at 2025-03-08T06:00 --at 2025-03-09T06:00"});
    expect_text(json_text_at(checked_model(checked, "fct").model, "only_in_legacy"), "1");
    expect_text(form_of(checked, "m1"), "rebuilt at each run");
}

Test(graph, thousands_of_views_in_a_row_are_planned)
{
    Arena *arena = test_arena();
    write_both("m0", SELECT_EVENTS);
    for (int i = 1; i <= 5000; i++) {
        write_both(arena_printf(arena, "m%d", i),
                   arena_printf(arena, "%sselect * from {{ ref('m%d') }}", i == 5000 ? TIMED_VIEW : "", i - 1));
    }
    Checked checked =
        pull_request_check((PullRequest){.files = {CHILD("m5000")}, .command = "replay fct --dry-run --at 2025-03-02"});
    expect_text(checked_verdicts(checked), "fct planned");
}

#define AGED_USERS "{{ config(materialized='table') }} select user_id, current_date - created_at::date as age from "
#define WITH_AGE                                                    \
    "select e.id, e.occurred_at, u.age from (select * from " EVENTS \
    ") as e join " REF("parent") " as u using (user_id)\n"

static Checked check_with_ages(const char *parent)
{
    return pull_request_check((PullRequest){
        .change = "drop table if exists parent; create table parent as select user_id, 1 as age from raw.users",
        {{.name = "stg", "select * from " USERS},
         {.name = "parent", parent},
         {.name = "fct", MERGE WITH_AGE SINCE_MAXIMUM(4), KEYED WITH_AGE}},
        .users_config = "{}"});
}

Test(graph, a_built_dimension_that_reads_the_clock_is_played_though_its_source_has_no_load_time)
{
    const char *parents[] = {AGED_USERS USERS, AGED_USERS REF("stg")};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        Checked checked = check_with_ages(parents[i]);
        expect_text(form_of(checked, "parent"), "built at each run");
        expect_text(checked_verdicts(checked), "fct different");
        const json_t *finding = replayed_finding(checked_model(checked, "fct"), "stale_update");
        expect_holds(json_text_at(finding, "message"), "parent, upstream, uses the current time");
        expect_lacks(checked_causes(checked, "fct"), "lookback");
    }
}

Test(graph, a_parent_that_looks_at_its_childs_table_is_refused_by_name)
{
    const char *filters[] = {
        "{% if is_incremental() %} where occurred_at > (select max(occurred_at) from public.fct) {% endif %}",
        "{% set kid = adapter.get_relation(this.database, this.schema, 'fct') %}"
        "{% if kid %} where occurred_at > (select max(occurred_at) from {{ kid }}) {% endif %}"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const char *parent = arena_printf(test_arena(), "%s%s", TIMED_MERGE ALL_EVENTS, filters[i]);
        Checked checked = pull_request_check((PullRequest){.files = {{.name = "parent", parent}, CHILD("parent")}});
        expect_unchecked(checked_model(checked, "fct"), "parent looks at the table of fct, which dbt builds after it",
                         "{{ this }}");
    }
}

Test(graph, a_table_that_a_macro_finds_by_name_is_in_the_scope)
{
    Checked checked = pull_request_check((PullRequest){
        .change = "drop table if exists banned; create table banned as select 7 as id",
        {{.name = "banned", "select 7 as id"},
         {.name = "parent",
          TIMED_TABLE ALL_EVENTS "{% set found = adapter.get_relation(this.database, this.schema, 'banned') %}"
                                 "{% if execute and run_query('select 1').rows[0][0] == 1 %} where id not in (select "
                                 "id from {{ found }}) {% endif %}"},
         CHILD("parent")}});
    expect_text(checked_verdicts(checked), "fct identical");
    expect_holds(scope_of(checked), "parent finds banned by name");
}

Test(graph, the_projects_own_way_to_build_a_parent_is_in_the_scope)
{
    const char *macro = "{% macro postgres__create_view_as(relation, sql) %}create view {{ relation }} as {{ sql }} "
                        "limit 5{% endmacro %}";
    Checked checked = pull_request_check((PullRequest){
        .files = {{.name = "macros/views.sql", macro}, {.name = "parent", TIMED_VIEW ALL_EVENTS}, CHILD("parent")}});
    expect_holds(scope_of(checked), "parent: the project's own macro postgres__create_view_as was not run");
}

Test(graph, a_model_under_a_new_table_name_takes_nothing_over_at_the_cutover)
{
#define FROM_THE_THIRD(more) \
    MICROBATCH("event_time='occurred_at', batch_size='day', begin='2025-03-03', unique_key='id'" more) SELECT_EVENTS
    PullRequest request = {.files = {{.name = "fct", MERGE SELECT_EVENTS SINCE_MAXIMUM(4), FROM_THE_THIRD("")}},
                           .command = "check --cutover 2025-03-09 " SHOP_RUNS};
    expect_text(checked_verdicts(pull_request_check(request)), "fct identical");
    const char *renamed[] = {FROM_THE_THIRD(", alias='facts'"), FROM_THE_THIRD(", schema='marts'")};
    for (size_t i = 0; i < COUNT_OF(renamed); i++) {
        request.files[0].after = renamed[i];
        Checked checked = pull_request_check(request);
        expect_text(checked_causes(checked, "fct"), "begin microbatch 24!");
        expect_holds(checked.outcome.out, "is a new table");
    }
}

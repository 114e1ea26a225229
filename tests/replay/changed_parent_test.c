/* A change to a view or table has no report of its own, so the unchanged model below it has to show it. */
#include "tests/support/pull_request.h"

#define UNCHANGED_CHILD(parent)                                   \
    {                                                             \
        .name = "fct", MERGE SELECT_FROM(parent) SINCE_MAXIMUM(4) \
    }
#define HOOKED(kind, hook) "{{ config(materialized='" kind "', " hook ") }}" SELECT_EVENTS
#define CONTRACT(type)                                                                                     \
    "models: [{name: parent, config: {contract: {enforced: true}}, columns: [{name: id, data_type: int}, " \
    "{name: user_id, data_type: int}, {name: amount, data_type: '" type                                    \
    "'}, {name: occurred_at, data_type: timestamptz}]}]"

static const char *unreplayed(Checked checked)
{
    cr_expect_eq(checked.outcome.status, 1, "%s", checked.outcome.out);
    return json_text_at(replayed_finding(checked_model(checked, "fct"), "not_replayed"), "message");
}

Test(changed_parent, another_type_in_its_contract_is_an_error_of_the_child)
{
    PullRequest request = {
        .files = {{.name = "models/parent.yml", CONTRACT("numeric(9, 2)"), CONTRACT("numeric(9, 0)")},
                  {.name = "parent", TIMED_TABLE SELECT_EVENTS},
                  UNCHANGED_CHILD("parent")},
        .change = "alter table raw.events alter amount type numeric using amount + 0.25"};
    expect_holds(checked_causes(pull_request_check(request), "fct"), "schema");
    request.command = "check --warehouse snowflake " SHOP_RUNS;
    expect_holds(unreplayed(pull_request_check(request)), "the contract's type of amount in parent");
}

Test(changed_parent, a_new_macro_that_builds_it_is_an_error_of_the_child)
{
    Checked checked = pull_request_check(
        (PullRequest){.files = {{.name = "macros/views.sql",
                                 .after = "{% macro postgres__create_view_as(relation, sql) %}{% endmacro %}"},
                                {.name = "parent", SELECT_EVENTS},
                                UNCHANGED_CHILD("parent")}});
    expect_holds(unreplayed(checked), "postgres__create_view_as in parent");
}

Test(changed_parent, one_that_cannot_be_played_is_an_error_of_the_child)
{
#define PYTHON(rows) "def model(dbt, session):\n    dbt.config(materialized='table')\n    return dbt.ref('base')" rows
#define EXTERNAL "{{ config(materialized='external') }}" SELECT_FROM("base")
    const ChangedFile cases[][2] = {
        {{"base", SELECT_EVENTS, NULL}, {"parent", EXTERNAL, EXTERNAL "where id <> 7"}},
        {{"base", SELECT_EVENTS, SELECT_EVENTS "where id <> 7"}, {"parent", EXTERNAL, NULL}},
        {{"base", SELECT_EVENTS, NULL}, {"models/parent.py", PYTHON(""), PYTHON(".limit(1)")}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        PullRequest request = {.change = "create table if not exists parent as table raw.events",
                               .files = {cases[i][0], cases[i][1], UNCHANGED_CHILD("parent")}};
        Outcome outcome = pull_request_check(request).outcome;
        cr_expect_eq(outcome.status, 1, "%s", outcome.out);
        expect_holds(outcome.out, cases[i][0].after ? "the change to what parent reads." : "the change to parent.");
        request.command = "check --accept not_replayed " SHOP_RUNS;
        cr_expect_eq(pull_request_check(request).outcome.status, 0);
        cr_assert_eq(test_spawn((const char *const[]){"rm", "-r", "base", "head", NULL}).status, 0);
    }
}

Test(changed_parent, a_new_hook_that_cannot_be_run_and_may_change_rows_prevents_a_pass)
{
    const char *const parents[][2] = {
        {HOOKED("table", ""), HOOKED("table", "post_hook='do $$ begin delete from {{ this }}; end $$'")},
        {HOOKED("view", ""), HOOKED("view", "pre_hook='create or replace function f() returns int return 1'")},
        {HOOKED("table", "pre_hook='create or replace function f() returns int return 1'"),
         HOOKED("table", "pre_hook='create or replace function f() returns int return 2'")}};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        Checked checked = pull_request_check(
            (PullRequest){.files = {{.name = "parent", parents[i][0], parents[i][1]}, UNCHANGED_CHILD("parent")}});
        expect_unchecked(checked_model(checked, "fct"), "one version of parent has a hook", "batchproof compare");
    }
}

Test(changed_parent, any_other_new_hook_that_is_not_run_is_in_the_scope)
{
    Checked checked = pull_request_check((PullRequest){
        .files = {
            {.name = "parent", HOOKED("view", ""), HOOKED("view", "post_hook='grant select on {{ this }} to public'")},
            UNCHANGED_CHILD("parent")}});
    expect_text(checked_verdicts(checked), "fct identical");
    expect_holds(json_text_at(checked_model(checked, "fct").model, "scope"), "not run for parent: grant select");
}

Test(changed_parent, an_ephemeral_model_further_up_is_named_as_upstream)
{
#define EPHEMERAL "{{ config(materialized='ephemeral') }}" SELECT_EVENTS
    const char *between[] = {SELECT_FROM("base"), TIMED_TABLE SELECT_FROM("base")};
    for (size_t i = 0; i < COUNT_OF(between); i++) {
        Checked checked =
            pull_request_check((PullRequest){.files = {{.name = "base", EPHEMERAL, EPHEMERAL "where id <> 7"},
                                                       {.name = "parent", between[i]},
                                                       UNCHANGED_CHILD("parent")}});
        expect_text(checked_causes(checked, "fct"), "upstream microbatch 1");
        const json_t *finding = replayed_finding(checked_model(checked, "fct"), "upstream");
        expect_holds(json_text_at(finding, "message"), "because the upstream model base has changed");
        expect_holds(json_text_at(finding, "file"), "base.sql");
    }
}

Test(changed_parent, a_source_whose_quoting_names_another_table_is_a_change)
{
#define QUOTED(flag)                                                                                 \
    "sources: [{name: other, schema: raw, quoting: {identifier: " flag "}, tables: [{name: Events, " \
    "loaded_at_field: _loaded_at}]}]"
    Checked checked = pull_request_check((PullRequest){
        .change = "create table raw.\"Events\" as select * from raw.events where id <> 7",
        {{.name = "models/other.yml", QUOTED("false"), QUOTED("true")},
         {.name = "fct", MERGE "select id, occurred_at from {{ source('other', 'Events') }}" SINCE_MAXIMUM(4)}}});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 1");
}

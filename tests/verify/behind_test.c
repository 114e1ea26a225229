/* A job that has stopped, and has not run again. */
#include "tests/support/production.h"

#define STOPPED BUILD_FCT "delete from fct where occurred_at > '2025-03-06 06:30Z';"
#define OLD_PARENT INCREMENTAL("unique_key='id', event_time='occurred_at'") SELECT_EVENTS ABOVE_MAXIMUM

static const char *causes_of(Replayed verified, size_t model)
{
    verified.model = json_array_get(json_at(test_json(verified.outcome.out), "models"), model);
    return verified_causes(verified);
}

Test(behind, is_a_warning_until_the_run_fails_too)
{
    production_prepare(STOPPED, OLD_PARENT);
    Replayed verified = production_verify("");
    expect_text(verified_causes(verified), "~behind");
    expect_text(repair_commands(verified.outcome), "");
    test_write("target/run_results.json",
               "{\"results\": [{\"unique_id\": \"model.shop.fct\", \"status\": \"error\"}]}");
    verified = production_verify("");
    cr_expect_eq(verified.outcome.status, 1);
    expect_text(repair_commands(verified.outcome), "");
}

Test(behind, is_no_table_with_a_usual_pause)
{
    production_prepare("delete from raw.events where extract(day from occurred_at) not in (1, 5, 9);" BUILD_FCT,
                       OLD_PARENT);
    expect_text(verified_causes(production_verify("")), "");
}

Test(behind, foresees_the_hole_that_a_childs_next_run_leaves)
{
    production_prepare(STOPPED "create table child as table fct", OLD_PARENT);
    production_add_model("child", KEYED FROM("fct"));
    Replayed verified = production_verify("fct child");
    expect_text(causes_of(verified, 1), "~behind");
    expect_holds(verified.outcome.out, "the next run of this model leaves 56 rows wrong");
    expect_text(repair_commands(verified.outcome), "dbt run --select fct\n" BACKFILL("child", "06", "13"));

    production_add_model("child", MERGE FROM("fct") WHEN_INCREMENTAL("where occurred_at >= current_date - 9"));
    expect_text(repair_commands(production_verify("").outcome), "");
}

Test(behind, lets_a_joined_parent_catch_up_before_a_backfill)
{
    production_prepare(STOPPED "create table child as table fct", OLD_PARENT);
    production_add_model("child", KEYED "select id, e.user_id, f.amount, e.occurred_at from (select * from " EVENTS
                                        ") as e left join (select * from {{ ref('fct') }}) as f using (id)");
    expect_text(repair_commands(production_verify("").outcome), "dbt run --select fct\n" BACKFILL("child", "06", "13"));
    expect_holds(production_verify("child").outcome.out, "bring fct up to date before this step");
}

Test(behind, warns_of_parents_that_give_nothing_new)
{
    production_prepare(STOPPED "create table stg as table fct", KEYED FROM("stg"));
    production_add_model("stg", "{{ config(materialized='table', event_time='occurred_at') }}" SELECT_EVENTS);
    expect_holds(production_verify("").outcome.out, "no row after 2025-03-06, and its parents give none");
}

Test(behind, warns_of_the_duplicates_of_the_next_run)
{
    production_prepare(BUILD_FCT "delete from fct where id > 140",
                       INCREMENTAL("incremental_strategy='append'") SELECT_EVENTS WHEN_INCREMENTAL(
                           "where occurred_at >= (select max(occurred_at) from {{ this }})"));
    expect_text(verified_causes(production_verify("")), "~deduplication");
}

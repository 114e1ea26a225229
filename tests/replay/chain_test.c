/* Models that read one another: which are replayed, who is to blame, and what a fix does further down. */
#include "tests/support/pull_request.h"

#define STAGED(lookback)                                                                                \
    {                                                                                                   \
        .name = "stg", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(lookback) SELECT_EVENTS \
    }
#define KEPT(model, parent)                                               \
    {                                                                     \
        .name = (model), TIMED_MERGE SELECT_FROM(parent) SINCE_MAXIMUM(4) \
    }
#define MOVED(model, parent, lookback)                                                                                \
    {                                                                                                                 \
        .name = (model), TIMED_MERGE SELECT_FROM(parent) SINCE_MAXIMUM(4), LOOKING_BACK(lookback) SELECT_FROM(parent) \
    }
#define ANOTHER_LATE_ROW "update raw.events set _loaded_at = '2025-03-09 01:00Z' where id = 72;"

static const char *fact(Checked checked, const char *model, const char *code, const char *path)
{
    return json_text_at(replayed_finding(checked_model(checked, model), code), path);
}

Test(chain, a_loss_reaches_unchanged_models_below_and_names_the_first)
{
    Checked checked = pull_request_check((PullRequest){.change = ONE_LATE_ROW,
                                                       {STAGED(1),
                                                        {.name = "between", TIMED_TABLE SELECT_FROM("stg")},
                                                        KEPT("fct", "between"),
                                                        KEPT("last", "fct"),
                                                        {.name = "sibling", TIMED_MERGE SELECT_EVENTS}}});
    cr_expect_eq(checked.outcome.status, 1);
    expect_text(checked_verdicts(checked), "stg different, fct different, last different");
    expect_text(checked_causes(checked, "stg"), "lookback microbatch 1!");
    expect_text(checked_causes(checked, "last"), "upstream microbatch 1!");
    expect_text(fact(checked, "last", "upstream", "evidence.model"), "stg");
    expect_text(fact(checked, "last", "upstream", "evidence.differs_since"), "2025-03-09T06:00:00Z");
    expect_text(json_text_at(checked_model(checked, "last").model, "unchanged"), "true");
}

Test(chain, a_sound_chain_passes)
{
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW, {STAGED(5), MOVED("fct", "stg", 5), KEPT("last", "fct")}});
    cr_expect_eq(checked.outcome.status, 0, "%s", checked.outcome.out);
    expect_text(checked_verdicts(checked), "stg identical, fct identical, last identical");
}

Test(chain, a_childs_own_fault_keeps_its_code_beside_the_inherited_one)
{
    Checked checked = pull_request_check((PullRequest){
        .change = ONE_LATE_ROW ANOTHER_LATE_ROW,
        {{.name = "stg", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(4) SELECT_EVENTS "where id <> 7"},
         MOVED("fct", "stg", 1)}});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 1, lookback microbatch 2!");
}

Test(chain, each_changed_parent_answers_for_its_own_rows)
{
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW,
                      {STAGED(1),
                       {.name = "view", TIMED_VIEW SELECT_FROM("stg"), TIMED_VIEW SELECT_FROM("stg") "where id > 1"},
                       KEPT("fct", "view")}});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 1!, upstream microbatch 2");
    expect_holds(json_text_at(checked_model(checked, "fct").model, "findings"), "\"model\":\"view\"");
}

#define STAMPED "select id, user_id, amount, occurred_at, now() as stamp from " EVENTS "\n"
#define APPENDED                                                                                 \
    {                                                                                            \
        .name = "log", INCREMENTAL("incremental_strategy='append'") "select * from " REF("stg")  \
                           WHEN_INCREMENTAL("where stamp > (select max(stamp) from {{ this }})") \
    }
#define NEW_ROWS WHEN_INCREMENTAL("where id not in (select id from {{ this }})")

Test(chain, a_parent_that_differs_only_on_the_way_is_named)
{
    Checked checked = pull_request_check(
        (PullRequest){.files = {{.name = "stg", TIMED_MERGE STAMPED NEW_ROWS, LOOKING_BACK(1) STAMPED}, APPENDED},
                      .command = "check --ignore-column stamp " SHOP_RUNS});
    expect_text(checked_verdicts(checked), "stg identical, log different");
    expect_text(checked_causes(checked, "log"), "upstream microbatch 24");
}

Test(chain, a_fix_that_breaks_a_model_below_is_not_proven)
{
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW,
                      {{.name = "stg", TIMED_MERGE STAMPED NEW_ROWS, LOOKING_BACK(1) STAMPED}, APPENDED},
                      .command = "check --ignore-column stamp " SHOP_RUNS});
    expect_text(checked_causes(checked, "stg"), "lookback microbatch 1");
    expect_holds(fact(checked, "stg", "lookback", "fix.text"), "with every fix in place log differs");
}

Test(chain, a_new_parent_that_loses_rows_is_held_against_its_own_query)
{
    Checked checked = pull_request_check((PullRequest){
        .change = ONE_LATE_ROW,
        {{.name = "stg", NULL, LOOKING_BACK(1) SELECT_EVENTS},
         {.name = "fct", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(5) SELECT_FROM("stg")}}});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 1");
}

Test(chain, a_child_that_needs_its_parents_new_column_is_still_told_from_it)
{
    Checked checked = pull_request_check((PullRequest){.change = ONE_LATE_ROW,
                                                       {{.name = "stg",
                                                         TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4),
                                                         LOOKING_BACK(1) "select *, true as valid from " EVENTS},
                                                        {.name = "fct",
                                                         TIMED_MERGE SELECT_FROM("stg") SINCE_MAXIMUM(4),
                                                         LOOKING_BACK(5) SELECT_FROM("stg") "where valid"}}});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 1!");
}

Test(chain, a_new_latest_version_is_replayed_with_the_view_that_moves_to_it)
{
    Checked checked =
        pull_request_check((PullRequest){.change = ONE_LATE_ROW,
                                         {{.name = "models/fct.yml",
                                           "models: [{name: fct, latest_version: 1, versions: [{v: 1}]}]",
                                           "models: [{name: fct, latest_version: 2, versions: [{v: 1}, {v: 2}]}]"},
                                          {"fct_v1", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4)},
                                          {"fct_v2", NULL, LOOKING_BACK(1) SELECT_EVENTS},
                                          {.name = "report", SELECT_FROM("fct")}}});
    expect_text(checked_verdicts(checked), "fct.v2 different, report different");
    expect_text(checked_causes(checked, "report"), "upstream microbatch 1!");
}

Test(chain, a_changed_view_with_nothing_incremental_below_is_none_of_checks_business)
{
    Checked checked = pull_request_check(
        (PullRequest){.files = {{.name = "stg", TIMED_MERGE SELECT_EVENTS},
                                {.name = "report", SELECT_FROM("stg"), SELECT_FROM("stg") "where id > 3"}}});
    cr_expect_eq(checked.outcome.status, 0);
    expect_text(checked_verdicts(checked), "");
}

Test(chain, an_unchanged_model_that_cannot_be_replayed_is_a_warning)
{
    const char *python =
        "def model(dbt, session):\n    dbt.config(materialized='incremental')\n    return dbt.ref('stg')\n";
    const char *table = text_replace(test_arena(), python, "incremental", "table");
    Checked checked =
        pull_request_check((PullRequest){.change = "create table ranked as table raw.events",
                                         {STAGED(5),
                                          {.name = "models/scored.py", python},
                                          {.name = "models/ranked.py", table},
                                          KEPT("after_python", "ranked"),
                                          {.name = "quiet", TIMED_MERGE SELECT_FROM("stg") "where id < 0"}}});
    cr_expect_eq(checked.outcome.status, 0, "%s%s", checked.outcome.out, checked.outcome.err);
    expect_holds(checked.outcome.out, "1 identical, 3 not checked");
    expect_holds(fact(checked, "scored", "not_replayed", "message"), "Python model");
    expect_holds(fact(checked, "after_python", "not_replayed", "message"),
                 "a change to it or upstream of it was not tested");
    expect_holds(fact(checked, "quiet", "not_replayed", "message"), "came out empty");
}

Test(chain, an_unchanged_model_that_the_change_breaks_is_an_error)
{
    Checked checked = pull_request_check((PullRequest){
        .files = {{.name = "view", TIMED_VIEW SELECT_EVENTS, TIMED_VIEW "select id, occurred_at from " EVENTS},
                  KEPT("fct", "view")}});
    expect_unchecked(checked_model(checked, "fct"), "user_id", "batchproof render fct");
}

Test(chain, an_unchanged_model_with_untested_timing_is_no_pass_below_a_real_change)
{
    Checked checked = pull_request_check((PullRequest){
        .files = {{.name = "view", TIMED_VIEW SELECT_EVENTS, TIMED_VIEW SELECT_EVENTS "where id >= 0"},
                  {.name = "fct",
                   TIMED_MERGE SELECT_FROM("view") WHEN_INCREMENTAL("where id > (select max(id) from {{ this }})")}},
        .events_config = "{}"});
    expect_unchecked(checked_model(checked, "fct"), "raw.events has no load time", "--assume-on-time");
}

Test(chain, a_changed_model_below_a_changed_seed_is_no_pass)
{
#define RATED SELECT_EVENTS "where user_id in (select user_id from " REF("rates") ")"
    Checked checked = pull_request_check((PullRequest){
        .change = "create table if not exists rates as select 1 as user_id",
        {{.name = "seeds/rates.csv", "user_id\n1\n", "user_id\n2\n"}, {.name = "fct", MERGE RATED, KEYED RATED}}});
    expect_unchecked(checked_model(checked, "fct"), "rates is a seed", "batchproof compare");
}

Test(chain, replay_takes_a_selection)
{
    PullRequest request = {.change = ONE_LATE_ROW,
                           {STAGED(1), KEPT("fct", "stg"), KEPT("last", "fct")},
                           .command = "replay --select stg+ " SHOP_RUNS};
    expect_text(checked_verdicts(pull_request_check(request)), "stg different, fct different, last different");
    request.command = "replay --select state:modified " SHOP_RUNS;
    Checked alone = pull_request_check(request);
    expect_text(checked_verdicts(alone), "stg different");
    expect_holds(json_text_at(alone.report, "notes"), "not selected, and so not checked: fct, last");
    request.command = "replay last " SHOP_RUNS;
    expect_text(checked_causes(pull_request_check(request), "last"), "upstream microbatch 1");
}

Test(chain, every_model_takes_over_its_old_table_at_a_cutover)
{
    PullRequest request = {.change = ONE_LATE_ROW,
                           {STAGED(1), MOVED("fct", "stg", 1)},
                           .command = "check --cutover 2025-03-10 --accept audit.* " SHOP_RUNS};
    expect_text(checked_verdicts(pull_request_check(request)), "stg identical, fct identical");
    request.command = "check --cutover 2025-03-08 " SHOP_RUNS;
    expect_text(checked_verdicts(pull_request_check(request)), "stg different, fct different");
}

Test(chain, an_unchanged_model_takes_its_parents_settings)
{
#define SETTINGS                                                                                      \
    "{{ config(meta={'batchproof': {'loaded_at': {'raw.events': '_loaded_at'}, 'at': ['2025-03-08', " \
    "'2025-03-09T06:00']}}) }}"
    Checked checked = pull_request_check((PullRequest){
        .change = ONE_LATE_ROW,
        {{.name = "stg", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), LOOKING_BACK(1) SETTINGS SELECT_EVENTS},
         KEPT("fct", "stg")},
        .events_config = "{event_time: occurred_at}",
        .command = "check"});
    expect_text(checked_causes(checked, "fct"), "upstream microbatch 1!");
    cr_expect_eq(json_array_size(json_at(checked_model(checked, "fct").model, "replay.runs")), 2);
}

Test(chain, a_row_that_two_parents_lose_needs_the_fixes_of_both)
{
#define LOSING(parent) {.name = (parent), TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(4), KEYED SELECT_EVENTS}
    Checked checked =
        pull_request_check((PullRequest){.change = ONE_LATE_ROW,
                                         {LOSING("a"),
                                          LOSING("b"),
                                          {.name = "kid",
                                           MERGE "select a.* from " REF("a") " as a join (select id from " REF(
                                               "b") ") as b using (id)\n" SINCE_MAXIMUM(6)}}});
    const json_t *finding = replayed_finding(checked_model(checked, "kid"), "upstream");
    expect_holds(json_text_at(finding, "message"), "With the same a and b on both sides");
    expect_holds(json_text_at(finding, "fix"), "for lookback to a, and for lookback to b. Together they fix");
}

Test(chain, a_row_that_the_legacy_parent_loses_is_no_fault_of_the_new_side)
{
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW,
                      {{.name = "parent", TIMED_MERGE SELECT_EVENTS SINCE_MAXIMUM(1), LOOKING_BACK(5) SELECT_EVENTS},
                       {.name = "kid", MERGE SELECT_FROM("parent") SINCE_MAXIMUM(6)}}});
    expect_text(checked_causes(checked, "parent"), "lookback legacy 1");
    expect_text(checked_causes(checked, "kid"), "upstream legacy 1");
}

Test(chain, an_event_time_for_a_parent_names_the_other_models_that_it_would_cut)
{
#define PER_USER "select user_id, min(occurred_at) as occurred_at from " REF("stg") " group by 1"
    Checked checked = pull_request_check(
        (PullRequest){.change = ONE_LATE_ROW,
                      {{.name = "stg", SELECT_EVENTS},
                       {.name = "firsts", MICROBATCH(DAILY ", unique_key='user_id'") PER_USER},
                       {.name = "fct", MERGE SELECT_FROM("stg") SINCE_MAXIMUM(4), KEYED SELECT_FROM("stg")}},
                      .command = "check --warehouse snowflake " SHOP_RUNS});
    expect_holds(json_text_at(replayed_finding(checked_model(checked, "fct"), "unfiltered_upstream"), "fix"),
                 "in the batches of firsts too");
}

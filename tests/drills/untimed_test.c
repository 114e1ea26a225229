/* The verdict of `replay` and `check` where a driving input has no load time. */
#include "tests/support/drilled.h"

#define UPDATED "select id, amount, occurred_at, updated_at from " EVENTS "\n"

static Replayed untimed(Engine engine, const char *command, const char *legacy, const char *microbatch)
{
    return exercise_fct(engine, (Exercise){.command = command, legacy, microbatch, .events_config = NO_LOAD_TIME});
}

static void expect_drilled_pass(Replayed replayed, const char *figures)
{
    cr_expect_eq(replayed.outcome.status, 0, "%s", replayed.outcome.err);
    expect_text(json_text_at(replayed.model, "verdict"), "identical");
    expect_text(json_text_at(replayed.model, "scope.0.kind"), "drilled");
    expect_lacks(json_text_at(replayed.model, "scope"), "assumed_on_time");
    expect_text(drilled_figures(replayed), figures);
}

TestBothEngines(untimed, a_lookback_that_is_too_short_fails_and_its_fix_passes)
{
    Replayed replayed = untimed(engine, "replay", MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(3) ROWS);
    const json_t *finding = replayed_finding(replayed, "lookback");
    cr_expect_eq(replayed.outcome.status, 1);
    expect_text(json_text_at(replayed.model, "verdict"), "different");
    expect_text(replayed_causes(replayed), "lookback microbatch 0!");
    expect_text(json_text_at(finding, "fix.config.lookback"), "4");
    expect_holds(json_text_at(finding, "message"), "A drill made those rows late");
    expect_drilled_pass(untimed(engine, "replay", MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(4) ROWS), "late 4/4");
}

TestBothEngines(untimed, an_old_model_that_survives_any_lateness_has_no_equal)
{
    const char *models[] = {"{{ config(materialized='table') }}" UPDATED, MERGE UPDATED ABOVE_NEWEST("updated_at"),
                            MERGE UPDATED WHEN_INCREMENTAL("where id not in (select id from {{ this }})")};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        Replayed replayed = untimed(engine, "replay", models[i], LOOKING_BACK(6) UPDATED);
        const json_t *finding = replayed_finding(replayed, "lookback");
        expect_text(replayed_causes(replayed), "lookback microbatch 0");
        expect_holds(json_text_at(finding, "message"), "no lookback does that");
        expect_text(json_text_at(finding, "fix.config"), "{}");
    }
}

TestBothEngines(untimed, a_filter_on_an_id_may_be_stronger_than_a_drill_shows)
{
    expect_unchecked(untimed(engine, "replay", MERGE ROWS ABOVE_NEWEST("id"), LOOKING_BACK(3) ROWS),
                     "something other than their event time", "--loaded-at raw.events=COLUMN");
    Exercise chain = {.command = "replay",
                      MERGE ROWS_OF("stg") FROM_NEWEST(5),
                      LOOKING_BACK(3) ROWS_OF("stg"),
                      {"stg", TIMED_MERGE ROWS ABOVE_NEWEST("id")},
                      .events_config = NO_LOAD_TIME};
    expect_unchecked(exercise_fct(engine, chain), "the old stg chooses", "--assume-on-time");
}

TestBothEngines(untimed, a_new_filter_on_a_stamp_may_be_weaker_than_a_drill_shows)
{
    expect_unchecked(
        untimed(engine, "replay", MERGE UPDATED FROM_NEWEST(3), TIMED_MERGE UPDATED ABOVE_NEWEST("updated_at")),
        "the new fct chooses", "--loaded-at");
}

TestBothEngines(untimed, an_old_model_that_keeps_late_rows_in_another_form_has_not_lost_them)
{
#define NUMBERED "select id, occurred_at, count(*) over (order by id) as place from " EVENTS "\n"
    expect_unchecked(
        untimed(engine, "replay --accept * --schedule 0~6~*~*~*",
                INCREMENTAL("incremental_strategy='merge', unique_key='id', merge_exclude_columns=['place']")
                    NUMBERED FROM_NEWEST(6),
                LOOKING_BACK(3) NUMBERED),
        "still takes in rows", "--loaded-at");
}

Test(untimed, hourly_batches_must_reach_as_far_as_the_old_day_does_at_its_end)
{
#define HOURLY(lookback)                                                                            \
    MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id', " \
               "lookback=" #lookback)
    Replayed replayed = untimed(ENGINE_POSTGRES, "replay", MERGE ROWS FROM_TODAY(1), HOURLY(2) ROWS);
    expect_text(replayed_causes(replayed), "lookback microbatch 0!");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix.config.lookback"), "47");
    cr_expect_eq(untimed(ENGINE_POSTGRES, "replay", MERGE ROWS FROM_TODAY(1), HOURLY(47) ROWS).outcome.status, 0);
}

Test(untimed, a_filter_by_the_month_is_not_judged_by_its_worst_day)
{
#define THIS_MONTH WHEN_INCREMENTAL("where occurred_at >= date_trunc('month', current_date - 1)")
    Exercise exercise = {.command = "replay --from 2025-03-30T06:00 --to 2025-04-08T06:00",
                         MERGE ROWS THIS_MONTH,
                         LOOKING_BACK(3) ROWS,
                         .change = "update raw.events set occurred_at = occurred_at + interval '20 days';",
                         .events_config = NO_LOAD_TIME};
    expect_text(replayed_causes(exercise_fct(ENGINE_POSTGRES, exercise)), "lookback microbatch 0!");
    exercise.command = "replay --from 2025-03-30T06:00 --to 2025-04-04T06:00";
    expect_unchecked(exercise_fct(ENGINE_POSTGRES, exercise), "follows the calendar", "--loaded-at");
}

TestBothEngines(untimed, a_maximum_that_stands_still_over_the_weekend_reaches_further)
{
    Exercise exercise = {.command = "replay",
                         MERGE ROWS FROM_NEWEST(3),
                         LOOKING_BACK(4) ROWS,
                         .change = "delete from RAW.events where id / 24 % 7 < 2;", /* 1 March is a Saturday */
                         .events_config = NO_LOAD_TIME};
    Replayed replayed = exercise_fct(engine, exercise);
    expect_text(replayed_causes(replayed), "lookback microbatch 0!");
    expect_text(drilled_figures(replayed), "late 5/4");
    expect_holds(json_text_at(replayed_finding(replayed, "lookback"), "message"), "where the old model does best");
    exercise.microbatch = LOOKING_BACK(6) ROWS;
    expect_drilled_pass(exercise_fct(engine, exercise), "late 4/6");
}

Test(untimed, a_job_that_skips_weekends_is_judged_by_every_batch)
{
#define WEEKDAYS "replay --schedule 0~6~*~*~1-5"
    Replayed replayed = untimed(ENGINE_POSTGRES, WEEKDAYS, MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(4) ROWS);
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix.config.lookback"), "6");
    cr_expect_eq(untimed(ENGINE_POSTGRES, WEEKDAYS, MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(6) ROWS).outcome.status, 0);
}

Test(untimed, a_filter_that_reaches_further_once_a_month_is_seen_to)
{
#define MONTHLY_SWEEP WHEN_INCREMENTAL("where occurred_at >= current_date - {{ 9 if run_started_at.day == 1 else 2 }}")
    Exercise exercise = {.command = "replay",
                         MERGE ROWS MONTHLY_SWEEP,
                         LOOKING_BACK(2) ROWS,
                         .change = "insert into raw.events select id + 480 * n, amount, share, "
                                   "occurred_at + n * interval '20 days' from raw.events, generate_series(1, 2) as n;",
                         .events_config = NO_LOAD_TIME};
    Replayed replayed = exercise_fct(ENGINE_POSTGRES, exercise);
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix.config.lookback"), "9");
    expect_text(replayed_causes(replayed), "lookback microbatch 0!");
}

Test(untimed, a_template_that_reads_further_at_a_time_that_is_not_played_is_no_pass)
{
#define AT_THREE(days) \
    WHEN_INCREMENTAL("where occurred_at >= current_date - {{ " #days " if run_started_at.hour == 3 else 1 }}")
    expect_unchecked(untimed(ENGINE_POSTGRES, "replay", MERGE ROWS AT_THREE(5), LOOKING_BACK(1) ROWS),
                     "up to 5 days back", "--loaded-at");
    expect_drilled_pass(untimed(ENGINE_POSTGRES, "replay", MERGE ROWS AT_THREE(5), LOOKING_BACK(5) ROWS), "late 1/5");
#define BY_CASE       \
    WHEN_INCREMENTAL( \
        "where occurred_at >= current_date - case when extract(day from current_date) = 1 then 60 else 2 end")
    expect_unchecked(untimed(ENGINE_POSTGRES, "replay", MERGE ROWS BY_CASE, LOOKING_BACK(2) ROWS),
                     "changes with the day or the hour", "--loaded-at");
}

Test(untimed, the_date_of_a_maximum_lasts_into_the_next_day)
{
#define NEWEST_DAY WHEN_INCREMENTAL("where occurred_at >= (select max(occurred_at)::date from {{ this }})")
    Replayed replayed = untimed(ENGINE_POSTGRES, "replay", MERGE ROWS NEWEST_DAY, HOURLY(2) ROWS);
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix.config.lookback"), "24");
    cr_expect_neq(untimed(ENGINE_POSTGRES, "replay", MERGE ROWS NEWEST_DAY, HOURLY(23) ROWS).outcome.status, 0);
}

Test(untimed, late_rows_that_the_old_model_keeps_in_part_are_a_warning)
{
#define HALF_A_DAY \
    WHEN_INCREMENTAL("where occurred_at >= (select max(occurred_at) from {{ this }}) - interval '12 hours'")
    Replayed replayed = untimed(ENGINE_POSTGRES, "replay", MERGE ROWS HALF_A_DAY, LOOKING_BACK(1) ROWS);
    expect_drilled_pass(replayed, "late 1/1");
    const json_t *warning = replayed_finding(replayed, "drill.late");
    expect_holds(json_text_at(warning, "message"), "keeps a part of those that are 2 days late");
    expect_text(json_text_at(warning, "fix.config.lookback"), "2");
    replayed = untimed(ENGINE_POSTGRES, "replay", MERGE ROWS HALF_A_DAY, LOOKING_BACK(2) ROWS);
    expect_lacks(json_text_at(replayed.model, "findings"), "drill.late");
}

Test(untimed, a_kind_of_row_that_the_old_model_keeps_at_any_lateness_is_no_pass)
{
#define OR_SOME WHEN_INCREMENTAL("where occurred_at >= current_date - 2 or id % 61 < 3")
    cr_expect_neq(untimed(ENGINE_POSTGRES, "replay", MERGE ROWS OR_SOME, LOOKING_BACK(2) ROWS).outcome.status, 0);
}

TestBothEngines(untimed, runs_that_end_before_either_limit_settle_nothing)
{
#define FEW_RUNS "replay --from 2025-03-10T06:00 --to 2025-03-13T06:00"
    expect_unchecked(untimed(engine, FEW_RUNS, MERGE ROWS FROM_NEWEST(9), LOOKING_BACK(5) ROWS), "no more than 3 days",
                     "--loaded-at");
    Replayed replayed = untimed(engine, FEW_RUNS, MERGE ROWS FROM_NEWEST(9), LOOKING_BACK(2) ROWS);
    expect_text(replayed_causes(replayed), "lookback microbatch 0!");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix.config.lookback"), "10");
    expect_drilled_pass(untimed(engine, FEW_RUNS, MERGE ROWS FROM_NEWEST(9), LOOKING_BACK(10) ROWS), "late 3+/3+");
}

TestBothEngines(untimed, a_drill_that_touches_no_row_is_no_pass)
{
#define EARLY_ROWS ROWS "where id < 30\n"
    expect_unchecked(untimed(engine, "replay", MERGE EARLY_ROWS, LOOKING_BACK(9) EARLY_ROWS),
                     "do not reach both tables", "--assume-on-time");
}

TestBothEngines(untimed, each_branch_of_a_union_is_drilled_alone)
{
#define APP_ROWS "union all select -1 - id, amount, occurred_at from {{ source('raw', 'app') }}\n"
    Exercise exercise = {.command = "replay",
                         MERGE ROWS FROM_TODAY(1) APP_ROWS FROM_TODAY(5),
                         LOOKING_BACK(2) ROWS APP_ROWS,
                         .change = "create table RAW.app as select * from RAW.events;",
                         .events_config = NO_LOAD_TIME};
    Replayed replayed = exercise_fct(engine, exercise);
    expect_text(drilled_figures(replayed), "late 5/2");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "evidence.input"), "raw.app");
}

Test(untimed, a_rewrite_with_a_filter_is_drilled_late_in_the_day_too)
{
#define LAST_HOURS WHEN_INCREMENTAL("where occurred_at >= (now() - interval '50 hours')::date")
    Replayed replayed = untimed(ENGINE_POSTGRES, "replay", MERGE ROWS FROM_TODAY(3), TIMED_MERGE ROWS LAST_HOURS);
    expect_text(drilled_figures(replayed), "late 3/2");
    cr_expect_eq(replayed.outcome.status, 1);
}

TestBothEngines(untimed, check_fails_each_model_that_a_short_lookback_reaches)
{
    Exercise chain = {.command = "check",
                      TIMED_MERGE ROWS_OF("stg") FROM_NEWEST(5),
                      TIMED_MERGE ROWS_OF("stg") FROM_NEWEST(5),
                      {"stg", TIMED_MERGE ROWS FROM_NEWEST(2), LOOKING_BACK(1) ROWS},
                      .events_config = NO_LOAD_TIME};
    Checked checked = exercise_run(engine, chain);
    expect_text(checked_verdicts(checked), "stg different, fct different");
    expect_text(json_text_at(replayed_finding(checked_model(checked, "fct"), "lookback"), "fix"),
                "{\"text\":\"Set lookback=3 on stg.\",\"config\":{},\"commands\":[],\"verified\":true}");
    chain.parent.after = LOOKING_BACK(3) ROWS;
    checked = exercise_run(engine, chain);
    expect_drilled_pass(checked_model(checked, "fct"), "late 3/3");
}

Test(untimed, only_accepting_it_lets_the_lookback_through)
{
#define SHORT MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(1) ROWS
    cr_expect_eq(untimed(ENGINE_SQLITE, "replay --max-diff 100%", SHORT).outcome.status, 1);
    cr_expect_eq(untimed(ENGINE_SQLITE, "replay --accept lookback", SHORT).outcome.status, 0);
    Replayed assumed = untimed(ENGINE_SQLITE, "replay --assume-on-time", SHORT);
    cr_expect_eq(assumed.outcome.status, 0);
    cr_expect_null(json_at(assumed.model, "drills"));
    expect_text(json_text_at(assumed.model, "scope.0.kind"), "assumed_on_time");
}

Test(untimed, the_price_holds_the_drill_and_a_spent_budget_is_no_pass)
{
#define SOUND MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(4) ROWS
    Arena *arena = test_arena();
    const char *price =
        json_text_at(untimed(ENGINE_POSTGRES, "replay --dry-run", SOUND).model, "replay.price.statements");
    expect_drilled_pass(untimed(ENGINE_POSTGRES, arena_printf(arena, "replay --max-statements %s", price), SOUND),
                        "late 4/4");

    /* These filters do not tell their reach, so the search takes more plays than the price allows for. */
#define UNREADABLE(days) TIMED_MERGE ROWS WHEN_INCREMENTAL("where occurred_at >= current_date - (select " #days ")")
#define MISLEADING UNREADABLE(6), UNREADABLE(7)
#define MANY_RUNS "replay --no-diagnose --from 2025-03-02T06:00 --to 2025-03-20T06:00 --every 6h"
    expect_drilled_pass(untimed(ENGINE_POSTGRES, MANY_RUNS, MISLEADING), "late 6/7");
    price = json_text_at(untimed(ENGINE_POSTGRES, MANY_RUNS " --dry-run", MISLEADING).model, "replay.price.statements");
    expect_refusal(untimed(ENGINE_POSTGRES, arena_printf(arena, MANY_RUNS " --max-statements %s", price), MISLEADING),
                   "--max-statements", "--assume-on-time");
}

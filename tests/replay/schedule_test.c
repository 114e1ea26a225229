/* The run times that a replay chooses, and those of --schedule. */
#include "tests/support/migration.h"

#define LOADED_AT(time) "update raw.events set _loaded_at = date_trunc('day', occurred_at) + interval '" time "';"
#define LONG_HISTORY                                                                                             \
    "insert into raw.events select n, 0, 1, at, at + interval '5 minutes' from generate_series(144, 1700) as n," \
    " lateral (select timestamptz '2025-03-01 00:30Z' + n * interval '2 hours' as at) as t;"

static Replayed replay_unscheduled(Migration migration, const char *flag, const char *value)
{
    Replayed replayed = {.url = migration_prepare(migration)};
    replayed.outcome =
        flag ? batchproof("replay", "legacy", "microbatch", "--db", replayed.url, "--json", "report.json", flag, value)
             : batchproof("replay", "legacy", "microbatch", "--db", replayed.url, "--json", "report.json");
    replayed.model = json_at(test_json(test_read("report.json")), "models.0");
    return replayed;
}

static Replayed replay_by_default(Migration migration)
{
    return replay_unscheduled(migration, NULL, NULL);
}

Test(schedule, the_default_runs_are_at_one_and_take_in_the_newest_load)
{
    Replayed replayed = replay_by_default((Migration){0});
    cr_expect_eq(replayed.outcome.status, 0);
    expect_text(json_text_at(replayed.model, "replay.runs.0"), "2025-03-01T01:00:00Z");
    expect_text(json_text_at(replayed.model, "replay.runs.12"), "2025-03-13T01:00:00Z");
    expect_holds(json_text_at(replayed.model, "notes"), "runs at 23:59 UTC, runs at 22:34 UTC, runs at 00:00 UTC");
}

Test(schedule, a_loss_at_some_hours_fails_and_names_the_others)
{
    Migration migration = {.change = LOADED_AT("29 hours")};
    Replayed replayed = replay_by_default(migration);
    expect_text(replayed_causes(replayed), "lookback microbatch 132!");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "evidence.safe_from"), "05:00 UTC");
    cr_expect_eq(replay_unscheduled(migration, "--schedule", "0 6 * * *").outcome.status, 0);
    cr_expect_eq(replay_unscheduled(migration, "--schedule", "0 4 * * *").outcome.status, 1);
}

Test(schedule, a_loss_that_needs_a_run_before_one_is_a_warning)
{
    Replayed replayed = replay_by_default(
        (Migration){.change = "update raw.events set _loaded_at = '2025-03-07 00:20Z' where id = 71"});
    cr_expect_eq(replayed.outcome.status, 0);
    expect_text(replayed_causes(replayed), "~lookback microbatch 1!");
    expect_holds(replayed.outcome.out, "Only if the job runs before 01:00 UTC");
}

Test(schedule, a_proven_lookback_holds_at_midnight_too)
{
    Replayed replayed = replay_by_default(
        (Migration){.change = "update raw.events set _loaded_at = '2025-03-09 00:20Z' where id = 71"});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix.config.lookback"), "4");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "evidence.safe_from"), "(absent)");
}

Test(schedule, a_legacy_loss_late_in_the_day_is_found)
{
    Replayed replayed =
        replay_by_default((Migration){.change = "update raw.events set _loaded_at = '2025-03-06 20:00Z' where id = 64",
                                      .legacy = MERGE SELECT_EVENTS SINCE_MAXIMUM(0)});
    expect_text(replayed_causes(replayed), "lookback legacy 1");
    expect_holds(json_text_at(replayed.model, "replay.runs.1"), "T19:59:00Z");
    expect_holds(json_text_at(replayed.model, "notes"), "It passes with runs at 01:00 UTC, runs at 23:59 UTC.");
}

Test(schedule, what_only_a_late_run_catches_is_found)
{
    Migration migration = {.change = "update raw.events set _removed_at = '2025-03-07 23:00Z' where id = 66",
                           .microbatch = MICROBATCH(DAILY) SELECT_EVENTS
                           "{{ config(meta={'batchproof': {'removed_at': {'raw.events': '_removed_at'}}}) }}"};
    Replayed replayed = replay_unscheduled(migration, "--warehouse", "snowflake");
    expect_text(replayed_causes(replayed), "deleted_upstream legacy 1");
    expect_holds(json_text_at(replayed.model, "replay.runs.1"), "T23:59:00Z");
}

Test(schedule, the_runs_go_back_to_late_rows_long_before_the_newest)
{
    Replayed replayed = replay_by_default((Migration){.change = ONE_LATE_ROW LONG_HISTORY});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    expect_holds(json_text_at(replayed.model, "replay.runs.0"), "2025-03-0");
    cr_expect_eq(
        replay_unscheduled((Migration){.change = ONE_LATE_ROW LONG_HISTORY}, "--schedule", "0 6 * * *").outcome.status,
        1);
}

Test(schedule, the_runs_go_back_to_a_row_that_was_deleted_late)
{
    Migration migration = {.change =
                               LONG_HISTORY "update raw.events set _removed_at = '2025-03-09 03:00Z' where id = 60",
                           .legacy = "{{ config(materialized='table') }}" SELECT_EVENTS};
    expect_text(replayed_causes(replay_unscheduled(migration, "--removed-at", "raw.events=_removed_at")),
                "deleted_upstream microbatch 1");
}

Test(schedule, three_months_are_played_where_lateness_cannot_be_measured)
{
#define PARSED "select id, occurred_at from {{ ref('parsed') }}\n"
    test_write(
        "models/parsed.sql",
        "{{ config(event_time='occurred_at') }} select id, to_timestamp(millis / 1000) as occurred_at from " EVENTS);
    Replayed replayed = replay_by_default(
        (Migration){.change = LONG_HISTORY
                    "update raw.events set _loaded_at = _loaded_at + interval '3 days' where id = 1300;"
                    "alter table raw.events alter occurred_at type bigint using extract(epoch from occurred_at) * 1000;"
                    "alter table raw.events rename occurred_at to millis",
                    .legacy = MERGE PARSED SINCE_MAXIMUM(4),
                    .microbatch = KEYED PARSED,
                    .events_config = "{loaded_at_field: _loaded_at}"});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    expect_holds(json_text_at(replayed.model, "scope"), "late_rows_unplayed");
}

Test(schedule, rows_that_both_lose_hide_none_that_only_the_rewrite_loses)
{
    Replayed replayed = replay_by_default((Migration){
        .change = ONE_LATE_ROW LONG_HISTORY "update raw.events set _loaded_at = '2025-07-18 03:00Z' where id = 1000"});
    cr_expect_eq(replayed.outcome.status, 1);
    expect_holds(replayed_causes(replayed), "lookback microbatch 1!");
}

Test(schedule, the_proven_lookback_covers_the_latest_stretch_too)
{
    Replayed replayed = replay_by_default(
        (Migration){.change = ONE_LATE_ROW LONG_HISTORY
                    "update raw.events set _loaded_at = _loaded_at + interval '30 hours' where id = 1650"});
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix.config.lookback"), "4");
}

Test(schedule, an_accepted_difference_does_not_end_the_search)
{
    Migration migration = {.change = ONE_LATE_ROW LONG_HISTORY, .microbatch = KEYED SELECT_EVENTS "where id <> 5"};
    expect_text(replayed_causes(replay_unscheduled(migration, "--accept", "logic,lost_rows")),
                "logic microbatch 1, lookback microbatch 1!");
}

Test(schedule, a_straggler_does_not_draw_the_runs_away_from_the_other_rows)
{
    Replayed replayed = replay_by_default((Migration){
        .change = "insert into raw.events values (999, 0, 1, '2025-08-01Z', '2025-08-01 00:05Z', null)",
        .legacy = INCREMENTAL("incremental_strategy='append'")
            SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at between now() - interval '30 hours' and now() and id < "
                                           "900 or id = 999 and id not in (select id from {{ this }})")});
    cr_expect_eq(replayed.outcome.status, 1);
    expect_holds(json_text_at(replayed.model, "replay.runs.0"), "2025-03-0");
}

Test(schedule, hourly_batches_are_played_through_the_night_in_which_rows_came_late)
{
    Replayed replayed = replay_by_default((Migration){
        .change = "delete from raw.events where id > 70; update raw.events set _loaded_at = _loaded_at + interval '3 "
                  "hours' where id = 13",
        .microbatch = MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id'")
            SELECT_EVENTS});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
}

#define SINCE_START_OF(period) \
    MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= date_trunc('" period "', now())")

Test(schedule, the_runs_cross_the_last_turn_of_a_month)
{
    Replayed replayed = replay_by_default((Migration){.change = LONG_HISTORY, .legacy = SINCE_START_OF("month")});
    expect_text(replayed_causes(replayed), "watermark legacy 11");
}

Test(schedule, hourly_runs_cross_a_midnight)
{
    Replayed replayed = replay_by_default((Migration){
        .change = "delete from raw.events where id > 33; update raw.events set occurred_at = occurred_at + interval "
                  "'1 hour', _loaded_at = _loaded_at + interval '1 hour'",
        .legacy = SINCE_START_OF("day"),
        .microbatch = MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id'")
            SELECT_EVENTS});
    expect_text(replayed_causes(replayed), "watermark legacy 1");
}

Test(schedule, monthly_batches_get_daily_runs)
{
    Replayed replayed = replay_by_default((Migration){
        .change = LONG_HISTORY,
        .legacy = MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= now() - interval '7 days'"),
        .microbatch = MICROBATCH("event_time='occurred_at', batch_size='month', begin='2025-03-01', unique_key='id'")
            SELECT_EVENTS});
    cr_expect_eq(replayed.outcome.status, 0, "%s", replayed.outcome.out);
}

Test(schedule, the_runs_go_back_to_a_joined_row_that_came_late)
{
#define WITH_EMAIL "select id, email, occurred_at from " EVENTS " left join " USERS " using (user_id)\n"
    Replayed replayed = replay_by_default((Migration){
        .change = LONG_HISTORY "update raw.events set user_id = 7 where id = 1300; insert into raw.users select 7, "
                               "'late', occurred_at, occurred_at + interval '3 days' from raw.events where id = 1300",
        .legacy = MERGE WITH_EMAIL SINCE_MAXIMUM(4),
        .microbatch = KEYED WITH_EMAIL,
        .users_config = "{loaded_at_field: _loaded_at}"});
    expect_text(replayed_causes(replayed), "stale_update microbatch 2!");
}

Test(schedule, a_late_row_that_the_model_leaves_out_hides_no_other)
{
#define KEPT_EVENTS "select * from (" SELECT_EVENTS "where id <> 1600) as kept\n"
    Replayed replayed = replay_by_default(
        (Migration){.change = ONE_LATE_ROW LONG_HISTORY
                    "update raw.events set _loaded_at = _loaded_at + interval '5 days' where id = 1600",
                    .legacy = MERGE KEPT_EVENTS SINCE_MAXIMUM(4),
                    .microbatch = KEYED KEPT_EVENTS});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
}

Test(schedule, a_run_falls_within_the_last_day_that_has_rows)
{
    Migration migration = {.legacy = MERGE "select * from (" SELECT_EVENTS
                                           "where occurred_at < current_date) as done\n" SINCE_MAXIMUM(4)};
    cr_expect_eq(replay_unscheduled(migration, "--schedule", "0 6 * * *").outcome.status, 1);
}

Test(schedule, rows_that_came_all_at_once_are_no_pass)
{
    expect_refusal(replay_by_default((Migration){.change = "update raw.events set _loaded_at = '2025-03-13 04:00Z'"}),
                   "loaded all at once", "--at");
}

Test(schedule, cron_has_a_zone_and_a_range)
{
    const char *url = migration_prepare((Migration){0});
    Outcome outcome =
        batchproof("replay", "legacy", "microbatch", "--db", url, "--json", "-", "--schedule", "30 6 * * mon-fri",
                   "--timezone", "America/New_York", "--from", "2025-03-06", "--to", "2025-03-11", "--no-diagnose");
    expect_text(json_text_at(test_json(outcome.out), "models.0.replay.runs"),
                "[\"2025-03-06T11:30:00Z\",\"2025-03-07T11:30:00Z\",\"2025-03-10T10:30:00Z\"]");
}

Test(schedule, a_stored_schedule_counts_unless_a_flag_gives_other_times)
{
    Migration migration = {.change = LOADED_AT("29 hours"),
                           .microbatch =
                               KEYED "{{ config(meta={'batchproof': {'schedule': '0 6 * * *'}}) }}" SELECT_EVENTS};
    cr_expect_eq(replay_by_default(migration).outcome.status, 0);
    cr_expect_eq(replay_unscheduled(migration, "--every", "1d").outcome.status, 1);
}

Test(schedule, flags_that_do_not_go_together_are_refused)
{
    expect_refusal(replay_unscheduled((Migration){0}, "--schedule", "every day"), "--schedule", "");
    expect_refusal(replay_unscheduled((Migration){0}, "--timezone", "Europe/Paris"), "zone of --schedule",
                   "Add --schedule");
    expect_refusal(migration_replay((Migration){.flags = "--schedule @daily --every 1d"}), "cannot be combined",
                   "Keep one");
    expect_refusal(migration_replay((Migration){.flags = "--schedule @daily --timezone Mars"}), "not a time zone",
                   "Europe/Paris");
}

#define ONE_DAY(value) MERGE SELECT_EVENTS WHEN_INCREMENTAL("where cast(occurred_at as date) = '{{ " value " }}'")

Test(schedule, a_plain_window_in_vars_moves_with_the_runs)
{
    Replayed replayed = migration_replay((Migration){.legacy = ONE_DAY("var('day', '2024-01-01')")});
    cr_expect_eq(replayed.outcome.status, 0, "%s", replayed.outcome.out);
    expect_holds(json_text_at(replayed.model, "scope"), "to end with the day before each run");
}

Test(schedule, a_window_that_cannot_be_moved_is_no_pass_whatever_is_accepted)
{
    expect_refusal(
        migration_replay((Migration){.legacy = ONE_DAY("env_var('NO_SUCH_DAY', '2025-03-06')"), .flags = "--accept *"}),
        "was the same at every run", "--vars");
}

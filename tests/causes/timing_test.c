/* Causes that lie in the data or the schedule. Each pair of models is first replayed without the fault. */
#include "tests/causes/planted.h"

#define BY_LOAD_TIME "select id, amount, occurred_at, _loaded_at from " EVENTS "\n"
#define TOTALS "select cast(occurred_at as date) as day, sum(amount) as revenue from " EVENTS "\n"
#define DAILY_TOTALS MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', unique_key='day'")
#define REPLACED(when, values) UPDATED(when, "0, " values)

static Replayed planted(Migration migration, const char *causes)
{
    Migration clean = migration;
    clean.change = NULL;
    Replayed silent = migration_replay(clean);
    expect_text(replayed_causes(silent), "");
    cr_expect_eq(silent.outcome.status, 0);
    return expect_causes(migration, causes);
}

Test(causes, late_rows_get_the_smallest_lookback_that_mends_them)
{
    Replayed replayed = planted((Migration){.change = LATE(2, "60, 61") LATE(3, "72")}, "lookback microbatch 3!");
    const json_t *finding = replayed_finding(replayed, "lookback");
    cr_expect_eq(replayed.outcome.status, 1);
    expect_text(json_text_at(finding, "fix.config"), "{\"lookback\":3}");
    expect_text(json_text_at(finding, "evidence.lookbacks"), "[{\"lookback\":1,\"rows_lost\":3,\"batches_per_run\":2},{"
                                                             "\"lookback\":2,\"rows_lost\":1,\"batches_per_run\":3},"
                                                             "{\"lookback\":3,\"rows_lost\":0,\"batches_per_run\":4}]");
    expect_text(json_text_at(finding, "evidence.lateness.2"), "{\"days_late\":2,\"rows\":2}");
    expect_text(json_text_at(finding, "evidence.sample_rows.0.id"), "60");
    expect_holds(json_text_at(replayed.model, "notes"), "updated in place");
}

Test(causes, late_rows_in_totals_are_no_update)
{
    planted((Migration){.change = LATE(3, "60"),
                        .legacy = INCREMENTAL("unique_key='day'") TOTALS "group by 1",
                        .microbatch = DAILY_TOTALS TOTALS "group by 1",
                        .flags = REMOVALS},
            "lookback microbatch 2!");
}

Test(causes, late_rows_that_only_the_legacy_model_loses)
{
    Replayed replayed =
        planted((Migration){.change = LATE(3, "60"),
                            .legacy = MERGE SELECT_EVENTS SINCE_MAXIMUM(0),
                            .microbatch = MICROBATCH(DAILY ", unique_key='id', lookback=3") SELECT_EVENTS},
                "lookback legacy 1");
    expect_holds(json_text_at(replayed_finding(replayed, "lookback"), "fix.text"), "does not have this fault");
}

Test(causes, rows_that_both_lose_are_a_warning)
{
    Replayed replayed = planted((Migration){.change = LATE(7, "60")}, "~lookback both 1!");
    expect_text(json_text_at(replayed.model, "verdict"), "identical");
    cr_expect_eq(replayed.outcome.status, 0);
}

Test(causes, rows_before_begin)
{
    Replayed replayed =
        planted((Migration){.change = "update raw.events set occurred_at = '2025-02-20 10:00Z' where id = 1;"},
                "begin microbatch 1!");
    expect_text(json_text_at(replayed_finding(replayed, "begin"), "fix.config.begin"), "2025-02-20");
}

Test(causes, history_still_shows_rows_before_the_real_begin)
{
    planted((Migration){.change = "update raw.events set occurred_at = '2025-02-20 10:00Z' where id = 1;",
                        .flags = "--history 2d"},
            "begin microbatch 1!");
}

Test(causes, null_event_times)
{
    planted((Migration){.change = "update raw.events set occurred_at = null where id in (1, 2);"},
            "null_event_time microbatch 2");
}

Test(causes, null_times_that_the_model_fills_in)
{
#define FILLED "select id, coalesce(occurred_at, _loaded_at) as occurred_at from " EVENTS
    planted((Migration){.change = "update raw.events set occurred_at = null where id = 1;",
                        .legacy = MERGE FILLED,
                        .microbatch = MICROBATCH(DAILY ", unique_key='id'") FILLED},
            "null_event_time microbatch 1");
}

Test(causes, a_future_row_escapes_the_batches_and_freezes_the_watermark)
{
    planted((Migration){.change = "update raw.events set occurred_at = '2031-01-01Z' where id = 130;"},
            "future_event_time microbatch 1, future_event_time legacy 9");
}

Test(causes, a_moved_event_time)
{
    planted((Migration){.change = REPLACED("2025-03-10 01:00Z", "10, '2025-03-10 00:55Z'"),
                        .microbatch = WINDOWED,
                        .flags = REMOVALS " --warehouse snowflake"},
            "moved_event_time microbatch 1");
}

Test(causes, null_keys)
{
    planted((Migration){.change = "update raw.events set id = null where id = 60;",
                        .microbatch = WINDOWED,
                        .flags = "--warehouse snowflake"},
            "deduplication legacy 4");
}

Test(causes, a_resent_row_that_the_key_used_to_absorb)
{
    Replayed replayed = planted(
        (Migration){.change =
                        "insert into raw.events values (60, 0, 14, '2025-03-06 00:30Z', '2025-03-07 01:00Z', null);",
                    .legacy = MERGE BY_LOAD_TIME NEWLY_LOADED,
                    .microbatch = MICROBATCH(DAILY) BY_LOAD_TIME,
                    .flags = "--warehouse snowflake"},
        "deduplication microbatch 1");
    expect_holds(json_text_at(replayed.model, "notes"), "repeats the key (id) in 1 row");
}

Test(causes, an_update_to_an_old_row)
{
    Replayed replayed =
        planted((Migration){.change = REPLACED("2025-03-09 01:00Z", "999, '2025-03-06 00:30Z'"), .flags = REMOVALS},
                "stale_update microbatch 2!");
    expect_text(json_text_at(replayed_finding(replayed, "stale_update"), "evidence.changed_columns"), "[\"amount\"]");
}

Test(causes, an_update_to_a_joined_row)
{
#define JOINED "select id, email, occurred_at from " EVENTS " join " USERS " using (user_id)"
    planted(
        (Migration){
            .change = "update raw.users set _removed_at = '2025-03-06 01:00Z' where user_id = 0;"
                      "insert into raw.users values (0, 'new@example.com', '2025-02-01Z', '2025-03-06 01:00Z', null);",
            .legacy = MERGE JOINED,
            .microbatch = MICROBATCH(DAILY ", unique_key='id'") JOINED,
            .users_config = "{loaded_at_field: _loaded_at}",
            .flags = "--removed-at raw.users=_removed_at"},
        "stale_update microbatch 32!");
}

Test(causes, a_deleted_row_that_one_side_keeps)
{
    planted((Migration){.change = "update raw.events set _removed_at = '2025-03-07 01:00Z' where id = 60;",
                        .microbatch = WINDOWED,
                        .flags = REMOVALS " --warehouse snowflake"},
            "deleted_upstream legacy 1");
}

Test(causes, an_empty_first_build_stops_the_watermark)
{
    Replayed replayed = planted((Migration){.change = "delete from raw.events where id < 60;"}, "watermark legacy 84");
    expect_holds(json_text_at(replayed_finding(replayed, "watermark"), "message"), "was empty");
}

Test(causes, a_tie_with_the_watermark)
{
    Replayed replayed = planted(
        (Migration){
            .change = "insert into raw.events values (900, 0, 1, '2025-03-06 04:30Z', '2025-03-06 07:00Z', null);",
            .legacy =
                MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at > (select max(occurred_at) from {{ this }})")},
        "watermark legacy 1");
    expect_holds(json_text_at(replayed_finding(replayed, "watermark"), "message"), "equals the max()");
}

Test(causes, wall_clock_times_in_a_quarter_hour_zone)
{
    Replayed replayed =
        planted((Migration){.change = "update raw.events set occurred_at = occurred_at + interval '345 minutes';",
                            .flags = "--from 2025-03-05T23:00 --to 2025-03-10T23:00"},
                "utc_boundary microbatch 3");
    const json_t *finding = replayed_finding(replayed, "utc_boundary");
    expect_text(json_text_at(finding, "evidence.offset"), "+05:45");
    expect_text(json_text_at(finding, "evidence.zones"), "[\"Asia/Kathmandu\"]");
}

Test(causes, wall_clock_times_west_of_utc_look_late_and_name_the_zone)
{
    Replayed replayed = planted(
        (Migration){.change = "alter table raw.events alter occurred_at type timestamp using occurred_at at time zone "
                              "'Pacific/Honolulu';",
                    .microbatch = MICROBATCH(
                        "event_time='occurred_at', batch_size='hour', begin='2025-02-28', unique_key='id', lookback=3")
                        SELECT_EVENTS,
                    .flags = "--from 2025-03-01T12:00 --to 2025-03-01T18:00 --every 2h"},
        "lookback microbatch 3!");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "evidence.possible_offset"), "-10:00");
}

#define PAUSED \
    "--at 2025-03-05T06:00 --at 2025-03-06T06:00 --at 2025-03-07T06:00 --at 2025-03-12T06:00 --at 2025-03-13T06:00"

Test(causes, a_pause_in_runs_leaves_a_hole_that_the_backfill_fills)
{
    expect_text(replayed_causes(migration_replay((Migration){0})), "");
    Replayed replayed = migration_replay((Migration){.flags = PAUSED});
    expect_text(replayed_causes(replayed), "missed_runs microbatch 45!");
    const char *command = json_text_at(replayed_finding(replayed, "missed_runs"), "fix.commands.0");
    expect_holds(command, "2025-03-07");
    expect_holds(command, "2025-03-11");
}

Test(causes, a_local_day_that_a_merge_takes_no_harm_from_changes_no_fix)
{
#define LOCAL_DAYS "select id, amount, cast(occurred_at at time zone 'America/Denver' as date) as day from " EVENTS
    Migration migration = {.legacy = MERGE LOCAL_DAYS,
                           .microbatch = MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', "
                                                    "unique_key='id'") LOCAL_DAYS,
                           .flags = PAUSED};
    Replayed paused = migration_replay(migration);
    expect_text(replayed_causes(paused), "missed_runs microbatch 45!");
    expect_text(json_text_at(replayed_finding(paused, "missed_runs"), "evidence.holes.0.start"),
                "2025-03-07T00:00:00Z");

    migration.flags = REMOVALS;
    migration.change = REPLACED("2025-03-08 01:00Z", "99, '2025-03-06 00:30Z'");
    Replayed updated = planted(migration, "stale_update microbatch 2!");
    expect_text(json_text_at(replayed_finding(updated, "stale_update"), "fix.config"), "{\"lookback\":2}");
}

Test(causes, a_deleted_row_that_came_with_the_cutover_is_not_late)
{
    planted((Migration){.change = "update raw.events set _removed_at = '2025-03-09 01:00Z' where id = 63;",
                        .flags = REMOVALS " --cutover 2025-03-08"},
            "~deleted_upstream both 1");
}

Test(causes, a_pause_outruns_a_legacy_window_on_the_clock)
{
    Migration migration = {.legacy = MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= current_date - 2"),
                           .microbatch = MICROBATCH(DAILY ", unique_key='id', lookback=5") SELECT_EVENTS};
    expect_text(replayed_causes(migration_replay(migration)), "");
    migration.flags = PAUSED;
    expect_text(replayed_causes(migration_replay(migration)), "missed_runs legacy 33");
}

Test(causes, a_window_without_a_guard_is_not_volatile)
{
    const char *windows[] = {"= current_date - 1", "= current_date - 2",
                             "between current_date - 4 and current_date - 2"};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        Replayed replayed = migration_replay((Migration){
            .legacy = arena_printf(test_arena(), "%swhere occurred_at::date %s", MERGE SELECT_EVENTS, windows[i])});
        expect_lacks(replayed_causes(replayed), "volatile");
        expect_holds(json_text_at(replayed_finding(replayed, "logic"), "fix.text"), "outside is_incremental()");
    }
}

Test(causes, several_stand_at_once_and_share_out_the_rows)
{
    Replayed replayed = planted(
        (Migration){.change = LATE(3, "72") REPLACED(
                        "2025-03-09 01:00Z",
                        "999, '2025-03-06 00:30Z'") "update raw.events set occurred_at = null where id = 2;"
                                                    "update raw.events set occurred_at = '2025-02-27Z' where id = 3;",
                    .flags = REMOVALS},
        "null_event_time microbatch 1, begin microbatch 1!, stale_update microbatch 2!, lookback microbatch 1!");
    expect_text(json_text_at(replayed.model, "only_in_legacy"), "4");
    expect_text(json_text_at(replayed.model, "only_in_microbatch"), "1");
}

Test(causes, totals_by_local_day_tell_an_update_from_a_late_row)
{
#define LOCAL_TOTALS                                                                                             \
    "select cast(occurred_at at time zone 'Asia/Kathmandu' as date) as day, sum(amount) as revenue from " EVENTS \
    " group by 1"
    Migration migration = {.legacy = INCREMENTAL("unique_key='day'") LOCAL_TOTALS,
                           .microbatch = DAILY_TOTALS LOCAL_TOTALS,
                           .flags = REMOVALS};
    migration.change = REPLACED("2025-03-10 01:00Z", "99, '2025-03-06 00:30Z'");
    expect_text(replayed_causes(migration_replay(migration)), "utc_boundary microbatch 21, stale_update microbatch 1");
    migration.change = LATE(4, "60");
    expect_text(replayed_causes(migration_replay(migration)), "utc_boundary microbatch 21, lookback microbatch 1");
}

Test(causes, no_diagnose_counts_the_rows_and_names_nothing)
{
    planted((Migration){.change = LATE(3, "60"), .flags = "--no-diagnose"}, "unexplained unknown 1");
}

Test(causes, a_second_copy_has_an_arrival_of_its_own)
{
    planted((Migration){.change = "insert into raw.events select id, user_id, amount, occurred_at, '2025-03-09 "
                                  "01:00Z', null from raw.events where id = 60",
                        .legacy = INCREMENTAL("incremental_strategy='delete+insert', unique_key='id'")
                            SELECT_EVENTS SINCE_MAXIMUM(4),
                        .microbatch = WINDOWED,
                        .flags = "--warehouse snowflake"},
            "lookback microbatch 1!");
}

Test(causes, each_side_answers_for_its_own_copies_of_one_row)
{
    planted((Migration){.change = LATE(3, "60") "update raw.events set id = null where id = 60;"},
            "deduplication legacy 1, lookback microbatch 1!");
}

Test(causes, rows_that_aged_out_are_not_late)
{
#define ROLLING SELECT_EVENTS "where occurred_at > current_date - 5"
    expect_text(replayed_causes(migration_replay((Migration){.legacy = MERGE ROLLING, .microbatch = KEYED ROLLING})),
                "~stale_update both 84");
}

Test(causes, a_joined_row_that_comes_late_gets_a_lookback)
{
    planted((Migration){.change = "update raw.users set _loaded_at = '2025-03-06 01:00Z' where user_id = 0;",
                        .legacy = MERGE JOINED,
                        .microbatch = KEYED JOINED,
                        .users_config = "{loaded_at_field: _loaded_at}"},
            "stale_update microbatch 16!");
}

Test(causes, a_backfill_of_centuries_is_proposed_and_not_tried)
{
    Replayed replayed =
        migration_replay((Migration){.legacy = MERGE SELECT_EVENTS, .flags = "--at 1025-03-01 --at 2025-03-12"});
    expect_holds(json_text_at(replayed_finding(replayed, "missed_runs"), "fix.text"), "was not replayed");
}

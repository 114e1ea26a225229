#include "tests/support/migration.h"

Test(outage_tolerance, a_window_on_the_clock_survives_its_length)
{
    Replayed replayed = migration_replay(
        (Migration){.legacy = MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= current_date - 2"),
                    .microbatch = MICROBATCH(DAILY ", unique_key='id', lookback=5") SELECT_EVENTS});
    expect_text(json_text_at(replayed_finding(replayed, "outage_tolerance"), "evidence"),
                "{\"microbatch\":\"5 days\",\"legacy\":\"2 days\"}");
}

Test(outage_tolerance, a_window_without_a_guard_is_not_safe_in_a_pause)
{
    const char *windows[][2] = {{"= current_date - 1", "1 day"},
                                {"= current_date - 2", "1 day"},
                                {"between current_date - 4 and current_date - 2", "3 days"}};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        Replayed replayed = migration_replay((Migration){
            .legacy = arena_printf(test_arena(), "%swhere occurred_at::date %s", MERGE SELECT_EVENTS, windows[i][0])});
        expect_text(json_text_at(replayed_finding(replayed, "outage_tolerance"), "evidence.legacy"), windows[i][1]);
    }
}

Test(outage_tolerance, a_model_that_loads_yesterday_survives_a_day)
{
    Replayed replayed = migration_replay(
        (Migration){.legacy = MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at::date = current_date - 1"),
                    .flags = "--from 2025-03-05T06:00 --to 2025-03-10T06:00"});
    expect_text(json_text_at(replayed_finding(replayed, "outage_tolerance"), "evidence.legacy"), "1 day");
}

Test(outage_tolerance, a_watermark_survives_any_pause)
{
    Replayed replayed = migration_replay((Migration){0});
    expect_text(json_text_at(replayed_finding(replayed, "outage_tolerance"), "evidence"),
                "{\"microbatch\":\"1 day\",\"legacy\":\"at least 8 days\"}");
}

Test(outage_tolerance, a_large_model_is_drilled_on_a_part_of_its_rows)
{
    Replayed replayed = migration_replay(
        (Migration){.change = "insert into raw.events select id + 1000 * n, user_id, amount, occurred_at, _loaded_at "
                              "from raw.events, generate_series(1, 1400) as n where id < 72;",
                    .legacy = MERGE SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= current_date - 2"),
                    .flags = "--from 2025-03-03T06:00 --to 2025-03-07T06:00"});
    const json_t *finding = replayed_finding(replayed, "outage_tolerance");
    expect_text(json_text_at(finding, "evidence"), "{\"microbatch\":\"1 day\",\"legacy\":\"2 days\"}");
    expect_holds(json_text_at(finding, "message"), "one row in 5");
}

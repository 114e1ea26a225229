/* What a replay assumes, and when that prevents a pass. */
#include "tests/support/migration.h"

#define UNTIMED "{event_time: occurred_at}"
#define FILTERED KEYED SELECT_EVENTS "where id <> 5"

Test(doubts, nothing_that_the_gate_lets_through_waives_a_missing_load_time)
{
    Migration migration = {.legacy =
                               MERGE SELECT_EVENTS WHEN_INCREMENTAL("where id > (select max(id) from {{ this }})"),
                           .microbatch = FILTERED,
                           .events_config = UNTIMED};
    cr_expect_eq(migration_replay(migration).outcome.status, 1);
    test_write("known.json", test_read("report.json"));
    const char *gates[] = {"--accept logic,lost_rows", "--max-diff 1", "--baseline known.json"};
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        migration.flags = gates[i];
        Replayed replayed = migration_replay(migration);
        expect_refusal(replayed, "every difference is accepted, but raw.events has no load time", "--assume-on-time");
        expect_text(json_text_at(replayed.model, "scope.0.prevents_pass"), "true");
    }
    migration.flags = "--accept logic,lost_rows --assume-on-time";
    cr_expect_eq(migration_replay(migration).outcome.status, 0);
}

Test(doubts, the_input_that_gives_the_event_time_drives_whatever_the_join_order)
{
#define USERS_FIRST "select id, email, occurred_at from " USERS " join " EVENTS " using (user_id)"
    expect_drilled_short(migration_replay((Migration){.legacy = MERGE USERS_FIRST,
                                                      .microbatch = KEYED USERS_FIRST,
                                                      .events_config = UNTIMED,
                                                      .users_config = "{loaded_at_field: _loaded_at}"}),
                         "raw.events");
}

Test(doubts, a_driving_input_with_no_time_at_all_is_no_pass)
{
#define MIXED \
    "select id, occurred_at from " EVENTS " union all select -user_id - 1, timestamptz '2025-03-02Z' from " USERS
    expect_refusal(migration_replay((Migration){.legacy = MERGE MIXED, .microbatch = KEYED MIXED}),
                   "raw.users has no load time and no event time", "--assume-on-time");
}

Test(doubts, a_loaders_column_is_taken_for_the_load_time_and_named)
{
    Replayed replayed = migration_replay(
        (Migration){.change = ONE_LATE_ROW "alter table raw.events rename _loaded_at to _fivetran_synced",
                    .events_config = UNTIMED});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    expect_holds(json_text_at(replayed.model, "scope"), "which its loader writes");
}

Test(doubts, the_column_that_the_legacy_filter_compares_is_taken_for_the_load_time_and_named)
{
#define LOADED "select id, occurred_at, _loaded_at from " EVENTS "\n"
    Replayed replayed = migration_replay((Migration){
        .change = ONE_LATE_ROW,
        .legacy = MERGE LOADED WHEN_INCREMENTAL("where _loaded_at > (select max(_loaded_at) from {{ this }})"),
        .microbatch = KEYED LOADED,
        .events_config = UNTIMED});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    expect_holds(json_text_at(replayed.model, "scope"), "which the old filter compares");
}

#define REAL(rows)                                                                                      \
    "drop table if exists legacy; create table legacy as select id, user_id, amount, occurred_at from " \
    "raw.events " rows ";"
#define LOSING MERGE SELECT_EVENTS SINCE_MAXIMUM(0)
#define CATCHING MICROBATCH(DAILY ", unique_key='id', lookback=5") SELECT_EVENTS

Test(doubts, the_real_table_is_held_against_the_replayed_one)
{
    Replayed replayed = migration_replay(
        (Migration){.change = ONE_LATE_ROW REAL("where id <> 60"), .legacy = LOSING, .microbatch = CATCHING});
    expect_text(json_text_at(replayed.model, "replay.real_table"),
                "{\"table\":\"public.legacy\",\"real_rows\":95,\"replayed_rows\":95,\"matching_rows\":95,\"left_out\":["
                "],\"far_apart\":false}");
    expect_text(replayed_causes(replayed), "lookback legacy 1");
}

Test(doubts, the_old_model_is_not_blamed_for_what_its_real_table_does_not_show)
{
    const char *blamed = json_text_at(
        replayed_finding(
            migration_replay((Migration){.change = ONE_LATE_ROW, .legacy = LOSING, .microbatch = CATCHING}),
            "lookback"),
        "id");
    Replayed replayed =
        migration_replay((Migration){.change = ONE_LATE_ROW REAL(""), .legacy = LOSING, .microbatch = CATCHING});
    expect_text(replayed_causes(replayed), "lookback unknown 1");
    expect_lacks(replayed.outcome.out, "To fix the old model");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "id"),
                blamed); /* so that a baseline still knows it */
}

Test(doubts, a_real_table_that_is_far_apart_is_said_first)
{
    Replayed replayed = migration_replay((Migration){.change = ONE_LATE_ROW REAL("where id % 3 = 1"),
                                                     .legacy = LOSING,
                                                     .microbatch = CATCHING,
                                                     .flags = "--ignore-column amount"});
    expect_text(json_text_at(replayed.model, "scope.0.kind"), "real_table");
    expect_text(replayed_causes(replayed), "lookback unknown 1");
}

Test(doubts, a_stamp_does_not_set_the_real_table_apart)
{
#define STAMPED "select id, occurred_at, date_trunc('year', now()) as stamp from " EVENTS
    Replayed replayed = migration_replay(
        (Migration){.change = "create table legacy as select id, occurred_at, now() as stamp from raw.events",
                    .legacy = MERGE STAMPED,
                    .microbatch = KEYED STAMPED});
    expect_text(json_text_at(replayed.model, "replay.real_table.left_out"), "[\"stamp\"]");
    expect_text(json_text_at(replayed.model, "replay.real_table.far_apart"), "false");
}

Test(doubts, a_new_column_order_is_a_finding_where_a_kept_table_is_written_by_position)
{
    Migration migration = {.microbatch = MICROBATCH(DAILY) "select id, amount, user_id, occurred_at from " EVENTS,
                           .flags = "--warehouse databricks --cutover 2025-03-08"};
    expect_text(replayed_causes(migration_replay(migration)), "column_order microbatch 0");
    migration.flags = "--warehouse databricks";
    expect_text(replayed_causes(migration_replay(migration)), "");
    migration.flags = "--warehouse snowflake --cutover 2025-03-08";
    expect_text(replayed_causes(migration_replay(migration)), "");
}

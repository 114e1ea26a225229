/* What a finding says has to hold of the rows, and no loss may pass under another name. */
#include "tests/causes/planted.h"

#define IN_CENTS(config, filter) \
    MICROBATCH(DAILY config) "select id, user_id, amount * 100 as amount, occurred_at from " EVENTS filter
#define KEY ", unique_key='id'"
#define HOURLY_TIMES "alter table raw.events alter occurred_at type timestamp using occurred_at at time zone 'UTC';"

Test(truth, rows_that_are_on_time_are_not_called_late)
{
    Replayed replayed = expect_causes((Migration){.microbatch = MICROBATCH(DAILY KEY ", lookback=0") SELECT_EVENTS},
                                      "lookback microbatch 72!");
    expect_text(said(replayed, "lookback", "evidence.rows_from_late_data"), "0");
    expect_lacks(said(replayed, "lookback", "message"), "late");
    replayed = expect_causes((Migration){.change = LATE(3, "60")}, "lookback microbatch 1!");
    expect_holds(said(replayed, "lookback", "message"), "data arrived late");
}

Test(truth, a_pause_that_leaves_one_day_unfinished_is_no_late_data)
{
    expect_causes((Migration){.flags = "--at 2025-03-05T06:00 --at 2025-03-06T06:00 --at 2025-03-07T06:00 "
                                       "--at 2025-03-09T06:00 --at 2025-03-10T06:00"},
                  "missed_runs microbatch 9!");
}

Test(truth, a_nightly_load_is_no_time_zone)
{
    Replayed replayed = migration_replay(
        (Migration){.change = HOURLY_TIMES
                    "update raw.events set _loaded_at = date_trunc('day', occurred_at) + interval '32 hours';"});
    cr_assert(replayed_finding(replayed, "lookback"));
    cr_expect_null(json_at(replayed_finding(replayed, "lookback"), "evidence.possible_zones"));
}

Test(truth, at_most_three_zones_are_named)
{
#define IN_BERLIN                                                                                              \
    "select cast(occurred_at at time zone 'Europe/Berlin' as date) as day, sum(amount) as amount from " EVENTS \
    " group by 1"
    Replayed replayed = migration_replay(
        (Migration){.change = "update raw.events set occurred_at = occurred_at + interval '1 hour', _loaded_at = "
                              "_loaded_at + interval '1 hour';",
                    .legacy = TABLE IN_BERLIN,
                    .microbatch = BY_DAYS("unique_key='day'") IN_BERLIN});
    cr_expect_eq(json_array_size(json_at(replayed_finding(replayed, "utc_boundary"), "evidence.zones")), 3);
    expect_text(said(replayed, "utc_boundary", "evidence.zones.0"), "Europe/Berlin");
}

Test(truth, extra_copies_of_a_row_with_no_time_were_selected)
{
    expect_causes((Migration){.change = "update raw.events set occurred_at = null where id = 130;",
                              .legacy = INCREMENTAL("incremental_strategy='delete+insert', unique_key='occurred_at'")
                                  SELECT_EVENTS},
                  "null_event_time microbatch 1, deduplication legacy 1");
}

/* The source drops its rows of 5 March three days later, and both versions keep them. */
Test(truth, a_fix_that_wipes_other_rows_is_not_proven)
{
    Replayed replayed = expect_causes(
        (Migration){.change = LATE(
                        3, "72") "update raw.events set _removed_at = '2025-03-08 01:00Z' where id between 48 and 59;",
                    .microbatch = WINDOWED,
                    .flags = REMOVALS " --warehouse snowflake"},
        "lookback microbatch 1, ~deleted_upstream both 12!");
    expect_text(said(replayed, "lookback", "evidence.rows_broken_by_fix"), "12");
}

Test(truth, a_late_row_is_not_hidden_by_a_change_of_logic)
{
    const Migration migrations[] = {
        {.change = LATE(3, "60"), .microbatch = IN_CENTS(KEY, ""), .flags = "--accept logic"},
        {.change = LATE(3, "60"),
         .legacy = TABLE SELECT_EVENTS,
         .microbatch = IN_CENTS("", ""),
         .flags = "--accept logic --warehouse snowflake"}};
    for (size_t i = 0; i < COUNT_OF(migrations); i++) {
        Replayed replayed = expect_causes(migrations[i], "logic microbatch 286, lookback microbatch 1!");
        cr_expect_eq(replayed.outcome.status, 1);
        expect_text(said(replayed, "logic", "lost_rows"), "0");
        expect_text(said(replayed, "lookback", "lost_rows"), "1");
    }
}

/* The old model has the late row with the address of its day, which has changed since. */
Test(truth, a_late_row_is_not_hidden_by_a_fault_of_the_old_model)
{
#define WITH_EMAIL                                                                                     \
    "select id, occurred_at, e._loaded_at, email from (select * from " EVENTS "\n%s) as e join " USERS \
    " using (user_id)"
    Replayed replayed = migration_replay((Migration){
        .change = LATE(3, "60") "update raw.users set _removed_at = '2025-03-12 12:00Z' where user_id = 0; insert into "
                                "raw.users values (0, 'new@example.com', '2025-02-01Z', '2025-03-12 12:00Z', null);",
        .legacy = arena_printf(test_arena(), MERGE WITH_EMAIL, NEWLY_LOADED),
        .microbatch = arena_printf(test_arena(), KEYED WITH_EMAIL, ""),
        .users_config = "{loaded_at_field: _loaded_at}",
        .flags = "--removed-at raw.users=_removed_at"});
    expect_text(said(replayed, "stale_update", "side"), "legacy");
    expect_text(said(replayed, "lookback", "side"), "microbatch");
    expect_text(said(replayed, "lookback", "lost_rows"), "1");
    expect_text(said(replayed, "lookback", "fix.config.lookback"), "3");
    expect_text(said(replayed, "lookback", "fix.verified"), "true");
}

Test(truth, rows_that_a_new_filter_drops_have_to_be_accepted_as_lost)
{
    Migration migration = {.microbatch = IN_CENTS(KEY, " where id >= 3"), .flags = "--accept logic"};
    Replayed replayed = expect_causes(migration, "logic microbatch 285");
    cr_expect_eq(replayed.outcome.status, 1);
    expect_holds(json_text_at(replayed.model, "notes"), "does not cover the 3 rows");
    const char *enough[] = {"--accept logic,lost_rows", "--accept logic --max-diff 3"};
    for (size_t i = 0; i < COUNT_OF(enough); i++) {
        migration.flags = enough[i];
        cr_expect_eq(migration_replay(migration).outcome.status, 0, "%s", enough[i]);
    }
    migration.flags = "--accept logic --max-diff 2";
    cr_expect_eq(migration_replay(migration).outcome.status, 1);
}

/* As the first release wrote it: with no count of lost rows, and perhaps with other names. */
static void store_baseline(bool as_first_release, bool renamed)
{
    json_t *report = test_json(test_read("report.json"));
    json_t *findings = json_at(report, "models.0.findings");
    for (size_t i = 0; as_first_release && i < json_array_size(findings); i++) {
        json_object_del(json_array_get(findings, i), "lost_rows");
        if (renamed) {
            json_object_set_new(json_array_get(findings, i), "id", json_string("0123456789abcdef"));
        }
    }
    cr_assert_eq(json_dump_file(report, test_write("known.json", ""), 0), 0);
}

Test(truth, a_baseline_of_changed_rows_covers_no_lost_ones)
{
    for (int age = 0; age < 3; age++) {
        Migration migration = {.microbatch = IN_CENTS(KEY, "")};
        migration_replay(migration);
        store_baseline(age > 0, age > 1);
        migration.flags = "--baseline known.json";
        cr_expect_eq(migration_replay(migration).outcome.status, 0, "%d", age);
        migration.microbatch = IN_CENTS(KEY, " where id >= 3");
        Replayed replayed = migration_replay(migration);
        cr_expect_eq(replayed.outcome.status, 1, "%d", age);
        expect_holds(json_text_at(replayed.model, "notes"), "lacks 3 rows altogether, up from 0");
    }
}

Test(truth, a_baseline_that_named_a_cause_otherwise_covers_no_other_day)
{
    Migration migration = {.change = LATE(3, "60")};
    migration_replay(migration);
    store_baseline(true, true);
    migration.flags = "--baseline known.json";
    cr_expect_eq(migration_replay(migration).outcome.status, 0);
    migration.change = LATE(3, "72");
    cr_expect_eq(migration_replay(migration).outcome.status, 1);
}

Test(truth, accepting_repeated_rows_does_not_accept_lost_ones)
{
#define BY_USER(filter) \
    "select " DAY_OF_EVENT " as day, user_id, sum(amount) as amount from " EVENTS "\n" filter " group by 1, 2"
    Migration migration = {.legacy = TABLE BY_USER(""),
                           .microbatch = BY_DAYS("unique_key='user_id'") BY_USER(""),
                           .flags = "--accept deduplication"};
    Replayed replayed = migration_replay(migration);
    expect_text(said(replayed, "deduplication", "evidence.kind"), "coarse_key");
    cr_expect_eq(replayed.outcome.status, 1);
    migration.flags = "--accept deduplication,lost_rows";
    cr_expect_eq(migration_replay(migration).outcome.status, 0);
}

Test(truth, a_column_that_both_merges_keep_does_not_blame_the_lookback)
{
#define KEEPS_AMOUNT KEY ", merge_exclude_columns=['amount']"
    Replayed replayed = migration_replay(
        (Migration){.change = UPDATED("2025-03-07 01:00Z", "0, 999, '2025-03-06 00:30Z'"),
                    .legacy = INCREMENTAL("incremental_strategy='merge'" KEEPS_AMOUNT) SELECT_EVENTS SINCE_MAXIMUM(3),
                    .microbatch = MICROBATCH(DAILY KEEPS_AMOUNT) SELECT_EVENTS,
                    .flags = REMOVALS});
    cr_expect_eq(replayed.outcome.status, 0);
    expect_holds(said(replayed, "stale_update", "message"), "both merges keep the first value of amount");
}

Test(truth, rows_without_a_unique_key_are_paired_by_their_id)
{
    Replayed replayed = migration_replay(
        (Migration){.legacy = TABLE SELECT_EVENTS,
                    .microbatch = MICROBATCH(DAILY) "select id + case when id = 7 then 1000 else 0 end as id, user_id, "
                                                    "amount * 100 as amount, occurred_at from " EVENTS,
                    .flags = "--accept logic --warehouse snowflake"});
    expect_text(said(replayed, "logic", "lost_rows"), "1");
    cr_expect_eq(replayed.outcome.status, 1);
}

Test(truth, a_row_that_the_clock_held_back_is_not_late)
{
#define SETTLED "where occurred_at < now() - interval '2 days'\n"
    Replayed replayed =
        migration_replay((Migration){.legacy = TABLE SELECT_EVENTS SETTLED, .microbatch = KEYED SELECT_EVENTS SETTLED});
    cr_expect_eq(replayed.outcome.status, 1);
    expect_lacks(json_text_at(replayed.model, "findings"), "arrived late");
}

Test(truth, a_row_that_a_cut_window_leaves_out_is_no_late_row)
{
#define FOLLOWERS(filter)                                                                                             \
    "select id, occurred_at from (select id, occurred_at, lag(id) over (partition by user_id order by id) as before " \
    "from " EVENTS "\n" filter ") as t where before is not null"
    Replayed replayed = migration_replay((Migration){
        .legacy = MERGE FOLLOWERS(WHEN_INCREMENTAL("where occurred_at > (select max(occurred_at) from {{ this }})")),
        .microbatch = TABLE FOLLOWERS("")});
    expect_holds(said(replayed, "cross_batch", "message"), "the query needs rows of other runs to give them");
    cr_expect_null(replayed_finding(replayed, "watermark"));
}

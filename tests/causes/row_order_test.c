/* Queries whose result depends on the order of their rows. No row is late unless a test says so. */
#include "tests/causes/planted.h"

/* Sixty rows a day, stored in no order, each loaded at once. */
#define BUSY                                                                                                    \
    "truncate raw.events; insert into raw.events select i, i * 7 % 5, 10 + i * 37 % 90, t, t from (select i, "  \
    "timestamptz '2025-03-01 00:10Z' + i * interval '24 minutes' as t from generate_series(0, 719) as i) as g " \
    "order by md5(i::text);"
#define RECENT WHEN_INCREMENTAL("where occurred_at >= current_date - 5")
#define TOTALS(columns, filter) "select " DAY_OF_EVENT " as day, " columns " from " EVENTS "\n" filter " group by 1"
#define DAILY_PAIR(columns)                                            \
    .legacy = INCREMENTAL("unique_key='day'") TOTALS(columns, RECENT), \
    .microbatch = BY_DAYS("unique_key='day'") TOTALS(columns, "")
#define FLOAT_SUM "count(distinct user_id) as users, sum(amount::float8 / 7) as revenue"
#define FIRST_OF_DAY(filter)                                                                                      \
    "select day, user_id, id from (select " DAY_OF_EVENT " as day, user_id, id, row_number() over (partition by " \
    "user_id, " DAY_OF_EVENT " order by amount > 50) as place from " EVENTS "\n" filter ") as ranked where place = 1"

static const char *codes(Replayed replayed)
{
    Strings found = {0};
    const json_t *findings = json_object_get(replayed.model, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (!text_equal(json_text_at(finding, "rows"), "0")) {
            LIST_PUSH(test_arena(), &found, json_text_at(finding, "code"));
        }
    }
    return strings_join(test_arena(), found, " ");
}

Test(row_order, a_sum_of_floats_gets_the_tolerance_that_does)
{
    Migration migration = {.change = BUSY, DAILY_PAIR(FLOAT_SUM)};
    Replayed replayed = migration_replay(migration);
    expect_text(codes(replayed), "row_order");
    expect_text(said(replayed, "row_order", "evidence.columns"), "[\"revenue\"]");
    expect_text(said(replayed, "row_order", "evidence.expressions.0"), "sum(amount::float8 / 7)");
    expect_holds(said(replayed, "row_order", "fix.text"), "--tolerance revenue=0.00000000001");
    migration.flags = "--tolerance revenue=0.00000000001";
    cr_expect_eq(migration_replay(migration).outcome.status, 0);
}

Test(row_order, a_late_row_in_a_sum_of_floats_is_still_late)
{
    Migration migration = {.change = BUSY LATE(3, "310"), DAILY_PAIR(FLOAT_SUM), .flags = "--accept row_order"};
    Replayed replayed = migration_replay(migration);
    cr_expect_eq(replayed.outcome.status, 1);
    expect_text(codes(replayed), "row_order lookback");
    expect_text(said(replayed, "lookback", "rows"), "2");
    expect_text(said(replayed, "lookback", "fix.verified"), "true");
}

Test(row_order, ties_in_a_window_get_a_tie_breaker)
{
    Replayed replayed =
        migration_replay((Migration){.change = BUSY,
                                     .legacy = INCREMENTAL("unique_key=['day', 'user_id']") FIRST_OF_DAY(RECENT),
                                     .microbatch = BY_DAYS("unique_key=['day', 'user_id']") FIRST_OF_DAY("")});
    expect_text(codes(replayed), "row_order");
    expect_text(said(replayed, "row_order", "evidence.columns"), "[\"id\"]");
    expect_holds(said(replayed, "row_order", "fix.text"), "order by amount > 50)` a tie-breaker");
}

Test(row_order, ties_behind_a_sort_are_found_too)
{
#define NUMBERED(filter)                                                                                               \
    "select id, " DAY_OF_EVENT " as day, row_number() over (partition by " DAY_OF_EVENT " order by user_id) as place " \
    "from (select distinct on (id) * from " EVENTS "\n" filter " order by id) as once"
    Replayed replayed = migration_replay((Migration){
        .change = BUSY, .legacy = MERGE NUMBERED(RECENT), .microbatch = BY_DAYS("unique_key='id'") NUMBERED("")});
    expect_text(codes(replayed), "row_order");
    expect_text(said(replayed, "row_order", "evidence.columns"), "[\"place\"]");
}

Test(row_order, a_list_gets_an_order_and_hides_no_lost_item)
{
#define LIST_OF_IDS "count(distinct user_id) as users, string_agg(id::text, ',') as ids"
    Migration migration = {.change = BUSY, DAILY_PAIR(LIST_OF_IDS)};
    Replayed replayed = migration_replay(migration);
    expect_text(codes(replayed), "row_order");
    expect_holds(said(replayed, "row_order", "fix.text"), "`string_agg(id::text, ',')` an `order by`");
    migration.change = BUSY LATE(3, "310");
    expect_text(codes(migration_replay(migration)), "row_order lookback");
}

Test(row_order, a_window_with_no_ties_is_not_blamed)
{
#define RANKED "select id, occurred_at, row_number() over (partition by user_id order by id) as place from " EVENTS
    expect_text(codes(migration_replay((Migration){.legacy = MERGE RANKED, .microbatch = KEYED RANKED})),
                "cross_batch");
}

Test(row_order, ties_do_not_hide_another_sort)
{
#define PICKED(order, filter)                                                                                     \
    "select day, user_id, id from (select " DAY_OF_EVENT " as day, user_id, id, row_number() over (partition by " \
    "user_id, " DAY_OF_EVENT " order by " order ") as place from " EVENTS "\n" filter ") as ranked where place = 1"
    Replayed replayed = migration_replay(
        (Migration){.change = BUSY,
                    .legacy = INCREMENTAL("unique_key=['day', 'user_id']") PICKED("amount > 50", RECENT),
                    .microbatch = BY_DAYS("unique_key=['day', 'user_id']") PICKED("amount > 50 desc", ""),
                    .flags = "--accept row_order"});
    cr_expect_eq(replayed.outcome.status, 1);
    expect_text(codes(replayed), "logic row_order");
    expect_text(said(replayed, "row_order", "severity"), "warning");
    expect_holds(said(replayed, "logic", "message"), "no order makes the two queries agree");
}

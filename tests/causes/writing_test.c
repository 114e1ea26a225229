/* Causes that lie in how a model writes its table. */
#include "tests/causes/planted.h"

#define USER_TOTALS "select user_id, " DAY_OF_EVENT " as day, sum(amount) as amount from " EVENTS " group by 1, 2"
#define WITH_DAY "select id, " DAY_OF_EVENT " as day from " EVENTS "\n"
#define SURROGATE "select md5(id || '-' || user_id) as sk, id, user_id, occurred_at from " EVENTS "\n"
#define NEW_USER UPDATED("2025-03-07 01:00Z", "2, 14, '2025-03-06 00:30Z'")
#define NEW_AMOUNT(when, amount) UPDATED(when, "0, " #amount ", '2025-03-06 00:30Z'")

Test(writing, a_key_that_lacks_the_day)
{
    Replayed replayed = expect_causes((Migration){.legacy = INCREMENTAL("unique_key=['user_id', 'day']") USER_TOTALS,
                                                  .microbatch = BY_DAYS("unique_key='user_id'") USER_TOTALS},
                                      "deduplication microbatch 33!");
    expect_text(said(replayed, "deduplication", "evidence.kind"), "coarse_key");
    expect_text(said(replayed, "deduplication", "fix.config"), "{\"unique_key\":[\"user_id\",\"day\"]}");
}

Test(writing, a_key_made_from_a_column_that_changes)
{
    const char *flags[] = {REMOVALS " --warehouse snowflake", REMOVALS " --warehouse snowflake --key id"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        Replayed replayed = expect_causes((Migration){.change = NEW_USER,
                                                      .legacy = INCREMENTAL("unique_key='sk'") SURROGATE,
                                                      .microbatch = MICROBATCH(DAILY) SURROGATE,
                                                      .flags = flags[i]},
                                          "deduplication legacy 1!");
        expect_text(said(replayed, "deduplication", "evidence.kind"), "changing_key");
        expect_text(said(replayed, "deduplication", "fix.config"), "{\"unique_key\":[\"id\"]}");
    }
}

Test(writing, a_deleted_row_is_no_changed_key)
{
    expect_causes((Migration){.change = "update raw.events set _removed_at = '2025-03-07 01:00Z' where id = 60;",
                              .legacy = INCREMENTAL("unique_key='sk'") SURROGATE,
                              .microbatch = MICROBATCH(DAILY) SURROGATE,
                              .flags = REMOVALS " --warehouse snowflake"},
                  "deleted_upstream legacy 1");
}

Test(writing, an_updated_row_that_the_query_no_longer_gives_was_not_deleted)
{
#define POSITIVE SELECT_EVENTS "where amount >= 0"
    Migration migration = {.change = NEW_AMOUNT("2025-03-07 01:00Z", -1),
                           .legacy = TABLE POSITIVE,
                           .microbatch = KEYED POSITIVE,
                           .flags = REMOVALS};
    Replayed replayed = expect_causes(migration, "stale_update microbatch 1");
    expect_text(said(replayed, "stale_update", "evidence.kind"), "no_longer_given");
    migration.change = NEW_AMOUNT("2025-03-07 01:00Z", -1) "update raw.events set _removed_at = '2025-03-07 01:00Z' "
                                                           "where id in (61, 62);";
    expect_causes(migration, "deleted_upstream microbatch 2, stale_update microbatch 1");
}

Test(writing, a_strategy_that_overwrites_the_whole_table)
{
    Replayed replayed =
        expect_causes((Migration){.legacy = INCREMENTAL("incremental_strategy='insert_overwrite'")
                                      WITH_DAY WHEN_INCREMENTAL("where occurred_at >= current_date - 1"),
                                  .microbatch = BY_DAYS("lookback=1") WITH_DAY,
                                  .flags = "--warehouse snowflake"},
                      "overwrite legacy 132");
    expect_holds(said(replayed, "overwrite", "message"),
                 "on Snowflake, the insert_overwrite of the old model replaces the whole table");
}

#define BY_PARTITION "partition_by={'field': 'day', 'data_type': 'date', 'granularity': 'day'}"
#define LISTED(days)                                                                                         \
    (Migration)                                                                                              \
    {                                                                                                        \
        .legacy = INCREMENTAL("incremental_strategy='insert_overwrite', " BY_PARTITION ", partitions=" days) \
            WITH_DAY WHEN_INCREMENTAL("where occurred_at >= current_date - 1"),                              \
        .microbatch = BY_DAYS(BY_PARTITION) WITH_DAY, .flags = "--warehouse bigquery"                        \
    }

Test(writing, a_list_of_partitions_that_the_filter_does_not_match)
{
    expect_causes(LISTED("['current_date', 'current_date - 1']"), "");
    Replayed narrow = expect_causes(LISTED("['current_date']"), "deduplication legacy 24!");
    expect_text(said(narrow, "deduplication", "evidence.kind"), "narrow_partitions");
    expect_causes(LISTED("['current_date', 'current_date - 1', 'current_date - 2']"), "overwrite legacy 96!");
}

Test(writing, a_day_that_is_replaced_by_its_new_rows_alone)
{
#define LOADS "select id, " DAY_OF_EVENT " as day, _loaded_at from " EVENTS "\n"
    Replayed replayed = expect_causes(
        (Migration){.legacy = INCREMENTAL("incremental_strategy='delete+insert', unique_key='day'") LOADS NEWLY_LOADED,
                    .microbatch = BY_DAYS("unique_key='id'") LOADS},
        "watermark legacy 24");
    expect_text(said(replayed, "watermark", "evidence.kind"), "wiped");
}

Test(writing, a_window_of_the_old_model_is_cut_at_the_edge_of_a_run)
{
    const char *functions[] = {"lag(id)", "lead(id)"};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        const char *query = arena_printf(test_arena(),
                                         "select id, occurred_at, _loaded_at, %s over (partition by " DAY_OF_EVENT
                                         " order by id) as neighbour from " EVENTS "\n",
                                         functions[i]);
        Replayed replayed =
            expect_causes((Migration){.legacy = arena_printf(test_arena(), "%s%s%s", MERGE, query, NEWLY_LOADED),
                                      .microbatch = arena_printf(test_arena(), "%s%s", KEYED, query)},
                          "cross_batch legacy 16");
        expect_holds(said(replayed, "cross_batch", "message"), functions[i]);
        expect_text(said(replayed, "cross_batch", "evidence.changed_columns"), "[\"neighbour\"]");
    }
}

Test(writing, a_column_that_a_merge_keeps_on_purpose)
{
    Replayed replayed = expect_causes(
        (Migration){.change = NEW_AMOUNT("2025-03-07 01:00Z", 999),
                    .legacy =
                        INCREMENTAL("incremental_strategy='merge', unique_key='id', merge_exclude_columns=['amount']")
                            SELECT_EVENTS,
                    .flags = REMOVALS},
        "stale_update legacy 2");
    expect_holds(said(replayed, "stale_update", "message"),
                 "merge_exclude_columns tells the merge of the old model to keep the first value of amount");
    expect_lacks(said(replayed, "stale_update", "fix.text"), "To fix the old model");
}

Test(writing, no_advice_to_add_the_key_that_the_model_has)
{
    Replayed replayed = migration_replay((Migration){
        .legacy = INCREMENTAL("incremental_strategy='append', unique_key='id'") SELECT_EVENTS SINCE_MAXIMUM(1)});
    expect_holds(said(replayed, "deduplication", "fix.text"), "its strategy, append, ignores unique_key");
}

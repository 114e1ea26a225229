/* Causes that lie in the models. Each test first replays a sound rewrite of the same legacy model. */
#include "tests/support/migration.h"

#define TOTALS(day) "select cast(" day " as date) as day, sum(amount) as revenue from " EVENTS " group by 1"
#define BY_DAY INCREMENTAL("unique_key='day'")
#define BATCHED_BY_DAY(config) MICROBATCH("event_time='day', begin='2025-02-01', " config)
#define KEYED_BY_DAY BATCHED_BY_DAY("batch_size='day', unique_key='day'")

static Replayed contrast(Migration sound, Migration faulty, const char *causes)
{
    Replayed silent = migration_replay(sound);
    expect_text(replayed_causes(silent), "");
    cr_expect_eq(silent.outcome.status, 0);
    Replayed replayed = migration_replay(faulty);
    expect_text(replayed_causes(replayed), causes);
    cr_expect_eq(replayed.outcome.status, 1);
    return replayed;
}

Test(causes, a_missing_column_fails_though_no_row_differs)
{
    Replayed replayed =
        contrast((Migration){0}, (Migration){.microbatch = KEYED "select id, amount, occurred_at from " EVENTS},
                 "schema unknown 0");
    expect_holds(json_text_at(replayed_finding(replayed, "schema"), "message"), "user_id is only in the old table");
}

Test(causes, a_narrower_type_takes_the_rows_that_it_rounds)
{
#define HALVES(type) "select id, cast(amount / 2.0 as " type ") as half, occurred_at from " EVENTS
    contrast((Migration){.legacy = MERGE HALVES("numeric"), .microbatch = KEYED HALVES("numeric")},
             (Migration){.legacy = MERGE HALVES("numeric"), .microbatch = KEYED HALVES("integer")},
             "schema unknown 124");
}

Test(causes, different_logic_is_found_at_its_line)
{
    Replayed replayed =
        contrast((Migration){0}, (Migration){.microbatch = KEYED SELECT_EVENTS "where id <> 7"}, "logic microbatch 1");
    expect_text(json_text_at(replayed_finding(replayed, "logic"), "line"), "3");
    expect_holds(json_text_at(replayed_finding(replayed, "logic"), "fix.text"), "Make the two queries agree");
}

Test(causes, columns_that_differ_on_every_run_are_named)
{
    const char *values[] = {"random()", "'{{ invocation_id }}'::text", "now()", "current_date"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const char *query = arena_printf(test_arena(), "select id, occurred_at, %s as stamp from " EVENTS, values[i]);
        Migration migration = {.change = "update raw.events set _loaded_at = '2025-03-10Z' where id = 60;",
                               .legacy = arena_printf(test_arena(), "%s%s", MERGE, query),
                               .microbatch = arena_printf(test_arena(), "%s%s", KEYED, query)};
        Replayed replayed = migration_replay(migration);
        expect_holds(replayed_causes(replayed), "~volatile_column both 0, logic both ");
        expect_holds(replayed_causes(replayed), ", lookback microbatch 1!");
        expect_holds(json_text_at(replayed_finding(replayed, "volatile_column"), "fix.text"), "--ignore-column stamp");
        migration.flags = "--ignore-column stamp";
        expect_text(replayed_causes(migration_replay(migration)), "lookback microbatch 1!");
    }
}

Test(causes, a_leftover_filter)
{
    Replayed replayed =
        contrast((Migration){.microbatch = MICROBATCH(DAILY) SELECT_EVENTS, .flags = "--warehouse duckdb"},
                 (Migration){.microbatch = MICROBATCH(DAILY) SELECT_EVENTS WHEN_INCREMENTAL(
                                 "where occurred_at > (select max(occurred_at) from {{ this }})"),
                             .flags = "--warehouse duckdb --at 2025-03-05T06:00 --at 2025-03-06T06:00"},
                 "leftover_filter microbatch 3!");
    expect_text(json_text_at(replayed_finding(replayed, "leftover_filter"), "line"), "4");
}

Test(causes, a_driving_input_without_an_event_time)
{
    Migration sound = {.microbatch = MICROBATCH(DAILY) SELECT_EVENTS,
                       .flags = "--warehouse snowflake --at 2025-03-02T00:00"};
    Migration faulty = sound;
    faulty.events_config = "{loaded_at_field: _loaded_at}";
    faulty.flags = "--warehouse snowflake --at 2025-03-02T00:10";
    contrast(sound, faulty, "unfiltered_upstream microbatch 12!");
}

Test(causes, only_the_joined_input_that_matters_is_blamed)
{
#define JOINED(users) "select id, email, occurred_at from " EVENTS " left join " users " using (user_id)"
    Migration sound = {.legacy = MERGE JOINED(USERS),
                       .microbatch = KEYED JOINED("{{ source('raw', 'users').render() }}"),
                       .users_config = "{event_time: created_at}"};
    Migration faulty = sound;
    faulty.microbatch = KEYED JOINED(USERS);
    Replayed replayed = contrast(sound, faulty, "filtered_join microbatch 288!");
    expect_holds(json_text_at(replayed_finding(replayed, "filtered_join"), "fix.text"),
                 "{{ source('raw', 'users').render() }}");
    faulty.change = "update raw.events set _loaded_at = '2025-03-10Z' where id = 60;";
    expect_text(replayed_causes(migration_replay(faulty)), "filtered_join microbatch 286!, lookback microbatch 1");
}

Test(causes, a_window_that_spans_batches)
{
#define NUMBERED(partition) \
    "select id, occurred_at,\nrow_number() over (partition by " partition " order by id) as visit from " EVENTS
#define WITHIN_DAY NUMBERED("user_id, cast(occurred_at as date)")
    Replayed replayed =
        contrast((Migration){.legacy = MERGE WITHIN_DAY, .microbatch = KEYED WITHIN_DAY},
                 (Migration){.legacy = MERGE NUMBERED("user_id"), .microbatch = KEYED NUMBERED("user_id")},
                 "cross_batch microbatch 264");
    expect_text(json_text_at(replayed_finding(replayed, "cross_batch"), "line"), "3");
}

Test(causes, monthly_totals_in_daily_batches_get_a_longer_batch)
{
#define MONTHLY TOTALS("date_trunc('month', occurred_at)")
    Replayed replayed = contrast(
        (Migration){.legacy = BY_DAY MONTHLY,
                    .microbatch = BATCHED_BY_DAY("batch_size='month', unique_key='day'") MONTHLY},
        (Migration){.legacy = BY_DAY MONTHLY, .microbatch = KEYED_BY_DAY MONTHLY}, "cross_batch microbatch 2!");
    expect_text(json_text_at(replayed_finding(replayed, "cross_batch"), "fix.config.batch_size"), "month");
}

Test(causes, local_days_through_a_change_of_clocks)
{
#define NEW_YORK TOTALS("occurred_at at time zone 'America/New_York'")
    Replayed replayed = contrast(
        (Migration){.legacy = BY_DAY TOTALS("occurred_at"), .microbatch = KEYED_BY_DAY TOTALS("occurred_at")},
        (Migration){.legacy = BY_DAY NEW_YORK, .microbatch = KEYED_BY_DAY NEW_YORK}, "utc_boundary microbatch 22");
    const json_t *finding = replayed_finding(replayed, "utc_boundary");
    expect_text(json_text_at(finding, "evidence.zones.0"), "America/New_York");
    expect_text(json_text_at(finding, "evidence.offsets.1"), "{\"from\":\"2025-03-09\",\"offset\":\"-04:00\"}");
    expect_lacks(json_text_at(finding, "evidence.zones"), "Europe");
    expect_holds(json_text_at(finding, "fix.text"), "let lookback cover a further 4 hours");
}

/* The runs at 06:00 UTC fall at 23:00 on 8 March in Denver, and next at midnight on the 10th. */
Test(causes, a_change_of_clocks_between_two_runs_makes_no_row_late)
{
#define DENVER TOTALS("occurred_at at time zone 'America/Denver'")
    Migration migration = {.legacy = BY_DAY DENVER, .microbatch = KEYED_BY_DAY DENVER};
    expect_text(replayed_causes(migration_replay(migration)), "utc_boundary microbatch 22");
}

Test(causes, a_half_hour_zone_that_the_sql_does_not_name)
{
#define SHIFTED TOTALS("occurred_at + interval '330 minutes'")
    Replayed replayed = migration_replay((Migration){
        .change = "insert into raw.events select 1000 + n, 0, 1, at, at, null from generate_series(0, 300) as n,"
                  " lateral (select timestamptz '2025-03-06 00:01Z' + n * interval '10 minutes' as at) as t;",
        .legacy = BY_DAY SHIFTED,
        .microbatch = BATCHED_BY_DAY("batch_size='day'") SHIFTED,
        .flags = "--warehouse snowflake"});
    const json_t *finding = replayed_finding(replayed, "utc_boundary");
    expect_text(json_text_at(finding, "evidence.offset"), "+05:30");
    expect_text(json_text_at(finding, "evidence.zones"), "[\"Asia/Kolkata\",\"Asia/Colombo\"]");
    expect_lacks(replayed_causes(replayed), ",");
}

Test(causes, a_predicate_narrower_than_the_filter)
{
#define PREDICATED(days)                                                                                \
    INCREMENTAL("incremental_strategy='merge', unique_key='id', "                                       \
                "incremental_predicates=['DBT_INTERNAL_DEST.occurred_at >= current_date - " #days "']") \
    SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= current_date - 3")
    contrast((Migration){.legacy = PREDICATED(3)}, (Migration){.legacy = PREDICATED(2)}, "deduplication legacy 96!");
}

Test(causes, an_append_with_an_overlap_and_no_key)
{
#define APPEND INCREMENTAL("incremental_strategy='append'") SELECT_EVENTS
    Migration sound = {.legacy =
                           APPEND WHEN_INCREMENTAL("where occurred_at > (select max(occurred_at) from {{ this }})"),
                       .microbatch = MICROBATCH(DAILY) SELECT_EVENTS,
                       .flags = "--warehouse snowflake"};
    Migration faulty = sound;
    faulty.legacy = APPEND SINCE_MAXIMUM(0);
    contrast(sound, faulty, "deduplication legacy 8");
}

Test(causes, what_no_experiment_shows_is_unexplained)
{
    contrast(
        (Migration){0},
        (Migration){.microbatch = MICROBATCH(DAILY ", unique_key='id', post_hook=\"{% if is_incremental() %}delete "
                                                   "from {{ this }} where id = 1{% endif %}\"") SELECT_EVENTS},
        "unexplained unknown 1");
}

Test(causes, two_faults_of_one_model_raise_no_third)
{
#define RANKED                                                                                                \
    "select id, occurred_at, email, row_number() over (order by id) as rank from " EVENTS " left join " USERS \
    " using (user_id)\n"
    Replayed replayed =
        migration_replay((Migration){.change = "update raw.events set _loaded_at = '2025-03-12Z' where id = 60;",
                                     .legacy = MERGE "select * from (" RANKED ") as t\n" SINCE_MAXIMUM(2),
                                     .microbatch = KEYED RANKED,
                                     .users_config = "{event_time: created_at}"});
    const char *causes = replayed_causes(replayed);
    expect_holds(causes, "filtered_join microbatch");
    expect_holds(causes, "cross_batch microbatch");
    expect_holds(causes, "lookback legacy");
    const char *absent[] = {"begin", "stale_update", "unexplained"};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        expect_lacks(causes, absent[i]);
    }
}

Test(causes, local_days_that_a_header_sets)
{
#define HEADER "{{ config(sql_header=\"set time zone 'Asia/Tokyo';\") }}"
    Replayed replayed = migration_replay((Migration){.legacy = BY_DAY HEADER TOTALS("occurred_at"),
                                                     .microbatch = KEYED_BY_DAY HEADER TOTALS("occurred_at")});
    expect_holds(replayed_causes(replayed), "utc_boundary microbatch");
    expect_lacks(replayed_causes(replayed), ",");
    expect_holds(json_text_at(replayed_finding(replayed, "utc_boundary"), "evidence.zones"), "Asia/Tokyo");
}

Test(causes, a_column_that_only_the_rewrite_makes_volatile)
{
    Replayed replayed =
        migration_replay((Migration){.legacy = MERGE "select id, occurred_at, 0.5::float as luck from " EVENTS,
                                     .microbatch = KEYED "select id, occurred_at, random() as luck from " EVENTS});
    expect_text(replayed_causes(replayed), "~volatile_column both 0, logic both 288");
}

Test(causes, a_spine_of_dates_lets_each_batch_overwrite_the_others)
{
#define SPINE                                                                                                       \
    "select cast(d as date) as day, count(id) as events from generate_series(timestamptz '2025-03-01Z', now(), '1 " \
    "day') as d left join " EVENTS " on cast(occurred_at as date) = d group by 1"
    expect_text(
        replayed_causes(migration_replay((Migration){.legacy = BY_DAY SPINE, .microbatch = KEYED_BY_DAY SPINE})),
        "cross_batch microbatch 24");
}

Test(causes, begin_does_not_answer_for_a_window)
{
    Replayed replayed =
        migration_replay((Migration){.change = "update raw.events set occurred_at = '2025-02-20Z' where id = 0;",
                                     .legacy = MERGE NUMBERED("user_id"),
                                     .microbatch = KEYED NUMBERED("user_id")});
    /* The old row, and the three of its user on the first day, which one long batch would number alike. */
    expect_text(replayed_causes(replayed), "cross_batch microbatch 264, begin microbatch 7");
}

Test(causes, monthly_totals_of_one_january_get_monthly_batches)
{
#define BY_MONTH "select date_trunc('month', occurred_at) as month, count(*) as events from " EVENTS " group by 1"
    Replayed replayed = migration_replay((Migration){
        .change = "update raw.events set occurred_at = occurred_at - interval '2 months', "
                  "_loaded_at = _loaded_at - interval '2 months'",
        .legacy = INCREMENTAL("unique_key='month'") BY_MONTH,
        .microbatch =
            MICROBATCH("unique_key='month', event_time='month', batch_size='day', begin='2025-01-01'") BY_MONTH,
        .flags = "--from 2025-01-05T06:00 --to 2025-01-13T06:00"});
    expect_holds(json_text_at(replayed_finding(replayed, "cross_batch"), "fix"), "Set batch_size='month'");
}

Test(causes, a_hook_that_one_version_alone_has_is_not_taken_for_another_query)
{
    Replayed replayed = migration_replay(
        (Migration){.microbatch = MICROBATCH(DAILY ", unique_key='id', post_hook='delete from {{ this }} where id = 7'")
                        SELECT_EVENTS});
    expect_holds(json_text_at(replayed_finding(replayed, "logic"), "message"), "the same query, but different hooks");
}

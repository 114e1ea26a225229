/* The price of a replay, its limits, and the cost of the migration. */
#include "tests/support/migration.h"

#define TOTALS \
    "select date_trunc('day', occurred_at) as occurred_at, sum(amount) as amount from " EVENTS " group by 1\n"
#define REBUILT "{{ config(materialized='table') }}\n"
#define HOOKED(config) MICROBATCH(config ", pre_hook='select 1', post_hook='delete from {{ this }} where id < 0'")
#define MANY_USERS \
    "insert into raw.users select n, 'x', '2025-02-01Z', '2025-02-01Z' from generate_series(3, 30000) as n; analyze;"

static int64_t number_at(Replayed replayed, const char *path)
{
    const json_t *value = json_at(replayed.model, path);
    cr_assert(json_is_integer(value), "%s: %s", path, replayed.outcome.err);
    return json_integer_value(value);
}

static Replayed replay_with(Migration migration, const char *flags)
{
    migration.flags = arena_printf(test_arena(), "%s %s", migration.flags ? migration.flags : "", flags);
    return migration_replay(migration);
}

static Replayed replay_within(Migration migration, int64_t statements)
{
    return replay_with(migration, arena_printf(test_arena(), "--max-statements %lld", (long long)statements));
}

static int64_t price_of(Migration migration)
{
    return number_at(replay_with(migration, "--dry-run"), "replay.price.statements");
}

Test(price, a_pass_stays_within_its_price_and_near_it)
{
    const Migration migrations[] = {
        {0},
        {.flags = "--from 2025-03-02"},
        {.flags = "--cutover 2025-03-08"},
        {.flags = "--no-shortcuts"},
        {.flags = "--warehouse snowflake"},
        {.microbatch = HOOKED(DAILY ", unique_key='id'") SELECT_EVENTS},
        {.microbatch = MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id', "
                                  "lookback=30") SELECT_EVENTS},
        {.legacy = REBUILT TOTALS, .microbatch = MICROBATCH(DAILY ", unique_key='occurred_at'") TOTALS},
    };
    for (size_t i = 0; i < COUNT_OF(migrations); i++) {
        int64_t price = price_of(migrations[i]);
        Replayed replayed = replay_within(migrations[i], price);
        int64_t sent = number_at(replayed, "replay.statements_sent");
        cr_expect_eq(replayed.outcome.status, 0, "%zu: %s", i, replayed.outcome.err);
        cr_expect(sent <= price && price <= 2 * sent + 100, "%zu: priced %lld, sent %lld", i, (long long)price,
                  (long long)sent);
    }
}

Test(price, a_dry_run_gives_the_ceiling_and_the_engines_estimate)
{
    Migration migration = {.change = ONE_LATE_ROW "analyze;"};
    Replayed priced = replay_with(migration, "--dry-run");
    expect_text(json_text_at(priced.model, "replay.price.basis"), "plan");
    cr_expect_gt(number_at(priced, "replay.price.rows_read"), 144);
    expect_holds(priced.outcome.out, "A pass takes about");
    cr_expect_leq(number_at(migration_replay(migration), "replay.statements_sent"),
                  number_at(priced, "replay.price.statements") + number_at(priced, "replay.price.diagnosis_ceiling"));
}

Test(price, a_plan_that_is_over_is_refused_before_anything_is_built)
{
    Migration migration = {.change = "analyze;"};
    expect_refusal(replay_within(migration, price_of(migration) - 1), "the replay would send about",
                   "Raise --max-statements");
    expect_refusal(replay_with(migration, "--max-bytes 200kB"), "the replay would read about", "Raise --max-bytes");
    expect_refusal(replay_with(migration, "--dry-run --max-statements 10"), "would send about", "--max-statements");
    cr_expect_eq(replay_with(migration, "--max-bytes 1GB").outcome.status, 0);
}

Test(price, meta_sets_the_limits)
{
    Migration migration = {.microbatch = MICROBATCH(DAILY ", unique_key='id', meta={'batchproof': "
                                                          "{'max_statements': 10}}") SELECT_EVENTS};
    expect_refusal(migration_replay(migration), "limit of 10 statements", "--max-statements");
    cr_expect_eq(replay_within(migration, 5000).outcome.status, 0);
}

/* Wherever the limit falls, each differing row has a true cause or none, and the model fails. */
Test(price, a_diagnosis_that_would_go_over_stops_and_keeps_the_verdict)
{
    Migration migration = {.change =
                               ONE_LATE_ROW "update raw.events set _loaded_at = '2025-03-12 01:00Z' where id = 90;"
                                            "update raw.events set occurred_at = null where id = 3;"};
    int64_t price = price_of(migration);
    int64_t needed = number_at(migration_replay(migration), "replay.statements_sent");
    cr_assert_gt(needed, price);
    int stopped = 0;
    for (int64_t limit = price; limit < needed + 60; limit += (needed + 60 - price) / 8) {
        Replayed replayed = replay_within(migration, limit);
        const json_t *findings = json_at(replayed.model, "findings");
        int64_t rows = 0;
        for (size_t i = 0; i < json_array_size(findings); i++) {
            const json_t *finding = json_array_get(findings, i);
            if (text_equal(json_text_at(finding, "severity"), "error")) {
                expect_holds("lookback null_event_time unexplained", json_text_at(finding, "code"));
                rows += json_integer_value(json_at(finding, "rows"));
            }
        }
        cr_expect_eq(replayed.outcome.status, 1);
        cr_expect_eq(rows, 3);
        cr_expect_leq(number_at(replayed, "replay.statements_sent"), limit);
        expect_text(test_select(replayed.url, SCRATCH_TABLES), "0");
        stopped += strstr(json_text_at(replayed.model, "notes"), "The comparison itself is complete") != NULL;
    }
    cr_expect_gt(stopped, 0);
}

Test(price, an_accepted_cause_that_was_not_reached_is_no_pass)
{
    Migration migration = {.change = ONE_LATE_ROW, .flags = "--accept lookback"};
    Replayed stopped = replay_within(migration, price_of(migration));
    cr_expect_eq(stopped.outcome.status, replayed_finding(stopped, "unexplained") ? 1 : 0);
    cr_expect_eq(migration_replay(migration).outcome.status, 0);
}

Test(cost, each_version_and_the_first_build_are_reported)
{
    Replayed replayed = migration_replay((Migration){0});
    expect_text(json_text_at(replayed.model, "replay.cost.run"), "2025-03-12T06:00:00Z");
    expect_text(json_text_at(replayed.model, "replay.cost.basis"), "measured");
    /* 11 March and the first three rows of the 12th; and for the legacy model, five days and a row. */
    cr_expect_eq(number_at(replayed, "replay.cost.microbatch.rows_written"), 15);
    cr_expect_eq(number_at(replayed, "replay.cost.legacy.rows_written"), 61);
    cr_expect_eq(number_at(replayed, "replay.cost.microbatch.batches"), 2);
    cr_expect_geq(number_at(replayed, "replay.cost.microbatch.rows_read"), INT64_C(2) * 144);
    expect_text(json_text_at(replayed.model, "replay.cost.microbatch.read_is_estimate"), "false");
    cr_expect_eq(number_at(replayed, "replay.cost.first_build.batches"), 13);
    cr_expect_eq(number_at(replayed, "replay.cost.first_build.rows_written"), 144);
    expect_text(json_text_at(replayed.model, "replay.cost.first_build.read_is_estimate"), "true");
    cr_expect_null(replayed_finding(replayed, "cost"));
}

Test(cost, a_rewrite_that_reads_several_times_more_is_warned_of_with_its_input)
{
#define JOINED \
    "select id, email, occurred_at from (select * from " EVENTS ") as e join " USERS " as u using (user_id)\n"
    Replayed replayed =
        migration_replay((Migration){.change = MANY_USERS,
                                     .legacy = MERGE JOINED SINCE_MAXIMUM(4),
                                     .microbatch = MICROBATCH(DAILY ", unique_key='id', lookback=5") JOINED});
    const json_t *warning = replayed_finding(replayed, "cost");
    cr_expect_eq(replayed.outcome.status, 0);
    expect_text(json_text_at(warning, "evidence.input"), "raw.users");
    expect_holds(json_text_at(warning, "fix.text"), "give it an event_time");
}

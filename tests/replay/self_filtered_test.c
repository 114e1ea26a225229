/* A model that reads its input with .render(), and cuts it to model.batch by itself, is the model that dbt cuts. */
#include "tests/support/drilled.h"
#include "tests/support/production.h"

#define IN_BATCH(column)                                                                                  \
    "{% if model.batch %} where " column " >= '{{ model.batch.event_time_start }}' and " column " < '{{ " \
    "model.batch.event_time_end }}' {% endif %}"
#define OWN_CUT "(select * from {{ source('raw', 'events').render() }} " IN_BATCH("occurred_at") ") as e"
#define DBTS_CUT "(select * from " EVENTS ") as e"
#define ROWS_FROM(input) "select id, user_id, amount, occurred_at from " input
#define DAYS_FROM(input) "select cast(occurred_at as date) as day, count(*) as n from " input
#define BY_DAY MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', unique_key='day'")
#define OLD_TOTALS                  \
    INCREMENTAL("unique_key='day'") \
    DAYS_FROM(EVENTS) WHEN_INCREMENTAL("where occurred_at >= current_date - 5") "group by 1"
#define JOINED_TO(input)                                                                                          \
    "select e.id, u.user_id, e.amount, e.occurred_at from {{ source('raw', 'users').render() }} as u join " input \
    " using (user_id)"

Test(self_filtered, gets_the_same_causes_and_proven_fix)
{
    const struct {
        const char *legacy, *own, *dbts, *change, *flags;
    } cases[] = {
        {NULL, KEYED ROWS_FROM(OWN_CUT), KEYED ROWS_FROM(DBTS_CUT), ONE_LATE_ROW, NULL},
        {NULL, KEYED ROWS_FROM(OWN_CUT), KEYED ROWS_FROM(DBTS_CUT), ONE_LATE_ROW, "--warehouse snowflake"},
        {NULL, KEYED JOINED_TO(OWN_CUT), KEYED JOINED_TO(DBTS_CUT), ONE_LATE_ROW, NULL},
        {OLD_TOTALS, BY_DAY DAYS_FROM(OWN_CUT) " group by 1", BY_DAY DAYS_FROM(DBTS_CUT) " group by 1", ONE_LATE_ROW,
         NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Migration migration = {cases[i].change, cases[i].legacy, cases[i].dbts, .flags = cases[i].flags};
        Replayed expected = migration_replay(migration);
        migration.microbatch = cases[i].own;
        Replayed replayed = migration_replay(migration);
        expect_holds(replayed_causes(replayed), "lookback microbatch");
        expect_text(replayed_causes(replayed), replayed_causes(expected));
        expect_text(json_text_at(replayed_finding(replayed, "lookback"), "fix"),
                    json_text_at(replayed_finding(expected, "lookback"), "fix"));
    }
}

Test(self_filtered, is_drilled_where_its_input_has_no_load_time)
{
    expect_drilled_short(migration_replay((Migration){.microbatch = KEYED ROWS_FROM(OWN_CUT), .events_config = "{}"}),
                         "raw.events");
}

Test(self_filtered, survives_the_same_drills)
{
    Exercise exercise = {.legacy = MERGE ROWS FROM_NEWEST(3), .microbatch = LOOKING_BACK(1) ROWS};
    const char *expected = drilled_figures(exercise_fct(ENGINE_POSTGRES, exercise));
    exercise.microbatch = LOOKING_BACK(1) "select id, amount, occurred_at from " OWN_CUT;
    expect_text(drilled_figures(exercise_fct(ENGINE_POSTGRES, exercise)), expected);
}

Test(self_filtered, is_verified_and_repaired_by_its_batches)
{
    production_prepare(BUILD_FCT HOLE_IN("fct") "delete from raw.events where " DAYS("01", "02"),
                       KEYED ROWS_FROM(OWN_CUT));
    Replayed verified = production_verify("");
    expect_text(verified_causes(verified), "missed_runs 24, built_early 8, source_expired 12");
    expect_text(repair_commands(verified.outcome), BACKFILL("fct", "04", "07"));
}

Test(self_filtered, by_another_column_is_not_said_to_read_everything)
{
    Replayed replayed =
        migration_replay((Migration){.change = "update raw.events set _loaded_at = occurred_at + interval '3 hours'",
                                     .legacy = OLD_TOTALS,
                                     .microbatch = BY_DAY DAYS_FROM(EVENTS) IN_BATCH("_loaded_at") " group by 1",
                                     .events_config = "{loaded_at_field: _loaded_at}"});
    const char *message = json_text_at(replayed_finding(replayed, "unfiltered_upstream"), "message");
    expect_holds(message, "rows outside their own window, though it uses model.batch");
    expect_lacks(message, "all of it");
}

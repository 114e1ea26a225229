/* What each drill finds, for models whose limits are known. */
#include "tests/support/drilled.h"

#define REBUILT "{{ config(materialized='table') }}\n"
#define APPENDED INCREMENTAL("incremental_strategy='append'")
#define WITH_LOAD_TIME "select id, amount, occurred_at, _loaded_at from " EVENTS "\n"
#define BY_DAY(config) INCREMENTAL("unique_key='day', " config)
#define TOTALS(filter) "select day, sum(share) as share from (select * from " EVENTS " " filter ") as e group by day\n"
#define DAYS_BATCHED(lookback)                                                                           \
    BY_DAY("incremental_strategy='microbatch', event_time='day', batch_size='day', begin='2025-03-01', " \
           "lookback=" #lookback)

static const char *figures(Engine engine, const char *only, const char *legacy, const char *microbatch)
{
    return drilled_figures(exercise_fct(
        engine, (Exercise){.command = arena_printf(test_arena(), "drill --only %s", only), legacy, microbatch}));
}

static size_t plays_of(Replayed replayed, const char *version)
{
    const json_t *plays = json_at(replayed.model, "drills.0.evidence.plays");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(plays); i++) {
        count += text_equal(json_text_at(json_array_get(plays, i), "version"), version);
    }
    return count;
}

TestBothEngines(drills, all_seven_make_one_table)
{
    Replayed replayed = exercise_fct(engine, (Exercise){.command = "drill --markdown report.md --html report.html",
                                                        MERGE ROWS FROM_NEWEST(3),
                                                        LOOKING_BACK(1) ROWS});
    cr_expect_eq(replayed.outcome.status, 0);
    expect_text(json_text_at(replayed.model, "verdict"), "drilled");
    expect_text(drilled_figures(replayed),
                arena_printf(test_arena(),
                             "late 4/1, run_hour 24 from 0/24 from 0, outage 13+/1, failed_batch true/false, "
                             "rerun true/true, resent false/false, deleted 0/%d",
                             engine == ENGINE_SQLITE));
    expect_text(replayed_causes(replayed),
                "~drill.late microbatch 0!, ~drill.outage microbatch 0!, ~drill.failed_batch microbatch 0!");
    expect_text(json_text_at(replayed.model, "drills.0.unit"), "day");
    expect_text(json_text_at(replayed_finding(replayed, "drill.late"), "fix.config"), "{\"lookback\":4}");
    expect_holds(replayed.outcome.out, "Late rows: the old model survives 4 days, the rewrite only 1 day.");
    expect_holds(test_read("report.md"), "| late rows | 4 days | 1 day | set lookback=4 |");
    expect_holds(text_replace(test_arena(), test_read("report.html"), "\n", ""), "<td>4 days</td><td>1 day</td>");
    expect_text(
        test_select(replayed.url, engine == ENGINE_SQLITE ? "select count(*) - 1 from sqlite_master" : SCRATCH_TABLES),
        "0");
}

TestBothEngines(drills, late_finds_each_kind_of_filter)
{
    expect_text(figures(engine, "late", MERGE ROWS FROM_TODAY(2), LOOKING_BACK(5) ROWS), "late 2/5");
    expect_text(
        figures(engine, "late --schedule 0~6~*~*~*", MERGE ROWS ABOVE_NEWEST("occurred_at"), LOOKING_BACK(0) ROWS),
        "late 0/0");
    expect_text(figures(engine, "late", REBUILT ROWS, LOOKING_BACK(2) ROWS), "late 13+/2");
    expect_text(figures(engine, "late", APPENDED ROWS WHEN_INCREMENTAL("where id not in (select id from {{ this }})"),
                        LOOKING_BACK(2) ROWS),
                "late 13+/2");
}

TestBothEngines(drills, a_late_row_shows_its_later_load_time_and_is_the_same_row)
{
    expect_text(
        figures(engine, "late", MERGE WITH_LOAD_TIME ABOVE_NEWEST("_loaded_at"), LOOKING_BACK(2) WITH_LOAD_TIME),
        "late 13+/2");
}

TestBothEngines(drills, a_limit_that_no_filter_tells_is_found_by_search)
{
    Replayed replayed = exercise_fct(
        engine, (Exercise){.command = "drill --only late --from 2025-03-02T06:00 --to 2025-03-20T06:00",
                           MERGE ROWS WHEN_INCREMENTAL("where id > (select max(id) from {{ this }}) - 24 * 9"),
                           LOOKING_BACK(12) ROWS});
    expect_text(drilled_figures(replayed), "late 10/12");
    cr_expect_leq(plays_of(replayed, "legacy"), 6);
    cr_expect_eq(plays_of(replayed, "microbatch"), 2);
}

TestBothEngines(drills, what_a_version_gets_wrong_anyway_neither_fakes_nor_hides_a_loss)
{
#define STAMPED "select id, amount, occurred_at, current_date as built_on, random() as luck from " EVENTS "\n"
#define RANKED \
    "select id, occurred_at, row_number() over (order by id) + 1000 * count(*) over () as place from " EVENTS "\n"
    expect_text(figures(engine, "late", MERGE STAMPED FROM_NEWEST(3), LOOKING_BACK(2) STAMPED), "late 4/2");
    expect_text(figures(engine, "late", REBUILT RANKED, LOOKING_BACK(2) RANKED), "late 13+/2");
#define LABELLED "select id, occurred_at, '{{ model.batch.id if model.batch }}' as label from " EVENTS "\n"
    expect_text(figures(engine, "late", REBUILT LABELLED, LOOKING_BACK(2) LABELLED), "late 13+/2");
    Exercise flawed = {
        .command = "drill --only late --only outage",
        MERGE ROWS FROM_NEWEST(3),
        MICROBATCH("event_time='occurred_at', batch_size='day', begin='2025-03-04', unique_key='id', lookback=2") ROWS,
        .change = "update RAW.events set occurred_at = null where id % 50 = 7;"};
    expect_text(drilled_figures(exercise_fct(engine, flawed)), "late 4/2, outage 13+/2");
}

TestBothEngines(drills, totals_of_floats_lose_a_part_of_a_day)
{
    Exercise totals = {.command = "drill --only late --schedule 0~6~*~*~*",
                       BY_DAY("") TOTALS(WHEN_INCREMENTAL("where day not in (select day from {{ this }})")),
                       DAYS_BATCHED(2) TOTALS(""),
                       .events_config = "{event_time: day}"};
    expect_text(drilled_figures(exercise_fct(engine, totals)), "late 0/2");
}

Test(drills, the_order_of_a_float_sum_is_no_loss)
{
#define SHUFFLED_TOTALS "select day, sum(share order by random()) as share from " EVENTS " group by day\n"
    Exercise totals = {.command = "drill --only late --only rerun",
                       REBUILT SHUFFLED_TOTALS,
                       DAYS_BATCHED(3) SHUFFLED_TOTALS,
                       .events_config = "{event_time: day}"};
    expect_text(drilled_figures(exercise_fct(ENGINE_POSTGRES, totals)), "late 12+/3, rerun true/true");
}

TestBothEngines(drills, rows_that_reach_no_table_are_not_survived)
{
#define EARLY_ROWS ROWS "where id < 30\n"
    Replayed replayed = exercise_fct(engine, (Exercise){.command = NULL, MERGE EARLY_ROWS, LOOKING_BACK(1) EARLY_ROWS});
    cr_expect_eq(replayed.outcome.status, 2);
    expect_holds(replayed.outcome.err, "nothing could be drilled");
    for (int i = 0; i < 7; i++) {
        expect_text(json_text_at(replayed.model, arena_printf(test_arena(), "drills.%d.microbatch", i)), "null");
    }
    expect_holds(replayed.outcome.out, "Not drilled (late rows): the rows of raw.events that were tried do not reach");
}

TestBothEngines(drills, run_hour_finds_when_the_nightly_load_is_there)
{
    const char *night =
        engine == ENGINE_SQLITE ? "datetime(day, '+27 hours', '+30 minutes')" : "day + interval '27.5 hours'";
    Replayed replayed = exercise_fct(
        engine, (Exercise){.command = "drill --only run_hour",
                           MERGE ROWS FROM_NEWEST(3),
                           LOOKING_BACK(1) ROWS,
                           .change = arena_printf(test_arena(), "update RAW.events set _loaded_at = %s;", night)});
    expect_text(drilled_figures(replayed), "run_hour 24 from 0/20 from 4");
    expect_holds(replayed.outcome.out, "04:00 to 23:00 UTC");
    expect_text(replayed_causes(replayed), "~drill.run_hour microbatch 0!");
    expect_text(json_text_at(replayed_finding(replayed, "drill.run_hour"), "fix.config.lookback"), "2");
}

Test(drills, run_hour_tells_of_rows_that_every_hour_loses)
{
    Replayed replayed = exercise_fct(
        ENGINE_SQLITE,
        (Exercise){.command = "drill --only run_hour",
                   MERGE ROWS FROM_NEWEST(5),
                   LOOKING_BACK(1) ROWS,
                   .change =
                       "update events set _loaded_at = datetime(occurred_at, '+3 days') where id in (300, 301);"});
    expect_text(drilled_figures(replayed), "run_hour 24 from 0/24 from 0");
    expect_text(json_text_at(replayed.model, "drills.0.left_out"),
                "even at 23:00 the rewrite gets 2 rows wrong, so those rows are not counted here");
}

Test(drills, a_job_that_would_run_before_the_load_is_drilled_after_it)
{
    Replayed replayed =
        exercise_fct(ENGINE_POSTGRES,
                     (Exercise){"drill --only late --only failed_batch", MERGE ROWS FROM_TODAY(3), LOOKING_BACK(1) ROWS,
                                .change = "update raw.events set _loaded_at = day + interval '27.5 hours';"});
    expect_text(drilled_figures(replayed), "late 3/1, failed_batch true/false");
    expect_holds(json_text_at(replayed.model, "drills.0.left_out"), "at the end of the day");
}

TestBothEngines(drills, outage_finds_a_window_on_the_clock)
{
    Replayed replayed = exercise_fct(
        engine, (Exercise){.command = "drill --only outage", MERGE ROWS FROM_TODAY(5), LOOKING_BACK(2) ROWS});
    expect_text(drilled_figures(replayed), "outage 5/2");
    expect_text(replayed_causes(replayed), "~drill.outage microbatch 0!");
    expect_text(json_text_at(replayed_finding(replayed, "drill.outage"), "fix.config.lookback"), "5");
}

TestBothEngines(drills, a_pause_that_saves_a_late_row_is_no_loss)
{
    Exercise exercise = {.command = "drill --only outage --from 2025-03-05T06:00 --to 2025-03-13T06:00",
                         MERGE ROWS ABOVE_NEWEST("occurred_at"),
                         LOOKING_BACK(3) ROWS,
                         .change = "update RAW.events set _loaded_at = '2025-03-09 12:00:00' where id = 150;"};
    expect_text(drilled_figures(exercise_fct(engine, exercise)), "outage 8+/3");
}

TestBothEngines(drills, a_failed_batch_heals_by_a_lookback_or_a_retry)
{
    Replayed replayed = exercise_fct(
        engine, (Exercise){.command = "drill --only failed_batch", MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(1) ROWS});
    expect_text(drilled_figures(replayed), "failed_batch true/false");
    expect_text(json_text_at(replayed.model, "drills.0.evidence.microbatch_with_retry"), "true");
    expect_text(json_text_at(replayed_finding(replayed, "drill.failed_batch"), "fix.config.lookback"), "2");
    expect_text(figures(engine, "failed_batch", MERGE ROWS FROM_TODAY(1), LOOKING_BACK(2) ROWS),
                "failed_batch false/true");
}

Test(drills, on_snowflake_a_failed_batch_without_a_key_stays_empty)
{
    Replayed replayed = exercise_fct(ENGINE_SQLITE, (Exercise){.command = "drill --only failed_batch",
                                                               MERGE ROWS FROM_NEWEST(3),
                                                               MICROBATCH(DAILY ", lookback=3") ROWS});
    expect_text(drilled_figures(replayed), "failed_batch true/false");
    expect_text(json_text_at(replayed.model, "drills.0.evidence.plays.0.rows_harmed"), "24");
    expect_holds(json_text_at(replayed_finding(replayed, "drill.failed_batch"), "fix.text"), "dbt retry");
}

TestBothEngines(drills, the_child_of_a_failed_model_is_skipped)
{
    Exercise chain = {.command = "drill --only failed_batch",
                      MERGE ROWS_OF("stg") FROM_NEWEST(3),
                      LOOKING_BACK(1) ROWS_OF("stg"),
                      {"stg", TIMED_MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(3) ROWS}};
    const json_t *plays = json_at(exercise_fct(engine, chain).model, "drills.0.evidence.plays");
    expect_text(json_text_at(plays, "6.trouble"), "the second batch of stg fails");
    expect_text(json_text_at(plays, "6.rows_harmed"), "23"); /* stg itself loses nothing by it */
    expect_text(json_text_at(plays, "7.trouble"), "the second batch of stg fails, then dbt retry");
    expect_text(json_text_at(plays, "7.rows_harmed"), "0");
}

TestBothEngines(drills, rerun_finds_a_write_that_repeats_rows)
{
#define FROM_MAXIMUM WHEN_INCREMENTAL("where occurred_at >= (select max(occurred_at) from {{ this }})")
#define WITHOUT_KEYS "select nullif(id, id) as id, amount, occurred_at from " EVENTS "\n"
    expect_text(figures(engine, "rerun", APPENDED ROWS FROM_MAXIMUM, LOOKING_BACK(1) ROWS), "rerun false/true");
    Replayed replayed = exercise_fct(engine, (Exercise){.command = "drill --only rerun --warehouse postgres",
                                                        APPENDED WITHOUT_KEYS ABOVE_NEWEST("occurred_at"),
                                                        LOOKING_BACK(1) WITHOUT_KEYS});
    expect_text(drilled_figures(replayed), "rerun true/false");
    expect_text(replayed_causes(replayed), "~drill.rerun microbatch 0");
}

TestBothEngines(drills, a_resent_row_stands_once_where_a_key_or_the_query_sees_to_it)
{
#define LATEST_DELIVERY                                                                                         \
    "select id, amount, occurred_at, _loaded_at from (select e.*, row_number() over (partition by id order by " \
    "_loaded_at desc) as place from (select * from " EVENTS ") as e) as ranked where place = 1\n"
    Exercise exercise = {.command = "drill --only resent",
                         MERGE WITH_LOAD_TIME ABOVE_NEWEST("_loaded_at"),
                         LOOKING_BACK(1) WITH_LOAD_TIME};
    Replayed replayed = exercise_fct(engine, exercise);
    expect_text(drilled_figures(replayed), "resent true/false");
    expect_text(replayed_causes(replayed), "~drill.resent microbatch 0");
    expect_holds(replayed.outcome.out, engine == ENGINE_SQLITE ? "counted twice" : "the run fails");
    exercise.microbatch = LOOKING_BACK(1) LATEST_DELIVERY;
    expect_text(drilled_figures(exercise_fct(engine, exercise)), "resent true/true");
}

TestBothEngines(drills, a_deleted_row_goes_while_its_day_is_written_again)
{
#define DATED "select id, day, occurred_at from " EVENTS "\n"
#define REPLACED_BY_DAY BY_DAY("incremental_strategy='delete+insert'") DATED FROM_TODAY(4)
    Replayed replayed = exercise_fct(
        engine,
        (Exercise){.command = "drill --only deleted --warehouse snowflake", REPLACED_BY_DAY, LOOKING_BACK(2) DATED});
    expect_text(drilled_figures(replayed), "deleted 4/2");
    expect_text(json_text_at(replayed_finding(replayed, "drill.deleted"), "fix.config.lookback"), "4");
    replayed = exercise_fct(
        engine,
        (Exercise){.command = "drill --only deleted --warehouse postgres", REPLACED_BY_DAY, LOOKING_BACK(2) DATED});
    expect_text(drilled_figures(replayed), "deleted 4/0");
    expect_text(replayed_causes(replayed), "~drill.deleted microbatch 0");
}

TestBothEngines(drills, a_child_inherits_its_parents_limit)
{
    Checked checked = exercise_run(engine, (Exercise){.command = "drill --only late --only outage --select stg+",
                                                      MERGE ROWS_OF("stg") FROM_NEWEST(5),
                                                      LOOKING_BACK(3) ROWS_OF("stg"),
                                                      {"stg", TIMED_MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(1) ROWS}});
    Replayed child = checked_model(checked, "fct");
    expect_text(drilled_figures(checked_model(checked, "stg")), "late 4/1, outage 13+/1");
    expect_text(drilled_figures(child), "late 4/1, outage 13+/1");
    expect_text(json_text_at(replayed_finding(child, "drill.late"), "fix"),
                "{\"text\":\"Set lookback=4 on stg and on "
                "fct.\",\"config\":{\"lookback\":4},\"commands\":[],\"verified\":true}");
}

TestBothEngines(drills, hourly_batches_are_counted_in_hours)
{
    Exercise hourly = {
        .command = "drill --only late --only outage --history 2d",
        MERGE ROWS FROM_NEWEST(1),
        MICROBATCH("event_time='occurred_at', batch_size='hour', begin='2025-03-01', unique_key='id', lookback=3")
            ROWS};
    Replayed replayed = exercise_fct(engine, hourly);
    expect_holds(drilled_figures(replayed), "late 26/3");
    expect_holds(drilled_figures(replayed), "+/3");
    expect_text(json_text_at(replayed.model, "drills.0.unit"), "hour");
}

Test(drills, a_fix_that_was_not_played_is_not_verified)
{
    Replayed replayed =
        exercise_fct(ENGINE_SQLITE, (Exercise){.command = "drill --only late --no-diagnose --fail-on warning",
                                               MERGE ROWS FROM_NEWEST(3),
                                               LOOKING_BACK(1) ROWS});
    cr_expect_eq(replayed.outcome.status, 1);
    expect_text(replayed_causes(replayed), "~drill.late microbatch 0");
}

Test(drills, a_dry_run_prices_them_and_builds_nothing)
{
    Exercise exercise = {.command = "drill --dry-run", MERGE ROWS FROM_NEWEST(3), LOOKING_BACK(2) ROWS};
    Replayed priced = exercise_fct(ENGINE_POSTGRES, exercise);
    expect_text(json_text_at(priced.model, "verdict"), "planned");
    cr_expect_null(json_at(priced.model, "drills"));
    exercise.command = NULL;
    json_int_t price = json_integer_value(json_at(priced.model, "replay.price.statements"));
    json_int_t sent =
        json_integer_value(json_at(exercise_fct(ENGINE_POSTGRES, exercise).model, "replay.statements_sent"));
    cr_expect(sent <= price && price <= 2 * sent, "priced %lld, sent %lld", price, sent);
}

Test(drills, the_budget_stops_them_and_names_what_is_left)
{
    int partly = 0;
    for (int limit = 60; limit < 1400; limit += 260) {
        Replayed replayed = exercise_fct(
            ENGINE_POSTGRES, (Exercise){.command = arena_printf(test_arena(), "drill --max-statements %d", limit),
                                        MERGE ROWS FROM_NEWEST(3),
                                        LOOKING_BACK(1) ROWS});
        cr_expect_eq(replayed.outcome.status, 2);
        expect_holds(replayed.outcome.err, "deleted w");
        expect_holds(replayed.outcome.err, "not drilled");
        expect_holds(json_text_at(replayed.model, "drills.6.not_drilled"), "--max-statements");
        cr_expect_leq(json_integer_value(json_at(replayed.model, "replay.statements_sent")), limit);
        expect_text(test_select(replayed.url, SCRATCH_TABLES), "0");
        const char *late = drilled_figures(replayed);
        cr_expect(text_starts_with(late, "late: ") || text_starts_with(late, "late 4/1"), "%s", late);
        partly += text_starts_with(late, "late 4/1");
    }
    cr_expect_gt(partly, 0);
}

Test(drills, a_pause_falls_on_a_day_with_rows)
{
    Replayed replayed = exercise_fct(
        ENGINE_POSTGRES, (Exercise){.command = "drill --only outage",
                                    MERGE ROWS FROM_TODAY(5),
                                    LOOKING_BACK(1) ROWS,
                                    .change = "delete from raw.events where extract(isodow from day) not in (1, 4);"});
    expect_text(drilled_figures(replayed), "outage 5/1");
    expect_text(json_text_at(replayed.model, "drills.0.advice"), "set lookback=5");
}

Test(drills, rows_with_a_date_alone_do_not_all_come_before_the_run)
{
#define DATE_ALONE "select id, day from " EVENTS "\n"
    Replayed replayed = exercise_fct(
        ENGINE_POSTGRES,
        (Exercise){.command = "drill --only outage --only failed_batch",
                   MERGE DATE_ALONE WHEN_INCREMENTAL("where day >= current_date - 3"),
                   MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', unique_key='id'") DATE_ALONE,
                   .events_config = "{event_time: day}"});
    expect_text(drilled_figures(replayed), "outage 3/1, failed_batch true/false");
    expect_text(json_text_at(replayed.model, "drills.0.advice"), "set lookback=3");
}

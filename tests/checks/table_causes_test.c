/* Each test plants a fault in two copies of one table, and names every cause that must come out, with its rows. */
#include "base/zone.h"
#include "checks/diagnose/diagnose.h"
#include "tests/support/engines.h"

enum {
    DAYS = 20,
    ROWS_A_DAY = 24,
    ROWS = DAYS * ROWS_A_DAY
};

typedef struct {
    const char *event_time; /* default: t */
    const char *key;
    const char *loaded_at;
    bool hourly;
    bool monthly;
    bool timeless;
} Flags;

static ModelReport last;

/* From 1 March 2025, a row at twenty past each hour, loaded ten minutes later. The clocks of New York change on the
 * 9th. `local` is its time in `zone`, and `local_day` that time's day. */
static Db *shop(Engine engine, const char *zone, const char *legacy, const char *microbatch)
{
    Db *db = test_engine(engine);
    Strings rows = {0};
    for (int i = 0; i < ROWS; i++) {
        Instant time = instant_of(2025, 3, 1, i, 20, 0);
        Instant local = time + zone_offset(zone, time);
        strings_addf(test_arena(), &rows, "(%d, '%s', '%s', '%s', '%s', '%s', %d)", i,
                     instant_plain(test_arena(), time), instant_date(test_arena(), time),
                     instant_plain(test_arena(), local), instant_date(test_arena(), local),
                     instant_plain(test_arena(), time + 10 * MINUTE), i % 7);
    }
    test_run(db,
             arena_printf(test_arena(),
                          "create table shop (id integer, t timestamp, utc_day date, local timestamp, local_day date, "
                          "loaded timestamp, amount integer); insert into shop values %s;"
                          "create table legacy as select %s from shop; create table microbatch as select %s from shop",
                          strings_join(test_arena(), rows, ", "), legacy, microbatch));
    return db;
}

static Db *twins(Engine engine, const char *fault)
{
    Db *db = shop(engine, "UTC", "id, t, loaded, amount", "id, t, loaded, amount");
    test_run(db, fault);
    return db;
}

/* As "code side rows, ...". */
static const char *causes(Db *db, Flags flags)
{
    Error err;
    ComparePlan plan;
    CompareOptions options = {.event_time = flags.event_time ? flags.event_time : "t",
                              .key = strings_split(test_arena(), flags.key ? flags.key : "", ',')};
    options.timeless = flags.timeless;
    options.event_time = flags.timeless ? NULL : options.event_time;
    TableSearch diagnosis = {.model = "events",
                             .period = flags.hourly    ? PERIOD_HOUR
                                       : flags.monthly ? PERIOD_MONTH
                                                       : PERIOD_DAY,
                             .now = instant_of(2026, 1, 1, 0, 0, 0),
                             .loaded_at = flags.loaded_at};
    last = (ModelReport){0};
    assert_ok(compare_plan(test_arena(), db, "legacy", "microbatch", &options, &plan, &err));
    assert_ok(compare_run(test_arena(), db, &plan, &last, &err));
    assert_ok(causes_find_in_tables(test_arena(), db, &plan, &diagnosis, &last, &err));
    Strings found = {0};
    int64_t rows = 0;
    for (size_t i = 0; i < last.findings.count; i++) {
        const Finding *finding = &last.findings.items[i];
        strings_addf(test_arena(), &found, "%s %s %d", finding->code, side_name(finding->side), (int)finding->rows);
        rows += finding->rows;
    }
    cr_expect_eq(rows, last.comparison->only_in_legacy + last.comparison->only_in_microbatch);
    return strings_join(test_arena(), found, ", ");
}

static const Finding *first(void)
{
    cr_assert(last.findings.count);
    return &last.findings.items[0];
}

static void expect_zone(const char *offset, const char *zone)
{
    cr_assert_geq(first()->facts.count, 2);
    expect_text(first()->facts.items[0].value.text, offset);
    expect_text(first()->facts.items[1].value.texts.items[0], zone);
}

TestEachEngine(table_causes, are_silent_on_equal_tables)
{
    Db *db = shop(engine, "Asia/Tokyo", "*", "*");
    expect_text(causes(db, (Flags){.key = "id", .loaded_at = "loaded"}), "");
}

TestEachEngine(table_causes, leave_changed_and_scattered_rows_unexplained)
{
    Db *db = shop(engine, "America/New_York", "*", "*");
    test_run(db,
             "update microbatch set amount = 99 where id % 50 = 7; delete from microbatch where id in (0, 49, 479)");
    expect_text(causes(db, (Flags){.event_time = "local_day", .key = "id", .loaded_at = "loaded"}),
                "unexplained unknown 23");
    expect_holds(first()->fix.text, "batchproof replay");
}

TestEachEngine(table_causes, schema)
{
    Db *db = shop(engine, "UTC", "id, t, loaded, cast(amount + 0.25 as real) as amount",
                  "id, t, cast(amount as integer) as amount");
    test_run(db, "delete from microbatch where id = 30");
    expect_text(causes(db, (Flags){0}), "schema both 958, unexplained unknown 1");
    expect_holds(first()->message, "loaded is only in the old table");
}

TestEachEngine(table_causes, null_event_time)
{
    Db *db = twins(engine, "insert into legacy values (900, null, null, 1), (901, null, null, 1)");
    expect_text(causes(db, (Flags){0}), "null_event_time microbatch 2");
    test_run(db, "insert into microbatch values (900, null, null, 1), (901, null, null, 2)");
    expect_text(causes(db, (Flags){0}), "unexplained unknown 2");
}

TestEachEngine(table_causes, utc_boundary_in_a_day_column)
{
    Db *db = shop(engine, "America/New_York", "id, t, local_day as day", "id, t, utc_day as day");
    expect_text(causes(db, (Flags){.event_time = "day"}), "utc_boundary legacy 178");
    expect_zone("-05:00 and -04:00", "America/New_York");
    test_run(db, "update microbatch set id = 1000 where id = 12");
    expect_text(causes(db, (Flags){.key = "id"}), "utc_boundary legacy 178, unexplained unknown 2");
}

TestEachEngine(table_causes, utc_boundary_in_rows_lost_past_midnight)
{
    Db *db = shop(engine, "Asia/Tokyo", "id, t, local_day", "id, t, local_day");
    test_run(db, "delete from microbatch where id % 24 >= 15");
    expect_text(causes(db, (Flags){.event_time = "local_day"}), "utc_boundary microbatch 180");
    expect_zone("+09:00", "Asia/Tokyo");
}

TestEachEngine(table_causes, utc_boundary_in_shifted_timestamps)
{
    Db *db = shop(engine, "Asia/Kathmandu", "id, local as t, amount", "id, t, amount");
    expect_text(causes(db, (Flags){0}), "utc_boundary legacy 960");
    expect_zone("+05:45", "Asia/Kathmandu");
}

TestEachEngine(table_causes, utc_boundary_through_a_change_of_clocks)
{
    Db *db =
        shop(engine, "America/Los_Angeles", "id, t, amount", "id, local as t, cast(amount + 1 as integer) as amount");
    expect_holds(causes(db, (Flags){.key = "id"}), "utc_boundary microbatch 960");
    expect_zone("-08:00 and -07:00", "America/Los_Angeles");
}

TestEachEngine(table_causes, utc_boundary_in_counts_alone)
{
    Db *db = shop(engine, "Asia/Tokyo", "id, local as t", "cast(id + 5000 as integer) as id, t");
    expect_text(causes(db, (Flags){0}), "utc_boundary legacy 960");
    expect_zone("+09:00", "Asia/Tokyo");
}

TestEachEngine(table_causes, a_few_moved_rows_are_no_utc_boundary)
{
    Db *db = shop(engine, "Asia/Tokyo", "id, t, utc_day",
                  "id, case when id in (40, 100) then local else t end as t, "
                  "case when id = 215 then local_day else utc_day end as utc_day");
    expect_text(causes(db, (Flags){.key = "id"}), "unexplained unknown 6");
}

TestEachEngine(table_causes, begin)
{
    Db *db = twins(engine, "delete from microbatch where id < 54");
    expect_text(causes(db, (Flags){0}), "begin microbatch 48, unexplained unknown 6");
    expect_text(first()->fix.config.items[0].value.text, "2025-03-01");
    expect_text(causes(db, (Flags){.hourly = true}), "begin microbatch 54");
    expect_text(causes(db, (Flags){.monthly = true}), "unexplained unknown 54");
}

TestEachEngine(table_causes, a_row_whose_key_lives_on_is_not_lost)
{
    Db *db = twins(engine, "update legacy set t = '2025-02-20 10:01:00' where id = 5");
    expect_text(causes(db, (Flags){.key = "id"}), "unexplained unknown 2");
}

TestEachEngine(table_causes, future_event_time)
{
    Db *db = twins(engine, "insert into legacy values (900, '2099-01-01', null, 1), (901, '2025-07-01', null, 1)");
    expect_text(causes(db, (Flags){0}), "future_event_time microbatch 2");
    test_run(db, "delete from legacy where id between 400 and 479");
    expect_text(causes(db, (Flags){0}), "future_event_time legacy 82");
    expect_holds(first()->message, "max()");
}

TestEachEngine(table_causes, deduplication)
{
    Db *db =
        twins(engine,
              "insert into microbatch select * from legacy where id in (3, 77);"
              "insert into microbatch values (200, '2025-03-15 10:00:00', null, 1);"
              "insert into legacy values (900, '2025-03-15 10:00:00', null, 1), (900, '2025-03-15 10:00:00', null, 1)");
    expect_text(causes(db, (Flags){0}), "deduplication microbatch 2, unexplained unknown 3");
    expect_text(causes(db, (Flags){.key = "id"}), "deduplication microbatch 3, unexplained unknown 2");
    expect_text(causes(db, (Flags){.key = "amount"}), "deduplication microbatch 2, unexplained unknown 3");
}

TestEachEngine(table_causes, missed_runs)
{
    Db *db = twins(engine, "delete from microbatch where id between 96 and 143 or id between 245 and 247 or id >= 456");
    expect_text(causes(db, (Flags){.loaded_at = "loaded"}), "missed_runs microbatch 72, unexplained unknown 3");
    cr_assert_eq(first()->fix.commands.count, 2);
    expect_text(first()->fix.commands.items[0],
                "dbt run --select events --event-time-start \"2025-03-05\" --event-time-end \"2025-03-07\"");
    expect_text(causes(db, (Flags){.hourly = true}), "missed_runs microbatch 75");
    expect_holds(first()->fix.commands.items[1], "\"2025-03-11 05:00:00\" --event-time-end \"2025-03-11 08:00:00\"");
}

TestEachEngine(table_causes, missed_runs_start_where_the_last_run_stopped)
{
    Db *db = twins(engine, "delete from microbatch where id between 78 and 119 or id = 73");
    expect_text(causes(db, (Flags){0}), "missed_runs microbatch 42, unexplained unknown 1");
    expect_holds(first()->message, "from 2025-03-04 until 2025-03-06");
}

TestEachEngine(table_causes, lookback)
{
    Db *db = twins(engine, "insert into legacy values (900, '2025-03-05 10:00:00', '2025-03-09 01:00:00', 1),"
                           "(901, '2025-03-06 10:00:00', '2025-03-08 01:00:00', 1)");
    expect_text(causes(db, (Flags){0}), "unexplained unknown 2");
    expect_text(causes(db, (Flags){.loaded_at = "loaded"}), "lookback microbatch 2");
    cr_expect_eq(first()->fix.config.items[0].value.integer, 5);
    /* Microbatch read 6 March again after row 901 had come. */
    test_run(db, "insert into legacy values (902, '2025-03-06 09:00:00', '2025-03-10 01:00:00', 1);"
                 "insert into microbatch select * from legacy where id = 902");
    expect_text(causes(db, (Flags){.loaded_at = "loaded"}), "lookback microbatch 1, unexplained unknown 1");
}

TestEachEngine(table_causes, lookback_of_the_legacy_model)
{
    Db *db = twins(engine, "insert into microbatch values (900, '2025-03-05 10:00:00', '2025-04-09 01:00:00', 1)");
    expect_text(causes(db, (Flags){.loaded_at = "loaded", .monthly = true}), "lookback legacy 1");
    expect_holds(first()->fix.text, "does not have this fault");
}

TestEachEngine(table_causes, stand_side_by_side)
{
    Db *db = twins(engine, "delete from microbatch where id < 24 or id between 96 and 119;"
                           "insert into microbatch select * from legacy where id = 300;"
                           "update microbatch set amount = 99 where id = 301;"
                           "insert into legacy values (900, null, null, 1), (901, '2099-01-01', '2025-03-09', 1),"
                           "(902, '2025-03-10 10:00:00', '2025-03-15', 1)");
    expect_text(causes(db, (Flags){.key = "id", .loaded_at = "loaded"}),
                "null_event_time microbatch 1, begin microbatch 24, future_event_time microbatch 1, "
                "deduplication microbatch 1, missed_runs microbatch 24, lookback microbatch 1, unexplained unknown 2");
}

Test(table_causes, take_infinite_times)
{
    Db *db = twins(ENGINE_POSTGRES,
                   "insert into legacy values (900, 'infinity', 'infinity', 1), (901, '-infinity', null, 1),"
                   "(902, '0044-03-15 BC', '2025-03-01', 1), (903, '2025-03-02', 'infinity', 1)");
    expect_text(causes(db, (Flags){.key = "id", .loaded_at = "loaded"}),
                "begin microbatch 2, future_event_time microbatch 1, unexplained unknown 1");
}

Test(table_causes, are_not_sought_with_no_diagnose)
{
    twins(ENGINE_SQLITE, "delete from microbatch where id < 24");
    Outcome outcome = batchproof("compare", "legacy", "microbatch", "--event-time", "t", "--no-diagnose", "--db",
                                 test_engine_url(ENGINE_SQLITE));
    cr_expect_eq(outcome.status, 1);
    expect_holds(outcome.out, "No cause was looked for for 24 rows");
}

TestEachEngine(table_causes, names_no_cause_of_time_without_an_event_time)
{
    Db *db = twins(engine,
                   "delete from microbatch where id < 48; insert into microbatch select * from legacy where id = 99");
    expect_text(causes(db, (Flags){.timeless = true, .key = "id"}),
                "deduplication microbatch 1, unexplained unknown 48");
    expect_text(causes(db, (Flags){.timeless = true, .hourly = true}),
                "deduplication microbatch 1, unexplained unknown 48");
}

TestEachEngine(table_causes, sees_a_local_day_without_an_event_time)
{
    Db *db = shop(engine, "Asia/Tokyo", "id, t, local_day as day", "id, t, utc_day as day");
    expect_text(causes(db, (Flags){.timeless = true}), "utc_boundary legacy 360");
}

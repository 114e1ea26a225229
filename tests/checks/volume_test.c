#include "base/file.h"
#include "checks/volume/volume.h"
#include "tests/support/engines.h"
#include "verdict/gate.h"

/* Ten rows an hour for two shops, from 1 January to 31 March 2025. */
#define EVENTS                                                                                          \
    "create table events as select timestamptz '2025-01-01 00:00+00' + i * interval '6 minutes' as t, " \
    "(array['north', 'south'])[1 + i % 2] as shop, 2.5 as amount from generate_series(0, 90 * 240 - 1) as i;"

#define volume(url, ...) batchproof("volume", "events", "--event-time", "t", "--json", "-", "--db", url, __VA_ARGS__)

static const char *text_at(Outcome outcome, const char *path)
{
    const char *text =
        json_string_value(json_at(test_json(outcome.out), arena_printf(test_arena(), "models.0.%s", path)));
    return text ? text : "";
}

/* Each judged period as "day rows", with ! after an anomaly. */
static const char *judged(Outcome outcome, bool anomalies_only)
{
    Strings found = {0};
    const json_t *days = json_at(test_json(outcome.out), "models.0.days");
    for (size_t i = 0; i < json_array_size(days); i++) {
        const json_t *day = json_array_get(days, i);
        bool anomaly = json_is_true(json_at(day, "anomaly"));
        if (anomaly || !anomalies_only) {
            strings_addf(test_arena(), &found, "%s %g%s", json_string_value(json_at(day, "day")),
                         json_number_value(json_at(day, "rows")), anomaly ? "!" : "");
        }
    }
    return strings_join(test_arena(), found, ", ");
}

Test(volume, judges_the_last_thirty_complete_days)
{
    Outcome outcome = volume(test_postgres(EVENTS), "--at", "2025-03-20 06:00");
    cr_expect_eq(outcome.status, 0, "%s", outcome.err);
    expect_text(text_at(outcome, "days.0.day"), "2025-02-18");
    expect_text(text_at(outcome, "days.29.day"), "2025-03-19");
    expect_text(text_at(outcome, "days.30.day"), "");
}

Test(volume, warns_of_a_young_tables_first_days_only_if_they_are_asked_for)
{
    const char *url = test_postgres(EVENTS);
    cr_expect_eq(volume(url, "--at", "2025-01-20", "--fail-on", "warning").status, 0);
    cr_expect_eq(volume(url, "--at", "2025-01-20", "--fail-on", "warning", "--from", "2025-01-10").status, 1);
}

#define BACKFILL(start, end) "dbt run --select events --event-time-start \"" start "\" --event-time-end \"" end "\""

Test(volume, builds_the_whole_of_a_hole_again)
{
    const char *url =
        test_postgres(EVENTS "delete from events where t >= '2025-02-09 23:00' and t < '2025-02-25 01:00'");
    Outcome outcome = volume(url, "--at", "2025-03-20");
    expect_text(text_at(outcome, "findings.0.message"), "2025-02-18 to 2025-02-24 have 0 rows, where about 1,680 would "
                                                        "be usual. This began earlier, with 2025-02-10.");
    expect_text(text_at(outcome, "findings.0.fix.commands.0"), BACKFILL("2025-02-09", "2025-02-26"));
    outcome = volume(url, "--at", "2025-02-20 06:00", "--delay", "3d");
    expect_text(text_at(outcome, "findings.0.fix.commands.0"), BACKFILL("2025-02-09", "2025-02-21"));
}

Test(volume, names_the_empty_days_of_a_young_table)
{
    const char *url = test_postgres(EVENTS "delete from events where t >= '2025-01-09' and t < '2025-01-12'");
    Outcome outcome = volume(url, "--at", "2025-01-26");
    cr_expect_eq(outcome.status, 1);
    expect_holds(text_at(outcome, "findings.0.message"), "2025-01-09 to 2025-01-11 have 0 rows, where about 720");
    expect_text(text_at(outcome, "findings.0.fix.commands.0"), BACKFILL("2025-01-08", "2025-01-13"));
    outcome = volume(url, "--at", "2025-01-16", "--from", "2025-01-01");
    cr_expect_eq(outcome.status, 0);
    expect_text(text_at(outcome, "findings.0.code"), "volume.empty");
    expect_text(text_at(outcome, "findings.0.severity"), "warning");
    expect_holds(text_at(outcome, "findings.1.message"), "before 2025-01-15");
}

Test(volume, fails_on_a_lasting_doubling_until_it_is_accepted)
{
    const char *url = test_postgres(EVENTS "insert into events select * from events where t >= '2025-02-01 12:00'");
    Outcome outcome = volume(url, "--at", "2025-02-18");
    cr_expect_eq(outcome.status, 1);
    expect_text(text_at(outcome, "findings.0.fix.commands.0"), BACKFILL("2025-02-01", "2025-02-18"));
    const char *known = test_write("known.json", outcome.out);
    outcome = volume(url, "--at", "2025-03-30");
    cr_expect_eq(outcome.status, 1);
    expect_holds(text_at(outcome, "findings.0.message"), "The rise lasts through 2025-03-29.");
    expect_text(text_at(outcome, "findings.0.fix.commands.0"), BACKFILL("2025-02-01", "2025-03-30"));
    cr_expect_eq(volume(url, "--at", "2025-03-30", "--accept", "2025-02-*").status, 0);
    cr_expect_eq(volume(url, "--at", "2025-03-30", "--baseline", known).status, 0);
}

Test(volume, fails_on_a_known_day_that_has_got_worse)
{
    const char *url = test_postgres(EVENTS "delete from events where t >= '2025-03-06 12:00' and t < '2025-03-07';"
                                           "insert into events select * from events where t::date = '2025-03-10'");
    const char *known = test_write("known.json", volume(url, "--at", "2025-03-12").out);
    test_select(url, "insert into events values ('2025-03-10'), ('2025-03-06')");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--baseline", known).status, 0);
    test_select(url, "delete from events where t >= '2025-03-06 01:00' and t < '2025-03-07'");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--baseline", known).status, 1);
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--baseline", known, "--accept", "2025-03-06").status, 0);
    test_select(url, "insert into events select * from events where t::date = '2025-03-10'");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--baseline", known, "--accept", "2025-03-06").status, 1);
}

Test(volume, waits_for_a_load_that_is_not_due)
{
    const char *url = test_postgres(EVENTS "delete from events where t >= '2025-03-19'");
    cr_expect_eq(volume(url, "--at", "2025-03-20 05:59", "--delay", "6h").status, 0);
    cr_expect_eq(volume(url, "--at", "2025-03-20 06:00", "--delay", "6h").status, 1);
}

Test(volume, cuts_weeks_on_the_zones_monday)
{
    const char *url =
        test_postgres(EVENTS "delete from events where t >= '2025-03-09 15:00' and t < '2025-03-16 15:00'");
    Outcome outcome =
        volume(url, "--at", "2025-03-27", "--from", "2025-03-05", "--period", "week", "--timezone", "Asia/Tokyo");
    expect_text(judged(outcome, false), "2025-03-03 1680, 2025-03-10 0!, 2025-03-17 1680");
    expect_text(text_at(outcome, "days.1.period_start"), "2025-03-09T15:00:00Z");
    expect_holds(text_at(outcome, "findings.0.message"), "The week of 2025-03-10 has 0 rows");
}

Test(volume, keeps_groups_apart_that_read_alike)
{
    const char *url = test_postgres("create table events as select date '2025-03-01' + i as t, a, b "
                                    "from generate_series(0, 17) as i, (values ('x, y', 'z'), ('x', 'y, z'), "
                                    "(null, ''), ('NULL', '')) as pairs (a, b)");
    Outcome outcome = volume(url, "--at", "2025-03-20", "--from", "2025-03-19", "--by", "a,b");
    expect_text(text_at(outcome, "days.0.group"), "'NULL', ''");
    expect_text(text_at(outcome, "days.1.group"), "x, 'y, z'");
    expect_text(text_at(outcome, "days.2.group"), "'x, y', z");
    expect_text(text_at(outcome, "days.3.group"), "NULL, ''");
    expect_text(text_at(volume(url, "--at", "2025-03-20", "--by", "a", "--by", "b"), "findings.1.message"),
                "2025-03-19 has 0 rows for a x, b 'y, z', where about 1 would be usual.");
    outcome = volume(url, "--at", "2025-03-20", "--from", "2025-03-19", "--by", "a");
    expect_text(text_at(outcome, "days.2.group"), "x, y");
    cr_expect(json_at(test_json(outcome.out), "models.0.findings.0.periods.2025-03-19 'NULL'"));
    cr_expect(json_at(test_json(outcome.out), "models.0.findings.3.periods.2025-03-19 NULL"));
}

Test(volume, lets_a_known_day_through_but_no_new_one_beside_it)
{
    const char *url = test_postgres(EVENTS "delete from events where t::date = '2025-03-06'");
    const char *known = test_write("known.json", volume(url, "--at", "2025-03-08", "--by", "shop").out);
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--by", "shop", "--baseline", known).status, 0);
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--accept", "2025-03-06").status, 0);
    test_select(url, "delete from events where t::date = '2025-03-07' and shop = 'south'");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--by", "shop", "--baseline", known).status, 1);
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--by", "shop", "--accept", "2025-03-06").status, 1);
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--accept", "2025-03-0[67]").status, 0);
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--by", "shop", "--accept", "volume.empty").status, 0);
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--max-diff", "1000").status, 2);
}

Test(volume, opens_a_report_of_the_first_release_as_a_baseline)
{
    const char *known = "tests/volume/report-0.1.0.json";
    const char *text = NULL;
    Error err;
    assert_ok(file_read(test_arena(), known, &text, &err));
    known = test_write("known.json", text);
    const char *url = test_postgres(EVENTS "delete from events where t::date = '2025-03-06'");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--baseline", known).status, 0);
    test_select(url, "delete from events where t::date = '2025-03-07'");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--baseline", known).status, 1);
}

Test(volume, takes_only_accept_from_a_models_settings)
{
    const char *url = test_postgres(EVENTS "delete from events where t::date = '2025-03-06'");
    test_write("dbt_project.yml", "name: shop\nprofile: shop\n");
    test_write("models/events.sql", "{{ config(materialized='incremental', event_time='t') }} select 1");
    test_write("models/schema.yml", "models:\n  - name: events\n    config:\n      meta:\n        batchproof:\n"
                                    "          {accept: [2025-03-06], from: 2025-03-15, where: 1 = 0}\n");
    Outcome outcome = batchproof("volume", "--db", url, "--at", "2025-03-20", "--json", "-");
    cr_expect_eq(outcome.status, 0, "%s", outcome.err);
    expect_text(judged(outcome, true), "2025-03-06 0!");
}

Test(volume, merges_the_holes_that_are_not_accepted)
{
    Db *db = test_engine(ENGINE_SQLITE);
    test_run(db, "create table days as with recursive n (i) as (select 0 union all select i + 1 from n where i < 89) "
                 "select date('2025-01-01', i || ' days') as day from n; delete from days where day in "
                 "('2025-03-03', '2025-03-06', '2025-03-12', '2025-03-20', '2025-03-21')");
    VolumeOptions options = {.table = "days",
                             .event_time = "day",
                             .period = INTERVAL_DAY,
                             .from = NO_INSTANT,
                             .now = instant_of(2025, 3, 31, 0, 0, 0),
                             .sensitivity = 1,
                             .model = "days",
                             .batch_size = PERIOD_DAY};
    Error err;
    ModelReport model = {.name = "days"};
    assert_ok(volume_run(test_arena(), db, &options, &model, &err));
    gate_apply(test_arena(), &(Gate){.accepted_codes = strings_split(test_arena(), "2025-03-12,2025-03-20", ',')},
               &model);
    Windows windows = volume_repair_windows(test_arena(), &model);
    cr_assert_eq(windows.count, 2);
    cr_expect(
        window_equal(windows.items[0], (Window){instant_of(2025, 3, 2, 0, 0, 0), instant_of(2025, 3, 8, 0, 0, 0)}));
    cr_expect(
        window_equal(windows.items[1], (Window){instant_of(2025, 3, 19, 0, 0, 0), instant_of(2025, 3, 23, 0, 0, 0)}));
}

Test(volume, says_that_quarter_ends_need_a_longer_period)
{
    const char *url = test_postgres("create table events as select (date '2023-01-01' + q * interval '3 months')::date "
                                    "- 1 as t from generate_series(0, 8) as q, generate_series(1, 100)");
    Outcome outcome = volume(url, "--at", "2025-03-20");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "--period month");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--period", "month").status, 0);
    expect_text(judged(volume(url, "--at", "2025-04-02", "--period", "month"), true), "2025-03-01 0!");
}

Test(volume, flags_empty_thin_and_doubled_days_with_their_backfill)
{
    const char *url = test_postgres(EVENTS "delete from events where t >= '2025-03-10' and t < '2025-03-12 12:00';"
                                           "insert into events select * from events where t::date = '2025-03-15'");
    Outcome outcome = volume(url, "--at", "2025-03-20", "--from", "2025-03-01");
    cr_expect_eq(outcome.status, 1);
    expect_text(judged(outcome, true), "2025-03-10 0!, 2025-03-11 0!, 2025-03-12 120!, 2025-03-15 480!");
    expect_text(text_at(outcome, "findings.0.code"), "volume.empty");
    expect_text(text_at(outcome, "findings.1.code"), "volume.low");
    expect_text(text_at(outcome, "findings.2.code"), "volume.high");
    expect_text(text_at(outcome, "findings.0.fix.commands.0"),
                "dbt run --select events --event-time-start \"2025-03-09\" --event-time-end \"2025-03-14\"");
}

Test(volume, sums_a_column_for_each_group)
{
    const char *url =
        test_postgres(EVENTS "update events set amount = 1 where shop = 'south' and t::date = '2025-03-19';"
                             "insert into events values ('2025-03-17', null, 1)");
    Outcome outcome = volume(url, "--at", "2025-03-20", "--from", "2025-03-18", "--sum", "amount", "--by", "shop");
    expect_text(judged(outcome, false), "2025-03-18 300, 2025-03-19 300, 2025-03-18 300, 2025-03-19 120!");
    expect_text(text_at(outcome, "days.3.group"), "south");
    expect_text(text_at(outcome, "findings.1.code"), "volume.short_history");
    cr_expect_eq(volume(url, "--at", "2025-03-20", "--sum", "amount", "--where", "shop = 'north'").status, 0);
}

Test(volume, cuts_days_in_a_zone_through_a_change_of_clocks)
{
    const char *url =
        test_postgres(EVENTS "delete from events where t >= '2025-03-10 04:00' and t < '2025-03-11 04:00'");
    Outcome outcome = volume(url, "--at", "2025-03-12 03:00", "--from", "2025-03-08", "--timezone", "america/new_york");
    expect_text(judged(outcome, false), "2025-03-08 240, 2025-03-09 230, 2025-03-10 0!");
    expect_text(text_at(outcome, "days.2.period_start"), "2025-03-10T04:00:00Z");
    expect_holds(text_at(outcome, "findings.0.fix.commands.0"), "\"2025-03-09\" --event-time-end \"2025-03-13\"");
}

Test(volume, keeps_hours_to_the_local_clock)
{
    const char *url =
        test_postgres(EVENTS "delete from events where extract(hour from t at time zone 'America/New_York') "
                             "not between 9 and 16 or date_trunc('hour', t) = '2025-03-11 15:00'");
    Outcome outcome =
        volume(url, "--at", "2025-03-13", "--from", "2025-03-08", "--period", "hour", "--timezone", "America/New_York");
    expect_text(judged(outcome, true), "2025-03-11 0!");
    expect_holds(text_at(outcome, "findings.0.message"), "2025-03-11 11:00 has 0 rows");
}

Test(volume, allows_for_the_length_of_a_month)
{
    const char *url = test_postgres("create table events as select date '2024-01-01' + i / 50 as t "
                                    "from generate_series(0, 50 * 470 - 1) as i");
    Outcome outcome = volume(url, "--at", "2025-05-02", "--from", "2025-02-01", "--period", "month");
    expect_text(judged(outcome, false), "2025-02-01 1400, 2025-03-01 1550, 2025-04-01 700!");
}

TestEachEngine(volume, takes_a_date_as_written_in_any_zone)
{
    Db *db = test_engine(engine);
    Strings rows = {0};
    for (int day = 1; day <= 40; day++) {
        strings_addf(test_arena(), &rows, "('%s', 'a', %d)",
                     instant_date(test_arena(), instant_of(2025, 1, day, 0, 0, 0)), day == 39 ? 400 : 1000);
    }
    test_run(db, arena_printf(test_arena(),
                              "create table totals (day date, shop text, n integer); insert into totals values %s",
                              strings_join(test_arena(), rows, ", ")));
    Error err;
    ModelReport model = {0};
    VolumeOptions options = {.table = "totals",
                             .event_time = "day",
                             .sum = "n",
                             .by = strings_split(test_arena(), "shop", ','),
                             .zone = "America/Denver",
                             .period = INTERVAL_DAY,
                             .now = instant_of(2025, 2, 10, 12, 0, 0),
                             .from = NO_INSTANT,
                             .sensitivity = 1,
                             .model = "totals",
                             .batch_size = PERIOD_DAY};
    assert_ok(volume_run(test_arena(), db, &options, &model, &err));
    cr_assert_eq(model.findings.count, 1);
    expect_text(model.findings.items[0].message,
                "2025-02-08 has 400 in n for shop a, where about 1,000 would be usual.");
}

Test(volume, does_not_pass_what_it_could_not_judge)
{
    static const struct {
        const char *at;
        const char *flag;
        const char *value;
        const char *message;
    } CASES[] = {
        {"2025-01-10", "--period", "day", "too little history"},
        {"2026-01-10", "--period", "day", "no history"},
        {"2025-03-10 12:00", "--from", "2025-03-10", "no complete day"},
        {"2025-03-10", "--from", "1900-01-01", "the limit is 10,000"},
        {"2025-03-10", "--timezone", "Europe/Berlim", "Europe/Berlin"},
        {"2025-03-10", "--sum", "shop", "not a number"},
        {"2025-03-10", "--by", "shpo", "has no such column"},
        {"2025-03-10", "--by", "t", "more than 1,000 groups"},
    };
    const char *url = test_postgres(EVENTS);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Outcome outcome = volume(url, "--at", CASES[i].at, CASES[i].flag, CASES[i].value);
        cr_expect_eq(outcome.status, 2, "%s", CASES[i].message);
        expect_holds(outcome.err, CASES[i].message);
    }
    expect_holds(volume(test_sqlite("create table events as select '03/01/2025' as t"), "--at", "2025-03-10").err,
                 "cannot be read as a time");
    test_select(url, "update events set amount = -1");
    expect_holds(volume(url, "--at", "2025-03-10", "--sum", "amount").err, "below zero");
}

Test(volume, checks_every_incremental_model_with_an_event_time)
{
    const char *url = test_postgres(EVENTS "create table thin as select * from events where t < '2025-03-19'");
    test_write("dbt_project.yml", "name: shop\nprofile: shop\n");
    test_write("models/events.sql", "{{ config(materialized='incremental', event_time='t') }} select 1");
    test_write("models/thin.sql",
               "{{ config(materialized='incremental', event_time='t', batch_size='month') }} select 1");
    test_write("models/plain.sql", "{{ config(materialized='incremental') }} select 1");
    Outcome outcome = batchproof("volume", "--db", url, "--at", "2025-03-20");
    cr_expect_eq(outcome.status, 1, "%s", outcome.err);
    expect_holds(outcome.out, "--select thin --event-time-start \"2025-03-01\" --event-time-end \"2025-04-01\"");
    expect_lacks(outcome.out, "plain");
    cr_expect_eq(batchproof("volume", "--db", url, "--at", "2025-03-20", "--exclude", "thin").status, 0);
    cr_expect_eq(batchproof("volume", "--db", url, "--select", "plain").status, 2);
}

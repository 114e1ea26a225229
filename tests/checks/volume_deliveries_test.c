#include "checks/volume/judgement.h"
#include "tests/support/support.h"

enum {
    SPAN = 156, /* the days that a run reads */
    JUDGED = 30,
    FIRST_DAY = 19723 /* 1 January 2024 */
};

static struct tm date_of(int64_t day)
{
    return instant_fields(day * DAY);
}

static bool is_business_day(int64_t day)
{
    return date_of(day).tm_wday % 6 != 0;
}

/* Whether the next business day in that direction lies in another month. */
static bool is_at_edge(int64_t day, int64_t step)
{
    int64_t next = day + step;
    while (!is_business_day(next)) {
        next += step;
    }
    return is_business_day(day) && date_of(next).tm_mon != date_of(day).tm_mon;
}

static const char *const KINDS[] = {"month end",          "month start",       "last business day",
                                    "first business day", "every second week", "1st and 15th",
                                    "first Monday",       "first ten days",    "every second day"};

static bool delivers(size_t kind, int64_t day)
{
    struct tm date = date_of(day);
    const bool answers[COUNT_OF(KINDS)] = {date_of(day + 1).tm_mday == 1,
                                           date.tm_mday == 1,
                                           is_at_edge(day, 1),
                                           is_at_edge(day, -1),
                                           day % 14 == 0,
                                           date.tm_mday == 1 || date.tm_mday == 15,
                                           date.tm_mday <= 7 && date.tm_wday == 1,
                                           date.tm_mday <= 10,
                                           day % 2 == 0};
    return answers[kind];
}

/* The days that a run on `today` flags, with the rows of the days in `trouble` multiplied. -1 where it cannot judge. */
static int flagged(size_t kind, int64_t today, Window trouble, double factor)
{
    double values[SPAN];
    int64_t numbers[SPAN];
    for (int64_t i = 0; i < SPAN; i++) {
        int64_t day = numbers[i] = today - SPAN + i;
        values[i] = delivers(kind, day) ? (double)(1000 + day % 5 * 20) : 0;
        values[i] *= day >= trouble.start && day < trouble.end ? factor : 1;
    }
    Series series = {INTERVAL_DAY, SPAN, values, numbers, 1, 1};
    Judgement judgement = judgement_of(test_arena(), &series, SPAN - JUDGED, true);
    int count = 0;
    for (size_t i = judgement.first; i < SPAN; i++) {
        count += band_fault(&judgement.bands[i], values[i]) != FAULT_NONE;
    }
    return judgement.bands[SPAN - 1].judged ? count : -1;
}

Test(volume_deliveries, raise_no_alarm_on_any_day_of_a_year)
{
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        for (int64_t today = FIRST_DAY; today < FIRST_DAY + 366; today++) {
            cr_assert_eq(flagged(kind, today, (Window){0}, 1), 0, "%s, %s", KINDS[kind],
                         instant_date(test_arena(), today * DAY));
        }
    }
}

Test(volume_deliveries, that_are_missing_halved_or_doubled_are_found)
{
    static const double FACTORS[] = {0, 0.5, 2};
    Window march = {FIRST_DAY + 60, FIRST_DAY + 91};
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        int64_t first = march.start;
        while (!delivers(kind, first)) {
            first++;
        }
        for (size_t k = 0; k < COUNT_OF(FACTORS); k++) {
            cr_expect_gt(flagged(kind, first + 20, march, FACTORS[k]), 0, "%s, times %g", KINDS[kind], FACTORS[k]);
        }
    }
}

Test(volume_deliveries, that_have_stopped_never_pass_again)
{
    Window outage = {FIRST_DAY + 59, INT64_MAX}; /* from 29 February */
    cr_expect_eq(flagged(0, outage.start, outage, 0), 0);
    for (int64_t today = outage.start + 1; today < outage.start + SPAN; today++) {
        int count = flagged(0, today, outage, 0);
        cr_assert(today < outage.start + 60 ? count > 0 : count != 0, "%s", instant_date(test_arena(), today * DAY));
    }
}

Test(volume_deliveries, on_two_dates_of_each_month_are_missed_on_the_right_day)
{
    static const int DATES[][2] = {{1, 15}, {1, 16}, {15, 31}, {5, 25}};
    for (size_t k = 0; k < COUNT_OF(DATES); k++) {
        for (int64_t missing = FIRST_DAY; missing < FIRST_DAY + 366; missing++) {
            double values[SPAN];
            int64_t numbers[SPAN];
            for (int64_t i = 0; i < SPAN; i++) {
                int64_t day = numbers[i] = missing + 25 - SPAN + i;
                int date = date_of(day + 1).tm_mday == 1 ? 31 : date_of(day).tm_mday;
                values[i] = date == DATES[k][0] || date == DATES[k][1] ? 1000 : 0;
            }
            bool due = values[SPAN - 25] > 0;
            values[SPAN - 25] = 0;
            Series series = {INTERVAL_DAY, SPAN, values, numbers, 1, 1};
            Judgement judgement = judgement_of(test_arena(), &series, SPAN - JUDGED, true);
            for (size_t i = judgement.first; i < SPAN; i++) {
                cr_assert_eq(band_fault(&judgement.bands[i], values[i]) != FAULT_NONE, due && numbers[i] == missing,
                             "%d and %d, on %s", DATES[k][0], DATES[k][1],
                             instant_date(test_arena(), numbers[i] * DAY));
            }
        }
    }
}

#include "base/zone.h"
#include "tests/support/support.h"

Test(instant, reads_each_spelling_of_one_time)
{
    const char *spellings[] = {"2025-03-01T06:00:00Z",      "2025-03-01 06:00",          "2025/3/1 6:00:00 UTC",
                               "20250301T060000z",          "2025-03-01T11:30+05:30",    "2025-02-28 22:00:00-08",
                               "2025-03-01 07:00:00 +0100", " 2025-03-01t06:00:00.000\r"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        Error err;
        Instant instant = 0;
        assert_ok(instant_parse(spellings[i], &instant, &err));
        expect_text(instant_iso(test_arena(), instant), "2025-03-01T06:00:00Z");
    }
}

Test(instant, refuses_ambiguous_and_impossible_times)
{
    const char *spellings[] = {"01/02/2025", "2025-02-30", "2025-03-01T24:00", "2025-03-01 06:00 EST", "", "2025"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        Error err;
        Instant instant = 0;
        cr_expect_not(instant_parse(spellings[i], &instant, &err), "%s", spellings[i]);
        expect_holds(err.hint, "year first");
    }
}

Test(instant, shifts_periods_across_a_year_and_before_1970)
{
    Arena *arena = test_arena();
    expect_text(instant_brief(arena, period_shift(PERIOD_MONTH, instant_of(2025, 1, 31, 5, 0, 0), -2)), "2024-11-01");
    expect_text(instant_brief(arena, period_shift(PERIOD_YEAR, instant_of(2025, 6, 1, 0, 0, 0), 1)), "2026-01-01");
    expect_text(instant_brief(arena, period_shift(PERIOD_HOUR, -1, 0)), "1969-12-31 23:00:00");
}

Test(instant, reads_and_writes_durations)
{
    Error err;
    int64_t duration = 0;
    assert_ok(duration_parse("30 Hours", &duration, &err));
    expect_text(duration_text(test_arena(), duration), "1 day 6 hours");
    cr_expect_not(duration_parse("1M", &duration, &err));
    cr_expect_not(duration_parse("0d", &duration, &err));
}

Test(zone, follows_a_change_of_clocks)
{
    const char *zone = zone_find(test_arena(), "america/new_york");
    expect_text(zone, "America/New_York");
    cr_expect_eq(zone_offset(zone, instant_of(2025, 3, 9, 6, 59, 0)), -5 * HOUR);
    cr_expect_eq(zone_offset(zone, instant_of(2025, 3, 9, 7, 0, 0)), -4 * HOUR);
    cr_expect_eq(zone_instant(zone, instant_of(2025, 3, 10, 0, 0, 0)), instant_of(2025, 3, 10, 4, 0, 0));
    cr_expect_null(zone_find(test_arena(), "../../../etc/passwd"));
}

Test(instant, counts_days_as_the_c_library_does)
{
    const int years[] = {1, 1600, 1899, 1900, 1969, 1970, 2000, 2024, 2100, 9999};
    for (size_t i = 0; i < COUNT_OF(years); i++) {
        for (int month = -13; month <= 26; month++) {
            struct tm fields = {.tm_year = years[i] - 1900, .tm_mon = month - 1, .tm_mday = 31, .tm_hour = -1};
            cr_expect_eq(instant_of(years[i], month, 31, -1, 0, 0), timegm(&fields) * SECOND, "%d-%d", years[i], month);
        }
    }
}

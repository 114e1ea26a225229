#include "checks/volume/hole.h"
#include "tests/support/dice.h"
#include "tests/support/support.h"

#include <math.h>

enum {
    LENGTH = 200,
    SEEDS = 20
};

/* A mean for each day, and how a day strays from it. */
typedef struct {
    const char *name;
    double level;
    double slope;   /* rows a day */
    double growth;  /* share a day */
    double weekend; /* share of a weekday */
    double noise;
} Shape;

static const Shape SHAPES[] = {
    {"flat", 1000, 0, 0, 1, 0.05},
    {"noisy", 1000, 0, 0, 1, 0.2},
    {"weekly", 2000, 0, 0, 0.4, 0.06},
    {"growing", 500, 0, 0.01, 1, 0.03},
    {"booming", 100, 0, 0.03, 0.7, 0.03},
    {"linear", 100, 10, 0, 1, 0},
    {"shrinking", 9000, 0, -0.01, 1, 0},
    {"closed", 200, 0, 0, 0, 0},
    {"quiet weekends", 1000, 0, 0, 0.005, 0},
    {"twenty", 20, 0, 0, 1, 0},
    {"five", 5, 0, 0, 1, 0},
    {"one", 1, 0, 0, 1, 0},
    {"rare", 0.2, 0, 0, 1, 0},
};

static double normal(Dice *dice)
{
    double radius = sqrt(-2 * log(1 - dice_real(dice)));
    return radius * cos(2 * M_PI * dice_real(dice));
}

static double poisson(Dice *dice, double mean)
{
    if (mean > 60) {
        return round(mean + sqrt(mean) * normal(dice));
    }
    int count = 0;
    double product = dice_real(dice);
    while (product > exp(-mean)) {
        product *= dice_real(dice);
        count++;
    }
    return count;
}

static double *draw(const Shape *shape, uint64_t seed)
{
    Dice dice = {seed};
    double *values = ARENA_ARRAY(test_arena(), double, LENGTH);
    for (int day = 0; day < LENGTH; day++) {
        double mean =
            (shape->level + shape->slope * day) * pow(1 + shape->growth, day) * (day % 7 < 5 ? 1 : shape->weekend);
        values[day] = poisson(&dice, fmax(0, mean * (1 + shape->noise * normal(&dice))));
    }
    return values;
}

static const Band *bands_of(const double *values, double sensitivity)
{
    int64_t numbers[LENGTH];
    for (int day = 0; day < LENGTH; day++) {
        numbers[day] = day;
    }
    return bands_estimate(test_arena(), &(Series){INTERVAL_DAY, LENGTH, values, numbers, 1, sensitivity}, 0);
}

static int flagged(const double *values, int first, int end)
{
    const Band *bands = bands_of(values, 1);
    int count = 0;
    for (int day = first; day < end; day++) {
        count += bands[day].judged && (values[day] < bands[day].low || values[day] > bands[day].high);
    }
    return count;
}

Test(volume_band, flags_under_one_percent_of_ordinary_days)
{
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        int count = 0;
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            count += flagged(draw(&SHAPES[i], seed), 0, LENGTH);
        }
        cr_expect_lt(INT64_C(100) * count, SEEDS * (LENGTH - band_least_history(INTERVAL_DAY)), "%s: %d",
                     SHAPES[i].name, count);
    }
}

Test(volume_band, finds_an_empty_halved_or_doubled_day)
{
    static const double FACTORS[] = {0, 0.5, 2};
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        for (size_t k = 0; SHAPES[i].level >= 100 && SHAPES[i].noise < 0.1 && k < COUNT_OF(FACTORS); k++) {
            for (int day = 70; day < LENGTH; day += 28) {
                double *values = draw(&SHAPES[i], (uint64_t)day);
                values[day] *= FACTORS[k];
                cr_expect(flagged(values, day, day + 1), "%s, day %d, times %g", SHAPES[i].name, day, FACTORS[k]);
            }
        }
    }
}

Test(volume_band, never_learns_an_outage)
{
    double *values = draw(&SHAPES[2], 1);
    memset(values + 60, 0, 90 * sizeof(double));
    cr_expect_eq(flagged(values, 60, 150), 90);
    cr_expect_eq(flagged(values, 150, LENGTH), 0);
}

Test(volume_band, learns_a_new_level)
{
    double *values = draw(&SHAPES[0], 1);
    for (int day = 100; day < LENGTH; day++) {
        values[day] *= 2;
    }
    cr_expect_eq(flagged(values, 100, 107), 7);
    cr_expect_leq(flagged(values, 114, LENGTH), 1);
}

Test(volume_band, holds_a_steady_table_to_its_count)
{
    static const struct {
        double usual;
        double last;
        int flagged;
    } CASES[] = {{1000, 1001, 0}, {1000, 800, 1}, {12, 13, 0}, {12, 6, 1}, {12, 24, 1}, {1, 0, 1}, {1, 2, 1}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        double values[LENGTH];
        for (int day = 0; day < LENGTH; day++) {
            values[day] = day == LENGTH - 1 ? CASES[i].last : CASES[i].usual;
        }
        cr_expect_eq(flagged(values, 0, LENGTH), CASES[i].flagged, "%g after %g", CASES[i].last, CASES[i].usual);
    }
}

static Series series_of(const double *values, size_t count)
{
    int64_t *numbers = ARENA_ARRAY(test_arena(), int64_t, count);
    for (size_t day = 0; day < count; day++) {
        numbers[day] = (int64_t)day;
    }
    return (Series){INTERVAL_DAY, count, values, numbers, 1, 1};
}

/* How many days a run with no --from flags, on the day after `count` of them. */
static int flagged_by_job(const double *values, size_t count)
{
    Arena arena = {0};
    Series series = series_of(values, count);
    Judgement judgement = judgement_of(&arena, &series, count - 30, true);
    int days = 0;
    for (size_t day = judgement.first; day < count; day++) {
        days += band_fault(&judgement.bands[day], values[day]) != FAULT_NONE;
    }
    arena_release(&arena);
    return days;
}

Test(volume_band, fails_under_one_percent_of_the_runs_of_a_daily_job)
{
    int runs = 0;
    int failed = 0;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            const double *values = draw(&SHAPES[i], seed);
            for (size_t count = 30 + seed % 10; count <= LENGTH; count += 10) {
                runs++;
                failed += flagged_by_job(values, count) > 0;
            }
        }
    }
    cr_expect_lt(100 * failed, runs, "%d of %d", failed, runs);
}

Test(volume_band, still_finds_a_fault_that_is_weeks_old)
{
    static const double FACTORS[] = {0, 0.5, 2};
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        for (size_t k = 0; SHAPES[i].level >= 100 && SHAPES[i].noise < 0.1 && k < COUNT_OF(FACTORS); k++) {
            for (size_t age = 4; age <= 30; age += 13) {
                double *values = draw(&SHAPES[i], age);
                values[140] *= FACTORS[k];
                cr_expect(flagged_by_job(values, 140 + age), "%s, %zu days old, times %g", SHAPES[i].name, age,
                          FACTORS[k]);
            }
        }
    }
}

Test(volume_band, does_not_dwell_on_growth_that_has_lasted)
{
    double *values = draw(&SHAPES[0], 1);
    for (int day = 100; day < LENGTH; day++) {
        values[day] *= 1.5;
    }
    cr_expect_eq(flagged_by_job(values, 105), 5);
    cr_expect_eq(flagged_by_job(values, 120), 0);
    cr_expect_eq(flagged_by_job(values, 135), 0);
    values = draw(&SHAPES[0], 1);
    for (int day = 100; day < LENGTH; day++) {
        values[day] *= fmin(3, pow(1.1, day - 99));
    }
    cr_expect_eq(flagged_by_job(values, 130), 0);
    cr_expect_eq(flagged_by_job(values, LENGTH), 0);
}

Test(volume_band, never_takes_a_doubling_for_growth)
{
    static const double FACTORS[] = {1.85, 2, 3};
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        for (size_t k = 0; SHAPES[i].level >= 100 && SHAPES[i].noise < 0.1 && k < COUNT_OF(FACTORS); k++) {
            for (size_t step = 100; step < 107; step++) {
                double *values = draw(&SHAPES[i], step);
                for (size_t day = step; day < LENGTH; day++) {
                    values[day] *= FACTORS[k];
                }
                for (size_t count = step + 5; count <= LENGTH; count += 13) {
                    cr_expect_geq(flagged_by_job(values, count), 3, "%s, times %g from day %zu, on day %zu",
                                  SHAPES[i].name, FACTORS[k], step, count);
                }
            }
        }
    }
}

Test(volume_band, forgets_a_doubling_that_ended_long_ago)
{
    double *values = draw(&SHAPES[2], 1);
    for (int day = 100; day < 120; day++) {
        values[day] *= 2;
    }
    cr_expect_gt(flagged_by_job(values, 125), 0);
    cr_expect_eq(flagged_by_job(values, 180), 0);
}

Test(volume_band, takes_the_end_of_a_thin_stretch_for_no_doubling)
{
    double *values = draw(&SHAPES[0], 1);
    for (int day = 40; day < 100; day++) {
        values[day] /= 2;
    }
    cr_expect_eq(flagged_by_job(values, 120), 0);
    cr_expect_eq(flagged_by_job(values, 150), 0);
}

/* Of the first 14 days of a table that is `age` days old, how many are flagged on that basis. */
static int early_holes(const double *values, size_t age, Basis basis)
{
    Series series = series_of(values, age);
    Judgement judgement = judgement_of(test_arena(), &series, 0, true);
    int days = 0;
    for (size_t day = 0; day < 14; day++) {
        days += band_fault(&judgement.bands[day], values[day]) == FAULT_EMPTY && judgement.bands[day].basis == basis;
    }
    return days;
}

Test(volume_band, finds_a_hole_in_a_tables_first_days)
{
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        for (size_t day = 1; SHAPES[i].level >= 100 && day < 12; day += day == 4 ? 3 : 1) {
            double *values = draw(&SHAPES[i], day);
            values[day] = 0;
            cr_expect_eq(early_holes(values, 15, BASIS_HINT) + early_holes(values, 15, BASIS_HINDSIGHT), 1, "%s, %zu",
                         SHAPES[i].name, day);
            int hints = SHAPES[i].slope ? early_holes(values, 28, BASIS_HINT) : 0; /* It began far smaller. */
            cr_expect_eq(early_holes(values, 28, BASIS_HINDSIGHT) + hints, 1, "%s, %zu", SHAPES[i].name, day);
        }
    }
    double daily[28];
    for (size_t day = 0; day < COUNT_OF(daily); day++) {
        daily[day] = day != 9;
    }
    cr_expect_eq(early_holes(daily, COUNT_OF(daily), BASIS_HINT), 1);
}

Test(volume_band, sees_no_hole_in_an_ordinary_tables_first_days)
{
    int runs = 0;
    int warned = 0;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            const double *values = draw(&SHAPES[i], seed) + seed % 7;
            for (size_t age = 15; age < 44; age += 4, runs++) {
                cr_expect_eq(early_holes(values, age, BASIS_HINDSIGHT), 0, "%s", SHAPES[i].name);
                warned += early_holes(values, age, BASIS_HINT) > 0;
            }
        }
    }
    cr_expect_lt(100 * warned, runs, "%d of %d", warned, runs);
    double *values = draw(&SHAPES[0], 1);
    memset(values, 0, 6 * sizeof(double));
    values[0] = 1; /* a trial row */
    cr_expect_eq(early_holes(values, 28, BASIS_HINT) + early_holes(values, 28, BASIS_HINDSIGHT), 0);
}

Test(volume_band, builds_all_of_a_thin_stretch_again_though_the_band_learns_it)
{
    double *values = draw(&SHAPES[0], 1);
    for (int day = 100; day < 125; day++) {
        values[day] /= 2;
    }
    Series series = series_of(values, 135);
    Judgement judgement = judgement_of(test_arena(), &series, 105, true);
    Hole hole = hole_around(&series, &judgement, 105);
    cr_expect(hole.began == 100 && hole.first == 99 && hole.end == 126, "%zu to %zu", hole.first, hole.end);
}

Test(volume_band, finds_a_long_outage_in_small_counts)
{
    double *values = draw(&(Shape){"three", 3, 0, 0, 1, 0}, 1);
    memset(values + 100, 0, 14 * sizeof(double));
    cr_expect_eq(flagged(values, 100, 114), 0);
    cr_expect_geq(flagged_by_job(values, 120), 14);
}

Test(volume_band, expects_a_peak_that_each_month_ends_with)
{
    double *values = draw(&SHAPES[0], 1);
    for (int day = 0; day < LENGTH; day++) {
        values[day] *= instant_fields((day + 1) * DAY).tm_mday == 1 ? 3 : 1;
    }
    cr_expect_eq(flagged_by_job(values, 160), 0);
    values[150] *= 2; /* 31 May */
    cr_expect_eq(flagged_by_job(values, 160), 1);
}

Test(volume_band, uses_only_earlier_days)
{
    double *values = draw(&SHAPES[3], 1);
    Band before = bands_of(values, 1)[100];
    memset(values + 100, 0, (LENGTH - 100) * sizeof(double));
    Band after = bands_of(values, 1)[100];
    cr_expect(before.judged && before.expected == after.expected && before.low == after.low &&
              before.high == after.high);
    Band narrow = bands_of(values, 2)[100];
    cr_expect(narrow.low > after.low && narrow.high < after.high);
}

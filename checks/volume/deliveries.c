#include "checks/volume/deliveries.h"

#include <math.h>
#include <stdlib.h>

#define STRAY_SHARE 0.05 /* of the largest delivery */
#define LOW_SHARE 0.7    /* of the smallest earlier one */
#define HIGH_SHARE 1.5   /* of the largest earlier one */
#define MONTH_DAYS 30.44

enum {
    FEW_ROWS = 10, /* so few can come together by chance */
    HALF_MONTH = 15,
    LAST_DAY = 31,    /* of any month */
    LONG_WEEKEND = 3, /* days by which a business day can move */
    MOST_OUTAGES = 3, /* of whole weeks or months; more are a habit */
    PRECEDENTS = 6,
    FEWEST_PRECEDENTS = 2
};

typedef struct {
    int64_t first;
    int64_t end;
    double total;
} Delivery;
typedef LIST(Delivery) Deliveries;

typedef struct {
    int64_t spacing; /* periods */
    int64_t months;  /* or 0 where it does not follow the months */
    bool from_end;   /* of the month */
    int days[2];     /* of the month, where there are two deliveries in each; else 0 */
    int64_t astray;  /* the distances of all deliveries from their due times, added up */
    int64_t worst;   /* distance of a delivery from its due time, of those near one */
    size_t misfits;  /* deliveries that are near none */
    size_t skips;    /* deliveries that follow a missing one */
} Timetable;

/* Runs of filled periods, which `gap` empty ones part. */
static Deliveries list_runs(Arena *arena, const Series *series, int64_t gap)
{
    Deliveries runs = {0};
    for (int64_t at = 0; at < (int64_t)series->count; at++) {
        if (series->values[at] <= 0) {
            continue;
        }
        if (!runs.count || at - runs.items[runs.count - 1].end >= gap) {
            LIST_PUSH(arena, &runs, (Delivery){.first = at});
        }
        runs.items[runs.count - 1].end = at + 1;
        runs.items[runs.count - 1].total += series->values[at];
    }
    return runs;
}

/* The largest total and the greatest length, as one delivery from period 0. */
static Delivery greatest(Deliveries runs)
{
    Delivery most = {0};
    for (size_t i = 0; i < runs.count; i++) {
        int64_t length = runs.items[i].end - runs.items[i].first;
        most = (Delivery){0, length > most.end ? length : most.end, fmax(most.total, runs.items[i].total)};
    }
    return most;
}

/* Leaves out a few stray rows, and a run whose start may lie before the history. */
static Deliveries list_deliveries(Arena *arena, const Series *series, int64_t gap)
{
    Deliveries runs = list_runs(arena, series, gap);
    Delivery most = greatest(runs);
    Deliveries deliveries = {0};
    for (size_t i = 0; i < runs.count; i++) {
        if (runs.items[i].total >= STRAY_SHARE * most.total && (runs.items[i].first >= gap || most.end == 1)) {
            LIST_PUSH(arena, &deliveries, runs.items[i]);
        }
    }
    return deliveries;
}

static int day_of_month(int64_t day)
{
    return instant_fields((day + 1) * DAY).tm_mday == 1 ? LAST_DAY : instant_fields(day * DAY).tm_mday;
}

/* The nth of the timetable's two dates after `day`, which may itself have come early. */
static int64_t date_after(const Timetable *timetable, int64_t day, int64_t nth)
{
    for (int64_t month = period_number(PERIOD_MONTH, day * DAY);; month++) {
        int64_t eve = period_start(PERIOD_MONTH, month) / DAY - 1;
        int64_t last = period_start(PERIOD_MONTH, month + 1) / DAY - 1;
        for (size_t i = 0; i < COUNT_OF(timetable->days); i++) {
            int64_t due = eve + timetable->days[i] < last ? eve + timetable->days[i] : last;
            if (due > day + LONG_WEEKEND && --nth == 0) {
                return due;
            }
        }
    }
}

/* The period in which the nth delivery after one in `at` is due. */
static int64_t due_after(const Series *series, const Timetable *timetable, int64_t at, int64_t nth)
{
    int64_t day = series->numbers[at];
    if (timetable->days[0]) {
        return at + date_after(timetable, day, nth) - day;
    }
    return at + (timetable->months ? day_months_later(day, nth * timetable->months, timetable->from_end) - day
                                   : nth * timetable->spacing);
}

static Timetable measured(const Series *series, Deliveries deliveries, Timetable timetable)
{
    for (size_t i = 1; i < deliveries.count; i++) {
        int64_t before = deliveries.items[i - 1].first;
        int64_t came = deliveries.items[i].first;
        int64_t nth = 1;
        while (due_after(series, &timetable, before, nth) + timetable.spacing / 2 < came) {
            nth++;
        }
        int64_t distance = llabs(came - due_after(series, &timetable, before, nth));
        timetable.skips += nth > 1;
        timetable.astray += distance;
        if (distance > timetable.spacing / 4) {
            timetable.misfits++;
        } else if (distance > timetable.worst) {
            timetable.worst = distance;
        }
    }
    return timetable;
}

static Timetable fit_timetable(Arena *arena, const Series *series, Deliveries deliveries)
{
    Instants spacings = {0};
    for (size_t i = 1; i < deliveries.count; i++) {
        LIST_PUSH(arena, &spacings, deliveries.items[i].first - deliveries.items[i - 1].first);
    }
    int64_t spacing = instants_sorted(spacings).items[(spacings.count - 1) / 2];
    int64_t months = llround((double)spacing / MONTH_DAYS);
    if (series->period != INTERVAL_DAY || !months || fabs((double)spacing - (double)months * MONTH_DAYS) > 5) {
        return measured(series, deliveries, (Timetable){.spacing = spacing});
    }
    Timetable early = measured(series, deliveries, (Timetable){.spacing = spacing, .months = months});
    Timetable late = measured(series, deliveries, (Timetable){.spacing = spacing, .months = months, .from_end = true});
    return late.misfits < early.misfits || (late.misfits == early.misfits && late.worst < early.worst) ? late : early;
}

static bool is_punctual(const Timetable *timetable)
{
    return timetable->worst <= (timetable->months ? LONG_WEEKEND : 0);
}

/* Chance can space a few deliveries evenly, so those that are loosely spaced, or small, must show more. */
static bool is_kept(const Series *series, Deliveries deliveries, const Timetable *timetable)
{
    size_t pairs = deliveries.count - 1;
    if (5 * timetable->misfits > pairs || 2 * timetable->skips > pairs) {
        return false;
    }
    bool small = greatest(deliveries).total < FEW_ROWS * series->unit;
    return small ? is_punctual(timetable) && pairs > (timetable->months ? 2U : 5U)
                 : is_punctual(timetable) || pairs > 2;
}

/* Two dates of each month, such as the 1st and the 15th, where those of some two deliveries fit better. */
static Timetable prefer_two_dates(const Series *series, Deliveries deliveries, Timetable best)
{
    for (size_t i = 1; series->period == INTERVAL_DAY && i < deliveries.count; i++) {
        int one = day_of_month(series->numbers[deliveries.items[i - 1].first]);
        int other = day_of_month(series->numbers[deliveries.items[i].first]);
        if (abs(abs(one - other) - HALF_MONTH) > HALF_MONTH / 2) {
            continue;
        }
        Timetable dates = {.spacing = HALF_MONTH, .days = {one < other ? one : other, one < other ? other : one}};
        dates = measured(series, deliveries, dates);
        if (dates.astray < best.astray && !dates.misfits && is_kept(series, deliveries, &dates)) {
            best = dates;
        }
    }
    return best;
}

/* How many periods late a delivery may be. A business day moves a month's end only forward. */
static int64_t grace_of(const Timetable *timetable)
{
    int64_t quarter = timetable->spacing / 4;
    if (timetable->from_end && !timetable->worst) {
        return 0;
    }
    return is_punctual(timetable) && quarter > LONG_WEEKEND ? LONG_WEEKEND : quarter;
}

/* For the total of the delivery that follows the first `count`. So few tell little of the noise, so it is wide. */
static Band size_band(const Series *series, Deliveries deliveries, size_t count)
{
    size_t first = count > PRECEDENTS ? count - PRECEDENTS : 0;
    double least = INFINITY;
    double most = 0;
    double sum = 0;
    for (size_t i = first; i < count; i++) {
        least = fmin(least, deliveries.items[i].total);
        most = fmax(most, deliveries.items[i].total);
        sum += deliveries.items[i].total;
    }
    double width = 1 / series->sensitivity;
    double chance = BAND_DEVIATIONS * width * sqrt(series->unit);
    double low = fmin(least * pow(LOW_SHARE, width), least - chance * sqrt(least));
    return (Band){.judged = true,
                  .expected = sum / (double)(count - first),
                  .low = fmax(low, STRAY_SHARE * least),
                  .high = fmax(most * pow(HIGH_SHARE, width), most + chance * sqrt(most))};
}

/* The periods from the end of delivery `index` to the next one, or to the present. */
static void judge_wait(const Series *series, Deliveries deliveries, const Timetable *timetable, size_t index,
                       Band *bands)
{
    const Delivery *last = &deliveries.items[index];
    bool open = index + 1 == deliveries.count;
    int64_t end = open ? (int64_t)series->count : last[1].first;
    for (int64_t at = last->end; at < end; at++) {
        bands[at] = (Band){.judged = true, .high = series->values[at]};
    }
    if (open && due_after(series, timetable, last->first, 1) + grace_of(timetable) >= end) {
        return;
    }
    int64_t limit = open ? end : end - timetable->spacing / 2;
    for (int64_t nth = 1; due_after(series, timetable, last->first, nth) < limit; nth++) {
        bands[due_after(series, timetable, last->first, nth)] = size_band(series, deliveries, index + 1);
    }
}

/* Each of its periods gets its share of the band. One that may still go on cannot be too small yet. */
static void judge_size(const Series *series, Deliveries deliveries, size_t index, Band *bands)
{
    const Delivery *delivery = &deliveries.items[index];
    Band whole = size_band(series, deliveries, index);
    int64_t length = greatest(deliveries).end;
    bool unfinished = length > 1 && delivery->first + length + LONG_WEEKEND > (int64_t)series->count;
    for (int64_t at = delivery->first; at < delivery->end; at++) {
        double share = fmax(0, series->values[at]) / delivery->total;
        bands[at] = (Band){.judged = true,
                           .expected = whole.expected * share,
                           .low = unfinished ? 0 : whole.low * share,
                           .high = whole.high * share};
    }
}

static bool judge_by_timetable(Arena *arena, const Series *series, int64_t gap, Band *bands)
{
    Deliveries deliveries = list_deliveries(arena, series, gap);
    if (deliveries.count <= FEWEST_PRECEDENTS || greatest(deliveries).end >= band_least_history(series->period)) {
        return false;
    }
    Timetable timetable = prefer_two_dates(series, deliveries, fit_timetable(arena, series, deliveries));
    if (!is_kept(series, deliveries, &timetable)) {
        return false;
    }
    for (size_t i = 0; i < deliveries.count; i++) {
        if (i >= FEWEST_PRECEDENTS) {
            judge_size(series, deliveries, i, bands);
        }
        if (i + 1 >= FEWEST_PRECEDENTS) {
            judge_wait(series, deliveries, &timetable, i, bands);
        }
    }
    return true;
}

static size_t count_filled(const Series *series)
{
    size_t filled = 0;
    for (size_t at = 0; at < series->count; at++) {
        filled += series->values[at] > 0;
    }
    return filled;
}

/* Whether a filled period is a poor sign that the one a season later will be filled too. */
static bool defies_seasons(Arena *arena, const Series *series)
{
    size_t season = band_season(series->period);
    size_t filled = count_filled(series);
    size_t repeated = 0;
    for (size_t at = 0; at < series->count; at++) {
        repeated += series->values[at] > 0 && ((at >= season && series->values[at - season] > 0) ||
                                               (at + season < series->count && series->values[at + season] > 0));
    }
    Deliveries runs = list_runs(arena, series, 1);
    bool often_empty = season == 1 && runs.count > MOST_OUTAGES + 1;
    return 3 * repeated < 2 * filled || repeated <= 2 || often_empty;
}

/* A table that is young, or ran for a week and then stopped, or has a row now and then, is no table of deliveries. */
static bool suits_band(Arena *arena, const Series *series, int64_t season)
{
    Deliveries stretches = list_runs(arena, series, season);
    if (!stretches.count) {
        return true;
    }
    const Delivery *oldest = &stretches.items[0];
    int64_t count = (int64_t)series->count;
    int64_t least = band_least_history(series->period);
    double total = 0;
    for (size_t i = 0; i < stretches.count; i++) {
        total += stretches.items[i].total;
    }
    bool young = count - oldest->first <= least;
    bool unbroken = greatest(list_runs(arena, series, 1)).end >= (season > 1 ? season : 2 * least);
    bool stopped =
        stretches.count == 1 && oldest->end - oldest->first >= season + (season == 1) && oldest->end + season <= count;
    return young || unbroken || stopped || total < FEW_ROWS * series->unit * (double)count_filled(series);
}

static Arrival arrival_of(Arena *arena, const Series *series, Band *bands)
{
    int64_t season = (int64_t)band_season(series->period);
    bool unseasonal = defies_seasons(arena, series);
    /* Without a week to go by, one empty period would part two deliveries, and a few outages would pass for a plan. */
    if (((season > 1 || unseasonal) && judge_by_timetable(arena, series, season, bands)) ||
        (unseasonal && judge_by_timetable(arena, series, 1, bands))) {
        return ARRIVAL_SCHEDULED;
    }
    return unseasonal && !suits_band(arena, series, season) ? ARRIVAL_SCATTERED : ARRIVAL_STEADY;
}

Arrival deliveries_judge(const Series *series, Band *bands)
{
    Arena scratch = {0};
    Arrival arrival = arrival_of(&scratch, series, bands);
    arena_release(&scratch);
    return arrival;
}

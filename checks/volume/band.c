#include "checks/volume/band.h"

#include <math.h>
#include <stdlib.h>

#define FAR_DEVIATIONS 5.5
#define LEAST_NOISE 0.025 /* as a share of the expected value */
#define MOST_NOISE 4.0
#define ANSCOMBE 0.375    /* makes the square root of a small count nearly normal */
#define STEADY_ERROR 0.5  /* four in five errors of a steady series are smaller; those of random arrivals reach 1.3 */
#define STEADY_GRAIN 1e-6 /* of a row */
#define NORMAL_MEDIAN 0.6745 /* of the size of a standard normal error */

typedef struct {
    size_t season; /* periods after which the pattern repeats */
    size_t cycles; /* seasons that an estimate looks back on */
    size_t least;  /* periods of history */
    size_t recent; /* periods that set the present level */
    size_t errors; /* forecasts that the noise is measured on */
    size_t read;   /* periods that the query reads before the first one judged */
} Rhythm;

enum {
    MOST_CYCLES = 12,
    FEWEST_ERRORS = 5
};

static const Rhythm RHYTHMS[] = {
    [INTERVAL_HOUR] = {.season = 168, .cycles = 6, .least = 336, .recent = 336, .errors = 672, .read = 2016},
    [INTERVAL_DAY] = {.season = 7, .cycles = 6, .least = 14, .recent = 14, .errors = 28, .read = 126},
    [INTERVAL_WEEK] = {.season = 1, .cycles = MOST_CYCLES, .least = 6, .recent = 6, .errors = 12, .read = 26},
    [INTERVAL_MONTH] = {.season = 1, .cycles = MOST_CYCLES, .least = 6, .recent = 6, .errors = 12, .read = 24},
};

/* A period's variance is grain * mean + (noise * mean)^2: that of random arrivals, and that of busy and quiet days. */
typedef struct {
    double grain;
    double noise;
} Spread;

typedef struct {
    const Series *series;
    Rhythm rhythm;
    size_t start;     /* the first period with anything in it */
    double *values;   /* none below zero */
    bool *outage;     /* as known so far */
    double *forecast; /* from earlier periods; NAN where there are none */
    size_t *history;  /* the periods behind one judgement, newest first */
    size_t history_count;
    double *room; /* for one median */
} Estimate;

int64_t band_least_history(Interval period)
{
    return (int64_t)RHYTHMS[period].least;
}

int64_t band_full_history(Interval period)
{
    return (int64_t)RHYTHMS[period].read;
}

size_t band_season(Interval period)
{
    return RHYTHMS[period].season;
}

Fault band_fault(const Band *band, double value)
{
    if (!band->judged || (value >= band->low && value <= band->high)) {
        return FAULT_NONE;
    }
    return value > band->high ? FAULT_HIGH : value == 0 ? FAULT_EMPTY : FAULT_LOW;
}

bool band_is_exceeded(const Series *series, const Band *bands, size_t at)
{
    return band_fault(&bands[at], series->values[at]) == FAULT_HIGH;
}

static int ascending(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof(double), ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* What both halves of a run of changes agree on: the median nearer to zero, or zero where their signs differ. A
 * holiday or a step shows in one half alone. */
static double lasting(double *changes, size_t count)
{
    if (count < 4) {
        return 0;
    }
    double newer = median(changes, count / 2);
    double older = median(changes + count / 2, count - count / 2);
    return newer * older <= 0 ? 0 : fabs(newer) < fabs(older) ? newer : older;
}

static double length_of(const Estimate *estimate, size_t at)
{
    int64_t number = estimate->series->numbers[at];
    Interval period = estimate->series->period;
    return period == INTERVAL_MONTH ? (double)(interval_start(period, number + 1) - interval_start(period, number)) : 1;
}

/* The period at the same time of the week, some seasons before `at`; false where that is no history. */
static bool seasons_before(const Estimate *estimate, size_t at, size_t seasons, size_t *out)
{
    const int64_t *numbers = estimate->series->numbers;
    size_t lag = seasons * estimate->rhythm.season;
    if (at < estimate->start + lag) {
        return false;
    }
    int64_t found = (int64_t)(at - lag) + (numbers[at] - (int64_t)lag - numbers[at - lag]);
    *out = (size_t)found;
    return found >= (int64_t)estimate->start && *out < at && !estimate->outage[*out];
}

static void gather_history(Estimate *estimate, size_t at)
{
    size_t most = estimate->rhythm.season * estimate->rhythm.cycles;
    estimate->history_count = 0;
    for (size_t i = at; i-- > estimate->start && estimate->history_count < most;) {
        if (!estimate->outage[i]) {
            estimate->history[estimate->history_count++] = i;
        }
    }
}

/* The logarithm of the growth in one season, from periods a quarter of the history apart. */
static double growth(const Estimate *estimate)
{
    size_t seasons = estimate->history_count / estimate->rhythm.season / 4;
    seasons += !seasons;
    size_t count = 0;
    for (size_t i = 0; i + seasons * estimate->rhythm.season < estimate->history_count; i++) {
        size_t later = estimate->history[i];
        size_t earlier = 0;
        if (seasons_before(estimate, later, seasons, &earlier) && estimate->values[earlier] > 0 &&
            estimate->values[later] > 0) {
            estimate->room[count++] = log(estimate->values[later] / length_of(estimate, later) /
                                          (estimate->values[earlier] / length_of(estimate, earlier)));
        }
    }
    return lasting(estimate->room, count) / (double)seasons;
}

/* What the same time of earlier weeks would be by now. Growth is carried only so far across an outage. */
static size_t precedents(const Estimate *estimate, size_t at, double *out)
{
    double rate = growth(estimate);
    size_t count = 0;
    for (size_t seasons = 1; count < estimate->rhythm.cycles && seasons * estimate->rhythm.season <= at; seasons++) {
        size_t earlier = 0;
        if (seasons_before(estimate, at, seasons, &earlier)) {
            double ahead = fmin((double)seasons, (double)(count + estimate->rhythm.cycles));
            out[count++] =
                estimate->values[earlier] / length_of(estimate, earlier) * length_of(estimate, at) * exp(rate * ahead);
        }
    }
    return count;
}

/* Maps a value to a scale on which its deviation is 1, whatever its size. */
static double stabilize(Spread spread, double value)
{
    return 2 / spread.noise * asinh(spread.noise * sqrt(value / spread.grain + ANSCOMBE));
}

static double unstabilize(Spread spread, double score)
{
    double root = sinh(fmax(score, 0) * spread.noise / 2) / spread.noise;
    return fmax(0, (root * root - ANSCOMBE) * spread.grain);
}

/* The sizes of the latest forecasts' errors on that scale, into estimate->room. An empty period says nothing: it is
 * closed, or an outage. */
static size_t list_errors(const Estimate *estimate, Spread spread, size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < estimate->history_count && count < most; i++) {
        double forecast = estimate->forecast[estimate->history[i]];
        double value = estimate->values[estimate->history[i]];
        if (!isnan(forecast) && value > 0) {
            estimate->room[count++] = fabs(stabilize(spread, value) - stabilize(spread, forecast));
        }
    }
    return count;
}

/* Whether the errors are larger than the spread allows. A few may understate it, so they count for more. */
static bool is_noisier(const Estimate *estimate, Spread spread)
{
    size_t count = list_errors(estimate, spread, estimate->rhythm.errors);
    return count && median(estimate->room, count) * (1 + 3 / (double)count - 3 / (double)estimate->rhythm.errors) >
                        NORMAL_MEDIAN;
}

/* Whether it is far calmer than rows that arrive at random, as a table with a row for each shop and day is. */
static bool is_steady(const Estimate *estimate)
{
    size_t surprises = 0;
    for (size_t i = 0; i < estimate->history_count; i++) {
        size_t at = estimate->history[i];
        surprises += !isnan(estimate->forecast[at]) && (estimate->forecast[at] > 0) != (estimate->values[at] > 0);
    }
    size_t count = list_errors(estimate, (Spread){estimate->series->unit, 1e-6}, SIZE_MAX);
    qsort(estimate->room, count, sizeof(double), ascending);
    return count >= FEWEST_ERRORS && 3 * surprises < count && estimate->room[count * 4 / 5] < STEADY_ERROR;
}

static Spread fit_spread(const Estimate *estimate)
{
    Spread spread = {estimate->series->unit, LEAST_NOISE};
    if (is_steady(estimate)) {
        spread.grain *= STEADY_GRAIN;
    }
    if (!is_noisier(estimate, spread)) {
        return spread;
    }
    double low = LEAST_NOISE;
    double high = MOST_NOISE;
    while (high > 1.02 * low) {
        spread.noise = sqrt(low * high);
        *(is_noisier(estimate, spread) ? &low : &high) = spread.noise;
    }
    return spread;
}

/* By what factor the latest periods have run above their forecasts: growth that bends, or a new level. */
static double drift(const Estimate *estimate)
{
    size_t count = 0;
    for (size_t i = 0; i < estimate->history_count && i < estimate->rhythm.recent; i++) {
        size_t at = estimate->history[i];
        if (estimate->values[at] > 0 && estimate->forecast[at] > 0) {
            estimate->room[count++] = log(estimate->values[at] / estimate->forecast[at]);
        }
    }
    return exp(lasting(estimate->room, count));
}

/* `earlier` are its precedents, ascending. */
static Band judge(const Estimate *estimate, size_t at, const double *earlier, size_t count)
{
    double unit = estimate->series->unit;
    double factor = drift(estimate);
    Spread spread = fit_spread(estimate);
    double reach = BAND_DEVIATIONS / estimate->series->sensitivity;
    double far = FAR_DEVIATIONS / estimate->series->sensitivity;
    Band band = {.judged = true, .expected = estimate->forecast[at] * factor};
    /* Of two precedents, either may be the odd one. And the forecast may have caught up with the drift by now. */
    double least = (count > 2 ? estimate->forecast[at] : earlier[0]) * fmin(factor, 1);
    double most = (count > 2 ? estimate->forecast[at] : earlier[count - 1]) * fmax(factor, 1);
    band.low = unstabilize(spread, stabilize(spread, least) - reach);
    band.high = unstabilize(spread, stabilize(spread, most) + reach);
    if (unit == 1) { /* One row more or less is no news, unless it empties or doubles the period. */
        double slack = band.expected > 0 ? fmin(1, 0.75 * band.expected) : 1;
        band.low = fmax(0, fmin(band.low, band.expected - slack));
        band.high = fmax(band.high, band.expected + slack);
    }
    band.far_low = fmin(band.low, unstabilize(spread, stabilize(spread, least) - far));
    band.far_high = fmax(band.high, unstabilize(spread, stabilize(spread, most) + far));
    return band;
}

/* A whole season of empty periods is an outage, and no history. The medians outvote a shorter one. */
static void note_outage(Estimate *estimate, size_t at, size_t *empty)
{
    *empty = estimate->values[at] > 0 ? 0 : *empty + 1;
    for (size_t i = 0; *empty >= estimate->rhythm.season && i < estimate->rhythm.season; i++) {
        estimate->outage[at - i] = true;
    }
}

Band *bands_estimate(Arena *arena, const Series *series, size_t first)
{
    Arena scratch = {0};
    size_t total = series->count;
    Estimate estimate = {
        .series = series,
        .rhythm = RHYTHMS[series->period],
        .values = ARENA_ARRAY(&scratch, double, total),
        .outage = ARENA_ARRAY(&scratch, bool, total),
        .forecast = ARENA_ARRAY(&scratch, double, total),
        .history = ARENA_ARRAY(&scratch, size_t, total),
        .room = ARENA_ARRAY(&scratch, double, total),
    };
    while (estimate.start < total && series->values[estimate.start] <= 0) {
        estimate.start++;
    }
    Band *bands = ARENA_ARRAY(arena, Band, total);
    size_t empty = 0;
    for (size_t at = estimate.start; at < total; at++) {
        double earlier[MOST_CYCLES];
        gather_history(&estimate, at);
        size_t count = precedents(&estimate, at, earlier);
        estimate.forecast[at] = count ? median(earlier, count) : NAN;
        if (at >= first && count && at - estimate.start >= estimate.rhythm.least) {
            bands[at] = judge(&estimate, at, earlier, count);
        }
        estimate.values[at] = fmax(0, series->values[at]);
        note_outage(&estimate, at, &empty);
    }
    arena_release(&scratch);
    return bands;
}

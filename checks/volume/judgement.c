#include "checks/volume/judgement.h"

#include "checks/volume/doubling.h"
#include "checks/volume/hindsight.h"

#include <math.h>

#define MONTHLY_LIFT 1.25 /* the least that counts as a peak */
#define PLATEAU 0.95      /* of the highest level so far */

enum {
    NEW_PERIODS = 2
};

/* Where counts are small, each empty period lies in its band, and yet a long run of them is an outage. */
static void flag_silences(const Series *series, Band *bands)
{
    for (size_t first = 0, end = 0; first < series->count; first = end + 1) {
        double expected = 0;
        for (end = first; end < series->count && series->values[end] == 0; end++) {
            expected += bands[end].expected;
        }
        if (end - first < 2 || expected * series->sensitivity < SILENT_ROWS * series->unit) {
            continue;
        }
        for (size_t at = first; at < end; at++) {
            bands[at].low = bands[at].low > 0 ? bands[at].low : fmin(series->unit, bands[at].expected);
        }
    }
}

/* By what factor the same day, some months before, stood above the weeks on each side of it; 0 where unknown. */
static double lift_before(const Series *series, size_t at, double expected, int64_t months, bool from_end)
{
    int64_t week = (int64_t)band_season(INTERVAL_DAY);
    int64_t then = (int64_t)at + day_months_later(series->numbers[at], -months, from_end) - series->numbers[at];
    double around = then >= week ? fmax(series->values[then - week], series->values[then + week]) : 0;
    if (around <= 0) {
        return 0;
    }
    /* A few more rows on a quiet Sunday say nothing of a busy Monday. */
    bool by_chance =
        2 * around < expected && series->values[then] - around < BAND_DEVIATIONS * sqrt(around * series->unit);
    return by_chance ? 0 : series->values[then] / around;
}

/* A peak that the last two months had on the same day is expected. */
static void allow_monthly_peak(const Series *series, size_t at, Band *band)
{
    for (int from_end = 0; from_end < 2 && band_fault(band, series->values[at]) == FAULT_HIGH; from_end++) {
        double last = lift_before(series, at, band->expected, 1, from_end);
        double earlier = lift_before(series, at, band->expected, 2, from_end);
        if (fmin(last, earlier) >= MONTHLY_LIFT) {
            band->expected *= (last + earlier) / 2;
            band->high *= fmax(last, earlier);
            band->far_high *= fmax(last, earlier);
            return;
        }
    }
}

/* Whether the periods since the run lie as far above the week before as the run lies above its bands. */
static bool has_stepped_up(const Series *series, const Band *bands, size_t first, size_t end)
{
    size_t season = band_season(series->period);
    double midway = 0;
    double expected = 0;
    for (size_t at = first; at < end; at++) {
        midway += (series->values[at] + bands[at].expected) / 2;
        expected += bands[at].expected;
    }
    double since = 0;
    double before = 0;
    for (size_t at = end; at < series->count; at++) {
        since += series->values[at];
        before += series->values[at - season] > 0 ? series->values[at - season] : expected / (double)(end - first);
    }
    return since * expected > before * midway;
}

/* Whether the table stayed as high after the run. Where a week has not passed, the week before can show it. */
static bool has_stayed_high(const Series *series, const Band *bands, size_t first, size_t end)
{
    size_t season = band_season(series->period);
    size_t from = end - first > season ? end - season : first;
    bool has_sequel = from + season < series->count;
    double margin = 0;
    for (size_t at = from; at < end && (!has_sequel || at + season < series->count); at++) {
        margin +=
            series->values[has_sequel ? at + season : at - season] - (series->values[at] + bands[at].expected) / 2;
    }
    return margin > 0 || (!has_sequel && has_stepped_up(series, bands, first, end));
}

/* Whether the run is as high as the table ever was, and is low only against growth that has ended. */
static bool has_levelled_off(const Series *series, size_t first, size_t end)
{
    size_t season = band_season(series->period);
    double margin = 0;
    for (size_t at = first; at < end; at++) {
        double highest = 0;
        for (size_t before = at % season; before < at; before += season) {
            highest = fmax(highest, series->values[before]);
        }
        if (series->values[at] <= highest / 2) {
            return false;
        }
        margin += series->values[at] - PLATEAU * highest;
    }
    return margin >= 0;
}

/* A run of periods that lie on one side of their bands, and ended before the newest ones. */
static void review_old_run(const Series *series, size_t first, size_t end, Judgement *judgement)
{
    Band *band = &judgement->bands[first];
    double value = series->values[first];
    if (end - first == 1 && value > 0 && value >= band->far_low && value <= band->far_high) {
        band->low = band->far_low;
        band->high = band->far_high;
    } else if (value > band->high ? has_stayed_high(series, judgement->bands, first, end)
                                  : has_levelled_off(series, first, end)) {
        for (size_t at = first; at < end; at++) {
            judgement->bands[at].judged = false;
        }
        judgement->growing += end - first;
    }
}

static int side_of(const Series *series, const Band *bands, size_t at)
{
    Fault fault = band_fault(&bands[at], series->values[at]);
    return fault == FAULT_NONE ? 0 : fault == FAULT_HIGH ? 1 : -1;
}

static void review_old_runs(const Series *series, Judgement *judgement)
{
    for (size_t first = judgement->first, end = first; first < series->count; first = end) {
        int side = side_of(series, judgement->bands, first);
        while (end < series->count && side_of(series, judgement->bands, end) == side) {
            end++;
        }
        if (side && end + NEW_PERIODS <= series->count && !judgement->bands[first].doubled) {
            review_old_run(series, first, end, judgement);
        }
    }
}

/* Deliveries can lie further apart than the periods that are judged, and one that is still missing must not drop out.
 */
static size_t back_to_missing_delivery(const Series *series, const Band *bands, size_t first)
{
    for (size_t at = series->count; at-- > 0 && series->values[at] == 0;) {
        if (bands[at].low > 0) {
            return at < first ? at : first;
        }
    }
    return first;
}

/* A silence that reaches into the judged periods is weighed as a whole. */
static size_t start_of_silence(const Series *series, size_t at)
{
    while (at > 0 && series->values[at] == 0 && series->values[at - 1] == 0) {
        at--;
    }
    return at;
}

Judgement judgement_of(Arena *arena, const Series *series, size_t first, bool routine)
{
    Judgement judgement = {.bands = ARENA_ARRAY(arena, Band, series->count), .first = first, .complete = true};
    judgement.arrival = deliveries_judge(series, judgement.bands);
    if (judgement.arrival == ARRIVAL_STEADY) {
        judgement.bands = bands_estimate(arena, series, start_of_silence(series, first));
        flag_silences(series, judgement.bands);
        hindsight_flag_holes(series, start_of_silence(series, first), judgement.bands);
        for (size_t at = first; series->period == INTERVAL_DAY && at < series->count; at++) {
            allow_monthly_peak(series, at, &judgement.bands[at]);
        }
    }
    for (size_t at = first; at < series->count; at++) {
        judgement.complete &= judgement.bands[at].judged && judgement.bands[at].basis == BASIS_HISTORY;
    }
    if (routine && judgement.arrival == ARRIVAL_STEADY) {
        judgement.first = doubling_mark(series, first, judgement.bands);
        review_old_runs(series, &judgement);
    } else if (routine) {
        judgement.first = back_to_missing_delivery(series, judgement.bands, first);
    }
    return judgement;
}

#include "checks/volume/doubling.h"

#include <math.h>

#define DOUBLED 1.7 /* below 1.8, to leave room for noise */
#define SUDDEN 1.55 /* for one period, which is noisier */
#define SHIFTED 1.4 /* from one level to another, with no allowance for a trend */
#define ALIKE 1.25

enum {
    FEWEST_PERIODS = 3
};

/* How many periods make a level: whole seasons. */
static size_t width_of(const Series *series)
{
    size_t season = band_season(series->period);
    return season > 1 ? season : FEWEST_PERIODS;
}

static double total(const Series *series, size_t first, size_t count)
{
    double sum = 0;
    for (size_t at = first; at < first + count; at++) {
        sum += series->values[at];
    }
    return sum;
}

/* How many periods after `at` show the new level. The step itself may fall within a period. */
static size_t sequel_of(const Series *series, size_t at)
{
    size_t left = series->count - at - 1;
    return left < width_of(series) ? left : width_of(series);
}

/* Whether the table had this level before `at`, and fell from it. Then the step ends a thin stretch. */
static bool is_recovery(const Series *series, size_t at, double level)
{
    size_t width = width_of(series);
    for (size_t first = 0; first + 4 * width <= at; first++) {
        double older = total(series, first, width);
        double newer = total(series, first + width, width);
        double fallen = total(series, first + 3 * width, width);
        if (fmin(older, newer) * ALIKE >= level && fmax(older, newer) <= level * ALIKE && fallen > 0 &&
            fallen * SUDDEN <= newer) {
            return true;
        }
    }
    return false;
}

static bool is_sudden(const Series *series, const Band *bands, size_t at)
{
    return series->values[at] > 0 && series->values[at] >= SUDDEN * bands[at].expected;
}

/* Whether the table doubled in `at`. */
static bool is_step(const Series *series, const Band *bands, size_t at)
{
    size_t count = sequel_of(series, at);
    if (!count || !band_is_exceeded(series, bands, at) || band_is_exceeded(series, bands, at - 1) ||
        !(is_sudden(series, bands, at) || is_sudden(series, bands, at + 1))) {
        return false;
    }
    double expected = 0;
    size_t high = 0;
    for (size_t next = at + 1; next <= at + count; next++) {
        expected += bands[next].expected;
        high += band_is_exceeded(series, bands, next);
    }
    double actual = total(series, at + 1, count);
    size_t width = width_of(series);
    return high > 1 && actual >= DOUBLED * expected && !(count == width && is_recovery(series, at, actual));
}

/* The bands take a while to learn the new level. */
static void mark_from(const Series *series, const Band *known, size_t step, Band *bands)
{
    size_t end = step + (size_t)band_least_history(series->period) + width_of(series);
    for (size_t at = step; at < end && at < series->count; at++) {
        if (band_is_exceeded(series, known, at)) {
            bands[at] = bands[at].judged ? bands[at] : known[at];
            bands[at].doubled = true;
        }
    }
}

/* From the counts alone, since the history's own bands are costly: whether the table rose after `at`, and has
 * not fallen back for two levels on end. */
static bool may_have_lasted(const Series *series, size_t at)
{
    size_t width = width_of(series);
    size_t count = sequel_of(series, at);
    double before = total(series, at + 1 - width, count);
    double after = total(series, at + 1, count);
    if (before <= 0 || after < SHIFTED * before) {
        return false;
    }
    for (size_t first = at + 1 + width; first + 2 * width <= series->count; first += width) {
        double level = fmax(total(series, first - 2 * width, width), total(series, first - width, width));
        if (SHIFTED * fmax(total(series, first, width), total(series, first + width, width)) <= level) {
            return false;
        }
    }
    return true;
}

size_t doubling_mark(const Series *series, size_t first, Band *bands)
{
    Arena scratch = {0};
    const Band *history = NULL;
    size_t oldest = first;
    for (size_t at = width_of(series); at < series->count; at++) {
        if (at < first && !may_have_lasted(series, at - 1)) {
            continue;
        }
        if (at < first && !history) {
            history = bands_estimate(&scratch, series, at - 1);
        }
        const Band *known = at < first ? history : bands;
        if (is_step(series, known, at)) {
            mark_from(series, known, at, bands);
            oldest = at < oldest ? at : oldest;
        }
    }
    arena_release(&scratch);
    return oldest;
}

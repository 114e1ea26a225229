#include "checks/volume/hole.h"

static bool is_short(const Series *series, const Band *bands, size_t at)
{
    return bands[at].judged && series->values[at] < bands[at].low;
}

/* A period that may well be empty, such as a closed Sunday, does not show that the job ran. */
static bool continues(const Series *series, const Band *bands, size_t at, bool high)
{
    return high ? band_is_exceeded(series, bands, at) : is_short(series, bands, at) || series->values[at] == 0;
}

static Hole reach_back(const Series *series, const Band *bands, Hole hole, bool high)
{
    while (hole.first > 0 && continues(series, bands, hole.first - 1, high)) {
        hole.first--;
        hole.began = high || is_short(series, bands, hole.first) ? hole.first : hole.began;
    }
    return hole;
}

/* The bands learn a level that lasts, so it is held against those from the hole's first week. */
static bool is_still_out(const Series *series, const Band *bands, size_t began, size_t at, bool high)
{
    const Band *then = &bands[began + (at - began) % band_season(series->period)];
    return then->judged && (high ? series->values[at] > then->high : series->values[at] < then->low);
}

Hole hole_around(const Series *series, const Judgement *judgement, size_t at)
{
    Arena scratch = {0};
    const Band *bands = judgement->bands;
    bool high = band_is_exceeded(series, bands, at);
    bool steady = judgement->arrival == ARRIVAL_STEADY;
    Hole hole = reach_back(series, bands, (Hole){at, at, at + 1}, high);
    const Band *earlier = bands;
    if (steady && hole.first <= judgement->first) { /* Only now are the history's own bands worth their cost. */
        earlier = bands_estimate(&scratch, series, 0);
        hole = reach_back(series, earlier, hole, high);
    }
    /* A closed or quiet day does not end a doubling. */
    size_t patience = bands[at].doubled ? band_season(series->period) - 1 : 0;
    for (size_t next = hole.end; next < series->count && next <= hole.end + patience; next++) {
        if (continues(series, bands, next, high) || (steady && is_still_out(series, earlier, hole.began, next, high))) {
            hole.end = next + 1;
        }
    }
    arena_release(&scratch);
    if (!high) { /* A job stops and starts within a period, which may then lack too few rows to show. */
        hole.first -= hole.first > 0;
        hole.end++;
    }
    return hole;
}

#include "checks/volume/hindsight.h"

#include <math.h>

#define SUSPECT_ROWS 10.0 /* chance seldom keeps so many away */

enum {
    REACH = 6, /* seasons each way */
    FEWEST_UNIFORM = 10
};

/* A run of empty periods. */
typedef struct {
    size_t start; /* of the table */
    size_t first;
    size_t end;
    double busiest; /* of the periods before it; a few trial rows do not show that the table was in use */
} Silence;

/* The same time of other weeks, outside the silence. */
typedef struct {
    size_t filled;
    size_t empty;
    double usual; /* the mean of the filled ones; 0 unless they are the majority */
    double most;
} Peers;

static Peers peers_of(const Series *series, const Silence *silence, size_t at)
{
    int64_t season = (int64_t)band_season(series->period);
    Peers peers = {0};
    double sum = 0;
    for (int64_t lag = -REACH * season; lag <= REACH * season; lag += season) {
        size_t peer = at + (size_t)lag;
        if (peer < series->count) { /* The clocks may have changed. */
            peer += (size_t)(series->numbers[at] + lag - series->numbers[peer]);
        }
        if (peer < silence->start || peer >= series->count || (peer >= silence->first && peer < silence->end)) {
            continue;
        }
        *(series->values[peer] > 0 ? &peers.filled : &peers.empty) += 1;
        sum += fmax(0, series->values[peer]);
        peers.most = fmax(peers.most, series->values[peer]);
    }
    peers.usual = peers.filled > peers.empty ? sum / (double)peers.filled : 0;
    return peers;
}

/* Whether most periods are filled, nearly all with as much as the one before, so that chance has no part in it. */
static bool is_uniform(const Series *series, size_t start)
{
    size_t span = series->count - start;
    size_t filled = 0;
    size_t repeats = 0;
    double last = 0;
    for (size_t at = 0; at < series->count; at++) {
        if (series->values[at] > 0) {
            filled++;
            repeats += series->values[at] == last;
            last = series->values[at];
        }
    }
    return repeats >= FEWEST_UNIFORM && 10 * repeats >= 8 * filled && 2 * filled > span;
}

static void weigh_silence(const Series *series, const Silence *silence, Band *bands)
{
    double suspected = 0;
    double certain = 0;
    for (size_t at = silence->first; at < silence->end; at++) {
        Peers peers = peers_of(series, silence, at);
        suspected += fmin(peers.usual, silence->busiest);
        certain += peers.filled > 1 && !peers.empty && 2 * silence->busiest >= peers.usual ? peers.usual : 0;
    }
    double row = series->unit / series->sensitivity;
    if (suspected < SUSPECT_ROWS * row && !is_uniform(series, silence->start)) {
        return;
    }
    for (size_t at = silence->first; at < silence->end; at++) {
        Peers peers = peers_of(series, silence, at);
        if (!bands[at].judged && peers.usual > 0) {
            bands[at] = (Band){.judged = true,
                               .basis = certain >= SILENT_ROWS * row ? BASIS_HINDSIGHT : BASIS_HINT,
                               .expected = peers.usual,
                               .low = fmin(series->unit, peers.usual),
                               .high = peers.most};
        }
    }
}

void hindsight_flag_holes(const Series *series, size_t first, Band *bands)
{
    if (!bands[series->count - 1].judged) {
        return;
    }
    Silence silence = {0};
    while (silence.start < series->count && series->values[silence.start] <= 0) {
        silence.start++;
    }
    for (silence.first = silence.start; silence.first < series->count; silence.first = silence.end + 1) {
        silence.end = silence.first;
        while (silence.end < series->count && series->values[silence.end] == 0) {
            silence.end++;
        }
        if (silence.first >= first && silence.end > silence.first && !bands[silence.first].judged) {
            weigh_silence(series, &silence, bands);
        }
        silence.busiest = silence.end < series->count ? fmax(silence.busiest, series->values[silence.end]) : 0;
    }
}

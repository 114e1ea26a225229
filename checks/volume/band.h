/* The range in which each period of a series should lie, from the periods before it alone. docs/volume.md has the
 * method. */
#ifndef CHECKS_VOLUME_BAND_H
#define CHECKS_VOLUME_BAND_H

#include "checks/volume/interval.h"

#define BAND_DEVIATIONS 4.0 /* half its width */
#define SILENT_ROWS 25.0    /* chance does not keep so many away */

typedef struct {
    Interval period;
    size_t count;
    const double *values;
    const int64_t *numbers; /* of each period by the local clock, which can skip or repeat an hour */
    double unit;            /* what one row adds: 1 for a count */
    double sensitivity;     /* divides the band's width */
} Series;

typedef enum {
    BASIS_HISTORY,
    BASIS_HINDSIGHT, /* an empty period of a young table, held against later ones too */
    BASIS_HINT       /* the same, on evidence that is good only for a warning */
} Basis;

typedef struct {
    bool judged; /* false where the history is too short */
    Basis basis;
    bool doubled; /* the period lies above it since the table doubled in one step */
    double expected;
    double low;
    double high;
    double far_low; /* a wider band, which chance hardly ever leaves */
    double far_high;
} Band;

typedef enum {
    FAULT_NONE,
    FAULT_EMPTY,
    FAULT_LOW,
    FAULT_HIGH
} Fault;

Fault band_fault(const Band *band, double value);
bool band_is_exceeded(const Series *series, const Band *bands, size_t at);

/* How many earlier periods a judgement needs at least, and how many it draws on. */
int64_t band_least_history(Interval period);
int64_t band_full_history(Interval period);
/* After how many periods the pattern repeats: those of a week, or one. */
size_t band_season(Interval period);

/* One band for each period. Those before `first` are only history. */
Band *bands_estimate(Arena *arena, const Series *series, size_t first);

#endif

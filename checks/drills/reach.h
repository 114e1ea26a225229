/* How far back a version reads, going by its configs and filters and those of the models that drive it. It tells a
 * search where to start, and a verdict what a drill cannot have shown. It is never an answer. */
#ifndef CHECKS_DRILLS_REACH_H
#define CHECKS_DRILLS_REACH_H

#include "replay/graph.h"

#define NO_BOUND INT64_MAX

/* In batches of the model under test; NO_BOUND where nothing is known to limit it. */
typedef struct {
    int64_t lateness;
    int64_t pause;
    int64_t calendar; /* at its best, of a window that follows the calendar, as one from the month's start does; or 0 */
    /* A model that chooses new rows by something other than their event time, such as an id, and a changed
     * one where there is any; or NULL. */
    const Vertex *otherwise_filtered;
    bool branches;     /* on the clock, and how far it then reads cannot be told */
    bool follows_hour; /* some model on the way has a filter, and so reads more at one time of day than at another */
} Reach;

Reach reach_of(const TestedModel *tested, const Version *version);
/* Adds what its templates would give on other days and at other hours, as with a wider filter on Sundays. */
void reach_add_other_times(const TestedModel *tested, const Version *version, Reach *reach);
/* The incremental models that give the version its rows, parents first and itself last. */
Vertices reach_models(Arena *arena, const Version *version);
/* With a month as 31 days. */
int64_t period_length(Period period);

#endif

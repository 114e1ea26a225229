/* A table that doubles in one step and stays there may be loaded twice, so that is never taken for growth. */
#ifndef CHECKS_VOLUME_DOUBLING_H
#define CHECKS_VOLUME_DOUBLING_H

#include "checks/volume/band.h"

/* Marks the bands of the periods that lie above them because of such a step. Where the step came before `first` and
 * has lasted, those periods get their bands too. Returns the oldest of them, or `first`. */
size_t doubling_mark(const Series *series, size_t first, Band *bands);

#endif

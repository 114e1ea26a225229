/* A table's first periods have no history, but a hole among them shows against the weeks on both sides. */
#ifndef CHECKS_VOLUME_HINDSIGHT_H
#define CHECKS_VOLUME_HINDSIGHT_H

#include "checks/volume/band.h"

/* Gives a band to each period from `first` on that has none, is empty, and should not be. */
void hindsight_flag_holes(const Series *series, size_t first, Band *bands);

#endif

/* Tables whose rows come now and then, as at month ends or every second week. Earlier weeks say nothing about these,
 * so each delivery is held against the earlier ones, and against the time at which it was due. */
#ifndef CHECKS_VOLUME_DELIVERIES_H
#define CHECKS_VOLUME_DELIVERIES_H

#include "checks/volume/band.h"

typedef enum {
    ARRIVAL_STEADY,    /* the weekly band applies */
    ARRIVAL_SCHEDULED, /* in deliveries, at even distances */
    ARRIVAL_SCATTERED  /* in deliveries that are too few or too uneven to judge */
} Arrival;

/* For a scheduled table, also fills `bands`, which has one for each period. */
Arrival deliveries_judge(const Series *series, Band *bands);

#endif

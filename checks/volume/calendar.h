/* The periods that a table's rows are counted in. */
#ifndef CHECKS_VOLUME_CALENDAR_H
#define CHECKS_VOLUME_CALENDAR_H

#include "checks/volume/volume.h"

/* The periods that are read: the history, then those to judge. */
typedef struct {
    size_t count;
    size_t first;       /* to judge */
    int64_t oldest;     /* the first one's number in the query */
    int64_t hour_phase; /* how far the zone's hours start before UTC's */
    Instant *starts;    /* and the end of the last */
    int64_t *numbers;   /* by the local clock */
} Calendar;

MUST_CHECK bool volume_calendar(Arena *arena, const VolumeOptions *options, Calendar *out, Error *err);
/* Of the zone in which the periods are cut. */
int64_t calendar_offset(const VolumeOptions *options, Instant instant);

#endif

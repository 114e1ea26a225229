/* A table's rows in each period. */
#ifndef CHECKS_VOLUME_READ_H
#define CHECKS_VOLUME_READ_H

#include "checks/volume/calendar.h"
#include "checks/volume/group.h"

typedef struct {
    Group group;
    double *values; /* one for each period */
    double *rows;
} Volumes;
typedef LIST(Volumes) VolumeGroups;

/* Empty where there is no row in the calendar's span. */
MUST_CHECK bool volume_read(Arena *arena, Db *db, const VolumeOptions *options, const Calendar *calendar,
                            VolumeGroups *out, Error *err);

#endif

/* Periods in which a table has too few or too many rows, from one aggregate query. Only reads. */
#ifndef CHECKS_VOLUME_VOLUME_H
#define CHECKS_VOLUME_VOLUME_H

#include "adapters/db.h"
#include "checks/volume/interval.h"
#include "verdict/record.h"

typedef struct {
    const char *table; /* a relation's SQL */
    const char *event_time;
    const char *sum;   /* a column to add up in place of counting rows; or NULL */
    Strings by;        /* each a column, or several parted by commas; every set of their values is judged apart */
    const char *where; /* or NULL */
    const char *zone;  /* from zone_find; NULL is UTC */
    Interval period;
    Instant now;
    int64_t delay; /* a period that ended less than this long ago is not judged */
    Instant from;  /* a reading of the local clock; NO_INSTANT for the last 30 complete periods */
    double sensitivity;
    const char *model; /* its name, for the backfill command */
    Period batch_size; /* what dbt rounds that command's window to */
} VolumeOptions;

/* Fills model->volume, the verdict and the findings. Having no period that can be judged is an error. */
MUST_CHECK bool volume_run(Arena *arena, Db *db, const VolumeOptions *options, ModelReport *model, Error *err);

/* What must be built again, after volume_run and the gate: the whole hole of each finding that has a period which is
 * not accepted. In UTC and whole batches, oldest first, and no two touch. */
Windows volume_repair_windows(Arena *arena, const ModelReport *model);

#endif

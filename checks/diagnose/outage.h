/* How far back each version reads, and so how long a pause in runs it survives. */
#ifndef CHECKS_DIAGNOSE_OUTAGE_H
#define CHECKS_DIAGNOSE_OUTAGE_H

#include "checks/diagnose/lab.h"
#include "verdict/record.h"

/* `event` is the epoch of the legacy model's event time, as SQL. */

/* Adds the `outage_tolerance` finding. Without `probe` it asks the database nothing. */
void outage_tolerance(Lab *lab, const char *event, bool probe, ModelReport *model);

#endif

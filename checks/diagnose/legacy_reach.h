/* How far back the legacy model reads, for the chart of late rows. */
#ifndef CHECKS_DIAGNOSE_LEGACY_REACH_H
#define CHECKS_DIAGNOSE_LEGACY_REACH_H

#include "checks/diagnose/lab.h"

/* How many periods before the last run's its last run read. False where that cannot be told. `event` is the epoch of
 * its event time, as SQL. */
bool legacy_reach(Lab *lab, const char *event, int64_t *out);

#endif

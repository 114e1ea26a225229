/* How long a pause in runs each version survives, for the report of a replay. */
#ifndef CHECKS_REPLAY_OUTAGE_TOLERANCE_H
#define CHECKS_REPLAY_OUTAGE_TOLERANCE_H

#include "checks/drills/drills.h"
#include "checks/replay/trial.h"

bool outage_tolerance_applies(const Trial *trial);
/* For field_open_after. The finding only informs, so a large model is drilled on a part of its rows. */
int64_t outage_tolerance_thinning(const Trial *trial);
const Drilled *outage_tolerance_drill(Field *field, const TestedModel *tested, const ModelCheck *check);
/* Adds the finding. `drilled` may be NULL; a version on microbatch then has the figure of its lookback. */
void outage_tolerance_record(Arena *arena, const TestedModel *tested, const Drilled *drilled, ModelReport *model);

#endif

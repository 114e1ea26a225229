/* An event time from the optional side of an outer join. Cutting that side leaves the other side's rows in every batch,
 * with a NULL for their time. */
#ifndef MODEL_OUTER_JOINS_H
#define MODEL_OUTER_JOINS_H

#include "model/study.h"

/* Whether the event time is NULL at this stop where the join finds no match, and no condition drops those rows. */
bool stop_may_lack_match(const Study *study, const Stop *stop);
/* What follows JOIN or FROM at the first such stop; or NULL. */
const FromItem *study_optional_time(const Study *study);

#endif

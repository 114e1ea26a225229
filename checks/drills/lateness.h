/* Some rows of one batch arrive as the Nth batch after it begins: the one whose runs need lookback=N to read them. */
#ifndef CHECKS_DRILLS_LATENESS_H
#define CHECKS_DRILLS_LATENESS_H

#include "checks/drills/victims.h"

/* Each version's limit for one of the sets, and the fix where the rewrite's is the lower. */
Drilled lateness_find_limits(Drillee *drillee, const Vertex *input, Plan calm, VictimSets sets);
/* The old filter may reach further than the runs do, or on other days than it did for those rows. May be NO_BOUND. */
int64_t lateness_to_match(const Drillee *drillee, Survival old);
/* For a rewrite that has no lookback to raise. */
void lateness_propose_wider_filter(const Drillee *drillee, int64_t batches, Drilled *drilled);

#endif

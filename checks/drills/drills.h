/* A drill plays the user's own rows through a trouble that has not happened yet, on both versions of a model, and finds
 * how much each survives. It is an edit of a plan, and changes how the sources are read and never the sources. */
#ifndef CHECKS_DRILLS_DRILLS_H
#define CHECKS_DRILLS_DRILLS_H

#include "checks/drills/drill.h"

/* In the order of the report. */
Strings drill_names(Arena *arena);

/* These run one drill, the second `late` on one input. What the database or a model refuses, or the budget stops, is
 * not drilled. The field has failed afterwards only by the budget, or by what stops the whole command. */
Drilled drills_run(Drillee *drillee, const char *name);
Drilled drills_run_late(Drillee *drillee, const Vertex *input);

/* The warning for a drill with a shortfall. */
Finding drills_finding(const Drillee *drillee, const Drilled *drilled);

#endif

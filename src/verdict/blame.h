/* Which models of a report are at fault, and which only inherit a fault from above. */
#ifndef VERDICT_BLAME_H
#define VERDICT_BLAME_H

#include "verdict/record.h"

typedef struct {
    const ModelReport *model;
    Strings heirs; /* whose rows differ because of it, parents first */
} Fault;

/* One for each node of the report's lineage. */
typedef struct {
    const ModelReport *model; /* NULL for one on the way */
    bool passes_fault_on;
    bool takes_fault_in;
} BlamedNode;

typedef struct {
    LIST(Fault) faults; /* parents first */
    BlamedNode *nodes;
} Blame;

Blame blame_of(Arena *arena, const Report *report);
/* The model that an `upstream` finding blames; NULL for any other finding. */
const char *finding_culprit(const Finding *finding);
/* Whether it blames a model of the report that fails too. Nothing is to be done about it but to mend that one. */
bool finding_is_inherited(const Report *report, const Finding *finding);
/* The models at fault for all that fails in this one. None where it passes, or has a fault of its own. */
Strings blame_origins(Arena *arena, const Blame *blame, const ModelReport *model);

#endif

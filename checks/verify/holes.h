/* The repair plan for tables that another check has found wrong. */
#ifndef CHECKS_VERIFY_HOLES_H
#define CHECKS_VERIFY_HOLES_H

#include "checks/verify/production.h"

typedef struct {
    const Node *model; /* an incremental one; NULL where the table is none's */
    const char *name;  /* for dbt */
    Windows times;     /* whole batches */
    Period period;
    ModelReport *report;
} Hole;
typedef LIST(Hole) Holes;

/* A model is held against its rebuild, as by `verify`, and its findings get the plan's commands. Where that cannot be
 * done, the plan has a plain backfill, and says what it rests on. `request` is read only where a hole has a model. */
MUST_CHECK bool holes_plan(Arena *arena, const VerifyRequest *request, Holes holes, RepairPlan *out, Error *err);

#endif

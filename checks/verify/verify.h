/* Holds each incremental model's real table against what building it again would give from its parents' real tables,
 * and plans the repair. Only reads. */
#ifndef CHECKS_VERIFY_VERIFY_H
#define CHECKS_VERIFY_VERIFY_H

#include "checks/verify/production.h"

/* Adds each model's record, gated, and the plan. A fault that concerns one
 * model is that model's error. */
MUST_CHECK bool verify_run(Arena *arena, const VerifyRequest *request, Nodes models, Report *report, Error *err);

#endif

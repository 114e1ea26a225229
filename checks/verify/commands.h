/* Treatments as dbt's commands. */
#ifndef CHECKS_VERIFY_COMMANDS_H
#define CHECKS_VERIFY_COMMANDS_H

#include "checks/verify/treatment/treatment.h"

/* Adds one step for each range of batches, or else one. Where the last steps are the same for other models, it joins
 * those. */
void commands_add(const Production *production, RepairPlan *plan, const Node *model, const Treatment *treatment);
/* A selector for that model alone, not yet quoted. */
const char *commands_selector(const Production *production, const Node *model);
/* The flags that backfill a range, each after a space. */
const char *commands_range(Arena *arena, Window range);

#endif

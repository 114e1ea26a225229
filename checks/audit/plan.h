/* The audits of several models as one plan: the order of their moves, and what most of them wait for. */
#ifndef CHECKS_AUDIT_PLAN_H
#define CHECKS_AUDIT_PLAN_H

#include "dbt/project.h"
#include "verdict/record.h"

/* `models` are the report's, in its order. Sets each one's wave, and report->plan. */
void audit_plan(Arena *arena, const Project *project, Nodes models, Report *report);

#endif

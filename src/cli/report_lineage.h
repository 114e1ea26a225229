#ifndef CLI_REPORT_LINEAGE_H
#define CLI_REPORT_LINEAGE_H

#include "dbt/project.h"
#include "verdict/record.h"

/* Gives a report of several models their graph: themselves, the models that they blame, and what lies between. */
void report_add_lineage(Arena *arena, const Project *project, Report *report);

#endif

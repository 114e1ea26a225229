/* The words for a replay's price and a migration's cost. They are raw, like the report's own strings. */
#ifndef REPORTS_COST_H
#define REPORTS_COST_H

#include "verdict/record.h"

/* A few sentences. */
const char *phrase_price(Arena *arena, const Price *price);
/* A row for each version's ordinary run and one for the first build, with ~ before each estimate. */
EvidenceTable table_of_cost(Arena *arena, const MigrationCost *cost);
/* What leads into that table: which run it is of, and where its figures come from. */
const char *phrase_cost(Arena *arena, const MigrationCost *cost);
/* A row for each model that has a cost, and their sum in a sentence. */
EvidenceTable table_of_all_costs(Arena *arena, const Report *report);
const char *phrase_all_costs(Arena *arena, const Report *report);

#endif

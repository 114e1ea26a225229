/* The words for a verified table and for a repair plan, which every format for people shares. */
#ifndef REPORTS_VERIFY_H
#define REPORTS_VERIFY_H

#include "verdict/record.h"

/* "12 rows missing, 3 extra and 1 changed" */
const char *phrase_differences(Arena *arena, RowTally tally);
const char *phrase_verified_outcome(Arena *arena, const VerifyRecord *verified);
/* What was held against what, and what is pending. */
const char *phrase_verified_extent(Arena *arena, const VerifyRecord *verified);
bool verified_day_differs(const VerifiedDay *day);
/* The first `limit` days that differ, those that are pending last. *total counts them all. */
EvidenceTable table_of_verified_days(Arena *arena, const VerifyRecord *verified, size_t limit, size_t *total);

/* Whether there is a plan with anything to say. */
bool repair_is_shown(const RepairPlan *plan);
/* "Repair plan: 2 steps, 7 batches" */
const char *phrase_repair(Arena *arena, const RepairPlan *plan);
/* Its reason and its number of batches. */
const char *phrase_repair_step(Arena *arena, const RepairStep *step);

#endif

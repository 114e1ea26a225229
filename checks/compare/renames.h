/* Which column of one table is which of the other, where --rename has a say. */
#ifndef CHECKS_COMPARE_RENAMES_H
#define CHECKS_COMPARE_RENAMES_H

#include "checks/compare/compare.h"

/* Fills plan->renames from its options and columns. The functions below need no more of a plan than that. */
MUST_CHECK bool renames_plan(Arena *arena, ComparePlan *plan, Error *err);
/* The other table's column for one of `side`'s, or NULL. */
const Column *renames_partner(const ComparePlan *plan, Side side, const Column *column);
/* The column of `side` that a flag means by either of its names, or NULL. */
const Column *renames_find(const ComparePlan *plan, Side side, const char *name);
bool renames_find_both(const ComparePlan *plan, const char *name);
/* The same for a flag that needs it in both tables: out[0] is legacy's, and out[1] microbatch's. */
MUST_CHECK bool renames_require(Arena *arena, const ComparePlan *plan, const char *flag, const char *name,
                                Column out[2], Error *err);
/* The same for a column of times. */
MUST_CHECK bool renames_require_time(Arena *arena, const ComparePlan *plan, const char *flag, const char *name,
                                     Column out[2], Error *err);
/* A query in parentheses for the rows of `side` that meet a condition, in which names mean what they do in a flag. */
const char *renames_filter(Sql sql, const ComparePlan *plan, Side side, const char *condition);

#endif

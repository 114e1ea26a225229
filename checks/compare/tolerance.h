/* How far the two values of a column may be apart. */
#ifndef CHECKS_COMPARE_TOLERANCE_H
#define CHECKS_COMPARE_TOLERANCE_H

#include "checks/compare/compare.h"

/* Replaces any that the column has. Refuses one that does not suit its type. */
MUST_CHECK bool tolerance_set(SharedColumn *column, const Tolerance *tolerance, bool is_event_time, Error *err);
/* Whether the column has one of any kind. */
bool tolerance_applies(const SharedColumn *column);
/* "0.01", "0.1% of the larger value", "2 seconds" */
const char *tolerance_text(Arena *arena, const SharedColumn *column);
/* The condition that the two rows in `window` agree on the column, whose comparable value is `name`. NULL, NaN and the
 * infinities agree only with themselves. Where it does not hold it may be NULL. */
const char *tolerance_holds(Sql sql, const SharedColumn *column, const char *name, const char *window);
/* What sorts the column's values so that near ones meet. */
const char *tolerance_order(Sql sql, const SharedColumn *column, const char *name);

#endif

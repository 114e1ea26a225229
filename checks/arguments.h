/* What a user says about a table, held against the table. `flag` and `table` are words for the error. */
#ifndef CHECKS_ARGUMENTS_H
#define CHECKS_ARGUMENTS_H

#include "adapters/dialect.h"

MUST_CHECK bool argument_column(Arena *arena, Columns columns, const char *flag, const char *name, const char *table,
                                Column *out, Error *err);
/* The same for a column that must hold times. */
MUST_CHECK bool argument_time_column(Arena *arena, Columns columns, const char *flag, const char *name,
                                     const char *table, Column *out, Error *err);
/* Refuses a --where that would not stay inside a pair of parentheses. */
MUST_CHECK bool argument_condition(Sql sql, const char *condition, Error *err);
/* Sets the error for rows that sql_time_unreadable found. */
bool argument_unreadable_times(Arena *arena, int64_t count, const char *column, const char *table, Error *err);

#endif

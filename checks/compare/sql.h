/* The parts of a comparison, for its own files and for the causes that two tables can show. */
#ifndef CHECKS_COMPARE_SQL_H
#define CHECKS_COMPARE_SQL_H

#include "checks/compare/compare.h"

#define DAY_SECONDS (DAY / SECOND)
/* The number of the day of NULL event times. Other days count from 1970. */
#define NULL_DAY INT64_MIN
/* A tolerance for floats is this much wider: in binary, 1.01 - 1.00 is a hair over 0.01. */
#define FLOAT_SLACK 1.000001

/* Ascending. */
typedef LIST(int64_t) DayNumbers;

/* The column of `others` that has the name of one of `own`, or NULL. Letter case counts only where it must. */
const Column *compare_partner(const Column *column, Columns own, Columns others);
/* `own` are the columns of one of the plan's tables. */
bool compare_ignores(const ComparePlan *plan, const Column *column, Columns own);
/* plan->shared.count where no shared column has that name. */
size_t compare_shared_index(const ComparePlan *plan, const char *name);
/* The difference's columns, and those of its key, as "c0, c3". */
const char *compare_column_list(Arena *arena, const ComparePlan *plan);
const char *compare_key_list(Arena *arena, const ComparePlan *plan);
/* One of those columns, and those of the key, for PARTITION BY. */
const char *compare_partition_term(Sql sql, const ComparePlan *plan, size_t index);
const char *compare_key_partition(Sql sql, const ComparePlan *plan);
/* The condition that every column of the key is NULL. Such a row is paired with none. */
const char *compare_key_absent(Arena *arena, const ComparePlan *plan);
/* The first step of compare_run alone: fills out->days with each day's counts, and *doubtful with the days on which
 * rows may differ. */
MUST_CHECK bool compare_survey(Arena *arena, Db *db, const ComparePlan *plan, Comparison *out, DayNumbers *doubtful,
                               Error *err);
/* Sets the error for two readings of the tables that disagree. */
bool compare_tables_changed(Error *err);

/* False for a day that is infinite, or outside the years 1 to 9999. */
bool compare_day_number(const DayCount *day, int64_t *out);
/* Whether equal rows stand on one day, which they need not where the event time is ignored, is retyped or has a
 * tolerance. */
bool compare_keeps_to_days(const ComparePlan *plan);
/* The days to read to find the differences of `known` again; NULL for all. */
const DayNumbers *compare_known_days(Arena *arena, const ComparePlan *plan, const Comparison *known);

/* What an error calls that side's table. */
const char *compare_title(const ComparePlan *plan, Side side);
/* A side's event time, in seconds. */
const char *compare_event(Sql sql, const ComparePlan *plan, Side side);
/* "from ... where ...": one side's rows. It keeps those on `days` and maybe more; NULL keeps all. */
const char *compare_from(Sql sql, const ComparePlan *plan, Side side, const DayNumbers *days);

/* For each day of one side or both: 1 for legacy or -1, the day, its sql_epoch, its rows, those with an unreadable
 * time, and the sum of their hashes, which is NULL where there is none. A sum keeps the pairs of copies that XOR loses.
 */
const char *compare_survey_query(Sql sql, const ComparePlan *plan, Side side);
/* The days whose counts differ, by EXCEPT in both directions. */
const char *compare_counts_query(Sql sql, const ComparePlan *plan);

typedef struct {
    const DayNumbers *days;
    bool copies;           /* adds bp_copies: how many the two sides have together */
    const char *loaded[2]; /* or NULL: an integer of the legacy and the microbatch row, added as bp_loaded */
} DifferenceRequest;

/* compare_difference_query, with more. */
const char *compare_rows_query(Sql sql, const ComparePlan *plan, const DifferenceRequest *request);

#endif

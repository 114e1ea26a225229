/* The evidence that two tables give with no replay: their days, and their differing rows. */
#ifndef CHECKS_DIAGNOSE_SIGNS_INQUIRY_H
#define CHECKS_DIAGNOSE_SIGNS_INQUIRY_H

#include "checks/compare/sql.h"
#include "checks/diagnose/finding.h"

#include <inttypes.h>

typedef struct {
    int64_t number;
    const DayCount *count;
} KnownDay;

struct Inquiry {
    Lab *lab;
    Ledger *ledger;
    Arena *arena;
    Sql sql;
    const ComparePlan *plan;
    const Comparison *comparison;
    TableSearch options;
    LIST(KnownDay) days;         /* the finite ones, ascending */
    DayNumbers held;             /* the numbers of the periods in which microbatch has rows, ascending */
    const DayNumbers *differing; /* the days to read for the differing rows; NULL for all */
    const char *loaded[2];       /* the epoch of each table's load column; or NULL */
};

/* Opens the diagnosis's ledger too. To compare_rows_query's columns that adds bp_period, the number of the event's
 * period, and bp_updated, which is 1 where the key is among the other side's differing rows. */
const Inquiry *inquiry_open(Diagnosis *diagnosis, const TableSearch *search);
/* Claims the rows for which the claim's amount, here a condition, holds. `draft` has the code, and what else is known.
 * NULL where there are none. */
Finding *inquiry_claim(Diagnosis *diagnosis, Finding draft, Claim claim);

/* The number of the period that holds a time in seconds. */
const char *inquiry_period(const Inquiry *inquiry, const char *epoch);
/* The days to read to have each period with differing rows whole; NULL for all. */
const DayNumbers *inquiry_period_days(const Inquiry *inquiry);
/* "partition by ..." over the shared columns that are not left out; empty where all are. */
const char *inquiry_partition(const Inquiry *inquiry, const bool *left_out);
/* The side that lacks the rows. */
Side taken_lacking_side(const Taken *taken);
/* Adds a table of each tally's rows under its label. */
void taken_table(Arena *arena, const Taken *taken, const char *column, Datum (*label)(Arena *, int64_t),
                 Finding *finding);
/* Labels a tally whose detail is a day's number. */
Datum day_label(Arena *arena, int64_t day);

#endif

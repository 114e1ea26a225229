/* Counts the rows in which a table differs from its rebuild, with what tells their causes apart. */
#ifndef CHECKS_VERIFY_TALLY_H
#define CHECKS_VERIFY_TALLY_H

#include "checks/compare/sql.h"
#include "checks/diagnose/lapses/lapse.h"
#include "model/totals.h"

typedef struct {
    const ComparePlan *plan; /* the table as its legacy side */
    const DayNumbers *days;  /* to read; NULL for all */
    Period period;
    const char *loaded_at; /* or NULL */
    bool merges;           /* the table can hold a key only once */
    const Total *totals;   /* of each of the table's columns */
} TallyRequest;

/* In the order of their times. `in_empty_period` and `at_end` are of each one's hour or day, whatever the period.
 * `is_history` and `expired` are set as far as the two sides show them. */
MUST_CHECK bool tally_lapses(Arena *arena, Db *db, const TallyRequest *request, Lapses *out, Error *err);

#endif

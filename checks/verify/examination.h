/* A table held against its rebuild, over a window of event times. Call these inside subject_read. */
#ifndef CHECKS_VERIFY_EXAMINATION_H
#define CHECKS_VERIFY_EXAMINATION_H

#include "checks/verify/history.h"
#include "checks/verify/tally.h"

typedef struct {
    Rebuild rebuild;    /* start with its first three fields */
    bool ignores_where; /* a repair must know of every row that it would touch */

    ComparePlan plan; /* the table as its legacy side */
    Comparison survey;
    DayNumbers doubtful; /* the days on which rows may differ */
    Lapses lapses;
    Horizon horizon;
    int64_t coming_copies; /* duplicates that the next run adds; set by pending_mark */
    Strings unsteady;      /* columns that are left out, as two builds disagree on them */
    Strings unmerged;      /* the same, as its merge does not update them */
    int64_t unmerged_rows; /* that differ in those alone */
    Strings rounded;       /* floats whose last digits are let through */
} Examination;

/* `second` is as in a steady read. */
MUST_CHECK bool examination_run(Examination *examination, Db *second, Error *err);
/* Its comparison alone, again. */
MUST_CHECK bool examination_compare(Examination *examination, Db *second, Error *err);
/* `lenient` is a copy that leaves more out. It takes the examination's place if fewer rows differ in it. */
MUST_CHECK bool examination_take_if_fewer(Examination *examination, Examination *lenient, Error *err);
int64_t examination_extra_rows(const Examination *examination);
/* The lapses that there would be on `days` if the table were the query `table`. NULL is every day. */
MUST_CHECK bool examination_of(const Examination *examination, const char *table, const DayNumbers *days, Lapses *out,
                               Error *err);
/* Whether the query has a column that the table lacks, and that is not ignored. */
bool examination_lacks_column(const Examination *examination);
typedef struct {
    int64_t count;
    int64_t last;        /* INT64_MIN where there is none */
    int64_t longest_gap; /* from one to the next */
} DaysHeld;

/* The days up to the present on which the table has rows. */
DaysHeld examination_days_held(const Examination *examination);
/* The days to read to find these lapses again; NULL for all. */
const DayNumbers *examination_days(const Examination *examination, bool with_pending);

#endif

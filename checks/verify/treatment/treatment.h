/* The least that dbt must do to make one incremental model's table right. Each way is tried as a query, and none that
 * would destroy rows which the parents no longer hold is taken. */
#ifndef CHECKS_VERIFY_TREATMENT_TREATMENT_H
#define CHECKS_VERIFY_TREATMENT_TREATMENT_H

#include "checks/verify/examination.h"

typedef struct {
    Windows asked;         /* the times in which it was found wrong */
    Windows spared;        /* in which it is known to be, and may stay so */
    bool keeps_spared;     /* the values that it has then are history, which no step may overwrite */
    Windows changed;       /* in which earlier steps change its parents */
    bool wants_pending;    /* also what its next run would mend */
    bool holds_no_history; /* what it seems to lose in the times examined, it owes to its parents' faults */
    bool wants_columns;    /* its table has other ones than its query */
} Complaint;

typedef enum {
    TREATMENT_NONE,
    TREATMENT_RUN,
    TREATMENT_BACKFILL,
    TREATMENT_FULL_REFRESH,
} TreatmentKind;

typedef struct {
    TreatmentKind kind;
    Windows batches;
    Period period;
    bool keeps_to_batches;     /* a range reads only that range of what earlier steps change */
    Strings reasons;           /* one for each range of a backfill; else one */
    LIST(int64_t) overwritten; /* for each reason, the table's rows that get other values or go */
    const char *table;         /* afterwards, as a query; NULL where that is not known */
    Columns columns;           /* afterwards, where they change */
    Windows changes;           /* the times of the rows that it changes */
    int64_t open_rows;         /* to mend, apart from the pending ones */
    Strings left;              /* what stays wrong, and why */
} Treatment;

/* Inside subject_read. `after_run` is from pending_mark. */
MUST_CHECK bool treatment_choose(const Examination *examination, const char *after_run, const Complaint *complaint,
                                 Db *second, Treatment *out, Error *err);

#endif

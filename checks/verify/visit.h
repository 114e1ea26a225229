/* One incremental model's turn in a repair plan: it is examined as far as that needs, and gets its treatment. */
#ifndef CHECKS_VERIFY_VISIT_H
#define CHECKS_VERIFY_VISIT_H

#include "checks/verify/repair.h"

typedef struct {
    Patient *patient;
    Complaint complaint;
    const Plan *parents; /* as the earlier steps leave them */
    bool is_reshaped;    /* those steps give a parent other columns */
    const bool *changed; /* by vertex: whether they change its rows */

    /* Set by visit_pay. */
    Treatment treatment;
    bool has_older_rows; /* than were examined, and which the steps above may reach */
    bool has_older_hole; /* its first batch that was examined is still empty */
} Visit;

MUST_CHECK bool visit_pay(const Production *production, const Node *model, Visit *visit, Error *err);

#endif

/* One plan that repairs some models and all that lies below them. Each descendant is held against its parents as the
 * steps before it will leave them. */
#ifndef CHECKS_VERIFY_REPAIR_H
#define CHECKS_VERIFY_REPAIR_H

#include "checks/verify/treatment/treatment.h"

/* What is known of one model of the production's reach. It may be nothing. */
typedef struct {
    Complaint complaint;
    Subject *subject;
    const Examination *examination; /* against the real parents, with pending_mark done */
    const char *after_run;
    bool is_broken; /* it could not be examined */

    /* Set by the plan. */
    Treatment treatment;
    bool catches_up;         /* for the sake of a descendant */
    int64_t endangered_rows; /* that the next run would leave wrong, since a parent is behind */
} Patient;

/* `patients` are in the order of the reach. A model that cannot be planned for is listed as left. */
MUST_CHECK bool repair_plan(const Production *production, Patient *patients, RepairPlan *out, Error *err);

#endif

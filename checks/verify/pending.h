/* Which differences the next ordinary run does away with. */
#ifndef CHECKS_VERIFY_PENDING_H
#define CHECKS_VERIFY_PENDING_H

#include "checks/verify/examination.h"

/* The times that it builds again whatever the table holds. */
Window pending_window(const Subject *subject);
/* Sets `pending` of the lapses, and splits one of which the run mends only a part. For a model that is not on
 * microbatch, *after is the table after that run; NULL where no row differs, or each run builds it whole. */
MUST_CHECK bool pending_mark(Examination *examination, const char **after, Error *err);

#endif

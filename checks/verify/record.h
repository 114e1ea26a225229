/* Puts an examination in the report: its days, causes, samples and scope. */
#ifndef CHECKS_VERIFY_RECORD_H
#define CHECKS_VERIFY_RECORD_H

#include "checks/verify/examination.h"

/* Inside subject_read, after pending_mark. */
MUST_CHECK bool verify_record(Examination *examination, ModelReport *model, Error *err);
/* Gives the model the verdict not_checked, with a warning. */
void verify_leave_unchecked(Arena *arena, ModelReport *model, const char *message, const char *fix);

#endif

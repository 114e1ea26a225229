/* What is still wrong with a microbatch model's table after some batches are run again. Inside subject_read. */
#ifndef CHECKS_VERIFY_TRIAL_H
#define CHECKS_VERIFY_TRIAL_H

#include "checks/verify/examination.h"

typedef struct {
    const char *table; /* afterwards, as a query */
    Lapses lapses;     /* all that it then has, in no order */
} Trial;

/* Sends no statement where the outcome is certain. */
MUST_CHECK bool trial_backfill(const Examination *examination, Windows batches, Trial *out, Error *err);

#endif

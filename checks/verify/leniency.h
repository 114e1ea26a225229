/* Finds what a right table cannot share with its rebuild: columns that follow the run, the last digits of floats, and
 * values that a merge keeps. */
#ifndef CHECKS_VERIFY_LENIENCY_H
#define CHECKS_VERIFY_LENIENCY_H

#include "checks/verify/examination.h"

/* Leaves those out of an examination that has compared everything. */
MUST_CHECK bool leniency_apply(Examination *examination, Db *second, Error *err);

#endif

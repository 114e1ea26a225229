/* Where a model's own periods begin, found by cutting its inputs at each zone's midnight and seeing on which side the
 * result's rows fall. */
#ifndef CHECKS_DIAGNOSE_LOCAL_MIDNIGHT_H
#define CHECKS_DIAGNOSE_LOCAL_MIDNIGHT_H

#include "checks/diagnose/diagnosis.h"

/* A few zones that fit, the likeliest first. Empty where every batch keeps to its window, or no zone explains why not.
 */
Strings local_midnight_zones(Diagnosis *diagnosis, const Suspect *suspect);

#endif

/* The exit status, which follows from the record alone. */
#ifndef VERDICT_STATUS_H
#define VERDICT_STATUS_H

#include "verdict/record.h"

typedef enum {
    STATUS_PASS,
    STATUS_FAIL,
    STATUS_ERROR
} Status; /* also the exit statuses */

bool finding_fails(const Finding *finding, Severity fail_on);
/* A model that is different passes only where accepted findings answer for every differing row. In a migration,
 * one that stays or keeps another back fails, even where it could not be replayed. */
Status model_report_status(const ModelReport *model, Severity fail_on);
/* It lists models, and each is not_checked, though it was asked for. */
bool report_checked_nothing(const Report *report);
/* The worst of its models' and its own. Having checked nothing is an error. */
Status report_status(const Report *report);
const char *status_name(Status status);

#endif

/* The causes as two tables alone can show them, one file each. diagnose.c has their order. */
#ifndef CHECKS_DIAGNOSE_SIGNS_LIST_H
#define CHECKS_DIAGNOSE_SIGNS_LIST_H

#include "checks/diagnose/signs/inquiry.h"

void sign_null_event_time(Diagnosis *diagnosis);
void sign_local_day_column(Diagnosis *diagnosis);
void sign_shifted_times(Diagnosis *diagnosis);
void sign_local_counts(Diagnosis *diagnosis);
void sign_begin(Diagnosis *diagnosis);
void sign_future_event_time(Diagnosis *diagnosis);
void sign_deduplication(Diagnosis *diagnosis);
void sign_missed_runs(Diagnosis *diagnosis);
void sign_lookback(Diagnosis *diagnosis);

#endif

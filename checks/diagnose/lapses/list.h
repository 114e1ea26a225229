/* The causes that a table shows against its rebuild. diagnose.c has their order. */
#ifndef CHECKS_DIAGNOSE_LAPSES_LIST_H
#define CHECKS_DIAGNOSE_LAPSES_LIST_H

#include "checks/diagnose/finding.h"
#include "checks/diagnose/lapses/lapse.h"

/* claim.c */

typedef struct {
    Finding *finding; /* good until the next; NULL where no row fits */
    const char *rows; /* "12 rows" */
    const char *when; /* " of 2025-03-04 to 2025-03-06"; empty where they have no time */
    int64_t most_late;
} Claimed;

/* Gives the cause every lapse that fits, is not pending and has none yet. */
Claimed lapses_claim(Diagnosis *diagnosis, const char *code, bool (*fits)(const LapseSearch *, const Lapse *));

/* columns.c */
void lapse_schema(Diagnosis *diagnosis);

/* missing.c */
void lapse_failed_batch(Diagnosis *diagnosis);
void lapse_never_built(Diagnosis *diagnosis);
void lapse_built_early(Diagnosis *diagnosis);
void lapse_late_rows(Diagnosis *diagnosis);
void lapse_unexplained(Diagnosis *diagnosis);

/* outdated.c */
void lapse_copies(Diagnosis *diagnosis);
void lapse_repeated_keys(Diagnosis *diagnosis);
void lapse_updates(Diagnosis *diagnosis);
void lapse_expired(Diagnosis *diagnosis);
void lapse_deletes(Diagnosis *diagnosis);

#endif

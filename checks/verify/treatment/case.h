/* One model's treatment while it is chosen, for the files of this folder. */
#ifndef CHECKS_VERIFY_TREATMENT_CASE_H
#define CHECKS_VERIFY_TREATMENT_CASE_H

#include "checks/verify/treatment/treatment.h"

typedef struct {
    Arena *arena;
    const Examination *examination;
    const Subject *subject;
    const VerifyRequest *request;
    const Complaint *complaint;
    const char *name;
    Treatment *out;

    Windows wanted; /* whole batches with rows to mend */
    Windows kept;   /* that no backfill may touch, for the sake of rows to keep */
    int64_t kept_rows;
    const char *obstacle; /* why a backfill does not do */
} Case;

/* ---- case.c: which rows to mend and which to keep, and the words for that ---- */

/* Sets `wanted`, `kept`, `kept_rows` and the treatment's `open_rows`. */
void case_sort_lapses(Case *at);
bool case_complains_of(const Case *at, const Lapse *lapse);
int64_t case_rows_to_keep(const Case *at, Lapses lapses);
bool case_can_mend(const Case *at, const Lapse *lapse);
bool case_backfill_deletes(const Case *at);
bool case_holds_back(const Case *at, Window window);
RowTally case_to_mend(const Case *at, Window window);
const char *case_what_is_wrong(const Case *at, Window window);
/* A sentence after a space, or nothing. */
const char *case_consented_loss(const Case *at, Lapses lapses, Window window);
int64_t case_rows_overwritten(const Case *at, Lapses lapses, TreatmentKind kind, Window range);
/* Fills the treatment. `reason` starts with a space, or is empty. */
void case_take(Case *at, TreatmentKind kind, const char *table, const char *reason);
void case_explain_kept_rows(Case *at);

/* ---- backfill.c ---- */

typedef struct {
    Windows batches;
    const char *table;
    int64_t unmended; /* rows that are then still wrong, or newly so */
    int64_t surplus;  /* of those, the ones that the table has too many */
    bool destroys;
} Backfill;

/* Takes one that mends all. Else *best is what mends most; its table is NULL where none helps. */
MUST_CHECK bool backfill_choose(Case *at, Backfill *best, Error *err);
void backfill_take(Case *at, const Backfill *outcome, const char *reason);

/* ---- full_refresh.c ---- */

/* What it would do to all of the table. *refusal is why it may not, or NULL. */
MUST_CHECK bool full_refresh_weigh(Case *at, Db *second, Examination *whole, const char **refusal, Error *err);
void full_refresh_take(Case *at, const Examination *whole);

#endif

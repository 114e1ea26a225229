/* When each row came to be as it is, and what each run could see of it. */
#ifndef CHECKS_DIAGNOSE_TIMING_H
#define CHECKS_DIAGNOSE_TIMING_H

#include "checks/diagnose/proof.h"

/* At which runs the unbatched query gave each row. */
Measure timing_history(Diagnosis *diagnosis, Suspect *suspect);
/* A table of what that query gives from each run's new driving rows alone. */
const char *timing_from_new_rows(Diagnosis *diagnosis, const Suspect *suspect);
/* A row that loads this soon after its event time is on time. */
int64_t timing_grace(const Lab *lab);
/* SQL for whether a row would have come, or gone, at an earlier run had every source row been on time. NULL where that
 * cannot be told. */
const char *timing_was_late(Diagnosis *diagnosis, Suspect *suspect);
/* The same, had each source row come in its last version at once. NULL where none was updated. */
const char *timing_was_updated(Diagnosis *diagnosis, Suspect *suspect);
/* SQL for whether the query still gives a row's key. Without a key: whether a row of its time that meets `partner` is
 * lacking. */
const char *timing_has_successor(Diagnosis *diagnosis, const Suspect *suspect, const char *partner);
/* SQL for by_run[i], where i is the first run at which a row that the suspect lacks was there, or one that it keeps was
 * gone. NULL in SQL for a row that no run could have selected. */
const char *timing_at_change(Diagnosis *diagnosis, Suspect *suspect, const int64_t *by_run);
/* SQL for the time that decides when a row is read: that of the batch which selects it, else its own. */
const char *timing_read_time(Diagnosis *diagnosis, const Suspect *suspect);
/* The epoch of the newest event time in the suspect's table before each run; -SQL_EPOCH_INFINITY where it had none. */
const int64_t *timing_watermarks(Diagnosis *diagnosis, Suspect *suspect);
/* The suspect with its updates and deletes known from the start. False where its inputs can show none. */
bool timing_settled(Lab *lab, const Suspect *suspect, Variant *settled);
/* The blame for rows that changed or went at the source, as against rows that only arrived late. */
const char *timing_changed(Diagnosis *diagnosis, const Suspect *suspect);

/* The rows of the last claim by the lookback that would have read them again in time, least first. */
typedef struct {
    int64_t lookback;
    int64_t rows;
} LateRows;
typedef LIST(LateRows) Lateness;

Lateness timing_lateness(Diagnosis *diagnosis, Suspect *suspect);
/* Makes the smallest lookback that covers `lateness` the fix, and tries it. With no schedule, it also names the hours
 * that need none. False where that is no larger. */
bool timing_propose_lookback(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, Lateness lateness);

#endif

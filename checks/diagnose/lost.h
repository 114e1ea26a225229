/* Rows that one version lacks altogether. What else is wrong with such a row must not take the blame for its loss. */
#ifndef CHECKS_DIAGNOSE_LOST_H
#define CHECKS_DIAGNOSE_LOST_H

#include "checks/diagnose/diagnosis.h"

/* The ledger lists a lost row with the other version's values, which its own query may never give. From now on it is
 * judged as the row that should have been there. */
void lost_take_own_form(Diagnosis *diagnosis);
/* SQL: `by_key` for such a row, which is no longer lost once it is there in any form; else `by_row`. */
const char *lost_or_else(Diagnosis *diagnosis, const char *by_key, const char *by_row);
/* Whether the ledger has such rows, and a key to find them by. */
bool lost_are_keyed(const Diagnosis *diagnosis);
/* How many rows of the last claim the rewrite lacks altogether. */
int64_t lost_in_claim(Diagnosis *diagnosis);

#endif

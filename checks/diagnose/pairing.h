/* The key by which a diagnosis takes two rows for versions of one. */
#ifndef CHECKS_DIAGNOSE_PAIRING_H
#define CHECKS_DIAGNOSE_PAIRING_H

#include "checks/diagnose/diagnosis.h"

/* --key; else the shortest unique_key that tells most rows apart, as delete+insert is often keyed by the day; else a
 * column that is named as a key and is one. May be empty. Notes it where the full refresh repeats that key. */
Strings pairing_choose_key(Diagnosis *diagnosis);
/* Empty unless all the names are shared columns. */
ColumnIndexes pairing_indexes(Arena *arena, const ComparePlan *plan, Strings names);

#endif

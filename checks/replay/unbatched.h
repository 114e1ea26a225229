/* Rows of the old model that a first build or a full refresh of the rewrite would lack, though the two replayed tables
 * agree on them. `against_refresh` holds the lab's full refresh against the replayed rewrite. */
#ifndef CHECKS_REPLAY_UNBATCHED_H
#define CHECKS_REPLAY_UNBATCHED_H

#include "checks/compare/compare.h"
#include "checks/diagnose/lab.h"

/* Those that the replayed rewrite has: dbt's lookback does not stop at `begin`, and a cutover keeps older rows. */
void unbatched_check_begin(Lab *lab, const ComparePlan *against_refresh, Findings *out);
/* Those that both versions lack, for a replay that does not search for causes. These findings only inform. */
void unbatched_count_lacking(Lab *lab, const ComparePlan *against_refresh, Findings *out);

#endif

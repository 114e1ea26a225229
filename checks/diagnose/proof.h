/* A fix is verified where a replay with it mends the finding's rows, and breaks no others. */
#ifndef CHECKS_DIAGNOSE_PROOF_H
#define CHECKS_DIAGNOSE_PROOF_H

#include "checks/diagnose/finding.h"

/* The variant has the fix, and is known to mend the finding's rows. The suspect is as it was without it. */
void finding_proven(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, const Variant *variant);
/* How many rows of the last claim a replay of the variant leaves as they are; -1 where that failed. */
int64_t finding_left_by(Diagnosis *diagnosis, const Suspect *suspect, const Variant *variant);
/* Whether the variant has few enough batches to be tried. */
bool finding_can_verify(const Suspect *suspect, const Variant *variant);
/* Replays the variant, and goes on to finding_proven if it mends every row of the last claim. */
void finding_verify(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, const Variant *variant);

#endif

/* A source row that is removed may have a newer version, and was then updated. Only one that has none was deleted. */
#ifndef CHECKS_DIAGNOSE_REMOVALS_H
#define CHECKS_DIAGNOSE_REMOVALS_H

#include "checks/diagnose/lab.h"

/* The variant with the deleted rows of its sources never there. False where no source row was deleted. */
bool removals_undo_deletions(Lab *lab, Variant *variant);
/* The variant with each newer version of a driving row there from when its first version was. False where no such row
 * was updated. */
bool removals_advance_updates(Lab *lab, Variant *variant);

#endif

/* A source row that is removed may have a newer version, and was then updated. Only one that has none was deleted. */
#ifndef CHECKS_DIAGNOSE_DELETIONS_H
#define CHECKS_DIAGNOSE_DELETIONS_H

#include "checks/diagnose/lab.h"

/* The variant with the deleted rows of its sources never there. False where no source row was deleted. */
bool deletions_known_at_once(Lab *lab, Variant *variant);

#endif

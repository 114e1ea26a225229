/* Many zones share their offsets, and a finding names only a few of those that fit. */
#ifndef CHECKS_DIAGNOSE_ZONES_H
#define CHECKS_DIAGNOSE_ZONES_H

#include "base/text.h"

/* At most three: those of `named` first, then those that a reader will know. */
Strings zones_to_name(Arena *arena, Strings fitting, Strings named);

#endif

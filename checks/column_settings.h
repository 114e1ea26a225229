/* Flags that serve several tables may name a column that one of them lacks. */
#ifndef CHECKS_COLUMN_SETTINGS_H
#define CHECKS_COLUMN_SETTINGS_H

#include "checks/compare/compare.h"

/* Without the ignored columns and the tolerances that are not among `columns`. */
CompareOptions column_settings_within(Arena *arena, CompareOptions given, Columns columns);

#endif

/* Flags that serve several tables may name a column that one of them lacks. */
#ifndef CHECKS_COLUMN_SETTINGS_H
#define CHECKS_COLUMN_SETTINGS_H

#include "checks/compare/compare.h"

/* Without the ignored columns and the tolerances that are not among `columns`. */
CompareOptions column_settings_within(Arena *arena, CompareOptions given, Columns columns);
/* Without any setting that two tables of these columns cannot take: also renames, the key and the event time. *out
 * has those options, and is enough of a plan for checks/compare/renames.h. */
MUST_CHECK bool column_settings_for_pair(Arena *arena, CompareOptions given, Columns legacy, Columns microbatch,
                                         ComparePlan *out, Error *err);
/* Each setting that names a column, as its flag: "--tolerance amount". */
Strings column_settings_flags(Arena *arena, const CompareOptions *options);

#endif

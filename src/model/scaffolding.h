/* What only a later run has, to work out which rows are new: CTEs of watermarks or of changed keys, and left joins to
 * its own table. */
#ifndef MODEL_SCAFFOLDING_H
#define MODEL_SCAFFOLDING_H

#include "model/study.h"

/* Sets `scaffolding` on each condition of a later run that lies in such a part, or reads one. */
void study_mark_scaffolding(Study *study);
/* Whether a later run has such parts, and no other condition of its own but windows. */
bool study_only_scaffolds(const Study *study);
/* Whether a SELECT has such a part after FROM or JOIN, so that its conditions cannot go one by one. */
bool study_joins_scaffolding(const Study *study, const Select *select);
/* Whether the table is read in such a part, and gives no column of the result. */
bool study_table_only_scaffolds(const Study *study, const FromItem *table);

#endif

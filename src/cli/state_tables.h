/* The two tables of a model: the one that --state gives it, and the one in this target. */
#ifndef CLI_STATE_TABLES_H
#define CLI_STATE_TABLES_H

#include "cli/table_pair.h"
#include "cli/workspace.h"

/* Fills the pair's tables, and names them in the report. Where a model rightly has no two, the report gets
 * VERDICT_NOT_CHECKED and the reason. */
MUST_CHECK bool state_tables_find(Arena *arena, const Workspace *workspace, const Project *state, const Node *model,
                                  TablePair *pair, ModelReport *report, Error *err);

#endif

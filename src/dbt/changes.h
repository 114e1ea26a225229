/* What has changed about a model between two states of a project, as far as it can change the model's rows. */
#ifndef DBT_CHANGES_H
#define DBT_CHANGES_H

#include "dbt/project.h"

/* The enabled model of `state` that `model` is a later form of, or NULL. A model that has just been given versions
 * follows the one without, and one under a new name follows the one that built its table. */
const Node *changes_predecessor(const Project *state, const Node *model);

/* One phrase for each change, such as "its SQL" or "config lookback". Empty where nothing has changed. The SQL of an
 * ephemeral parent is the model's own; that of any other parent is not. */
Strings changes_between(Arena *arena, const Project *state, const Node *before, const Project *project,
                        const Node *after);

/* Those of them that act as dbt writes the rows, where a replay does not follow it. */
Strings changes_to_writing(Arena *arena, const Project *state, const Node *before, const Project *project,
                           const Node *after);

#endif

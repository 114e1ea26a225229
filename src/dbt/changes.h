/* What has changed about a node between two states of a project, as far as it can change rows. `before` is a node of
 * `state`, and `after` one of `project`. Each function takes any kind of node, and threads may call them at once. */
#ifndef DBT_CHANGES_H
#define DBT_CHANGES_H

#include "dbt/changes/counterpart.h"

/* One phrase for each change that someone made, such as "its SQL" or "config lookback". Empty where there is none. A
 * change to an ephemeral parent is one of each table or view that reads it; a change to any other parent is not. */
Strings changes_between(Arena *arena, const Project *state, const Node *before, const Project *project,
                        const Node *after);
/* Those of them that act as dbt writes the rows, where a replay of that warehouse does not follow it. */
Strings changes_to_writing(Arena *arena, const Project *state, const Node *before, const Project *project,
                           const Node *after, const Warehouse *replayed);

/* Whether the node could hold other rows in the two states, though each parent, ephemeral or not, held the same rows.
 * False is certain, and means that both have parents of the same ids. A manifest is taken to have the current vars. */
bool changes_rows(const Project *state, const Node *before, const Project *project, const Node *after);

/* What the selector state: asks about. */
typedef enum {
    CHANGE_NEW = 1 << 0, /* it comes with all the others */
    CHANGE_BODY = 1 << 1,
    CHANGE_CONFIGS = 1 << 2,
    CHANGE_MACROS = 1 << 3,
    CHANGE_RELATION = 1 << 4,
    CHANGE_OTHER = 1 << 5,
    CHANGE_ANY = (1 << 6) - 1,
} ChangeKind;

/* The ChangeKinds of a node, against the one with its id. An ephemeral parent's changes are not among them. */
unsigned changes_kinds(const Project *state, const Project *project, const Node *node);

#endif

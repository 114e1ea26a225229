/* Where the two versions come from different states of a project, what they read may differ as well. */
#ifndef REPLAY_PARENTS_H
#define REPLAY_PARENTS_H

#include "replay/replay.h"

/* The same node as the project being checked has it, or `node` where it has none. */
const Node *parent_current(const Replay *replay, const Node *node);
/* Whether `node` is a source of the old state that names another table now. *out is then the old one. */
bool parent_was_elsewhere(const Replay *replay, const Node *node, Relation *out);
/* Whether the two states would build this model from different SQL, its own or an ancestor's. One built table cannot
 * then stand for both. Comments, layout, config and incremental filters do not count. */
bool parent_has_changed(const Replay *replay, const Node *model);
/* Whether its query groups or ranks rows, so that one which arrives later can change an earlier row of the result. */
bool parent_mixes_rows(const Replay *replay, const Project *project, const Node *model);

#endif

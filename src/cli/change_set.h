/* The models that a change since --state can reach, for `check` and `replay --select`: each changed incremental model,
 * and every incremental model below a change. */
#ifndef CLI_CHANGE_SET_H
#define CLI_CHANGE_SET_H

#include "cli/workspace.h"
#include "verdict/gate.h"

typedef struct {
    const Node *before; /* NULL for a new model */
    const Node *after;
    Arguments arguments; /* the flags over its settings */
    Gate gate;
    ModelReport report; /* has its error already where the settings are wrong */
} Task;
typedef LIST(Task *) Tasks;

typedef struct {
    Workspace workspace;
    const Project *state;
    const Project *deferred; /* --defer; or NULL */
    Tasks tasks;             /* parents first */
    size_t considered;       /* incremental models, reached or not */
    Strings notes;
} ChangeSet;

/* The profile's database is opened only if there is a model to check. */
MUST_CHECK bool change_set_find(Invocation *invocation, ChangeSet *out, Error *err);
/* For a set whose two projects are loaded already: adds the tasks among `models`, which come parents first. */
void change_set_fill(Invocation *invocation, const Gate *gate, Nodes models, ChangeSet *set);
/* Adds the models and the notes to the invocation's report. */
void change_set_report(Invocation *invocation, const ChangeSet *set);

#endif

/* Whose rules a command judges by, and what it had to assume for that. */
#ifndef CLI_WAREHOUSE_CHOICE_H
#define CLI_WAREHOUSE_CHOICE_H

#include "cli/workspace.h"

/* Sets the workspace's warehouse from --warehouse, its project and its connection. For a command that takes that flag
 * it also names the warehouse in the report, adds a note on any assumption, and refuses an unknown adapter unless
 * `takes_unknown`. */
MUST_CHECK bool warehouse_choose(Invocation *invocation, bool takes_unknown, Workspace *workspace, Strings *notes,
                                 Error *err);

#endif

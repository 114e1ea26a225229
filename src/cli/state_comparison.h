/* `compare --state`: each selected model of this target against its table in the state. */
#ifndef CLI_STATE_COMPARISON_H
#define CLI_STATE_COMPARISON_H

#include "cli/table_pair.h"
#include "cli/workspace.h"
#include "verdict/gate.h"

/* Adds the models to the report, parents first. One that fails has its own error, and the others go on. `flags` and
 * `gate` are those of the command line. */
MUST_CHECK bool state_comparison_run(Invocation *invocation, const Workspace *workspace, const PairSettings *flags,
                                     const Gate *gate, Error *err);

#endif

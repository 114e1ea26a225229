/* What `audit`, `convert`, `replay MODEL` and `migrate` ask for, so that all mean the same rewrite. */
#ifndef CLI_CONVERSION_REQUEST_H
#define CLI_CONVERSION_REQUEST_H

#include "cli/workspace.h"
#include "convert/convert.h"

/* With no candidate yet. */
ConversionRequest conversion_request(const Invocation *invocation, const Workspace *workspace);
/* The operands and what --select takes, less --exclude; parents first. With neither, every model. `state` may be NULL.
 */
MUST_CHECK bool conversion_selection(const Invocation *invocation, const Project *project, const Project *state,
                                     Nodes *out, Error *err);
/* The model with what the flags, and its own settings, choose for it. */
MUST_CHECK bool conversion_candidate(const Invocation *invocation, const Project *project, const Node *model,
                                     Candidate *out, Error *err);
/* All of a model's obstacles as one error. Returns false. */
bool conversion_refuse(Arena *arena, const ModelRewrite *rewrite, Error *err);

#endif

/* What the flags and each model's `meta` ask of `verify`, and of the repair plan that `volume` shares. */
#ifndef CLI_VERIFY_REQUEST_H
#define CLI_VERIFY_REQUEST_H

#include "checks/verify/production.h"
#include "cli/workspace.h"

/* The workspace has a project and a connection. `flags` are those that bear on a comparison, and must outlast the
 * request; the present and the flags for dbt are the invocation's. */
MUST_CHECK bool verify_request_read(Invocation *invocation, const Workspace *workspace, const Arguments *flags,
                                    VerifyRequest *out, Error *err);

#endif

/* How to take proven rewrites to production, and back. It holds each real table against its rewrite as `verify` does,
 * and only reads. */
#ifndef CHECKS_CUTOVER_RUNBOOK_H
#define CHECKS_CUTOVER_RUNBOOK_H

#include "checks/verify/production.h"

typedef struct {
    VerifyRequest verify; /* of the project with the rewrites */
    const Project *before;
    Nodes moved;                  /* of the former, parents first */
    LIST(int64_t) unbatched_rows; /* for each of those: the old model's that a first build lacks */
    Instant from;                 /* nothing older is read; INT64_MIN for no limit */
    const char *verify_flags;     /* for `batchproof verify`, each after a space */
    Strings tolerances;           /* as they were typed */
    bool is_db_given;             /* by a flag, which the commands leave out */
} CutoverRequest;

/* A rewrite whose ordinary runs would destroy history that only its table holds. */
typedef struct {
    const Node *model;
    Finding finding;
} Hazard;
typedef LIST(Hazard) Hazards;

/* A table that cannot be examined gets a caution, and no step but the ordinary run. */
MUST_CHECK bool runbook_plan(Arena *arena, const CutoverRequest *request, Runbook *out, Hazards *hazards, Error *err);

#endif

/* A project's real tables, as its models' SQL reads them now. Nothing here writes. */
#ifndef CHECKS_VERIFY_PRODUCTION_H
#define CHECKS_VERIFY_PRODUCTION_H

#include "base/cron.h"
#include "checks/compare/compare.h"
#include "dbt/run_results.h"
#include "replay/moment.h"
#include "verdict/gate.h"

/* What the flags and its `meta` say of one model. */
typedef struct {
    CompareOptions comparison; /* may name columns that it lacks */
    Gate gate;
    const Cron *schedule; /* or NULL */
} VerifySettings;

typedef struct {
    Db *db;
    const Project *project;
    const Warehouse *warehouse;
    Instant now;
    Instant from; /* NO_INSTANT for the usual number of batches */
    RunResults results;
    CompareOptions flags;  /* each column that they name must be some model's */
    bool drops_deleted;    /* the plan may remove rows that were deleted upstream */
    const char *dbt_flags; /* for each command of the plan, each after a space */
    bool (*settings)(const void *context, const Node *model, VerifySettings *out, Error *err);
    const void *context;
    void (*progress)(int64_t done, int64_t total); /* in models; or NULL */
} VerifyRequest;

typedef struct {
    Arena *arena;
    Sql sql;
    const VerifyRequest *request;
    Nodes reach; /* the models and all below them, parents first */
    Replay *replay;
} Production;

MUST_CHECK bool production_open(Arena *arena, const VerifyRequest *request, Nodes models, Production *out, Error *err);
/* Also after production_open has failed. Returns `ok`, unless this fails. */
MUST_CHECK bool production_close(Production *production, bool ok, Error *err);
/* Its index in the reach; the count of that where it is not there. */
size_t production_place(const Production *production, const Node *model);
Vertex *production_vertex(const Production *production, const Node *node);
/* Finds the tables that the model reads, and with `own` its own. */
MUST_CHECK bool production_locate(const Production *production, Vertex *model, bool own, Error *err);
extern const Plan REAL_PARENTS;
/* An ordinary run of a located model, now. `parents` says which inputs are read as other SQL than their tables. */
Moment production_moment(const Production *production, const Vertex *model, const Plan *parents);

#endif

/* One replay as the flags describe it, for `replay`, `drill`, `check`, `migrate` and `demo`. */
#ifndef CLI_REPLAY_JOB_H
#define CLI_REPLAY_JOB_H

#include "adapters/warehouses/warehouse.h"
#include "base/cron.h"
#include "cli/options.h"
#include "dbt/project.h"
#include "replay/scratch/scratch.h"
#include "verdict/gate.h"

typedef struct {
    const Node *legacy;
    const Node *microbatch;
    const Arguments *arguments; /* the flags over its settings */
    const Gate *gate;
    ModelReport *report; /* has its name */
} JobModel;

typedef struct {
    LIST(JobModel) models; /* parents first; they agree on the run times */
    Db *db;                /* used by this job alone while it runs */
    const Warehouse *warehouse;
    const Project *legacy_project;
    const Project *microbatch_project;
    const Project *deferred; /* --defer: the state; or NULL */
    /* The flags serve several models, so one that names another's input or column is no error. */
    bool shares_flags;
    bool shows_progress;
    bool drills;  /* in place of the replay */
    Ceiling left; /* of a limit that holds for several jobs; 0 where there is none */
} ReplayJob;

typedef struct {
    Ceiling spent;
    Scratch *scratch; /* closed, with what --keep has left; or NULL */
} JobReceipt;

/* Fills each model's report, and applies its gate. A failure becomes the model's error. Jobs may run in several
 * threads, each with an arena and a connection of its own. */
JobReceipt replay_job_run(Arena *arena, const ReplayJob *job);
/* A limit that is used up becomes 1, since 0 is none. */
Ceiling ceiling_less(Ceiling limit, Ceiling spent);
/* --schedule and --timezone. *out stays as it is where there is none. */
MUST_CHECK bool replay_job_schedule(Arena *arena, const Arguments *arguments, const Cron **out, Error *err);

#endif

/* One materialization, as dbt does it: a whole run of an ordinary model, or one batch, with its hooks, query and write.
 * For run.c and batches.c. */
#ifndef REPLAY_STEP_H
#define REPLAY_STEP_H

#include "replay/run.h"

/* One run of one model. */
typedef struct {
    Replay *replay;
    const Playback *playback;
    const Plan *plan;
    const Vertex *model;
    const RunEvent *event;
    ModelConfig config;
    Session *session;
    ModelTable *table;
    ModelLog *log;
    const Edit *unbatched; /* these two may be NULL */
    const Edit *gather;
    bool gauged;          /* its last steps go alone, and note their workload */
    bool skips_pre_hooks; /* these two where it is only a part of what dbt runs */
    bool skips_post_hooks;
} Run;

typedef struct {
    const Window *batch;  /* or NULL */
    const Window *filter; /* or NULL */
    bool first;           /* dbt runs the pre-hooks before the first batch, and the post-hooks after the last */
    bool last;
    bool gauged;
    bool fails; /* its query does, and what dbt has committed by then stays */
} Step;

MUST_CHECK bool step_run(const Run *run, Step step, Error *err);

/* The parts of that, for batches that are written together. */
MUST_CHECK bool step_begin(const Run *run, Error *err);
Moment step_moment(const Run *run, Arena *arena, Step step);
/* The query as the plan's edits cut and label it. `epoch` is SQL for each row's bp_step, or NULL for the moment's. */
const char *step_narrowed(const Run *run, const Moment *moment, const char *query, const char *epoch);
/* A plan that is only listed creates no table to read the columns from, so this asks for them. */
MUST_CHECK bool step_describe_unbuilt(const Run *run, const Moment *moment, const Rendered *rendered, Error *err);
ModelWrite step_write(const Run *run, Moment *moment, const char *query);
bool step_has_hooks(const Run *run, bool before);
void step_show_progress(const Run *run, int64_t steps);

#endif

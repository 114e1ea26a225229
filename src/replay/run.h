/* One run of one model, as dbt does it: its config as of then, and its one step or its batches. */
#ifndef REPLAY_RUN_H
#define REPLAY_RUN_H

#include "replay/play.h"

typedef struct {
    Instant at;
    const char *invocation_id;
    const Window *backfill;     /* the batches to run; NULL for an ordinary run */
    const atomic_bool *stopped; /* another thread has met an error that ends the play */
    bool gauged;                /* see workload.h */
    bool is_retry;
} RunEvent;

/* Writes the model's table in the playback, and its log. */
MUST_CHECK bool run_model(Replay *replay, Playback *playback, const Vertex *model, const RunEvent *event, Error *err);
/* dbt parses anew for each run, so a config may follow the clock. */
MUST_CHECK bool run_config(Arena *arena, const Replay *replay, const Vertex *model, Instant now, ModelConfig *out,
                           Error *err);

#endif

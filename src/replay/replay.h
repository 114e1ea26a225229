/* A replay: the graph of a request, and the connections and scratch space in which its plans are played.
 *
 *     request -> graph -> schedule -> plan -> play -> journal
 *
 * checks/replay/replay.c goes through these in order, and then on to the verdict. */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "adapters/usage.h"
#include "replay/graph.h"
#include "replay/moving_vars.h"
#include "replay/scratch/scratch.h"
#include "replay/session.h"

#include <stdatomic.h>

typedef struct {
    /* Called from any thread after each run or batch of a model; or NULL. */
    void (*show)(bool drills, int64_t done, int64_t total);
    bool drills;
    atomic_int_fast64_t done;
    int64_t total; /* of the plan in hand, without its experiments */
} Progress;

typedef struct Estimate Estimate;

/* What the plans that were only listed would read of their inputs. */
typedef struct {
    Size read;
    UsageBasis basis;
    const char *unsized; /* something whose bytes the engine does not tell; or NULL */
    int64_t unlisted;    /* statements that a real play sends besides */
    Estimate *estimates;
} Quote;

/* Start one with the first four fields. */
typedef struct {
    Arena *arena;
    Db *db;
    const ReplayRequest *request;
    Progress progress;
    Graph graph;
    Quote quote;
    MovingVars moving_vars;
    LIST(const Vertex *) awaiting_rows; /* see schedule_wait_for_rows */
    Scratch *scratch;
    Session sessions[2];
    Db *second; /* to read two tables at once; or NULL */
    Arena second_connection;
} Replay;

/* Opens the scratch space, and a connection for each side where the engine allows. */
MUST_CHECK bool replay_open(Replay *replay, const ScratchOptions *options, Error *err);
/* A second replay of a graph that is prepared, with a scratch space of its own and no progress. *out is always set,
 * and has to be closed. */
MUST_CHECK bool replay_open_twin(Replay *replay, const ScratchOptions *options, Replay **out, Error *err);
/* Builds the graph, and settles how each vertex is played. Only reads. A fault that concerns one model under test
 * becomes its problem. */
MUST_CHECK bool replay_prepare(Replay *replay, Error *err);
/* Also after a failure or a signal. The error names what is left. */
MUST_CHECK bool replay_close(Replay *replay, Error *err);
/* The session in which the vertex is built, so that one side's hooks reach nothing of the other's. */
Session *replay_session(Replay *replay, const Vertex *vertex);

#endif

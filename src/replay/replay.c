#include "replay/replay.h"

#include "replay/forms.h"
#include "replay/tested.h"

bool replay_prepare(Replay *replay, Error *err)
{
    return graph_link(replay->arena, replay->db, replay->request, &replay->graph, err) && tested_trace(replay, err) &&
           forms_choose(replay, err) && tested_settle(replay, err);
}

bool replay_open(Replay *replay, const ScratchOptions *options, Error *err)
{
    bool ok = scratch_open(replay->arena, replay->db, options, &replay->scratch, err);
    for (size_t i = 0; ok && i < COUNT_OF(replay->sessions); i++) {
        ok = session_open(&replay->sessions[i], replay->arena, replay->db, replay->scratch, err);
    }
    replay->second =
        ok && !options->listing && !options->only_reads ? db_open_spare(&replay->second_connection, replay->db) : NULL;
    return ok;
}

bool replay_open_twin(Replay *replay, const ScratchOptions *options, Replay **out, Error *err)
{
    Replay *twin = *out = ARENA_NEW(replay->arena, Replay);
    twin->arena = replay->arena;
    twin->db = replay->db;
    twin->request = replay->request;
    twin->graph = replay->graph;
    twin->moving_vars = replay->moving_vars;
    return replay_open(twin, options, err);
}

bool replay_close(Replay *replay, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(replay->sessions); i++) {
        session_close(&replay->sessions[i]);
    }
    arena_release(&replay->second_connection);
    return !replay->scratch || scratch_close(replay->scratch, err);
}

Session *replay_session(Replay *replay, const Vertex *vertex)
{
    return &replay->sessions[vertex->side == SIDE_MICROBATCH];
}

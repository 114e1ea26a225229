#include "replay/replay.h"

#include "adapters/places.h"
#include "dbt/reach.h"
#include "replay/forms.h"
#include "replay/tested.h"

bool replay_prepare(Replay *replay, Error *err)
{
    return graph_link(replay->arena, replay->db, replay->request, &replay->graph, err) && tested_trace(replay, err) &&
           forms_choose(replay, err) && tested_settle(replay, err);
}

/* Sources first, since they exist before dbt has built anything. */
static Relations tables_on_the_way(const Replay *replay)
{
    Nodes models = {0};
    for (size_t i = 0; i < replay->request->pairs.count; i++) {
        LIST_PUSH(replay->arena, &models, replay->request->pairs.items[i].microbatch);
    }
    Nodes nodes = reach_ancestry(replay->arena, replay->request->microbatch, models);
    Relations tables = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        LIST_PUSH(replay->arena, &tables, nodes.items[i]->relation);
    }
    return tables;
}

bool replay_open(Replay *replay, const ScratchOptions *options, Error *err)
{
    ScratchOptions placed = *options;
    placed.inputs = db_has_locations(replay->db) ? tables_on_the_way(replay) : (Relations){0};
    bool ok = scratch_open(replay->arena, replay->db, &placed, &replay->scratch, err);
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

#include "checks/verify/production.h"

#include "dbt/reach.h"
#include "replay/in_place.h"

#define LATER_INVOCATION_ID "11111111-1111-4111-8111-111111111111"

const Plan REAL_PARENTS;

static Nodes with_descendants(Arena *arena, const Project *project, Nodes models)
{
    bool *reached = ARENA_ARRAY(arena, bool, project->nodes.count);
    Nodes enabled = {0};
    for (size_t i = 0; i < models.count; i++) {
        reached[models.items[i]->position] = true;
    }
    for (size_t i = 0; i < project->nodes.count; i++) {
        if (project->nodes.items[i]->enabled && !project->nodes.items[i]->foreign) {
            LIST_PUSH(arena, &enabled, project->nodes.items[i]);
        }
    }
    Nodes ordered = reach_ancestry(arena, project, enabled);
    Nodes reach = {0};
    for (size_t i = 0; i < ordered.count; i++) {
        const Node *node = ordered.items[i];
        for (size_t k = 0; k < node->parents.count; k++) {
            reached[node->position] |= reached[node->parents.items[k]->position];
        }
        if (reached[node->position]) {
            LIST_PUSH(arena, &reach, node);
        }
    }
    return reach;
}

bool production_open(Arena *arena, const VerifyRequest *request, Nodes models, Production *out, Error *err)
{
    const Project *project = request->project;
    ReplayRequest *graph = ARENA_NEW(arena, ReplayRequest);
    Replay *replay = ARENA_NEW(arena, Replay);
    *out = (Production){arena, db_sql(request->db, arena), request, with_descendants(arena, project, models), replay};
    *graph = (ReplayRequest){.legacy = project, .microbatch = project, .warehouse = request->warehouse};
    for (size_t i = 0; i < out->reach.count; i++) {
        LIST_PUSH(arena, &graph->pairs, (ModelPair){out->reach.items[i], out->reach.items[i], NULL});
    }
    replay->arena = arena;
    replay->db = request->db;
    replay->request = graph;
    if (!graph_link(arena, request->db, graph, &replay->graph, err)) {
        return false;
    }
    for (size_t i = 0; i < replay->graph.vertices.count; i++) {
        Vertex *vertex = replay->graph.vertices.items[i];
        bool ephemeral = vertex->node && text_equal(config_text(vertex->node, "materialized"), "ephemeral");
        vertex->form = ephemeral ? FORM_EPHEMERAL : FORM_IN_PLACE;
        vertex->label = vertex->node ? node_versioned_label(arena, vertex->node) : vertex->label;
    }
    return replay_open(replay, &(ScratchOptions){.only_reads = true}, err);
}

bool production_close(Production *production, bool ok, Error *err)
{
    Error later;
    return replay_close(production->replay, ok ? err : &later) && ok;
}

size_t production_place(const Production *production, const Node *model)
{
    size_t index = 0;
    while (index < production->reach.count && production->reach.items[index] != model) {
        index++;
    }
    return index;
}

Vertex *production_vertex(const Production *production, const Node *node)
{
    return production->replay->graph.microbatch.by_position[node->position];
}

static bool locate(const Production *production, Vertex *vertex, Error *err)
{
    if (vertex->form == FORM_EPHEMERAL || vertex->source.columns.count) {
        return true;
    }
    if (!in_place_locate(production->replay, vertex, false, err)) {
        return false;
    }
    if (!vertex->source.table) {
        error_set(err, ERROR_INPUT, "%s is not in the database: there is no table %s", vertex->label,
                  relation_label(production->arena, &vertex->named));
        return error_hint(err, "Check --target or --db, and that your role may read the table.");
    }
    return true;
}

bool production_locate(const Production *production, Vertex *model, bool own, Error *err)
{
    if (own && !locate(production, model, err)) {
        return false;
    }
    for (size_t i = 0; i < model->reads.count; i++) {
        if (!locate(production, model->reads.items[i].vertex, err)) {
            return false;
        }
    }
    return true;
}

Moment production_moment(const Production *production, const Vertex *model, const Plan *parents)
{
    Moment moment = moment_of_present(production->replay, model, ARENA_NEW(production->arena, ModelLog));
    moment.plan = parents;
    moment.now = production->request->now;
    moment.invocation_id = plan_edit(parents, EDIT_CLOCK_LEAD, NULL) ? LATER_INVOCATION_ID : NULL;
    moment.this_sql = model->source.table;
    moment.this_exists = model->source.table != NULL;
    return moment;
}

#include "replay/first_builds.h"

struct FirstBuilds {
    Plan plan;
    ModelTable *tables; /* these two by vertex, once a play shares them */
    ModelLog *logs;
};

FirstBuilds *first_builds_new(const Replay *replay, Plan plan)
{
    FirstBuilds *builds = ARENA_NEW(replay->arena, FirstBuilds);
    builds->plan = plan;
    return builds;
}

/* An edit of what the runs see is judged by the Sight that it gives. */
static bool bears_on_first_build(const Edit *edit, const Vertex *vertex)
{
    switch (edit->kind) {
    case EDIT_LOOKBACK:
    case EDIT_AWAIT_ROWS:
    case EDIT_LOADED_BY:
    case EDIT_CHANGED_BY:
    case EDIT_NEW_ROWS_ONLY:
    case EDIT_SOURCES_UNTIL:
    case EDIT_DAYS_END:
    case EDIT_LEAVE_OUT:
    case EDIT_DELAYED:
    case EDIT_RESENT:
    case EDIT_DELETED:
    case EDIT_LAGGING:
    case EDIT_FIRST_BATCH_FAILS: /* only a run that finds a table is made to fail */
    case EDIT_SECOND_BATCH_FAILS:
        return false;
    case EDIT_NO_PREDICATES:
    case EDIT_KEY:
    case EDIT_APPEND:
    case EDIT_ALL_COLUMNS:
    case EDIT_NO_PARTITION_LIST:
    case EDIT_NEVER_INCREMENTAL:
    case EDIT_HIDE_FUTURE: /* the second batch of a first build finds a table, and so does a post-hook */
        return (!edit->model || edit->model == vertex) &&
               (vertex->config.microbatch || vertex->config.post_hooks.count);
    default:
        return !edit->model || edit->model == vertex;
    }
}

static bool has_edits_of(const Plan *plan, const Plan *other, const Vertex *vertex)
{
    for (size_t i = 0; i < other->edits.count; i++) {
        if (bears_on_first_build(&other->edits.items[i], vertex) && !plan_has_edit(plan, &other->edits.items[i])) {
            return false;
        }
    }
    return true;
}

static bool same_sight(Sight a, Sight b)
{
    return a.loaded_by == b.loaded_by && a.loaded_after == b.loaded_after && a.changed_by == b.changed_by &&
           window_equal(a.left_out, b.left_out) && a.trouble.kind == b.trouble.kind && a.trouble.at == b.trouble.at &&
           text_equal(a.trouble.rows, b.trouble.rows);
}

const bool *first_builds_share(const Replay *replay, FirstBuilds *builds, const Plan *plan)
{
    Vertices vertices = replay->graph.vertices;
    bool *shared = ARENA_ARRAY(replay->arena, bool, vertices.count);
    if (!builds->tables) {
        builds->tables = ARENA_ARRAY(replay->arena, ModelTable, vertices.count);
        builds->logs = ARENA_ARRAY(replay->arena, ModelLog, vertices.count);
    }
    const Event *first = &plan->events.items[0];
    const Event *copied = &builds->plan.events.items[0];
    if (first->kind != EVENT_RUN || copied->kind != EVENT_RUN || first->at != copied->at) {
        return shared;
    }
    /* A hook or run_query may name a source that is no parent. */
    bool same_sources = true;
    for (size_t i = 0; i < vertices.count; i++) {
        same_sources &= same_sight(plan_sight(plan, vertices.items[i], first->at),
                                   plan_sight(&builds->plan, vertices.items[i], first->at));
    }
    for (size_t i = 0; same_sources && i < vertices.count; i++) {
        const Vertex *vertex = vertices.items[i];
        shared[i] = has_edits_of(plan, &builds->plan, vertex) && has_edits_of(&builds->plan, plan, vertex);
        for (size_t k = 0; k < vertex->parents.count; k++) {
            shared[i] &= shared[vertex->parents.items[k].vertex->index];
        }
    }
    return shared;
}

bool first_builds_restore(const FirstBuilds *builds, const Vertex *model, ModelTable *table, ModelLog *log,
                          bool *restored, Error *err)
{
    *restored = builds->tables[model->index].exists;
    if (*restored) {
        *log = builds->logs[model->index];
    }
    return !*restored || table_copy(table, &model->config, &builds->tables[model->index], err);
}

bool first_builds_keep(FirstBuilds *builds, const Vertex *model, const ModelTable *table, const ModelLog *log,
                       Error *err)
{
    static const ModelConfig PLAIN = {0};
    ModelTable *copy = &builds->tables[model->index];
    *copy = *table;
    copy->relation = scratch_name(table->scratch, "first_build");
    builds->logs[model->index] = model_log_branch(log);
    return table_copy(copy, &PLAIN, table, err);
}

bool first_builds_drop(Replay *replay, FirstBuilds *builds, Error *err)
{
    for (size_t i = 0; builds->tables && i < replay->graph.vertices.count; i++) {
        ModelTable *copy = &builds->tables[i];
        if (copy->exists && !scratch_drop(replay->scratch, replay->db, &copy->relation, err)) {
            return false;
        }
        copy->exists = false;
    }
    return true;
}

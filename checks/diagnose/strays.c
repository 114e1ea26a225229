#include "checks/diagnose/strays.h"

#include "adapters/hash.h"

typedef struct {
    Lab *lab;
    Goals watched; /* of the new side */
    Instant *since;
} Watch;

static bool is_comparable(const Vertex *vertex)
{
    return vertex->twin && vertex_has_table(vertex) && vertex_has_table(vertex->twin);
}

static const Vertex *new_of(const Vertex *vertex)
{
    return vertex->side == SIDE_LEGACY && vertex->twin ? vertex->twin : vertex;
}

static bool same_columns(Columns old, Columns new)
{
    for (size_t i = 0; i < old.count; i++) {
        const Column *other = columns_find(new, old.items[i].name);
        if (!other || !text_equal(other->type, old.items[i].type)) {
            return false;
        }
    }
    return old.count == new.count;
}

static bool tables_differ(Lab *lab, const ModelTable *old, const ModelTable *new)
{
    if (!old->exists || !new->exists || !same_columns(old->columns, new->columns)) {
        return old->exists || new->exists;
    }
    const char *row = sql_row_id(lab->sql, sql_column_values(lab->sql, old->columns));
    const char *query =
        lab_text(lab,
                 "select 1 from (select %s as bp_row, 1 as bp_n from %s union all select %s, -1 from %s) as t "
                 "group by bp_row having sum(bp_n) <> 0 limit 1",
                 row, sql_relation(lab->sql, &old->relation), row, sql_relation(lab->sql, &new->relation));
    return lab_query(lab, query).count > 0 || lab_forgive(lab);
}

static bool compare_twins(void *context, const Playback *playback, Instant at, Error *err)
{
    (void)err; /* it is the lab's */
    Watch *watch = context;
    for (size_t i = 0; at >= watch->lab->cutover && i < watch->watched.count; i++) {
        const Vertex *vertex = watch->watched.items[i];
        if (watch->since[vertex->index] == NO_INSTANT &&
            tables_differ(watch->lab, &playback->tables[vertex->twin->index], &playback->tables[vertex->index])) {
            watch->since[vertex->index] = at;
        }
    }
    return !watch->lab->failed;
}

static bool was_built(const Lab *lab, const Vertex *vertex)
{
    const ModelLog *log = journal_log(&lab->played->journal, vertex);
    return log->runs.count && !log->failed;
}

static void watch_parents(Lab *lab, Strays *strays)
{
    Vertices vertices = lab->replay->graph.vertices;
    Watch watch = {.lab = lab, .since = ARENA_ARRAY(lab->arena, Instant, vertices.count)};
    bool *is_read = ARENA_ARRAY(lab->arena, bool, vertices.count);
    PlayRequest request = {lab->played->plan, .label = "watched", .origin = lab->played,
                           .watcher = {compare_twins, &watch}};
    for (size_t i = 0; i < vertices.count; i++) {
        watch.since[i] = NO_INSTANT;
        for (size_t k = 0; k < vertices.items[i]->parents.count; k++) {
            is_read[new_of(vertices.items[i]->parents.items[k].vertex)->index] = true;
        }
    }
    for (size_t i = 0; i < vertices.count; i++) {
        const Vertex *vertex = vertices.items[i];
        if (is_read[i] && vertex_change(vertex) && is_comparable(vertex) && was_built(lab, vertex)) {
            LIST_PUSH(lab->arena, &watch.watched, vertex);
            LIST_PUSH(lab->arena, &request.goals, vertex);
            LIST_PUSH(lab->arena, &request.goals, vertex->twin);
        }
    }
    Playback *playback = NULL;
    if (lab_check(lab, play(lab->replay, &request, &playback, &lab->err) &&
                           playback_drop(lab->replay, playback, NULL, &lab->err))) {
        strays->since = watch.since;
    }
}

bool strays_include(Lab *lab, Strays *strays, const Vertex *parent)
{
    if (!vertex_change(parent) || !is_comparable(parent)) {
        return vertex_change(parent) != NULL;
    }
    if (!strays->since && !lab->failed) {
        watch_parents(lab, strays);
    }
    return !strays->since || !was_built(lab, new_of(parent)) || strays_since(strays, parent) != NO_INSTANT;
}

bool strays_reach(Lab *lab, Strays *strays, const Version *version)
{
    for (size_t i = 0; i < version->inputs.count; i++) {
        if (strays_include(lab, strays, version->inputs.items[i].vertex)) {
            return true;
        }
    }
    return false;
}

Instant strays_since(const Strays *strays, const Vertex *parent)
{
    return strays->since ? strays->since[new_of(parent)->index] : NO_INSTANT;
}

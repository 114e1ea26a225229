#include "replay/forms.h"

#include "replay/demands.h"
#include "replay/in_place.h"
#include "replay/strategy/snapshot.h"

/* Views that share parents repeat their SQL, and engines limit how deep queries nest. Past either of these, a view is
 * built as a table at each run. That gives its readers the same rows, since nothing above it changes within a run. */
enum {
    MOST_VIEWS_PASTED = 64,
    MOST_VIEWS_NESTED = 10
};

/* What is known of a vertex once its form is chosen. */
typedef struct {
    size_t pasted; /* the views whose SQL stands in its place, each as often as it appears */
    size_t nested;
    bool mirrors_source; /* it shows each row of one source from the moment of its arrival */
    bool follows_clock;  /* it, or a model above it, reads the clock, and so had other rows at an earlier run */
} Reach;

typedef struct {
    Replay *replay;
    Reach *reach; /* by vertex */
} Chooser;

static bool is_model(const Vertex *vertex)
{
    return vertex->node && (vertex->node->kind == NODE_MODEL || vertex->node->kind == NODE_SNAPSHOT);
}

static bool is_asked_in_place(const Replay *replay, const Vertex *vertex)
{
    Nodes asked = replay->request->in_place;
    for (size_t i = 0; i < asked.count; i++) {
        if (text_equal(asked.items[i]->id, vertex->node->id)) {
            return true;
        }
    }
    return in_place_flag(replay, replay->request->loaded_at, vertex) != NULL;
}

static const char *sql_at(Arena *arena, const Replay *replay, const Vertex *vertex, Instant now)
{
    RenderRequest request = {
        .project = vertex->home->project, .node = vertex->node, .warehouse = replay->request->warehouse, .now = now};
    Rendered rendered;
    Error unrenderable;
    return render_model(arena, &request, &rendered, &unrenderable)
               ? sql_stop_clock(db_sql(replay->db, arena), rendered.sql, now)
               : "";
}

static bool reads_clock(const Replay *replay, const Vertex *vertex)
{
    Arena arena = {0};
    bool reads = !text_equal(sql_at(&arena, replay, vertex, instant_of(2025, 1, 2, 0, 0, 0)),
                             sql_at(&arena, replay, vertex, instant_of(2026, 2, 3, 1, 1, 1)));
    arena_release(&arena);
    return reads;
}

static bool has_one_mirror_above(const Chooser *chooser, const Vertex *vertex)
{
    return vertex->parents.count == 1 && chooser->reach[vertex->parents.items[0].vertex->index].mirrors_source;
}

static void inherit_history(Chooser *chooser, Vertex *vertex)
{
    const Replay *replay = chooser->replay;
    Reach *reach = &chooser->reach[vertex->index];
    vertex->fixed = !model_reads_outside(vertex->home->reader, vertex->node);
    for (size_t i = 0; i < vertex->parents.count; i++) {
        vertex->fixed &= vertex->parents.items[i].vertex->fixed;
        vertex->has_history |= vertex->parents.items[i].vertex->has_history;
        reach->follows_clock |= chooser->reach[vertex->parents.items[i].vertex->index].follows_clock;
    }
    vertex->reads_clock = !vertex->node->python && !vertex->node->foreign && reads_clock(replay, vertex);
    reach->follows_clock |= vertex->reads_clock;
    /* A calendar that ends today has a past of its own. */
    vertex->has_history |= vertex->fixed && vertex->reads_clock;
}

static void choose_view(Chooser *chooser, Vertex *vertex, bool ephemeral)
{
    Reach reach = chooser->reach[vertex->index];
    reach.pasted = reach.nested = !ephemeral;
    for (size_t i = 0; !ephemeral && i < vertex->reads.count; i++) {
        const Edge *edge = &vertex->reads.items[i];
        const Reach *above = &chooser->reach[edge->vertex->index];
        reach.pasted += above->pasted * edge->uses;
        reach.nested = above->nested >= reach.nested ? above->nested + 1 : reach.nested;
    }
    vertex->form = ephemeral ? FORM_EPHEMERAL : FORM_VIEW;
    if (reach.pasted > MOST_VIEWS_PASTED || reach.nested > MOST_VIEWS_NESTED) {
        vertex->form = FORM_TABLE;
        reach.pasted = reach.nested = 0;
    }
    vertex->config = (ModelConfig){.materialized = "view", .all = vertex->node->config};
    reach.mirrors_source = has_one_mirror_above(chooser, vertex) && !vertex->reads_clock;
    chooser->reach[vertex->index] = reach;
}

/* Fails where dbt would refuse the model, or builds it in a way that a replay cannot. */
static bool choose_played(const Replay *replay, Vertex *vertex, Error *err)
{
    const Node *node = vertex->node;
    if (node->python) {
        error_set(err, ERROR_INPUT, "%s is a Python model, which cannot be replayed", node->name);
        error_hint(err, "Build both versions with dbt, and use `batchproof compare` on the tables.");
    } else if (config_read(replay->arena, node, &vertex->config, err) &&
               (node->kind == NODE_SNAPSHOT ? snapshot_check(&vertex->config, err)
                                            : strategy_check(replay->request->warehouse, &vertex->config, err))) {
        vertex->form = node->kind == NODE_SNAPSHOT                              ? FORM_SNAPSHOT
                       : text_equal(vertex->config.materialized, "incremental") ? FORM_INCREMENTAL
                                                                                : FORM_TABLE;
        return true;
    }
    return error_locate(err, vertex_file(replay->arena, vertex), 0);
}

static bool read_in_place(Chooser *chooser, Vertex *vertex, PlaceReason reason, Error *err)
{
    const Replay *replay = chooser->replay;
    vertex->form = FORM_IN_PLACE;
    vertex->place_reason = reason;
    if (!in_place_read_times(replay, vertex, err)) {
        return false;
    }
    vertex->has_history = vertex->source.loaded.sql != NULL;
    chooser->reach[vertex->index] = (Reach){.mirrors_source = !is_model(vertex)};
    return true;
}

/* Whether playing the model would show no more of its rows' timing than its table does. A snapshot's table has versions
 * that its source has lost, so it is read in place where it can tell when they came. */
static bool table_tells_all(const Chooser *chooser, const Vertex *vertex)
{
    if (!vertex->has_history) {
        return !chooser->reach[vertex->index].follows_clock || vertex->node->kind == NODE_SNAPSHOT ||
               in_place_own_load_time(chooser->replay, vertex).written;
    }
    return vertex->node->kind == NODE_SNAPSHOT && has_one_mirror_above(chooser, vertex) &&
           in_place_inherited_load_time(vertex);
}

static bool choose_for_model(Chooser *chooser, Vertex *vertex, Error *err)
{
    Replay *replay = chooser->replay;
    const Node *node = vertex->node;
    const char *materialized = node->kind == NODE_MODEL ? config_text(node, "materialized") : "snapshot";
    bool ephemeral = text_equal(materialized, "ephemeral");
    bool view = !node->python && !node->foreign && (ephemeral || !materialized || text_equal(materialized, "view"));
    bool asked = vertex->unreached && !ephemeral && is_asked_in_place(replay, vertex);
    inherit_history(chooser, vertex);
    if (vertex->under_test) {
        return choose_played(replay, vertex, err) &&
               (vertex->side == SIDE_LEGACY || demands_check(replay, vertex, err));
    }
    if (node->python || node->foreign) {
        vertex->unplayable = node->python ? "is a Python model" : "belongs to another project";
        vertex->fixed = false;
        return in_place_locate(replay, vertex, true, err) && read_in_place(chooser, vertex, PLACE_UNPLAYABLE, err);
    }
    if (vertex->unreached && (asked || !view) && !in_place_locate(replay, vertex, false, err)) {
        return false;
    }
    if (vertex->source.table && (asked || table_tells_all(chooser, vertex))) {
        return read_in_place(chooser, vertex, asked ? PLACE_ASKED : PLACE_NATURAL, err);
    }
    if (view && !node->problem) {
        choose_view(chooser, vertex, ephemeral);
    } else if (!choose_played(replay, vertex, err)) {
        vertex->unplayable = arena_printf(replay->arena, "cannot be played (%s)", err->message);
        return vertex->source.table && read_in_place(chooser, vertex, PLACE_UNPLAYABLE, err);
    }
    vertex->source = (Source){0};
    return true;
}

static bool choose_for_table(Chooser *chooser, Vertex *vertex, Error *err)
{
    if (vertex->node && vertex->node->kind == NODE_SOURCE && vertex->node->problem) { /* its name may be another's */
        *err = *vertex->node->problem;
        return false;
    }
    vertex->fixed = vertex->node && vertex->node->kind == NODE_SEED;
    return in_place_locate(chooser->replay, vertex, true, err) && read_in_place(chooser, vertex, PLACE_NATURAL, err);
}

bool forms_choose(Replay *replay, Error *err)
{
    Vertices vertices = replay->graph.vertices;
    Chooser chooser = {replay, ARENA_ARRAY(replay->arena, Reach, vertices.count)};
    for (size_t i = 0; i < vertices.count; i++) {
        Vertex *vertex = vertices.items[i];
        if (!(is_model(vertex) ? choose_for_model : choose_for_table)(&chooser, vertex, err) &&
            !problem_confine(replay->arena, err, &vertex->problem)) {
            return false;
        }
        if (vertex->form != FORM_IN_PLACE) {
            vertex->window = model_passed_window(vertex->home->reader, vertex->node);
        }
        /* A history that cannot be read must be said, and not taken for none. */
        vertex->has_history |= vertex->problem && (vertex->source.table || !vertex->node || is_model(vertex) ||
                                                   vertex->node->loaded_at_field);
    }
    return true;
}

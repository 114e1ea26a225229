#include "checks/verify/repair.h"

#include "checks/verify/behind.h"
#include "checks/verify/commands.h"
#include "checks/verify/model_query.h"
#include "checks/verify/runs.h"
#include "checks/verify/visit.h"

#include <string.h>

enum {
    LONGEST_TABLE_SQL = 300 * 1000, /* a statement holds it several times, and warehouses take 1 MB */
    EXPLAINED_REBUILDS = 5          /* the rest share one reason */
};

/* What the steps so far do to a model's table. */
typedef struct {
    Windows changes;
    bool reshaped;      /* it gets other columns */
    bool replaced;      /* by another table, which on PostgreSQL drops the views of it */
    const char *cause;  /* the nearest model at or above it that a step changes */
    const char *opaque; /* the one whose table is then not known; or NULL */
} Effect;

typedef struct {
    const Production *production;
    Arena *arena;
    Plan repaired;          /* reads each table as the steps leave it */
    Effect *effects;        /* by vertex */
    bool *changed;          /* the same */
    Treatment *treatments;  /* in the order of the reach */
    const bool *catches_up; /* the same; or NULL */
    RepairPlan *out;
    size_t rebuilt; /* views, tables and snapshots so far */
} Planner;

static Effect of_parents(const Planner *planner, const Vertex *vertex)
{
    Effect all = {0};
    for (size_t i = 0; i < vertex->reads.count; i++) {
        const Effect *effect = &planner->effects[vertex->reads.items[i].vertex->index];
        windows_add_all(planner->arena, &all.changes, effect->changes);
        all.replaced |= effect->replaced;
        all.reshaped |= effect->reshaped;
        all.cause = all.cause ? all.cause : effect->cause;
        all.opaque = all.opaque ? all.opaque : effect->opaque;
    }
    return all;
}

static void read_as(Planner *planner, const Vertex *vertex, const char *table)
{
    Effect *effect = &planner->effects[vertex->index];
    planner->changed[vertex->index] = effect->changes.count > 0;
    if (table && strlen(table) <= LONGEST_TABLE_SQL) {
        planner->repaired = plan_with(planner->arena, planner->repaired, (Edit){EDIT_READ_AS, vertex, .text = table});
    } else {
        effect->opaque = vertex->label;
    }
}

PRINTF_LIKE(3, 4) static void leave(Planner *planner, const Vertex *vertex, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *why = arena_vprintf(planner->arena, format, arguments);
    va_end(arguments);
    LIST_PUSH(planner->arena, &planner->out->left, (Unrepaired){vertex->label, why});
}

static bool is_view(const Node *node)
{
    const char *materialized = config_text(node, "materialized");
    return node->kind == NODE_MODEL && (!materialized || text_equal(materialized, "view"));
}

/* A view, a table or a snapshot. An ordinary run does to it all that can be done. */
static bool plan_rebuilt(Planner *planner, Vertex *vertex, Effect above, Error *err)
{
    const Node *node = vertex->node;
    Effect *effect = &planner->effects[vertex->index];
    *effect = above;
    bool is_affected = above.changes.count || above.reshaped;
    if (is_view(node) ? above.replaced : is_affected) {
        const char *why = arena_printf(planner->arena,
                                       is_view(node) ? "%s is a view below %s, and may be dropped with its old table."
                                                     : "%s is built from %s.",
                                       vertex->label, above.cause);
        why = planner->rebuilt++ < EXPLAINED_REBUILDS ? why : "This rebuilds the models that read the changed tables.";
        commands_add(planner->production, planner->out, node, &(Treatment){TREATMENT_RUN, .reasons = {&why, 1, 0}});
        effect->replaced = node->kind == NODE_MODEL;
        effect->cause = vertex->label;
    }
    if (!is_affected) {
        effect->replaced &= is_view(node);
        return true;
    }
    ModelQuery query = {0};
    bool ok = node->kind == NODE_MODEL && !node->python && production_locate(planner->production, vertex, false, err);
    if (ok) {
        query.moment = production_moment(planner->production, vertex, &planner->repaired);
        query.moment.this_sql = sql_relation(planner->production->sql, &vertex->named);
        ok = model_query_render(&query, err) &&
             (!above.reshaped || (production_locate(planner->production, vertex, true, err) &&
                                  model_query_columns(&query, &vertex->source.columns, err)));
    }
    read_as(planner, vertex, ok ? query.sql : NULL);
    return ok || node->kind != NODE_MODEL || node->python || error_is_refusal(err);
}

/* Whether all that earlier steps change for it are microbatch parents that dbt cuts to its batch. */
static bool reads_changes_by_batch(const Planner *planner, const Subject *subject)
{
    const Vertex *vertex = subject->vertex;
    bool by_batch = vertex->reads.count == vertex->parents.count;
    for (size_t i = 0; i < vertex->parents.count; i++) {
        const Edge *edge = &vertex->parents.items[i];
        bool is_cut = edge->node && node_is_microbatch(edge->node);
        for (size_t k = 0; k < subject->read_whole.count; k++) {
            is_cut &= subject->read_whole.items[k] != edge->node;
        }
        by_batch &= is_cut || !planner->effects[edge->vertex->index].changes.count;
    }
    return by_batch;
}

static void note_limits(Planner *planner, const Vertex *vertex, const Visit *visit, Effect above)
{
    for (size_t i = 0; i < visit->treatment.left.count; i++) {
        leave(planner, vertex, "%s", visit->treatment.left.items[i]);
    }
    if (visit->has_older_hole && visit->treatment.kind != TREATMENT_FULL_REFRESH) {
        leave(planner, vertex, "The hole in %s may begin before the days that were verified. Give an earlier --from.",
              vertex->label);
    }
    if (visit->has_older_rows) {
        leave(planner, vertex,
              "The repair of %s may also reach rows of %s from before the days that were verified. Verify it again "
              "after the steps, with an earlier --from.",
              above.cause, vertex->label);
    }
    if (above.opaque) {
        leave(planner, vertex,
              "%s may need more repair, depending on how the steps change %s. Verify it again after them.",
              vertex->label, above.opaque);
    }
}

/* Where the job has stopped, a table above it is as old as its last run, and nothing here has looked at that. */
static const char *stale_parents(const Planner *planner, const Patient *patient)
{
    const Vertex *vertex = patient->subject->vertex;
    Strings names = {0};
    for (size_t i = 0; patient->examination && i < vertex->reads.count; i++) {
        const Vertex *parent = vertex->reads.items[i].vertex;
        if (parent->node && production_place(planner->production, parent->node) == planner->production->reach.count &&
            (parent->node->kind == NODE_SNAPSHOT || (parent->node->kind == NODE_MODEL && !is_view(parent->node)))) {
            LIST_PUSH(planner->arena, &names, parent->label);
        }
    }
    return names.count && runs_have_stopped(patient->examination)
               ? arena_printf(planner->arena,
                              " The job seems to have stopped, so bring %s up to date before this step.",
                              strings_join(planner->arena, names, ", "))
               : "";
}

static void add_steps(Planner *planner, Vertex *vertex, const Subject *subject, Treatment treatment)
{
    treatment.keeps_to_batches &= reads_changes_by_batch(planner, subject);
    commands_add(planner->production, planner->out, vertex->node, &treatment);
    bool replaced = treatment.kind == TREATMENT_FULL_REFRESH || subject_sets_full_refresh(subject, true);
    planner->effects[vertex->index] =
        (Effect){treatment.changes, treatment.columns.count > 0, replaced, vertex->label, NULL};
    vertex->source.columns = treatment.columns.count ? treatment.columns : vertex->source.columns;
    read_as(planner, vertex, treatment.table);
}

static bool plan_incremental(Planner *planner, Vertex *vertex, size_t place, Patient *patient, Effect above, Error *err)
{
    Visit visit = {patient, patient->complaint, &planner->repaired, above.reshaped, .changed = planner->changed};
    Complaint *complaint = &visit.complaint;
    bool catches_up = planner->catches_up && planner->catches_up[place];
    complaint->changed = above.changes;
    complaint->wants_pending |= catches_up;
    complaint->asked = catches_up ? behind_times(planner->arena, patient) : (Windows){0};
    windows_add_all(planner->arena, &complaint->asked, patient->complaint.asked);
    if (!complaint->asked.count && !complaint->wants_columns && !above.changes.count && !above.reshaped) {
        return true;
    }
    if (patient->is_broken || !visit_pay(planner->production, vertex->node, &visit, err)) {
        leave(planner, vertex, "%s could not be verified, so what it and its descendants need is not known%s%s.",
              vertex->label, patient->is_broken ? "" : ": ", patient->is_broken ? "" : error_text(planner->arena, err));
        patient->is_broken = true;
        return err->kind != ERROR_CANCELLED;
    }
    note_limits(planner, vertex, &visit, above);
    Treatment *treatment = &planner->treatments[place];
    *treatment = visit.treatment;
    if (treatment->kind) {
        const char **last = &treatment->reasons.items[treatment->reasons.count - 1];
        *last = arena_printf(planner->arena, "%s%s%s", *last,
                             catches_up ? " Its descendants need it up to date first." : "",
                             stale_parents(planner, patient));
        add_steps(planner, vertex, patient->subject, *treatment);
    }
    Effect *effect = &planner->effects[vertex->index];
    effect->opaque = effect->opaque ? effect->opaque : above.opaque;
    return true;
}

static bool draft(const Production *production, Patient *patients, const bool *catches_up, Planner *out, Error *err)
{
    Arena *arena = production->arena;
    size_t vertices = production->replay->graph.vertices.count;
    *out = (Planner){production,
                     arena,
                     .effects = ARENA_ARRAY(arena, Effect, vertices),
                     .changed = ARENA_ARRAY(arena, bool, vertices),
                     .treatments = ARENA_ARRAY(arena, Treatment, production->reach.count),
                     .catches_up = catches_up,
                     .out = ARENA_NEW(arena, RepairPlan)};
    for (size_t i = 0; i < production->reach.count; i++) {
        Vertex *vertex = production_vertex(production, production->reach.items[i]);
        Effect above = of_parents(out, vertex);
        if (vertex->form == FORM_EPHEMERAL) {
            continue; /* its readers read its parents */
        }
        bool incremental = node_is_incremental(vertex->node);
        if (!(incremental ? plan_incremental(out, vertex, i, &patients[i], above, err)
                          : plan_rebuilt(out, vertex, above, err))) {
            return false;
        }
    }
    return true;
}

static void adopt_draft(const Planner *planner, Patient *patients, RepairPlan *out)
{
    *out = *planner->out;
    for (size_t i = 0; i < planner->production->reach.count; i++) {
        patients[i].treatment = planner->treatments[i];
    }
}

/* The first draft leaves pending rows to the next run. Where that may harm a descendant, a second one has the parents
 * catch up, and is taken if it does. */
bool repair_plan(const Production *production, Patient *patients, RepairPlan *out, Error *err)
{
    Planner plain;
    Planner thorough;
    if (!draft(production, patients, NULL, &plain, err)) {
        return false;
    }
    Behind behind = behind_find(production, patients, plain.treatments);
    adopt_draft(&plain, patients, out);
    if (!behind.catches_up) {
        return true;
    }
    if (!draft(production, patients, behind.catches_up, &thorough, err)) {
        return false;
    }
    bool harms = behind.spoils_a_step;
    for (size_t i = 0; i < production->reach.count; i++) {
        int64_t more = thorough.treatments[i].open_rows - plain.treatments[i].open_rows;
        patients[i].endangered_rows = more > 0 ? more : 0;
        harms |= more > 0;
    }
    for (size_t i = 0; harms && i < production->reach.count; i++) {
        patients[i].catches_up = behind.catches_up[i];
    }
    adopt_draft(harms ? &thorough : &plain, patients, out);
    return true;
}

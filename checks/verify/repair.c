#include "checks/verify/repair.h"

#include "checks/verify/commands.h"
#include "checks/verify/cut_inputs.h"
#include "checks/verify/pending.h"

#include <string.h>

enum {
    LONGEST_TABLE_SQL = 300 * 1000 /* a statement holds it several times, and warehouses take 1 MB */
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
    Plan repaired;   /* reads each table as the steps leave it */
    Effect *effects; /* by vertex */
    RepairPlan *out;
} Planner;

static Effect of_parents(const Planner *planner, const Vertex *vertex)
{
    Effect all = {0};
    for (size_t i = 0; i < vertex->reads.count; i++) {
        const Effect *effect = &planner->effects[vertex->reads.items[i].vertex->index];
        for (size_t k = 0; k < effect->changes.count; k++) {
            windows_add(planner->arena, &all.changes, effect->changes.items[k]);
        }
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

/* A view, a table or a snapshot. An ordinary run does to it all that can be done. */
static bool plan_rebuilt(Planner *planner, Vertex *vertex, Effect above, Error *err)
{
    const Node *node = vertex->node;
    const char *materialized = config_text(node, "materialized");
    bool is_view = node->kind == NODE_MODEL && (!materialized || text_equal(materialized, "view"));
    Effect *effect = &planner->effects[vertex->index];
    *effect = above;
    bool is_affected = above.changes.count || above.reshaped;
    if (is_view ? above.replaced : is_affected) {
        const char *why = arena_printf(planner->arena,
                                       is_view ? "%s is a view below %s, and may be dropped with its old table."
                                               : "%s is built from %s.",
                                       vertex->label, above.cause);
        commands_add(planner->production, planner->out, node, &(Treatment){TREATMENT_RUN, .reasons = {&why, 1, 0}});
        effect->replaced = node->kind == NODE_MODEL;
        effect->cause = vertex->label;
    }
    if (!is_affected) {
        effect->replaced &= is_view;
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

typedef struct {
    Planner *planner;
    const Patient *patient;
    Effect above;
    Treatment treatment;
    bool has_older_rows; /* than were examined, and which the steps above may reach */
} Visit;

static bool needs_examining(const Visit *visit)
{
    const Examination *known = visit->patient->examination;
    return !known || known->plan.options.where || visit->above.changes.count || visit->above.reshaped;
}

/* It reaches back to the first row that is to change, which in an old-style model may be that of its week. */
static Window window_for(const Patient *patient)
{
    const Subject *subject = patient->subject;
    Window window = subject_window(subject);
    const Windows lists[] = {patient->complaint.asked, patient->complaint.changed};
    const int64_t margins[] = {0, subject->config.microbatch || subject->period > PERIOD_DAY ? 0 : 6 * DAY};
    for (size_t i = 0; subject->time && i < COUNT_OF(lists); i++) {
        if (lists[i].count && lists[i].items[0].start > INT64_MIN &&
            lists[i].items[0].start - margins[i] < window.start) {
            window.start = period_shift(subject->period, lists[i].items[0].start - margins[i], 0);
        }
    }
    Instant begin = subject->config.microbatch ? period_shift(subject->period, subject->config.begin, 0) : INT64_MIN;
    window.start = window.start > begin ? window.start : begin;
    return window;
}

static bool has_lesser_values(const Examination *examination)
{
    bool any = false;
    for (size_t i = 0; i < examination->lapses.count; i++) {
        any |= examination->lapses.items[i].is_history && examination->lapses.items[i].kind == LAPSE_CHANGED;
    }
    return any;
}

/* A total that falls only once its parent is repaired, as of a duplicate, holds no history. */
static bool discount_repairs(const Visit *visit, Examination *fresh, Db *second, Error *err)
{
    Examination today = {.rebuild = {fresh->rebuild.subject, &REAL_PARENTS, fresh->rebuild.window},
                         .ignores_where = true};
    if (!visit->above.changes.count || visit->above.reshaped || !has_lesser_values(fresh)) {
        return true;
    }
    if (!examination_run(&today, second, err)) {
        return false;
    }
    fresh->horizon.holds_all_values = !has_lesser_values(&today);
    history_mark(fresh->rebuild.subject, fresh->horizon, fresh->lapses);
    return true;
}

/* A change to a table that is not joined by time, such as a dimension, can reach rows of any day. */
static bool look_for_older_rows(Visit *visit, Window examined, Error *err)
{
    const Subject *subject = visit->patient->subject;
    TimedInputs timed = timed_inputs(subject);
    bool reaches = false;
    for (size_t i = 0; subject->time && i < subject->vertex->reads.count; i++) {
        const Vertex *input = subject->vertex->reads.items[i].vertex;
        bool by_time = false;
        for (size_t k = 0; k < timed.count; k++) {
            by_time |= timed.items[k].vertex == input;
        }
        reaches |= !by_time && visit->planner->effects[input->index].changes.count;
    }
    if (!reaches || visit->treatment.kind == TREATMENT_FULL_REFRESH) {
        return true;
    }
    Rows older;
    const char *from = subject_within(subject, subject->table, subject->columns, (Window){INT64_MIN, examined.start});
    bool ok = db_query_read_only(
        subject->production->request->db, visit->planner->arena,
        arena_printf(visit->planner->arena, "select 1 as one from %s as bp_older limit 1", from), &older, err);
    visit->has_older_rows = ok && older.count;
    return ok;
}

static bool treat(void *context, Db *second, Error *err)
{
    Visit *visit = context;
    const Patient *patient = visit->patient;
    const Examination *known = patient->examination;
    const char *after_run = patient->after_run;
    Complaint complaint = patient->complaint;
    Examination fresh = {.rebuild = {patient->subject, &visit->planner->repaired, .window = window_for(patient)},
                         .ignores_where = true};
    if (needs_examining(visit)) {
        known = &fresh;
        if (!examination_run(&fresh, second, err) || !discount_repairs(visit, &fresh, second, err) ||
            !pending_mark(&fresh, &after_run, err)) {
            return false;
        }
    }
    if (visit->above.reshaped) {
        complaint.wants_columns = known->rebuild.run_fails || examination_lacks_column(known);
    }
    return treatment_choose(known, after_run, &complaint, second, &visit->treatment, err) &&
           look_for_older_rows(visit, known->rebuild.window, err);
}

static bool find_treatment(Planner *planner, const Node *node, Patient *patient, Visit *visit, Error *err)
{
    if (!patient->subject) {
        patient->subject = ARENA_NEW(planner->arena, Subject);
        if (!subject_open(planner->production, node, patient->subject, err)) {
            return false;
        }
    }
    if (patient->subject->unverifiable) {
        return error_set(err, ERROR_INPUT, "%s", patient->subject->unverifiable);
    }
    return subject_read(patient->subject, needs_examining(visit), treat, visit, err);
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

static bool plan_incremental(Planner *planner, Vertex *vertex, Patient *patient, Effect above, Error *err)
{
    Complaint *complaint = &patient->complaint;
    complaint->changed = above.changes;
    if (!complaint->asked.count && !complaint->wants_columns && !above.changes.count && !above.reshaped) {
        return true;
    }
    Visit visit = {planner, patient, .above = above};
    if (patient->is_broken || !find_treatment(planner, vertex->node, patient, &visit, err)) {
        leave(planner, vertex, "%s could not be verified, so what it and its descendants need is not known%s%s.",
              vertex->label, patient->is_broken ? "" : ": ", patient->is_broken ? "" : error_text(planner->arena, err));
        patient->is_broken = true;
        return err->kind != ERROR_CANCELLED;
    }
    Treatment treatment = visit.treatment;
    for (size_t i = 0; i < treatment.left.count; i++) {
        leave(planner, vertex, "%s", treatment.left.items[i]);
    }
    if (visit.has_older_rows) {
        leave(planner, vertex,
              "The repair of %s may also reach rows of %s from before the days that were verified. Verify it again "
              "after the steps, with an earlier --from.",
              above.cause, vertex->label);
    }
    if (above.opaque) {
        leave(planner, vertex,
              "%s may need more, which depends on what the steps make of %s. Verify it again after them.",
              vertex->label, above.opaque);
    }
    if (treatment.kind) {
        treatment.keeps_to_batches &= reads_changes_by_batch(planner, patient->subject);
        commands_add(planner->production, planner->out, vertex->node, &treatment);
        bool replaced = treatment.kind == TREATMENT_FULL_REFRESH || subject_sets_full_refresh(patient->subject, true);
        planner->effects[vertex->index] =
            (Effect){treatment.changes, treatment.columns.count > 0, replaced, vertex->label, NULL};
        vertex->source.columns = treatment.columns.count ? treatment.columns : vertex->source.columns;
        read_as(planner, vertex, treatment.table);
    }
    Effect *effect = &planner->effects[vertex->index];
    effect->opaque = effect->opaque ? effect->opaque : above.opaque;
    return true;
}

bool repair_plan(const Production *production, Patient *patients, RepairPlan *out, Error *err)
{
    Planner planner = {production, production->arena, .out = out,
                       .effects = ARENA_ARRAY(production->arena, Effect, production->replay->graph.vertices.count)};
    for (size_t i = 0; i < production->reach.count; i++) {
        Vertex *vertex = production_vertex(production, production->reach.items[i]);
        Effect above = of_parents(&planner, vertex);
        if (vertex->form == FORM_EPHEMERAL) {
            continue; /* its readers read its parents */
        }
        bool incremental = text_equal(config_text(vertex->node, "materialized"), "incremental");
        if (!(incremental ? plan_incremental(&planner, vertex, &patients[i], above, err)
                          : plan_rebuilt(&planner, vertex, above, err))) {
            return false;
        }
    }
    return true;
}

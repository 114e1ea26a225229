#include "model/parent_windows.h"

enum {
    UNTIMED_DEPTH_LIMIT = 3 /* models above an input that is not joined on the event time */
};

typedef struct {
    const Node *node;
    const char *column; /* that carries the event time, or NULL */
    size_t depth;
} Visit;
typedef LIST(Visit) Visits;

static void plan_visit(Arena *arena, Visits *visits, Visit visit)
{
    const Node *node = visit.node;
    if (!node || node->kind != NODE_MODEL || !node->code || node->python || node_is_incremental(node) ||
        (!visit.column && visit.depth > UNTIMED_DEPTH_LIMIT)) {
        return;
    }
    for (size_t i = 0; i < visits->count; i++) {
        if (visits->items[i].node == node &&
            (!visit.column || text_equal_folded(visits->items[i].column, visit.column))) {
            return;
        }
    }
    LIST_PUSH(arena, visits, visit);
}

static bool bounds_column(const Reading *reading, const Filter *filter, Traces timed)
{
    Traces bounded = lineage_of_expression(&reading->lineage, filter->select, filter->subject);
    for (size_t i = 0; i < bounded.count; i++) {
        if (traces_contain(timed, &bounded.items[i])) {
            return true;
        }
    }
    return false;
}

/* Two passed dates can also be cut-offs. They are a window where the model's own is passed in the same way. */
static bool follows_runs(const Study *study, const Reading *reading, const Filter *filter, bool on_event_time)
{
    if (!filter->lower || !span_holds(filter->select->where, filter->condition.start)) {
        return false;
    }
    if (filter->bound.kind == BOUND_CLOCK) {
        return on_event_time && (filter->single || !filter->among_others);
    }
    const Filter *own = study->filter;
    bool same_start = own && own->bound.kind == BOUND_PASSED && own->bound.literal == filter->bound.literal;
    bool is_closed = filter->single || filter_passed_end(reading, filter);
    return filter->bound.kind == BOUND_PASSED &&
           (same_start ? is_closed || on_event_time
                       : is_closed && on_event_time && (filter->single || !own || own->bound.kind != BOUND_PASSED));
}

static void visit_parent(const Study *study, Visit visit, Visits *visits, ParentWindows *found)
{
    ReadRequest request = read_request(study->request->reader, visit.node);
    Reading *reading = NULL;
    Error ignored;
    request.own_sql_only = true;
    if (!reading_make(study->arena, &request, true, &reading, &ignored)) {
        return;
    }
    Traces timed =
        visit.column ? lineage_of_output(&reading->lineage, reading->outline->root, visit.column) : (Traces){0};
    for (size_t i = 0; i < reading->filters.count; i++) {
        const Filter *filter = &reading->filters.items[i];
        bool on_event_time = bounds_column(reading, filter, timed);
        if (follows_runs(study, reading, filter, on_event_time)) {
            LIST_PUSH(study->arena, found, (ParentWindow){visit.node, reading, filter, on_event_time});
            return;
        }
    }
    for (size_t i = 0; i < timed.count; i++) {
        plan_visit(study->arena, visits,
                   (Visit){reading_node(reading, timed.items[i].table), timed.items[i].column, visit.depth + 1});
    }
    bool is_passed = study->filter && study->filter->bound.kind == BOUND_PASSED;
    for (size_t i = 0; is_passed && i < visit.node->parents.count; i++) {
        plan_visit(study->arena, visits, (Visit){visit.node->parents.items[i], NULL, visit.depth + 1});
    }
}

ParentWindows study_parent_windows(const Study *study)
{
    ParentWindows found = {0};
    Visits visits = {0};
    bool is_passed = study->filter && study->filter->bound.kind == BOUND_PASSED;
    for (size_t i = 0; i < study->inputs.count; i++) {
        const ModelInput *input = &study->inputs.items[i];
        if (input->time_column || is_passed) {
            plan_visit(study->arena, &visits, (Visit){input->node, input->time_column, 1});
        }
    }
    for (size_t i = 0; i < visits.count; i++) {
        visit_parent(study, visits.items[i], &visits, &found);
    }
    return found;
}

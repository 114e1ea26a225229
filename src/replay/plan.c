#include "replay/plan.h"

#include "base/zone.h"
#include "dbt/batch.h"

Plan plan_with_runs(Arena *arena, Plan plan, Instants runs, Instant cutover)
{
    Plan timed = {.edits = plan.edits};
    for (size_t i = 0; i < runs.count; i++) {
        if (cutover != NO_INSTANT && runs.items[i] >= cutover && (i == 0 || runs.items[i - 1] < cutover)) {
            LIST_PUSH(arena, &timed.events, (Event){.kind = EVENT_CUTOVER, .at = cutover});
        }
        LIST_PUSH(arena, &timed.events, (Event){.kind = EVENT_RUN, .at = runs.items[i]});
    }
    return timed;
}

static bool same_subject(const Edit *a, const Edit *b)
{
    return a->kind == b->kind && a->model == b->model && a->input == b->input;
}

Plan plan_with(Arena *arena, Plan plan, Edit edit)
{
    Plan edited = {.events = plan.events};
    for (size_t i = 0; i < plan.edits.count; i++) {
        if (!same_subject(&plan.edits.items[i], &edit)) {
            LIST_PUSH(arena, &edited.edits, plan.edits.items[i]);
        }
    }
    LIST_PUSH(arena, &edited.edits, edit);
    return edited;
}

Plan plan_without(Arena *arena, Plan plan, EditKind kind)
{
    Plan edited = {.events = plan.events};
    for (size_t i = 0; i < plan.edits.count; i++) {
        if (plan.edits.items[i].kind != kind) {
            LIST_PUSH(arena, &edited.edits, plan.edits.items[i]);
        }
    }
    return edited;
}

Plan plan_with_backfill(Arena *arena, Plan plan, const Vertex *model, Window batches)
{
    Plan longer = {.edits = plan.edits};
    for (size_t i = 0; i < plan.events.count; i++) {
        LIST_PUSH(arena, &longer.events, plan.events.items[i]);
    }
    LIST_PUSH(arena, &longer.events, (Event){EVENT_BACKFILL, plan_last_run(&plan), model, batches});
    return longer;
}

Plan plan_with_retry(Arena *arena, Plan plan, Instant at)
{
    Plan longer = {.edits = plan.edits};
    for (size_t i = 0; i < plan.events.count; i++) {
        LIST_PUSH(arena, &longer.events, plan.events.items[i]);
        if (plan.events.items[i].kind == EVENT_RUN && plan.events.items[i].at == at) {
            LIST_PUSH(arena, &longer.events, (Event){.kind = EVENT_RETRY, .at = at});
        }
    }
    return longer;
}

bool plan_has_edit(const Plan *plan, const Edit *edit)
{
    const Edit *own = plan_input_edit(plan, edit->kind, edit->model, edit->input);
    return own && same_subject(edit, own) && text_equal(edit->text, own->text) && edit->number == own->number &&
           window_equal(edit->window, own->window) && strings_equal(edit->columns, own->columns) &&
           edit->period == own->period;
}

bool plan_equal(const Plan *a, const Plan *b)
{
    bool equal = a->events.count == b->events.count && a->edits.count == b->edits.count;
    for (size_t i = 0; equal && i < a->events.count; i++) {
        const Event *first = &a->events.items[i];
        const Event *second = &b->events.items[i];
        equal = first->kind == second->kind && first->at == second->at && first->model == second->model &&
                window_equal(first->batches, second->batches);
    }
    for (size_t i = 0; equal && i < a->edits.count; i++) {
        equal = plan_has_edit(b, &a->edits.items[i]);
    }
    return equal;
}

Instants plan_runs(Arena *arena, const Plan *plan)
{
    Instants runs = {0};
    for (size_t i = 0; i < plan->events.count; i++) {
        if (plan->events.items[i].kind == EVENT_RUN) {
            LIST_PUSH(arena, &runs, plan->events.items[i].at);
        }
    }
    return runs;
}

Instant plan_run_before(const Plan *plan, Instant now)
{
    for (size_t i = plan->events.count; i-- > 0;) {
        if (plan->events.items[i].kind == EVENT_RUN && plan->events.items[i].at < now) {
            return plan->events.items[i].at;
        }
    }
    return NO_INSTANT;
}

Instant plan_last_run(const Plan *plan)
{
    return plan_run_before(plan, INT64_MAX);
}

Instant plan_cutover(const Plan *plan)
{
    for (size_t i = 0; i < plan->events.count; i++) {
        if (plan->events.items[i].kind == EVENT_CUTOVER) {
            return plan->events.items[i].at;
        }
    }
    return NO_INSTANT;
}

const Edit *plan_input_edit(const Plan *plan, EditKind kind, const Vertex *model, const Vertex *input)
{
    for (size_t i = plan->edits.count; i-- > 0;) {
        const Edit *edit = &plan->edits.items[i];
        if (edit->kind == kind && (!edit->model || edit->model == model) && edit->input == input) {
            return edit;
        }
    }
    return NULL;
}

const Edit *plan_edit(const Plan *plan, EditKind kind, const Vertex *model)
{
    return plan_input_edit(plan, kind, model, NULL);
}

static int64_t edited_number(const Plan *plan, EditKind kind, const Vertex *model, int64_t otherwise)
{
    const Edit *edit = plan_edit(plan, kind, model);
    return edit ? edit->number : otherwise;
}

ModelConfig plan_config(const Plan *plan, const Vertex *model, ModelConfig config)
{
    config.lookback = edited_number(plan, EDIT_LOOKBACK, model, config.lookback);
    config.begin = edited_number(plan, EDIT_BEGIN, model, config.begin);
    config.batch_size = (Period)edited_number(plan, EDIT_BATCH_SIZE, model, config.batch_size);
    config.predicates = plan_edit(plan, EDIT_NO_PREDICATES, model) ? (Strings){0} : config.predicates;
    const Edit *key = plan_edit(plan, EDIT_KEY, model);
    if (key) {
        config.unique_key = key->columns;
        config.key_is_list = true;
    }
    if (plan_edit(plan, EDIT_APPEND, model)) {
        config.strategy = "append";
    }
    if (plan_edit(plan, EDIT_ALL_COLUMNS, model)) {
        config.merge_update_columns = config.merge_exclude_columns = (Strings){0};
    }
    config.ignores_partition_list = plan_edit(plan, EDIT_NO_PARTITION_LIST, model) != NULL;
    return config;
}

const Vertex *plan_stand_in(const Plan *plan, const Vertex *vertex, Instant now)
{
    return plan_edit(plan, EDIT_OTHER_VERSION, vertex) && now >= plan_cutover(plan) ? vertex->twin : vertex;
}

static Trouble trouble_at(const Plan *plan, const Vertex *source, Instant now)
{
    const Edit *delayed = plan_edit(plan, EDIT_DELAYED, source);
    const Edit *resent = plan_edit(plan, EDIT_RESENT, source);
    const Edit *deleted = plan_edit(plan, EDIT_DELETED, source);
    const Edit *lagging = plan_edit(plan, EDIT_LAGGING, source);
    if (lagging && now > lagging->window.start) {
        return (Trouble){TROUBLE_ABSENT_FROM, lagging->text, period_shift(lagging->period, now, 1 - lagging->number)};
    }
    if (delayed && now > delayed->window.start) {
        return (Trouble){now < delayed->number ? TROUBLE_ABSENT : TROUBLE_RESTAMPED, delayed->text, delayed->number};
    }
    if (resent && now >= resent->number) {
        return (Trouble){TROUBLE_DOUBLED, resent->text, resent->number};
    }
    return deleted && now >= deleted->number ? (Trouble){TROUBLE_ABSENT, deleted->text, deleted->number} : (Trouble){0};
}

Sight plan_sight(const Plan *plan, const Vertex *source, Instant now)
{
    Instant until = edited_number(plan, EDIT_SOURCES_UNTIL, source, INT64_MAX);
    Instant seen = now < until ? now : until;
    const Edit *left_out = plan_edit(plan, EDIT_LEAVE_OUT, source);
    Instant first = edited_number(plan, EDIT_DAYS_END, source, NEVER);
    Instant before_today = period_shift(PERIOD_DAY, seen, 0) - SECOND;
    Instant loaded = now <= first ? seen : before_today > first ? before_today : first;
    return (Sight){.loaded_by = edited_number(plan, EDIT_LOADED_BY, source, loaded),
                   .loaded_after =
                       plan_edit(plan, EDIT_NEW_ROWS_ONLY, source) ? plan_run_before(plan, now) : NO_INSTANT,
                   .changed_by = edited_number(plan, EDIT_CHANGED_BY, source, seen),
                   .left_out = left_out ? left_out->window : (Window){0},
                   .trouble = trouble_at(plan, source, now)};
}

Window plan_span(const Plan *plan, const Vertex *model, const ModelConfig *config, Instant now, bool first_build)
{
    const Edit *zone = plan_edit(plan, EDIT_ZONE, model);
    if (!zone) {
        return batch_span(config, now, first_build);
    }
    int64_t offset = zone_offset(zone->text, now);
    Window span = batch_span(config, now + offset, first_build);
    /* When clocks go forward, two runs that are a batch apart in UTC can leave out a local one. */
    int64_t earlier_offset = zone_offset(zone->text, period_shift(config->batch_size, now, -1));
    if (earlier_offset < offset) {
        span.start = batch_span(config, now + earlier_offset, first_build).start;
    }
    return span;
}

int64_t plan_batches(const Plan *plan, const Vertex *model)
{
    ModelConfig config = plan_config(plan, model, model->config);
    Instant starts = model->side == SIDE_MICROBATCH ? plan_cutover(plan) : NO_INSTANT;
    bool exists = starts != NO_INSTANT && vertex_takes_over(model);
    bool refreshes = json_is_true(json_object_get(config.all, "full_refresh"));
    int64_t batches = 0;
    for (size_t i = 0; config.microbatch && i < plan->events.count; i++) {
        const Event *event = &plan->events.items[i];
        if (event->kind == EVENT_RUN && event->at >= starts) {
            batches += batch_count(config.batch_size, batch_span(&config, event->at, !exists || refreshes));
            exists = true;
        } else if (event->kind == EVENT_BACKFILL && event->model == model) {
            batches += batch_count(config.batch_size, event->batches);
        }
    }
    return batches;
}

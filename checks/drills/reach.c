#include "checks/drills/reach.h"

#include "model/study.h"

int64_t period_length(Period period)
{
    return period_shift(period, 0, 1);
}

Vertices reach_models(Arena *arena, const Version *version)
{
    Vertices models = {0};
    for (size_t i = 0; i < version->inputs.count; i++) {
        const Input *input = &version->inputs.items[i];
        if (input->driving && input->vertex->form == FORM_INCREMENTAL) {
            LIST_PUSH(arena, &models, (Vertex *)input->vertex);
        }
    }
    if (version->vertex->form == FORM_INCREMENTAL) {
        LIST_PUSH(arena, &models, version->vertex);
    }
    return models;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static bool counts_from_today(const Study *study, const Filter *filter)
{
    for (size_t at = filter->condition.start; at < filter->condition.end; at++) {
        if (token_in(token_at(study->incremental->outline->tokens, at), "current_date today")) {
            return true;
        }
    }
    return false;
}

static void add_filter(const Study *study, const Filter *filter, int64_t batch, Reach *reach)
{
    static const int64_t LONGEST[] = {[GRAIN_DAY] = 23 * HOUR,
                                      [GRAIN_WEEK] = 6 * DAY,
                                      [GRAIN_MONTH] = 30 * DAY,
                                      [GRAIN_QUARTER] = 91 * DAY,
                                      [GRAIN_YEAR] = 365 * DAY};
    int64_t window = filter_window(filter);
    Grain grain = filter->bound.steps.grain;
    int64_t turn = LONGEST[grain < GRAIN_DAY && counts_from_today(study, filter) ? GRAIN_DAY : grain];
    if (window < 0) {
        return;
    }
    bool is_watermark = filter->bound.kind == BOUND_WATERMARK;
    /* A maximum dates from the run before. */
    reach->lateness = least(reach->lateness, (window + turn) / batch + is_watermark);
    reach->pause = is_watermark ? reach->pause : least(reach->pause, window / batch);
    if (turn >= batch && (window + turn) / batch > reach->calendar) {
        reach->calendar = (window + turn) / batch;
    }
}

static void add_filtered_model(const Vertex *model, const char *event_time, int64_t batch, Reach *reach)
{
    Arena arena = {0};
    const Node *node = event_time && !config_text(model->node, "event_time")
                           ? node_with_config(&arena, model->node, "event_time", json_string(event_time))
                           : model->node;
    ReadRequest request = read_request(model->home->reader, node);
    Study study;
    Error unreadable;
    bool by_event_time = false;
    bool is_read = study_model(&arena, &request, &study, &unreadable);
    Filters filters = is_read ? study.incremental->filters : (Filters){0};
    bool limits = !is_read;
    for (size_t i = 0; i < filters.count; i++) {
        const Filter *filter = &filters.items[i];
        if (filter->bound.kind == BOUND_ANTI_JOIN || !filter_limits_runs(&study, filter)) {
            continue;
        }
        limits = true;
        if (event_time && study_filters_event_time(&study, filter)) {
            by_event_time = true;
            if (filter->lower) {
                add_filter(&study, filter, batch, reach);
            }
        }
    }
    by_event_time = by_event_time && (!study.filter || study.filter_role == ROLE_EVENT_TIME ||
                                      study_filters_event_time(&study, study.filter));
    reach->follows_hour |= limits;
    if (limits && !by_event_time && (!reach->otherwise_filtered || model->changed)) {
        reach->otherwise_filtered = model;
    }
    arena_release(&arena);
}

Reach reach_of(const TestedModel *tested, const Version *version)
{
    Arena arena = {0};
    Vertices models = reach_models(&arena, version);
    int64_t batch = period_length(tested->period);
    Reach reach = {.lateness = NO_BOUND, .pause = NO_BOUND};
    for (size_t i = 0; i < models.count; i++) {
        const Vertex *model = models.items[i];
        if (model->config.microbatch) {
            int64_t size = period_length(model->config.batch_size);
            int64_t batches = model->config.lookback * size / batch;
            if (size > batch && batches + size / batch - 1 > reach.calendar) {
                reach.calendar = batches + size / batch - 1;
            }
            reach.lateness = least(reach.lateness, batches);
            reach.pause = least(reach.pause, batches);
        } else {
            const Input *input = version_input(version, model);
            add_filtered_model(model, input ? input->event_column : tested->event_time, batch, &reach);
        }
    }
    arena_release(&arena);
    return reach;
}

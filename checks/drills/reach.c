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

static bool has_word(const Study *study, const Filter *filter, const char *words)
{
    for (size_t at = filter->condition.start; at < filter->condition.end; at++) {
        if (token_in(token_at(study->incremental->outline->tokens, at), words)) {
            return true;
        }
    }
    return false;
}

/* As with `case when extract(day from current_date) = 1`. */
static bool branches_on_clock(const Study *study, const Filter *filter)
{
    Tokens tokens = study->incremental->outline->tokens;
    bool takes_part = false;
    for (size_t at = filter->condition.start; at < filter->condition.end; at++) {
        takes_part |= token_in(token_at(tokens, at + 1), "(") &&
                      token_in(token_at(tokens, at), "extract date_part datepart strftime to_char hour day dayname "
                                                     "dayofweek dayofweekiso dayofmonth weekday");
    }
    return takes_part && has_word(study, filter, "case if iff iif decode or") &&
           has_word(study, filter, "current_date current_timestamp localtimestamp now getdate sysdate today");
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
    int64_t turn = LONGEST[grain < GRAIN_DAY && has_word(study, filter, "current_date today") ? GRAIN_DAY : grain];
    if (window < 0) {
        return;
    }
    bool is_watermark = filter->bound.kind == BOUND_WATERMARK;
    int64_t batches = (window + turn) / batch + is_watermark; /* a maximum dates from the run before */
    reach->lateness = least(reach->lateness, batches);
    reach->pause = is_watermark ? reach->pause : least(reach->pause, window / batch);
    if (turn >= batch && batches > reach->calendar) {
        reach->calendar = batches;
    }
}

static void add_filtered_model(const TestedModel *tested, const Version *version, const Vertex *model, Instant now,
                               Reach *reach)
{
    Arena arena = {0};
    const Input *input = version_input(version, model);
    const char *event_time = input ? input->event_column : tested->event_time;
    int64_t batch = period_length(tested->period);
    const Node *node = event_time && !config_text(model->node, "event_time")
                           ? node_with_config(&arena, model->node, "event_time", json_string(event_time))
                           : model->node;
    ReadRequest request = read_request(model->home->reader, node);
    request.now = now == NO_INSTANT ? request.now : now;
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
        reach->branches |= branches_on_clock(&study, filter);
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
            add_filtered_model(tested, version, model, NO_INSTANT, &reach);
        }
    }
    arena_release(&arena);
    return reach;
}

/* Each hour of a week that holds a New Year, and each day of the month after it. */
static Instants telling_times(Arena *arena)
{
    Instants times = {0};
    for (Instant at = instant_of(2025, 12, 29, 0, 0, 0); at < instant_of(2026, 2, 1, 0, 0, 0);
         at += at < instant_of(2026, 1, 5, 0, 0, 0) ? HOUR : DAY) {
        LIST_PUSH(arena, &times, at);
    }
    return times;
}

/* Those of the times at which the template gives SQL that it has not given before. */
static Instants times_with_other_sql(Arena *arena, const Vertex *model)
{
    Instants all = telling_times(arena);
    Instants times = {0};
    Strings seen = {0};
    for (size_t i = 0; i < all.count; i++) {
        Arena scratch = {0};
        ReadRequest request = read_request(model->home->reader, model->node);
        request.now = all.items[i];
        Reading *reading = NULL;
        Error unreadable;
        if (reading_outline(&scratch, &request, true, &reading, &unreadable) &&
            !strings_contain(seen, reading->rendered.sql)) {
            LIST_PUSH(arena, &seen, arena_strdup(arena, reading->rendered.sql));
            LIST_PUSH(arena, &times, all.items[i]);
        }
        arena_release(&scratch);
    }
    return times;
}

void reach_add_other_times(const TestedModel *tested, const Version *version, Reach *reach)
{
    Arena arena = {0};
    Vertices models = reach_models(&arena, version);
    for (size_t i = 0; i < models.count; i++) {
        Instants times =
            models.items[i]->config.microbatch ? (Instants){0} : times_with_other_sql(&arena, models.items[i]);
        int64_t nearest = NO_BOUND;
        int64_t furthest = 0;
        for (size_t k = 0; times.count > 1 && k < times.count; k++) {
            Reach then = {.lateness = NO_BOUND, .pause = NO_BOUND};
            add_filtered_model(tested, version, models.items[i], times.items[k], &then);
            nearest = least(nearest, then.lateness);
            furthest = then.lateness > furthest ? then.lateness : furthest;
        }
        if (nearest < furthest) {
            reach->lateness = least(reach->lateness, nearest);
            reach->branches |= furthest == NO_BOUND;
            reach->calendar = furthest != NO_BOUND && furthest > reach->calendar ? furthest : reach->calendar;
        }
    }
    arena_release(&arena);
}

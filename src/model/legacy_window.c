/* Which condition is the model's incremental filter, and how far back it reaches. */
#include "model/comparison.h"
#include "model/study.h"

enum {
    CUT_OFF_DAYS = 365
};

static Traces subject_traces(const Study *study, const Filter *filter)
{
    return lineage_of_expression(&study->incremental->lineage, filter->select, filter->subject);
}

static const char *subject_name(const Study *study, const Filter *filter, Traces traces)
{
    TimeSteps steps = {0};
    const Outline *outline = study->incremental->outline;
    const char *name = lineage_column_name(study->arena, outline,
                                           time_expression_peel(study->arena, outline, filter->subject, &steps));
    Placeholder fetched;
    name = name || traces.count == 0 ? name : traces.items[0].column;
    return name && placeholder_find(name, &fetched) ? NULL : name;
}

static Role subject_role(const Study *study, const Filter *filter, bool *guessed)
{
    Traces traces = subject_traces(study, filter);
    const char *name = subject_name(study, filter, traces);
    Role role = name ? name_role(name) : ROLE_UNKNOWN;
    *guessed = false;
    for (size_t i = 0; i < traces.count; i++) {
        const Node *node = reading_node(study->incremental, traces.items[i].table);
        const char *column = traces.items[i].column;
        if (node && text_equal_folded(config_text(node, "event_time"), column)) {
            return ROLE_EVENT_TIME;
        }
        if (node && text_equal_folded(node->loaded_at_field, column)) {
            *guessed = name_role(column) == ROLE_EVENT_TIME;
            return name_role(column) == ROLE_UPDATE_TIME || *guessed ? name_role(column) : ROLE_LOAD_TIME;
        }
        Role inner = study_column_role(study, node, column);
        role = role == ROLE_UNKNOWN || inner == ROLE_LOAD_TIME || inner == ROLE_UPDATE_TIME ? inner : role;
    }
    if (name && text_equal_folded(name, study->config.event_time)) {
        return ROLE_EVENT_TIME;
    }
    *guessed = true;
    const Bound *bound = &filter->bound;
    bool compares_times = bound->kind == BOUND_CLOCK || bound->kind == BOUND_PASSED || bound->kind == BOUND_FIXED ||
                          bound->steps.grain != GRAIN_EXACT || bound->steps.shift != 0;
    return role == ROLE_UNKNOWN && compares_times && name ? ROLE_EVENT_TIME : role;
}

static bool same_subject(const Reading *reading, const Filter *a, const Filter *b)
{
    if (a->select != b->select) {
        return false;
    }
    Arena *arena = reading->lineage.arena;
    TimeSteps ignored = {0};
    Span left = time_expression_peel(arena, reading->outline, a->subject, &ignored);
    Span right = time_expression_peel(arena, reading->outline, b->subject, &ignored);
    return text_equal_folded(outline_text(arena, reading->outline, left), outline_text(arena, reading->outline, right));
}

static bool is_passed_end_of(const Reading *reading, const Filter *end, const Filter *start)
{
    return !end->lower && end->bound.kind == BOUND_PASSED && same_subject(reading, end, start);
}

static bool is_in_between(const Reading *reading, const Filter *end)
{
    return end > reading->filters.items && end[-1].condition.start == end->condition.start;
}

/* A BETWEEN has its own end, and lends it to no other start. */
const Filter *filter_passed_end(const Reading *reading, const Filter *start)
{
    const Filter *found = NULL;
    for (size_t i = 0; !start->single && i < reading->filters.count; i++) {
        const Filter *end = &reading->filters.items[i];
        if (is_passed_end_of(reading, end, start) && end->condition.start == start->condition.start) {
            return end;
        }
        found = !found && is_passed_end_of(reading, end, start) && !is_in_between(reading, end) ? end : found;
    }
    return found;
}

bool filter_is_trivial(const Filter *filter)
{
    return text_equal_folded(filter->text, "true") || text_equal(filter->text, "1=1") ||
           text_equal(filter->text, "1 = 1");
}

/* The filter is chosen before the event time, so only one that the model or its inputs declare can count here. */
static FromItems declared_times(const Study *study)
{
    const Reading *reading = study->incremental;
    FromItems timed = {0};
    if (study->config.event_time) {
        Traces traces = lineage_of_output(&reading->lineage, reading->outline->root,
                                          name_unquoted(study->arena, study->config.event_time));
        for (size_t i = 0; i < traces.count; i++) {
            LIST_PUSH(study->arena, &timed, traces.items[i].table);
        }
        return timed;
    }
    FromItems givers = outline_driving(study->arena, reading->outline, timed);
    for (size_t i = 0; i < givers.count; i++) {
        const Node *node = reading_node(reading, givers.items[i]);
        if (node && config_text(node, "event_time")) {
            LIST_PUSH(study->arena, &timed, givers.items[i]);
        }
    }
    return timed;
}

/* One passed day of a joined input picks a version of it, and belongs to the model's logic. */
static bool picks_driving_rows(const Study *study, const Filter *filter)
{
    FromItems driving = outline_driving(study->arena, study->incremental->outline, declared_times(study));
    Traces traces = subject_traces(study, filter);
    for (size_t i = 0; i < traces.count; i++) {
        if (from_items_contain(driving, traces.items[i].table)) {
            return true;
        }
    }
    return false;
}

bool filter_limits_runs(const Study *study, const Filter *filter)
{
    const Select *select = filter->select;
    if (select->from.count == 1 && scope_is_own(&study->incremental->scope, &select->from.items[0])) {
        return false;
    }
    if (filter_is_trivial(filter)) {
        return false;
    }
    if (filter->guarded || filter->bound.kind == BOUND_WATERMARK || filter->bound.kind == BOUND_ANTI_JOIN) {
        return true;
    }
    if (filter->bound.kind == BOUND_PASSED) {
        return filter->lower && !study->incremental->knows_batch &&
               (filter->single ? picks_driving_rows(study, filter)
                               : filter_passed_end(study->incremental, filter) != NULL);
    }
    /* `expires_at > current_date` is logic, and `at > current_date - 3` a window. */
    return filter->bound.kind == BOUND_CLOCK && filter->lower && filter_window(filter) > 0 &&
           span_holds(select->where, filter->condition.start);
}

/* No job reads years again to catch late rows. So such a limit on every run says how much history there is. */
static bool is_cut_off(const Study *study, const Filter *filter)
{
    return !study->config.microbatch && !filter->guarded && filter->bound.kind == BOUND_CLOCK &&
           filter_window(filter) >= CUT_OFF_DAYS * DAY;
}

void study_choose_filter(Study *study)
{
    int best = 0;
    Filters filters = study->incremental->filters;
    for (size_t i = 0; i < filters.count; i++) {
        const Filter *filter = &filters.items[i];
        bool may_select =
            filter->bound.kind == BOUND_NONE
                ? !span_is_empty(filter->subject) || span_holds(filter->select->where, filter->condition.start)
                : filter->lower;
        if (!may_select || !filter_limits_runs(study, filter) || is_cut_off(study, filter)) {
            continue;
        }
        bool guessed = false;
        Role role = subject_role(study, filter, &guessed);
        bool is_closed =
            filter->bound.kind == BOUND_PASSED && (filter->single || filter_passed_end(study->incremental, filter));
        int score = 1 + 100 * (filter->guarded || filter->bound.kind == BOUND_WATERMARK) +
                    10 * (int)filter->bound.kind + 4 * role_is_time(role) + 2 * (role != ROLE_EVENT_TIME) +
                    3 * is_closed;
        if (score > best) {
            best = score;
            study->filter = filter;
            study->filter_role = role;
            study->filter_role_guessed = guessed;
            study->filter_column = subject_name(study, filter, subject_traces(study, filter));
        }
    }
}

bool filter_moves_with_runs(const Reading *reading, const Filter *filter)
{
    const Outline *outline = reading->outline;
    for (size_t at = filter->condition.start; at < filter->condition.end; at++) {
        bool called = token_is(token_at(outline->tokens, at + 1), "(");
        Instant ignored = 0;
        if (time_expression_is_clock(outline, (Span){at, called ? outline_skip(outline, at + 1) : at + 1}) ||
            (time_expression_literal(reading->lineage.arena, outline, (Span){at, at + 1}, &ignored) &&
             reading_is_computed(reading, at))) {
            return true;
        }
    }
    Placeholder placeholder;
    return placeholder_find(filter->text, &placeholder);
}

/* `dt = '{{ var("dt") }}'`, where the var's default is no date. */
static bool picks_passed_day(const Reading *reading, const Filter *filter)
{
    Comparison sides = span_comparison(reading->lineage.arena, reading->outline, filter->condition);
    const char *name = lineage_column_name(reading->lineage.arena, reading->outline, sides.left);
    return name && name_role(name) == ROLE_EVENT_TIME && token_is(sides.sign, "=") &&
           sides.right.end == filter->condition.end && sides.right.end == sides.right.start + 1 &&
           reading_is_value_of_var(reading, sides.right.start);
}

static bool starts_passed_window(const Study *study, const Filter *filter)
{
    const Filter *chief = study->filter;
    if (!chief || !filter->lower || filter->bound.kind != BOUND_PASSED) {
        return false;
    }
    bool shares_start = chief->bound.kind == BOUND_PASSED && chief->bound.literal == filter->bound.literal;
    if (!filter->guarded) {
        return shares_start && (filter_limits_runs(study, filter) || (!chief->guarded && !filter->single));
    }
    return shares_start || filter->single || filter_passed_end(study->incremental, filter) ||
           !reading_is_value_of_var(study->incremental, filter->bound.token);
}

static bool ends_passed_window(const Study *study, const Filter *end)
{
    const Reading *reading = study->incremental;
    for (size_t i = 0; i < reading->filters.count; i++) {
        const Filter *start = &reading->filters.items[i];
        if (start->select == end->select && start->guarded == end->guarded && starts_passed_window(study, start) &&
            filter_passed_end(reading, start) == end) {
            return true;
        }
    }
    return false;
}

bool filter_bounds_rows(const Study *study, const Filter *filter)
{
    const Reading *reading = study->incremental;
    Traces timed = study->event_time ? lineage_of_output(&reading->lineage, reading->outline->root,
                                                         name_unquoted(study->arena, study->event_time))
                                     : (Traces){0};
    FromItems tables = {0};
    for (size_t i = 0; i < timed.count; i++) {
        LIST_PUSH(study->arena, &tables, timed.items[i].table);
    }
    FromItems driving = outline_driving(study->arena, reading->outline, tables);
    Traces bounded = subject_traces(study, filter);
    bool only_joined = bounded.count > 0;
    for (size_t i = 0; i < bounded.count; i++) {
        only_joined &= !from_items_contain(driving, bounded.items[i].table);
    }
    return !only_joined;
}

/* Beside a guarded window, one that every run obeys says how much history to keep, unless it is the narrower. */
static bool is_clock_window(const Study *study, const Filter *filter)
{
    const Filter *chief = study->filter;
    if (!chief || !filter->lower || !filter_limits_runs(study, filter)) {
        return false;
    }
    if (filter->guarded) {
        return filter == chief || filter_window(filter) > 0 || filter->single ||
               study_filters_event_time(study, filter);
    }
    if (!filter_bounds_rows(study, filter)) {
        return !chief->guarded && filter_bounds_rows(study, chief) && filter_window(filter) == filter_window(chief);
    }
    return filter == chief || (filter_window(filter) < HISTORY_LIMIT_DAYS * DAY &&
                               (!chief->guarded || study_filters_event_time(study, filter)));
}

bool filter_is_window(const Study *study, const Filter *filter)
{
    switch (filter->bound.kind) {
    case BOUND_NONE:
        return filter->guarded && filter_limits_runs(study, filter) &&
               (filter->scaffolding || picks_passed_day(study->incremental, filter) ||
                filter_moves_with_runs(study->incremental, filter));
    case BOUND_FIXED:
        return false;
    case BOUND_PASSED:
        return filter->lower ? starts_passed_window(study, filter) : ends_passed_window(study, filter);
    case BOUND_CLOCK:
        return is_clock_window(study, filter);
    default:
        return filter_limits_runs(study, filter);
    }
}

int64_t filter_window(const Filter *filter)
{
    const Bound *bound = &filter->bound;
    if ((bound->kind != BOUND_WATERMARK && bound->kind != BOUND_CLOCK) || bound->unread) {
        return -1;
    }
    int64_t window = -bound->steps.shift - bound->steps.months * 31 * DAY;
    return window > 0 ? window : 0;
}

const char *filter_describe(const Study *study, const Filter *filter)
{
    static const char *const KINDS[] = {[BOUND_NONE] = "a condition",
                                        [BOUND_FIXED] = "a fixed time",
                                        [BOUND_FETCHED] = "a value that run_query looks up",
                                        [BOUND_PASSED] = "a window passed in as vars",
                                        [BOUND_ANTI_JOIN] = "an anti-join against the table itself",
                                        [BOUND_CLOCK] = "the current time",
                                        [BOUND_WATERMARK] = "max()"};
    const TimeSteps *steps = &filter->bound.steps;
    if (filter_window(filter) <= 0 || study->filter_role == ROLE_ID) {
        return KINDS[filter->bound.kind];
    }
    const char *window = steps->months && !steps->shift ? text_count(study->arena, -steps->months, "month")
                                                        : duration_text(study->arena, filter_window(filter));
    return arena_printf(study->arena, "%s minus %s", KINDS[filter->bound.kind], window);
}

static int64_t ceiling_divide(int64_t dividend, int64_t divisor)
{
    return -floor_divide(-dividend, divisor);
}

static int64_t lookback_covering(const Study *study, const Filter *filter, Period size)
{
    static const int64_t LONGEST[] = {0, HOUR, DAY, 6 * DAY, 30 * DAY, 91 * DAY, 365 * DAY};
    const TimeSteps *steps = &filter->bound.steps;
    TimeSteps subject = {0};
    time_expression_peel(study->arena, study->incremental->outline, filter->subject, &subject);
    Grain grain = subject.grain > steps->grain ? subject.grain : steps->grain;
    /* The newest row of a weekly table is dated at the start of its week. */
    bool is_weekly = study->event_grain == GRAIN_WEEK && filter->bound.kind == BOUND_WATERMARK &&
                     text_equal_folded(filter->bound.column, study->event_time);
    grain = is_weekly && grain < GRAIN_WEEK ? GRAIN_WEEK : grain;
    /* A maximum dates from the run before, a day ago, and the newest row then may have been a batch old. */
    int64_t staleness = filter->bound.kind == BOUND_WATERMARK ? DAY + period_unit(size) : 0;
    bool local =
        steps->zone || subject.zone || (filter->bound.kind == BOUND_CLOCK && study->request->warehouse->zone.usual);
    bool straddles = grain > period_grain(size) || grain == GRAIN_WEEK;
    int64_t reach = staleness + (local ? DAY : 0) + (straddles ? LONGEST[grain] : 0) + subject.shift - steps->shift;
    if (size <= PERIOD_DAY) {
        return ceiling_divide(reach - steps->months * 31 * DAY, period_unit(size));
    }
    int64_t months = ceiling_divide(reach, 28 * DAY) - steps->months;
    return size == PERIOD_MONTH ? months : ceiling_divide(months, 12);
}

static bool has_reach(const Study *study, const Filter *filter)
{
    return filter->lower && filter_window(filter) >= 0 && filter->guarded == study->filter->guarded &&
           filter_limits_runs(study, filter) && !is_cut_off(study, filter);
}

/* A row must pass both of two conditions on one column. */
static bool has_narrower_twin(const Study *study, const Filter *filter, Period size)
{
    Filters filters = study->incremental->filters;
    for (size_t i = 0; i < filters.count; i++) {
        const Filter *other = &filters.items[i];
        if (has_reach(study, other) && !other->among_others && same_subject(study->incremental, filter, other) &&
            lookback_covering(study, other, size) < lookback_covering(study, filter, size)) {
            return true;
        }
    }
    return false;
}

const Filter *study_widest_filter(const Study *study, Period size)
{
    if (!study->filter || filter_window(study->filter) < 0 || study->filter_role == ROLE_ID) {
        return NULL;
    }
    const Filter *widest = NULL;
    Filters filters = study->incremental->filters;
    for (size_t i = 0; i < filters.count; i++) {
        const Filter *filter = &filters.items[i];
        if (has_reach(study, filter) && !has_narrower_twin(study, filter, size) &&
            (!widest || lookback_covering(study, filter, size) > lookback_covering(study, widest, size))) {
            widest = filter;
        }
    }
    return widest;
}

int64_t study_legacy_lookback(const Study *study, Period size)
{
    const Filter *widest = study_widest_filter(study, size);
    int64_t lookback = widest ? lookback_covering(study, widest, size) : -1;
    return widest && lookback < 1 ? 1 : lookback;
}

#include "convert/margins.h"

#include "base/json.h"

#include <stdlib.h>

enum {
    EPISODE_DAYS = 3 /* within which a session is taken to end */
};

/* BigQuery's say when a row was loaded, or which day's table holds it. */
static bool is_pseudo_column(const char *column)
{
    return name_has_word(column, "partitiontime partitiondate") || text_equal_folded(column, "_table_suffix");
}

/* Whether the engine skips partitions of the input by that column, and dbt's filter is on another. */
static bool prunes_by(const ModelInput *input, const char *column)
{
    const json_t *partition = input->node ? json_object_get(input->node->config, "partition_by") : NULL;
    return (is_pseudo_column(column) || text_equal_folded(json_text(partition, "field"), column)) &&
           !text_equal_folded(input->time_column, column);
}

static bool gives_event_time(const Study *later, const ModelInput *input)
{
    for (size_t i = 0; i < later->event_traces.count; i++) {
        if (later->event_traces.items[i].table == input->item) {
            return true;
        }
    }
    return false;
}

/* Whether the event time of each row lies within a day or a batch of the window's subject. */
static bool is_near_event_time(const Study *later, const Filter *window, const ModelInput *input, const Trace *trace)
{
    Span subject = window->subject;
    if (trace->computed) {
        return study_keys_hold_event_formula(later, window->select, (Spans){&subject, 1, 1});
    }
    for (size_t i = 0; i < later->event_traces.count; i++) {
        const Trace *own = &later->event_traces.items[i];
        TimeSteps cut = {.grain = own->steps.grain, .months = own->steps.months};
        if (own->table == input->item &&
            (own->computed || own->one_of_several || llabs(own->steps.shift - trace->steps.shift) >= DAY ||
             !steps_keep_batch(&cut, later->batch_size) ||
             !study_same_time(later, input->node, own->column, trace->column))) {
            return false;
        }
    }
    return true;
}

static bool is_time_window(const Study *later, const Filter *window, const Trace *trace, bool is_event_time)
{
    const Bound *bound = &window->bound;
    const char *subject = outline_text(later->arena, later->full->outline, window->subject);
    bool is_parsed = name_has_word(subject, "parse") && name_has_word(subject, "date timestamp datetime");
    /* `in (a, b)` is a window, and `a or b` only holds one. */
    if (!window->lower || (window->among_others && name_has_word(window->text, "or")) || bound->unread ||
        (text_equal_folded(trace->column, "_table_suffix") && !is_parsed)) {
        return false;
    }
    return bound->kind == BOUND_WATERMARK
               ? is_event_time || is_parsed || (role_is_time(name_role(trace->column)) && !trace->computed)
               : bound->kind == BOUND_CLOCK || bound->kind == BOUND_PASSED;
}

static int64_t days_reached(const Bound *bound, const Trace *trace)
{
    static const int64_t LONGEST[] = {0, 0, 0, 7, 31, 92, 366};
    Grain grain = trace->steps.grain > bound->steps.grain ? trace->steps.grain : bound->steps.grain;
    return 1 + (DAY - 1 - bound->steps.shift) / DAY - 31 * bound->steps.months + LONGEST[grain];
}

/* The old window reached back for late rows too, which is now the lookback's job. A copy may come at any distance. */
static int64_t most_days_around(const Cutting *cutting, const Trace *trace)
{
    if (cutting->method != CUT_BY_RESULT || cutting->joins_copies || trace->steps.grain > GRAIN_DAY ||
        trace->computed || llabs(trace->steps.shift) >= DAY) {
        return INT64_MAX;
    }
    return cutting->crossings.count ? EPISODE_DAYS : 1;
}

static bool may_precede_event(const Study *later, const Trace *load)
{
    return traces_contain(later->event_traces, load) ||
           name_has_word(
               later->event_time,
               "due deadline eta expected planned scheduled forecast expire expires expiry expiration end until");
}

/* A zone or a shift that a var gives is within the margin, so the bare column serves. Empty where nothing does. */
static Span subject_to_copy(const Reading *reading, Span subject)
{
    TimeSteps steps = {0};
    Span core = time_expression_peel(reading->lineage.arena, reading->outline, subject, &steps);
    bool core_serves = !steps.parsed && lineage_column_name(reading->lineage.arena, reading->outline, core) &&
                       !reading_holds_jinja_value(reading, core);
    return !reading_holds_jinja_value(reading, subject) ? subject : core_serves ? core : (Span){0};
}

/* A row is loaded or changed after it has happened. But a joined row that was loaded long ago still matches. */
static Margin margin_of_trace(const Cutting *cutting, const Filter *window, const Trace *trace, int64_t least)
{
    const Study *later = &cutting->later;
    const ModelInput *input = study_input(later, trace->table);
    Role role = name_role(trace->column);
    bool follows_loads = role == ROLE_UPDATE_TIME || role == ROLE_LOAD_TIME || is_pseudo_column(trace->column);
    bool is_timed = !input->cut && gives_event_time(later, input);
    bool is_event_time = is_timed && is_near_event_time(later, window, input, trace);
    bool is_later = is_timed && follows_loads && !may_precede_event(later, trace);
    bool fits = is_event_time || prunes_by(input, trace->column) || (input->driving ? is_later : !follows_loads);
    bool ends_row = name_has_word(trace->column, "to end ended until expire expires expiry expiration closed");
    Span subject = subject_to_copy(later->full, window->subject);
    fits &= !span_is_empty(subject) && is_time_window(later, window, trace, is_event_time);
    /* The filter on the result does the job of a window on min() or max() of the event time. */
    if (is_event_time && trace->steps.extreme != EXTREME_NONE) {
        return (Margin){0};
    }
    int64_t reached = days_reached(&window->bound, trace);
    int64_t most = is_event_time ? most_days_around(cutting, trace) : INT64_MAX;
    int64_t days = reached > least ? reached : least;
    days = days < most ? days : most;
    return (Margin){.input = input,
                    .days = fits && least ? days : 0,
                    .subject = subject,
                    .open_ended = !is_event_time && (input->driving ? is_later : ends_row)};
}

Margin margin_choose(const Cutting *cutting, const Filter *window, int64_t least)
{
    const Study *later = &cutting->later;
    Traces traces = lineage_of_expression(&later->full->lineage, window->select, window->subject);
    for (size_t i = 0; i < traces.count; i++) {
        const Trace *trace = &traces.items[i];
        const ModelInput *input = study_input(later, trace->table);
        bool is_whole = input && !input->cut && (!input->driving || cutting->method == CUT_BY_RESULT);
        if (input && (is_whole || prunes_by(input, trace->column))) {
            return margin_of_trace(cutting, window, trace, least);
        }
    }
    return (Margin){0};
}

Narrowing margins_narrowing(const Cutting *cutting, const ModelInput *input)
{
    Filters filters = cutting->study->incremental->filters;
    Narrowing narrowing = NARROWING_NONE;
    for (size_t i = 0; i < filters.count && narrowing != NARROWING_KEPT; i++) {
        const Filter *filter = &filters.items[i];
        Margin margin = filter_is_window(cutting->study, filter) ? margin_choose(cutting, filter, 1) : (Margin){0};
        if (margin.input && margin.input->item == input->item) {
            narrowing = margin.days ? NARROWING_KEPT : NARROWING_LOST;
        }
    }
    return narrowing;
}

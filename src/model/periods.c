#include "model/periods.h"

#include "model/comparison.h"
#include "model/memory.h"

#include <string.h>

enum {
    PARENT_DEPTH_LIMIT = 4,
    PARENTS_OF_A_COLUMN = 2 /* wide unions would render a whole project */
};

/* Of a time that is put together in another way than by date_trunc, as make_date(year, month, 1) is. */
static Grain grain_of_formulas(const Reading *reading, const char *column)
{
    Spans formulas = lineage_formulas(&reading->lineage, reading->outline->root, column);
    Text text = {.arena = reading->lineage.arena};
    for (size_t i = 0; i < formulas.count; i++) {
        text_addf(&text, "%s ", outline_text(text.arena, reading->outline, formulas.items[i]));
    }
    const char *sql = text_string(&text);
    bool names_days = name_has_word(sql, "day dd d dayofmonth") || strstr(sql, "%d");
    if (name_has_word(sql, "dow isodow dayofweek dayofweekiso weekday") ||
        (name_has_word(sql, "week weeks") && name_has_word(sql, "bucket bin slice"))) {
        return GRAIN_WEEK;
    }
    bool starts_month = strstr(sql, "'-01'") || strstr(sql, "m-01'") || strstr(sql, "M-01'") ||
                        (name_has_word(sql, "month months") && name_has_word(sql, "make parts bucket bin slice"));
    return starts_month && !names_days ? GRAIN_MONTH : GRAIN_EXACT;
}

static Grain grain_of(const Study *study, const Reading *reading, const char *column, size_t depth)
{
    Traces traces = lineage_of_output(&reading->lineage, reading->outline->root, column);
    Grain coarsest = GRAIN_EXACT;
    bool is_computed = false;
    for (size_t i = 0; i < traces.count; i++) {
        const Trace *trace = &traces.items[i];
        bool looks_above = i < PARENTS_OF_A_COLUMN && depth < PARENT_DEPTH_LIMIT && !trace->computed;
        const Node *node = looks_above ? reading_node(reading, trace->table) : NULL;
        const Reading *above = node ? reader_reading(study->request->reader, node, false) : NULL;
        Grain grain = above ? grain_of(study, above, trace->column, depth + 1) : GRAIN_EXACT;
        grain = trace->steps.grain > grain && !(depth && trace->computed) ? trace->steps.grain : grain;
        coarsest = grain > coarsest ? grain : coarsest;
        is_computed |= trace->computed;
    }
    Grain written = is_computed ? grain_of_formulas(reading, column) : GRAIN_EXACT;
    return written > coarsest ? written : coarsest;
}

Grain study_event_grain(const Study *study)
{
    return study->event_time ? grain_of(study, study->full, name_unquoted(study->arena, study->event_time), 0)
                             : GRAIN_EXACT;
}

/* Whether the condition ends its subject some time before the clock, or before the newest row of a table. */
static bool read_trailing_end(const Reading *reading, const Filter *filter, Span *subject, TimeSteps *steps)
{
    const Outline *outline = reading->outline;
    if (filter->bound.kind != BOUND_NONE) {
        *subject = filter->subject;
        *steps = filter->bound.steps;
        return filter->bound.kind == BOUND_CLOCK && (!filter->lower || filter->single);
    }
    Comparison sides = span_comparison(reading->lineage.arena, outline, filter->condition);
    Span core = time_expression_peel(reading->lineage.arena, outline, sides.right, steps);
    const Query *query = token_in(sides.sign, "< <=") ? select_subquery(filter->select, core.start) : NULL;
    if (query && query->branches.count && query->branches.items[0]->items.count) {
        time_expression_peel(reading->lineage.arena, outline, query->branches.items[0]->items.items[0].expression,
                             steps);
    }
    *subject = sides.left;
    return query && steps->extreme == EXTREME_MAX;
}

/* How long a condition can keep a row out. */
static int64_t delay_of(const Study *study, const Filter *filter)
{
    static const int64_t LONGEST[] = {DAY, DAY, DAY, 7 * DAY, 31 * DAY, 92 * DAY, 366 * DAY};
    Filter end = *filter;
    TimeSteps steps = {0};
    if (filter->among_others || !span_holds(filter->select->where, filter->condition.start) ||
        !read_trailing_end(study->incremental, filter, &end.subject, &steps) ||
        !study_filters_event_time(study, &end)) {
        return 0;
    }
    /* `month <= date_trunc('month', x)` lets the whole of that month in at once. */
    bool takes_period = !filter->strict && filter->bound.kind != BOUND_NONE && steps.grain > GRAIN_DAY &&
                        study->event_grain >= steps.grain;
    return (takes_period ? 0 : LONGEST[steps.grain]) - steps.shift - steps.months * 31 * DAY;
}

LeastLookback study_least_lookback(const Study *study)
{
    int64_t unit = study->batch_size == PERIOD_MONTH  ? 31 * DAY
                   : study->batch_size == PERIOD_YEAR ? 366 * DAY
                                                      : period_unit(study->batch_size);
    bool is_weekly = study->event_grain == GRAIN_WEEK && study->batch_size == PERIOD_DAY;
    LeastLookback least = {is_weekly ? 7 : 0, "a row is dated at the start of its week"};
    Filters filters = study->incremental->filters;
    for (size_t i = 0; i < filters.count; i++) {
        int64_t delay = delay_of(study, &filters.items[i]);
        int64_t lookback = (delay + unit - 1) / unit + (is_weekly && delay ? 6 : 0);
        if (delay > DAY && lookback > least.lookback) {
            least =
                (LeastLookback){lookback, arena_printf(study->arena, "`%s` keeps a row out that long",
                                                       reading_quote(study->incremental, filters.items[i].condition))};
        }
    }
    return least;
}

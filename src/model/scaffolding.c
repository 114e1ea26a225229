#include "model/scaffolding.h"

static bool has_cte(const Query *query, const char *name)
{
    for (size_t i = 0; i < query->ctes.count; i++) {
        if (text_equal_folded(query->ctes.items[i].name, name)) {
            return true;
        }
    }
    return false;
}

static bool lies_in(Spans spans, size_t token)
{
    for (size_t i = 0; i < spans.count; i++) {
        if (span_holds(spans.items[i], token)) {
            return true;
        }
    }
    return false;
}

static bool is_one_of(Spans parts, const FromItem *item)
{
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].start == item->span.start) {
            return true;
        }
    }
    return item->query && lies_in(parts, item->query->span.start) && !lies_in(parts, item->span.start);
}

/* Whether a SELECT that starts in the span reads one of the parts. */
static bool selects_from(const Reading *reading, Span span, Spans parts)
{
    for (size_t i = 0; i < reading->selects.count; i++) {
        const Select *select = reading->selects.items[i];
        for (size_t k = 0; span_holds(span, select->span.start) && k < select->from.count; k++) {
            if (is_one_of(parts, &select->from.items[k])) {
                return true;
            }
        }
    }
    return false;
}

static bool holds_moving_bound(const Reading *reading, Span span)
{
    for (size_t i = 0; i < reading->filters.count; i++) {
        const Filter *filter = &reading->filters.items[i];
        if (span_holds(span, filter->condition.start) && filter->lower && filter->bound.kind >= BOUND_FETCHED) {
            return true;
        }
    }
    return false;
}

static bool stops_in(Spans spans, Stops stops)
{
    for (size_t i = 0; i < stops.count; i++) {
        const FromItem *table = stops.items[i].onward.table;
        if (lies_in(spans, stops.items[i].select->span.start) || (table && lies_in(spans, table->span.start))) {
            return true;
        }
    }
    return false;
}

/* Each `left join {{ this }}`, by which a run tells the rows that the table has. */
static void add_own_joins(const Study *study, Spans *found)
{
    const Reading *later = study->incremental;
    Span all = {0, study->full->outline->tokens.count};
    if (scope_find_own(&study->full->scope, all) != all.end) {
        return;
    }
    for (size_t i = 0; i < later->selects.count; i++) {
        const Select *select = later->selects.items[i];
        for (size_t k = 0; k < select->from.count; k++) {
            const FromItem *item = &select->from.items[k];
            if (item->join == JOIN_LEFT && !item->query && scope_is_own(&later->scope, item) &&
                !lies_in(*found, item->span.start)) {
                LIST_PUSH(study->arena, found, item->span);
            }
        }
    }
}

/* A later run that takes its rows from CTEs of its own is another query, and has no scaffolding. */
static Spans find_scaffolding(const Study *study)
{
    const Reading *later = study->incremental;
    const Query *root = later->outline->root;
    Spans found = {0};
    for (size_t i = 0; i < root->ctes.count; i++) {
        Span span = root->ctes.items[i].query->span;
        if (!has_cte(study->full->outline->root, root->ctes.items[i].name) &&
            (scope_find_own(&later->scope, span) < span.end || holds_moving_bound(later, span) ||
             selects_from(later, span, found))) {
            LIST_PUSH(study->arena, &found, span);
        }
    }
    add_own_joins(study, &found);
    FromItems hidden = {0};
    Strings names = found.count ? lineage_output_names(&later->lineage, root, &hidden) : (Strings){0};
    for (size_t i = 0; i < names.count; i++) {
        found.count = stops_in(found, lineage_output_stops(&later->lineage, root, names.items[i])) ? 0 : found.count;
    }
    for (size_t i = 0; i < hidden.count; i++) {
        found.count = lies_in(found, hidden.items[i]->span.start) ? 0 : found.count;
    }
    return found;
}

static bool reads_any(const Reading *reading, const Filter *filter, Spans parts)
{
    return stops_in(parts, lineage_expression_stops(&reading->lineage, filter->select, filter->condition)) ||
           selects_from(reading, filter->condition, parts);
}

void study_mark_scaffolding(Study *study)
{
    Filters filters = study->incremental->filters;
    study->scaffolding = find_scaffolding(study);
    for (size_t i = 0; study->scaffolding.count && i < filters.count; i++) {
        Filter *filter = &filters.items[i];
        filter->scaffolding = lies_in(study->scaffolding, filter->condition.start) ||
                              (filter->guarded && reads_any(study->incremental, filter, study->scaffolding));
    }
}

static bool is_in_window(const Study *study, const Filter *filter)
{
    Filters filters = study->incremental->filters;
    for (size_t i = 0; i < filters.count; i++) {
        const Filter *outer = &filters.items[i];
        if (span_holds(outer->condition, filter->condition.start) &&
            (outer->scaffolding || filter_is_window(study, outer))) {
            return true;
        }
    }
    return false;
}

static bool is_in_full_refresh(const Study *study, const Filter *filter)
{
    for (size_t i = 0; i < study->full->filters.count; i++) {
        if (text_equal_folded(study->full->filters.items[i].shell, filter->shell)) {
            return true;
        }
    }
    return filter_is_trivial(filter);
}

bool study_only_scaffolds(const Study *study)
{
    Filters filters = study->incremental->filters;
    for (size_t i = 0; study->scaffolding.count && i < filters.count; i++) {
        const Filter *filter = &filters.items[i];
        bool is_shared = is_in_full_refresh(study, filter);
        if (!filter->scaffolding && (is_shared ? filter_is_window(study, filter) : !is_in_window(study, filter))) {
            return false;
        }
    }
    return study->scaffolding.count > 0;
}

bool study_joins_scaffolding(const Study *study, const Select *select)
{
    for (size_t i = 0; i < select->from.count; i++) {
        if (is_one_of(study->scaffolding, &select->from.items[i])) {
            return true;
        }
    }
    return false;
}

bool study_table_only_scaffolds(const Study *study, const FromItem *table)
{
    return lies_in(study->scaffolding, table->span.start);
}

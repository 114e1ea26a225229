#include "checks/diagnose/origin.h"

#include "base/secret.h"
#include "model/independence.h"
#include "model/study.h"

enum {
    MOST_TOKENS = 40
};

/* The select items that have one of these names, or a name that such an item mentions. */
static Spans feeding(Arena *arena, const Outline *outline, Strings columns)
{
    Strings names = {0};
    Spans spans = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(arena, &names, columns.items[i]);
    }
    for (size_t next = 0; next < names.count; next++) {
        for (size_t i = 0; i < outline->selects.count; i++) {
            const Select *select = outline->selects.items[i];
            for (size_t k = 0; k < select->items.count; k++) {
                Span span = select->items.items[k].expression;
                if (!text_equal_folded(select->items.items[k].name, names.items[next])) {
                    continue;
                }
                LIST_PUSH(arena, &spans, span);
                for (size_t at = span.start; at < span.end; at++) {
                    Token token = token_at(outline->tokens, at);
                    if (token_is_name(token) && !strings_contain_folded(names, token_text(arena, token))) {
                        LIST_PUSH(arena, &names, token_text(arena, token));
                    }
                }
            }
        }
    }
    return spans;
}

static Origin origin_at(Arena *arena, const Outline *outline, OriginKind kind, Span span)
{
    bool is_long = span.end - span.start > MOST_TOKENS;
    span.end = is_long ? span.start + MOST_TOKENS : span.end;
    return (Origin){
        kind, outline->sql + outline_offset(outline, span.start),
        arena_printf(arena, "%s%s", secret_scrub(arena, outline_text(arena, outline, span)), is_long ? " ..." : "")};
}

static Span whole_window(const Outline *outline, const WindowCall *window)
{
    return (Span){window->call.start, outline_skip(outline, window->at + 1)};
}

/* The first one inside the span; or NULL. */
static const WindowCall *window_in(const Outline *outline, Span span)
{
    for (size_t i = 0; i < outline->selects.count; i++) {
        const Select *select = outline->selects.items[i];
        for (size_t k = 0; k < select->windows.count; k++) {
            if (span_holds(span, select->windows.items[k].at)) {
                return &select->windows.items[k];
            }
        }
    }
    return NULL;
}

/* From its keyword on. Empty where the SELECT keeps all its rows. */
static Span choosing_clause(const Select *select)
{
    if (select->distinct_on.count) {
        return (Span){select->span.start + 1, select->distinct_on.items[select->distinct_on.count - 1].end + 1};
    }
    return span_is_empty(select->limit) ? select->limit : (Span){select->limit.start - 1, select->limit.end};
}

static Span grouping_clause(const Select *select)
{
    if (select->group_by.count) {
        return (Span){select->group_by.items[0].start - 2, select->group_by.items[select->group_by.count - 1].end};
    }
    return select->distinct && !select->distinct_on.count ? (Span){select->span.start + 1, select->span.start + 2}
                                                          : choosing_clause(select);
}

static Origin first_clause(Arena *arena, const Outline *outline, OriginKind kind, Span (*clause)(const Select *))
{
    for (size_t i = 0; i < outline->selects.count; i++) {
        Span span = clause(outline->selects.items[i]);
        if (!span_is_empty(span)) {
            return origin_at(arena, outline, kind, span);
        }
    }
    return (Origin){0};
}

static const WindowCall *window_among(const Outline *outline, Spans spans)
{
    const WindowCall *window = NULL;
    for (size_t i = 0; !window && i < spans.count; i++) {
        window = window_in(outline, spans.items[i]);
    }
    return window;
}

bool origin_is_window(Sql sql, const char *query, const char *column)
{
    const Outline *outline = outline_read(sql.arena, &sql.dialect->lexicon, query);
    return window_among(outline, feeding(sql.arena, outline, (Strings){&column, 1, 0})) != NULL;
}

Origin origin_across_rows(Sql sql, const char *query, Strings columns)
{
    const Outline *outline = outline_read(sql.arena, &sql.dialect->lexicon, query);
    Spans spans = feeding(sql.arena, outline, columns);
    const WindowCall *window = window_among(outline, spans);
    for (size_t i = 0; !window && i < spans.count; i++) {
        if (span_aggregates(outline, spans.items[i])) {
            Span clause = grouping_clause(outline_select_at(outline, spans.items[i].start));
            return origin_at(sql.arena, outline, ORIGIN_GROUP, span_is_empty(clause) ? spans.items[i] : clause);
        }
    }
    window = window ? window : window_in(outline, (Span){0, outline->tokens.count});
    return window ? origin_at(sql.arena, outline, ORIGIN_WINDOW, whole_window(outline, window))
                  : first_clause(sql.arena, outline, ORIGIN_GROUP, grouping_clause);
}

static OriginKind kind_of_call(const Outline *outline, size_t at)
{
    Token name = token_at(outline->tokens, at);
    if (!token_is(token_at(outline->tokens, at + 1), "(")) {
        return ORIGIN_NONE;
    }
    if (token_in(name, LISTING_CALLS)) {
        return ORIGIN_LIST;
    }
    return token_in(name, PICKING_CALLS) ? ORIGIN_PICK : token_in(name, SUMMING_CALLS) ? ORIGIN_SUM : ORIGIN_NONE;
}

/* The first such call in the span, with its window. */
static Origin ordered_call(Arena *arena, const Outline *outline, Span span, bool only_picks)
{
    for (size_t at = span.start; at < span.end; at++) {
        OriginKind kind = kind_of_call(outline, at);
        if (kind && (kind == ORIGIN_PICK || !only_picks)) {
            size_t end = outline_skip(outline, at + 1);
            end = token_is(token_at(outline->tokens, end), "over") ? outline_skip(outline, end + 1) : end;
            return origin_at(arena, outline, kind, (Span){at, end});
        }
    }
    return (Origin){0};
}

static Origin ordered_within(Arena *arena, const Outline *outline, const char *column)
{
    Spans spans = feeding(arena, outline, (Strings){&column, column != NULL, 0});
    Origin origin = {0};
    for (size_t i = 0; !origin.kind && i < spans.count; i++) {
        origin = ordered_call(arena, outline, spans.items[i], false);
    }
    return origin;
}

Origin origin_of_order_within(Sql sql, const char *query, const char *column)
{
    return ordered_within(sql.arena, outline_read(sql.arena, &sql.dialect->lexicon, query), column);
}

Origin origin_of_order(Sql sql, const char *query, const char *column)
{
    const Outline *outline = outline_read(sql.arena, &sql.dialect->lexicon, query);
    Span all = {0, outline->tokens.count};
    Origin origin = ordered_within(sql.arena, outline, column);
    origin = origin.kind ? origin : ordered_call(sql.arena, outline, all, true);
    origin = origin.kind ? origin : first_clause(sql.arena, outline, ORIGIN_PICK, choosing_clause);
    return origin.kind || column ? origin : ordered_call(sql.arena, outline, all, false);
}

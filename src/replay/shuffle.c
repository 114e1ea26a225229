#include "replay/shuffle.h"

#include "model/independence.h"
#include "sql/hidden.h"
#include "sql/outline.h"

enum {
    PRIME = 1000003,
    STRIDE = 618041 /* that over the golden ratio, so that neighbours land far apart */
};

static bool brings_rows_together(const Outline *outline, const Select *select)
{
    bool calls = false;
    for (size_t i = 0; i < select->items.count; i++) {
        Span span = select->items.items[i].expression;
        for (size_t at = span.start; at < span.end; at++) {
            Token token = token_at(outline->tokens, at);
            calls =
                calls ||
                (token_is(token_at(outline->tokens, at + 1), "(") &&
                 (token_in(token, PICKING_CALLS) || token_in(token, LISTING_CALLS) || token_in(token, SUMMING_CALLS)));
        }
    }
    return calls || select->windows.count || select->group_by.count || select->distinct_on.count ||
           !span_is_empty(select->limit);
}

/* Without a limit, some engines drop the order of a subquery. */
static const char *closing(Sql sql, int64_t order)
{
    int64_t stride = (STRIDE * (order / 2 + 1)) % PRIME;
    const char *number = sql_remainder(sql, sql_row_place(sql), PRIME);
    const char *mixed = sql_remainder(sql, arena_printf(sql.arena, "(%s * %lld)", number, (long long)stride), PRIME);
    return arena_printf(sql.arena, " as bp_unordered order by %s%s limit %d)",
                        sql_remainder(sql, arena_printf(sql.arena, "(%s * %s)", mixed, mixed), PRIME),
                        order % 2 ? " desc" : "", INT32_MAX);
}

/* Of several windows in one SELECT, each gets its rows as the sort of another has left them. So a window that picks
 * rows has its ties broken by the others' orders, one way and then the other. */
static const char *tie_breakers(Arena *arena, const Outline *outline, const Select *select, const WindowCall *own,
                                int64_t order)
{
    Text text = {.arena = arena};
    bool picks = token_in(token_at(outline->tokens, own->call.start), PICKING_CALLS);
    bool is_inline = span_holds((Span){own->at, outline_skip(outline, own->at + 1)}, own->order.start);
    for (size_t i = 0; picks && is_inline && !span_is_empty(own->order) && i < select->windows.count; i++) {
        Spans terms = outline_split(arena, outline, select->windows.items[i].order, ",");
        for (size_t k = 0; &select->windows.items[i] != own && k < terms.count; k++) {
            Span term = terms.items[k];
            while (term.end > term.start && outline_keyword(outline, term.end - 1, "asc desc nulls first last")) {
                term.end--;
            }
            if (!span_is_empty(term)) {
                text_addf(&text, ", %s%s", outline_text(arena, outline, term), order % 2 ? " desc" : "");
            }
        }
    }
    return text_string(&text);
}

/* A subquery around such a table would lack them. */
static bool gives_hidden(HiddenUses uses, const FromItem *item)
{
    for (size_t i = 0; i < uses.count; i++) {
        if (uses.items[i].at == item->span.start) {
            return true;
        }
    }
    return false;
}

const char *shuffle_inputs(Sql sql, const char *query, int64_t order)
{
    const Outline *outline = outline_read(sql.arena, &sql.dialect->lexicon, query);
    HiddenUses hidden = hidden_uses(sql.arena, &sql.dialect->lexicon, outline->tokens);
    const FromItem **starting = ARENA_ARRAY(sql.arena, const FromItem *, outline->tokens.count + 1);
    const FromItem **ending = ARENA_ARRAY(sql.arena, const FromItem *, outline->tokens.count + 1);
    const char **appended = ARENA_ARRAY(sql.arena, const char *, outline->tokens.count + 1);
    for (size_t i = 0; i < outline->selects.count; i++) {
        const Select *select = outline->selects.items[i];
        for (size_t k = 0; order < 2 && k < select->windows.count; k++) {
            const WindowCall *window = &select->windows.items[k];
            appended[window->order.end] = tie_breakers(sql.arena, outline, select, window, order);
        }
        for (size_t k = 0; k < select->from.count && brings_rows_together(outline, select); k++) {
            const FromItem *item = &select->from.items[k];
            if ((item->query || item->relation.identifier.text) && !span_is_empty(item->span) &&
                !gives_hidden(hidden, item)) {
                starting[item->span.start] = ending[item->span.end - 1] = item;
            }
        }
    }
    Text shuffled = {.arena = sql.arena};
    const char *copied = query;
    for (size_t i = 0; i < outline->tokens.count; i++) {
        Token token = outline->tokens.items[i];
        text_add(&shuffled, appended[i] ? appended[i] : "");
        text_add_bytes(&shuffled, copied, (size_t)(token.start - copied));
        text_add(&shuffled, starting[i] ? "(select * from " : "");
        text_add_bytes(&shuffled, token.start, token.length);
        copied = token.start + token.length;
        text_add(&shuffled, ending[i] ? closing(sql, order) : "");
        if (ending[i] && !ending[i]->alias && ending[i]->relation.identifier.text) {
            text_addf(&shuffled, " as %.*s", (int)token.length, token.start);
        }
    }
    text_add(&shuffled, copied);
    return text_string(&shuffled);
}

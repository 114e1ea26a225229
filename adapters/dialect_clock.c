/* Stops the clock in a statement, by putting a literal in the place of whatever reads it. */
#include "adapters/spelling.h"

#include <string.h>

#define TIME_TYPES "date timestamp timestamptz"

typedef struct {
    Sql sql;
    Tokens tokens;
    const char *now; /* as a zoned literal */
    Text out;
    const char *copied; /* how far the source has gone into `out` */
} Stopper;

static const char *after(Token token)
{
    return token.start + token.length;
}

/* Keeps the line breaks of what it replaces, so that errors name the right line. */
static void replace(Stopper *stopper, const char *start, const char *end, const char *replacement)
{
    text_add_bytes(&stopper->out, stopper->copied, (size_t)(start - stopper->copied));
    text_add(&stopper->out, replacement);
    for (; start < end; start++) {
        text_add(&stopper->out, *start == '\n' ? "\n" : "");
    }
    stopper->copied = end;
}

static size_t count_arguments(Tokens tokens, size_t open, size_t close)
{
    size_t count = close > open + 1;
    for (size_t i = open + 1; i < close; i++) {
        count += token_is(tokens.items[i], ",");
        i = token_in(tokens.items[i], "( [") && token_closing(tokens, i) < close ? token_closing(tokens, i) : i;
    }
    return count;
}

static void stop_function(Stopper *stopper, size_t at, const ClockFunction *function)
{
    Tokens tokens = stopper->tokens;
    bool called = token_is(token_at(tokens, at + 1), "(");
    size_t last = called ? token_closing(tokens, at + 1) : at;
    size_t first =
        token_is(token_at(tokens, at - 1), ".") && token_is(token_at(tokens, at - 2), "pg_catalog") ? at - 2 : at;
    if (last == tokens.count || (function->form == CLOCK_FUNCTION && last != at + 2) ||
        token_in(token_at(tokens, first - 1), called ? "." : ". as")) {
        return;
    }
    const char *zone = "";
    if (function->form == CLOCK_IN_ZONE && last > at + 2) {
        const char *start = tokens.items[at + 2].start;
        zone = arena_printf(stopper->sql.arena, ", %.*s", (int)(after(tokens.items[last - 1]) - start), start);
    }
    replace(stopper, tokens.items[first].start, after(tokens.items[last]),
            spell(stopper->sql.arena, function->stopped, stopper->now, zone));
}

static bool string_is(Stopper *stopper, Token token, const char *text)
{
    return token.kind == TOKEN_STRING && text_equal_folded(token_text(stopper->sql.arena, token), text);
}

/* SQLite: date('now', '-3 days'), date() and strftime('%s'). */
static void stop_arguments(Stopper *stopper, size_t name)
{
    Tokens tokens = stopper->tokens;
    size_t close = token_closing(tokens, name + 1);
    if (close == tokens.count) {
        return;
    }
    size_t count = count_arguments(tokens, name + 1, close);
    bool formats = token_is(tokens.items[name], "strftime");
    if (count == 0 || (formats && count == 1)) {
        const char *end = tokens.items[close].start;
        replace(stopper, end, end, arena_printf(stopper->sql.arena, "%s%s", count ? ", " : "", stopper->now));
    }
}

/* The name of the function of which the token is a whole argument, or a token that matches nothing. */
static Token enclosing_function(Tokens tokens, size_t at)
{
    bool whole = token_in(token_at(tokens, at - 1), "( ,") && token_in(token_at(tokens, at + 1), ") ,");
    for (size_t depth = 1; whole && at-- > 0;) {
        depth += token_is(tokens.items[at], ")");
        if (token_is(tokens.items[at], "(") && --depth == 0) {
            return token_at(tokens, at - 1);
        }
    }
    return token_at(tokens, tokens.count);
}

/* PostgreSQL: 'now'::timestamp, cast('today' as date) and date 'yesterday'. */
static void stop_cast_string(Stopper *stopper, size_t at)
{
    static const struct {
        const char *word;
        const char *stopped;
    } WORDS[] = {
        {"now", "($1)"},
        {"today", "(cast($1 as date))"},
        {"yesterday", "(cast($1 as date) - 1)"},
        {"tomorrow", "(cast($1 as date) + 1)"},
    };
    Arena *arena = stopper->sql.arena;
    Token string = stopper->tokens.items[at];
    Token before = token_at(stopper->tokens, at - 1);
    bool cast_after =
        token_in(token_at(stopper->tokens, at + 1), ":: as") && token_in(token_at(stopper->tokens, at + 2), TIME_TYPES);
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (!string_is(stopper, string, WORDS[i].word)) {
            continue;
        }
        const char *stopped = spell(arena, WORDS[i].stopped, stopper->now);
        if (token_in(before, TIME_TYPES)) {
            replace(stopper, before.start, after(string),
                    spell(arena, "cast($1 as $2)", stopped, token_text(arena, before)));
        } else if (cast_after) {
            replace(stopper, string.start, after(string), stopped);
        }
    }
}

/* PostgreSQL: age(t) counts from today's midnight. */
static void stop_age(Stopper *stopper, size_t name)
{
    Tokens tokens = stopper->tokens;
    if (count_arguments(tokens, name + 1, token_closing(tokens, name + 1)) == 1) {
        const char *inside = after(tokens.items[name + 1]);
        replace(stopper, inside, inside,
                spell(stopper->sql.arena, "cast(cast($1 as date) as timestamp), ", stopper->now));
    }
}

static void stop_token(Stopper *stopper, size_t at)
{
    const TimeSpelling *spelling = &stopper->sql.dialect->spelling->time;
    Token token = stopper->tokens.items[at];
    bool called = token_is(token_at(stopper->tokens, at + 1), "(");
    if (token.kind == TOKEN_STRING && spelling->clock_strings) {
        stop_cast_string(stopper, at);
    } else if (called && spelling->clock_strings && token_is(token, "age")) {
        stop_age(stopper, at);
    } else if (called && spelling->clock_arguments && token_in(token, spelling->clock_arguments)) {
        stop_arguments(stopper, at);
    } else if (spelling->clock_arguments && string_is(stopper, token, "now")) {
        if (token_in(enclosing_function(stopper->tokens, at), spelling->clock_arguments)) {
            replace(stopper, token.start, after(token), stopper->now);
        }
    } else if (token.kind == TOKEN_WORD) {
        for (const ClockFunction *function = spelling->clock; function->names; function++) {
            if (token_in(token, function->names)) {
                stop_function(stopper, at, function);
            }
        }
    }
}

const char *sql_stop_clock(Sql sql, const char *statement, Instant now)
{
    Stopper stopper = {
        .sql = sql,
        .tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement),
        .now = sql_time_literal(sql, KIND_TIMESTAMP_ZONED, now),
        .out = {.arena = sql.arena},
        .copied = statement,
    };
    for (size_t i = 0; i < stopper.tokens.count; i++) {
        if (stopper.tokens.items[i].start >= stopper.copied) {
            stop_token(&stopper, i);
        }
    }
    text_add(&stopper.out, stopper.copied);
    return text_string(&stopper.out);
}

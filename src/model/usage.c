#include "model/usage.h"

#include <string.h>

#define PARSING_CALLS                                                                                    \
    "parse_timestamp parse_datetime parse_date strptime try_strptime date_parse from_iso8601_timestamp " \
    "from_iso8601_date from_unixtime timestamp_seconds timestamp_millis timestamp_micros"
/* With one argument, these take a time too. */
#define CONVERTING_CALLS "to_date to_timestamp to_timestamp_ntz to_timestamp_tz try_to_date try_to_timestamp"

static bool is_column(Arena *arena, Tokens tokens, size_t at, const char *column)
{
    Token token = token_at(tokens, at);
    return token_is_name(token) && text_equal_folded(token_text(arena, token), column) &&
           token_in(token_at(tokens, at + 1), ", ) / *");
}

/* Only an argument that is the column itself, perhaps scaled. */
static bool parses(Arena *arena, Tokens tokens, const char *column)
{
    for (size_t call = 0; call + 1 < tokens.count; call++) {
        if (!token_is(tokens.items[call + 1], "(") ||
            !token_in(tokens.items[call], PARSING_CALLS " " CONVERTING_CALLS)) {
            continue;
        }
        size_t end = token_closing(tokens, call + 1);
        for (size_t at = call + 2; at < end;
             at = token_is(tokens.items[at], "(") ? token_closing(tokens, at) : at + 1) {
            bool has_more = !token_is(token_at(tokens, at + 1), ")");
            if (is_column(arena, tokens, at, column) && token_in(tokens.items[at - 1], "( , .") &&
                (has_more || token_in(tokens.items[call], PARSING_CALLS))) {
                return true;
            }
        }
    }
    return false;
}

/* An alias of that name may hide the input's column. */
static bool defines(Arena *arena, Tokens tokens, const char *column)
{
    for (size_t at = 1; at < tokens.count; at++) {
        if (token_is(tokens.items[at - 1], "as") && text_equal_folded(token_text(arena, tokens.items[at]), column)) {
            return true;
        }
    }
    return false;
}

bool study_parses_column(const Study *study, const char *column)
{
    Arena *arena = study->arena;
    Tokens own = study->full->outline->tokens;
    if (defines(arena, own, column)) {
        return false;
    }
    Nodes nodes = study->request->project->nodes;
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *child = nodes.items[i];
        if (child->parents.count == 1 && text_equal(child->parents.items[0]->id, study->model->id) && child->code &&
            strcasestr(child->code, column) &&
            parses(arena, sql_code_tokens(arena, study->full->scope.lexicon, child->code), column)) {
            return true;
        }
    }
    return parses(arena, own, column);
}

#include "sql/statement.h"

#define ROW_VERBS "insert update delete merge"

static size_t skip_words(Tokens tokens, size_t at, const char *words)
{
    while (token_in(token_at(tokens, at), words)) {
        at++;
    }
    return at;
}

static size_t find_word(Tokens tokens, size_t at, const char *words)
{
    while (at < tokens.count && !token_in(tokens.items[at], words)) {
        at++;
    }
    return at;
}

/* A verb opens a statement at the start, inside a CTE, after the CTEs, or after EXPLAIN. */
static size_t find_row_verb(Tokens tokens, size_t at)
{
    for (; (at = find_word(tokens, at, ROW_VERBS)) < tokens.count; at++) {
        bool opens = at == 0 || token_in(tokens.items[at - 1], "( ) explain analyze analyse verbose");
        if (opens && token_is_name(token_at(tokens, at + 1))) {
            break;
        }
    }
    return at;
}

static StatementKind with_target(Arena *arena, Tokens tokens, size_t at, StatementKind kind, Statement *out)
{
    size_t end = relation_read(arena, tokens, at, &out->target);
    bool more_targets = token_in(token_at(tokens, end), ", .");
    return end == at || more_targets ? STATEMENT_OTHER : kind;
}

static StatementKind classify_rows(Arena *arena, Tokens tokens, Statement *out)
{
    size_t verb = find_row_verb(tokens, 0);
    if (verb == tokens.count) {
        bool selects_into = find_word(tokens, 0, "into") < tokens.count;
        return selects_into || token_in(tokens.items[0], ROW_VERBS) ? STATEMENT_OTHER : STATEMENT_READ;
    }
    if (find_row_verb(tokens, verb + 1) < tokens.count || token_is(tokens.items[0], "explain") ||
        token_is(token_at(tokens, verb - 1), "(")) {
        return STATEMENT_OTHER;
    }
    size_t target = skip_words(tokens, verb + 1, "or replace ignore overwrite into from table only");
    return with_target(arena, tokens, target, STATEMENT_CHANGE, out);
}

static StatementKind classify_create(Arena *arena, Tokens tokens, Statement *out)
{
    size_t at = skip_words(tokens, 1, "or replace local unique");
    if (token_is(token_at(tokens, at), "index")) {
        size_t table = skip_words(tokens, find_word(tokens, at, "on") + 1, "only");
        return with_target(arena, tokens, table, STATEMENT_UPKEEP, out);
    }
    Token object = token_at(tokens, at + 1);
    if (!token_in(token_at(tokens, at), "temp temporary") || !token_in(object, "table view function macro") ||
        find_row_verb(tokens, 0) < tokens.count) {
        return STATEMENT_OTHER;
    }
    out->object = text_lower(arena, token_text(arena, object));
    StatementKind kind =
        with_target(arena, tokens, skip_words(tokens, at + 2, "if not exists"), STATEMENT_TEMPORARY, out);
    /* Snowflake lets a temporary table hide a real one of its name, and then drops whichever it finds. */
    return out->target.schema.text ? STATEMENT_OTHER : kind;
}

static StatementKind classify_alter(Arena *arena, Tokens tokens, Statement *out)
{
    if (token_is(token_at(tokens, 1), "session")) {
        return STATEMENT_SETTING;
    }
    size_t target = skip_words(tokens, 2, "if exists only");
    Token action = token_at(tokens, relation_read(arena, tokens, target, &out->target));
    bool reaches_out = find_word(tokens, target, "references cascade partition inherit") < tokens.count;
    bool of_columns = token_is(token_at(tokens, 1), "table") && token_in(action, "add drop alter");
    return of_columns && !reaches_out ? STATEMENT_CHANGE : STATEMENT_OTHER;
}

static StatementKind classify_removal(Arena *arena, Tokens tokens, Statement *out)
{
    bool truncates = token_is(tokens.items[0], "truncate");
    if (!truncates && !token_in(token_at(tokens, 1), "table view")) {
        return STATEMENT_OTHER;
    }
    size_t target = skip_words(tokens, 1, "table view if exists only");
    return with_target(arena, tokens, target, truncates ? STATEMENT_CHANGE : STATEMENT_DROP, out);
}

static StatementKind classify_upkeep(Arena *arena, Tokens tokens, Statement *out)
{
    size_t target = skip_words(tokens, 1, "table full analyze analyse verbose");
    return with_target(arena, tokens, target, STATEMENT_UPKEEP, out);
}

/* BigQuery declares a variable. PostgreSQL declares a cursor, and may run its query at once. */
static StatementKind classify_declare(Arena *arena, Tokens tokens, Statement *out)
{
    (void)arena;
    (void)out;
    return find_word(tokens, 2, "cursor") < tokens.count ? STATEMENT_OTHER : STATEMENT_SETTING;
}

static const struct {
    const char *first_words;
    StatementKind kind; /* where the first word settles it */
    StatementKind (*classify)(Arena *arena, Tokens tokens, Statement *out);
} OPENINGS[] = {
    {"select with values table from ( explain " ROW_VERBS, .classify = classify_rows},
    {"show describe desc", .kind = STATEMENT_READ},
    {"set reset unset use", .kind = STATEMENT_SETTING},
    {"declare", .classify = classify_declare},
    {"create", .classify = classify_create},
    {"alter", .classify = classify_alter},
    {"truncate drop", .classify = classify_removal},
    {"analyze analyse vacuum optimize", .classify = classify_upkeep},
};

/* Writes that open as a read or a setting does. */
static bool hides_write(Tokens tokens)
{
    if (token_in(tokens.items[0], "set unset") && token_is(token_at(tokens, 1), "tag") &&
        token_is(token_at(tokens, 2), "on")) {
        return true; /* Databricks */
    }
    bool explains = token_is(tokens.items[0], "explain");
    for (size_t i = 1; i < tokens.count; i++) {
        Token token = tokens.items[i];
        Token previous = tokens.items[i - 1];
        /* Snowflake chains statements with ->>, and defines a procedure in a WITH. Spark has FROM t INSERT. */
        bool chained = token_is(token_at(tokens, i - 2), "->") && token_is(previous, ">") &&
                       token_in(token, ROW_VERBS " create drop alter truncate call execute copy grant revoke undrop");
        if (chained || (token_is(previous, "as") && token_is(token, "procedure")) ||
            (token_is(tokens.items[0], "from") && token_is(token, "insert")) ||
            (explains && token_in(token, "create refresh execute"))) {
            return true;
        }
    }
    return false;
}

static StatementKind classify(Arena *arena, Tokens tokens, Statement *out)
{
    if (skip_words(tokens, 0, "begin start commit end rollback transaction work") == tokens.count) {
        return STATEMENT_TRANSACTION;
    }
    for (size_t i = 0; i < COUNT_OF(OPENINGS); i++) {
        if (token_in(tokens.items[0], OPENINGS[i].first_words) && !hides_write(tokens)) {
            return OPENINGS[i].classify ? OPENINGS[i].classify(arena, tokens, out) : OPENINGS[i].kind;
        }
    }
    return STATEMENT_OTHER;
}

Statements sql_statements(Arena *arena, const Lexicon *lexicon, const char *script)
{
    Statements statements = {0};
    Tokens all = sql_code_tokens(arena, lexicon, script);
    for (size_t start = 0, end = 0; start < all.count; start = end + 1) {
        end = find_word(all, start, ";");
        if (end > start) {
            const char *first = all.items[start].start;
            Token last = all.items[end - 1];
            Statement statement = {.text = arena_strndup(arena, first, (size_t)(last.start - first) + last.length)};
            statement.kind = classify(arena, (Tokens){.items = all.items + start, .count = end - start}, &statement);
            LIST_PUSH(arena, &statements, statement);
        }
    }
    return statements;
}

bool sql_single(Arena *arena, const Lexicon *lexicon, const char *script, const char **out)
{
    Tokens tokens = sql_code_tokens(arena, lexicon, script);
    size_t end = find_word(tokens, 0, ";");
    *out = end < tokens.count ? arena_strndup(arena, script, (size_t)(tokens.items[end].start - script)) : script;
    return skip_words(tokens, end, ";") == tokens.count;
}

#include "sql/redirect.h"

#define ENDS_FROM                                                                                                   \
    "select where group having order limit offset fetch window qualify union intersect except minus set returning " \
    "values"
#define FOLLOWS_TABLE                                                                                                \
    ENDS_FROM " join inner left right full cross natural asof positional anti semi lateral on using for when pivot " \
              "unpivot tablesample sample match_recognize cluster distribute sort"

typedef struct {
    Arena *arena;
    Tokens tokens;
    const char *source;
    const char *copied; /* the source up to here is in `result` */
    Text result;
    LIST(bool) in_from; /* for each open parenthesis, and one for the top */
    bool is_query;      /* the statement at hand */
    Redirector redirector;
    void *context;
} Rewrite;

static bool starts_from(Tokens tokens, size_t at)
{
    Token token = token_at(tokens, at);
    if (token_is(token, "from")) {
        return !token_is(token_at(tokens, at - 1), "distinct");
    }
    if (token_is(token, "using")) { /* of DELETE or MERGE, not of a join */
        return !token_is(token_at(tokens, at + 1), "(");
    }
    return token_in(token, "join update") || (token_is(token, "into") && token_is(token_at(tokens, at - 1), "merge"));
}

static bool takes_alias(const Rewrite *rewrite, size_t at)
{
    Tokens tokens = rewrite->tokens;
    at -= token_in(token_at(tokens, at - 1), "only");
    bool listed = token_in(token_at(tokens, at - 1), ", (") && rewrite->in_from.items[rewrite->in_from.count - 1];
    return listed || starts_from(tokens, at - 1);
}

static void follow_clauses(Rewrite *rewrite, size_t at)
{
    Token token = rewrite->tokens.items[at];
    bool *in_from = &rewrite->in_from.items[rewrite->in_from.count - 1];
    if (at == 0 || token_is(rewrite->tokens.items[at - 1], ";")) {
        rewrite->is_query = token_in(token, "select with (");
    }
    if (token_in(token, "( [")) {
        bool opens_join = token_is(token, "(") && takes_alias(rewrite, at);
        LIST_PUSH(rewrite->arena, &rewrite->in_from, opens_join);
    } else if (token_in(token, ") ]")) {
        rewrite->in_from.count -= rewrite->in_from.count > 1;
    } else if (token_in(token, ENDS_FROM " ; with")) {
        *in_from = false;
    } else if (starts_from(rewrite->tokens, at)) {
        *in_from = true;
    }
}

static void replace(Rewrite *rewrite, size_t start, size_t end, const char *text)
{
    const char *first = rewrite->tokens.items[start].start;
    text_add_bytes(&rewrite->result, rewrite->copied, (size_t)(first - rewrite->copied));
    text_add(&rewrite->result, text);
    rewrite->copied = rewrite->tokens.items[end - 1].start + rewrite->tokens.items[end - 1].length;
}

/* Sets *end past the dotted name that starts at `at`. */
static bool redirect_name(Rewrite *rewrite, size_t at, size_t *end, Error *err)
{
    Tokens tokens = rewrite->tokens;
    NameUse use = {.offset = (size_t)(tokens.items[at].start - rewrite->source)};
    *end = relation_read(rewrite->arena, tokens, at, &use.relation);
    Token before = token_at(tokens, at - 1);
    Token after = token_at(tokens, *end);
    bool aliased_place = takes_alias(rewrite, at) && !token_is(after, "(");
    use.is_table = !token_is(after, ".") &&
                   (aliased_place || token_in(before, "into table") ||
                    (!rewrite->is_query && token_in(before, "on truncate analyze vacuum exists like only")));
    use.has_alias = aliased_place && token_is_name(after) && !token_in(after, FOLLOWS_TABLE);
    size_t name_end = *end;
    if (!use.is_table && !token_is(after, ".")) { /* the last part is a column */
        use.relation = (Relation){.schema = use.relation.database, .identifier = use.relation.schema};
        name_end = *end - 2;
    }
    Replacement replacement = {0};
    if (!use.relation.schema.text || name_end <= at || name_end > *end) {
        return true;
    }
    if (!rewrite->redirector(rewrite->context, rewrite->arena, &use, &replacement, err)) {
        return false;
    }
    if (replacement.sql) {
        const char *text = use.is_table ? replacement.sql : replacement.alias;
        if (use.is_table && aliased_place && !use.has_alias) {
            text = arena_printf(rewrite->arena, "%s as %s", text, replacement.alias);
        } else if (text[0] == '(' && token_is(before, "table")) {
            replace(rewrite, at - 1, name_end, arena_printf(rewrite->arena, "select * from %s as t", text));
            return true;
        }
        replace(rewrite, at, name_end, text);
    }
    return true;
}

bool sql_redirect(Arena *arena, const Lexicon *lexicon, const char *sql, Redirector redirector, void *context,
                  const char **out, Error *err)
{
    Rewrite rewrite = {.arena = arena,
                       .tokens = sql_code_tokens(arena, lexicon, sql),
                       .source = sql,
                       .copied = sql,
                       .result = {.arena = arena},
                       .redirector = redirector,
                       .context = context};
    LIST_PUSH(arena, &rewrite.in_from, false);
    for (size_t at = 0, next = 0; at < rewrite.tokens.count; at = next) {
        next = at + 1;
        bool named = token_is_name(rewrite.tokens.items[at]) && !token_is(token_at(rewrite.tokens, at - 1), ".");
        if (named && !redirect_name(&rewrite, at, &next, err)) {
            return false;
        }
        if (next == at + 1) {
            follow_clauses(&rewrite, at);
        }
    }
    text_add(&rewrite.result, rewrite.copied);
    *out = text_string(&rewrite.result);
    return true;
}

const char *sql_one_line(Arena *arena, const Lexicon *lexicon, const char *sql)
{
    Text line = {.arena = arena};
    Tokens tokens = sql_code_tokens(arena, lexicon, sql);
    for (size_t i = 0; i < tokens.count; i++) {
        Token token = tokens.items[i];
        Token previous = token_at(tokens, i - 1);
        if (i > 0 && previous.start + previous.length != token.start) {
            /* Two strings join only across a line break. */
            text_add_char(&line, previous.kind == TOKEN_STRING && token.kind == TOKEN_STRING ? '\n' : ' ');
        }
        text_add_bytes(&line, token.start, token.length);
    }
    return text_string(&line);
}

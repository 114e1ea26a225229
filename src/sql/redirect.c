#include "sql/redirect.h"

#include <stdlib.h>

#define ENDS_FROM                                                                                                   \
    "select where group having order limit offset fetch window qualify union intersect except minus set returning " \
    "values"
#define FOLLOWS_TABLE                                                                                                \
    ENDS_FROM " join inner left right full cross natural asof positional anti semi lateral on using for when pivot " \
              "unpivot tablesample sample match_recognize cluster distribute sort"

/* Other text for the tokens from `start` up to `end`. */
typedef struct {
    size_t start;
    size_t end;
    const char *text;
    Strings left_out; /* where they are a `*` */
} Change;

typedef struct {
    Arena *arena;
    const Lexicon *lexicon;
    Tokens tokens;
    const char *source;
    HiddenUses hidden;
    LIST(Change) changes;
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
    LIST_PUSH(rewrite->arena, &rewrite->changes, (Change){.start = start, .end = end, .text = text});
}

/* A `*` that leaves columns out already gets these at the head of its list. */
static void leave_out(Rewrite *rewrite, size_t star, Strings names)
{
    Arena *arena = rewrite->arena;
    Change *change = NULL;
    for (size_t i = 0; i < rewrite->changes.count; i++) {
        change = rewrite->changes.items[i].start == star ? &rewrite->changes.items[i] : change;
    }
    if (!change) {
        replace(rewrite, star, star + 1, "");
        change = &rewrite->changes.items[rewrite->changes.count - 1];
    }
    for (size_t i = 0; i < names.count; i++) {
        if (!strings_contain(change->left_out, names.items[i])) {
            LIST_PUSH(arena, &change->left_out, names.items[i]);
        }
    }
    const char *word = rewrite->lexicon->star_without;
    const char *rest = ")";
    if (token_is(token_at(rewrite->tokens, star + 1), word) && star + 2 < rewrite->tokens.count) {
        Token first = rewrite->tokens.items[star + 2];
        rest = token_is(first, "(") ? ", " : arena_printf(arena, ", %.*s)", (int)first.length, first.start);
        change->end = star + 3;
    }
    change->text = arena_printf(arena, "* %s (%s%s", word, strings_join(arena, change->left_out, ", "), rest);
}

static bool keep_hidden(Rewrite *rewrite, const HiddenUse *use, const NameUse *name, const Replacement *replacement,
                        Error *err)
{
    Arena *arena = rewrite->arena;
    const char *obstacle = use->reads_whole_rows ? "its whole rows" : NULL;
    for (size_t i = 0; i < use->stars.count; i++) {
        const Star *star = &use->stars.items[i];
        if (rewrite->lexicon->star_without) {
            leave_out(rewrite, star->at, replacement->shown);
        } else if (star->table) {
            const char *separator = arena_printf(arena, ", %s.", star->table);
            replace(rewrite, star->start, star->at + 1,
                    arena_printf(arena, "%s.%s", star->table, strings_join(arena, replacement->columns, separator)));
        } else {
            obstacle = "* over a join";
        }
    }
    if (!obstacle) {
        return true;
    }
    error_set(err, ERROR_INPUT,
              "one SELECT reads both the hidden column %s of %s and %s, which batchproof cannot keep apart",
              strings_join(arena, replacement->shown, ", "), relation_label(arena, &name->relation), obstacle);
    return error_hint(err, "Name the columns in that SELECT, or give the hidden column an alias in a CTE of its own.");
}

static const HiddenUse *hidden_use_at(const Rewrite *rewrite, size_t at)
{
    static const HiddenUse NONE = {0};
    for (size_t i = 0; i < rewrite->hidden.count; i++) {
        if (rewrite->hidden.items[i].at == at) {
            return &rewrite->hidden.items[i];
        }
    }
    return &NONE;
}

/* Sets *end past the dotted name that starts at `at`. */
static bool redirect_name(Rewrite *rewrite, size_t at, size_t *end, Error *err)
{
    Tokens tokens = rewrite->tokens;
    const HiddenUse *hidden = hidden_use_at(rewrite, at);
    NameUse use = {.offset = (size_t)(tokens.items[at].start - rewrite->source), .hidden = hidden->names};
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
    if (!rewrite->redirector(rewrite->context, rewrite->arena, &use, &replacement, err) ||
        (replacement.shown.count && !keep_hidden(rewrite, hidden, &use, &replacement, err))) {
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

static int by_place(const void *a, const void *b)
{
    const Change *first = a;
    const Change *second = b;
    return first->start != second->start ? (first->start > second->start) - (first->start < second->start)
                                         : (first->end < second->end) - (first->end > second->end);
}

/* A change inside another, as of the qualifier of a `*` that is spelled out, is dropped. */
static const char *with_changes(Rewrite *rewrite)
{
    Text result = {.arena = rewrite->arena};
    const char *copied = rewrite->source;
    if (rewrite->changes.count) {
        qsort(rewrite->changes.items, rewrite->changes.count, sizeof(Change), by_place);
    }
    for (size_t i = 0; i < rewrite->changes.count; i++) {
        const Change *change = &rewrite->changes.items[i];
        const char *first = rewrite->tokens.items[change->start].start;
        Token last = rewrite->tokens.items[change->end - 1];
        if (first >= copied) {
            text_add_bytes(&result, copied, (size_t)(first - copied));
            text_add(&result, change->text);
            copied = last.start + last.length;
        }
    }
    text_add(&result, copied);
    return text_string(&result);
}

bool sql_redirect(Arena *arena, const Lexicon *lexicon, const char *sql, Redirector redirector, void *context,
                  const char **out, Error *err)
{
    Rewrite rewrite = {.arena = arena,
                       .tokens = sql_code_tokens(arena, lexicon, sql),
                       .source = sql,
                       .lexicon = lexicon,
                       .redirector = redirector,
                       .context = context};
    rewrite.hidden = hidden_uses(arena, lexicon, rewrite.tokens);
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
    *out = with_changes(&rewrite);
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

/* Tokenizes any bytes as SQL, in the dialect that the first two choose. The tokens must join up to the input again.
 * Then it hands the same to what reads tokens. */
#include "sql/redirect.h"
#include "sql/statement.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool leave_alone(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    (void)arena, (void)err;
    assert(use->offset < strlen(context));
    *out = (Replacement){0};
    return true;
}

static bool show_hidden(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    (void)context, (void)err;
    *out = (Replacement){.sql = "(q)", .alias = "q", .columns = strings_split(arena, "a b", ' ')};
    for (size_t i = 0; i < use->hidden.count; i++) {
        LIST_PUSH(arena, &out->shown, use->hidden.items[i].name);
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < 2) {
        return 0;
    }
    Lexicon lexicon = {.backslash_escapes = bytes[0] & 1,
                       .backslash_names = bytes[0] & 2,
                       .dollar_quotes = bytes[0] & 4,
                       .double_quoted_strings = bytes[0] & 8,
                       .triple_quotes = bytes[0] & 16,
                       .bracket_names = bytes[1] & 1,
                       .nested_comments = bytes[1] & 2,
                       .hash_comments = bytes[1] & 4,
                       .slash_comments = bytes[1] & 8,
                       .hidden_columns = "_day _suffix",
                       .star_without = bytes[1] & 16 ? "except" : NULL};
    Arena arena = {0};
    char *sql = arena_strndup(&arena, (const char *)bytes + 2, size - 2);
    Tokens tokens = sql_tokenize(&arena, &lexicon, sql);
    const char *expected = sql;
    for (size_t i = 0; i < tokens.count; i++) {
        assert(tokens.items[i].start == expected && tokens.items[i].length > 0);
        assert(strlen(token_text(&arena, tokens.items[i])) <= tokens.items[i].length);
        expected += tokens.items[i].length;
    }
    assert(expected == sql + strlen(sql));

    Error err = {0};
    const char *redirected;
    bool ok = sql_redirect(&arena, &lexicon, sql, leave_alone, sql, &redirected, &err);
    assert(ok && strcmp(redirected, sql) == 0);
    ok = sql_redirect(&arena, &lexicon, sql, show_hidden, NULL, &redirected, &err);
    assert(ok || strstr(err.message, "hidden column"));
    assert(sql_statements(&arena, &lexicon, sql).count <= tokens.count);
    arena_release(&arena);
    return 0;
}

/* Edits the keyword arguments of {{ config(...) }}, or the entries of its dict, in the style that they have. */
#include "convert/edits.h"
#include "convert/template.h"

#include <string.h>

/* Offsets of one `key=value`. */
typedef struct {
    Token key;
    size_t start;
    size_t value;
    size_t end;
    size_t comma; /* after it, or 0 */
} Keyword;
typedef LIST(Keyword) Keywords;

const char *edit_quote(Arena *arena, const char *text)
{
    return arena_printf(arena, "'%s'", text_replace(arena, text_replace(arena, text, "\\", "\\\\"), "'", "\\'"));
}

static bool is_config(const Tag *tag)
{
    return token_is(token_at(tag->tokens, 0), "config") && token_is(token_at(tag->tokens, 1), "(");
}

/* None where it is no config() call, or takes a dict that is built elsewhere. */
static Keywords read_keywords(Arena *arena, const char *code, const Tag *tag)
{
    Keywords keywords = {0};
    Tokens tokens = tag->tokens;
    for (size_t at = 2 + token_is(token_at(tokens, 2), "{");
         is_config(tag) && token_in(token_at(tokens, at + 1), "= :") && at + 2 < tokens.count;) {
        size_t end = at + 2;
        for (size_t depth = 0; end < tokens.count && (depth > 0 || !token_in(tokens.items[end], ", ) }")); end++) {
            depth = depth + token_in(tokens.items[end], "( [ {") - token_in(tokens.items[end], ") ] }");
        }
        Token last = tokens.items[end - 1];
        bool has_comma = token_is(token_at(tokens, end), ",");
        LIST_PUSH(arena, &keywords,
                  (Keyword){tokens.items[at], (size_t)(tokens.items[at].start - code),
                            (size_t)(tokens.items[at + 2].start - code), (size_t)(last.start - code) + last.length,
                            has_comma ? (size_t)(tokens.items[end].start - code) : 0});
        at = end + 1;
    }
    return keywords;
}

static bool is_named(Arena *arena, const Keyword *keyword, const char *key)
{
    return text_equal(token_text(arena, keyword->key), key);
}

/* What stands between two keywords, going by the last that starts a line. */
static const char *separator_of(Arena *arena, const char *code, Keywords keywords)
{
    for (size_t i = keywords.count; i-- > 0;) {
        size_t line = edit_line_start(code, keywords.items[i].start);
        size_t indent = strspn(code + line, " \t");
        if (line + indent == keywords.items[i].start) {
            return arena_printf(arena, ",\n%.*s", (int)indent, code + line);
        }
        if (code[line + indent] == ',') {
            return arena_printf(arena, "\n%.*s, ", (int)indent, code + line);
        }
    }
    return ", ";
}

static const char *append_keyword(Arena *arena, const char *code, Keywords keywords, const char *key, const char *value)
{
    const Keyword *last = &keywords.items[keywords.count - 1];
    char quote = last->key.start[0];
    const char *name =
        last->key.kind == TOKEN_STRING
            ? arena_printf(arena, "%c%s%c: ", quote, key, quote)
            : arena_printf(arena, "%s%s", key, code[last->start + last->key.length] == ' ' ? " = " : "=");
    return edit_replace(arena, code, last->end, last->end,
                        arena_printf(arena, "%s%s%s", separator_of(arena, code, keywords), name, value));
}

static const Tag *last_config(Tags tags)
{
    const Tag *last = NULL;
    for (size_t i = 0; i < tags.count; i++) {
        last = is_config(&tags.items[i]) ? &tags.items[i] : last;
    }
    return last;
}

/* Whether its keywords, or the entries of its dict, are all that it has. */
static bool is_spelled_out(Arena *arena, const char *code, const Tag *tag)
{
    Keywords keywords = read_keywords(arena, code, tag);
    size_t end =
        keywords.count ? keywords.items[keywords.count - 1].end : (size_t)(tag->tokens.items[1].start - code) + 1;
    for (size_t i = 0; i < tag->tokens.count; i++) {
        if (tag->tokens.items[i].start >= code + end && !token_in(tag->tokens.items[i], ", } )")) {
            return false;
        }
    }
    return true;
}

const char *edit_open_config(Arena *arena, const char *code, bool at_end)
{
    Tags tags = template_tags(arena, code);
    const Tag *last = last_config(tags);
    if (at_end || !last) {
        return at_end ? arena_printf(arena, "%s%s\n{{ config() }}\n", code, text_ends_with(code, "\n") ? "" : "\n")
                      : arena_printf(arena, "{{ config() }}\n\n%s", code);
    }
    const Tag *tag = tags.items;
    for (int depth = tag_nesting(tag); tag + 1 < tags.items + tags.count && (tag < last || depth > 0);) {
        depth += tag_nesting(++tag);
    }
    return tag == last && is_spelled_out(arena, code, last)
               ? code
               : edit_replace(arena, code, tag->end, tag->end, "\n{{ config() }}");
}

const char *edit_set_config(Arena *arena, const char *code, const char *key, const char *value)
{
    const Tag *call = last_config(template_tags(arena, code));
    Keywords keywords = read_keywords(arena, code, call);
    for (size_t i = 0; i < keywords.count; i++) {
        if (is_named(arena, &keywords.items[i], key)) {
            return edit_replace(arena, code, keywords.items[i].value, keywords.items[i].end, value);
        }
    }
    return keywords.count ? append_keyword(arena, code, keywords, key, value)
                          : edit_replace(arena, code, call->start, call->end,
                                         arena_printf(arena, "{{ config(\n    %s=%s\n) }}", key, value));
}

const char *edit_set_config_entry(Arena *arena, const char *code, const char *key, const char *entry, const char *value)
{
    static const char OPEN[] = "{{ config(", CLOSE[] = ") }}";
    Keywords keywords = read_keywords(arena, code, last_config(template_tags(arena, code)));
    for (size_t i = 0; i < keywords.count; i++) {
        const Keyword *keyword = &keywords.items[i];
        if (is_named(arena, keyword, key) && code[keyword->value] == '{' && code[keyword->end - 1] == '}') {
            const char *call = arena_printf(arena, "%s%.*s%s", OPEN, (int)(keyword->end - keyword->value),
                                            code + keyword->value, CLOSE);
            const char *dict = edit_set_config(arena, call, entry, value) + strlen(OPEN);
            return edit_replace(arena, code, keyword->value, keyword->end,
                                arena_strndup(arena, dict, strlen(dict) - strlen(CLOSE)));
        }
    }
    return NULL;
}

const char *edit_remove_config(Arena *arena, const char *code, const char *key)
{
    Tags tags = template_tags(arena, code);
    for (size_t i = 0; i < tags.count; i++) {
        Keywords keywords = read_keywords(arena, code, &tags.items[i]);
        for (size_t k = 0; k < keywords.count; k++) {
            const Keyword *keyword = &keywords.items[k];
            if (is_named(arena, keyword, key) && k > 0) {
                return edit_replace(arena, code, keywords.items[k - 1].end, keyword->end, "");
            }
            if (is_named(arena, keyword, key)) {
                size_t end = keyword->comma ? keyword->comma + 1 : keyword->end;
                return edit_replace(arena, code, keyword->start, keywords.count > 1 ? keywords.items[1].start : end,
                                    "");
            }
        }
    }
    return code;
}

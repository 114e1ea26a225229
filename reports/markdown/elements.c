#include "reports/markdown/parts.h"
#include "reports/shown.h"

#include <ctype.h>
#include <string.h>

enum {
    PROSE_LENGTH = 1000
};

const char *markdown_mark(Tone tone)
{
    static const char *const MARKS[] = {
        [TONE_GOOD] = "✅",
        [TONE_BAD] = "❌",
        [TONE_CAUTION] = "⚠️",
        [TONE_PLAIN] = "ℹ️",
    };
    return MARKS[tone];
}

static bool needs_backslash(const char *text, const char *at)
{
    bool inside_word = at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
    bool ends_number = strchr(".)", *at) && strchr(" \t", at[1]) && text + strspn(text, "0123456789") == at;
    bool opens_block = at == text ? strchr("-+=", *at) != NULL : ends_number;
    bool starts_link = text_starts_with(at, "://") || (*at == '.' && at - text >= 3 && text_starts_with(at - 3, "www"));
    return strchr("\\`*[]<>|~&$#", *at) || (*at == '_' && !inside_word) || opens_block || starts_link;
}

const char *markdown_escape(Arena *arena, const char *raw)
{
    const char *flat = text_replace(arena, shown_text(arena, raw), "\n", " ");
    const char *text = shown_cut(arena, text_trim(arena, flat), PROSE_LENGTH);
    Text escaped = {.arena = arena};
    for (const char *at = text; *at; at++) {
        if (needs_backslash(text, at)) {
            text_add_char(&escaped, '\\');
        }
        text_add_char(&escaped, *at);
        if (*at == '@' || *at == '#') {
            text_add(&escaped, "&#8288;"); /* a backslash would not keep it from notifying a person or an issue */
        }
    }
    return text_string(&escaped);
}

const char *markdown_name(Arena *arena, const char *name)
{
    return markdown_escape(arena, shown_cut(arena, shown_line(arena, name), NAME_LENGTH));
}

void markdown_code(Text *out, const char *code)
{
    const char *shown = shown_text(out->arena, code);
    Text fence = {.arena = out->arena};
    text_add(&fence, "```");
    while (strstr(shown, text_string(&fence))) {
        text_add(&fence, "`");
    }
    text_addf(out, "%s\n%s\n%s\n\n", text_string(&fence), shown, text_string(&fence));
}

void markdown_remainder(Text *out, size_t shown, size_t total, const char *noun)
{
    if (total > shown) {
        const char *more = arena_printf(out->arena, "more %s", noun);
        text_addf(out, "_The HTML and JSON reports have %s._\n\n",
                  text_count(out->arena, (int64_t)(total - shown), more));
    }
}

void markdown_table(Text *out, const EvidenceTable *table, size_t total, const char *noun)
{
    Arena *arena = out->arena;
    size_t rows = evidence_rows(table);
    if (!rows) {
        return;
    }
    for (size_t column = 0; column < table->columns.count; column++) {
        text_addf(out, "| %s ", markdown_name(arena, table->columns.items[column]));
    }
    text_add(out, "|\n");
    for (size_t column = 0; column < table->columns.count; column++) {
        text_add(out, evidence_is_numeric(table, column) ? "|--:" : "|---");
    }
    text_add(out, "|\n");
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < table->columns.count; column++) {
            text_addf(out, "| %s ", markdown_name(arena, phrase_datum(arena, evidence_cell(table, row, column))));
        }
        text_add(out, "|\n");
    }
    text_add(out, "\n");
    markdown_remainder(out, rows, total, noun);
}

bool markdown_within(Text *out, size_t budget, const char *piece)
{
    bool fits = out->length + strlen(piece) <= budget;
    if (fits) {
        text_add(out, piece);
    }
    return fits;
}

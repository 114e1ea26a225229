#include "reports/markdown/parts.h"
#include "reports/shown.h"

#include <ctype.h>
#include <string.h>

enum {
    PROSE_LENGTH = 1000,
    OVERVIEW_BUDGET = BYTE_BUDGET / 4,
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

static const char *fence_for(Arena *arena, const char *code, const char *shortest)
{
    const char *fence = shortest;
    while (strstr(code, fence)) {
        fence = arena_printf(arena, "%s`", fence);
    }
    return fence;
}

void markdown_code(Text *out, const char *code)
{
    const char *shown = shown_text(out->arena, code);
    const char *fence = fence_for(out->arena, shown, "```");
    text_addf(out, "%s\n%s\n%s\n\n", fence, shown, fence);
}

const char *markdown_inline(Arena *arena, const char *code)
{
    const char *shown = shown_line(arena, code);
    const char *fence = fence_for(arena, shown, "`");
    const char *gap = fence[1] ? " " : "";
    return arena_printf(arena, "%s%s%s%s%s", fence, gap, shown, gap, fence);
}

const char *markdown_whereabouts(Arena *arena, const Finding *finding)
{
    Text out = {.arena = arena};
    const char *details[] = {phrase_extent(arena, finding), phrase_place(arena, finding)};
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (details[i] && details[i][0]) {
            text_addf(&out, " · %s", markdown_escape(arena, details[i]));
        }
    }
    return text_string(&out);
}

const char *markdown_step(Arena *arena, const char *indent, size_t index, const char *text, const char *command)
{
    const char *start = arena_printf(arena, "%s%zu. ", indent, index + 1);
    if (!command || !strchr(command, '\n')) {
        return arena_printf(arena, "%s%s%s%s\n", start, markdown_escape(arena, text), command ? "<br>" : "",
                            command ? markdown_inline(arena, command) : "");
    }
    const char *margin = arena_printf(arena, "\n%*s", (int)strlen(start), "");
    Text block = {.arena = arena};
    markdown_code(&block, command);
    return arena_printf(arena, "%s%s%s%s\n", start, markdown_escape(arena, text), margin,
                        text_replace(arena, text_trim(arena, text_string(&block)), "\n", margin));
}

static const char *overview_row(Arena *arena, const ModelReport *model, Severity fail_on)
{
    return arena_printf(arena, "| %s | %s | %s | %s |\n", markdown_mark(tone_of_model(model, fail_on)),
                        markdown_name(arena, model->name),
                        markdown_escape(arena, phrase_verdict_in_scope(arena, model)),
                        markdown_escape(arena, strings_join(arena, codes_worth_noting(arena, model), ", ")));
}

void markdown_overview(Text *out, Models models, Severity fail_on)
{
    size_t budget = out->length + OVERVIEW_BUDGET;
    text_add(out, "| | Model | Verdict | Findings |\n|---|---|---|---|\n");
    size_t shown = 0;
    while (shown < models.count &&
           markdown_within(out, budget, overview_row(out->arena, models.items[shown], fail_on))) {
        shown++;
    }
    text_add(out, "\n");
    markdown_remainder(out, shown, models.count, "model");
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

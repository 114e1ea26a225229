#include "reports/html/parts.h"

const char *html_tone(Tone tone)
{
    static const char *const CLASSES[] = {
        [TONE_GOOD] = "good",
        [TONE_BAD] = "bad",
        [TONE_CAUTION] = "caution",
        [TONE_PLAIN] = "plain",
    };
    return CLASSES[tone];
}

const char *html_model_link(Arena *arena, Models models, const ModelReport *model)
{
    size_t place = 0;
    while (place < models.count && models.items[place] != model) {
        place++;
    }
    return arena_printf(arena, "#model-%zu", place);
}

void html_badge(Text *out, Tone tone, const char *text)
{
    markup_element(out, "span", arena_printf(out->arena, "badge %s", html_tone(tone)), text);
}

void html_error(Text *out, const char *error, const char *hint)
{
    if (error) {
        text_add(out, "<div class=\"callout bad\">");
        markup_element(out, "p", "error", error);
        if (hint) {
            markup_element(out, "p", NULL, hint);
        }
        text_add(out, "</div>\n");
    }
}

void html_notes(Text *out, Strings notes)
{
    for (size_t i = 0; i < notes.count; i++) {
        markup_element(out, "p", "note", notes.items[i]);
    }
}

void html_code(Text *out, const char *code)
{
    text_add(out, "<div class=\"code\">");
    markup_element(out, "pre", NULL, code);
    text_add(out, "</div>\n");
}

void html_facts(Text *out, Facts facts)
{
    if (!facts.count) {
        return;
    }
    text_add(out, "<dl class=\"facts\">");
    for (size_t i = 0; i < facts.count; i++) {
        text_add(out, "<div>");
        markup_element(out, "dt", NULL, phrase_key(out->arena, facts.items[i].key));
        markup_element(out, "dd", NULL, phrase_datum(out->arena, facts.items[i].value));
        text_add(out, "</div>");
    }
    text_add(out, "</dl>\n");
}

void html_table(Text *out, const EvidenceTable *table)
{
    Arena *arena = out->arena;
    text_add(out, "<div class=\"scroll\"><table><thead><tr>");
    for (size_t column = 0; column < table->columns.count; column++) {
        markup_element(out, "th", evidence_is_numeric(table, column) ? "number" : NULL, table->columns.items[column]);
    }
    text_add(out, "</tr></thead><tbody>\n");
    for (size_t row = 0; row < evidence_rows(table); row++) {
        text_add(out, "<tr>");
        for (size_t column = 0; column < table->columns.count; column++) {
            Datum cell = evidence_cell(table, row, column);
            const char *alignment = evidence_is_numeric(table, column) ? "number" : NULL;
            markup_element(out, "td", cell.kind == DATUM_NULL && !alignment ? "null" : alignment,
                           phrase_datum(arena, cell));
        }
        text_add(out, "</tr>\n");
    }
    text_add(out, "</tbody></table></div>\n");
}

void html_open_fold(Text *out, const char *title, const char *count, bool open)
{
    text_addf(out, "<details class=\"fold\"%s><summary>%s", open ? " open" : "", markup_escape(out->arena, title));
    if (count) {
        text_add(out, " ");
        markup_element(out, "span", "count", count);
    }
    text_add(out, "</summary>\n");
}

void html_close_fold(Text *out)
{
    text_add(out, "</details>\n");
}

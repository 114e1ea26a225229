#include "reports/drills.h"
#include "reports/html/parts.h"

void html_drill_table(Text *out, const EvidenceTable *table)
{
    size_t last = table->columns.count - 1;
    bool has_advice = text_equal(table->columns.items[last], ADVICE_HEADING);
    text_add(out, "<div class=\"scroll drills\"><table><thead><tr>");
    for (size_t column = 0; column <= last; column++) {
        markup_element(out, "th", NULL, table->columns.items[column]);
    }
    text_add(out, "</tr></thead><tbody>\n");
    for (size_t row = 0; row < evidence_rows(table); row++) {
        text_add(out, has_advice && *evidence_cell(table, row, last).text ? "<tr class=\"behind\">" : "<tr>");
        for (size_t column = 0; column <= last; column++) {
            markup_element(out, "td", NULL, evidence_cell(table, row, column).text);
        }
        text_add(out, "</tr>\n");
    }
    text_add(out, "</tbody></table></div>\n");
}

void html_drills(Text *out, const ModelReport *model)
{
    EvidenceTable table = table_of_drills(out->arena, model);
    if (evidence_rows(&table)) {
        markup_element(out, "h4", NULL, "What each version survives");
        html_drill_table(out, &table);
    }
    html_notes(out, phrase_drill_gaps(out->arena, model));
}

void html_drill_plays(Text *out, const ModelReport *model)
{
    int64_t plays = 0;
    for (size_t i = 0; i < model->drills.count; i++) {
        plays += (int64_t)evidence_rows(&model->drills.items[i].plays);
    }
    if (!plays) {
        return;
    }
    html_open_fold(out, "What the drills played", text_count(out->arena, plays, "trouble"), false);
    for (size_t i = 0; i < model->drills.count; i++) {
        const DrillRecord *drill = &model->drills.items[i];
        if (evidence_rows(&drill->plays)) {
            markup_element(out, "h4", NULL, drill->title);
            html_facts(out, drill->facts);
            html_table(out, &drill->plays);
        }
    }
    html_close_fold(out);
}

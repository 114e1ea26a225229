#include "reports/html/chart.h"
#include "reports/html/parts.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPEN_TABLE_ROWS = 10
};

/* A label such as "14+" counts as its leading number. */
static double number_of(Datum datum)
{
    if (datum.kind == DATUM_TEXT) {
        return strtod(datum.text, NULL);
    }
    return datum.kind == DATUM_REAL ? datum.real : (double)datum.integer;
}

/* Each version keeps its colour wherever it is named. */
static const char *side_class(const char *name, const char *otherwise)
{
    if (strstr(name, "legacy") || text_starts_with(name, "old ")) {
        return "legacy";
    }
    return strstr(name, "microbatch") ? "microbatch" : otherwise;
}

static void add_chart(Text *out, const EvidenceTable *table)
{
    Arena *arena = out->arena;
    static const char *const COLOURS[] = {"first", "second", "third"};
    size_t rows = evidence_rows(table);
    Chart chart = {.title = table->title, .axis = phrase_key(arena, table->columns.items[0])};
    for (size_t row = 0; row < rows; row++) {
        LIST_PUSH(arena, &chart.labels, phrase_datum(arena, evidence_cell(table, row, 0)));
    }
    for (size_t column = 1; column < table->columns.count; column++) {
        const char *name = phrase_key(arena, table->columns.items[column]);
        double *values = chart_add_series(
            arena, &chart, name, side_class(table->columns.items[column], COLOURS[(column - 1) % COUNT_OF(COLOURS)]),
            SHAPE_BARS);
        for (size_t row = 0; row < rows; row++) {
            values[row] = number_of(evidence_cell(table, row, column));
        }
    }
    for (size_t i = 0; i < table->markers.count; i++) {
        const char *label = table->markers.items[i].label;
        Rule rule = {.label = label, .class_name = side_class(label, "plain")};
        for (size_t row = 0; row < rows; row++) {
            if (number_of(evidence_cell(table, row, 0)) <= table->markers.items[i].after) {
                rule.slots_before = row + 1;
            }
        }
        rule.goes_on = rows && table->markers.items[i].after >= number_of(evidence_cell(table, rows - 1, 0)) + 1;
        LIST_PUSH(arena, &chart.rules, rule);
    }
    chart_draw(out, &chart);
}

static void add_evidence_table(Text *out, const EvidenceTable *table)
{
    bool samples = strstr(table->key, "sample"); /* whose columns are the user's own */
    EvidenceTable readable = *table;
    if (!samples) {
        readable.columns = (Strings){0};
        for (size_t i = 0; i < table->columns.count; i++) {
            LIST_PUSH(out->arena, &readable.columns, phrase_key(out->arena, table->columns.items[i]));
        }
    }
    size_t rows = evidence_rows(table);
    html_open_fold(out, table->title, table->chart ? "as a table" : text_number(out->arena, (int64_t)rows),
                   !table->chart && !samples && rows <= OPEN_TABLE_ROWS);
    html_table(out, &readable);
    html_close_fold(out);
}

static void add_evidence(Text *out, const Finding *finding)
{
    for (size_t i = 0; i < finding->tables.count; i++) {
        if (finding->tables.items[i].chart) {
            add_chart(out, &finding->tables.items[i]);
        }
    }
    html_facts(out, finding->facts);
    for (size_t i = 0; i < finding->tables.count; i++) {
        if (evidence_rows(&finding->tables.items[i])) {
            add_evidence_table(out, &finding->tables.items[i]);
        }
    }
}

void html_fix(Text *out, const Fix *fix)
{
    text_addf(out, "<div class=\"callout fix %s\">", html_tone(fix->verified ? TONE_GOOD : TONE_PLAIN));
    markup_element(out, "h4", NULL, phrase_fix_label(fix));
    markup_element(out, "p", NULL, fix->text);
    if (fix->config.count) {
        html_code(out, phrase_config(out->arena, fix->config, (Strings){0}));
    }
    if (fix->commands.count) {
        html_code(out, strings_join(out->arena, fix->commands, "\n"));
    }
    text_add(out, "</div>\n");
}

static void add_finding(Text *out, const Finding *finding)
{
    Arena *arena = out->arena;
    Tone tone = tone_of_finding(finding);
    text_addf(out, "<article class=\"finding %s\"><header>", html_tone(tone));
    html_badge(out, tone, severity_name(finding->severity));
    markup_element(out, "h3", NULL, finding->code);
    markup_element(out, "span", "extent", phrase_extent(arena, finding));
    if (finding->file) {
        markup_element(out, "code", "place", phrase_place(arena, finding));
    }
    text_add(out, "</header>");
    markup_element(out, "p", "message", finding->message);
    if (finding->fix.text) {
        html_fix(out, &finding->fix);
    }
    add_evidence(out, finding);
    text_add(out, "</article>\n");
}

void html_findings(Text *out, const ModelReport *model)
{
    Findings findings = findings_by_severity(out->arena, model);
    for (size_t i = 0; i < findings.count; i++) {
        add_finding(out, &findings.items[i]);
    }
}

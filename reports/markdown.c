/* GitHub-flavoured Markdown, which GitLab reads too. */
#include "reports/cost.h"
#include "reports/drills.h"
#include "reports/formats.h"
#include "reports/phrases.h"
#include "reports/shown.h"
#include "reports/verify.h"

#include <ctype.h>
#include <string.h>

enum {
    BYTE_BUDGET = 60000, /* a GitHub comment holds 65,536 characters */
    OVERVIEW_BUDGET = BYTE_BUDGET / 2,
    REPAIR_BUDGET = BYTE_BUDGET / 4,
    MODEL_BUDGET = BYTE_BUDGET / 5,
    PROSE_LENGTH = 1000,
    NAME_LENGTH = 120,
    TABLE_ROWS = 10,
    LISTED = 10 /* notes, or commands of a fix */
};

static const char *const MARKS[] = {
    [TONE_GOOD] = "✅",
    [TONE_BAD] = "❌",
    [TONE_CAUTION] = "⚠️",
    [TONE_PLAIN] = "ℹ️",
};

static bool needs_backslash(const char *text, const char *at)
{
    bool inside_word = at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
    bool ends_number = strchr(".)", *at) && strchr(" \t", at[1]) && text + strspn(text, "0123456789") == at;
    bool opens_block = at == text ? strchr("-+=", *at) != NULL : ends_number;
    bool starts_link = text_starts_with(at, "://") || (*at == '.' && at - text >= 3 && text_starts_with(at - 3, "www"));
    return strchr("\\`*[]<>|~&$#", *at) || (*at == '_' && !inside_word) || opens_block || starts_link;
}

static const char *escape(Arena *arena, const char *raw)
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

static const char *name_of(Arena *arena, const char *name)
{
    return escape(arena, shown_cut(arena, shown_line(arena, name), NAME_LENGTH));
}

static void add_code_block(Text *out, const char *code)
{
    const char *shown = shown_text(out->arena, code);
    Text fence = {.arena = out->arena};
    text_add(&fence, "```");
    while (strstr(shown, text_string(&fence))) {
        text_add(&fence, "`");
    }
    text_addf(out, "%s\n%s\n%s\n\n", text_string(&fence), shown, text_string(&fence));
}

static void add_remainder(Text *out, size_t shown, size_t total, const char *noun)
{
    if (total > shown) {
        const char *more = arena_printf(out->arena, "more %s", noun);
        text_addf(out, "_The HTML and JSON reports have %s._\n\n",
                  text_count(out->arena, (int64_t)(total - shown), more));
    }
}

static void add_table(Text *out, const EvidenceTable *table, size_t total, const char *noun)
{
    Arena *arena = out->arena;
    size_t rows = evidence_rows(table);
    if (!rows) {
        return;
    }
    for (size_t column = 0; column < table->columns.count; column++) {
        text_addf(out, "| %s ", name_of(arena, table->columns.items[column]));
    }
    text_add(out, "|\n");
    for (size_t column = 0; column < table->columns.count; column++) {
        text_add(out, evidence_is_numeric(table, column) ? "|--:" : "|---");
    }
    text_add(out, "|\n");
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < table->columns.count; column++) {
            text_addf(out, "| %s ", name_of(arena, phrase_datum(arena, evidence_cell(table, row, column))));
        }
        text_add(out, "|\n");
    }
    text_add(out, "\n");
    add_remainder(out, rows, total, noun);
}

static void add_notes(Text *out, Strings notes)
{
    for (size_t i = 0; i < notes.count && i < LISTED && out->length < MODEL_BUDGET; i++) {
        text_addf(out, "%s\n\n", escape(out->arena, notes.items[i]));
    }
    add_remainder(out, LISTED, notes.count, "note");
}

static void add_error(Text *out, const char *error, const char *hint)
{
    if (error) {
        text_addf(out, "> **Error:** %s\n>\n> %s\n\n", escape(out->arena, error), escape(out->arena, hint ? hint : ""));
    }
}

static const char *finding_section(Arena *arena, const Finding *finding)
{
    Text out = {.arena = arena};
    text_addf(&out, "%s **%s** `%s`", MARKS[tone_of_finding(finding)], severity_name(finding->severity), finding->code);
    const char *details[] = {phrase_extent(arena, finding), phrase_place(arena, finding)};
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (details[i] && details[i][0]) {
            text_addf(&out, " · %s", escape(arena, details[i]));
        }
    }
    text_addf(&out, "\n\n%s\n\n", escape(arena, finding->message));
    const Fix *fix = &finding->fix;
    if (fix->text) {
        text_addf(&out, "**%s:** %s\n\n", phrase_fix_label(fix), escape(arena, fix->text));
        if (fix->config.count) {
            add_code_block(&out, phrase_config(arena, fix->config, (Strings){0}));
        }
        Strings commands = {.items = fix->commands.items,
                            .count = fix->commands.count < LISTED ? fix->commands.count : LISTED};
        if (commands.count) {
            add_code_block(&out, strings_join(arena, commands, "\n"));
        }
        add_remainder(&out, LISTED, fix->commands.count, "command");
    }
    return text_string(&out);
}

/* Pieces go in whole or not at all, so that no cut leaves a table or a code block open. */
static bool add_within(Text *out, size_t budget, const char *piece)
{
    bool fits = out->length + strlen(piece) <= budget;
    if (fits) {
        text_add(out, piece);
    }
    return fits;
}

static const char *model_section(Arena *arena, const ModelReport *model, Severity fail_on)
{
    Text out = {.arena = arena};
    text_addf(&out, "### %s %s\n\n%s\n\n", MARKS[tone_of_model(model, fail_on)], name_of(arena, model->name),
              escape(arena, phrase_verdict_in_scope(arena, model)));
    add_error(&out, model->error, model->hint);
    if (model->replay) {
        text_addf(&out, "%s\n\n", escape(arena, phrase_runs(arena, model->replay)));
    }
    if (model->replay && model->replay->price) {
        text_addf(&out, "%s\n\n", escape(arena, phrase_price(arena, model->replay->price)));
    }
    if (model->comparison && model->comparison->has_full_refresh) {
        text_addf(&out, "%s\n\n", phrase_strays(arena, model->comparison));
    }
    if (model->audit && model->audit->proposal.count && !model->comparison) {
        add_code_block(&out, phrase_config(arena, model->audit->proposal, model->audit->guessed));
    }
    EvidenceTable drills = table_of_drills(arena, model);
    add_table(&out, &drills, evidence_rows(&drills), "drill");
    add_notes(&out, phrase_drill_gaps(arena, model));
    add_notes(&out, model->notes);
    Findings findings = findings_by_severity(arena, model);
    size_t shown = 0;
    while (shown < findings.count && add_within(&out, MODEL_BUDGET, finding_section(arena, &findings.items[shown]))) {
        shown++;
    }
    add_remainder(&out, shown, findings.count, "finding");
    size_t total = 0;
    if (model->comparison) {
        EvidenceTable days = table_of_differing_days(arena, model->comparison, TABLE_ROWS, &total);
        add_table(&out, &days, total, "differing day");
    } else if (model->verified) {
        EvidenceTable days = table_of_verified_days(arena, model->verified, TABLE_ROWS, &total);
        text_addf(&out, "%s\n\n", escape(arena, phrase_verified_extent(arena, model->verified)));
        add_table(&out, &days, total, "differing day");
    } else if (model->volume) {
        EvidenceTable anomalies = table_of_anomalies(arena, model->volume, TABLE_ROWS, &total);
        add_table(&out, &anomalies, total, "flagged period");
    }
    if (model->replay && model->replay->cost) {
        EvidenceTable cost = table_of_cost(arena, model->replay->cost);
        text_addf(&out, "%s\n\n", escape(arena, phrase_cost(arena, model->replay->cost)));
        add_table(&out, &cost, evidence_rows(&cost), "row");
    }
    return text_string(&out);
}

static const char *overview_row(Arena *arena, const ModelReport *model, Severity fail_on)
{
    return arena_printf(arena, "| %s | %s | %s | %s |\n", MARKS[tone_of_model(model, fail_on)],
                        name_of(arena, model->name), escape(arena, phrase_verdict_in_scope(arena, model)),
                        escape(arena, strings_join(arena, codes_worth_noting(arena, model), ", ")));
}

static void add_overview(Text *out, Models models, Severity fail_on)
{
    text_add(out, "| | Model | Verdict | Findings |\n|---|---|---|---|\n");
    size_t shown = 0;
    while (shown < models.count &&
           add_within(out, OVERVIEW_BUDGET, overview_row(out->arena, models.items[shown], fail_on))) {
        shown++;
    }
    text_add(out, "\n");
    add_remainder(out, shown, models.count, "model");
}

static void add_repair(Text *out, const RepairPlan *plan)
{
    Arena *arena = out->arena;
    size_t budget = out->length + REPAIR_BUDGET;
    size_t shown = 0;
    text_addf(out, "### %s\n\n", phrase_repair(arena, plan));
    for (bool fits = true; fits && shown < plan->steps.count; shown += fits) {
        Text step = {.arena = arena};
        text_addf(&step, "**Step %zu.** %s\n\n", shown + 1,
                  escape(arena, phrase_repair_step(arena, &plan->steps.items[shown])));
        add_code_block(&step, plan->steps.items[shown].command);
        fits = add_within(out, budget, text_string(&step));
    }
    add_remainder(out, shown, plan->steps.count, "step");
    for (shown = 0; shown < plan->left.count; shown++) {
        if (!add_within(out, budget,
                        arena_printf(arena, "%s **Not repaired:** %s\n\n", MARKS[TONE_CAUTION],
                                     escape(arena, plan->left.items[shown].why)))) {
            break;
        }
    }
    add_remainder(out, shown, plan->left.count, "unrepaired fault");
}

const char *report_markdown(Arena *arena, const Report *report)
{
    Text out = {.arena = arena};
    text_addf(&out, "## %s batchproof %s: %s\n\n", MARKS[tone_of_report(report)], report->command,
              text_lower(arena, phrase_status(report)));
    Models models = models_worst_first(arena, report);
    if (models.count) {
        text_addf(&out, "%s.\n\n", phrase_tally(arena, report));
    }
    add_error(&out, report->error, report->hint);
    add_notes(&out, report->notes);
    if (models.count > 1) {
        add_overview(&out, models, report->fail_on);
    }
    if (repair_is_shown(report->repair)) {
        add_repair(&out, report->repair);
    }
    size_t left_out = 0;
    for (size_t i = 0; i < models.count; i++) {
        const ModelReport *model = models.items[i];
        bool told_by_overview = models.count > 1 && tone_of_model(model, report->fail_on) == TONE_GOOD &&
                                !codes_worth_noting(arena, model).count && model->verdict != VERDICT_DRILLED;
        if (!told_by_overview) {
            left_out += !add_within(&out, BYTE_BUDGET, model_section(arena, model, report->fail_on));
        }
    }
    add_remainder(&out, 0, left_out, "detailed section");
    const char *setting = phrase_setting(arena, report);
    text_addf(&out, "<sub>batchproof %s%s%s</sub>\n", BATCHPROOF_VERSION, *setting ? ", " : "",
              escape(arena, shown_cut(arena, shown_line(arena, setting), (size_t)2 * NAME_LENGTH)));
    return text_string(&out);
}

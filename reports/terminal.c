#include "reports/cost.h"
#include "reports/drills.h"
#include "reports/formats.h"
#include "reports/phrases.h"
#include "reports/shown.h"
#include "reports/verify.h"

#include <string.h>

/* What keeps a model to one screen. The other formats have the rest. */
enum {
    TABLE_ROWS = 5,
    FIX_COMMANDS = 5,
    FINDINGS = 20,
    CELL_LENGTH = 60,
    DETAILED_MODELS = 3 /* with more, findings that only inform and the ways to run first are left out */
};

static const char BOLD[] = "1";
static const char FAINT[] = "2";
static const char *const COLOURS[] = {
    [TONE_GOOD] = "1;32",
    [TONE_BAD] = "1;31",
    [TONE_CAUTION] = "1;33",
    [TONE_PLAIN] = "1;36",
};

typedef struct {
    Arena *arena;
    Text out;
    TerminalStyle style;
    bool detailed;
} Screen;

static void add_styled(Screen *screen, const char *style, const char *text)
{
    const char *shown = shown_line(screen->arena, text);
    if (screen->style.colour && style) {
        text_addf(&screen->out, "\033[%sm%s\033[0m", style, shown);
    } else {
        text_add(&screen->out, shown);
    }
}

static void add_spaces(Screen *screen, size_t count)
{
    text_addf(&screen->out, "%*s", (int)count, "");
}

/* Goes on from `column`, and wraps to `indent`. A line that starts with a space is code, and stays whole. */
static void add_wrapped(Screen *screen, size_t indent, size_t column, const char *text)
{
    bool wraps = screen->style.width > 0;
    for (const char *at = shown_text(screen->arena, text); *at;) {
        size_t size = strcspn(at, " \n");
        text_add_bytes(&screen->out, at, size);
        column += shown_length(arena_strndup(screen->arena, at, size));
        at += size;
        if (!*at) {
            break;
        }
        char gap = *at++;
        size_t next = shown_length(arena_strndup(screen->arena, at, strcspn(at, " \n")));
        if (gap == '\n' || (wraps && column + 1 + next > screen->style.width)) {
            text_add(&screen->out, "\n");
            add_spaces(screen, indent);
            column = indent;
            wraps = screen->style.width > 0 && (gap != '\n' || *at != ' ');
        } else {
            text_add(&screen->out, " ");
            column++;
        }
    }
    text_add(&screen->out, "\n");
}

static void add_prose(Screen *screen, size_t indent, const char *text)
{
    add_spaces(screen, indent);
    add_wrapped(screen, indent, indent, text);
}

static void add_labelled(Screen *screen, size_t indent, const char *style, const char *label, const char *text)
{
    add_spaces(screen, indent);
    add_styled(screen, style, arena_printf(screen->arena, "%s:", label));
    text_add(&screen->out, " ");
    add_wrapped(screen, indent + 2, indent + strlen(label) + 2, text);
}

/* Never wrapped, so that it can be pasted. */
static void add_line(Screen *screen, size_t indent, const char *style, const char *text)
{
    add_spaces(screen, indent);
    add_styled(screen, style, text);
    text_add(&screen->out, "\n");
}

static void add_remainder(Screen *screen, size_t indent, size_t shown, size_t total)
{
    if (total > shown) {
        const char *left = text_number(screen->arena, (int64_t)(total - shown));
        add_line(screen, indent, FAINT, arena_printf(screen->arena, "and %s more; --html and --json list all", left));
    }
}

static void add_commands(Screen *screen, size_t indent, Strings commands)
{
    for (size_t i = 0; i < commands.count && i < FIX_COMMANDS; i++) {
        add_line(screen, indent, NULL, commands.items[i]);
    }
    add_remainder(screen, indent, FIX_COMMANDS, commands.count);
}

/* Row 0 holds the headings. */
static const char *cell_text(Screen *screen, const EvidenceTable *table, size_t row, size_t column)
{
    const char *text =
        row ? phrase_datum(screen->arena, evidence_cell(table, row - 1, column)) : table->columns.items[column];
    return shown_cut(screen->arena, shown_line(screen->arena, text), CELL_LENGTH);
}

static void add_table(Screen *screen, const EvidenceTable *table, size_t total)
{
    size_t rows = evidence_rows(table);
    size_t *widths = ARENA_ARRAY(screen->arena, size_t, table->columns.count);
    for (size_t row = 0; rows && row <= rows; row++) {
        for (size_t column = 0; column < table->columns.count; column++) {
            size_t width = shown_length(cell_text(screen, table, row, column));
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    for (size_t row = 0; rows && row <= rows; row++) {
        size_t owed = 4;
        for (size_t column = 0; column < table->columns.count; column++) {
            const char *text = cell_text(screen, table, row, column);
            bool right = evidence_is_numeric(table, column);
            size_t padding = widths[column] - shown_length(text);
            if (!*text && column + 1 == table->columns.count) {
                break;
            }
            add_spaces(screen, owed + (right ? padding : 0));
            add_styled(screen, row ? NULL : FAINT, text);
            owed = 2 + (right ? 0 : padding);
        }
        text_add(&screen->out, "\n");
    }
    add_remainder(screen, 4, rows, total);
}

static void add_facts(Screen *screen, size_t indent, Facts facts)
{
    for (size_t i = 0; i < facts.count; i++) {
        add_labelled(screen, indent, FAINT, phrase_key(screen->arena, facts.items[i].key),
                     phrase_datum(screen->arena, facts.items[i].value));
    }
}

static void add_finding(Screen *screen, const Finding *finding)
{
    Arena *arena = screen->arena;
    text_add(&screen->out, screen->detailed ? "\n  " : "  ");
    add_styled(screen, COLOURS[tone_of_finding(finding)], severity_name(finding->severity));
    text_add(&screen->out, " ");
    add_styled(screen, BOLD, finding->code);
    const char *details[] = {phrase_extent(arena, finding), phrase_place(arena, finding)};
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (details[i] && details[i][0]) {
            text_add(&screen->out, "  ");
            add_styled(screen, FAINT, details[i]);
        }
    }
    text_add(&screen->out, "\n");
    add_prose(screen, 4, finding->message);
    const Fix *fix = &finding->fix;
    if (fix->text) {
        add_labelled(screen, 4, fix->verified ? COLOURS[TONE_GOOD] : BOLD, phrase_fix_label(fix), fix->text);
        if (fix->config.count) {
            add_line(screen, 6, NULL, phrase_config(arena, fix->config, (Strings){0}));
        }
        add_commands(screen, 6, fix->commands);
    }
}

static void add_comparison(Screen *screen, const Comparison *comparison)
{
    Arena *arena = screen->arena;
    if (comparison->has_full_refresh) {
        add_prose(screen, 2, phrase_strays(arena, comparison));
    }
    Strings changed = {0};
    for (size_t i = 0; i < comparison->columns.count; i++) {
        const ColumnReport *column = &comparison->columns.items[i];
        if (column->changed_rows) {
            strings_addf(arena, &changed, "%s (%s)", column->name, text_count(arena, column->changed_rows, "row"));
        }
    }
    if (changed.count) {
        add_labelled(screen, 2, NULL, "Changed columns", strings_join(arena, changed, ", "));
    }
    size_t total = 0;
    EvidenceTable days = table_of_differing_days(arena, comparison, TABLE_ROWS, &total);
    if (total) {
        add_prose(screen, 2,
                  arena_printf(arena, "Legacy has %s and microbatch %s. They differ on %s of %s:",
                               text_count(arena, comparison->legacy_rows, "row"),
                               text_number(arena, comparison->microbatch_rows), text_number(arena, (int64_t)total),
                               text_count(arena, (int64_t)comparison->days.count, "day")));
        add_table(screen, &days, total);
    }
}

static void add_replay(Screen *screen, const ModelReport *model)
{
    const ReplayRecord *replay = model->replay;
    add_prose(screen, 2, phrase_runs(screen->arena, replay));
    if (model->verdict == VERDICT_PLANNED) {
        add_table(screen, &replay->inputs, 0);
    }
    Facts kept = phrase_kept_tables(screen->arena, replay);
    for (size_t i = 0; i < kept.count; i++) {
        const Fact *table = &kept.items[i];
        add_line(screen, 2, NULL,
                 arena_printf(screen->arena, "Kept %s: %s", phrase_key(screen->arena, table->key),
                              phrase_datum(screen->arena, table->value)));
    }
    for (size_t i = 0; i < replay->statements.count; i++) {
        text_addf(&screen->out, "\n%s;\n", shown_text(screen->arena, replay->statements.items[i]));
    }
    if (replay->price) { /* after the statements, which may fill many screens */
        text_add(&screen->out, "\n");
        add_labelled(screen, 2, BOLD, "Price", phrase_price(screen->arena, replay->price));
    }
}

static void add_cost(Screen *screen, const MigrationCost *cost)
{
    EvidenceTable table = table_of_cost(screen->arena, cost);
    add_prose(screen, 2, phrase_cost(screen->arena, cost));
    add_table(screen, &table, 0);
}

static void add_drills(Screen *screen, const ModelReport *model)
{
    EvidenceTable table = table_of_drills(screen->arena, model);
    Strings gaps = phrase_drill_gaps(screen->arena, model);
    if (evidence_rows(&table)) {
        add_prose(screen, 2, DRILLS_LEAD);
        add_table(screen, &table, 0);
    }
    for (size_t i = 0; i < gaps.count; i++) {
        add_prose(screen, 2, gaps.items[i]);
    }
}

static void add_first_runs(Screen *screen, const AuditRecord *audit)
{
    for (size_t i = 0; i < audit->first_runs.count; i++) {
        const FirstRun *way = &audit->first_runs.items[i];
        text_add(&screen->out, "\n");
        add_line(screen, 2, BOLD,
                 arena_printf(screen->arena, "First run, way %zu: %s", i + 1, phrase_first_run(screen->arena, way)));
        add_prose(screen, 4, way->text);
        add_commands(screen, 6, way->commands);
    }
}

static void add_heading(Screen *screen, const ModelReport *model, Severity fail_on)
{
    Arena *arena = screen->arena;
    add_styled(screen, BOLD, model->name);
    text_add(&screen->out, ": ");
    add_styled(screen, COLOURS[tone_of_model(model, fail_on)], phrase_key(arena, verdict_name(model->verdict)));
    const char *outcome = phrase_outcome(arena, model);
    text_addf(&screen->out, "%s%s\n", *outcome ? ", " : "", outcome);
    for (size_t i = 0; i < model->scope.count; i++) {
        add_labelled(screen, 2, COLOURS[TONE_CAUTION], "Scope", model->scope.items[i].text);
    }
}

static void add_model(Screen *screen, const ModelReport *model, Severity fail_on)
{
    Arena *arena = screen->arena;
    add_heading(screen, model, fail_on);
    if (model->replay) {
        add_replay(screen, model);
    }
    if (model->comparison) {
        add_comparison(screen, model->comparison);
    }
    add_drills(screen, model);
    if (model->replay && model->replay->cost) {
        add_cost(screen, model->replay->cost);
    }
    if (model->verified && (screen->detailed || model->verdict == VERDICT_DIFFERENT)) {
        size_t total = 0;
        EvidenceTable days = table_of_verified_days(arena, model->verified, TABLE_ROWS, &total);
        add_prose(screen, 2, phrase_verified_extent(arena, model->verified));
        add_table(screen, &days, total);
    }
    if (model->volume) {
        size_t total = 0;
        EvidenceTable anomalies = table_of_anomalies(arena, model->volume, TABLE_ROWS, &total);
        add_table(screen, &anomalies, total);
    }
    const AuditRecord *audit = model->comparison ? NULL : model->audit;
    if (audit && audit->proposal.count) {
        add_labelled(screen, 2, NULL, "Proposal", phrase_config(arena, audit->proposal, audit->guessed));
    }
    if (audit && screen->detailed) {
        add_facts(screen, 2, audit->measured);
    }
    for (size_t i = 0; i < model->notes.count; i++) {
        add_labelled(screen, 2, FAINT, "Note", model->notes.items[i]);
    }
    Findings findings = findings_by_severity(arena, model);
    for (size_t i = 0; i < findings.count && i < FINDINGS; i++) {
        const Finding *finding = &findings.items[i];
        if (screen->detailed || finding->severity != SEVERITY_INFO || model->verdict == VERDICT_UNSUITABLE) {
            add_finding(screen, finding);
        }
    }
    add_remainder(screen, 2, FINDINGS, findings.count);
    if (audit && screen->detailed) {
        add_first_runs(screen, audit);
    }
    text_add(&screen->out, "\n");
}

/* Whole, since half a plan is of no use. */
static void add_repair(Screen *screen, const RepairPlan *plan)
{
    if (!repair_is_shown(plan)) {
        return;
    }
    add_line(screen, 0, BOLD, phrase_repair(screen->arena, plan));
    for (size_t i = 0; i < plan->steps.count; i++) {
        const char *number = arena_printf(screen->arena, "  %zu. ", i + 1);
        text_add(&screen->out, number);
        add_wrapped(screen, strlen(number), strlen(number), phrase_repair_step(screen->arena, &plan->steps.items[i]));
        add_line(screen, strlen(number) + 2, NULL, plan->steps.items[i].command);
    }
    for (size_t i = 0; i < plan->left.count; i++) {
        add_labelled(screen, 2, COLOURS[TONE_CAUTION], "Not repaired", plan->left.items[i].why);
    }
    text_add(&screen->out, "\n");
}

const char *report_terminal_repair(Arena *arena, const RepairPlan *plan)
{
    Screen screen = {.arena = arena, .out = {.arena = arena}};
    add_repair(&screen, plan);
    return text_trim(arena, text_string(&screen.out));
}

const char *report_terminal(Arena *arena, const Report *report, TerminalStyle style)
{
    Screen screen = {arena, {.arena = arena}, style, report->models.count <= DETAILED_MODELS};
    if (report->error && !report->models.count) {
        return "";
    }
    for (size_t i = 0; i < report->models.count; i++) {
        add_model(&screen, &report->models.items[i], report->fail_on);
    }
    add_repair(&screen, report->repair);
    for (size_t i = 0; i < report->notes.count; i++) {
        add_prose(&screen, 0, report->notes.items[i]);
    }
    const char *setting = phrase_setting(arena, report);
    if (*setting) {
        add_line(&screen, 0, FAINT, arena_printf(arena, "Run %s.", setting));
    }
    add_styled(&screen, COLOURS[tone_of_report(report)], phrase_status(report));
    text_addf(&screen.out, ": %s.\n", phrase_tally(arena, report));
    return text_string(&screen.out);
}

const char *report_terminal_model(Arena *arena, const ModelReport *model, Severity fail_on)
{
    Screen screen = {.arena = arena, .out = {.arena = arena}, .detailed = true};
    add_model(&screen, model, fail_on);
    return text_trim(arena, text_string(&screen.out));
}

static void add_error(Screen *screen, const char *message, const char *hint)
{
    add_labelled(screen, 0, COLOURS[TONE_BAD], "error", message);
    if (hint) {
        add_prose(screen, 2, hint);
    }
}

const char *report_terminal_errors(Arena *arena, const Report *report, TerminalStyle style)
{
    Screen screen = {.arena = arena, .out = {.arena = arena}, .style = style};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        if (model->error && !text_equal(model->error, report->error)) {
            add_error(&screen, arena_printf(arena, "%s: %s", model->name, model->error), model->hint);
        }
    }
    if (report->error) {
        add_error(&screen, report->error, report->hint);
    }
    return text_string(&screen.out);
}

#include "reports/migration.h"
#include "base/secret.h"
#include "reports/html/parts.h"

#include <string.h>

static void add_list(Text *out, const char *tone, const char *title, Strings items)
{
    if (!items.count) {
        return;
    }
    text_addf(out, "<div class=\"callout %s\">", tone);
    markup_element(out, "h4", NULL, title);
    text_add(out, "<ul>");
    for (size_t i = 0; i < items.count; i++) {
        markup_element(out, "li", NULL, items.items[i]);
    }
    text_add(out, "</ul></div>\n");
}

/* What a reviewer signs for, beyond tables that are the same. */
void html_review(Text *out, const Report *report)
{
    Arena *arena = out->arena;
    const Runbook *runbook = &report->migration->runbook;
    Strings points = {0};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        const char *change = phrase_result_change(arena, model);
        if (change) {
            strings_addf(arena, &points, "%s: %s", model->name, change);
        } else if (model->verdict == VERDICT_NOT_CHECKED && !model->migration->rejected) {
            strings_addf(arena, &points, "%s is downstream of a model that moves, and could not be checked.",
                         model->name);
        }
    }
    for (size_t i = 0; i < runbook->cutover.count; i++) {
        if (runbook->cutover.items[i].rows_lost > 0) {
            strings_addf(arena, &points, "Step %zu of the cutover loses %s.", i + 1,
                         text_count(arena, runbook->cutover.items[i].rows_lost, "row"));
        }
    }
    for (size_t i = 0; i < runbook->cautions.count; i++) {
        LIST_PUSH(arena, &points, runbook->cautions.items[i].text);
    }
    if (points.count) {
        text_add(out, "<section class=\"panel review\">");
        add_list(out, "caution", "Before you approve", points);
        text_add(out, "</section>\n");
    }
}

void html_move(Text *out, const ModelReport *model)
{
    Arena *arena = out->arena;
    const MoveRecord *move = model->migration;
    Strings remarks = phrase_move_remarks(arena, model);
    if (!move->obstacles.count) { /* else it is one of those */
        html_error(out, model->error, model->hint);
    }
    if (shows_rewrite(model)) {
        html_code(out, phrase_config(arena, move->config, (Strings){0}));
    }
    for (size_t i = 0; i < remarks.count; i++) {
        markup_element(out, "p", NULL, remarks.items[i]);
    }
    add_list(out, "plain", "What the rewrite chose", shows_rewrite(model) ? move->choices : (Strings){0});
}

static void add_runbook(Text *out, const Runbook *runbook)
{
    text_add(out, "<section class=\"panel repair\"><h2>Runbook</h2>");
    for (size_t i = 0; i < RUNBOOK_PARTS; i++) {
        RunbookPart part = runbook_part(runbook, i);
        markup_element(out, "h3", NULL, part.title);
        text_add(out, "<ol>");
        for (size_t k = 0; k < part.steps.count; k++) {
            text_add(out, "<li>");
            markup_element(out, "p", NULL, phrase_runbook_step(out->arena, &part.steps.items[k]));
            if (part.steps.items[k].command) {
                html_code(out, part.steps.items[k].command);
            }
            text_add(out, "</li>");
        }
        text_add(out, "</ol>");
    }
    text_add(out, "</section>\n");
}

static const char *class_of_line(const char *line)
{
    return text_starts_with(line, "+++ b/") || text_starts_with(line, "--- a/") ||
                   text_starts_with(line, "--- /dev/null")
               ? "file"
           : *line == '+' ? "added"
           : *line == '-' ? "removed"
           : *line == '@' ? "hunk"
                          : NULL;
}

static void add_diff(Text *out, const MigrationRecord *migration)
{
    Arena *arena = out->arena;
    text_addf(
        out, "<section class=\"panel diff\"><h2>The diff <span class=\"count\">%s</span></h2><div class=\"code\"><pre>",
        text_count(arena, (int64_t)migration->files.count, "file"));
    /* Secrets go first, as one may span lines. */
    const char *diff = text_replace(arena, secret_hide(arena, migration->diff), "\r\n", "\n");
    for (const char *line = diff; *line;) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        markup_element(out, "span", class_of_line(line), arena_strndup(arena, line, length));
        line += length;
    }
    text_add(out, "</pre></div></section>\n");
}

void html_migration(Text *out, const MigrationRecord *migration)
{
    if (migration->runbook.cutover.count) {
        add_runbook(out, &migration->runbook);
    }
    if (migration->files.count) {
        add_diff(out, migration);
    }
}

#include "reports/migration.h"
#include "reports/formats.h"
#include "reports/markdown/parts.h"

enum {
    RUNBOOK_BUDGET = BYTE_BUDGET / 6
};

static const char *runbook_as_document(Arena *arena, const Runbook *runbook)
{
    Text out = {.arena = arena};
    for (size_t i = 0; i < runbook->cautions.count; i++) {
        text_addf(&out, "%s **Caution:** %s\n\n", markdown_mark(TONE_CAUTION),
                  markdown_escape(arena, runbook->cautions.items[i].text));
    }
    for (size_t i = 0; i < RUNBOOK_PARTS; i++) {
        RunbookPart part = runbook_part(runbook, i);
        text_addf(&out, "## %s\n\n", part.title);
        for (size_t k = 0; k < part.steps.count; k++) {
            const RunbookStep *step = &part.steps.items[k];
            text_addf(&out, "**Step %zu.** %s\n\n", k + 1, markdown_escape(arena, phrase_runbook_step(arena, step)));
            if (step->command) {
                markdown_code(&out, step->command);
            }
        }
    }
    return text_string(&out);
}

static const char *runbook_as_list(Arena *arena, const Runbook *runbook)
{
    Text out = {.arena = arena};
    text_add(&out, "### Runbook\n\n");
    for (size_t i = 0; i < runbook->cautions.count; i++) {
        text_addf(&out, "- %s %s\n", markdown_mark(TONE_CAUTION),
                  markdown_escape(arena, runbook->cautions.items[i].text));
    }
    for (size_t i = 0; i < RUNBOOK_PARTS; i++) {
        RunbookPart part = runbook_part(runbook, i);
        text_addf(&out, "- **%s**\n", part.title);
        for (size_t k = 0; k < part.steps.count; k++) {
            const RunbookStep *step = &part.steps.items[k];
            text_add(&out, markdown_step(arena, "  ", k, phrase_runbook_step(arena, step), step->command));
        }
    }
    text_add(&out, "\n");
    return text_string(&out);
}

/* Half a runbook is worse than none. The diff is left to the pull request. */
void markdown_migration(Text *out, const MigrationRecord *migration)
{
    if (migration->runbook.cutover.count &&
        !markdown_within(out, out->length + RUNBOOK_BUDGET, runbook_as_list(out->arena, &migration->runbook))) {
        text_add(
            out,
            "_The runbook is too long for a comment. `--runbook FILE` writes it, and the HTML report has it._\n\n");
    }
}

const char *report_runbook(Arena *arena, const Report *report)
{
    const MigrationRecord *migration = report->migration;
    Text out = {.arena = arena};
    text_add(&out, "# Moving to microbatch\n\n");
    if (!migration || !migration->runbook.cutover.count) {
        text_addf(&out, "There is no runbook: %s.\n",
                  report->error ? markdown_escape(arena, report->error) : "no rewrite has been proven");
        return text_string(&out);
    }
    Strings moved = migration->runbook.cutover.items[0].models;
    text_addf(&out,
              "Planned at %.16s UTC, %s. Rows were counted then. If days pass before the deploy, run the verify step "
              "right after it, and follow its plan in place of these backfills.\n\n",
              instant_plain(arena, report->started), markdown_escape(arena, phrase_setting(arena, report)));
    for (size_t i = 0; i < moved.count; i++) {
        text_addf(&out, "- %s\n", markdown_name(arena, moved.items[i]));
    }
    text_addf(&out, "\n%s", runbook_as_document(arena, &migration->runbook));
    return text_string(&out);
}

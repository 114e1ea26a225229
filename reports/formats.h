/* A report in each format, as one string in the arena. */
#ifndef REPORTS_FORMATS_H
#define REPORTS_FORMATS_H

#include "verdict/record.h"

typedef struct {
    bool colour;
    size_t width; /* at which prose wraps; 0 for never */
    bool verbose; /* each of several models in full */
} TerminalStyle;

/* The verdicts, causes and fixes, without the errors. */
const char *report_terminal(Arena *arena, const Report *report, TerminalStyle style);
/* What stopped the command or a model, each with its next step; empty where nothing did. */
const char *report_terminal_errors(Arena *arena, const Report *report, TerminalStyle style);
/* One model's part of it, in detail and without colour. */
const char *report_terminal_model(Arena *arena, const ModelReport *model, Severity fail_on);
/* Likewise its repair plan; empty where that has nothing to say. */
const char *report_terminal_repair(Arena *arena, const RepairPlan *plan);
/* And its runbook. */
const char *report_terminal_runbook(Arena *arena, const MigrationRecord *migration);

/* As docs/report.schema.json describes it. */
const char *report_json(Arena *arena, const Report *report);
const char *report_html(Arena *arena, const Report *report);
/* Short enough for a comment on GitHub: what does not fit is counted and left out. */
const char *report_markdown(Arena *arena, const Report *report);
const char *report_junit(Arena *arena, const Report *report);
/* Its repair plan, for sh. Where none could be made, the script fails. */
const char *report_script(Arena *arena, const Report *report);
/* A migration's diff, for `git apply`; empty where it has none. */
const char *report_diff(Arena *arena, const Report *report);
/* Its runbook, whole, as Markdown. */
const char *report_runbook(Arena *arena, const Report *report);

/* Workflow commands for GitHub Actions. `checkout` is the repository's root, or NULL. */
const char *report_annotations(Arena *arena, const Report *report, const char *checkout);
/* `log` with whatever GitHub Actions would take for a command spelled out. */
const char *annotations_defuse(Arena *arena, const char *log);

#endif

/* A report in each format, as one string in the arena. */
#ifndef REPORTS_FORMATS_H
#define REPORTS_FORMATS_H

#include "reports/report.h"

typedef struct {
    bool colour;
    size_t width; /* at which prose wraps; 0 for never */
} TerminalStyle;

/* The verdicts, causes and fixes, without the errors. */
const char *report_terminal(Arena *arena, const Report *report, TerminalStyle style);
/* What stopped the command or a model, each with its next step; empty where nothing did. */
const char *report_terminal_errors(Arena *arena, const Report *report, TerminalStyle style);

/* As docs/report.schema.json describes it. */
const char *report_json(Arena *arena, const Report *report);

#endif

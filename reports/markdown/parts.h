/* The pieces of the Markdown report. */
#ifndef REPORTS_MARKDOWN_PARTS_H
#define REPORTS_MARKDOWN_PARTS_H

#include "reports/phrases.h"

enum {
    BYTE_BUDGET = 60000, /* a GitHub comment holds 65,536 characters */
    NAME_LENGTH = 120
};

/* elements.c */
const char *markdown_mark(Tone tone);
/* These two give users' text on one line, cut to a length for prose or for a name. */
const char *markdown_escape(Arena *arena, const char *raw);
const char *markdown_name(Arena *arena, const char *name);
void markdown_code(Text *out, const char *code);
/* The same within a line. */
const char *markdown_inline(Arena *arena, const char *code);
/* A finding's rows, side and place, each after a dot. */
const char *markdown_whereabouts(Arena *arena, const Finding *finding);
/* A numbered step of a list at `indent`. `command` may be NULL. */
const char *markdown_step(Arena *arena, const char *indent, size_t index, const char *text, const char *command);
/* A row for each model. */
void markdown_overview(Text *out, Models models, Severity fail_on);
void markdown_remainder(Text *out, size_t shown, size_t total, const char *noun);
void markdown_table(Text *out, const EvidenceTable *table, size_t total, const char *noun);
/* Pieces go in whole or not at all, so that no cut leaves a table or a code block open. */
bool markdown_within(Text *out, size_t budget, const char *piece);

/* digest.c */
void markdown_digest(Text *out, const Report *report, Models models);

/* migration.c */
void markdown_migration(Text *out, const MigrationRecord *migration);

/* plan.c */
void markdown_plan(Text *out, const Report *report);

#endif

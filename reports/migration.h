/* The words for a migration and its runbook, which every format for people shares. */
#ifndef REPORTS_MIGRATION_H
#define REPORTS_MIGRATION_H

#include "reports/phrases.h"

Standing standing_in_migration(const ModelReport *model);
/* Whether the diff holds the model's rewrite. */
bool shows_rewrite(const ModelReport *model);

/* "2 of 3 models move" */
const char *phrase_migration_headline(Arena *arena, const Report *report);
/* The same with those that stay, and what has become of the files. */
const char *phrase_migration_tally(Arena *arena, const Report *report);
/* How its results change; NULL where they do not, or it does not move. */
const char *phrase_result_change(Arena *arena, const ModelReport *model);
/* That, the fixes that were taken, and what its replay was of. */
Strings phrase_move_remarks(Arena *arena, const ModelReport *model);

typedef struct {
    const char *key;
    const char *title;
    RunbookSteps steps;
} RunbookPart;

enum {
    RUNBOOK_PARTS = 3
};

RunbookPart runbook_part(const Runbook *runbook, size_t index);
/* Its reason, its batches, and for a step that writes, the rows that it loses. */
const char *phrase_runbook_step(Arena *arena, const RunbookStep *step);

#endif

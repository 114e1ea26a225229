/* `migrate` on a project over the shop of migration.h, in the folder shop/. */
#ifndef TESTS_SUPPORT_MIGRATED_H
#define TESTS_SUPPORT_MIGRATED_H

#include "tests/support/pull_request.h"

#define FEW_RUNS "--from 2025-03-05T06:00 --to 2025-03-10T06:00"
#define OLD_FCT MERGE SELECT_EVENTS SINCE_MAXIMUM(4)

/* Loads the shop, runs `change` on it unless that is NULL, and writes the sources, which have no event_time. */
void migrated_prepare(const char *change);
void migrated_add_model(const char *name, const char *code);
const char *migrated_model_text(const char *name);
/* `words` are parted by spaces. */
Strings migrated_command(const char *words);
Checked migrated_run(const char *words);

/* "a moves, b stays: lookback, c unselected" */
const char *migrated_fates(Checked checked);
/* The commands of one part of the runbook, one on each line, with - for a step by hand. */
const char *runbook_commands(Checked checked, const char *part);
/* The name and text of every file of the project. */
const char *migrated_files(void);

#endif

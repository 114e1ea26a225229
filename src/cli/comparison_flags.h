/* The flags that compare, replay and check share. */
#ifndef CLI_COMPARISON_FLAGS_H
#define CLI_COMPARISON_FLAGS_H

#include "checks/compare/compare.h"
#include "cli/options.h"

/* Reads --event-time, --key, --ignore-column, --tolerance, --rename, --where, --samples and --exact, and sets all of
 * *out. Where the flags give no event time or key, these stay empty for the caller to fill from a model's config. */
MUST_CHECK bool comparison_flags_read(Arena *arena, const Arguments *arguments, CompareOptions *out, Error *err);
/* Under --samples 0, keeps row values out of the connection's errors too. */
void comparison_flags_guard_values(const Arguments *arguments, Db *db);

#endif

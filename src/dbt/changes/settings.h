/* What has changed about a node outside its templates: its config, its declared columns and a seed's file. */
#ifndef DBT_CHANGES_SETTINGS_H
#define DBT_CHANGES_SETTINGS_H

#include "dbt/project.h"

/* The keys of config that differ and that can change rows by themselves; sorted. */
Strings settings_changed(Arena *arena, const Node *before, const Node *after);
/* Whether any of the others differs that a template may well read, such as `meta`. */
bool settings_describe_otherwise(Arena *arena, const Node *before, const Node *after);
/* The columns that have another type in two enforced contracts. An alias is the type that it stands for. */
Strings settings_retyped_columns(Arena *arena, const Warehouse *adapter, const Node *before, const Node *after);
bool settings_say_microbatch(const Node *node);
/* The SHA-256 of a seed's file, as a manifest has it. NULL where that is not known, as for a file above 1 MB in a
 * manifest. */
const char *settings_seed_checksum(Arena *arena, const Project *project, const Node *seed);

#endif

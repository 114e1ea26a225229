/* The files in a project that hold a source's rows, by a relative external_location. */
#ifndef DBT_CHANGES_SOURCE_FILES_H
#define DBT_CHANGES_SOURCE_FILES_H

#include "dbt/project.h"

/* The paths and patterns in its location whose files differ between the checkouts. One that matches nothing in `state`
 * is not among them, since data is mostly not committed. */
Strings source_files_changed(Arena *arena, const Project *state, const Project *project, const Node *source);

#endif

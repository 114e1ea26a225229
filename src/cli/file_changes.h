/* A conversion's new texts beside the files that they replace. */
#ifndef CLI_FILE_CHANGES_H
#define CLI_FILE_CHANGES_H

#include "dbt/project.h"

typedef struct {
    const char *name;   /* from the project's directory */
    const char *path;   /* from the working directory */
    const char *before; /* NULL for a new file */
    const char *after;
} FileChange;
typedef LIST(FileChange) FileChanges;

MUST_CHECK bool file_changes_read(Arena *arena, const Project *project, FileOverlays files, FileChanges *out,
                                  Error *err);
/* One diff, which fits `git apply` in the project's directory. */
const char *file_changes_diff(Arena *arena, FileChanges changes);
/* All or none. */
MUST_CHECK bool file_changes_write(FileChanges changes, Error *err);

#endif

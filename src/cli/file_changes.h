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
/* Fails where a file no longer holds its `before`. */
MUST_CHECK bool file_changes_check(FileChanges changes, Error *err);
/* All or none. */
MUST_CHECK bool file_changes_write(FileChanges changes, Error *err);

/* Files that are replaced, each with its old text still beside it, so that going back needs no room on the disk. */
typedef struct FileSwap FileSwap;

/* All or none. One of the two functions below has to follow. */
MUST_CHECK bool file_swap_make(Arena *arena, FileChanges changes, FileSwap **out, Error *err);
void file_swap_keep(FileSwap *swap);
/* The error names a file that could not be put back, and where its old text is. */
MUST_CHECK bool file_swap_undo(FileSwap *swap, Error *err);

#endif

#include "cli/file_changes.h"

#include "base/file.h"
#include "convert/diff.h"

#include <stdio.h>
#include <unistd.h>

bool file_changes_read(Arena *arena, const Project *project, FileOverlays files, FileChanges *out, Error *err)
{
    *out = (FileChanges){0};
    for (size_t i = 0; i < files.count; i++) {
        const FileOverlay *file = &files.items[i];
        FileChange change = {.name = file->path, .path = project_path(arena, project, file->path), .after = file->text};
        if (file_exists(change.path) && !file_read_raw(arena, change.path, &change.before, err)) {
            return false;
        }
        LIST_PUSH(arena, out, change);
    }
    return true;
}

const char *file_changes_diff(Arena *arena, FileChanges changes)
{
    Text diff = {.arena = arena};
    for (size_t i = 0; i < changes.count; i++) {
        text_add(&diff, diff_unified(arena, changes.items[i].name, changes.items[i].before, changes.items[i].after));
    }
    return text_string(&diff);
}

static void undo(const FileChange *change)
{
    Error ignored;
    if (!change->before) {
        unlink(change->path);
    } else if (!file_replace(change->path, change->before, &ignored)) {
        fprintf(stderr, "%s could not be put back: %s\n", change->path, ignored.message);
    }
}

/* A model comes before the files that it relies on, and so is written after them. */
bool file_changes_write(FileChanges changes, Error *err)
{
    for (size_t i = changes.count; i-- > 0;) {
        if (!file_replace(changes.items[i].path, changes.items[i].after, err)) {
            while (++i < changes.count) {
                undo(&changes.items[i]);
            }
            return error_wrap(err, "no file has been changed");
        }
    }
    return true;
}

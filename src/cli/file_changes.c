#include "cli/file_changes.h"

#include "base/cancel.h"
#include "base/file.h"
#include "convert/diff.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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

bool file_changes_check(FileChanges changes, Error *err)
{
    for (size_t i = 0; i < changes.count; i++) {
        const FileChange *change = &changes.items[i];
        Arena scratch = {0};
        const char *text = NULL;
        bool read = !file_exists(change->path) || file_read_raw(&scratch, change->path, &text, err);
        bool same = text_equal(text, change->before);
        arena_release(&scratch);
        if (!read) {
            return false;
        }
        if (!same) {
            error_set(err, ERROR_SYSTEM, "%s has changed since batchproof read it", change->path);
            return error_hint(err, "Run the command again.");
        }
    }
    return true;
}

typedef struct {
    const char *target; /* with links followed */
    const char *draft;  /* has the new text until it is swapped in */
    const char *spare;  /* has the old text; NULL for a new file */
    bool swapped;
} SwappedFile;

struct FileSwap {
    LIST(SwappedFile) files;
};

static bool fail_to_write(const char *path, Error *err)
{
    error_set(err, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    return error_hint(err, "Check that its folder exists, is writable and has room.");
}

static bool write_beside(Arena *arena, const char *target, const char *text, const char **out, Error *err)
{
    struct stat old;
    *out = arena_printf(arena, "%s.%s.tmp", target, text_random(arena, 8));
    return (file_replace(*out, text, err) && (stat(target, &old) != 0 || chmod(*out, old.st_mode & 07777) == 0)) ||
           fail_to_write(target, err);
}

static bool prepare(Arena *arena, const FileChange *change, FileSwap *swap, Error *err)
{
    const char *resolved = file_absolute(arena, change->path);
    LIST_PUSH(arena, &swap->files, (SwappedFile){.target = resolved ? resolved : change->path});
    SwappedFile *file = &swap->files.items[swap->files.count - 1];
    return write_beside(arena, file->target, change->after, &file->draft, err) &&
           (!change->before || write_beside(arena, file->target, change->before, &file->spare, err));
}

bool file_swap_make(Arena *arena, FileChanges changes, FileSwap **out, Error *err)
{
    FileSwap *swap = ARENA_NEW(arena, FileSwap);
    bool ok = true;
    for (size_t i = 0; ok && i < changes.count; i++) {
        ok = prepare(arena, &changes.items[i], swap, err);
    }
    ok = ok && file_changes_check(changes, err) && cancel_check(err);
    /* A model comes before the files that it relies on, and so is written after them. */
    for (size_t i = swap->files.count; ok && i-- > 0;) {
        SwappedFile *file = &swap->files.items[i];
        file->swapped = rename(file->draft, file->target) == 0;
        ok = file->swapped || fail_to_write(file->target, err);
    }
    if (ok) {
        *out = swap;
        return true;
    }
    Error stuck;
    return error_wrap(err, "%s", file_swap_undo(swap, &stuck) ? "no file has been changed" : stuck.message);
}

void file_swap_keep(FileSwap *swap)
{
    for (size_t i = 0; i < swap->files.count; i++) {
        if (swap->files.items[i].spare) {
            unlink(swap->files.items[i].spare);
        }
    }
}

bool file_swap_undo(FileSwap *swap, Error *err)
{
    bool ok = true;
    for (size_t i = 0; i < swap->files.count; i++) {
        const SwappedFile *file = &swap->files.items[i];
        if (!file->swapped) {
            unlink(file->draft);
            if (file->spare) {
                unlink(file->spare);
            }
        } else if ((file->spare ? rename(file->spare, file->target) : unlink(file->target)) != 0) {
            ok = error_set(err, ERROR_SYSTEM, "%s could not be put back (%s), and its old text is in %s", file->target,
                           strerror(errno), file->spare ? file->spare : "no file, as it is new");
        }
    }
    return ok;
}

bool file_changes_write(FileChanges changes, Error *err)
{
    Arena scratch = {0};
    FileSwap *swap = NULL;
    bool ok = file_swap_make(&scratch, changes, &swap, err);
    if (ok) {
        file_swap_keep(swap);
    }
    arena_release(&scratch);
    return ok;
}

#include "base/file.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

static bool fail(Error *err, ErrorKind kind, const char *action, const char *path)
{
    return error_set(err, kind, "cannot %s %s: %s", action, path, strerror(errno));
}

bool file_read_raw(Arena *arena, const char *path, const char **out, Error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        fail(err, ERROR_INPUT, "read", path);
        return error_hint(err, "Check the path and its permissions.");
    }
    Text text = {.arena = arena};
    struct stat status = {0};
    bool ok = fstat(fileno(file), &status) == 0;
    if (ok && status.st_size > FILE_SIZE_LIMIT) {
        ok = error_set(err, ERROR_INPUT, "%s is larger than the limit of 1 GiB", path);
    } else {
        text.capacity = (size_t)status.st_size + 1;
        text.bytes = arena_alloc(arena, text.capacity);
        char chunk[16384];
        size_t length = 0;
        while ((length = fread(chunk, 1, sizeof(chunk), file)) > 0 && !memchr(chunk, 0, length)) {
            text_add_bytes(&text, chunk, length);
        }
        if (!ok || ferror(file)) {
            ok = fail(err, ERROR_INPUT, "read", path);
        } else if (length > 0) {
            error_set(err, ERROR_INPUT, "%s holds NUL bytes, so it is not UTF-8 text", path);
            ok = error_hint(err, "Save it as UTF-8, not UTF-16.");
        }
    }
    fclose(file);
    *out = text_string(&text);
    return ok;
}

const char *file_normalize(Arena *arena, const char *text)
{
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    if (text_starts_with(text, BYTE_ORDER_MARK)) {
        text += strlen(BYTE_ORDER_MARK);
    }
    return strchr(text, '\r') ? text_replace(arena, text, "\r\n", "\n") : text;
}

bool file_read(Arena *arena, const char *path, const char **out, Error *err)
{
    if (!file_read_raw(arena, path, out, err)) {
        return false;
    }
    *out = file_normalize(arena, *out);
    return true;
}

const char *file_absolute(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return arena_strdup(arena, realpath(path, resolved));
}

const char *file_of_program(Arena *arena)
{
#ifdef __APPLE__
    char path[PATH_MAX];
    uint32_t size = sizeof(path);
    return _NSGetExecutablePath(path, &size) == 0 ? file_absolute(arena, path) : NULL;
#else
    return file_absolute(arena, "/proc/self/exe");
#endif
}

static bool write_whole(const char *path, const char *mode, const char *text, bool durable)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        return false;
    }
    bool ok = fputs(text, file) >= 0 && fflush(file) == 0 && (!durable || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && ok;
}

bool file_replace(const char *path, const char *text, Error *err)
{
    struct stat old = {0};
    bool existed = stat(path, &old) == 0;
    if (existed && !S_ISREG(old.st_mode)) { /* a pipe or device must not be renamed over */
        return write_whole(path, "we", text, false) || fail(err, ERROR_SYSTEM, "write", path);
    }
    Arena scratch = {0};
    char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    const char *draft = arena_printf(&scratch, "%s.%s.tmp", target, text_random(&scratch, 8));
    bool ok = write_whole(draft, "wxe", text, true) && (!existed || chmod(draft, old.st_mode & 07777) == 0) &&
              rename(draft, target) == 0;
    if (!ok) {
        fail(err, ERROR_SYSTEM, "write", path);
        error_hint(err, "Check that its folder exists, is writable and has room.");
        unlink(draft);
    }
    free(resolved);
    arena_release(&scratch);
    return ok;
}

bool file_make_directory(const char *path, Error *err)
{
    Arena scratch = {0};
    char *prefix = arena_printf(&scratch, "%s/", path);
    bool ok = true;
    for (char *slash = strchr(prefix + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = file_is_directory(prefix) || mkdir(prefix, 0777) == 0 || fail(err, ERROR_SYSTEM, "create", prefix);
        *slash = '/';
    }
    arena_release(&scratch);
    return ok;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

Strings file_list(Arena *arena, const char *directory)
{
    Strings files = {0};
    char *roots[] = {arena_strdup(arena, directory), NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_level > 0 && entry->fts_info == FTS_F) {
            const char *below = entry->fts_path + strlen(directory);
            LIST_PUSH(arena, &files, arena_strdup(arena, below + strspn(below, "/")));
        }
    }
    if (walk) {
        fts_close(walk);
    }
    strings_sort(files);
    return files;
}

const char *file_join(Arena *arena, const char *directory, const char *path)
{
    if (path[0] == '/' || !directory || text_equal(directory, ".")) {
        return path;
    }
    return arena_printf(arena, "%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", path);
}

#include "dbt/changes/source_files.h"

#include "base/file.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

static bool same_bytes(const char *a, const char *b)
{
    FILE *files[] = {fopen(a, "rb"), fopen(b, "rb")};
    bool same = files[0] && files[1];
    for (size_t length = BUFSIZ; same && length == BUFSIZ;) {
        char blocks[2][BUFSIZ];
        length = fread(blocks[0], 1, BUFSIZ, files[0]);
        same = fread(blocks[1], 1, BUFSIZ, files[1]) == length && memcmp(blocks[0], blocks[1], length) == 0;
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i]) {
            fclose(files[i]);
        }
    }
    return same;
}

/* Sorted, and relative to `directory`. */
static Strings files_matching(Arena *arena, const char *directory, const char *pattern)
{
    Text whole = {.arena = arena};
    for (const char *at = directory; *at; at++) {
        text_addf(&whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    }
    text_addf(&whole, "/%s", pattern);
    Strings paths = {0};
    glob_t found = {0};
    if (glob(text_string(&whole), 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            LIST_PUSH(arena, &paths, arena_strdup(arena, found.gl_pathv[i] + strlen(directory) + 1));
        }
    }
    globfree(&found);
    return paths;
}

static bool files_differ(Arena *arena, const char *old_root, const char *new_root, const char *pattern)
{
    Strings paths = files_matching(arena, old_root, pattern);
    bool differ = paths.count && !strings_equal(paths, files_matching(arena, new_root, pattern));
    for (size_t i = 0; !differ && i < paths.count; i++) {
        differ = !same_bytes(file_join(arena, old_root, paths.items[i]), file_join(arena, new_root, paths.items[i]));
    }
    return differ;
}

Strings source_files_changed(Arena *arena, const Project *state, const Project *project, const Node *source)
{
    Strings changed = {0};
    const char *old_root = state->options.manifest ? NULL : file_absolute(arena, state->directory);
    const char *new_root = file_absolute(arena, project->directory);
    const char *quote =
        old_root && new_root && source->relation.location ? strchr(source->relation.location, '\'') : NULL;
    for (const char *end; quote && (end = strchr(quote + 1, '\'')); quote = strchr(end + 1, '\'')) {
        const char *path = arena_strndup(arena, quote + 1, (size_t)(end - quote - 1));
        if (path[0] && path[0] != '/' && files_differ(arena, old_root, new_root, path)) {
            LIST_PUSH(arena, &changed, path);
        }
    }
    return changed;
}

/* Whole files, read and replaced. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/error.h"
#include "base/text.h"

enum {
    FILE_SIZE_LIMIT = 1 << 30
};

/* The bytes as they are. A NUL byte, as in UTF-16, is an error. */
MUST_CHECK bool file_read_raw(Arena *arena, const char *path, const char **out, Error *err);
/* Without a byte order mark, and with CRLF as LF. */
NEVER_NULL const char *file_normalize(Arena *arena, const char *text);
/* The file's text, normalized. */
MUST_CHECK bool file_read(Arena *arena, const char *path, const char **out, Error *err);
/* Writes all of `text` or leaves the old file as it was. Keeps its permissions, and follows a symbolic link. */
MUST_CHECK bool file_replace(const char *path, const char *text, Error *err);
/* Creates the directory and its parents. */
MUST_CHECK bool file_make_directory(const char *path, Error *err);
/* Without links, dots or doubled slashes; NULL where there is no such file. */
const char *file_absolute(Arena *arena, const char *path);
/* The same for the running program. */
const char *file_of_program(Arena *arena);
bool file_exists(const char *path);
bool file_is_directory(const char *path);
/* Every file below `directory`, relative to it and sorted, less hidden ones. Empty where it does not exist. */
Strings file_list(Arena *arena, const char *directory);
/* `path` itself where it is absolute or `directory` is NULL or ".". */
NEVER_NULL const char *file_join(Arena *arena, const char *directory, const char *path);

#endif

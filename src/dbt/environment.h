/* The environment as dbt sees it: the shell's, then a .env file's, and each of its own options under two names. */
#ifndef DBT_ENVIRONMENT_H
#define DBT_ENVIRONMENT_H

#include "base/json.h"

/* Adds the variables of the nearest .env from the working directory upwards to this process, where drivers find them
 * too. With `here_only`, as in dbt 2, it looks no higher. Only the first call reads, and no other thread may run yet.
 * Appends what to tell the user to `notes`. *path is the file, or NULL. */
MUST_CHECK bool environment_load(Arena *arena, bool here_only, const char **path, Strings *notes, Error *err);
/* That file, or NULL. */
const char *environment_loaded_file(void);
/* Each NAME=value of this process that did not come from it. */
Strings environment_of_shell(Arena *arena);
/* What would differ if `path`, or with NULL no file, had been loaded in its place: strings, and null for what would be
 * unset. */
MUST_CHECK bool environment_with_file(Arena *arena, const char *path, const json_t **out, Error *err);
/* The names among those differences that act without env_var(), as TZ does. */
Strings environment_ambient_changes(Arena *arena, const json_t *differences);
/* The .env in that folder, or NULL. */
const char *environment_file_in(Arena *arena, const char *directory);
/* The nearest .env from `directory` up to `top`, or up to the root if that is NULL; or NULL. */
const char *environment_find_file(Arena *arena, const char *directory, const char *top);

/* What env_var() gives, or NULL. `differences` is from environment_with_file, or NULL. */
const char *environment_get(const json_t *differences, const char *name);
/* One of dbt's options: `flag`, else DBT_ENGINE_NAME, else DBT_NAME. NULL where all are unset or empty. */
const char *environment_option(const char *flag, const char *name);

#endif

#include "dbt/environment.h"

#include "base/file.h"
#include "base/secret.h"
#include "dbt/project/dotenv.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares it nowhere */

#define OLD_PREFIX "DBT_"
#define NEW_PREFIX "DBT_ENGINE_"

/* The variables that dbt 1.12 knows under both prefixes. */
static const char OPTIONS[] =
    " ARTIFACT_STATE_PATH CACHE_SELECTED_ONLY CLEAN_PROJECT_FILES_ONLY DEBUG DEFER DEFER_STATE DEFER_TO_STATE"
    " DOWNLOAD_DIR EMPTY EVENT_TIME_END EVENT_TIME_START EXCLUDE_RESOURCE_TYPES EXPORT_SAVED_QUERIES FAIL_FAST"
    " FAVOR_STATE FAVOR_STATE_MODE FULL_REFRESH HOST INCLUDE_SAVED_QUERY INDIRECT_SELECTION INTROSPECT INVOCATION_ENV"
    " LOG_CACHE_EVENTS LOG_FILE_MAX_BYTES LOG_FORMAT LOG_FORMAT_FILE LOG_LEVEL LOG_LEVEL_FILE LOG_PATH MACRO_DEBUGGING"
    " NO_PRINT PACKAGE_HUB_URL PARTIAL_PARSE PARTIAL_PARSE_FILE_DIFF PARTIAL_PARSE_FILE_PATH POPULATE_CACHE PRINT"
    " PRINTER_WIDTH PROFILE PROFILES_DIR PROJECT_DIR QUIET RECORDED_FILE_PATH RESOURCE_TYPES SAMPLE"
    " SEND_ANONYMOUS_USAGE_STATS SHOW_RESOURCE_REPORT SINGLE_THREADED STATE STATIC_PARSER STORE_FAILURES TARGET"
    " TARGET_PATH UPLOAD_TO_ARTIFACTS_INGEST_API USE_COLORS USE_COLORS_FILE USE_EXPERIMENTAL_PARSER"
    " USE_FAST_TEST_EDGES VERSION_CHECK WARN_ERROR WARN_ERROR_OPTIONS WRITE_JSON ";

/* What acts on dbt's process, its session or its run though no template reads it. The C library and the drivers take
 * theirs from the process, which the two sides of a replay share. */
static const char AMBIENT[] =
    "TZ TZDIR LANG LC_ALL LC_COLLATE LC_CTYPE LC_NUMERIC LC_TIME PGTZ PGDATESTYLE PGOPTIONS PGCLIENTENCODING PGDATABASE"
    " PGHOST PGHOSTADDR PGPORT PGUSER PGSERVICE PGSERVICEFILE ODBCINI ODBCSYSINI DBT_TARGET DBT_PROFILE"
    " DBT_PROFILES_DIR DBT_FULL_REFRESH DBT_EMPTY DBT_SAMPLE DBT_EVENT_TIME_START DBT_EVENT_TIME_END";

/* Like the environment that they describe, these last as long as the process. */
static Arena memory;
static bool has_looked;
static const char *loaded_path;
static Strings loaded_names;

static const char *from_shell(const char *name)
{
    return strings_contain(loaded_names, name) ? NULL : getenv(name);
}

/* The file is dbt's, and so does not choose batchproof's database or libraries. */
static bool is_taken(const char *name, const char *value)
{
    return value && !from_shell(name) && !text_starts_with(name, "BATCHPROOF_");
}

const char *environment_file_in(Arena *arena, const char *directory)
{
    const char *path = file_join(arena, directory, ".env");
    return file_exists(path) && !file_is_directory(path) ? path : NULL; /* a virtual environment may have that name */
}

const char *environment_find_file(Arena *arena, const char *directory, const char *top)
{
    const char *last = top ? file_absolute(arena, top) : "/";
    for (;; directory = file_join(arena, directory, "..")) {
        const char *path = environment_file_in(arena, directory);
        if (path) {
            return path;
        }
        const char *absolute = file_absolute(arena, directory);
        if (!absolute || text_equal(absolute, last) || text_equal(absolute, "/")) {
            return NULL;
        }
    }
}

static bool read_file(Arena *arena, const char *path, Dotenv *out, Error *err)
{
    const char *text = NULL;
    if (!file_read(arena, path, &text, err)) {
        return error_wrap(err, "dbt 1.12 takes variables from .env");
    }
    *out = dotenv_parse(arena, text, from_shell);
    return true;
}

static bool is_switched_off(Arena *arena)
{
    const char *value = getenv("PYTHON_DOTENV_DISABLED");
    return value && strings_contain_folded(strings_split(arena, "1 true t yes y", ' '), value);
}

bool environment_load(Arena *arena, bool here_only, const char **path, Strings *notes, Error *err)
{
    Dotenv dotenv = {0};
    if (!has_looked && !is_switched_off(arena)) {
        loaded_path = environment_find_file(&memory, ".", here_only ? "." : NULL);
        if (loaded_path && !read_file(arena, loaded_path, &dotenv, err)) {
            return false;
        }
    }
    has_looked = true;
    *path = loaded_path;
    Strings names = json_keys(arena, dotenv.values);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = json_text(dotenv.values, names.items[i]);
        if (is_taken(names.items[i], value) && setenv(names.items[i], value, 0) == 0) {
            LIST_PUSH(&memory, &loaded_names, arena_strdup(&memory, names.items[i]));
        }
    }
    secret_remember_environment();
    if (dotenv.bad_lines.count) {
        strings_addf(arena, notes, "As in dbt, %s of %s that cannot be read as NAME=value had no effect: %s.",
                     text_count(arena, (int64_t)dotenv.bad_lines.count, "line"), loaded_path,
                     strings_join(arena, dotenv.bad_lines, ", "));
    }
    return true;
}

const char *environment_loaded_file(void)
{
    return loaded_path;
}

Strings environment_of_shell(Arena *arena)
{
    Strings entries = {0};
    for (char **entry = environ; *entry; entry++) {
        if (from_shell(arena_strndup(arena, *entry, strcspn(*entry, "=")))) {
            LIST_PUSH(arena, &entries, *entry);
        }
    }
    return entries;
}

bool environment_with_file(Arena *arena, const char *path, const json_t **out, Error *err)
{
    Dotenv dotenv = {0};
    json_t *differences = json_adopt(arena, json_object());
    *out = differences;
    if (is_switched_off(arena)) {
        return true;
    }
    if (path && !read_file(arena, path, &dotenv, err)) {
        return false;
    }
    for (size_t i = 0; i < loaded_names.count; i++) {
        json_object_set_new_nocheck(differences, loaded_names.items[i], json_null());
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (dotenv.values, name, value) {
        if (is_taken(name, json_string_value(value))) {
            json_object_set_nocheck(differences, name, value);
        }
    }
    return true;
}

static const char *look_up(const json_t *differences, const char *prefix, const char *name)
{
    Arena scratch = {0};
    const char *whole = arena_printf(&scratch, "%s%s", prefix, name);
    const json_t *differing = json_object_get(differences, whole);
    const char *value = differing ? json_string_value(differing) : getenv(whole);
    arena_release(&scratch);
    return value;
}

/* TARGET for DBT_TARGET and DBT_ENGINE_TARGET; NULL for a variable that is no option. */
static const char *option_named(const char *variable)
{
    const char *prefix = text_starts_with(variable, NEW_PREFIX) ? NEW_PREFIX : OLD_PREFIX;
    const char *name = text_starts_with(variable, prefix) ? variable + strlen(prefix) : "";
    for (const char *at = OPTIONS; *name && *name != ' ' && (at = strstr(at, name)); at++) {
        if (at[-1] == ' ' && at[strlen(name)] == ' ') {
            return name;
        }
    }
    return NULL;
}

const char *environment_get(const json_t *differences, const char *name)
{
    const char *option = option_named(name);
    if (!option) {
        return look_up(differences, "", name);
    }
    const char *value = look_up(differences, NEW_PREFIX, option);
    return value ? value : look_up(differences, OLD_PREFIX, option);
}

Strings environment_ambient_changes(Arena *arena, const json_t *differences)
{
    Strings names = strings_split(arena, AMBIENT, ' ');
    Strings changed = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (!text_equal(environment_get(differences, names.items[i]), environment_get(NULL, names.items[i]))) {
            LIST_PUSH(arena, &changed, names.items[i]);
        }
    }
    return changed;
}

const char *environment_option(const char *flag, const char *name)
{
    const char *values[] = {flag, look_up(NULL, NEW_PREFIX, name), look_up(NULL, OLD_PREFIX, name)};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (values[i] && *values[i]) {
            return values[i];
        }
    }
    return NULL;
}

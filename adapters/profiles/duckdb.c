/* A profile of dbt-duckdb. The session is set up in dbt's order: extensions, secrets, attachments, settings. */
#include "adapters/profiles/connection.h"
#include "base/file.h"
#include "base/secret.h"

#include <stdlib.h>
#include <string.h>

#define IN_MEMORY ":memory:"

static const char NAME_BYTES[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

static Sql sql_of(const Connection *connection)
{
    return (Sql){connection->arena, connection->dialect};
}

/* ---- Paths ---- */

/* Of "md:" or "s3:"; 0 where there is none. */
static size_t scheme_length(const char *path)
{
    size_t length = strspn(path, NAME_BYTES);
    return length && path[length] == ':' ? length + 1 : 0;
}

static bool is_motherduck(const char *path)
{
    return text_starts_with(path, "md:") || text_starts_with(path, "motherduck:");
}

static const char *database_at(Arena *arena, const char *path)
{
    if (!path || text_starts_with(path, IN_MEMORY)) {
        return "memory";
    }
    const char *rest = path + scheme_length(path);
    rest = arena_strndup(arena, rest, strcspn(rest, "?"));
    const char *name = strrchr(rest, '/') ? strrchr(rest, '/') + 1 : rest + scheme_length(rest);
    name += strspn(name, ".");
    return !*name && is_motherduck(path) ? "my_db" : arena_strndup(arena, name, strcspn(name, "."));
}

const char *duckdb_session_database(Arena *arena, const json_t *output)
{
    return database_at(arena, json_text(output, "path"));
}

/* The schemes, such as "ducklake:sqlite:", after which a file's path follows. */
static size_t file_start(const char *path)
{
    size_t start = text_starts_with(path, "ducklake:") ? scheme_length(path) : 0;
    bool of_file = text_starts_with(path + start, "sqlite:") || text_starts_with(path + start, "duckdb:");
    return start + (of_file ? scheme_length(path + start) : 0);
}

/* As it opens from the working directory; NULL where the path is no file's. */
static const char *file_at(const Connection *connection, const char *path)
{
    const char *file = path + file_start(path);
    const char *home = getenv("HOME");
    if (!*file || scheme_length(file) || text_starts_with(file, IN_MEMORY)) {
        return NULL;
    }
    return home && text_starts_with(file, "~/") ? file_join(connection->arena, home, file + 2)
                                                : file_join(connection->arena, connection->directory, file);
}

static const char *with_file(Arena *arena, const char *path, const char *file)
{
    return file ? arena_printf(arena, "%.*s%s", (int)file_start(path), path, file) : path;
}

/* ---- Values ---- */

static const char *text_of(Sql sql, const json_t *value)
{
    const char *text = json_scalar(sql.arena, value);
    return sql_string(sql, text ? text : "");
}

/* Text, a list or a map. */
static const char *literal(Sql sql, const json_t *value)
{
    Strings keys = json_keys(sql.arena, value);
    Strings items = {0};
    for (size_t i = 0; i < keys.count; i++) {
        strings_addf(sql.arena, &items, "%s: %s", sql_string(sql, keys.items[i]),
                     text_of(sql, json_object_get(value, keys.items[i])));
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        LIST_PUSH(sql.arena, &items, text_of(sql, json_array_get(value, i)));
    }
    const char *joined = strings_join(sql.arena, items, ", ");
    return json_is_object(value)  ? arena_printf(sql.arena, "map {%s}", joined)
           : json_is_array(value) ? arena_printf(sql.arena, "[%s]", joined)
                                  : text_of(sql, value);
}

/* dbt pastes names into its SQL as they stand, so a profile may have them in quotes. */
static const char *unquoted(Arena *arena, const char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("'\"", text[0]) || text[length - 1] != text[0]) {
        return text;
    }
    return text_replace(arena, arena_strndup(arena, text + 1, length - 2), (char[]){text[0], text[0], 0},
                        (char[]){text[0], 0});
}

static const char *name_of(Sql sql, const char *written)
{
    return sql_name(sql, unquoted(sql.arena, written));
}

/* ---- Secrets ---- */

static void remember_values(Arena *arena, json_t *value)
{
    const char *key = NULL;
    json_t *item = NULL;
    json_object_foreach (value, key, item) {
        remember_values(arena, item);
    }
    Strings texts = json_is_boolean(value) ? (Strings){0} : json_strings(arena, value);
    for (size_t i = 0; i < texts.count; i++) {
        secret_remember(texts.items[i]);
    }
}

/* Each extension has parameters of its own, so any that is not known to be harmless counts as a credential. */
static bool is_harmless(Arena *arena, const char *parameter)
{
    static const char HARMLESS[] = "type provider scope region endpoint url_style use_ssl chain profile host port "
                                   "database dbname user account_name metadata_path data_path";
    return strings_contain_folded(strings_split(arena, HARMLESS, ' '), parameter);
}

/* It is never `persistent`: that would write it to the home directory. */
static bool add_secret(Connection *connection, json_t *secret, size_t number, Error *err)
{
    Sql sql = sql_of(connection);
    const char *name = json_text(secret, "name");
    Strings parameters = {0};
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_text(secret, "type")) {
        return error_set(err, ERROR_INPUT, "entry %zu of its `secrets` has no `type`", number);
    }
    json_object_foreach (secret, key, value) {
        if (json_is_null(value) || text_equal(key, "name") || text_equal(key, "persistent")) {
            continue;
        }
        if (!is_harmless(sql.arena, key)) {
            remember_values(sql.arena, value);
        }
        strings_addf(sql.arena, &parameters, "%s %s", sql_name(sql, key), literal(sql, value));
    }
    strings_addf(sql.arena, &connection->setup, "create or replace temporary secret %s (%s)",
                 name_of(sql, name ? name : arena_printf(sql.arena, "_dbt_secret_%zu", number)),
                 strings_join(sql.arena, parameters, ", "));
    return true;
}

static bool add_secrets(Connection *connection, Error *err)
{
    json_t *secrets = json_adopt(connection->arena, json_array());
    json_array_extend(secrets, json_object_get(connection->output, "secrets"));
    if (text_equal(connection_field(connection, "use_credential_provider"), "aws")) {
        json_array_append_new(secrets, json_pack("{ss ss}", "type", "s3", "provider", "credential_chain"));
    }
    for (size_t i = 0; i < json_array_size(secrets); i++) {
        if (!add_secret(connection, json_array_get(secrets, i), i + 1, err)) {
            return false;
        }
    }
    return true;
}

/* ---- Attachments ---- */

static const char *attach_options(Sql sql, json_t *options)
{
    Strings written = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (options, key, value) {
        const char *text = json_scalar(sql.arena, value);
        if (json_is_null(value) || (json_is_false(value) && text_equal_folded(key, "read_only"))) {
            continue;
        }
        strings_addf(sql.arena, &written, "%s %s", sql_name(sql, key),
                     json_is_string(value) ? sql_string(sql, unquoted(sql.arena, text))
                     : text                ? text
                                           : literal(sql, value));
    }
    return written.count ? arena_printf(sql.arena, " (%s)", strings_join(sql.arena, written, ", ")) : "";
}

/* For any other type, the path is a connection string. */
static bool type_has_files(Arena *arena, const char *type)
{
    return !type || strings_contain_folded(strings_split(arena, "duckdb sqlite ducklake", ' '), type);
}

static bool attach(Connection *connection, json_t *attachment, Error *err)
{
    static const char *const OWN_FIELDS[] = {"type", "secret", "read_only"};
    Sql sql = sql_of(connection);
    const char *path = json_text(attachment, "path");
    const char *alias = json_text(attachment, "alias");
    json_t *options = json_adopt(sql.arena, json_object());
    if (!path) {
        return error_set(err, ERROR_INPUT, "an entry of its `attach` has no `path`");
    }
    for (size_t i = 0; i < COUNT_OF(OWN_FIELDS); i++) {
        json_t *value = json_object_get(attachment, OWN_FIELDS[i]);
        json_object_set(options, OWN_FIELDS[i], json_is_false(value) || json_is_null(value) ? NULL : value);
    }
    json_object_update_missing(options, json_object_get(attachment, "options"));
    const char *file = type_has_files(sql.arena, json_text(options, "type")) ? file_at(connection, path) : NULL;
    if (file && !file_exists(file)) { /* DuckDB would create it */
        strings_addf(sql.arena, &connection->unapplied,
                     "The profile attaches %s, which does not exist, and so was left out.",
                     secret_strip_url(sql.arena, file));
        return true;
    }
    path = is_motherduck(path) ? arena_strndup(sql.arena, path, strcspn(path, "?")) : with_file(sql.arena, path, file);
    strings_addf(sql.arena, &connection->setup, "attach if not exists %s%s%s%s", sql_string(sql, path),
                 alias ? " as " : "", alias ? name_of(sql, alias) : "", attach_options(sql, options));
    /* Scratch tables in memory could not be kept. */
    const char *name = alias ? alias : database_at(sql.arena, path);
    if (file && !file_start(path) && !json_text(options, "type") &&
        !json_is_true(json_object_get(options, "read_only")) &&
        text_equal(name, connection_field(connection, "database")) &&
        text_equal(duckdb_session_database(sql.arena, connection->output), "memory")) {
        connection->database = name;
    }
    return true;
}

/* ---- Settings ---- */

/* MotherDuck takes its own only at the start. dbt finds them in each of these places, and the later wins. */
static void add_motherduck_settings(Connection *connection, json_t *startup, json_t *settings)
{
    static const char *const NAMES[] = {"motherduck_token", "motherduck_attach_mode", "motherduck_saas_mode"};
    Arena *arena = connection->arena;
    json_t *found = json_adopt(arena, json_object());
    const json_t *attachments = json_object_get(connection->output, "attach");
    for (size_t i = 0; i < json_array_size(attachments); i++) {
        const char *path = json_text(json_array_get(attachments, i), "path");
        const char *query = path && is_motherduck(path) ? strchr(path, '?') : NULL;
        Strings pairs = strings_split(arena, query ? query + 1 : "", '&');
        for (size_t k = 0; k < pairs.count; k++) {
            const char *equals = strchr(pairs.items[k], '=');
            if (equals) {
                json_object_setn_new(found, pairs.items[k], (size_t)(equals - pairs.items[k]), json_string(equals + 1));
            }
        }
    }
    const json_t *plugins = json_object_get(connection->output, "plugins");
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        if (text_equal(json_text(json_array_get(plugins, i), "module"), "motherduck")) {
            json_object_update(found, json_object_get(json_array_get(plugins, i), "config"));
        }
    }
    json_object_update(found, settings);
    json_object_set(found, NAMES[0], json_object_get(connection->output, NAMES[0]));
    Strings keys = json_keys(arena, found);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        for (size_t k = 0; k < keys.count; k++) {
            if (text_equal_folded(keys.items[k], NAMES[i]) ||
                text_equal_folded(keys.items[k], strchr(NAMES[i], '_') + 1)) {
                json_object_set(startup, NAMES[i], json_object_get(found, keys.items[k]));
                json_object_del(settings, keys.items[k]);
            }
        }
    }
}

static bool uses_motherduck(const Connection *connection, const char *path)
{
    const json_t *attachments = json_object_get(connection->output, "attach");
    bool uses = is_motherduck(path);
    for (size_t i = 0; i < json_array_size(attachments); i++) {
        const char *attached = json_text(json_array_get(attachments, i), "path");
        uses |= attached && is_motherduck(attached);
    }
    return uses;
}

static json_t *copy_of_field(const Connection *connection, const char *field)
{
    json_t *copy = json_adopt(connection->arena, json_object());
    json_object_update(copy, json_object_get(connection->output, field));
    return copy;
}

static void add_settings(Connection *connection, json_t *settings, bool at_start)
{
    Sql sql = sql_of(connection);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, name, value) {
        const char *text = json_is_array(value) ? literal(sql, value) : json_scalar(sql.arena, value);
        if (text && at_start) {
            strings_addf(sql.arena, &connection->startup, "%s=%s", name, text);
        } else if (text) {
            strings_addf(sql.arena, &connection->setup, "set %s = %s", sql_name(sql, name), sql_string(sql, text));
        }
    }
}

static void load_extensions(Connection *connection)
{
    const json_t *extensions = json_object_get(connection->output, "extensions");
    for (size_t i = 0; i < json_array_size(extensions); i++) {
        const json_t *extension = json_array_get(extensions, i);
        const char *name = json_is_object(extension) ? json_text(extension, "name") : json_string_value(extension);
        if (name) {
            strings_addf(connection->arena, &connection->setup, "load %s", sql_name(sql_of(connection), name));
        }
    }
}

static void skip_what_needs_python(Connection *connection)
{
    const json_t *plugins = json_object_get(connection->output, "plugins");
    if (json_array_size(plugins) != 1 || !text_equal(json_text(json_array_get(plugins, 0), "module"), "motherduck")) {
        connection_skip(connection, "plugins",
                        "they are Python, so their functions and the sources that they load are missing");
    }
    connection_skip(connection, "filesystems", "they are Python's fsspec, so DuckDB's own extensions read the files");
    connection_skip(connection, "remote", "the database at `path` is opened on this machine");
}

bool connect_duckdb(Connection *connection, Error *err)
{
    const char *path = connection_field(connection, "path") ? connection_field(connection, "path") : IN_MEMORY;
    json_t *startup = copy_of_field(connection, "config_options");
    json_t *settings = copy_of_field(connection, "settings");
    text_addf(&connection->url, "duckdb:%s", with_file(connection->arena, path, file_at(connection, path)));
    if (uses_motherduck(connection, path)) {
        add_motherduck_settings(connection, startup, settings);
    }
    add_settings(connection, startup, true);
    load_extensions(connection);
    if (!add_secrets(connection, err)) {
        return false;
    }
    const json_t *attachments = json_object_get(connection->output, "attach");
    for (size_t i = 0; i < json_array_size(attachments); i++) {
        if (!attach(connection, json_array_get(attachments, i), err)) {
            return false;
        }
    }
    add_settings(connection, settings, false);
    skip_what_needs_python(connection);
    return true;
}

#include "adapters/driver.h"
#include "adapters/drivers/duckdb_library.h"
#include "base/file.h"
#include "base/secret.h"

#include <string.h>

typedef struct {
    DuckLibrary library;
    void *database;
    void *connection;
} Duck;

static void close_connection(void *handle)
{
    Duck *duck = handle;
    duck->library.disconnect(&duck->connection);
    duck->library.close(&duck->database);
}

static bool is_motherduck(const char *path)
{
    return text_starts_with(path, "md:") || text_starts_with(path, "motherduck:");
}

/* md:shop?motherduck_token=... is shown as md:shop. */
static const char *without_parameters(Arena *arena, const char *path)
{
    const char *query = is_motherduck(path) ? strchr(path, '?') : NULL;
    Strings parameters = strings_split(arena, query ? query + 1 : "", '&');
    for (size_t i = 0; i < parameters.count; i++) {
        const char *token = strcasestr(parameters.items[i], "token=");
        secret_remember(token ? token + strlen("token=") : NULL);
    }
    return query ? arena_strndup(arena, path, (size_t)(query - path)) : path;
}

static bool configure(const Db *db, const DuckLibrary *library, void *config, const char *path, Error *err)
{
    if (!is_motherduck(path)) {
        /* A check downloads no code of its own accord. Installed extensions still load. */
        library->set_config(config, "autoinstall_known_extensions", "false");
    }
    for (size_t i = 0; i < db->options.startup.count; i++) {
        const char *setting = db->options.startup.items[i];
        const char *name = arena_strndup(db->arena, setting, strcspn(setting, "="));
        if (library->set_config(config, name, setting + strlen(name) + 1) != DUCK_SUCCESS) {
            error_set(err, ERROR_INPUT, "DuckDB refuses the value of %s in the profile's config_options", name);
            return error_hint(err, "Correct it in profiles.yml.");
        }
    }
    if (db->options.read_only && !text_starts_with(path, ":memory:")) {
        library->set_config(config, "access_mode", "READ_ONLY");
    }
    return true;
}

static bool open_database(const Db *db, Duck *duck, const char *path, Error *err)
{
    const DuckLibrary *library = &duck->library;
    void *config = NULL;
    char *reason = NULL;
    library->create_config(&config);
    if (!configure(db, library, config, path, err)) {
        library->destroy_config(&config);
        return false;
    }
    bool ok = library->open_ext(path, &duck->database, config, &reason) == DUCK_SUCCESS &&
              library->connect(duck->database, &duck->connection) == DUCK_SUCCESS;
    if (!ok && reason && strstr(reason, "Could not set lock")) {
        const char *holder = strstr(reason, "Conflicting lock is held in ");
        holder = holder ? holder + strlen("Conflicting lock is held in ") : "another process)";
        error_set(err, ERROR_CONNECTION, "%s is locked by %.*s", path,
                  (int)strcspn(holder, ")") + (strchr(holder, '(') != NULL), holder);
        error_hint(err,
                   "DuckDB lets one process at a time write to a file. Wait for dbt, or whatever has it open, to end.");
    } else if (!ok) {
        error_set(err, ERROR_CONNECTION, "cannot open %s: %s", db->label, reason ? reason : "DuckDB gave no reason");
    }
    library->free(reason);
    library->destroy_config(&config);
    return ok;
}

static bool exchange(Duck *duck, const char *statement, Result *result, Error *err);

/* dbt runs in the project's directory. */
static bool find_files_there(Db *db, Error *err)
{
    const char *directory = db->options.directory;
    Sql sql = db_sql(db, db->arena);
    return !directory || text_equal(directory, ".") ||
           exchange(db->handle, arena_printf(db->arena, "set file_search_path = %s", sql_string(sql, directory)), NULL,
                    err) ||
           err->kind == ERROR_SQL; /* the profile has locked the configuration */
}

static bool open_duckdb(Db *db, Error *err)
{
    const char *path = db_file_path(db);
    db->label = arena_printf(db->arena, "duckdb:%s", without_parameters(db->arena, path));
    if (!is_motherduck(path) && !text_starts_with(path, ":memory:") && !file_exists(path)) {
        return error_set(err, ERROR_CONNECTION, "there is no DuckDB database at %s", *path ? path : "an empty path");
    }
    Duck *duck = ARENA_NEW(db->arena, Duck);
    if (!duck_library_load(&duck->library, err)) {
        return false;
    }
    arena_defer(db->arena, close_connection, duck);
    db->handle = duck;
    db->dialect = &DUCKDB_DIALECT;
    return open_database(db, duck, path, err) && find_files_there(db, err);
}

/* The message ends with a line of the statement and a caret, which would show SQL that the user did not write. */
static bool fail(const char *message, Error *err)
{
    static const char *const NOT_THE_STATEMENT[] = {"IO Error", "Out of Memory", "FATAL",
                                                    "INTERNAL", "Connection",    "HTTP"};
    Arena arena = {0};
    ErrorKind kind = ERROR_SQL;
    for (size_t i = 0; i < COUNT_OF(NOT_THE_STATEMENT); i++) {
        kind = text_starts_with(message, NOT_THE_STATEMENT[i]) ? ERROR_CONNECTION : kind;
    }
    const char *excerpt = strstr(message, "\nLINE ");
    message = excerpt ? arena_strndup(&arena, message, (size_t)(excerpt - message)) : message;
    error_set(err, kind, "%s", strings_join(&arena, strings_split(&arena, message, '\n'), " "));
    if (strstr(message, "read-only mode")) {
        memcpy(err->sqlstate, SQLSTATE_READ_ONLY, sizeof(err->sqlstate));
    }
    arena_release(&arena);
    return false;
}

static bool add_chunk(const DuckLibrary *library, void *chunk, Result *result, Error *err)
{
    for (uint64_t row = 0; row < library->data_chunk_get_size(chunk); row++) {
        for (size_t column = 0; column < result->columns.count; column++) {
            void *vector = library->data_chunk_get_vector(chunk, column);
            DuckString *value = (DuckString *)library->vector_get_data(vector) + row;
            bool valid = library->validity_row_is_valid(library->vector_get_validity(vector), row);
            if (!result_add_cell(result, valid ? library->string_t_data(value) : NULL,
                                 valid ? library->string_t_length(*value) : 0, err)) {
                return false;
            }
        }
    }
    return true;
}

/* Reads a result whose columns are all text. Any other is that of a statement which only counts what it did. */
static bool read_text(const DuckLibrary *library, DuckResult *reply, Result *result, Error *err)
{
    uint64_t count = library->column_count(reply);
    for (uint64_t i = 0; i < count; i++) {
        if (library->column_type(reply, i) != DUCK_TYPE_VARCHAR) {
            return true;
        }
    }
    for (uint64_t i = result->columns.count; i < count; i++) {
        result_add_column(result, library->column_name(reply, i), "VARCHAR", KIND_TEXT);
    }
    if (count != result->columns.count) {
        return error_set(err, ERROR_SQL, "the columns of a query changed while it ran");
    }
    bool ok = true;
    for (void *chunk; ok && (chunk = library->fetch_chunk(*reply)); library->destroy_data_chunk(&chunk)) {
        ok = add_chunk(library, chunk, result, err);
    }
    return ok;
}

static bool exchange(Duck *duck, const char *statement, Result *result, Error *err)
{
    const DuckLibrary *library = &duck->library;
    DuckResult reply = {0};
    bool ok = library->query(duck->connection, statement, &reply) == DUCK_SUCCESS
                  ? !result || read_text(library, &reply, result, err)
                  : fail(library->result_error(&reply) ? library->result_error(&reply) : "FATAL: out of memory", err);
    library->destroy_result(&reply);
    return ok;
}

/* The C interface hands over each type in its own binary form, so DuckDB is asked for the types and then for text. */
static bool run_query(Duck *duck, Arena *arena, const char *query, Result *result, Error *err)
{
    Result described = {.arena = arena};
    if (!exchange(duck, arena_printf(arena, "describe from (%s\n)", query), &described, err)) {
        return false;
    }
    for (size_t i = 0; i < described.cells.count; i += described.columns.count) {
        const char *type = described.cells.items[i + 1];
        result_add_column(result, described.cells.items[i], type, dialect_kind(&DUCKDB_DIALECT, type));
    }
    return exchange(
        duck, arena_printf(arena, "select cast(columns(*) as varchar) from (%s\n) limit %d", query, DB_ROW_LIMIT + 1),
        result, err);
}

static bool run_duckdb(Db *db, const char *statement, Result *result, Error *err)
{
    if (!result) {
        return exchange(db->handle, statement, NULL, err);
    }
    Arena arena = {0};
    Tokens tokens = sql_code_tokens(&arena, &DUCKDB_DIALECT.lexicon, statement);
    bool ok = token_in(token_at(tokens, 0), "select with from values table ( show summarize pivot unpivot")
                  ? run_query(db->handle, &arena, statement, result, err)
                  : exchange(db->handle, statement, result, err);
    arena_release(&arena);
    return ok;
}

static void interrupt_duckdb(void *handle)
{
    Duck *duck = handle;
    duck->library.interrupt(duck->connection);
}

static bool find_duckdb(Arena *arena, const char *url, const char **out, Error *err)
{
    (void)url;
    DuckLibrary *library = ARENA_NEW(arena, DuckLibrary);
    if (!duck_library_load(library, err)) {
        return false;
    }
    *out = arena_printf(arena, "DuckDB %s, from %s", library->library_version(), library->path);
    return true;
}

const Driver DUCKDB_DRIVER = {
    .prefixes = "duckdb:",
    .find = find_duckdb,
    .open = open_duckdb,
    .run = run_duckdb,
    .interrupt = interrupt_duckdb,
};

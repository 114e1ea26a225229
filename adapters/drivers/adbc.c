/* ADBC, through a vendor's library. The URL is adbc:SCHEME://..., whose scheme names the driver, or a connection string
 * of `driver` and the driver's options. An option that starts with "statement." is set on each statement. */
#include "adapters/driver.h"
#include "adapters/drivers/adbc_library.h"
#include "adapters/drivers/connection_string.h"
#include "adapters/prelude.h"
#include "base/cancel.h"
#include "sql/statement.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOR_STATEMENTS "statement."

/* What one vendor's driver needs beyond the standard. */
typedef struct {
    const Dialect *dialect;
    const char *option;        /* turned off for each statement; or NULL */
    const char *billing_limit; /* the statement's option for bytes; or NULL */
    const char *time_limit;    /* for milliseconds, where cancelling only stops the waiting; or NULL */
    bool has_no_session;
    bool needs_row_for_columns;
    bool downloads_written; /* it takes the table that a statement wrote for the result, unless a query follows */
} Vendor;

static const Vendor VENDORS[] = {
    /* COPY takes only a plain query: no EXPLAIN or SHOW. */
    {&POSTGRES_DIALECT, .option = "adbc.postgresql.use_copy"},
    {&BIGQUERY_DIALECT, .billing_limit = "adbc.bigquery.sql.query.max_bytes_billed",
     .time_limit = "adbc.bigquery.sql.query.job_timeout", .has_no_session = true, .needs_row_for_columns = true,
     .downloads_written = true},
};

typedef struct {
    Arena arena; /* holds this too */
    AdbcLibrary library;
    ConnectionString string;
    AdbcHandle database;
    AdbcHandle connection;
    atomic_bool has_answered; /* until then, all of this belongs to the thread that connects */
    Error failure;
    Vendor vendor;
    pthread_mutex_t lock; /* so that a statement is not released while it is being cancelled */
    AdbcHandle *statement;
} Adbc;

static AdbcError no_error(void)
{
    return (AdbcError){.vendor_code = ADBC_WITH_DETAILS};
}

static const char *detail_of(Arena *arena, const Adbc *adbc, const AdbcError *error, const char *key)
{
    bool has_details = error->vendor_code == ADBC_WITH_DETAILS && adbc->library.detail_count;
    for (int i = 0; has_details && i < adbc->library.detail_count(error); i++) {
        AdbcDetail detail = adbc->library.detail(error, i);
        if (text_equal(detail.key, key)) {
            return arena_strndup(arena, detail.value, detail.length);
        }
    }
    return NULL;
}

/* PostgreSQL's driver repeats the whole statement and values of rows in its message, so the parts are taken instead. */
static bool explain(const Adbc *adbc, AdbcStatus status, const AdbcError *error, const char *statement, Error *err)
{
    Arena arena = {0};
    const char *message = detail_of(&arena, adbc, error, "PG_DIAG_MESSAGE_PRIMARY");
    const char *hint = detail_of(&arena, adbc, error, "PG_DIAG_MESSAGE_HINT");
    message = message ? message : error->message ? error->message : "the ADBC driver failed and gave no reason";
    message = *statement ? text_replace(&arena, message, arena_printf(&arena, " '%s'", statement), "") : message;
    error_set(err, ERROR_SQL, "%s", strings_join(&arena, strings_split(&arena, message, '\n'), " "));
    const char *vague = status == ADBC_UNAUTHENTICATED ? "28000" : "HY000";
    memcpy(err->sqlstate, *error->sqlstate ? error->sqlstate : vague, sizeof(error->sqlstate));
    err->position = postgres_byte_position(statement, detail_of(&arena, adbc, error, "PG_DIAG_STATEMENT_POSITION"));
    if (hint) {
        error_hint(err, "%s", hint);
    }
    arena_release(&arena);
    return false;
}

/* Whether a call went well. Leaves `error` ready for the next. */
static bool check(const Adbc *adbc, AdbcStatus status, AdbcError *error, const char *statement, Error *err)
{
    bool ok = status == ADBC_OK || explain(adbc, status, error, statement, err);
    if (error->release) {
        error->release(error);
    }
    *error = no_error();
    return ok;
}

/* ---- Results ---- */

static bool fail_stream(const Adbc *adbc, ArrowStream *stream, Error *err)
{
    AdbcStatus status = ADBC_OK;
    const AdbcError *full = adbc->library.stream_error ? adbc->library.stream_error(stream, &status) : NULL;
    return explain(adbc, status, full ? full : &(AdbcError){.message = (char *)stream->get_last_error(stream)}, "",
                   err);
}

static void add_column(const Db *db, const ArrowSchema *field, Result *result)
{
    /* PostgreSQL's numeric arrives as a string. */
    const char *type = arrow_metadata(result->arena, field, "POSTGRESQL:type");
    type = type ? type : arrow_metadata(result->arena, field, "ADBC:postgresql:typname");
    type = type ? type : arrow_sql_type(result->arena, field);
    result_add_column(result, field->name ? field->name : "", type,
                      db->dialect ? dialect_kind(db->dialect, type) : KIND_TEXT);
}

static bool add_cell(const Db *db, ArrowValue value, Result *result, Error *err)
{
    if (arrow_is_null(value)) {
        return result_add_cell(result, NULL, 0, err);
    }
    /* PostgreSQL's driver marks every instant as UTC, where dbt's gives the session's zone. */
    const char *zone = db->dialect && db->dialect->spelling->time.as_postgres ? db->time_zone : NULL;
    Arena arena = {0};
    Text cell = {.arena = &arena};
    bool ok = arrow_add_text(&cell, value, zone);
    if (!ok) {
        const Column *column = &result->columns.items[result->cells.count % result->columns.count];
        error_set(err, ERROR_INPUT, "column %s holds a value of type %s that ADBC cannot carry", column->name,
                  column->type);
        error_hint(err, "Cast it to text, or connect without ADBC.");
    }
    ok = ok && result_add_cell(result, text_string(&cell), cell.length, err);
    arena_release(&arena);
    return ok;
}

static bool read_batches(const Db *db, ArrowStream *stream, const ArrowSchema *schema, Result *result, Error *err)
{
    for (;;) {
        ArrowArray batch = {0};
        if (stream->get_next(stream, &batch) != 0) {
            return fail_stream(db->handle, stream, err);
        }
        if (!batch.release) {
            return true;
        }
        bool ok = true;
        for (int64_t row = 0; ok && result && row < batch.length; row++) {
            for (int64_t column = 0; ok && column < schema->child_count; column++) {
                ok = add_cell(db, arrow_field((ArrowValue){schema, &batch, row}, column), result, err);
            }
        }
        batch.release(&batch);
        if (!ok) {
            return false;
        }
    }
}

/* Reads to the end also where no rows are wanted, since an error may come there. Releases the stream. */
static bool read_stream(const Db *db, ArrowStream *stream, Result *result, Error *err)
{
    ArrowSchema schema = {0};
    bool ok = stream->get_schema(stream, &schema) == 0 || fail_stream(db->handle, stream, err);
    for (int64_t i = 0; ok && result && i < schema.child_count; i++) {
        add_column(db, schema.children[i], result);
    }
    ok = ok && read_batches(db, stream, &schema, result, err);
    if (schema.release) {
        schema.release(&schema);
    }
    stream->release(stream);
    return ok;
}

/* ---- Connecting ---- */

static void close_connection(void *handle)
{
    Adbc *adbc = handle;
    if (!adbc->has_answered) {
        return; /* the process is about to end */
    }
    if (adbc->connection.private_data) {
        adbc->library.connection_release(&adbc->connection, NULL);
    }
    if (adbc->database.private_data) {
        adbc->library.database_release(&adbc->database, NULL);
    }
    pthread_mutex_destroy(&adbc->lock);
    Arena arena = adbc->arena;
    arena_release(&arena);
}

static bool is_for_database(const char *key)
{
    return *key && !text_equal_folded(key, "driver") && !text_equal_folded(key, "entrypoint") &&
           !text_starts_with(key, FOR_STATEMENTS);
}

static void *sign_in(void *handle)
{
    Adbc *adbc = handle;
    const AdbcLibrary *library = &adbc->library;
    AdbcError error = no_error();
    AdbcStatus status = library->database_new(&adbc->database, &error);
    for (size_t i = 0; status == ADBC_OK && i < adbc->string.pairs.count; i++) {
        ConnectionPair pair = adbc->string.pairs.items[i];
        status =
            is_for_database(pair.key) ? library->database_set(&adbc->database, pair.key, pair.value, &error) : status;
    }
    status = status == ADBC_OK ? library->database_init(&adbc->database, &error) : status;
    status = status == ADBC_OK ? library->connection_new(&adbc->connection, &error) : status;
    status = status == ADBC_OK ? library->connection_init(&adbc->connection, &adbc->database, &error) : status;
    check(adbc, status, &error, "", &adbc->failure);
    adbc->has_answered = true;
    return NULL;
}

/* Signing in can take minutes and cannot be cancelled, so a thread does it that a signal leaves behind. */
static bool await_sign_in(const Db *db, Adbc *adbc, Error *err)
{
    pthread_t thread;
    adbc->has_answered = false;
    int status = pthread_create(&thread, NULL, sign_in, adbc);
    if (status != 0) {
        adbc->has_answered = true;
        return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(status));
    }
    while (!adbc->has_answered) {
        if (!db->ignores_signals && !cancel_check(err)) {
            pthread_detach(thread);
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    pthread_join(thread, NULL);
    if (adbc->failure.kind == ERROR_NONE) {
        return true;
    }
    *err = adbc->failure;
    err->kind = ERROR_CONNECTION;
    connection_string_mask(&adbc->string, err);
    return error_wrap(err, "cannot connect to %s", db->label);
}

static const char *as_connection_string(Arena *arena, const char *url)
{
    const char *text = url + strlen("adbc:");
    size_t first_word = strcspn(text, "=;:");
    if (text[first_word] == '=') {
        return text;
    }
    if (!text_starts_with(text + first_word, "://")) {
        /* A driver's name is shown, and a mistyped URL may hold a password. */
        bool is_url = text_starts_with(text, "//") || (text[first_word] == ':' && strchr(text, '@'));
        return is_url ? connection_string_pair(arena, "uri", text) : arena_printf(arena, "driver=%s", text);
    }
    const char *scheme = arena_strndup(arena, text, first_word);
    return arena_printf(arena, "driver=%s;%s", text_equal(scheme, "postgres") ? "postgresql" : scheme,
                        connection_string_pair(arena, "uri", text));
}

static bool load_library(Arena *arena, const ConnectionString *string, AdbcLibrary *out, Error *err)
{
    const char *driver = connection_string_value(string, "driver");
    if (!driver || !*driver) {
        error_set(err, ERROR_INPUT, "the adbc: URL names no driver");
        return error_hint(err, "Write adbc:postgresql://USER@HOST/DATABASE, or adbc:driver=NAME;OPTION=VALUE.");
    }
    return adbc_library_load(arena, driver, connection_string_value(string, "entrypoint"), out, err);
}

static const Dialect *detect_dialect(Db *db, Adbc *adbc)
{
    static const uint32_t QUESTION = ADBC_INFO_VENDOR_NAME;
    Result answer = {.arena = db->arena};
    ArrowStream stream = {0};
    Error unanswered;
    bool told = adbc->library.get_info &&
                adbc->library.get_info(&adbc->connection, &QUESTION, 1, &stream, NULL) == ADBC_OK &&
                read_stream(db, &stream, &answer, &unanswered);
    Rows rows = result_rows(answer);
    return told && rows_text(&rows, 0, 1) ? dialect_of_vendor(rows_text(&rows, 0, 1)) : NULL;
}

static bool open_adbc(Db *db, Error *err)
{
    Arena own = {0};
    Adbc *adbc = ARENA_NEW(&own, Adbc);
    adbc->arena = own;
    adbc->has_answered = true;
    pthread_mutex_init(&adbc->lock, NULL);
    arena_defer(db->arena, close_connection, adbc);
    adbc->string = connection_string_read(&adbc->arena, as_connection_string(db->arena, db->url));
    db->label = arena_printf(db->arena, "adbc:%s", adbc->string.label);
    if (!load_library(db->arena, &adbc->string, &adbc->library, err) || !await_sign_in(db, adbc, err)) {
        return false;
    }
    db->handle = adbc;
    db->dialect = detect_dialect(db, adbc);
    for (size_t i = 0; i < COUNT_OF(VENDORS); i++) {
        adbc->vendor = VENDORS[i].dialect == db->dialect ? VENDORS[i] : adbc->vendor;
    }
    db->has_no_session = adbc->vendor.has_no_session;
    db->needs_row_for_columns = adbc->vendor.needs_row_for_columns;
    return true;
}

/* ---- Statements ---- */

/* A driver of ADBC 1.0 takes only text. */
static AdbcStatus set_number(const AdbcLibrary *library, AdbcHandle *statement, const char *key, int64_t number,
                             AdbcError *error)
{
    char text[24];
    snprintf(text, sizeof(text), "%lld", (long long)number);
    return library->statement_set_integer ? library->statement_set_integer(statement, key, number, error)
                                          : library->statement_set(statement, key, text, error);
}

static AdbcStatus set_options(const Db *db, const Adbc *adbc, AdbcHandle *statement, AdbcError *error)
{
    const AdbcLibrary *library = &adbc->library;
    const Vendor *vendor = &adbc->vendor;
    AdbcStatus status = vendor->option ? library->statement_set(statement, vendor->option, "false", error) : ADBC_OK;
    for (size_t i = 0; status == ADBC_OK && i < adbc->string.pairs.count; i++) {
        ConnectionPair pair = adbc->string.pairs.items[i];
        int64_t number = 0;
        if (text_starts_with(pair.key, FOR_STATEMENTS)) {
            const char *key = pair.key + strlen(FOR_STATEMENTS);
            status = text_to_integer(pair.value, &number) ? set_number(library, statement, key, number, error)
                                                          : library->statement_set(statement, key, pair.value, error);
        }
    }
    if (status == ADBC_OK && vendor->billing_limit && db->options.most_billed) {
        status = set_number(library, statement, vendor->billing_limit, db->options.most_billed, error);
    }
    if (status == ADBC_OK && vendor->time_limit && db->options.timeout) {
        status = set_number(library, statement, vendor->time_limit, db->options.timeout / 1000 + 1, error);
    }
    return status;
}

static void publish(Adbc *adbc, AdbcHandle *statement)
{
    pthread_mutex_lock(&adbc->lock);
    adbc->statement = statement;
    pthread_mutex_unlock(&adbc->lock);
}

/* `stream` is NULL only for several statements at once. Without one, BigQuery's driver would not wait for the job. */
static bool submit(Db *db, const char *text, ArrowStream *stream, Result *result, Error *err)
{
    Adbc *adbc = db->handle;
    const AdbcLibrary *library = &adbc->library;
    AdbcHandle statement = {0};
    AdbcError error = no_error();
    if (!check(adbc, library->statement_new(&adbc->connection, &statement, &error), &error, "", err)) {
        err->kind = ERROR_CONNECTION;
        return false;
    }
    bool ok = check(adbc, set_options(db, adbc, &statement, &error), &error, "", err);
    if (!ok) {
        err->kind = ERROR_INPUT;
    }
    ok = ok && check(adbc, library->set_sql(&statement, text, &error), &error, text, err);
    publish(adbc, &statement);
    ok = ok && check(adbc, library->execute(&statement, stream, NULL, &error), &error, text, err) &&
         (!stream || read_stream(db, stream, result, err));
    publish(adbc, NULL);
    library->statement_release(&statement, NULL);
    return ok;
}

static bool run_adbc(Db *db, const char *text, Result *result, Error *err)
{
    const Adbc *adbc = db->handle;
    Arena arena = {0};
    Statements parts =
        adbc->vendor.downloads_written ? sql_statements(&arena, &db->dialect->lexicon, text) : (Statements){0};
    bool needs_query = parts.count && parts.items[parts.count - 1].kind != STATEMENT_READ;
    bool ok = submit(db, needs_query ? arena_printf(&arena, "%s" SCRIPT_BREAK "select 1 limit 0", text) : text,
                     &(ArrowStream){0}, result, err);
    arena_release(&arena);
    return ok;
}

static bool run_several(Db *db, const char *statements, Error *err)
{
    return submit(db, statements, NULL, NULL, err);
}

static void interrupt_adbc(void *handle)
{
    Adbc *adbc = handle;
    pthread_mutex_lock(&adbc->lock);
    if (adbc->statement && adbc->library.cancel) {
        adbc->library.cancel(adbc->statement, NULL);
    }
    pthread_mutex_unlock(&adbc->lock);
}

static bool find_adbc(Arena *arena, const char *url, const char **out, Error *err)
{
    ConnectionString string = connection_string_read(arena, as_connection_string(arena, url));
    AdbcLibrary library;
    if (!load_library(arena, &string, &library, err)) {
        return false;
    }
    *out = arena_printf(arena, "ADBC, through %s", library.path);
    return true;
}

const Driver ADBC_DRIVER = {
    .prefixes = "adbc:",
    .find = find_adbc,
    .open = open_adbc,
    .run = run_adbc,
    .run_all = run_several,
    .interrupt = interrupt_adbc,
    .blurs_types = true,
};

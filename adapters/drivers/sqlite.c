#include "adapters/driver.h"
#include "base/file.h"

#include <math.h>
#include <openssl/sha.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOCK_WAIT_MILLISECONDS = 5000
};

static bool read_epoch(double seconds, Instant *out)
{
    /* A date such as 20250301 becomes an integer in any column that is not declared as text. */
    if (seconds >= 19000101 && seconds <= 21991231 && seconds == floor(seconds)) {
        char digits[16];
        Error ignored;
        snprintf(digits, sizeof(digits), "%d", (int)seconds);
        if (instant_parse(digits, out, &ignored)) {
            return true;
        }
    }
    bool in_calendar = seconds >= -62135596800.0 && seconds < 253402300800.0;
    *out = in_calendar ? (int64_t)floor(seconds) * SECOND + llround((seconds - floor(seconds)) * 1e6) : 0;
    return in_calendar;
}

static bool read_time(sqlite3_value *value, Instant *out)
{
    int type = sqlite3_value_type(value);
    if (type != SQLITE_TEXT) {
        return (type == SQLITE_INTEGER || type == SQLITE_FLOAT) && read_epoch(sqlite3_value_double(value), out);
    }
    Error ignored;
    double seconds = 0;
    const char *text = (const char *)sqlite3_value_text(value);
    return text && (instant_parse(text, out, &ignored) ||
                    (text_to_real(text, &seconds) && seconds >= 1e8 && read_epoch(seconds, out)));
}

static bool field_within(const char *digits, int least, int most)
{
    int number = (digits[0] - '0') * 10 + digits[1] - '0';
    return number >= least && number <= most;
}

/* Whether it is spelled as normal_time would, and is a time in any month and year. */
static bool is_plainly_normal(sqlite3_value *value)
{
    static const char SHAPE[] = "9999-19-29 29:59:59";
    bool fits = sqlite3_value_type(value) == SQLITE_TEXT && sqlite3_value_bytes(value) == sizeof(SHAPE) - 1;
    const char *text = fits ? (const char *)sqlite3_value_text(value) : "";
    for (size_t i = 0; fits && SHAPE[i]; i++) {
        fits = SHAPE[i] > '0' && SHAPE[i] <= '9' ? text[i] >= '0' && text[i] <= SHAPE[i] : text[i] == SHAPE[i];
    }
    return fits && memcmp(text, "0001", 4) >= 0 && field_within(text + 5, 1, 12) && field_within(text + 8, 1, 28) &&
           field_within(text + 11, 0, 23);
}

static void normal_time(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    if (is_plainly_normal(values[0])) { /* Reading and formatting it would be most of a replay's time. */
        sqlite3_result_value(context, values[0]);
        return;
    }
    Instant instant = 0;
    if (!read_time(values[0], &instant)) {
        return;
    }
    Arena arena = {0};
    sqlite3_result_text(context, instant_plain(&arena, instant), -1, SQLITE_TRANSIENT); /* NOLINT(performance-*) */
    arena_release(&arena);
}

/* 32 bits, since SQLite fails a sum that overflows. */
static void checksum(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    const void *bytes = sqlite3_value_blob(values[0]);
    SHA256(bytes, (size_t)sqlite3_value_bytes(values[0]), digest);
    int32_t bits = 0;
    memcpy(&bits, digest, sizeof(bits));
    sqlite3_result_int(context, bits);
}

static int add_functions(sqlite3 *connection, char **message, const void *routines)
{
    (void)message;
    (void)routines;
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    int status = sqlite3_create_function(connection, SQLITE_TIME_FUNCTION, 1, flags, NULL, normal_time, NULL, NULL);
    return status ? status
                  : sqlite3_create_function(connection, SQLITE_CHECKSUM_FUNCTION, 1, flags, NULL, checksum, NULL, NULL);
}

void sqlite_add_functions(void)
{
    sqlite3_auto_extension((void (*)(void))add_functions);
}

static void close_connection(void *connection)
{
    sqlite3_close(connection);
}

static bool open_sqlite(Db *db, Error *err)
{
    const char *path = db_file_path(db);
    if (!text_equal(path, ":memory:") && !file_exists(path)) {
        return error_set(err, ERROR_CONNECTION, "there is no SQLite database at %s", *path ? path : "an empty path");
    }
    sqlite_add_functions();
    sqlite3 *connection = NULL;
    int status =
        sqlite3_open_v2(path, &connection, db->options.read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE, NULL);
    arena_defer(db->arena, close_connection, connection);
    if (status == SQLITE_OK) {
        sqlite3_busy_timeout(connection, LOCK_WAIT_MILLISECONDS);
        /* Otherwise a quoted column that does not exist is read as a string, the same on both sides. */
        sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
        status = sqlite3_exec(connection, "select count(*) from sqlite_master", NULL, NULL, NULL);
    }
    if (status != SQLITE_OK) {
        return error_set(err, ERROR_CONNECTION, "cannot open %s: %s", path, sqlite3_errmsg(connection));
    }
    db->handle = connection;
    db->label = arena_printf(db->arena, "sqlite:%s", path);
    db->dialect = &SQLITE_DIALECT;
    return true;
}

static bool fail(sqlite3 *connection, Error *err)
{
    int code = sqlite3_errcode(connection);
    bool refused = code == SQLITE_ERROR || code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH ||
                   code == SQLITE_READONLY || code == SQLITE_TOOBIG;
    error_set(err, refused ? ERROR_SQL : ERROR_CONNECTION, "%s", sqlite3_errmsg(connection));
#if SQLITE_VERSION_NUMBER >= 3038000
    int offset = sqlite3_error_offset(connection);
    err->position = offset < 0 ? 0 : (size_t)offset + 1;
#endif
    return false;
}

/* The shortest text that reads back as the same number. SQLite's own has 15 digits. */
static const char *real_text(Arena *arena, double value)
{
    const char *text = arena_printf(arena, "%.15g", value);
    for (int digits = 16; digits <= 17 && strtod(text, NULL) != value; digits++) {
        text = arena_printf(arena, "%.*g", digits, value);
    }
    return strpbrk(text, ".en") ? text : arena_printf(arena, "%s.0", text);
}

static const char *blob_text(Arena *arena, sqlite3_stmt *statement, int index)
{
    const unsigned char *bytes = sqlite3_column_blob(statement, index);
    Text text = {.arena = arena};
    text_add(&text, "\\x");
    for (int i = 0; i < sqlite3_column_bytes(statement, index); i++) {
        text_addf(&text, "%02x", bytes[i]);
    }
    return text_string(&text);
}

/* A column of integers and reals is of reals, and any other mixture is of text. */
static ColumnKind widen(ColumnKind seen, int type)
{
    static const ColumnKind KINDS[] = {[SQLITE_INTEGER] = KIND_INTEGER,
                                       [SQLITE_FLOAT] = KIND_FLOAT,
                                       [SQLITE_TEXT] = KIND_TEXT,
                                       [SQLITE_BLOB] = KIND_BINARY};
    if (type == SQLITE_NULL) {
        return seen;
    }
    ColumnKind kind = KINDS[type];
    if (seen == KIND_UNTYPED || seen == kind) {
        return kind;
    }
    bool numbers = (seen == KIND_INTEGER || seen == KIND_FLOAT) && (kind == KIND_INTEGER || kind == KIND_FLOAT);
    return numbers ? KIND_FLOAT : KIND_TEXT;
}

static bool add_row(sqlite3_stmt *statement, Result *result, Error *err)
{
    for (int i = 0; i < (int)result->columns.count; i++) {
        int type = sqlite3_column_type(statement, i);
        result->columns.items[i].kind = widen(result->columns.items[i].kind, type);
        const char *text = type == SQLITE_FLOAT  ? real_text(result->arena, sqlite3_column_double(statement, i))
                           : type == SQLITE_BLOB ? blob_text(result->arena, statement, i)
                                                 : (const char *)sqlite3_column_text(statement, i);
        if (!result_add_cell(result, text, text ? strlen(text) : 0, err)) {
            return false;
        }
    }
    return true;
}

static bool step_through(sqlite3 *connection, sqlite3_stmt *statement, Result *result, Error *err)
{
    int status = sqlite3_step(statement);
    for (int i = 0; result && i < sqlite3_column_count(statement); i++) {
        const char *type = sqlite3_column_decltype(statement, i);
        result_add_column(result, sqlite3_column_name(statement, i), type ? type : "", KIND_UNTYPED);
    }
    for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
        if (result && !add_row(statement, result, err)) {
            return false;
        }
    }
    return status == SQLITE_DONE || fail(connection, err);
}

static bool run_sqlite(Db *db, const char *text, Result *result, Error *err)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db->handle, text, -1, &statement, NULL) != SQLITE_OK) {
        return fail(db->handle, err);
    }
    bool ok = !statement || step_through(db->handle, statement, result, err);
    sqlite3_finalize(statement);
    return ok;
}

static void interrupt_sqlite(void *connection)
{
    sqlite3_interrupt(connection);
}

static bool find_sqlite(Arena *arena, const char *url, const char **out, Error *err)
{
    (void)url;
    (void)err;
    *out = arena_printf(arena, "SQLite %s", sqlite3_libversion());
    return true;
}

const Driver SQLITE_DRIVER = {
    .prefixes = "sqlite:",
    .find = find_sqlite,
    .open = open_sqlite,
    .run = run_sqlite,
    .interrupt = interrupt_sqlite,
};

/* unixODBC, by its narrow calls: the cloud warehouses' drivers speak UTF-8 through them. */
#include "adapters/drivers/odbc.h"

#include "adapters/driver.h"
#include "adapters/drivers/connection_string.h"
#include "base/file.h"
#include "base/zone.h"

#include <locale.h>
#include <pthread.h>
#include <sql.h>
#include <sqlext.h>
#include <stdio.h>
#include <string.h>

enum {
    LOGIN_SECONDS = 300, /* a warehouse may have to start, or a person to sign in */
    PIECE_BYTES = 8192,
};

typedef struct {
    SQLHENV environment;
    SQLHDBC connection;
    pthread_mutex_t lock; /* so that a statement is not freed while it is being cancelled */
    SQLHSTMT statement;
} Odbc;

#ifdef __APPLE__
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

/* ODBC passes a number where it declares a pointer. */
static SQLPOINTER number(uintptr_t value)
{
    return (SQLPOINTER)value; /* NOLINT(performance-no-int-to-ptr) */
}

/* Gives every diagnostic record, since the first is often only a summary. */
static bool fail(SQLSMALLINT handle_type, SQLHANDLE handle, Error *err)
{
    Arena arena = {0};
    Strings messages = {0};
    char first_state[sizeof(err->sqlstate)] = "";
    char state[sizeof(err->sqlstate)];
    char message[4096];
    SQLINTEGER native = 0;
    SQLSMALLINT length = 0;
    for (SQLSMALLINT record = 1; SQL_SUCCEEDED(SQLGetDiagRec(handle_type, handle, record, (SQLCHAR *)state, &native,
                                                             (SQLCHAR *)message, sizeof(message), &length));
         record++) {
        if (!*first_state || text_starts_with(first_state, "01")) { /* 01 is a warning */
            memcpy(first_state, state, sizeof(state));
        }
        /* As through libpq, PostgreSQL's detail is left out: it holds values of rows. */
        const char *detail = strstr(message, "\nDETAIL:");
        const char *text = arena_strndup(&arena, message, detail ? (size_t)(detail - message) : sizeof(message) - 1);
        LIST_PUSH(&arena, &messages, strings_join(&arena, strings_split(&arena, text, '\n'), " "));
    }
    error_set(err, messages.count ? ERROR_SQL : ERROR_CONNECTION, "%s",
              messages.count ? strings_join(&arena, messages, "; ") : "the ODBC driver failed and gave no reason");
    memcpy(err->sqlstate, first_state, sizeof(first_state));
    arena_release(&arena);
    return false;
}

static void close_connection(void *handle)
{
    Odbc *odbc = handle;
    if (odbc->connection) {
        SQLDisconnect(odbc->connection);
        SQLFreeHandle(SQL_HANDLE_DBC, odbc->connection);
    }
    if (odbc->environment) {
        SQLFreeHandle(SQL_HANDLE_ENV, odbc->environment);
    }
    pthread_mutex_destroy(&odbc->lock);
}

static const char *ask(Arena *arena, const Odbc *odbc, SQLUSMALLINT question)
{
    char answer[256] = "";
    SQLGetInfo(odbc->connection, question, answer, sizeof(answer), NULL);
    return arena_strdup(arena, answer);
}

static const Dialect *detect_dialect(Arena *arena, const Odbc *odbc)
{
    const Dialect *dialect = dialect_of_vendor(ask(arena, odbc, SQL_DBMS_NAME));
    /* PostgreSQL's driver reaches Redshift too, which gives its version as 8.0.2. */
    bool redshift = dialect == &POSTGRES_DIALECT && text_starts_with(ask(arena, odbc, SQL_DBMS_VER), "8.0.");
    return redshift ? &REDSHIFT_DIALECT : dialect;
}

/* A C program starts in the "C" locale, in which vendors' drivers turn each character outside ASCII into 0x1A. */
static void choose_utf8(void)
{
    setlocale(LC_CTYPE, UTF8_LOCALE);
}

static bool start_manager(SQLHENV *environment)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_utf8);
    return SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, environment)) &&
           SQL_SUCCEEDED(SQLSetEnvAttr(*environment, SQL_ATTR_ODBC_VERSION, number(SQL_OV_ODBC3), 0));
}

Strings odbc_drivers(Arena *arena)
{
    Strings names = {0};
    SQLHENV environment = SQL_NULL_HANDLE;
    char name[256];
    bool started = start_manager(&environment);
    while (started &&
           SQL_SUCCEEDED(SQLDrivers(environment, SQL_FETCH_NEXT, (SQLCHAR *)name, sizeof(name), NULL, NULL, 0, NULL))) {
        LIST_PUSH(arena, &names, arena_strdup(arena, name));
    }
    SQLFreeHandle(SQL_HANDLE_ENV, environment);
    return names;
}

static bool connect_to(const Odbc *odbc, const char *text, const ConnectionString *string, Error *err)
{
    if (SQL_SUCCEEDED(
            SQLDriverConnect(odbc->connection, NULL, (SQLCHAR *)text, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT))) {
        return true;
    }
    fail(SQL_HANDLE_DBC, odbc->connection, err);
    err->kind = ERROR_CONNECTION;
    if (text_starts_with(err->sqlstate, "IM") || strstr(err->message, "Can't open lib")) {
        error_hint(err, "`odbcinst -q -d` lists the drivers that are installed, and `odbcinst -q -s` the data sources. "
                        "For a profile, BATCHPROOF_ODBC_DRIVER chooses the driver by its name or its file.");
    }
    connection_string_mask(string, err);
    return error_wrap(err, "cannot connect to odbc:%s", string->label);
}

/* A bare name is that of a data source. */
static const char *as_connection_string(Arena *arena, const char *url)
{
    const char *text = url + strlen("odbc:");
    return strchr(text, '=') ? text : arena_printf(arena, "DSN=%s", text);
}

static bool open_odbc(Db *db, Error *err)
{
    const char *text = as_connection_string(db->arena, db->url);
    ConnectionString string = connection_string_read(db->arena, text);
    Odbc *odbc = ARENA_NEW(db->arena, Odbc);
    pthread_mutex_init(&odbc->lock, NULL);
    arena_defer(db->arena, close_connection, odbc);
    sqlite_add_functions(); /* SQLite's ODBC driver runs on the library that this process has loaded. */
    if (!start_manager(&odbc->environment) ||
        !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->connection))) {
        return error_set(err, ERROR_SYSTEM, "cannot start the ODBC driver manager");
    }
    SQLSetConnectAttr(odbc->connection, SQL_ATTR_LOGIN_TIMEOUT, number(LOGIN_SECONDS), 0);
    if (db->options.most_billed) { /* of two equal keys, the first counts */
        text = arena_printf(db->arena, "MaximumBytesBilled=%lld;%s", (long long)db->options.most_billed, text);
    }
    if (!connect_to(odbc, text, &string, err)) {
        return false;
    }
    /* PostgreSQL's driver sets savepoints of its own, and loses track of them where one request ends a transaction and
     * begins the next. This key turns them off. */
    if (strcasestr(ask(db->arena, odbc, SQL_DRIVER_NAME), "psqlodbc")) {
        SQLDisconnect(odbc->connection);
        if (!connect_to(odbc, arena_printf(db->arena, "%s%sProtocol=7.4-0", text, text_ends_with(text, ";") ? "" : ";"),
                        &string, err)) {
            return false;
        }
    }
    db->handle = odbc;
    db->label = arena_printf(db->arena, "odbc:%s", string.label);
    db->dialect = detect_dialect(db->arena, odbc);
    /* What a data source sets cannot be seen here. */
    db->has_no_session = db->dialect == &BIGQUERY_DIALECT && !connection_string_value(&string, "DSN") &&
                         !text_equal(connection_string_value(&string, "EnableSession"), "1");
    return true;
}

static const char *text_attribute(Arena *arena, SQLHSTMT statement, SQLUSMALLINT column, SQLUSMALLINT field)
{
    char text[2048] = "";
    SQLColAttribute(statement, column, field, text, sizeof(text), NULL, NULL);
    return arena_strdup(arena, text);
}

static long number_attribute(SQLHSTMT statement, SQLUSMALLINT column, SQLUSMALLINT field)
{
    SQLLEN value = 0;
    SQLColAttribute(statement, column, field, NULL, 0, NULL, &value);
    return value;
}

static void add_column(const Db *db, SQLHSTMT statement, SQLUSMALLINT column, Result *result)
{
    Arena *arena = result->arena;
    const char *type = text_attribute(arena, statement, column, SQL_DESC_TYPE_NAME);
    ColumnKind kind = dialect_kind(db->dialect, type);
    if (db->dialect == &REDSHIFT_DIALECT && !strchr(type, '(')) { /* whose defaults are no decimals and 256 bytes */
        if (kind == KIND_DECIMAL) {
            type = arena_printf(arena, "%s(%ld,%ld)", type, number_attribute(statement, column, SQL_DESC_PRECISION),
                                number_attribute(statement, column, SQL_DESC_SCALE));
        } else if (kind == KIND_TEXT && !text_equal_folded(type, "text")) {
            type = arena_printf(arena, "%s(%ld)", type, number_attribute(statement, column, SQL_DESC_LENGTH));
        }
    }
    if (kind == KIND_UNTYPED && !result->describes) {
        long given = number_attribute(statement, column, SQL_DESC_CONCISE_TYPE);
        kind = given == SQL_INTEGER || given == SQL_BIGINT ? KIND_INTEGER
               : given == SQL_DOUBLE                       ? KIND_FLOAT
                                                           : KIND_TEXT;
    }
    result_add_column(result, text_attribute(arena, statement, column, SQL_DESC_NAME), type, kind);
}

/* ODBC has no type for an instant, so drivers give its time in the session's zone. */
static void add_offset(const Db *db, Text *cell)
{
    Arena arena = {0};
    Error ignored;
    WrittenTime time;
    const char *zone = db->time_zone ? zone_find(&arena, db->time_zone) : NULL;
    if (zone && instant_read(text_string(cell), &time, &ignored) && !time.has_offset) {
        text_add(cell, offset_text(&arena, time.wall - zone_instant(zone, time.wall)));
    }
    arena_release(&arena);
}

/* A long value comes in pieces. */
static bool add_cell(const Db *db, SQLHSTMT statement, SQLUSMALLINT column, Text *cell, Result *result, Error *err)
{
    char piece[PIECE_BYTES];
    SQLLEN left = SQL_NO_TOTAL;
    cell->length = 0;
    while (left == SQL_NO_TOTAL || left >= PIECE_BYTES) {
        piece[0] = '\0';
        SQLRETURN status = SQLGetData(statement, column, SQL_C_CHAR, piece, sizeof(piece), &left);
        if (status == SQL_NO_DATA) {
            break;
        }
        if (!SQL_SUCCEEDED(status)) {
            return fail(SQL_HANDLE_STMT, statement, err);
        }
        if (left == SQL_NULL_DATA) {
            return result_add_cell(result, NULL, 0, err);
        }
        text_add(cell, piece);
    }
    ColumnKind kind = result->columns.items[column - 1].kind;
    if (kind == KIND_TIMESTAMP_ZONED) {
        add_offset(db, cell);
    } else if (kind == KIND_DATE && text_equal(text_string(cell), "0000-00-00")) {
        error_set(err, ERROR_INPUT, "a date is infinite, which ODBC cannot carry");
        return error_hint(err, "Connect by a postgresql:// URL instead.");
    }
    return result_add_cell(result, text_string(cell), cell->length, err);
}

static bool read_result(const Db *db, SQLHSTMT statement, Result *result, Error *err)
{
    SQLSMALLINT count = 0;
    if (!SQL_SUCCEEDED(SQLNumResultCols(statement, &count))) {
        return fail(SQL_HANDLE_STMT, statement, err);
    }
    for (SQLUSMALLINT column = 1; column <= count; column++) {
        add_column(db, statement, column, result);
    }
    Text cell = {.arena = result->arena};
    SQLRETURN status = SQL_NO_DATA;
    while (count > 0 && SQL_SUCCEEDED(status = SQLFetch(statement))) {
        for (SQLUSMALLINT column = 1; column <= count; column++) {
            if (!add_cell(db, statement, column, &cell, result, err)) {
                return false;
            }
        }
    }
    return status == SQL_NO_DATA || fail(SQL_HANDLE_STMT, statement, err);
}

static void publish(Odbc *odbc, SQLHSTMT statement)
{
    pthread_mutex_lock(&odbc->lock);
    odbc->statement = statement;
    pthread_mutex_unlock(&odbc->lock);
}

static bool run_odbc(Db *db, const char *text, Result *result, Error *err)
{
    Odbc *odbc = db->handle;
    SQLHSTMT statement = SQL_NULL_HANDLE;
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, odbc->connection, &statement))) {
        fail(SQL_HANDLE_DBC, odbc->connection, err);
        err->kind = ERROR_CONNECTION;
        return false;
    }
    /* Braces in a model are its own, and no ODBC escapes. */
    SQLSetStmtAttr(statement, SQL_ATTR_NOSCAN, number(SQL_NOSCAN_ON), 0);
    publish(odbc, statement);
    /* SQL_NO_DATA: an UPDATE or DELETE found no row. */
    SQLRETURN status = SQLExecDirect(statement, (SQLCHAR *)text, SQL_NTS);
    bool ok = status == SQL_NO_DATA || (SQL_SUCCEEDED(status) ? !result || read_result(db, statement, result, err)
                                                              : fail(SQL_HANDLE_STMT, statement, err));
    if (!ok && (text_equal(err->sqlstate, "07002") || strstr(err->message, "IPD isn't set"))) {
        error_hint(
            err, "ODBC takes a ? in SQL for a parameter. Write that operator as a function, or connect without ODBC.");
    }
    publish(odbc, SQL_NULL_HANDLE);
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
    return ok;
}

static void interrupt_odbc(void *handle)
{
    Odbc *odbc = handle;
    pthread_mutex_lock(&odbc->lock);
    if (odbc->statement) {
        SQLCancel(odbc->statement);
    }
    pthread_mutex_unlock(&odbc->lock);
}

static bool find_odbc(Arena *arena, const char *url, const char **out, Error *err)
{
    ConnectionString string = connection_string_read(arena, as_connection_string(arena, url));
    const char *driver = connection_string_value(&string, "Driver");
    Strings registered = odbc_drivers(arena);
    if (driver && !strings_contain_folded(registered, driver) && !file_exists(driver)) {
        error_set(err, ERROR_CONNECTION, "the ODBC driver %s is neither registered nor a file", driver);
        return error_hint(err, "These are registered: %s.",
                          registered.count ? strings_join(arena, registered, ", ") : "none");
    }
    *out = arena_printf(arena, "ODBC, through %s", driver ? driver : "the driver of the data source");
    return true;
}

const Driver ODBC_DRIVER = {
    .prefixes = "odbc:",
    .find = find_odbc,
    .open = open_odbc,
    .run = run_odbc,
    .interrupt = interrupt_odbc,
    .blurs_types = true,
};

/* libpq, which reaches Redshift too. */
#include "adapters/driver.h"
#include "adapters/meter.h"
#include "base/secret.h"
#include "base/thread.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __APPLE__
#define POLLRDHUP POLLHUP /* which is set there as soon as the other end closes */
#endif

enum {
    PATIENCE_SECONDS = 5,
    CLOSING_MILLISECONDS = 1000,
};

typedef struct {
    PGconn *connection;
    PGcancel *cancel;
    int socket;                    /* a duplicate, which stays this socket when libpq closes its own */
    _Atomic time_t interrupted_at; /* first, in this statement; or 0 */
} Postgres;

/* Built-in types have the same number everywhere. */
static const struct {
    Oid oid;
    ColumnKind kind;
    const char *name;
} TYPES[] = {
    {16, KIND_BOOLEAN, "boolean"},
    {17, KIND_BINARY, "bytea"},
    {19, KIND_TEXT, "name"},
    {20, KIND_INTEGER, "bigint"},
    {21, KIND_INTEGER, "smallint"},
    {23, KIND_INTEGER, "integer"},
    {25, KIND_TEXT, "text"},
    {114, KIND_JSON, "json"},
    {700, KIND_FLOAT, "real"},
    {701, KIND_FLOAT, "double precision"},
    {1042, KIND_TEXT, "character"},
    {1043, KIND_TEXT, "character varying"},
    {1082, KIND_DATE, "date"},
    {1114, KIND_TIMESTAMP, "timestamp without time zone"},
    {1184, KIND_TIMESTAMP_ZONED, "timestamp with time zone"},
    {1700, KIND_DECIMAL, "numeric"},
    {3802, KIND_JSON, "jsonb"},
};

static void close_connection(void *handle)
{
    Postgres *postgres = handle;
    PQfreeCancel(postgres->cancel);
    PQfinish(postgres->connection);
    if (postgres->socket >= 0) {
        /* The server closes its end only when the session no longer counts toward a connection limit. */
        char rest[256];
        struct pollfd end = {.fd = postgres->socket, .events = POLLIN};
        while (postgres->cancel && poll(&end, 1, CLOSING_MILLISECONDS) > 0 && read(end.fd, rest, sizeof(rest)) > 0) {
        }
        close(postgres->socket);
    }
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* libpq's messages run over several indented lines. */
static const char *one_line(Arena *arena, const char *message)
{
    return strings_join(arena, strings_split(arena, message, '\n'), " ");
}

/* libpq would take the rest of a password with a bare @ or / for the host or the database, and print it. */
static bool check_credentials(const char *url, Error *err)
{
    const char *rest = strstr(url, "://") + strlen("://");
    rest += strcspn(rest, "@/");
    if (*rest && rest[1 + strcspn(rest + 1, "@?")] == '@') {
        error_set(err, ERROR_INPUT, "cannot tell where the password in the PostgreSQL URL ends");
        return error_hint(err, "Inside a name or a password, write @ as %%40 and / as %%2F.");
    }
    return true;
}

static bool remember_passwords(const char *url, Error *err)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    if (!options) {
        /* libpq's reason quotes the URL. */
        error_set(err, ERROR_INPUT, "the PostgreSQL URL is malformed, or has a parameter that libpq does not know");
        return error_hint(err, "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE, with %% as %%25.");
    }
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        if (text_equal(option->dispchar, "*")) {
            secret_remember(option->val);
        }
    }
    PQconninfoFree(options);
    return true;
}

static bool with_state(const char *state, Error *err)
{
    snprintf(err->sqlstate, sizeof(err->sqlstate), "%s", state);
    return false;
}

/* libpq gives no SQLSTATE for a connection that is refused. */
static const char *refusal_state(const char *message)
{
    static const struct {
        const char *phrase;
        const char *state;
    } REFUSALS[] = {
        {"too many connections", SQLSTATE_TOO_MANY_CONNECTIONS},
        {"too many clients", SQLSTATE_TOO_MANY_CONNECTIONS},
        {"remaining connection slots", SQLSTATE_TOO_MANY_CONNECTIONS},
        {"no more connections allowed", SQLSTATE_TOO_MANY_CONNECTIONS}, /* PgBouncer's */
        {"the database system is", "57P03"},
        {"authentication failed", "28000"},
    };
    for (size_t i = 0; i < COUNT_OF(REFUSALS); i++) {
        if (strstr(message, REFUSALS[i].phrase)) {
            return REFUSALS[i].state;
        }
    }
    return "08001";
}

/* The wheel's libpq was built to look for a local server in /tmp alone, which is not where Linux systems put it. */
static const char *default_host(const char *url)
{
#ifdef BUNDLED_LIBRARIES
    bool chosen = getenv("PGHOST") || getenv("PGHOSTADDR") || getenv("PGSERVICE") || strstr(url, "service=") ||
                  strstr(url, "hostaddr=");
    return chosen ? NULL : "/var/run/postgresql,/tmp";
#else
    (void)url;
    return NULL;
#endif
}

static bool open_postgres(Db *db, Error *err)
{
    if (!check_credentials(db->options.url, err) || !remember_passwords(db->options.url, err)) {
        return false;
    }
    /* What stands before dbname is a default, which the URL overrides. */
    const char *wait = getenv("PGCONNECT_TIMEOUT");
    const char *const keys[] = {
        "host", "connect_timeout", "keepalives_idle", "dbname", "client_encoding", "fallback_application_name", NULL};
    const char *const values[] = {
        default_host(db->options.url), wait ? wait : "10", "60", db->options.url, "UTF8", "batchproof", NULL};
    Postgres *postgres = ARENA_NEW(db->arena, Postgres);
    PGconn *connection = postgres->connection = PQconnectdbParams(keys, values, true);
    postgres->socket = fcntl(PQsocket(connection), F_DUPFD_CLOEXEC, 0);
    arena_defer(db->arena, close_connection, postgres);
    if (PQstatus(connection) != CONNECTION_OK) {
        error_set(err, ERROR_CONNECTION, "cannot connect to PostgreSQL: %s",
                  one_line(db->arena, PQerrorMessage(connection)));
        return with_state(refusal_state(PQerrorMessage(connection)), err);
    }
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    postgres->cancel = PQgetCancel(connection);
    db->handle = postgres;
    db->label = arena_printf(db->arena, "postgresql://%s:%s/%s", PQhost(connection)[0] == '/' ? "" : PQhost(connection),
                             PQport(connection), PQdb(connection));
    /* Redshift gives its version as 8.0.2. */
    db->dialect = dialect_find(PQserverVersion(connection) / 100 == 800 ? "redshift" : "postgres");
    return true;
}

size_t postgres_byte_position(const char *statement, const char *position)
{
    size_t bytes = 0;
    for (long left = position ? strtol(position, NULL, 10) : 0; left > 1 && statement[bytes]; left--) {
        bytes += (size_t)PQmblenBounded(statement + bytes, pg_char_to_encoding("UTF8"));
    }
    return position ? bytes + 1 : 0;
}

static bool fail(PGconn *connection, const PGresult *reply, const char *statement, Error *err)
{
    const char *state = PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    if (!state) {
        const char *message = reply ? PQresultErrorMessage(reply) : PQerrorMessage(connection);
        error_set(err, ERROR_CONNECTION, "lost the connection to PostgreSQL: %.*s", (int)strcspn(message, "\n"),
                  message);
        return with_state(SQLSTATE_CONNECTION_LOST, err);
    }
    /* The detail is left out: it holds values of rows. */
    error_set(err, ERROR_SQL, "%s", PQresultErrorField(reply, PG_DIAG_MESSAGE_PRIMARY));
    with_state(state, err);
    err->position = postgres_byte_position(statement, PQresultErrorField(reply, PG_DIAG_STATEMENT_POSITION));
    const char *hint = PQresultErrorField(reply, PG_DIAG_MESSAGE_HINT);
    return hint ? error_hint(err, "%s", hint) : false;
}

static void add_columns(const PGresult *reply, Result *result, Strings *type_names)
{
    for (int i = 0; i < PQnfields(reply); i++) {
        size_t known = 0;
        while (known < COUNT_OF(TYPES) && TYPES[known].oid != PQftype(reply, i)) {
            known++;
        }
        bool found = known < COUNT_OF(TYPES);
        result_add_column(result, PQfname(reply, i), found ? TYPES[known].name : "",
                          found ? TYPES[known].kind : KIND_OTHER);
        if (result->describes) {
            strings_addf(result->arena, type_names, "format_type(%u, %d)", PQftype(reply, i), PQfmod(reply, i));
        }
    }
}

static bool add_row(const PGresult *reply, Result *result, Error *err)
{
    for (int i = 0; i < PQnfields(reply); i++) {
        const char *text = PQgetisnull(reply, 0, i) ? NULL : PQgetvalue(reply, 0, i);
        if (!result_add_cell(result, text, (size_t)PQgetlength(reply, 0, i), err)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    PGcancel *cancel;
    Flag sent;
} Cancelling;

static void *send_cancel(void *argument)
{
    Cancelling *cancelling = argument;
    char ignored[256];
    PQcancel(cancelling->cancel, ignored, sizeof(ignored));
    flag_raise(&cancelling->sent);
    return NULL;
}

/* PQcancel waits without end for a server that does not answer. It takes no lock and no memory, so it can be ended. */
static bool cancel_in_time(PGcancel *cancel)
{
    pthread_t thread;
    Cancelling cancelling = {.cancel = cancel};
    flag_init(&cancelling.sent);
    bool sent = false;
    if (thread_start(&thread, send_cancel, &cancelling) == 0) {
        sent = flag_wait(&cancelling.sent, PATIENCE_SECONDS * SECOND);
        if (!sent) {
            pthread_cancel(thread);
        }
        pthread_join(thread, NULL);
    }
    flag_destroy(&cancelling.sent);
    return sent;
}

static void hang_up_postgres(void *handle)
{
    shutdown(((Postgres *)handle)->socket, SHUT_RDWR);
}

/* A statement that will not stop loses its connection. */
static void interrupt_postgres(void *handle)
{
    Postgres *postgres = handle;
    time_t never = 0;
    atomic_compare_exchange_strong(&postgres->interrupted_at, &never, time(NULL));
    if (time(NULL) - postgres->interrupted_at > PATIENCE_SECONDS || !cancel_in_time(postgres->cancel)) {
        hang_up_postgres(postgres);
    }
}

/* Rows come one at a time, so that a huge result is refused before it fills the memory. */
static bool exchange(Postgres *postgres, const char *statement, Result *result, Strings *type_names, Error *err)
{
    PGconn *connection = postgres->connection;
    postgres->interrupted_at = 0;
    /* This form of the protocol takes one statement only. */
    if (!PQsendQueryParams(connection, statement, 0, NULL, NULL, NULL, NULL, 0)) {
        return fail(connection, NULL, statement, err);
    }
    PQsetSingleRowMode(connection);
    bool ok = true;
    for (PGresult *reply; (reply = PQgetResult(connection)); PQclear(reply)) {
        ExecStatusType status = PQresultStatus(reply);
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
            PQclear(reply);
            return error_set(err, ERROR_CONNECTION, "COPY to or from the client is not supported");
        }
        if (ok && (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)) {
            ok = fail(connection, reply, statement, err);
        }
        if (ok && result && !result->columns.count) {
            add_columns(reply, result, type_names);
        }
        if (ok && result && status == PGRES_SINGLE_TUPLE && !add_row(reply, result, err)) {
            ok = false;
            interrupt_postgres(postgres);
        }
    }
    return ok;
}

static bool run_postgres(Db *db, const char *statement, Result *result, Error *err)
{
    Strings type_names = {0};
    if (!exchange(db->handle, statement, result, &type_names, err)) {
        return false;
    }
    if (!result || !type_names.count) {
        return true;
    }
    Result types = {.arena = result->arena};
    const char *query = arena_printf(types.arena, "select %s", strings_join(types.arena, type_names, ", "));
    db_count_statement(db);
    if (!exchange(db->handle, query, &types, NULL, err)) {
        return false;
    }
    for (size_t i = 0; i < types.cells.count && i < result->columns.count; i++) {
        result->columns.items[i].type = types.cells.items[i];
        result->columns.items[i].kind = dialect_kind(db->dialect, types.cells.items[i]);
    }
    return true;
}

static bool run_all_postgres(Db *db, const char *statements, Error *err)
{
    Postgres *postgres = db->handle;
    postgres->interrupted_at = 0;
    PGresult *reply = PQexec(postgres->connection, statements);
    bool ok = PQresultStatus(reply) == PGRES_COMMAND_OK || fail(postgres->connection, reply, statements, err);
    PQclear(reply);
    return ok;
}

static bool is_alive_postgres(void *handle)
{
    const Postgres *postgres = handle;
    struct pollfd end = {.fd = postgres->socket, .events = POLLRDHUP};
    return PQstatus(postgres->connection) == CONNECTION_OK && poll(&end, 1, 0) <= 0;
}

static int64_t process_postgres(void *handle)
{
    return PQbackendPID(((Postgres *)handle)->connection);
}

/* Reads `-c name=value`, `-cname=value` and `--name=value`. A backslash keeps the next character in its word. */
static Strings startup_settings_postgres(Arena *arena, void *handle)
{
    Strings settings = {0};
    const char *before = "";
    for (const char *at = PQoptions(((Postgres *)handle)->connection); at && *at; at += strspn(at, " ")) {
        Text text = {.arena = arena};
        for (; *at && *at != ' '; at++) {
            at += *at == '\\' && at[1];
            text_add_char(&text, *at);
        }
        const char *word = text_string(&text);
        bool joined = text_starts_with(word, "-c") || text_starts_with(word, "--");
        const char *name = joined ? word + strlen("-c") : word;
        size_t length = strcspn(name, "=");
        if (name[length] && (joined || text_equal(before, "-c"))) {
            LIST_PUSH(arena, &settings, text_replace(arena, arena_strndup(arena, name, length), "-", "_"));
            LIST_PUSH(arena, &settings, name + length + 1);
        }
        before = word;
    }
    return settings;
}

static bool find_postgres(Arena *arena, const char *url, const char **out, Error *err)
{
    (void)url;
    (void)err;
    *out = arena_printf(arena, "libpq %d.%d", PQlibVersion() / 10000, PQlibVersion() % 10000);
    return true;
}

const Driver POSTGRES_DRIVER = {
    .prefixes = "postgresql:// postgres://",
    .find = find_postgres,
    .open = open_postgres,
    .run = run_postgres,
    .interrupt = interrupt_postgres,
    .first_pause = SECOND / 10,
    .run_all = run_all_postgres,
    .hang_up = hang_up_postgres,
    .is_alive = is_alive_postgres,
    .process = process_postgres,
    .startup_settings = startup_settings_postgres,
};

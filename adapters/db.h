/* One connection, whatever the driver. One thread uses it at a time. Statements commit one by one, but for db_begin.
 * Each watches for a signal and for the timeout, and is then cancelled on the server. A failure that passes is waited
 * out where a repeat cannot write twice, and a connection that is lost is replaced where nothing is lost with it. */
#ifndef ADAPTERS_DB_H
#define ADAPTERS_DB_H

#include "adapters/credential.h"
#include "adapters/dialect.h"

typedef struct Db Db;

typedef struct {
    const char *url;       /* postgresql://..., sqlite:PATH, duckdb:PATH, adbc:... or odbc:... */
    const char *dialect;   /* overrides what the driver detects; or NULL */
    int64_t timeout;       /* for each statement; 0 for none */
    bool read_only;        /* the engine itself refuses writes, where it can */
    bool withholds_values; /* see db_withhold_values */
    Strings setup;         /* statements that a dbt profile implies: its role, search path, attached files */
    Strings unapplied;     /* a sentence for each field of that profile that has no effect here */
    Strings startup;       /* NAME=VALUE: what that profile sets before an engine in this process starts */
    const char *directory; /* where such an engine finds the files that SQL names by a relative path; or NULL */
    struct Meter *meter;   /* see db_use_meter */
    int64_t most_billed;   /* bytes, by one statement; 0 for any. A driver that ignores it is refused. */
    const char *location;  /* of the data, on an engine whose schemas each lie in one; or NULL */
    const char *database;  /* of the data, where the session may be in another that only pays; or NULL */
    Credential credential; /* where the URL has a place for one */
    bool asks_user;        /* a person must answer each sign-in, so there is one connection */
} DbOptions;

/* The library that serves a URL, for a person to read. Fails where it is not installed. Does not connect. */
MUST_CHECK bool db_find_driver(Arena *arena, const char *url, const char **out, Error *err);
/* Remembers the URL's password as a secret. The connection closes with the arena. */
MUST_CHECK bool db_open(Arena *arena, const DbOptions *options, Db **out, Error *err);
/* A second connection like the first, for another thread, which is not waited for. *out is NULL where the engine gains
 * nothing by one, or the user would have to sign in again. */
MUST_CHECK bool db_open_another(Arena *arena, const Db *first, Db **out, Error *err);
/* The same, where it would only save time. NULL where there is none to be had, and through a pooler. */
Db *db_open_spare(Arena *arena, const Db *first);
/* Takes turns with `host` on its connection, which is replaced before either would meet what the other's user has set.
 * An engine in this process has only one session, and gives `host` itself. */
Db *db_open_guest(Arena *arena, Db *host);
/* Whether two threads can use the two at once. */
bool db_are_apart(const Db *one, const Db *other);

/* What each later connection runs first: one that replaces this, or is opened from it. Without a row it is refused. */
typedef struct {
    const char *query; /* NULL for none */
    const char *complaint;
} DbEntry;
void db_set_entry(Db *db, DbEntry entry);

/* Before a user's statement, which may change the session. Until db_release_session, a statement fails rather than run
 * in another. */
MUST_CHECK bool db_rely_on_session(Db *db, Error *err);
/* Whether the session that was relied on is still there, as far as is known. */
bool db_has_session(const Db *db);
void db_release_session(Db *db);
/* A setting that has been run, and that any other session gets too, until db_renew_session. */
void db_keep_setting(Db *db, const char *statement);
/* The next statement runs in a session that no user's statement has changed, where the engine has more than one. */
void db_renew_session(Db *db);

/* From now on no error quotes a row, here or on a connection that is opened like this one. */
void db_withhold_values(Db *db);
bool db_withholds_values(const Db *db);

const Dialect *db_dialect(const Db *db);
Sql db_sql(const Db *db, Arena *arena);
/* Where it is connected, without credentials. */
const char *db_label(const Db *db);
/* What marks each statement of this process in the warehouse's query history. */
const char *db_tag(void);
/* The session's database (NULL on SQLite), default schema and time zone, as they were on connecting. */
const char *db_database(const Db *db);
const char *db_schema(const Db *db);
const char *db_time_zone(const Db *db);

/* Values arrive as text, times in ISO form and booleans as true and false. */
typedef struct {
    Columns columns; /* on SQLite, of the kind that their values have */
    size_t count;
    const char **cells; /* row after row; NULL is NULL */
} Rows;

const char *rows_text(const Rows *rows, size_t row, size_t column);
/* NULL gives 0. */
int64_t rows_integer(const Rows *rows, size_t row, size_t column);
double rows_real(const Rows *rows, size_t row, size_t column);

enum {
    DB_ROW_LIMIT = 1000000
};

/* Each takes one statement, and refuses a second after a semicolon. */
MUST_CHECK bool db_execute(Db *db, const char *statement, Error *err);
/* A result of more than DB_ROW_LIMIT rows is an error. */
MUST_CHECK bool db_query(Db *db, Arena *arena, const char *statement, Rows *out, Error *err);
/* The first value of the first row. */
MUST_CHECK bool db_integer(Db *db, const char *statement, int64_t *out, Error *err);
/* What an engine says of a write in a read-only transaction. */
#define SQLSTATE_READ_ONLY "25006"
#define SQLSTATE_UNIQUE_VIOLATION "23505"
/* As db_query, for a user's SQL: in a read-only transaction where the engine has one. */
MUST_CHECK bool db_query_read_only(Db *db, Arena *arena, const char *statement, Rows *out, Error *err);

/* Until db_commit, statements share a transaction, where the engine can undo one of them alone. One that fails has no
 * effect, and the others stand. Elsewhere each still commits by itself. */
MUST_CHECK bool db_begin(Db *db, Error *err);
/* Does nothing where none is open. Works after a signal too. */
MUST_CHECK bool db_commit(Db *db, Error *err);

typedef struct {
    Strings tables;    /* the SQL of those that others may replace */
    bool wants_second; /* a connection that sees the same data, for another thread */
    /* Only reads, and may be called again to start afresh. `second` is NULL where there is none. */
    bool (*body)(void *context, Db *second, Error *err);
    void *context;
} SteadyRead;

/* Whether each query of a steady read sees the same data. */
bool db_has_snapshots(const Db *db);
/* Reads tables that dbt may be replacing, without keeping it waiting. */
MUST_CHECK bool db_read_steadily(Db *db, const SteadyRead *read, Error *err);

/* The columns of `from`, which is a relation's SQL or a query in parentheses. Reads no rows. */
MUST_CHECK bool db_columns(Db *db, Arena *arena, const char *from, Columns *out, Error *err);
/* Looks a table or view up. *found is its name as SQL here must write it, or has a NULL identifier where it does not
 * exist. On SQLite, a schema that is not attached means main. On PostgreSQL, nothing exists in another database. */
MUST_CHECK bool db_find(Db *db, Arena *arena, const Relation *relation, Relation *found, Error *err);
/* The schemas of the session's database that have a table of this name, in any letter case. None where the engine has
 * no such list. */
MUST_CHECK bool db_schemas_with(Db *db, Arena *arena, const char *table, Strings *out, Error *err);

#endif

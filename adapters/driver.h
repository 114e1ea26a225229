/* How to talk to an engine, for adapters/ alone. A driver knows nothing of SQL's meaning, timeouts or signals. */
#ifndef ADAPTERS_DRIVER_H
#define ADAPTERS_DRIVER_H

#include "adapters/db.h"
#include "adapters/meter.h"
#include "adapters/spelling.h"
#include "adapters/usage.h"
#include "adapters/watch.h"

/* A result as a driver collects it: first its columns, then its cells in order. */
typedef struct {
    Arena *arena;
    Columns columns;
    Strings cells;
    bool describes; /* the columns' types are wanted in full, and no rows */
} Result;

void result_add_column(Result *result, const char *name, const char *type, ColumnKind kind);
/* `text` is NULL for NULL. Fails past DB_ROW_LIMIT. */
MUST_CHECK bool result_add_cell(Result *result, const char *text, size_t length, Error *err);
Rows result_rows(Result result);

typedef struct {
    const char *prefixes; /* of its URLs, parted by spaces */
    /* Says which library serves the URL, or fails where none is installed. Does not connect. */
    bool (*find)(Arena *arena, const char *url, const char **out, Error *err);
    /* Sets the connection's handle, label and dialect, and ties the handle to its arena. The dialect stays NULL where
     * it cannot be told. */
    bool (*open)(Db *db, Error *err);
    /* `result` is NULL where rows are not wanted. */
    bool (*run)(Db *db, const char *statement, Result *result, Error *err);
    /* Makes `run` fail soon. Called from another thread, again and again until it has. */
    void (*interrupt)(void *handle);
    bool blurs_types;    /* it names the nearest type that its own interface has */
    int64_t first_pause; /* before a statement is repeated; 0 for a second */

    /* The rest are optional. */
    /* Statements of batchproof's own, parted by semicolons, in one request. Else `run` takes them. */
    bool (*run_all)(Db *db, const char *statements, Error *err);
    /* As `interrupt`, but gives the connection up at once. */
    void (*hang_up)(void *handle);
    /* False where the other end is known to have closed it. Sends nothing. */
    bool (*is_alive)(void *handle);
    /* The server's process, as the other end named it on connecting. */
    int64_t (*process)(void *handle);
    /* Names and values, in turn, that it asked for on connecting. */
    Strings (*startup_settings)(Arena *arena, void *handle);
} Driver;

extern const Driver POSTGRES_DRIVER;
extern const Driver SQLITE_DRIVER;
extern const Driver DUCKDB_DRIVER;
extern const Driver ODBC_DRIVER;
extern const Driver ADBC_DRIVER;

/* The 1-based byte of the character that a PostgreSQL server names; 0 where `position` is NULL. */
size_t postgres_byte_position(const char *statement, const char *position);
/* Gives batchproof_time() to every SQLite connection that this process opens from now on. */
void sqlite_add_functions(void);

struct Db {
    Arena memory; /* for what is learned later, perhaps in another thread */
    DbOptions options;
    const Driver *driver;
    const Dialect *dialect;
    const char *label;
    const char *database;
    const char *schema;
    const char *time_zone; /* NULL until a connection has told it */
    Db *host;              /* whose connection it uses: itself, but after db_open_guest */

    bool ignores_signals;
    bool in_unit; /* of db_repeating */
    bool in_snapshot;
    const char *snapshot; /* its exported name, or NULL */
    int64_t process;      /* on the server, while in_snapshot */
    bool in_transaction;  /* of db_begin */
    bool in_block;
    bool estimating;
    Usage *gauge;                      /* see db_gauge */
    struct KnownSize *sizes;           /* of the tables that estimates have met */
    struct KnownColumn *known_columns; /* see db_can_name */
    struct Demand *demands;            /* see partition_filters.h */
    bool relies_on_session;
    Strings settings; /* of db_keep_setting */
    Arena settings_memory;

    /* The rest counts in a host alone. */
    Arena connection;
    Arena *arena;    /* that one, which is released with each connection */
    const char *url; /* that of the options, with its credential in place */
    void *handle;    /* NULL while there is no connection */
    Watch *watch;
    DbEntry entry;
    const char *prelude; /* see prelude.h; or NULL */
    bool has_no_session;
    bool needs_row_for_columns; /* the driver gives an empty result no columns */
    bool pooled;                /* or the driver cannot tell */
    bool pinned;                /* see link.h */
    atomic_bool awaits_pooler;
    atomic_bool gives_way; /* see lookout.h */
    bool lost;
    bool stale;              /* its session is to be replaced */
    const Db *changed_by;    /* whose user's statements have run in the session; or NULL */
    bool has_transaction;    /* other than that which pins it */
    const char *write_guard; /* see db_create_table */
    Instant last_used;
};

#define SNAPSHOT_SAVEPOINT "batchproof_snapshot"

/* Runs one statement. `result` is NULL where rows are not wanted. */
MUST_CHECK bool db_run(Db *db, const char *statement, Result *result, Error *err);
/* The same, without the partition filters that tables demand. */
MUST_CHECK bool db_run_as_written(Db *db, const char *statement, Result *result, Error *err);
/* With them, and again after each refusal that tells of a further one: see partition_filters.h. */
MUST_CHECK bool db_run_filtered(Db *db, const char *statement, Result *result, Error *err);
/* Asks the meter, once for each statement of a caller's. `reads` is false for one that only describes a query. */
MUST_CHECK bool db_admit(Db *db, const char *statement, bool reads, Error *err);
/* Runs a write, and adds what it read to the gauge. */
MUST_CHECK bool db_run_gauged(Db *db, const char *statement, Error *err);
/* Whether it is a query, or a write that can hold one. */
bool db_reads_rows(const Db *db, const char *statement);
/* The same on the connection as it is, and only once. */
MUST_CHECK bool db_send(Db *db, const char *statement, Result *result, Error *err);

/* Statements that belong to one session, and leave nothing open. */
typedef bool DbUnit(Db *db, void *context, Error *err);
/* Makes the connection ready and runs the unit, which may be NULL. Does both again after a failure that passes, unless
 * a transaction is open or the unit may have written. `statement` tells whether it can, and is NULL where it can. */
MUST_CHECK bool db_repeating(Db *db, DbUnit *unit, void *context, const char *statement, Error *err);
Backoff db_backoff(const Db *db);

/* `begin` and `end` are the engine's statements. */
MUST_CHECK bool db_open_transaction(Db *db, const char *begin, Error *err);
/* Works after a signal too. Where it cannot be ended, its connection is given up. */
void db_abandon_transaction(Db *db, const char *end);
/* A block is a transaction, or inside db_begin's a part of it that can be undone alone. */
MUST_CHECK bool db_open_block(Db *db, Error *err);
MUST_CHECK bool db_keep_block(Db *db, Error *err);
void db_undo_block(Db *db);
/* For statements, parted by semicolons, that put the session back in order, also after a signal. */
void db_restore_all(Db *db, const char *statements);
/* What follows the scheme of the URL, which may also be written scheme:///absolute/path. */
const char *db_file_path(const Db *db);

#endif

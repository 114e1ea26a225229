/* A connection to each engine that runs on this machine, through each driver that reaches it. */
#ifndef TESTS_ENGINES_H
#define TESTS_ENGINES_H

#include "adapters/db.h"
#include "tests/support/support.h"

typedef enum {
    ENGINE_POSTGRES,
    ENGINE_SQLITE,
    ENGINE_DUCKDB,
    ENGINE_POSTGRES_ODBC,
    ENGINE_SQLITE_ODBC,
    ENGINE_POSTGRES_ADBC,
} Engine;

/* The URL of the test's own database there. Skips the test where DuckDB's library or the ADBC driver is not at hand. */
const char *test_engine_url(Engine engine);
Db *test_open(DbOptions options);
Db *test_engine(Engine engine);
bool test_speaks(const Db *db, const char *dialect);

/* Statements parted by semicolons. */
void test_run(Db *db, const char *script);
/* A query's result, with values parted by | and rows by newlines. NULL shows as NULL. */
PRINTF_LIKE(2, 3) const char *test_ask(Db *db, const char *format, ...);

/* Defines a test for each engine. The body follows, and is given `engine`. DuckDB is closed before the
 * process exits, since its library is gone by the time that the arena would be released. */
/* clang-format off */
#define TestEachEngine(suite, name) \
    static void name(Engine engine); \
    Test(suite, name##_on_postgres) { name(ENGINE_POSTGRES); } \
    Test(suite, name##_on_sqlite) { name(ENGINE_SQLITE); } \
    Test(suite, name##_on_duckdb) { name(ENGINE_DUCKDB); arena_release(test_arena()); } \
    Test(suite, name##_on_postgres_by_odbc) { name(ENGINE_POSTGRES_ODBC); } \
    Test(suite, name##_on_sqlite_by_odbc) { name(ENGINE_SQLITE_ODBC); } \
    Test(suite, name##_on_postgres_by_adbc) { name(ENGINE_POSTGRES_ADBC); } \
    static void name(Engine engine)
/* clang-format on */

#endif

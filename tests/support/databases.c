/* Tests reach their databases through the libraries, so that the adapters do not check themselves. */
#include "tests/support/support.h"

#include <libpq-fe.h>
#include <sqlite3.h>
#include <stdlib.h>

static void add_row(Text *rows, int count, char **values)
{
    text_add(rows, rows->bytes ? "\n" : "");
    for (int i = 0; i < count; i++) {
        text_addf(rows, "%s%s", i ? "|" : "", values[i] ? values[i] : "");
    }
}

static int add_sqlite_row(void *rows, int count, char **values, char **names)
{
    (void)names;
    add_row(rows, count, values);
    return 0;
}

static void run_in_sqlite(const char *path, const char *script, Text *rows)
{
    sqlite3 *db = NULL;
    cr_assert_eq(sqlite3_open(path, &db), SQLITE_OK);
    int status = sqlite3_exec(db, script, add_sqlite_row, rows, NULL);
    cr_assert_eq(status, SQLITE_OK, "%s\n%s", sqlite3_errmsg(db), script);
    sqlite3_close(db);
}

static void run_in_postgres(const char *url, const char *script, Text *rows)
{
    PGconn *connection = PQconnectdb(url);
    PQclear(PQexec(connection, "set client_min_messages = error"));
    PGresult *result = PQexec(connection, script);
    cr_assert(!*PQerrorMessage(connection), "%s\n%s", PQerrorMessage(connection), script);
    char **values = ARENA_ARRAY(test_arena(), char *, (size_t)PQnfields(result));
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++) {
            values[column] = PQgetvalue(result, row, column);
        }
        add_row(rows, PQnfields(result), values);
    }
    PQclear(result);
    PQfinish(connection);
}

const char *test_select(const char *url, const char *query)
{
    Text rows = {.arena = test_arena()};
    if (text_starts_with(url, "sqlite:")) {
        run_in_sqlite(url + strlen("sqlite:"), query, &rows);
    } else {
        run_in_postgres(url, query, &rows);
    }
    return text_string(&rows);
}

static void drop_database(void *name)
{
    char statement[128];
    snprintf(statement, sizeof(statement), "drop database %s with (force)", (char *)name);
    PGconn *connection = PQconnectdb("postgresql:///postgres");
    PQclear(PQexec(connection, statement));
    PQfinish(connection);
}

const char *test_postgres(const char *script)
{
    static const char *url;
    if (!url) {
        cr_assert_not_null(getenv("POSTGRES_CTL"), "no throwaway server: run the tests with `make test`");
        char *name = arena_printf(test_arena(), "test_%s", text_random(test_arena(), 12));
        test_select("postgresql:///postgres", arena_printf(test_arena(), "create database %s", name));
        arena_defer(test_arena(), drop_database, name);
        url = arena_printf(test_arena(), "postgresql:///%s", name);
    }
    test_select(url, script);
    return url;
}

const char *test_sqlite(const char *script)
{
    const char *url = arena_printf(test_arena(), "sqlite:%s/test.db", test_directory());
    test_select(url, arena_printf(test_arena(), "pragma synchronous = off; %s", script));
    return url;
}

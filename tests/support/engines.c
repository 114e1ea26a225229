#include "tests/support/engines.h"

#include "adapters/drivers/duckdb_library.h"
#include "base/file.h"
#include "sql/statement.h"

#include <stdlib.h>

static const char *duckdb_url(void)
{
    Error err;
    DuckLibrary library;
    if (!duck_library_load(&library, &err)) {
        cr_assert_null(getenv("BATCHPROOF_LIBDUCKDB"), "%s", err.message);
        cr_skip_test("%s", err.message);
    }
    const char *path = file_join(test_arena(), test_directory(), "shop.duckdb");
    if (!file_exists(path)) {
        Arena arena = {0};
        Db *db = NULL;
        assert_ok(db_open(&arena, &(DbOptions){.url = "duckdb::memory:"}, &db, &err));
        test_run(db, arena_printf(&arena, "attach '%s'", path));
        arena_release(&arena);
    }
    return arena_printf(test_arena(), "duckdb:%s", path);
}

const char *test_engine_url(Engine engine)
{
    switch (engine) {
    case ENGINE_POSTGRES:
        return test_postgres("");
    case ENGINE_SQLITE:
        return test_sqlite("pragma user_version = 1");
    case ENGINE_DUCKDB:
        return duckdb_url();
    case ENGINE_POSTGRES_ODBC:
        return arena_printf(test_arena(), "odbc:Driver={PostgreSQL Unicode};Server=%s;Port=%s;Uid=%s;Database=%s",
                            getenv("PGHOST"), getenv("PGPORT"), getenv("PGUSER"), strrchr(test_postgres(""), '/') + 1);
    case ENGINE_POSTGRES_ADBC:
        if (!getenv("ADBC_POSTGRES")) {
            cr_skip_test("`make adbc` runs it");
        }
        return arena_printf(test_arena(), "adbc:driver=%s;uri=%s", getenv("ADBC_POSTGRES"), test_postgres(""));
    default:
        return arena_printf(test_arena(), "odbc:Driver=SQLite3;Database=%s",
                            test_engine_url(ENGINE_SQLITE) + strlen("sqlite:"));
    }
}

Db *test_open(DbOptions options)
{
    Error err;
    Db *db = NULL;
    assert_ok(db_open(test_arena(), &options, &db, &err));
    return db;
}

Db *test_engine(Engine engine)
{
    return test_open((DbOptions){.url = test_engine_url(engine)});
}

bool test_speaks(const Db *db, const char *dialect)
{
    return text_equal(db_dialect(db)->name, dialect);
}

void test_run(Db *db, const char *script)
{
    Statements statements = sql_statements(test_arena(), &db_dialect(db)->lexicon, script);
    for (size_t i = 0; i < statements.count; i++) {
        Error err;
        bool ok = db_execute(db, statements.items[i].text, &err);
        cr_assert(ok, "%s\n%s", ok ? "" : err.message, statements.items[i].text);
    }
}

const char *test_ask(Db *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *query = arena_vprintf(test_arena(), format, arguments);
    va_end(arguments);
    Error err;
    Rows rows = {0};
    bool ok = db_query(db, test_arena(), query, &rows, &err);
    cr_assert(ok, "%s\n%s", ok ? "" : err.message, query);
    Text text = {.arena = test_arena()};
    for (size_t row = 0; row < rows.count; row++) {
        for (size_t column = 0; column < rows.columns.count; column++) {
            const char *value = rows_text(&rows, row, column);
            text_addf(&text, "%s%s", column ? "|" : row ? "\n" : "", value ? value : "NULL");
        }
    }
    return text_string(&text);
}

#include "adapters/drivers/connection_string.h"
#include "adapters/drivers/duckdb_library.h"
#include "base/file.h"
#include "base/secret.h"
#include "tests/support/engines.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The message and the hint of a connection that must fail. */
static const char *refusal(const char *url)
{
    Error err;
    Db *db = NULL;
    cr_assert_not(db_open(test_arena(), &(DbOptions){.url = url}, &db, &err), "%s opened", url);
    return arena_printf(test_arena(), "%s %s", err.message, err.hint);
}

Test(connect, a_missing_file_is_named_and_not_created)
{
    const char *path = file_join(test_arena(), test_directory(), "typo.db");
    expect_holds(refusal(arena_printf(test_arena(), "sqlite:%s", path)), "there is no SQLite database at /");
    expect_holds(refusal(arena_printf(test_arena(), "duckdb://%s", path)), "there is no DuckDB database at /tmp");
    cr_expect_not(file_exists(path));
    expect_holds(refusal(arena_printf(test_arena(), "sqlite:%s", test_write("notes.txt", "not a database at all"))),
                 "file is not a database");
}

Test(connect, no_refusal_shows_a_password)
{
    static const char *const CREDENTIALS[] = {"nobody:hunter2", "nobody:x@hunter2", "nobody:x/hunter2",
                                              "nobody:hunter2%zz", "nobody:hunter%32"};
    const char *server = arena_printf(test_arena(), "%s:%s", getenv("PGHOST"), getenv("PGPORT"));
    for (size_t i = 0; i < COUNT_OF(CREDENTIALS); i++) {
        expect_lacks(refusal(arena_printf(test_arena(), "postgresql://%s@%s/postgres", CREDENTIALS[i], server)),
                     "hunter");
    }
    expect_lacks(refusal("mysql://nobody:swordfish@/shop"), "swordfish");
    expect_lacks(refusal("odbc:Driver={No Such Driver};PWD={sword;fish}"), "fish");
    expect_holds(refusal("odbc:no_such_source"), "odbcinst -q -s");
}

Test(connect, a_password_is_kept_out_of_labels_and_errors)
{
    for (int odbc = 0; odbc < 2; odbc++) {
        const char *password = text_random(test_arena(), 12);
        const char *url = test_engine_url(odbc ? ENGINE_POSTGRES_ODBC : ENGINE_POSTGRES);
        Db *db = test_open(
            (DbOptions){.url = arena_printf(test_arena(), "%s%spassword=%s", url, odbc ? ";" : "?", password)});
        Error err;
        expect_lacks(db_label(db), password);
        expect_holds(db_label(db), db_database(db));
        cr_assert_not(db_execute(db, arena_printf(test_arena(), "select cast('x%s' as integer)", password), &err));
        expect_holds(err.message, "x*****");
    }
}

Test(connect, an_odbc_string_gives_up_its_secrets)
{
    ConnectionString string = connection_string_read(
        test_arena(), "Driver={My; Driver} ; Host=h;UID=ann; PWD = {p;w}}d1};Auth_Client_Secret=s3cr3t;"
                      "KeyFilePath=/keys/a.json;EnableTokenCache=1;RefreshToken=t0k3n;");
    expect_text(string.label, "Driver=My; Driver;Host=h");
    expect_text(secret_scrub(test_arena(), "p;w}d1 p;w}}d1 s3cr3t RefreshToken=t0k3n ann /keys/a.json 1"),
                "***** ***** ***** RefreshToken=***** ann /keys/a.json 1");
}

Test(connect, a_data_source_is_found_by_its_name)
{
    const char *path = test_sqlite("create table t as select 7 as a") + strlen("sqlite:");
    /* It caches what it reads and frees none of it, which would count as a leak once the driver unloads it. */
    cr_assert_not_null(dlopen("libodbcinst.so.2", RTLD_NOW));
    setenv("ODBCINI", test_write("odbc.ini", arena_printf(test_arena(), "[shop]\nDriver=SQLite3\nDatabase=%s\n", path)),
           1);
    Db *db = test_open((DbOptions){.url = "odbc:shop"});
    expect_text(db_label(db), "odbc:DSN=shop");
    expect_text(test_ask(db, "select a from t"), "7");
}

Test(connect, the_dialect_can_be_chosen)
{
    Error err;
    Db *db = test_open((DbOptions){.url = test_engine_url(ENGINE_POSTGRES_ODBC), .dialect = "redshift"});
    cr_expect(test_speaks(db, "redshift"));
    cr_assert_not(db_open(test_arena(), &(DbOptions){.url = test_postgres(""), .dialect = "oracle"}, &db, &err));
    expect_holds(err.hint, "snowflake, bigquery");
    cr_assert_not(db_open(test_arena(), &(DbOptions){.url = test_postgres(""), .dialect = "bigquery"}, &db, &err));
    expect_holds(err.message, "in the bigquery dialect");
}

Test(connect, the_profile_sets_up_each_connection)
{
    const char *setup[] = {"set search_path = shop"};
    Db *first =
        test_open((DbOptions){.url = test_postgres("create schema shop"), .setup = {.items = setup, .count = 1}});
    Db *second = NULL;
    Error err;
    assert_ok(db_open_another(test_arena(), first, &second, &err));
    expect_text(db_schema(second), "shop");
}

Test(connect, a_missing_duckdb_library_is_explained)
{
    Error err;
    DuckLibrary library;
    if (!duck_library_load(&library, &err)) {
        fputs("Skipped every test on DuckDB, for want of its library. `make duckdb` installs it and runs them.\n",
              stderr);
    }
    setenv("BATCHPROOF_LIBDUCKDB", file_join(test_arena(), test_directory(), "libduckdb.so"), 1);
    expect_holds(refusal("duckdb::memory:"), "BATCHPROOF_LIBDUCKDB");
    setenv("BATCHPROOF_LIBDUCKDB", "libsqlite3.so.0", 1);
    expect_holds(refusal("duckdb::memory:"), "it has no duckdb_library_version");
}

Test(connect, the_duckdb_beside_dbt_is_tried_first_and_a_broken_one_is_named)
{
    test_write("active/lib/python3.12/site-packages/_duckdb.cpython-312.so", "no library");
    test_write("conda/lib/python3.12/site-packages/duckdb/duckdb.cpython-312.so", "\177ELF\2 cut short");
    test_write("conda/lib/python3.12/site-packages/dbt/adapters/duckdb/__init__.py", "");
    setenv("VIRTUAL_ENV", file_join(test_arena(), test_directory(), "active"), 1);
    setenv("CONDA_PREFIX", file_join(test_arena(), test_directory(), "conda"), 1);
    unsetenv("BATCHPROOF_LIBDUCKDB");
    unsetenv("PATH");
    Error err;
    DuckLibrary library;
    if (duck_library_load(&library, &err)) {
        cr_skip_test("%s is on the library path", library.path);
    }
    expect_holds(err.message, "conda/lib/python3.12/site-packages/duckdb/duckdb.cpython-312.so");
    expect_holds(err.hint, "pip install");
}

Test(connect, a_locked_file_is_explained_on_duckdb)
{
    const char *url = test_engine_url(ENGINE_DUCKDB);
    test_open((DbOptions){.url = url});
    Outcome outcome = batchproof("clean", "--db", url);
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "shop.duckdb is locked by");
    expect_holds(outcome.err, "Wait for dbt");
    arena_release(test_arena());
}

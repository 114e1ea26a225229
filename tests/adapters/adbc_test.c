#include "adapters/drivers/adbc_manifest.h"
#include "adapters/drivers/connection_string.h"
#include "base/secret.h"
#include "tests/support/engines.h"
#include "tests/support/projects.h"

#include <stdlib.h>

#ifdef __aarch64__
#define HERE "linux_arm64"
#else
#define HERE "linux_amd64"
#endif

static Error err;

static const char *read_manifest(const char *text)
{
    AdbcManifest manifest;
    if (!adbc_manifest_read(test_arena(), test_write("d.toml", text), &manifest, &err)) {
        return error_and_hint(&err);
    }
    return arena_printf(test_arena(), "%s %s", manifest.library, manifest.entrypoint ? manifest.entrypoint : "-");
}

static const char *refusal(const char *url)
{
    Db *db = NULL;
    cr_assert_not(db_open(test_arena(), &(DbOptions){.url = url}, &db, &err));
    return error_and_hint(&err);
}

Test(adbc, a_manifest_names_the_library_in_any_of_tomls_ways)
{
    expect_text(
        read_manifest(
            "\xEF\xBB\xBFmanifest_version = 1\r\nname = 'A # B' # note\r\nabout = \"\"\"\r\n[Driver]\r\n\"\"\"\r\n"
            "[ADBC.features]\r\nsupported = [\r\n 'a', # note\r\n ['b'],\r\n]\r\n"
            "[Driver]\r\nentrypoint = \"Start\"\r\n[Driver.shared]\r\n"
            "windows_amd64 = 'C:\\d.dll'\r\n\"" HERE "\" = \"/a b/\\u00e9.so\"\r\n"),
        "/a b/é.so Start");
    expect_text(read_manifest("[Driver]\nshared = '/d.so'"), "/d.so -");
    expect_text(read_manifest("Driver = {shared = {" HERE " = '/d.so', other = 'x'}}"), "/d.so -");
    expect_holds(read_manifest("[Driver.shared]\nwindows_amd64 = 'd.dll'"), "names no library for " HERE);
    expect_holds(read_manifest("manifest_version = 2"), "has version 2");
    expect_holds(read_manifest("a = 1\nb = 'open\n"), "d.toml:2: the driver's manifest is not valid TOML");
    expect_holds(read_manifest("a = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]"),
                 "not valid TOML");
}

Test(adbc, a_driver_that_is_not_there_gives_the_next_step)
{
    expect_holds(refusal("adbc:nothing://u:hunter2@h/d"),
                 "the ADBC driver nothing is not installed\nRun `pip install adbc-driver-nothing`");
    expect_holds(refusal("adbc:uri=x"), "names no driver");
    expect_holds(refusal("adbc://u:hunter2@h/d"), "names no driver");
    expect_holds(refusal("adbc:postgresql:/u:hunter2@h/d"), "names no driver");
    expect_holds(refusal("adbc:driver=libm.so.6"), "libm.so.6 is no ADBC driver");
    expect_holds(refusal("adbc:/no/such.so"), "cannot load the ADBC driver");
}

Test(adbc, a_label_shows_no_credential)
{
    static const char *const CASES[][2] = {
        {"uri=postgresql://u:hunter2@h:1/d?password=hunter3", "uri=postgresql://h:1/d"},
        {"uri={u:hun%40ter4@acct?token=hunter5};a.b.db=d;a.auth_token=hunter6", "uri=acct;db=d"},
        {"uri=postgresql://u:hun?ter7@h/d", "uri=postgresql://"},
        {"uri={host=h password=hunter8}", "uri="},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_text(connection_string_read(test_arena(), CASES[i][0]).label, CASES[i][1]);
    }
    expect_lacks(secret_scrub(test_arena(), "hunter2 hunter3 hun%40ter4 hunter5 hunter6 hun?ter7 hunter8"), "ter");
}

Test(adbc, a_scheme_finds_its_manifest_by_adbc)
{
    test_engine_url(ENGINE_POSTGRES_ADBC);
    test_write("postgresql.toml", arena_printf(test_arena(), "Driver.shared = '%s'", getenv("ADBC_POSTGRES")));
    setenv("ADBC_DRIVER_PATH", arena_printf(test_arena(), "/no/such:%s", test_directory()), 1);
    Db *db = test_open((DbOptions){.url = arena_printf(test_arena(), "adbc:%s", test_postgres(""))});
    cr_expect(test_speaks(db, "postgres"));
    expect_holds(refusal("adbc:postgresql://nobody:hunter2@/none"),
                 "cannot connect to adbc:driver=postgresql;uri=postgresql:///none: ");
    expect_lacks(err.message, "hunter2");
}

Test(adbc, values_are_as_through_libpq_by_adbc)
{
    static const char QUERY[] =
        "select 'Zürich', '', null, -1.50, 1e-7::float8, 0.1::real, 'NaN'::float8, 9007199254740993, '\\x00ff'::bytea, "
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, '{\"a\": 1}'::jsonb, time '23:59:59.5', date '1600-02-29'";
    const char *url = test_engine_url(ENGINE_POSTGRES_ADBC);
    test_postgres("do $$ begin execute format('alter database %I set timezone = %L', current_database(), "
                  "'Asia/Kolkata'); end $$");
    Db *db = test_open((DbOptions){.url = url});
    expect_text(test_ask(db, QUERY), test_ask(test_engine(ENGINE_POSTGRES), QUERY));
    expect_text(test_ask(db, "select timestamptz '2025-03-01 20:00+00'"), "2025-03-02 01:30:00+05:30");
    Rows rows;
    cr_assert_not(db_query(db, test_arena(), "select inet '10.0.0.1' as address", &rows, &err));
    expect_holds(err.message, "column address holds a value of type inet that ADBC cannot carry");
}

Test(adbc, an_error_has_its_place_and_no_row_by_adbc)
{
    Db *db = test_engine(ENGINE_POSTGRES_ADBC);
    cr_assert_not(db_execute(db, "select 'é', nothing", &err));
    expect_text(err.message, "column \"nothing\" does not exist");
    cr_expect_eq(err.position, strlen("select 'é', n"));
    test_run(db, "create table t (a text primary key); insert into t values ('private')");
    cr_assert_not(db_execute(db, "insert into t select * from t", &err));
    expect_text(err.sqlstate, SQLSTATE_UNIQUE_VIOLATION);
    expect_lacks(err.message, "private");
}

Test(adbc, a_lost_connection_is_replaced_by_adbc)
{
    Db *db = test_engine(ENGINE_POSTGRES_ADBC);
    const char *first = test_ask(db, "select pg_backend_pid()");
    test_ask(test_engine(ENGINE_POSTGRES), "select pg_terminate_backend(%s, 5000)", first);
    cr_expect_str_neq(test_ask(db, "select pg_backend_pid()"), first);
}

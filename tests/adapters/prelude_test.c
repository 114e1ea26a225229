#include "adapters/prelude.h"
#include "tests/support/support.h"

static const char *last_sent;

static bool keep_statement(Db *db, const char *statement, Result *result, Error *err)
{
    (void)db;
    (void)result;
    last_sent = arena_strdup(test_arena(), statement);
    return !strstr(statement, "refused") || error_set(err, ERROR_SQL, "refused");
}

Test(prelude, what_would_change_a_session_goes_before_each_statement)
{
    Error err;
    Db db = {.driver = &(Driver){.run = keep_statement}, .dialect = &BIGQUERY_DIALECT, .arena = test_arena()};
    assert_ok(prelude_run(&db, "declare n int64 default 1 -- why", NULL, &err));
    assert_ok(prelude_run(&db, "/* tag */ set @@time_zone = 'Asia/Tokyo'", NULL, &err));
    assert_ok(prelude_run(&db, "insert into t select n", NULL, &err));
    cr_assert_not(prelude_run(&db, "set refused = 1", NULL, &err));
    assert_ok(prelude_run(&db, "create temp function f() as (n)", NULL, &err));
    assert_ok(prelude_run(&db, "select f()", NULL, &err));
    expect_text(last_sent, "declare n int64 default 1 -- why\n;\n/* tag */ set @@time_zone = 'Asia/Tokyo'\n;\n"
                           "create temp function f() as (n)\n;\nselect f()");
    cr_assert_not(prelude_run(&db, "create temp table t as select 1", NULL, &err));
    expect_holds(err.message, "a temporary table needs a session");
}

/* compare on two tables, as it is typed. */
#include "tests/support/engines.h"
#include "tests/support/migration.h"

static const char *url;
static Outcome outcome;

#define compare(...) (outcome = batchproof("compare", "a", "b", "--db", url, "--json", "-", __VA_ARGS__)).status

static const char *reported(const char *path)
{
    const char *text =
        json_string_value(json_at(test_json(outcome.out), arena_printf(test_arena(), "models.0.%s", path)));
    return text ? text : "(none)";
}

static int counted(const char *path)
{
    const json_t *number = json_at(test_json(outcome.out), arena_printf(test_arena(), "models.0.%s", path));
    return number ? (int)json_integer_value(number) : -1;
}

static void load(Engine engine, const char *script)
{
    url = engine == ENGINE_POSTGRES ? test_postgres(script) : test_sqlite(script);
}

Test(compare_flags, compares_tables_whole_without_an_event_time)
{
    for (Engine engine = ENGINE_POSTGRES; engine <= ENGINE_SQLITE; engine++) {
        load(engine, "create table a (id integer, seen timestamp); create table b (id integer, seen timestamp);"
                     "insert into a values (1, '2025-03-01'), (2, null); insert into b select * from a");
        cr_expect_eq(compare("--exact"), 0);
        expect_holds(reported("notes.0"), "With --event-time COLUMN");
        test_select(url, "insert into a values (3, null), (1, '2025-03-01')");
        cr_expect_eq(compare("--loaded-at", "seen", "--period", "hour"), 1);
        expect_text(reported("findings.0.code"), "deduplication");
        expect_text(reported("findings.1.code"), "unexplained");
        expect_holds(reported("notes.1"), "--loaded-at was not used");
    }
}

Test(compare_flags, reads_shares_and_durations)
{
    static const struct {
        const char *amount;
        const char *time;
        int status;
        const char *scope;
    } CASES[] = {
        {"n=0.1%", "t=1500ms", 0, "1.5 seconds"},
        {"n = 0.1 %", "t=1.5s", 0, "1.5 seconds"},
        {"n=0.0999%", "t=90m", 1, "90 minutes"},
        {"n=0.1%", "t=1499ms", 1, "1.499 seconds"},
        {"n=1", "t=1d", 0, "1 day"},
        {"n=0%", "t=2h", 1, "2 hours"},
    };
    load(ENGINE_POSTGRES, "create table a as select timestamp '2025-03-01 23:59:59' as t, 1000 as n;"
                          "create table b as select timestamp '2025-03-02 00:00:00.5' as t, 999 as n");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        cr_expect_eq(compare("--event-time", "t", "--tolerance", CASES[i].amount, "--tolerance", CASES[i].time),
                     CASES[i].status, "%s %s", CASES[i].amount, CASES[i].time);
        expect_holds(reported("scope.0.text"), CASES[i].scope);
    }
    cr_expect_eq(compare("--event-time", "t", "--tolerance", "t=2s", "--ignore-column", "n"), 0);
    expect_holds(reported("notes.0"), "across midnight");
    cr_expect_eq(compare("--tolerance", "n=0.1%"), 1);
    expect_text(reported("scope.0.text"), "n may differ by up to 0.1% of the larger value");
    cr_expect_eq(compare("--tolerance", "n=2s"), 2);
    expect_holds(outcome.err, "only a column of dates or timestamps");
}

Test(compare_flags, pairs_sqlite_times_of_any_spelling)
{
    load(ENGINE_SQLITE, "create table a (t); insert into a values ('2025-03-01T01:00:00Z'), ('2025-03-01 02:00:00');"
                        "create table b (t); insert into b values ('2025-03-01 01:00:01'), (1740794401)");
    cr_expect_eq(compare("--tolerance", "t=1s"), 0);
    test_select(url, "insert into a values ('soon'); insert into b values ('later')");
    cr_expect_eq(compare("--tolerance", "t=1s"), 1);
    cr_expect_eq(counted("only_in_legacy"), 1);
}

#define RENAMED \
    "--rename", "id=order_id", "--rename", "t=ordered_at", "--rename", "n=amount", "--rename", "seen=loaded_at"

Test(compare_flags, takes_either_name_of_a_renamed_column)
{
    static const char *const NAMES[][4] = {{"id", "t", "n", "seen"}, {"ORDER_ID", "ordered_at", "amount", "loaded_at"}};
    for (Engine engine = ENGINE_POSTGRES; engine <= ENGINE_SQLITE; engine++) {
        load(engine, "create table a (id integer, t date, n integer, seen date);"
                     "create table b (amount integer, order_id integer, ordered_at date, loaded_at date);"
                     "insert into a values (1, '2025-03-01', 10, '2025-03-01'), (2, '2025-03-02', 20, '2025-03-02'),"
                     "(3, '2025-03-01', 30, '2025-03-05');"
                     "insert into b values (10, 1, '2025-03-01', '2025-03-01'), (21, 2, '2025-03-02', '2025-03-02')");
        for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
            const char *const *name = NAMES[i];
            const char *early = arena_printf(test_arena(), "bp_table.%s < 3 -- not the late one", name[0]);
            cr_expect_eq(compare(RENAMED, "--key", name[0], "--event-time", name[1], "--loaded-at", name[3]), 1);
            expect_text(reported("findings.0.code"), "lookback");
            expect_text(reported("scope.0.text"), "id is compared with order_id");
            cr_expect_eq(counted("columns.2.changed_rows"), 1);
            cr_expect_eq(compare(RENAMED, "--where", early, "--event-time", name[1]), 1);
            cr_expect_eq(counted("only_in_legacy"), 1);
            cr_expect_eq(compare(RENAMED, "--where", early, "--ignore-column", name[2]), 0);
            cr_expect_eq(compare(RENAMED, "--where", early, "--tolerance", arena_printf(test_arena(), "%s=1", name[2])),
                         0);
        }
    }
}

#define SWAPPED "--rename", "x=y", "--rename", "y=x"

Test(compare_flags, a_swapped_name_is_the_first_tables)
{
    for (Engine engine = ENGINE_POSTGRES; engine <= ENGINE_SQLITE; engine++) {
        load(engine, "create table a (x integer, y integer); insert into a values (1, 10), (2, 20);"
                     "create table b (x integer, y integer); insert into b values (10, 1), (21, 2)");
        cr_expect_eq(compare(SWAPPED, "--where", "x = 1"), 0);
        cr_expect_eq(compare(SWAPPED, "--where", "x = 2"), 1);
        cr_expect_eq(counted("only_in_microbatch"), 1);
        cr_expect_eq(compare(SWAPPED, "--ignore-column", "y"), 0);
        cr_expect_eq(compare(SWAPPED, "--ignore-column", "x"), 1);
        cr_expect_eq(compare(SWAPPED, "--tolerance", "y=1"), 0);
        cr_expect_eq(compare(SWAPPED, "--tolerance", "x=1"), 1);
    }
}

Test(compare_flags, a_column_that_a_rename_displaces_has_no_partner)
{
    load(ENGINE_POSTGRES, "create table a as select 1 as id, 5 as x; create table b as select 1 as id, 9 as x, 5 as y");
    cr_expect_eq(compare("--rename", "x=y", "--where", "x = 5"), 1);
    expect_holds(reported("findings.0.message"), "x is only in the new table");
    cr_expect_eq(counted("only_in_legacy"), 0);
    cr_expect_eq(compare("--rename", "x=y", "--ignore-column", "x"), 0);
    test_select(url, "update b set y = 6");
    cr_expect_eq(compare("--rename", "x=y", "--ignore-column", "x"), 1);
    test_select(url, "alter table a add y integer");
    cr_expect_eq(compare("--rename", "x=y", "--key", "y"), 2);
    expect_holds(outcome.err, "without a partner");
}

Test(compare_flags, refuses_a_bad_rename)
{
    static const char *const CASES[][2] = {
        {"x", "not two names"},
        {"x=", "not two names"},
        {"x=y,v=w", "not two names"},
        {"x=x", "the same name twice"},
        {"y=x", "--rename x=y."},
        {"z=y", "the old table has no such column"},
        {"x=z", "the new table has no such column"},
        {"x=w", "w is in --rename v=w already"},
        {"v=y", "v is in --rename v=w already"},
    };
    load(ENGINE_SQLITE, "create table a (x, v); create table b (y, w)");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        cr_expect_eq(compare("--rename", "v=w", "--rename", CASES[i][0]), 2, "%s", CASES[i][0]);
        expect_holds(outcome.err, CASES[i][1]);
    }
}

Test(compare_flags, the_gate_lets_known_differences_through)
{
    load(ENGINE_SQLITE, "create table a (id); insert into a values (1), (2), (3); create table b as select 1 as id");
    cr_expect_eq(compare("--max-diff", "2"), 0);
    cr_expect_eq(compare("--accept", "unexplained"), 0);
    cr_expect_eq(compare("--accept", "schema"), 1);
    cr_expect_eq(compare("--max-diff", "1"), 1);
    const char *baseline = test_write("baseline.json", outcome.out);
    cr_expect_eq(compare("--baseline", baseline), 0);
    test_select(url, "insert into a values (4)");
    cr_expect_eq(compare("--baseline", baseline), 1);
}

Test(compare_flags, compares_json_with_jsonb_by_value)
{
    load(ENGINE_POSTGRES,
         "create table a as select '{\"b\":1,  \"a\":2}'::json as j, array['{\"b\":1,\"a\":2}'::json, null] as list;"
         "create table b as select j::jsonb, list::jsonb[] from a");
    const char *const urls[] = {url, test_engine_url(ENGINE_POSTGRES_ODBC)};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        url = urls[i];
        cr_expect_eq(compare("--samples", "1"), 1);
        expect_text(reported("findings.0.code"), "schema");
        cr_expect_eq(counted("only_in_legacy"), 0);
    }
    test_select(urls[0], "update b set list[2] = 'null'");
    cr_expect_eq(compare("--ignore-column", "j"), 1);
    cr_expect_eq(counted("only_in_legacy"), 1);
    test_select(urls[0], "update b set j = '{\"a\":1,\"b\":2}'");
    cr_expect_eq(compare("--ignore-column", "list"), 1);
    cr_expect_eq(counted("only_in_legacy"), 1);
}

Test(compare_flags, compares_numbers_in_json_as_jsonb_does)
{
    load(
        ENGINE_POSTGRES,
        "create table atoms as select unnest(array['1', '1.0', '1.00', '10', '10.0', '1e1', '100', '0', '-0.0', '1.5', "
        "'1.50', '1.05', '1.050', '1.105', '1.15', '1.0000000000000000000000000000010', '\"1.0\"', '\"1\"', "
        "'\"1.50\"', "
        "'\"1.5\"', '\"\\\"1.0\"', '\"\\\"1\"', '\"\\\\\"', '\"\\n, 1.0]\"', '\"\\n, 1]\"', '\"\\\\\\\" 1.0\"', "
        "'\"\\\\\\\" 1\"', '{\"1.0\": 2.0}', '{\"1\": 2}', '{\"1.0\": 2}']) as x;"
        "create table docs as select x as doc from atoms union all "
        "select '[' || l.x || ',' || r.x || ']' from atoms l, atoms r;"
        "create table a as select doc::json as j, array[doc::json, null, doc::json] as list from docs;"
        "create table b as select min(doc)::jsonb as j, array[min(doc)::jsonb, null, max(doc)::jsonb] as list "
        "from docs group by doc::jsonb");
    Db *db = test_open((DbOptions){.url = url});
    const char *kinds = test_ask(db, "select count(*) from b");
    Sql sql = db_sql(db, test_arena());
    const Column columns[] = {{.name = "j", .type = "json", .kind = KIND_JSON},
                              {.name = "list", .type = "json[]", .kind = KIND_OTHER}};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *form = sql_comparable(sql, columns[i].name, &columns[i]);
        expect_text(test_ask(db, "select count(distinct %s) from a", form), kinds);
        expect_text(test_ask(db, "select count(distinct (%s, j::jsonb)) from a", form), kinds);
    }
    const char *const urls[] = {url, test_engine_url(ENGINE_POSTGRES_ODBC)};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        url = urls[i];
        cr_expect_eq(compare("--samples", "1"), 1, "%s", outcome.err);
        cr_expect_eq(counted("only_in_microbatch"), 0);
        expect_text(arena_printf(test_arena(), "%d", 30 * 31 - counted("only_in_legacy")), kinds);
    }
}

Test(compare_flags, knows_one_table_under_two_names_on_duckdb)
{
    url = test_engine_url(ENGINE_DUCKDB);
    Arena connection = {0};
    Db *db = NULL;
    Error err;
    assert_ok(db_open(&connection, &(DbOptions){.url = url}, &db, &err));
    test_run(db, "create table a as select 1 as id");
    arena_release(&connection);
    expect_holds(batchproof("compare", "a", "MAIN.A", "--db", url).err, "nothing to compare");
}

Test(compare_flags, a_replay_takes_shares_and_durations_from_flags_and_settings)
{
    Migration migration = {
        .microbatch = KEYED
        "{{ config(lookback=5, meta={'batchproof': {'tolerances': {'amount': '0.1%'}}}) }}"
        "select id, user_id, amount * 1.0005 as amount, occurred_at + interval '1.5s' as occurred_at from " EVENTS,
        .change = "alter table raw.events alter amount type numeric",
        .flags = "--tolerance occurred_at=1500ms"};
    Replayed replayed = migration_replay(migration);
    cr_expect_eq(replayed.outcome.status, 0, "%s", replayed.outcome.err);
    expect_holds(json_text_at(replayed.model, "scope"), "amount may differ by up to 0.1% of the larger value");
    migration.flags = "--tolerance occurred_at=1499ms";
    cr_expect_eq(migration_replay(migration).outcome.status, 1);
}

#include "adapters/tables.h"
#include "base/cancel.h"
#include "replay/scratch/clean.h"
#include "replay/scratch/scratch.h"
#include "tests/support/engines.h"

#include <signal.h>

/* Every schema and table. */
static const char *contents(Db *db)
{
    if (test_speaks(db, "sqlite")) {
        return test_ask(db, "select name from sqlite_master union all select name from sqlite_temp_master order by 1");
    }
    return test_ask(
        db,
        "select table_name from information_schema.tables where table_schema not in ('pg_catalog', "
        "'information_schema') "
        "union all select schema_name from information_schema.schemata where schema_name not like 'pg%%' order by 1");
}

static Scratch *open_scratch(Db *db, const char *schema, bool keep)
{
    Error err;
    Scratch *scratch = NULL;
    assert_ok(scratch_open(test_arena(), db, &(ScratchOptions){.schema = schema, .keep = keep}, &scratch, &err));
    return scratch;
}

static const char *create(Scratch *scratch, Db *db, const char *label, Relation *table)
{
    Error err;
    *table = scratch_name(scratch, label);
    assert_ok(scratch_create(scratch, db, table, "select 1 as a -- the end", &err));
    return sql_relation(db_sql(db, test_arena()), table);
}

TestEachEngine(scratch, nothing_is_left_even_after_a_signal)
{
    Db *db = test_engine(engine);
    Error err;
    Relation table;
    const char *before = contents(db);
    for (int signalled = 0; signalled < 2; signalled++) {
        Scratch *scratch = open_scratch(db, signalled ? "My scratch" : NULL, signalled);
        create(scratch, db, "a label that is long, \"odd\" and ends in 東京 and then legacy", &table);
        cr_expect(text_ends_with(table.identifier.text, "legacy") && strlen(table.identifier.text) <= 63);
        assert_ok(scratch_drop(scratch, db, &table, &err) &&
                  scratch_create(scratch, db, &table, "select 2 as b;", &err));
        expect_text(test_ask(db, "select b from %s", sql_relation(db_sql(db, test_arena()), &table)), "2");
        if (signalled) {
            cancel_on_signals();
            raise(SIGTERM);
        }
        assert_ok(scratch_close(scratch, &err));
        db_begin_cleanup(db);
        expect_text(contents(db), before);
        db_end_cleanup(db);
    }
}

TestEachEngine(scratch, two_replays_do_not_meet)
{
    Db *db = test_engine(engine);
    Error err;
    Relation table;
    Scratch *first = open_scratch(db, "shared", true);
    Scratch *second = open_scratch(db, "shared", true);
    create(first, db, "legacy", &table);
    cr_expect_not(scratch_drop(second, db, &table, &err));
    const char *name = create(second, db, "legacy", &table);
    assert_ok(scratch_close(first, &err));
    expect_text(test_ask(db, "select a from %s", name), "1");
    assert_ok(scratch_close(second, &err));
    expect_lacks(contents(db), "batchproof");
}

TestEachEngine(scratch, kept_tables_stay_until_they_are_cleaned)
{
    Db *db = test_engine(engine);
    Error err;
    Relation table;
    Leftovers leftovers;
    const char *before = contents(db);
    Scratch *scratch = open_scratch(db, NULL, true);
    create(scratch, db, "stage", &table);
    const char *name = create(scratch, db, "legacy", &table);
    assert_ok(scratch_keep(scratch, &table, &err) && scratch_close(scratch, &err));
    expect_text(test_ask(db, "select a from %s", name), "1");
    assert_ok(leftovers_find(test_arena(), db, NULL, (Relations){0}, &leftovers, &(Strings){0}, &err));
    cr_assert(leftovers.count == 1 && leftovers.items[0].state == LEFTOVER_KEPT &&
              leftovers.items[0].tables.count == 1);
    assert_ok(leftover_remove(test_arena(), db, &leftovers.items[0], &err));
    expect_text(contents(db), before);
}

TestEachEngine(scratch, a_query_that_writes_is_refused)
{
    static const char *const WRITES[] = {"delete from orders returning id", "select 1 as a; delete from orders",
                                         "with gone as (delete from orders returning id) select * from gone",
                                         "select nextval('numbers') as a", "-- nothing"};
    Db *db = test_engine(engine);
    Error err;
    test_run(db, "create table orders as select 1 as id");
    Scratch *scratch = open_scratch(db, NULL, false);
    Relation table = scratch_name(scratch, "model");
    for (size_t i = 0; i < COUNT_OF(WRITES); i++) {
        cr_assert_not(scratch_create(scratch, db, &table, WRITES[i], &err));
        expect_holds(err.message, "only reads");
    }
    Relation orders = {.schema.text = db_schema(db), .identifier.text = "orders"};
    cr_expect_not(scratch_drop(scratch, db, &orders, &err));
    expect_text(test_ask(db, "select id from orders"), "1");
}

TestEachEngine(scratch, dropping_a_temporary_table_spares_the_real_one)
{
    Db *db = test_engine(engine);
    Error err;
    test_run(db, "create table orders as select 1 as a; create temp table orders as select 2 as a");
    test_run(db, test_speaks(db, "postgres") ? "set search_path = public, pg_temp" : "");
    const char *drop = scratch_drop_temporary(db_sql(db, test_arena()), "table", (NamePart){.text = "orders"});
    assert_ok(db_execute(db, drop, &err));
    assert_ok(db_execute(db, drop, &err));
    expect_text(test_ask(db, "select a from orders"), "1");
}

TestEachEngine(scratch, a_listing_creates_nothing)
{
    Db *db = test_engine(engine);
    Error err;
    Relation table;
    Strings listing = {0};
    Scratch *scratch = NULL;
    const char *before = contents(db);
    assert_ok(scratch_open(test_arena(), db, &(ScratchOptions){.keep = true, .listing = &listing}, &scratch, &err));
    const char *name = create(scratch, db, "legacy", &table);
    expect_text(contents(db), before);
    assert_ok(scratch_drop(scratch, db, &table, &err));
    assert_ok(scratch_close(scratch, &err));
    cr_assert_eq(listing.count, 2);
    expect_holds(listing.items[0], "select 1 as a");
    expect_holds(listing.items[1], arena_printf(test_arena(), "drop table %s", name));
}

#define WRITING_FUNCTIONS                                                                       \
    "create table orders as select 1 as id; create sequence numbers; "                          \
    "create function purge() returns int language sql as 'delete from orders; select 1'; "      \
    "create function wreck() returns int language sql as 'drop table orders; select 1'; "       \
    "create function litter() returns int language sql as 'create table litter (); select 1'; " \
    "create view numbered as select nextval('numbers') as n; "
#define UNTOUCHED "select (select count(*) from orders), is_called, to_regclass('litter') from numbers"

static void expect_no_write_through_functions(Db *db, const char *schema)
{
    static const char *const QUERIES[] = {"select purge()", "select * from numbered", "select max(x) from wreck() as x",
                                          "with c as materialized (select litter()) select * from c limit 1"};
    Error err;
    Scratch *scratch = open_scratch(db, schema, false);
    Relation table = scratch_name(scratch, "model");
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++) {
        cr_assert_not(scratch_create(scratch, db, &table, QUERIES[i], &err), "%s", QUERIES[i]);
        expect_holds(err.message, "read-only transaction");
    }
    assert_ok(scratch_create(scratch, db, &table, "select * from orders", &err) && scratch_close(scratch, &err));
    expect_text(test_select(test_postgres(""), UNTOUCHED), "1|f|");
}

Test(scratch, a_model_cannot_write_through_a_function)
{
    test_postgres(WRITING_FUNCTIONS);
    expect_no_write_through_functions(test_engine(ENGINE_POSTGRES), NULL);
    expect_no_write_through_functions(test_engine(ENGINE_POSTGRES_ODBC), NULL);
}

Test(scratch, a_role_that_may_create_no_schema_names_one)
{
    Db *db = test_open((DbOptions){.url = test_postgres(WRITING_FUNCTIONS)});
    const char *role = db_database(db);
    test_run(db,
             text_replace(
                 test_arena(),
                 "create role NAME; create schema work authorization NAME; revoke temp on database NAME from public; "
                 "grant all on orders, numbered, numbers to NAME; set role NAME",
                 "NAME", role));
    Error err;
    Scratch *scratch = NULL;
    cr_assert_not(scratch_open(test_arena(), db, &(ScratchOptions){0}, &scratch, &err));
    expect_holds(err.hint, "--scratch-schema");
    cr_assert_not(scratch_open(test_arena(), db, &(ScratchOptions){.schema = "public"}, &scratch, &err));
    expect_holds(err.hint, "--scratch-schema");
    expect_no_write_through_functions(db, "WORK");
    expect_text(test_ask(db, "select count(*) from pg_namespace where nspname = 'work'"), "1");
}

Test(scratch, a_hook_that_writes_through_a_function_is_undone)
{
    static const char *const SKIPPED[] = {"update THIS set a = purge()", "create temp table t as select wreck()",
                                          "delete from THIS where litter() = 1",
                                          "insert into THIS values (nextval('numbers'))"};
    static const char *const RUN[] = {
        "update THIS set a = a + (select id from orders)", "alter table THIS alter a type numeric",
        "create temp table t (id serial primary key, note text)", "insert into t (note) select a from THIS"};
    test_postgres(WRITING_FUNCTIONS);
    for (int odbc = 0; odbc < 2; odbc++) {
        Db *db = test_engine(odbc ? ENGINE_POSTGRES_ODBC : ENGINE_POSTGRES);
        Scratch *scratch = open_scratch(db, NULL, false);
        Relation table;
        Error err;
        const char *name = create(scratch, db, "model", &table);
        for (size_t i = 0; i < COUNT_OF(RUN); i++) {
            bool skipped = false;
            assert_ok(
                scratch_execute(scratch, db, text_replace(test_arena(), SKIPPED[i], "THIS", name), &skipped, &err));
            cr_expect(skipped, "%s", SKIPPED[i]);
            assert_ok(scratch_execute(scratch, db, text_replace(test_arena(), RUN[i], "THIS", name), &skipped, &err));
            cr_expect_not(skipped, "%s", RUN[i]);
        }
        expect_text(test_ask(db, "select note from t"), "2");
        expect_text(test_select(test_postgres(""), UNTOUCHED), "1|f|");
    }
}

Test(scratch, the_guard_allows_a_parallel_plan)
{
    Db *db = test_open((DbOptions){
        .url = test_postgres("create table big as select generate_series(1, 1000) as n; "
                             "create function in_parallel() returns text stable parallel safe language plpgsql as "
                             "$$ begin perform set_config('work_mem', '1MB', true); return 'no'; exception when others "
                             "then return 'yes'; end $$")});
    test_run(db, "set parallel_setup_cost = 0; set parallel_tuple_cost = 0; set min_parallel_table_scan_size = 0");
    Error err;
    Scratch *scratch = open_scratch(db, NULL, false);
    Relation table = scratch_name(scratch, "model");
    /* Nothing can be set, and no exception caught, while a parallel plan runs. */
    cr_assert_not(scratch_create(scratch, db, &table, "select in_parallel() from big", &err));
    expect_holds(err.message, "during a parallel operation");
}

Test(scratch, an_error_is_placed_within_the_query)
{
    const char *query = "select 1 as a,\n  missing";
    for (Engine engine = ENGINE_POSTGRES; engine <= ENGINE_SQLITE; engine++) {
        Db *db = test_engine(engine);
        Error err;
        Scratch *scratch = open_scratch(db, NULL, false);
        Relation table = scratch_name(scratch, "model");
        cr_assert_not(scratch_create(scratch, db, &table, query, &err));
        expect_text(query + err.position - 1, "missing");
    }
}

Test(scratch, a_lost_connection_is_replaced_for_the_cleanup)
{
    Db *db = test_open((DbOptions){.url = test_engine_url(ENGINE_POSTGRES), .timeout = 4 * SECOND});
    Error err;
    Relation table;
    Scratch *scratch = open_scratch(db, NULL, false);
    create(scratch, db, "legacy", &table);
    cr_assert_not(db_execute(db, "select pg_terminate_backend(pg_backend_pid()), pg_sleep(5)", &err));
    assert_ok(scratch_close(scratch, &err));
    expect_lacks(contents(test_engine(ENGINE_POSTGRES)), "batchproof");
}

Test(scratch, what_a_user_built_on_it_is_not_dropped)
{
    Db *db = test_engine(ENGINE_POSTGRES);
    Error err;
    Relation table;
    Scratch *scratch = open_scratch(db, NULL, false);
    test_run(db,
             arena_printf(test_arena(), "create view mine as select * from %s", create(scratch, db, "legacy", &table)));
    create(scratch, db, "microbatch", &table);
    cr_assert_not(scratch_close(scratch, &err));
    expect_holds(err.message, table.schema.text);
    expect_holds(err.hint, "batchproof clean");
    expect_holds(contents(db), "mine");
    expect_lacks(contents(db), "microbatch");
}

#include "checks/compare/compare.h"
#include "tests/support/engines.h"

#include <stdlib.h>

#define TABLES                                                                        \
    "create table legacy (id integer, t timestamp, amount numeric(10,2), note text);" \
    "create table microbatch (id integer, t timestamp, amount numeric(10,2), note text);"

static ModelReport compared(Db *db, CompareOptions options)
{
    Error err;
    ComparePlan plan;
    ModelReport model = {0};
    options.event_time = options.timeless ? NULL : "t";
    assert_ok(compare_plan(test_arena(), db, "legacy", "microbatch", &options, &plan, &err));
    assert_ok(compare_run(test_arena(), db, &plan, &model, &err));
    return model;
}

static Strings names(const char *text)
{
    return strings_split(test_arena(), text, ',');
}

static const char *days_of(const ModelReport *model)
{
    Text text = {.arena = test_arena()};
    for (size_t i = 0; i < model->comparison->days.count; i++) {
        const DayCount *day = &model->comparison->days.items[i];
        text_addf(&text, "%s%s %d/%d +%d/%d", i ? ", " : "", day->day ? day->day : "null", (int)day->legacy,
                  (int)day->microbatch, (int)day->only_in_legacy, (int)day->only_in_microbatch);
    }
    return text_string(&text);
}

TestEachEngine(compare, counts_each_day_and_pairs_rows_by_key)
{
    Db *db = test_engine(engine);
    test_run(db, TABLES
             "insert into legacy values (1, '2025-03-01 10:00:00', 1, 'a'), (2, '2025-03-01 11:00:00', 2, 'b'),"
             "(3, '2025-03-02 11:00:00', 3, null), (null, null, 4, 'lone'), (5, '2025-03-04 11:00:00', 5, 'e');"
             "insert into microbatch values (1, '2025-03-01 10:00:00', 1, 'a'), (2, '2025-03-01 11:00:00', 2, 'B'),"
             "(3, '2025-03-02 11:00:00', 9, 'c'), (null, '2025-03-03 11:00:00', 4, 'lone'),"
             "(5, '2025-03-04 11:00:00', 5, 'e')");
    ModelReport model = compared(db, (CompareOptions){.key = names("ID"), .samples = 10});
    expect_text(days_of(&model), "null 1/0 +1/0, 2025-03-01 2/2 +1/1, 2025-03-02 1/1 +1/1, 2025-03-03 0/1 +0/1, "
                                 "2025-03-04 1/1 +0/0");
    const Comparison *found = model.comparison;
    const int64_t changed[] = {0, 0, 1, 2};
    for (size_t i = 0; i < COUNT_OF(changed); i++) {
        cr_expect_eq(found->columns.items[i].changed_rows, changed[i], "%s", found->columns.items[i].name);
    }
    cr_assert_eq(found->samples.count, 4);
    expect_text(found->samples.items[0].legacy[3], "b");
    expect_text(found->samples.items[0].microbatch[3], "B");
    cr_expect(!found->samples.items[1].microbatch && !found->samples.items[2].legacy, "NULL keys are no pair");
    cr_expect_null(found->samples.items[3].legacy[3]);
    cr_expect_eq(compared(db, (CompareOptions){.key = names("id")}).comparison->samples.count, 0);
    cr_expect_eq(compared(db, (CompareOptions){.samples = 3}).comparison->samples.count, 3);
}

TestEachEngine(compare, tolerates_only_what_it_is_told_to)
{
    Db *db = test_engine(engine);
    test_run(db, TABLES "insert into legacy values (1, '2025-03-01', 1.00, 'a'), (2, '2025-03-01', 2.00, 'b'),"
                        "(3, '2025-03-01', null, 'c'), (4, '2025-03-01', 4, 'd'), (4, '2025-03-01', 4, 'd');"
                        "insert into microbatch values (1, '2025-03-01', 1.01, 'a'), (2, '2025-03-01', 2.02, 'b'),"
                        "(3, '2025-03-01', 0, 'c'), (4, '2025-03-01', 4.01, 'd')");
    CompareOptions options = {.key = names("id")};
    LIST_PUSH(test_arena(), &options.tolerances, (Tolerance){"amount", .amount = 0.01});
    ModelReport model = compared(db, options);
    expect_text(days_of(&model), "2025-03-01 5/4 +3/2");
    expect_text(model.scope.items[0].kind, "tolerance");
    options.where = "id = 1 -- the first";
    cr_expect_eq(compared(db, options).verdict, VERDICT_IDENTICAL);
    model = compared(db, (CompareOptions){.ignored = names("amount")});
    expect_text(days_of(&model), "2025-03-01 5/4 +1/0");
    expect_text(model.scope.items[0].kind, "ignored_column");
}

TestEachEngine(compare, matches_rows_across_days_when_the_time_is_ignored)
{
    Db *db = test_engine(engine);
    test_run(db, TABLES "insert into legacy values (1, '2025-03-01', 1, 'a'), (2, '2025-03-05', 2, 'b');"
                        "insert into microbatch values (1, '2025-03-02', 1, 'a')");
    ModelReport model = compared(db, (CompareOptions){.ignored = names("t")});
    expect_text(days_of(&model), "2025-03-01 1/0 +0/0, 2025-03-02 0/1 +0/0, 2025-03-05 1/0 +1/0");
}

TestEachEngine(compare, needs_no_event_time)
{
    Db *db = test_engine(engine);
    test_run(db, "create table legacy (id integer, n integer); insert into legacy values (1, 1), (2, 2);"
                 "create table microbatch as select * from legacy");
    CompareOptions options = {.timeless = true, .key = names("id"), .samples = 5};
    cr_expect_eq(compared(db, options).verdict, VERDICT_IDENTICAL);
    test_run(db, "update microbatch set n = 3 where id = 2");
    const Comparison *found = compared(db, options).comparison;
    cr_expect(found->only_in_legacy == 1 && found->samples.count == 1 && !found->days.count && !found->event_time);
}

TestEachEngine(compare, finds_differences_on_many_scattered_days)
{
    Db *db = test_engine(engine);
    test_run(db, TABLES);
    for (int i = 0; i < 60; i++) {
        const char *time = instant_plain(test_arena(), instant_of(1969, 12, 1 + i, 23, 59, 59));
        test_run(db, arena_printf(test_arena(),
                                  "insert into legacy values (%d, '%s', 0, ''); "
                                  "insert into microbatch values (%d, '%s', %d, '')",
                                  i, time, i, time, i % 2));
    }
    cr_expect_eq(compared(db, (CompareOptions){0}).comparison->only_in_legacy, 30);
}

TestEachEngine(compare, tells_schemas_apart_and_still_compares_values)
{
    Db *db = test_engine(engine);
    test_run(db,
             "create table legacy (t date, a integer, b integer, gone text); insert into legacy values ('2025-03-01', "
             "1, 2, 'x');"
             "create table microbatch (b real, a integer, t date); insert into microbatch values (2, 1, '2025-03-01')");
    ModelReport model = compared(db, (CompareOptions){0});
    cr_expect(model.verdict == VERDICT_DIFFERENT && model.comparison->schemas_differ);
    cr_expect_eq(model.comparison->only_in_legacy, 0);
    cr_expect_null(model.comparison->columns.items[3].microbatch_type);
    cr_expect_eq(compared(db, (CompareOptions){.ignored = names("b,gone")}).verdict, VERDICT_IDENTICAL);
}

TestEachEngine(compare, takes_empty_tables)
{
    Db *db = test_engine(engine);
    test_run(db, TABLES);
    ModelReport model = compared(db, (CompareOptions){0});
    cr_expect_eq(model.verdict, VERDICT_IDENTICAL);
    expect_holds(model.notes.items[0], "empty");
}

Test(compare, compares_any_two_postgres_types)
{
    static const char *const VALUES[] = {"1::int",
                                         "1::bigint",
                                         "1.0::numeric",
                                         "1::real",
                                         "1::float8",
                                         "'1'::text",
                                         "'1'::varchar(3)",
                                         "true",
                                         "'1'::json",
                                         "'1'::jsonb",
                                         "'2025-03-01'::date",
                                         "'2025-03-01'::timestamp",
                                         "'2025-03-01'::timestamptz",
                                         "'1'::bytea",
                                         "array[1]"};
    Db *db = test_engine(ENGINE_POSTGRES);
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        for (size_t k = i + 1; k < COUNT_OF(VALUES); k++) {
            Error err;
            ComparePlan plan;
            ModelReport model = {0};
            const char *a = arena_printf(test_arena(), "(select date '2025-03-01' as t, %s as v)", VALUES[i]);
            const char *b = arena_printf(test_arena(), "(select date '2025-03-01' as t, %s as v)", VALUES[k]);
            assert_ok(
                compare_plan(test_arena(), db, a, b, &(CompareOptions){.event_time = "t", .samples = 1}, &plan, &err));
            assert_ok(compare_run(test_arena(), db, &plan, &model, &err));
            cr_expect_eq(model.verdict, VERDICT_DIFFERENT, "%s and %s", VALUES[i], VALUES[k]);
            cr_expect(k > 4 || !model.comparison->only_in_legacy, "%s and %s", VALUES[i], VALUES[k]);
        }
    }
}

Test(compare, is_stricter_than_a_loose_equality)
{
    Db *db = test_engine(ENGINE_SQLITE);
    test_run(
        db, "create table legacy (t, v text collate nocase, n integer); create table microbatch (t, v text collate "
            "nocase, n);"
            "insert into legacy values ('2025-03-01', 'a', 1), ('2025-03-02', 'a', 1), ('2025-03-03', 'a', 'x');"
            "insert into microbatch values ('2025-03-01', 'A', 1), ('2025-03-02', 'a', '1'), ('2025-03-03', 'a', 'y')");
    CompareOptions options = {0};
    cr_expect_eq(compared(db, options).comparison->only_in_legacy, 3);
    LIST_PUSH(test_arena(), &options.tolerances, (Tolerance){"n", .amount = 5});
    cr_expect_eq(compared(db, options).comparison->only_in_legacy, 3);
}

Test(compare, buckets_sqlite_times_as_instants)
{
    Db *db = test_engine(ENGINE_SQLITE);
    test_run(db, "create table legacy (t); create table microbatch (t); insert into legacy values ('2025-03-01'),"
                 "('2025-03-01T23:59:59.9999Z'), ('2025-02-28 20:00:00-05:00'), (1740830400), ('2025/3/1 1:00')");
    ModelReport model = compared(db, (CompareOptions){0});
    expect_text(days_of(&model), "2025-03-01 5/0 +5/0");
}

Test(compare, shows_sql_that_runs_as_it_stands)
{
    for (Engine engine = ENGINE_POSTGRES; engine <= ENGINE_SQLITE; engine++) {
        Db *db = test_engine(engine);
        test_run(db, TABLES "insert into microbatch values (7, '2025-03-01 10:00:00', 1, 'a')");
        const Comparison *found = compared(db, (CompareOptions){0}).comparison;
        cr_assert_eq(found->sql.count, 3);
        expect_text(test_select(test_engine_url(engine), found->sql.items[0].sql), "microbatch|2025-03-01|1");
        expect_holds(test_select(test_engine_url(engine), found->sql.items[1].sql), "-1|2025-03-01|");
        expect_holds(test_select(test_engine_url(engine), found->sql.items[2].sql), "|a|1740823200|-1|1");
    }
}

typedef struct {
    const char *url;
    Db *db;
    ModelReport model;
} Meddling;

static bool delete_and_compare(void *context, Db *second, Error *err)
{
    Meddling *meddling = context;
    ComparePlan plan;
    cr_assert(second);
    test_select(meddling->url, "delete from microbatch");
    bool ok = compare_plan(test_arena(), meddling->db, "legacy", "microbatch", &(CompareOptions){.event_time = "t"},
                           &plan, err);
    plan.second = second;
    return ok && compare_run(test_arena(), meddling->db, &plan, &meddling->model, err);
}

Test(compare, reads_one_snapshot_on_both_connections)
{
    const char *url = test_postgres(TABLES "insert into legacy values (1, '2025-03-01', 1, 'a');"
                                           "insert into microbatch table legacy");
    Error err;
    Meddling meddling = {url, test_open((DbOptions){.url = url, .read_only = true}), {0}};
    assert_ok(db_read_steadily(meddling.db, &(SteadyRead){{0}, true, delete_and_compare, &meddling}, &err));
    cr_expect_eq(meddling.model.verdict, VERDICT_IDENTICAL);
}

Test(compare, refuses_tables_that_change_between_its_passes)
{
    const char *url =
        test_postgres("create table legacy as select date '2025-03-01' as t;"
                      "create view microbatch as select t + (current_query() not like '%bp_difference%')::int "
                      "as t from legacy");
    Outcome outcome = batchproof("compare", "legacy", "microbatch", "--event-time", "t", "--db", url);
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "gave other rows when they were read again");
}

Test(compare, works_for_a_role_that_can_only_select_on_one_connection)
{
    const char *role = arena_printf(test_arena(), "reader_%s", text_random(test_arena(), 8));
    const char *url =
        test_postgres(TABLES "insert into legacy values (1, '2025-03-01', 1, 'a'), (2, '2025-03-02', 1, 'a');"
                             "insert into microbatch select * from legacy where id = 2");
    test_select(url, arena_printf(test_arena(),
                                  "create role %s login connection limit 1; grant select on legacy, microbatch to %s;"
                                  "revoke temporary on database %s from public",
                                  role, role, strrchr(url, '/') + 1));
    Outcome outcome = batchproof("compare", "legacy", "microbatch", "--event-time", "t", "--key", "id", "--loaded-at",
                                 "t", "--json", "-", "--db", arena_printf(test_arena(), "%s?user=%s", url, role));
    cr_assert_eq(outcome.status, 1, "%s", outcome.err);
    expect_text(json_string_value(json_at(test_json(outcome.out), "models.0.findings.0.code")), "begin");
}

Test(compare, keeps_odd_names_and_long_values_as_text)
{
    const char *url = test_postgres("create table \"a\"\"; drop\" (\"t'\" date, c0 text, bp_side int);"
                                    "create table \"B b\" (like \"a\"\"; drop\");"
                                    "insert into \"B b\" values ('2025-03-01', repeat('é', 5000), 0)");
    Outcome outcome = batchproof("compare", "\"a\"\"; drop\"", "\"B b\"", "--event-time", "t'", "--key", "bp_side",
                                 "--db", url, "--json", "-");
    cr_assert_eq(outcome.status, 1, "%s", outcome.err);
    cr_expect_eq(strlen(json_string_value(json_at(test_json(outcome.out), "models.0.samples.0.microbatch.c0"))), 2003);
}

Test(compare, refuses_bad_input_and_says_why)
{
    static const struct {
        const char *second;
        const char *flag;
        const char *value;
        const char *message;
    } CASES[] = {
        {"legacy", "--samples", "1", "nothing to compare"},
        {"missing", "--samples", "1", "no table missing"},
        {"odd", "--samples", "1", "1 row whose t cannot be read as a time"},
        {"microbatch", "--key", "amuont", "Did you mean amount?"},
        {"microbatch", "--ignore-column", "nothing", "has no such column"},
        {"microbatch", "--ignore-column", "id,t,amount,note", "no column to compare"},
        {"microbatch", "--tolerance", "amount", "not a column and an amount"},
        {"microbatch", "--tolerance", "amount=-1", "not a column and an amount"},
        {"microbatch", "--tolerance", "t=1", "only a column of numbers"},
        {"microbatch", "--tolerance", "t=1%", "give a duration"},
        {"microbatch", "--tolerance", "amount=100%", "below 100%"},
        {"microbatch", "--tolerance", "amount=-1%", "not a column and an amount"},
        {"microbatch", "--tolerance", "amount=nan%", "not a column and an amount"},
        {"microbatch", "--tolerance", "t=2M", "not a column and an amount"},
        {"microbatch", "--tolerance", "t=-2s", "not a column and an amount"},
        {"microbatch", "--period", "week", "not one of hour, day, month"},
        {"microbatch", "--max-diff", "few", "neither a count of rows"},
        {"microbatch", "--select", "orders", "and not both"},
        {"microbatch", "--state", ".", "and not both"},
        {"microbatch", "--where", "1 = 1) or (1 = 1", "not a single, complete condition"},
        {"microbatch", "--where", "nonsense > 1", "--where on the old table"},
        {"microbatch", "--where", "id = 99", "nothing was compared"},
        {"microbatch", "--loaded-at", "loaded", "has no such column"},
    };
    const char *url = test_sqlite(TABLES "insert into legacy values (1, '2025-03-01', 1, 'a');"
                                         "create table odd as select 1 as id, '03/01/2025' as t");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Outcome outcome = batchproof("compare", "legacy", CASES[i].second, "--event-time", "t", "--db", url,
                                     CASES[i].flag, CASES[i].value);
        cr_expect_eq(outcome.status, 2, "%s", CASES[i].message);
        expect_holds(outcome.err, CASES[i].message);
    }
}

Test(compare, takes_its_defaults_from_the_models)
{
    const char *url = test_postgres(TABLES "insert into legacy values (1, '2025-03-01', 1, 'a');"
                                           "insert into microbatch values (1, '2025-03-01', 2, 'a')");
    test_write("dbt_project.yml", "name: shop\nprofile: shop\n");
    test_write("models/old.sql", "{{ config(materialized='incremental', alias='legacy', unique_key='id') }} select 1");
    test_write("models/new.sql",
               "{{ config(materialized='incremental', alias='microbatch', event_time='t') }} select 1");
    Outcome outcome = batchproof("compare", "old", "new", "--db", url, "--json", "-");
    cr_assert_eq(outcome.status, 1, "%s", outcome.err);
    expect_text(json_string_value(json_at(test_json(outcome.out), "models.0.key.0")), "id");
}

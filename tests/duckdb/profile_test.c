/* A profile of dbt-duckdb, and its external sources. */
#include "base/file.h"
#include "tests/support/engines.h"
#include "tests/support/projects.h"

#define RUNS "--at=2025-03-02T06:00", "--at=2025-03-03T06:00"
#define EVENTS "{{ source('raw', 'events') }}"
#define LEGACY "{{ config(materialized='incremental', unique_key='id') }} select id, ts from "
#define MICROBATCH                                                                                                 \
    "{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='ts', batch_size='day', " \
    "begin='2025-03-01', lookback=var('days', 1)) }} select id, ts from "

static Error err;

static void set_up(void)
{
    enter_test_directory();
    write_project("");
}

TestSuite(duckdb_profile, .init = set_up);

static void write_output(const char *fields)
{
    test_write("profiles.yml",
               arena_printf(test_arena(), "shop: {target: t, outputs: {t: {type: duckdb, %s}}}", fields));
}

static Target target_of(const char *fields)
{
    Target target;
    write_output(fields);
    assert_ok(project_read_target(test_arena(), &(ProjectOptions){0}, &target, &err));
    return target;
}

static void write_source(const char *source, const char *table)
{
    test_write("models/sources.yml",
               arena_printf(test_arena(), "sources: [{name: raw, %s, tables: [{name: events, %s}]}]", source, table));
}

static void create_database(const char *file, const char *script)
{
    Arena arena = {0};
    Db *db = NULL;
    assert_ok(db_open(&arena, &(DbOptions){.url = test_engine_url(ENGINE_DUCKDB)}, &db, &err));
    test_run(db, arena_printf(&arena, "attach '%s' as made; use made; %s", file, script));
    arena_release(&arena);
}

/* Row 2 arrives two days late. */
static void write_events(const char *location)
{
    test_engine_url(ENGINE_DUCKDB);
    test_write("data/events.csv",
               "id,ts,loaded\n1,2025-03-01 01:00:00,2025-03-01 02:00:00\n"
               "2,2025-03-01 03:00:00,2025-03-03 02:00:00\n3,2025-03-03 01:00:00,2025-03-03 02:00:00\n");
    write_source(arena_printf(test_arena(), "schema: main, meta: {external_location: \"%s\"}", location),
                 "config: {event_time: ts, loaded_at_field: loaded}");
    test_write("models/events.sql", "select * from " EVENTS);
    test_write("models/old.sql", LEGACY EVENTS);
    test_write("models/new.sql", MICROBATCH EVENTS);
}

Test(duckdb_profile, names_its_database_as_dbt_does)
{
    const char *cases[][2] = {{"threads: 1", "memory"},
                              {"path: a/.shop.v2.duckdb", "shop"},
                              {"path: 'md:'", "my_db"},
                              {"path: 'md:shop?x=a.b/c'", "shop"},
                              {"path: 'ducklake:sqlite:lake.db'", "lake"},
                              {"path: w.duckdb, database: lake", "lake"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_text(target_of(cases[i][0]).database, cases[i][1]);
    }
    Target bare = target_of("threads: 1");
    expect_text(bare.db.url, "duckdb::memory:");
    expect_text(json_text(bare.fields, "path"), ":memory:");
    expect_text(bare.schema, "main");
}

/* This only spells the statements; nothing is opened. */
Test(duckdb_profile, sets_up_the_session_in_dbts_order)
{
    test_write("lake.ducklake", "");
    Target target = target_of(
        "settings: {TimeZone: UTC, motherduck_token: x7Kq92zz}, extensions: [httpfs], use_credential_provider: aws,"
        " secrets: [{type: s3, name: mine, persistent: true, key_id: \"k'1\", scope: [a, b]}],"
        " attach: [{path: 'dbname=a', type: postgres, alias: pg, secret: mine, read_only: true},"
        " {path: 'ducklake:lake.ducklake', options: {data_path: \"'d/'\", encrypted: false}},"
        " {path: 'md:far?attach_mode=single'}, {path: gone.duckdb}],"
        " config_options: {threads: 2}, plugins: [{module: excel}], filesystems: [{fs: s3}]");
    expect_text(
        strings_join(test_arena(), target.db.setup, "\n"),
        "load \"httpfs\"\n"
        "create or replace temporary secret \"mine\" (\"type\" 's3', \"key_id\" 'k''1', \"scope\" ['a', 'b'])\n"
        "create or replace temporary secret \"_dbt_secret_2\" (\"type\" 's3', \"provider\" 'credential_chain')\n"
        "attach if not exists 'dbname=a' as \"pg\" (\"type\" 'postgres', \"secret\" 'mine', \"read_only\" true)\n"
        "attach if not exists 'ducklake:lake.ducklake' (\"data_path\" 'd/', \"encrypted\" false)\n"
        "attach if not exists 'md:far'\n"
        "set \"TimeZone\" = 'UTC'");
    expect_text(strings_join(test_arena(), target.db.startup, " "),
                "threads=2 motherduck_token=x7Kq92zz motherduck_attach_mode=single");
    const char *unapplied = strings_join(test_arena(), target.db.unapplied, "\n");
    expect_holds(unapplied, "gone.duckdb, which does not exist");
    expect_holds(unapplied, "`plugins`");
    expect_holds(unapplied, "`filesystems`");
}

Test(duckdb_profile, is_applied_on_duckdb)
{
    create_database("raw.duckdb", "create table t as select 7 as n");
    Target target =
        target_of("config_options: {default_null_order: nulls_first}, settings: {search_path: raw.main},"
                  " secrets: [{type: http, name: web, persistent: true, extra_http_headers: {Key: x7Kq92zz}}],"
                  " attach: [{path: raw.duckdb, options: {type: duckdb, read_only: true}}]");
    Db *db = test_open(target.db);
    expect_text(test_ask(db, "select n, current_setting('default_null_order') from t"), "7|NULLS_FIRST");
    expect_text(test_ask(db, "select name, persistent from duckdb_secrets()"), "web|false");
    cr_expect_not(db_execute(db, "create table raw.main.u (n int)", &err));
    arena_release(test_arena());
}

Test(duckdb_profile, keeps_its_credentials_out_of_errors_on_duckdb)
{
    write_events("data/{name}.csv");
    const char *outputs[] = {"secrets: [{type: http, verify_ssl: x7Kq92zz}]", "config_options: {threads: x7Kq92zz}",
                             "secrets: [{type: http, extra_http_headers: x7Kq92zz}]",
                             "attach: [{path: 'password=x7Kq92zz', type: no_such_type}]"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        write_output(outputs[i]);
        Outcome outcome = batchproof("replay", "old", "new", RUNS, "--json", "-");
        cr_expect_eq(outcome.status, 2, "%s", outputs[i]);
        expect_lacks(outcome.out, "x7Kq92zz");
        expect_lacks(outcome.err, "x7Kq92zz");
    }
}

Test(duckdb_profile, an_attachment_can_be_the_target_on_duckdb)
{
    write_events("data/{name}.csv");
    create_database("w.duckdb", "create table old as select 1 as id; create table new as select 1 as id");
    create_database("lake.duckdb", "create table old as select 1 as id; create table new as select 2 as id");
    write_output("path: w.duckdb, database: lake, attach: [{path: lake.duckdb}]");
    cr_expect_eq(batchproof("compare", "old", "new").status, 1);
    expect_holds(batchproof("compare", "old", "new", "--db", "duckdb:w.duckdb").err, "there is no table");
    cr_expect_eq(batchproof("replay", "old", "new", RUNS, "--vars", "{days: 2}").status, 0);

    write_output("database: lake, attach: [{path: lake.duckdb}]");
    cr_expect_eq(batchproof("replay", "old", "new", RUNS, "--keep").status, 1);
    expect_holds(batchproof("clean", "--kept").out, "_legacy");
}

Test(duckdb_profile, an_external_location_is_formatted_as_in_dbt)
{
    const char *cases[][3] = {
        {"meta: {external_location: '{schema}/{name}.csv'}", "identifier: e", "'raw/events.csv'"},
        {"config: {meta: {external_location: a, k: \"it's\"}}", "meta: {external_location: '{k}/{identifier}'}",
         "'it''s/events'"},
        {"meta: {external_location: a}", "config: {external_location: \"read_csv('{name}')\"}", "read_csv('events')"},
        {"meta: {formatter: oldstyle}", "meta: {external_location: \"f('%(name)s', {'a': 1})\"}",
         "f('events', {'a': 1})"},
        {"meta: {formatter: template}", "meta: {external_location: '$name/${database}5%$$'}", "'events/memory5%$'"},
        {"meta: {external_location: a, plugin: excel}", "identifier: e", "\"memory\".\"raw\".\"e\""},
    };
    write_output("threads: 1");
    test_write("models/m.sql", EVENTS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_source(cases[i][0], cases[i][1]);
        expect_text(text_trim(test_arena(), batchproof("render", "m").out), cases[i][2]);
    }
    write_source("meta: {external_location: '{absent}'}", "identifier: e");
    expect_holds(batchproof("render", "m").err, "the external_location of raw.events");
    test_write("profiles.yml", "shop: {target: t, outputs: {t: {type: postgres, dbname: d}}}");
    expect_text(batchproof("render", "m").out, "\"d\".\"raw\".\"e\"\n");
}

Test(duckdb_profile, an_external_source_replays_by_its_load_time_on_duckdb)
{
    const char *locations[] = {"data/{name}.csv", "read_csv('data/{name}.csv')", "(from 'data/{name}.csv')"};
    write_output("threads: 1");
    for (size_t i = 0; i < COUNT_OF(locations); i++) {
        write_events(locations[i]);
        const char *script = "cd models && exec \"$0\" replay old new --at=2025-03-02T06:00 --at=2025-03-03T06:00";
        Outcome outcome = test_spawn((const char *const[]){"/bin/sh", "-c", script, test_binary(), NULL});
        cr_expect_eq(outcome.status, 1, "%s", outcome.err);
        expect_holds(outcome.out, "Set lookback=2");
    }
    test_write("models/old.sql", LEGACY "{{ ref('events') }}");
    cr_expect_eq(batchproof("replay", "old", "new", RUNS, "--vars", "{days: 2}").status, 0);
    write_events("{{ env_var('NO_SUCH_VARIABLE') }}/{name}.csv");
    expect_holds(batchproof("replay", "old", "new", RUNS).err, "NO_SUCH_VARIABLE is not set");
}

Test(duckdb_profile, a_location_that_a_model_reads_itself_gives_no_pass_on_duckdb)
{
    write_output("threads: 1");
    write_events("data/{name}.csv");
    test_write("models/events.sql", "{{ config(event_time='ts') }} select * from read_csv(" EVENTS ")");
    test_write("models/old.sql", LEGACY "{{ ref('events') }}");
    test_write("models/new.sql", MICROBATCH "{{ ref('events') }}");
    Outcome outcome = batchproof("replay", "old", "new", RUNS, "--json", "-");
    cr_expect_neq(outcome.status, 0, "%s", outcome.out);
    cr_expect_eq(json_integer_value(json_at(test_json(outcome.out), "models.0.rows.legacy")), 3, "%s", outcome.out);
}

Test(duckdb_profile, check_sees_a_changed_location)
{
    const char *files[] = {"dbt_project.yml", "models/sources.yml", "models/old.sql"};
    write_output("threads: 1");
    write_source("meta: {external_location: a.csv}", "identifier: e");
    test_write("models/old.sql", LEGACY EVENTS);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        test_write(file_join(test_arena(), "base", files[i]), test_read(files[i]));
    }
    expect_holds(batchproof("audit", "--state", "base", "--select", "state:modified+").out, "Nothing to audit");
    write_source("meta: {external_location: b.csv}", "identifier: e");
    expect_holds(batchproof("audit", "--state", "base", "--select", "state:modified+").out, "old: ");
}

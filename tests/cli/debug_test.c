#include "tests/support/projects.h"

#include <stdlib.h>

static void write_profile(const char *output)
{
    test_write("profiles.yml", arena_printf(test_arena(), "shop:\n  target: dev\n  outputs:\n    dev: {%s}\n", output));
}

static void set_up(void)
{
    enter_test_directory();
    write_project("");
    test_write("models/sources.yml",
               "sources:\n  - name: raw\n    tables:\n      - {name: orders, loaded_at_field: loaded}\n"
               "      - {name: clicks}\n      - {name: synced}\n      - {name: unused}\n");
    const char *names[] = {"orders", "clicks", "synced"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        test_write(arena_printf(test_arena(), "models/all_%s.sql", names[i]),
                   arena_printf(
                       test_arena(),
                       "{{ config(materialized='incremental') }} select id, created_at from {{ source('raw', '%s') }}",
                       names[i]));
    }
}

TestSuite(debug, .init = set_up);

static const char *shop_database(void)
{
    return test_postgres("create schema raw; create table raw.orders (id int, created_at date, loaded timestamp);"
                         "create table raw.clicks (id int, created_at date);"
                         "create table raw.synced (id int, created_at date, _fivetran_synced timestamp)");
}

Test(debug, shows_each_part_and_leaves_nothing)
{
    const char *url = shop_database();
    write_profile(arena_printf(test_arena(), "type: postgres, dbname: %s, schema: dev, password: hunter2",
                               strrchr(url, '/') + 1));
    Outcome outcome = batchproof("debug");
    cr_expect_eq(outcome.status, 0, "%s", outcome.out);
    expect_holds(outcome.out, "shop, from dbt_project.yml: 3 models, 3 incremental");
    expect_holds(outcome.out, "shop, from profiles.yml: target dev, type postgres, schema dev");
    expect_holds(outcome.out, "Driver     ok       libpq ");
    expect_holds(outcome.out, "Scratch    ok ");
    expect_holds(outcome.out, "Sources    warning  2 of 3 that feed incremental models have a load time");
    expect_holds(outcome.out, "raw.orders: loaded at loaded (its loaded_at_field)");
    expect_holds(outcome.out, "raw.synced: loaded at _fivetran_synced (its loader's column)");
    expect_holds(outcome.out, "--loaded-at raw.clicks=COLUMN");
    expect_lacks(outcome.out, "unused");
    expect_lacks(outcome.out, "hunter2");
    expect_text(test_select(url, "select count(*) from pg_namespace where nspname like 'batchproof%'"), "0");
    expect_holds(batchproof("debug", "--loaded-at", "raw.clicks=created_at").out, "Sources    ok       3 of 3");
}

Test(debug, a_role_without_rights_is_told_of_the_scratch_schema)
{
    const char *role = arena_printf(test_arena(), "reader_%s", text_random(test_arena(), 8));
    const char *url = shop_database();
    test_postgres(arena_printf(test_arena(), "create role %s login", role));
    Outcome outcome = batchproof("debug", "--db", arena_printf(test_arena(), "%s?user=%s", url, role));
    cr_expect_eq(outcome.status, 1);
    expect_holds(outcome.out, "Scratch    FAILED   cannot create the scratch schema");
    expect_holds(outcome.out, "Next: Name a schema in which you may create tables with --scratch-schema.");
    expect_holds(outcome.out, "raw.orders: permission denied");
    expect_holds(outcome.out, "2 checks failed.");
}

Test(debug, a_wrong_load_time_fails)
{
    Outcome outcome = batchproof("debug", "--db", shop_database(), "--loaded-at", "raw.orders=lodaed");
    cr_expect_eq(outcome.status, 1);
    expect_holds(outcome.out, "raw.orders: cannot read its load time, lodaed: column \"lodaed\" does not exist");
}

Test(debug, goes_on_without_a_profile_or_a_driver)
{
    Outcome outcome = batchproof("debug");
    cr_expect_eq(outcome.status, 1);
    expect_holds(outcome.out, "Profile    FAILED   there is no profiles.yml");
    expect_holds(outcome.out, "raw.orders: loaded at loaded");
    write_profile("type: databricks, host: h.invalid, http_path: /sql/1, token: made-up, schema: s");
    setenv("ODBCSYSINI", test_directory(), 1);
    outcome = batchproof("debug");
    expect_holds(outcome.out, "Driver     FAILED   ");
    expect_holds(outcome.out, "Next: Install the vendor's ODBC driver.");
    expect_lacks(outcome.out, "Connection");
}

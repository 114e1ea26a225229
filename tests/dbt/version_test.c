/* What depends on which dbt runs the project. */
#include "dbt/batch.h"
#include "tests/support/projects.h"

#define MICROBATCH(size, begin)                                                                             \
    "{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='at', lookback=2," \
    " batch_size='" size "', begin='" begin "') }} select at"

static void set_up(void)
{
    enter_test_directory();
    write_project("");
}

TestSuite(dbt_version, .init = set_up);

static const Project *load_as(const char *version)
{
    ProjectOptions options = {0};
    cr_assert(version_parse(test_arena(), version, &options.version));
    return load_project(options);
}

static void write_manifest(const char *path, const char *version, const char *code)
{
    test_write(
        path,
        arena_printf(test_arena(),
                     "{\"nodes\": {\"model.shop.m\": {\"resource_type\": \"model\", \"unique_id\": \"model.shop.m\", "
                     "\"name\": \"m\","
                     " \"package_name\": \"shop\", \"original_file_path\": \"models/m.sql\", \"raw_code\": \"%s\"}},"
                     " \"metadata\": {\"dbt_schema_version\": \"/manifest/v12.json\", \"project_name\": \"shop\","
                     " \"dbt_version\": \"%s\"}}",
                     code, version));
}

Test(dbt_version, is_read_as_people_and_manifests_write_it)
{
    const char *cases[][2] = {{"2", "2.0.0"},
                              {"1", "1.12.0"},
                              {"1.9", "1.9.0"},
                              {"v1.11.7", "1.11.7"},
                              {"2.0.0-preview.190", "2.0.0-preview.190"}};
    test_write("models/m.sql", "{{ dbt_version }}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_text(text_trim(test_arena(), batchproof("render", "m", "--dbt-version", cases[i][0]).out), cases[i][1]);
    }
    const char *refused[] = {"1.8", "3", "fusion", "1.", "1.12x", ""};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        cr_expect_eq(batchproof("render", "m", "--dbt-version", refused[i]).status, 2, "%s", refused[i]);
    }
}

Test(dbt_version, only_dbt_2_stops_the_lookback_at_begin)
{
    test_write("models/m.sql", MICROBATCH("hour", "2025-03-01 05:30:00") " -- id {{ model.batch.id }}");
    const char *one = batchproof("render", "m", "--incremental", "--at", "2025-03-01T06:10").out;
    expect_holds(one, "batch 1 of 3: from 2025-03-01T04:00:00Z");
    expect_holds(one, "id 20250301T06");
    const char *two = batchproof("render", "m", "--incremental", "--at", "2025-03-01T06:10", "--dbt-version", "2").out;
    expect_holds(two, "batch 1 of 2: from 2025-03-01T05:00:00Z");
    expect_holds(two, "id 2025030106");
}

Test(dbt_version, a_replay_under_dbt_2_loads_no_row_before_begin)
{
    const char *url = test_sqlite("create table events (at text, loaded text);"
                                  "insert into events values ('2025-02-28 10:00:00', '2025-02-28 10:00:00'),"
                                  " ('2025-03-01 10:00:00', '2025-03-01 10:00:00')");
    test_write("models/sources.yml",
               "sources: [{name: raw, tables: [{name: events, config: {event_time: at, loaded_at_field: loaded}}]}]");
    test_write(
        "models/old.sql",
        "{{ config(materialized='incremental', unique_key='at') }} select at from {{ source('raw', 'events') }}");
    test_write("models/new.sql", MICROBATCH("day", "2025-03-01") " from {{ source('raw', 'events') }}");
    const char *versions[] = {"1", "2"};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        json_t *report =
            test_json(batchproof("replay", "old", "new", "--db", url, "--at=2025-03-01T06:00", "--at=2025-03-02T06:00",
                                 "--no-diagnose", "--json", "-", "--dbt-version", versions[i])
                          .out);
        cr_expect_eq(json_integer_value(json_at(report, "models.0.rows.microbatch")), 2 - (json_int_t)i);
    }
}

Test(dbt_version, dbt_2_refuses_a_begin_that_dbt_1_takes)
{
    const char *models[] = {MICROBATCH("day", "2025-03-01T00:00:00+02:00"), MICROBATCH("day", "2025-03-01 06:00")};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        test_write("models/m.sql", models[i]);
        expect_lacks(batchproof("render", "m").err, "refuses");
        Outcome audited = batchproof("audit", "--dbt-version", "2");
        cr_expect_neq(audited.status, 0);
        expect_holds(arena_printf(test_arena(), "%s%s", audited.out, audited.err), "dbt 2 refuses");
    }
}

Test(dbt_version, dbt_2_finds_a_load_time_in_freshness_and_clears_it_by_a_query)
{
    test_write("models/sources.yml",
               "sources:\n- name: raw\n  config: {loaded_at_field: of_source}\n  tables:\n  - {name: plain}\n"
               "  - {name: fresh, config: {freshness: {loaded_at_field: inner}}}\n"
               "  - {name: asked, config: {loaded_at_query: select 1}}\n");
    const Project *one = load_as("1.12");
    const Project *two = load_as("2");
    expect_text(node_of(one, "source.shop.raw.fresh")->loaded_at_field, "of_source");
    expect_text(node_of(one, "source.shop.raw.asked")->loaded_at_field, "of_source");
    expect_text(node_of(two, "source.shop.raw.plain")->loaded_at_field, "of_source");
    expect_text(node_of(two, "source.shop.raw.fresh")->loaded_at_field, "inner");
    cr_expect_null(node_of(two, "source.shop.raw.asked")->loaded_at_field);
}

Test(dbt_version, comes_from_a_manifest_that_is_given_and_not_from_one_that_lies_around)
{
    test_write("models/m.sql", "{{ dbt_version }}");
    write_manifest("target/manifest.json", "2.0.1", "{{ dbt_version }}");
    Outcome given = batchproof("render", "m", "--manifest", "target");
    expect_holds(given.out, "2.0.1");
    expect_holds(given.err, "batches follow dbt 2");
    Outcome around = batchproof("render", "m");
    expect_holds(around.out, "1.12.");
    expect_holds(around.err, "pass --dbt-version 2");
    expect_holds(batchproof("render", "m", "--manifest", "target", "--dbt-version", "1.10").out, "1.10.0");
    expect_holds(batchproof("check", "--state", "target").out, "batches follow dbt 2");

    test_write("vars.yml", "vars: {days: 1}");
    write_manifest("old.json", "1.11.7", "{{ var('days', 3) }}");
    Outcome old = batchproof("render", "m", "--manifest", "old.json");
    expect_text(old.out, "3\n");
    expect_holds(old.err, "vars.yml was not read, since dbt 1.11.7 ignores it");
}

Test(dbt_version, a_manifest_without_its_code_is_refused)
{
    test_write("models/m.sql", "select 1");
    write_manifest("manifest.json", "2.0.0-preview.100", "--placeholder--");
    expect_holds(load_refusal((ProjectOptions){.manifest = "manifest.json"}), "--placeholder-- in the place of");
    cr_expect_eq(batchproof("check", "--state", "manifest.json").status, 2);
}

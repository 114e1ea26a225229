#include "tests/support/support.h"

static void write_project(void)
{
    test_write("dbt_project.yml", "name: shop\n");
    test_write("models/sources.yml",
               "sources:\n- name: raw\n  tables:\n  - {name: events, config: {event_time: at}}\n");
    test_write("models/batched.sql",
               "{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='at',\n"
               "          batch_size='day', begin='2025-03-03', unique_key='id') }}\n"
               "select {{ is_incremental() }} from {{ source('raw', 'events') }}\n");
    test_write("models/asking.sql", "{% if execute %}{% do run_query('delete from raw.events') %}"
                                    "{% set newest = run_query('select max(at) from raw.events')[0][0] %}"
                                    "select '{{ newest - modules.datetime.timedelta(days=1) }}', "
                                    "{{ adapter.get_columns_in_relation(source('raw', 'events')) | "
                                    "map(attribute='name') | join(', ') }}{% endif %}");
}

TestSuite(render, .init = write_project);

Test(render, prints_each_batch_of_a_later_run)
{
    Outcome outcome =
        batchproof("render", "batched", "--incremental", "--at", "2025-03-06T06:00", "--warehouse", "duckdb");
    cr_expect_eq(outcome.status, 0, "%s", outcome.err);
    expect_holds(outcome.out,
                 "-- batch 1 of 2: from 2025-03-05T00:00:00Z up to 2025-03-06T00:00:00Z\nselect True from (select");
    expect_holds(outcome.out, "where at >= '2025-03-06 00:00:00+00:00' and at < '2025-03-07 00:00:00+00:00')\n");
    expect_text(outcome.err, "");
}

Test(render, a_first_build_starts_at_begin)
{
    Outcome outcome = batchproof("render", "batched", "--at", "2025-03-06T06:00");
    expect_holds(outcome.out, "-- batch 1 of 4: from 2025-03-03T00:00:00Z up to 2025-03-04T00:00:00Z\nselect False");
    expect_holds(outcome.out, "up to 2025-03-05T00:00:00Z\nselect True");
    expect_holds(outcome.err, "--incremental");

    outcome = batchproof("render", "batched", "--at", "2025-01-01");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "begin is 2025-03-03");
}

Test(render, without_a_time_nothing_is_filtered)
{
    Outcome outcome = batchproof("render", "models/batched.sql");
    expect_text(outcome.out, "select False from \"raw\".\"events\"\n");
    expect_holds(outcome.err, "--at");
}

Test(render, reads_the_database_and_never_writes)
{
    const char *url = test_postgres(
        "create schema raw; create table raw.events as select 1 as id, timestamp '2025-03-05 10:00' as at");
    Outcome outcome = batchproof("render", "asking", "--db", url);
    expect_text(outcome.out, "select '2025-03-04 10:00:00', id, at\n");
    expect_holds(outcome.err, "Skipped, as render only reads: delete from raw.events");
    expect_text(test_select(url, "select count(*) from raw.events"), "1");
}

Test(render, says_when_it_shows_placeholders)
{
    Outcome outcome = batchproof("render", "asking");
    expect_text(outcome.out, "select '__query_2_1_minus_86400s__', __columns_of_events__\n");
    expect_holds(outcome.err, "--db");
}

Test(render, a_fault_fails_its_own_model_alone)
{
    test_write("models/faulty.sql", "select\n{{ nothing() }}");
    Outcome outcome = batchproof("render", "faulty");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "faulty.sql:2");
    expect_text(outcome.out, "");
    cr_expect_eq(batchproof("render", "batched").status, 0);
}

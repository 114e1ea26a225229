/* Projects on Trino, Athena and Spark, and on adapters that batchproof does not know. */
#include "tests/support/converted.h"

#define OLD(more) APPEND(", begin='2025-03-01', event_time='at'" more)
#define WITH_DAY "select id, at, cast(at as date) as day from" EVENTS WATERMARK
#define SHOP                                                                                           \
    "create schema raw; create table raw.events (id int, at timestamptz, loaded_at timestamptz);"      \
    "insert into raw.events select n, t, t from generate_series(1, 5) n, lateral (select timestamptz " \
    "'2025-03-01 03:00Z' + (n - 1) * interval '1 day') x(t)"

static void write_profile(const char *fields)
{
    test_write("profiles.yml", arena_printf(test_arena(), "shop: {target: t, outputs: {t: {%s}}}\n", fields));
}

static const char *said(Outcome outcome)
{
    return arena_printf(test_arena(), "%s%s", outcome.out, outcome.err);
}

Test(other_adapters, render_with_their_own_names_filters_and_macros)
{
    static const char *const CASES[][2] = {
        {"type: trino, catalog: lake, schema: s",
         "trino date_add('day', 1, x) (select * from \"lake\".\"raw\".\"events\" where at >= TIMESTAMP '2025-03-02 "
         "00:00:00+00:00' and at < TIMESTAMP '2025-03-03 00:00:00+00:00')"},
        {"type: athena, database: lake, schema: s",
         "athena date_add('day', 1, x) (select * from \"lake\".\"raw\".\"events\" where cast(at as timestamp) >= "
         "timestamp '2025-03-02 00:00:00+00:00' and"},
        {"type: spark, schema: s", "spark timestampadd(day, 1, date_trunc('second', x)) (select * from raw.events "
                                   "where at >= '2025-03-02 00:00:00+00:00' and"},
        {"type: clickhouse, schema: s", "clickhouse dateadd(day, 1, x) (select * from \"raw\".\"events\" where at >="},
    };
    audited_write(MICROBATCH("") "{{ target.type }} {{ dbt.dateadd('day', 1, 'x') }}" EVENTS);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        write_profile(CASES[i][0]);
        expect_holds(batchproof("render", "fct", "--at", "2025-03-02T06:00").out, CASES[i][1]);
    }
    write_profile(CASES[1][0]);
    test_write("models/fct.sql", "{{ this.render_pure() }} {{ this.render_hive() }}");
    expect_holds(batchproof("render", "fct").out, "lake.s.fct `s`.`fct`");
}

Test(other_adapters, convert_partitions_by_the_day_or_refuses)
{
    expect_holds(converted_model(OLD("") WITH_DAY, "athena"), "partitioned_by=['day']");
    expect_holds(converted_model(OLD("") WITH_DAY, "spark"), "partition_by=['day']");
    expect_holds(converted_notes(OLD("") WITH_DAY, "spark"), "does not partition a table that exists");
    expect_lacks(converted_model(OLD("") WITH_DAY, "trino"), "partition");
    expect_holds(converted_obstacles(OLD("") FROM_EVENTS WATERMARK, "spark"), "Select cast(at as date), and put");
    const char *day_first = OLD("") "select cast(at as date) as day, id, at from" EVENTS WATERMARK;
    expect_holds(converted_obstacles(day_first, "athena"), "Select day as the last column");
    expect_holds(converted_model(day_first, "spark"), "partition_by=['day']");
}

Test(other_adapters, convert_keeps_only_partitions_that_no_two_batches_share)
{
    static const char *const CASES[][2] = {
        {"cast(at as date) as p", NULL},
        {"date_format(at, '%Y-%m-%d') as p", NULL},
        {"date_trunc('hour', at) as p", NULL},
        {"country as p", "deletes the rows of the batches before it"},
        {"date_trunc('week', at) as p", "deletes the rows of the batches before it"},
        {"day(at) as p", "deletes the rows of the batches before it"},
        {"cast(at + interval '2 hours' as date) as p", "Nothing shows that the two agree"},
        {"cast(at at time zone 'Asia/Tokyo' as date) as p", "Nothing shows that the two agree"},
        {"cast(loaded_at as date) as p", "Nothing shows that the two agree"},
        {"case when id > 0 then cast(at as date) end as p", "Nothing shows that the two agree"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *model =
            with_part(OLD(", partitioned_by=['p']") "select id, at, %s from" EVENTS WATERMARK, CASES[i][0]);
        const char *obstacles = converted_obstacles(model, "athena");
        cr_expect(CASES[i][1] ? strstr(obstacles, CASES[i][1]) != NULL : !*obstacles, "%s: %s", CASES[i][0], obstacles);
    }
    const char *by_parts =
        OLD(", partition_by=%s") "select id, at, year(at) y, month(at) m, day(at) d from" EVENTS WATERMARK;
    expect_holds(converted_model(with_part(by_parts, "['y', 'm', 'd']"), "spark"), "batch_size='day'");
    expect_holds(converted_model(with_part(by_parts, "['y', 'm']"), "spark"), "batch_size='month'");
    expect_holds(converted_model(with_part(by_parts, "['days(at)']"), "spark"), "batch_size='day'");
    expect_holds(converted_obstacles(with_part(by_parts, "['m', 'd']"), "spark"), "batches before it");
    expect_holds(converted_obstacles(with_part(by_parts, "['y', 'm'], batch_size='day'"), "spark"),
                 "batches before it");
}

Test(other_adapters, every_branch_of_a_union_must_give_its_day)
{
    const char *model = OLD(", partition_by='p'") "select * from (select id, at, cast(at as date) as p from" EVENTS
                                                  "union all select id, at, %s from" CLICKS ") u" WATERMARK;
    expect_text(converted_obstacles(with_part(model, "cast(at as date)"), "spark"), "");
    expect_holds(converted_obstacles(with_part(model, "date '2020-01-01'"), "spark"), "replaces whole partitions");
    expect_holds(converted_obstacles(with_part(model, "cast(seen as date)"), "spark"), "replaces whole partitions");
}

Test(other_adapters, an_iceberg_table_on_athena_gets_a_key_and_no_partition)
{
    const char *model =
        converted_model(MERGE(", begin='2025-03-01', table_type='iceberg'") FROM_EVENTS WATERMARK, "athena");
    expect_holds(model, "unique_key='id'");
    expect_lacks(model, "partition");
    expect_holds(converted_obstacles(OLD(", table_type='iceberg'") WITH_DAY, "athena"), "needs a unique key");
    expect_holds(converted_obstacles(OLD(", catalog_name='lake'") WITH_DAY, "athena"), "State table_type");
}

Test(other_adapters, the_profile_shows_a_zone_or_an_endpoint)
{
    audited_write(MICROBATCH(", partition_by='day', lookback=2") "select at, cast(at as date) as day from" EVENTS);
    write_profile("type: spark, schema: s, endpoint: e, server_side_parameters: {spark.sql.session.timeZone: CET}");
    Outcome audit = batchproof("audit");
    cr_expect_eq(audit.status, 1);
    expect_holds(audit.out, "refuses microbatch");
    expect_holds(audit.out, "which is CET");
    write_profile("type: trino, schema: s, timezone: UTC");
    expect_lacks(batchproof("audit").out, "session_zone");
}

Test(other_adapters, a_stand_in_is_judged_as_the_profile_says)
{
    const char *url = test_postgres(SHOP);
    audited_write(OLD(", partition_by='kind'") "select id, at, '{{ target.type }}' as kind from" EVENTS GUARDED(
        "where at > (select max(at) from {{ this }})"));
    test_write("models/new.sql", MICROBATCH(", partition_by='kind'") "select id, at, 'spark' as kind from" EVENTS);
    write_profile("type: spark, schema: public");
    Outcome lossy = batchproof("replay", "fct", "new", "--db", url, "--at", "2025-03-05T06:00", "--json", "-");
    expect_text(json_string_value(json_at(test_json(lossy.out), "warehouse")), "spark");
    cr_expect_eq(json_integer_value(json_at(test_json(lossy.out), "models.0.only_in_legacy")), 4, "%s", lossy.out);
    expect_holds(lossy.out, "a later one replaced their partition");
    cr_expect_eq(batchproof("replay", "fct", "new", "--db", url, "--warehouse", "trino").status, 0);
}

Test(other_adapters, migrate_tells_to_partition_a_table_that_exists)
{
    const char *url = test_postgres(SHOP);
    audited_write(OLD("") "select id, at, cast(at as date) as day from" EVENTS GUARDED(
        "where at > (select max(at) from {{ this }})"));
    write_profile("type: athena, schema: public");
    Outcome unbuilt = batchproof("migrate", "fct", "--db", url);
    cr_expect_eq(unbuilt.status, 0, "%s", said(unbuilt));
    expect_holds(said(unbuilt), "partitioned_by=['day']");
    expect_lacks(said(unbuilt), "needs a partition");
    test_postgres("create table public.fct as select id, at, cast(at as date) as day from raw.events");
    expect_holds(said(batchproof("migrate", "fct", "--db", url)), "needs a partition for each day");
}

Test(other_adapters, only_athena_cuts_by_a_day_that_is_a_string)
{
    const char *url = test_postgres(SHOP "; create table raw.clicks as select id, loaded_at, to_char(at, 'YYYY-MM-DD') "
                                         "as dt from raw.events");
    audited_write("{{ config(materialized='incremental', incremental_strategy='insert_overwrite', "
                  "partitioned_by=['dt'], partition_by='dt', event_time='dt', begin='2025-03-01', lookback=2) }}"
                  "select id, dt from" CLICKS GUARDED("where dt >= (select max(dt) from {{ this }})"));
    write_profile("type: athena, schema: public");
    Outcome moved = batchproof("migrate", "fct", "--db", url, "--loaded-at", "raw.clicks=loaded_at");
    cr_expect_eq(moved.status, 0, "%s", said(moved));
    write_profile("type: spark, schema: public");
    expect_holds(said(batchproof("convert", "fct", "--db", url)), "a number or a text");
}

Test(other_adapters, an_unknown_one_is_named_and_not_judged)
{
    const char *url = test_postgres(SHOP);
    audited_write(OLD("") "select e.id, e.at from" EVENTS "e" WATERMARK);
    write_profile("type: clickhouse, schema: public");
    Outcome audits[] = {batchproof("audit"), batchproof("audit", "--db", url)};
    for (size_t i = 0; i < COUNT_OF(audits); i++) {
        cr_expect_eq(audits[i].status, 0);
        expect_holds(audits[i].out, "clickhouse is unknown");
        expect_lacks(audits[i].out, "PostgreSQL");
        expect_lacks(audits[i].out, "as dbt behaves on");
        expect_lacks(audits[i].out, "1 can move now");
    }
    expect_holds(batchproof("audit", "--verbose").out, ": needs work");
    expect_holds(batchproof("audit", "--warehouse", "postgres").out, "audit.key_required");
    Outcome refused[] = {batchproof("convert", "fct", "--write"), batchproof("replay", "fct", "--db", url),
                         batchproof("migrate", "fct", "--db", url), batchproof("verify", "--db", url)};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        cr_expect_eq(refused[i].status, 2);
        expect_holds(refused[i].err, "clickhouse is unknown");
        expect_holds(refused[i].err, "--warehouse");
    }
    Outcome chosen = batchproof("convert", "fct", "--warehouse", "trino");
    cr_expect_eq(chosen.status, 0);
    expect_holds(said(chosen), "as far as it works like Trino");
}

Test(other_adapters, a_manifest_names_its_adapter_too)
{
    test_write("manifest.json",
               "{\"metadata\": {\"adapter_type\": \"fabric\", \"project_name\": \"shop\", \"dbt_schema_version\": "
               "\"https://schemas.getdbt.com/dbt/manifest/v12.json\"}, \"nodes\": {\"model.shop.m\": {\"name\": \"m\", "
               "\"unique_id\": \"model.shop.m\", "
               "\"resource_type\": \"model\", \"package_name\": \"shop\", \"original_file_path\": \"models/m.sql\", "
               "\"schema\": \"s\", \"config\": {}, \"raw_code\": \"select '{{ target.type }}'\"}}}");
    expect_holds(batchproof("render", "m", "--manifest", "manifest.json", "--warehouse", "trino").out, "'fabric'");
    expect_holds(said(batchproof("render", "m", "--manifest", "manifest.json")), "fabric is unknown");
}

Test(other_adapters, what_was_assumed_is_said)
{
    audited_write(OLD("") FROM_EVENTS WATERMARK);
    expect_holds(batchproof("audit").out, "PostgreSQL was assumed");
    expect_lacks(batchproof("audit", "--warehouse", "postgres").out, "was assumed");
    write_profile("type: snowflake, schema: public");
    expect_lacks(batchproof("audit").out, "was assumed");
    expect_holds(batchproof("audit", "--db", test_postgres(SHOP)).out, "give --warehouse snowflake");
}

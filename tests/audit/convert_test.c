#include "base/file.h"
#include "convert/diff.h"
#include "tests/support/converted.h"

#include <stdlib.h>

/* Macros that convert may not edit. */
static void write_package(void)
{
    test_write("dbt_packages/kit/dbt_project.yml", "name: kit");
    test_write("dbt_packages/kit/macros/kit.sql",
               "{% macro users() %}" USERS "{% endmacro %}{% macro named(name) %} {{ ref(name) }} {% endmacro %}");
}

Test(convert, removes_the_filter_and_nothing_else)
{
    test_write(
        "macros/filters.sql",
        "{% macro recent() %}{% if is_incremental() %}at >= current_date - 2{% else %}true{% endif %}{% endmacro %}"
        "{% macro where_recent() %}{% if is_incremental() %}where at >= current_date - 2{% endif %}{% endmacro %}");
    const char *cases[][2] = {
        {WATERMARK "order by 1 -- stays\n", "order by 1 -- stays\n"},
        {"where id > 0 {%- if is_incremental() %} and at > current_date - 2 {% endif -%}\n", "where id > 0\n"},
        {WATERMARK "  AND id > 0\n", "  WHERE id > 0\n"},
        {GUARDED("where at > current_date - 2\n  and id > 0"), "where id > 0\n"},
        {"{% if is_incremental() %}\nwhere at > current_date - 2\n{% else %}\nwhere at > '2020-01-01'\n{% endif %}\n",
         "where at > '2020-01-01'\n"},
        {"{% if not is_incremental() %}\nwhere id > 0\n{% else %}\nwhere at > current_date - 2\n{% endif %}\n",
         "where id > 0\n"},
        {"{% if is_incremental() and true %}where at > current_date - 2{% elif target.name == 'ci' %}limit 5{% endif "
         "%}",
         "{% if target.name == 'ci' %}limit 5{% endif %}"},
        {"where {{ recent() }}\n  and id > 0\n", "where id > 0\n"},
        {"where {{ recent() }} -- why\n  and id > 0\n", "-- why\n  where id > 0\n"},
        {"where id > 0\n  and {{ recent() }}\n", "where id > 0\n"},
        {"{{ where_recent() }}\nlimit {{ 5 }}\n", "limit {{ 5 }}\n"},
        {"where at >= '{{ var('start') }}' and at < '{{ var('end') }}' and id > 0\n", "where id > 0\n"},
        {"{# {% if is_incremental() %} #}\n" WATERMARK, "{# {% if is_incremental() %} #}\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *model =
            converted_model(arena_printf(test_arena(), "%s%s", LEGACY FROM_EVENTS, cases[i][0]), "postgres");
        expect_text(strstr(model, FROM_EVENTS) + strlen(FROM_EVENTS), cases[i][1]);
    }
}

Test(convert, writes_the_config_in_its_own_style)
{
    expect_text(
        converted_model(
            "-- events\n{{\n  config(\n    materialized = 'incremental',\n    unique_key = 'id', \n"
            "    begin = '2025-03-01',\n    incremental_predicates = ['a > 1', 'b'],\n  )\n}}\n" FROM_EVENTS WATERMARK,
            "duckdb"),
        "-- events\n{{\n  config(\n    materialized = 'incremental', \n    begin = '2025-03-01',\n"
        "    incremental_strategy = 'microbatch',\n    event_time = 'at',\n    batch_size = 'day',\n    lookback = "
        "5,\n  )\n}}\n" FROM_EVENTS);
    expect_holds(converted_model(LEGACY FROM_EVENTS WATERMARK, "bigquery"),
                 "partition_by={'field': 'at', 'data_type': 'timestamp', 'granularity': 'day'}");
}

Test(convert, edits_a_config_that_is_a_dict)
{
    expect_text(converted_model("{{config({\n  \"materialized\": 'incremental',\n  \"unique_key\": 'id',\n  \"begin\": "
                                "'2025-03-01'\n})}}" FROM_EVENTS WATERMARK,
                                "duckdb"),
                "{{config({\n  \"materialized\": 'incremental',\n  \"begin\": '2025-03-01',\n  "
                "\"incremental_strategy\": 'microbatch',\n"
                "  \"event_time\": 'at',\n  \"batch_size\": 'day',\n  \"lookback\": 5\n})}}" FROM_EVENTS);
}

Test(convert, cuts_an_input_that_is_joined_to_itself_by_the_event_time)
{
    const char *form = "%s with last as (select user_id, max(at) as at from" CLICKS "group by user_id%s) "
                       "select c.id, c.at from" CLICKS "c join last on last.at = c.at %s";
    const char *filter = GUARDED("where c.at > current_date - 2");
    expect_lacks(converted_model(arena_printf(test_arena(), form, LEGACY, ", at::date", filter), "snowflake"),
                 ".render()");
    /* The latest of all time needs all of the input. */
    const char *latest = converted_model(arena_printf(test_arena(), form, LEGACY, "", filter), "snowflake");
    expect_holds(latest, "{{ source('raw', 'clicks').render() }} group by user_id)");
}

/* Reading the kept and removed lines gives the old text, and the kept and added ones the new. */
Test(convert, diffs_any_two_texts)
{
    unsigned seed = 7;
    for (int round = 0; round < 500; round++) {
        Text sides[4] = {
            {.arena = test_arena()}, {.arena = test_arena()}, {.arena = test_arena()}, {.arena = test_arena()}};
        for (size_t side = 0; side < 2; side++) {
            for (int i = rand_r(&seed) % 4; i > 0; i--) {
                text_addf(&sides[side], "%c\n", 'a' + rand_r(&seed) % 3);
            }
        }
        Strings lines = strings_split(
            test_arena(), diff_unified(test_arena(), "f", text_string(&sides[0]), text_string(&sides[1])), '\n');
        for (size_t i = 3; i < lines.count; i++) {
            const char *line = lines.items[i];
            text_add(&sides[2], line[0] == '+' ? "" : arena_printf(test_arena(), "%s\n", line + (line[0] == '-')));
            text_add(&sides[3], line[0] == '-' ? "" : arena_printf(test_arena(), "%s\n", line + (line[0] == '+')));
        }
        bool same = text_equal(text_string(&sides[0]), text_string(&sides[1]));
        expect_text(text_string(&sides[2]), same ? "" : text_string(&sides[0]));
        expect_text(text_string(&sides[3]), same ? "" : text_string(&sides[1]));
    }
}

Test(convert, overrides_config_that_the_project_sets)
{
    test_write("dbt_project.yml",
               "name: shop\nmodels: {+materialized: incremental, +unique_key: id, +begin: '2025-03-01'}");
    expect_holds(converted_model(FROM_EVENTS WATERMARK, "duckdb"),
                 "{{ config(\n    incremental_strategy='microbatch',\n    unique_key=none,\n");
}

Test(convert, cuts_the_driving_input_and_reads_the_others_whole)
{
    Conversion conversion =
        converted(LEGACY "select c.id, c.at from" CLICKS "c join" USERS "u using (user_id) join" CLICKS
                         "d on d.id = c.parent\n" GUARDED("where c.at > current_date - 2"),
                  "postgres", NULL);
    expect_holds(
        converted_file(&conversion, "models/fct.sql"),
        "from (select * from {{ source('raw', 'clicks') }}) c join {{ source('raw', 'users').render() }} u using "
        "(user_id) join {{ source('raw', 'clicks').render() }} d");
    expect_holds(
        converted_file(&conversion, "models/sources.yml"),
        "      - name: clicks # no time yet\n        config:\n          event_time: at\n      - name: plans\n");
}

Test(convert, edits_each_style_of_yaml)
{
    const char *cases[][2] = {
        {"models:\n- description: caf\xC3\xA9\n  name: stg\n  config:\n      # why\n      tags: a\n",
         "models:\n- description: caf\xC3\xA9\n  name: stg\n  config:\n      event_time: t\n      # why\n      tags: "
         "a\n"},
        {"models:\n  - name: stg\n    config: { tags: a }\n",
         "models:\n  - name: stg\n    config: { event_time: t, tags: a }\n"},
        {"version: 2\r\nmodels:\n  - name: stg\n",
         "version: 2\r\nmodels:\n  - name: stg\n    config:\n      event_time: t\n"},
        {"models: [{name: stg}]", "models: [{config: {event_time: t}, name: stg}]"},
        {"\xEF\xBB\xBFmodels:\r\n  - name: stg\r\n",
         "\xEF\xBB\xBFmodels:\r\n  - name: stg\r\n    config:\r\n      event_time: t\r\n"},
    };
    const char *model = LEGACY "select id, t as at from {{ ref('stg') }}" GUARDED("where t > current_date - 2");
    test_write("models/stg.sql", "select id, at as t from" CLICKS);
    Conversion conversion = converted(model, "snowflake", NULL);
    expect_holds(converted_file(&conversion, "models/stg.yml"), "  - name: stg\n    config:\n      event_time: t\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_write("models/schema.yml", cases[i][0]);
        conversion = converted(model, "snowflake", NULL);
        expect_text(converted_file(&conversion, "models/schema.yml"), cases[i][1]);
    }
    test_write("models/other.sql", "select 1");
    test_write("models/schema.yml",
               "models:\n  - name: stg\n    config: &shared\n      tags: a\n  - name: other\n    config: *shared\n");
    expect_holds(converted_obstacles(model, "snowflake"), "anchor");
}

Test(convert, finds_a_table_in_the_second_entry_of_its_source)
{
    test_write("models/more.yml", "sources:\n  - name: app\n    tables:\n      - name: a\n"
                                  "  - name: app\n    tables:\n      - name: b\n");
    Conversion conversion = converted(
        LEGACY "select id, at from {{ source('app', 'b') }}" GUARDED("where at > current_date - 2"), "postgres", NULL);
    expect_holds(converted_file(&conversion, "models/more.yml"),
                 "- name: b\n        config:\n          event_time: at");
}

Test(convert, follows_the_field_of_a_struct)
{
    expect_holds(
        converted_sql("{{ config(materialized='incremental', begin='2025-03-01') }} select date(usage.started_at) "
                      "as day, count(*) as n from" EVENTS GUARDED(
                          "where date(usage.started_at) >= current_date - 2") "group by day",
                      "bigquery"),
        "cast(date(usage.started_at) as timestamp) >= '{{ model.batch.event_time_start }}'");
}

Test(convert, keeps_other_microbatch_models_as_they_are)
{
    write_package();
    test_write("models/sibling.sql", MICROBATCH("") "select e.at from" EVENTS "e join" CLICKS "c using (id)");
    test_write("models/child.sql", MICROBATCH("") "select e.at from" EVENTS "e join {{ ref('fct') }} f using (id)");
    const char *model = LEGACY "select id, at from" CLICKS WATERMARK;
    Conversion conversion = converted(model, "snowflake", NULL);
    expect_holds(converted_file(&conversion, "models/sibling.sql"),
                 "from" EVENTS "e join {{ source('raw', 'clicks').render() }} c");
    expect_holds(converted_file(&conversion, "models/child.sql"), "{{ ref('fct').render() }}");
    expect_holds(strings_join(test_arena(), conversion.models.items[0].notes, " "), "sibling reads raw.clicks too");

    test_write("models/child.sql", MICROBATCH("") "{% set parent = ref('fct') %}select e.at from" EVENTS
                                                  "e join {{ parent }} f using (id)");
    conversion = converted(model, "snowflake", NULL);
    expect_holds(converted_file(&conversion, "models/child.sql"), "{{ parent.render() }}");

    test_write("models/child.sql",
               MICROBATCH("") "select e.at from" EVENTS "e join {{ kit.named('fct') }} f using (id)");
    expect_holds(converted_obstacles(model, "snowflake"), "child would start to see only one batch of fct");
}

Test(convert, finds_a_real_key_for_postgres)
{
    const char *model = "{{ config(materialized='incremental', unique_key='day', begin='2025-03-01') }}"
                        "select user_id, id, at, at::date as day from" EVENTS WATERMARK;
    expect_holds(converted_obstacles(model, "postgres"), "needs a unique key");
    const char *url = test_postgres("create schema raw; create table raw.events as select n as id, n % 3 as user_id, "
                                    "date '2025-03-01' + n / 2 as at from generate_series(1, 9) n");
    Conversion conversion = converted(model, "postgres", url);
    expect_holds(converted_file(&conversion, "models/fct.sql"), "unique_key='id'");
    test_write("models/schema.yml",
               "models:\n  - name: fct\n    columns:\n      - {name: user_id, data_tests: [unique]}\n");
    expect_holds(converted_model(model, "postgres"), "unique_key='user_id'");
}

Test(convert, refuses_where_it_cannot_be_sure)
{
    write_package();
    const char *cases[][2] = {
        {MERGE("") FROM_EVENTS WATERMARK, "--begin"},
        {LEGACY "select id, clicked_at from" CLICKS, "a guess is clicked_at"},
        {LEGACY FROM_EVENTS GUARDED("where id > (select max(id) from {{ this }})"), "how late rows arrive"},
        {LEGACY "select id, at, lag(id) over (order by at) as previous from" EVENTS WATERMARK, "different batches"},
        {LEGACY "select id from" PLANS, "No input column"},
        {LEGACY FROM_EVENTS "join {{ kit.users() }} using (id)" WATERMARK, ".render()"},
        {LEGACY "select id, at, {{ is_incremental() }} as fresh from" EVENTS WATERMARK, "more than its filter"},
        {MERGE(", begin='2025-03-01', lookback=3") FROM_EVENTS GUARDED("where status = 'new'"), "not a filter on time"},
        {MICROBATCH("") FROM_EVENTS, "already"},
        {FROM_EVENTS, "not an incremental"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_holds(converted_obstacles(cases[i][0], "postgres"), cases[i][1]);
    }
}

Test(convert_command, prints_a_diff_that_applies_to_what_write_gives)
{
    const char *model =
        "\n" MERGE("") "select id,\r\n1,\r\n2,\r\n3,\r\n4,\r\n5,\r\n6,\r\n7,\r\n at from {{ ref('stg') }}\r\n"
                       "{% if is_incremental() %}where at > current_date - 1{% endif %}";
    audited_write(model);
    test_write("models/stg.sql", "select * from" CLICKS);
    Outcome outcome = batchproof("convert", "fct", "--begin", "2025-03-01");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    expect_text(test_read("models/fct.sql"), model);
    test_write("change.diff", outcome.out);
    Outcome applied = test_spawn((const char *const[]){"git", "apply", "change.diff", NULL});
    cr_assert_eq(applied.status, 0, "%s", applied.err);
    const char *patched = test_read("models/fct.sql");

    audited_write(model);
    remove(file_join(test_arena(), test_directory(), "models/stg.yml"));
    cr_expect_eq(batchproof("convert", "fct", "--begin", "2025-03-01", "--write").status, 0);
    expect_text(test_read("models/fct.sql"), patched);
    expect_holds(test_read("models/stg.yml"), "event_time: at");
    cr_expect_eq(batchproof("audit", "--fail-on", "warning").status, 0);
}

/* A file is replaced through a draft with a longer name, for which this one leaves no room. That stops root too. */
Test(convert_command, puts_every_file_back_when_a_write_fails)
{
    const char *name = arena_printf(test_arena(), "m%0245d", 0);
    const char *path = arena_printf(test_arena(), "models/%s.sql", name);
    const char *model = MERGE(", alias='m'") "select id, at from (select id, at from {{ ref('stg') }} union all "
                                             "select id, at from {{ ref('listed') }}) as both_inputs\n" WATERMARK;
    const char *properties = "models:\r\n  - name: listed # kept\r\n";
    audited_write(model);
    cr_assert_eq(rename(file_join(test_arena(), test_directory(), "models/fct.sql"),
                        file_join(test_arena(), test_directory(), path)),
                 0);
    test_write("models/stg.sql", "select * from" CLICKS);
    test_write("models/listed.sql", "select * from" CLICKS);
    test_write("models/listed.yml", properties);
    Outcome outcome = batchproof("convert", name, "--begin", "2025-03-01", "--write");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.out, "models/stg.yml");
    expect_holds(outcome.out, "models/listed.yml");
    expect_holds(outcome.err, "no file has been changed: cannot write");
    expect_text(test_read(path), model);
    expect_text(test_read("models/listed.yml"), properties);
    cr_expect_not(file_exists(file_join(test_arena(), test_directory(), "models/stg.yml")));
}

Test(convert, removes_a_window_that_the_full_refresh_flag_chooses)
{
    const char *windows[] = {
        "{% if flags.FULL_REFRESH %}at >= '2023-01-01'{% else %}at >= current_date - 2{% endif %}",
        "{% if not should_full_refresh() %}at >= current_date - 2{% else %}at >= '2023-01-01'{% endif %}"};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        const char *sql = converted_sql(with_part(LEGACY FROM_EVENTS "where %s and id > 0", windows[i]), "postgres");
        expect_holds(sql, "at >= '2023-01-01' and id > 0");
        expect_lacks(sql, "{%");
    }
    const char *refusal = "{% if flags.FULL_REFRESH %}{{ exceptions.raise_compiler_error('no') }}{% endif %}";
    expect_holds(converted_sql(with_part(LEGACY "%s" FROM_EVENTS WATERMARK, refusal), "postgres"), refusal);
}

Test(convert, reads_a_model_that_checks_the_columns_of_its_table)
{
    const char *model = LEGACY "{% if is_incremental() and '%s' not in adapter.get_columns_in_relation(this) | "
                               "map(attribute='name') %}{{ exceptions.raise_compiler_error('old table') }}"
                               "{% endif %}" FROM_EVENTS WATERMARK;
    expect_text(converted_obstacles(with_part(model, "at"), "postgres"), "");
    expect_holds(converted_obstacles(with_part(model, "gone"), "postgres"), "old table");
}

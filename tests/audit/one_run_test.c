/* Tables that hold more than a batch could build again: by a hook, or since their input holds only one run. */
#include "tests/support/converted.h"

#define STG " {{ ref('stg') }} "
#define TIMED ", event_time='at'"
#define LIMIT "(select lower_limit from" PLANS ")"
#define FETCHED "'{{ run_query('select lower_limit from limits').columns[0][0] if execute }}'"

static bool finds(const char *code, const char *model)
{
    ModelReport report = audited(model, "snowflake");
    return audited_finding(&report, code) != NULL;
}

Test(audit_one_run, finds_a_hook_that_sends_its_own_statement)
{
    test_write(
        "macros/hooks.sql",
        "{% macro by_query(table) %}{% do run_query('update ' ~ table ~ ' set id = 0') %}{% endmacro %}"
        "{% macro by_statement(table) %}{% call statement() %}delete from {{ table }}{% endcall %}{% endmacro %}");
    const char *model = MERGE(", post_hook=\"{{ %s }}\"") FROM_EVENTS WATERMARK;
    cr_expect(finds("hook_changes_rows", with_part(model, "by_query(this)")));
    cr_expect(finds("hook_changes_rows", with_part(model, "by_statement(this)")));
    cr_expect_not(finds("hook_changes_rows", with_part(model, "by_query('logs.runs')")));
    expect_holds(converted_notes(LEGACY "{{ config(post_hook='{{ missing() }}') }}" FROM_EVENTS WATERMARK, "postgres"),
                 "A post_hook cannot be rendered");
}

Test(audit_one_run, finds_a_parent_that_a_control_table_limits)
{
    const struct {
        const char *parent;
        bool holds_one_run;
    } cases[] = {
        {FROM_EVENTS "where at >= " LIMIT, true},
        {FROM_EVENTS "where " LIMIT " < at", true},
        {FROM_EVENTS "where at::date = " LIMIT, true},
        {FROM_EVENTS "where loaded_at between " LIMIT " and now()", true},
        {FROM_EVENTS "where collected_at >= " FETCHED, true},
        {"select id, to_date(" LIMIT ") as at from" EVENTS, true},
        {"select id, " FETCHED "::date as at from" EVENTS, true},
        {FROM_EVENTS "where id in (select id from {{ ref('top') }})", true},
        {FROM_EVENTS "where at <= " LIMIT, false},
        {FROM_EVENTS "where amount > (select avg(amount) from" PLANS ")", false},
        {"select id, at from" EVENTS "e where at >= (select starts_at from" PLANS "p where p.id = e.id)", false},
        {"select id, (select min(at) from" CLICKS "c where c.id = u.id) as at from" USERS "u", false},
    };
    test_write("models/top.sql", "select id from" CLICKS "where clicked_at >= " LIMIT);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_write("models/stg.sql", cases[i].parent);
        cr_expect_eq(finds("windowed_parent", MERGE(TIMED) "select * from" STG), cases[i].holds_one_run, "%s",
                     cases[i].parent);
    }
    cr_expect(finds("windowed_parent", MERGE(TIMED) FROM_EVENTS "where at::date = " LIMIT));
}

Test(audit_one_run, takes_the_end_of_time_for_no_day_of_a_run)
{
    const char *current = "where valid_to = '{{ var('forever', '9999-12-31') }}'";
    test_write("models/stg.sql", with_part("select id, valid_to as at from" PLANS "%s", current));
    cr_expect_not(finds("windowed_parent", MERGE(TIMED) "select * from" STG));
    expect_holds(
        converted_sql(with_part(MERGE(TIMED ", begin='2025-03-01', lookback=3") FROM_EVENTS "%s", current), "postgres"),
        current);
}

Test(audit_one_run, tells_a_parent_that_keeps_its_rows_from_one_that_does_not)
{
    const char *log = APPEND(TIMED ", full_refresh=false") "select * from" STG WATERMARK;
    const char *copy = APPEND(TIMED) "select * from" STG;
    const char *merge = MERGE(TIMED) "select * from" STG;
    test_write("models/stg.sql", APPEND("") FROM_EVENTS WATERMARK);
    cr_expect_not(finds("load_archive", log) || finds("load_archive", copy) || finds("load_archive", merge));
    test_write("models/stg.sql", MERGE("") FROM_EVENTS WATERMARK);
    cr_expect(finds("load_archive", log) && finds("load_archive", copy));
    test_write("models/stg.sql", "{{ config(materialized='table') }}" FROM_EVENTS);
    cr_expect(finds("load_archive", merge));
    cr_expect_not(finds("load_archive", MERGE(TIMED) "select * from" STG WATERMARK));
}

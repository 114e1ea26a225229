#include "tests/support/projects.h"

static const Project *shop;

/* raw.events -> stg_events -> fct_events -> report <- dim_users <- stg_users */
static void set_up(void)
{
    enter_test_directory();
    write_project("models: {shop: {marts: {+materialized: incremental}}}\n");
    test_write("models/sources.yml", "sources: [{name: raw, tables: [{name: events}]}]\n");
    test_write("models/staging/stg_events.sql", "{{ config(tags='nightly') }} {{ source('raw', 'events') }}");
    test_write("models/staging/stg_users.sql", "select 1");
    test_write("models/marts/core/fct_events.sql", "{{ config(tags='nightly') }} {{ ref('stg_events') }}");
    test_write("models/marts/dim_users.sql", "{{ ref('stg_users') }}");
    test_write("models/marts/off.sql", "{{ config(enabled=false) }}");
    test_write("models/report.sql", "{{ ref('fct_events') }} {{ ref('dim_users') }}");
    shop = load_project((ProjectOptions){0});
}

TestSuite(selectors, .init = set_up);

static const char *selected(const char *select, const char *exclude)
{
    Nodes nodes;
    Error err;
    Arena *arena = test_arena();
    bool ok = project_select(arena, shop, strings_split(arena, select, '|'), strings_split(arena, exclude, '|'), &nodes,
                             &err);
    return ok ? labels_of(nodes) : error_and_hint(&err);
}

Test(selectors, match_as_in_dbt_with_parents_first)
{
    const char *cases[][2] = {
        {"", "stg_events fct_events stg_users dim_users report"},
        {"report stg_users|fct_events", "fct_events stg_users report"},
        {"stg_*", "stg_events stg_users"},
        {"marts", "fct_events dim_users"},
        {"shop.marts.core", "fct_events"},
        {"marts.*", "fct_events dim_users"},
        {"models/marts/", "fct_events dim_users"},
        {"./models/marts/dim_users.sql", "dim_users"},
        {"path:models/*/stg_u*", "stg_users"},
        {"dim_users.sql", "dim_users"},
        {"tag:night*", "stg_events fct_events"},
        {"tag:nightly,config.materialized:incremental", "fct_events"},
        {"+fct_events", "stg_events fct_events"},
        {"stg_events+", "stg_events fct_events report"},
        {"stg_events+1", "stg_events fct_events"},
        {"1+report", "fct_events dim_users report"},
        {"+dim_users+", "stg_users dim_users report"},
        {"@dim_users", "stg_events fct_events stg_users dim_users report"},
        {"source:raw.events+2", "stg_events fct_events"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_str_eq(selected(cases[i][0], ""), cases[i][1], "%s gives %s", cases[i][0], selected(cases[i][0], ""));
    }
    expect_text(selected("+report", "staging|no_such_model"), "fct_events dim_users report");
}

Test(selectors, that_match_nothing_are_errors)
{
    expect_holds(selected("report fct_event+", ""),
                 "fct_event+ matches no enabled model of project shop\nDid you mean fct_events?");
    expect_holds(selected("off", ""), "`enabled` config");
    expect_holds(selected("mart", ""), "matches no enabled model");
    expect_holds(selected("report", "report"), "leave no model");
    expect_holds(selected("state:modified", ""), "check --state");
    expect_holds(selected("", "colour:red"), "`colour:` is not supported");
}

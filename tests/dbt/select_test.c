#include "tests/support/projects.h"

static const Project *shop;
static const Project *state;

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
    bool ok = project_select(arena, shop, state, strings_split(arena, select, '|'), strings_split(arena, exclude, '|'),
                             &nodes, &err);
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

Test(selectors, compare_with_a_state)
{
    write_project("");
    test_write("macros/m.sql", "{% macro m() %}1{% endmacro %}");
    test_write("seeds/codes.csv", "id\n1\n");
    test_write("models/coded.sql", "{{ ref('codes') }}");
    test_write("models/called.sql", "{{ m() }}");
    test_write("models/renamed.sql", "select 1");
    cr_assert_eq(
        test_spawn((const char *const[]){"/bin/sh", "-c", "mkdir base && cp -r macros seeds models *.yml base", NULL})
            .status,
        0);
    Error err;
    shop = load_project((ProjectOptions){0});
    assert_ok(project_load_state(test_arena(), shop, "base", &state, &err));
    expect_text(selected("state:modified+ state:new", ""), "");

    write_project("models: {shop: {renamed: {+alias: other}, report: {+materialized: table}}}\n");
    test_write("macros/m.sql", "{% macro m() %}2{% endmacro %}");
    test_write("seeds/codes.csv", "id\n2\n");
    test_write("models/staging/stg_users.sql", "select 2");
    test_write("models/added.sql", "select 1");
    shop = load_project((ProjectOptions){0});
    const char *cases[][2] = {
        {"state:new", "added"},
        {"state:modified", "added called stg_users renamed report"},
        {"state:modified+", "added called coded stg_users dim_users renamed report"},
        {"state:modified.body,state:old", "stg_users"},
        {"state:modified.configs,state:old state:modified.macros,state:old", "called report"},
        {"state:modified.relation", "added renamed"},
        {"state:unmodified,marts", "fct_events dim_users"},
        {"state:modified,tag:nightly", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_str_eq(selected(cases[i][0], ""), cases[i][1], "%s gives %s", cases[i][0], selected(cases[i][0], ""));
    }
    expect_holds(selected("state:modified.contract", ""), "`state:modified.contract` is not supported");
    expect_holds(selected("state:modified nothing", ""), "nothing matches no enabled model");

    test_write("models/sources.yml", "sources: [{name: raw, tables: [{name: events, identifier: clicks}]}]\n");
    shop = load_project((ProjectOptions){0});
    expect_text(selected("state:modified.relation+,tag:nightly", ""), "stg_events fct_events");
    Outcome audit = batchproof("audit", "--state", "base", "--select", "state:new");
    cr_expect_eq(audit.status, 0);
    expect_holds(audit.out, "Nothing to audit");
}

Test(selectors, follow_a_chain_of_any_length)
{
    enum {
        LENGTH = 200000
    };
    Arena *arena = test_arena();
    Project chain = {.name = "shop"};
    Node *nodes = ARENA_ARRAY(arena, Node, LENGTH);
    for (size_t i = 0; i < LENGTH; i++) {
        nodes[i] = (Node){.position = i, .enabled = true, .package = i + 1 < LENGTH ? "rest" : "first"};
        if (i + 1 < LENGTH) {
            LIST_PUSH(arena, &nodes[i].parents, &nodes[i + 1]);
        }
        LIST_PUSH(arena, &chain.nodes, &nodes[i]);
    }
    Nodes found;
    Error err;
    assert_ok(
        project_select(arena, &chain, NULL, strings_split(arena, "package:first+", ' '), (Strings){0}, &found, &err));
    cr_assert_eq(found.count, LENGTH);
    cr_expect_eq(found.items[0], &nodes[LENGTH - 1]);
}

Test(selectors, that_match_nothing_are_errors)
{
    expect_holds(selected("report fct_event+", ""),
                 "fct_event+ matches no enabled model of project shop\nDid you mean fct_events?");
    expect_holds(selected("off", ""), "`enabled` config");
    expect_holds(selected("mart", ""), "matches no enabled model");
    expect_holds(selected("report", "report"), "leave no model");
    expect_holds(selected("state:modified", ""), "needs --state");
    expect_holds(selected("", "colour:red"), "`colour:` is not supported");
}

static const char *defined(const char *definition)
{
    test_write("selectors.yml", arena_printf(test_arena(),
                                             "selectors:\n- {name: nightly, definition: 'tag:nightly'}\n"
                                             "- {name: mine, definition: %s}\n",
                                             definition));
    shop = load_project((ProjectOptions){0});
    return selected("selector:mine", "");
}

Test(selectors, of_selectors_yml_match_as_in_dbt)
{
    test_write("models/exposures.yml", "exposures: [{name: weekly, depends_on: [\"ref('fct_events')\"]},"
                                       " {name: counted, depends_on: [\"metric('m')\"]}]");
    const char *cases[][2] = {
        {"stg_users+1", "stg_users dim_users"},
        {"{tag: \"{{ 'night' ~ 'ly' }}\"}", "stg_events fct_events"},
        {"{method: fqn, value: report, parents: true, parents_depth: 1}", "fct_events dim_users report"},
        {"{method: fqn, value: dim_users, parents: true, parents_depth: 0, children_depth: 1}", "stg_users dim_users"},
        {"{method: fqn, value: stg_users, childrens_parents: true}",
         "stg_events fct_events stg_users dim_users report"},
        {"{method: path, value: models/marts, exclude: ['tag:nightly']}", "dim_users"},
        {"{union: [report, 'test_type:unit', marts, {exclude: [dim_users]}]}", "fct_events report"},
        {"{union: [marts, {method: fqn, value: report, exclude: [dim_users]}]}", "fct_events"},
        {"{intersection: [marts, {union: ['selector:night*', report]}]}", "fct_events"},
        {"{method: selector, value: nightly, children: true}", "stg_events fct_events report"},
        {"'+exposure:weekly'", "stg_events fct_events"},
        {"'1+exposure:shop.week*'", "fct_events"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_text(defined(cases[i][0]), cases[i][1]);
    }
    const char *faults[][2] = {
        {"'selector:mine'", "selectors.yml: selector mine: it leads back to mine"},
        {"'selector:absent'", "no selector named absent\nselectors.yml has nightly, mine."},
        {"{union: report}", "take a list"},
        {"{union: [report], exclude: [marts]}", "the only key"},
        {"{union: [{exclude: [a]}, {exclude: [b]}]}", "only one `exclude`"},
        {"{method: tag, parents: true}", "`method` with `value`"},
        {"'result:error'", "`result:` is not supported"},
        {"'+exposure:counted'", "depends on a metric"},
        {"\"{{ env_var('NO_SUCH_VARIABLE') }}\"", "selectors.yml:3: "},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        expect_holds(defined(faults[i][0]), faults[i][1]);
    }
}

Test(selectors, one_that_compares_with_state_may_match_nothing)
{
    state = shop;
    expect_text(defined("{intersection: [marts, {method: state, value: modified}]}"), "");
    cr_expect(project_selects_by_state(shop, strings_split(test_arena(), "marts,selector:mine", '|')));
    cr_expect_not(project_selects_by_state(shop, strings_split(test_arena(), "selector:nightly", '|')));
}

Test(selectors, the_default_holds_where_nothing_is_named)
{
    test_write("selectors.yml", "selectors:\n- {name: 'by night', default: true, definition: 'tag:nightly'}\n"
                                "- {name: users, definition: dim_users}\n");
    const char *by_default = batchproof("audit").out;
    expect_holds(by_default, "default selector, by night");
    expect_lacks(by_default, "dim_users");
    expect_holds(batchproof("audit", "--select", "*").out, "dim_users");
    expect_holds(batchproof("audit", "--exclude", "report").out, "dim_users");
    expect_holds(batchproof("audit", "dim_users").out, "dim_users: ");
    expect_holds(batchproof("audit", "--selector", "users").out, "dim_users: ");
    expect_holds(batchproof("audit", "--selector", "users", "--exclude", "report").err, "--select selector:NAME");
    expect_holds(batchproof("convert").err, "convert needs a model");
    test_write("selectors.yml", "selectors: [{name: broken}]");
    expect_holds(batchproof("audit").out, "No default selector was applied");
}

#include "dbt/changes.h"
#include "tests/support/projects.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const FILES[][2] = {
    {"dbt_project.yml",
     "name: shop\nvars: {days: 3, hidden: 1, unused: 1}\nmodels: {shop: {fct: {+materialized: incremental}}}\n"},
    {"macros/m.sql", "{% macro outer() %}{{ inner() }}{% endmacro %}\n{% macro inner() %}1{% endmacro %}\n"
                     "{% macro idle() %}2{% endmacro %}\n"},
    {"models/s.yml", "sources: [{name: raw, tables: [{name: events, config: {event_time: at}}]}]\n"
                     "models: [{name: fct, description: old, config: {tags: a, lookback: 2}}]\n"},
    {"models/view.sql", "select 3"},
    {"models/cte.sql", "{{ config(materialized='ephemeral') }} select 4"},
    {"models/fct.sql",
     "{{ config(begin=modules.datetime.datetime.now(), incremental_predicates=[run_started_at ~ '']) }}"
     "select {{ outer() }} from {{ source('raw', 'events') }}, {{ ref('view') }}, {{ ref('cte') }}\n"
     "{% if is_incremental() %} where {{ var('days') }} {% endif %}"
     "{% if execute and run_query('select 7')[0][0] == 7 %} {{ var('hidden') }} {% endif %}"},
};

TestSuite(changes, .init = enter_test_directory);

static const Project *state_of(const Project *project, const char *state)
{
    const Project *old = NULL;
    Error err;
    assert_ok(project_load_state(test_arena(), project, state, &old, &err));
    return old;
}

/* What has changed about fct once `old` is `replacement` in every file. */
static const char *changes_after(const char *old, const char *replacement)
{
    Arena *arena = test_arena();
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        test_write(arena_printf(arena, "base/%s", FILES[i][0]), FILES[i][1]);
        test_write(FILES[i][0], text_replace(arena, FILES[i][1], old, replacement));
    }
    const Project *project = load_project((ProjectOptions){0});
    const Project *state = state_of(project, "base");
    const Node *model = node_of(project, "model.shop.fct");
    return strings_join(arena, changes_between(arena, state, changes_predecessor(state, model), project, model), "; ");
}

Test(changes, are_those_that_can_change_rows)
{
    expect_text(changes_after(" where ", " where not "), "its SQL");
    expect_text(changes_after("lookback: 2", "lookback: 5, unique_key: id"), "config lookback, unique_key");
    expect_text(changes_after("+materialized: incremental", "+materialized: table"), "config materialized");
    expect_text(changes_after("%}1{%", "%}9{%"), "macro inner");
    expect_text(changes_after("event_time: at", "event_time: loaded"), "event_time of raw.events");
    expect_text(changes_after("select 4", "select 9"), "ephemeral model cte");
    expect_text(changes_after("days: 3", "days: 9"), "var days");
    expect_text(changes_after("hidden: 1", "hidden: 9"), "var hidden");
    expect_text(changes_after("name: events,", "name: events, identifier: other,"), "identifier of raw.events");
    expect_text(changes_after("name: raw,", "name: raw, schema: other,"), "its rendered SQL, by a var or a name");
    expect_text(changes_after("macro idle()", "macro postgres__get_merge_sql()"),
                "the project's own macro postgres__get_merge_sql");
    expect_text(changes_after("{% macro idle() %}2{% endmacro %}",
                              "{% materialization incremental, adapter='postgres' %}{% endmaterialization %}"),
                "the project's own macro materialization_incremental");
    expect_text(changes_after("tags: a", "contract: {enforced: true}"), "config contract");
    expect_text(changes_after("name: events,", "name: gone,"), "it no longer parses");
}

Test(changes, leave_out_all_else)
{
    expect_text(changes_after("\n", "\r\n"), "");
    expect_text(changes_after("description: old", "description: new"), "");
    expect_text(changes_after("tags: a", "tags: b, meta: {batchproof: {key: id}}"), "");
    expect_text(changes_after("%}2{%", "%}9{%"), "");
    expect_text(changes_after("macro idle()", "macro get_incremental_other_sql()"), "");
    expect_text(changes_after("tags: a", "contract: {enforced: false}"), "");
    expect_text(changes_after("unused: 1", "unused: 9"), "");
    expect_text(changes_after("select 3", "select 9"), "");
}

Test(changes, find_the_project_in_a_checkout_and_lend_it_packages)
{
    const char *folders[] = {"base/warehouse", "repo/warehouse"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        test_write(arena_printf(test_arena(), "%s/dbt_project.yml", folders[i]), "name: shop\n");
        test_write(arena_printf(test_arena(), "%s/models/m.sql", folders[i]), "{{ config(lookback=utils.two()) }}");
    }
    test_write("repo/warehouse/dbt_packages/utils/dbt_project.yml", "name: utils\n");
    test_write("repo/warehouse/dbt_packages/utils/macros/m.sql", "{% macro two() %}{{ return(2) }}{% endmacro %}");
    const Project *project = load_project((ProjectOptions){.directory = "repo/warehouse"});
    expect_json(json_object_get(model_of(state_of(project, "base"), "m")->config, "lookback"), "2");
    const Project *state = NULL;
    Error err;
    cr_expect_not(project_load_state(test_arena(), project, "base/warehouse/models", &state, &err));
    expect_holds(err.message, "holds neither a dbt_project.yml nor a manifest.json");
}

Test(changes, reach_into_a_local_package_of_the_old_checkout)
{
    const char *folders[] = {"base", "."};
    Arena *arena = test_arena();
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        test_write(arena_printf(arena, "%s/dbt_project.yml", folders[i]), "name: shop\n");
        test_write(arena_printf(arena, "%s/packages.yml", folders[i]), "packages: [{local: shared}]\n");
        test_write(arena_printf(arena, "%s/models/m.sql", folders[i]), "{{ utils.days() }}");
        test_write(arena_printf(arena, "%s/shared/dbt_project.yml", folders[i]), "name: utils\n");
        test_write(arena_printf(arena, "%s/shared/macros/m.sql", folders[i]),
                   arena_printf(arena, "{%% macro days() %%}%zu{%% endmacro %%}", i));
    }
    cr_assert(mkdir("dbt_packages", 0700) == 0 && symlink("../shared", "dbt_packages/utils") == 0);
    const Project *project = load_project((ProjectOptions){0});
    const Project *state = state_of(project, "base");
    Strings changes = changes_between(arena, state, model_of(state, "m"), project, model_of(project, "m"));
    expect_text(strings_join(arena, changes, "; "), "macro days");
}

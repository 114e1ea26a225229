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
    expect_text(changes_after(", {{ ref('view') }}", ""), "its SQL; dropped input view");
    expect_text(changes_after("select 4", "select {{ var('days') }}"), "ephemeral model cte");
    expect_text(changes_after("select 4", "select 9"), "ephemeral model cte");
    expect_text(changes_after("days: 3", "days: 9"), "var days");
    expect_text(changes_after("hidden: 1", "hidden: 9"), "var hidden");
    expect_text(changes_after("name: events,", "name: events, identifier: other,"), "identifier of raw.events");
    expect_text(changes_after("name: raw,", "name: raw, schema: other,"),
                "its rendered SQL, by a var, a name or a property");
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
    expect_text(changes_after("event_time: at", "event_time: loaded"), "");
    expect_text(changes_after("config(begin=", "config(event_time='at', begin="), "");
}

/* A project with one node of each kind. */
static const char *const KINDS[][2] = {
    {"dbt_project.yml", "name: shop\nflags: {use_colors: true}\n"
                        "vars: {inner: 1, outer: \"{{ var('inner') }}\", picked: 2, hooked: 3}\n"
                        "seeds: {+column_types: {id: int}}\n"},
    {"macros/m.sql", "{% macro cents(x) %}{{ x }} * 100{% endmacro %}"},
    {"seeds/codes.csv", "id\n17\n"},
    {"snapshots/snap.sql", "{% snapshot snap %}{{ config(unique_key='id', strategy='check', check_cols='all') }}\n"
                           "select 5{% endsnapshot %}"},
    {"models/s.yml", "sources: [{name: raw, tables: [{name: events, config: {tags: t}}]}]\n"
                     "models: [{name: stg, description: old}, {name: asks, config: {meta: {k: 1}}},\n"
                     "  {name: fct, latest_version: 1, versions: [{v: 1}, {v: 2}]}]\n"},
    {"models/stg.sql", "select {{ cents('a') }}, 'x  y' from {{ source('raw', 'events') }}, {{ ref('cte') }}"},
    {"models/cte.sql", "{{ config(materialized='ephemeral') }} select 4"},
    {"models/tbl.sql", "{{ config(materialized='table', post_hook=\"delete {{ var('hooked') }}\") }}\n"
                       "{% if run_started_at.year > 2030 %}{{ config(sql_header='h1') }} {{ var('outer') }} later"
                       "{% endif %} -- {{ 6 }}\n select 7"},
    {"models/asks.sql", "select 8 {% if execute and run_query('q')[0][0] == 7 %}"
                        "unseen {{ var('pick' ~ 'ed') }} {{ config.get('meta') }}{% endif %}"},
    {"models/py.py", "def model(dbt, session):\n    return 9\n"},
    {"models/fct_v1.sql", "{{ config(materialized='incremental', unique_key='id') }} select * from {{ ref('stg') }}"},
    {"models/fct_v2.sql", "{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='at',"
                          " begin='2025-01-01', batch_size='day') }} select * from {{ source('raw', 'events') }}"},
    {"models/rpt.sql", "select * from {{ ref('fct') }}"},
};

typedef struct {
    const Project *state;
    const Project *project;
} Edit;

static Edit edit_kinds(const char *old, const char *replacement)
{
    Arena *arena = test_arena();
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        test_write(arena_printf(arena, "base/%s", KINDS[i][0]), KINDS[i][1]);
        test_write(KINDS[i][0], text_replace(arena, KINDS[i][1], old, replacement));
    }
    const Project *project = load_project((ProjectOptions){0});
    return (Edit){state_of(project, "base"), project};
}

static const char *short_id(const Node *node)
{
    return strstr(node->id, "shop.") + strlen("shop.");
}

/* "the nodes that someone changed | those that could hold other rows" */
static const char *nodes_changed(Edit edit)
{
    Arena *arena = test_arena();
    Strings edited = {0};
    Strings other_rows = {0};
    for (size_t i = 0; i < edit.project->nodes.count; i++) {
        const Node *after = edit.project->nodes.items[i];
        const Node *before = changes_predecessor(edit.state, after);
        cr_assert(before && !after->problem, "%s: %s", after->id, error_and_hint(after->problem));
        if (changes_between(arena, edit.state, before, edit.project, after).count > 0) {
            LIST_PUSH(arena, &edited, short_id(after));
        }
        if (changes_rows(edit.state, before, edit.project, after)) {
            LIST_PUSH(arena, &other_rows, short_id(after));
        }
    }
    strings_sort(edited);
    strings_sort(other_rows);
    return arena_printf(arena, "%s|%s", strings_join(arena, edited, " "), strings_join(arena, other_rows, " "));
}

Test(changes, tell_edits_from_other_rows_for_each_kind_of_node)
{
    const char *cases[][3] = {
        {"description: old", "description: new, config: {tags: x, event_time: at}", "|"},
        {"select {{ cents", "{{ config(event_time='a') }}\nselect {{ cents", "|"},
        {"materialized='table',", "materialized='table', event_time='a',", "|"},
        {"materialized='table',", "tags=['x'],\n  materialized='table',", "tbl|"},
        {"select {{ cents('a') }},", "-- why\nselect\n  {{cents( 'a' )}} {# how #} /* what */ ,", "stg|"},
        {"* 100", "*  100 /* cents */", "stg|"},
        {"* 100", "* 10", "stg|stg"},
        {"x  y", "x y", "stg|stg"},
        {"select 4", "select 44", "cte stg|cte"},
        {"-- {{ 6 }}\n", "--\n {{ 6 }}", "tbl|tbl"},
        {"later", "sooner", "tbl|tbl"},
        {"h1", "h2", "tbl|tbl"},
        {"inner: 1", "inner: 2", "tbl|asks tbl"},
        {"hooked: 3", "hooked: 4", "tbl|asks tbl"},
        {"picked: 2", "picked: 3", "|asks"},
        {"k: 1", "k: 2", "asks|asks"},
        {"unseen ", "unseen  ", "asks|asks"},
        {"return 9", "return 10", "py|py"},
        {"17", "18", "codes|codes"},
        {"id: int", "id: text", "codes|codes"},
        {"check_cols='all'", "check_cols=['a']", "snap|snap"},
        {"select 5", "select 55", "snap|snap"},
        {"tags: t", "event_time: at", "fct.v2|fct.v2"},
        {"name: raw,", "name: raw, schema: other,", "fct.v2 raw.events stg|raw.events"},
        {"latest_version: 1", "latest_version: 2", "rpt|rpt"},
        {"use_colors: true", "send_anonymous_usage_stats: false, enable_truthy_nulls_equals_macro: false", "|"},
        {"use_colors: true", "enable_truthy_nulls_equals_macro: true", "fct.v1 snap|fct.v1 snap"},
        {"use_colors: true", "require_batched_execution_for_custom_microbatch_strategy: true", "|"},
        {"{% macro cents", "{% macro snapshot_get_time() %}1{% endmacro %}{% macro cents", "snap|snap"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *found = nodes_changed(edit_kinds(cases[i][0], cases[i][1]));
        cr_expect_str_eq(found, cases[i][2], "%s gives %s", cases[i][1], found);
    }
}

static const char *phrases(Edit edit, const char *id,
                           Strings (*find)(Arena *, const Project *, const Node *, const Project *, const Node *))
{
    Strings found = find(test_arena(), edit.state, node_of(edit.state, id), edit.project, node_of(edit.project, id));
    return strings_join(test_arena(), found, "; ");
}

static Strings unreplayed_changes(Arena *arena, const Project *state, const Node *before, const Project *project,
                                  const Node *after)
{
    return changes_to_writing(arena, state, before, project, after, warehouse_default());
}

Test(changes, are_named_for_flags_and_inputs)
{
    Edit edit = edit_kinds("use_colors: true", "enable_truthy_nulls_equals_macro: true, of_tomorrow: true");
    expect_text(phrases(edit, "model.shop.fct.v1", changes_between),
                "flag of_tomorrow; flag enable_truthy_nulls_equals_macro");
    expect_text(phrases(edit, "model.shop.fct.v1", unreplayed_changes), "flag of_tomorrow");
    expect_text(phrases(edit, "source.shop.raw.events", changes_between), "");
    expect_text(phrases(edit_kinds("latest_version: 1", "latest_version: 2"), "model.shop.rpt", changes_between),
                "new input fct.v2; dropped input fct.v1");
    expect_text(phrases(edit_kinds("tags: t", "event_time: at"), "model.shop.fct.v2", changes_between),
                "event_time of raw.events");
}

Test(changes, give_the_table_that_a_source_named)
{
    Edit edit = edit_kinds("name: events,", "name: events, identifier: clicks,");
    const char *id = "source.shop.raw.events";
    Relation old;
    cr_assert(changes_source_moved(edit.state, node_of(edit.state, id), node_of(edit.project, id), &old));
    expect_text(relation_label(test_arena(), &old), "raw.events");
}

Test(changes, believe_a_manifests_schema_only_where_its_yaml_spelled_it_out)
{
    static const struct {
        const char *written;
        bool moved;
    } CASES[] = {{"old_raw", true}, {"{{ target.schema }}_raw", false}};
    const char *id = "source.shop.raw.events";
    const Project *project = edit_kinds("old", "old").project;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        test_write("prod/manifest.json",
                   arena_printf(test_arena(),
                                "{\"metadata\": {\"project_name\": \"shop\", \"adapter_type\": \"postgres\", "
                                "\"dbt_schema_version\": \"https://schemas.getdbt.com/dbt/manifest/v12.json\"}, "
                                "\"nodes\": {}, \"macros\": {}, \"sources\": {\"%s\": {\"unique_id\": \"%s\", "
                                "\"resource_type\": \"source\", "
                                "\"package_name\": \"shop\", \"source_name\": \"raw\", \"name\": \"events\", "
                                "\"original_file_path\": \"models/s.yml\", "
                                "\"identifier\": \"events\", \"schema\": \"old_raw\", \"unrendered_schema\": \"%s\"}}}",
                                id, id, CASES[i].written));
        const Project *state = state_of(project, "prod");
        Relation old;
        cr_expect_eq(changes_source_moved(state, node_of(state, id), node_of(project, id), &old), CASES[i].moved);
    }
}

Test(changes, see_a_columns_meta_in_a_manifest_where_a_hook_reads_it)
{
#define MASKING "{% if model.columns.email.meta.masked %}update {{ this }} set email = null{% endif %}"
    test_write("dbt_project.yml", "name: shop");
    test_write("models/fct.sql", "select 1 as email");
    test_write("models/fct.yml", "models: [{name: fct, config: {materialized: table, post_hook: '" MASKING "'}, "
                                 "columns: [{name: email, config: {meta: {masked: true}}}]}]");
    const Project *project = load_project((ProjectOptions){0});
    const Node *model = node_of(project, "model.shop.fct");
    for (size_t was_masked = 0; was_masked <= 1; was_masked++) {
        test_write("prod/manifest.json",
                   arena_printf(test_arena(),
                                "{\"metadata\": {\"project_name\": \"shop\", \"adapter_type\": \"postgres\", "
                                "\"dbt_schema_version\": \"https://schemas.getdbt.com/dbt/manifest/v12.json\"}, "
                                "\"macros\": {}, \"nodes\": {\"model.shop.fct\": {\"unique_id\": \"model.shop.fct\", "
                                "\"resource_type\": \"model\", \"package_name\": \"shop\", \"name\": \"fct\", "
                                "\"alias\": \"fct\", \"schema\": \"prod\", \"original_file_path\": \"models/fct.sql\", "
                                "\"raw_code\": \"select 1 as email\", \"config\": {\"materialized\": \"table\", "
                                "\"post-hook\": [{\"sql\": \"%s\"}]}, "
                                "\"columns\": {\"email\": {\"name\": \"email\", \"meta\": {\"masked\": %s}}}}}}",
                                MASKING, was_masked ? "true" : "false"));
        const Project *state = state_of(project, "prod");
        Strings changes = changes_between(test_arena(), state, changes_predecessor(state, model), project, model);
        expect_text(strings_join(test_arena(), changes, "; "),
                    was_masked ? "" : "its rendered SQL, by a var, a name or a property");
    }
}

Test(changes, lead_a_new_latest_version_back_to_the_old_one)
{
    test_write("models/fct_v3.sql", "select 3");
    test_write("models/fct_v4.sql", "select 4");
    Edit edit = edit_kinds("latest_version: 1, versions: [", "latest_version: 3, versions: [{v: 3}, {v: 4}, ");
    expect_text(changes_predecessor(edit.state, node_of(edit.project, "model.shop.fct.v3"))->id, "model.shop.fct.v1");
    expect_text(changes_predecessor(edit.state, node_of(edit.project, "model.shop.fct.v2"))->id, "model.shop.fct.v2");
    cr_expect_null(changes_predecessor(edit.state, node_of(edit.project, "model.shop.fct.v4")));
    edit = edit_kinds("latest_version: 1", "latest_version: 2");
    expect_text(changes_predecessor(edit.state, node_of(edit.project, "model.shop.fct.v2"))->id, "model.shop.fct.v2");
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

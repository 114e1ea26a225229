/* vars.yml, .sql.j2 files, the types of YAML, and packages that are not installed. */
#include "tests/support/projects.h"
#include "tests/support/pull_request.h"

#define JINJA_FILES "flags: {allow_jinja_file_extensions: true}\n"

TestSuite(project_files, .init = enter_test_directory);

static const char *rendered(const char *code)
{
    test_write("models/m.sql", code);
    Outcome outcome = batchproof("render", "m");
    return text_trim(test_arena(), outcome.status ? outcome.err : outcome.out);
}

static const char *notes_of(ProjectOptions options)
{
    return strings_join(test_arena(), load_project(options)->notes, "\n");
}

Test(project_files, vars_yml_serves_models_and_dbt_project_yml)
{
    write_project("models: {+lookback: \"{{ var('days', 3) }}\"}\n");
    test_write("vars.yml", "vars: {days: 1, shop: {own: scoped}}");
    expect_text(rendered("{{ var('days', 3) }} {{ var('own') }} {{ config.get('lookback') }}"), "1 scoped 1");
    expect_text(batchproof("render", "m", "--vars", "{days: 2}").out, "2 scoped 2\n");
    expect_holds(notes_of((ProjectOptions){0}), "Read vars.yml, as dbt 1.12 does");
    test_write("vars.yml", "days: 1");
    expect_holds(notes_of((ProjectOptions){0}), "vars.yml sets nothing");
    test_write("vars.yml", "vars: [days]");
    expect_holds(load_refusal((ProjectOptions){0}), "--dbt-version 1.11");
}

Test(project_files, vars_in_both_files_are_those_of_an_older_dbt)
{
    write_project("vars: {days: 2}\n");
    test_write("vars.yml", "vars: {days: 1}");
    expect_text(rendered("{{ var('days') }}"), "2");
    expect_holds(notes_of((ProjectOptions){0}), "vars.yml was not read");
    expect_holds(load_refusal((ProjectOptions){.version = {"1.12.0", 1, 12}}), "both vars.yml and dbt_project.yml");
}

Test(project_files, check_replays_a_model_whose_vars_yml_changed)
{
    Checked checked = pull_request_check((PullRequest){
        .change = ONE_LATE_ROW,
        .files = {{"fct", MICROBATCH(DAILY ", unique_key='id', lookback=var('days', 9)") SELECT_EVENTS, NULL},
                  {"vars.yml", "vars: {days: 5}", "vars: {days: 1}"}}});
    expect_text(checked_verdicts(checked), "fct different");
}

Test(project_files, jinja_extensions_count_under_their_flag)
{
    write_project("");
    test_write("models/a.sql.j2", "select {{ two() }} from {{ ref('history') }}");
    test_write("models/b.sql.jinja2", "select 1");
    test_write("models/notes.j2", "{{");
    test_write("macros/two.sql.jinja", "{% macro two() %}2{% endmacro %}");
    test_write("snapshots/s.sql.j2", "{% snapshot history %} select 1 {% endsnapshot %}");
    expect_text(labels_of(load_project((ProjectOptions){0})->nodes), "");
    write_project(JINJA_FILES);
    expect_text(labels_of(load_project((ProjectOptions){0})->nodes), "a b history");
    expect_text(labels_of(load_project((ProjectOptions){.version = {"1.11.0", 1, 11}})->nodes), "");
    expect_holds(batchproof("render", "models/a.sql.j2").out, "select 2 from ");
    test_write("draft.sql.j2", "select '{{ this.name }}'");
    expect_text(batchproof("render", "draft.sql.j2").out, "select 'draft'\n");
}

Test(project_files, convert_edits_a_jinja_file_in_its_place)
{
    write_project(JINJA_FILES);
    test_write("models/sources.yml", "sources: [{name: raw, tables: [{name: events}]}]\n");
    test_write("models/stg.sql.jinja", SELECT_EVENTS);
    test_write("models/fct.sql.j2", MERGE SELECT_FROM("stg") SINCE_MAXIMUM(3));
    Outcome outcome = batchproof("convert", "fct", "--begin", "2025-03-01", "--write");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    expect_lacks(test_read("models/fct.sql.j2"), "is_incremental");
    const Project *project = load_project((ProjectOptions){0});
    expect_text(json_text(model_of(project, "fct")->config, "incremental_strategy"), "microbatch");
    expect_text(json_text(model_of(project, "stg")->config, "event_time"), "occurred_at");
}

/* The right-hand sides are what dbt 1.12 prints. */
Test(project_files, yaml_has_the_types_that_dbt_gives_it)
{
    write_project("vars:\n  keys: {2: a, off: b, ~: c, 1.5: d, 010: e, 2025-01-01: f, '3': g}\n"
                  "  scalars: [2025-03-01, '2025-03-01', 2025-03-01 06:00:00, -.inf, .nan, 1:30.5]\n"
                  "  start: 2025-03-01\n  a: &a {x: 1, y: 1, 7: s}\n  b: &b {z: 2, y: 2}\n"
                  "  merged: {own: 0, <<: [*a, *b], x: 3}\n"
                  "models: {+meta: {limits: {1: low}, since: 2025-03-01}}\n");
    const char *cases[][2] = {
        {"{{ var('keys') }}",
         "{2: 'a', False: 'b', None: 'c', 1.5: 'd', 8: 'e', datetime.date(2025, 1, 1): 'f', '3': 'g'}"},
        {"{{ var('scalars') }}",
         "[datetime.date(2025, 3, 1), '2025-03-01', datetime.datetime(2025, 3, 1, 6, 0), -inf, nan, 90.5]"},
        {"{{ var('start') + modules.datetime.timedelta(days=1) }} {{ var('start').day }}", "2025-03-02 1"},
        {"{{ var('merged') }}", "{'z': 2, 'y': 1, 'x': 3, 7: 's', 'own': 0}"},
        {"{{ fromyaml('{1: 2025-03-01}') }}", "{1: datetime.date(2025, 3, 1)}"},
        {"{{ config.get('meta') }}", "{'limits': {1: 'low'}, 'since': '2025-03-01'}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_text(rendered(cases[i][0]), cases[i][1]);
    }
}

Test(project_files, a_package_that_is_not_installed_is_named_though_no_model_fails)
{
    write_project("");
    test_write("dependencies.yml", "packages: [{package: hub/utils}, {git: 'https://x7Kq92zz@localhost/a.git'}]");
    test_write("dbt_packages/utils/dbt_project.yml", "name: utils");
    expect_holds(notes_of((ProjectOptions){0}),
                 "(from git or an archive), so their models and macros were not seen. Run `dbt deps`.");
    test_write("package-lock.yml", "packages: [{package: hub/utils, name: utils}, {package: hub/dates, name: dates},"
                                   " {git: 'https://x7Kq92zz@localhost/a.git', name: ads}]");
    expect_holds(notes_of((ProjectOptions){0}), "(hub/dates, ads)");
    test_write("dbt_packages/dates/dbt_project.yml", "name: dates");
    test_write("dbt_packages/ads/dbt_project.yml", "name: ads");
    expect_text(notes_of((ProjectOptions){0}), "");
}

Test(project_files, dispatch_does_not_pass_over_a_package_that_is_not_installed)
{
    write_project("dispatch: [{macro_namespace: dbt, search_order: [shims, dbt]}]\n");
    const char *model = "{{ dbt.concat(['a', 'b']) }}";
    expect_text(rendered(model), "a || b");
    test_write("packages.yml", "packages: [{package: hub/shims}]");
    expect_holds(rendered(model), "in the package shims first");
    expect_text(rendered("select 1"), "select 1");
}

Test(project_files, check_says_that_a_state_was_read_with_other_packages)
{
    write_project("");
    test_write("models/m.sql", "select 1");
    test_write("packages.yml", "packages: [{package: hub/utils, version: 2.0.0}]");
    test_write("dbt_packages/utils/dbt_project.yml", "name: utils");
    test_write("base/dbt_project.yml", test_read("dbt_project.yml"));
    test_write("base/packages.yml", test_read("packages.yml"));
    expect_lacks(batchproof("check", "--state", "base").out, "dbt deps");
    test_write("base/packages.yml", "packages: [{package: hub/utils, version: 1.0.0}]");
    expect_holds(batchproof("check", "--state", "base").out, "--state lists other packages");
}

/* .env and the DBT_ENGINE_* variables. */
#include "dbt/project/dotenv.h"
#include "tests/support/projects.h"

#include <stdlib.h>

static void set_up(void)
{
    enter_test_directory();
    write_project("");
    test_write("profiles.yml",
               "shop: {target: a, outputs: {a: {type: postgres}, b: {type: postgres}, c: {type: postgres}}}");
    test_write("models/m.sql", "{{ env_var('DAYS', 'unset') }} {{ target.name }} {{ env_var('DBT_TARGET', 'unset') }}");
}

TestSuite(environment, .init = set_up);

static const char *shell(const char *name)
{
    return text_equal(name, "OUTER") ? "shell" : NULL;
}

/* The right-hand sides are python-dotenv's. */
Test(environment, a_dotenv_file_has_the_grammar_of_python_dotenv)
{
    const char *cases[][2] = {
        {"# c\nexport A=a b\n  B = b  # c\nC=a#b\nD= # c\nE=#e\nF\nA=last",
         "{\"A\": \"last\", \"B\": \"b\", \"C\": \"a#b\", \"D\": \"\", \"E\": \"#e\", \"F\": null}"},
        {"A='it\\'s \\n'\nB=\"t\\t\\\"\\q\" # c\nC=\"1\n2\"\n'D E'=x",
         "{\"A\": \"it's \\\\n\", \"B\": \"t\\t\\\"\\\\q\", \"C\": \"1\\n2\", \"D E\": \"x\"}"},
        {"OUTER=file\nA=a\nB=${A}/${OUTER}/${NO}/${NO:-d}/$A/${a:b}/${A",
         "{\"OUTER\": \"file\", \"A\": \"a\", \"B\": \"a/shell//d/$A/${a:b}/${A\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_json(dotenv_parse(test_arena(), cases[i][0], shell).values, cases[i][1]);
    }
    Dotenv broken = dotenv_parse(test_arena(), "A=\"open\nB: b\n=c\nD=d\nE='e' f", shell);
    expect_json(broken.values, "{\"D\": \"d\"}");
    expect_text(strings_join(test_arena(), broken.bad_lines, " "), "1 2 3 5");
}

Test(environment, dotenv_fills_in_for_the_shell_and_is_named)
{
    test_write(".env", "\xEF\xBB\xBF"
                       "DAYS=1\r\nDBT_TARGET=b\r\nBATCHPROOF_DB=sqlite:nowhere.db\r\n");
    Outcome read = batchproof("render", "m");
    expect_text(read.out, "1 b b\n");
    expect_holds(read.err, "Read .env, as dbt 1.12 does. For an older dbt");
    Outcome older = batchproof("render", "m", "--dbt-version", "1.11");
    expect_text(older.out, "unset a unset\n");
    expect_holds(older.err, ".env was not read");
    setenv("DAYS", "2", 1);
    expect_text(batchproof("render", "m").out, "2 b b\n");
    setenv("PYTHON_DOTENV_DISABLED", "True", 1);
    expect_text(batchproof("render", "m").out, "2 a unset\n");
}

static Outcome render_in(const char *directory, const char *flags)
{
    const char *script = arena_printf(test_arena(), "cd %s && exec \"$0\" render m %s", directory, flags);
    return test_spawn((const char *const[]){"/bin/sh", "-c", script, test_binary(), NULL});
}

Test(environment, dotenv_is_looked_for_from_the_working_directory)
{
    test_write(".env", "DAYS=1");
    test_write("models/.env/pyvenv.cfg", "");
    expect_holds(render_in("models", "").out, "1 a");
    expect_holds(render_in("models", "--dbt-version 2").out, "unset a");
    test_write("elsewhere/.env", "DAYS=2\nDBT_ENGINE_PROJECT_DIR=..");
    Outcome outside = render_in("elsewhere", "");
    expect_holds(outside.out, "2 a");
    expect_holds(outside.err, "../.env was not read");
}

Test(environment, secrets_of_dotenv_reach_no_output)
{
    test_write(".env", "DBT_ENV_SECRET_KEY=x7Kq92zz\nDAYS=${DBT_ENV_SECRET_KEY}\nPASSWORD='y8Lr03ww' oops\n");
    Outcome outcome = batchproof("render", "m");
    expect_text(outcome.out, "***** a unset\n");
    expect_holds(outcome.err, "had no effect: 3.");
    expect_lacks(outcome.err, "y8Lr03ww");
}

Test(environment, engine_variables_come_between_flags_and_the_old_names)
{
    setenv("DBT_TARGET", "b", 1);
    setenv("DBT_ENGINE_TARGET", "", 1);
    expect_text(load_project((ProjectOptions){0})->target.name, "b");
    setenv("DBT_ENGINE_TARGET", "c", 1);
    expect_text(batchproof("render", "m").out, "unset c c\n");
    expect_text(batchproof("render", "m", "--target", "a").out, "unset a c\n");

    test_write("other/dbt_project.yml", "name: other");
    test_write("keys/profiles.yml", "mine: {outputs: {c: {type: postgres, schema: found}}}");
    const char *variables[][2] = {
        {"PROJECT_DIR", "other"}, {"PROFILES_DIR", "keys"}, {"PROFILE", "mine"}, {"TARGET_PATH", "out"}};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        setenv(arena_printf(test_arena(), "DBT_%s", variables[i][0]), "wrong", 1);
        setenv(arena_printf(test_arena(), "DBT_ENGINE_%s", variables[i][0]), variables[i][1], 1);
    }
    const Project *project = load_project((ProjectOptions){0});
    expect_text(project->target.schema, "found");
    expect_text(project->target_directory, "other/out");
}

Test(environment, a_state_has_its_own_dotenv_or_else_the_current_one)
{
    const char *model = "{{ config(materialized='incremental') }} select {{ env_var('DAYS', 3) }}";
    test_write("models/m.sql", model);
    test_write("base/models/m.sql", model);
    test_write("base/dbt_project.yml", test_read("dbt_project.yml"));
    test_write(".env", "DAYS=1");
    const char *bases[][2] = {
        {NULL, "Nothing to audit"}, {"DAYS=1", "Nothing to audit"}, {"DAYS=2", "m: "}, {"OTHER=1", "m: "}};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        if (bases[i][0]) {
            test_write("base/.env", bases[i][0]);
        }
        expect_holds(batchproof("audit", "--state", "base", "--select", "state:modified").out, bases[i][1]);
    }
}

/* `check` as CI runs it: a git repository, the old commit checked out beside it, and a real database. */
#include "base/json.h"
#include "tests/support/projects.h"

#include <stdlib.h>

/* Ten rows a day for two weeks. Every tenth arrives two days late, within the legacy model's three. */
static const char EVENTS[] =
    "create schema raw;"
    "create table raw.events as"
    " select id, id % 7 as amount, at, at + interval '5 minutes'"
    "  + case when id % 10 = 0 then interval '2 days' else interval '0' end as loaded_at"
    " from generate_series(1, 140) as id,"
    "  lateral (select timestamptz '2025-03-01 00:00+00' + id * interval '144 minutes') t (at)";

static const char LEGACY[] = "{{ config(materialized='incremental', unique_key='id') }}\n"
                             "select id, amount, at from {{ source('raw', 'events') }}\n"
                             "{% if is_incremental() %}\n"
                             "where at >= (select max(at) from {{ this }}) - interval '3 days'\n"
                             "{% endif %}\n";

static const char *database;

#define git(...)               \
    expect_success(test_spawn( \
        (const char *const[]){"git", "-c", "user.name=test", "-c", "user.email=test@example.com", __VA_ARGS__, NULL}))
#define check(...) batchproof("check", "--state", "base", "--junit", "junit.xml", "--json", "report.json", __VA_ARGS__)

static void expect_success(Outcome outcome)
{
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

static void set_up(void)
{
    enter_test_directory();
    database = test_postgres(EVENTS);
    write_project("");
    test_write(".gitignore", "/.std*\n/base/\n");
    test_write(
        "models/sources.yml",
        "sources: [{name: raw, tables: [{name: events, config: {loaded_at_field: loaded_at, event_time: at}}]}]\n");
    test_write("models/fct_events.sql", LEGACY);
    test_write("models/fct_other.sql", LEGACY);
    test_write("models/fct_third.sql", LEGACY);
    git("init", "--quiet");
    git("add", ".");
    git("commit", "--quiet", "--message", "Add the models");
}

TestSuite(check, .init = set_up);

static void migrate(const char *model, const char *settings, const char *columns)
{
    test_write(
        arena_printf(test_arena(), "models/%s.sql", model),
        arena_printf(test_arena(),
                     "{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='id',\n"
                     "    event_time='at', batch_size='day', begin='2025-03-01', %s) }}\n"
                     "select id, %s, at from {{ source('raw', 'events') }}\n",
                     settings, columns));
}

static void commit_beside_base(void)
{
    git("add", ".");
    git("commit", "--quiet", "--allow-empty", "--message", "Change the models");
    git("worktree", "add", "--quiet", "base", "HEAD~1");
}

static const char *reported(const char *path)
{
    const char *text = json_scalar(test_arena(), json_at(test_json(test_read("report.json")), path));
    return text ? text : "";
}

/* PostgreSQL's XML parser reads the file: "cases|failures|errors", counted from the elements. */
static void expect_outcome(Outcome outcome, int status, const char *junit)
{
    cr_expect_eq(outcome.status, status, "status %d\n%s%s", outcome.status, outcome.out, outcome.err);
    const char *query = arena_printf(
        test_arena(),
        "select (xpath('count(/testsuites/testsuite/testcase)', x))[1], (xpath('count(//testcase/failure)', x))[1],"
        " (xpath('count(//testcase/error)', x))[1] from xmlparse(document $junit$%s$junit$) as x",
        test_read("junit.xml"));
    expect_text(test_select(database, query), junit);
}

Test(check, passes_a_sound_migration)
{
    migrate("fct_events", "lookback=4", "amount");
    commit_beside_base();
    expect_outcome(check("--db", database), 0, "1|0|0");
    expect_text(reported("models.0.name"), "fct_events");
    expect_text(reported("models.0.verdict"), "identical");
    expect_text(reported("models.0.rows.microbatch"), "140");
    expect_holds(reported("models.0.notes.0"), "Changed: its SQL; config batch_size, begin");
}

/* The same project in the folder p of each. */
static void write_projects_that_read_days(const char *old, const char *current)
{
    const char *roots[] = {old, current};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *files[][2] = {
            {"dbt_project.yml", test_read("dbt_project.yml")},
            {"models/sources.yml", test_read("models/sources.yml")},
            {"models/m.sql", text_replace(test_arena(), LEGACY, "amount", "{{ env_var('DAYS', 1) }} as days")}};
        for (size_t k = 0; k < COUNT_OF(files); k++) {
            test_write(arena_printf(test_arena(), "%s/p/%s", roots[i], files[k][0]), files[k][1]);
        }
    }
}

static Outcome check_from(const char *directory, const char *state)
{
    return test_spawn((const char *const[]){"sh", "-c", "cd \"$0\" && exec \"$@\"", directory, test_binary(), "check",
                                            "--state", state, "--db", database, "--at", "2025-03-05T06:00", "--at",
                                            "2025-03-09T06:00", NULL});
}

static void expect_said(Outcome outcome, int status, const char *part)
{
    cr_expect_eq(outcome.status, status, "%s%s", outcome.out, outcome.err);
    expect_holds(outcome.out, part);
}

Test(check, each_side_has_the_dotenv_above_its_own_project)
{
    write_projects_that_read_days("old", "new");
    test_write("old/.env", "DAYS=2");
    expect_said(check_from("new/p", "../../old/p"), 1, "m: different");
    test_write("new/.env", "DAYS=3");
    expect_said(check_from("new/p", "../../old/p"), 1, "m: different");
    test_write("new/.env", "DAYS=2");
    expect_said(check_from("new/p", "../../old/p"), 0, "No incremental model has changed");
}

Test(check, a_dotenv_is_lent_to_the_old_side_unless_git_tracks_it)
{
    const char *states[] = {"../../old/p", "base/p"};
    write_projects_that_read_days("old", "new");
    write_projects_that_read_days("new/p/base", "new");
    test_write("new/p/.env", "DAYS=2");
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        expect_said(check_from("new/p", states[i]), 0, "it was read with .env too");
    }
    git("add", "--force", "new/p/.env");
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        expect_said(check_from("new/p", states[i]), 1, "was read without .env, since git tracks that file");
    }
}

Test(check, a_change_in_dotenv_to_the_session_or_the_profile_cannot_be_played)
{
    const char *cases[][3] = {{"PGOPTIONS=-cwork_mem=8MB", "PGOPTIONS=-cwork_mem=9MB", "change to PGOPTIONS in .env"},
                              {"TZ=Asia/Tokyo", "", "change to TZ in .env"},
                              {"ROLE=a", "ROLE=b", "what .env gives the profile (role)"}};
    unsetenv("TZ");
    unsetenv("PGOPTIONS");
    write_projects_that_read_days("old", "new");
    test_write("new/p/profiles.yml",
               "shop: {target: a, outputs: {a: {type: postgres, role: \"{{ env_var('ROLE', 'a') }}\"}}}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_write("old/p/.env", cases[i][0]);
        test_write("new/p/.env", cases[i][1]);
        expect_said(check_from("new/p", "../../old/p"), 1, cases[i][2]);
    }
}

Test(check, a_changed_file_that_a_source_reads_is_noted)
{
    const char *source = "sources: [{name: files, tables: [{name: rates, meta: {external_location: 'data/*.csv'}}]}]";
    test_write("profiles.yml", "shop: {target: a, outputs: {a: {type: duckdb}}}");
    test_write("models/files.yml", source);
    test_write("data/rates.csv", "rate\n1\n");
    commit_beside_base();
    git("-C", "base", "checkout", "--quiet", "--detach", "main-worktree/HEAD");
    expect_lacks(batchproof("check", "--state", "base").out, "data/*.csv");
    test_write("data/rates.csv", "rate\n2\n");
    expect_said(batchproof("check", "--state", "base"), 0, "reads data/*.csv, which has changed");
}

Test(check, fails_an_unsound_migration_unless_it_is_let_through)
{
    migrate("fct_events", "lookback=1", "amount");
    commit_beside_base();
    expect_outcome(check("--db", database), 1, "1|1|0");
    expect_text(reported("models.0.verdict"), "different");
    test_write("known.json", test_read("report.json"));
    const char *lost = reported("models.0.only_in_legacy");

    expect_outcome(check("--db", database, "--accept", "lookback"), 0, "1|0|0");
    expect_text(reported("models.0.only_in_legacy"), lost);
    expect_outcome(check("--db", database, "--max-diff", lost), 0, "1|0|0");
    expect_outcome(check("--db", database, "--max-diff", "1%"), 1, "1|1|0");
    expect_outcome(check("--db", database, "--baseline", "known.json", "--fail-on", "warning"), 0, "1|0|0");
    migrate("fct_events", "lookback=0", "amount");
    expect_outcome(check("--db", database, "--baseline", "known.json"), 1, "1|1|0");
}

Test(check, lets_no_further_column_through_on_a_baseline)
{
    migrate("fct_events", "lookback=4", "amount, 1 as added");
    commit_beside_base();
    expect_outcome(check("--db", database), 1, "1|1|0");
    test_write("known.json", test_read("report.json"));
    expect_outcome(check("--db", database, "--baseline", "known.json"), 0, "1|0|0");
    migrate("fct_events", "lookback=4", "1 as added");
    expect_outcome(check("--db", database, "--baseline", "known.json"), 1, "1|1|0");
}

Test(check, cannot_check_with_the_database_down)
{
    migrate("fct_events", "lookback=4", "amount");
    commit_beside_base();
    const char *down = arena_printf(test_arena(), "postgresql:///shop?host=%s", test_directory()); /* has no socket */
    expect_outcome(check("--db", down), 2, "1|0|1");
    expect_text(reported("status"), "error");

    test_write("profiles.yml",
               arena_printf(test_arena(), "shop: {outputs: {default: {type: postgres, dbname: shop, host: %s}}}",
                            test_directory()));
    expect_outcome(check("--target", "default"), 2, "2|0|2");
    expect_text(reported("models.0.verdict"), "error");
}

Test(check, needs_no_database_where_nothing_changed)
{
    test_write("models/a_view.sql", "select 1");
    commit_beside_base();
    Outcome outcome = check("--threads", "2");
    expect_outcome(outcome, 0, "0|0|0");
    expect_holds(outcome.out, "No incremental model has changed");
    expect_outcome(check("--select", "fct_event"), 2, "1|0|1");
    outcome = batchproof("check", "--state", ".");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "--state is the project itself");
}

Test(check, goes_on_past_a_model_that_fails_on_any_number_of_threads)
{
    migrate("fct_events", "lookback=4", "no_such_column");
    migrate("fct_other", "lookback=1", "amount");
    migrate("fct_third", "lookback=4", "amount");
    migrate("fct_unseen", "lookback=4", "amount");
    commit_beside_base();
    const char *threads[] = {"1", "4"};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        expect_outcome(check("--db", database, "--threads", threads[i]), 2, "4|1|1");
        expect_holds(reported("models.0.error"), "no_such_column");
        expect_text(reported("models.1.verdict"), "different");
        expect_text(reported("models.2.verdict"), "identical");
        expect_text(reported("models.3.scope.0.kind"), "new_model");
    }
    expect_outcome(check("--db", database, "--select", "fct_t*"), 0, "1|0|0");
}

Test(check, connects_by_the_profile_and_passes_over_what_it_cannot_replay)
{
    migrate("fct_events", "lookback=4", "amount");
    test_write("models/scores.py", "def model(dbt, session):\n    dbt.config(materialized='incremental')\n");
    git("rm", "--quiet", "models/fct_third.sql");
    commit_beside_base();
    test_write("profiles.yml",
               arena_printf(test_arena(), "shop: {outputs: {default: {type: postgres, threads: 2, dbname: %s}}}",
                            test_select(database, "select current_database()")));
    expect_outcome(check("--target", "default"), 0, "2|0|0");
    expect_text(reported("models.0.verdict"), "identical");
    expect_text(reported("models.1.verdict"), "not_checked");
    expect_holds(reported("notes.0"), "so not compared: fct_third");
}

Test(check, does_not_pass_a_changed_model_that_it_cannot_replay)
{
    migrate("fct_events", "lookback=4", "amount");
    git("rm", "--quiet", "models/fct_third.sql");
    test_write("models/fct_third.py", "def model(dbt, session):\n    dbt.config(materialized='incremental')\n");
    commit_beside_base();
    expect_outcome(check("--db", database), 2, "2|0|1");
    expect_holds(reported("models.1.error"), "Python model");
}

Test(check, follows_a_renamed_model_that_keeps_its_table)
{
    git("rm", "--quiet", "models/fct_events.sql");
    migrate("events_by_batch", "lookback=1, alias='fct_events'", "amount");
    commit_beside_base();
    expect_outcome(check("--db", database), 1, "1|1|0");
    expect_text(reported("models.0.verdict"), "different");
    expect_text(reported("notes.0"), "");
}

static void write_contract(const char *type)
{
    test_write("models/contract.yml",
               arena_printf(test_arena(),
                            "models: [{name: fct_events, config: {contract: {enforced: true}, on_schema_change: fail},"
                            " columns: [{name: id, data_type: int}, {name: amount, data_type: '%s'},"
                            " {name: at, data_type: timestamptz}]}]\n",
                            type));
}

Test(check, fails_a_change_that_a_replay_cannot_show)
{
    write_contract("numeric(10,2)");
    git("add", ".");
    git("commit", "--quiet", "--message", "Add a contract");
    write_contract("numeric(10,0)");
    commit_beside_base();
    Outcome outcome = check("--db", database, "--warehouse", "redshift");
    expect_outcome(outcome, 1, "1|1|0");
    expect_holds(outcome.out, "the change to the contract's type of amount");
    expect_outcome(check("--db", database, "--warehouse", "redshift", "--accept", "not_replayed"), 0, "1|0|0");
    expect_holds(check("--db", database).err, "amount is integer and should be numeric(10,2)");
}

static void write_versioned_contract(const char *type)
{
    test_write("models/contract.yml",
               arena_printf(test_arena(),
                            "models: [{name: fct_events, config: {contract: {enforced: true}, on_schema_change: fail},"
                            " columns: [{name: id, data_type: int}, {name: at, data_type: timestamptz},"
                            " {name: amount, data_type: numeric}], versions: [{v: 1, defined_in: fct_events,"
                            " columns: [{include: all}, {name: amount, data_type: '%s'}]}]}]\n",
                            type));
}

Test(check, sees_a_type_that_a_version_overrides)
{
    write_versioned_contract("numeric(10,2)");
    git("add", ".");
    git("commit", "--quiet", "--message", "Add a contract");
    write_versioned_contract("numeric(10,0)");
    commit_beside_base();
    Outcome outcome = check("--db", database, "--warehouse", "redshift");
    expect_outcome(outcome, 1, "1|1|0");
    expect_holds(outcome.out, "the change to the contract's type of amount");
}

Test(check, audits_by_the_load_column_that_it_is_given)
{
    test_write("models/sources.yml", "sources: [{name: raw, tables: [{name: events, config: {event_time: at}}]}]\n");
    test_select(database, "alter table raw.events rename loaded_at to seen");
    migrate("fct_unseen", "lookback=1", "amount");
    commit_beside_base();
    expect_holds(check("--db", database, "--loaded-at", "raw.events=seen").out, "audit.late_rows");
}

Test(check, replays_a_change_between_any_two_strategies)
{
    test_write("models/fct_events.sql", text_replace(test_arena(), LEGACY, "3 days", "1 hour"));
    test_write("models/fct_other.sql", text_replace(test_arena(), LEGACY, "'incremental'", "'table'"));
    commit_beside_base();
    expect_outcome(check("--db", database), 1, "2|1|0");
    expect_text(reported("models.0.verdict"), "different");
    expect_text(reported("models.1.verdict"), "identical");
}

static void write_settings(const char *settings)
{
    test_write("models/settings.yml",
               arena_printf(test_arena(), "models:\n  - name: fct_events\n    config: {meta: {batchproof: {%s}}}\n",
                            settings));
}

Test(check, takes_a_models_settings_from_its_meta_under_the_flags)
{
    migrate("fct_events", "lookback=4", "amount + 1 as amount");
    write_settings("tolerances: {amount: 1}, from: 2025-03-05, to: 2025-03-07");
    commit_beside_base();
    expect_outcome(check("--db", database), 0, "1|0|0");
    expect_text(reported("models.0.scope.0.kind"), "tolerance");
    expect_text(reported("models.0.replay.runs.0"), "2025-03-05T00:00:00Z");
    expect_outcome(check("--db", database, "--tolerance", "amount=0.5", "--at", "2025-03-08", "--at", "2025-03-09"), 1,
                   "1|1|0");
    expect_text(reported("models.0.replay.runs.0"), "2025-03-08T00:00:00Z");
    write_settings("ignore_columns: [amount]");
    expect_outcome(check("--db", database), 0, "1|0|0");
}

Test(check, refuses_a_wrong_setting_of_an_unchanged_model)
{
    const char *cases[][2] = {
        {"ignore_colums: [a]",
         "models/settings.yml:2: meta.batchproof of fct_events: there is no setting `ignore_colums`"},
        {"ignore_colums: [a]", "Did you mean `ignore_columns`?"},
        {"every: often", "often"},
        {"history: [1d, 2d]", "`history` takes one value"},
        {"exact: please", "`exact` takes true or false"},
        {"max_diff: lots", "neither a count of rows nor a share"},
    };
    commit_beside_base();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_settings(cases[i][0]);
        Outcome outcome = check("--db", database);
        expect_outcome(outcome, 2, "1|0|1");
        expect_holds(outcome.err, cases[i][1]);
    }
}

Test(check, names_a_column_that_differs_on_every_run)
{
    test_write("models/fct_events.sql", text_replace(test_arena(), LEGACY, "amount", "random() as amount"));
    git("commit", "--quiet", "--all", "--message", "Draw the amounts");
    migrate("fct_events", "lookback=4", "random() as amount");
    commit_beside_base();
    Outcome outcome = check("--db", database);
    expect_outcome(outcome, 1, "1|1|0");
    expect_holds(outcome.out, "--ignore-column amount");
    expect_outcome(check("--db", database, "--ignore-column", "amount"), 0, "1|0|0");
}

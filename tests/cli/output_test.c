#include "base/file.h"
#include "tests/support/support.h"

#include <stdlib.h>

static const char *database(void)
{
    static const char *url;
    if (!url) {
        url = test_sqlite("create table old (id integer, day text); create table new (id integer, day text);"
                          "insert into old values (1, '2025-03-01'), (2, '2025-03-02');"
                          "insert into new values (1, '2025-03-01');");
        unsetenv("GITHUB_ACTIONS");
    }
    return url;
}

#define compare(...) batchproof("compare", "old", "new", "--event-time", "day", "--db", database(), __VA_ARGS__)

/* `script` ends by running "$@", which is the same comparison. */
static Outcome compare_in_shell(const char *script)
{
    return test_spawn((const char *const[]){"sh", "-c", script, "sh", test_binary(), "compare", "old", "new",
                                            "--event-time", "day", "--db", database(), NULL});
}

static const char *status_in(const char *json)
{
    return json_string_value(json_at(test_json(json), "status"));
}

static bool exists(const char *name)
{
    return file_exists(file_join(test_arena(), test_directory(), name));
}

Test(output, a_report_on_standard_output_has_it_alone)
{
    Outcome outcome = compare("--json", "-");
    cr_expect_eq(outcome.status, 1);
    expect_text(status_in(outcome.out), "fail");
    expect_holds(outcome.err, "1 row only in old");
    expect_lacks(outcome.err, "\033");
}

Test(output, a_bad_value_replaces_an_earlier_pass)
{
    test_write("report.json", "{\"status\": \"pass\"}");
    Outcome outcome = compare("--timeout", "soon", "--json", "report.json");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "error: --timeout: 'soon' is not a duration");
    expect_text(status_in(test_read("report.json")), "error");
}

Test(output, an_unreadable_command_line_touches_no_file)
{
    cr_expect_eq(batchproof("compare", "--json", "old", "new").status, 2);
    cr_expect_not(exists("old"));
}

Test(output, no_report_replaces_a_model)
{
    test_write("orders.sql", "select 1");
    Outcome outcome = compare("--json", "orders.sql");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "would overwrite orders.sql");
    expect_text(test_read("orders.sql"), "select 1");
}

Test(output, no_report_replaces_the_database)
{
    const char *path = database() + strlen("sqlite:");
    cr_expect_eq(compare("--html", path).status, 2);
    expect_text(test_select(database(), "select count(*) from old"), "2");
}

Test(output, bad_destinations_are_refused_before_the_work)
{
    Outcome missing = compare("--html", "nowhere/report.html");
    cr_expect_eq(missing.status, 2);
    expect_holds(missing.err, "cannot write nowhere/report.html");
    expect_text(missing.out, "");
    expect_holds(compare("--html", ".").err, "is a folder");
    expect_holds(compare("--html", "-", "--json", "-").err, "two reports would go to standard output");
    expect_holds(compare("--html", "out", "--json", "./out").err, "two reports would go to");
}

Test(output, a_write_that_fails_midway_leaves_the_old_report)
{
    test_write("out/report.html", "the old report");
    Outcome outcome = compare_in_shell("trap '' XFSZ; ulimit -f 16; exec \"$@\" --html out/report.html --json r.json");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "cannot write out/report.html");
    expect_text(test_read("out/report.html"), "the old report");
    cr_expect_eq(file_list(test_arena(), file_join(test_arena(), test_directory(), "out")).count, 1);
    expect_text(status_in(test_read("r.json")), "error");
}

Test(output, a_full_standard_output_is_an_error)
{
    Outcome outcome = compare_in_shell("exec \"$@\" --where 'id = 1' --json - >/dev/full");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "cannot write to standard output");
    expect_lacks(outcome.err, "Passed");
}

Test(output, a_signal_leaves_a_report_of_the_error)
{
    test_sqlite(
        "create view endless as with recursive n(i) as (select 1 union all select i + 1 from n) select i from n");
    /* The handlers are in place by the time that the database is open. */
    Outcome outcome =
        compare_in_shell("\"$@\" --where '(select count(*) from endless) > 0' --json r.json & "
                         "until ls -l /proc/$!/fd | grep -q '[.]db$'; do kill -0 $! || exit; sleep 0.05; done; "
                         "kill $!; wait $!");
    cr_expect_eq(outcome.status, 143);
    expect_text(status_in(test_read("r.json")), "error");
}

Test(output, annotations_appear_only_under_github_actions)
{
    expect_lacks(compare("--exact").out, "::error");
    expect_holds(compare_in_shell("GITHUB_ACTIONS=true exec \"$@\"").out, "\n::error title=");
}

Test(output, the_database_comes_from_the_flag_then_the_environment)
{
    setenv("BATCHPROOF_DB", "sqlite:missing.db", 1);
    cr_expect_eq(compare("--exact").status, 1);
    setenv("BATCHPROOF_DB", database(), 1);
    cr_expect_eq(batchproof("compare", "old", "new", "--event-time", "day").status, 1);
    unsetenv("BATCHPROOF_DB");
    setenv("DBT_PROFILES_DIR", test_directory(), 1);
    Outcome outcome = batchproof("compare", "old", "new", "--event-time", "day");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, "--db");
}

Test(output, a_broken_project_nearby_does_not_stop_a_comparison_of_tables)
{
    test_write("dbt_project.yml", "name: [");
    Outcome outcome = compare("--exact");
    cr_expect_eq(outcome.status, 1);
    expect_holds(outcome.out, "the dbt project did not load");
    cr_expect_eq(compare("--project-dir", ".").status, 2);
}

/* util-linux's script gives the command a terminal. */
static const char *demo_on_terminal(void)
{
    setenv("TERM", "xterm", 1);
    return test_spawn((const char *const[]){"script", "-qec", "\"$BATCHPROOF\" demo", "/dev/null", NULL}).out;
}

Test(output, a_terminal_gets_colour_and_a_progress_bar)
{
    unsetenv("NO_COLOR");
    const char *screen = demo_on_terminal();
    expect_holds(screen, "\033[1;32midentical");
    expect_holds(screen, "% Replaying");
    expect_holds(screen, "\r\033[K");
    setenv("NO_COLOR", "1", 1);
    expect_lacks(demo_on_terminal(), "\033[1");
}

/* Types the commands of a page, in order. A `sh` block holds only commands. In a `console` block a command follows
 * "$ ", and each other line must be a part of its output. A command exits with 0, unless it ends in a comment that
 * says otherwise. */
#include "base/file.h"
#include "tests/support/support.h"

#define FAILS "# exits with 1"

typedef struct {
    const char *command;
    Strings shown;
} Step;

typedef LIST(Step) Steps;

static bool leaves_quote_open(const char *command)
{
    bool open = false;
    for (; *command; command++) {
        open ^= *command == '"';
    }
    return open;
}

static Steps steps_of(const char *page)
{
    Arena *arena = test_arena();
    const char *text = "";
    Error err;
    assert_ok(file_read(arena, page, &text, &err));
    Strings lines = strings_split(arena, text, '\n');
    Steps steps = {0};
    const char *language = "";
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        bool console = text_equal(language, "console");
        if (text_starts_with(line, "```")) {
            language = line + strlen("```");
        } else if (console && !text_starts_with(line, "$ ")) {
            cr_assert(steps.count, "%s shows output before any command", page);
            LIST_PUSH(arena, &steps.items[steps.count - 1].shown, line);
        } else if (console || text_equal(language, "sh")) {
            Step step = {.command = console ? line + strlen("$ ") : line};
            while (leaves_quote_open(step.command) && i + 1 < lines.count) {
                step.command = arena_printf(arena, "%s\n%s", step.command, lines.items[++i]);
            }
            LIST_PUSH(arena, &steps, step);
        }
    }
    return steps;
}

/* Columns and wrapping may change without making a page wrong. */
static const char *single_spaced(const char *text)
{
    Arena *arena = test_arena();
    return strings_join(arena, strings_split(arena, text_replace(arena, text, "\n", " "), ' '), " ");
}

/* As in one shell, whose home is the test's directory: a `cd` lasts. */
static Outcome type(const char *command)
{
    const char *script = arena_printf(test_arena(),
                                      "HOME=$1 program=$2\n"
                                      "batchproof() { \"$program\" \"$@\"; }\n"
                                      "[ ! -f ~/place ] || cd \"$(cat ~/place)\"\n"
                                      "trap 'pwd >~/place' EXIT\n"
                                      "exec 2>&1\n%s",
                                      command);
    return test_spawn((const char *const[]){"sh", "-c", script, "sh", test_directory(), test_binary(), NULL});
}

/* Returns how many commands ran. `make test-install` covers pip, and .ci/run the make targets. */
static size_t follow(const char *page)
{
    Steps steps = steps_of(page);
    size_t typed = 0;
    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.items[i];
        if (text_starts_with(step->command, "pip install ") || text_starts_with(step->command, "make ")) {
            continue;
        }
        Outcome outcome = type(step->command);
        cr_assert_eq(outcome.status, text_ends_with(step->command, FAILS) ? 1 : 0, "%s: `%s` exited with %d:\n%s", page,
                     step->command, outcome.status, outcome.out);
        for (size_t line = 0; line < step->shown.count; line++) {
            expect_holds(single_spaced(outcome.out), single_spaced(step->shown.items[line]));
        }
        typed++;
    }
    return typed;
}

Test(docs, the_readme_takes_a_project_to_its_migration)
{
    cr_assert_eq(type("batchproof demo --out . && mv before my_dbt_project").status, 0);
    cr_expect_geq(follow("README.md"), 4);
    expect_holds(test_read("my_dbt_project/report.html"), "daily_revenue");
}

Test(docs, the_walkthrough_gives_the_output_that_it_shows)
{
    cr_expect_geq(follow("docs/walkthrough.md"), 10);
    expect_holds(test_read("batchproof-demo/shop/repair.sh"), "dbt run --select visits daily_visits");
}

#include "cli/command_line.h"
#include "tests/support/support.h"

static const CommandOption OWN[] = {{.option = OPTION_SENSITIVITY, .help = "How keen."}, {0}};
static const Command BROAD = {
    .name = "broad",
    .operands = "MODEL [MODEL]",
    .fewest_operands = 1,
    .most_operands = 2,
    .groups = GROUP_SELECTION | GROUP_DATABASE | GROUP_REPORTS | GROUP_REPLAY | GROUP_COMPARISON,
    .options = OWN,
};

/* The words are parted by spaces. */
static bool parse(const Command *command, const char *line, Arguments *out, Error *err)
{
    Arguments typed;
    return command_line_split(test_arena(), command, strings_split(test_arena(), line, ' '), &typed, err) &&
           command_line_check(test_arena(), &typed, out, err);
}

static const char *joined(Strings strings)
{
    return strings_join(test_arena(), strings, "|");
}

Test(command_line, reads_flags_in_any_order_and_spelling)
{
    Arguments arguments;
    Error err;
    assert_ok(parse(&BROAD,
                    "--keep a --at 2025-03-01 --at=2025-03-02T01:00+01:00 --history 2w --json - --samples=0 "
                    "--warehouse Snowflake --tolerance=x=1 -- --b",
                    &arguments, &err));
    expect_text(joined(arguments.operands), "a|--b");
    cr_expect(option_given(&arguments, OPTION_KEEP));
    cr_expect_not(option_given(&arguments, OPTION_DRY_RUN));
    cr_expect_eq(option_time(&arguments, OPTION_AT, 1), instant_of(2025, 3, 2, 0, 0, 0));
    cr_expect_eq(option_time(&arguments, OPTION_AT, 2), NO_INSTANT);
    cr_expect_eq(option_duration(&arguments, OPTION_HISTORY), 14 * DAY);
    cr_expect_eq(option_integer(&arguments, OPTION_SAMPLES, 10), 0);
    expect_text(option_text(&arguments, OPTION_JSON), "-");
    expect_text(option_text(&arguments, OPTION_WAREHOUSE), "snowflake");
    expect_text(option_text(&arguments, OPTION_TOLERANCE), "x=1");
}

Test(command_line, selectors_run_on_as_in_dbt)
{
    Arguments arguments;
    Error err;
    assert_ok(parse(&BROAD, "a -s b+ tag:c --exclude d e --keep", &arguments, &err));
    expect_text(joined(arguments.operands), "a");
    expect_text(joined(arguments.values[OPTION_SELECT]), "b+|tag:c");
    expect_text(joined(arguments.values[OPTION_EXCLUDE]), "d|e");
}

Test(command_line, each_mistake_is_named)
{
    static const char *const CASES[][2] = {
        {"", "broad needs MODEL [MODEL]"},
        {"a b c", "did not expect 'c'"},
        {"a --dryrun", "Did you mean --dry-run?"},
        {"a --write", "broad has no flag --write"},
        {"a --db", "--db needs a value: --db URL"},
        {"a --json --keep", "--json needs a value"},
        {"a --keep=no", "--keep takes no value"},
        {"a --where x --where y", "--where is given twice"},
        {"a --db=", "--db: the value is empty"},
        {"a --at 03/01/2025", "--at: "},
        {"a --every 3", "--every: '3' is not a duration"},
        {"a --samples 1.5", "not a whole number from 0 to 1000"},
        {"a --samples -1", "not a whole number from 0 to 1000"},
        {"a --sensitivity nan", "not a number above 0"},
        {"a --warehouse oracle", "'oracle' is not one of postgres"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Arguments arguments;
        Error err = {0};
        cr_expect_not(parse(&BROAD, CASES[i][0], &arguments, &err), "%s", CASES[i][0]);
        expect_holds(arena_printf(test_arena(), "%s %s", err.message, err.hint), CASES[i][1]);
    }
}

Test(command_line, a_commands_own_time_is_given_once)
{
    static const CommandOption NOW[] = {{.option = OPTION_AT, .help = "Now."}, {0}};
    Arguments arguments;
    Error err;
    cr_expect_not(
        parse(&(Command){.name = "one", .options = NOW}, "--at 2025-03-01 --at 2025-03-02", &arguments, &err));
}

Test(command_line, every_flag_is_named_and_taken_by_a_command)
{
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        cr_assert_not_null(OPTIONS[id].name, "option %d has no row", id);
        cr_expect_eq(OPTIONS[id].placeholder == NULL, OPTIONS[id].type == TYPE_SWITCH, "--%s", OPTIONS[id].name);
        const Command *const *command = COMMANDS;
        while (*command && !command_takes(test_arena(), *command, id)) {
            command++;
        }
        cr_expect_not_null(*command, "no command takes --%s", OPTIONS[id].name);
    }
}

Test(command_line, help_lists_only_the_periods_that_a_command_takes)
{
    expect_lacks(batchproof("compare", "--help").out, "week");
    expect_holds(batchproof("volume", "--help").out, "week,");
}

Test(command_line, help_and_version_need_nothing_else)
{
    expect_text(batchproof("--version").out, "batchproof " BATCHPROOF_VERSION "\n");
    Outcome overview = batchproof("--help");
    cr_expect_eq(overview.status, 0);
    for (const Command *const *command = COMMANDS; *command; command++) {
        expect_holds(overview.out, arena_printf(test_arena(), "\n  %s ", (*command)->name));
        Outcome help = batchproof((*command)->name, "--nonsense", "--help");
        cr_expect_eq(help.status, 0);
        expect_text(help.out, batchproof("help", (*command)->name).out);
    }
}

Test(command_line, a_misplaced_url_keeps_its_password)
{
    static const char *const URLS[] = {
        "postgresql://me:hunter@2@127.0.0.1:1/shop",
        "postgresql:///shop?password=hunter2&port=1",
        "odbc:DSN=shop;Pwd={a;hunter2};UID=me",
        "duckdb:md:shop?motherduck_token=hunter2",
    };
    for (size_t i = 0; i < COUNT_OF(URLS); i++) {
        const char *said = batchproof("compare", "a", "b", URLS[i]).err;
        expect_holds(said, arena_strndup(test_arena(), URLS[i], strcspn(URLS[i], ":")));
        expect_lacks(said, "hunter");
    }
}

Test(command_line, a_missing_or_misspelt_command_exits_2)
{
    Outcome bare = test_spawn((const char *const[]){test_binary(), NULL});
    cr_expect_eq(bare.status, 2);
    expect_holds(bare.err, "Usage:");
    Outcome slip = batchproof("generat");
    cr_expect_eq(slip.status, 2);
    expect_text(slip.out, "");
    expect_holds(slip.err, "Did you mean 'generate'?");
}

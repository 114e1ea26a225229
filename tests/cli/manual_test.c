#include "base/file.h"
#include "cli/command_line.h"
#include "cli/manual.h"
#include "tests/support/support.h"

Test(manual, the_page_in_docs_is_current)
{
    const char *page = "";
    Error err;
    assert_ok(file_read(test_arena(), "docs/commands.md", &page, &err));
    cr_expect(text_equal(page, manual_markdown(test_arena())), "docs/commands.md is out of date: run `make docs`");
}

Test(manual, every_example_is_a_command_line_that_parses)
{
    Arena *arena = test_arena();
    for (const Command *const *command = COMMANDS; *command; command++) {
        Strings examples = strings_split(arena, (*command)->examples, '\n');
        for (size_t i = 0; i < examples.count; i++) {
            if (!text_starts_with(examples.items[i], "batchproof ") || strchr(examples.items[i], '|')) {
                continue;
            }
            const char *script = arena_printf(arena, "printf '%%s\\n' %s", examples.items[i]);
            Strings words = strings_split(arena, test_spawn((const char *const[]){"sh", "-c", script, NULL}).out, '\n');
            Strings rest = {.items = words.items + 2, .count = words.count - 2};
            Arguments typed;
            Arguments checked;
            Error err;
            assert_ok(command_line_split(arena, *command, rest, &typed, &err));
            assert_ok(command_line_check(arena, &typed, &checked, &err));
        }
    }
}

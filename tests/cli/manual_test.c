#include "cli/command_line.h"
#include "tests/support/support.h"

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

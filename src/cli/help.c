#include "cli/help.h"

#include <string.h>

enum {
    HELP_WIDTH = 100,
    COMMAND_COLUMN = 12,
    FLAG_COLUMN = 28
};

/* Goes on from column `indent`. */
static void add_wrapped(Text *out, size_t indent, const char *text)
{
    Strings words = strings_split(out->arena, text_replace(out->arena, text, "\n", " "), ' ');
    size_t column = indent;
    for (size_t i = 0; i < words.count; i++) {
        size_t length = strlen(words.items[i]);
        if (i && column + 1 + length > HELP_WIDTH) {
            text_addf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (i) {
            text_add(out, " ");
            column++;
        }
        text_add(out, words.items[i]);
        column += length;
    }
    text_add(out, "\n");
}

static void add_entry(Text *out, size_t column, const char *term, const char *text)
{
    if (strlen(term) + 4 > column) {
        text_addf(out, "  %s\n%*s", term, (int)column, "");
    } else {
        text_addf(out, "  %-*s", (int)column - 2, term);
    }
    add_wrapped(out, column, text);
}

const char *help_overview(Arena *arena)
{
    Text out = {.arena = arena};
    text_add(&out, "batchproof checks that a dbt model keeps its rows when it moves to microbatch.\n\n"
                   "Usage: batchproof COMMAND [FLAGS]\n\nCommands:\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        add_entry(&out, COMMAND_COLUMN, (*command)->name, (*command)->summary);
    }
    text_add(&out,
             "\nStart with 'batchproof demo'. 'batchproof COMMAND --help' lists a command's flags, and\n'batchproof "
             "--version' prints the version.\n\nExit status: 0 passed, 1 failed, 2 could not check.\n");
    return text_string(&out);
}

const char *help_usage(Arena *arena, const Command *command)
{
    const char *operands = command->operands ? command->operands : "";
    return arena_printf(arena, "batchproof %s %s%s[FLAGS]", command->name, operands, *operands ? " " : "");
}

const char *help_flag_form(Arena *arena, const Flag *flag)
{
    Text form = {.arena = arena};
    if (flag->option->letter) {
        text_addf(&form, "-%c, ", flag->option->letter);
    }
    text_addf(&form, "--%s", flag->option->name);
    if (flag->placeholder) {
        text_addf(&form, " %s", flag->placeholder);
    }
    return text_string(&form);
}

const char *help_flag_text(Arena *arena, const Flag *flag)
{
    Text text = {.arena = arena};
    text_add(&text, flag->help);
    if (flag->option->choices) {
        text_addf(&text, " One of %s.", strings_join(arena, flag->option->choices(arena), ", "));
    }
    if (flag->repeats && flag->group && flag->option->type != TYPE_SELECTORS) {
        text_add(&text, " Repeats.");
    }
    return text_string(&text);
}

const char *help_group_title(OptionGroup group)
{
    switch (group) {
    case GROUP_PROJECT:
        return "Project";
    case GROUP_SELECTION:
        return "Selection";
    case GROUP_DATABASE:
        return "Database";
    case GROUP_REPORTS:
        return "Reports";
    case GROUP_REPLAY:
        return "Replay";
    case GROUP_COMPARISON:
        return "Comparison";
    case GROUP_GATE:
        return "Gate";
    }
    return "Flags";
}

const char *help_command(Arena *arena, const Command *command)
{
    Text out = {.arena = arena};
    text_addf(&out, "Usage: %s\n\n", help_usage(arena, command));
    add_wrapped(&out, 0, command->description);
    Strings examples = strings_split(arena, command->examples ? command->examples : "", '\n');
    if (examples.count) {
        text_addf(&out, "\nExamples:\n  %s\n", strings_join(arena, examples, "\n  "));
    }
    Flags flags = command_flags(arena, command);
    for (size_t i = 0; i < flags.count; i++) {
        const Flag *flag = &flags.items[i];
        if (i == 0 || flag->group != flags.items[i - 1].group) {
            text_addf(&out, "\n%s:\n", help_group_title(flag->group));
        }
        add_entry(&out, FLAG_COLUMN, help_flag_form(arena, flag), help_flag_text(arena, flag));
    }
    return text_string(&out);
}

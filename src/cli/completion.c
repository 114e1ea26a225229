#include "cli/command_line.h"
#include "cli/manual.h"

#include <string.h>

static const char *command_names(Arena *arena)
{
    Strings names = {0};
    for (const Command *const *command = COMMANDS; *command; command++) {
        LIST_PUSH(arena, &names, (*command)->name);
    }
    return strings_join(arena, names, " ");
}

static const char *choices_of(Arena *arena, const Option *option)
{
    return strings_join(arena, option->choices(arena), " ");
}

/* The first sentence, in a form that can stand between single quotes in zsh and fish. */
static const char *gist(Arena *arena, const char *help)
{
    const char *stop = strstr(help, ". ");
    char *sentence =
        arena_strndup(arena, help, stop ? (size_t)(stop - help) : strlen(help) - text_ends_with(help, "."));
    return text_replace(arena, sentence, "'", "'\\''");
}

static const char *bash_reply(Arena *arena, const Option *option)
{
    switch (option->type) {
    case TYPE_CHOICE:
        return arena_printf(arena, "COMPREPLY=($(compgen -W '%s' -- \"$word\")); ", choices_of(arena, option));
    case TYPE_DIRECTORY:
        return "compopt -o dirnames +o default; ";
    case TYPE_FILE:
        return "";
    default:
        return "compopt +o default; ";
    }
}

/* With its commands, since two options can share a name. */
static const char *bash_pattern(Arena *arena, OptionId id)
{
    Strings uses = {0};
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (command_takes(arena, *command, id)) {
            strings_addf(arena, &uses, "%s:--%s", (*command)->name, OPTIONS[id].name);
        }
    }
    return strings_join(arena, uses, "|");
}

const char *completion_bash(Arena *arena)
{
    Text out = {.arena = arena};
    text_addf(&out,
              "_batchproof() {\n"
              "    local word=$2 flags=\n"
              "    COMPREPLY=()\n"
              "    if ((COMP_CWORD == 1)); then\n"
              "        COMPREPLY=($(compgen -W '%s --help --version' -- \"$word\"))\n"
              "        return\n"
              "    fi\n"
              "    case ${COMP_WORDS[1]}:$3 in\n",
              command_names(arena));
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (OPTIONS[id].type != TYPE_SWITCH) {
            text_addf(&out, "    %s) %sreturn ;;\n", bash_pattern(arena, id), bash_reply(arena, &OPTIONS[id]));
        }
    }
    text_add(&out, "    esac\n    case ${COMP_WORDS[1]} in\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        Flags flags = command_flags(arena, *command);
        text_addf(&out, "    %s) flags='", (*command)->name);
        for (size_t i = 0; i < flags.count; i++) {
            text_addf(&out, "--%s ", flags.items[i].option->name);
        }
        text_add(&out, "--help' ;;\n");
    }
    text_add(&out, "    esac\n"
                   "    if [[ $word == -* ]]; then\n"
                   "        COMPREPLY=($(compgen -W \"$flags\" -- \"$word\"))\n"
                   "    fi\n"
                   "}\n"
                   "complete -o default -F _batchproof batchproof\n");
    return text_string(&out);
}

static const char *zsh_action(Arena *arena, const Option *option)
{
    switch (option->type) {
    case TYPE_CHOICE:
        return arena_printf(arena, "(%s)", choices_of(arena, option));
    case TYPE_DIRECTORY:
        return "_files -/";
    case TYPE_FILE:
        return "_files";
    default:
        return " ";
    }
}

static void add_zsh_flag(Text *out, const Flag *flag)
{
    Arena *arena = out->arena;
    const char *help = text_replace(arena, gist(arena, flag->help), "]", "\\]");
    text_addf(out, "            '%s--%s%s[%s]", flag->repeats ? "*" : "", flag->option->name,
              flag->placeholder ? "=" : "", help);
    if (flag->placeholder) {
        text_addf(out, ":%s:%s", flag->placeholder, zsh_action(arena, flag->option));
    }
    text_add(out, "' \\\n");
}

const char *completion_zsh(Arena *arena)
{
    Text out = {.arena = arena};
    text_add(&out, "#compdef batchproof\n\nif ((CURRENT == 2)); then\n    local -a subcommands=(\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        text_addf(&out, "        '%s:%s'\n", (*command)->name, gist(arena, (*command)->summary));
    }
    text_add(&out, "    )\n    _describe command subcommands\n    return\nfi\n\n"
                   "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        Flags flags = command_flags(arena, *command);
        text_addf(&out, "    %s)\n        _arguments \\\n", (*command)->name);
        for (size_t i = 0; i < flags.count; i++) {
            add_zsh_flag(&out, &flags.items[i]);
        }
        text_add(&out, "            '--help[List the flags]' '*:operand:_files'\n        ;;\n");
    }
    text_add(&out, "esac\n");
    return text_string(&out);
}

static const char *fish_values(Arena *arena, const Option *option)
{
    switch (option->type) {
    case TYPE_SWITCH:
        return "";
    case TYPE_CHOICE:
        return arena_printf(arena, " -x -a '%s'", choices_of(arena, option));
    case TYPE_DIRECTORY:
        return " -x -a '(__fish_complete_directories)'";
    case TYPE_FILE:
        return " -r";
    default:
        return " -x";
    }
}

const char *completion_fish(Arena *arena)
{
    Text out = {.arena = arena};
    text_add(&out, "complete -c batchproof -l help -d 'List the commands or flags'\n"
                   "complete -c batchproof -n __fish_use_subcommand -l version -d 'Print the version'\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        text_addf(&out, "complete -c batchproof -n __fish_use_subcommand -f -a %s -d '%s'\n", (*command)->name,
                  gist(arena, (*command)->summary));
        Flags flags = command_flags(arena, *command);
        for (size_t i = 0; i < flags.count; i++) {
            const Flag *flag = &flags.items[i];
            text_addf(&out, "complete -c batchproof -n '__fish_seen_subcommand_from %s' -l %s%s -d '%s'\n",
                      (*command)->name, flag->option->name, fish_values(arena, flag->option), gist(arena, flag->help));
        }
    }
    return text_string(&out);
}

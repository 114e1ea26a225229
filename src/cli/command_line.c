#include "cli/command_line.h"

#include "base/secret.h"

#include <string.h>

static const Flag *flag_of(Flags flags, OptionId id)
{
    for (size_t i = 0; i < flags.count; i++) {
        if (flags.items[i].id == id) {
            return &flags.items[i];
        }
    }
    return NULL;
}

Flags command_flags(Arena *arena, const Command *command)
{
    Flags flags = {0};
    for (const CommandOption *own = command->options; own && own->help; own++) {
        const Option *option = &OPTIONS[own->option];
        LIST_PUSH(arena, &flags,
                  (Flag){.id = own->option,
                         .option = option,
                         .repeats = option->repeats && option->type != TYPE_TIME,
                         .placeholder = own->placeholder ? own->placeholder : option->placeholder,
                         .help = own->help});
    }
    for (unsigned group = 1; group <= command->groups; group <<= 1) {
        for (OptionId id = 0; id < OPTION_COUNT; id++) {
            const Option *option = &OPTIONS[id];
            if ((option->group & group & command->groups) && !flag_of(flags, id)) {
                LIST_PUSH(arena, &flags,
                          (Flag){id, option, option->group, option->repeats, option->placeholder, option->help});
            }
        }
    }
    return flags;
}

bool command_takes(Arena *arena, const Command *command, OptionId option)
{
    return flag_of(command_flags(arena, command), option) != NULL;
}

/* A database URL has no use but after --db, and elsewhere an error would quote it. */
static const char *without_credentials(Arena *arena, const char *word)
{
    static const char *const SCHEMES[] = {"://", "odbc:", "adbc:", "duckdb:", "md:"};
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++) {
        const char *scheme = strstr(word, SCHEMES[i]);
        if (scheme && word + strcspn(word, " \t\n'\"({") > scheme) { /* else it is part of SQL or YAML */
            return secret_strip_url(arena, word);
        }
    }
    return word;
}

bool command_find(Arena *arena, const char *name, const Command **out, Error *err)
{
    Strings names = {0};
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (text_equal((*command)->name, name)) {
            *out = *command;
            return true;
        }
        LIST_PUSH(arena, &names, (*command)->name);
    }
    name = without_credentials(arena, name);
    if (name[0] == '-') {
        error_set(err, ERROR_INPUT, "the command must come before %.*s", (int)strcspn(name, "="), name);
    } else {
        error_set(err, ERROR_INPUT, "there is no command '%s'", name);
    }
    const char *nearest = strings_nearest(names, name);
    if (nearest) {
        error_hint(err, "Did you mean '%s'?", nearest);
    }
    return error_hint(err, "The commands are %s.", strings_join(arena, names, ", "));
}

typedef struct {
    Arena *arena;
    const Command *command;
    Flags flags;
    Strings words;
    size_t next;
} Splitter;

static bool point_to_help(const Splitter *splitter, Error *err)
{
    return error_hint(err, "See 'batchproof %s --help'.", splitter->command->name);
}

static bool find_flag(const Splitter *splitter, const char *name, const Flag **out, Error *err)
{
    Strings names = {0};
    for (size_t i = 0; i < splitter->flags.count; i++) {
        const Option *option = splitter->flags.items[i].option;
        strings_addf(splitter->arena, &names, "--%s", option->name);
        if (text_equal(name, names.items[i]) || (option->letter && name[1] == option->letter && !name[2])) {
            *out = &splitter->flags.items[i];
            return true;
        }
    }
    error_set(err, ERROR_INPUT, "%s has no flag %s", splitter->command->name,
              without_credentials(splitter->arena, name));
    const char *nearest = strings_nearest(names, name);
    if (nearest && strlen(name) > strlen("--ab")) {
        error_hint(err, "Did you mean %s?", nearest);
    }
    return point_to_help(splitter, err);
}

static bool next_starts_with(const Splitter *splitter, const char *prefix)
{
    return text_starts_with(splitter->words.items[splitter->next], prefix);
}

static bool take_flag(Splitter *splitter, const char *word, Arguments *typed, Error *err)
{
    const char *equals = word + strcspn(word, "=");
    const char *name = arena_strndup(splitter->arena, word, (size_t)(equals - word));
    const Flag *flag = NULL;
    if (!find_flag(splitter, name, &flag, err)) {
        return false;
    }
    Strings *values = &typed->values[flag->id];
    const char *value = *equals ? equals + 1 : "";
    if (flag->option->type == TYPE_SWITCH) {
        if (*equals) {
            error_set(err, ERROR_INPUT, "%s takes no value", name);
            return point_to_help(splitter, err);
        }
    } else if (values->count && !flag->repeats) {
        error_set(err, ERROR_INPUT, "%s is given twice, and takes one value", name);
        return point_to_help(splitter, err);
    } else if (!*equals) {
        if (splitter->next == splitter->words.count || next_starts_with(splitter, "--")) {
            error_set(err, ERROR_INPUT, "%s needs a value: %s %s", name, name, flag->placeholder);
            return point_to_help(splitter, err);
        }
        value = splitter->words.items[splitter->next++];
    }
    LIST_PUSH(splitter->arena, values, flag->id == OPTION_DB ? value : without_credentials(splitter->arena, value));
    while (flag->option->type == TYPE_SELECTORS && splitter->next < splitter->words.count &&
           !next_starts_with(splitter, "-")) {
        LIST_PUSH(splitter->arena, values,
                  without_credentials(splitter->arena, splitter->words.items[splitter->next++]));
    }
    return true;
}

static bool check_operands(const Splitter *splitter, const Arguments *typed, Error *err)
{
    const Command *command = splitter->command;
    Strings operands = typed->operands;
    bool replaced =
        command->state_replaces_operands && (option_given(typed, OPTION_STATE) || option_given(typed, OPTION_SELECT) ||
                                             option_given(typed, OPTION_SELECTOR));
    if (operands.count < command->fewest_operands && !replaced) {
        error_set(err, ERROR_INPUT, "%s needs %s", command->name, command->operands);
        return point_to_help(splitter, err);
    }
    if (operands.count > command->most_operands) {
        error_set(err, ERROR_INPUT, "%s did not expect '%s'", command->name, operands.items[command->most_operands]);
        return error_hint(err, "Quote a value that holds spaces, and see 'batchproof %s --help'.", command->name);
    }
    return true;
}

bool command_line_split(Arena *arena, const Command *command, Strings words, Arguments *typed, Error *err)
{
    Splitter splitter = {.arena = arena, .command = command, .flags = command_flags(arena, command), .words = words};
    *typed = (Arguments){0};
    bool flags_ended = false;
    while (splitter.next < words.count) {
        const char *word = words.items[splitter.next++];
        if (flags_ended || word[0] != '-' || !word[1]) {
            LIST_PUSH(arena, &typed->operands, without_credentials(arena, word));
        } else if (text_equal(word, "--")) {
            flags_ended = true;
        } else if (!take_flag(&splitter, word, typed, err)) {
            return false;
        }
    }
    return check_operands(&splitter, typed, err);
}

/* The commands know only --select. */
static bool select_by_selector(Arena *arena, Arguments *arguments, Error *err)
{
    if (option_given(arguments, OPTION_SELECT) || option_given(arguments, OPTION_EXCLUDE)) {
        error_set(err, ERROR_INPUT, "--selector cannot be combined with --select or --exclude, which dbt would ignore");
        return error_hint(err, "To combine them, write --select selector:NAME.");
    }
    return option_add(arena, arguments, OPTION_SELECT, selector_term(arena, option_text(arguments, OPTION_SELECTOR)),
                      err);
}

bool command_line_check(Arena *arena, const Arguments *typed, Arguments *out, Error *err)
{
    *out = (Arguments){.operands = typed->operands};
    bool ok = true;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        for (size_t i = 0; i < typed->values[id].count; i++) {
            Error later;
            ok = option_add(arena, out, id, typed->values[id].items[i], ok ? err : &later) && ok;
        }
    }
    return ok && (!option_given(out, OPTION_SELECTOR) || select_by_selector(arena, out, err));
}

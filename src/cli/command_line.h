/* From the words of a command line to a command and its arguments. */
#ifndef CLI_COMMAND_LINE_H
#define CLI_COMMAND_LINE_H

#include "cli/command.h"

/* An option as one command takes it. */
typedef struct {
    OptionId id;
    const Option *option;
    OptionGroup group; /* 0 for the command's own */
    bool repeats;
    const char *placeholder; /* NULL for a switch */
    const char *help;
} Flag;
typedef LIST(Flag) Flags;

/* The command's own, then group by group. */
Flags command_flags(Arena *arena, const Command *command);
bool command_takes(Arena *arena, const Command *command, OptionId option);

MUST_CHECK bool command_find(Arena *arena, const char *name, const Command **out, Error *err);
/* Sorts the words after the command's name into operands and the values of flags, which it does not check yet. */
MUST_CHECK bool command_line_split(Arena *arena, const Command *command, Strings words, Arguments *typed, Error *err);
/* Checks them. After a failure *out still holds each sound value, so that the error can reach the reports. */
MUST_CHECK bool command_line_check(Arena *arena, const Arguments *typed, Arguments *out, Error *err);

#endif

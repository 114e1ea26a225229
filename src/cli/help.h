/* What the command and option tables say of themselves. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command_line.h"

const char *help_overview(Arena *arena);
const char *help_command(Arena *arena, const Command *command);

/* "batchproof compare LEGACY MICROBATCH [FLAGS]" */
const char *help_usage(Arena *arena, const Command *command);
/* "-s, --select SELECTOR..." */
const char *help_flag_form(Arena *arena, const Flag *flag);
/* Its help, with its choices and whether it repeats. */
const char *help_flag_text(Arena *arena, const Flag *flag);
const char *help_group_title(OptionGroup group);

#endif

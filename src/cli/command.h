/* A command, and what the command line gives it. Each is defined in a file of its own and listed in commands.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "adapters/warehouses/warehouse.h"
#include "cli/file_changes.h"
#include "cli/options.h"
#include "dbt/project.h"
#include "verdict/record.h"

typedef struct {
    Arena *arena;
    const struct Command *command; /* NULL until one is chosen */
    Arguments arguments;
    Report report;          /* written in every format asked for once the command returns, also after an error */
    const Project *project; /* the last that a workspace has loaded; or NULL */
    FileSwap *swap;         /* files that the command has replaced, and that go back unless it ends well; or NULL */
    bool left_some;         /* a command that prints itself did only a part of what was asked, and exits 1 */
} Invocation;

/* A flag that a command takes outside its groups, or with another meaning. A time is then given only once. */
typedef struct {
    OptionId option;
    const char *help;        /* what it means here */
    const char *placeholder; /* or NULL for the table's */
} CommandOption;

typedef struct Command {
    const char *name;
    const char *operands; /* "LEGACY MICROBATCH" */
    size_t fewest_operands;
    size_t most_operands;
    bool state_replaces_operands; /* with --state or --select, the command judges its operands itself */
    const char *summary;          /* one line */
    const char *description;      /* a paragraph */
    const char *examples;         /* one command a line */
    unsigned groups;
    const CommandOption *options; /* ended by a NULL help; or NULL */
    /* The command prints its own result through cli/output.h, and exits 0, 2 or as `left_some` says. Otherwise the
     * report is printed and gives the status. */
    bool prints_itself;
    bool prints_diff; /* to standard output, unless --diff or a report says otherwise */
    /* A failure becomes the report's error. */
    bool (*run)(Invocation *invocation, Error *err);
} Command;

extern const Command DEMO_COMMAND;
extern const Command DEBUG_COMMAND;
extern const Command AUDIT_COMMAND;
extern const Command CONVERT_COMMAND;
extern const Command MIGRATE_COMMAND;
extern const Command REPLAY_COMMAND;
extern const Command DRILL_COMMAND;
extern const Command COMPARE_COMMAND;
extern const Command VERIFY_COMMAND;
extern const Command VOLUME_COMMAND;
extern const Command CHECK_COMMAND;
extern const Command RENDER_COMMAND;
extern const Command CLEAN_COMMAND;
extern const Command GENERATE_COMMAND;

/* In the order of --help, and ended by NULL. */
extern const Command *const COMMANDS[];

#endif

/* A command, and what the command line gives it. Each is defined in a file of its own and listed in commands.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/options.h"
#include "dbt/project.h"
#include "dbt/warehouse.h"
#include "reports/report.h"

typedef struct {
    Arena *arena;
    Arguments arguments;
    Report report; /* written in every format asked for once the command returns, also after an error */
} Invocation;

/* Flags come in groups, which --help shows under a heading each. */
typedef enum {
    GROUP_PROJECT = 1 << 0,    /* --project-dir, --manifest, --vars, --profiles-dir, --profile, --target */
    GROUP_SELECTION = 1 << 1,  /* --select, --exclude */
    GROUP_DATABASE = 1 << 2,   /* --db, --dialect, --timeout */
    GROUP_REPORTS = 1 << 3,    /* --json, --html, --markdown, --junit */
    GROUP_REPLAY = 1 << 4,     /* --state, --defer, --warehouse, and from --at to --no-diagnose */
    GROUP_COMPARISON = 1 << 5, /* from --key to --exact */
    GROUP_GATE = 1 << 6,       /* --accept, --max-diff, --fail-on, --baseline */
} OptionGroup;

/* A flag that a command takes outside its groups, or with another meaning. */
typedef struct {
    OptionId option;
    const char *help;        /* what it means here */
    const char *placeholder; /* or NULL for the table's */
} CommandOption;

typedef struct {
    const char *name;
    const char *operands; /* "LEGACY MICROBATCH" */
    size_t fewest_operands;
    size_t most_operands;
    const char *summary;     /* one line */
    const char *description; /* a paragraph */
    const char *examples;    /* one command a line */
    unsigned groups;
    const CommandOption *options; /* ended by a NULL help; or NULL */
    /* The command prints its own result, and exits 0 or 2. Otherwise the report is printed and gives the status. */
    bool prints_itself;
    /* A failure becomes the report's error. */
    bool (*run)(Invocation *invocation, Error *err);
} Command;

#endif

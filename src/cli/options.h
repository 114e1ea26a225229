/* Every flag, in one table that drives parsing, --help, the man page and the completions. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/instant.h"
#include "base/text.h"

typedef enum {
    OPTION_PROJECT_DIR,
    OPTION_MANIFEST,
    OPTION_VARS,
    OPTION_PROFILES_DIR,
    OPTION_PROFILE,
    OPTION_TARGET,
    OPTION_DBT_VERSION,
    OPTION_SELECT,
    OPTION_EXCLUDE,
    OPTION_SELECTOR,
    OPTION_STATE,
    OPTION_DEFER,
    OPTION_DB,
    OPTION_DIALECT,
    OPTION_WAREHOUSE,
    OPTION_TIMEOUT,
    OPTION_JSON,
    OPTION_HTML,
    OPTION_MARKDOWN,
    OPTION_JUNIT,
    OPTION_VERBOSE,
    OPTION_AT,
    OPTION_FROM,
    OPTION_TO,
    OPTION_EVERY,
    OPTION_SCHEDULE,
    OPTION_CUTOVER,
    OPTION_LOADED_AT,
    OPTION_REMOVED_AT,
    OPTION_IN_PLACE,
    OPTION_ASSUME_ON_TIME,
    OPTION_HISTORY,
    OPTION_SCRATCH_SCHEMA,
    OPTION_KEEP,
    OPTION_DRY_RUN,
    OPTION_MAX_STATEMENTS,
    OPTION_MAX_BYTES,
    OPTION_NO_DIAGNOSE,
    OPTION_NO_SHORTCUTS,
    OPTION_EVENT_TIME,
    OPTION_KEY,
    OPTION_IGNORE_COLUMN,
    OPTION_TOLERANCE,
    OPTION_WHERE,
    OPTION_SAMPLES,
    OPTION_EXACT,
    OPTION_ACCEPT,
    OPTION_MAX_DIFF,
    OPTION_FAIL_ON,
    OPTION_BASELINE,
    OPTION_ONLY,
    OPTION_THREADS,
    OPTION_SUM,
    OPTION_PERIOD,
    OPTION_BATCH_PERIOD, /* also --period, with the sizes that a batch can have */
    OPTION_TIMEZONE,
    OPTION_SENSITIVITY,
    OPTION_BY,
    OPTION_DELAY,
    OPTION_RENAME,
    OPTION_REPAIR,
    OPTION_DROP_DELETED,
    OPTION_RUN_RESULTS,
    OPTION_OUT,
    OPTION_WRITE,
    OPTION_INCREMENTAL,
    OPTION_KEPT,
    OPTION_BEGIN,
    OPTION_LOOKBACK,
    OPTION_DIFF,
    OPTION_RUNBOOK,
    OPTION_COUNT,
} OptionId;

/* Flags come in groups, which --help shows under a heading each. */
typedef enum {
    GROUP_PROJECT = 1 << 0,    /* from --project-dir to --dbt-version */
    GROUP_SELECTION = 1 << 1,  /* --select, --exclude, --selector */
    GROUP_DATABASE = 1 << 2,   /* --db, --dialect, --timeout */
    GROUP_REPORTS = 1 << 3,    /* --json, --html, --markdown, --junit, --verbose */
    GROUP_REPLAY = 1 << 4,     /* --state, --defer, --warehouse, and from --at to --no-diagnose */
    GROUP_COMPARISON = 1 << 5, /* from --key to --exact */
    GROUP_GATE = 1 << 6,       /* --accept, --max-diff, --fail-on, --baseline */
} OptionGroup;

typedef enum {
    TYPE_SWITCH,
    TYPE_TEXT,
    TYPE_FILE,
    TYPE_DIRECTORY,
    TYPE_SELECTORS, /* as in dbt, the flag takes every word up to the next flag */
    TYPE_CHOICE,    /* letter case is free, and the value is stored in lower case */
    TYPE_INTEGER,
    TYPE_POSITIVE, /* a real number */
    TYPE_TIME,
    TYPE_DURATION,
    TYPE_BYTES,
} OptionType;

typedef struct {
    const char *name;
    char letter; /* dbt's short form, or 0 */
    OptionType type;
    bool repeats;
    OptionGroup group; /* or 0 where each command that takes it describes it */
    const char *placeholder;
    const char *help;
    Strings (*choices)(Arena *arena);
    int64_t least; /* of an integer */
    int64_t most;
} Option;

extern const Option OPTIONS[OPTION_COUNT];

/* A command line, parsed. Each value has been checked against its option's type, so reading it cannot fail. */
typedef struct {
    Strings operands;
    Strings values[OPTION_COUNT]; /* in the order given; a switch has one empty value */
} Arguments;

bool option_given(const Arguments *arguments, OptionId option);
/* NULL where it was not given. */
const char *option_text(const Arguments *arguments, OptionId option);
int64_t option_integer(const Arguments *arguments, OptionId option, int64_t fallback);
double option_real(const Arguments *arguments, OptionId option, double fallback);
/* NO_INSTANT where there is no value of that index. */
Instant option_time(const Arguments *arguments, OptionId option, size_t index);
/* These two are 0 where it was not given. */
int64_t option_duration(const Arguments *arguments, OptionId option);
int64_t option_bytes(const Arguments *arguments, OptionId option);

/* Adds a value as if it had been typed, with the same checks. */
MUST_CHECK bool option_add(Arena *arena, Arguments *arguments, OptionId option, const char *value, Error *err);
/* Without its leading dashes. */
const char *option_name(OptionId option);

#endif

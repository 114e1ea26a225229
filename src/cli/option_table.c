#include "adapters/dialect.h"
#include "adapters/warehouses/warehouse.h"
#include "checks/drills/drills.h"
#include "cli/options.h"
#include "dbt/config.h"

static Strings failing_severities(Arena *arena)
{
    return strings_split(arena, "error,warning", ',');
}

static Strings volume_periods(Arena *arena)
{
    return strings_split(arena, "hour,day,week,month", ',');
}

static Strings batch_periods(Arena *arena)
{
    return strings_split(arena, "hour,day,month", ',');
}

/* clang-format off */
const Option OPTIONS[OPTION_COUNT] = {
    [OPTION_PROJECT_DIR] = {.name = "project-dir", .type = TYPE_DIRECTORY, .placeholder = "DIR", .group = GROUP_PROJECT,
        .help = "The dbt project. Default: DBT_PROJECT_DIR, else the nearest dbt_project.yml from here upwards."},
    [OPTION_MANIFEST] = {.name = "manifest", .type = TYPE_FILE, .placeholder = "FILE", .group = GROUP_PROJECT,
        .help = "Read this manifest.json in place of the model files."},
    [OPTION_VARS] = {.name = "vars", .type = TYPE_TEXT, .placeholder = "YAML", .group = GROUP_PROJECT,
        .help = "Project variables, as in dbt. A value may hold Jinja, which is rendered for each run."},
    [OPTION_PROFILES_DIR] = {.name = "profiles-dir", .type = TYPE_DIRECTORY, .placeholder = "DIR",
        .group = GROUP_PROJECT, .help = "Where profiles.yml is. Default: found as dbt finds it."},
    [OPTION_PROFILE] = {.name = "profile", .type = TYPE_TEXT, .placeholder = "NAME", .group = GROUP_PROJECT,
        .help = "The profile, in place of the project's own."},
    [OPTION_TARGET] = {.name = "target", .letter = 't', .type = TYPE_TEXT, .placeholder = "NAME",
        .group = GROUP_PROJECT, .help = "The profile's target, in place of its default."},
    [OPTION_DBT_VERSION] = {.name = "dbt-version", .type = TYPE_TEXT, .placeholder = "VERSION", .group = GROUP_PROJECT,
        .help = "The dbt that runs the project, such as 1.11 or 2. Default: that of --manifest, else 1.12."},

    [OPTION_SELECT] = {.name = "select", .letter = 's', .type = TYPE_SELECTORS, .placeholder = "SELECTOR...",
        .repeats = true, .group = GROUP_SELECTION,
        .help = "Only these models: names, paths, tag:NAME, wildcards and +, as in dbt."},
    [OPTION_EXCLUDE] = {.name = "exclude", .type = TYPE_SELECTORS, .placeholder = "SELECTOR...", .repeats = true,
        .group = GROUP_SELECTION, .help = "Leave these models out."},
    [OPTION_SELECTOR] = {.name = "selector", .type = TYPE_TEXT, .placeholder = "NAME", .group = GROUP_SELECTION,
        .help = "Only the models of this selector of selectors.yml."},

    [OPTION_DB] = {.name = "db", .type = TYPE_TEXT, .placeholder = "URL", .group = GROUP_DATABASE,
        .help = "postgresql://..., sqlite:PATH, duckdb:PATH, adbc:... or odbc:.... Default: BATCHPROOF_DB, else "
                "the dbt profile where the command needs a database."},
    [OPTION_DIALECT] = {.name = "dialect", .type = TYPE_CHOICE, .choices = dialect_names, .placeholder = "NAME",
        .group = GROUP_DATABASE, .help = "The SQL that the database speaks. Default: detected."},
    [OPTION_TIMEOUT] = {.name = "timeout", .type = TYPE_DURATION, .placeholder = "DURATION", .group = GROUP_DATABASE,
        .help = "Cancel any statement that takes longer, such as 90s or 10m."},

    [OPTION_JSON] = {.name = "json", .type = TYPE_FILE, .placeholder = "FILE", .group = GROUP_REPORTS,
        .help = "Write the report as JSON. For any format, - is standard output."},
    [OPTION_HTML] = {.name = "html", .type = TYPE_FILE, .placeholder = "FILE", .group = GROUP_REPORTS,
        .help = "Write it as one HTML page, with charts and evidence."},
    [OPTION_MARKDOWN] = {.name = "markdown", .type = TYPE_FILE, .placeholder = "FILE", .group = GROUP_REPORTS,
        .help = "Write it as Markdown that fits a pull-request comment."},
    [OPTION_JUNIT] = {.name = "junit", .type = TYPE_FILE, .placeholder = "FILE", .group = GROUP_REPORTS,
        .help = "Write it as JUnit XML, with a test case for each model."},
    [OPTION_VERBOSE] = {.name = "verbose", .type = TYPE_SWITCH, .group = GROUP_REPORTS,
        .help = "Print each of several models in full, and not only what is at fault."},

    [OPTION_STATE] = {.name = "state", .type = TYPE_FILE, .placeholder = "DIR", .group = GROUP_REPLAY,
        .help = "The old version of the project: a checkout, a manifest.json, or a folder that holds one."},
    [OPTION_DEFER] = {.name = "defer", .group = GROUP_REPLAY,
        .help = "Read the parent tables that the target lacks from where --state has them."},
    [OPTION_WAREHOUSE] = {.name = "warehouse", .type = TYPE_CHOICE, .choices = warehouse_names, .placeholder = "NAME",
        .group = GROUP_REPLAY,
        .help = "The warehouse whose dbt adapter to imitate. Default: the connected one; on SQLite, snowflake."},
    [OPTION_AT] = {.name = "at", .type = TYPE_TIME, .placeholder = "TIME", .repeats = true, .group = GROUP_REPLAY,
        .help = "The time of a run, in UTC unless it has an offset. The first run builds both tables. Default: daily or "
                "hourly runs over the newest rows and those that came latest, at several times of day."},
    [OPTION_FROM] = {.name = "from", .type = TYPE_TIME, .placeholder = "TIME", .group = GROUP_REPLAY,
        .help = "The first run of a regular schedule."},
    [OPTION_TO] = {.name = "to", .type = TYPE_TIME, .placeholder = "TIME", .group = GROUP_REPLAY,
        .help = "The end of that schedule."},
    [OPTION_EVERY] = {.name = "every", .type = TYPE_DURATION, .placeholder = "DURATION", .group = GROUP_REPLAY,
        .help = "The time between its runs, such as 6h or 1d. Default: one batch."},
    [OPTION_SCHEDULE] = {.name = "schedule", .type = TYPE_TEXT, .placeholder = "CRON", .group = GROUP_REPLAY,
        .help = "When the job really runs, such as '0 6 * * *'. Without it, a pass must hold at any time of day."},
    [OPTION_CUTOVER] = {.name = "cutover", .type = TYPE_TIME, .placeholder = "TIME", .group = GROUP_REPLAY,
        .help = "Only the old model runs before TIME; then the new one takes over a copy of its table."},
    [OPTION_LOADED_AT] = {.name = "loaded-at", .type = TYPE_TEXT, .placeholder = "REL=COLUMN", .repeats = true,
        .group = GROUP_REPLAY, .help = "When the rows of an input arrived. Default: the source's loaded_at_field."},
    [OPTION_REMOVED_AT] = {.name = "removed-at", .type = TYPE_TEXT, .placeholder = "REL=COLUMN", .repeats = true,
        .group = GROUP_REPLAY, .help = "When the rows of an input were deleted or replaced."},
    [OPTION_IN_PLACE] = {.name = "in-place", .type = TYPE_SELECTORS, .placeholder = "SELECTOR...", .repeats = true,
        .group = GROUP_REPLAY, .help = "Read the built tables of these unchanged parents instead of replaying them."},
    [OPTION_ASSUME_ON_TIME] = {.name = "assume-on-time", .group = GROUP_REPLAY,
        .help = "Assume that rows without a load time arrived at their event time. This hides late rows."},
    [OPTION_HISTORY] = {.name = "history", .type = TYPE_DURATION, .placeholder = "DURATION", .group = GROUP_REPLAY,
        .help = "Read only this much of the main input's history before the first run, such as 30d."},
    [OPTION_SCRATCH_SCHEMA] = {.name = "scratch-schema", .type = TYPE_TEXT, .placeholder = "NAME",
        .group = GROUP_REPLAY, .help = "The schema in which the replay builds its tables. It may exist already. Default: a new schema."},
    [OPTION_KEEP] = {.name = "keep", .group = GROUP_REPLAY,
        .help = "Leave the tables that were built, and name them in the report."},
    [OPTION_DRY_RUN] = {.name = "dry-run", .group = GROUP_REPLAY,
        .help = "Print the plan, its cost and its statements, and build nothing."},
    [OPTION_MAX_STATEMENTS] = {.name = "max-statements", .type = TYPE_INTEGER, .least = 1, .most = 1000000000,
        .placeholder = "N", .group = GROUP_REPLAY,
        .help = "Refuse a replay that needs more statements, and stop its search for causes there. Default: 5000 on a "
                "warehouse that bills by use."},
    [OPTION_MAX_BYTES] = {.name = "max-bytes", .type = TYPE_BYTES, .placeholder = "SIZE", .group = GROUP_REPLAY,
        .help = "The most data that a replay may read, by the database's estimate, such as 500GB. Default: 10TB on BigQuery."},
    [OPTION_NO_DIAGNOSE] = {.name = "no-diagnose", .group = GROUP_REPLAY,
        .help = "Skip the experiments that name causes and prove fixes."},
    [OPTION_NO_SHORTCUTS] = {.name = "no-shortcuts", .group = GROUP_REPLAY,
        .help = "Send each batch alone, as dbt does. It builds the same tables with many more statements."},

    [OPTION_EVENT_TIME] = {.name = "event-time", .type = TYPE_TEXT, .placeholder = "COLUMN"},
    [OPTION_KEY] = {.name = "key", .type = TYPE_TEXT, .placeholder = "COLUMNS", .repeats = true,
        .group = GROUP_COMPARISON, .help = "Pair rows by these comma-separated columns, to show what changed."},
    [OPTION_IGNORE_COLUMN] = {.name = "ignore-column", .type = TYPE_TEXT, .placeholder = "COLUMNS", .repeats = true,
        .group = GROUP_COMPARISON, .help = "Leave these columns out of the comparison."},
    [OPTION_TOLERANCE] = {.name = "tolerance", .type = TYPE_TEXT, .placeholder = "COLUMN=X", .repeats = true,
        .group = GROUP_COMPARISON, .help = "Let a column differ by up to X: a number, a share such as 0.1%, or for times a duration such as 2s."},
    [OPTION_WHERE] = {.name = "where", .type = TYPE_TEXT, .placeholder = "SQL", .group = GROUP_COMPARISON,
        .help = "Compare only the rows that meet this condition."},
    [OPTION_SAMPLES] = {.name = "samples", .type = TYPE_INTEGER, .most = 1000, .placeholder = "N",
        .group = GROUP_COMPARISON,
        .help = "Show up to N differing rows; 0 keeps all row values out of reports. Default: 10."},
    [OPTION_EXACT] = {.name = "exact", .group = GROUP_COMPARISON,
        .help = "Use no row hash: slower, with no chance of a collision."},

    [OPTION_ACCEPT] = {.name = "accept", .type = TYPE_TEXT, .placeholder = "CODE", .repeats = true,
        .group = GROUP_GATE, .help = "Let findings of this code through. The report still shows them."},
    [OPTION_MAX_DIFF] = {.name = "max-diff", .type = TYPE_TEXT, .placeholder = "N|N%", .group = GROUP_GATE,
        .help = "Let up to this many differing rows, or this share of the rows, through."},
    [OPTION_FAIL_ON] = {.name = "fail-on", .type = TYPE_CHOICE, .choices = failing_severities,
        .placeholder = "SEVERITY", .group = GROUP_GATE, .help = "The lowest severity that fails the check. Default: error."},
    [OPTION_BASELINE] = {.name = "baseline", .type = TYPE_FILE, .placeholder = "REPORT.json", .group = GROUP_GATE,
        .help = "Fail only on findings that are new or worse since this report."},

    [OPTION_ONLY] = {.name = "only", .type = TYPE_CHOICE, .choices = drill_names, .placeholder = "NAME", .repeats = true},
    [OPTION_THREADS] = {.name = "threads", .type = TYPE_INTEGER, .least = 1, .most = 256, .placeholder = "N"},
    [OPTION_SUM] = {.name = "sum", .type = TYPE_TEXT, .placeholder = "COLUMN"},
    [OPTION_PERIOD] = {.name = "period", .type = TYPE_CHOICE, .choices = volume_periods, .placeholder = "PERIOD"},
    [OPTION_BATCH_PERIOD] = {.name = "period", .type = TYPE_CHOICE, .choices = batch_periods, .placeholder = "PERIOD"},
    [OPTION_TIMEZONE] = {.name = "timezone", .type = TYPE_TEXT, .placeholder = "ZONE"},
    [OPTION_SENSITIVITY] = {.name = "sensitivity", .type = TYPE_POSITIVE, .placeholder = "X"},
    [OPTION_BY] = {.name = "by", .type = TYPE_TEXT, .placeholder = "COLUMNS", .repeats = true},
    [OPTION_DELAY] = {.name = "delay", .type = TYPE_DURATION, .placeholder = "DURATION"},
    [OPTION_RENAME] = {.name = "rename", .type = TYPE_TEXT, .placeholder = "OLD=NEW", .repeats = true},
    [OPTION_REPAIR] = {.name = "repair", .type = TYPE_FILE, .placeholder = "FILE"},
    [OPTION_DROP_DELETED] = {.name = "drop-deleted"},
    [OPTION_RUN_RESULTS] = {.name = "run-results", .type = TYPE_FILE, .placeholder = "FILE"},
    [OPTION_OUT] = {.name = "out", .type = TYPE_DIRECTORY, .placeholder = "DIR"},
    [OPTION_WRITE] = {.name = "write"},
    [OPTION_INCREMENTAL] = {.name = "incremental"},
    [OPTION_KEPT] = {.name = "kept"},
    [OPTION_BEGIN] = {.name = "begin", .type = TYPE_TIME, .placeholder = "TIME"},
    [OPTION_LOOKBACK] = {.name = "lookback", .type = TYPE_INTEGER, .placeholder = "N", .least = 0, .most = CONFIG_LOOKBACK_LIMIT},
    [OPTION_DIFF] = {.name = "diff", .type = TYPE_FILE, .placeholder = "FILE"},
    [OPTION_RUNBOOK] = {.name = "runbook", .type = TYPE_FILE, .placeholder = "FILE"},
};
/* clang-format on */

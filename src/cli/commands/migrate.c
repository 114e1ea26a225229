#include "cli/comparison_flags.h"
#include "cli/conversion_request.h"
#include "cli/gate_flags.h"
#include "cli/migration/migration.h"
#include "dbt/config.h"
#include "dbt/reach.h"
#include "model/reading.h"

static bool add_movers(Migration *migration, Nodes models, Error *err)
{
    Arena *arena = migration->arena;
    Strings *notes = &migration->invocation->report.notes;
    int64_t done = 0;
    int64_t unparsed = 0;
    for (size_t i = 0; i < models.count; i++) {
        const Node *model = models.items[i];
        Mover mover = {0};
        if (node_is_microbatch(model)) {
            done++;
        } else if (!node_is_incremental(model)) {
            unparsed += audit_applies(model) && model->problem;
        } else if (conversion_candidate(migration->invocation, migration->workspace.project, model, &mover.candidate,
                                        err)) {
            mover.chosen = mover.candidate.config;
            LIST_PUSH(arena, &migration->movers, mover);
        } else {
            return false;
        }
    }
    if (done) {
        strings_addf(arena, notes, "Left alone: %s on microbatch already.", text_count(arena, done, "model"));
    }
    if (unparsed) {
        strings_addf(arena, notes, "Left out: %s that could not be parsed. `batchproof audit` says why.",
                     text_count(arena, unparsed, "model"));
    }
    if (migration->movers.count || done) {
        return true;
    }
    error_set(err, ERROR_INPUT, "there is nothing to migrate: no incremental model among %s",
              text_count(arena, (int64_t)models.count, "model"));
    return error_hint(err, "`batchproof audit` lists the incremental models.");
}

/* Before any work, so that a mistake in them costs nothing. */
static bool check_flags(Migration *migration, Error *err)
{
    const Arguments *arguments = &migration->invocation->arguments;
    CompareOptions comparison;
    const Cron *schedule = NULL;
    if (option_given(arguments, OPTION_WRITE) && option_given(arguments, OPTION_DRY_RUN)) {
        error_set(err, ERROR_INPUT, "--dry-run proves nothing, so --write has nothing to apply");
        return error_hint(err, "Leave one of them out.");
    }
    if (option_given(arguments, OPTION_DEFER) && !option_given(arguments, OPTION_STATE)) {
        error_set(err, ERROR_INPUT, "--defer needs --state");
        return error_hint(err, "Give --state the manifest.json of the environment that has the parent tables.");
    }
    return gate_read(migration->arena, arguments, &migration->gate, err) &&
           comparison_flags_read(migration->arena, arguments, &comparison, err) &&
           replay_job_schedule(migration->arena, arguments, &schedule, err);
}

static bool run(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    const WorkspaceNeeds needs = {.database = NEED_ALWAYS, .project = NEED_ALWAYS};
    Migration migration = {invocation, .arena = arena};
    const Project *state = NULL;
    Nodes models = {0};
    MigrationRecord *record = invocation->report.migration = ARENA_NEW(arena, MigrationRecord);
    record->diff = "";
    if (!check_flags(&migration, err) || !workspace_open(invocation, &needs, &migration.workspace, err) ||
        (option_given(arguments, OPTION_STATE) &&
         !project_load_state(arena, migration.workspace.project, option_text(arguments, OPTION_STATE), &state, err)) ||
        !conversion_selection(invocation, migration.workspace.project, state, &models, err) ||
        !add_movers(&migration, models, err)) {
        return false;
    }
    migration.deferred = option_given(arguments, OPTION_DEFER) ? state : NULL;
    bool complete = migration_run(&migration, err);
    migration_record(&migration, complete);
    if (!complete || !option_given(arguments, OPTION_WRITE) || !migration.changes.count) {
        return complete;
    }
    record->written = file_swap_make(arena, migration.changes, &invocation->swap, err);
    return record->written;
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_WRITE, "Apply the diff to the project's files.", NULL},
    {OPTION_DIFF, "Write the diff to this file. Default: standard output, with the summary on standard error.", NULL},
    {OPTION_RUNBOOK, "Write the runbook as Markdown. batchproof never runs it.", NULL},
    {OPTION_EVENT_TIME, "The models' event time, where nothing in the project says which column that is.", NULL},
    {OPTION_BEGIN, "Where their history starts. Default: the oldest row.", NULL},
    {OPTION_LOOKBACK,
     "The lookback to try first; a proven fix may raise it. Default: as far as the old filter reached.", NULL},
    {OPTION_TIMEZONE, "The time zone of --schedule. Default: UTC.", NULL},
    {OPTION_THREADS, "Replay this many unrelated models at once. Default: the profile's threads, else 1.", NULL},
    {OPTION_STATE, "Another version of the project, for state: selectors and --defer.", NULL},
    {OPTION_DRY_RUN, "Print the diff and the cost of the first round of replays, and build nothing.", NULL},
    {OPTION_KEEP, "Leave the tables of each model's last replay, and name them in the report.", NULL},
    {OPTION_MAX_STATEMENTS,
     "The most statements for the whole command. Default: 5000 for each replay, on a warehouse that bills by use.",
     NULL},
    {OPTION_MAX_BYTES, "The most data that it may read, by the database's estimate. Default: 10TB on BigQuery.", NULL},
    {0},
};

const Command MIGRATE_COMMAND = {
    .name = "migrate",
    .operands = "[MODEL...]",
    .most_operands = SIZE_MAX,
    .summary = "Move models to microbatch, with the proof, one diff and a runbook",
    .description = "Converts the selected old-style models, parents first, and replays them with every incremental "
                   "model downstream. It applies each proven fix and replays again. A model that still fails stays as "
                   "it is, and the report says why. It ends with one diff, and a runbook for the cutover, its check "
                   "and the way back. Without a model or a selector it takes the whole project.",
    .examples = "batchproof migrate --html report.html --diff migration.diff\n"
                "batchproof migrate --select stg_events+ --schedule '0 6 * * *' --write --runbook runbook.md",
    .groups =
        GROUP_PROJECT | GROUP_SELECTION | GROUP_DATABASE | GROUP_REPLAY | GROUP_COMPARISON | GROUP_GATE | GROUP_REPORTS,
    .options = OWN_OPTIONS,
    .prints_diff = true,
    .run = run,
};

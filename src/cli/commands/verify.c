#include "checks/verify/verify.h"
#include "base/file.h"
#include "cli/progress.h"
#include "cli/verify_request.h"
#include "dbt/config.h"
#include "dbt/reach.h"

static bool find_operands(Arena *arena, const Project *project, Strings operands, Nodes *out, Error *err)
{
    Nodes named = {0};
    for (size_t i = 0; i < operands.count; i++) {
        const Node *model = NULL;
        if (!project_find_model(project, operands.items[i], &model, err)) {
            return false;
        }
        if (!node_is_incremental(model) && !model->problem) {
            error_set(err, ERROR_INPUT, "%s is not incremental, so each run builds it whole and it can have no hole",
                      model->name);
            return error_hint(err, "Name an incremental model, or pick those downstream with --select %s+.",
                              text_shell_word(arena, model->name));
        }
        LIST_PUSH(arena, &named, model);
    }
    Nodes ordered = reach_ancestry(arena, project, named);
    for (size_t i = 0; i < ordered.count; i++) {
        bool is_named = false;
        for (size_t k = 0; k < named.count; k++) {
            is_named |= named.items[k] == ordered.items[i];
        }
        if (is_named) {
            LIST_PUSH(arena, out, ordered.items[i]);
        }
    }
    return true;
}

/* A model that does not parse may be incremental, and so gets its error. */
static bool choose_models(Invocation *invocation, const Project *project, Nodes *out, Error *err)
{
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    Nodes selected = {0};
    if (arguments->operands.count) {
        return option_given(arguments, OPTION_SELECT) || option_given(arguments, OPTION_EXCLUDE)
                   ? error_set(err, ERROR_INPUT, "give either models, or --select and --exclude")
                   : find_operands(arena, project, arguments->operands, out, err);
    }
    if (!project_select(arena, project, NULL, arguments->values[OPTION_SELECT], arguments->values[OPTION_EXCLUDE],
                        &selected, err)) {
        return false;
    }
    for (size_t i = 0; i < selected.count; i++) {
        if (node_is_incremental(selected.items[i]) || selected.items[i]->problem) {
            LIST_PUSH(arena, out, selected.items[i]);
        }
    }
    if (!out->count) {
        error_set(err, ERROR_INPUT, "no incremental model is selected, so nothing was verified");
        return error_hint(err, "Only an incremental model's table can differ from a rebuild. Select one.");
    }
    return true;
}

/* A file that merely lies in the target folder must not keep the tables from being verified. */
static bool read_results(Invocation *invocation, const Project *project, RunResults *out, Error *err)
{
    Arena *arena = invocation->arena;
    if (option_given(&invocation->arguments, OPTION_RUN_RESULTS)) {
        return run_results_read(arena, option_text(&invocation->arguments, OPTION_RUN_RESULTS), out, err);
    }
    const char *path =
        project->target_directory ? file_join(arena, project->target_directory, "run_results.json") : NULL;
    Error unreadable;
    if (path && file_exists(path) && !run_results_read(arena, path, out, &unreadable)) {
        strings_addf(arena, &invocation->report.notes,
                     "Failed batches are not named, since dbt's results could not be read: %s",
                     error_text(arena, &unreadable));
    }
    return true;
}

static void show_progress(int64_t done, int64_t total)
{
    progress_show("Verifying", done, total);
}

static bool run(Invocation *invocation, Error *err)
{
    const WorkspaceNeeds needs = {.database = NEED_ALWAYS, .project = NEED_ALWAYS, .read_only = true};
    Workspace workspace;
    VerifyRequest request;
    Nodes models = {0};
    if (!workspace_open(invocation, &needs, &workspace, err) ||
        !verify_request_read(invocation, &workspace, &invocation->arguments, &request, err) ||
        !choose_models(invocation, workspace.project, &models, err) ||
        !read_results(invocation, workspace.project, &request.results, err)) {
        return false;
    }
    request.progress = show_progress;
    return verify_run(invocation->arena, &request, models, &invocation->report, err);
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_AT, "The present, in UTC unless it has an offset. Default: now.", NULL},
    {OPTION_FROM, "The first day to verify. Default: 30 batches back.", "DAY"},
    {OPTION_REPAIR, "Write the repair plan as a shell script. batchproof never runs it.", NULL},
    {OPTION_DROP_DELETED, "Let the plan remove rows of the verified days that were deleted upstream.", NULL},
    {OPTION_SCHEDULE,
     "When the job runs, such as '0 6 * * *', to tell which days its next run builds. Default: as if it ran now.",
     NULL},
    {OPTION_TIMEZONE, "The IANA zone of --schedule. Default: UTC.", NULL},
    {OPTION_RUN_RESULTS, "dbt's run_results.json, to name failed batches. Default: the one in the target folder.",
     NULL},
    {OPTION_EVENT_TIME,
     "The column that dates the rows of a model that is not on microbatch. Default: its event_time, else a guess.",
     NULL},
    {OPTION_WAREHOUSE,
     "The warehouse whose dbt adapter built the tables. Default: the connected one; on SQLite, snowflake.", NULL},
    {OPTION_ACCEPT, "Let findings of this code through, or those of this day. The report still shows them.",
     "CODE|DAY"},
    {0},
};

const Command VERIFY_COMMAND = {
    .name = "verify",
    .operands = "[MODEL...]",
    .most_operands = SIZE_MAX,
    .summary = "Tell whether production is right, and plan its repair",
    .description = "Compares each incremental model's table with what a rebuild from its parents' tables would give "
                   "now, day by day and row for row. It names the causes, and prints the dbt commands that repair the "
                   "models and their descendants. It only reads.",
    .examples = "batchproof verify --target prod\n"
                "batchproof verify --select fct_events+ --from 2025-03-01 --repair repair.sh",
    .groups = GROUP_PROJECT | GROUP_SELECTION | GROUP_DATABASE | GROUP_REPORTS | GROUP_COMPARISON | GROUP_GATE,
    .options = OWN_OPTIONS,
    .run = run,
};

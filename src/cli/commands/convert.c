#include "cli/conversion_request.h"
#include "cli/file_changes.h"
#include "cli/output.h"

static bool run_convert(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    WorkspaceNeeds needs = {.database = NEED_IF_GIVEN, .project = NEED_ALWAYS, .read_only = true};
    Workspace workspace;
    const Node *model = NULL;
    Candidate candidate;
    Conversion conversion;
    FileChanges changes;
    if (!workspace_open(invocation, &needs, &workspace, err) ||
        !project_find_model(workspace.project, invocation->arguments.operands.items[0], &model, err) ||
        !conversion_candidate(invocation, workspace.project, model, &candidate, err)) {
        return false;
    }
    ConversionRequest request = conversion_request(invocation, &workspace);
    LIST_PUSH(arena, &request.candidates, candidate);
    if (!convert_models(arena, &request, &conversion, err) ||
        !file_changes_read(arena, workspace.project, conversion.files, &changes, err)) {
        return false;
    }
    const ModelRewrite *rewrite = &conversion.models.items[0];
    if (rewrite->move.obstacles.count) {
        return conversion_refuse(arena, rewrite, err);
    }
    output_printf(invocation, "%s", file_changes_diff(arena, changes));
    bool writes = option_given(&invocation->arguments, OPTION_WRITE);
    if (writes && !file_changes_write(changes, err)) {
        return false;
    }
    fflush(stdout);
    output_remarkf(invocation, "\nFor %s:\n", workspace.warehouse->title);
    for (size_t i = 0; i < rewrite->notes.count; i++) {
        output_remarkf(invocation, "- %s\n", rewrite->notes.items[i]);
    }
    if (writes) {
        output_remarkf(invocation, "\nWrote %s. Check the result with `batchproof replay %s --state OLD_CHECKOUT`.\n",
                       text_count(arena, (int64_t)conversion.files.count, "file"), text_shell_word(arena, model->name));
    } else {
        output_remarkf(invocation,
                       "\nNo file was changed. `batchproof replay %s` tests this rewrite, and --write applies it.\n",
                       text_shell_word(arena, model->name));
    }
    return true;
}

static const CommandOption CONVERT_OPTIONS[] = {
    {OPTION_WRITE, "Apply the rewrite to the project's files.", NULL},
    {OPTION_EVENT_TIME, "The model's event time, where nothing in the project says which column that is.", NULL},
    {OPTION_BEGIN, "Where its history starts. Default: the oldest row, which takes a database.", NULL},
    {OPTION_LOOKBACK, "How many earlier batches each run builds again. Default: as far as the old filter reached.",
     NULL},
    {OPTION_LOADED_AT, "An input's load time, to measure lateness by. Default: the source's loaded_at_field.", NULL},
    {OPTION_WAREHOUSE, "The warehouse to write the config for. Default: the connection's or the profile's.", NULL},
    {0},
};

const Command CONVERT_COMMAND = {
    .name = "convert",
    .operands = "MODEL",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Print a model's microbatch rewrite, or apply it",
    .description = "Prints, as a diff, the edits that move an incremental model to microbatch: its filter goes, its "
                   "config changes, its driving input gets an event_time and joined inputs get .render(). Comments "
                   "and layout stay. Where it cannot be sure it changes nothing, and says what a person must do. It "
                   "connects only where --db or BATCHPROOF_DB says so, and only reads.",
    .examples = "batchproof convert fct_events --db postgresql://localhost/shop\n"
                "batchproof convert fct_events --begin 2024-01-01 --write",
    .groups = GROUP_PROJECT | GROUP_DATABASE,
    .options = CONVERT_OPTIONS,
    .prints_itself = true,
    .run = run_convert,
};

#include "cli/pair_replay.h"

#include "cli/conversion_request.h"
#include "cli/gate_flags.h"
#include "cli/model_settings.h"
#include "cli/replay_job.h"
#include "cli/workspace.h"
#include "dbt/changes.h"

/* The rewrite that `convert` would write, in a copy of the project. */
static bool use_conversion(Invocation *invocation, const Workspace *workspace, ReplayJob *job, JobModel *pair,
                           Error *err)
{
    Arena *arena = invocation->arena;
    ConversionRequest request = conversion_request(invocation, workspace);
    Candidate candidate;
    Conversion conversion;
    if (!conversion_candidate(invocation, workspace->project, pair->legacy, &candidate, err)) {
        return false;
    }
    LIST_PUSH(arena, &request.candidates, candidate);
    if (!convert_models(arena, &request, &conversion, err)) {
        return false;
    }
    const ModelRewrite *rewrite = &conversion.models.items[0];
    if (rewrite->move.obstacles.count) {
        return conversion_refuse(arena, rewrite, err);
    }
    job->microbatch_project = conversion.project;
    pair->microbatch = project_node(job->microbatch_project, pair->legacy->id);
    strings_addf(arena, &pair->report->notes, "The new version is what `batchproof convert %s` prints.",
                 text_shell_word(arena, pair->legacy->name));
    for (size_t i = 0; i < rewrite->notes.count; i++) {
        LIST_PUSH(arena, &pair->report->notes, rewrite->notes.items[i]);
    }
    return true;
}

static bool choose_versions(Invocation *invocation, const Workspace *workspace, ReplayJob *job, JobModel *pair,
                            Error *err)
{
    const Arguments *arguments = &invocation->arguments;
    Strings operands = arguments->operands;
    const char *state = option_text(arguments, OPTION_STATE);
    bool defers = option_given(arguments, OPTION_DEFER);
    const Project *old = NULL;
    if (defers && !state) {
        error_set(err, ERROR_INPUT, "--defer needs --state");
        return error_hint(err, "Give --state the manifest.json of the environment that has the parent tables.");
    }
    if (state && !project_load_state(invocation->arena, workspace->project, state, &old, err)) {
        return false;
    }
    if (old && old->environment_note) {
        LIST_PUSH(invocation->arena, &invocation->report.notes, old->environment_note);
    }
    job->deferred = defers ? old : NULL;
    job->microbatch_project = workspace->project;
    job->legacy_project = old && (operands.count == 1 || !defers) ? old : workspace->project;
    if (!project_find_model(workspace->project, operands.items[operands.count - 1], &pair->microbatch, err)) {
        return false;
    }
    pair->legacy = old && operands.count == 1 ? changes_predecessor(old, pair->microbatch) : NULL;
    if (!pair->legacy && !project_find_model(job->legacy_project, operands.items[0], &pair->legacy, err)) {
        return job->legacy_project == old ? error_wrap(err, "in %s", state) : false;
    }
    if (pair->legacy == pair->microbatch && operands.count == 2) {
        error_set(err, ERROR_INPUT, "both arguments name %s", pair->legacy->name);
        return error_hint(err, "Give the old model and its rewrite, or one model and --state with the old checkout.");
    }
    return pair->legacy != pair->microbatch || use_conversion(invocation, workspace, job, pair, err);
}

static bool replay_pair(Invocation *invocation, ReplayKind kind, Error *err)
{
    Arena *arena = invocation->arena;
    Strings operands = invocation->arguments.operands;
    WorkspaceNeeds needs = {.database = NEED_ALWAYS, .project = NEED_ALWAYS};
    for (size_t i = 0; i < operands.count; i++) {
        if (path_is_sql(operands.items[i])) {
            LIST_PUSH(arena, &needs.loose_files, operands.items[i]);
        }
    }
    LIST_PUSH(arena, &invocation->report.models, (ModelReport){.name = operands.items[operands.count - 1]});
    ModelReport *model = &invocation->report.models.items[0];
    Workspace workspace;
    if (!workspace_open(invocation, &needs, &workspace, err)) {
        return false;
    }
    ReplayJob job = {
        .db = workspace.db, .warehouse = workspace.warehouse, .shows_progress = true, .drills = kind == REPLAY_DRILLS};
    Arguments arguments;
    Gate gate;
    JobModel pair = {.arguments = &arguments, .gate = &gate, .report = model};
    if (!choose_versions(invocation, &workspace, &job, &pair, err)) {
        return false;
    }
    model->name = pair.microbatch->name;
    if (!model_settings_apply(arena, job.microbatch_project, pair.microbatch, &invocation->arguments, &arguments,
                              err) ||
        !gate_read(arena, &arguments, &gate, err)) {
        return false;
    }
    model_settings_inherit(arena, job.microbatch_project, pair.microbatch, &arguments);
    LIST_PUSH(arena, &job.models, pair);
    replay_job_run(arena, &job);
    return true;
}

bool pair_replay_run(Invocation *invocation, ReplayKind kind, Error *err)
{
    const char *name = invocation->command->name;
    const Arguments *arguments = &invocation->arguments;
    bool selects = option_given(arguments, OPTION_SELECT) || option_given(arguments, OPTION_EXCLUDE);
    if (selects == (arguments->operands.count > 0)) {
        error_set(err, ERROR_INPUT,
                  selects ? "%s takes models or --select, and not both" : "%s needs a model, or --select", name);
        return error_hint(err, "Write `batchproof %s [OLD] NEW`, or `batchproof %s --select MODEL+ --state DIR`.", name,
                          name);
    }
    return selects ? change_replay_run(invocation, kind, err) : replay_pair(invocation, kind, err);
}

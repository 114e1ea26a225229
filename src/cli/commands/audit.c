#include "checks/audit/audit.h"
#include "base/cancel.h"
#include "checks/audit/plan.h"
#include "cli/conversion_request.h"
#include "cli/progress.h"
#include "cli/workspace.h"
#include "verdict/advice.h"

static bool choose_models(Invocation *invocation, const Project *project, const Project *state, Nodes *out, Error *err)
{
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    Nodes selected = {0};
    if ((!arguments->operands.count || option_given(arguments, OPTION_SELECT)) &&
        !project_select(arena, project, state, arguments->values[OPTION_SELECT], arguments->values[OPTION_EXCLUDE],
                        &selected, err)) {
        return false;
    }
    bool *chosen = ARENA_ARRAY(arena, bool, project->nodes.count);
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const Node *model = NULL;
        if (!project_find_model(project, arguments->operands.items[i], &model, err)) {
            return false;
        }
        if (!audit_applies(model)) {
            return error_set(err, ERROR_INPUT, "%s is neither an incremental model nor a dynamic table", model->name);
        }
        if (!chosen[model->position]) {
            LIST_PUSH(arena, out, model);
        }
        chosen[model->position] = true;
    }
    for (size_t i = 0; i < selected.count; i++) {
        if (audit_applies(selected.items[i]) && !chosen[selected.items[i]->position]) {
            LIST_PUSH(arena, out, selected.items[i]);
        }
    }
    if (out->count == 0 && project_selects_by_state(project, arguments->values[OPTION_SELECT])) {
        LIST_PUSH(arena, &invocation->report.notes, "Nothing to audit: the selection holds no incremental model.");
    } else if (out->count == 0) {
        return error_set(err, ERROR_INPUT, "there is nothing to audit: no incremental model or dynamic table among %s",
                         text_count(arena, (int64_t)selected.count, "model"));
    }
    return true;
}

static bool audit_with_settings(Invocation *invocation, AuditRequest request, Survey *survey, ModelReport *report,
                                Error *err)
{
    Candidate candidate;
    if (!cancel_check(err) || !conversion_candidate(invocation, request.project, request.model, &candidate, err)) {
        return false;
    }
    request.loaded_at = candidate.loaded_at;
    if (!convert_audit(invocation->arena, request, candidate.config, survey, report, err)) {
        return false;
    }
    advice_settle_lookback(invocation->arena, report);
    return true;
}

static bool run_audit(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    WorkspaceNeeds needs = {
        .database = NEED_IF_GIVEN, .project = NEED_ALWAYS, .read_only = true, .takes_unknown_adapter = true};
    const char *state = option_text(&invocation->arguments, OPTION_STATE);
    const Project *previous = NULL;
    Workspace workspace;
    Nodes models = {0};
    if (!workspace_open(invocation, &needs, &workspace, err) ||
        (state && !project_load_state(arena, workspace.project, state, &previous, err)) ||
        !choose_models(invocation, workspace.project, previous, &models, err)) {
        return false;
    }
    Survey survey = {.arena = arena};
    for (size_t i = 0; i < models.count; i++) {
        const Node *model = models.items[i];
        AuditRequest request = {.project = workspace.project,
                                .model = model,
                                .warehouse = workspace.warehouse,
                                .db = workspace.db,
                                .now = invocation->report.started,
                                .previous_project = previous,
                                .previous = previous ? project_node(previous, model->id) : NULL};
        ModelReport report = {.name = model->name, .file = project_path(arena, workspace.project, model->path)};
        progress_show("Auditing", (int64_t)i, (int64_t)models.count);
        if (audit_with_settings(invocation, request, &survey, &report, err)) {
            report.verdict = report.audit->verdict;
        } else if (error_is_refusal(err)) {
            model_report_fail(arena, &report, err);
        } else {
            return false;
        }
        LIST_PUSH(arena, &invocation->report.models, report);
    }
    audit_plan(arena, workspace.project, models, &invocation->report);
    invocation->report.plan->in_detail = models.count == 1 || invocation->arguments.operands.count;
    return true;
}

static const CommandOption AUDIT_OPTIONS[] = {
    {OPTION_WAREHOUSE, "The warehouse whose rules apply. Default: the connection's or the profile's.", NULL},
    {OPTION_BEGIN, "Where the history starts, for the first-run plans. Default: the oldest row.", NULL},
    {OPTION_LOADED_AT, "An input's load time, to measure how late rows arrive. Default: the source's loaded_at_field.",
     NULL},
    {OPTION_STATE, "The project before a migration, to compare each lookback with the old filter.", NULL},
    {OPTION_FAIL_ON, "Exit 1 on findings this severe. Default: error, which only models on microbatch can have.", NULL},
    {0},
};

const Command AUDIT_COMMAND = {
    .name = "audit",
    .operands = "[MODEL...]",
    .fewest_operands = 0,
    .most_operands = SIZE_MAX,
    .summary = "Say which models can move to microbatch, to what config, and at what risk",
    .description = "Says which incremental models can move now, which need a decision and which should stay. It orders "
                   "them in waves, parents first, and lists the parents that need an event_time. Name a model to see "
                   "its detail: a verdict, the reasons, a config and the commands for its first run. Models already on "
                   "microbatch are checked for known mistakes. With --db or BATCHPROOF_DB it also measures begin, late "
                   "rows and keys. It never writes to the database.",
    .examples = "batchproof audit --html audit.html\n"
                "batchproof audit fct_events --db postgresql://localhost/shop",
    .groups = GROUP_PROJECT | GROUP_SELECTION | GROUP_DATABASE | GROUP_REPORTS,
    .options = AUDIT_OPTIONS,
    .run = run_audit,
};

#include "cli/conversion_request.h"

#include "cli/model_settings.h"
#include "dbt/config.h"

ConversionRequest conversion_request(const Invocation *invocation, const Workspace *workspace)
{
    return (ConversionRequest){.project = workspace->project,
                               .warehouse = workspace->warehouse,
                               .db = workspace->db,
                               .now = invocation->report.started};
}

static bool mark_operands(const Project *project, Strings operands, bool *chosen, Error *err)
{
    for (size_t i = 0; i < operands.count; i++) {
        const Node *model = NULL;
        if (!project_find_model(project, operands.items[i], &model, err)) {
            return false;
        }
        if (!node_is_incremental(model) && model->problem) {
            *err = *model->problem;
            return false;
        }
        if (!node_is_incremental(model)) {
            error_set(err, ERROR_INPUT, "%s is not an incremental model", model->name);
            return error_hint(err, "Name one, or pick those downstream with --select and a + after its name.");
        }
        chosen[model->position] = true;
    }
    return true;
}

bool conversion_selection(const Invocation *invocation, const Project *project, const Project *state, Nodes *out,
                          Error *err)
{
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    bool *chosen = ARENA_ARRAY(arena, bool, project->nodes.count);
    Nodes selected = {0};
    Nodes allowed = {0};
    if (!mark_operands(project, arguments->operands, chosen, err) ||
        ((!arguments->operands.count || option_given(arguments, OPTION_SELECT)) &&
         !project_select(arena, project, state, arguments->values[OPTION_SELECT], (Strings){0}, &selected, err)) ||
        !project_select(arena, project, state, (Strings){0}, arguments->values[OPTION_EXCLUDE], &allowed, err)) {
        return false;
    }
    for (size_t i = 0; i < selected.count; i++) {
        chosen[selected.items[i]->position] = true;
    }
    for (size_t i = 0; i < allowed.count; i++) {
        if (chosen[allowed.items[i]->position]) {
            LIST_PUSH(arena, out, allowed.items[i]);
        }
    }
    return true;
}

bool conversion_candidate(const Invocation *invocation, const Project *project, const Node *model, Candidate *out,
                          Error *err)
{
    Arena *arena = invocation->arena;
    Arguments settings;
    if (!model_settings_apply(arena, project, model, &invocation->arguments, &settings, err)) {
        return false;
    }
    *out = (Candidate){.model = model, .loaded_at = settings.values[OPTION_LOADED_AT]};
    if (option_given(&settings, OPTION_EVENT_TIME)) {
        facts_add(arena, &out->config, "event_time", datum_text(option_text(&settings, OPTION_EVENT_TIME)));
    }
    if (option_given(&settings, OPTION_BEGIN)) {
        facts_add(arena, &out->config, "begin",
                  datum_text(instant_brief(arena, option_time(&settings, OPTION_BEGIN, 0))));
    }
    if (option_given(&settings, OPTION_LOOKBACK)) {
        facts_add(arena, &out->config, "lookback", datum_integer(option_integer(&settings, OPTION_LOOKBACK, 0)));
    }
    return true;
}

bool conversion_refuse(Arena *arena, const ModelRewrite *rewrite, Error *err)
{
    Findings obstacles = rewrite->move.obstacles;
    const Finding *first = &obstacles.items[0];
    error_set(err, ERROR_INPUT, "cannot convert %s: %s", rewrite->model->name, first->message);
    error_locate(err, first->file, first->line);
    if (obstacles.count == 1) {
        return error_hint(err, "%s", first->fix.text);
    }
    return error_hint(err, "%s `batchproof convert %s` lists all %zu obstacles.", first->fix.text,
                      text_shell_word(arena, rewrite->model->name), obstacles.count);
}

#include "cli/conversion_request.h"

#include "cli/model_settings.h"

ConversionRequest conversion_request(const Invocation *invocation, const Workspace *workspace)
{
    return (ConversionRequest){.project = workspace->project,
                               .warehouse = workspace->warehouse,
                               .db = workspace->db,
                               .now = invocation->report.started};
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

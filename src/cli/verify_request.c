#include "cli/verify_request.h"

#include "cli/comparison_flags.h"
#include "cli/gate_flags.h"
#include "cli/model_settings.h"
#include "cli/replay_job.h"

typedef struct {
    Arena *arena;
    const Workspace *workspace;
    Arguments flags;
    Gate gate;
} Settings;

static bool settings_of(const void *context, const Node *model, VerifySettings *out, Error *err)
{
    const Settings *given = context;
    Arena *arena = given->arena;
    const Project *project = given->workspace->project;
    Arguments own;
    if (!model_settings_apply(arena, project, model, &given->flags, &own, err)) {
        return false;
    }
    own.values[OPTION_AT] = own.values[OPTION_EVERY] = (Strings){0}; /* a replay's runs */
    model_settings_inherit(arena, project, model, &own);
    comparison_flags_guard_values(&own, given->workspace->db);
    out->gate = given->gate;
    return comparison_flags_read(arena, &own, &out->comparison, err) &&
           gate_read_allowances(arena, &own, &out->gate, err) && replay_job_schedule(arena, &own, &out->schedule, err);
}

/* So that each command reaches the tables that were verified. */
static const char *flags_for_dbt(Arena *arena, const Arguments *arguments)
{
    static const OptionId SHARED[] = {OPTION_PROJECT_DIR, OPTION_PROFILES_DIR, OPTION_PROFILE, OPTION_TARGET,
                                      OPTION_VARS};
    Text flags = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(SHARED); i++) {
        if (option_given(arguments, SHARED[i])) {
            text_addf(&flags, " --%s %s", option_name(SHARED[i]),
                      text_shell_word(arena, option_text(arguments, SHARED[i])));
        }
    }
    return text_string(&flags);
}

bool verify_request_read(Invocation *invocation, const Workspace *workspace, const Arguments *flags, VerifyRequest *out,
                         Error *err)
{
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    Settings *settings = ARENA_NEW(arena, Settings);
    *settings = (Settings){arena, workspace, .flags = *flags};
    settings->flags.values[OPTION_AT] = settings->flags.values[OPTION_FROM] = (Strings){0};
    *out = (VerifyRequest){.db = workspace->db,
                           .project = workspace->project,
                           .warehouse = workspace->warehouse,
                           .now = option_given(arguments, OPTION_AT) ? option_time(arguments, OPTION_AT, 0)
                                                                     : instant_now(),
                           .from = option_time(flags, OPTION_FROM, 0),
                           .drops_deleted = option_given(flags, OPTION_DROP_DELETED),
                           .dbt_flags = flags_for_dbt(arena, arguments),
                           .settings = settings_of,
                           .context = settings};
    return comparison_flags_read(arena, flags, &out->flags, err) && gate_read(arena, flags, &settings->gate, err);
}

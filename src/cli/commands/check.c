#include "cli/change_replay.h"

static bool run_check(Invocation *invocation, Error *err)
{
    return change_replay_run(invocation, REPLAY_AUDITED, err);
}

static const CommandOption CHECK_OPTIONS[] = {
    {.option = OPTION_THREADS,
     .help = "Check this many unrelated models at once. Default: the profile's threads, else 1."},
    {.option = OPTION_EVENT_TIME, .help = "The column to compare days by. Default: each model's event_time."},
    {.option = OPTION_TIMEZONE, .help = "The time zone of --schedule. Default: UTC."},
    {0},
};

const Command CHECK_COMMAND = {
    .name = "check",
    .operands = "--state DIR",
    .summary = "Replay every incremental model that a change can reach",
    .description =
        "The gate for CI. Audits each incremental model that differs from --state. Replays the old project beside the "
        "new, for those models and for every incremental model downstream of a change. If one model fails, the others "
        "are still checked. Put settings for one model under meta.batchproof in the project. Flags override them.",
    .examples = "batchproof check --state ../base\n"
                "batchproof check --state prod/manifest.json --defer --history 30d --junit junit.xml\n"
                "batchproof check --state ../base --accept begin --max-diff 0.1%",
    .groups =
        GROUP_PROJECT | GROUP_SELECTION | GROUP_DATABASE | GROUP_REPORTS | GROUP_REPLAY | GROUP_COMPARISON | GROUP_GATE,
    .options = CHECK_OPTIONS,
    .run = run_check,
};

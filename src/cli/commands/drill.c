#include "cli/pair_replay.h"

static bool run(Invocation *invocation, Error *err)
{
    return pair_replay_run(invocation, REPLAY_DRILLS, err);
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_ONLY, "Play only this drill; repeat the flag for more. Default: all seven.", NULL},
    PAIR_OPTIONS,
    {0},
};

const Command DRILL_COMMAND = {
    .name = "drill",
    .operands = "[OLD] NEW",
    .most_operands = 2,
    .summary = "Find how much trouble each version of a model survives",
    .description =
        "Uses your own rows to simulate problems that have not happened yet: late rows, another time of day, a pause "
        "between runs, a failed run, a repeated run, a row that is sent again, and deleted rows. It finds how much of "
        "each the old model and the rewrite survive, and warns where the rewrite survives less. The sources are never "
        "changed, and they need no load time. It takes the models and flags of `replay`.",
    .examples = "batchproof drill fct_events fct_events_microbatch --html drills.html\n"
                "batchproof drill fct_events --state ../main --only late --only outage\n"
                "batchproof drill --select stg_events+ --state ../main --schedule '0 6 * * *' --fail-on warning",
    .groups = PAIR_GROUPS,
    .options = OWN_OPTIONS,
    .run = run,
};

#include "cli/pair_replay.h"

static bool run(Invocation *invocation, Error *err)
{
    return pair_replay_run(invocation, REPLAY_PLAIN, err);
}

static const CommandOption OWN_OPTIONS[] = {PAIR_OPTIONS, {0}};

const Command REPLAY_COMMAND = {
    .name = "replay",
    .operands = "[OLD] NEW",
    .most_operands = 2,
    .summary = "Run two versions of a model side by side, and explain each difference",
    .description =
        "Repeats past runs in scratch tables, which it creates and drops. At each run both versions see the sources as "
        "they were then, and are written as dbt would write them. The tables are then compared by day and row for row, "
        "and each differing row gets a cause. Name models or .sql files. With one model, the old version comes from "
        "--state; without --state, the model is replayed against what `convert` would write. With --select, it replays "
        "each selected incremental model that a change since --state can reach.",
    .examples = "batchproof replay fct_events fct_events_microbatch --html report.html\n"
                "batchproof replay fct_events --state ../main --history 30d\n"
                "batchproof replay --select stg_events+ --state ../main --schedule '0 6 * * *'\n"
                "batchproof replay old.sql new.sql --db postgresql:///shop --loaded-at events=loaded_at",
    .groups = PAIR_GROUPS,
    .options = OWN_OPTIONS,
    .run = run,
};

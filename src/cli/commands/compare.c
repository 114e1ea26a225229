#include "cli/gate_flags.h"
#include "cli/state_comparison.h"

static bool check_form(const Arguments *arguments, Error *err)
{
    bool by_state = option_given(arguments, OPTION_STATE);
    bool selects = option_given(arguments, OPTION_SELECT) || option_given(arguments, OPTION_EXCLUDE);
    if (arguments->operands.count && (by_state || selects)) {
        error_set(err, ERROR_INPUT, "compare takes two tables, or --select with --state, and not both");
        return error_hint(err, "Write `compare prod.orders dev.orders`, or `compare --select orders --state DIR`.");
    }
    if (selects && !by_state) {
        error_set(err, ERROR_INPUT, "--select needs --state, which says where production's tables are");
        return error_hint(err, "Give it production's manifest.json, or the folder that holds that.");
    }
    return true;
}

static bool compare_operands(Invocation *invocation, const Workspace *workspace, TablePair *pair, ModelReport *model,
                             Error *err)
{
    Arena *arena = invocation->arena;
    ComparedTable *tables[] = {&pair->legacy, &pair->microbatch};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (!workspace_find_table(arena, workspace, invocation->arguments.operands.items[i], &tables[i]->relation,
                                  &tables[i]->model, err)) {
            return false;
        }
    }
    if (table_pair_is_one_table(arena, workspace->db, pair)) {
        error_set(err, ERROR_INPUT, "both names mean the table %s, so there is nothing to compare",
                  relation_label(arena, &pair->legacy.relation));
        return error_hint(err, "Give two tables, as in prod.orders dev.orders.");
    }
    return table_pair_compare(arena, workspace->db, pair, model, err);
}

static bool run(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    bool by_state = option_given(arguments, OPTION_STATE);
    const WorkspaceNeeds needs = {
        .database = NEED_ALWAYS, .project = by_state ? NEED_ALWAYS : NEED_IF_GIVEN, .read_only = true};
    Workspace workspace;
    TablePair pair = {0};
    Gate gate;
    if (!check_form(arguments, err) || !pair_settings_read(arena, arguments, &pair.settings, err) ||
        !gate_read(arena, arguments, &gate, err) || !workspace_open(invocation, &needs, &workspace, err)) {
        return false;
    }
    if (by_state) {
        return state_comparison_run(invocation, &workspace, &pair.settings, &gate, err);
    }
    ModelReport model = {.name = arguments->operands.items[1]};
    if (compare_operands(invocation, &workspace, &pair, &model, err)) {
        gate_apply(arena, &gate, &model);
    } else {
        model_report_fail(arena, &model, err);
    }
    LIST_PUSH(arena, &invocation->report.models, model);
    return true;
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_STATE, "Production's manifest.json, or its folder. Compares each selected model with its table there.",
     NULL},
    {OPTION_EVENT_TIME, "The column that dates each row. Default: the model's event_time, else none.", NULL},
    {OPTION_RENAME, "The first table's column OLD is the second's NEW.", NULL},
    {OPTION_LOADED_AT, "A column of both tables that says when each row was loaded, to find late rows.", "COLUMN"},
    {OPTION_BATCH_PERIOD, "The size of a batch, to find missing batches. Default: the model's batch_size, else day.",
     NULL},
    {OPTION_AT, "The present; later rows lie in the future. Default: now.", NULL},
    {OPTION_NO_DIAGNOSE, "Skip the queries that name causes.", NULL},
    {0},
};

const Command COMPARE_COMMAND = {
    .name = "compare",
    .operands = "LEGACY MICROBATCH",
    .fewest_operands = 2,
    .most_operands = 2,
    .state_replaces_operands = true,
    .summary = "Compare two tables that exist already, row for row",
    .description = "Compares the columns, each day's count and then every row of two tables or built models, with no "
                   "key needed, and names the causes that the tables alone can show. With --state in place of the two, "
                   "it compares each selected model of this target with production's. It only reads.",
    .examples = "batchproof compare prod.fct_events dev.fct_events --event-time occurred_at\n"
                "batchproof compare orders_old orders --event-time ordered_at --key order_id --loaded-at loaded_at\n"
                "batchproof compare prod.users dev.users --rename name=full_name --tolerance score=0.1%\n"
                "batchproof compare --select fct_events+ --state prod/manifest.json",
    .groups = GROUP_PROJECT | GROUP_SELECTION | GROUP_DATABASE | GROUP_REPORTS | GROUP_COMPARISON | GROUP_GATE,
    .options = OWN_OPTIONS,
    .run = run,
};

#include "checks/arguments.h"
#include "checks/diagnose/diagnose.h"
#include "cli/comparison_flags.h"
#include "cli/workspace.h"
#include "dbt/config.h"
#include "model/load_time.h"

#include <string.h>

/* An operand: a table, and what its model says of it. */
typedef struct {
    const char *sql;
    const char *name;
    const Node *model; /* or NULL */
    ModelConfig config;
} Table;

static bool find_table(Arena *arena, const Workspace *workspace, const char *operand, Table *out, Error *err)
{
    Relation relation;
    if (!workspace_find_table(arena, workspace, operand, &relation, &out->model, err)) {
        return false;
    }
    out->sql = sql_relation(db_sql(workspace->db, arena), &relation);
    out->name = out->model ? out->model->name : relation.identifier.text;
    Error unused; /* The config only gives defaults. */
    if (out->model && !config_read(arena, out->model, &out->config, &unused)) {
        out->config = (ModelConfig){0};
    }
    return true;
}

/* A unique_key can also be an expression. */
static bool has_columns(const ComparePlan *plan, Strings key)
{
    bool found = key.count > 0;
    for (size_t i = 0; i < key.count; i++) {
        found = found && columns_find(plan->legacy_columns, key.items[i]) &&
                columns_find(plan->microbatch_columns, key.items[i]);
    }
    return found;
}

static bool make_plan(Invocation *invocation, Db *db, const Table *legacy, const Table *microbatch, ComparePlan *out,
                      Error *err)
{
    Arena *arena = invocation->arena;
    CompareOptions options;
    if (!comparison_flags_read(arena, &invocation->arguments, &options, err)) {
        return false;
    }
    if (!options.event_time) {
        options.event_time = microbatch->config.event_time ? microbatch->config.event_time : legacy->config.event_time;
    }
    if (!compare_plan(arena, db, legacy->sql, microbatch->sql, &options, out, err)) {
        return false;
    }
    Strings key =
        has_columns(out, microbatch->config.unique_key) ? microbatch->config.unique_key : legacy->config.unique_key;
    if (options.key.count || !has_columns(out, key)) {
        return true;
    }
    options.key = key;
    return compare_plan(arena, db, legacy->sql, microbatch->sql, &options, out, err);
}

/* Takes replay's REL=COLUMN too. */
static bool read_loaded_at(Invocation *invocation, const ComparePlan *plan, const char **out, Error *err)
{
    *out = option_text(&invocation->arguments, OPTION_LOADED_AT);
    if (!*out) {
        return true;
    }
    if (strchr(*out, '=') && !columns_find(plan->legacy_columns, *out)) {
        NamedColumns named = {0};
        if (!named_columns_parse(invocation->arena, (Strings){out, 1, 1}, "loaded-at", &named, err)) {
            return false;
        }
        *out = named.items[0].column;
    }
    Column found;
    return argument_time_column(invocation->arena, plan->legacy_columns, "--loaded-at", *out, "the legacy table",
                                &found, err) &&
           argument_time_column(invocation->arena, plan->microbatch_columns, "--loaded-at", *out,
                                "the microbatch table", &found, err);
}

static TableSearch diagnosis_options(const Arguments *arguments, const Table *microbatch)
{
    TableSearch options = {
        .model = microbatch->name,
        .now = option_given(arguments, OPTION_AT) ? option_time(arguments, OPTION_AT, 0) : instant_now(),
        .skip = option_given(arguments, OPTION_NO_DIAGNOSE),
    };
    if (!option_given(arguments, OPTION_PERIOD) ||
        !period_parse(option_text(arguments, OPTION_PERIOD), &options.period)) {
        options.period = microbatch->config.microbatch ? microbatch->config.batch_size : PERIOD_DAY;
    }
    return options;
}

typedef struct {
    Invocation *invocation;
    Db *db;
    const Table *legacy;
    const Table *microbatch;
    ModelReport *model;
} Job;

static bool has_same_columns(Arena *arena, Db *db, const char *table, Columns before, Error *err)
{
    Columns now;
    if (!db_columns(db, arena, table, &now, err)) {
        return false;
    }
    bool same = now.count == before.count;
    for (size_t i = 0; same && i < now.count; i++) {
        same =
            text_equal(now.items[i].name, before.items[i].name) && text_equal(now.items[i].type, before.items[i].type);
    }
    if (!same) {
        error_set(err, ERROR_CONNECTION, "%s got other columns while it was compared", table);
        error_hint(err, "Compare again when dbt has finished building it.");
    }
    return same;
}

/* The columns are read along with the rows. Without a snapshot they are read again before a pass, since a table that
 * was replaced in between may have one more. */
static bool compare_once(void *context, Db *second, Error *err)
{
    const Job *job = context;
    Arena *arena = job->invocation->arena;
    ComparePlan plan;
    TableSearch diagnosis = diagnosis_options(&job->invocation->arguments, job->microbatch);
    *job->model = (ModelReport){.name = job->model->name};
    if (!make_plan(job->invocation, job->db, job->legacy, job->microbatch, &plan, err) ||
        !read_loaded_at(job->invocation, &plan, &diagnosis.loaded_at, err)) {
        return false;
    }
    plan.second = second;
    if (!compare_run(arena, job->db, &plan, job->model, err)) {
        return false;
    }
    if (job->model->verdict == VERDICT_IDENTICAL && !db_has_snapshots(job->db) &&
        (!has_same_columns(arena, job->db, plan.legacy, plan.legacy_columns, err) ||
         !has_same_columns(arena, job->db, plan.microbatch, plan.microbatch_columns, err))) {
        return false;
    }
    return causes_find_in_tables(arena, job->db, &plan, &diagnosis, job->model, err);
}

static bool compare_tables(Invocation *invocation, const Workspace *workspace, ModelReport *model, Error *err)
{
    Arena *arena = invocation->arena;
    Db *db = workspace->db;
    Table legacy = {0};
    Table microbatch = {0};
    if (!find_table(arena, workspace, invocation->arguments.operands.items[0], &legacy, err) ||
        !find_table(arena, workspace, invocation->arguments.operands.items[1], &microbatch, err)) {
        return false;
    }
    if (text_equal(legacy.sql, microbatch.sql)) {
        error_set(err, ERROR_INPUT, "both names mean the table %s, so there is nothing to compare", legacy.sql);
        return error_hint(err, "Give two tables, as in prod.orders dev.orders.");
    }
    const char *tables[] = {legacy.sql, microbatch.sql};
    Job job = {invocation, db, &legacy, &microbatch, model};
    return db_read_steadily(db, &(SteadyRead){{tables, COUNT_OF(tables), 0}, true, compare_once, &job}, err);
}

static bool run(Invocation *invocation, Error *err)
{
    const WorkspaceNeeds needs = {.database = NEED_ALWAYS, .project = NEED_IF_GIVEN, .read_only = true};
    Workspace workspace;
    if (!workspace_open(invocation, &needs, &workspace, err)) {
        return false;
    }
    ModelReport model = {.name = invocation->arguments.operands.items[1]};
    if (!compare_tables(invocation, &workspace, &model, err)) {
        model = (ModelReport){.name = model.name}; /* a reading that was given up shows nothing */
        model_report_fail(invocation->arena, &model, err);
    }
    LIST_PUSH(invocation->arena, &invocation->report.models, model);
    return true;
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_EVENT_TIME, "The column that dates each row. Default: the model's event_time.", NULL},
    {OPTION_LOADED_AT, "A column of both tables that says when each row was loaded, to find late rows.", "COLUMN"},
    {OPTION_PERIOD, "The size of a batch, to find absent ones. Default: the model's batch_size, else day.", NULL},
    {OPTION_AT, "The present; later rows lie in the future. Default: now.", NULL},
    {OPTION_NO_DIAGNOSE, "Skip the queries that name causes.", NULL},
    {0},
};

const Command COMPARE_COMMAND = {
    .name = "compare",
    .operands = "LEGACY MICROBATCH",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Compare two tables that exist already, row for row",
    .description = "Compares the columns, each day's count and then every row of two tables or built models, with no "
                   "key needed, and names the causes that the tables alone can show. It only reads.",
    .examples = "batchproof compare prod.fct_events dev.fct_events --event-time occurred_at\n"
                "batchproof compare orders_old orders --event-time ordered_at --key order_id --loaded-at loaded_at",
    .groups = GROUP_PROJECT | GROUP_DATABASE | GROUP_REPORTS | GROUP_COMPARISON,
    .options = OWN_OPTIONS,
    .run = run,
};

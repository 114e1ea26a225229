#include "cli/state_comparison.h"

#include "base/cancel.h"
#include "checks/column_settings.h"
#include "checks/compare/renames.h"
#include "cli/comparison_flags.h"
#include "cli/gate_flags.h"
#include "cli/model_settings.h"
#include "cli/output.h"
#include "cli/state_tables.h"
#include "dbt/config.h"
#include "verdict/status.h"

typedef struct {
    TablePair pair;
    Arguments arguments; /* the flags that fit it, and its own settings */
    Gate gate;
    ModelReport report;
    bool ready;
} Task;

typedef struct {
    Invocation *invocation;
    const Workspace *workspace;
    const Project *state;
    const PairSettings *flags;
    const Gate *gate;
    LIST(Task) tasks;
    Strings fitting; /* the flags that some model takes */
} Selection;

static Strings column_flags(Arena *arena, const PairSettings *settings)
{
    Strings flags = column_settings_flags(arena, &settings->options);
    if (settings->loaded_at) {
        strings_addf(arena, &flags, "--loaded-at %s", settings->loaded_at);
    }
    return flags;
}

static bool keep_fitting(Arena *arena, const Columns columns[2], PairSettings *settings, Error *err)
{
    ComparePlan fitted;
    if (!column_settings_for_pair(arena, settings->options, columns[0], columns[1], &fitted, err)) {
        return false;
    }
    settings->options = fitted.options;
    settings->loaded_at = renames_find_both(&fitted, settings->loaded_at) ? settings->loaded_at : NULL;
    return true;
}

/* A --key or --event-time that the tables lack leaves the model its own. Its settings `at` and `loaded_at` are about
 * runs and inputs, which only a replay has. */
static bool read_settings(Selection *selection, const Columns columns[2], Task *task, Error *err)
{
    Arena *arena = selection->invocation->arena;
    PairSettings *settings = &task->pair.settings;
    *settings = *selection->flags;
    if (!keep_fitting(arena, columns, settings, err)) {
        return false;
    }
    Strings fitting = column_flags(arena, settings);
    for (size_t i = 0; i < fitting.count; i++) {
        LIST_PUSH(arena, &selection->fitting, fitting.items[i]);
    }
    Arguments flags = selection->invocation->arguments;
    flags.values[OPTION_KEY] = settings->options.key.count ? flags.values[OPTION_KEY] : (Strings){0};
    flags.values[OPTION_EVENT_TIME] = settings->options.event_time ? flags.values[OPTION_EVENT_TIME] : (Strings){0};
    return model_settings_apply(arena, selection->workspace->project, task->pair.microbatch.model, &flags,
                                &task->arguments, err) &&
           gate_read_allowances(arena, &task->arguments, &task->gate, err) &&
           comparison_flags_read(arena, &task->arguments, &settings->options, err) &&
           keep_fitting(arena, columns, settings, err);
}

static bool prepare(Selection *selection, const Node *model, Task *task, Error *err)
{
    Arena *arena = selection->invocation->arena;
    Db *db = selection->workspace->db;
    TablePair *pair = &task->pair;
    if (!cancel_check(err) ||
        !state_tables_find(arena, selection->workspace, selection->state, model, pair, &task->report, err)) {
        return false;
    }
    if (task->report.verdict == VERDICT_NOT_CHECKED) {
        return true;
    }
    Columns columns[2];
    task->ready =
        db_columns(db, arena, sql_relation(db_sql(db, arena), &pair->legacy.relation), &columns[0], err) &&
        db_columns(db, arena, sql_relation(db_sql(db, arena), &pair->microbatch.relation), &columns[1], err) &&
        read_settings(selection, columns, task, err);
    return task->ready;
}

static void add_tasks(Selection *selection, Nodes models)
{
    Arena *arena = selection->invocation->arena;
    Strings ephemeral = {0};
    for (size_t i = 0; i < models.count; i++) {
        const Node *model = models.items[i];
        Task task = {.gate = *selection->gate};
        task.report.name = node_versioned_label(arena, model);
        task.report.file = project_path(arena, selection->workspace->project, model->path);
        if (text_equal(config_text(model, "materialized"), "ephemeral")) {
            LIST_PUSH(arena, &ephemeral, task.report.name);
            continue;
        }
        Error err = {0};
        if (!prepare(selection, model, &task, &err)) {
            model_report_fail(arena, &task.report, &err);
        }
        LIST_PUSH(arena, &selection->tasks, task);
    }
    if (ephemeral.count) {
        strings_addf(arena, &selection->invocation->report.notes, "Ephemeral, and so with no table to compare: %s.",
                     strings_join(arena, ephemeral, ", "));
    }
}

/* A flag may be meant for a model that failed, and then that failure is the one to tell. */
static bool refuse_idle_flags(const Selection *selection, Error *err)
{
    bool any = false;
    for (size_t i = 0; i < selection->tasks.count; i++) {
        any = any || selection->tasks.items[i].ready;
        if (selection->tasks.items[i].report.error) {
            return true;
        }
    }
    Strings flags = column_flags(selection->invocation->arena, selection->flags);
    for (size_t i = 0; any && i < flags.count; i++) {
        if (!strings_contain(selection->fitting, flags.items[i])) {
            error_set(err, ERROR_INPUT, "%s fits the columns of no selected model", flags.items[i]);
            return error_hint(err, "Check its spelling, or keep it under meta.batchproof in the model that needs it.");
        }
    }
    return true;
}

static void run_task(const Selection *selection, Task *task)
{
    Arena *arena = selection->invocation->arena;
    Db *db = selection->workspace->db;
    if (task->ready) {
        Error err = {0};
        comparison_flags_guard_values(&task->arguments, db);
        if (!cancel_check(&err) || !table_pair_compare(arena, db, &task->pair, &task->report, &err)) {
            model_report_fail(arena, &task->report, &err);
        }
    }
    if (!task->report.error) {
        gate_apply(arena, &task->gate, &task->report);
    }
}

/* That no model has changed is an answer. Any other way of comparing nothing is no pass. */
static bool refuse_nothing_compared(const Selection *selection, Error *err)
{
    Invocation *invocation = selection->invocation;
    if (!selection->tasks.count &&
        project_selects_by_state(selection->workspace->project, invocation->arguments.values[OPTION_SELECT])) {
        LIST_PUSH(invocation->arena, &invocation->report.notes,
                  "No model with a table is selected, so none was compared.");
        return true;
    }
    if (!selection->tasks.count || report_checked_nothing(&invocation->report)) {
        error_set(err, ERROR_INPUT, "no selected model has a table both in this target and in --state");
        return error_hint(err, "Build the models with dbt, pick another --target, or select others.");
    }
    return true;
}

bool state_comparison_run(Invocation *invocation, const Workspace *workspace, const PairSettings *flags,
                          const Gate *gate, Error *err)
{
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    Selection selection = {.invocation = invocation, .workspace = workspace, .flags = flags, .gate = gate};
    Nodes models = {0};
    if (!project_load_production(arena, workspace->project, option_text(arguments, OPTION_STATE), &selection.state,
                                 err) ||
        !project_select(arena, workspace->project, selection.state, arguments->values[OPTION_SELECT],
                        arguments->values[OPTION_EXCLUDE], &models, err)) {
        return false;
    }
    add_tasks(&selection, models);
    if (!refuse_idle_flags(&selection, err)) {
        return false;
    }
    for (size_t i = 0; i < selection.tasks.count; i++) {
        Task *task = &selection.tasks.items[i];
        run_task(&selection, task);
        LIST_PUSH(arena, &invocation->report.models, task->report);
        if (selection.tasks.count > 1) { /* a CI job may be ended for its silence */
            output_remarkf(invocation, "[%zu/%zu] %s: %s\n", i + 1, selection.tasks.count, task->report.name,
                           verdict_name(task->report.verdict));
        }
    }
    return refuse_nothing_compared(&selection, err);
}

/* The cutover: deploy, new partitions, backfills, the first run, and then the job again. */
#include "checks/cutover/cutover.h"
#include "checks/verify/commands.h"
#include "checks/verify/pending.h"
#include "dbt/batch.h"
#include "dbt/reach.h"

Strings cutover_names(const Cutover *cutover, const bool *chosen)
{
    Strings names = {0};
    for (size_t i = 0; i < cutover->tables.count; i++) {
        if (!chosen || chosen[i]) {
            LIST_PUSH(cutover->arena, &names, cutover->tables.items[i].name);
        }
    }
    return names;
}

const char *cutover_selectors(const Cutover *cutover, const bool *chosen)
{
    Strings words = {0};
    for (size_t i = 0; i < cutover->tables.count; i++) {
        if (!chosen || chosen[i]) {
            const char *selector = commands_selector(&cutover->production, cutover->tables.items[i].model);
            LIST_PUSH(cutover->arena, &words, text_shell_word(cutover->arena, selector));
        }
    }
    return strings_join(cutover->arena, words, " ");
}

static void add_step(const Cutover *cutover, RunbookStep step)
{
    LIST_PUSH(cutover->arena, &cutover->out->cutover, step);
}

static bool is_changed(const OldTable *table, const Lapse *lapse)
{
    (void)table;
    return lapse->kind == LAPSE_CHANGED;
}

static bool is_lost_in_next_run(const OldTable *table, const Lapse *lapse)
{
    (void)table;
    return lapse->pending && lapse->is_history;
}

static bool is_overwritten_in_next_run(const OldTable *table, const Lapse *lapse)
{
    return lapse->pending && !lapse->is_history && !lapse_is_rewritten(table, lapse);
}

static bool is_lowered_in_next_run(const OldTable *table, const Lapse *lapse)
{
    return is_overwritten_in_next_run(table, lapse) && lapse_is_lowered(lapse);
}

/* Whether the first run may give it other parents than it was held against. */
static bool has_moving_parents(const Cutover *cutover, const OldTable *table)
{
    const Project *project = cutover->request->verify.project;
    Nodes reach = cutover->production.reach;
    for (size_t i = 0; i < reach.count; i++) {
        const Examination *known = cutover->patients[i].examination;
        bool is_settled = (known && !known->lapses.count) ||
                          text_equal(config_text(reach.items[i], "materialized"), "ephemeral") ||
                          text_equal(config_text(reach.items[i], "materialized"), "view");
        if (!is_settled && reach.items[i] != table->model && reach_is_below(project, table->model, reach.items[i])) {
            return true;
        }
    }
    return false;
}

typedef struct {
    int64_t rows;
    bool at_most;
} Overwritten;

static Overwritten overwritten_by_first_run(const Cutover *cutover, const OldTable *table)
{
    const Examination *examination = table->patient->examination;
    Overwritten known = {table_rows(table, is_overwritten_in_next_run), false};
    if (!examination || !has_moving_parents(cutover, table)) {
        return known;
    }
    Window lookback = pending_window(table->patient->subject);
    int64_t rows = 0;
    for (size_t i = 0; i < examination->survey.days.count; i++) {
        const DayCount *day = &examination->survey.days.items[i];
        int64_t number = 0;
        bool is_within =
            compare_day_number(day, &number) && window_overlaps(lookback, (Window){number * DAY, (number + 1) * DAY});
        rows += is_within ? day->legacy : 0;
    }
    return rows > known.rows ? (Overwritten){rows, true} : known;
}

static int64_t overwritten_by_repair(const Patient *patient)
{
    int64_t rows = 0;
    for (size_t i = 0; i < patient->treatment.overwritten.count; i++) {
        rows += patient->treatment.overwritten.items[i];
    }
    return rows;
}

/* Putting the old models back brings no row back. A repair may reach models that do not move. */
static void add_backup(const Cutover *cutover)
{
    Arena *arena = cutover->arena;
    RunbookStep step = {0};
    Strings counts = {0};
    for (size_t i = 0; i < cutover->production.reach.count; i++) {
        const Node *model = cutover->production.reach.items[i];
        const OldTable *table = cutover_table(cutover, model);
        Overwritten all = table ? overwritten_by_first_run(cutover, table) : (Overwritten){0};
        all.rows += overwritten_by_repair(&cutover->patients[i]) + (table ? table_rows(table, is_lost_in_next_run) : 0);
        if (all.rows) {
            LIST_PUSH(arena, &step.models, node_versioned_label(arena, model));
            strings_addf(arena, &counts, "%s%s of %s", all.at_most ? "up to " : "", text_count(arena, all.rows, "row"),
                         node_versioned_label(arena, model));
        }
    }
    if (counts.count) {
        step.why = arena_printf(arena,
                                "The steps below overwrite or remove %s. If you may want the old values again, copy "
                                "%s first.",
                                strings_join(arena, counts, ", "), counts.count > 1 ? "those tables" : "that table");
        add_step(cutover, step);
    }
}

static bool rebuild_loses_nothing(const OldTable *table)
{
    const Examination *examination = table->patient->examination;
    return table->is_whole && !table_history(table) && !table_rows(table, is_changed) && !examination->unmerged_rows &&
           !subject_sets_full_refresh(table->patient->subject, false) && !table->patient->subject->carries_forward;
}

/* dbt gives a table its partitions only when it creates it. */
static void add_partitions(const Cutover *cutover, size_t index)
{
    Arena *arena = cutover->arena;
    const OldTable *table = &cutover->tables.items[index];
    bool *chosen = ARENA_ARRAY(arena, bool, cutover->tables.count);
    chosen[index] = true;
    RunbookStep step = {.models = cutover_names(cutover, chosen)};
    const char *need = arena_printf(arena, "%s needs a partition for each %s of %s.", table->name,
                                    config_text(table->model, "batch_size"), config_text(table->model, "event_time"));
    if (rebuild_loses_nothing(table)) {
        step.command = arena_printf(arena, "dbt run --select %s --full-refresh%s", cutover_selectors(cutover, chosen),
                                    cutover->request->verify.dbt_flags);
        step.batches = batch_count(table->patient->subject->period, table->patient->examination->rebuild.batches);
        step.why =
            arena_printf(arena, "%s A full refresh makes them. Readers see part of the table until it ends.", need);
    } else {
        int64_t history = table_history(table);
        step.why = arena_printf(arena,
                                "%s Copy it into a table with those partitions, by `create table ... partition by ... "
                                "as select *`, and give the copy its name. Do not use --full-refresh: it %s.",
                                need,
                                history ? arena_printf(arena, "would lose %s", text_count(arena, history, "row"))
                                        : "may not give every row back as it is");
    }
    add_step(cutover, step);
}

static void count_first_run(const Cutover *cutover, const OldTable *table, RunbookStep *step, Text *why)
{
    Arena *arena = cutover->arena;
    int64_t lost = table_rows(table, is_lost_in_next_run);
    int64_t lowered = table_rows(table, is_lowered_in_next_run);
    Overwritten overwritten = overwritten_by_first_run(cutover, table);
    ModelConfig config;
    Error unreadable;
    if (config_read(arena, table->model, &config, &unreadable)) {
        step->batches +=
            batch_count(config.batch_size, batch_span(&config, cutover->request->verify.now, table->is_missing));
    }
    if (lost) {
        text_addf(why, " In its lookback, %s has %s that its sources no longer hold.", table->name,
                  text_count(arena, lost, "row"));
    }
    if (lowered) {
        text_addf(why, " In its lookback, %s gets lower totals in %s.", table->name, text_count(arena, lowered, "row"));
    }
    if (table->is_missing && table->unbatched_rows) {
        text_addf(why, " %s will lack %s of the old model that no batch from its begin to the present holds.",
                  table->name, text_count(arena, table->unbatched_rows, "row"));
        lost += table->unbatched_rows;
    }
    step->rows_lost += lost;
    step->rows_overwritten += overwritten.rows;
    step->overwrites_at_most |= overwritten.at_most;
}

static void add_first_run(const Cutover *cutover, const RunCommand *command, bool is_first)
{
    RunbookStep step = command->step;
    Text why = {.arena = cutover->arena};
    bool is_counted = true;
    bool any_missing = false;
    text_add(&why, is_first ? "The first ordinary run on microbatch." : "Continue that run with this command.");
    for (size_t i = 0; i < cutover->tables.count; i++) {
        const OldTable *table = &cutover->tables.items[i];
        if (command->tables[i]) {
            count_first_run(cutover, table, &step, &why);
            any_missing |= table->is_missing;
            is_counted &= !table->unknown;
        }
    }
    text_addf(&why, "%s%s", any_missing ? " A model that has no table is built from its begin." : "", step.why);
    step.why = text_string(&why);
    step.rows_lost = is_counted ? step.rows_lost : UNCOUNTED;
    for (size_t i = 0; i < command->others.count; i++) {
        is_counted &= !node_is_incremental(command->others.items[i]);
    }
    step.rows_overwritten = is_counted ? step.rows_overwritten : UNCOUNTED;
    add_step(cutover, step);
}

void cutover_add_steps(Cutover *cutover, const RepairPlan *repair)
{
    Strings all = cutover_names(cutover, NULL);
    add_step(cutover, (RunbookStep){.why = "Pause the job, wait until no run is active, and deploy the diff. The "
                                           "rewrites take over the old tables.",
                                    .models = all});
    add_backup(cutover);
    for (size_t i = 0; i < cutover->tables.count; i++) {
        const OldTable *table = &cutover->tables.items[i];
        if (table_needs_partitions(cutover, table) && table->patient->treatment.kind != TREATMENT_FULL_REFRESH) {
            add_partitions(cutover, i);
        }
    }
    for (size_t i = 0; i < repair->steps.count; i++) {
        const RepairStep *step = &repair->steps.items[i];
        add_step(cutover, (RunbookStep){step->command, step->why, step->models, step->batches,
                                        .rows_overwritten = step->rows_overwritten});
    }
    RunCommands first_run = cutover_ordinary_run(cutover, NULL, true);
    for (size_t i = 0; i < first_run.count; i++) {
        add_first_run(cutover, &first_run.items[i], i == 0);
    }
    bool has_others_below = cutover->production.reach.count > cutover->tables.count;
    add_step(cutover,
             (RunbookStep){
                 .why = arena_printf(
                     cutover->arena,
                     "Start the job again.%s From now on, a pause that is longer than a model's "
                     "lookback leaves a hole. `batchproof verify` finds such holes.",
                     has_others_below
                         ? " The other models that read these tables may lack the newest rows until it has run once."
                         : ""),
                 .models = all});
}

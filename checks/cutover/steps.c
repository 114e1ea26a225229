/* The cutover: deploy, new partitions, backfills, the first run, and then the job again. */
#include "checks/cutover/cutover.h"
#include "checks/verify/commands.h"
#include "checks/verify/pending.h"
#include "dbt/batch.h"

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

static const char *selectors_of(const Cutover *cutover, const bool *chosen, bool with_missing_parents)
{
    Strings words = {0};
    for (size_t i = 0; i < cutover->tables.count; i++) {
        if (!chosen || chosen[i]) {
            const char *selector = commands_selector(&cutover->production, cutover->tables.items[i].model);
            const char *reach = with_missing_parents && cutover->tables.items[i].lacks_parents ? "+" : "";
            strings_addf(cutover->arena, &words, "%s%s", reach, text_shell_word(cutover->arena, selector));
        }
    }
    return strings_join(cutover->arena, words, " ");
}

const char *cutover_selectors(const Cutover *cutover, const bool *chosen)
{
    return selectors_of(cutover, chosen, false);
}

const char *cutover_dbt_run(const Cutover *cutover, const bool *chosen, const char *flags)
{
    return arena_printf(cutover->arena, "dbt run --select %s%s%s", cutover_selectors(cutover, chosen), flags,
                        cutover->request->verify.dbt_flags);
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

static bool is_replaced(const OldTable *table, const Lapse *lapse)
{
    return !lapse_stays(table, lapse) && (!lapse->pending || lapse->is_history);
}

/* Putting the old models back brings no row back. */
static void add_backup(const Cutover *cutover)
{
    Arena *arena = cutover->arena;
    RunbookStep step = {0};
    Strings counts = {0};
    for (size_t i = 0; i < cutover->tables.count; i++) {
        const OldTable *table = &cutover->tables.items[i];
        int64_t rows = table_rows(table, is_replaced);
        if (rows) {
            LIST_PUSH(arena, &step.models, table->name);
            strings_addf(arena, &counts, "%s of %s", text_count(arena, rows, "row"), table->name);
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
        step.command = cutover_dbt_run(cutover, chosen, " --full-refresh");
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

static void add_first_run(const Cutover *cutover)
{
    Arena *arena = cutover->arena;
    const char *command = arena_printf(arena, "dbt run --select %s%s", selectors_of(cutover, NULL, true),
                                       cutover->request->verify.dbt_flags);
    RunbookStep step = {command, .models = cutover_names(cutover, NULL)};
    Text why = {.arena = arena};
    bool is_counted = true;
    bool any_missing = false;
    text_add(&why, "The first ordinary run on microbatch.");
    for (size_t i = 0; i < cutover->tables.count; i++) {
        const OldTable *table = &cutover->tables.items[i];
        int64_t lost = table_rows(table, is_lost_in_next_run);
        ModelConfig config;
        Error unreadable;
        if (config_read(arena, table->model, &config, &unreadable)) {
            step.batches +=
                batch_count(config.batch_size, batch_span(&config, cutover->request->verify.now, table->is_missing));
        }
        if (lost) {
            text_addf(&why, " In its lookback, %s has %s that its sources no longer hold.", table->name,
                      text_count(arena, lost, "row"));
        }
        any_missing |= table->is_missing;
        step.rows_lost += lost;
        is_counted &= !table->unknown;
    }
    text_add(&why, any_missing ? " A model that has no table is built from its begin." : "");
    step.why = text_string(&why);
    step.rows_lost = is_counted ? step.rows_lost : UNCOUNTED;
    add_step(cutover, step);
}

void cutover_add_steps(Cutover *cutover, const RepairPlan *repair)
{
    Strings all = cutover_names(cutover, NULL);
    add_step(cutover, (RunbookStep){.why = "Pause the job, let a run that is under way end, and deploy the diff. "
                                           "The rewrites take over the old tables.",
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
        add_step(cutover, (RunbookStep){step->command, step->why, step->models, step->batches, 0});
    }
    add_first_run(cutover);
    add_step(cutover, (RunbookStep){.why = "Start the job again. From now on, a pause that is longer than a model's "
                                           "lookback leaves a hole, which verify finds.",
                                    .models = all});
}

#include "checks/verify/holes.h"

#include "checks/verify/commands.h"
#include "checks/verify/repair.h"
#include "dbt/batch.h"
#include "model/reading.h"

static void add_blind_steps(Arena *arena, const Hole *hole, const char *flags, RepairPlan *plan)
{
    for (size_t i = 0; i < hole->times.count; i++) {
        Window range = hole->times.items[i];
        RepairStep step = {
            .command = arena_printf(arena, "dbt run --select %s%s%s", text_shell_word(arena, hole->name),
                                    commands_range(arena, range), flags),
            .why =
                arena_printf(arena,
                             "%s has an unusual volume, and was not compared with its parents. This command loses any "
                             "rows of these days that the parents no longer hold, so count them first with `batchproof "
                             "verify`. Run it only if the model is on microbatch. Then run the models downstream too.",
                             hole->name),
            .batches = batch_count(hole->period, range)};
        LIST_PUSH(arena, &step.models, hole->name);
        LIST_PUSH(arena, &plan->steps, step);
    }
}

static void take_commands(Arena *arena, const Hole *hole, RepairPlan *plan)
{
    const char *label = node_versioned_label(arena, hole->model);
    Strings commands = {0};
    bool is_mentioned = false;
    for (size_t i = 0; i < plan->steps.count; i++) {
        if (strings_contain(plan->steps.items[i].models, label)) {
            LIST_PUSH(arena, &commands, plan->steps.items[i].command);
        }
    }
    for (size_t i = 0; i < plan->left.count; i++) {
        is_mentioned |= text_equal(plan->left.items[i].model, label);
    }
    for (size_t i = 0; i < hole->report->findings.count; i++) {
        Fix *fix = &hole->report->findings.items[i].fix;
        if (fix->commands.count) {
            fix->text = commands.count ? "Follow the repair plan." : "No run fixes this. The repair plan says why.";
            fix->commands = commands;
        }
    }
    if (!commands.count && !is_mentioned) {
        LIST_PUSH(
            arena, &plan->left,
            (Unrepaired){label,
                         arena_printf(arena, "%s has exactly what its parents give for %s, so look further upstream.",
                                      label, windows_text(arena, hole->times, hole->period))});
    }
}

static bool plan_models(Arena *arena, const VerifyRequest *request, Holes holes, Nodes models, RepairPlan *plan,
                        Error *err)
{
    Production production;
    bool ok = production_open(arena, request, models, &production, err);
    Patient *patients = ARENA_ARRAY(arena, Patient, production.reach.count);
    for (size_t i = 0; i < holes.count; i++) {
        if (holes.items[i].model) {
            patients[production_place(&production, holes.items[i].model)].complaint =
                (Complaint){.asked = holes.items[i].times, .wants_pending = true};
        }
    }
    ok = ok && repair_plan(&production, patients, plan, err);
    for (size_t i = 0; ok && i < holes.count; i++) {
        const Hole *hole = &holes.items[i];
        if (hole->model && !patients[production_place(&production, hole->model)].is_broken) {
            take_commands(arena, hole, plan);
        } else if (hole->model && node_is_microbatch(hole->model)) {
            add_blind_steps(arena, hole, request->dbt_flags, plan);
        }
    }
    return production_close(&production, ok, err);
}

bool holes_plan(Arena *arena, const VerifyRequest *request, Holes holes, RepairPlan *out, Error *err)
{
    Nodes models = {0};
    for (size_t i = 0; i < holes.count; i++) {
        if (holes.items[i].model) {
            LIST_PUSH(arena, &models, holes.items[i].model);
        } else {
            add_blind_steps(arena, &holes.items[i], "", out);
        }
    }
    return !models.count || plan_models(arena, request, holes, models, out, err);
}

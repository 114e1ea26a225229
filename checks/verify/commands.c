#include "checks/verify/commands.h"

#include "dbt/batch.h"

#include <string.h>

/* With a T, so that it needs no quotes. */
static const char *command_time(Arena *arena, Instant instant)
{
    return text_replace(arena, instant_brief(arena, instant), " ", "T");
}

const char *commands_range(Arena *arena, Window range)
{
    return arena_printf(arena, " --event-time-start %s --event-time-end %s", command_time(arena, range.start),
                        command_time(arena, range.end));
}

/* A bare name also selects a folder or a package of that name, and every version of a model. */
static const char *selector_of(const Production *production, const Node *model)
{
    Arena *arena = production->arena;
    const char *name = model->version ? arena_printf(arena, "%s.v%s", model->name, model->version) : model->name;
    const char *ways[] = {name, strings_join(arena, model->fqn, ".")};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Nodes selected = {0};
        Error none;
        bool any = project_select(arena, production->request->project, NULL, (Strings){&ways[i], 1, 0}, (Strings){0},
                                  &selected, &none);
        if (model->kind == NODE_SNAPSHOT || (any && selected.count == 1 && selected.items[0] == model)) {
            return ways[i];
        }
    }
    return arena_printf(arena, "path:%s", model->path);
}

/* dbt runs the models of one command parents first. */
static bool join_last(Arena *arena, RepairPlan *plan, const char *opening, const char *flags, const char *selector,
                      RepairStep step)
{
    RepairStep *last = plan->steps.count ? &plan->steps.items[plan->steps.count - 1] : NULL;
    if (!last || !text_starts_with(last->command, opening)) {
        return false;
    }
    const char *end = strstr(last->command + strlen(opening), " --");
    end = end ? end : last->command + strlen(last->command);
    if (!text_equal(end, flags)) {
        return false;
    }
    last->command = arena_printf(arena, "%.*s %s%s", (int)(end - last->command), last->command, selector, flags);
    last->why = arena_printf(arena, "%s %s", last->why, step.why);
    last->batches += step.batches;
    LIST_PUSH(arena, &last->models, step.models.items[0]);
    return true;
}

static void add_step(const Production *production, RepairPlan *plan, const Node *model, const char *own_flags,
                     RepairStep step)
{
    Arena *arena = production->arena;
    const char *opening = model->kind == NODE_SNAPSHOT ? "dbt snapshot --select" : "dbt run --select";
    const char *selector = text_shell_word(arena, selector_of(production, model));
    const char *flags = arena_printf(arena, "%s%s", own_flags, production->request->dbt_flags);
    LIST_PUSH(arena, &step.models, node_label(arena, model));
    if (!join_last(arena, plan, opening, flags, selector, step)) {
        step.command = arena_printf(arena, "%s %s%s", opening, selector, flags);
        LIST_PUSH(arena, &plan->steps, step);
    }
}

void commands_add(const Production *production, RepairPlan *plan, const Node *model, const Treatment *treatment)
{
    Arena *arena = production->arena;
    Windows ranges = treatment->batches;
    if (treatment->kind != TREATMENT_BACKFILL) {
        RepairStep step = {.why = treatment->reasons.items[0],
                           .batches = ranges.count ? batch_count(treatment->period, ranges.items[0]) : 0};
        add_step(production, plan, model, treatment->kind == TREATMENT_FULL_REFRESH ? " --full-refresh" : "", step);
        return;
    }
    for (size_t i = 0; i < ranges.count; i++) {
        RepairStep step = {.why = treatment->reasons.items[i],
                           .batches = batch_count(treatment->period, ranges.items[i])};
        add_step(production, plan, model, commands_range(arena, ranges.items[i]), step);
    }
}

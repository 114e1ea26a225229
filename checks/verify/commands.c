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
const char *commands_selector(const Production *production, const Node *model)
{
    Arena *arena = production->arena;
    const char *name = node_versioned_label(arena, model);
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

/* One command, for one model. */
typedef struct {
    const char *flags; /* each after a space */
    const char *why;
    int64_t batches;
    int64_t rows_overwritten;
} DbtCall;
typedef LIST(DbtCall) DbtCalls;

static DbtCalls calls_of(const Production *production, const Treatment *treatment)
{
    Arena *arena = production->arena;
    Windows ranges = treatment->batches;
    DbtCalls calls = {0};
    for (size_t i = 0; i < treatment->reasons.count; i++) {
        const char *own = treatment->kind == TREATMENT_BACKFILL       ? commands_range(arena, ranges.items[i])
                          : treatment->kind == TREATMENT_FULL_REFRESH ? " --full-refresh"
                                                                      : "";
        LIST_PUSH(arena, &calls,
                  (DbtCall){arena_printf(arena, "%s%s", own, production->request->dbt_flags),
                            treatment->reasons.items[i],
                            ranges.count ? batch_count(treatment->period, ranges.items[i]) : 0,
                            i < treatment->overwritten.count ? treatment->overwritten.items[i] : 0});
    }
    return calls;
}

/* Where its flags start, after the selectors. */
static const char *flags_of(const RepairStep *step, const char *opening)
{
    const char *flags = strstr(step->command + strlen(opening), " --");
    return flags ? flags : step->command + strlen(step->command);
}

/* Whether the last steps are these very calls for other models. dbt runs the models of one command parents first. */
static bool can_join(const RepairPlan *plan, const char *opening, DbtCalls calls)
{
    for (size_t i = 0; calls.count <= plan->steps.count && i < calls.count; i++) {
        const RepairStep *step = &plan->steps.items[plan->steps.count - calls.count + i];
        if (!text_starts_with(step->command, opening) || !text_equal(flags_of(step, opening), calls.items[i].flags)) {
            return false;
        }
    }
    return calls.count <= plan->steps.count;
}

void commands_add(const Production *production, RepairPlan *plan, const Node *model, const Treatment *treatment)
{
    Arena *arena = production->arena;
    const char *opening = model->kind == NODE_SNAPSHOT ? "dbt snapshot --select" : "dbt run --select";
    const char *selector = text_shell_word(arena, commands_selector(production, model));
    DbtCalls calls = calls_of(production, treatment);
    bool joins = (calls.count == 1 || treatment->keeps_to_batches) && can_join(plan, opening, calls);
    for (size_t i = 0; !joins && i < calls.count; i++) {
        LIST_PUSH(arena, &plan->steps,
                  (RepairStep){.command = arena_printf(arena, "%s%s", opening, calls.items[i].flags)});
    }
    for (size_t i = 0; i < calls.count; i++) {
        RepairStep *step = &plan->steps.items[plan->steps.count - calls.count + i];
        const char *flags = flags_of(step, opening);
        step->command = arena_printf(arena, "%.*s %s%s", (int)(flags - step->command), step->command, selector, flags);
        if (!joins) {
            step->why = calls.items[i].why;
        } else if (!text_ends_with(step->why, calls.items[i].why)) {
            step->why = arena_printf(arena, "%s %s", step->why, calls.items[i].why);
        }
        step->batches += calls.items[i].batches;
        step->rows_overwritten += calls.items[i].rows_overwritten;
        LIST_PUSH(arena, &step->models, node_versioned_label(arena, model));
    }
}

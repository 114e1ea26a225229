#include "reports/plan.h"
#include "reports/markdown/parts.h"

enum {
    LISTED = 10,
    NAMES = 4,
    PLAN_BUDGET = BYTE_BUDGET / 2
};

static const char *some(Arena *arena, Strings names)
{
    return markdown_escape(arena, phrase_some(arena, names, NAMES));
}

static void add_list(Text *out, const char *title, Strings items, const char *noun)
{
    size_t shown = 0;
    if (!items.count) {
        return;
    }
    text_addf(out, "### %s\n\n", title);
    while (shown < items.count && shown < LISTED &&
           markdown_within(out, PLAN_BUDGET, arena_printf(out->arena, "- %s\n", items.items[shown]))) {
        shown++;
    }
    text_add(out, "\n");
    markdown_remainder(out, shown, items.count, noun);
}

static Strings waves(Arena *arena, const AuditPlan *plan)
{
    Strings items = {0};
    for (size_t i = 0; i < plan->waves.count; i++) {
        const Wave *wave = &plan->waves.items[i];
        strings_addf(arena, &items, "**Wave %s:** %s", text_number(arena, wave->number),
                     phrase_wave_by_name(arena, wave, some));
    }
    return items;
}

static Strings parents(Arena *arena, const AuditPlan *plan)
{
    Strings items = {0};
    for (size_t i = 0; i < plan->parents.count; i++) {
        const WantedTime *wanted = &plan->parents.items[i];
        strings_addf(arena, &items, "%s%s: %s, for %s",
                     wanted->contested ? arena_printf(arena, "%s ", markdown_mark(TONE_CAUTION)) : "",
                     markdown_name(arena, wanted->time.parent), markdown_name(arena, wanted->time.column),
                     some(arena, wanted->models));
    }
    return items;
}

static Strings obstacles(Arena *arena, const AuditPlan *plan)
{
    Strings items = {0};
    for (size_t i = 0; i < plan->obstacles.count; i++) {
        const CommonObstacle *obstacle = &plan->obstacles.items[i];
        strings_addf(arena, &items, "`%s`, in %s. For %s: %s", obstacle->code,
                     text_count(arena, (int64_t)obstacle->models.count, "model"),
                     markdown_name(arena, obstacle->models.items[0]),
                     markdown_escape(arena, phrase_next_step(obstacle)));
    }
    return items;
}

static Strings errors(Arena *arena, const Report *report)
{
    SharedErrors shared = errors_by_reason(arena, report);
    Strings items = {0};
    for (size_t i = 0; i < shared.count; i++) {
        const char *hint = shared.items[i].first->hint;
        strings_addf(arena, &items, "%s. %s", markdown_escape(arena, phrase_shared_error(arena, &shared.items[i])),
                     markdown_escape(arena, hint ? hint : ""));
    }
    return items;
}

void markdown_plan(Text *out, const Report *report)
{
    Arena *arena = out->arena;
    const AuditPlan *plan = report->plan;
    add_list(out, WAVES_TITLE, waves(arena, plan), "wave");
    add_list(out, PARENTS_TITLE, parents(arena, plan), "parent");
    if (plan->parents.count && plan->parents.items[0].contested) {
        text_addf(out, "%s %s\n\n", markdown_mark(TONE_CAUTION), CONTESTED_ADVICE);
    }
    add_list(out, "Commonest obstacles", obstacles(arena, plan), "obstacle");
    add_list(out, "Could not be read", errors(arena, report), "reason");
    text_add(out, report->models.count > 1 ? "### Models\n\n" : "");
}

/* An audit of any number of models, on about one screen. */
#include "reports/plan.h"
#include "reports/terminal/parts.h"
#include "verdict/status.h"

enum {
    WAVES = 5,
    PARENTS = 5,
    OBSTACLES = 5,
    FAULTS = 8,
    NAMES = 2
};

static const char *name_some(Arena *arena, Strings names)
{
    return phrase_some(arena, names, NAMES);
}

static void add_waves(Screen *screen, const AuditPlan *plan)
{
    Arena *arena = screen->arena;
    screen_line(screen, 0, BOLD, WAVES_TITLE);
    for (size_t i = 0; i < plan->waves.count && i < WAVES; i++) {
        const Wave *wave = &plan->waves.items[i];
        screen_labelled(screen, 2, NULL, arena_printf(arena, "Wave %s", text_number(arena, wave->number)),
                        phrase_wave_by_name(arena, wave, name_some));
    }
    screen_remainder(screen, 2, WAVES, plan->waves.count);
}

/* Gives how many entries it took: one, or all the columns that are wanted of a contested parent. */
static size_t add_parent(Screen *screen, const WantedTime *wanted, size_t available)
{
    Arena *arena = screen->arena;
    Strings columns = {0};
    for (size_t i = 0; i < available && text_equal(wanted[i].time.parent, wanted->time.parent); i++) {
        strings_addf(arena, &columns, "%s for %s", wanted[i].time.column, phrase_some(arena, wanted[i].models, 1));
    }
    screen_labelled(screen, 2, wanted->contested ? screen_colour(TONE_CAUTION) : NULL, wanted->time.parent,
                    strings_join(arena, columns, "; but "));
    return columns.count;
}

static void add_parents(Screen *screen, const AuditPlan *plan)
{
    const WantedTime *all = plan->parents.items;
    size_t parents = 0;
    screen_line(screen, 0, BOLD, PARENTS_TITLE);
    for (size_t at = 0, lines = 0; at < plan->parents.count && lines < PARENTS; lines++) {
        at += add_parent(screen, &all[at], plan->parents.count - at);
    }
    for (size_t i = 0; i < plan->parents.count; i++) {
        parents += i == 0 || !text_equal(all[i].time.parent, all[i - 1].time.parent);
    }
    screen_remainder(screen, 2, PARENTS, parents);
    if (all->contested) {
        screen_prose(screen, 2, CONTESTED_ADVICE);
    }
}

static void add_obstacles(Screen *screen, const AuditPlan *plan)
{
    Arena *arena = screen->arena;
    screen_line(screen, 0, BOLD, "Commonest obstacles");
    for (size_t i = 0; i < plan->obstacles.count && i < OBSTACLES; i++) {
        const CommonObstacle *obstacle = &plan->obstacles.items[i];
        screen_labelled(screen, 2, screen_colour(TONE_CAUTION), obstacle->code,
                        arena_printf(arena, "%s%s%s", text_count(arena, (int64_t)obstacle->models.count, "model"),
                                     obstacle->models.count > 1 ? ", such as " : ", ", obstacle->models.items[0]));
        screen_prose(screen, 4, phrase_next_step(obstacle));
    }
    screen_remainder(screen, 2, OBSTACLES, plan->obstacles.count);
}

typedef struct {
    const Finding *first;
    Strings models;
} Fault;
typedef LIST(Fault) Faults;

static Fault *fault_like(Arena *arena, Faults *faults, const Finding *finding)
{
    for (size_t i = 0; i < faults->count; i++) {
        if (text_equal(faults->items[i].first->code, finding->code)) {
            return &faults->items[i];
        }
    }
    LIST_PUSH(arena, faults, (Fault){.first = finding});
    return &faults->items[faults->count - 1];
}

static void add_faults(Screen *screen, const Report *report)
{
    Arena *arena = screen->arena;
    Faults faults = {0};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        for (size_t k = 0; effort_of(model) == EFFORT_DONE && k < model->findings.count; k++) {
            const Finding *finding = &model->findings.items[k];
            Fault *fault = finding_fails(finding, report->fail_on) ? fault_like(arena, &faults, finding) : NULL;
            if (fault && !strings_contain(fault->models, model->name)) {
                LIST_PUSH(arena, &fault->models, model->name);
            }
        }
    }
    for (size_t i = 0; i < faults.count && i < FAULTS; i++) {
        screen_labelled(screen, 0, screen_colour(TONE_BAD), "Wrong on microbatch",
                        phrase_some(arena, faults.items[i].models, NAMES));
        screen_finding(screen, faults.items[i].first);
    }
    screen_remainder(screen, 0, FAULTS, faults.count);
    text_add(&screen->out, faults.count ? "\n" : "");
}

static void add_warned(Screen *screen, const Report *report)
{
    Strings warned = {0};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        if (effort_of(model) == EFFORT_DONE && !is_faulty_on_microbatch(model, report->fail_on) &&
            codes_worth_noting(screen->arena, model).count) {
            LIST_PUSH(screen->arena, &warned, model->name);
        }
    }
    if (warned.count) {
        screen_labelled(screen, 0, screen_colour(TONE_CAUTION), "On microbatch, with warnings",
                        phrase_some(screen->arena, warned, NAMES));
        text_add(&screen->out, "\n");
    }
}

void screen_plan(Screen *screen, const Report *report)
{
    const AuditPlan *plan = report->plan;
    screen->detailed = false;
    add_faults(screen, report);
    add_warned(screen, report);
    if (plan->waves.count) {
        add_waves(screen, plan);
        text_add(&screen->out, "\n");
    }
    if (plan->parents.count) {
        add_parents(screen, plan);
        text_add(&screen->out, "\n");
    }
    if (plan->obstacles.count) {
        add_obstacles(screen, plan);
        text_add(&screen->out, "\n");
    }
    if (plan->efforts[EFFORT_AUTOMATIC]) {
        screen_prose(screen, 0, "`batchproof migrate` rewrites the models that can move now, and tests that.");
    }
    if (report->models.count) {
        screen_prose(screen, 0, "`batchproof audit MODEL` shows one model in full, and --html all of them.");
    }
}

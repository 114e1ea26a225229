#include "checks/audit/plan.h"

#include "dbt/config.h"
#include "dbt/reach.h"
#include "model/reading.h"

#include <stdlib.h>
#include <string.h>

/* A model waits for each old-style one above it, but not for one that should stay: that wait would never end. */
static void number_waves(Arena *arena, const Project *project, Nodes models, Report *report)
{
    ModelReport **audited = ARENA_ARRAY(arena, ModelReport *, project->nodes.count);
    int64_t *waves_before = ARENA_ARRAY(arena, int64_t, project->nodes.count); /* for what reads it */
    for (size_t i = 0; i < models.count; i++) {
        audited[models.items[i]->position] = &report->models.items[i];
    }
    Nodes ordered = reach_ancestry(arena, project, models);
    for (size_t i = 0; i < ordered.count; i++) {
        const Node *node = ordered.items[i];
        ModelReport *model = audited[node->position];
        bool is_old_style = node_is_incremental(node) && !node_is_microbatch(node);
        int64_t above = 0;
        for (size_t k = 0; k < node->parents.count; k++) {
            int64_t parents = waves_before[node->parents.items[k]->position];
            above = parents > above ? parents : above;
        }
        if (model && model->audit && is_old_style) {
            model->audit->wave = above + 1;
        }
        bool may_move =
            is_old_style && !node->python && !node->foreign && !(model && effort_of(model) == EFFORT_REDESIGN);
        waves_before[node->position] = above + may_move;
    }
}

static void list_waves(Arena *arena, const Report *report, AuditPlan *plan)
{
    int64_t last = 0;
    for (size_t i = 0; i < report->models.count; i++) {
        const AuditRecord *audit = report->models.items[i].audit;
        last = audit && audit->wave > last ? audit->wave : last;
    }
    for (int64_t number = 1; number <= last; number++) {
        Wave wave = {.number = number};
        for (Effort effort = EFFORT_AUTOMATIC; effort <= EFFORT_NEEDS_INPUT; effort++) {
            for (size_t i = 0; i < report->models.count; i++) {
                const ModelReport *model = &report->models.items[i];
                if (model->audit && model->audit->wave == number && effort_of(model) == effort) {
                    LIST_PUSH(arena, &wave.models, model->name);
                    wave.automatic += effort == EFFORT_AUTOMATIC;
                }
            }
        }
        if (wave.models.count) {
            LIST_PUSH(arena, &plan->waves, wave);
        }
    }
}

static void want_time(Arena *arena, ParentTime time, const char *model, AuditPlan *plan)
{
    WantedTime *known = NULL;
    bool contested = false;
    for (size_t i = 0; i < plan->parents.count; i++) {
        WantedTime *other = &plan->parents.items[i];
        if (text_equal(other->time.parent, time.parent) && text_equal_folded(other->time.column, time.column)) {
            known = other;
        } else if (text_equal(other->time.parent, time.parent)) {
            contested = other->contested = true;
        }
    }
    if (!known) {
        LIST_PUSH(arena, &plan->parents, (WantedTime){time, .contested = contested});
        known = &plan->parents.items[plan->parents.count - 1];
    }
    LIST_PUSH(arena, &known->models, model);
}

static int by_count(size_t first, size_t second)
{
    return (first < second) - (first > second);
}

static int compare_wanted(const void *a, const void *b)
{
    const WantedTime *first = a;
    const WantedTime *second = b;
    int by_name = strcmp(first->time.parent, second->time.parent);
    int by_models = by_count(first->models.count, second->models.count);
    if (first->contested != second->contested) {
        return second->contested - first->contested;
    }
    int order = first->contested ? (by_name ? by_name : by_models) : (by_models ? by_models : by_name);
    return order ? order : strcmp(first->time.column, second->time.column);
}

typedef struct {
    const char *model;
    const Finding *finding;
} Occurrence;
typedef LIST(Occurrence) Occurrences;

/* One for each model that has the code. */
static Occurrences occurrences_of(Arena *arena, const Report *report, const char *code)
{
    Occurrences found = {0};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        Findings obstacles = effort_of(model) > EFFORT_AUTOMATIC ? model->audit->move.obstacles : (Findings){0};
        size_t at = 0;
        while (at < obstacles.count && !text_equal(obstacles.items[at].code, code)) {
            at++;
        }
        if (at < obstacles.count) {
            LIST_PUSH(arena, &found, (Occurrence){model->name, &obstacles.items[at]});
        }
    }
    return found;
}

static CommonObstacle gather(Arena *arena, const Report *report, const char *code)
{
    Occurrences all = occurrences_of(arena, report, code);
    size_t best = 0;
    size_t most = 0;
    for (size_t i = 0; i + most < all.count; i++) {
        size_t alike = 0;
        for (size_t k = i; k < all.count; k++) {
            alike += text_equal(all.items[i].finding->fix.text, all.items[k].finding->fix.text);
        }
        best = alike > most ? i : best;
        most = alike > most ? alike : most;
    }
    CommonObstacle common = {.code = code};
    for (size_t i = 0; i < all.count; i++) {
        const Occurrence *occurrence = &all.items[i == 0 ? best : i == best ? 0 : i];
        common.example = i ? common.example : occurrence->finding;
        LIST_PUSH(arena, &common.models, occurrence->model);
    }
    return common;
}

static int compare_obstacles(const void *a, const void *b)
{
    const CommonObstacle *first = a;
    const CommonObstacle *second = b;
    int order = by_count(first->models.count, second->models.count);
    return order ? order : strcmp(first->code, second->code);
}

void audit_plan(Arena *arena, const Project *project, Nodes models, Report *report)
{
    AuditPlan *plan = report->plan = ARENA_NEW(arena, AuditPlan);
    Strings codes = {0};
    number_waves(arena, project, models, report);
    list_waves(arena, report, plan);
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        Effort effort = effort_of(model);
        plan->efforts[effort] += !model->error;
        Move move = effort >= EFFORT_AUTOMATIC ? model->audit->move : (Move){0};
        for (size_t k = 0; effort != EFFORT_REDESIGN && k < move.parents.count; k++) {
            want_time(arena, move.parents.items[k], model->name, plan);
        }
        for (size_t k = 0; effort != EFFORT_AUTOMATIC && k < move.obstacles.count; k++) {
            const char *code = move.obstacles.items[k].code;
            if (!strings_contain(codes, code)) {
                LIST_PUSH(arena, &codes, code);
                LIST_PUSH(arena, &plan->obstacles, gather(arena, report, code));
            }
        }
    }
    if (plan->parents.count) {
        qsort(plan->parents.items, plan->parents.count, sizeof(WantedTime), compare_wanted);
    }
    if (plan->obstacles.count) {
        qsort(plan->obstacles.items, plan->obstacles.count, sizeof(CommonObstacle), compare_obstacles);
    }
}

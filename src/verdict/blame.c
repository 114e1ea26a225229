#include "verdict/blame.h"

#include "verdict/status.h"

typedef LIST(const ModelReport *) ModelList;

static const ModelReport *model_named(const Report *report, const char *name)
{
    for (size_t i = 0; name && i < report->models.count; i++) {
        if (text_equal(report->models.items[i].name, name)) {
            return &report->models.items[i];
        }
    }
    return NULL;
}

static bool fails(const Report *report, const ModelReport *model)
{
    return model && model_report_status(model, report->fail_on) != STATUS_PASS;
}

const char *finding_culprit(const Finding *finding)
{
    return text_equal(finding->code, "upstream") ? finding->subject : NULL;
}

bool finding_is_inherited(const Report *report, const Finding *finding)
{
    return fails(report, model_named(report, finding_culprit(finding)));
}

/* A model that stays in a migration has its obstacles to answer for, wherever they come from. */
static bool only_inherits(const Report *report, const ModelReport *model)
{
    bool any = false;
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        if (finding_fails(finding, report->fail_on)) {
            if (!finding_is_inherited(report, finding)) {
                return false;
            }
            any = true;
        }
    }
    return any && !model->error && !(model->migration && model->migration->obstacles.count);
}

/* Those that its failing findings blame. */
static Strings culprits_of(Arena *arena, const Report *report, const ModelReport *model)
{
    Strings names = {0};
    for (size_t i = 0; model && i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        if (finding_culprit(finding) && finding_fails(finding, report->fail_on)) {
            LIST_PUSH(arena, &names, finding_culprit(finding));
        }
    }
    return names;
}

static ModelList parents_first(Arena *arena, const Report *report, const BlamedNode *nodes)
{
    ModelList models = {0};
    bool *listed = ARENA_ARRAY(arena, bool, report->models.count);
    for (size_t i = 0; i < report->lineage.count; i++) {
        if (nodes[i].model) {
            LIST_PUSH(arena, &models, nodes[i].model);
            listed[nodes[i].model - report->models.items] = true;
        }
    }
    for (size_t i = 0; i < report->models.count; i++) {
        if (!listed[i]) {
            LIST_PUSH(arena, &models, &report->models.items[i]);
        }
    }
    return models;
}

static void add_heir(Arena *arena, Blame *blame, const char *heir, Strings culprits)
{
    for (size_t i = 0; i < blame->faults.count; i++) {
        Fault *fault = &blame->faults.items[i];
        bool reaches = strings_contain(culprits, fault->model->name);
        for (size_t k = 0; !reaches && k < culprits.count; k++) {
            reaches = strings_contain(fault->heirs, culprits.items[k]);
        }
        if (reaches) {
            LIST_PUSH(arena, &fault->heirs, heir);
        }
    }
}

/* A fault leaves a model that is blamed, and goes through the nodes on the way to one that blames. */
static void trace_paths(Arena *arena, const Report *report, Strings blamed, BlamedNode *nodes)
{
    for (size_t i = 0; i < report->lineage.count; i++) {
        const LineageNode *node = &report->lineage.items[i];
        nodes[i].takes_fault_in = culprits_of(arena, report, nodes[i].model).count > 0;
        nodes[i].passes_fault_on = strings_contain(blamed, node->name);
        for (size_t k = 0; k < node->parents.count; k++) {
            nodes[i].passes_fault_on |=
                (!nodes[i].model || nodes[i].takes_fault_in) && nodes[node->parents.items[k]].passes_fault_on;
        }
    }
    for (size_t i = report->lineage.count; i-- > 0;) {
        const LineageNode *node = &report->lineage.items[i];
        for (size_t k = 0; nodes[i].takes_fault_in && k < node->parents.count; k++) {
            BlamedNode *parent = &nodes[node->parents.items[k]];
            parent->takes_fault_in |= !parent->model;
        }
    }
}

Blame blame_of(Arena *arena, const Report *report)
{
    Blame blame = {.nodes = ARENA_ARRAY(arena, BlamedNode, report->lineage.count)};
    for (size_t i = 0; i < report->lineage.count; i++) {
        blame.nodes[i].model = model_named(report, report->lineage.items[i].name);
    }
    Strings blamed = {0};
    ModelList models = parents_first(arena, report, blame.nodes);
    for (size_t i = 0; i < models.count; i++) {
        const ModelReport *model = models.items[i];
        Strings culprits = culprits_of(arena, report, model);
        add_heir(arena, &blame, model->name, culprits);
        for (size_t k = 0; k < culprits.count; k++) {
            LIST_PUSH(arena, &blamed, culprits.items[k]);
        }
        if (fails(report, model) && !only_inherits(report, model)) {
            LIST_PUSH(arena, &blame.faults, (Fault){.model = model});
        }
    }
    trace_paths(arena, report, blamed, blame.nodes);
    return blame;
}

Strings blame_origins(Arena *arena, const Blame *blame, const ModelReport *model)
{
    Strings origins = {0};
    for (size_t i = 0; i < blame->faults.count; i++) {
        const Fault *fault = &blame->faults.items[i];
        if (fault->model == model) {
            return (Strings){0};
        }
        if (strings_contain(fault->heirs, model->name)) {
            LIST_PUSH(arena, &origins, fault->model->name);
        }
    }
    return origins;
}

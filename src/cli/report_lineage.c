#include "cli/report_lineage.h"

#include "base/json.h"
#include "dbt/reach.h"
#include "verdict/blame.h"

static Nodes named_nodes(Arena *arena, const Project *project, const Report *report)
{
    json_t *names = json_adopt(arena, json_object());
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        json_object_set_new_nocheck(names, model->name, json_true());
        for (size_t k = 0; k < model->findings.count; k++) {
            const char *culprit = finding_culprit(&model->findings.items[k]);
            json_object_set_new_nocheck(names, culprit ? culprit : model->name, json_true());
        }
    }
    Nodes nodes = {0};
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        if (node->enabled && json_object_del(names, node_versioned_label(arena, node)) == 0) {
            LIST_PUSH(arena, &nodes, node);
        }
    }
    return nodes;
}

void report_add_lineage(Arena *arena, const Project *project, Report *report)
{
    if (!project || report->models.count < 2) {
        return;
    }
    Nodes named = named_nodes(arena, project, report);
    bool *is_named = ARENA_ARRAY(arena, bool, project->nodes.count);
    size_t *places = ARENA_ARRAY(arena, size_t, project->nodes.count); /* from 1; 0 for a node that is left out */
    for (size_t i = 0; i < named.count; i++) {
        is_named[named.items[i]->position] = true;
    }
    Nodes above = reach_ancestry(arena, project, named);
    for (size_t i = 0; i < above.count; i++) {
        const Node *node = above.items[i];
        LineageNode entry = {.name = node_versioned_label(arena, node)};
        for (size_t k = 0; k < node->parents.count; k++) {
            size_t place = places[node->parents.items[k]->position];
            if (place) {
                LIST_PUSH(arena, &entry.parents, place - 1);
            }
        }
        if (is_named[node->position] || entry.parents.count) {
            LIST_PUSH(arena, &report->lineage, entry);
            places[node->position] = report->lineage.count;
        }
    }
}

/* describe DIRECTORY [MANIFEST]: prints the nodes of a project as JSON, for conformance.py. */
#include "dbt/config.h"

#include <stdio.h>

static json_t *array_of(Strings strings)
{
    json_t *array = json_array();
    for (size_t i = 0; i < strings.count; i++) {
        json_array_append_new(array, json_string(strings.items[i]));
    }
    return array;
}

static json_t *describe(Arena *arena, const Project *project, const Node *node)
{
    Strings parents = {0};
    for (size_t i = 0; i < node->parents.count; i++) {
        LIST_PUSH(arena, &parents, node->parents.items[i]->id);
    }
    return json_pack("{ss? ss so so so sO ss ss? ss?}", "problem",
                     node->problem ? error_text(arena, node->problem) : NULL, "path", node->path, "fqn",
                     array_of(node->fqn), "tags", array_of(node->tags), "parents", array_of(parents), "config",
                     node->config, "relation", sql_relation((Sql){arena, project->target.dialect}, &node->relation),
                     "loaded_at_field", node->loaded_at_field, "properties_path", node->properties_path);
}

int main(int count, char **words)
{
    Arena arena = {0};
    Error err = {0};
    const Project *project = NULL;
    ProjectOptions options = {.directory = words[1], .manifest = count > 2 ? words[2] : NULL};
    if (!project_load(&arena, &options, &project, &err)) {
        fprintf(stderr, "%s\n", error_text(&arena, &err));
        return 2;
    }
    json_t *nodes = json_object();
    for (size_t i = 0; i < project->nodes.count; i++) {
        if (project->nodes.items[i]->enabled) {
            json_object_set_new(nodes, project->nodes.items[i]->id, describe(&arena, project, project->nodes.items[i]));
        }
    }
    return json_dumpf(nodes, stdout, 0) == 0 ? 0 : 2;
}

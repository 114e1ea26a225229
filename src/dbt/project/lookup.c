/* Finding nodes and files in a loaded project. */
#include "base/file.h"
#include "dbt/project/loader.h"

#include <string.h>

const char *project_path(Arena *arena, const Project *project, const char *path)
{
    return file_join(arena, project->directory, path);
}

const char *node_label(Arena *arena, const Node *node)
{
    return node->source_name ? arena_printf(arena, "%s.%s", node->source_name, node->name) : node->name;
}

const char *node_versioned_label(Arena *arena, const Node *node)
{
    return node->version ? arena_printf(arena, "%s.v%s", node->name, node->version) : node_label(arena, node);
}

const char *node_column_type(const Node *node, const char *column)
{
    /* A version's columns follow the model's, and override them. */
    for (size_t i = node->columns.count; i-- > 0;) {
        if (text_equal_folded(node->columns.items[i].name, column)) {
            return node->columns.items[i].type;
        }
    }
    return NULL;
}

const Node *project_node(const Project *project, const char *id)
{
    const Node *disabled = NULL;
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        if (text_equal(node->id, id)) {
            if (node->enabled) {
                return node;
            }
            disabled = node;
        }
    }
    return disabled;
}

/* A path may start at the working directory or at the project's. */
static const Node *find_by_path(Arena *scratch, const Project *project, const char *path)
{
    const char *absolute = file_absolute(scratch, path);
    absolute = absolute ? absolute : file_absolute(scratch, project_path(scratch, project, path));
    const char *file_name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        if (node->kind == NODE_MODEL && text_ends_with(node->path, file_name) &&
            (absolute ? text_equal(absolute, file_absolute(scratch, project_path(scratch, project, node->path)))
                      : text_equal(node->path, path))) {
            return node;
        }
    }
    return NULL;
}

/* NAME, NAME.vN, NAME_vN or PACKAGE.NAME. Letter case counts only where it tells two models apart. */
static const Node *find_by_name(Arena *scratch, const Project *project, const char *name)
{
    const Node *found = macros_resolve(project->macros, project->name, &(Reference){.name = name});
    if (found && found->kind == NODE_MODEL) {
        return found;
    }
    found = NULL;
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        const char *spellings[] = {
            node->version ? arena_printf(scratch, "%s.v%s", node->name, node->version) : node->name,
            node->version ? arena_printf(scratch, "%s_v%s", node->name, node->version) : node->id,
            arena_printf(scratch, "%s.%s", node->package, node->name),
        };
        for (size_t j = 0; node->kind == NODE_MODEL && j < COUNT_OF(spellings); j++) {
            if (text_equal_folded(spellings[j], name) && (!found || (node->enabled && !found->enabled))) {
                found = node;
            }
        }
    }
    return found;
}

static bool refuse_name(Arena *scratch, const Project *project, const char *name, Error *err)
{
    Strings names = {0};
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        if (node->kind == NODE_MODEL && node->enabled) {
            LIST_PUSH(scratch, &names, node->name);
        }
    }
    const char *nearest = strings_nearest(names, name);
    error_set(err, ERROR_INPUT, "project %s has no model %s", project->name, name);
    return nearest ? error_hint(err, "Did you mean %s?", nearest)
                   : error_hint(err, "Give a model's name, or the path of its .sql file.");
}

bool project_find_model(const Project *project, const char *name, const Node **out, Error *err)
{
    Arena scratch = {0};
    bool is_path = strchr(name, '/') || path_is_sql(name) || path_has_extension(name, "py");
    *out = is_path ? find_by_path(&scratch, project, name) : find_by_name(&scratch, project, name);
    bool ok = *out || refuse_name(&scratch, project, name, err);
    if (*out && !(*out)->enabled) {
        error_set(err, ERROR_INPUT, "model %s is disabled", name);
        ok = error_hint(err, "Check its `enabled` config, and the --target and --vars that this may depend on.");
    }
    arena_release(&scratch);
    return ok;
}

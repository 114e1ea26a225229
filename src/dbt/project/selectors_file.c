/* Reads selectors.yml. A fault in it stops only the commands that use a selector. */
#include "base/file.h"
#include "dbt/project/loader.h"

#include <string.h>

static bool index_selectors(const Yaml *yaml, const json_t *written, const json_t *list, json_t *index, Error *err)
{
    bool has_default = false;
    if (!json_is_array(list) && json_object_size(yaml->root)) {
        error_set(err, ERROR_INPUT, "expected a list under `selectors:`");
        return error_locate(err, yaml->file, 0);
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        bool is_default = json_is_true(json_object_get(entry, "default"));
        const char *fault = !json_text(entry, "name") || !json_object_get(entry, "definition")
                                ? "a selector needs a `name` and a `definition`"
                            : is_default && has_default ? "only one selector may have `default: true`"
                                                        : NULL;
        if (fault) {
            error_set(err, ERROR_INPUT, "%s", fault);
            return error_locate(err, yaml->file, yaml_line(yaml, json_array_get(written, i)));
        }
        has_default |= is_default;
        json_object_set_nocheck(index, json_text(entry, "name"), entry);
    }
    return true;
}

static bool read_file(Loader *loader, const char *file, json_t *index, Error *err)
{
    const char *text = NULL;
    Yaml yaml;
    if (!file_read(loader->arena, file, &text, err) || !yaml_parse_mapping(loader->arena, file, text, &yaml, err)) {
        return false;
    }
    json_t *written = json_object_get(yaml.root, "selectors");
    json_t *list = NULL;
    return yaml_render(loader->arena, &yaml, loader_settings_scope(loader, loader->packages.items[0]), written, &list,
                       err) &&
           index_selectors(&yaml, written, list, index, err);
}

void loader_read_selectors(Loader *loader)
{
    Project *project = loader->project;
    const char *file = project_path(loader->arena, project, "selectors.yml");
    json_t *index = json_adopt(loader->arena, json_object());
    Error err;
    if (!loader->packages.items[0]->settings.root || !file_exists(file)) {
        return;
    }
    if (!read_file(loader, file, index, &err)) {
        project->selectors_problem = problem_keep(loader->arena, &err);
        json_object_clear(index);
    }
    project->selectors = index;
}

const char *project_default_selector(const Project *project)
{
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach ((json_t *)project->selectors, name, entry) {
        if (json_is_true(json_object_get(entry, "default"))) {
            return name;
        }
    }
    return NULL;
}

/* The name is matched as a pattern, so a wildcard can stand for a character that would end the term. */
const char *selector_term(Arena *arena, const char *name)
{
    char *term = arena_strdup(arena, arena_printf(arena, "selector:%s", name));
    for (char *at = term; (at = strpbrk(at, " ,+[")); at++) {
        *at = '?';
    }
    return term;
}

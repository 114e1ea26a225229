/* --vars, and the vars of dbt_project.yml or vars.yml. */
#include "base/file.h"
#include "dbt/project/loader.h"
#include "dbt/project/yaml_types.h"

#include <string.h>

bool loader_read_cli_vars(Loader *loader, Error *err)
{
    const char *text = loader->project->options.vars;
    Yaml yaml = {0};
    bool ok = !text || yaml_parse_mapping(loader->arena, "--vars", text, &yaml, err);
    Strings names = ok ? json_keys(loader->arena, yaml.root) : (Strings){0};
    for (size_t i = 0; ok && i < names.count; i++) {
        if (strpbrk(names.items[i], ":=") && json_is_null(json_object_get(yaml.root, names.items[i]))) {
            ok = error_set(err, ERROR_INPUT, "--vars: YAML reads `%s` as a name without a value", names.items[i]);
        }
    }
    if (!ok) {
        return error_hint(err, "Write it as in dbt, with a space after each colon: --vars '{days: 3}'.");
    }
    loader->cli_vars = json_is_object(yaml.root) ? yaml.root : NULL;
    loader->root_vars = loader->cli_vars;
    yaml_types_add(loader->project->yaml_types, yaml.types);
    return true;
}

static bool read_vars_file(Loader *loader, const char *file, json_t **out, Error *err)
{
    const char *text = NULL;
    Yaml yaml;
    if (!loader_read_file(loader, "vars.yml", &text, err) ||
        !yaml_parse_mapping(loader->arena, file, text, &yaml, err)) {
        return false;
    }
    *out = json_object_get(yaml.root, "vars");
    yaml_types_add(loader->project->yaml_types, yaml.types);
    if (*out && !json_is_object(*out) && !json_is_null(*out)) {
        error_set(err, ERROR_INPUT, "`vars` must hold names with values");
        return error_locate(err, file, 0);
    }
    return true;
}

bool loader_read_project_vars(Loader *loader, Error *err)
{
    Arena *arena = loader->arena;
    Project *project = loader->project;
    Package *root = loader->packages.items[0];
    DbtVersion version = project->options.version;
    const char *file = project_path(arena, project, "vars.yml");
    json_t *vars = NULL;
    if (!root->settings.root || !file_exists(file)) {
        return true;
    }
    if (!version_has_1_12_files(version)) {
        LIST_PUSH(arena, &project->notes, note_of_new_file(arena, version, file));
        return true;
    }
    if (!read_vars_file(loader, file, &vars, err)) {
        return error_hint(err, "dbt 1.12 reads this file. For an older dbt, pass --dbt-version 1.11.");
    }
    if (!json_object_size(vars)) {
        strings_addf(arena, &project->notes, "%s sets nothing, since it has no names under `vars:`.", file);
    } else if (!json_object_size(root->vars)) {
        LIST_PUSH(arena, &project->notes, note_of_new_file(arena, version, file));
        root->vars = vars;
        loader->root_vars = json_adopt(arena, json_copy(vars));
        json_object_update(loader->root_vars, loader->cli_vars);
    } else if (version.text) {
        error_set(err, ERROR_INPUT, "both vars.yml and dbt_project.yml have vars, which dbt %s refuses", version.text);
        error_hint(err, "Keep them in one of the two files.");
        return error_locate(err, file, 0);
    } else {
        strings_addf(
            arena, &project->notes,
            "%s was not read, as by dbt 1.11. dbt 1.12 refuses the project, since dbt_project.yml has vars too.", file);
    }
    return true;
}

/* The steps of loading a project, in order. */
#include "base/cancel.h"
#include "base/file.h"
#include "dbt/environment.h"
#include "dbt/project/loader.h"
#include "dbt/state_environment.h"

#include <string.h>

static bool holds_project(Arena *arena, const char *directory)
{
    return file_exists(file_join(arena, directory, "dbt_project.yml"));
}

/* Keeps the path relative, as it is shown in messages. */
static const char *search_upwards(Arena *arena, const char *directory)
{
    while (!holds_project(arena, directory)) {
        const char *absolute = file_absolute(arena, directory);
        if (!absolute || text_equal(absolute, "/")) {
            return NULL;
        }
        const char *slash = strrchr(directory, '/');
        const char *last = slash ? slash + 1 : directory;
        if (last[0] == '.' || !last[0]) {
            directory = file_join(arena, directory, "..");
        } else if (slash) {
            directory = arena_strndup(arena, directory, slash == directory ? 1 : (size_t)(slash - directory));
        } else {
            directory = ".";
        }
    }
    return directory;
}

const char *project_find_directory(Arena *arena, const ProjectOptions *options)
{
    const char *named = environment_option(options->directory, "PROJECT_DIR");
    if (named) {
        return named;
    }
    const char *found = search_upwards(arena, ".");
    for (size_t i = 0; !found && i < options->loose_files.count; i++) {
        const char *path = options->loose_files.items[i];
        const char *slash = strrchr(path, '/');
        found = slash ? search_upwards(arena, arena_strndup(arena, path, (size_t)(slash - path))) : NULL;
    }
    return found;
}

static Loader start_loader(Arena *arena, const ProjectOptions *options)
{
    Loader loader = {
        .arena = arena,
        .project = ARENA_NEW(arena, Project),
        .properties_by_file = json_adopt(arena, json_object()),
        .source_overrides = json_adopt(arena, json_array()),
        .exposures = json_adopt(arena, json_array()),
    };
    loader.project->options = *options;
    loader.project->yaml_types = json_adopt(arena, json_object());
    return loader;
}

static bool read_root(Loader *loader, Error *err)
{
    const char *directory = project_find_directory(loader->arena, &loader->project->options);
    loader->project->directory = directory ? directory : ".";
    if (directory && !holds_project(loader->arena, directory)) {
        error_set(err, ERROR_INPUT, "there is no dbt_project.yml in %s", directory);
        return error_hint(err, "Give --project-dir the folder that holds it.");
    }
    return loader_read_cli_vars(loader, err) && loader_read_root(loader, directory != NULL, err) &&
           loader_read_project_vars(loader, err);
}

bool project_read_target(Arena *arena, const ProjectOptions *options, Target *out, Error *err)
{
    Loader loader = start_loader(arena, options);
    if (!read_root(&loader, err) || !loader_read_target(&loader, true, err)) {
        return false;
    }
    *out = loader.project->target;
    return true;
}

bool project_peek_target(Arena *arena, const ProjectOptions *options, Target *out)
{
    Loader loader = start_loader(arena, options);
    Error unreadable;
    bool ok = read_root(&loader, &unreadable) && loader_read_target(&loader, false, &unreadable);
    *out = loader.project->target;
    return ok;
}

static bool is_yaml(const char *path)
{
    return path_has_extension(path, "yml") || path_has_extension(path, "yaml");
}

/* dbt looks for properties in every folder that dbt_project.yml names, and two such folders may be one. */
static bool read_yaml_once(Loader *loader, const Package *package, PackageFile file, json_t *seen, Error *err)
{
    if (!is_yaml(file.path) || json_object_get(seen, file.path)) {
        return true;
    }
    json_object_set_new_nocheck(seen, file.path, json_true());
    return loader_read_properties(loader, package, file, err);
}

static bool read_package_files(Loader *loader, const Package *package, Error *err)
{
    json_t *seen = json_adopt(loader->arena, json_object());
    PackageFiles files = {0};
    bool ok = package_files(loader, package, "macro-paths", "macros", &files, err);
    for (size_t i = 0; ok && i < files.count; i++) {
        const char *path = files.items[i].path;
        const char *text = NULL;
        ok = loader_reads_as_sql(loader, path) ? loader_read_file(loader, path, &text, err)
                                               : read_yaml_once(loader, package, files.items[i], seen, err);
        if (ok && text) {
            macros_add_file(loader->macros, package->name, path, text);
        }
    }
    for (NodeKind kind = NODE_MODEL; ok && kind <= NODE_SNAPSHOT; kind++) {
        if (!KIND_NAMES[kind].paths_key) {
            continue;
        }
        ok = package_files(loader, package, KIND_NAMES[kind].paths_key, KIND_NAMES[kind].section, &files, err);
        for (size_t i = 0; ok && i < files.count; i++) {
            ok = read_yaml_once(loader, package, files.items[i], seen, err) &&
                 loader_add_file(loader, package, kind, files.items[i], err);
        }
    }
    return ok;
}

static bool read_files(Loader *loader, Error *err)
{
    for (size_t i = 0; i < loader->packages.count; i++) {
        if (!read_package_files(loader, loader->packages.items[i], err)) {
            return false;
        }
    }
    for (size_t i = 0; i < loader->drafts.count; i++) {
        Draft *draft = loader->drafts.items[i];
        if (draft->node.kind == NODE_SOURCE) {
            loader_finish_source(loader, draft);
        } else {
            loader_describe(loader, draft,
                            loader_find_properties(loader, draft->package, draft->node.kind, draft->node.name));
            loader_parse_node(loader, draft);
        }
        if (!cancel_check(err)) {
            return false;
        }
    }
    return true;
}

/* The likeliest cause of an unknown macro or model, where it applies. */
static void suggest_dbt_deps(Loader *loader)
{
    Arena *arena = loader->arena;
    for (size_t i = 0; loader->project->missing_packages && i < loader->drafts.count; i++) {
        Node *node = &loader->drafts.items[i]->node;
        if (node->problem && !node->problem->hint[0]) {
            Error problem = *node->problem;
            project_blame_packages(loader->project, &problem);
            node->problem = problem_keep(arena, &problem);
        }
    }
}

/* The newest dbt to have run here may be an editor's, and not production's. So it is only told of. */
static void note_dbt_2(Loader *loader)
{
    Project *project = loader->project;
    const char *path = project->target_directory && !project->options.version.text && !project->options.overlays.count
                           ? manifest_path(loader->arena, project->target_directory)
                           : NULL;
    if (path && version_is_2(version_of_manifest(loader->arena, path))) {
        strings_addf(loader->arena, &project->notes,
                     "dbt 2 wrote %s, but batches follow dbt 1. If dbt 2 runs the project, pass --dbt-version 2.",
                     path);
    }
}

/* Without secrets; NULL where the profile cannot be read. */
static json_t *target_fields_under(Arena *arena, const ProjectOptions *options, const json_t *environment)
{
    Loader loader = start_loader(arena, options);
    Error unreadable;
    loader.project->environment = environment;
    bool ok = read_root(&loader, &unreadable) && loader_read_target(&loader, false, &unreadable);
    return ok ? json_adopt(arena, json_deep_copy(loader.project->target.fields)) : NULL;
}

/* Both sides run in one process, on the current target. */
static Strings shared_environment_changes(Arena *arena, const Project *current, const json_t *environment)
{
    Strings phrases = {0};
    Strings names = environment_ambient_changes(arena, environment);
    for (size_t i = 0; i < names.count; i++) {
        strings_addf(arena, &phrases, "%s in .env", names.items[i]);
    }
    json_t *old = target_fields_under(arena, &current->options, environment);
    json_t *now = old ? target_fields_under(arena, &current->options, NULL) : NULL;
    Strings keys = json_keys(arena, now);
    Strings fields = {0};
    for (size_t i = 0; i < keys.count; i++) {
        if (!text_equal(keys.items[i], "threads") &&
            !json_equal(json_object_get(old, keys.items[i]), json_object_get(now, keys.items[i]))) {
            LIST_PUSH(arena, &fields, keys.items[i]);
        }
    }
    if (fields.count) {
        strings_addf(arena, &phrases, "what .env gives the profile (%s)", strings_join(arena, fields, ", "));
    }
    return phrases;
}

/* A manifest was rendered when it was written, and its .env is not known. */
static bool read_state_environment(Arena *arena, Project *state, const Project *current, Error *err)
{
    const ProjectOptions *options = &state->options;
    if (options->manifest || !version_has_1_12_files(options->version)) {
        return true;
    }
    if (!state_environment_read(arena, current->directory, options->directory, version_is_2(options->version),
                                &state->environment, &state->environment_note, err)) {
        return false;
    }
    if (state->environment) {
        state->environment_changes = shared_environment_changes(arena, current, state->environment);
    }
    return true;
}

/* `current` is the project whose earlier state this is, or NULL. */
static bool load(Arena *arena, const ProjectOptions *options, const Project *current, const Project **out, Error *err)
{
    Loader loader = start_loader(arena, options);
    Project *project = loader.project;
    json_t *manifest = NULL;
    if ((current && !read_state_environment(arena, project, current, err)) || !read_root(&loader, err) ||
        (options->manifest && !loader_open_manifest(&loader, options->manifest, &manifest, err))) {
        return false;
    }
    bool loose_only = !project->name;
    if (loose_only && options->loose_files.count == 0) {
        error_set(err, ERROR_INPUT, "there is no dbt_project.yml in this folder or above it");
        return error_hint(err, "Run batchproof in a dbt project, or give --project-dir or --manifest.");
    }
    project->name = loose_only ? "project" : project->name;
    if (current) {
        project->target = current->target;
        loader.lent_packages = current->packages_directory ? file_absolute(arena, current->packages_directory) : NULL;
    }
    if ((!current && !loader_read_target(&loader, false, err)) || !loader_read_packages(&loader, err)) {
        return false;
    }
    loader_read_selectors(&loader);
    if (manifest) {
        loader_read_manifest(&loader, manifest);
    }
    if ((!manifest && !loose_only && !read_files(&loader, err)) || !loader_add_loose_files(&loader, err)) {
        return false;
    }
    loader_register(&loader, 0);
    if (loose_only) {
        loader_invent_inputs(&loader);
    } else if (!manifest) {
        loader_find_foreign_models(&loader, current);
    }
    loader_link(&loader);
    loader_link_exposures(&loader);
    suggest_dbt_deps(&loader);
    if (!current) {
        note_dbt_2(&loader);
    }
    *out = project;
    return true;
}

bool project_load(Arena *arena, const ProjectOptions *options, const Project **out, Error *err)
{
    return load(arena, options, NULL, out, err);
}

/* The checkout itself, or the folder in it that lies where the current project lies in its own repository. */
static const char *find_checkout(Arena *arena, const Project *current, const char *state)
{
    if (holds_project(arena, state)) {
        return state;
    }
    const char *here = file_absolute(arena, current->directory);
    for (const char *slash = here ? strchr(here, '/') : NULL; slash; slash = strchr(slash + 1, '/')) {
        const char *directory = file_join(arena, state, slash + 1);
        if (holds_project(arena, directory)) {
            return directory;
        }
    }
    return NULL;
}

static bool load_state(Arena *arena, const Project *current, const char *state, const char *hint, const Project **out,
                       Error *err)
{
    ProjectOptions options = current->options;
    options.overlays = (FileOverlays){0};
    options.loose_files = (Strings){0};
    options.manifest = NULL;
    const char *checkout = find_checkout(arena, current, state);
    if (checkout) {
        options.directory = checkout;
    } else if (file_exists(file_is_directory(state) ? file_join(arena, state, "manifest.json") : state)) {
        options.manifest = state;
    } else {
        error_set(err, ERROR_INPUT, "--state %s %s", state,
                  file_exists(state) ? "holds neither a dbt_project.yml nor a manifest.json" : "does not exist");
        return error_hint(err, "%s", hint);
    }
    return load(arena, &options, current, out, err);
}

bool project_load_state(Arena *arena, const Project *current, const char *state, const Project **out, Error *err)
{
    const char *hint = "Check the old version out beside this one, as in `git worktree add ../base main`.";
    return load_state(arena, current, state, hint, out, err);
}

bool project_load_production(Arena *arena, const Project *current, const char *state, const Project **out, Error *err)
{
    const char *hint =
        "Write production's manifest with `dbt parse --target prod --target-path prod`, and give --state prod.";
    return load_state(arena, current, state, hint, out, err);
}

/* dbt_project.yml of the root project and of each installed package, and the files that it leads to. */
#include "base/file.h"
#include "dbt/project/loader.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

const KindNames KIND_NAMES[NODE_KIND_COUNT] = {
    [NODE_MODEL] = {.noun = "model", .section = "models", .paths_key = "model-paths"},
    [NODE_SOURCE] = {.noun = "source", .section = "sources"},
    [NODE_SEED] = {.noun = "seed", .section = "seeds", .paths_key = "seed-paths"},
    [NODE_SNAPSHOT] = {.noun = "snapshot", .section = "snapshots", .paths_key = "snapshot-paths"},
};

bool loader_read_file(const Loader *loader, const char *path, const char **out, Error *err)
{
    FileOverlays overlays = loader->project->options.overlays;
    for (size_t i = overlays.count; i-- > 0;) {
        if (text_equal(overlays.items[i].path, path)) {
            *out = file_normalize(loader->arena, overlays.items[i].text);
            return true;
        }
    }
    return file_read(loader->arena, project_path(loader->arena, loader->project, path), out, err);
}

bool loader_read_vars(Loader *loader, Error *err)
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
    return true;
}

/* dbt_project.yml sees --vars and the target, but not its own vars. */
static SettingScope settings_scope(const Loader *loader)
{
    const Target *target = &loader->project->target;
    return (SettingScope){.cli_vars = loader->cli_vars, .target = target->fields ? target : NULL};
}

SettingScope loader_scope(const Loader *loader, const Package *package)
{
    SettingScope scope = settings_scope(loader);
    scope.macros = loader->macros;
    scope.package = package->name;
    return scope;
}

bool package_setting(Loader *loader, const Package *package, const char *key, json_t **out, Error *err)
{
    return yaml_render(loader->arena, &package->settings, settings_scope(loader),
                       json_object_get(package->settings.root, key), out, err);
}

static bool read_package(Loader *loader, Package *package, Error *err)
{
    Arena *arena = loader->arena;
    const char *path = file_join(arena, package->folder, "dbt_project.yml");
    const char *file = project_path(arena, loader->project, path);
    const char *text = NULL;
    json_t *name = NULL;
    if (!loader_read_file(loader, path, &text, err) ||
        !yaml_parse_mapping(arena, file, text, &package->settings, err) ||
        !package_setting(loader, package, "name", &name, err)) {
        return false;
    }
    package->name = json_string_value(name);
    if (!package->name) {
        error_set(err, ERROR_INPUT, "the project has no `name`");
        return error_locate(err, file, 0);
    }
    const char *ignore_file = project_path(arena, loader->project, file_join(arena, package->folder, ".dbtignore"));
    text = "";
    if (file_exists(ignore_file) && !file_read(arena, ignore_file, &text, err)) {
        return false;
    }
    package->ignored = strings_split(arena, text, '\n');
    return true;
}

bool loader_read_root(Loader *loader, bool has_directory, Error *err)
{
    Package *root = ARENA_NEW(loader->arena, Package);
    LIST_PUSH(loader->arena, &loader->packages, root);
    if (has_directory && !read_package(loader, root, err)) {
        return false;
    }
    loader->project->name = root->name;
    return true;
}

/* The first package of a name is the one in use. */
static bool add_package(Loader *loader, const char *folder, Error *err)
{
    Arena *arena = loader->arena;
    Package *package = ARENA_NEW(arena, Package);
    package->folder = folder;
    if (!file_exists(project_path(arena, loader->project, file_join(arena, folder, "dbt_project.yml")))) {
        return true;
    }
    if (!read_package(loader, package, err)) {
        return false;
    }
    for (size_t i = 0; i < loader->packages.count; i++) {
        if (text_equal(loader->packages.items[i]->name, package->name)) {
            return true;
        }
    }
    LIST_PUSH(arena, &loader->packages, package);
    return true;
}

static bool add_packages_in(Loader *loader, const char *folder, Error *err)
{
    Arena *arena = loader->arena;
    struct dirent **entries = NULL;
    int count = scandir(project_path(arena, loader->project, folder), &entries, NULL, alphasort);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = arena_strdup(arena, entries[i]->d_name);
        ok = ok && (name[0] == '.' || add_package(loader, file_join(arena, folder, name), err));
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* Appends the entries of the owner's packages.yml and dependencies.yml to `out`. */
static bool read_package_lists(Loader *loader, const Package *owner, json_t *out, Error *err)
{
    static const char *const LISTS[] = {"packages.yml", "dependencies.yml"};
    Arena *arena = loader->arena;
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        const char *file = project_path(arena, loader->project, file_join(arena, owner->folder, LISTS[i]));
        const char *text = "";
        Yaml yaml;
        if ((file_exists(file) && !file_read(arena, file, &text, err)) || !yaml_parse(arena, file, text, &yaml, err)) {
            return false;
        }
        json_array_extend(out, json_object_get(yaml.root, "packages"));
    }
    return true;
}

/* A package that lies in the repository needs no `dbt deps`, and an old checkout has its own version of it. */
static bool add_local_packages(Loader *loader, const Package *owner, json_t *listed, Error *err)
{
    size_t first = json_array_size(listed);
    if (!read_package_lists(loader, owner, listed, err)) {
        return false;
    }
    for (size_t i = first; i < json_array_size(listed); i++) {
        const char *folder = json_text(json_array_get(listed, i), "local");
        if (folder && !add_package(loader, file_join(loader->arena, owner->folder, folder), err)) {
            return false;
        }
    }
    return true;
}

static bool has_package(const Loader *loader, const char *name)
{
    for (size_t i = 1; i < loader->packages.count; i++) {
        if (text_equal(loader->packages.items[i]->name, name)) {
            return true;
        }
    }
    return false;
}

/* Only a package of dbt's hub is listed under its own name. The others can be counted, but not told apart. */
static void note_missing_packages(Loader *loader, const json_t *listed)
{
    Arena *arena = loader->arena;
    Strings missing = {0};
    Strings found = {0};
    size_t unnamed = 0;
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *entry = json_array_get(listed, i);
        const char *hub = json_text(entry, "package");
        const char *name = hub && strchr(hub, '/') ? strchr(hub, '/') + 1 : hub;
        const char *label = hub ? hub : json_text(entry, "local");
        Strings *list = hub && !has_package(loader, name) ? &missing : &found;
        unnamed += !label;
        if (label && !strings_contain(*list, label)) {
            LIST_PUSH(arena, list, label);
        }
    }
    if (missing.count) {
        loader->project->missing_packages = strings_join(arena, missing, ", ");
    } else if (unnamed && found.count + unnamed >= loader->packages.count) {
        loader->project->missing_packages = "from git or an archive";
    }
}

/* Only the results of a run are read there, so a setting that does not render stops nothing. */
static const char *target_directory(Loader *loader)
{
    const char *folder = getenv("DBT_TARGET_PATH");
    json_t *setting = NULL;
    Error unrenderable;
    if (!folder || !*folder) {
        bool set = package_setting(loader, loader->packages.items[0], "target-path", &setting, &unrenderable);
        folder = set && json_is_string(setting) ? json_string_value(setting) : "target";
    }
    return project_path(loader->arena, loader->project, folder);
}

static bool find_packages(Loader *loader, Error *err)
{
    Project *project = loader->project;
    json_t *setting = NULL;
    if (!package_setting(loader, loader->packages.items[0], "packages-install-path", &setting, err)) {
        return false;
    }
    project->target_directory = target_directory(loader);
    const char *folder = json_is_string(setting) ? json_string_value(setting) : "dbt_packages";
    if (!add_packages_in(loader, folder, err)) {
        return false;
    }
    json_t *listed = json_adopt(loader->arena, json_array());
    if (loader->packages.count > 1) {
        Error unreadable; /* with packages installed, the lists only serve a hint */
        project->packages_directory = project_path(loader->arena, project, folder);
        if (read_package_lists(loader, loader->packages.items[0], listed, &unreadable)) {
            note_missing_packages(loader, listed);
        }
        return true;
    }
    for (size_t i = 0; i < loader->packages.count; i++) {
        if (!add_local_packages(loader, loader->packages.items[i], listed, err)) {
            return false;
        }
    }
    if (loader->lent_packages && !add_packages_in(loader, loader->lent_packages, err)) {
        return false;
    }
    note_missing_packages(loader, listed);
    return true;
}

bool project_blame_packages(const Project *project, Error *err)
{
    static const char *const SIGNS[] = {"is undefined", "macro", "not in the project", "has no attribute"};
    for (size_t i = 0; project->missing_packages && !project->options.manifest && i < COUNT_OF(SIGNS); i++) {
        if (err->kind == ERROR_INPUT && strstr(err->message, SIGNS[i])) {
            return error_hint(err, "The project lists packages that are not installed (%s): run `dbt deps`.",
                              project->missing_packages);
        }
    }
    return false;
}

bool loader_read_packages(Loader *loader, Error *err)
{
    Arena *arena = loader->arena;
    Project *project = loader->project;
    Package *root = loader->packages.items[0];
    json_t *dispatch = NULL;
    root->name = project->name;
    const json_t *start_hooks = json_object_get(root->settings.root, "on-run-start");
    project->has_start_hooks = json_array_size(start_hooks) || json_string_length(start_hooks);
    if (!package_setting(loader, root, "flags", &project->flags, err) ||
        !package_setting(loader, root, "quoting", &loader->quoting, err) ||
        !package_setting(loader, root, "dispatch", &dispatch, err) ||
        (root->settings.root && !find_packages(loader, err))) {
        return false;
    }
    project->flags = json_is_object(project->flags) ? project->flags : json_adopt(arena, json_object());
    project->macros = loader->macros = macros_new(arena, project, loader->cli_vars);
    if (dispatch) {
        macros_set_dispatch(loader->macros, dispatch);
    }
    for (size_t i = 0; i < loader->packages.count; i++) {
        Package *package = loader->packages.items[i];
        macros_add_package(loader->macros, package->name, json_object_get(package->settings.root, "vars"));
        for (size_t kind = 0; kind < NODE_KIND_COUNT; kind++) {
            json_t *tree = json_object_get(package->settings.root, KIND_NAMES[kind].section);
            package->levels[kind] = layers_read_tree(arena, &package->settings, settings_scope(loader), tree);
        }
    }
    return true;
}

/* As in .gitignore; `path` is from the package. */
static bool pattern_matches(Arena *arena, const char *pattern, const char *path)
{
    pattern = text_ends_with(pattern, "/") ? arena_strndup(arena, pattern, strlen(pattern) - 1) : pattern;
    bool anywhere = text_starts_with(pattern, "**/") || !strchr(pattern, '/');
    pattern += text_starts_with(pattern, "**/") ? 3 : pattern[0] == '/';
    int flags = FNM_LEADING_DIR | (strstr(pattern, "**") ? 0 : FNM_PATHNAME);
    for (const char *rest = path; rest; rest = anywhere ? strchr(rest, '/') : NULL) {
        rest += rest[0] == '/';
        if (fnmatch(pattern, rest, flags) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_ignored(Arena *arena, const Package *package, const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (name[0] == '#' || name[0] == '~') { /* an editor's copy, which dbt passes over too */
        return true;
    }
    bool ignored = false;
    for (size_t i = 0; i < package->ignored.count; i++) {
        const char *pattern = package->ignored.items[i];
        bool negated = pattern[0] == '!';
        if (pattern[0] != '#' && pattern_matches(arena, pattern + negated, path)) {
            ignored = !negated;
        }
    }
    return ignored;
}

static Strings files_below(Loader *loader, const char *folder)
{
    Arena *arena = loader->arena;
    Strings files = file_list(arena, project_path(arena, loader->project, folder));
    const char *prefix = file_join(arena, folder, "");
    FileOverlays overlays = loader->project->options.overlays;
    for (size_t i = 0; i < overlays.count; i++) {
        const char *path = overlays.items[i].path;
        if (text_starts_with(path, prefix) && !strings_contain(files, path + strlen(prefix))) {
            LIST_PUSH(arena, &files, path + strlen(prefix));
        }
    }
    return files;
}

bool package_files(Loader *loader, const Package *package, const char *paths_key, const char *default_folder,
                   PackageFiles *out, Error *err)
{
    Arena *arena = loader->arena;
    json_t *setting = NULL;
    if (!package_setting(loader, package, paths_key, &setting, err)) {
        return false;
    }
    Strings folders = json_strings(arena, setting ? setting : json_adopt(arena, json_string(default_folder)));
    *out = (PackageFiles){0};
    for (size_t i = 0; i < folders.count; i++) {
        const char *own = folders.items[i] + (text_starts_with(folders.items[i], "./") ? 2 : 0);
        const char *folder = file_join(arena, package->folder, own);
        Strings files = files_below(loader, folder);
        for (size_t j = 0; j < files.count; j++) {
            if (!is_ignored(arena, package, file_join(arena, own, files.items[j]))) {
                LIST_PUSH(arena, out, (PackageFile){file_join(arena, folder, files.items[j]), files.items[j]});
            }
        }
    }
    return true;
}

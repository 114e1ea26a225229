/* Which packages the project lists, and which of them are installed. */
#include "base/file.h"
#include "dbt/project/loader.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

/* The first package of a name is the one in use. */
static bool add_package(Loader *loader, const char *folder, Error *err)
{
    Arena *arena = loader->arena;
    Package *package = ARENA_NEW(arena, Package);
    package->folder = folder;
    if (!file_exists(project_path(arena, loader->project, file_join(arena, folder, "dbt_project.yml")))) {
        return true;
    }
    if (!loader_read_package(loader, package, err)) {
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

/* Appends the `packages` of one of a package's files to `out`. */
static bool read_package_list(Arena *arena, const Project *project, const char *folder, const char *name, json_t *out,
                              Error *err)
{
    const char *file = project_path(arena, project, file_join(arena, folder, name));
    const char *text = "";
    Yaml yaml;
    if ((file_exists(file) && !file_read(arena, file, &text, err)) || !yaml_parse(arena, file, text, &yaml, err)) {
        return false;
    }
    json_array_extend(out, json_object_get(yaml.root, "packages"));
    return true;
}

/* A package that lies in the repository needs no `dbt deps`, and an old checkout has its own version of it. */
static bool add_local_packages(Loader *loader, const Package *owner, json_t *listed, Error *err)
{
    size_t first = json_array_size(listed);
    if (!read_package_list(loader->arena, loader->project, owner->folder, "packages.yml", listed, err) ||
        !read_package_list(loader->arena, loader->project, owner->folder, "dependencies.yml", listed, err)) {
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

/* The lock file has each package's name. Elsewhere only one of dbt's hub is listed under it. */
static const char *listed_name(const json_t *entry)
{
    const char *hub = json_text(entry, "package");
    const char *name = json_text(entry, "name");
    return name ? name : hub && strchr(hub, '/') ? strchr(hub, '/') + 1 : hub;
}

static const char *listed_origin(const json_t *entry)
{
    static const char *const KINDS[] = {"package", "local", "git", "tarball", "private"};
    const char *origin = NULL;
    for (size_t i = 0; !origin && i < COUNT_OF(KINDS); i++) {
        origin = json_text(entry, KINDS[i]);
    }
    return origin;
}

static bool is_locked(const json_t *locked, const json_t *entry)
{
    for (size_t i = 0; i < json_array_size(locked); i++) {
        const json_t *lock = json_array_get(locked, i);
        if (json_text(lock, "name") && text_equal(listed_origin(lock), listed_origin(entry))) {
            return true;
        }
    }
    return false;
}

/* Packages without a name can be counted, but not told apart. Their addresses are not shown: they may hold a token. */
static const char *missing_packages(Loader *loader, const json_t *listed, json_t *locked)
{
    Arena *arena = loader->arena;
    Strings missing = {0};
    Strings found = {0};
    Strings unnamed = {0};
    for (size_t i = 0; i < json_array_size(listed); i++) {
        if (!is_locked(locked, json_array_get(listed, i))) {
            json_array_append(locked, json_array_get(listed, i));
        }
    }
    for (size_t i = 0; i < json_array_size(locked); i++) {
        const json_t *entry = json_array_get(locked, i);
        const char *name = listed_name(entry);
        const char *local = json_text(entry, "local");
        const char *label = json_text(entry, "package") || !name ? listed_origin(entry) : name;
        Strings *list = name && !has_package(loader, name) ? &missing : name || local ? &found : &unnamed;
        if (label && !strings_contain(*list, label)) {
            LIST_PUSH(arena, list, label);
        }
    }
    return missing.count                                                            ? strings_join(arena, missing, ", ")
           : unnamed.count && found.count + unnamed.count >= loader->packages.count ? "from git or an archive"
                                                                                    : NULL;
}

static void note_missing_packages(Loader *loader, const json_t *listed)
{
    Project *project = loader->project;
    json_t *locked = json_adopt(loader->arena, json_array());
    Error unreadable;
    if (!json_array_size(listed) ||
        !read_package_list(loader->arena, project, NULL, "package-lock.yml", locked, &unreadable)) {
        json_array_clear(locked);
    }
    project->missing_packages = missing_packages(loader, listed, locked);
    if (project->missing_packages) {
        strings_addf(
            loader->arena, &project->notes,
            "The project lists packages that are not installed (%s), so their %s were not seen. Run `dbt deps`.",
            project->missing_packages, project->options.manifest ? "vars" : "models and macros");
    }
}

bool loader_find_packages(Loader *loader, Error *err)
{
    Project *project = loader->project;
    json_t *setting = NULL;
    if (!package_setting(loader, loader->packages.items[0], "packages-install-path", &setting, err)) {
        return false;
    }
    const char *folder = json_is_string(setting) ? json_string_value(setting) : "dbt_packages";
    if (!add_packages_in(loader, folder, err)) {
        return false;
    }
    bool has_installed = loader->packages.count > 1;
    json_t *listed = json_adopt(loader->arena, json_array());
    project->packages_directory = has_installed ? project_path(loader->arena, project, folder) : NULL;
    for (size_t i = 0; i < (has_installed ? 1 : loader->packages.count); i++) {
        /* With packages installed, a list that cannot be read stops nothing. */
        if (!add_local_packages(loader, loader->packages.items[i], listed, err) && !has_installed) {
            return false;
        }
    }
    if (!has_installed && loader->lent_packages && !add_packages_in(loader, loader->lent_packages, err)) {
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

static json_t *packages_listed(Arena *arena, const Project *project)
{
    static const char *const FILES[] = {"packages.yml", "dependencies.yml", "package-lock.yml"};
    json_t *listed = json_adopt(arena, json_array());
    Error unreadable;
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        if (!read_package_list(arena, project, NULL, FILES[i], listed, &unreadable)) {
            json_array_append_new(listed, json_string(FILES[i]));
        }
    }
    return listed;
}

bool project_borrows_other_packages(const Project *state, const Project *current)
{
    Arena scratch = {0};
    bool borrows = !state->options.manifest && !state->packages_directory && current->packages_directory;
    bool others = borrows && !json_equal(packages_listed(&scratch, state), packages_listed(&scratch, current));
    arena_release(&scratch);
    return others;
}

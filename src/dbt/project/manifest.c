/* manifest.json as the way in. Its configs and names are resolved already; vars and flags are not in it, and come from
 * dbt_project.yml where there is one. */
#include "base/file.h"
#include "dbt/project/loader.h"

#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_MANIFEST_VERSION = 12
};

const char *manifest_path(Arena *arena, const char *path)
{
    return file_is_directory(path) ? file_join(arena, path, "manifest.json") : path;
}

/* dbt 2 wrote this in the place of each model's code before 2.0.0-preview.181. */
static bool lacks_code(json_t *nodes)
{
    const char *id = NULL;
    json_t *entry = NULL;
    json_object_foreach (nodes, id, entry) {
        if (text_equal(json_text(entry, "resource_type"), "model") && !manifest_entry_is_foreign(entry) &&
            text_equal(json_text(entry, "raw_code"), "--placeholder--")) {
            return true;
        }
    }
    return false;
}

bool loader_open_manifest(Loader *loader, const char *path, json_t **out, Error *err)
{
    path = manifest_path(loader->arena, path);
    if (!json_read(loader->arena, path, out, err)) {
        return false;
    }
    const json_t *metadata = json_object_get(*out, "metadata");
    const char *schema = json_text(metadata, "dbt_schema_version");
    const char *version = schema ? strstr(schema, "/manifest/v") : NULL;
    if (!version || !json_is_object(json_object_get(*out, "nodes"))) {
        error_set(err, ERROR_INPUT, "%s is not a dbt manifest", path);
        return error_hint(err, "`dbt parse` writes one to target/manifest.json.");
    }
    long number = strtol(version + strlen("/manifest/v"), NULL, 10);
    if (number < OLDEST_MANIFEST_VERSION || !json_text(metadata, "project_name")) {
        error_set(err, ERROR_INPUT, "%s is a manifest of version %ld, from before microbatch", path, number);
        return error_hint(err, "Run `dbt parse` with dbt 1.9 or later, or give the project's directory instead.");
    }
    if (lacks_code(json_object_get(*out, "nodes"))) {
        error_set(err, ERROR_INPUT, "%s has --placeholder-- in the place of its models' SQL", path);
        return error_hint(err, "Early previews of dbt 2 wrote that. Write the manifest with a newer dbt, or give a "
                               "checkout of the project instead.");
    }
    loader->project->name = json_text(metadata, "project_name");
    loader->adapter = json_text(metadata, "adapter_type");
    return true;
}

static const Package *package_named(Loader *loader, const char *name)
{
    for (size_t i = 0; i < loader->packages.count; i++) {
        if (text_equal(loader->packages.items[i]->name, name)) {
            return loader->packages.items[i];
        }
    }
    Package *package = ARENA_NEW(loader->arena, Package);
    *package = (Package){.name = name, .folder = file_join(loader->arena, "dbt_packages", name)};
    LIST_PUSH(loader->arena, &loader->packages, package);
    macros_add_package(loader->macros, name, NULL);
    return package;
}

static const char *path_in(Arena *arena, const Package *package, const char *path)
{
    return file_join(arena, package->folder, text_replace(arena, path, "\\", "/")); /* as dbt writes it on Windows */
}

static void read_macros(Loader *loader, json_t *macros)
{
    const char *id = NULL;
    json_t *macro = NULL;
    json_object_foreach (macros, id, macro) {
        const char *name = json_text(macro, "package_name");
        const char *path = json_text(macro, "original_file_path");
        const char *text = json_text(macro, "macro_sql");
        if (name && path && text && !text_equal(name, "dbt")) {
            macros_add_file(loader->macros, name, path_in(loader->arena, package_named(loader, name), path),
                            file_normalize(loader->arena, text));
        }
    }
}

static Relation read_relation(Loader *loader, const json_t *entry, NodeKind kind, const char *adapter)
{
    const Target *target = &loader->project->target;
    /* Where there is one database, it is the one connected to, whatever it was called when dbt parsed. */
    bool single = loader->project->options.db && target->adapter->relation.has_one_database;
    const char *database = single ? target->database : json_text(entry, "database");
    const char *identifier = json_text(entry, kind == NODE_SOURCE ? "identifier" : "alias");
    Relation relation = loader_relation(loader, json_object_get(entry, "quoting"), database, json_text(entry, "schema"),
                                        identifier ? identifier : json_text(entry, "name"));
    Relation written;
    const Warehouse *parsed_for = warehouse_for_type(adapter);
    /* A source's relation_name follows the project's `quoting`, though source() does not. */
    const char *name = kind == NODE_SOURCE ? NULL : json_text(entry, "relation_name");
    if (name && parsed_for && relation_parse(loader->arena, &parsed_for->dialect->lexicon, name, &written)) {
        relation.database.quoted = single || written.database.quoted;
        relation.schema.quoted = written.schema.quoted;
        relation.identifier.quoted = written.identifier.quoted;
    }
    return relation;
}

static void read_description(Loader *loader, Draft *draft, const json_t *entry)
{
    Arena *arena = loader->arena;
    Node *node = &draft->node;
    const char *name = NULL;
    json_t *column = NULL;
    json_object_foreach (json_object_get(entry, "columns"), name, column) {
        LIST_PUSH(
            arena, &node->columns,
            (DeclaredColumn){name, json_text(column, "data_type"), json_is_true(json_object_get(column, "quote"))});
    }
    const char *patch = json_text(entry, "patch_path");
    const char *separator = patch ? strstr(patch, "://") : NULL;
    if (separator) {
        const Package *package = package_named(loader, arena_strndup(arena, patch, (size_t)(separator - patch)));
        node->properties_path = path_in(arena, package, separator + strlen("://"));
    }
    if (node->kind == NODE_SOURCE) {
        node->properties_path = node->path;
        node->source_name = json_text(entry, "source_name");
        node->loaded_at_field =
            json_string_length(json_object_get(entry, "loaded_at_field")) ? json_text(entry, "loaded_at_field") : NULL;
        loader_locate_source(loader, draft, json_object_get(entry, "meta"));
        json_object_set(node->config, "quoting", json_object_get(entry, "quoting"));
    }
}

static void read_version(Arena *arena, Node *node, const json_t *entry)
{
    node->version = json_scalar(arena, json_object_get(entry, "version"));
    node->latest = text_equal(node->version, json_scalar(arena, json_object_get(entry, "latest_version")));
}

bool manifest_entry_is_foreign(const json_t *entry)
{
    return text_equal(json_text(entry, "resource_type"), "model") &&
           text_equal(json_text(entry, "original_file_path"), "");
}

/* How the other project builds it does not matter here, and dbt does not pass that on. */
Draft *loader_add_foreign(Loader *loader, const json_t *entry, const char *adapter)
{
    Arena *arena = loader->arena;
    Package *package = ARENA_NEW(arena, Package);
    package->name = json_text(entry, "package_name");
    Draft *draft = loader_add_draft(loader, package, NODE_MODEL, (PackageFile){"", ""}, json_text(entry, "name"));
    Node *node = &draft->node;
    const json_t *config = json_object_get(entry, "config");
    node->foreign = true;
    node->properties = entry;
    read_version(arena, node, entry);
    node->id = node->version ? arena_printf(arena, "%s.v%s", node->id, node->version) : node->id;
    node->config = layers_defaults(arena, NODE_MODEL);
    json_t *layer = json_pack("{ss sO* sO*}", "materialized", "table", "event_time",
                              json_object_get(config, "event_time"), "enabled", json_object_get(config, "enabled"));
    layers_apply(node->config, json_adopt(arena, layer), loader->project->target.adapter);
    loader_read_config(loader, draft);
    node->relation = read_relation(loader, entry, NODE_MODEL, adapter);
    return draft;
}

static Draft *add_own(Loader *loader, const json_t *entry, NodeKind kind)
{
    Arena *arena = loader->arena;
    const Package *package = package_named(loader, json_text(entry, "package_name"));
    PackageFile file = {.path = path_in(arena, package, json_text(entry, "original_file_path")), .below = ""};
    Draft *draft = loader_add_draft(loader, package, kind, file, json_text(entry, "name"));
    Node *node = &draft->node;
    const char *code = json_text(entry, "raw_code");
    node->id = json_text(entry, "unique_id");
    node->properties = entry;
    node->fqn = json_strings(arena, json_object_get(entry, "fqn"));
    node->code = kind == NODE_MODEL || kind == NODE_SNAPSHOT ? file_normalize(arena, code ? code : "") : NULL;
    node->python = text_equal(json_text(entry, "language"), "python");
    read_version(arena, node, entry);
    node->config = layers_defaults(arena, node->kind);
    layers_apply(node->config, json_object_get(entry, "config"), loader->project->target.adapter);
    loader_read_config(loader, draft);
    node->tags = json_strings(arena, json_object_get(entry, "tags"));
    node->relation = read_relation(loader, entry, node->kind, loader->adapter);
    read_description(loader, draft, entry);
    return draft;
}

static void read_node(Loader *loader, const json_t *entry, json_t *positions)
{
    size_t kind = 0;
    while (kind < NODE_KIND_COUNT && !text_equal(json_text(entry, "resource_type"), KIND_NAMES[kind].noun)) {
        kind++;
    }
    const char *id = json_text(entry, "unique_id");
    if (kind == NODE_KIND_COUNT || !id || !json_text(entry, "name") || !json_text(entry, "package_name") ||
        !json_text(entry, "original_file_path")) {
        return;
    }
    const Draft *draft = manifest_entry_is_foreign(entry) ? loader_add_foreign(loader, entry, loader->adapter)
                                                          : add_own(loader, entry, (NodeKind)kind);
    if (positions) {
        json_object_set_new_nocheck(positions, id, json_integer((json_int_t)draft->node.position));
    }
}

static Node *node_by_id(const Loader *loader, const json_t *positions, const char *id)
{
    const json_t *position = id ? json_object_get(positions, id) : NULL;
    return position ? &loader->drafts.items[json_integer_value(position)]->node : NULL;
}

static void read_edges(Loader *loader, const char *id, const json_t *entry, const json_t *positions)
{
    Arena *arena = loader->arena;
    Strings parents = json_strings(arena, json_object_get(json_object_get(entry, "depends_on"), "nodes"));
    Node *node = node_by_id(loader, positions, id);
    for (size_t i = 0; node && !node->foreign && i < parents.count; i++) {
        const Node *parent = node_by_id(loader, positions, parents.items[i]);
        if (parent) {
            LIST_PUSH(arena, &node->parents, parent);
        }
    }
    const json_t *test = json_object_get(entry, "test_metadata");
    Node *tested = parents.count == 1 ? node_by_id(loader, positions, parents.items[0]) : NULL;
    if (tested && json_text(test, "name") && !json_text(json_object_get(entry, "config"), "where")) {
        properties_add_test(arena, tested, json_text(test, "name"), json_object_get(test, "kwargs"), NULL);
    }
}

static void read_exposure(Loader *loader, const json_t *entry, const json_t *positions)
{
    Arena *arena = loader->arena;
    Exposure exposure = {.name = json_text(entry, "name"), .package = json_text(entry, "package_name")};
    Strings parents = json_strings(arena, json_object_get(json_object_get(entry, "depends_on"), "nodes"));
    for (size_t i = 0; i < parents.count; i++) {
        const Node *parent = node_by_id(loader, positions, parents.items[i]);
        exposure.has_other_parents |= !parent;
        if (parent) {
            LIST_PUSH(arena, &exposure.parents, parent);
        }
    }
    if (exposure.name && exposure.package) {
        LIST_PUSH(arena, &loader->project->exposures, exposure);
    }
}

void loader_read_manifest(Loader *loader, const json_t *manifest)
{
    json_t *positions = json_adopt(loader->arena, json_object());
    const char *id = NULL;
    json_t *entry = NULL;
    read_macros(loader, json_object_get(manifest, "macros"));
    json_object_foreach (json_object_get(manifest, "sources"), id, entry) {
        read_node(loader, entry, positions);
    }
    json_object_foreach (json_object_get(manifest, "nodes"), id, entry) {
        read_node(loader, entry, positions);
    }
    json_object_foreach (json_object_get(manifest, "disabled"), id, entry) {
        read_node(loader, json_array_get(entry, 0), NULL);
    }
    json_object_foreach (json_object_get(manifest, "nodes"), id, entry) {
        read_edges(loader, id, entry, positions);
    }
    json_object_foreach (json_object_get(manifest, "exposures"), id, entry) {
        read_exposure(loader, entry, positions);
    }
    if (!loader->project->selectors) {
        loader->project->selectors = json_object_get(manifest, "selectors");
    }
}

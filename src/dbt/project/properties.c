/* The YAML files beside the models: what they say of models, seeds and snapshots. */
#include "dbt/project/loader.h"

#include <string.h>

static void add_unique_key(Arena *arena, Node *node, Strings columns)
{
    if (columns.count > 0) {
        LIST_PUSH(arena, &node->unique_keys, columns);
    }
}

static void add_unique_column(Arena *arena, Node *node, const char *column)
{
    Strings columns = {0};
    if (column) {
        LIST_PUSH(arena, &columns, column);
    }
    add_unique_key(arena, node, columns);
}

void properties_add_test(Arena *arena, Node *node, const char *test, const json_t *arguments, const char *column)
{
    if (json_text(arguments, "where") || json_text(json_object_get(arguments, "config"), "where")) {
        return; /* it speaks for some rows only */
    }
    const json_t *nested = json_object_get(arguments, "arguments");
    arguments = nested ? nested : arguments;
    test = strrchr(test, '.') ? strrchr(test, '.') + 1 : test;
    if (json_text(arguments, "row_condition") ||
        (json_text(arguments, "ignore_row_if") &&
         !text_equal(json_text(arguments, "ignore_row_if"), "all_values_are_missing"))) {
        return; /* so does this one of dbt_expectations */
    }
    if (text_equal(test, "unique") || text_equal(test, "expect_column_values_to_be_unique")) {
        add_unique_column(arena, node, column ? column : json_text(arguments, "column_name"));
    } else if (text_equal(test, "unique_combination_of_columns")) {
        add_unique_key(arena, node, json_strings(arena, json_object_get(arguments, "combination_of_columns")));
    } else if (text_equal(test, "expect_compound_columns_to_be_unique")) {
        add_unique_key(arena, node, json_strings(arena, json_object_get(arguments, "column_list")));
    }
}

/* A test is its name, a mapping from its name to its arguments, or its arguments with `test_name` among them. */
static void read_tests(Arena *arena, Node *node, const json_t *owner, const char *column)
{
    const json_t *tests = json_object_get(owner, "data_tests");
    tests = tests ? tests : json_object_get(owner, "tests");
    for (size_t i = 0; i < json_array_size(tests); i++) {
        json_t *test = json_array_get(tests, i);
        void *first = json_object_iter(test);
        if (json_is_string(test)) {
            properties_add_test(arena, node, json_string_value(test), NULL, column);
        } else if (json_text(test, "test_name")) {
            properties_add_test(arena, node, json_text(test, "test_name"), test, column);
        } else if (first) {
            properties_add_test(arena, node, json_object_iter_key(first), json_object_iter_value(first), column);
        }
    }
}

void properties_describe(Arena *arena, Node *node, const json_t *entry)
{
    const json_t *columns = json_object_get(entry, "columns");
    node->properties = node->properties ? node->properties : entry;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        const char *name = json_scalar(arena, json_object_get(column, "name"));
        if (name) {
            LIST_PUSH(
                arena, &node->columns,
                (DeclaredColumn){name, json_text(column, "data_type"), json_is_true(json_object_get(column, "quote"))});
            read_tests(arena, node, column, name);
        }
    }
    read_tests(arena, node, entry, NULL);
}

static const char *file_key(Arena *arena, const Package *package, NodeKind kind, const char *stem)
{
    return arena_printf(arena, "%s/%s/%s", package->name, KIND_NAMES[kind].section, stem);
}

static Properties *find_in(const Loader *loader, const Package *package, NodeKind kind, const char *stem)
{
    const json_t *index = json_object_get(loader->properties_by_file, file_key(loader->arena, package, kind, stem));
    return index ? loader->properties.items[json_integer_value(index)] : NULL;
}

const Properties *loader_find_properties(Loader *loader, const Package *package, NodeKind kind, const char *stem)
{
    Properties *found = find_in(loader, package, kind, stem);
    if (!found) { /* the root project may describe a package's node that has no namesake of its own */
        found = find_in(loader, loader->packages.items[0], kind, stem);
        return found && !found->used ? found : NULL;
    }
    found->used = true;
    return found;
}

static void keep(Loader *loader, NodeKind kind, const char *stem, Properties properties)
{
    Arena *arena = loader->arena;
    Properties *earlier = find_in(loader, properties.package, kind, stem);
    if (earlier) {
        Error err;
        error_set(&err, ERROR_INPUT, "%s is described twice, here and at %s:%d", stem, earlier->file.path,
                  earlier->line);
        error_hint(&err, "Keep one of the two entries; dbt refuses them too.");
        error_locate(&err, project_path(arena, loader->project, properties.file.path), properties.line);
        earlier->problem = problem_keep(arena, &err);
        return;
    }
    Properties *copy = ARENA_NEW(arena, Properties);
    *copy = properties;
    json_object_set_new_nocheck(loader->properties_by_file, file_key(arena, properties.package, kind, stem),
                                json_integer((json_int_t)loader->properties.count));
    LIST_PUSH(arena, &loader->properties, copy);
}

static bool version_is_after(const char *a, const char *b)
{
    double first = 0;
    double second = 0;
    return text_to_real(a, &first) && text_to_real(b, &second) ? first > second : strcmp(a, b) > 0;
}

static const char *latest_version(Arena *arena, const json_t *entry)
{
    const char *declared = json_scalar(arena, json_object_get(entry, "latest_version"));
    const char *highest = NULL;
    const json_t *versions = json_object_get(entry, "versions");
    for (size_t i = 0; i < json_array_size(versions); i++) {
        const char *version = json_scalar(arena, json_object_get(json_array_get(versions, i), "v"));
        highest = version && (!highest || version_is_after(version, highest)) ? version : highest;
    }
    return declared ? declared : highest;
}

/* A version lives in NAME_vN or where `defined_in` says; the latest may also live in NAME. */
static void keep_versions(Loader *loader, const char *name, Properties properties)
{
    Arena *arena = loader->arena;
    const char *latest = latest_version(arena, properties.entry);
    const json_t *versions = json_object_get(properties.entry, "versions");
    for (size_t i = 0; i < json_array_size(versions); i++) {
        properties.version = json_array_get(versions, i);
        const char *version = json_scalar(arena, json_object_get(properties.version, "v"));
        const char *stem = json_text(properties.version, "defined_in");
        if (!version) {
            continue;
        }
        properties.latest = text_equal(version, latest);
        keep(loader, NODE_MODEL, stem ? stem : arena_printf(arena, "%s_v%s", name, version), properties);
        if (properties.latest && !stem && !find_in(loader, properties.package, NODE_MODEL, name)) {
            keep(loader, NODE_MODEL, name, properties);
        }
    }
}

static void read_entry(Loader *loader, NodeKind kind, const Yaml *yaml, json_t *written, Properties properties)
{
    Arena *arena = loader->arena;
    Error err;
    properties.line = yaml_line(yaml, written);
    if (!yaml_render(arena, yaml, loader_scope(loader, properties.package), written, &properties.entry, &err)) {
        properties.problem = problem_keep(arena, &err);
    }
    const char *name = json_scalar(arena, json_object_get(properties.entry, "name"));
    const char *relation = json_text(properties.entry, "relation");
    if (name && json_array_size(json_object_get(properties.entry, "versions")) > 0) {
        keep_versions(loader, name, properties);
    } else if (name) {
        keep(loader, kind, name, properties);
    }
    if (name && relation && kind == NODE_SNAPSHOT) {
        Draft *draft = loader_add_draft(loader, properties.package, kind, properties.file, name);
        draft->node.code = arena_printf(arena, "select * from {{ %s }}", relation);
    }
}

static bool check_section(const Yaml *yaml, const char *name, Error *err)
{
    const json_t *section = json_object_get(yaml->root, name);
    bool sound = !section || json_is_null(section) || json_is_array(section);
    const json_t *blamed = section;
    for (size_t i = 0; sound && i < json_array_size(section); i++) {
        blamed = json_array_get(section, i);
        sound = json_object_get(blamed, "name") != NULL;
    }
    if (!sound) {
        error_set(err, ERROR_INPUT, "`%s` must be a list whose entries each have a `name`", name);
        error_hint(err, "Start each entry with `- name:`.");
        return error_locate(err, yaml->file, yaml_line(yaml, blamed));
    }
    return true;
}

bool loader_read_properties(Loader *loader, const Package *package, PackageFile file, Error *err)
{
    const char *text = NULL;
    Yaml yaml;
    if (!loader_read_file(loader, file.path, &text, err) ||
        !yaml_parse_mapping(loader->arena, project_path(loader->arena, loader->project, file.path), text, &yaml, err)) {
        return false;
    }
    for (NodeKind kind = NODE_MODEL; kind <= NODE_SNAPSHOT; kind++) {
        if (!check_section(&yaml, KIND_NAMES[kind].section, err)) {
            return false;
        }
        const json_t *section = json_object_get(yaml.root, KIND_NAMES[kind].section);
        for (size_t i = 0; i < json_array_size(section); i++) {
            json_t *entry = json_array_get(section, i);
            if (kind == NODE_SOURCE) {
                loader_add_source(loader, package, file, &yaml, entry);
            } else {
                read_entry(loader, kind, &yaml, entry, (Properties){.package = package, .file = file, .latest = true});
            }
        }
    }
    loader_add_exposures(loader, package, &yaml);
    return true;
}

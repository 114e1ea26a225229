/* The selector methods that ask each node a question: tag:, path:, state: and the like. */
#include "base/file.h"
#include "dbt/changes.h"
#include "dbt/project/loader.h"
#include "dbt/project/selection.h"

#include <fnmatch.h>
#include <string.h>

bool selection_glob(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, FNM_NOESCAPE) == 0;
}

static bool by_tag(const Selection *selection, const Node *node, const char *value)
{
    (void)selection;
    for (size_t i = 0; i < node->tags.count; i++) {
        if (selection_glob(value, node->tags.items[i])) {
            return true;
        }
    }
    return false;
}

static bool by_package(const Selection *selection, const Node *node, const char *value)
{
    return selection_glob(text_equal(value, "this") ? selection->project->name : value, node->package);
}

static bool by_file(const Selection *selection, const Node *node, const char *value)
{
    const char *slash = strrchr(node->path, '/');
    return selection_glob(value, slash ? slash + 1 : node->path) ||
           selection_glob(value, path_without_extension(selection->arena, node->path));
}

static bool by_path(const Selection *selection, const Node *node, const char *value)
{
    (void)selection;
    int flags = FNM_NOESCAPE | FNM_LEADING_DIR | (strstr(value, "**") ? 0 : FNM_PATHNAME);
    return text_equal(value, ".") || fnmatch(value, node->path, flags) == 0 ||
           (node->properties_path && text_equal(value, node->properties_path));
}

/* The dotted parts lead the name; from the first wildcard on, the rest is one pattern. */
static bool leads(Arena *arena, const char *value, Strings fqn, size_t skipped)
{
    if (fqn.count <= skipped) {
        return false;
    }
    const char *dotted =
        strings_join(arena, (Strings){.items = fqn.items + skipped, .count = fqn.count - skipped}, ".");
    return selection_glob(value, dotted) || (text_starts_with(dotted, value) && dotted[strlen(value)] == '.');
}

static bool by_fqn(const Selection *selection, const Node *node, const char *value)
{
    Arena *arena = selection->arena;
    if (node->kind == NODE_SOURCE) {
        return false;
    }
    if (node->version && (text_equal(value, arena_printf(arena, "%s.v%s", node->name, node->version)) ||
                          text_equal(value, arena_printf(arena, "%s_v%s", node->name, node->version)))) {
        return true;
    }
    return selection_glob(value, node->name) || leads(arena, value, node->fqn, 0) || leads(arena, value, node->fqn, 1);
}

static bool by_source(const Selection *selection, const Node *node, const char *value)
{
    if (!node->source_name) {
        return false;
    }
    const char *label = node_label(selection->arena, node);
    return selection_glob(value, node->source_name) || (strchr(value, '.') && selection_glob(value, label)) ||
           text_equal(value, arena_printf(selection->arena, "%s.%s", node->package, label));
}

static bool by_resource_type(const Selection *selection, const Node *node, const char *value)
{
    (void)selection;
    return text_equal(value, KIND_NAMES[node->kind].noun);
}

static bool by_group(const Selection *selection, const Node *node, const char *value)
{
    (void)selection;
    return selection_glob(value, json_text(node->config, "group"));
}

static bool by_access(const Selection *selection, const Node *node, const char *value)
{
    (void)selection;
    const char *access = json_text(node->config, "access");
    access = access ? access : json_text(node->properties, "access");
    return node->kind == NODE_MODEL && text_equal(value, access ? access : "protected");
}

/* `keys` is what follows "config." */
static bool by_config(const Selection *selection, const Node *node, const char *keys, const char *value)
{
    Strings path = strings_split(selection->arena, keys, '.');
    const json_t *setting = node->config;
    for (size_t i = 0; i < path.count; i++) {
        setting = json_object_get(setting, path.items[i]);
    }
    Strings values = json_strings(selection->arena, setting);
    return json_is_boolean(setting) ? strings_contain_folded(values, value) : strings_contain(values, value);
}

typedef struct {
    const char *name;
    unsigned kinds;
    bool wanted;
} StateTest;

static const StateTest STATE_TESTS[] = {
    {"modified", CHANGE_ANY, true},
    {"modified.body", CHANGE_BODY, true},
    {"modified.configs", CHANGE_CONFIGS, true},
    {"modified.macros", CHANGE_MACROS, true},
    {"modified.relation", CHANGE_RELATION, true},
    {"unmodified", CHANGE_ANY, false},
    {"new", CHANGE_NEW, true},
    {"old", CHANGE_NEW, false},
};

static const StateTest *find_state_test(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(STATE_TESTS); i++) {
        if (text_equal(name, STATE_TESTS[i].name)) {
            return &STATE_TESTS[i];
        }
    }
    return NULL;
}

static bool by_state(const Selection *selection, const Node *node, const char *value)
{
    const StateTest *test = find_state_test(value);
    return test && ((selection->changes[node->position] & test->kinds) != 0) == test->wanted;
}

static bool compare_with_state(Selection *selection, const char *value, Error *err)
{
    if (!find_state_test(value)) {
        Strings names = {0};
        for (size_t i = 0; i < COUNT_OF(STATE_TESTS); i++) {
            LIST_PUSH(selection->arena, &names, STATE_TESTS[i].name);
        }
        error_set(err, ERROR_INPUT, "the selector `state:%s` is not supported", value);
        return error_hint(err, "After `state:`, use one of %s.", strings_join(selection->arena, names, ", "));
    }
    if (!selection->state) {
        error_set(err, ERROR_INPUT, "the selector `state:%s` needs --state, the version to compare with", value);
        return error_hint(err, "Check it out beside this one: `git worktree add ../base main`, then --state ../base.");
    }
    if (!selection->changes) {
        selection->changes = ARENA_ARRAY(selection->arena, unsigned, selection->project->nodes.count);
        for (size_t i = 0; i < selection->order.count; i++) {
            const Node *node = selection->order.items[i];
            selection->changes[node->position] = changes_kinds(selection->state, selection->project, node);
        }
    }
    return true;
}

typedef bool (*Method)(const Selection *selection, const Node *node, const char *value);

static const struct {
    const char *name;
    Method matches;
} METHODS[] = {{"tag", by_tag},       {"path", by_path},       {"file", by_file},   {"fqn", by_fqn},
               {"source", by_source}, {"package", by_package}, {"group", by_group}, {"resource_type", by_resource_type},
               {"access", by_access}, {"state", by_state}};

/* A path as the project's nodes have it, also where it was typed from another working directory. */
static const char *from_project(const Selection *selection, const char *path)
{
    Arena *arena = selection->arena;
    const char *root = file_absolute(arena, selection->project->directory);
    const char *absolute = file_absolute(arena, project_path(arena, selection->project, path));
    absolute = absolute ? absolute : file_absolute(arena, path);
    if (root && text_equal(absolute, root)) {
        return ".";
    }
    if (root && absolute && text_starts_with(absolute, file_join(arena, root, ""))) {
        return absolute + strlen(file_join(arena, root, ""));
    }
    return text_ends_with(path, "/") ? arena_strndup(arena, path, strlen(path) - 1) : path;
}

static bool find_method(Arena *arena, const char *name, Method *out, Error *err)
{
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (text_equal(name, METHODS[i].name)) {
            *out = METHODS[i].matches;
            return true;
        }
        LIST_PUSH(arena, &names, METHODS[i].name);
    }
    error_set(err, ERROR_INPUT, "the selector method `%s:` is not supported", name);
    return error_hint(err, "Use one of %s, exposure, selector or config.KEY.", strings_join(arena, names, ", "));
}

bool method_match(Selection *selection, const char *method, const char *value, bool *set, Error *err)
{
    Method matches = NULL;
    if (!text_starts_with(method, "config.") && !find_method(selection->arena, method, &matches, err)) {
        return false;
    }
    if (matches == by_state && !compare_with_state(selection, value, err)) {
        return false;
    }
    value = matches == by_path ? from_project(selection, value) : value;
    for (size_t i = 0; i < selection->order.count; i++) {
        const Node *node = selection->order.items[i];
        set[node->position] |=
            matches ? matches(selection, node, value) : by_config(selection, node, method + strlen("config."), value);
    }
    return true;
}

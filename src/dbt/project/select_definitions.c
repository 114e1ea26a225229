/* Works out the definitions of selectors.yml. */
#include "base/json.h"
#include "dbt/project/selection.h"

#include <limits.h>

enum {
    SELECTOR_NESTING_LIMIT = 100
};

static bool refuse(const char *fault, Error *err)
{
    error_set(err, ERROR_INPUT, "%s", fault);
    return error_hint(err, "dbt refuses that too; try the selector with `dbt ls --selector`.");
}

/* As in dbt, a depth counts only beside its switch, and the number 0 is no limit. */
static bool read_generations(Arena *arena, const json_t *definition, const char *key, int *out, Error *err)
{
    const json_t *wanted = json_object_get(definition, key);
    const json_t *depth = json_object_get(definition, arena_printf(arena, "%s_depth", key));
    const char *written = json_is_integer(depth) && !json_integer_value(depth) ? NULL : json_scalar(arena, depth);
    int64_t number = INT_MAX;
    if (written && *written && (!text_to_integer(written, &number) || number < 0)) {
        return refuse("a depth must be a whole number", err);
    }
    bool is_on = json_is_true(wanted) || json_string_length(wanted) || json_integer_value(wanted);
    *out = !is_on ? 0 : number < INT_MAX ? (int)number : INT_MAX;
    return true;
}

/* {tag: nightly}, or {method: tag, value: nightly} with the graph operators as further keys. */
static bool read_criterion(Arena *arena, const json_t *definition, Criterion *out, Error *err)
{
    void *only = json_object_size(definition) == 1 ? json_object_iter((json_t *)definition) : NULL;
    *out = (Criterion){
        .method = only ? json_object_iter_key(only) : json_text(definition, "method"),
        .value = json_scalar(arena, only ? json_object_iter_value(only) : json_object_get(definition, "value")),
        .parents_of_children = json_is_true(json_object_get(definition, "childrens_parents"))};
    if (!out->method || !out->value) {
        return refuse("expected text, `union`, `intersection`, or `method` with `value`", err);
    }
    if (!read_generations(arena, definition, "parents", &out->parents, err) ||
        !read_generations(arena, definition, "children", &out->children, err)) {
        return false;
    }
    if (out->parents_of_children && out->children) {
        return refuse("`childrens_parents` and `children` do not go together", err);
    }
    out->children = out->parents_of_children ? INT_MAX : out->children;
    return true;
}

/* `set` starts empty. */
static bool evaluate(Selection *selection, const json_t *definition, bool *set, Error *err);

static bool take_out(Selection *selection, const json_t *exclusions, bool *set, Error *err)
{
    if (exclusions && !json_is_array(exclusions)) {
        return refuse("`exclude` takes a list", err);
    }
    for (size_t i = 0; i < json_array_size(exclusions); i++) {
        bool *excluded = selection_new_set(selection);
        if (!evaluate(selection, json_array_get(exclusions, i), excluded, err)) {
            return false;
        }
        for (size_t k = 0; k < selection->project->nodes.count; k++) {
            set[k] &= !excluded[k];
        }
    }
    return true;
}

/* dbt takes any item with an `exclude` for the exclusion of the whole list, and ignores its other keys. */
static bool combine(Selection *selection, const json_t *items, bool unites, bool *set, Error *err)
{
    const json_t *exclusions = NULL;
    bool is_first = true;
    if (!json_is_array(items)) {
        return refuse("`union` and `intersection` take a list", err);
    }
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (json_object_get(item, "exclude")) {
            if (exclusions) {
                return refuse("a list may have only one `exclude`", err);
            }
            exclusions = json_object_get(item, "exclude");
            continue;
        }
        bool *part = selection_new_set(selection);
        if (!evaluate(selection, item, part, err)) {
            return false;
        }
        for (size_t k = 0; k < selection->project->nodes.count; k++) {
            set[k] = unites || is_first ? set[k] || part[k] : set[k] && part[k];
        }
        is_first = false;
    }
    return take_out(selection, exclusions, set, err);
}

static const json_t *list_of(const json_t *definition)
{
    const json_t *united = json_object_get(definition, "union");
    return united ? united : json_object_get(definition, "intersection");
}

static bool evaluate(Selection *selection, const json_t *definition, bool *set, Error *err)
{
    if (json_is_string(definition)) {
        return criterion_match(selection, criterion_parse(selection->arena, json_string_value(definition)), set, err);
    }
    if (list_of(definition)) {
        return combine(selection, list_of(definition), json_object_get(definition, "union") != NULL, set, err);
    }
    Criterion criterion;
    return read_criterion(selection->arena, definition, &criterion, err) &&
           criterion_match(selection, criterion, set, err) &&
           take_out(selection, json_object_get(definition, "exclude"), set, err);
}

static bool work_out(Selection *selection, const char *name, const json_t *definition, Error *err)
{
    Arena *arena = selection->arena;
    if (strings_contain(selection->open, name) || selection->open.count > SELECTOR_NESTING_LIMIT) {
        return refuse(arena_printf(arena, "it leads back to %s, or through more than 100 selectors", name), err);
    }
    bool *set = selection_new_set(selection);
    LIST_PUSH(arena, &selection->open, name);
    bool ok = list_of(definition) && json_object_size(definition) > 1
                  ? refuse("`union` or `intersection` must be the only key of a definition", err)
                  : evaluate(selection, definition, set, err);
    selection->open.count--;
    json_object_set_new_nocheck(selection->finished, name, json_integer((json_int_t)selection->sets.count));
    LIST_PUSH(arena, &selection->sets, set);
    if (!ok && !err->file[0]) {
        error_wrap(err, "selector %s", name);
        error_locate(err, project_path(arena, selection->project, "selectors.yml"), 0);
    }
    return ok;
}

static bool refuse_name(const Selection *selection, const char *pattern, Strings names, Error *err)
{
    if (selection->project->selectors_problem) {
        *err = *selection->project->selectors_problem;
        return false;
    }
    error_set(err, ERROR_INPUT, "there is no selector named %s", pattern);
    return names.count ? error_hint(err, "selectors.yml has %s.", strings_join(selection->arena, names, ", "))
                       : error_hint(err, "Define it in selectors.yml, beside dbt_project.yml.");
}

bool definitions_match(Selection *selection, const char *pattern, bool *set, Error *err)
{
    const Project *project = selection->project;
    Strings names = json_keys(selection->arena, project->selectors);
    bool found = false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!selection_glob(pattern, name)) {
            continue;
        }
        found = true;
        if (!json_object_get(selection->finished, name) &&
            !work_out(selection, name, json_object_get(json_object_get(project->selectors, name), "definition"), err)) {
            return false;
        }
        const bool *own = selection->sets.items[json_integer_value(json_object_get(selection->finished, name))];
        for (size_t k = 0; k < project->nodes.count; k++) {
            set[k] |= own[k] && project->nodes.items[k]->kind == NODE_MODEL;
        }
    }
    return found || refuse_name(selection, pattern, names, err);
}

/* Appends the patterns of the selectors that it refers to. */
static bool mentions_state(Arena *arena, const json_t *definition, Strings *patterns)
{
    Criterion criterion = {0};
    Error no_criterion;
    if (json_is_string(definition)) {
        criterion = criterion_parse(arena, json_string_value(definition));
    } else if (!read_criterion(arena, definition, &criterion, &no_criterion)) {
        criterion.method = NULL;
    }
    if (text_equal(criterion.method, "selector")) {
        LIST_PUSH(arena, patterns, criterion.value);
    }
    bool found = text_equal(criterion.method, "state");
    const json_t *lists[] = {list_of(definition), json_object_get(definition, "exclude")};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t k = 0; k < json_array_size(lists[i]); k++) {
            found |= mentions_state(arena, json_array_get(lists[i], k), patterns);
        }
    }
    return found;
}

bool definitions_use_state(const Project *project, const char *pattern)
{
    Arena scratch = {0};
    Strings unread = json_keys(&scratch, project->selectors);
    Strings patterns = {0};
    bool found = false;
    LIST_PUSH(&scratch, &patterns, pattern);
    for (size_t i = 0; i < patterns.count; i++) {
        for (size_t k = 0; k < unread.count; k++) {
            if (selection_glob(patterns.items[i], unread.items[k])) {
                const json_t *entry = json_object_get(project->selectors, unread.items[k]);
                found |= mentions_state(&scratch, json_object_get(entry, "definition"), &patterns);
                unread.items[k] = NULL;
            }
        }
    }
    arena_release(&scratch);
    return found;
}

/* dbt's node selection: spaces unite, commas intersect, and +, N+ and @ follow the graph. */
#include "dbt/project/loader.h"
#include "dbt/project/selection.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int generations(const char *digits, size_t length)
{
    return length == 0 || length > 6 ? INT_MAX : (int)strtol(digits, NULL, 10);
}

static const char *read_operators(Arena *arena, const char *text, Criterion *criterion)
{
    if (text[0] == '@') {
        *criterion = (Criterion){.children = INT_MAX, .parents_of_children = true};
        return text + 1;
    }
    size_t digits = strspn(text, "0123456789");
    if (text[digits] == '+' && text[digits + 1]) {
        criterion->parents = generations(text, digits);
        text += digits + 1;
    }
    const char *plus = strrchr(text, '+');
    if (plus && strspn(plus + 1, "0123456789") == strlen(plus + 1)) {
        criterion->children = generations(plus + 1, strlen(plus + 1));
        text = arena_strndup(arena, text, (size_t)(plus - text));
    }
    return text;
}

Criterion criterion_parse(Arena *arena, const char *text)
{
    Criterion criterion = {0};
    text = read_operators(arena, text, &criterion);
    const char *colon = strchr(text, ':');
    criterion.method = colon ? arena_strndup(arena, text, (size_t)(colon - text)) : NULL;
    criterion.value = colon ? colon + 1 : text;
    return criterion;
}

bool *selection_new_set(const Selection *selection)
{
    return ARENA_ARRAY(selection->arena, bool, selection->project->nodes.count);
}

/* Adds to `set` the nodes up to `limit` generations below those of `from`, or above them. */
static void add_kin(const Selection *selection, const bool *from, int limit, bool below, bool *set)
{
    Nodes order = selection->order;
    int *reach = ARENA_ARRAY(selection->arena, int, selection->project->nodes.count);
    for (size_t i = 0; i < selection->project->nodes.count; i++) {
        reach[i] = from[i] ? limit : -1;
    }
    for (size_t i = 0; i < order.count; i++) {
        const Node *node = order.items[below ? i : order.count - 1 - i];
        for (size_t j = 0; j < node->parents.count; j++) {
            size_t near = below ? node->parents.items[j]->position : node->position;
            size_t far = below ? node->position : node->parents.items[j]->position;
            reach[far] = reach[near] - 1 > reach[far] ? reach[near] - 1 : reach[far];
        }
    }
    for (size_t i = 0; i < selection->project->nodes.count; i++) {
        set[i] |= reach[i] >= 0;
    }
}

static const char *method_of(Criterion criterion)
{
    const char *value = criterion.value;
    bool is_file =
        path_has_extension(value, "sql") || path_has_extension(value, "py") || path_has_extension(value, "csv");
    return criterion.method ? criterion.method : strchr(value, '/') ? "path" : is_file ? "file" : "fqn";
}

/* No model is one of these, or lies below one. */
static bool names_leaves(Arena *arena, const char *method)
{
    static const char LEAVES[] = "test_name test_type unit_test exposure metric semantic_model saved_query";
    return strings_contain(strings_split(arena, LEAVES, ' '), method);
}

static bool add_exposed(const Selection *selection, const char *value, bool *set, Error *err)
{
    for (size_t i = 0; i < selection->project->exposures.count; i++) {
        const Exposure *exposure = &selection->project->exposures.items[i];
        const char *name = strchr(value, '.')
                               ? arena_printf(selection->arena, "%s.%s", exposure->package, exposure->name)
                               : exposure->name;
        if (!selection_glob(value, name)) {
            continue;
        }
        if (exposure->has_other_parents) {
            error_set(err, ERROR_INPUT,
                      "the exposure %s depends on a metric or a missing model, so its parents are not known",
                      exposure->name);
            return error_hint(err, "List them with `dbt ls`, and give their names to --select.");
        }
        for (size_t k = 0; k < exposure->parents.count; k++) {
            set[exposure->parents.items[k]->position] = true;
        }
    }
    return true;
}

bool criterion_match(Selection *selection, Criterion criterion, bool *set, Error *err)
{
    const char *method = method_of(criterion);
    int parents = criterion.parents_of_children ? INT_MAX : criterion.parents;
    bool *named = selection_new_set(selection);
    bool *with_children = selection_new_set(selection);
    if (!parents && names_leaves(selection->arena, method)) {
        return true;
    }
    if (text_equal(method, "exposure")) {
        bool ok = add_exposed(selection, criterion.value, named, err);
        add_kin(selection, named, parents - 1, false, set);
        return ok;
    }
    if (text_equal(method, "selector") ? !definitions_match(selection, criterion.value, named, err)
                                       : !method_match(selection, method, criterion.value, named, err)) {
        return false;
    }
    add_kin(selection, named, criterion.children, true, with_children);
    add_kin(selection, with_children, criterion.parents_of_children ? INT_MAX : 0, false, set);
    add_kin(selection, named, parents, false, set);
    return true;
}

static bool uses_state(Arena *arena, const Project *project, const char *text)
{
    Criterion criterion = criterion_parse(arena, text);
    return text_equal(criterion.method, "state") ||
           (text_equal(criterion.method, "selector") && definitions_use_state(project, criterion.value));
}

static bool refuse_selector(const Selection *selection, const char *selector, Error *err)
{
    Criterion ignored = {0};
    const Node *node = NULL;
    Error lookup = {0};
    const char *name = read_operators(selection->arena, selector, &ignored);
    error_set(err, ERROR_INPUT, "%s matches no enabled model of project %s", selector, selection->project->name);
    if (project_find_model(selection->project, name, &node, &lookup)) {
        return error_hint(err, "Did you mean %s?", node->name);
    }
    return error_hint(err, "%s", strpbrk(name, ":*,") ? "`dbt ls --select` takes the same selectors." : lookup.hint);
}

static bool is_selectable(const Node *node)
{
    return node->kind == NODE_MODEL && !node->foreign;
}

/* Adds the models in the intersection of a selector's criteria. */
static bool add_selector(Selection *selection, const char *selector, bool must_match, bool *set, Error *err)
{
    Strings texts = strings_split(selection->arena, selector, ',');
    bool **sets = ARENA_ARRAY(selection->arena, bool *, texts.count);
    for (size_t i = 0; i < texts.count; i++) {
        sets[i] = selection_new_set(selection);
        if (!criterion_match(selection, criterion_parse(selection->arena, texts.items[i]), sets[i], err)) {
            return false;
        }
        must_match &= !uses_state(selection->arena, selection->project, texts.items[i]);
    }
    bool any = false;
    for (size_t i = 0; i < selection->project->nodes.count; i++) {
        bool in_all = texts.count > 0 && is_selectable(selection->project->nodes.items[i]);
        for (size_t j = 0; j < texts.count; j++) {
            in_all &= sets[j][i];
        }
        set[i] |= in_all;
        any |= in_all;
    }
    return any || !must_match || refuse_selector(selection, selector, err);
}

static bool unite(Selection *selection, Strings values, bool must_match, bool *set, Error *err)
{
    Strings selectors = strings_split(selection->arena, strings_join(selection->arena, values, " "), ' ');
    for (size_t i = 0; i < selectors.count; i++) {
        if (!add_selector(selection, selectors.items[i], must_match, set, err)) {
            return false;
        }
    }
    return true;
}

/* Depth first, on a stack of its own: a chain of models may be longer than the call stack allows. */
static void order_parents_first(Selection *selection)
{
    Nodes nodes = selection->project->nodes;
    bool *entered = selection_new_set(selection);
    size_t *parents_seen = ARENA_ARRAY(selection->arena, size_t, nodes.count);
    Nodes path = {0};
    for (size_t i = 0; i < nodes.count || path.count > 0;) {
        const Node *last = path.count > 0 ? path.items[path.count - 1] : NULL;
        if (last && parents_seen[last->position] == last->parents.count) {
            LIST_PUSH(selection->arena, &selection->order, last);
            path.count--;
            continue;
        }
        const Node *next = last ? last->parents.items[parents_seen[last->position]++] : nodes.items[i++];
        if (next->enabled && !entered[next->position]) {
            entered[next->position] = true;
            LIST_PUSH(selection->arena, &path, next);
        }
    }
}

bool project_selects_by_state(const Project *project, Strings selectors)
{
    Arena scratch = {0};
    Strings terms =
        strings_split(&scratch, text_replace(&scratch, strings_join(&scratch, selectors, ","), " ", ","), ',');
    bool found = false;
    for (size_t i = 0; i < terms.count; i++) {
        found |= uses_state(&scratch, project, terms.items[i]);
    }
    arena_release(&scratch);
    return found;
}

bool project_select(Arena *arena, const Project *project, const Project *state, Strings select, Strings exclude,
                    Nodes *out, Error *err)
{
    Arena scratch = {0};
    Selection selection = {
        .arena = &scratch, .project = project, .state = state, .finished = json_adopt(&scratch, json_object())};
    order_parents_first(&selection);
    bool *selected = selection_new_set(&selection);
    bool *excluded = selection_new_set(&selection);
    bool ok = unite(&selection, select, true, selected, err) && unite(&selection, exclude, false, excluded, err);
    *out = (Nodes){0};
    for (size_t i = 0; ok && i < selection.order.count; i++) {
        const Node *node = selection.order.items[i];
        if (is_selectable(node) && (select.count == 0 || selected[node->position]) && !excluded[node->position]) {
            LIST_PUSH(arena, out, node);
        }
    }
    arena_release(&scratch);
    if (ok && out->count == 0 && select.count + exclude.count > 0 && !selection.changes) {
        error_set(err, ERROR_INPUT, "--select and --exclude leave no model");
        return error_hint(err, "Widen --select, or narrow --exclude.");
    }
    return ok;
}

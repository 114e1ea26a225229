/* ref() and source(). */
#include "dbt/context/relation.h"
#include "dbt/context/result.h"

static const char *reference_text(Arena *arena, const Reference *reference)
{
    const char *first = reference->source_name ? reference->source_name : reference->package;
    return arena_printf(arena, "%s(%s'%s'%s)", reference->source_name ? "source" : "ref",
                        first ? arena_printf(arena, "'%s', ", first) : "", reference->name,
                        reference->version ? arena_printf(arena, ", v=%s", reference->version) : "");
}

static bool refuse_missing(Jinja *jinja, const Reference *reference)
{
    const Scope *scope = scope_in(jinja);
    const char *call = reference_text(scope->arena, reference);
    Nodes nodes = scope->macros->project->nodes;
    Strings names = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        if (!text_equal(node->source_name, reference->source_name)) {
            continue;
        }
        if (!node->enabled && text_equal(node->name, reference->name)) {
            return jinja_fail(jinja, "%s is disabled", call);
        }
        if (node->enabled && !text_equal(node->name, reference->name)) {
            LIST_PUSH(scope->arena, &names, node->name);
        }
    }
    jinja_fail(jinja, "%s is not in the project", call);
    const char *nearest = strings_nearest(names, reference->name);
    return nearest ? error_hint(jinja_error(jinja), "Did you mean '%s'?", nearest) : false;
}

static bool resolve(Jinja *jinja, Reference reference, Value *out)
{
    Scope *scope = scope_in(jinja);
    jinja_where(jinja, &reference.file, &reference.line);
    if (scope->phase != PHASE_RUN) {
        if (scope->parsed) {
            LIST_PUSH(scope->arena, &scope->parsed->references, reference);
        }
        /* As in dbt, whose parser does not know the other nodes yet. */
        *out = relation_value(scope, &scope->node->relation, NULL);
        return true;
    }
    const Node *node = macros_resolve(scope->macros, scope->package, &reference);
    Placeholder placeholder;
    if (!node && scope->rendered->has_placeholders && placeholder_find(reference.name, &placeholder)) {
        *out = relation_value(scope, &(Relation){.identifier.text = reference.name}, NULL);
        return true;
    }
    if (!node) {
        return refuse_missing(jinja, &reference);
    }
    if (node->kind == NODE_SOURCE && node->problem && scope->request->as_dbt_prints) {
        *jinja_error(jinja) = *node->problem;
        return false;
    }
    TrackedInput *input = ARENA_NEW(scope->arena, TrackedInput);
    input->use = (InputUse){.node = node, .file = reference.file, .line = reference.line};
    LIST_PUSH(scope->arena, &scope->inputs, input);
    *out = input_value(scope, input);
    return true;
}

static bool need_name(Jinja *jinja, Value value, const char *what, const char **out)
{
    return value_is_placeholder(value) ? value_text(jinja, value, out) : value_need_string(jinja, value, what, out);
}

static bool run_ref(Jinja *jinja, const Call *call, Value *out)
{
    Values names = call->rest.positional;
    if (names.count != 1 && names.count != 2) {
        return jinja_fail(jinja, "ref() takes a name, or a package and a name, and got %zu arguments", names.count);
    }
    Reference reference = {0};
    Value version = dict_get(call->rest.keywords, "version");
    version = value_truth(version) ? version : dict_get(call->rest.keywords, "v");
    bool has_package = names.count == 2 && names.items[0].kind != VALUE_NONE;
    return need_name(jinja, names.items[names.count - 1], "the name in ref()", &reference.name) &&
           (!has_package || value_need_string(jinja, names.items[0], "the package in ref()", &reference.package)) &&
           (!value_is_given(version) || value_text(jinja, version, &reference.version)) &&
           resolve(jinja, reference, out);
}

static bool run_source(Jinja *jinja, const Call *call, Value *out)
{
    Reference reference = {0};
    return value_need_string(jinja, call->args[0], "the source in source()", &reference.source_name) &&
           need_name(jinja, call->args[1], "the table in source()", &reference.name) && resolve(jinja, reference, out);
}

const Native INPUT_FUNCTIONS[] = {
    {"ref", "* **", run_ref, 0},
    {"source", "source_name table_name", run_source, 0},
    {0},
};

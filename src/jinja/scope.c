/* Variables and globals. */
#include "jinja/interpreter.h"

Scope *scope_new(Jinja *jinja, Scope *outer, const Body *body)
{
    Scope *scope = ARENA_NEW(jinja->arena, Scope);
    *scope = (Scope){.outer = outer, .body = body};
    return scope;
}

static Value variables_of(Scope *scope)
{
    return (Value){.kind = VALUE_DICT, .dict = &scope->variables};
}

void scope_clear(Scope *scope)
{
    scope->variables.count = 0;
    scope->variables.slots = NULL;
}

void scope_set(Jinja *jinja, Scope *scope, const char *name, Value value)
{
    dict_set(jinja->arena, variables_of(scope), name, value);
}

void jinja_set_global(Jinja *jinja, const char *name, Value value)
{
    dict_set(jinja->arena, jinja->globals, name, value);
}

bool jinja_global(Jinja *jinja, const char *name, Value *out)
{
    Value known;
    if (!dict_find(jinja, jinja->globals, value_string(name), &known)) {
        return false;
    }
    /* A name that nobody knows is remembered as an undefined value without a complaint. */
    if (known.kind == VALUE_ABSENT) {
        if (jinja->host.global && !jinja_locate(jinja, jinja->host.global(jinja, jinja->host.context, name, &known))) {
            return false;
        }
        known = value_or(known, value_or(standard_global(jinja->arena, name), (Value){.kind = VALUE_UNDEFINED}));
        jinja_set_global(jinja, arena_strdup(jinja->arena, name), known);
    }
    *out = known.kind == VALUE_UNDEFINED && !known.string ? (Value){0} : known;
    return true;
}

static bool hides_global(const Scope *scope, const char *name)
{
    Value outermost = {0};
    for (; scope; scope = scope->outer) {
        outermost = value_or(dict_get(scope->body->mentions, name), outermost);
    }
    return value_truth(outermost);
}

bool scope_find(Jinja *jinja, Scope *scope, const char *name, Value *out)
{
    *out = (Value){0};
    for (Scope *at = scope; at && out->kind == VALUE_ABSENT; at = at->outer) {
        *out = dict_get(variables_of(at), name);
    }
    if (out->kind == VALUE_ABSENT && !hides_global(scope, name) && !jinja_global(jinja, name, out)) {
        return false;
    }
    if (out->kind == VALUE_ABSENT) {
        *out = value_undefined(arena_printf(jinja->arena, "'%s' is undefined", name));
    }
    return true;
}

static bool unpack(Jinja *jinja, Scope *scope, Parts targets, Value value)
{
    Values items;
    if (!value_items(jinja, value, &items)) {
        return false;
    }
    if (items.count != targets.count && !(value.kind == VALUE_UNDEFINED && jinja->host.lenient)) {
        return jinja_fail(jinja, "%s values to unpack (expected %zu, got %zu)",
                          items.count > targets.count ? "too many" : "not enough", targets.count, items.count);
    }
    for (size_t i = 0; i < targets.count; i++) {
        if (!scope_assign(jinja, scope, targets.items[i].expression, i < items.count ? items.items[i] : value)) {
            return false;
        }
    }
    return true;
}

bool scope_assign(Jinja *jinja, Scope *scope, const Expression *target, Value value)
{
    if (target->kind == EXPRESSION_TUPLE) {
        return unpack(jinja, scope, target->parts, value);
    }
    if (target->kind == EXPRESSION_ATTRIBUTE) {
        Value object;
        return scope_find(jinja, scope, target->left->name, &object) &&
               namespace_set(jinja, object, target->name, value);
    }
    scope_set(jinja, scope, target->name, value);
    return true;
}

/* Macros, and the bodies of call blocks. */
#include "jinja/interpreter.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const Statement *statement;
    Scope *closure;
} Macro;

bool macro_enter(Jinja *jinja, const char *name)
{
    return ++jinja->call_depth <= JINJA_RECURSION_LIMIT ||
           jinja_fail(jinja, "%s recurses past the limit of %d calls", name, JINJA_RECURSION_LIMIT);
}

/* Those beyond the positional arguments come from `keywords`, which keeps the rest. */
static bool take_arguments(Jinja *jinja, const MacroHead *head, Values positional, Value keywords, Value *values)
{
    for (size_t i = 0; i < head->parameters.count; i++) {
        if (i < positional.count) {
            values[i] = positional.items[i];
        } else if (!dict_remove(jinja, keywords, value_string(head->parameters.items[i].name), &values[i])) {
            return false;
        }
    }
    return true;
}

static bool bind_extras(Jinja *jinja, const MacroHead *head, Values positional, Value keywords, Scope *scope)
{
    size_t declared = head->parameters.count;
    size_t extra = positional.count > declared ? positional.count - declared : 0;
    if (head->reads_caller) {
        Value caller;
        if (!dict_remove(jinja, keywords, value_string("caller"), &caller)) {
            return false;
        }
        scope_set(jinja, scope, "caller", value_is_given(caller) ? caller : value_undefined("no caller is defined"));
    }
    if (head->reads_kwargs) {
        scope_set(jinja, scope, "kwargs", keywords);
    } else if (keywords.dict->count > 0) {
        return jinja_fail(jinja, "macro '%s' takes no keyword argument '%s'", head->name,
                          keywords.dict->items[0].key.string);
    }
    if (head->reads_varargs) {
        const Value *first = extra ? &positional.items[declared] : NULL;
        scope_set(jinja, scope, "varargs", value_sequence(jinja->arena, VALUE_TUPLE, first, extra));
    } else if (extra > 0) {
        return jinja_fail(jinja, "macro '%s' takes not more than %s", head->name,
                          text_count(jinja->arena, (int64_t)declared, "argument"));
    }
    return true;
}

/* A default sees the other arguments. */
static bool bind_parameters(Jinja *jinja, const MacroHead *head, const Value *values, Scope *scope)
{
    for (size_t i = 0; i < head->parameters.count; i++) {
        const char *name = head->parameters.items[i].name;
        scope_set(jinja, scope, name,
                  values[i].kind != VALUE_ABSENT
                      ? values[i]
                      : value_undefined(arena_printf(jinja->arena, "parameter '%s' was not provided", name)));
    }
    for (size_t i = 0; i < head->parameters.count; i++) {
        const Part *parameter = &head->parameters.items[i];
        Value value;
        if (values[i].kind == VALUE_ABSENT && parameter->expression) {
            if (!evaluate(jinja, scope, parameter->expression, &value)) {
                return false;
            }
            scope_set(jinja, scope, parameter->name, value);
        }
    }
    return true;
}

/* An error deep in a package says little without the place in the user's file that led to it. */
static void name_call_site(Jinja *jinja)
{
    Error *err = jinja->err;
    if (err->kind == ERROR_INPUT && jinja->file && err->file[0] && !text_equal(err->file, jinja->file)) {
        size_t used = strlen(err->message);
        snprintf(err->message + used, sizeof(err->message) - used, " (called from %s:%d)", jinja->file, jinja->line);
    }
}

static bool run_body(Jinja *jinja, const Statement *statement, const Value *values, Scope *scope, Value *out)
{
    const char *file = jinja->file;
    int line = jinja->line;
    bool catches_return = statement->kind != STATEMENT_CALL;
    Sink sink = {.text = {.arena = jinja->arena}};
    bool ok = macro_enter(jinja, statement->macro->name);
    jinja->macro_depth += catches_return;
    jinja->file = statement->macro->file;
    ok = ok && bind_parameters(jinja, statement->macro, values, scope) &&
         execute_all(jinja, scope, statement->body->statements, &sink) && value_of_text(jinja, &sink.text, out);
    jinja->file = file;
    jinja->line = line;
    jinja->macro_depth -= catches_return;
    jinja->call_depth--;
    if (!ok && catches_return && jinja->returning) {
        jinja->returning = false;
        *out = jinja->returned;
        return true;
    }
    if (!ok && catches_return && jinja->macro_depth == 0) {
        name_call_site(jinja);
    }
    return ok;
}

static bool call_macro(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    const Macro *macro = data;
    const MacroHead *head = macro->statement->macro;
    Scope *scope = scope_new(jinja, macro->closure, macro->statement->body);
    Value *values = ARENA_ARRAY(jinja->arena, Value, head->parameters.count);
    Value keywords = value_dict(jinja->arena);
    return (arguments->keywords.kind == VALUE_ABSENT || dict_update(jinja, keywords, arguments->keywords)) &&
           take_arguments(jinja, head, arguments->positional, keywords, values) &&
           bind_extras(jinja, head, arguments->positional, keywords, scope) &&
           run_body(jinja, macro->statement, values, scope, out);
}

static bool macro_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    const MacroHead *head = ((const Macro *)data)->statement->macro;
    if (text_equal(name, "name")) {
        *out = value_string(head->name);
    } else if (text_equal(name, "arguments")) {
        *out = value_tuple(jinja->arena);
        for (size_t i = 0; i < head->parameters.count; i++) {
            list_add(jinja->arena, *out, value_string(head->parameters.items[i].name));
        }
    }
    return true;
}

static bool print_macro(Jinja *jinja, void *data, Text *out)
{
    (void)out;
    const char *name = ((const Macro *)data)->statement->macro->name;
    return jinja_fail(jinja, "the macro '%s' cannot be printed; call it as %s()", name, name);
}

static const ObjectType macro_type = {
    .name = "Macro", .attribute = macro_attribute, .call = call_macro, .print = print_macro};

Value macro_new(Arena *arena, const Statement *statement, Scope *closure)
{
    Macro *macro = ARENA_NEW(arena, Macro);
    *macro = (Macro){.statement = statement, .closure = closure};
    return value_object(arena, &macro_type, macro);
}

Value jinja_macro(Arena *arena, const Definition *definition)
{
    return macro_new(arena, definition->statement, NULL);
}

/* Macros and their packages, as values. */
#include "dbt/context/scope.h"

static bool call_macro(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    const Macro *macro = data;
    Error *err = jinja_error(jinja);
    if (macro->problem) {
        *err = *macro->problem;
        return false;
    }
    const char *file = NULL;
    int line = 0;
    jinja_where(jinja, &file, &line);
    if (value_call(jinja, jinja_macro(jinja_arena(jinja), &macro->definition), arguments, out)) {
        return true;
    }
    /* The user has no file to open for a built-in macro, so the blame goes to its caller. */
    if (text_equal(err->file, BUILT_IN_PACKAGE)) {
        err->file[0] = '\0';
        err->line = 0;
        return error_locate(err, file, line);
    }
    return false;
}

Value macro_value(Arena *arena, const Macro *macro)
{
    static const ObjectType TYPE = {.name = "macro", .call = call_macro};
    bool plain = macro->source.path && !macro->problem;
    return plain ? jinja_macro(arena, &macro->definition) : value_object(arena, &TYPE, (void *)macro);
}

static bool package_names(Jinja *jinja, void *data, Values *out)
{
    const Scope *scope = scope_in(jinja);
    const Package *package = data;
    Value names = value_list(scope->arena);
    for (size_t i = 0; i < scope->macros->all.count; i++) {
        const MacroSource *source = &scope->macros->all.items[i]->source;
        if (text_equal(source->package, package->name)) {
            list_add(scope->arena, names, value_string(source->name));
        }
    }
    *out = *names.list;
    return true;
}

static bool package_item(Jinja *jinja, void *data, Value key, Value *out)
{
    Scope *scope = scope_in(jinja);
    const Package *package = data;
    if (key.kind != VALUE_STRING) {
        return true;
    }
    bool built_in = text_equal(package->name, BUILT_IN_PACKAGE);
    const Macro *macro = macros_find(scope->macros, package->name, key.string);
    const Native *native = built_in ? native_find(STATEMENT_FUNCTIONS, key.string) : NULL;
    if (macro) {
        *out = macro_value(scope->arena, macro);
    } else if (native) {
        *out = value_function(scope->arena, native, scope);
    } else if (built_in) {
        *out = value_undefined(arena_printf(scope->arena, "batchproof has no built-in macro dbt.%s", key.string));
    } else {
        *out = value_undefined(arena_printf(scope->arena, "package %s has no macro '%s'", package->name, key.string));
    }
    return true;
}

Value package_value(Arena *arena, const Package *package)
{
    static const Native METHODS[] = {{"get", "key default?", mapping_get, 0}, {0}};
    static const ObjectType TYPE = {
        .name = "package", .methods = METHODS, .item = package_item, .iterate = package_names, .is_mapping = true};
    return value_object(arena, &TYPE, (void *)package);
}

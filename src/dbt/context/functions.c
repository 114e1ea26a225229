/* The functions and filters that need no node: var, env_var, sets and the like. */
#include "dbt/context/scope.h"

#include "base/secret.h"
#include "dbt/environment.h"
#include "dbt/project/yaml_types.h"

#include <string.h>

enum {
    LENIENT,
    STRICT
};

/* ---- var and env_var ---- */

static bool render_within(Jinja *jinja, Value *value)
{
    if (value->kind == VALUE_STRING) {
        return scope_render_text(jinja, value->string, value);
    }
    bool ok = true;
    for (size_t i = 0; ok && value->kind == VALUE_LIST && i < value->list->count; i++) {
        ok = render_within(jinja, &value->list->items[i]);
    }
    for (size_t i = 0; ok && value->kind == VALUE_DICT && i < value->dict->count; i++) {
        ok = render_within(jinja, &value->dict->items[i].value);
    }
    return ok;
}

static const json_t *find_written_var(const Scope *scope, const char *name)
{
    const json_t *given = json_object_get(scope->cli_vars, name);
    return given || !scope->macros ? given : macros_var(scope->macros, scope->package, name);
}

static const json_t *find_var(const Scope *scope, const char *name)
{
    const json_t *given = json_object_get(scope->overrides, name);
    return given ? given : find_written_var(scope, name);
}

/* `set` is the value as it was given, or NULL. */
static void note_var(Scope *scope, const char *name, Value value, const json_t *set, bool from_environment)
{
    Rendered *rendered = scope->rendered;
    if (!rendered) {
        return;
    }
    for (size_t i = 0; i < rendered->vars.count; i++) {
        if (text_equal(rendered->vars.items[i].name, name) &&
            rendered->vars.items[i].from_environment == from_environment) {
            return;
        }
    }
    if (value.kind == VALUE_STRING) {
        set = json_adopt(scope->arena, json_string_nocheck(value.string));
    } else if (value.kind == VALUE_INT) {
        set = json_adopt(scope->arena, json_integer(value.integer));
    } else if (!json_is_array(set) && !json_is_object(set) && !json_is_string(set)) {
        return;
    }
    LIST_PUSH(scope->arena, &rendered->vars, (VarUse){name, set, from_environment});
}

static bool read_var(Jinja *jinja, const Call *call, const char *name, const json_t *json, Value *out)
{
    Scope *scope = scope_in(jinja);
    if (!json) {
        *out = value_or_none(call->args[1]);
        if (call->args[1].kind != VALUE_ABSENT) {
            return true;
        }
        if (scope->phase == PHASE_PARSE) { /* dbt's parser gives None, and the run fails */
            scope->missing_var = name;
            return true;
        }
        jinja_fail(jinja, "var '%s' is not set and has no default", name);
        scope->lacks_variable = true;
        return error_hint(jinja_error(jinja), "Pass it as to dbt: --vars %s.",
                          text_shell_word(scope->arena, arena_printf(scope->arena, "{%s: VALUE}", name)));
    }
    *out = dict_get(scope->vars, name);
    if (out->kind != VALUE_ABSENT) {
        return true;
    }
    /* A date that the replay has moved is still a date. */
    *out = json_is_string(json) ? yaml_value_like(scope->arena, scope_yaml_types(scope), find_written_var(scope, name),
                                                  json_string_value(json))
                                : yaml_value(jinja, scope_yaml_types(scope), json);
    /* dbt renders a var that is a string. The strings inside one of --vars may stand for a scheduler's, too. */
    if ((json_is_string(json) || json_object_get(scope->cli_vars, name)) && !render_within(jinja, out)) {
        return false;
    }
    if (!json_is_string(json)) {
        dict_set(scope->arena, scope->vars, name, *out);
    }
    return true;
}

static bool run_var(Jinja *jinja, const Call *call, Value *out)
{
    const char *name = NULL;
    if (!value_text(jinja, call->args[0], &name)) {
        return false;
    }
    const json_t *json = find_var(scope_in(jinja), name);
    if (!read_var(jinja, call, name, json, out)) {
        return false;
    }
    note_var(scope_in(jinja), name, *out, json, false);
    return true;
}

static bool run_has_var(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_bool(call->args[0].kind == VALUE_STRING && find_var(scope_in(jinja), call->args[0].string));
    return true;
}

static bool call_var(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    static const Native VAR = {"var", "var_name default?", run_var, 0};
    return native_call(jinja, &VAR, (Value){0}, data, arguments, out);
}

Value var_value(Scope *scope)
{
    static const Native METHODS[] = {{"has_var", "var_name", run_has_var, 0}, {0}};
    static const ObjectType TYPE = {.name = "var", .methods = METHODS, .call = call_var};
    return value_object(scope->arena, &TYPE, scope);
}

static bool run_env_var(Jinja *jinja, const Call *call, Value *out)
{
    const char *name = NULL;
    if (!value_need_string(jinja, call->args[0], "the name in env_var()", &name)) {
        return false;
    }
    const RenderRequest *request = scope_in(jinja)->request;
    const Project *project = scope_in(jinja)->project;
    const char *value = request ? json_text(request->environment, name) : NULL;
    value = value ? value : environment_get(project ? project->environment : NULL, name);
    if (text_starts_with(name, "DBT_ENV_SECRET")) {
        if (!scope_in(jinja)->secrets) {
            return jinja_fail(jinja, "dbt lets only profiles.yml and packages.yml read a secret such as %s", name);
        }
        value = value ? arena_printf(scope_in(jinja)->arena, SECRET_PLACEHOLDER_START "%s" SECRET_PLACEHOLDER_END, name)
                      : NULL;
    } else if (!scope_in(jinja)->secrets) {
        secret_follow_variable(name, value);
    }
    *out = value ? value_string(value) : value_or_none(call->args[1]);
    if (out->kind == VALUE_NONE) {
        scope_in(jinja)->lacks_variable = true;
        jinja_fail(jinja, "the environment variable %s is not set and has no default", name);
        return error_hint(jinja_error(jinja), "Set %s as you do for dbt.", name);
    }
    note_var(scope_in(jinja), name, *out, NULL, true);
    return true;
}

/* ---- Collections ---- */

static bool is_scalar(Value value)
{
    return value.kind >= VALUE_NONE && value.kind <= VALUE_DECIMAL;
}

static bool run_set(Jinja *jinja, const Call *call, Value *out)
{
    if (call->variant == LENIENT && is_scalar(call->args[0])) {
        *out = value_or_none(call->args[1]);
        return true;
    }
    Values items = {0};
    bool ok = value_items(jinja, call->args[0], &items);
    *out = value_set(jinja_arena(jinja));
    for (size_t i = 0; ok && i < items.count; i++) {
        ok = dict_put(jinja, *out, items.items[i], value_none());
    }
    return ok;
}

static bool run_zip(Jinja *jinja, const Call *call, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    Values arguments = call->rest.positional;
    Values *lists = ARENA_ARRAY(arena, Values, arguments.count + 1);
    size_t shortest = arguments.count ? SIZE_MAX : 0;
    for (size_t i = 0; i < arguments.count; i++) {
        if (call->variant == LENIENT && is_scalar(arguments.items[i])) {
            *out = value_or_none(call->args[0]);
            return true;
        }
        if (!value_items(jinja, arguments.items[i], &lists[i])) {
            return false;
        }
        shortest = lists[i].count < shortest ? lists[i].count : shortest;
    }
    if (shortest * arguments.count > JINJA_STEP_LIMIT) {
        return jinja_fail(jinja, "zip() would make more than %s items", text_number(arena, JINJA_STEP_LIMIT));
    }
    *out = value_list(arena);
    for (size_t row = 0; row < shortest; row++) {
        Value tuple = value_tuple(arena);
        for (size_t i = 0; i < arguments.count; i++) {
            list_add(arena, tuple, lists[i].items[row]);
        }
        list_add(arena, *out, tuple);
    }
    return true;
}

/* ---- Control ---- */

static bool run_return(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    return jinja_return(jinja, call->args[0]);
}

static bool run_render(Jinja *jinja, const Call *call, Value *out)
{
    const char *text = NULL;
    return value_text(jinja, call->args[0], &text) && scope_render_text(jinja, text, out);
}

bool run_silently(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja, (void)call;
    *out = value_string("");
    return true;
}

static bool run_try(Jinja *jinja, const Call *call, Value *out)
{
    const char *message = NULL;
    if (value_call(jinja, call->args[1], &call->rest, out)) {
        return true;
    }
    if (jinja_error(jinja)->kind != ERROR_INPUT || !value_text(jinja, call->args[0], &message)) {
        return false;
    }
    return error_wrap(jinja_error(jinja), "%s", message);
}

const Native PLAIN_FUNCTIONS[] = {
    {"env_var", "var default?", run_env_var, 0},
    {"set", "value default?", run_set, LENIENT},
    {"set_strict", "value", run_set, STRICT},
    {"zip", "* default?", run_zip, LENIENT},
    {"zip_strict", "*", run_zip, STRICT},
    {"return", "data", run_return, 0},
    {"render", "string", run_render, 0},
    {"log", "msg info?", run_silently, 0},
    {"print", "msg", run_silently, 0},
    {"try_or_compiler_error", "message_if_exception func * **", run_try, 0},
    {0},
};

/* ---- exceptions ---- */

static bool run_raise(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    const char *message = NULL;
    return value_text(jinja, call->args[0], &message) &&
           jinja_fail(jinja, "%s", text_trim(jinja_arena(jinja), message));
}

Value exceptions_value(Scope *scope)
{
    static const Native METHODS[] = {
        {"warn", "msg node?", run_silently, 0},
        {"raise_compiler_error", "msg node?", run_raise, 0},
        {"raise_database_error", "msg node?", run_raise, 0},
        {"raise_fail_fast_error", "msg node?", run_raise, 0},
        {"raise_dependency_error", "msg", run_raise, 0},
        {"raise_not_implemented", "msg", run_raise, 0},
        {0},
    };
    static const ObjectType TYPE = {.name = "exceptions", .methods = METHODS};
    return value_object(scope->arena, &TYPE, scope);
}

/* ---- Filters ---- */

static bool filter_unchanged(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    *out = call->self;
    return true;
}

static bool filter_is_list(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    *out = value_bool(call->self.kind == VALUE_LIST);
    return true;
}

/* As in dbt these give text, which is converted only if it turns out to be the setting's whole value. So
 * `target.type == 'snowflake' | as_bool` compares two strings. */
static bool filter_mark(Jinja *jinja, const Call *call, Value *out)
{
    Scope *scope = scope_in(jinja);
    const char *text = NULL;
    if (!value_text(jinja, call->self, &text)) {
        return false;
    }
    *out = value_substring(scope->arena, text, strlen(text));
    LIST_PUSH(scope->arena, &scope->marks, (Mark){out->string, (Conversion)call->variant});
    return true;
}

bool setting_convert(Jinja *jinja, Value *value)
{
    const Scope *scope = scope_in(jinja);
    Conversion conversion = AS_TEXT;
    for (size_t i = 0; value->kind == VALUE_STRING && i < scope->marks.count; i++) {
        conversion = scope->marks.items[i].text == value->string ? scope->marks.items[i].conversion : conversion;
    }
    if (conversion == AS_TEXT) {
        return true;
    }
    Value literal = value_read_literal(jinja, value->string);
    if (conversion == AS_BOOL && literal.kind != VALUE_BOOL) {
        return jinja_fail(jinja, "as_bool takes True or False, and got '%s'", value->string);
    }
    if (conversion == AS_NUMBER && literal.kind != VALUE_INT && literal.kind != VALUE_FLOAT) {
        return jinja_fail(jinja, "as_number takes a number, and got '%s'", value->string);
    }
    *value = literal.kind == VALUE_ABSENT ? *value : literal;
    return true;
}

const Native SETTING_FILTERS[] = {
    {"as_text", "", filter_mark, AS_TEXT},     {"as_bool", "", filter_mark, AS_BOOL},
    {"as_number", "", filter_mark, AS_NUMBER}, {"as_native", "", filter_mark, AS_NATIVE},
    {"is_list", "", filter_is_list, 0},        {0},
};

/* In a model dbt converts nothing. */
const Native MODEL_FILTERS[] = {
    {"as_text", "", filter_unchanged, 0},   {"as_bool", "", filter_unchanged, 0},
    {"as_number", "", filter_unchanged, 0}, {"as_native", "", filter_unchanged, 0},
    {"is_list", "", filter_is_list, 0},     {0},
};

/* Calling functions written in C. */
#include "jinja/runtime.h"

#include <string.h>

typedef struct {
    struct {
        const char *name;
        size_t length;
        bool optional;
    } parameters[NATIVE_PARAMETER_LIMIT];
    size_t count;
    size_t positional_count;
    bool takes_more;
    bool takes_keywords;
} Signature;

static void read_signature(const char *text, Signature *out)
{
    out->count = out->positional_count = 0;
    out->takes_more = out->takes_keywords = false;
    while (text && *(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        if (*text == '*') {
            out->takes_more |= length == 1;
            out->takes_keywords |= length == 2;
        } else if (out->count < NATIVE_PARAMETER_LIMIT) {
            bool optional = text[length - 1] == '?';
            out->parameters[out->count].name = text;
            out->parameters[out->count].length = length - optional;
            out->parameters[out->count++].optional = optional;
            out->positional_count += !out->takes_more;
        }
        text += length;
    }
}

static bool bind_keyword(Jinja *jinja, const Signature *signature, DictEntry keyword, Call *call)
{
    for (size_t i = 0; i < signature->count; i++) {
        if (signature->parameters[i].length == keyword.key.length &&
            memcmp(signature->parameters[i].name, keyword.key.string, keyword.key.length) == 0) {
            if (call->args[i].kind != VALUE_ABSENT) {
                return jinja_fail(jinja, "%s() got multiple values for argument '%s'", call->name, keyword.key.string);
            }
            call->args[i] = keyword.value;
            return true;
        }
    }
    if (!signature->takes_keywords) {
        return jinja_fail(jinja, "%s() got an unexpected keyword argument '%s'", call->name, keyword.key.string);
    }
    return dict_put(jinja, call->rest.keywords, keyword.key, keyword.value);
}

static bool bind(Jinja *jinja, const Native *native, const CallArguments *arguments, Call *call)
{
    Signature signature;
    read_signature(native->parameters, &signature);
    Values given = arguments->positional;
    if (given.count > signature.positional_count && !signature.takes_more) {
        return jinja_fail(jinja, "%s() takes at most %s, but got %zu", native->name,
                          text_count(jinja->arena, (int64_t)signature.positional_count, "argument"), given.count);
    }
    for (size_t i = 0; i < given.count; i++) {
        if (i < signature.positional_count) {
            call->args[i] = given.items[i];
        } else {
            LIST_PUSH(jinja->arena, &call->rest.positional, given.items[i]);
        }
    }
    if (signature.takes_keywords) {
        call->rest.keywords = value_dict(jinja->arena);
    }
    for (size_t i = 0; arguments->keywords.kind == VALUE_DICT && i < arguments->keywords.dict->count; i++) {
        if (!bind_keyword(jinja, &signature, arguments->keywords.dict->items[i], call)) {
            return false;
        }
    }
    for (size_t i = 0; i < signature.count; i++) {
        if (call->args[i].kind == VALUE_ABSENT && !signature.parameters[i].optional) {
            return jinja_fail(jinja, "%s() is missing its argument '%.*s'", native->name,
                              (int)signature.parameters[i].length, signature.parameters[i].name);
        }
        if (!jinja_spend_on(jinja, call->args[i])) {
            return false;
        }
    }
    return true;
}

bool native_call(Jinja *jinja, const Native *native, Value self, void *data, const CallArguments *arguments, Value *out)
{
    Call call = {.self = self, .data = data, .name = native->name, .variant = native->variant};
    Value result = value_none();
    jinja->obstacle = (Value){0};
    bool ok = jinja_spend_on(jinja, self) && bind(jinja, native, arguments ? arguments : &(CallArguments){0}, &call) &&
              native->run(jinja, &call, &result);
    if (!ok && jinja->obstacle.kind != VALUE_ABSENT) {
        ok = true;
        result = jinja->obstacle;
        jinja->obstacle = (Value){0};
        *jinja->err = (Error){0};
    }
    *out = value_or(result, value_none());
    return jinja_locate(jinja, ok);
}

const Native *native_find(const Native *table, const char *name)
{
    for (; table && table->name; table++) {
        if (table->name[0] == name[0] && strcmp(table->name, name) == 0) {
            return table;
        }
    }
    return NULL;
}

bool native_unsupported(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    return jinja_fail(jinja, "'%s' is not supported by batchproof", call->name);
}

typedef struct {
    const Native *native;
    Value self;
    void *data;
} Function;

static bool call_function(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    const Function *function = data;
    return native_call(jinja, function->native, function->self, function->data, arguments, out);
}

static bool print_function(Jinja *jinja, void *data, Text *out)
{
    (void)out;
    const char *name = ((const Function *)data)->native->name;
    return jinja_fail(jinja, "the function '%s' cannot be printed; call it as %s()", name, name);
}

static const ObjectType function_type = {.name = "function", .call = call_function, .print = print_function};

Value value_method(Arena *arena, const Native *native, Value self, void *data)
{
    Function *function = ARENA_NEW(arena, Function);
    *function = (Function){.native = native, .self = self, .data = data};
    return value_object(arena, &function_type, function);
}

Value value_function(Arena *arena, const Native *native, void *data)
{
    return value_method(arena, native, (Value){0}, data);
}

bool value_is_callable(Value value)
{
    return value.kind == VALUE_UNDEFINED || (value.kind == VALUE_OBJECT && value.object->type->call);
}

bool value_call(Jinja *jinja, Value callee, const CallArguments *arguments, Value *out)
{
    *out = callee;
    if (callee.kind == VALUE_UNDEFINED) {
        return jinja->host.lenient || value_need_defined(jinja, callee);
    }
    if (!value_is_callable(callee)) {
        return jinja_fail(jinja, "'%s' object is not callable", value_type_name(callee));
    }
    Value result = value_none();
    bool ok =
        callee.object->type->call(jinja, callee.object->data, arguments ? arguments : &(CallArguments){0}, &result);
    *out = value_or(result, value_none());
    return jinja_locate(jinja, ok);
}

bool value_call_with(Jinja *jinja, Value callee, Value argument, Value *out)
{
    return value_call(jinja, callee, &(CallArguments){.positional = {&argument, 1, 1}}, out);
}

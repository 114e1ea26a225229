#include "jinja/runtime.h"

#include <stdlib.h>
#include <string.h>

Value value_none(void)
{
    return (Value){.kind = VALUE_NONE};
}

Value value_bool(bool truth)
{
    return (Value){.kind = VALUE_BOOL, .integer = truth};
}

Value value_int(int64_t integer)
{
    return (Value){.kind = VALUE_INT, .integer = integer};
}

Value value_float(double real)
{
    return (Value){.kind = VALUE_FLOAT, .real = real};
}

Value value_string(const char *string)
{
    return string ? (Value){.kind = VALUE_STRING, .length = (uint32_t)strlen(string), .string = string} : value_none();
}

Value value_substring(Arena *arena, const char *start, size_t length)
{
    return value_string(arena_strndup(arena, start, length));
}

Value value_undefined(const char *complaint)
{
    return (Value){.kind = VALUE_UNDEFINED, .string = complaint ? complaint : "the value is undefined"};
}

Value value_list(Arena *arena)
{
    return (Value){.kind = VALUE_LIST, .list = ARENA_NEW(arena, Values)};
}

Value value_tuple(Arena *arena)
{
    return (Value){.kind = VALUE_TUPLE, .list = ARENA_NEW(arena, Values)};
}

Value value_dict(Arena *arena)
{
    return (Value){.kind = VALUE_DICT, .dict = ARENA_NEW(arena, Dict)};
}

Value value_set(Arena *arena)
{
    return (Value){.kind = VALUE_SET, .dict = ARENA_NEW(arena, Dict)};
}

Value value_strings(Arena *arena, Strings strings)
{
    Value list = value_list(arena);
    for (size_t i = 0; i < strings.count; i++) {
        list_add(arena, list, value_string(strings.items[i]));
    }
    return list;
}

Value value_sequence(Arena *arena, ValueKind kind, const Value *items, size_t count)
{
    Value sequence = {.kind = kind, .list = ARENA_NEW(arena, Values)};
    if (count > 0) {
        Value *copy = memcpy(ARENA_ARRAY(arena, Value, count), items, count * sizeof(Value));
        *sequence.list = (Values){.items = copy, .count = count, .capacity = count};
    }
    return sequence;
}

Value value_pair(Arena *arena, Value first, Value second)
{
    return value_sequence(arena, VALUE_TUPLE, (Value[]){first, second}, 2);
}

Value value_object(Arena *arena, const ObjectType *type, void *data)
{
    Object *object = ARENA_NEW(arena, Object);
    *object = (Object){.type = type, .data = data};
    return (Value){.kind = VALUE_OBJECT, .object = object};
}

void *value_data(Value value, const ObjectType *type)
{
    return value.kind == VALUE_OBJECT && value.object->type == type ? value.object->data : NULL;
}

bool value_of_text(Jinja *jinja, const Text *text, Value *out)
{
    *out = (Value){.kind = VALUE_STRING, .length = (uint32_t)text->length, .string = text_string(text)};
    return jinja_fits_text(jinja, text->length);
}

void list_add(Arena *arena, Value list, Value item)
{
    LIST_PUSH(arena, list.list, item);
}

bool list_append(Jinja *jinja, Value list, Value item)
{
    list_add(jinja->arena, list, item);
    return jinja_fits_list(jinja, list.list->count) && jinja_spend(jinja, 1);
}

Value value_or(Value value, Value fallback)
{
    return value.kind == VALUE_ABSENT ? fallback : value;
}

bool value_is_given(Value value)
{
    return value.kind != VALUE_ABSENT && value.kind != VALUE_UNDEFINED && value.kind != VALUE_NONE;
}

bool value_is_integer(Value value)
{
    return value.kind == VALUE_INT || value.kind == VALUE_BOOL;
}

bool value_is_number(Value value)
{
    return value_is_integer(value) || value.kind == VALUE_FLOAT || value.kind == VALUE_DECIMAL;
}

bool value_is_sequence(Value value)
{
    return value.kind == VALUE_LIST || value.kind == VALUE_TUPLE;
}

bool value_is_mapping(Value value)
{
    return value.kind == VALUE_DICT || (value.kind == VALUE_OBJECT && value.object->type->is_mapping);
}

bool value_is_unknown(Value value)
{
    return value.kind == VALUE_OBJECT && value.object->type->unknown;
}

double value_real(Value number)
{
    if (number.kind == VALUE_DECIMAL) {
        return strtod(number.string, NULL);
    }
    return number.kind == VALUE_FLOAT ? number.real : (double)number.integer;
}

bool value_truth(Value value)
{
    switch (value.kind) {
    case VALUE_BOOL:
    case VALUE_INT:
        return value.integer != 0;
    case VALUE_FLOAT:
        return value.real != 0;
    case VALUE_DECIMAL:
        return strcspn(value.string, "123456789") < strcspn(value.string, "E");
    case VALUE_STRING:
        return value.length > 0;
    case VALUE_LIST:
    case VALUE_TUPLE:
        return value.list->count > 0;
    case VALUE_DICT:
    case VALUE_SET:
        return value.dict->count > 0;
    case VALUE_OBJECT:
        return !value.object->type->truth || value.object->type->truth(value.object->data);
    default:
        return false;
    }
}

const char *value_type_name(Value value)
{
    static const char *const names[] = {
        [VALUE_ABSENT] = "Undefined", [VALUE_UNDEFINED] = "Undefined",
        [VALUE_NONE] = "NoneType",    [VALUE_BOOL] = "bool",
        [VALUE_INT] = "int",          [VALUE_FLOAT] = "float",
        [VALUE_DECIMAL] = "Decimal",  [VALUE_STRING] = "str",
        [VALUE_LIST] = "list",        [VALUE_TUPLE] = "tuple",
        [VALUE_DICT] = "dict",        [VALUE_SET] = "set",
    };
    return value.kind == VALUE_OBJECT ? value.object->type->name : names[value.kind];
}

static bool wrong_type(Jinja *jinja, Value value, const char *what, const char *wanted)
{
    jinja->obstacle = value_is_unknown(value) ? value : (Value){0};
    if (value.kind == VALUE_UNDEFINED) {
        return jinja_fail(jinja, "%s must be %s, but %s", what, wanted, value.string);
    }
    return jinja_fail(jinja, "%s must be %s, not %s", what, wanted, value_type_name(value));
}

bool value_need_string(Jinja *jinja, Value value, const char *what, const char **out)
{
    *out = value.kind == VALUE_STRING ? value.string : "";
    return value.kind == VALUE_STRING || wrong_type(jinja, value, what, "a string");
}

bool value_need_int(Jinja *jinja, Value value, const char *what, int64_t *out)
{
    *out = value_is_integer(value) ? value.integer : 0;
    return value_is_integer(value) || wrong_type(jinja, value, what, "an integer");
}

bool value_need_real(Jinja *jinja, Value value, const char *what, double *out)
{
    *out = value_is_number(value) ? value_real(value) : 0;
    return value_is_number(value) || wrong_type(jinja, value, what, "a number");
}

bool optional_int(Jinja *jinja, Value value, const char *what, int64_t *out)
{
    return value.kind == VALUE_ABSENT || value.kind == VALUE_NONE || value_need_int(jinja, value, what, out);
}

bool optional_string(Jinja *jinja, Value value, const char *what, const char **out)
{
    return value.kind == VALUE_ABSENT || value.kind == VALUE_NONE || value_need_string(jinja, value, what, out);
}

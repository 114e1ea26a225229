#include "jinja/runtime.h"
#include "jinja/unicode.h"

typedef struct Generator {
    GeneratorStep *step;
    void *state;
} Generator;

static bool drain(Jinja *jinja, void *data, Values *out)
{
    Cursor cursor = {.generator = data};
    Value list = value_list(jinja->arena);
    Value item;
    while (cursor_next(jinja, &cursor, &item)) {
        if (item.kind == VALUE_ABSENT) {
            *out = *list.list;
            return true;
        }
        if (!list_append(jinja, list, item)) {
            return false;
        }
    }
    return false;
}

static bool has_no_items(Jinja *jinja, void *data, Value key, Value *out)
{
    (void)jinja, (void)data, (void)key;
    *out = value_undefined("a generator has no items or attributes; turn it into a list with |list");
    return true;
}

static bool refuse_printing(Jinja *jinja, void *data, Text *out)
{
    (void)data, (void)out;
    return jinja_fail(jinja, "a generator cannot be printed; add |list or |join");
}

static const ObjectType generator_type = {
    .name = "generator", .iterate = drain, .item = has_no_items, .print = refuse_printing};

Value value_generator(Arena *arena, GeneratorStep *step, void *state)
{
    Generator *generator = ARENA_NEW(arena, Generator);
    *generator = (Generator){.step = step, .state = state};
    return value_object(arena, &generator_type, generator);
}

static bool step_through(Jinja *jinja, void *state, Value *out)
{
    return cursor_next(jinja, state, out);
}

Value value_iterator(Arena *arena, Values items)
{
    Cursor *cursor = ARENA_NEW(arena, Cursor);
    cursor->items = value_sequence(arena, VALUE_LIST, items.items, items.count).list;
    return value_generator(arena, step_through, cursor);
}

bool value_is_generator(Value value)
{
    return value_data(value, &generator_type) != NULL;
}

bool value_is_iterable(Value value)
{
    if (value.kind == VALUE_OBJECT) {
        return value.object->type->iterate != NULL;
    }
    return value.kind != VALUE_ABSENT && value.kind != VALUE_NONE && !value_is_number(value);
}

static bool characters_of(Jinja *jinja, Value string, Values *out)
{
    if (!jinja_fits_list(jinja, utf8_count(string.string, string.length))) {
        return false;
    }
    for (const char *at = string.string; *at;) {
        const char *start = at;
        utf8_next(&at);
        LIST_PUSH(jinja->arena, out, value_substring(jinja->arena, start, (size_t)(at - start)));
    }
    return true;
}

bool value_items(Jinja *jinja, Value value, Values *out)
{
    *out = (Values){0};
    bool ok = true;
    if (!value_is_iterable(value)) {
        return jinja_fail(jinja, "'%s' object is not iterable", value_type_name(value));
    }
    if (value_is_sequence(value)) {
        *out = *value.list;
        out->capacity = out->count;
    } else if (value.kind == VALUE_DICT || value.kind == VALUE_SET) {
        for (size_t i = 0; i < value.dict->count; i++) {
            LIST_PUSH(jinja->arena, out, value.dict->items[i].key);
        }
    } else if (value.kind == VALUE_STRING) {
        ok = characters_of(jinja, value, out);
    } else if (value.kind == VALUE_OBJECT) {
        ok = jinja_locate(jinja, value.object->type->iterate(jinja, value.object->data, out));
    }
    return ok && jinja_spend(jinja, out->count);
}

bool cursor_open(Jinja *jinja, Value value, Cursor *out)
{
    *out = (Cursor){.generator = value_data(value, &generator_type)};
    if (out->generator) {
        return true;
    }
    if (value_is_sequence(value)) {
        out->items = value.list;
        return true;
    }
    Values *items = ARENA_NEW(jinja->arena, Values);
    out->items = items;
    return value_items(jinja, value, items);
}

bool cursor_next(Jinja *jinja, Cursor *cursor, Value *out)
{
    *out = (Value){0};
    if (cursor->generator) {
        return jinja_fits_list(jinja, cursor->index++) && jinja_descend(jinja) &&
               jinja_ascend(jinja, cursor->generator->step(jinja, cursor->generator->state, out));
    }
    if (cursor->items && cursor->index < cursor->items->count) {
        *out = cursor->items->items[cursor->index++];
    }
    return jinja_spend(jinja, 1);
}

bool value_length(Jinja *jinja, Value value, size_t *out)
{
    *out = 0;
    if (!value_is_iterable(value) || value_is_generator(value)) {
        return jinja_fail(jinja, "object of type '%s' has no length", value_type_name(value));
    }
    if (value.kind == VALUE_STRING) {
        *out = utf8_count(value.string, value.length);
    } else if (value_is_sequence(value)) {
        *out = value.list->count;
    } else if (value.kind == VALUE_DICT || value.kind == VALUE_SET) {
        *out = value.dict->count;
    } else {
        Values items;
        bool ok = value_items(jinja, value, &items);
        *out = items.count;
        return ok;
    }
    return true;
}

bool value_to_list(Jinja *jinja, Value value, Value *out)
{
    Values items;
    if (!value_items(jinja, value, &items)) {
        return false;
    }
    *out = value_sequence(jinja->arena, VALUE_LIST, items.items, items.count);
    return true;
}

bool value_pairs(Jinja *jinja, Value mapping, Value *out)
{
    Values keys;
    if (!value_need_defined(jinja, mapping)) {
        return false;
    }
    if (!value_is_mapping(mapping)) {
        return jinja_fail(jinja, "expected a mapping, not %s", value_type_name(mapping));
    }
    if (!value_items(jinja, mapping, &keys)) {
        return false;
    }
    *out = value_list(jinja->arena);
    for (size_t i = 0; i < keys.count; i++) {
        Value item;
        if (mapping.kind == VALUE_DICT) {
            item = mapping.dict->items[i].value;
        } else if (!value_item(jinja, mapping, keys.items[i], &item)) {
            return false;
        }
        list_add(jinja->arena, *out, value_pair(jinja->arena, keys.items[i], item));
    }
    return true;
}

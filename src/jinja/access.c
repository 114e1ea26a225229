/* `a.b`, `a[b]` and `a[b:c]`. */
#include "jinja/runtime.h"
#include "jinja/unicode.h"

static const Native *find_method(Value value, const char *name)
{
    switch (value.kind) {
    case VALUE_STRING: {
        const Native *method = native_find(string_methods, name);
        return method ? method : native_find(string_search_methods, name);
    }
    case VALUE_LIST:
        return native_find(list_methods, name);
    case VALUE_TUPLE:
        return native_find(tuple_methods, name);
    case VALUE_DICT:
        return native_find(dict_methods, name);
    case VALUE_SET:
        return native_find(set_methods, name);
    case VALUE_OBJECT:
        return native_find(value.object->type->methods, name);
    default:
        return value_is_number(value) ? native_find(number_methods, name) : NULL;
    }
}

bool value_own_attribute(Jinja *jinja, Value value, const char *name, Value *out)
{
    const Object *object = value.kind == VALUE_OBJECT ? value.object : NULL;
    const Native *method = find_method(value, name);
    *out = (Value){0};
    if (method && method->run == native_unsupported) {
        return native_unsupported(jinja, &(Call){.name = name}, out);
    }
    if (method) {
        *out = value_method(jinja->arena, method, value, object ? object->data : NULL);
    } else if (object && object->type->attribute) {
        return jinja_locate(jinja, object->type->attribute(jinja, object->data, name, out));
    }
    return true;
}

/* Counts a negative index from the end. */
static bool in_range(int64_t *index, size_t count)
{
    *index += *index < 0 ? (int64_t)count : 0;
    return *index >= 0 && *index < (int64_t)count;
}

static bool own_item(Jinja *jinja, Value value, Value key, Value *out)
{
    *out = (Value){0};
    if (value.kind == VALUE_DICT) {
        bool hashable = key.kind != VALUE_LIST && key.kind != VALUE_DICT && key.kind != VALUE_SET;
        return !hashable || dict_find(jinja, value, key, out);
    }
    const ObjectType *type = value.kind == VALUE_OBJECT ? value.object->type : NULL;
    if (type && type->item && !jinja_locate(jinja, type->item(jinja, value.object->data, key, out))) {
        return false;
    }
    if (out->kind != VALUE_ABSENT || !value_is_integer(key)) {
        return true;
    }
    int64_t index = key.integer;
    if (value.kind == VALUE_STRING) {
        if (in_range(&index, utf8_count(value.string, value.length))) {
            const char *start = utf8_skip(value.string, (size_t)index);
            *out = value_substring(jinja->arena, start, (size_t)(utf8_skip(start, 1) - start));
        }
        return jinja_spend_on(jinja, value);
    }
    Values items = value_is_sequence(value) ? *value.list : (Values){0};
    if (type && type->iterate && !type->is_mapping && !value_items(jinja, value, &items)) {
        return false;
    }
    if (in_range(&index, items.count)) {
        *out = items.items[index];
    }
    return true;
}

static bool part_of_undefined(Jinja *jinja, Value value, Value *out)
{
    *out = value;
    return jinja->host.lenient || value_need_defined(jinja, value);
}

static Value missing(Jinja *jinja, Value value, Value key)
{
    const char *owner =
        value.kind == VALUE_NONE ? "None" : arena_printf(jinja->arena, "%s object", value_type_name(value));
    if (key.kind == VALUE_STRING) {
        return value_undefined(arena_printf(jinja->arena, "'%s' has no attribute '%.200s'", owner, key.string));
    }
    const char *element = value_is_integer(key) ? text_number(jinja->arena, key.integer) : "with that key";
    return value_undefined(arena_printf(jinja->arena, "%s has no element %s", owner, element));
}

bool value_attribute(Jinja *jinja, Value value, const char *name, Value *out)
{
    if (value.kind == VALUE_UNDEFINED) {
        return part_of_undefined(jinja, value, out);
    }
    if (!value_own_attribute(jinja, value, name, out) ||
        (out->kind == VALUE_ABSENT && !own_item(jinja, value, value_string(name), out))) {
        return false;
    }
    if (out->kind == VALUE_ABSENT) {
        *out = missing(jinja, value, value_string(name));
    }
    return true;
}

bool value_item(Jinja *jinja, Value value, Value key, Value *out)
{
    if (value.kind == VALUE_UNDEFINED) {
        return part_of_undefined(jinja, value, out);
    }
    if (!own_item(jinja, value, key, out) || (out->kind == VALUE_ABSENT && key.kind == VALUE_STRING &&
                                              !value_own_attribute(jinja, value, key.string, out))) {
        return false;
    }
    if (out->kind == VALUE_ABSENT) {
        *out = missing(jinja, value, key);
    }
    return true;
}

typedef struct {
    int64_t start;
    int64_t step;
    int64_t count;
} Span;

static bool find_span(Jinja *jinja, const Value bounds[3], int64_t length, Span *out)
{
    *out = (Span){.step = 1};
    if (!optional_int(jinja, bounds[2], "a slice's step", &out->step)) {
        return false;
    }
    if (out->step == 0) {
        return jinja_fail(jinja, "slice step cannot be zero");
    }
    out->step = out->step > length ? length + 1 : out->step < -length ? -length - 1 : out->step;
    int64_t lowest = out->step > 0 ? 0 : -1;
    int64_t highest = length + lowest;
    int64_t ends[2] = {out->step > 0 ? INT64_MIN : INT64_MAX, out->step > 0 ? INT64_MAX : INT64_MIN};
    for (int i = 0; i < 2; i++) {
        if (!optional_int(jinja, bounds[i], "a slice's bound", &ends[i])) {
            return false;
        }
        ends[i] += ends[i] < 0 ? length : 0;
        ends[i] = ends[i] < lowest ? lowest : ends[i] > highest ? highest : ends[i];
    }
    out->start = ends[0];
    out->count = (ends[1] - ends[0] + out->step + (out->step > 0 ? -1 : 1)) / out->step;
    return true;
}

static bool slice_string(Jinja *jinja, Value string, const Value bounds[3], Value *out)
{
    Span span;
    if (!jinja_spend_on(jinja, string) ||
        !find_span(jinja, bounds, (int64_t)utf8_count(string.string, string.length), &span)) {
        return false;
    }
    Text text = {.arena = jinja->arena};
    const char *at = span.count > 0 ? utf8_skip(string.string, (size_t)span.start) : string.string;
    for (int64_t i = 0; i < span.count; i++) {
        text_add_bytes(&text, at, (size_t)(utf8_skip(at, 1) - at));
        at = span.step > 0 ? utf8_skip(at, (size_t)span.step) : at;
        for (int64_t back = span.step; back < 0 && at > string.string; back++) {
            at = utf8_previous(string.string, at);
        }
    }
    bool ok = value_of_text(jinja, &text, out);
    out->markup = string.markup;
    return ok;
}

bool value_slice(Jinja *jinja, Value value, const Value bounds[3], Value *out)
{
    if (value.kind == VALUE_UNDEFINED) {
        return part_of_undefined(jinja, value, out);
    }
    if (value_is_unknown(value)) {
        *out = value;
        return true;
    }
    if (value.kind == VALUE_STRING) {
        return slice_string(jinja, value, bounds, out);
    }
    if (!value_is_iterable(value) || value_is_mapping(value) || value.kind == VALUE_SET || value_is_generator(value)) {
        return jinja_fail(jinja, "'%s' object cannot be sliced", value_type_name(value));
    }
    Values items = value_is_sequence(value) ? *value.list : (Values){0};
    Span span;
    if ((!value_is_sequence(value) && !value_items(jinja, value, &items)) ||
        !find_span(jinja, bounds, (int64_t)items.count, &span)) {
        return false;
    }
    *out = value.kind == VALUE_LIST ? value_list(jinja->arena) : value_tuple(jinja->arena);
    for (int64_t i = 0; i < span.count && items.items; i++) {
        list_add(jinja->arena, *out, items.items[span.start + i * span.step]);
    }
    return jinja_spend(jinja, out->list->count);
}

/* Values to and from JSON. */
#include "jinja/runtime.h"
#include "jinja/unicode.h"

#include <math.h>
#include <string.h>

Value value_from_json(Arena *arena, const json_t *json)
{
    if (json_is_object(json)) {
        Value dict = value_dict(arena);
        const char *key;
        json_t *member;
        json_object_foreach ((json_t *)json, key, member) {
            dict_set(arena, dict, key, value_from_json(arena, member));
        }
        return dict;
    }
    if (json_is_array(json)) {
        Value list = value_list(arena);
        for (size_t i = 0; i < json_array_size(json); i++) {
            list_add(arena, list, value_from_json(arena, json_array_get(json, i)));
        }
        return list;
    }
    if (json_is_number(json)) {
        return json_is_integer(json) ? value_int(json_integer_value(json)) : value_float(json_real_value(json));
    }
    return json_is_boolean(json) ? value_bool(json_is_true(json)) : value_string(json_string_value(json));
}

static bool key_text(Jinja *jinja, Value key, const char **out)
{
    if (key.kind == VALUE_STRING) {
        *out = key.string;
        return true;
    }
    if (value_is_unknown(key)) {
        return value_text(jinja, key, out);
    }
    if (key.kind != VALUE_NONE && !value_is_number(key)) {
        return jinja_fail(jinja, "a '%s' cannot be a key in JSON", value_type_name(key));
    }
    return value_dump_json(jinja, key, false, -1, out);
}

static json_t *build(Jinja *jinja, Value value);

static json_t *build_container(Jinja *jinja, Value value)
{
    bool is_object = value_is_mapping(value);
    Value members = {0};
    if (!(is_object ? value_pairs(jinja, value, &members) : value_to_list(jinja, value, &members))) {
        return NULL;
    }
    json_t *json = is_object ? json_object() : json_array();
    for (size_t i = 0; i < members.list->count; i++) {
        Value member = members.list->items[i];
        const char *key = NULL;
        bool ok = is_object ? key_text(jinja, member.list->items[0], &key) &&
                                  json_object_set_new_nocheck(json, key, build(jinja, member.list->items[1])) == 0
                            : json_array_append_new(json, build(jinja, member)) == 0;
        if (!ok) {
            json_decref(json);
            return NULL;
        }
    }
    return json;
}

static json_t *build_scalar(Jinja *jinja, Value value)
{
    int64_t integer;
    if (!value_is_given(value)) {
        return json_null();
    }
    if (value_is_integer(value)) {
        return value.kind == VALUE_BOOL ? json_boolean(value.integer) : json_integer(value.integer);
    }
    if (value.kind == VALUE_DECIMAL && text_to_integer(value.string, &integer)) {
        return json_integer(integer);
    }
    if (value_is_number(value) && isfinite(value_real(value))) {
        return json_real(value_real(value));
    }
    const char *text;
    return value_text(jinja, value, &text) ? json_string_nocheck(text) : NULL;
}

static json_t *build(Jinja *jinja, Value value)
{
    /* Jansson's memory is outside the arena, so steps must bound it. */
    if (!jinja_spend(jinja, 8) || !jinja_spend_on(jinja, value) || !jinja_descend(jinja)) {
        return NULL;
    }
    const ObjectType *type = value.kind == VALUE_OBJECT ? value.object->type : NULL;
    bool is_container = value_is_sequence(value) || value.kind == VALUE_SET || value_is_mapping(value) ||
                        value_is_generator(value) || (type && type->iterate && !type->print);
    json_t *json = is_container ? build_container(jinja, value) : build_scalar(jinja, value);
    jinja_ascend(jinja, true);
    return json;
}

static void release(void *json)
{
    json_decref(json);
}

bool value_to_json(Jinja *jinja, Value value, json_t **out)
{
    *out = build(jinja, value);
    if (*out) {
        arena_defer(jinja->arena, release, *out);
    }
    return *out != NULL;
}

typedef struct {
    Jinja *jinja;
    Text text;
    bool sort_keys;
    int indent;
} Dumper;

static void dump_string(Text *text, const char *string)
{
    static const char specials[] = "\"\\\n\r\t\b\f";
    text_add_char(text, '"');
    while (*string && text->length <= JINJA_TEXT_LIMIT) {
        const char *special = strchr(specials, *string);
        uint32_t character = utf8_next(&string);
        if (special) {
            text_add_char(text, '\\');
            text_add_char(text, "\"\\nrtbf"[special - specials]);
        } else if (character >= 0x10000) {
            text_addf(text, "\\u%04x\\u%04x", 0xD7C0 + (character >> 10), 0xDC00 + (character & 0x3FF));
        } else if (character < ' ' || character > '~') {
            text_addf(text, "\\u%04x", character);
        } else {
            text_add_char(text, (char)character);
        }
    }
    text_add_char(text, '"');
}

static bool start_line(Dumper *dumper, int level)
{
    text_add(&dumper->text, dumper->indent < 0 ? "" : "\n");
    return text_add_copies(dumper->jinja, &dumper->text, " ", (int64_t)dumper->indent * level);
}

static bool dump(Dumper *dumper, Value value, int level);

static bool dump_member(Dumper *dumper, DictEntry member, size_t index, int level)
{
    text_add(&dumper->text, index == 0 ? "" : dumper->indent < 0 ? ", " : ",");
    if (!start_line(dumper, level)) {
        return false;
    }
    if (member.key.kind != VALUE_ABSENT) {
        const char *key;
        if (!key_text(dumper->jinja, member.key, &key)) {
            return false;
        }
        dump_string(&dumper->text, key);
        text_add(&dumper->text, ": ");
    }
    return dump(dumper, member.value, level) && jinja_fits_text(dumper->jinja, dumper->text.length);
}

static bool dump_container(Dumper *dumper, Value value, int level)
{
    Jinja *jinja = dumper->jinja;
    bool is_object = value_is_mapping(value);
    if (is_object && !value_pairs(jinja, value, &value)) {
        return false;
    }
    size_t count = value.list->count;
    DictEntry *members = ARENA_ARRAY(jinja->arena, DictEntry, count);
    for (size_t i = 0; i < count; i++) {
        Value item = value.list->items[i];
        members[i] = is_object ? (DictEntry){item.list->items[0], item.list->items[1]} : (DictEntry){.value = item};
    }
    bool ok = !is_object || !dumper->sort_keys || entries_sort(jinja, members, count, false);
    text_add_char(&dumper->text, is_object ? '{' : '[');
    for (size_t i = 0; ok && i < count; i++) {
        ok = dump_member(dumper, members[i], i, level + 1);
    }
    ok = ok && (count == 0 || start_line(dumper, level));
    text_add_char(&dumper->text, is_object ? '}' : ']');
    return ok;
}

static bool dump(Dumper *dumper, Value value, int level)
{
    Jinja *jinja = dumper->jinja;
    if (value_is_sequence(value) || value_is_mapping(value)) {
        return jinja_descend(jinja) && jinja_ascend(jinja, dump_container(dumper, value, level));
    }
    if (value.kind == VALUE_STRING) {
        dump_string(&dumper->text, value.string);
    } else if (value.kind == VALUE_NONE || value.kind == VALUE_BOOL) {
        text_add(&dumper->text, value.kind == VALUE_NONE ? "null" : value.integer ? "true" : "false");
    } else if (value.kind == VALUE_FLOAT && !isfinite(value.real)) {
        text_add(&dumper->text, isnan(value.real) ? "NaN" : value.real < 0 ? "-Infinity" : "Infinity");
    } else if (value.kind == VALUE_INT || value.kind == VALUE_FLOAT) {
        return text_add_repr(jinja, &dumper->text, value);
    } else if (value_is_unknown(value)) {
        const char *text = NULL;
        if (!value_text(jinja, value, &text)) {
            return false;
        }
        dump_string(&dumper->text, text);
    } else {
        return jinja_fail(jinja, "Object of type %s is not JSON serializable", value_type_name(value));
    }
    return true;
}

bool value_dump_json(Jinja *jinja, Value value, bool sort_keys, int indent, const char **out)
{
    Dumper dumper = {.jinja = jinja, .text = {.arena = jinja->arena}, .sort_keys = sort_keys, .indent = indent};
    bool ok = dump(&dumper, value, 0) && jinja_fits_text(jinja, dumper.text.length);
    *out = text_string(&dumper.text);
    return ok;
}

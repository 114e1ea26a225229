#include "dbt/project/yaml_types.h"

#include "base/instant.h"
#include "jinja/jinja.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    char text[32];
} Address;

static Address address_of(const json_t *json)
{
    Address address;
    snprintf(address.text, sizeof(address.text), "%p", (const void *)json);
    return address;
}

/* An entry is the value, and its typed keys by name. */
static json_t *find_keys(const json_t *types, const json_t *json)
{
    return json_object_size(types) ? json_array_get(json_object_get(types, address_of(json).text), 1) : NULL;
}

static json_t *add_entry(json_t *types, json_t *json)
{
    if (!find_keys(types, json)) {
        json_object_set_new_nocheck(types, address_of(json).text, json_pack("[O{}]", json));
    }
    return find_keys(types, json);
}

void yaml_types_note_scalar(json_t *types, json_t *text)
{
    add_entry(types, text);
}

void yaml_types_note_key(json_t *types, json_t *mapping, const char *name, json_t *key)
{
    if (!json_is_string(key) || find_keys(types, key)) {
        json_object_set_nocheck(add_entry(types, mapping), name, key);
    }
}

void yaml_types_inherit(json_t *types, json_t *to, const json_t *from_types, const json_t *from)
{
    json_t *keys = find_keys(from_types, from);
    const char *name = NULL;
    json_t *key = NULL;
    json_t *inherited = keys ? add_entry(types, to) : NULL;
    json_object_foreach (keys, name, key) {
        json_object_set_nocheck(inherited, name, key);
        yaml_types_inherit(types, key, from_types, key);
    }
}

void yaml_types_add(json_t *types, json_t *more)
{
    json_object_update(types, more);
}

Value yaml_value_like(Arena *arena, const json_t *types, const json_t *like, const char *text)
{
    WrittenTime time;
    Error no_time;
    if (!json_is_string(like) || !find_keys(types, like)) {
        return value_string(text);
    }
    if (instant_read(text, &time, &no_time)) {
        return !time.has_time    ? value_date(arena, time.wall)
               : time.has_offset ? value_datetime_at_offset(arena, time.wall, time.offset)
                                 : value_datetime(arena, time.wall, false);
    }
    const char *word = text + (*text == '-' || *text == '+');
    return text_equal_folded(word, ".inf")   ? value_float(*text == '-' ? -INFINITY : INFINITY)
           : text_equal_folded(word, ".nan") ? value_float(NAN)
                                             : value_string(text);
}

static Value convert(Jinja *jinja, const json_t *types, const json_t *json, bool keys_only)
{
    Arena *arena = jinja_arena(jinja);
    if (json_is_string(json) && !keys_only) {
        return yaml_value_like(arena, types, json, json_string_value(json));
    }
    if (!json_object_size(types) || !(json_is_array(json) || json_is_object(json))) {
        return value_from_json(arena, json);
    }
    Value value = json_is_array(json) ? value_list(arena) : value_dict(arena);
    for (size_t i = 0; i < json_array_size(json); i++) {
        list_add(arena, value, convert(jinja, types, json_array_get(json, i), keys_only));
    }
    const json_t *keys = find_keys(types, json);
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)json, name, member) {
        const json_t *key = json_object_get(keys, name);
        Value item = convert(jinja, types, member, keys_only);
        if (!key || !dict_put(jinja, value, convert(jinja, types, key, false), item)) {
            dict_set(arena, value, name, item);
        }
    }
    return value;
}

Value yaml_value(Jinja *jinja, const json_t *types, const json_t *json)
{
    return convert(jinja, types, json, false);
}

Value yaml_config_value(Jinja *jinja, const json_t *types, const json_t *json)
{
    return convert(jinja, types, json, true);
}

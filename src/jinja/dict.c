/* Dicts and sets. A small one is searched from end to end; a larger one has an open-addressed index. */
#include "jinja/runtime.h"

#include <string.h>

enum {
    UNINDEXED_LIMIT = 8
};

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(1099511628211);
    }
    return hash ^ hash >> 29;
}

/* Equal numbers hash alike whatever their type. Objects define no hash, so they all share one. */
static uint64_t hash_of(Value key)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    if (key.kind == VALUE_STRING) {
        return hash_bytes(hash, key.string, key.length);
    }
    if (value_is_number(key)) {
        double real = value_real(key) + 0.0;
        return hash_bytes(hash, &real, sizeof(real));
    }
    for (size_t i = 0; key.kind == VALUE_TUPLE && i < key.list->count; i++) {
        uint64_t part = hash_of(key.list->items[i]);
        hash = hash_bytes(hash, &part, sizeof(part));
    }
    return hash;
}

static bool need_hashable(Jinja *jinja, Value key)
{
    if (key.kind == VALUE_LIST || key.kind == VALUE_DICT || key.kind == VALUE_SET) {
        return jinja_fail(jinja, "unhashable type: '%s'", value_type_name(key));
    }
    if (key.kind != VALUE_TUPLE) {
        return jinja_spend_on(jinja, key);
    }
    if (!jinja_descend(jinja)) {
        return false;
    }
    bool ok = jinja_spend(jinja, key.list->count);
    for (size_t i = 0; ok && i < key.list->count; i++) {
        ok = need_hashable(jinja, key.list->items[i]);
    }
    return jinja_ascend(jinja, ok);
}

typedef struct {
    const Dict *dict;
    size_t position;
} Probe;

static Probe probe_start(const Dict *dict, Value key)
{
    return (Probe){.dict = dict, .position = dict->slots ? hash_of(key) : 0};
}

/* The next entry that might hold the key, or NULL. */
static DictEntry *probe_next(Probe *probe)
{
    const Dict *dict = probe->dict;
    if (!dict->slots) {
        return probe->position < dict->count ? &dict->items[probe->position++] : NULL;
    }
    uint32_t slot = dict->slots[probe->position++ & (dict->slot_count - 1)];
    return slot ? &dict->items[slot - 1] : NULL;
}

static void index_entry(Dict *dict, size_t index)
{
    size_t position = hash_of(dict->items[index].key);
    while (dict->slots[position & (dict->slot_count - 1)]) {
        position++;
    }
    dict->slots[position & (dict->slot_count - 1)] = (uint32_t)index + 1;
}

static void reindex(Arena *arena, Dict *dict)
{
    if (!dict->slots || dict->count * 2 > dict->slot_count) {
        dict->slot_count = 32;
        while (dict->count * 3 > dict->slot_count) {
            dict->slot_count *= 2;
        }
        dict->slots = ARENA_ARRAY(arena, uint32_t, dict->slot_count);
    }
    memset(dict->slots, 0, dict->slot_count * sizeof(uint32_t));
    for (size_t i = 0; i < dict->count; i++) {
        index_entry(dict, i);
    }
}

static void add_entry(Arena *arena, Dict *dict, Value key, Value value)
{
    LIST_PUSH(arena, dict, (DictEntry){key, value});
    if (dict->slots && dict->count * 2 <= dict->slot_count) {
        index_entry(dict, dict->count - 1);
    } else if (dict->count > UNINDEXED_LIMIT) {
        reindex(arena, dict);
    }
}

static DictEntry *find_string(const Dict *dict, Value key)
{
    Probe probe = probe_start(dict, key);
    for (DictEntry *entry; (entry = probe_next(&probe));) {
        if (entry->key.kind == VALUE_STRING && entry->key.length == key.length &&
            memcmp(entry->key.string, key.string, key.length) == 0) {
            return entry;
        }
    }
    return NULL;
}

static bool find_entry(Jinja *jinja, const Dict *dict, Value key, DictEntry **out)
{
    if (!need_hashable(jinja, key)) {
        return false;
    }
    if (key.kind == VALUE_STRING) {
        *out = find_string(dict, key);
        return true;
    }
    Probe probe = probe_start(dict, key);
    bool equal = false;
    while (!equal && (*out = probe_next(&probe))) {
        if (!value_equal(jinja, (*out)->key, key, &equal)) {
            return false;
        }
    }
    return true;
}

Value dict_get(Value dict, const char *key)
{
    bool has_keys = dict.kind == VALUE_DICT || dict.kind == VALUE_SET;
    const DictEntry *entry = has_keys && key ? find_string(dict.dict, value_string(key)) : NULL;
    return entry ? entry->value : (Value){0};
}

void dict_set(Arena *arena, Value dict, const char *key, Value value)
{
    DictEntry *entry = find_string(dict.dict, value_string(key));
    if (entry) {
        entry->value = value;
    } else {
        add_entry(arena, dict.dict, value_string(key), value);
    }
}

bool dict_find(Jinja *jinja, Value dict, Value key, Value *out)
{
    DictEntry *entry = NULL;
    bool ok = find_entry(jinja, dict.dict, key, &entry);
    *out = entry ? entry->value : (Value){0};
    return ok;
}

bool dict_put(Jinja *jinja, Value dict, Value key, Value value)
{
    DictEntry *entry = NULL;
    if (!find_entry(jinja, dict.dict, key, &entry)) {
        return false;
    }
    if (entry) {
        entry->value = value;
    } else {
        add_entry(jinja->arena, dict.dict, key, value);
    }
    return jinja_fits_list(jinja, dict.dict->count) && jinja_spend(jinja, 1);
}

void dict_remove_at(Arena *arena, Value dict, size_t index)
{
    Dict *entries = dict.dict;
    entries->count--;
    memmove(&entries->items[index], &entries->items[index + 1], (entries->count - index) * sizeof(DictEntry));
    if (entries->slots) {
        reindex(arena, entries);
    }
}

bool dict_remove(Jinja *jinja, Value dict, Value key, Value *out)
{
    DictEntry *entry = NULL;
    if (!find_entry(jinja, dict.dict, key, &entry)) {
        return false;
    }
    *out = entry ? entry->value : (Value){0};
    if (entry) {
        dict_remove_at(jinja->arena, dict, (size_t)(entry - dict.dict->items));
    }
    return !entry || jinja_spend(jinja, dict.dict->slot_count / 4);
}

bool dict_update(Jinja *jinja, Value dict, Value source)
{
    if (source.kind == VALUE_DICT) {
        for (size_t i = 0; i < source.dict->count; i++) {
            if (!dict_put(jinja, dict, source.dict->items[i].key, source.dict->items[i].value)) {
                return false;
            }
        }
        return true;
    }
    Values pairs;
    if (!value_need_defined(jinja, source) || (value_is_mapping(source) && !value_pairs(jinja, source, &source)) ||
        !value_items(jinja, source, &pairs)) {
        return false;
    }
    for (size_t i = 0; i < pairs.count; i++) {
        Values pair;
        if (!value_items(jinja, pairs.items[i], &pair)) {
            return false;
        }
        if (pair.count != 2) {
            return jinja_fail(jinja, "a dict is made of pairs, but element %zu has length %zu", i, pair.count);
        }
        if (!dict_put(jinja, dict, pair.items[0], pair.items[1])) {
            return false;
        }
    }
    return true;
}

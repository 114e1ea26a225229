/* Filters that compare items. Unless told otherwise they ignore letter case. */
#include "jinja/filters/filters.h"

typedef struct {
    Value attribute;
    Value fallback;
    Value case_sensitive;
} KeyRule;

typedef LIST(DictEntry) Keyed;

static bool key_of(Jinja *jinja, Value item, KeyRule rule, Value *out)
{
    return follow_attribute(jinja, item, rule.attribute, rule.fallback, out) &&
           (out->kind != VALUE_STRING || value_truth(rule.case_sensitive) ||
            string_call(jinja, *out, "lower", NULL, 0, out));
}

static bool with_keys(Jinja *jinja, Value sequence, KeyRule rule, Keyed *out)
{
    Values items;
    *out = (Keyed){0};
    bool ok = value_items(jinja, sequence, &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        DictEntry entry = {.value = items.items[i]};
        ok = key_of(jinja, entry.value, rule, &entry.key);
        LIST_PUSH(jinja->arena, out, entry);
    }
    return ok;
}

static bool in_order(Jinja *jinja, Keyed keyed, Value reverse, Value *out)
{
    bool ok = entries_sort(jinja, keyed.items, keyed.count, value_truth(reverse));
    *out = value_list(jinja->arena);
    for (size_t i = 0; i < keyed.count; i++) {
        list_add(jinja->arena, *out, keyed.items[i].value);
    }
    return ok;
}

/* Each key is a list, so items with equal keys need no order: sorting by an attribute that all lack does nothing. */
static bool sort(Jinja *jinja, const Call *call, Value *out)
{
    Value attributes = value_sequence(jinja->arena, VALUE_LIST, &call->args[2], 1);
    Keyed keyed = {0};
    Value comma = value_string(",");
    bool ok =
        (call->args[2].kind != VALUE_STRING || string_call(jinja, call->args[2], "split", &comma, 1, &attributes)) &&
        with_keys(jinja, call->self, (KeyRule){.case_sensitive = value_bool(true)}, &keyed);
    for (size_t i = 0; ok && i < keyed.count; i++) {
        keyed.items[i].key = value_list(jinja->arena);
        for (size_t j = 0; ok && j < attributes.list->count; j++) {
            Value key;
            KeyRule rule = {.attribute = attributes.list->items[j], .case_sensitive = call->args[1]};
            ok = key_of(jinja, keyed.items[i].value, rule, &key) && list_append(jinja, keyed.items[i].key, key);
        }
    }
    return ok && in_order(jinja, keyed, call->args[0], out);
}

static bool sort_dict(Jinja *jinja, const Call *call, Value *out)
{
    const char *by = "key";
    Value pairs;
    Keyed keyed;
    if (!optional_string(jinja, call->args[1], "by", &by) || !value_pairs(jinja, call->self, &pairs)) {
        return false;
    }
    if (!text_equal(by, "key") && !text_equal(by, "value")) {
        return jinja_fail(jinja, "dictsort sorts by either 'key' or 'value'");
    }
    KeyRule rule = {.attribute = value_int(text_equal(by, "value")), .case_sensitive = call->args[0]};
    return with_keys(jinja, pairs, rule, &keyed) && in_order(jinja, keyed, call->args[2], out);
}

static bool unique(Jinja *jinja, const Call *call, Value *out)
{
    Keyed keyed;
    Value seen = value_set(jinja->arena);
    Values kept = {0};
    bool ok =
        with_keys(jinja, call->self, (KeyRule){.attribute = call->args[1], .case_sensitive = call->args[0]}, &keyed);
    for (size_t i = 0; ok && i < keyed.count; i++) {
        ok = dict_put(jinja, seen, keyed.items[i].key, value_none());
        if (seen.dict->count > kept.count) {
            LIST_PUSH(jinja->arena, &kept, keyed.items[i].value);
        }
    }
    *out = value_iterator(jinja->arena, kept);
    return ok;
}

static bool extreme(Jinja *jinja, const Call *call, Value *out)
{
    Keyed keyed;
    bool ok =
        with_keys(jinja, call->self, (KeyRule){.attribute = call->args[1], .case_sensitive = call->args[0]}, &keyed);
    size_t best = 0;
    for (size_t i = 1; ok && i < keyed.count; i++) {
        bool better;
        ok = value_compare(jinja, (Comparison)call->variant, keyed.items[i].key, keyed.items[best].key, &better);
        best = better ? i : best;
    }
    *out = keyed.count ? keyed.items[best].value : value_undefined("no least or greatest item: the sequence is empty");
    return ok;
}

/* ---- groupby gives pairs whose halves also have names ---- */

static bool group_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    (void)jinja;
    const Values *pair = data;
    *out = text_equal(name, "grouper") ? pair->items[0] : text_equal(name, "list") ? pair->items[1] : (Value){0};
    return true;
}

static bool group_iterate(Jinja *jinja, void *data, Values *out)
{
    (void)jinja;
    *out = *(const Values *)data;
    return true;
}

static bool group_repr(Jinja *jinja, void *data, Text *out)
{
    return text_add_repr(jinja, out, (Value){.kind = VALUE_TUPLE, .list = data});
}

static bool group_equal(Jinja *jinja, void *data, Value other, bool *out)
{
    return value_equal(jinja, other, (Value){.kind = VALUE_TUPLE, .list = data}, out);
}

static const ObjectType group_type = {
    .name = "tuple", .attribute = group_attribute, .iterate = group_iterate, .repr = group_repr, .equal = group_equal};

static bool group_by(Jinja *jinja, const Call *call, Value *out)
{
    Keyed keyed;
    KeyRule rule = {.attribute = call->args[0], .fallback = call->args[1], .case_sensitive = call->args[2]};
    if (!with_keys(jinja, call->self, rule, &keyed) || !entries_sort(jinja, keyed.items, keyed.count, false)) {
        return false;
    }
    *out = value_list(jinja->arena);
    Value members = value_list(jinja->arena);
    for (size_t i = 0; i < keyed.count; i++) {
        bool same = false;
        Value grouper;
        if ((i > 0 && !value_equal(jinja, keyed.items[i - 1].key, keyed.items[i].key, &same)) ||
            !follow_attribute(jinja, keyed.items[i].value, rule.attribute, rule.fallback, &grouper)) {
            return false;
        }
        if (!same) {
            members = value_list(jinja->arena);
            list_add(jinja->arena, *out,
                     value_object(jinja->arena, &group_type, value_pair(jinja->arena, grouper, members).list));
        }
        list_add(jinja->arena, members, keyed.items[i].value);
    }
    return true;
}

const Native ordering_filters[] = {
    {"sort", "reverse? case_sensitive? attribute?", sort, 0},
    {"dictsort", "case_sensitive? by? reverse?", sort_dict, 0},
    {"unique", "case_sensitive? attribute?", unique, 0},
    {"min", "case_sensitive? attribute?", extreme, COMPARISON_LESS},
    {"max", "case_sensitive? attribute?", extreme, COMPARISON_GREATER},
    {"groupby", "attribute default? case_sensitive?", group_by, 0},
    {0},
};

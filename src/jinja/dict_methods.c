/* The methods of dict and set. */
#include "jinja/runtime.h"

/* ---- What keys(), values() and items() return: it follows the dict, and has no items by number. ---- */

enum {
    VIEW_KEYS,
    VIEW_VALUES,
    VIEW_ITEMS
};

typedef struct {
    Value dict;
    int part;
} View;

static const ObjectType view_types[3];

static bool view_iterate(Jinja *jinja, void *data, Values *out)
{
    const View *view = data;
    for (size_t i = 0; i < view->dict.dict->count; i++) {
        DictEntry entry = view->dict.dict->items[i];
        Value item = view->part == VIEW_KEYS ? entry.key : entry.value;
        LIST_PUSH(jinja->arena, out, view->part == VIEW_ITEMS ? value_pair(jinja->arena, entry.key, item) : item);
    }
    return true;
}

static bool view_item(Jinja *jinja, void *data, Value key, Value *out)
{
    (void)jinja, (void)data, (void)key;
    *out = value_undefined("a view of a dict has no items or attributes; turn it into a list with |list");
    return true;
}

static bool view_repr(Jinja *jinja, void *data, Text *out)
{
    Value list = value_list(jinja->arena);
    text_addf(out, "%s(", view_types[((const View *)data)->part].name);
    bool ok = view_iterate(jinja, data, list.list) && text_add_repr(jinja, out, list);
    text_add_char(out, ')');
    return ok;
}

static bool view_truth(void *data)
{
    return value_truth(((const View *)data)->dict);
}

static bool add_members(Jinja *jinja, Value set, Value iterable)
{
    Values items;
    bool ok = value_items(jinja, iterable, &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        ok = dict_put(jinja, set, items.items[i], value_none());
    }
    return ok;
}

static bool keys_equal(Jinja *jinja, void *data, Value other, bool *out)
{
    Value sets[] = {value_set(jinja->arena), value_set(jinja->arena)};
    return (other.kind != VALUE_SET && !value_data(other, &view_types[VIEW_KEYS])) ||
           (add_members(jinja, sets[0], ((const View *)data)->dict) && add_members(jinja, sets[1], other) &&
            value_equal(jinja, sets[0], sets[1], out));
}

static bool items_equal(Jinja *jinja, void *data, Value other, bool *out)
{
    const View *view = value_data(other, &view_types[VIEW_ITEMS]);
    return !view || value_equal(jinja, ((const View *)data)->dict, view->dict, out);
}

static bool keys_arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out)
{
    return operation != ARITHMETIC_SUBTRACT || set_difference(jinja, left, right, out);
}

#define VIEW_HOOKS .iterate = view_iterate, .item = view_item, .repr = view_repr, .truth = view_truth
static const ObjectType view_types[3] = {
    [VIEW_KEYS] = {.name = "dict_keys", VIEW_HOOKS, .equal = keys_equal, .arithmetic = keys_arithmetic},
    [VIEW_VALUES] = {.name = "dict_values", VIEW_HOOKS},
    [VIEW_ITEMS] = {.name = "dict_items", VIEW_HOOKS, .equal = items_equal},
};

Value dict_behind_keys(Value value)
{
    const View *keys = value_data(value, &view_types[VIEW_KEYS]);
    return keys ? keys->dict : value;
}

/* ---- dict ---- */

static bool view(Jinja *jinja, const Call *call, Value *out)
{
    View *made = ARENA_NEW(jinja->arena, View);
    *made = (View){.dict = call->self, .part = call->variant};
    *out = value_object(jinja->arena, &view_types[call->variant], made);
    return true;
}

static bool get(Jinja *jinja, const Call *call, Value *out)
{
    bool ok = dict_find(jinja, call->self, call->args[0], out);
    *out = value_or(*out, call->args[1]);
    return ok;
}

static bool set_default(Jinja *jinja, const Call *call, Value *out)
{
    return get(jinja, call, out) && dict_put(jinja, call->self, call->args[0], value_or(*out, value_none()));
}

static bool update(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    return (call->args[0].kind == VALUE_ABSENT || dict_update(jinja, call->self, call->args[0])) &&
           dict_update(jinja, call->self, call->rest.keywords);
}

/* With the variant set, a missing key is no error. */
static bool remove_key(Jinja *jinja, const Call *call, Value *out)
{
    const char *key;
    if (!dict_remove(jinja, call->self, call->args[0], out)) {
        return false;
    }
    *out = value_or(*out, call->args[1]);
    return out->kind != VALUE_ABSENT || call->variant ||
           (value_repr(jinja, call->args[0], &key) &&
            jinja_fail(jinja, "%s is not in the %s", key, value_type_name(call->self)));
}

static bool pop_any(Jinja *jinja, const Call *call, Value *out)
{
    const Dict *dict = call->self.dict;
    if (dict->count == 0) {
        return jinja_fail(jinja, "%s() from an empty %s", call->name, value_type_name(call->self));
    }
    size_t index = call->self.kind == VALUE_SET ? 0 : dict->count - 1;
    DictEntry entry = dict->items[index];
    *out = call->self.kind == VALUE_SET ? entry.key : value_pair(jinja->arena, entry.key, entry.value);
    dict_remove_at(jinja->arena, call->self, index);
    return jinja_spend(jinja, dict->slot_count / 4);
}

static bool clear(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja, (void)out;
    *call->self.dict = (Dict){0};
    return true;
}

static bool copy(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_dict(jinja->arena);
    return dict_update(jinja, *out, call->self);
}

static bool from_keys(Jinja *jinja, const Call *call, Value *out)
{
    Values keys;
    bool ok = value_items(jinja, call->args[0], &keys);
    *out = value_dict(jinja->arena);
    for (size_t i = 0; ok && i < keys.count; i++) {
        ok = dict_put(jinja, *out, keys.items[i], value_or(call->args[1], value_none()));
    }
    return ok;
}

const Native dict_methods[] = {
    {"keys", "", view, VIEW_KEYS},
    {"values", "", view, VIEW_VALUES},
    {"items", "", view, VIEW_ITEMS},
    {"get", "key default?", get, 0},
    {"setdefault", "key default?", set_default, 0},
    {"update", "[other]? **", update, 0},
    {"pop", "key default?", remove_key, false},
    {"popitem", "", pop_any, 0},
    {"clear", "", clear, 0},
    {"copy", "", copy, 0},
    {"fromkeys", "iterable value?", from_keys, 0},
    {0},
};

/* ---- set ---- */

/* Which members a combination keeps. */
enum {
    ONLY_LEFT = 1,
    SHARED = 2,
    ONLY_RIGHT = 4,
    IN_PLACE = 8
};

static bool combine(Jinja *jinja, Value left, Value right, int kept, Value *out)
{
    Value sides[] = {value_set(jinja->arena), value_set(jinja->arena)};
    bool ok = add_members(jinja, sides[0], left) && add_members(jinja, sides[1], right);
    *out = value_set(jinja->arena);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; ok && i < sides[side].dict->count; i++) {
            Value member = sides[side].dict->items[i].key;
            Value found;
            ok = dict_find(jinja, sides[1 - side], member, &found);
            int place = found.kind != VALUE_ABSENT ? SHARED : side == 0 ? ONLY_LEFT : ONLY_RIGHT;
            ok = ok && (!(kept & place) || dict_put(jinja, *out, member, value_none()));
        }
    }
    return ok;
}

bool set_difference(Jinja *jinja, Value set, Value other, Value *out)
{
    return combine(jinja, set, other, ONLY_LEFT, out);
}

static bool combine_all(Jinja *jinja, const Call *call, Value *out)
{
    Value result = value_set(jinja->arena);
    bool ok = add_members(jinja, result, call->self);
    for (size_t i = 0; ok && i < call->rest.positional.count; i++) {
        ok = combine(jinja, result, call->rest.positional.items[i], call->variant, &result);
    }
    if (call->variant & IN_PLACE) {
        *call->self.dict = *result.dict;
    } else {
        *out = result;
    }
    return ok;
}

static bool has_none(Jinja *jinja, const Call *call, Value *out)
{
    bool ok = combine(jinja, call->self, call->args[0], call->variant, out);
    *out = value_bool(!value_truth(*out));
    return ok;
}

static bool add(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    return dict_put(jinja, call->self, call->args[0], value_none());
}

const Native set_methods[] = {
    {"add", "element", add, 0},
    {"remove", "element", remove_key, false},
    {"discard", "element", remove_key, true},
    {"pop", "", pop_any, 0},
    {"clear", "", clear, 0},
    {"copy", "", combine_all, 0},
    {"union", "*", combine_all, ONLY_LEFT | SHARED | ONLY_RIGHT},
    {"intersection", "*", combine_all, SHARED},
    {"difference", "*", combine_all, ONLY_LEFT},
    {"symmetric_difference", "*", combine_all, ONLY_LEFT | ONLY_RIGHT},
    {"update", "*", combine_all, IN_PLACE | ONLY_LEFT | SHARED | ONLY_RIGHT},
    {"intersection_update", "*", combine_all, IN_PLACE | SHARED},
    {"difference_update", "*", combine_all, IN_PLACE | ONLY_LEFT},
    {"symmetric_difference_update", "*", combine_all, IN_PLACE | ONLY_LEFT | ONLY_RIGHT},
    {"issubset", "other", has_none, ONLY_LEFT},
    {"issuperset", "other", has_none, ONLY_RIGHT},
    {"isdisjoint", "other", has_none, SHARED},
    {0},
};

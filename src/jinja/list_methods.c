/* The methods of list and tuple. */
#include "jinja/runtime.h"

#include <string.h>

static bool append(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    return list_append(jinja, call->self, call->args[0]);
}

static bool extend(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    Values items;
    bool ok = value_items(jinja, call->args[0], &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        ok = list_append(jinja, call->self, items.items[i]);
    }
    return ok;
}

static size_t clamped(int64_t index, size_t count)
{
    index += index < 0 ? (int64_t)count : 0;
    return index < 0 ? 0 : (size_t)index > count ? count : (size_t)index;
}

static bool insert(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    Values *list = call->self.list;
    int64_t index;
    if (!value_need_int(jinja, call->args[0], "the index", &index) || !list_append(jinja, call->self, call->args[1])) {
        return false;
    }
    size_t place = clamped(index, list->count - 1);
    memmove(&list->items[place + 1], &list->items[place], (list->count - 1 - place) * sizeof(Value));
    list->items[place] = call->args[1];
    return jinja_spend(jinja, (list->count - place) / 64);
}

static bool remove_at(Jinja *jinja, Values *list, size_t index)
{
    list->count--;
    memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof(Value));
    return jinja_spend(jinja, (list->count - index) / 64);
}

static bool pop(Jinja *jinja, const Call *call, Value *out)
{
    Values *list = call->self.list;
    int64_t index = -1;
    if (!optional_int(jinja, call->args[0], "the index", &index)) {
        return false;
    }
    index += index < 0 ? (int64_t)list->count : 0;
    if (index < 0 || (size_t)index >= list->count) {
        return jinja_fail(jinja, "%s", list->count ? "pop index out of range" : "pop from empty list");
    }
    *out = list->items[index];
    return remove_at(jinja, list, (size_t)index);
}

static bool index_of(Jinja *jinja, const Call *call, Value *out)
{
    const Values *list = call->self.list;
    int64_t start = 0;
    int64_t stop = INT64_MAX;
    bool equal = false;
    bool ok = optional_int(jinja, call->args[1], "start", &start) && optional_int(jinja, call->args[2], "stop", &stop);
    for (size_t i = clamped(start, list->count); ok && !equal && i < clamped(stop, list->count); i++) {
        ok = value_equal(jinja, list->items[i], call->args[0], &equal);
        *out = value_int((int64_t)i);
    }
    const char *wanted;
    return ok && (equal || (value_repr(jinja, call->args[0], &wanted) &&
                            jinja_fail(jinja, "%s is not in the %s", wanted, value_type_name(call->self))));
}

static bool remove_first(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    Value index = {0};
    return index_of(jinja, call, &index) && remove_at(jinja, call->self.list, (size_t)index.integer);
}

static bool count(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_int(0);
    for (size_t i = 0; i < call->self.list->count; i++) {
        bool equal;
        if (!value_equal(jinja, call->self.list->items[i], call->args[0], &equal)) {
            return false;
        }
        out->integer += equal;
    }
    return true;
}

static bool clear(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja, (void)out;
    *call->self.list = (Values){0};
    return true;
}

static bool copy(Jinja *jinja, const Call *call, Value *out)
{
    return value_to_list(jinja, call->self, out);
}

static bool reverse(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    Value reversed;
    if (!value_slice(jinja, call->self, (Value[3]){[2] = value_int(-1)}, &reversed)) {
        return false;
    }
    *call->self.list = *reversed.list;
    return true;
}

static bool sort(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    Values list = *call->self.list;
    DictEntry *entries = ARENA_ARRAY(jinja->arena, DictEntry, list.count);
    for (size_t i = 0; i < list.count; i++) {
        entries[i] = (DictEntry){list.items[i], list.items[i]};
        if (value_is_given(call->args[0]) && !value_call_with(jinja, call->args[0], list.items[i], &entries[i].key)) {
            return false;
        }
    }
    if (!entries_sort(jinja, entries, list.count, value_truth(call->args[1]))) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        list.items[i] = entries[i].value;
    }
    return true;
}

const Native list_methods[] = {
    {"append", "object", append, 0},
    {"extend", "iterable", extend, 0},
    {"insert", "index object", insert, 0},
    {"pop", "index?", pop, 0},
    {"remove", "value", remove_first, 0},
    {"index", "value start? stop?", index_of, 0},
    {"count", "value", count, 0},
    {"clear", "", clear, 0},
    {"copy", "", copy, 0},
    {"reverse", "", reverse, 0},
    {"sort", "* key? reverse?", sort, 0},
    {0},
};

const Native tuple_methods[] = {
    {"index", "value start? stop?", index_of, 0},
    {"count", "value", count, 0},
    {0},
};

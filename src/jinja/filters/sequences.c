/* Filters that walk a sequence in its own order. */
#include "jinja/filters/filters.h"

static bool length(Jinja *jinja, const Call *call, Value *out)
{
    size_t count;
    bool ok = value_length(jinja, call->self, &count);
    *out = value_int((int64_t)count);
    return ok;
}

static bool to_list(Jinja *jinja, const Call *call, Value *out)
{
    return value_to_list(jinja, call->self, out);
}

static bool first_or_last(Jinja *jinja, const Call *call, Value *out)
{
    Cursor cursor;
    if (!cursor_open(jinja, call->self, &cursor)) {
        return false;
    }
    if (call->variant) {
        if (!cursor.items) {
            return jinja_fail(jinja, "a generator has no last item; put |list before |last");
        }
        cursor.index = cursor.items->count - 1;
    }
    bool ok = cursor_next(jinja, &cursor, out);
    *out = value_or(*out, value_undefined(call->variant ? "no last item: the sequence is empty"
                                                        : "no first item: the sequence is empty"));
    return ok;
}

static bool reverse(Jinja *jinja, const Call *call, Value *out)
{
    Value items = call->self;
    if ((items.kind != VALUE_STRING && !value_to_list(jinja, items, &items)) ||
        !value_slice(jinja, items, (Value[3]){[2] = value_int(-1)}, out)) {
        return false;
    }
    /* Jinja falls back on a list for what Python cannot walk backwards. */
    if (items.kind != VALUE_STRING && !value_is_generator(call->self) && call->self.kind != VALUE_SET) {
        *out = value_iterator(jinja->arena, *out->list);
    }
    return true;
}

static bool pairs(Jinja *jinja, const Call *call, Value *out)
{
    Value list = value_list(jinja->arena);
    bool ok = call->self.kind == VALUE_UNDEFINED || value_pairs(jinja, call->self, &list);
    *out = value_iterator(jinja->arena, *list.list);
    return ok;
}

static bool join(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    Value separator;
    Text text = {.arena = jinja->arena};
    bool ok = value_to_string(jinja, call->args[0], &separator) && value_items(jinja, call->self, &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        Value item;
        ok = follow_attribute(jinja, items.items[i], call->args[1], (Value){0}, &item) &&
             (i == 0 || text_add_value(jinja, &text, separator)) && text_add_value(jinja, &text, item);
    }
    return ok && value_of_text(jinja, &text, out);
}

static bool sum(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    bool ok = value_items(jinja, call->self, &items);
    *out = value_or(call->args[1], value_int(0));
    for (size_t i = 0; ok && i < items.count; i++) {
        Value item;
        ok = follow_attribute(jinja, items.items[i], call->args[0], (Value){0}, &item) &&
             value_arithmetic(jinja, ARITHMETIC_ADD, *out, item, out) && jinja_spend(jinja, 1);
    }
    return ok;
}

/* `batch` takes the size of a group, and `slice`, the variant, their number. */
static bool cut_into_groups(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    int64_t given;
    if (!value_need_int(jinja, call->args[0], "the count", &given) || !value_items(jinja, call->self, &items)) {
        return false;
    }
    if (given < 1) {
        return jinja_fail(jinja, "%s needs a count of at least 1", call->name);
    }
    size_t count = (size_t)given;
    size_t group_count = call->variant ? count : (items.count + count - 1) / count;
    size_t full_size = call->variant ? items.count / count + 1 : count;
    Value groups = value_list(jinja->arena);
    bool ok = true;
    for (size_t i = 0, next = 0; ok && i < group_count; i++) {
        Value group = value_list(jinja->arena);
        size_t size = full_size - (call->variant && i >= items.count % count);
        while (next < items.count && group.list->count < size) {
            list_add(jinja->arena, group, items.items[next++]);
        }
        while (ok && value_is_given(call->args[1]) && group.list->count < full_size) {
            ok = list_append(jinja, group, call->args[1]);
        }
        ok = ok && list_append(jinja, groups, group);
    }
    *out = value_iterator(jinja->arena, *groups.list);
    return ok;
}

/* ---- map, select and their kin give generators, which do nothing until they are walked ---- */

typedef struct {
    Value input;
    bool opened;
    Cursor cursor;
    Value attribute;
    Value fallback;
    const char *name; /* of the filter or test, or NULL */
    CallArguments arguments;
    bool rejects;
} Pipeline;

static Pipeline *pipeline_new(Jinja *jinja, const Call *call)
{
    Pipeline *pipeline = ARENA_NEW(jinja->arena, Pipeline);
    *pipeline =
        (Pipeline){.input = value_truth(call->self) ? call->self : value_list(jinja->arena), .arguments = call->rest};
    return pipeline;
}

static bool pipeline_take(Jinja *jinja, Pipeline *pipeline, Value *out)
{
    if (!pipeline->opened && !cursor_open(jinja, pipeline->input, &pipeline->cursor)) {
        return false;
    }
    pipeline->opened = true;
    return cursor_next(jinja, &pipeline->cursor, out);
}

static bool map_step(Jinja *jinja, void *state, Value *out)
{
    Pipeline *pipeline = state;
    if (!pipeline_take(jinja, pipeline, out)) {
        return false;
    }
    return out->kind == VALUE_ABSENT ||
           (pipeline->name ? filter_apply(jinja, pipeline->name, *out, &pipeline->arguments, out)
                           : follow_attribute(jinja, *out, pipeline->attribute, pipeline->fallback, out));
}

static bool map(Jinja *jinja, const Call *call, Value *out)
{
    Pipeline *pipeline = pipeline_new(jinja, call);
    *out = value_generator(jinja->arena, map_step, pipeline);
    if (call->args[0].kind != VALUE_ABSENT) {
        return value_need_string(jinja, call->args[0], "the name of a filter", &pipeline->name);
    }
    pipeline->attribute = dict_get(call->rest.keywords, "attribute");
    pipeline->fallback = dict_get(call->rest.keywords, "default");
    size_t known = pipeline->fallback.kind == VALUE_ABSENT ? 1 : 2;
    return (pipeline->attribute.kind != VALUE_ABSENT && call->rest.keywords.dict->count == known) ||
           jinja_fail(jinja, "map needs the name of a filter, or attribute= and perhaps default=");
}

static bool select_step(Jinja *jinja, void *state, Value *out)
{
    Pipeline *pipeline = state;
    Value verdict;
    do {
        if (!pipeline_take(jinja, pipeline, out)) {
            return false;
        }
        if (out->kind == VALUE_ABSENT) {
            return true;
        }
        if (!follow_attribute(jinja, *out, pipeline->attribute, (Value){0}, &verdict) ||
            (pipeline->name && !test_apply(jinja, pipeline->name, verdict, &pipeline->arguments, &verdict))) {
            return false;
        }
    } while (value_truth(verdict) == pipeline->rejects);
    return true;
}

enum {
    REJECTS = 1,
    BY_ATTRIBUTE = 2
};

static bool select_items(Jinja *jinja, const Call *call, Value *out)
{
    Pipeline *pipeline = pipeline_new(jinja, call);
    bool by_attribute = call->variant & BY_ATTRIBUTE;
    pipeline->rejects = call->variant & REJECTS;
    pipeline->attribute = by_attribute ? call->args[0] : (Value){0};
    *out = value_generator(jinja->arena, select_step, pipeline);
    return optional_string(jinja, call->args[by_attribute], "the name of a test", &pipeline->name);
}

const Native sequence_filters[] = {
    {"length", "", length, 0},
    {"count", "", length, 0},
    {"list", "", to_list, 0},
    {"first", "", first_or_last, false},
    {"last", "", first_or_last, true},
    {"reverse", "", reverse, 0},
    {"items", "", pairs, 0},
    {"join", "d? attribute?", join, 0},
    {"sum", "attribute? start?", sum, 0},
    {"batch", "linecount fill_with?", cut_into_groups, false},
    {"slice", "slices fill_with?", cut_into_groups, true},
    {"map", "[filter]? * **", map, 0},
    {"select", "[test]? * **", select_items, 0},
    {"reject", "[test]? * **", select_items, REJECTS},
    {"selectattr", "attribute [test]? * **", select_items, BY_ATTRIBUTE},
    {"rejectattr", "attribute [test]? * **", select_items, BY_ATTRIBUTE | REJECTS},
    {0},
};

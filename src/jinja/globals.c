/* range, dict, namespace, cycler and joiner. */
#include "jinja/interpreter.h"

#include <inttypes.h>

enum {
    RANGE_LIMIT = 100000 /* that of Jinja's sandbox */
};

typedef struct {
    int64_t start;
    int64_t stop;
    int64_t step;
    int64_t count;
} Range;

static bool range_iterate(Jinja *jinja, void *data, Values *out)
{
    const Range *range = data;
    size_t count = (size_t)range->count;
    *out = (Values){ARENA_ARRAY(jinja->arena, Value, count), count, count};
    for (size_t i = 0; i < count; i++) {
        out->items[i] = value_int(i == 0 ? range->start : out->items[i - 1].integer + range->step);
    }
    return true;
}

static bool range_repr(Jinja *jinja, void *data, Text *out)
{
    (void)jinja;
    const Range *range = data;
    text_addf(out, "range(%" PRId64 ", %" PRId64, range->start, range->stop);
    if (range->step != 1) {
        text_addf(out, ", %" PRId64, range->step);
    }
    text_add_char(out, ')');
    return true;
}

static bool range_truth(void *data)
{
    return ((const Range *)data)->count > 0;
}

static const ObjectType range_type;

static bool range_equal(Jinja *jinja, void *data, Value other, bool *out)
{
    (void)jinja;
    const Range *a = data;
    const Range *b = value_data(other, &range_type);
    *out = b && a->count == b->count && (a->count < 1 || a->start == b->start) && (a->count < 2 || a->step == b->step);
    return true;
}

static bool range_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    (void)jinja;
    const Range *range = data;
    if (text_equal(name, "start") || text_equal(name, "stop")) {
        *out = value_int(text_equal(name, "start") ? range->start : range->stop);
    } else if (text_equal(name, "step")) {
        *out = value_int(range->step);
    }
    return true;
}

static const ObjectType range_type = {.name = "range",
                                      .attribute = range_attribute,
                                      .iterate = range_iterate,
                                      .repr = range_repr,
                                      .truth = range_truth,
                                      .equal = range_equal};

static bool make_range(Jinja *jinja, const Call *call, Value *out)
{
    Range *range = ARENA_NEW(jinja->arena, Range);
    bool has_start = call->args[1].kind != VALUE_ABSENT;
    if (!value_need_int(jinja, has_start ? call->args[0] : value_int(0), "the start of a range", &range->start) ||
        !value_need_int(jinja, call->args[has_start], "the end of a range", &range->stop) ||
        !value_need_int(jinja, value_or(call->args[2], value_int(1)), "the step of a range", &range->step)) {
        return false;
    }
    if (range->step == 0) {
        return jinja_fail(jinja, "the step of a range must not be zero");
    }
    __int128 count = ((__int128)range->stop - range->start + range->step + (range->step > 0 ? -1 : 1)) / range->step;
    if (count > RANGE_LIMIT) {
        return jinja_fail(jinja, "a range may hold at most %s numbers, as in dbt",
                          text_number(jinja->arena, RANGE_LIMIT));
    }
    range->count = count < 0 ? 0 : (int64_t)count;
    *out = value_object(jinja->arena, &range_type, range);
    return true;
}

static bool make_dict(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_dict(jinja->arena);
    return (call->args[0].kind == VALUE_ABSENT || dict_update(jinja, *out, call->args[0])) &&
           dict_update(jinja, *out, call->rest.keywords);
}

static Value as_dict(void *data)
{
    return (Value){.kind = VALUE_DICT, .dict = data};
}

static bool namespace_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    return dict_find(jinja, as_dict(data), value_string(name), out);
}

static bool namespace_repr(Jinja *jinja, void *data, Text *out)
{
    text_add(out, "<Namespace ");
    bool ok = text_add_repr(jinja, out, as_dict(data));
    text_add_char(out, '>');
    return ok;
}

static const ObjectType namespace_type = {
    .name = "Namespace", .attribute = namespace_attribute, .repr = namespace_repr};

static bool make_namespace(Jinja *jinja, const Call *call, Value *out)
{
    bool ok = make_dict(jinja, call, out);
    *out = value_object(jinja->arena, &namespace_type, out->dict);
    return ok;
}

bool namespace_set(Jinja *jinja, Value object, const char *name, Value value)
{
    Dict *attributes = value_data(object, &namespace_type);
    return attributes ? dict_put(jinja, as_dict(attributes), value_string(name), value)
                      : jinja_fail(jinja, "cannot assign attribute on non-namespace object");
}

typedef struct {
    Values items;
    size_t position;
} Cycler;

static bool cycler_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    (void)jinja;
    const Cycler *cycler = data;
    *out = text_equal(name, "current") ? cycler->items.items[cycler->position] : (Value){0};
    return true;
}

static bool cycler_move(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    Cycler *cycler = call->data;
    *out = call->variant ? cycler->items.items[cycler->position] : value_none();
    cycler->position = call->variant ? (cycler->position + 1) % cycler->items.count : 0;
    return true;
}

static const Native cycler_methods[] = {{"next", "", cycler_move, true}, {"reset", "", cycler_move, false}, {0}};
static const ObjectType cycler_type = {.name = "Cycler", .methods = cycler_methods, .attribute = cycler_attribute};

static bool make_cycler(Jinja *jinja, const Call *call, Value *out)
{
    Cycler *cycler = ARENA_NEW(jinja->arena, Cycler);
    cycler->items = call->rest.positional;
    *out = value_object(jinja->arena, &cycler_type, cycler);
    return cycler->items.count > 0 || jinja_fail(jinja, "cycler() needs at least one item");
}

typedef struct {
    Value separator;
    bool used;
} Joiner;

static bool call_joiner(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    Joiner *joiner = call->data;
    *out = joiner->used ? joiner->separator : value_string("");
    joiner->used = true;
    return true;
}

static bool make_joiner(Jinja *jinja, const Call *call, Value *out)
{
    static const Native native = {"joiner", "", call_joiner, 0};
    Joiner *joiner = ARENA_NEW(jinja->arena, Joiner);
    joiner->separator = value_or(call->args[0], value_string(", "));
    *out = value_function(jinja->arena, &native, joiner);
    return true;
}

Value standard_global(Arena *arena, const char *name)
{
    static const Native functions[] = {
        {"range", "start stop? step?", make_range, 0},
        {"dict", "[other]? **", make_dict, 0},
        {"namespace", "[other]? **", make_namespace, 0},
        {"cycler", "*", make_cycler, 0},
        {"joiner", "sep?", make_joiner, 0},
        {"lipsum", "* **", native_unsupported, 0},
        {0},
    };
    const Native *function = native_find(functions, name);
    return function ? value_function(arena, function, NULL) : (Value){0};
}

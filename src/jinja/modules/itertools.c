/* modules.itertools. Only count, cycle and repeat, which may never end, wait until they are walked. */
#include "jinja/modules/modules.h"

typedef struct {
    Value next;   /* count, repeat */
    Value step;   /* count */
    Values items; /* cycle */
    int64_t given;
    int64_t limit;
} Endless;

static bool endless_step(Jinja *jinja, void *state, Value *out)
{
    Endless *endless = state;
    if (endless->given >= endless->limit) {
        return true;
    }
    *out = endless->items.count ? endless->items.items[(size_t)endless->given % endless->items.count] : endless->next;
    endless->given++;
    return endless->step.kind == VALUE_ABSENT ||
           value_arithmetic(jinja, ARITHMETIC_ADD, *out, endless->step, &endless->next);
}

enum {
    ENDLESS_COUNT,
    ENDLESS_CYCLE,
    ENDLESS_REPEAT
};

static bool make_endless(Jinja *jinja, const Call *call, Value *out)
{
    Endless *endless = ARENA_NEW(jinja->arena, Endless);
    endless->limit = INT64_MAX;
    *out = value_generator(jinja->arena, endless_step, endless);
    if (call->variant == ENDLESS_CYCLE) {
        return value_items(jinja, call->args[0], &endless->items);
    }
    endless->next = value_or(call->args[0], value_int(0));
    endless->step = call->variant == ENDLESS_COUNT ? value_or(call->args[1], value_int(1)) : (Value){0};
    return call->variant == ENDLESS_COUNT || optional_int(jinja, call->args[1], "times", &endless->limit);
}

/* Each of the rest fills a list, of which this makes an iterator. */
static bool finish(Jinja *jinja, bool ok, Value list, Value *out)
{
    *out = value_iterator(jinja->arena, *list.list);
    return ok;
}

static bool take_slice(Jinja *jinja, const Call *call, Value *out)
{
    bool has_start = call->args[2].kind != VALUE_ABSENT;
    int64_t start = 0;
    int64_t stop = INT64_MAX;
    int64_t step = 1;
    Cursor cursor;
    Value list = value_list(jinja->arena);
    bool ok = (!has_start || optional_int(jinja, call->args[1], "start", &start)) &&
              optional_int(jinja, call->args[1 + has_start], "stop", &stop) &&
              optional_int(jinja, call->args[3], "step", &step) && cursor_open(jinja, call->args[0], &cursor);
    if (ok && (start < 0 || stop < 0 || step < 1)) {
        return jinja_fail(jinja, "islice() takes no negative bound, and needs a positive step");
    }
    Value item;
    for (int64_t i = 0; ok && i < stop && (ok = cursor_next(jinja, &cursor, &item)) && item.kind != VALUE_ABSENT; i++) {
        ok = i < start || (i - start) % step != 0 || list_append(jinja, list, item);
    }
    return finish(jinja, ok, list, out);
}

static bool accumulate(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    Value list = value_list(jinja->arena);
    bool ok = value_items(jinja, call->args[0], &items) &&
              (!value_is_given(call->args[2]) || list_append(jinja, list, call->args[2]));
    for (size_t i = 0; ok && i < items.count; i++) {
        Value total = items.items[i];
        if (list.list->count > 0) {
            Value pair[] = {list.list->items[list.list->count - 1], total};
            ok = value_is_given(call->args[1])
                     ? value_call(jinja, call->args[1], &(CallArguments){.positional = {pair, 2, 2}}, &total)
                     : value_arithmetic(jinja, ARITHMETIC_ADD, pair[0], pair[1], &total);
        }
        ok = ok && list_append(jinja, list, total);
    }
    return finish(jinja, ok, list, out);
}

static bool chain(Jinja *jinja, const Call *call, Value *out)
{
    Value list = value_list(jinja->arena);
    bool ok = true;
    for (size_t i = 0; ok && i < call->rest.positional.count; i++) {
        Values items;
        ok = value_items(jinja, call->rest.positional.items[i], &items);
        for (size_t j = 0; ok && j < items.count; j++) {
            ok = list_append(jinja, list, items.items[j]);
        }
    }
    return finish(jinja, ok, list, out);
}

static bool compress(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    Values selectors = {0};
    Value list = value_list(jinja->arena);
    bool ok = value_items(jinja, call->args[0], &items) && value_items(jinja, call->args[1], &selectors);
    for (size_t i = 0; ok && i < items.count && i < selectors.count; i++) {
        ok = !value_truth(selectors.items[i]) || list_append(jinja, list, items.items[i]);
    }
    return finish(jinja, ok, list, out);
}

static bool star_map(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    Value list = value_list(jinja->arena);
    bool ok = value_items(jinja, call->args[1], &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        CallArguments arguments = {0};
        Value result;
        ok = value_items(jinja, items.items[i], &arguments.positional) &&
             value_call(jinja, call->args[0], &arguments, &result) && list_append(jinja, list, result);
    }
    return finish(jinja, ok, list, out);
}

static bool tee(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    int64_t count = 2;
    *out = value_tuple(jinja->arena);
    bool ok = value_items(jinja, call->args[0], &items) && optional_int(jinja, call->args[1], "n", &count);
    for (int64_t i = 0; ok && i < count; i++) {
        ok = list_append(jinja, *out, value_iterator(jinja->arena, items));
    }
    return ok;
}

typedef LIST(Values) Pools;

static bool read_pools(Jinja *jinja, Values iterables, Pools *out)
{
    *out = (Pools){0};
    for (size_t i = 0; i < iterables.count; i++) {
        Values items;
        if (!value_items(jinja, iterables.items[i], &items)) {
            return false;
        }
        LIST_PUSH(jinja->arena, out, items);
    }
    return true;
}

static bool zip_longest(Jinja *jinja, const Call *call, Value *out)
{
    Pools pools;
    Value list = value_list(jinja->arena);
    bool ok = read_pools(jinja, call->rest.positional, &pools);
    for (bool any = true; ok && any;) {
        Value row = value_tuple(jinja->arena);
        size_t index = list.list->count;
        any = false;
        for (size_t i = 0; i < pools.count; i++) {
            bool has = index < pools.items[i].count;
            list_add(jinja->arena, row, has ? pools.items[i].items[index] : value_or(call->args[0], value_none()));
            any |= has;
        }
        ok = !any || list_append(jinja, list, row);
    }
    return finish(jinja, ok, list, out);
}

typedef enum {
    CHOOSE_FREELY,
    CHOOSE_DISTINCT,
    CHOOSE_RISING,
    CHOOSE_NOT_FALLING
} Rule;

typedef struct {
    Pools pools; /* taken in turn */
    size_t length;
    Rule rule;
    size_t places[JINJA_RECURSION_LIMIT];
    Value chosen[JINJA_RECURSION_LIMIT];
    Value list;
} Choices;

static bool choose(Jinja *jinja, Choices *choices, size_t done)
{
    if (done == choices->length) {
        return list_append(jinja, choices->list, value_sequence(jinja->arena, VALUE_TUPLE, choices->chosen, done));
    }
    if (!jinja_descend(jinja)) {
        return false;
    }
    Values pool = choices->pools.items[done % choices->pools.count];
    bool ordered = done > 0 && choices->rule >= CHOOSE_RISING;
    bool ok = true;
    for (size_t i = ordered ? choices->places[done - 1] + (choices->rule == CHOOSE_RISING) : 0; ok && i < pool.count;
         i++) {
        bool taken = false;
        for (size_t j = 0; choices->rule == CHOOSE_DISTINCT && j < done; j++) {
            taken |= choices->places[j] == i;
        }
        choices->places[done] = i;
        choices->chosen[done] = pool.items[i];
        ok = taken ? jinja_spend(jinja, 1) : choose(jinja, choices, done + 1);
    }
    return jinja_ascend(jinja, ok);
}

static bool combine(Jinja *jinja, const Call *call, Value *out)
{
    bool is_product = call->variant == CHOOSE_FREELY;
    Choices *choices = ARENA_NEW(jinja->arena, Choices);
    choices->rule = (Rule)call->variant;
    choices->list = value_list(jinja->arena);
    if (!read_pools(jinja, is_product ? call->rest.positional : (Values){(Value *)call->args, 1, 1}, &choices->pools)) {
        return false;
    }
    int64_t rounds = is_product || !choices->pools.items ? 1 : (int64_t)choices->pools.items[0].count;
    if (!optional_int(jinja, call->args[!is_product], "the length", &rounds)) {
        return false;
    }
    if (rounds < 0 || rounds > JINJA_RECURSION_LIMIT) {
        return jinja_fail(jinja, "%s() needs a length from 0 to %d", call->name, JINJA_RECURSION_LIMIT);
    }
    choices->length = (size_t)rounds * choices->pools.count;
    return finish(jinja, choose(jinja, choices, 0), choices->list, out);
}

Value module_itertools(Arena *arena)
{
    static const Native functions[] = {
        {"count", "start? step?", make_endless, ENDLESS_COUNT},
        {"cycle", "iterable", make_endless, ENDLESS_CYCLE},
        {"repeat", "object times?", make_endless, ENDLESS_REPEAT},
        {"islice", "iterable start stop? step?", take_slice, 0},
        {"accumulate", "iterable func? * initial?", accumulate, 0},
        {"chain", "*", chain, 0},
        {"compress", "data selectors", compress, 0},
        {"starmap", "function iterable", star_map, 0},
        {"tee", "iterable n?", tee, 0},
        {"zip_longest", "* fillvalue?", zip_longest, 0},
        {"product", "* repeat?", combine, CHOOSE_FREELY},
        {"permutations", "iterable r?", combine, CHOOSE_DISTINCT},
        {"combinations", "iterable r", combine, CHOOSE_RISING},
        {"combinations_with_replacement", "iterable r", combine, CHOOSE_NOT_FALLING},
        {0},
    };
    return module_of_functions(arena, functions);
}

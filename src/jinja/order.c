/* Equality, order, membership and sorting. */
#include "jinja/decimal.h"
#include "jinja/runtime.h"

#include <string.h>

typedef enum {
    ORDER_LESS,
    ORDER_SAME,
    ORDER_GREATER,
    ORDER_NEITHER /* NaN, or sets of which neither holds the other */
} Order;

static Order order_of(int64_t difference)
{
    return difference < 0 ? ORDER_LESS : difference > 0 ? ORDER_GREATER : ORDER_SAME;
}

static Order order_numbers(Arena *arena, Value a, Value b)
{
    if (value_is_integer(a) && value_is_integer(b)) {
        return order_of((a.integer > b.integer) - (a.integer < b.integer));
    }
    if (a.kind != VALUE_FLOAT && b.kind != VALUE_FLOAT) {
        return order_of(decimal_compare(arena, a, b));
    }
    long double left = value_is_integer(a) ? (long double)a.integer : value_real(a);
    long double right = value_is_integer(b) ? (long double)b.integer : value_real(b);
    return left < right ? ORDER_LESS : left > right ? ORDER_GREATER : left == right ? ORDER_SAME : ORDER_NEITHER;
}

/* How many items at the start are equal. */
static bool common_prefix(Jinja *jinja, const Values *a, const Values *b, size_t *out)
{
    if (!jinja_descend(jinja)) {
        return false;
    }
    bool ok = true;
    bool equal = true;
    for (*out = 0; ok && equal && *out < a->count && *out < b->count; *out += equal) {
        ok = value_equal(jinja, a->items[*out], b->items[*out], &equal);
    }
    return jinja_ascend(jinja, ok);
}

static bool entries_within(Jinja *jinja, Value part, Value whole, bool *out)
{
    if (!jinja_descend(jinja)) {
        return false;
    }
    bool ok = true;
    *out = true;
    for (size_t i = 0; ok && *out && i < part.dict->count; i++) {
        Value found;
        ok = dict_find(jinja, whole, part.dict->items[i].key, &found);
        *out = found.kind != VALUE_ABSENT;
        ok = ok && (!*out || value_equal(jinja, part.dict->items[i].value, found, out));
    }
    return jinja_ascend(jinja, ok);
}

static bool object_equal(Jinja *jinja, const Object *object, Value other, bool *out)
{
    if (object->type->equal) {
        return jinja_descend(jinja) && jinja_ascend(jinja, object->type->equal(jinja, object->data, other, out));
    }
    *out = other.kind == VALUE_OBJECT && other.object->type == object->type && other.object->data == object->data;
    return true;
}

bool value_equal(Jinja *jinja, Value a, Value b, bool *out)
{
    *out = false;
    if (!jinja_spend(jinja, 1)) {
        return false;
    }
    if (a.kind == VALUE_OBJECT || b.kind == VALUE_OBJECT) {
        return a.kind == VALUE_OBJECT ? object_equal(jinja, a.object, b, out) : object_equal(jinja, b.object, a, out);
    }
    if (value_is_number(a) && value_is_number(b)) {
        *out = order_numbers(jinja->arena, a, b) == ORDER_SAME;
        return true;
    }
    if (a.kind != b.kind) {
        return true;
    }
    if (a.kind == VALUE_STRING) {
        *out = a.length == b.length && memcmp(a.string, b.string, a.length) == 0;
        return a.length != b.length || jinja_spend_on(jinja, a);
    }
    if (value_is_sequence(a)) {
        size_t common = 0;
        bool ok = a.list->count != b.list->count || common_prefix(jinja, a.list, b.list, &common);
        *out = common == a.list->count && common == b.list->count;
        return ok;
    }
    if (a.kind == VALUE_DICT || a.kind == VALUE_SET) {
        return a.dict->count != b.dict->count || entries_within(jinja, a, b, out);
    }
    *out = true; /* None, or Undefined */
    return true;
}

static bool order_values(Jinja *jinja, Value a, Value b, Order *out);

static bool order_sequences(Jinja *jinja, const Values *a, const Values *b, Order *out)
{
    size_t common = 0;
    if (!common_prefix(jinja, a, b, &common)) {
        return false;
    }
    if (common < a->count && common < b->count) {
        return jinja_descend(jinja) &&
               jinja_ascend(jinja, order_values(jinja, a->items[common], b->items[common], out));
    }
    *out = order_of((int64_t)a->count - (int64_t)b->count);
    return true;
}

static bool order_sets(Jinja *jinja, Value a, Value b, Order *out)
{
    Order by_size = order_of((int64_t)a.dict->count - (int64_t)b.dict->count);
    bool within = false;
    bool ok = by_size == ORDER_GREATER ? entries_within(jinja, b, a, &within) : entries_within(jinja, a, b, &within);
    *out = within ? by_size : ORDER_NEITHER;
    return ok;
}

static bool order_objects(Jinja *jinja, Value a, Value b, Order *out)
{
    const Value sides[] = {a, b};
    for (int i = 0; i < 2; i++) {
        const Object *object = sides[i].kind == VALUE_OBJECT ? sides[i].object : NULL;
        Value sign = {0};
        if (object && object->type->order && !object->type->order(jinja, object->data, sides[1 - i], &sign)) {
            return false;
        }
        if (sign.kind != VALUE_ABSENT) {
            *out = order_of(i == 0 ? sign.integer : -sign.integer);
            return true;
        }
    }
    return value_need_defined(jinja, a) && value_need_defined(jinja, b) &&
           jinja_fail(jinja, "'%s' and '%s' cannot be put in order", value_type_name(a), value_type_name(b));
}

static bool order_values(Jinja *jinja, Value a, Value b, Order *out)
{
    *out = ORDER_NEITHER;
    if (value_is_number(a) && value_is_number(b)) {
        *out = order_numbers(jinja->arena, a, b);
        return true;
    }
    if (a.kind == b.kind && a.kind == VALUE_STRING) {
        *out = order_of(strcmp(a.string, b.string));
        return jinja_spend_on(jinja, a.length < b.length ? a : b);
    }
    if (a.kind == b.kind && value_is_sequence(a)) {
        return order_sequences(jinja, a.list, b.list, out);
    }
    if (a.kind == b.kind && a.kind == VALUE_SET) {
        return order_sets(jinja, a, b, out);
    }
    return order_objects(jinja, a, b, out);
}

bool value_less(Jinja *jinja, Value a, Value b, bool *out)
{
    return value_compare(jinja, COMPARISON_LESS, a, b, out);
}

/* Models look for a name among thousands, once for each of them, so this counts as fewer steps. */
static bool holds_string(Jinja *jinja, const Values *items, Value wanted, bool *out)
{
    bool ok = jinja_spend(jinja, items->count / 16 * (1 + wanted.length / 256));
    for (size_t i = 0; ok && !*out && i < items->count; i++) {
        Value item = items->items[i];
        if (item.kind == VALUE_STRING) {
            *out = item.length == wanted.length && memcmp(item.string, wanted.string, item.length) == 0;
        } else {
            ok = value_equal(jinja, item, wanted, out);
        }
    }
    return ok;
}

static bool contains(Jinja *jinja, Value container, Value wanted, bool *out)
{
    Value item = {0};
    if (container.kind == VALUE_STRING && value_is_unknown(wanted)) {
        return true;
    }
    if (container.kind == VALUE_STRING) {
        const char *part;
        bool ok = value_need_string(jinja, wanted, "what is looked for in a string", &part);
        *out = strstr(container.string, part) != NULL;
        return ok && jinja_spend_on(jinja, container);
    }
    if (container.kind == VALUE_DICT || container.kind == VALUE_SET) {
        bool ok = dict_find(jinja, container, wanted, &item);
        *out = item.kind != VALUE_ABSENT;
        return ok;
    }
    if (value_is_sequence(container) && wanted.kind == VALUE_STRING) {
        return holds_string(jinja, container.list, wanted, out);
    }
    Cursor cursor;
    bool ok = cursor_open(jinja, container, &cursor);
    while (ok && !*out && (ok = cursor_next(jinja, &cursor, &item)) && item.kind != VALUE_ABSENT) {
        ok = value_equal(jinja, item, wanted, out);
    }
    return ok;
}

bool value_compare(Jinja *jinja, Comparison comparison, Value a, Value b, bool *out)
{
    bool ok;
    *out = false;
    if (comparison == COMPARISON_EQUAL || comparison == COMPARISON_NOT_EQUAL) {
        ok = value_equal(jinja, a, b, out);
    } else if (comparison == COMPARISON_IN || comparison == COMPARISON_NOT_IN) {
        ok = contains(jinja, dict_behind_keys(b), a, out);
    } else {
        Order order;
        bool ascending = comparison == COMPARISON_LESS || comparison == COMPARISON_LESS_OR_EQUAL;
        bool strict = comparison == COMPARISON_LESS || comparison == COMPARISON_GREATER;
        ok = order_values(jinja, a, b, &order) && jinja_spend(jinja, 1);
        *out = order == (ascending ? ORDER_LESS : ORDER_GREATER) || (!strict && order == ORDER_SAME);
    }
    *out ^= comparison == COMPARISON_NOT_EQUAL || comparison == COMPARISON_NOT_IN;
    return ok;
}

static bool merge_sort(Jinja *jinja, DictEntry *entries, DictEntry *spare, size_t count, Comparison overtakes)
{
    size_t half = count / 2;
    if (count < 2) {
        return true;
    }
    if (!merge_sort(jinja, entries, spare, half, overtakes) ||
        !merge_sort(jinja, entries + half, spare, count - half, overtakes)) {
        return false;
    }
    memcpy(spare, entries, half * sizeof(DictEntry));
    for (size_t left = 0, right = half, next = 0; left < half; next++) {
        bool take_right = false;
        if (right < count && !value_compare(jinja, overtakes, entries[right].key, spare[left].key, &take_right)) {
            return false;
        }
        entries[next] = take_right ? entries[right++] : spare[left++];
    }
    return true;
}

bool entries_sort(Jinja *jinja, DictEntry *entries, size_t count, bool reverse)
{
    DictEntry *spare = ARENA_ARRAY(jinja->arena, DictEntry, count / 2);
    return merge_sort(jinja, entries, spare, count, reverse ? COMPARISON_GREATER : COMPARISON_LESS);
}

/* datetime.timedelta. Its data is a count of microseconds. */
#include "jinja/modules/moment.h"

#include <inttypes.h>
#include <math.h>

/* Far beyond the calendar, and safe to add to any instant. */
#define LONGEST (INT64_C(36500000) * DAY)

static const ObjectType timedelta_type;

Value value_timedelta(Arena *arena, int64_t duration)
{
    int64_t *data = ARENA_NEW(arena, int64_t);
    *data = duration;
    return value_object(arena, &timedelta_type, data);
}

bool timedelta_of(Value value, int64_t *out)
{
    const int64_t *data = value_data(value, &timedelta_type);
    *out = data ? *data : 0;
    return data != NULL;
}

static bool rounded(Jinja *jinja, long double duration, Value *out)
{
    if (!(fabsl(duration) <= LONGEST)) {
        return jinja_fail(jinja, "a timedelta of more than 100,000 years is not supported");
    }
    *out = value_timedelta(jinja->arena, llrintl(duration));
    return true;
}

static bool construct(Jinja *jinja, const Call *call, Value *out)
{
    static const int64_t units[] = {DAY, SECOND, 1, SECOND / 1000, MINUTE, HOUR, 7 * DAY};
    long double total = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        Value count = value_or(call->args[i], value_int(0));
        double real;
        if (!value_need_real(jinja, count, "each argument of timedelta()", &real)) {
            return false;
        }
        total += (value_is_integer(count) ? (long double)count.integer : real) * (long double)units[i];
    }
    return rounded(jinja, total, out);
}

const Native timedelta_constructor = {"timedelta", "days? seconds? microseconds? milliseconds? minutes? hours? weeks?",
                                      construct, 0};

static const char *const part_names[] = {"days", "seconds", "microseconds"};

static int64_t part_of(int64_t duration, size_t part)
{
    int64_t rest = since_midnight(duration);
    return part == 0 ? floor_divide(duration, DAY) : part == 1 ? rest / SECOND : rest % SECOND;
}

static bool attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    (void)jinja;
    for (size_t i = 0; i < COUNT_OF(part_names); i++) {
        *out = text_equal(name, part_names[i]) ? value_int(part_of(*(int64_t *)data, i)) : *out;
    }
    return true;
}

static bool print(Jinja *jinja, void *data, Text *out)
{
    (void)jinja;
    int64_t duration = *(int64_t *)data;
    int64_t days = part_of(duration, 0);
    int seconds = (int)part_of(duration, 1);
    if (days != 0) {
        text_addf(out, "%" PRId64 " day%s, ", days, days == 1 || days == -1 ? "" : "s");
    }
    text_addf(out, "%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (part_of(duration, 2) != 0) {
        text_addf(out, ".%06d", (int)part_of(duration, 2));
    }
    return true;
}

static bool repr(Jinja *jinja, void *data, Text *out)
{
    Strings parts = {0};
    for (size_t i = 0; i < COUNT_OF(part_names); i++) {
        if (part_of(*(int64_t *)data, i) != 0) {
            strings_addf(jinja->arena, &parts, "%s=%" PRId64, part_names[i], part_of(*(int64_t *)data, i));
        }
    }
    text_addf(out, "datetime.timedelta(%s)", parts.count ? strings_join(jinja->arena, parts, ", ") : "0");
    return true;
}

static bool truth(void *data)
{
    return *(int64_t *)data != 0;
}

static bool equal(Jinja *jinja, void *data, Value other, bool *out)
{
    (void)jinja;
    int64_t duration;
    *out = timedelta_of(other, &duration) && duration == *(int64_t *)data;
    return true;
}

static bool order(Jinja *jinja, void *data, Value other, Value *out)
{
    (void)jinja;
    int64_t duration;
    *out = timedelta_of(other, &duration) ? value_int(*(int64_t *)data - duration) : (Value){0};
    return true;
}

static bool on_counts(Jinja *jinja, Arithmetic operation, int64_t duration, int64_t other, bool gives_duration,
                      Value *out)
{
    return value_arithmetic(jinja, operation, value_int(duration), value_int(other), out) &&
           (!gives_duration || rounded(jinja, (long double)out->integer, out));
}

static bool arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out)
{
    int64_t a;
    int64_t b;
    if (!timedelta_of(left, &a)) {
        return operation != ARITHMETIC_MULTIPLY || arithmetic(jinja, operation, right, left, out);
    }
    bool divides = operation == ARITHMETIC_DIVIDE || operation == ARITHMETIC_FLOOR_DIVIDE;
    if (timedelta_of(right, &b)) {
        return operation == ARITHMETIC_MULTIPLY || operation == ARITHMETIC_POWER ||
               on_counts(jinja, operation, a, b, !divides, out);
    }
    if (operation == ARITHMETIC_FLOOR_DIVIDE) {
        return !value_is_integer(right) || on_counts(jinja, operation, a, right.integer, true, out);
    }
    if (!value_is_number(right) || (operation != ARITHMETIC_MULTIPLY && !divides)) {
        return true;
    }
    if (divides && !value_truth(right)) {
        return jinja_fail(jinja, "division by zero");
    }
    return rounded(jinja, divides ? (long double)a / value_real(right) : (long double)a * value_real(right), out);
}

static bool total_seconds(Jinja *jinja, const Call *call, Value *out)
{
    return on_counts(jinja, ARITHMETIC_DIVIDE, *(int64_t *)call->data, SECOND, false, out);
}

static const Native methods[] = {{"total_seconds", "", total_seconds, 0}, {0}};
static const ObjectType timedelta_type = {.name = "timedelta",
                                          .methods = methods,
                                          .attribute = attribute,
                                          .print = print,
                                          .repr = repr,
                                          .truth = truth,
                                          .equal = equal,
                                          .order = order,
                                          .arithmetic = arithmetic};

/* What stands for a query's result where there is no database. It goes along with whatever a template does to it. */
#include "dbt/context/result.h"

#include <stdlib.h>
#include <string.h>

#define PREFIX "__query_"

static const ObjectType PLACEHOLDER;

static Value wrap(Arena *arena, Placeholder placeholder)
{
    Placeholder *copy = ARENA_NEW(arena, Placeholder);
    *copy = placeholder;
    return value_object(arena, &PLACEHOLDER, copy);
}

Value placeholder_value(Arena *arena, size_t query, size_t column)
{
    return wrap(arena, (Placeholder){.query = query, .column = column});
}

bool value_is_placeholder(Value value)
{
    return value_data(value, &PLACEHOLDER) != NULL;
}

static bool print(Jinja *jinja, void *data, Text *out)
{
    (void)jinja;
    const Placeholder *placeholder = data;
    long long seconds = placeholder->shift / SECOND;
    text_addf(out, PREFIX "%zu_%zu", placeholder->query + 1, placeholder->column);
    if (seconds) {
        text_addf(out, "_%s_%llds", seconds < 0 ? "minus" : "plus", llabs(seconds));
    }
    text_add(out, "__");
    return true;
}

static bool skip(const char **at, const char *word)
{
    bool found = strncasecmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static bool read_number(const char **at, size_t *out)
{
    enum {
        DIGIT_LIMIT = 12
    };
    size_t digits = strspn(*at, "0123456789");
    *out = strtoul(*at, NULL, 10);
    *at += digits;
    return digits > 0 && digits <= DIGIT_LIMIT;
}

bool placeholder_find(const char *text, Placeholder *out)
{
    for (const char *start = strcasestr(text, PREFIX); start; start = strcasestr(start + 1, PREFIX)) {
        const char *at = start + strlen(PREFIX);
        size_t query = 0;
        size_t column = 0;
        size_t seconds = 0;
        if (!read_number(&at, &query) || !query || !skip(&at, "_") || !read_number(&at, &column)) {
            continue;
        }
        int sign = skip(&at, "_minus_") ? -1 : skip(&at, "_plus_") ? 1 : 0;
        if ((!sign || (read_number(&at, &seconds) && skip(&at, "s"))) && skip(&at, "__")) {
            *out = (Placeholder){query - 1, column, sign * (int64_t)seconds * SECOND, start, (size_t)(at - start)};
            return true;
        }
    }
    return false;
}

static bool same_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    (void)name;
    *out = value_object(jinja_arena(jinja), &PLACEHOLDER, data);
    return true;
}

static bool same_item(Jinja *jinja, void *data, Value key, Value *out)
{
    (void)key;
    return same_attribute(jinja, data, NULL, out);
}

static bool same_call(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    (void)arguments;
    return same_attribute(jinja, data, NULL, out);
}

static bool itself_once(Jinja *jinja, void *data, Values *out)
{
    *out = (Values){0};
    LIST_PUSH(jinja_arena(jinja), out, value_object(jinja_arena(jinja), &PLACEHOLDER, data));
    return true;
}

static bool format(Jinja *jinja, void *data, const char *spec, Text *out)
{
    (void)spec;
    return print(jinja, data, out);
}

/* Like a count of one row among numbers, and later than anything else. */
static bool order(Jinja *jinja, void *data, Value other, Value *out)
{
    (void)jinja, (void)data;
    double number = other.kind == VALUE_INT ? (double)other.integer : other.kind == VALUE_FLOAT ? other.real : 0;
    *out = value_int((number < 1) - (number > 1));
    return true;
}

static bool equal(Jinja *jinja, void *data, Value other, bool *out)
{
    const Placeholder *one = data;
    const Placeholder *two = value_data(other, &PLACEHOLDER);
    *out = two ? one->query == two->query && one->column == two->column && one->shift == two->shift
               : scope_in(jinja)->second_try && other.kind == VALUE_STRING && other.length > 0;
    return true;
}

static bool duration_of(Jinja *jinja, Value value, int64_t *out)
{
    Value method;
    Value seconds;
    if (!strstr(value_type_name(value), "timedelta")) {
        return true;
    }
    if (!value_attribute(jinja, value, "total_seconds", &method) || !value_call(jinja, method, NULL, &seconds)) {
        return false;
    }
    const double far = 1e11; /* seconds, so that a shift stays within an Instant */
    *out = seconds.real > -far && seconds.real < far ? (int64_t)seconds.real * SECOND : 0;
    return true;
}

static bool arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    bool on_left = value_is_placeholder(left);
    Placeholder placeholder = *(Placeholder *)value_data(on_left ? left : right, &PLACEHOLDER);
    Value other = on_left ? right : left;
    if (operation == ARITHMETIC_ADD && other.kind == VALUE_STRING) {
        const char *first = NULL;
        const char *second = NULL;
        if (!value_text(jinja, left, &first) || !value_text(jinja, right, &second)) {
            return false;
        }
        *out = value_string(arena_printf(arena, "%s%s", first, second));
        return true;
    }
    int64_t duration = 0;
    if (!duration_of(jinja, other, &duration)) {
        return false;
    }
    if (__builtin_add_overflow(placeholder.shift, operation == ARITHMETIC_SUBTRACT ? -duration : duration,
                               &placeholder.shift)) {
        return jinja_fail(jinja, "date value out of range");
    }
    *out = wrap(arena, placeholder);
    return true;
}

static const ObjectType PLACEHOLDER = {.name = "placeholder for a query's result",
                                       .attribute = same_attribute,
                                       .item = same_item,
                                       .call = same_call,
                                       .iterate = itself_once,
                                       .print = print,
                                       .equal = equal,
                                       .order = order,
                                       .arithmetic = arithmetic,
                                       .format = format,
                                       .unknown = true};

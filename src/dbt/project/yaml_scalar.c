#include "dbt/project/yaml_scalar.h"

#include "base/instant.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && !text_equal(text, *words)) {
        words++;
    }
    return *words != NULL;
}

/* 1:30 is ninety. */
static json_t *read_base_60(const char *digits, int sign)
{
    char *end = NULL;
    size_t length = strlen(digits);
    if (length > 18 || digits[0] == '0') {
        return NULL;
    }
    json_int_t total = strtoll(digits, &end, 10);
    while (*end == ':') {
        size_t width = strspn(end + 1, DIGITS);
        long place = strtol(end + 1, &end, 10);
        if (width < 1 || width > 2 || place > 59) {
            return NULL;
        }
        total = total * 60 + place;
    }
    return *end ? NULL : json_integer(sign * total);
}

static json_t *read_integer(const char *digits, int sign)
{
    bool binary = text_starts_with(digits, "0b");
    const char *start = binary ? digits + 2 : digits;
    char *end = NULL;
    errno = 0;
    json_int_t value = strtoll(start, &end, binary ? 2 : 0);
    return *end || end == start || errno || value < 0 ? NULL : json_integer(sign * value);
}

/* A float needs its point, and an exponent its sign: 1e3 is text. */
static json_t *read_real(const char *digits, int sign)
{
    const char *exponent = strpbrk(digits, "eE");
    double value = 0;
    if (digits[strspn(digits, DIGITS)] != '.' || (exponent && exponent[1] != '+' && exponent[1] != '-') ||
        !text_to_real(digits, &value) || !isfinite(value)) {
        return NULL;
    }
    return json_real(sign * value);
}

/* 1:30.5 is ninety and a half. */
static json_t *read_real_base_60(Arena *arena, const char *digits, int sign)
{
    const char *point = strchr(digits, '.');
    json_t *whole = json_adopt(arena, read_base_60(arena_strndup(arena, digits, (size_t)(point - digits)), 1));
    if (!whole || point[1 + strspn(point + 1, DIGITS)]) {
        return NULL;
    }
    return read_real(arena_printf(arena, "%lld%s", (long long)json_integer_value(whole), point), sign);
}

static json_t *read_number(Arena *arena, const char *text)
{
    int sign = text[0] == '-' ? -1 : 1;
    const char *digits = text + (text[0] == '-' || text[0] == '+');
    if (!digits[0] || !strchr("0123456789.", digits[0])) {
        return NULL;
    }
    digits = text_replace(arena, digits, "_", "");
    if (strchr(digits, '.')) {
        return strchr(digits, ':') ? read_real_base_60(arena, digits, sign) : read_real(digits, sign);
    }
    return strchr(digits, ':') ? read_base_60(digits, sign) : read_integer(digits, sign);
}

/* Only a time with its seconds is a timestamp; 2025-03-01T06:00 is text. */
static bool is_timestamp(const char *text, WrittenTime *out)
{
    Error ignored;
    const char *colon = strchr(text, ':');
    return strspn(text, DIGITS) == 4 && text[4] == '-' && colon && strspn(colon + 1, DIGITS) == 2 && colon[3] == ':' &&
           instant_read(text, out, &ignored);
}

bool yaml_is_beyond_json(const char *text)
{
    static const char *const INFINITIES[] = {".inf", ".Inf", ".INF", NULL};
    static const char *const NANS[] = {".nan", ".NaN", ".NAN", NULL};
    WrittenTime time;
    return fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]", text, 0) == 0 || is_timestamp(text, &time) ||
           is_one_of(text + (*text == '-' || *text == '+'), INFINITIES) || is_one_of(text, NANS);
}

static json_t *read_timestamp(Arena *arena, const char *text)
{
    WrittenTime time;
    if (!is_timestamp(text, &time)) {
        return NULL;
    }
    return json_sprintf("%s%s", instant_plain(arena, time.wall),
                        time.has_offset ? offset_text(arena, time.offset) : "");
}

json_t *yaml_plain_scalar(Arena *arena, const char *text)
{
    static const char *const NULLS[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const TRUTHS[] = {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON", NULL};
    static const char *const FALSEHOODS[] = {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF", NULL};
    if (is_one_of(text, NULLS)) {
        return json_null();
    }
    if (is_one_of(text, TRUTHS)) {
        return json_true();
    }
    if (is_one_of(text, FALSEHOODS)) {
        return json_false();
    }
    json_t *value = read_number(arena, text);
    value = value ? value : read_timestamp(arena, text);
    return value ? value : json_string_nocheck(text);
}

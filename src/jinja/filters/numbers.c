/* Filters that give or take numbers. */
#include "jinja/decimal.h"
#include "jinja/filters/filters.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Trims it, and drops each underscore that stands between two digits. */
static const char *bare_number(Arena *arena, const char *string)
{
    char *text = text_trim(arena, string);
    char *end = text;
    for (const char *at = text; *at; at++) {
        if (*at != '_' || end == text || !isxdigit((unsigned char)end[-1]) || !isxdigit((unsigned char)at[1])) {
            *end++ = *at;
        }
    }
    *end = '\0';
    return text;
}

static bool read_real(Arena *arena, const char *string, double *out)
{
    const char *text = bare_number(arena, string);
    char *end;
    *out = strtod(text, &end);
    return end > text && !*end && !strpbrk(text, "xX(");
}

/* Leaves *out ABSENT where Python's int() refuses the text. */
static bool read_integer(Jinja *jinja, const char *string, int64_t base, Value *out)
{
    static const char letters[] = {[2] = 'b', [8] = 'o', [16] = 'x'};
    const char *text = bare_number(jinja->arena, string);
    const char *sign = *text == '-' ? "-" : "";
    text += *text == '-' || *text == '+';
    for (int64_t named = 2; named <= 16 && *text == '0'; named *= 2) {
        if (letters[named] && tolower((unsigned char)text[1]) == letters[named] && (base == 0 || base == named)) {
            base = named;
            text += 2;
        }
    }
    base = base ? base : 10;
    if (base < 2 || base > 36 || !isalnum((unsigned char)*text)) {
        return true;
    }
    char *end;
    const char *digits = arena_printf(jinja->arena, "%s%s", sign, text);
    errno = 0;
    int64_t integer = strtoll(digits, &end, (int)base);
    *out = *end ? (Value){0} : value_int(integer);
    return *end || !errno || jinja_overflow(jinja);
}

static bool to_float(Jinja *jinja, const Call *call, Value *out)
{
    double real = value_is_number(call->self) ? value_real(call->self) : 0;
    bool readable = value_is_number(call->self) ||
                    (call->self.kind == VALUE_STRING && read_real(jinja->arena, call->self.string, &real));
    *out = readable ? value_float(real) : value_or(call->args[0], value_float(0));
    return value_need_defined(jinja, call->self);
}

static bool to_int(Jinja *jinja, const Call *call, Value *out)
{
    Value value = call->self;
    int64_t base = 10;
    *out = value_is_integer(value) ? value_int(value.integer) : (Value){0};
    if (value.kind == VALUE_DECIMAL) {
        return decimal_to_int(jinja, value, out);
    }
    if (!value_need_defined(jinja, value) || !optional_int(jinja, call->args[1], "the base", &base) ||
        (value.kind == VALUE_STRING && !read_integer(jinja, value.string, base, out))) {
        return false;
    }
    double real = value.kind == VALUE_FLOAT ? value.real : 0;
    bool is_real = value.kind == VALUE_FLOAT || (value.kind == VALUE_STRING && out->kind == VALUE_ABSENT &&
                                                 read_real(jinja->arena, value.string, &real));
    if (is_real && isfinite(real)) {
        return real_to_int(jinja, real, out);
    }
    *out = value_or(*out, value_or(call->args[0], value_int(0)));
    return true;
}

static bool absolute(Jinja *jinja, const Call *call, Value *out)
{
    Value negated;
    bool negative = false;
    if (!value_negate(jinja, call->self, &negated) || !value_less(jinja, call->self, negated, &negative)) {
        return false;
    }
    *out = negative ? negated : call->self;
    *out = out->kind == VALUE_BOOL    ? value_int(out->integer)
           : out->kind == VALUE_FLOAT ? value_float(fabs(out->real))
                                      : *out;
    return true;
}

static bool round_to_even(Jinja *jinja, Value value, int64_t places, Value *out)
{
    enum {
        PLACES_OF_ANY_DOUBLE = 1074
    };
    if (value.kind == VALUE_DECIMAL) {
        return decimal_round(jinja, value, places, out);
    }
    if (value_is_integer(value)) {
        return decimal_round(jinja, value, places < 0 ? places : 0, out) && decimal_to_int(jinja, *out, out);
    }
    *out = value;
    if (!isfinite(value.real)) {
        return true;
    }
    /* A double's exact digits decide, so that 2.675 rounds down as in Python. */
    Value exact = value_decimal(jinja->arena, arena_printf(jinja->arena, "%.*f", PLACES_OF_ANY_DOUBLE, value.real));
    bool ok = jinja_spend(jinja, 100) && decimal_round(jinja, exact, places, out);
    *out = value_float(value_real(*out));
    return ok;
}

static bool round_number(Jinja *jinja, const Call *call, Value *out)
{
    int64_t places = 0;
    const char *method = "common";
    double real;
    if (!value_need_real(jinja, call->self, "what is rounded", &real) ||
        !optional_int(jinja, call->args[0], "the precision", &places) ||
        !optional_string(jinja, call->args[1], "the method", &method)) {
        return false;
    }
    if (text_equal(method, "common")) {
        return round_to_even(jinja, call->self, places, out);
    }
    if (!text_equal(method, "ceil") && !text_equal(method, "floor")) {
        return jinja_fail(jinja, "the method of round must be common, ceil or floor");
    }
    Value scale;
    Value scaled;
    if (!value_arithmetic(jinja, ARITHMETIC_POWER, value_int(10), value_int(places), &scale) ||
        !value_arithmetic(jinja, ARITHMETIC_MULTIPLY, call->self, scale, &scaled)) {
        return false;
    }
    double whole = *method == 'c' ? ceil(value_real(scaled)) : floor(value_real(scaled));
    return value_arithmetic(jinja, ARITHMETIC_DIVIDE, value_float(whole + 0.0), scale, out);
}

static bool file_size(Jinja *jinja, const Call *call, Value *out)
{
    double size = 0;
    if (!(call->self.kind == VALUE_STRING && read_real(jinja->arena, call->self.string, &size)) &&
        !value_need_real(jinja, call->self, "a file's size", &size)) {
        return false;
    }
    bool binary = value_truth(call->args[0]);
    double base = binary ? 1024 : 1000;
    int power = 1;
    while (power < 8 && size >= pow(base, power + 1)) {
        power++;
    }
    const char *prefixes = binary ? " KMGTPEZY" : " kMGTPEZY";
    *out = value_string(size < base ? arena_printf(jinja->arena, "%.0f Byte%s", trunc(size), size == 1 ? "" : "s")
                                    : arena_printf(jinja->arena, "%.1f %c%sB", base * size / pow(base, power + 1),
                                                   prefixes[power], binary ? "i" : ""));
    return true;
}

const Native number_filters[] = {
    {"int", "default? base?", to_int, 0},
    {"float", "default?", to_float, 0},
    {"abs", "", absolute, 0},
    {"round", "precision? method?", round_number, 0},
    {"filesizeformat", "binary?", file_size, 0},
    {0},
};

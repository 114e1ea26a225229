/* Python's operators. Integers have 64 bits here, and overflow is an error. */
#include "jinja/decimal.h"
#include "jinja/runtime.h"

#include <math.h>
#include <string.h>

bool jinja_overflow(Jinja *jinja)
{
    return jinja_fail(jinja, "integers beyond 64 bits are not supported");
}

bool real_to_int(Jinja *jinja, double real, Value *out)
{
    bool fits = real >= -0x1p63 && real < 0x1p63;
    *out = value_int(fits ? (int64_t)real : 0);
    return fits || jinja_overflow(jinja);
}

static bool on_reals(Jinja *jinja, Arithmetic operation, double a, double b, Value *out)
{
    if (operation == ARITHMETIC_ADD || operation == ARITHMETIC_SUBTRACT || operation == ARITHMETIC_MULTIPLY) {
        *out = value_float(operation == ARITHMETIC_ADD ? a + b : operation == ARITHMETIC_SUBTRACT ? a - b : a * b);
        return true;
    }
    if (operation == ARITHMETIC_POWER) {
        *out = value_float(pow(a, b));
        return isfinite(out->real) || !isfinite(a) || !isfinite(b) ||
               jinja_fail(jinja, "%g ** %g has no result that a float can hold", a, b);
    }
    if (b == 0) {
        return jinja_fail(jinja, "division by zero");
    }
    double rest = fmod(a, b);
    double quotient = nearbyint((a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0)) {
        rest += b;
        quotient -= 1;
    }
    if (operation == ARITHMETIC_MODULO) {
        *out = value_float(copysign(rest, b));
    } else {
        *out = value_float(operation == ARITHMETIC_DIVIDE ? a / b : copysign(quotient, a / b));
    }
    return true;
}

static bool power_overflows(int64_t base, int64_t exponent, int64_t *out)
{
    for (*out = 1; exponent > 0; exponent /= 2) {
        if ((exponent % 2 && __builtin_mul_overflow(*out, base, out)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base))) {
            return true;
        }
    }
    return false;
}

static bool on_integers(Jinja *jinja, Arithmetic operation, int64_t a, int64_t b, Value *out)
{
    int64_t result = 0;
    bool overflows = false;
    if (operation == ARITHMETIC_DIVIDE || (operation == ARITHMETIC_POWER && b < 0)) {
        return on_reals(jinja, operation, (double)a, (double)b, out);
    }
    if (operation == ARITHMETIC_ADD) {
        overflows = __builtin_add_overflow(a, b, &result);
    } else if (operation == ARITHMETIC_SUBTRACT) {
        overflows = __builtin_sub_overflow(a, b, &result);
    } else if (operation == ARITHMETIC_MULTIPLY) {
        overflows = __builtin_mul_overflow(a, b, &result);
    } else if (operation == ARITHMETIC_POWER) {
        overflows = power_overflows(a, b, &result);
    } else if (b == 0) {
        return jinja_fail(jinja, "division by zero");
    } else if (b == -1) {
        overflows = operation == ARITHMETIC_FLOOR_DIVIDE && __builtin_sub_overflow(0, a, &result);
    } else {
        bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
        result = operation == ARITHMETIC_MODULO ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
    }
    *out = value_int(result);
    return !overflows || jinja_overflow(jinja);
}

bool strings_concatenate(Jinja *jinja, const Value *strings, size_t count, Value *out)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length += strings[i].length;
    }
    if (!jinja_fits_text(jinja, length)) {
        return false;
    }
    char *end = arena_alloc(jinja->arena, length + 1);
    *out = (Value){.kind = VALUE_STRING, .length = (uint32_t)length, .string = end};
    for (size_t i = 0; i < count; i++) {
        memcpy(end, strings[i].string, strings[i].length);
        end += strings[i].length;
    }
    return true;
}

static bool join_strings(Jinja *jinja, Value left, Value right, Value *out)
{
    bool markup = left.markup || right.markup;
    bool ok = (!markup || (value_escape(jinja, left, &left) && value_escape(jinja, right, &right))) &&
              strings_concatenate(jinja, (Value[]){left, right}, 2, out);
    out->markup = markup;
    return ok;
}

/* The items of `first`, so many times, and then those of `last`. */
static bool join_sequences(Jinja *jinja, Value first, int64_t times, Values last, Value *out)
{
    size_t rounds = times < 0 ? 0 : times > JINJA_LENGTH_LIMIT ? JINJA_LENGTH_LIMIT + 1 : (size_t)times;
    size_t repeated = first.list->count * rounds;
    size_t count = repeated + last.count;
    if (!jinja_fits_list(jinja, count) || !jinja_spend(jinja, count / 8)) {
        return false;
    }
    *out = value_sequence(jinja->arena, first.kind, NULL, 0);
    *out->list = (Values){ARENA_ARRAY(jinja->arena, Value, count), count, count};
    for (size_t i = 0; i < repeated; i++) {
        out->list->items[i] = first.list->items[i % first.list->count];
    }
    for (size_t i = 0; i < last.count; i++) {
        out->list->items[repeated + i] = last.items[i];
    }
    return true;
}

static bool repeat(Jinja *jinja, Value value, int64_t count, Value *out)
{
    if (value.kind == VALUE_STRING) {
        Text text = {.arena = jinja->arena};
        bool ok = text_add_copies(jinja, &text, value.string, count) && value_of_text(jinja, &text, out);
        out->markup = value.markup;
        return ok;
    }
    return join_sequences(jinja, value, count, (Values){0}, out);
}

static bool is_repeatable(Value value)
{
    return value.kind == VALUE_STRING || value_is_sequence(value);
}

/* Leaves *out ABSENT where the operator does not apply. */
static bool on_others(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out)
{
    if (operation == ARITHMETIC_ADD && left.kind == right.kind && left.kind == VALUE_STRING) {
        return join_strings(jinja, left, right, out);
    }
    if (operation == ARITHMETIC_ADD && left.kind == right.kind && value_is_sequence(left)) {
        return join_sequences(jinja, left, 1, *right.list, out);
    }
    if (operation == ARITHMETIC_MULTIPLY && is_repeatable(left) && value_is_integer(right)) {
        return repeat(jinja, left, right.integer, out);
    }
    if (operation == ARITHMETIC_MULTIPLY && is_repeatable(right) && value_is_integer(left)) {
        return repeat(jinja, right, left.integer, out);
    }
    if (operation == ARITHMETIC_MODULO && left.kind == VALUE_STRING) {
        return left.markup ? jinja_fail(jinja, "formatting a string that is marked safe is not supported")
                           : format_percent(jinja, left.string, right, out);
    }
    if (operation == ARITHMETIC_SUBTRACT && left.kind == right.kind && left.kind == VALUE_SET) {
        return set_difference(jinja, left, right, out);
    }
    const Value sides[] = {left, right};
    for (int i = 0; i < 2 && out->kind == VALUE_ABSENT; i++) {
        const ObjectType *type = sides[i].kind == VALUE_OBJECT ? sides[i].object->type : NULL;
        if (type && type->arithmetic && !jinja_locate(jinja, type->arithmetic(jinja, operation, left, right, out))) {
            return false;
        }
    }
    return true;
}

bool value_arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out)
{
    static const char *const symbols[] = {"+", "-", "*", "/", "//", "%", "**"};
    *out = (Value){0};
    if (value_is_integer(left) && value_is_integer(right)) {
        return on_integers(jinja, operation, left.integer, right.integer, out);
    }
    if (value_is_number(left) && value_is_number(right)) {
        if (left.kind != VALUE_DECIMAL && right.kind != VALUE_DECIMAL) {
            return on_reals(jinja, operation, value_real(left), value_real(right), out);
        }
        if (left.kind != VALUE_FLOAT && right.kind != VALUE_FLOAT) {
            return decimal_arithmetic(jinja, operation, left, right, out);
        }
    }
    if (!on_others(jinja, operation, left, right, out)) {
        return false;
    }
    return out->kind != VALUE_ABSENT || (value_need_defined(jinja, left) && value_need_defined(jinja, right) &&
                                         jinja_fail(jinja, "unsupported operand types for %s: '%s' and '%s'",
                                                    symbols[operation], value_type_name(left), value_type_name(right)));
}

bool value_negate(Jinja *jinja, Value value, Value *out)
{
    if (value.kind == VALUE_DECIMAL) {
        *out = decimal_negate(jinja->arena, value);
        return true;
    }
    if (value_is_number(value) || (value.kind == VALUE_OBJECT && value.object->type->arithmetic)) {
        return value_arithmetic(jinja, ARITHMETIC_MULTIPLY, value, value_int(-1), out);
    }
    return value_need_defined(jinja, value) && jinja_fail(jinja, "a '%s' cannot be negated", value_type_name(value));
}

static bool is_whole(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    double real = value_real(call->self);
    *out = value_bool(isfinite(real) && floor(real) == real);
    return true;
}

const Native number_methods[] = {
    {"is_integer", "", is_whole, 0},
    {"real", "", native_unsupported, 0},
    {"imag", "", native_unsupported, 0},
    {"numerator", "", native_unsupported, 0},
    {"denominator", "", native_unsupported, 0},
    {"as_integer_ratio", "", native_unsupported, 0},
    {"bit_length", "", native_unsupported, 0},
    {"quantize", "", native_unsupported, 0},
    {"normalize", "", native_unsupported, 0},
    {0},
};

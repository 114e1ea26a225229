#include "jinja/decimal.h"

#include "jinja/runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PRECISION = 28,
    WIDE_DIGITS = 37, /* ten times such a number fits a Wide */
    EXPONENT_LIMIT = 9999
};

typedef __int128 Wide;

/* digits × 10^exponent */
typedef struct {
    bool negative;
    const char *digits; /* without leading zeros, or "0" */
    int64_t exponent;
} Decimal;

static const char *without_leading_zeros(const char *digits)
{
    digits += strspn(digits, "0");
    return *digits ? digits : "0";
}

static int64_t digit_count(Decimal number)
{
    return (int64_t)strlen(number.digits);
}

static bool read_decimal(Arena *arena, const char *text, Decimal *out)
{
    *out = (Decimal){.negative = *text == '-', .digits = "0"};
    text += *text == '-' || *text == '+';
    size_t whole = strspn(text, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, "0123456789");
    const char *rest = fraction + places;
    int64_t exponent = 0;
    if (whole + places == 0 || (*rest && !(strchr("eE", *rest) && text_to_integer(rest + 1, &exponent))) ||
        exponent > EXPONENT_LIMIT || exponent < -EXPONENT_LIMIT) {
        return false;
    }
    out->digits = without_leading_zeros(arena_printf(arena, "%.*s%.*s", (int)whole, text, (int)places, fraction));
    out->exponent = exponent - (int64_t)places;
    return true;
}

static Decimal decimal_of(Arena *arena, Value value)
{
    Decimal number;
    read_decimal(arena, value.kind == VALUE_DECIMAL ? value.string : arena_printf(arena, "%" PRId64, value.integer),
                 &number);
    return number;
}

static void add_zeros(Text *text, int64_t count)
{
    while (count-- > 0) {
        text_add_char(text, '0');
    }
}

static const char *plain_text(Arena *arena, Decimal number)
{
    Text text = {.arena = arena};
    int64_t whole = digit_count(number) + number.exponent;
    text_add(&text, number.negative ? "-" : "");
    if (number.exponent >= 0) {
        text_add(&text, number.digits);
        add_zeros(&text, *number.digits == '0' ? 0 : number.exponent);
    } else if (whole > 0) {
        text_addf(&text, "%.*s.%s", (int)whole, number.digits, number.digits + whole);
    } else {
        text_add(&text, "0.");
        add_zeros(&text, -whole);
        text_add(&text, number.digits);
    }
    return text_string(&text);
}

static Value value_of(Arena *arena, Decimal number)
{
    int64_t magnitude = digit_count(number) + number.exponent - 1;
    Value value =
        value_string(number.exponent <= 0 && magnitude >= -6
                         ? plain_text(arena, number)
                         : arena_printf(arena, "%s%c%s%sE%+" PRId64, number.negative ? "-" : "", *number.digits,
                                        number.digits[1] ? "." : "", number.digits + 1, magnitude));
    value.kind = VALUE_DECIMAL;
    return value;
}

Value value_decimal(Arena *arena, const char *text)
{
    Decimal number;
    return text && read_decimal(arena, text, &number) ? value_of(arena, number) : value_string(text);
}

const char *decimal_plain(Arena *arena, Value value)
{
    return plain_text(arena, decimal_of(arena, value));
}

static Decimal rescale(Arena *arena, Decimal number, int64_t exponent)
{
    Text text = {.arena = arena};
    int64_t dropped = exponent - number.exponent;
    add_zeros(&text, 1 + (dropped > 0 ? dropped : 0));
    text_add(&text, number.digits);
    add_zeros(&text, -dropped);
    if (dropped > 0) {
        char *cut = text.bytes + text.length - dropped;
        bool past_half = *cut > '5' || (*cut == '5' && cut[1 + strspn(cut + 1, "0")]);
        bool carry = past_half || (*cut == '5' && (cut[-1] - '0') % 2 == 1);
        *cut = '\0';
        while (carry) {
            carry = *--cut == '9';
            *cut = (char)(carry ? '0' : *cut + 1);
        }
    }
    return (Decimal){number.negative, without_leading_zeros(text_string(&text)), exponent};
}

static Decimal within_precision(Arena *arena, Decimal number)
{
    while (digit_count(number) > PRECISION) {
        number = rescale(arena, number, number.exponent + digit_count(number) - PRECISION);
    }
    return number;
}

static int sign_of(Decimal number)
{
    return *number.digits == '0' ? 0 : number.negative ? -1 : 1;
}

int decimal_compare(Arena *arena, Value a, Value b)
{
    Decimal left = decimal_of(arena, a);
    Decimal right = decimal_of(arena, b);
    if (sign_of(left) != sign_of(right)) {
        return sign_of(left) - sign_of(right);
    }
    int64_t exponent = left.exponent < right.exponent ? left.exponent : right.exponent;
    left = rescale(arena, left, exponent);
    right = rescale(arena, right, exponent);
    int64_t order = digit_count(left) - digit_count(right);
    order = order ? order : strcmp(left.digits, right.digits);
    return sign_of(left) * ((order > 0) - (order < 0));
}

static bool too_wide(Jinja *jinja)
{
    return jinja_fail(jinja, "Decimal arithmetic on more than %d digits is not supported", WIDE_DIGITS);
}

static bool widen(Jinja *jinja, Decimal number, Wide *out)
{
    *out = 0;
    if (digit_count(number) > WIDE_DIGITS) {
        return too_wide(jinja);
    }
    for (const char *digit = number.digits; *digit; digit++) {
        *out = *out * 10 + (number.negative ? '0' - *digit : *digit - '0');
    }
    return true;
}

static Decimal narrow(Arena *arena, Wide coefficient, int64_t exponent)
{
    char *digits = (char *)arena_alloc(arena, 48) + 47;
    Wide rest = coefficient;
    do {
        *--digits = (char)('0' + abs((int)(rest % 10)));
        rest /= 10;
    } while (rest != 0);
    return (Decimal){coefficient < 0, digits, exponent};
}

/* Long division, until it comes out even or has a digit to spare. A last 1 stands for any remainder. */
static Decimal divide(Arena *arena, Wide dividend, Wide divisor, int64_t exponent)
{
    Text digits = {.arena = arena};
    text_add(&digits, narrow(arena, dividend / divisor, 0).digits);
    Wide rest = dividend % divisor;
    for (; rest != 0 && strlen(without_leading_zeros(digits.bytes)) <= PRECISION; exponent--) {
        text_add_char(&digits, (char)('0' + abs((int)(rest * 10 / divisor))));
        rest = rest * 10 % divisor;
    }
    text_add(&digits, rest != 0 ? "1" : "");
    return (Decimal){(dividend < 0) != (divisor < 0), without_leading_zeros(digits.bytes), exponent - (rest != 0)};
}

static bool calculate(Jinja *jinja, Arithmetic operation, Decimal left, Decimal right, Decimal *out)
{
    Arena *arena = jinja->arena;
    int64_t exponent = left.exponent < right.exponent ? left.exponent : right.exponent;
    bool aligned = operation != ARITHMETIC_MULTIPLY && operation != ARITHMETIC_DIVIDE;
    Wide a;
    Wide b;
    if (!widen(jinja, aligned ? rescale(arena, left, exponent) : left, &a) ||
        !widen(jinja, aligned ? rescale(arena, right, exponent) : right, &b)) {
        return false;
    }
    if (operation == ARITHMETIC_ADD || operation == ARITHMETIC_SUBTRACT) {
        *out = narrow(arena, operation == ARITHMETIC_ADD ? a + b : a - b, exponent);
    } else if (operation == ARITHMETIC_MULTIPLY) {
        if (digit_count(left) + digit_count(right) > WIDE_DIGITS) {
            return too_wide(jinja);
        }
        *out = narrow(arena, a * b, left.exponent + right.exponent);
        out->negative = left.negative != right.negative;
    } else if (b == 0) {
        return jinja_fail(jinja, "division by zero");
    } else if (operation == ARITHMETIC_DIVIDE) {
        *out = divide(arena, a, b, left.exponent - right.exponent);
    } else if (operation == ARITHMETIC_FLOOR_DIVIDE) {
        *out = narrow(arena, a / b, 0); /* towards zero, unlike an int */
        out->negative = left.negative != right.negative;
    } else {
        *out = narrow(arena, a % b, exponent);
        out->negative = left.negative;
    }
    return true;
}

bool decimal_arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out)
{
    Arena *arena = jinja->arena;
    Decimal result = {.digits = "0"};
    if (operation == ARITHMETIC_POWER) {
        return jinja_fail(jinja, "** on a Decimal is not supported; convert it with |float or |int");
    }
    if (!calculate(jinja, operation, decimal_of(arena, left), decimal_of(arena, right), &result)) {
        return false;
    }
    *out = value_of(arena, within_precision(arena, result));
    return llabs(result.exponent) < EXPONENT_LIMIT / 2 || too_wide(jinja);
}

Value decimal_negate(Arena *arena, Value value)
{
    Decimal number = decimal_of(arena, value);
    number.negative = sign_of(number) > 0;
    return value_of(arena, within_precision(arena, number));
}

bool decimal_round(Jinja *jinja, Value value, int64_t places, Value *out)
{
    if (places > EXPONENT_LIMIT / 2 || places < -EXPONENT_LIMIT / 2) {
        return too_wide(jinja);
    }
    *out = value_of(jinja->arena, rescale(jinja->arena, decimal_of(jinja->arena, value), -places));
    return true;
}

bool decimal_to_int(Jinja *jinja, Value value, Value *out)
{
    const char *plain = decimal_plain(jinja->arena, value);
    *out = value_int(0);
    return text_to_integer(arena_strndup(jinja->arena, plain, strcspn(plain, ".")), &out->integer) ||
           jinja_overflow(jinja);
}

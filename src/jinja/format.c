/* `'%s' % x` and `'{}'.format(x)`. */
#include "jinja/decimal.h"
#include "jinja/runtime.h"
#include "jinja/unicode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PRECISION_LIMIT = 1000
};

typedef struct {
    const char *fill;
    char align; /* < > ^ = or 0 */
    char sign;  /* + or a space or 0 */
    bool alternate;
    bool zeros;
    char grouping;
    int64_t width;
    int64_t precision; /* negative where none is given */
    char type;
} Spec;

static bool among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static int64_t read_count(const char **at)
{
    int64_t count = 0;
    for (; among(**at, "0123456789"); ++*at) {
        count = count > INT32_MAX ? count : count * 10 + (**at - '0');
    }
    return count;
}

static bool add_padded(Jinja *jinja, Text *out, const Spec *spec, char align, const char *prefix, const char *body)
{
    int64_t room = spec->width - (int64_t)(strlen(prefix) + utf8_count(body, strlen(body)));
    int64_t before = align == '>' ? room : align == '^' ? room / 2 : 0;
    int64_t between = align == '=' ? room : 0;
    const char *fill = spec->fill ? spec->fill : spec->zeros ? "0" : " ";
    return text_add_copies(jinja, out, fill, before) && text_add_value(jinja, out, value_string(prefix)) &&
           text_add_copies(jinja, out, fill, between) && text_add_value(jinja, out, value_string(body)) &&
           text_add_copies(jinja, out, fill, room - before - between);
}

static bool add_string(Jinja *jinja, Text *out, const Spec *spec, const char *string)
{
    if (spec->precision >= 0) {
        string = arena_strndup(jinja->arena, string, (size_t)(utf8_skip(string, (size_t)spec->precision) - string));
    }
    return add_padded(jinja, out, spec, (char)(spec->align ? spec->align : '<'), "", string);
}

static const char *integer_digits(Arena *arena, int64_t integer, const Spec *spec)
{
    uint64_t base = among(spec->type, "xX") ? 16 : spec->type == 'o' ? 8 : spec->type == 'b' ? 2 : 10;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    int64_t least = spec->precision > 1 ? spec->precision : 1;
    char *digits = (char *)arena_alloc(arena, 65 + (size_t)least) + 64 + least;
    for (; rest > 0 || least > 0; least--, rest /= base) {
        *--digits = (spec->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[rest % base];
    }
    return digits;
}

static const char *real_digits(Arena *arena, double real, const Spec *spec)
{
    int precision = spec->precision < 0 ? 6 : (int)spec->precision;
    real = fabs(real);
    if (!spec->type && spec->precision < 0) {
        Text text = {.arena = arena};
        text_add_real(&text, real);
        return text_string(&text);
    }
    if (spec->type == '%') {
        return arena_printf(arena, "%.*f%%", precision, real * 100);
    }
    const char *digits;
    if (among(spec->type, "fF")) {
        digits = arena_printf(arena, spec->alternate ? "%#.*f" : "%.*f", precision, real);
    } else if (among(spec->type, "eE")) {
        digits = arena_printf(arena, spec->alternate ? "%#.*e" : "%.*e", precision, real);
    } else {
        digits = arena_printf(arena, spec->alternate ? "%#.*g" : "%.*g", precision, real);
    }
    if (!spec->type && !digits[strspn(digits, "0123456789")]) {
        /* Without a type, a whole number keeps a place after the point, or else takes an exponent. */
        size_t significant = strlen(digits);
        while (significant > 1 && digits[significant - 1] == '0') {
            significant--;
        }
        return (int)strlen(digits) < precision ? arena_printf(arena, "%s.0", digits)
                                               : arena_printf(arena, "%.*e", (int)significant - 1, real);
    }
    return among(spec->type, "FEG") ? text_upper(arena, digits) : digits;
}

/* Zeros that pad a grouped number up to `width` are grouped too. */
static const char *grouped(Arena *arena, const char *digits, const Spec *spec, int64_t width)
{
    bool decimal = !among(spec->type, "bxXo");
    size_t size = decimal ? 3 : 4;
    size_t whole = decimal ? strspn(digits, "0123456789") : strlen(digits);
    size_t rest = strlen(digits + whole);
    size_t total = whole;
    while (whole > 0 && total < PRECISION_LIMIT && (int64_t)(total + (total - 1) / size + rest) < width) {
        total++;
    }
    Text text = {.arena = arena};
    for (size_t left = total; left > 0; left--) {
        text_add_char(&text, (char)(left > whole ? '0' : digits[whole - left]));
        if (left > 1 && (left - 1) % size == 0) {
            text_add_char(&text, spec->grouping);
        }
    }
    text_add(&text, digits + whole);
    return text_string(&text);
}

static bool decimal_digits(Jinja *jinja, Value number, const Spec *spec, const char **out)
{
    if (!among(spec->type, "fF%") && (spec->type || spec->precision >= 0)) {
        return jinja_fail(jinja, "of the formats of a Decimal, only 'f' and '%%' are supported");
    }
    if (spec->type == '%' &&
        !decimal_arithmetic(jinja, ARITHMETIC_MULTIPLY, number, value_decimal(jinja->arena, "1E+2"), &number)) {
        return false;
    }
    if (spec->precision >= 0 && !decimal_round(jinja, number, spec->precision, &number)) {
        return false;
    }
    const char *digits = spec->type ? decimal_plain(jinja->arena, number) : number.string;
    *out = arena_printf(jinja->arena, "%s%s", digits + (*digits == '-'), spec->type == '%' ? "%" : "");
    return true;
}

static bool add_number(Jinja *jinja, Text *out, const Spec *spec, Value number)
{
    Arena *arena = jinja->arena;
    const char *digits = "";
    if (spec->precision > PRECISION_LIMIT) {
        return jinja_fail(jinja, "a precision past %d is not supported", PRECISION_LIMIT);
    }
    if (value_is_integer(number) && (!spec->type || among(spec->type, "dnbxXo"))) {
        digits = integer_digits(arena, number.integer, spec);
    } else if (spec->type && !among(spec->type, "eEfFgGn%")) {
        return jinja_fail(jinja, "unknown format code '%c' for a %s", spec->type, value_type_name(number));
    } else if (number.kind != VALUE_DECIMAL) {
        digits = real_digits(arena, value_real(number), spec);
    } else if (!decimal_digits(jinja, number, spec, &digits)) {
        return false;
    }
    bool negative = signbit(value_real(number)) && !isnan(value_real(number));
    const char *sign = negative ? "-" : spec->sign == '+' ? "+" : spec->sign == ' ' ? " " : "";
    const char *prefix =
        spec->alternate && among(spec->type, "bxXo") ? arena_printf(arena, "%s0%c", sign, spec->type) : sign;
    char align = (char)(spec->align ? spec->align : spec->zeros ? '=' : '>');
    if (spec->grouping) {
        digits = grouped(arena, digits, spec, spec->zeros && align == '=' ? spec->width - (int64_t)strlen(prefix) : 0);
    }
    return add_padded(jinja, out, spec, align, prefix, digits);
}

static bool add_character(Jinja *jinja, Text *out, const Spec *spec, Value value)
{
    Text character = {.arena = jinja->arena};
    if (value_is_integer(value) && unicode_is_storable(value.integer)) {
        utf8_add(&character, (uint32_t)value.integer);
    } else if (value.kind == VALUE_STRING && utf8_count(value.string, value.length) == 1) {
        text_add(&character, value.string);
    } else {
        return jinja_fail(jinja, "the format 'c' needs one character or its number");
    }
    return add_padded(jinja, out, spec, (char)(spec->align ? spec->align : '>'), "", text_string(&character));
}

/* ---- The % operator ---- */

typedef struct {
    Values items;
    size_t used;
} Operands;

static bool next_operand(Jinja *jinja, Operands *operands, Value *out)
{
    if (operands->used >= operands->items.count) {
        return jinja_fail(jinja, "not enough arguments for format string");
    }
    *out = operands->items.items[operands->used++];
    return true;
}

static bool named_operand(Jinja *jinja, const char **at, Value mapping, Value *out)
{
    size_t length = strcspn(*at, ")");
    if (!(*at)[length] || !value_is_mapping(mapping)) {
        return jinja_fail(jinja, "%s", (*at)[length] ? "format requires a mapping" : "incomplete format key");
    }
    Value key = value_substring(jinja->arena, *at + 1, length - 1);
    *at += length + 1;
    return value_item(jinja, mapping, key, out) && value_need_defined(jinja, *out);
}

static bool read_count_or_star(Jinja *jinja, const char **at, Operands *operands, int64_t *out)
{
    Value count = {0};
    if (**at != '*') {
        *out = read_count(at);
        return true;
    }
    ++*at;
    return next_operand(jinja, operands, &count) && value_need_int(jinja, count, "* in a format", out) &&
           ((*out >= 0 && *out <= INT32_MAX) || jinja_fail(jinja, "* in a format is out of range"));
}

static bool read_percent_spec(Jinja *jinja, const char **at, Operands *operands, Spec *spec)
{
    *spec = (Spec){.precision = -1};
    for (; among(**at, "-+ #0"); ++*at) {
        spec->align = (char)(**at == '-' ? '<' : spec->align);
        spec->sign = (char)(among(**at, "+ ") && spec->sign != '+' ? **at : spec->sign);
        spec->alternate |= **at == '#';
        spec->zeros |= **at == '0';
    }
    spec->zeros &= !spec->align;
    if (!read_count_or_star(jinja, at, operands, &spec->width)) {
        return false;
    }
    if (**at == '.') {
        ++*at;
        if (!read_count_or_star(jinja, at, operands, &spec->precision)) {
            return false;
        }
    }
    *at += among(**at, "hlL");
    spec->type = **at;
    if (!among(spec->type, "srcdiuxXoeEfFgG")) {
        return spec->type ? jinja_fail(jinja, "unsupported format character '%c'", spec->type)
                          : jinja_fail(jinja, "incomplete format");
    }
    ++*at;
    return true;
}

static bool add_percent_field(Jinja *jinja, Text *out, Spec spec, Value value)
{
    const char *text;
    double real;
    if (value_is_unknown(value)) {
        return text_add_value(jinja, out, value);
    }
    if (among(spec.type, "src")) {
        spec.align = (char)(spec.align ? spec.align : '>');
        spec.zeros = false;
        return spec.type == 'c' ? add_character(jinja, out, &spec, value)
                                : (spec.type == 's' ? value_text : value_repr)(jinja, value, &text) &&
                                      add_string(jinja, out, &spec, text);
    }
    if (!value_need_real(jinja, value, arena_printf(jinja->arena, "the value for %%%c", spec.type), &real)) {
        return false;
    }
    if (among(spec.type, "diu")) {
        spec.type = 'd';
        if ((value.kind == VALUE_FLOAT && !real_to_int(jinja, real, &value)) ||
            (value.kind == VALUE_DECIMAL && !decimal_to_int(jinja, value, &value))) {
            return false;
        }
    }
    return add_number(jinja, out, &spec, among(spec.type, "dxXo") ? value : value_float(real));
}

bool format_percent(Jinja *jinja, const char *format, Value arguments, Value *out)
{
    Operands operands = {.items = {&arguments, 1, 1}};
    if (arguments.kind == VALUE_TUPLE) {
        operands.items = *arguments.list;
    }
    Text text = {.arena = jinja->arena};
    for (const char *at = format; *at;) {
        if (*at != '%' || at[1] == '%') {
            text_add_char(&text, *at);
            at += *at == '%' ? 2 : 1;
            continue;
        }
        Value value = {0};
        Spec spec;
        if ((*++at == '(' && !named_operand(jinja, &at, arguments, &value)) ||
            !read_percent_spec(jinja, &at, &operands, &spec) ||
            (value.kind == VALUE_ABSENT && !next_operand(jinja, &operands, &value)) ||
            !add_percent_field(jinja, &text, spec, value) || !jinja_spend(jinja, 1)) {
            return false;
        }
    }
    bool may_go_unused =
        value_is_mapping(arguments) || arguments.kind == VALUE_LIST || arguments.kind == VALUE_UNDEFINED;
    if (operands.used < operands.items.count && !may_go_unused) {
        return jinja_fail(jinja, "not all arguments converted during string formatting");
    }
    return value_of_text(jinja, &text, out);
}

/* ---- str.format ---- */

static bool read_brace_spec(Jinja *jinja, const char *text, Spec *spec)
{
    *spec = (Spec){.precision = -1};
    const char *at = text;
    const char *second = utf8_skip(at, 1);
    if (among(*second, "<>^=")) {
        spec->fill = arena_strndup(jinja->arena, at, (size_t)(second - at));
        at = second;
    }
    spec->align = (char)(among(*at, "<>^=") ? *at++ : 0);
    spec->sign = (char)(among(*at, "+- ") ? *at++ : 0);
    spec->alternate = *at == '#';
    at += spec->alternate;
    spec->zeros = *at == '0';
    spec->width = read_count(&at);
    spec->grouping = (char)(among(*at, ",_") ? *at++ : 0);
    if (*at == '.' && among(at[1], "0123456789")) {
        at++;
        spec->precision = read_count(&at);
    }
    spec->type = *at;
    return !*at || !at[1] || jinja_fail(jinja, "invalid format specifier '%s'", text);
}

static bool add_formatted(Jinja *jinja, Text *out, Value value, const char *spec_text)
{
    Spec spec;
    if (!*spec_text) {
        return text_add_value(jinja, out, value);
    }
    if (value.kind == VALUE_OBJECT && value.object->type->format) {
        return value.object->type->format(jinja, value.object->data, spec_text, out);
    }
    if (!read_brace_spec(jinja, spec_text, &spec)) {
        return false;
    }
    if (value.kind == VALUE_STRING && (!spec.type || spec.type == 's') && !spec.sign && !spec.grouping) {
        return add_string(jinja, out, &spec, value.string);
    }
    if (spec.alternate && !(value_is_integer(value) && (!spec.type || among(spec.type, "dbxXo")))) {
        return jinja_fail(jinja, "# in the format '%s' is supported only for integers", spec_text);
    }
    if (value_is_integer(value) && spec.type == 'c') {
        return add_character(jinja, out, &spec, value);
    }
    if (value_is_number(value) && !(value_is_integer(value) && spec.precision >= 0 && !among(spec.type, "eEfFgG%"))) {
        return add_number(jinja, out, &spec, value);
    }
    return jinja_fail(jinja, "the format '%s' does not apply to a %s", spec_text, value_type_name(value));
}

typedef struct {
    Jinja *jinja;
    const CallArguments *arguments;
    size_t next_automatic;
} Fields;

static Value read_key(Arena *arena, const char **at, const char *stops)
{
    Value key = value_substring(arena, *at, strcspn(*at, stops));
    *at += key.length;
    const char *digits = key.string;
    int64_t number = read_count(&digits);
    return key.length > 0 && !*digits ? value_int(number) : key;
}

/* Reads `0`, `name.attribute[key]` or nothing. */
static bool read_field_value(Fields *fields, const char **at, Value *out)
{
    Jinja *jinja = fields->jinja;
    Value key = read_key(jinja->arena, at, ".[!:");
    if (key.kind == VALUE_STRING && key.length > 0) {
        *out = dict_get(fields->arguments->keywords, key.string);
        if (out->kind == VALUE_ABSENT) {
            return jinja_fail(jinja, "format() has no argument named '%s'", key.string);
        }
    } else {
        size_t index = key.kind == VALUE_INT ? (size_t)key.integer : fields->next_automatic++;
        if (index >= fields->arguments->positional.count) {
            return jinja_fail(jinja, "format() has no argument at position %zu", index);
        }
        *out = fields->arguments->positional.items[index];
    }
    bool ok = true;
    while (ok && among(**at, ".[")) {
        bool bracket = *(*at)++ == '[';
        key = read_key(jinja->arena, at, bracket ? "]" : ".[!:");
        *at += **at == ']';
        ok = bracket || key.kind != VALUE_STRING ? value_item(jinja, *out, key, out)
                                                 : value_attribute(jinja, *out, key.string, out);
    }
    return ok;
}

static bool add_fields(Fields *fields, const char *format, int level, Text *out);

static bool add_field(Fields *fields, const char *at, int level, Text *out)
{
    Jinja *jinja = fields->jinja;
    Value value = {0};
    if (!jinja_spend(jinja, 1) || !read_field_value(fields, &at, &value)) {
        return false;
    }
    if (*at == '!' && among(at[1], "sr")) {
        const char *text;
        if (!(at[1] == 's' ? value_text : value_repr)(jinja, value, &text)) {
            return false;
        }
        value = value_string(text);
        at += 2;
    }
    if ((*at && *at != ':') || level > 1) {
        return jinja_fail(jinja, "format() does not support '%s' in a field", at);
    }
    Text spec = {.arena = jinja->arena};
    return add_fields(fields, *at ? at + 1 : at, level + 1, &spec) &&
           add_formatted(jinja, out, value, text_string(&spec));
}

static bool add_fields(Fields *fields, const char *format, int level, Text *out)
{
    for (const char *at = format; *at; at++) {
        if (!among(*at, "{}") || at[1] == *at) {
            text_add_char(out, *at);
            at += among(*at, "{}");
            continue;
        }
        const char *start = at;
        for (int open = *at == '{'; open > 0 && *++at;) {
            open += (*at == '{') - (*at == '}');
        }
        if (at == start || !*at) {
            return jinja_fail(fields->jinja, "single '%c' in a format string", *start);
        }
        if (!add_field(fields, arena_strndup(out->arena, start + 1, (size_t)(at - start) - 1), level, out)) {
            return false;
        }
    }
    return true;
}

bool format_braces(Jinja *jinja, const char *format, const CallArguments *arguments, Value *out)
{
    Fields fields = {.jinja = jinja, .arguments = arguments};
    Text text = {.arena = jinja->arena};
    return add_fields(&fields, format, 0, &text) && value_of_text(jinja, &text, out);
}

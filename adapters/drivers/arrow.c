#include "adapters/drivers/arrow.h"

#include "base/json.h"
#include "base/zone.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DECIMAL_BYTES = 32,
    VIEW_BYTES = 16,
    LONGEST_INLINE_VIEW = 12,
};

typedef struct {
    const char *start;
    size_t length;
} Bytes;

/* Buffers need not be aligned. */
static uint64_t unsigned_at(const void *buffer, int64_t index, size_t width)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)buffer + (size_t)index * width, width);
    return bits;
}

static int64_t signed_at(const void *buffer, int64_t index, size_t width)
{
    uint64_t bits = unsigned_at(buffer, index, width);
    uint64_t sign = width ? UINT64_C(1) << (8 * width - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static int64_t place_of(ArrowValue value)
{
    return value.array->offset + value.row;
}

static int64_t slot(ArrowValue value, size_t width)
{
    return signed_at(value.array->buffers[1], place_of(value), width);
}

static bool bit_at(const void *buffer, int64_t index)
{
    return ((const unsigned char *)buffer)[index / 8] >> (index % 8) & 1;
}

/* Of an integer's format; else 0. Capitals have no sign. */
static size_t integer_width(char format)
{
    static const char FORMATS[] = "cCsSiIlL";
    const char *found = strchr(FORMATS, format);
    return found ? (size_t)1 << ((found - FORMATS) / 2) : 0;
}

static uint64_t unsigned_slot(ArrowValue value)
{
    return unsigned_at(value.array->buffers[1], place_of(value), integer_width(*value.schema->format));
}

static ArrowValue child(ArrowValue parent, int64_t index, int64_t row)
{
    return (ArrowValue){parent.schema->children[index], parent.array->children[index], row};
}

ArrowValue arrow_field(ArrowValue record, int64_t field)
{
    return child(record, field, place_of(record));
}

static bool has_validity_of_its_own(ArrowValue value)
{
    return !text_starts_with(value.schema->format, "+u") && !text_equal(value.schema->format, "+r");
}

static bool is_marked_null(ArrowValue value)
{
    return text_equal(value.schema->format, "n") || (has_validity_of_its_own(value) && value.array->buffers[0] &&
                                                     !bit_at(value.array->buffers[0], place_of(value)));
}

/* The format lists the members' codes: +ud:0,1,5 */
static ArrowValue member_of_union(ArrowValue value)
{
    int64_t code = signed_at(value.array->buffers[0], place_of(value), 1);
    int64_t member = 0;
    for (const char *at = strchr(value.schema->format, ':'); strtol(at + 1, NULL, 10) != code && strchr(at + 1, ',');) {
        at = strchr(at + 1, ',');
        member++;
    }
    return child(value, member, value.schema->format[2] == 'd' ? slot(value, 4) : place_of(value));
}

/* The value that a union or a dictionary stands for. */
static ArrowValue resolve(ArrowValue value)
{
    while (!is_marked_null(value) && (value.schema->dictionary || text_starts_with(value.schema->format, "+u"))) {
        value = value.schema->dictionary
                    ? (ArrowValue){value.schema->dictionary, value.array->dictionary, (int64_t)unsigned_slot(value)}
                    : member_of_union(value);
    }
    return value;
}

bool arrow_is_null(ArrowValue value)
{
    return is_marked_null(resolve(value));
}

static Bytes bytes_of(ArrowValue value)
{
    const char *format = value.schema->format;
    const void **buffers = value.array->buffers;
    if (*format == 'w') {
        size_t width = strtoul(format + 2, NULL, 10);
        return (Bytes){(const char *)buffers[1] + (size_t)place_of(value) * width, width};
    }
    if (*format == 'v') { /* a length, and then the bytes, or their start, their buffer and their place in it */
        const char *view = (const char *)buffers[1] + place_of(value) * VIEW_BYTES;
        size_t length = (size_t)signed_at(view, 0, 4);
        return (Bytes){length <= LONGEST_INLINE_VIEW
                           ? view + 4
                           : (const char *)buffers[2 + signed_at(view, 2, 4)] + signed_at(view, 3, 4),
                       length};
    }
    size_t width = *format == 'U' || *format == 'Z' ? 8 : 4;
    int64_t start = slot(value, width);
    size_t length = (size_t)(signed_at(buffers[1], place_of(value) + 1, width) - start);
    return (Bytes){length ? (const char *)buffers[2] + start : "", length};
}

static bool add_binary(Text *text, ArrowValue value)
{
    const char *extension = arrow_metadata(text->arena, value.schema, "ARROW:extension:name");
    bool is_uuid = text_equal(extension, "arrow.uuid");
    Bytes bytes = bytes_of(value);
    if (text_equal(extension, "arrow.opaque")) { /* the engine's own encoding */
        return bytes.length == 0;
    }
    text_add(text, is_uuid ? "" : "\\x");
    for (size_t i = 0; i < bytes.length; i++) {
        bool starts_group = is_uuid && i >= 4 && i <= 10 && i % 2 == 0;
        text_addf(text, "%s%02x", starts_group ? "-" : "", (unsigned char)bytes.start[i]);
    }
    return true;
}

/* With the fewest digits that read back as the same number. */
static void add_real(Text *text, ArrowValue value)
{
    bool is_single = *value.schema->format == 'f';
    int64_t bits = slot(value, is_single ? sizeof(float) : sizeof(double));
    float single = 0;
    double real = 0;
    memcpy(&single, &bits, sizeof(single));
    memcpy(&real, &bits, sizeof(real));
    real = is_single ? single : real;
    if (!isfinite(real)) {
        text_add(text, isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity");
        return;
    }
    char digits[32];
    int precision = is_single ? 6 : 15;
    do {
        snprintf(digits, sizeof(digits), "%.*g", precision++, real);
    } while (is_single ? strtof(digits, NULL) != single : strtod(digits, NULL) != real);
    text_add(text, digits);
}

/* Divides a number whose lowest byte is first, and gives the remainder. */
static unsigned divide_by_ten(unsigned char *number, size_t width)
{
    unsigned carried = 0;
    for (size_t i = width; i-- > 0;) {
        carried = carried << 8 | number[i];
        number[i] = (unsigned char)(carried / 10);
        carried %= 10;
    }
    return carried;
}

/* The format is d:PRECISION,SCALE and perhaps ,BITS. */
static void add_decimal(Text *text, ArrowValue value)
{
    static const unsigned char ZERO[MOST_DECIMAL_BYTES] = {0};
    char *rest = NULL;
    long scale = strtol(strchr(value.schema->format, ',') + 1, &rest, 10);
    size_t width = *rest ? strtoul(rest + 1, NULL, 10) / 8 : 16;
    unsigned char number[MOST_DECIMAL_BYTES];
    memcpy(number, (const char *)value.array->buffers[1] + (size_t)place_of(value) * width, width);
    bool negative = number[width - 1] >> 7;
    for (size_t i = 0, carried = 1; negative && i < width; i++, carried >>= 8) {
        carried += (unsigned char)~number[i];
        number[i] = (unsigned char)carried;
    }
    Text backwards = {.arena = text->arena};
    for (long place = scale < 0 ? scale : 0; place <= scale || place <= 0 || memcmp(number, ZERO, width) != 0;
         place++) {
        text_add(&backwards, place == scale && scale > 0 ? "." : "");
        text_add_char(&backwards, (char)('0' + (place < 0 ? 0 : divide_by_ten(number, width))));
    }
    text_add(text, negative ? "-" : "");
    for (size_t i = backwards.length; i-- > 0;) {
        text_add_char(text, backwards.bytes[i]);
    }
}

/* The unit is a letter of the format. A count that is too large for microseconds stays at the limit. */
static int64_t microseconds_of(int64_t count, char unit)
{
    int64_t factor = unit == 'D' ? DAY : unit == 's' ? SECOND : unit == 'm' ? 1000 : 1;
    int64_t product = 0;
    if (__builtin_mul_overflow(count, factor, &product)) {
        return count > 0 ? INT64_MAX : INT64_MIN;
    }
    return unit == 'n' ? floor_divide(count, 1000) : product;
}

/* Without zeros at the end of a fraction. */
static const char *plain_time(Arena *arena, Instant instant)
{
    char *plain = arena_strdup(arena, instant_plain(arena, instant));
    for (char *last = plain + strlen(plain) - 1; *last == '0' && strchr(plain, '.'); last--) {
        *last = '\0';
    }
    return plain;
}

static void add_clock(Text *text, int64_t span)
{
    uint64_t size = span < 0 ? -(uint64_t)span : (uint64_t)span;
    const char *plain = plain_time(text->arena, (int64_t)(size % HOUR));
    text_addf(text, "%s%02llu%s", span < 0 ? "-" : "", (unsigned long long)(size / HOUR), strchr(plain, ':'));
}

/* An infinite time has come through the driver's arithmetic as some far one. */
static bool add_moment(Text *text, Instant instant, bool is_date, const char *zone)
{
    if (instant < instant_of(1, 1, 1, 0, 0, 0) || instant >= instant_of(10000, 1, 1, 0, 0, 0)) {
        return false;
    }
    const char *known = zone ? zone_find(text->arena, zone) : NULL;
    int64_t offset = known ? zone_offset(known, instant) : 0;
    text_add(text, (is_date ? instant_date : plain_time)(text->arena, instant + offset));
    text_add(text, zone ? offset_text(text->arena, offset) : "");
    return true;
}

static bool add_time(Text *text, ArrowValue value, const char *zone)
{
    const char *format = value.schema->format;
    char unit = format[2];
    switch (format[1]) {
    case 'd':
        return add_moment(text, microseconds_of(slot(value, unit == 'D' ? 4 : 8), unit), true, NULL);
    case 's': /* tsu:ZONE */
        return add_moment(text, microseconds_of(slot(value, 8), unit), false,
                          !format[4] ? NULL
                          : zone     ? zone
                                     : format + 4);
    case 't':
    case 'D':
        add_clock(text, microseconds_of(slot(value, format[1] == 't' && strchr("sm", unit) ? 4 : 8), unit));
        return true;
    default:
        if (unit == 'n') { /* an interval of months, days and nanoseconds */
            const char *parts = (const char *)value.array->buffers[1] + place_of(value) * 16;
            text_addf(text, "%lld mons %lld days ", (long long)signed_at(parts, 0, 4),
                      (long long)signed_at(parts, 1, 4));
            add_clock(text, signed_at(parts, 1, 8) / 1000);
        }
        return unit == 'n';
    }
}

static void add_json_string(Text *text, const char *string)
{
    char *quoted = json_dumps(json_adopt(text->arena, json_string_nocheck(string)), JSON_ENCODE_ANY);
    text_add(text, quoted ? quoted : "\"\"");
    free(quoted);
}

static bool add_json(Text *text, ArrowValue value, const char *zone)
{
    value = resolve(value);
    if (is_marked_null(value)) {
        text_add(text, "null");
        return true;
    }
    if (!strchr("uUvzZwt", *value.schema->format)) {
        return arrow_add_text(text, value, zone);
    }
    Text plain = {.arena = text->arena};
    bool ok = arrow_add_text(&plain, value, zone);
    add_json_string(text, text_string(&plain));
    return ok;
}

static bool add_struct(Text *text, ArrowValue value, const char *zone)
{
    bool ok = true;
    text_add(text, "{");
    for (int64_t i = 0; ok && i < value.schema->child_count; i++) {
        text_add(text, i ? ", " : "");
        add_json_string(text, value.schema->children[i]->name ? value.schema->children[i]->name : "");
        text_add(text, ": ");
        ok = add_json(text, arrow_field(value, i), zone);
    }
    text_add(text, "}");
    return ok;
}

/* A map is a list of structs. */
static bool add_list(Text *text, ArrowValue value, const char *zone)
{
    const char *format = value.schema->format;
    size_t width = format[1] == 'L' ? 8 : 4;
    int64_t fixed = format[1] == 'w' ? strtol(format + 3, NULL, 10) : -1;
    int64_t start = fixed >= 0 ? place_of(value) * fixed : slot(value, width);
    int64_t end = fixed >= 0 ? start + fixed : signed_at(value.array->buffers[1], place_of(value) + 1, width);
    bool ok = true;
    text_add(text, "[");
    for (int64_t row = start; ok && row < end; row++) {
        text_add(text, row > start ? ", " : "");
        ok = add_json(text, child(value, 0, row), zone);
    }
    text_add(text, "]");
    return ok;
}

bool arrow_add_text(Text *text, ArrowValue value, const char *zone)
{
    value = resolve(value);
    const char *format = value.schema->format;
    switch (*format == 'v' ? format[1] : *format) {
    case 'b':
        text_add(text, bit_at(value.array->buffers[1], place_of(value)) ? "true" : "false");
        return true;
    case 'c':
    case 's':
    case 'i':
    case 'l':
        text_addf(text, "%lld", (long long)slot(value, integer_width(*format)));
        return true;
    case 'C':
    case 'S':
    case 'I':
    case 'L':
        text_addf(text, "%llu", (unsigned long long)unsigned_slot(value));
        return true;
    case 'f':
    case 'g':
        add_real(text, value);
        return true;
    case 'd':
        add_decimal(text, value);
        return true;
    case 'u':
    case 'U':
        text_add_bytes(text, bytes_of(value).start, bytes_of(value).length);
        return true;
    case 'z':
    case 'Z':
    case 'w':
        return add_binary(text, value);
    case 't':
        return add_time(text, value, zone);
    case '+':
        return format[1] == 's' ? add_struct(text, value, zone)
                                : strchr("lLwm", format[1]) && add_list(text, value, zone);
    default:
        return false;
    }
}

const char *arrow_sql_type(Arena *arena, const ArrowSchema *schema)
{
    /* By how the format starts. */
    static const char *const TYPES[][2] = {
        {"b", "boolean"}, {"f", "real"},    {"g", "double"}, {"u", "varchar"},   {"U", "varchar"},   {"vu", "varchar"},
        {"n", "varchar"}, {"z", "binary"},  {"Z", "binary"}, {"vz", "binary"},   {"w", "binary"},    {"td", "date"},
        {"tt", "time"},   {"+s", "struct"}, {"+m", "map"},   {"tD", "interval"}, {"ti", "interval"}, {"+", "array"},
    };
    const char *format = (schema->dictionary ? schema->dictionary : schema)->format;
    if (integer_width(*format)) {
        return "bigint";
    }
    if (*format == 'd') {
        return arena_printf(arena, "decimal(%ld,%ld)", strtol(format + 2, NULL, 10),
                            strtol(strchr(format, ',') + 1, NULL, 10));
    }
    if (text_starts_with(format, "ts")) {
        return format[4] ? "timestamp with time zone" : "timestamp without time zone";
    }
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (text_starts_with(format, TYPES[i][0])) {
            return TYPES[i][1];
        }
    }
    return arena_strdup(arena, format);
}

/* Metadata is a count of pairs, and then each key and each value after its length. */
static const char *next_word(Arena *arena, const char **at)
{
    size_t length = (size_t)signed_at(*at, 0, 4);
    const char *word = arena_strndup(arena, *at + 4, length);
    *at += 4 + length;
    return word;
}

const char *arrow_metadata(Arena *arena, const ArrowSchema *schema, const char *key)
{
    const char *at = schema->metadata ? schema->metadata + 4 : NULL;
    for (int64_t left = at ? signed_at(schema->metadata, 0, 4) : 0; left > 0; left--) {
        bool found = text_equal(next_word(arena, &at), key);
        const char *value = next_word(arena, &at);
        if (found) {
            return value;
        }
    }
    return NULL;
}

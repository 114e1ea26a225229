/* Dates and times to and from text. */
#include "jinja/modules/moment.h"
#include "jinja/modules/regex.h"
#include "jinja/unicode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int microseconds_of(const Moment *moment)
{
    return (int)(since_midnight(moment->wall) % SECOND);
}

bool moment_add_iso(Jinja *jinja, const Moment *moment, const char *separator, const char *timespec, Text *out)
{
    static const struct {
        const char *name;
        size_t length;
    } specs[] = {{"hours", 2}, {"minutes", 5}, {"seconds", 8}, {"milliseconds", 12}, {"microseconds", 15}};
    struct tm parts = instant_fields(moment->wall);
    if (moment->kind != MOMENT_TIME) {
        text_addf(out, "%04d-%02d-%02d%s", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                  moment->kind == MOMENT_DATE ? "" : separator);
    }
    if (moment->kind == MOMENT_DATE) {
        return true;
    }
    timespec = !text_equal(timespec, "auto") ? timespec : microseconds_of(moment) ? "microseconds" : "seconds";
    const char *clock = arena_printf(jinja->arena, "%02d:%02d:%02d.%06d", parts.tm_hour, parts.tm_min, parts.tm_sec,
                                     microseconds_of(moment));
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        if (text_equal(timespec, specs[i].name)) {
            text_add_bytes(out, clock, specs[i].length);
            if (moment->zone) {
                text_add_offset(out, moment->zone->offset, ":");
            }
            return true;
        }
    }
    return jinja_fail(jinja, "unknown timespec '%s'", timespec);
}

bool moment_add_repr(Jinja *jinja, const Moment *moment, Text *out)
{
    struct tm parts = instant_fields(moment->wall);
    text_addf(out, "datetime.%s(", value_type_name(moment_value(jinja->arena, *moment)));
    if (moment->kind != MOMENT_TIME) {
        text_addf(out, "%d, %d, %d%s", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                  moment->kind == MOMENT_DATE ? "" : ", ");
    }
    if (moment->kind != MOMENT_DATE) {
        text_addf(out, "%d, %d", parts.tm_hour, parts.tm_min);
    }
    if (parts.tm_sec || microseconds_of(moment)) {
        text_addf(out, microseconds_of(moment) ? ", %d, %d" : ", %d", parts.tm_sec, microseconds_of(moment));
    }
    text_add(out, moment->zone ? ", tzinfo=" : "");
    bool ok = !moment->zone || text_add_repr(jinja, out, time_zone_value(jinja->arena, moment->zone));
    text_add_char(out, ')');
    return ok;
}

static void add_directive(const Moment *moment, const char *directive, Text *out)
{
    const TimeZone *zone = moment->zone;
    if (text_equal(directive, "%f")) {
        text_addf(out, "%06d", microseconds_of(moment));
    } else if (text_equal(directive, "%z") || text_equal(directive, "%:z")) {
        if (zone) {
            text_add_offset(out, zone->offset, directive[1] == ':' ? ":" : "");
        }
    } else if (text_equal(directive, "%Z")) {
        text_add(out, zone && zone->abbreviation ? zone->abbreviation : "");
    } else if (text_equal(directive, "%s")) {
        text_addf(out, "%" PRId64, floor_divide(moment->wall, SECOND)); /* Python too ignores the zone here */
    } else {
        char piece[128];
        struct tm parts =
            instant_fields(moment->wall + (moment->kind == MOMENT_TIME ? instant_of(1900, 1, 1, 0, 0, 0) : 0));
        text_add_bytes(out, piece, strftime(piece, sizeof(piece), directive, &parts));
    }
}

bool moment_add_formatted(Jinja *jinja, const Moment *moment, const char *format, Text *out)
{
    for (const char *at = format; *at;) {
        size_t length = *at == '%' ? 1 + strspn(at + 1, "-_^#:0123456789EO") : strcspn(at, "%");
        if (*at == '%') {
            length += at[length] != '\0';
            add_directive(moment, arena_strndup(jinja->arena, at, length), out);
        } else {
            text_add_bytes(out, at, length);
        }
        at += length;
        if (!jinja_spend(jinja, 4) || !jinja_fits_text(jinja, out->length)) {
            return false;
        }
    }
    return true;
}

/* ---- strptime. As in Python the format becomes a regular expression, so that %m%d reads 111 as 1 November. ---- */

static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";

static const char *const directive_patterns[128] = {
    ['Y'] = "\\d{4}",
    ['y'] = "\\d\\d",
    ['m'] = "1[0-2]|0?[1-9]",
    ['d'] = "3[01]|[12]\\d|[0 ]?[1-9]",
    ['j'] = "36[0-6]|3[0-5]\\d|[012]\\d\\d|\\d\\d?",
    ['H'] = "2[0-3]|[01]?\\d",
    ['I'] = "1[0-2]|0?[1-9]",
    ['M'] = "[0-5]?\\d",
    ['S'] = "[0-5]?\\d",
    ['f'] = "\\d{1,6}",
    ['p'] = "am|pm",
    ['z'] = "[+-][012]\\d:?[0-5]\\d|z",
    ['Z'] = "utc|gmt",
    ['b'] = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec",
    ['B'] = "january|february|march|april|may|june|july|august|september|october|november|december",
    ['a'] = "mon|tue|wed|thu|fri|sat|sun",
    ['A'] = "(?:mon|tues|wednes|thurs|fri|satur|sun)day",
};

static bool pattern_of(Jinja *jinja, const char *format, Text *out)
{
    for (const char *at = format; *at;) {
        uint32_t character = utf8_next(&at);
        if (character == '%' && *at != '%') {
            const char *pattern = *at > 0 ? directive_patterns[(int)*at] : NULL;
            if (!pattern) {
                return jinja_fail(jinja, "strptime() does not support '%%%.1s'", at);
            }
            text_addf(out, "(?P<%c>%s)", *at++, pattern);
        } else if (unicode_is_space(character)) {
            at += strspn(at, " \t\n");
            text_add(out, "\\s+");
        } else {
            at += character == '%';
            text_addf(out, "\\U%08x", character);
        }
    }
    return true;
}

static int number_in(Value found, const char *directive, int fallback)
{
    Value text = dict_get(found, directive);
    return text.kind == VALUE_STRING ? (int)strtol(text.string, NULL, 10) : fallback;
}

static int month_in(Value found)
{
    Value name = value_or(dict_get(found, "b"), dict_get(found, "B"));
    for (size_t i = 0; name.kind == VALUE_STRING && i < 12; i++) {
        if (strncasecmp(name.string, months + 3 * i, 3) == 0) {
            return (int)i + 1;
        }
    }
    return number_in(found, "m", 1);
}

static Value zone_in(Arena *arena, Value found)
{
    Value text = dict_get(found, "z");
    if (text.kind != VALUE_STRING) {
        return value_none();
    }
    long clock = strtol(text_replace(arena, text.string, ":", ""), NULL, 10);
    return time_zone_value(arena, time_zone_fixed(arena, clock / 100 * HOUR + clock % 100 * MINUTE));
}

bool moment_parse(Jinja *jinja, const char *text, const char *format, Value *out)
{
    Text pattern = {.arena = jinja->arena};
    Regex *regex;
    Match *match;
    if (!pattern_of(jinja, format, &pattern) ||
        !regex_compile(jinja, value_string(text_string(&pattern)), REGEX_IGNORE_CASE | REGEX_ASCII, &regex) ||
        !regex_find(jinja, regex, value_string(text), ANCHOR_START, NULL, &match)) {
        return false;
    }
    if (!match || text[match->bounds[1]]) {
        return jinja_fail(jinja, "time data '%s' does not match format '%s'", text, format);
    }
    Value found = match_named_groups(jinja, match, value_none());
    int short_year = number_in(found, "y", -1);
    int year = number_in(found, "Y", short_year < 0 ? 1900 : short_year + (short_year < 69 ? 2000 : 1900));
    struct tm by_number = instant_fields(instant_of(year, 1, number_in(found, "j", 1), 0, 0, 0));
    bool numbered = dict_get(found, "j").kind != VALUE_ABSENT;
    Value half = dict_get(found, "p");
    bool afternoon = half.kind == VALUE_STRING && text_equal_folded(half.string, "pm") && number_in(found, "I", 0);
    Value fraction = value_or(dict_get(found, "f"), value_string(""));
    const Value fields[] = {
        value_int(by_number.tm_year + 1900),
        value_int(numbered ? by_number.tm_mon + 1 : month_in(found)),
        value_int(numbered ? by_number.tm_mday : number_in(found, "d", 1)),
        value_int(number_in(found, "H", number_in(found, "I", 0) % 12 + 12 * afternoon)),
        value_int(number_in(found, "M", 0)),
        value_int(number_in(found, "S", 0)),
        value_int(strtol(arena_printf(jinja->arena, "%s%s", fraction.string, &"000000"[fraction.length]), NULL, 10)),
        zone_in(jinja->arena, found),
    };
    return moment_replace(jinja, (Moment){.kind = MOMENT_DATETIME}, fields, out);
}

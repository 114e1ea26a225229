#include "base/instant.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const PERIOD_NAMES[] = {
    [PERIOD_HOUR] = "hour", [PERIOD_DAY] = "day", [PERIOD_MONTH] = "month", [PERIOD_YEAR] = "year"};

static const struct {
    const char *name;
    const char *abbreviations;
    int64_t length;
} UNITS[] = {
    {"week", "w", 7 * DAY},      {"day", "d", DAY},           {"hour", "h,hr", HOUR},
    {"minute", "m,min", MINUTE}, {"second", "s,sec", SECOND},
};

static bool take_digits(const char **at, int least, int most, int *out)
{
    int taken = 0;
    for (*out = 0; taken < most && isdigit((unsigned char)**at); taken++) {
        *out = *out * 10 + (*(*at)++ - '0');
    }
    return taken >= least;
}

static bool take(const char **at, const char *any_of)
{
    bool found = **at && strchr(any_of, **at);
    *at += found;
    return found;
}

static bool take_date(const char **at, Instant *out)
{
    int year = 0;
    int month = 0;
    int day = 0;
    if (!take_digits(at, 4, 4, &year)) {
        return false;
    }
    bool ok = take(at, "-/") ? take_digits(at, 1, 2, &month) && take(at, "-/") && take_digits(at, 1, 2, &day)
                             : take_digits(at, 2, 2, &month) && take_digits(at, 2, 2, &day);
    *out = instant_of(year, month, day, 0, 0, 0);
    struct tm fields = instant_fields(*out);
    return ok && year > 0 && fields.tm_mon + 1 == month && fields.tm_mday == day;
}

static bool take_clock(const char **at, int64_t *out)
{
    static const int64_t LENGTHS[] = {HOUR, MINUTE, SECOND};
    *out = 0;
    for (size_t i = 0; i < COUNT_OF(LENGTHS); i++) {
        int value = 0;
        if (i > 0 && !take(at, ":") && !isdigit((unsigned char)**at)) {
            return true;
        }
        if (!take_digits(at, i ? 2 : 1, 2, &value) || value >= (i ? 60 : 24)) {
            return false;
        }
        *out += value * LENGTHS[i];
    }
    if (take(at, ".,")) {
        for (int64_t unit = SECOND / 10; isdigit((unsigned char)**at); unit /= 10) {
            *out += unit * (*(*at)++ - '0');
        }
    }
    return true;
}

static bool take_offset(const char **at, WrittenTime *out)
{
    *at += strspn(*at, " ");
    char sign = **at;
    out->has_offset = sign != '\0';
    if (take(at, "+-")) {
        bool ok = take_clock(at, &out->offset);
        out->offset *= sign == '-' ? -1 : 1;
        return ok;
    }
    if (strncasecmp(*at, "UTC", 3) == 0) {
        *at += 3;
    } else {
        take(at, "Zz");
    }
    return true;
}

bool instant_read(const char *text, WrittenTime *out, Error *err)
{
    *out = (WrittenTime){0};
    const char *at = text + strspn(text, " \t");
    bool ok = take_date(&at, &out->wall);
    if (ok && at[0] && isdigit((unsigned char)at[1]) && take(&at, "Tt ")) {
        int64_t clock = 0;
        ok = take_clock(&at, &clock) && take_offset(&at, out);
        out->wall += clock;
        out->has_time = true;
    }
    if (!ok || at[strspn(at, " \t\r\n")]) {
        error_set(err, ERROR_INPUT, "'%s' is not a date or time", text);
        return error_hint(err, "Write the year first, as in 2025-03-01, 2025-03-01T06:00 or 2025-03-01T06:00+01:00.");
    }
    return true;
}

bool instant_parse(const char *text, Instant *out, Error *err)
{
    WrittenTime written;
    bool ok = instant_read(text, &written, err);
    *out = written.wall - written.offset;
    return ok;
}

Instant instant_now(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

/* Not by timegm, which on macOS refuses the years before 1900. */
Instant instant_of(int year, int month, int day, int hour, int minute, int second)
{
    /* Counted from March, a year ends with its leap day. */
    int64_t months = (int64_t)year * 12 + month - 3;
    int64_t years = floor_divide(months, 12);
    int64_t leap_days = floor_divide(years, 4) - floor_divide(years, 100) + floor_divide(years, 400);
    int64_t days = years * 365 + leap_days + ((months - years * 12) * 153 + 2) / 5 + day - 1;
    const int64_t days_before_1970 = 719468;
    return (days - days_before_1970) * DAY + hour * HOUR + minute * MINUTE + second * SECOND;
}

static int by_value(const void *a, const void *b)
{
    Instant first = *(const Instant *)a;
    Instant second = *(const Instant *)b;
    return (first > second) - (first < second);
}

Instants instants_sorted(Instants instants)
{
    if (instants.count) {
        qsort(instants.items, instants.count, sizeof(Instant), by_value);
    }
    return instants;
}

int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor != 0 && (dividend < 0) != (divisor < 0));
}

struct tm instant_fields(Instant instant)
{
    time_t seconds = floor_divide(instant, SECOND);
    struct tm fields = {0};
    gmtime_r(&seconds, &fields);
    return fields;
}

const char *instant_date(Arena *arena, Instant instant)
{
    struct tm fields = instant_fields(instant);
    return arena_printf(arena, "%04d-%02d-%02d", fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday);
}

static const char *with_clock(Arena *arena, Instant instant, char separator, const char *suffix)
{
    struct tm fields = instant_fields(instant);
    int fraction = (int)((instant % SECOND + SECOND) % SECOND);
    return arena_printf(arena, "%s%c%02d:%02d:%02d%s%s", instant_date(arena, instant), separator, fields.tm_hour,
                        fields.tm_min, fields.tm_sec, fraction ? arena_printf(arena, ".%06d", fraction) : "", suffix);
}

const char *instant_iso(Arena *arena, Instant instant)
{
    return with_clock(arena, instant, 'T', "Z");
}

const char *instant_plain(Arena *arena, Instant instant)
{
    return with_clock(arena, instant, ' ', "");
}

const char *instant_brief(Arena *arena, Instant instant)
{
    return instant % DAY ? instant_plain(arena, instant) : instant_date(arena, instant);
}

const char *offset_text(Arena *arena, int64_t offset)
{
    int minutes = (int)(llabs(offset) / MINUTE);
    return arena_printf(arena, "%c%02d:%02d", offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

bool period_parse(const char *name, Period *out)
{
    for (size_t i = 0; i < COUNT_OF(PERIOD_NAMES); i++) {
        if (text_equal(name, PERIOD_NAMES[i])) {
            *out = (Period)i;
            return true;
        }
    }
    return false;
}

const char *period_name(Period period)
{
    return PERIOD_NAMES[period];
}

int64_t period_unit(Period period)
{
    return period == PERIOD_HOUR ? HOUR : DAY;
}

int64_t period_number(Period period, Instant instant)
{
    if (period == PERIOD_HOUR || period == PERIOD_DAY) {
        return floor_divide(instant, period_unit(period));
    }
    struct tm fields = instant_fields(instant);
    return period == PERIOD_YEAR ? fields.tm_year : (int64_t)fields.tm_year * 12 + fields.tm_mon;
}

Instant period_start(Period period, int64_t number)
{
    if (period == PERIOD_HOUR || period == PERIOD_DAY) {
        return number * period_unit(period);
    }
    return instant_of(1900, 1 + (int)number * (period == PERIOD_YEAR ? 12 : 1), 1, 0, 0, 0);
}

Instant period_shift(Period period, Instant instant, int64_t count)
{
    return period_start(period, period_number(period, instant) + count);
}

/* 0 for what is no unit. */
static int64_t unit_length(const char *text)
{
    Arena scratch = {0};
    const char *unit = text_trim(&scratch, text);
    int64_t length = 0;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        const char *names = arena_printf(&scratch, "%s,%ss,%s", UNITS[i].name, UNITS[i].name, UNITS[i].abbreviations);
        /* A capital M could as well mean months. */
        if (!text_equal(unit, "M") && strings_contain_folded(strings_split(&scratch, names, ','), unit)) {
            length = UNITS[i].length;
        }
    }
    arena_release(&scratch);
    return length;
}

bool duration_parse(const char *text, int64_t *out, Error *err)
{
    const char *at = text + strspn(text, " ");
    int count = 0;
    *out = take_digits(&at, 1, 6, &count) ? count * unit_length(at) : 0;
    if (*out <= 0) {
        error_set(err, ERROR_INPUT, "'%s' is not a duration", text);
        return error_hint(err, "Write a whole number and a unit, as in 30s, 90m, 6h, 14d or 2w.");
    }
    return true;
}

bool duration_parse_fine(const char *text, int64_t *out)
{
    int count = 0;
    int millionths = 0;
    if (!take_digits(&text, 1, 7, &count)) {
        return false;
    }
    if (*text == '.') {
        const char *fraction = ++text;
        if (!take_digits(&text, 1, 6, &millionths)) {
            return false;
        }
        for (ptrdiff_t digits = text - fraction; digits < 6; digits++) {
            millionths *= 10;
        }
    }
    int64_t length = text_equal_folded(text + strspn(text, " "), "ms") ? SECOND / 1000 : unit_length(text);
    *out = count * length + millionths * length / 1000000;
    return length > 0;
}

const char *duration_text_exact(Arena *arena, int64_t duration)
{
    for (size_t i = 1; duration && i < COUNT_OF(UNITS); i++) {
        if (duration % UNITS[i].length == 0) {
            return text_count(arena, duration / UNITS[i].length, UNITS[i].name);
        }
    }
    return arena_printf(arena, "%.15g seconds", (double)duration / SECOND);
}

const char *duration_text(Arena *arena, int64_t duration)
{
    Strings parts = {0};
    int64_t left = llabs(duration);
    for (size_t i = 1; i < COUNT_OF(UNITS) && parts.count < 2; i++) {
        if (left >= UNITS[i].length) {
            LIST_PUSH(arena, &parts, text_count(arena, left / UNITS[i].length, UNITS[i].name));
            left %= UNITS[i].length;
        }
    }
    return parts.count ? strings_join(arena, parts, " ") : "0 seconds";
}

bool window_equal(Window a, Window b)
{
    return a.start == b.start && a.end == b.end;
}

/* Instances of date, time and datetime. */
#include "jinja/modules/moment.h"

enum {
    FIELD_YEAR,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_HOUR,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_MICROSECOND,
    FIELD_COUNT
};

static const struct {
    const char *name;
    int least;
    int greatest;
} fields_known[FIELD_COUNT] = {{"year", 1, 9999},         {"month", 1, 12},  {"day", 1, 31},
                               {"hour", 0, 23},           {"minute", 0, 59}, {"second", 0, 59},
                               {"microsecond", 0, 999999}};

static const ObjectType moment_types[3];

int64_t since_midnight(Instant wall)
{
    return wall - floor_divide(wall, DAY) * DAY;
}

Value moment_value(Arena *arena, Moment moment)
{
    Moment *data = ARENA_NEW(arena, Moment);
    *data = moment;
    if (moment.kind == MOMENT_DATE) {
        *data = (Moment){MOMENT_DATE, moment.wall - since_midnight(moment.wall), NULL};
    } else if (moment.kind == MOMENT_TIME) {
        data->wall = since_midnight(moment.wall);
    }
    return value_object(arena, &moment_types[moment.kind], data);
}

bool moment_checked(Jinja *jinja, Moment moment, Value *out)
{
    *out = moment_value(jinja->arena, moment);
    return (moment.wall >= instant_of(1, 1, 1, 0, 0, 0) && moment.wall < instant_of(10000, 1, 1, 0, 0, 0)) ||
           jinja_fail(jinja, "date value out of range");
}

Value value_datetime(Arena *arena, Instant instant, bool in_utc)
{
    return moment_value(arena, (Moment){MOMENT_DATETIME, instant, in_utc ? &time_zone_utc : NULL});
}

Value value_datetime_at_offset(Arena *arena, Instant wall, int64_t offset)
{
    return moment_value(arena, (Moment){MOMENT_DATETIME, wall, time_zone_fixed(arena, offset)});
}

Value value_date(Arena *arena, Instant instant)
{
    return moment_value(arena, (Moment){MOMENT_DATE, instant, NULL});
}

const Moment *moment_of(Value value)
{
    const Moment *moment = NULL;
    for (size_t i = 0; !moment && i < COUNT_OF(moment_types); i++) {
        moment = value_data(value, &moment_types[i]);
    }
    return moment;
}

Instant moment_instant(const Moment *moment)
{
    return moment->wall - (moment->zone ? moment->zone->offset : 0);
}

bool moment_in_zone(Jinja *jinja, Instant instant, const TimeZone *zone, Value *out)
{
    zone = zone ? time_zone_at(jinja->arena, zone, instant) : NULL;
    return moment_checked(jinja, (Moment){MOMENT_DATETIME, instant + (zone ? zone->offset : 0), zone}, out);
}

static int first_field(MomentKind kind)
{
    return kind == MOMENT_TIME ? FIELD_HOUR : FIELD_YEAR;
}

static int end_field(MomentKind kind)
{
    return kind == MOMENT_DATE ? FIELD_HOUR : FIELD_COUNT;
}

static int field_of(Instant wall, int field)
{
    struct tm parts = instant_fields(wall);
    const int fields[FIELD_COUNT] = {parts.tm_year + 1900,
                                     parts.tm_mon + 1,
                                     parts.tm_mday,
                                     parts.tm_hour,
                                     parts.tm_min,
                                     parts.tm_sec,
                                     (int)(since_midnight(wall) % SECOND)};
    return fields[field];
}

bool moment_replace(Jinja *jinja, Moment base, const Value *fields, Value *out)
{
    int numbers[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) {
        int64_t number = field_of(base.wall, i);
        if (i >= first_field(base.kind) && i < end_field(base.kind) &&
            !value_need_int(jinja, value_or(*fields++, value_int(number)), fields_known[i].name, &number)) {
            return false;
        }
        if (number < fields_known[i].least || number > fields_known[i].greatest) {
            return jinja_fail(jinja, "%s must be in %d..%d", fields_known[i].name, fields_known[i].least,
                              fields_known[i].greatest);
        }
        numbers[i] = (int)number;
    }
    base.wall = instant_of(numbers[FIELD_YEAR], numbers[FIELD_MONTH], numbers[FIELD_DAY], numbers[FIELD_HOUR],
                           numbers[FIELD_MINUTE], numbers[FIELD_SECOND]) +
                numbers[FIELD_MICROSECOND];
    if (field_of(base.wall, FIELD_DAY) != numbers[FIELD_DAY]) {
        return jinja_fail(jinja, "day is out of range for month");
    }
    return (base.kind == MOMENT_DATE || optional_time_zone(jinja, *fields, &base.zone)) &&
           moment_checked(jinja, base, out);
}

/* ---- Hooks ---- */

static bool attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    const Moment *moment = data;
    for (int i = first_field(moment->kind); i < end_field(moment->kind); i++) {
        *out = text_equal(name, fields_known[i].name) ? value_int(field_of(moment->wall, i)) : *out;
    }
    if (moment->kind != MOMENT_DATE && text_equal(name, "tzinfo")) {
        *out = time_zone_value(jinja->arena, moment->zone);
    }
    return true;
}

static bool print(Jinja *jinja, void *data, Text *out)
{
    return moment_add_iso(jinja, data, " ", "auto", out);
}

static bool repr(Jinja *jinja, void *data, Text *out)
{
    return moment_add_repr(jinja, data, out);
}

static bool format(Jinja *jinja, void *data, const char *spec, Text *out)
{
    return moment_add_formatted(jinja, data, spec, out);
}

static bool equal(Jinja *jinja, void *data, Value other, bool *out)
{
    (void)jinja;
    const Moment *a = data;
    const Moment *b = moment_of(other);
    *out = b && a->kind == b->kind && !a->zone == !b->zone && moment_instant(a) == moment_instant(b);
    return true;
}

static bool order(Jinja *jinja, void *data, Value other, Value *out)
{
    const Moment *a = data;
    const Moment *b = moment_of(other);
    if (!b || a->kind != b->kind) {
        return true;
    }
    *out = value_int(moment_instant(a) - moment_instant(b));
    return !a->zone == !b->zone ||
           jinja_fail(jinja, "can't compare or subtract offset-naive and offset-aware datetimes");
}

static bool arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out)
{
    const Moment *moment = moment_of(left);
    int64_t duration;
    if (!moment) {
        return operation != ARITHMETIC_ADD || arithmetic(jinja, operation, right, left, out);
    }
    if (moment->kind == MOMENT_TIME || (operation != ARITHMETIC_ADD && operation != ARITHMETIC_SUBTRACT)) {
        return true;
    }
    if (timedelta_of(right, &duration)) {
        Moment moved = *moment;
        duration -= moment->kind == MOMENT_DATE ? since_midnight(duration) : 0;
        moved.wall += operation == ARITHMETIC_ADD ? duration : -duration;
        return moment_checked(jinja, moved, out);
    }
    bool ok = operation == ARITHMETIC_ADD || order(jinja, (void *)moment, right, out);
    *out = out->kind == VALUE_INT ? value_timedelta(jinja->arena, out->integer) : *out;
    return ok;
}

/* ---- Methods ---- */

static bool replace(Jinja *jinja, const Call *call, Value *out)
{
    return moment_replace(jinja, *(const Moment *)call->data, call->args, out);
}

static bool iso_format(Jinja *jinja, const Call *call, Value *out)
{
    const Moment *moment = call->data;
    bool has_separator = moment->kind == MOMENT_DATETIME;
    const char *separator = "T";
    const char *timespec = "auto";
    Text text = {.arena = jinja->arena};
    return (!has_separator || optional_string(jinja, call->args[0], "sep", &separator)) &&
           optional_string(jinja, call->args[has_separator], "timespec", &timespec) &&
           moment_add_iso(jinja, moment, separator, timespec, &text) && value_of_text(jinja, &text, out);
}

/* Without an argument it is ctime(). */
static bool format_time(Jinja *jinja, const Call *call, Value *out)
{
    const char *pattern;
    Text text = {.arena = jinja->arena};
    return value_need_string(jinja, value_or(call->args[0], value_string("%c")), "the format", &pattern) &&
           moment_add_formatted(jinja, call->data, pattern, &text) && value_of_text(jinja, &text, out);
}

/* The variant is Monday's number. */
static bool weekday(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    *out = value_int((instant_fields(((const Moment *)call->data)->wall).tm_wday + 6) % 7 + call->variant);
    return true;
}

static bool ordinal(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    *out = value_int((((const Moment *)call->data)->wall - instant_of(1, 1, 0, 0, 0, 0)) / DAY);
    return true;
}

static bool week_date_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    static const char *const names[] = {"year", "week", "weekday"};
    (void)jinja;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *out = text_equal(name, names[i]) ? ((const Values *)data)->items[i] : *out;
    }
    return true;
}

static bool week_date_iterate(Jinja *jinja, void *data, Values *out)
{
    (void)jinja;
    *out = *(const Values *)data;
    return true;
}

static bool week_date_repr(Jinja *jinja, void *data, Text *out)
{
    (void)jinja;
    const Value *parts = ((const Values *)data)->items;
    text_addf(out, "datetime.IsoCalendarDate(year=%d, week=%d, weekday=%d)", (int)parts[0].integer,
              (int)parts[1].integer, (int)parts[2].integer);
    return true;
}

static bool week_date_equal(Jinja *jinja, void *data, Value other, bool *out)
{
    return value_equal(jinja, other, (Value){.kind = VALUE_TUPLE, .list = data}, out);
}

static bool iso_calendar(Jinja *jinja, const Call *call, Value *out)
{
    static const ObjectType type = {.name = "IsoCalendarDate",
                                    .attribute = week_date_attribute,
                                    .iterate = week_date_iterate,
                                    .repr = week_date_repr,
                                    .equal = week_date_equal};
    Instant wall = ((const Moment *)call->data)->wall;
    int day = (instant_fields(wall).tm_wday + 6) % 7 + 1;
    struct tm thursday = instant_fields(wall + (4 - day) * DAY);
    Value parts[] = {value_int(thursday.tm_year + 1900), value_int(thursday.tm_yday / 7 + 1), value_int(day)};
    *out = value_object(jinja->arena, &type, value_sequence(jinja->arena, VALUE_TUPLE, parts, COUNT_OF(parts)).list);
    return true;
}

/* The variant is the kind of the part. */
static bool part(Jinja *jinja, const Call *call, Value *out)
{
    const Moment *moment = call->data;
    const TimeZone *zone = text_equal(call->name, "timetz") ? moment->zone : NULL;
    *out = moment_value(jinja->arena, (Moment){(MomentKind)call->variant, moment->wall, zone});
    return true;
}

static bool timestamp(Jinja *jinja, const Call *call, Value *out)
{
    return value_arithmetic(jinja, ARITHMETIC_DIVIDE, value_int(moment_instant(call->data)), value_int(SECOND), out);
}

static bool as_time_zone(Jinja *jinja, const Call *call, Value *out)
{
    const TimeZone *zone = NULL;
    return optional_time_zone(jinja, call->args[0], &zone) &&
           moment_in_zone(jinja, moment_instant(call->data), zone ? zone : time_zone_fixed(jinja->arena, 0), out);
}

/* utcoffset(), or with the variant tzname(). */
static bool describe_zone(Jinja *jinja, const Call *call, Value *out)
{
    const TimeZone *zone = ((const Moment *)call->data)->zone;
    if (zone) {
        *out = call->variant ? value_string(zone->abbreviation) : value_timedelta(jinja->arena, zone->offset);
    }
    return true;
}

/* clang-format off */
#define CALENDAR_METHODS \
    {"ctime", "", format_time, 0}, \
    {"weekday", "", weekday, 0}, \
    {"isoweekday", "", weekday, 1}, \
    {"isocalendar", "", iso_calendar, 0}, \
    {"toordinal", "", ordinal, 0}, \
    {"timetuple", "", native_unsupported, 0}
#define CLOCK_METHODS \
    {"utcoffset", "", describe_zone, false}, \
    {"tzname", "", describe_zone, true}, \
    {"fold", "", native_unsupported, 0}, \
    {"dst", "", native_unsupported, 0}
/* clang-format on */

static const Native date_methods[] = {
    {"strftime", "format", format_time, 0},
    {"isoformat", "", iso_format, 0},
    {"replace", "year? month? day?", replace, 0},
    CALENDAR_METHODS,
    {0},
};

static const Native time_methods[] = {
    {"strftime", "format", format_time, 0},
    {"isoformat", "timespec?", iso_format, 0},
    {"replace", "hour? minute? second? microsecond? tzinfo?", replace, 0},
    CLOCK_METHODS,
    {0},
};

static const Native datetime_methods[] = {
    {"strftime", "format", format_time, 0},
    {"isoformat", "sep? timespec?", iso_format, 0},
    {"replace", "year? month? day? hour? minute? second? microsecond? tzinfo?", replace, 0},
    {"date", "", part, MOMENT_DATE},
    {"time", "", part, MOMENT_TIME},
    {"timetz", "", part, MOMENT_TIME},
    {"timestamp", "", timestamp, 0},
    {"astimezone", "tz?", as_time_zone, 0},
    {"utctimetuple", "", native_unsupported, 0},
    CALENDAR_METHODS,
    CLOCK_METHODS,
    {0},
};

#define MOMENT_HOOKS                                                                                        \
    .attribute = attribute, .print = print, .repr = repr, .format = format, .equal = equal, .order = order, \
    .arithmetic = arithmetic
static const ObjectType moment_types[3] = {
    [MOMENT_DATE] = {.name = "date", .methods = date_methods, MOMENT_HOOKS},
    [MOMENT_TIME] = {.name = "time", .methods = time_methods, MOMENT_HOOKS},
    [MOMENT_DATETIME] = {.name = "datetime", .methods = datetime_methods, MOMENT_HOOKS},
};

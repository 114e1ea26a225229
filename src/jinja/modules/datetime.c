/* The classes of modules.datetime. Each variant here is a MomentKind. */
#include "jinja/modules/moment.h"

#include <math.h>
#include <string.h>

static bool construct(Jinja *jinja, const Call *call, Value *out)
{
    return moment_replace(jinja, (Moment){.kind = (MomentKind)call->variant}, call->args, out);
}

static bool at_instant(Jinja *jinja, const Call *call, Instant instant, Value zone_given, Value *out)
{
    const TimeZone *zone = NULL;
    if (call->variant == MOMENT_DATE) {
        return moment_checked(jinja, (Moment){MOMENT_DATE, instant, NULL}, out);
    }
    return optional_time_zone(jinja, zone_given, &zone) && moment_in_zone(jinja, instant, zone, out);
}

static bool now(Jinja *jinja, const Call *call, Value *out)
{
    return at_instant(jinja, call, jinja->host.now, call->args[0], out);
}

static bool from_timestamp(Jinja *jinja, const Call *call, Value *out)
{
    double seconds;
    if (!value_need_real(jinja, call->args[0], "the timestamp", &seconds)) {
        return false;
    }
    return fabs(seconds) < 1e12 ? at_instant(jinja, call, llrintl((long double)seconds * SECOND), call->args[1], out)
                                : jinja_fail(jinja, "the timestamp is out of range");
}

static bool from_ordinal(Jinja *jinja, const Call *call, Value *out)
{
    int64_t day;
    if (!value_need_int(jinja, call->args[0], "the ordinal", &day)) {
        return false;
    }
    day = day < 0 || day > INT32_MAX / 100 ? 0 : day;
    return at_instant(jinja, call, instant_of(1, 1, (int)day, 0, 0, 0), (Value){0}, out);
}

static bool from_iso_calendar(Jinja *jinja, const Call *call, Value *out)
{
    int64_t parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!value_need_int(jinja, call->args[i], "each part of a week date", &parts[i])) {
            return false;
        }
    }
    if (parts[0] >= 1 && parts[0] <= 9999 && parts[1] >= 1 && parts[1] <= 53 && parts[2] >= 1 && parts[2] <= 7) {
        Instant in_week = instant_of((int)parts[0], 1, 4, 0, 0, 0) + (parts[1] - 1) * 7 * DAY;
        Instant monday = in_week - (instant_fields(in_week).tm_wday + 6) % 7 * DAY;
        if (instant_fields(monday + 3 * DAY).tm_year + 1900 == parts[0]) {
            return at_instant(jinja, call, monday + (parts[2] - 1) * DAY, (Value){0}, out);
        }
    }
    return jinja_fail(jinja, "there is no such week date");
}

/* instant_read also takes 2025/3/1, which Python refuses. */
static bool has_iso_date(const char *text)
{
    size_t length = strspn(text, "0123456789-");
    return length == strlen("2025-03-01") || (length == strlen("20250301") && !memchr(text, '-', length));
}

static bool from_iso_format(Jinja *jinja, const Call *call, Value *out)
{
    const char *text;
    if (!value_need_string(jinja, call->args[0], "the argument of fromisoformat()", &text)) {
        return false;
    }
    const char *dated = call->variant == MOMENT_TIME ? arena_printf(jinja->arena, "1970-01-01T%s", text) : text;
    WrittenTime written;
    Error ignored;
    if (!has_iso_date(dated) || !instant_read(dated, &written, &ignored) ||
        (call->variant == MOMENT_DATE && written.has_time)) {
        return jinja_fail(jinja, "invalid or unsupported isoformat string: '%s'", text);
    }
    const TimeZone *zone = written.has_offset ? time_zone_fixed(jinja->arena, written.offset) : NULL;
    return moment_checked(jinja, (Moment){(MomentKind)call->variant, written.wall, zone}, out);
}

static bool parse(Jinja *jinja, const Call *call, Value *out)
{
    const char *text;
    const char *format;
    return value_need_string(jinja, call->args[0], "the first argument of strptime()", &text) &&
           value_need_string(jinja, call->args[1], "the format", &format) && moment_parse(jinja, text, format, out);
}

static bool combine(Jinja *jinja, const Call *call, Value *out)
{
    const Moment *date = moment_of(call->args[0]);
    const Moment *time = moment_of(call->args[1]);
    if (!date || date->kind == MOMENT_TIME || !time || time->kind != MOMENT_TIME) {
        return jinja_fail(jinja, "combine() needs a date and a time");
    }
    Moment combined = {MOMENT_DATETIME, date->wall - since_midnight(date->wall) + time->wall, time->zone};
    return optional_time_zone(jinja, call->args[2], &combined.zone) && moment_checked(jinja, combined, out);
}

static const Native constructors[] = {
    [MOMENT_DATE] = {"date", "year month day", construct, MOMENT_DATE},
    [MOMENT_TIME] = {"time", "hour? minute? second? microsecond? tzinfo?", construct, MOMENT_TIME},
    [MOMENT_DATETIME] = {"datetime", "year month day hour? minute? second? microsecond? tzinfo?", construct,
                         MOMENT_DATETIME},
};

static const Native date_functions[] = {
    {"today", "", now, MOMENT_DATE},
    {"fromtimestamp", "timestamp", from_timestamp, MOMENT_DATE},
    {"fromordinal", "ordinal", from_ordinal, MOMENT_DATE},
    {"fromisoformat", "date_string", from_iso_format, MOMENT_DATE},
    {"fromisocalendar", "year week day", from_iso_calendar, MOMENT_DATE},
    {0},
};

static const Native time_functions[] = {{"fromisoformat", "time_string", from_iso_format, MOMENT_TIME}, {0}};

static const Native datetime_functions[] = {
    {"now", "tz?", now, MOMENT_DATETIME},
    {"utcnow", "", now, MOMENT_DATETIME},
    {"today", "", now, MOMENT_DATETIME},
    {"fromtimestamp", "timestamp tz?", from_timestamp, MOMENT_DATETIME},
    {"utcfromtimestamp", "timestamp", from_timestamp, MOMENT_DATETIME},
    {"fromordinal", "ordinal", from_ordinal, MOMENT_DATETIME},
    {"fromisoformat", "date_string", from_iso_format, MOMENT_DATETIME},
    {"fromisocalendar", "year week day", from_iso_calendar, MOMENT_DATETIME},
    {"strptime", "date_string format", parse, MOMENT_DATETIME},
    {"combine", "date time tzinfo?", combine, MOMENT_DATETIME},
    {0},
};

static bool call_class(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    return native_call(jinja, data, (Value){0}, NULL, arguments, out);
}

/* datetime.strftime(moment, format) is moment.strftime(format). */
static bool call_unbound(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    Values given = arguments->positional;
    if (given.count == 0 || !moment_of(given.items[0])) {
        return jinja_fail(jinja, "%s() needs a date, time or datetime as its first argument", (const char *)data);
    }
    Value method;
    CallArguments rest = {{given.items + 1, given.count - 1, given.count - 1}, arguments->keywords};
    return value_attribute(jinja, given.items[0], data, &method) && value_call(jinja, method, &rest, out);
}

static bool class_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    static const ObjectType unbound_type = {.name = "method", .call = call_unbound};
    Moment least = {.kind = (MomentKind)((const Native *)data)->variant, .wall = instant_of(1, 1, 1, 0, 0, 0)};
    Value instance = moment_value(jinja->arena, least);
    const Native *method = native_find(instance.object->type->methods, name);
    if (method) {
        *out = value_object(jinja->arena, &unbound_type, (void *)method->name);
    } else if (text_equal(name, "min")) {
        *out = instance;
    } else if (text_equal(name, "resolution")) {
        *out = value_timedelta(jinja->arena, least.kind == MOMENT_DATE ? DAY : 1);
    } else if (text_equal(name, "max")) {
        *out = moment_value(jinja->arena, (Moment){least.kind, instant_of(10000, 1, 1, 0, 0, 0) - 1, NULL});
    }
    return true;
}

Value module_datetime(Arena *arena)
{
    static const ObjectType classes[] = {
        [MOMENT_DATE] = {.name = "type", .methods = date_functions, .attribute = class_attribute, .call = call_class},
        [MOMENT_TIME] = {.name = "type", .methods = time_functions, .attribute = class_attribute, .call = call_class},
        [MOMENT_DATETIME] = {.name = "type",
                             .methods = datetime_functions,
                             .attribute = class_attribute,
                             .call = call_class},
    };
    static const Native bounds[] = {
        {"min", "", native_unsupported, 0},
        {"max", "", native_unsupported, 0},
        {"resolution", "", native_unsupported, 0},
        {0},
    };
    static const ObjectType timedelta_class = {.name = "type", .methods = bounds, .call = call_class};
    static const Native functions[] = {{"tzinfo", "* **", native_unsupported, 0}, {0}};
    Value module = module_of_functions(arena, functions);
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        dict_set(arena, module, constructors[i].name, value_object(arena, &classes[i], (void *)&constructors[i]));
    }
    dict_set(arena, module, "timedelta", value_object(arena, &timedelta_class, (void *)&timedelta_constructor));
    return module;
}

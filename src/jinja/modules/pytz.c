/* Time zones as pytz has them. */
#include "base/zone.h"
#include "jinja/modules/moment.h"

#include <stdlib.h>

enum {
    LOOKUP_STEPS = 200,  /* reading a zone's file is slow */
    SEARCH_STEPS = 50000 /* and so is searching for a name that is spelled in another case */
};

const TimeZone time_zone_utc = {.name = "UTC", .abbreviation = "UTC"};
static const ObjectType zone_type;

void text_add_offset(Text *text, int64_t offset, const char *separator)
{
    int seconds = (int)(llabs(offset) / SECOND);
    text_addf(text, "%c%02d%s%02d", offset < 0 ? '-' : '+', seconds / 3600, separator, seconds / 60 % 60);
    if (seconds % 60 != 0) {
        text_addf(text, "%s%02d", separator, seconds % 60);
    }
}

static const TimeZone *time_zone_new(Arena *arena, TimeZone zone)
{
    TimeZone *copy = ARENA_NEW(arena, TimeZone);
    *copy = zone;
    return copy;
}

const TimeZone *time_zone_fixed(Arena *arena, int64_t offset)
{
    Text name = {.arena = arena};
    text_add(&name, "UTC");
    if (offset != 0) {
        text_add_offset(&name, offset, ":");
    }
    return time_zone_new(arena, (TimeZone){.offset = offset, .abbreviation = text_string(&name)});
}

const TimeZone *time_zone_at(Arena *arena, const TimeZone *zone, Instant instant)
{
    if (!zone->name || zone == &time_zone_utc) {
        return zone;
    }
    ZoneReading reading = zone_reading(zone->name, instant);
    return time_zone_new(arena, (TimeZone){.name = zone->name,
                                           .offset = floor_divide(reading.offset + MINUTE / 2, MINUTE) * MINUTE,
                                           .abbreviation = arena_strdup(arena, reading.abbreviation),
                                           .summer = reading.summer});
}

Value time_zone_value(Arena *arena, const TimeZone *zone)
{
    return zone ? value_object(arena, &zone_type, (void *)zone) : value_none();
}

bool optional_time_zone(Jinja *jinja, Value value, const TimeZone **out)
{
    if (value.kind == VALUE_ABSENT) {
        return true;
    }
    *out = value_data(value, &zone_type);
    return *out ? jinja_spend(jinja, LOOKUP_STEPS)
                : value.kind == VALUE_NONE ||
                      (value_need_defined(jinja, value) &&
                       jinja_fail(jinja, "a time zone must come from modules.pytz, and not be a %s",
                                  value_type_name(value)));
}

static bool need_datetime(Jinja *jinja, const Call *call, bool aware, Moment *out)
{
    const Moment *moment = moment_of(call->args[0]);
    if (!moment || moment->kind != MOMENT_DATETIME || (moment->zone != NULL) != aware) {
        return jinja_fail(jinja, "%s() needs a datetime %s a time zone", call->name, aware ? "with" : "without");
    }
    *out = *moment;
    return jinja_spend(jinja, (size_t)4 * LOOKUP_STEPS);
}

/* Where the clocks skip or repeat the time, `is_dst` chooses, and None refuses. */
static bool zone_on_wall(Jinja *jinja, const TimeZone *zone, Instant wall, Value is_dst, const TimeZone **out)
{
    const TimeZone *before = time_zone_at(jinja->arena, zone, wall - DAY);
    const TimeZone *after = time_zone_at(jinja->arena, zone, wall + DAY);
    bool fits_before = time_zone_at(jinja->arena, zone, wall - before->offset)->offset == before->offset;
    bool fits_after = time_zone_at(jinja->arena, zone, wall - after->offset)->offset == after->offset;
    if (before->offset == after->offset || fits_before != fits_after) {
        *out = fits_before ? before : after;
        return true;
    }
    *out = value_truth(is_dst) == fits_before ? before : after;
    return is_dst.kind != VALUE_NONE || jinja_fail(jinja, "%s %s in %s", instant_plain(jinja->arena, wall),
                                                   fits_before ? "is ambiguous" : "does not exist", zone->name);
}

static bool localize(Jinja *jinja, const Call *call, Value *out)
{
    Moment moment = {0};
    return need_datetime(jinja, call, false, &moment) &&
           zone_on_wall(jinja, call->data, moment.wall, call->args[1], &moment.zone) &&
           moment_checked(jinja, moment, out);
}

static bool normalize(Jinja *jinja, const Call *call, Value *out)
{
    Moment moment = {0};
    return need_datetime(jinja, call, true, &moment) && moment_in_zone(jinja, moment_instant(&moment), call->data, out);
}

/* utcoffset(dt), or with the variant tzname(dt). */
static bool describe(Jinja *jinja, const Call *call, Value *out)
{
    const TimeZone *zone = call->data;
    Moment moment = {0};
    if (zone->name && zone != &time_zone_utc &&
        !(need_datetime(jinja, call, false, &moment) &&
          zone_on_wall(jinja, zone, moment.wall, value_or(call->args[1], value_none()), &zone))) {
        return false;
    }
    *out = call->variant ? value_string(zone->abbreviation) : value_timedelta(jinja->arena, zone->offset);
    return true;
}

static bool attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    (void)jinja;
    *out = text_equal(name, "zone") ? value_string(((const TimeZone *)data)->name) : (Value){0};
    return true;
}

static bool print(Jinja *jinja, void *data, Text *out)
{
    (void)jinja;
    const TimeZone *zone = data;
    if (zone->abbreviation) {
        text_add(out, zone->name ? zone->name : zone->abbreviation);
    } else {
        text_addf(out, "pytz.FixedOffset(%d)", (int)(zone->offset / MINUTE));
    }
    return true;
}

static bool repr(Jinja *jinja, void *data, Text *out)
{
    const TimeZone *zone = data;
    Value offset = value_timedelta(jinja->arena, zone->offset);
    const char *text;
    if (zone == &time_zone_utc || !zone->abbreviation) {
        return zone->name ? text_add_copies(jinja, out, "<UTC>", 1) : print(jinja, data, out);
    }
    if (!(zone->name ? value_text : value_repr)(jinja, offset, &text)) {
        return false;
    }
    if (zone->name) {
        text_addf(out, "<DstTzInfo '%s' %s%s%s %s>", zone->name, zone->abbreviation, zone->offset < 0 ? "" : "+", text,
                  zone->summer ? "DST" : "STD");
    } else {
        text_addf(out, zone->offset ? "datetime.timezone(%s)" : "datetime.timezone.utc", text);
    }
    return true;
}

static bool equal(Jinja *jinja, void *data, Value other, bool *out)
{
    (void)jinja;
    const TimeZone *a = data;
    const TimeZone *b = value_data(other, &zone_type);
    *out = b && a->offset == b->offset && text_equal(a->name, b->name) && text_equal(a->abbreviation, b->abbreviation);
    return true;
}

static const Native zone_methods[] = {
    {"localize", "dt is_dst?", localize, 0},
    {"normalize", "dt is_dst?", normalize, 0},
    {"utcoffset", "dt is_dst?", describe, false},
    {"tzname", "dt is_dst?", describe, true},
    {"dst", "* **", native_unsupported, 0},
    {"fromutc", "* **", native_unsupported, 0},
    {0},
};
static const ObjectType zone_type = {
    .name = "tzinfo", .methods = zone_methods, .attribute = attribute, .print = print, .repr = repr, .equal = equal};

static bool find_zone(Jinja *jinja, const Call *call, Value *out)
{
    const char *given;
    if (!value_need_string(jinja, call->args[0], "the name of a time zone", &given)) {
        return false;
    }
    if (text_equal_folded(given, "UTC")) {
        *out = time_zone_value(jinja->arena, &time_zone_utc);
        return true;
    }
    TimeZone zone = {.name = zone_find(jinja->arena, given)};
    if (!zone.name) {
        return jinja_fail(jinja, "unknown time zone '%s'", given);
    }
    /* pytz starts a zone at its oldest offset, local mean time, which shows when it is passed as tzinfo=. */
    *out = time_zone_value(jinja->arena, time_zone_at(jinja->arena, &zone, instant_of(1, 1, 2, 0, 0, 0)));
    return jinja_spend(jinja, text_equal(zone.name, given) ? LOOKUP_STEPS : SEARCH_STEPS);
}

static bool fixed_offset(Jinja *jinja, const Call *call, Value *out)
{
    int64_t minutes;
    if (!value_need_int(jinja, call->args[0], "the offset", &minutes)) {
        return false;
    }
    if (minutes <= -DAY / MINUTE || minutes >= DAY / MINUTE) {
        return jinja_fail(jinja, "the offset must be less than a day");
    }
    TimeZone zone = {.offset = minutes * MINUTE};
    *out = time_zone_value(jinja->arena, minutes ? time_zone_new(jinja->arena, zone) : &time_zone_utc);
    return true;
}

static bool refuse_list(Jinja *jinja, void *data, Values *out)
{
    (void)out;
    return jinja_fail(jinja, "pytz.%s is not supported by batchproof", (const char *)data);
}

Value module_pytz(Arena *arena)
{
    static const Native functions[] = {
        {"timezone", "zone", find_zone, 0},
        {"FixedOffset", "offset", fixed_offset, 0},
        {"country_timezones", "* **", native_unsupported, 0},
        {"country_names", "* **", native_unsupported, 0},
        {0},
    };
    static const ObjectType unsupported_list = {.name = "list of time zones", .iterate = refuse_list};
    static const char *const lists[] = {"all_timezones", "all_timezones_set", "common_timezones",
                                        "common_timezones_set"};
    Value module = module_of_functions(arena, functions);
    dict_set(arena, module, "utc", time_zone_value(arena, &time_zone_utc));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        dict_set(arena, module, lists[i], value_object(arena, &unsupported_list, (void *)lists[i]));
    }
    return module;
}

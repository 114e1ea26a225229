/* Python's date, time, datetime, timedelta and tzinfo. */
#ifndef JINJA_MOMENT_H
#define JINJA_MOMENT_H

#include "jinja/modules/modules.h"

/* As in pytz, a tzinfo has one offset. Only `localize`, `normalize` and `astimezone` look another up by the name. */
typedef struct {
    const char *name; /* in tzdata; NULL for a fixed offset */
    int64_t offset;
    const char *abbreviation; /* may be NULL */
    bool summer;
} TimeZone;

typedef enum {
    MOMENT_DATE,
    MOMENT_TIME, /* on 1970-01-01 */
    MOMENT_DATETIME
} MomentKind;

typedef struct {
    MomentKind kind;
    Instant wall;
    const TimeZone *zone; /* NULL where it is naive */
} Moment;

/* ---- moment.c ---- */

Value moment_value(Arena *arena, Moment moment);
/* Fails outside the years 1 to 9999. */
MUST_CHECK bool moment_checked(Jinja *jinja, Moment moment, Value *out);
/* NULL for any other value. */
const Moment *moment_of(Value value);
/* A naive one is taken as UTC. */
Instant moment_instant(const Moment *moment);
/* The datetime at an instant, naive in UTC where `zone` is NULL. */
MUST_CHECK bool moment_in_zone(Jinja *jinja, Instant instant, const TimeZone *zone, Value *out);
/* `fields` are the arguments of the constructor of base's kind; those that are ABSENT come from `base`. */
MUST_CHECK bool moment_replace(Jinja *jinja, Moment base, const Value *fields, Value *out);
int64_t since_midnight(Instant wall);

/* ---- moment_text.c ---- */

/* `timespec` as for isoformat. */
MUST_CHECK bool moment_add_iso(Jinja *jinja, const Moment *moment, const char *separator, const char *timespec,
                               Text *out);
MUST_CHECK bool moment_add_formatted(Jinja *jinja, const Moment *moment, const char *format, Text *out);
MUST_CHECK bool moment_add_repr(Jinja *jinja, const Moment *moment, Text *out);
/* Python's strptime. */
MUST_CHECK bool moment_parse(Jinja *jinja, const char *text, const char *format, Value *out);

/* ---- timedelta.c ---- */

extern const Native timedelta_constructor;
bool timedelta_of(Value value, int64_t *out);

/* ---- pytz.c ---- */

extern const TimeZone time_zone_utc;
/* Python's datetime.timezone. */
NEVER_NULL const TimeZone *time_zone_fixed(Arena *arena, int64_t offset);
NEVER_NULL const TimeZone *time_zone_at(Arena *arena, const TimeZone *zone, Instant instant);
/* NULL gives None. */
Value time_zone_value(Arena *arena, const TimeZone *zone);
/* None gives NULL, and ABSENT leaves *out as it is. */
MUST_CHECK bool optional_time_zone(Jinja *jinja, Value value, const TimeZone **out);
/* +05:30, with seconds where it has any. */
void text_add_offset(Text *text, int64_t offset, const char *separator);

#endif

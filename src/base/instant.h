/* Points in time, calendar periods and durations, all in UTC. */
#ifndef BASE_INSTANT_H
#define BASE_INSTANT_H

#include "base/error.h"

#include <time.h>

/* Microseconds since 1970-01-01 00:00 UTC; a duration has the same unit. */
typedef int64_t Instant;
typedef LIST(Instant) Instants;

#define SECOND INT64_C(1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* A time that was not given. */
#define NO_INSTANT INT64_MIN

/* Half-open: start <= t < end. */
typedef struct {
    Instant start;
    Instant end;
} Window;
typedef LIST(Window) Windows;

bool window_equal(Window a, Window b);

typedef enum {
    PERIOD_HOUR,
    PERIOD_DAY,
    PERIOD_MONTH,
    PERIOD_YEAR
} Period;

/* A time as it was written. */
typedef struct {
    Instant wall;   /* the clock reading, as if in UTC */
    int64_t offset; /* microseconds east of UTC; 0 unless has_offset */
    bool has_time;
    bool has_offset;
} WrittenTime;

/* Reads ISO 8601 with the year first: 2025-03-01, 2025/3/1 or 20250301; then perhaps a time after T or a space; then
 * perhaps Z, UTC or an offset. Day-first and month-first dates are ambiguous, and refused. */
MUST_CHECK bool instant_read(const char *text, WrittenTime *out, Error *err);
/* The same as an instant: UTC unless the text has an offset. */
MUST_CHECK bool instant_parse(const char *text, Instant *out, Error *err);
Instant instant_now(void);
/* Fields out of range carry over, as in timegm. Months count from 1. */
Instant instant_of(int year, int month, int day, int hour, int minute, int second);
struct tm instant_fields(Instant instant);
/* Sorts them in place, the earliest first. */
Instants instants_sorted(Instants instants);
/* Rounds towards the past, also before 1970. */
int64_t floor_divide(int64_t dividend, int64_t divisor);

NEVER_NULL const char *instant_iso(Arena *arena, Instant instant);   /* 2025-03-01T06:00:00Z */
NEVER_NULL const char *instant_plain(Arena *arena, Instant instant); /* 2025-03-01 06:00:00, with any fraction */
NEVER_NULL const char *instant_date(Arena *arena, Instant instant);  /* 2025-03-01 */
/* The date alone at midnight, else as instant_plain: how dbt's `begin` and --event-time-start are written. */
NEVER_NULL const char *instant_brief(Arena *arena, Instant instant);
NEVER_NULL const char *offset_text(Arena *arena, int64_t offset); /* +05:30 */

MUST_CHECK bool period_parse(const char *name, Period *out);
NEVER_NULL const char *period_name(Period period);
/* The fixed length that the period is counted in: an hour, or else a day. */
int64_t period_unit(Period period);
/* Consecutive periods have consecutive numbers. */
int64_t period_number(Period period, Instant instant);
Instant period_start(Period period, int64_t number);
/* The start of the period `count` periods after the one that holds `instant`; 0 rounds down. */
Instant period_shift(Period period, Instant instant, int64_t count);

/* A positive whole number and a unit: 90m, 6h, 14d, 2w, or spelled out as in "3 days". */
MUST_CHECK bool duration_parse(const char *text, int64_t *out, Error *err);
/* The same for a span that may be 0, have a fraction or be in ms: 1.5s, 250ms. It is cut to microseconds. */
MUST_CHECK bool duration_parse_fine(const char *text, int64_t *out);
/* "90 minutes", "0.25 seconds": all of it, in one unit. */
NEVER_NULL const char *duration_text_exact(Arena *arena, int64_t duration);
/* "3 days", "1 day 6 hours", "45 minutes": the two largest units. */
NEVER_NULL const char *duration_text(Arena *arena, int64_t duration);

#endif

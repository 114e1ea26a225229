/* What --period counts by. It is no Period, since dbt has no batches of a week. */
#ifndef CHECKS_VOLUME_INTERVAL_H
#define CHECKS_VOLUME_INTERVAL_H

#include "base/instant.h"

typedef enum {
    INTERVAL_HOUR,
    INTERVAL_DAY,
    INTERVAL_WEEK, /* from Monday */
    INTERVAL_MONTH
} Interval;

MUST_CHECK bool interval_parse(const char *name, Interval *out);
NEVER_NULL const char *interval_name(Interval interval);
/* Consecutive ones have consecutive numbers. */
int64_t interval_number(Interval interval, Instant wall);
Instant interval_start(Interval interval, int64_t number);
/* 2025-03-06 11:00, 2025-03-06 or 2025-03. A week goes by its Monday. */
NEVER_NULL const char *interval_label(Arena *arena, Interval interval, int64_t number);

/* The number of the day that lies as far from its month's start, or end, some months later. It stays in that month. */
int64_t day_months_later(int64_t day, int64_t months, bool from_end);

#endif

#include "checks/volume/interval.h"

#include "base/text.h"

static const struct {
    const char *name;
    int64_t length; /* 0 where it varies */
    Instant origin;
    int label_length;
} INTERVALS[] = {
    [INTERVAL_HOUR] = {.name = "hour", .length = HOUR, .label_length = 16},
    [INTERVAL_DAY] = {.name = "day", .length = DAY, .label_length = 10},
    /* 1970 began on a Thursday. */
    [INTERVAL_WEEK] = {.name = "week", .length = 7 * DAY, .origin = -3 * DAY, .label_length = 10},
    [INTERVAL_MONTH] = {.name = "month", .label_length = 7},
};

bool interval_parse(const char *name, Interval *out)
{
    for (size_t i = 0; i < COUNT_OF(INTERVALS); i++) {
        if (text_equal(name, INTERVALS[i].name)) {
            *out = (Interval)i;
            return true;
        }
    }
    return false;
}

const char *interval_name(Interval interval)
{
    return INTERVALS[interval].name;
}

int64_t interval_number(Interval interval, Instant wall)
{
    return interval == INTERVAL_MONTH ? period_number(PERIOD_MONTH, wall)
                                      : floor_divide(wall - INTERVALS[interval].origin, INTERVALS[interval].length);
}

Instant interval_start(Interval interval, int64_t number)
{
    return interval == INTERVAL_MONTH ? period_start(PERIOD_MONTH, number)
                                      : INTERVALS[interval].origin + number * INTERVALS[interval].length;
}

const char *interval_label(Arena *arena, Interval interval, int64_t number)
{
    return arena_printf(arena, "%.*s", INTERVALS[interval].label_length,
                        instant_plain(arena, interval_start(interval, number)));
}

int64_t day_months_later(int64_t day, int64_t months, bool from_end)
{
    int64_t month = period_number(PERIOD_MONTH, day * DAY);
    int64_t first = period_start(PERIOD_MONTH, month + months) / DAY;
    int64_t end = period_start(PERIOD_MONTH, month + months + 1) / DAY;
    int64_t later = day + (from_end ? end : first) - period_start(PERIOD_MONTH, month + from_end) / DAY;
    return later < first ? first : later >= end ? end - 1 : later;
}

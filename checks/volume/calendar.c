#include "checks/volume/calendar.h"

#include "base/zone.h"
#include "checks/volume/band.h"

enum {
    DEFAULT_PERIODS = 30,
    PERIOD_LIMIT = 10000 /* to judge */
};

int64_t calendar_offset(const VolumeOptions *options, Instant instant)
{
    return options->zone ? zone_offset(options->zone, instant) : 0;
}

static Instant from_local(const VolumeOptions *options, Instant wall)
{
    return options->zone ? zone_instant(options->zone, wall) : wall;
}

/* Hours are counted in UTC, so that a change of clocks leaves none empty or doubled. */
static int64_t hour_phase(const VolumeOptions *options)
{
    return calendar_offset(options, options->now) % HOUR;
}

static int64_t position_of(const VolumeOptions *options, Instant instant)
{
    int64_t shift = options->period == INTERVAL_HOUR ? hour_phase(options) : calendar_offset(options, instant);
    return interval_number(options->period, instant + shift);
}

static bool refuse_no_period(Arena *arena, const VolumeOptions *options, Error *err)
{
    error_set(err, ERROR_INPUT, "no complete %s lies between --from %s and %s", interval_name(options->period),
              instant_brief(arena, options->from), instant_iso(arena, options->now - options->delay));
    return options->delay ? error_hint(err, "Give an earlier --from, or a shorter --delay.")
                          : error_hint(err, "The unfinished period is not judged. Give an earlier --from, or a later "
                                            "--at.");
}

bool volume_calendar(Arena *arena, const VolumeOptions *options, Calendar *out, Error *err)
{
    Interval period = options->period;
    int64_t end = position_of(options, options->now - options->delay);
    int64_t first =
        options->from == NO_INSTANT ? end - DEFAULT_PERIODS : position_of(options, from_local(options, options->from));
    if (first >= end) {
        return refuse_no_period(arena, options, err);
    }
    if (end - first > PERIOD_LIMIT) {
        error_set(err, ERROR_INPUT, "--from asks for %s, and the limit is %s",
                  text_count(arena, end - first, interval_name(period)), text_number(arena, PERIOD_LIMIT));
        return error_hint(err, "Give a later --from, or a longer --period.");
    }
    int64_t oldest = first - band_full_history(period);
    *out = (Calendar){.count = (size_t)(end - oldest),
                      .first = (size_t)(first - oldest),
                      .oldest = oldest,
                      .hour_phase = hour_phase(options)};
    out->starts = ARENA_ARRAY(arena, Instant, out->count + 1);
    out->numbers = ARENA_ARRAY(arena, int64_t, out->count + 1);
    for (size_t i = 0; i <= out->count; i++) {
        int64_t position = oldest + (int64_t)i;
        Instant start = interval_start(period, position);
        bool hourly = period == INTERVAL_HOUR;
        out->starts[i] = hourly ? start - out->hour_phase : from_local(options, start);
        out->numbers[i] =
            hourly ? interval_number(period, out->starts[i] + calendar_offset(options, out->starts[i])) : position;
    }
    return true;
}

#include "base/windows.h"

#include "base/text.h"

#include <string.h>

enum {
    MOST_NAMED = 3
};

bool window_overlaps(Window a, Window b)
{
    return a.start < b.end && b.start < a.end;
}

bool window_covers(Window outer, Window inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

Window window_in_periods(Period period, Window window)
{
    return window_equal(window, ALL_TIME)
               ? window
               : (Window){period_shift(period, window.start, 0), period_shift(period, window.end - 1, 1)};
}

void windows_add(Arena *arena, Windows *windows, Window window)
{
    if (window.start >= window.end) {
        return;
    }
    size_t first = 0;
    while (first < windows->count && windows->items[first].end < window.start) {
        first++;
    }
    size_t end = first;
    for (; end < windows->count && windows->items[end].start <= window.end; end++) {
        window.start = windows->items[end].start < window.start ? windows->items[end].start : window.start;
        window.end = windows->items[end].end > window.end ? windows->items[end].end : window.end;
    }
    size_t later = windows->count - end;
    LIST_PUSH(arena, windows, window); /* for the room */
    memmove(windows->items + first + 1, windows->items + end, later * sizeof(Window));
    windows->items[first] = window;
    windows->count = first + 1 + later;
}

void windows_add_all(Arena *arena, Windows *windows, Windows more)
{
    for (size_t i = 0; i < more.count; i++) {
        windows_add(arena, windows, more.items[i]);
    }
}

bool windows_cover(Windows windows, Window window)
{
    for (size_t i = 0; i < windows.count; i++) {
        if (window_covers(windows.items[i], window)) {
            return true;
        }
    }
    return false;
}

bool windows_overlap(Windows windows, Window window)
{
    for (size_t i = 0; i < windows.count; i++) {
        if (window_overlaps(windows.items[i], window)) {
            return true;
        }
    }
    return false;
}

const char *period_text(Arena *arena, Period period, Instant start)
{
    return period == PERIOD_HOUR ? arena_strndup(arena, instant_plain(arena, start), strlen("2025-03-04 06:00"))
                                 : instant_date(arena, start);
}

const char *windows_text(Arena *arena, Windows windows, Period period)
{
    size_t named = windows.count > MOST_NAMED + 1 ? MOST_NAMED : windows.count;
    Text text = {.arena = arena};
    for (size_t i = 0; i < named; i++) {
        const char *first = period_text(arena, period, windows.items[i].start);
        const char *last = period_text(arena, period, windows.items[i].end - period_unit(period));
        text_addf(&text, "%s%s", !i ? "" : i + 1 == windows.count ? " and " : ", ", first);
        if (!text_equal(first, last)) {
            text_addf(&text, " to %s", last);
        }
    }
    if (named < windows.count) {
        text_addf(&text, " and %zu more stretches", windows.count - named);
    }
    return text_string(&text);
}

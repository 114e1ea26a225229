/* Sets of times, as windows that are in order and apart. */
#ifndef BASE_WINDOWS_H
#define BASE_WINDOWS_H

#include "base/instant.h"

/* Every time there is. */
#define ALL_TIME ((Window){INT64_MIN, INT64_MAX})

bool window_overlaps(Window a, Window b);
bool window_covers(Window outer, Window inner);
/* The whole periods that it touches. */
Window window_in_periods(Period period, Window window);

/* Joins it with those that it touches. An empty one adds nothing. */
void windows_add(Arena *arena, Windows *windows, Window window);
void windows_add_all(Arena *arena, Windows *windows, Windows more);
bool windows_overlap(Windows windows, Window window);
bool windows_cover(Windows windows, Window window);
/* "2025-03-04 to 2025-03-06 and 2025-03-09", by the first and last period of each; of many, the first few. */
NEVER_NULL const char *windows_text(Arena *arena, Windows windows, Period period);
/* "2025-03-04", or for an hour "2025-03-04 06:00". */
NEVER_NULL const char *period_text(Arena *arena, Period period, Instant start);

#endif

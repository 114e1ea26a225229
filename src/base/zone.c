#include "base/zone.h"

#include "base/file.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define ZONE_DIRECTORY "/usr/share/zoneinfo"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

const char *zone_find(Arena *arena, const char *name)
{
    const char *path = file_join(arena, ZONE_DIRECTORY, name);
    bool plain = name[0] >= 'A' && name[0] <= 'Z' && text_equal(name, text_replace(arena, name, ".", ""));
    if (plain && file_exists(path) && !file_is_directory(path)) {
        return name;
    }
    Strings files = file_list(arena, ZONE_DIRECTORY);
    for (size_t i = 0; i < files.count; i++) {
        if (files.items[i][0] <= 'Z' && text_equal_folded(files.items[i], name)) {
            return files.items[i];
        }
    }
    return NULL;
}

Strings zone_names(Arena *arena)
{
    Strings names = {0};
    const char *table = "";
    Error missing;
    if (!file_read(arena, ZONE_DIRECTORY "/zone.tab", &table, &missing)) {
        return names;
    }
    Strings lines = strings_split(arena, table, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        Strings fields = strings_split(arena, lines.items[i], '\t');
        if (lines.items[i][0] != '#' && fields.count >= 3) {
            LIST_PUSH(arena, &names, fields.items[2]);
        }
    }
    strings_sort(names);
    return names;
}

/* Fills `offsets`, and returns the reading at the last instant. */
static ZoneReading read_zone(const char *zone, const Instant *instants, size_t count, int64_t *offsets)
{
    pthread_mutex_lock(&lock);
    char before[256];
    /* TZ is put back but never unset, which would move the environment under another thread's getenv. */
    const char *current = getenv("TZ");
    snprintf(before, sizeof(before), "%s", current ? current : ":/etc/localtime");
    setenv("TZ", zone, 1);
    tzset();
    struct tm fields = {0};
    for (size_t i = 0; i < count; i++) {
        time_t seconds = floor_divide(instants[i], SECOND);
        localtime_r(&seconds, &fields);
        offsets[i] = fields.tm_gmtoff * SECOND;
    }
    ZoneReading last = {.offset = fields.tm_gmtoff * SECOND, .summer = fields.tm_isdst > 0};
    snprintf(last.abbreviation, sizeof(last.abbreviation), "%s", fields.tm_zone ? fields.tm_zone : "");
    setenv("TZ", before, 1);
    tzset();
    pthread_mutex_unlock(&lock);
    return last;
}

void zone_offsets(const char *zone, const Instant *instants, size_t count, int64_t *offsets)
{
    read_zone(zone, instants, count, offsets);
}

ZoneReading zone_reading(const char *zone, Instant instant)
{
    return read_zone(zone, &instant, 1, &(int64_t){0});
}

int64_t zone_offset(const char *zone, Instant instant)
{
    int64_t offset = 0;
    zone_offsets(zone, &instant, 1, &offset);
    return offset;
}

Instant zone_instant(const char *zone, Instant wall)
{
    int64_t around[2];
    zone_offsets(zone, (Instant[]){wall - DAY, wall + DAY}, 2, around);
    bool changed = around[0] != around[1] && zone_offset(zone, wall - around[0]) != around[0] &&
                   zone_offset(zone, wall - around[1]) == around[1];
    return wall - around[changed];
}

#include "base/zone.h"

#include "base/file.h"
#include "base/tzif.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define SYSTEM_ZONES "/usr/share/zoneinfo"

enum {
    MOST_BYTES = 1 << 16 /* the largest zone has under 4,000 */
};

typedef struct {
    const char *name;
    const Tzif *tzif;
} LoadedZone;

/* Each file is read once, and kept for the whole process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena memory;
static LIST(LoadedZone) loaded;

/* The system's are kept up to date. The wheel brings its own for a container that has none. */
static const char *zone_directory(Arena *arena)
{
    const char *program = file_exists(SYSTEM_ZONES "/zone.tab") ? NULL : file_of_program(arena);
    if (!program) {
        return SYSTEM_ZONES;
    }
    int length = (int)(strrchr(program, '/') - program);
    const char *own = arena_printf(arena, "%.*s/../share/batchproof/zoneinfo", length, program);
    return file_is_directory(own) ? own : SYSTEM_ZONES;
}

static const Tzif *read_file(Arena *arena, const char *zone)
{
    Arena scratch = {0};
    FILE *file = fopen(file_join(&scratch, zone_directory(&scratch), zone), "rbe");
    const Tzif *tzif = NULL;
    if (file) {
        unsigned char *bytes = arena_alloc(&scratch, MOST_BYTES);
        tzif = tzif_parse(arena, bytes, fread(bytes, 1, MOST_BYTES, file));
        fclose(file);
    }
    arena_release(&scratch);
    return tzif;
}

/* NULL where there is no such zone. */
static const Tzif *load(const char *zone)
{
    pthread_mutex_lock(&lock);
    size_t at = 0;
    while (at < loaded.count && !text_equal(loaded.items[at].name, zone)) {
        at++;
    }
    if (at == loaded.count) {
        LIST_PUSH(&memory, &loaded, (LoadedZone){arena_strdup(&memory, zone), read_file(&memory, zone)});
    }
    const Tzif *tzif = loaded.items[at].tzif;
    pthread_mutex_unlock(&lock);
    return tzif;
}

const char *zone_find(Arena *arena, const char *name)
{
    bool plain = name[0] >= 'A' && name[0] <= 'Z' && text_equal(name, text_replace(arena, name, ".", ""));
    if (plain && load(name)) {
        return name;
    }
    Strings files = file_list(arena, zone_directory(arena));
    for (size_t i = 0; i < files.count; i++) {
        if (files.items[i][0] <= 'Z' && text_equal_folded(files.items[i], name) && load(files.items[i])) {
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
    if (!file_read(arena, file_join(arena, zone_directory(arena), "zone.tab"), &table, &missing)) {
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

ZoneReading zone_reading(const char *zone, Instant instant)
{
    const Tzif *tzif = load(zone);
    return tzif ? tzif_reading(tzif, instant) : (ZoneReading){.abbreviation = "UTC"};
}

void zone_offsets(const char *zone, const Instant *instants, size_t count, int64_t *offsets)
{
    const Tzif *tzif = load(zone);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = tzif ? tzif_reading(tzif, instants[i]).offset : 0;
    }
}

int64_t zone_offset(const char *zone, Instant instant)
{
    return zone_reading(zone, instant).offset;
}

Instant zone_instant(const char *zone, Instant wall)
{
    int64_t around[2];
    zone_offsets(zone, (Instant[]){wall - DAY, wall + DAY}, 2, around);
    bool changed = around[0] != around[1] && zone_offset(zone, wall - around[0]) != around[0] &&
                   zone_offset(zone, wall - around[1]) == around[1];
    return wall - around[changed];
}

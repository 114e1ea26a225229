#include "checks/volume/repair.h"

#include "dbt/batch.h"

#include <stdlib.h>

#define BACKFILL_FROM "backfill_from"
#define BACKFILL_TO "backfill_to"

void volume_set_backfill(Arena *arena, const VolumeOptions *options, Window window, Finding *finding)
{
    Window batches = {period_shift(options->batch_size, window.start, 0),
                      period_shift(options->batch_size, window.end - 1, 1)};
    facts_add(arena, &finding->facts, BACKFILL_FROM, datum_text(instant_iso(arena, batches.start)));
    facts_add(arena, &finding->facts, BACKFILL_TO, datum_text(instant_iso(arena, batches.end)));
    LIST_PUSH(arena, &finding->fix.commands, batch_backfill_command(arena, options->model, batches));
}

static bool read_time(const Finding *finding, const char *key, Instant *out)
{
    Error unreadable;
    for (size_t i = 0; i < finding->facts.count; i++) {
        if (text_equal(finding->facts.items[i].key, key)) {
            return instant_parse(finding->facts.items[i].value.text, out, &unreadable);
        }
    }
    return false;
}

static int by_start(const void *a, const void *b)
{
    Instant left = ((const Window *)a)->start;
    Instant right = ((const Window *)b)->start;
    return (left > right) - (left < right);
}

Windows volume_repair_windows(Arena *arena, const ModelReport *model)
{
    Windows holes = {0};
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        Window hole;
        if (!finding->accepted && read_time(finding, BACKFILL_FROM, &hole.start) &&
            read_time(finding, BACKFILL_TO, &hole.end)) {
            LIST_PUSH(arena, &holes, hole);
        }
    }
    if (holes.count) {
        qsort(holes.items, holes.count, sizeof(Window), by_start);
    }
    Windows merged = {0};
    for (size_t i = 0; i < holes.count; i++) {
        Window *last = merged.count ? &merged.items[merged.count - 1] : NULL;
        if (!last || holes.items[i].start > last->end) {
            LIST_PUSH(arena, &merged, holes.items[i]);
        } else if (holes.items[i].end > last->end) {
            last->end = holes.items[i].end;
        }
    }
    return merged;
}

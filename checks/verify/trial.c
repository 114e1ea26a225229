#include "checks/verify/trial.h"

static DayNumbers days_of(Arena *arena, Windows batches)
{
    DayNumbers days = {0};
    for (size_t i = 0; i < batches.count; i++) {
        for (int64_t day = floor_divide(batches.items[i].start, DAY); day * DAY < batches.items[i].end; day++) {
            if (!days.count || days.items[days.count - 1] != day) {
                LIST_PUSH(arena, &days, day);
            }
        }
    }
    return days;
}

/* A batch that replaces its window leaves just its own rows there. Any other write adds those that are missing, and a
 * merge adds a row once more only where it cannot match its key. */
static bool is_certain(const Examination *examination, Windows batches)
{
    const Subject *subject = examination->rebuild.subject;
    BatchWrite write = warehouse_batch(subject->production->request->warehouse, &subject->config);
    if (write != BATCH_MERGES && write != BATCH_REPLACES_PARTITIONS) {
        return true;
    }
    Windows known = {0};
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (windows_overlap(batches, lapse->window) && (lapse->kind != LAPSE_MISSING || lapse->beside_null_key)) {
            return false;
        }
        windows_add(subject->production->arena, &known, lapse->window);
    }
    bool keys_known = subject->period <= PERIOD_DAY && examination->plan.key.count &&
                      strings_equal(subject->key, subject->config.unique_key);
    for (size_t i = 0; keys_known && i < batches.count; i++) {
        keys_known = windows_cover(known, batches.items[i]);
    }
    return write != BATCH_MERGES || keys_known;
}

bool trial_backfill(const Examination *examination, Windows batches, Trial *out, Error *err)
{
    const Rebuild *rebuild = &examination->rebuild;
    Arena *arena = rebuild->subject->production->arena;
    DayNumbers days = days_of(arena, batches);
    bool plainly = false;
    Lapses found = {0};
    *out = (Trial){0};
    if (!rebuild_after_backfill(rebuild, batches, &out->table, &plainly, err) ||
        (!(plainly && is_certain(examination, batches)) &&
         !examination_of(examination, out->table, rebuild->is_local ? &days : NULL, &found, err))) {
        return false;
    }
    for (size_t i = 0; i < found.count; i++) {
        if (!rebuild->is_local || windows_overlap(batches, found.items[i].window)) {
            LIST_PUSH(arena, &out->lapses, found.items[i]);
        }
    }
    for (size_t i = 0; rebuild->is_local && i < examination->lapses.count; i++) {
        if (!windows_overlap(batches, examination->lapses.items[i].window)) {
            LIST_PUSH(arena, &out->lapses, examination->lapses.items[i]);
        }
    }
    return true;
}

#include "checks/volume/repair.h"

#include "base/windows.h"
#include "dbt/batch.h"

#define BACKFILL_FROM "backfill_from"
#define BACKFILL_TO "backfill_to"

void volume_set_backfill(Arena *arena, const VolumeOptions *options, Window window, Finding *finding)
{
    Window batches = window_in_periods(options->batch_size, window);
    facts_add(arena, &finding->facts, BACKFILL_FROM, datum_text(instant_iso(arena, batches.start)));
    facts_add(arena, &finding->facts, BACKFILL_TO, datum_text(instant_iso(arena, batches.end)));
    finding->fix.text = arena_printf(arena, "%s " BACKFILL_CAUTION, finding->fix.text);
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

Windows volume_repair_windows(Arena *arena, const ModelReport *model)
{
    Windows holes = {0};
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        Window hole;
        if (!finding->accepted && read_time(finding, BACKFILL_FROM, &hole.start) &&
            read_time(finding, BACKFILL_TO, &hole.end)) {
            windows_add(arena, &holes, hole);
        }
    }
    return holes;
}

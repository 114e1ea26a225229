#include "checks/verify/treatment/case.h"
#include "checks/verify/trial.h"
#include "dbt/batch.h"

enum {
    MOST_BACKFILLS = 4 /* for one model; dbt takes longer to start than to run a batch more */
};

static Window smallest_gap(const Case *at, Windows ranges)
{
    Window smallest = {0};
    for (size_t i = 1; i < ranges.count; i++) {
        Window gap = {ranges.items[i - 1].end, ranges.items[i].start};
        if (!case_holds_back(at, gap) &&
            (smallest.start == smallest.end || gap.end - gap.start < smallest.end - smallest.start)) {
            smallest = gap;
        }
    }
    return smallest;
}

/* Closes the gaps of one batch, and then the smallest; but none that holds rows to keep. */
static Windows fewer_ranges(const Case *at)
{
    Windows ranges = {0};
    for (size_t i = 0; i < at->wanted.count; i++) {
        LIST_PUSH(at->arena, &ranges, at->wanted.items[i]);
    }
    for (;;) {
        Window gap = smallest_gap(at, ranges);
        int64_t batches = batch_count(at->subject->period, gap);
        if (!batches || (batches > 1 && ranges.count <= MOST_BACKFILLS)) {
            return ranges;
        }
        windows_add(at->arena, &ranges, gap);
    }
}

static bool had_lapse(const Case *at, const Lapse *lapse)
{
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        if (window_equal(at->examination->lapses.items[i].window, lapse->window)) {
            return true;
        }
    }
    return false;
}

static bool try_backfill(const Case *at, Windows batches, Backfill *out, Error *err)
{
    Trial trial;
    if (!trial_backfill(at->examination, batches, &trial, err)) {
        return false;
    }
    /* More such rows than before are ones that the backfill has stranded. */
    int64_t stranded = case_rows_to_keep(at, trial.lapses) - case_rows_to_keep(at, at->examination->lapses);
    *out = (Backfill){batches, trial.table, .destroys = stranded < 0};
    out->unmended = out->surplus = stranded > 0 ? stranded : 0;
    for (size_t i = 0; i < trial.lapses.count; i++) {
        const Lapse *lapse = &trial.lapses.items[i];
        if (case_can_mend(at, lapse) && (windows_overlap(batches, lapse->window) || !had_lapse(at, lapse))) {
            out->unmended += lapse->rows;
            out->surplus += lapse->extra && lapse->kind != LAPSE_CHANGED ? lapse->rows : 0;
        }
    }
    return true;
}

/* From the batch before the first wrong one, or as far back as the rebuild had to go, to the present. */
static Windows through_to_present(const Case *at)
{
    const Rebuild *rebuild = &at->examination->rebuild;
    Instant first = period_shift(at->subject->period, at->wanted.items[0].start, at->subject->carries_forward ? 0 : -1);
    Instant begin = period_shift(at->subject->period, at->subject->config.begin, 0);
    Windows batches = {0};
    windows_add(at->arena, &batches, (Window){first > begin ? first : begin, rebuild->batches.end});
    return batches;
}

void backfill_take(Case *at, const Backfill *outcome, const char *reason)
{
    at->out->batches = outcome->batches;
    case_take(at, TREATMENT_BACKFILL, outcome->table, reason);
}

bool backfill_choose(Case *at, Backfill *best, Error *err)
{
    const Rebuild *rebuild = &at->examination->rebuild;
    Windows onward = through_to_present(at);
    if (at->subject->carries_forward) {
        at->obstacle = "Each batch builds on the one before it, and a later one holds rows to keep.";
        if (!case_holds_back(at, onward.items[0])) {
            backfill_take(at, &(Backfill){.batches = onward},
                          " Each batch builds on the one before it, so all later ones run too.");
            windows_add(at->arena, &at->out->changes, onward.items[0]);
        }
        return true;
    }
    Windows from_begin = {(Window *)&rebuild->batches, rebuild->from_begin, 0};
    const Windows ways[] = {fewer_ranges(at), rebuild->is_local ? (Windows){0} : onward, from_begin};
    RowTally wrong = case_to_mend(at, ALL_TIME);
    int64_t least = wrong.missing + wrong.extra + 2 * wrong.changed;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Backfill outcome = {.destroys = true};
        if (ways[i].count && !try_backfill(at, ways[i], &outcome, err)) {
            return false;
        }
        if (!outcome.destroys && !outcome.unmended) {
            backfill_take(at, &outcome,
                          i ? " Its batches write rows of other batches, so the later ones run too." : "");
            return true;
        }
        if (!outcome.destroys && outcome.unmended < least) {
            *best = outcome;
            least = outcome.unmended;
        }
        if (!i) {
            at->obstacle = outcome.surplus && !case_backfill_deletes(at)
                               ? arena_printf(at->arena, "On %s a batch is a merge, which removes no row.",
                                              at->request->warehouse->title)
                               : "Running its batches again would not make it right.";
        }
    }
    return true;
}

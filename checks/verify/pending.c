#include "checks/verify/pending.h"

#include "checks/verify/trial.h"
#include "dbt/batch.h"

Window pending_window(const Subject *subject)
{
    return subject_sets_full_refresh(subject, true) ? ALL_TIME
           : subject->config.microbatch             ? batch_span(&subject->config, subject->next_run, false)
                                                    : (Window){0};
}

/* Which lapse a row that is left after the run most likely belongs to. A filter takes the newest rows first. */
static int likeness(const Lapse *lapse, const Lapse *left)
{
    if (lapse->extra != left->extra || !window_equal(lapse->window, left->window)) {
        return 0;
    }
    return 1 + 2 * (lapse->kind == left->kind) + !lapse->at_end;
}

/* Of each lapse, only as many rows stay open as the run leaves. `left` keeps the rows that are newly wrong. */
static void keep_what_is_left(Arena *arena, Lapses *lapses, Lapses left)
{
    int64_t *kept = ARENA_ARRAY(arena, int64_t, lapses->count);
    for (size_t i = 0; i < left.count; i++) {
        for (int rank = 4; rank > 0; rank--) {
            for (size_t k = 0; k < lapses->count; k++) {
                int64_t room =
                    likeness(&lapses->items[k], &left.items[i]) == rank ? lapses->items[k].rows - kept[k] : 0;
                int64_t taken = room < left.items[i].rows ? room : left.items[i].rows;
                kept[k] += taken;
                left.items[i].rows -= taken;
            }
        }
    }
    Lapses split = {0};
    for (size_t i = 0; i < lapses->count; i++) {
        Lapse open = lapses->items[i];
        Lapse mended = open;
        open.rows = kept[i];
        mended.rows -= kept[i];
        mended.pending = true;
        if (open.rows) {
            LIST_PUSH(arena, &split, open);
        }
        if (mended.rows) {
            LIST_PUSH(arena, &split, mended);
        }
    }
    *lapses = split;
}

/* Of independent batches, only those from the first to the last that differs can mend anything. */
static Window differing_batches(const Examination *examination, Window next)
{
    Period period = examination->rebuild.subject->period;
    Window span = {0};
    for (size_t i = 0; i < examination->lapses.count; i++) {
        Window window = examination->lapses.items[i].window;
        if (window_covers(next, window)) {
            span = (Window){span.end ? span.start : period_shift(period, window.start, 0),
                            period_shift(period, window.start, 1)};
        }
    }
    return span;
}

bool pending_mark(Examination *examination, const char **after, Error *err)
{
    const Rebuild *rebuild = &examination->rebuild;
    const Subject *subject = rebuild->subject;
    Window next = pending_window(subject);
    bool batched = subject->config.microbatch;
    *after = NULL;
    if (!examination->lapses.count || rebuild->run_fails) {
        return true;
    }
    if (window_equal(next, ALL_TIME) || (batched && (subject->carries_forward || subject->hook_clears))) {
        for (size_t i = 0; i < examination->lapses.count; i++) {
            examination->lapses.items[i].pending = window_covers(next, examination->lapses.items[i].window);
        }
        return true;
    }
    Window batches = batched && rebuild->is_local ? differing_batches(examination, next) : next;
    /* A repair above also gives new stamps to rows that were right, which a filter may then select again. */
    const DayNumbers *days = rebuild->parents == &REAL_PARENTS ? examination_days(examination, true) : NULL;
    Trial run = {0};
    if (batched && batches.start == batches.end) {
        return true;
    }
    if (!(batched ? trial_backfill(examination, (Windows){&batches, 1, 0}, &run, err)
                  : rebuild_after_run(rebuild, &run.table, err) &&
                        examination_of(examination, run.table, days, &run.lapses, err))) {
        return error_wrap(err, "in the next run of %s", subject->vertex->label);
    }
    keep_what_is_left(subject->production->arena, &examination->lapses, run.lapses);
    for (size_t i = 0; i < run.lapses.count; i++) {
        examination->coming_copies += run.lapses.items[i].kind == LAPSE_COPY ? run.lapses.items[i].rows : 0;
    }
    *after = batched ? NULL : run.table;
    return true;
}

#include "checks/verify/pending.h"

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
    if (lapse->pending || lapse->extra != left->extra || !window_equal(lapse->window, left->window)) {
        return 0;
    }
    return 1 + 2 * (lapse->kind == left->kind) + !lapse->at_end;
}

/* Of each lapse, only as many rows stay open as the run leaves. */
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

/* A merge of the newest batches also replaces older rows that have their keys. */
static bool may_move_rows(const Examination *examination)
{
    bool arrives = false;
    bool leaves = false;
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        arrives |= lapse->kind == LAPSE_CHANGED && lapse->pending && !lapse->extra;
        leaves |= lapse->kind == LAPSE_CHANGED && !lapse->pending && lapse->extra;
    }
    return arrives && leaves &&
           examination->rebuild.subject->production->request->warehouse->batch_write == BATCH_MERGES;
}

bool pending_mark(Examination *examination, const char **after, Error *err)
{
    const Rebuild *rebuild = &examination->rebuild;
    const Subject *subject = rebuild->subject;
    Window next = pending_window(subject);
    bool any_open = false;
    *after = NULL;
    for (size_t i = 0; i < examination->lapses.count; i++) {
        Lapse *lapse = &examination->lapses.items[i];
        lapse->pending = lapse->window.start >= next.start && lapse->window.end <= next.end;
        any_open |= !lapse->pending;
    }
    if (!any_open || (subject->config.microbatch && !may_move_rows(examination))) {
        return true;
    }
    const char *table = NULL;
    bool plainly = false;
    Lapses left;
    if (!(subject->config.microbatch ? rebuild_after_backfill(rebuild, (Windows){&next, 1, 0}, &table, &plainly, err)
                                     : rebuild_after_run(rebuild, &table, err)) ||
        !examination_of(examination, table, examination_days(examination, true), &left, err)) {
        return error_wrap(err, "in the next run of %s", subject->vertex->label);
    }
    keep_what_is_left(subject->production->arena, &examination->lapses, left);
    *after = subject->config.microbatch ? NULL : table;
    return true;
}

#include "checks/verify/treatment/case.h"

bool case_complains_of(const Case *at, const Lapse *lapse)
{
    const Complaint *complaint = at->complaint;
    if (windows_overlap(complaint->asked, lapse->window)) {
        return !lapse->pending || complaint->wants_pending;
    }
    return complaint->changed.count && !windows_overlap(complaint->spared, lapse->window) &&
           (!lapse->pending || windows_overlap(complaint->changed, lapse->window));
}

/* Nobody was shown the days before those verified, so --drop-deleted says nothing of them. */
static bool case_must_keep(const Case *at, const Lapse *lapse)
{
    if (at->complaint->keeps_spared && lapse->kind == LAPSE_CHANGED &&
        windows_overlap(at->complaint->spared, lapse->window)) {
        return true;
    }
    bool timed = !window_equal(lapse->window, ALL_TIME);
    Window shown = subject_window(at->subject);
    Window examined = at->examination->rebuild.window;
    bool was_examined = !timed || window_covers(examined, lapse->window);
    if (was_examined ? at->complaint->holds_no_history : lapse->shrinks) {
        return !was_examined;
    }
    bool was_shown = !timed || window_covers(shown, lapse->window);
    return lapse->is_history && (!at->request->drops_deleted || lapse->expired || !was_shown);
}

int64_t case_rows_to_keep(const Case *at, Lapses lapses)
{
    int64_t rows = 0;
    for (size_t i = 0; i < lapses.count; i++) {
        rows += lapses.items[i].extra && case_must_keep(at, &lapses.items[i]) ? lapses.items[i].rows : 0;
    }
    return rows;
}

bool case_can_mend(const Case *at, const Lapse *lapse)
{
    return !case_must_keep(at, lapse) && lapse->kind != LAPSE_REPEATED;
}

bool case_backfill_deletes(const Case *at)
{
    return at->subject->config.microbatch &&
           warehouse_batch(at->request->warehouse, &at->subject->config) != BATCH_MERGES;
}

bool case_holds_back(const Case *at, Window window)
{
    return windows_overlap(at->kept, window);
}

/* A merge leaves a row that is gone, but beside new totals of its day it may count something twice. */
static bool backfill_harms(const Case *at, const Lapse *kept)
{
    const Subject *subject = at->subject;
    bool by_day = subject->time && strings_contain_folded(subject->key, subject->time->name);
    return subject->config.microbatch && (case_backfill_deletes(at) || subject->hook_clears ||
                                          kept->kind == LAPSE_CHANGED || (by_day && subject_has_amounts(subject)));
}

static void count(RowTally *tally, const Lapse *lapse)
{
    bool changed = lapse->kind == LAPSE_CHANGED;
    *(changed        ? &tally->changed
      : lapse->extra ? &tally->extra
                     : &tally->missing) += changed && lapse->extra ? 0 : lapse->rows;
}

static bool is_wanted(const Case *at, const Lapse *lapse)
{
    return case_complains_of(at, lapse) && case_can_mend(at, lapse) && !case_holds_back(at, lapse->window);
}

RowTally case_to_mend(const Case *at, Window window)
{
    RowTally rows = {0};
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (is_wanted(at, lapse) && window_overlaps(window, lapse->window)) {
            count(&rows, lapse);
        }
    }
    return rows;
}

void case_sort_lapses(Case *at)
{
    Lapses lapses = at->examination->lapses;
    at->kept_rows = case_rows_to_keep(at, lapses);
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        if (case_must_keep(at, lapse)) {
            windows_add(at->arena, &at->kept,
                        backfill_harms(at, lapse) ? window_in_periods(at->subject->period, lapse->window)
                                                  : (Window){0});
        }
    }
    for (size_t i = 0; i < lapses.count; i++) {
        if (is_wanted(at, &lapses.items[i])) {
            windows_add(at->arena, &at->wanted, window_in_periods(at->subject->period, lapses.items[i].window));
            at->out->open_rows +=
                lapses.items[i].pending || (lapses.items[i].kind == LAPSE_CHANGED && lapses.items[i].extra)
                    ? 0
                    : lapses.items[i].rows;
        }
    }
}

/* "lacks 3 rows and has 1 outdated row" */
static const char *describe(const Case *at, RowTally rows)
{
    Strings parts = {0};
    if (rows.missing) {
        strings_addf(at->arena, &parts, "lacks %s", text_count(at->arena, rows.missing, "row"));
    }
    if (rows.changed || (!rows.missing && !rows.extra)) {
        strings_addf(at->arena, &parts, "has %s",
                     rows.changed ? text_count(at->arena, rows.changed, "outdated row") : "outdated rows");
    }
    if (rows.extra) {
        strings_addf(at->arena, &parts, "has %s too many", text_count(at->arena, rows.extra, "row"));
    }
    return strings_join(at->arena, parts, " and ");
}

const char *case_what_is_wrong(const Case *at, Window window)
{
    if (!at->wanted.count) {
        return arena_printf(at->arena, "%s has other columns than its query.", at->name);
    }
    return arena_printf(at->arena, "%s %s%s.", at->name, describe(at, case_to_mend(at, window)),
                        at->complaint->changed.count ? ", once its parents are repaired" : "");
}

const char *case_consented_loss(const Case *at, Lapses lapses, Window window)
{
    int64_t rows = 0;
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        rows +=
            lapse->is_history && lapse->extra && !case_must_keep(at, lapse) && window_overlaps(window, lapse->window)
                ? lapse->rows
                : 0;
    }
    return rows && at->request->drops_deleted
               ? arena_printf(at->arena, " This destroys %s that its parents no longer hold, as --drop-deleted allows.",
                              text_count(at->arena, rows, "row"))
               : "";
}

/* The lapses that a backfill does away with. */
static Lapses overwritten(const Case *at)
{
    Lapses found = {0};
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (case_backfill_deletes(at) || lapse->kind == LAPSE_CHANGED) {
            LIST_PUSH(at->arena, &found, *lapse);
        }
    }
    return found;
}

/* A column may be ignored because it holds history. A full refresh also gives every row a new stamp or random id. */
static const char *also_rewritten(const Case *at, TreatmentKind kind)
{
    const Subject *subject = at->subject;
    Strings left_out =
        kind == TREATMENT_FULL_REFRESH ? at->examination->plan.options.ignored : subject->settings.comparison.ignored;
    Strings names = {0};
    for (size_t i = 0; kind != TREATMENT_RUN && i < subject->columns.count; i++) {
        if (strings_contain_folded(left_out, subject->columns.items[i].name)) {
            LIST_PUSH(at->arena, &names, subject->columns.items[i].name);
        }
    }
    return names.count ? arena_printf(at->arena, " It also writes new values to %s, which %s not compared.",
                                      strings_join(at->arena, names, ", "), names.count > 1 ? "were" : "was")
                       : "";
}

int64_t case_rows_overwritten(const Case *at, Lapses lapses, TreatmentKind kind, Window range)
{
    int64_t rows = 0;
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        bool is_reached = kind == TREATMENT_RUN ? lapse->pending : window_overlaps(range, lapse->window);
        bool is_left = kind == TREATMENT_BACKFILL && lapse->kind == LAPSE_GONE && !case_backfill_deletes(at);
        rows += lapse->extra && is_reached && !is_left ? lapse->rows : 0;
    }
    return rows;
}

void case_take(Case *at, TreatmentKind kind, const char *table, const char *reason)
{
    Treatment *out = at->out;
    out->kind = kind;
    out->table = table;
    for (size_t i = 0; i < (kind == TREATMENT_BACKFILL ? out->batches.count : 1); i++) {
        Window range = kind == TREATMENT_BACKFILL ? out->batches.items[i] : ALL_TIME;
        strings_addf(at->arena, &out->reasons, "%s%s%s%s", case_what_is_wrong(at, range), reason,
                     kind == TREATMENT_BACKFILL ? case_consented_loss(at, overwritten(at), range) : "",
                     also_rewritten(at, kind));
        LIST_PUSH(at->arena, &out->overwritten, case_rows_overwritten(at, at->examination->lapses, kind, range));
    }
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (kind == TREATMENT_RUN ? lapse->pending : windows_overlap(out->batches, lapse->window)) {
            windows_add(at->arena, &out->changes, lapse->window);
        }
    }
}

void case_explain_kept_rows(Case *at)
{
    RowTally held_back = {0};
    Windows times = {0};
    int64_t kept[2] = {0}; /* gone, and changed */
    const char *consent[2] = {"", ""};
    int64_t repeated = 0;
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (!case_complains_of(at, lapse) || lapse->pending) {
            continue;
        }
        if (case_must_keep(at, lapse)) {
            kept[lapse->kind == LAPSE_CHANGED] += lapse->extra ? lapse->rows : 0;
            if (!lapse->expired && !at->request->drops_deleted) {
                consent[lapse->kind == LAPSE_CHANGED] =
                    " If those that were deleted upstream are to go, add --drop-deleted.";
            }
        } else if (lapse->kind == LAPSE_REPEATED) {
            repeated += lapse->rows;
        } else if (case_holds_back(at, lapse->window)) {
            count(&held_back, lapse);
            windows_add(at->arena, &times, window_in_periods(at->subject->period, lapse->window));
        }
    }
    if (kept[0]) {
        strings_addf(at->arena, &at->out->left,
                     "%s has %s that its parents no longer hold. No step destroys such rows.%s", at->name,
                     text_count(at->arena, kept[0], "row"), consent[0]);
    }
    if (kept[1]) {
        strings_addf(at->arena, &at->out->left,
                     "%s has %s with values that its parents may have lost: a rebuild gives less, or lacks an input "
                     "for that time. No step overwrites such rows.%s",
                     at->name, text_count(at->arena, kept[1], "row"), consent[1]);
    }
    if (times.count) {
        strings_addf(at->arena, &at->out->left,
                     "%s %s in %s. Running that again %s rows that its parents no longer hold.", at->name,
                     describe(at, held_back), windows_text(at->arena, times, at->subject->period),
                     case_backfill_deletes(at) ? "would destroy" : "could overwrite, or count twice,");
    }
    if (repeated) {
        strings_addf(at->arena, &at->out->left,
                     "The query of %s repeats a unique_key in %s. No command fixes that; change the query.", at->name,
                     text_count(at->arena, repeated, "row"));
    }
}

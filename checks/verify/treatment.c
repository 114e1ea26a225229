#include "checks/verify/treatment.h"

#include "checks/verify/pending.h"
#include "dbt/batch.h"

enum {
    MOST_BACKFILLS = 4 /* for one model; dbt takes longer to start than to run a batch more */
};

typedef struct {
    Arena *arena;
    const Examination *examination;
    const Subject *subject;
    const VerifyRequest *request;
    const Complaint *complaint;
    const char *name;
    Treatment *out;

    Windows wanted; /* whole batches with rows to mend */
    Windows kept;   /* with rows that no step may destroy */
    int64_t kept_rows;
    const char *obstacle; /* why a backfill does not do */
} Case;

static Window batches_of(const Case *at, Window window)
{
    Period period = at->subject->period;
    return window_equal(window, ALL_TIME)
               ? window
               : (Window){period_shift(period, window.start, 0), period_shift(period, window.end - 1, 1)};
}

static bool is_complained_of(const Case *at, const Lapse *lapse)
{
    const Complaint *complaint = at->complaint;
    if (windows_overlap(complaint->asked, lapse->window)) {
        return !lapse->pending || complaint->wants_pending;
    }
    return complaint->changed.count && !windows_overlap(complaint->spared, lapse->window) &&
           (!lapse->pending || windows_overlap(complaint->changed, lapse->window));
}

static bool must_keep(const Case *at, const Lapse *lapse)
{
    Window verified = at->examination->rebuild.window;
    bool was_shown = lapse->window.start >= verified.start && lapse->window.end <= verified.end;
    return lapse->kind == LAPSE_GONE && (!at->request->drops_deleted || lapse->expired || !was_shown);
}

static bool can_be_mended(const Case *at, const Lapse *lapse)
{
    return !must_keep(at, lapse) && lapse->kind != LAPSE_REPEATED;
}

static bool backfill_deletes(const Case *at)
{
    return at->subject->config.microbatch && at->request->warehouse->batch_write != BATCH_MERGES;
}

static bool is_held_back(const Case *at, Window window)
{
    return backfill_deletes(at) && windows_overlap(at->kept, window);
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
    return is_complained_of(at, lapse) && can_be_mended(at, lapse) && !is_held_back(at, lapse->window);
}

static RowTally to_mend(const Case *at, Window window)
{
    RowTally rows = {0};
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (is_wanted(at, lapse) && windows_overlap((Windows){&window, 1, 0}, lapse->window)) {
            count(&rows, lapse);
        }
    }
    return rows;
}

static void sort_lapses(Case *at)
{
    Lapses lapses = at->examination->lapses;
    for (size_t i = 0; i < lapses.count; i++) {
        if (must_keep(at, &lapses.items[i])) {
            windows_add(at->arena, &at->kept, batches_of(at, lapses.items[i].window));
            at->kept_rows += lapses.items[i].rows;
        }
    }
    for (size_t i = 0; i < lapses.count; i++) {
        if (is_wanted(at, &lapses.items[i])) {
            windows_add(at->arena, &at->wanted, batches_of(at, lapses.items[i].window));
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

static const char *what_is_wrong(const Case *at, Window window)
{
    if (!at->wanted.count) {
        return arena_printf(at->arena, "%s lacks a column.", at->name);
    }
    return arena_printf(at->arena, "%s %s%s.", at->name, describe(at, to_mend(at, window)),
                        at->complaint->changed.count ? ", once its parents are repaired" : "");
}

static const char *consented_loss(const Case *at, Lapses lapses, Window window)
{
    int64_t rows = 0;
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        rows += lapse->kind == LAPSE_GONE && windows_overlap((Windows){&window, 1, 0}, lapse->window) ? lapse->rows : 0;
    }
    return rows
               ? arena_printf(at->arena, " This destroys %s that its parents no longer hold, as --drop-deleted allows.",
                              text_count(at->arena, rows, "row"))
               : "";
}

/* `reason` starts with a space, or is empty. */
static void take(Case *at, TreatmentKind kind, const char *table, const char *reason)
{
    Treatment *out = at->out;
    out->kind = kind;
    out->table = table;
    for (size_t i = 0; i < (kind == TREATMENT_BACKFILL ? out->batches.count : 1); i++) {
        Window range = kind == TREATMENT_BACKFILL ? out->batches.items[i] : ALL_TIME;
        bool deletes = kind == TREATMENT_BACKFILL && backfill_deletes(at);
        strings_addf(at->arena, &out->reasons, "%s%s%s", what_is_wrong(at, range), reason,
                     deletes ? consented_loss(at, at->examination->lapses, range) : "");
    }
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (kind == TREATMENT_RUN ? lapse->pending : windows_overlap(out->batches, lapse->window)) {
            windows_add(at->arena, &out->changes, lapse->window);
        }
    }
}

static Window smallest_gap(const Case *at, Windows ranges)
{
    Window smallest = {0};
    for (size_t i = 1; i < ranges.count; i++) {
        Window gap = {ranges.items[i - 1].end, ranges.items[i].start};
        if (!is_held_back(at, gap) &&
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

typedef struct {
    Windows batches;
    const char *table;
    int64_t unmended; /* rows that are then still wrong, or newly so */
    int64_t surplus;  /* of those, the ones that the table has too many */
    bool destroys;
} Outcome;

static bool had_lapse(const Case *at, const Lapse *lapse)
{
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        if (window_equal(at->examination->lapses.items[i].window, lapse->window)) {
            return true;
        }
    }
    return false;
}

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

/* A batch that replaces its window leaves just its own rows there. Any other write at least adds those that are
 * missing, and leaves one copy of each that it can match. */
static bool plain_backfill_mends(const Case *at, Windows batches, Lapses lapses)
{
    BatchWrite write = at->request->warehouse->batch_write;
    bool matches = write != BATCH_MERGES || (at->subject->period <= PERIOD_DAY && at->examination->plan.key.count &&
                                             strings_equal(at->subject->key, at->subject->config.unique_key));
    for (size_t i = 0; write == BATCH_MERGES && i < batches.count; i++) { /* nothing is known of the keys in a gap */
        matches &= batches.count == at->wanted.count && window_equal(batches.items[i], at->wanted.items[i]);
    }
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        bool adds = lapse->kind == LAPSE_MISSING && matches && !lapse->beside_null_key;
        if (must_keep(at, lapse) || (!adds && (write == BATCH_MERGES || write == BATCH_REPLACES_PARTITIONS))) {
            return false;
        }
    }
    return true;
}

static bool try_backfill(const Case *at, Windows batches, Outcome *out, Error *err)
{
    const Examination *examination = at->examination;
    Lapses known = {0};
    Lapses left;
    *out = (Outcome){.batches = batches};
    for (size_t i = 0; i < examination->lapses.count; i++) {
        if (!examination->rebuild.is_local || windows_overlap(batches, examination->lapses.items[i].window)) {
            LIST_PUSH(at->arena, &known, examination->lapses.items[i]);
        }
    }
    bool plainly = false;
    if (!rebuild_after_backfill(&examination->rebuild, batches, &out->table, &plainly, err)) {
        return false;
    }
    if (plainly && plain_backfill_mends(at, batches, known)) {
        return true;
    }
    DayNumbers days = days_of(at->arena, batches);
    if (!examination_of(examination, out->table, examination->rebuild.is_local ? &days : NULL, &left, err)) {
        return false;
    }
    int64_t lost = 0;
    for (size_t i = 0; i < known.count; i++) {
        lost += must_keep(at, &known.items[i]) ? known.items[i].rows : 0;
    }
    for (size_t i = 0; i < left.count; i++) {
        const Lapse *lapse = &left.items[i];
        if (examination->rebuild.is_local && !windows_overlap(batches, lapse->window)) {
            continue;
        }
        bool counts = windows_overlap(batches, lapse->window) || !had_lapse(at, lapse);
        lost -= must_keep(at, lapse) ? lapse->rows : 0;
        out->unmended += counts && can_be_mended(at, lapse) ? lapse->rows : 0;
        out->surplus +=
            counts && can_be_mended(at, lapse) && lapse->extra && lapse->kind != LAPSE_CHANGED ? lapse->rows : 0;
    }
    out->destroys = lost > 0;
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

static void take_backfill(Case *at, const Outcome *outcome, const char *reason)
{
    at->out->batches = outcome->batches;
    take(at, TREATMENT_BACKFILL, outcome->table, reason);
}

/* *best is what mends most, where none mends all; its table is NULL where none helps. */
static bool choose_backfill(Case *at, Outcome *best, Error *err)
{
    const Rebuild *rebuild = &at->examination->rebuild;
    Windows onward = through_to_present(at);
    if (at->subject->carries_forward) {
        at->obstacle = "Each batch builds on the one before it, and a later one holds rows to keep.";
        if (!is_held_back(at, onward.items[0])) {
            take_backfill(at, &(Outcome){.batches = onward},
                          " Each batch builds on the one before it, so all later ones run too.");
            windows_add(at->arena, &at->out->changes, onward.items[0]);
        }
        return true;
    }
    Windows from_begin = {(Window *)&rebuild->batches, rebuild->from_begin, 0};
    const Windows ways[] = {fewer_ranges(at), rebuild->is_local ? (Windows){0} : onward, from_begin};
    RowTally wrong = to_mend(at, ALL_TIME);
    int64_t least = wrong.missing + wrong.extra + 2 * wrong.changed;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Outcome outcome = {.destroys = true};
        if (ways[i].count && !try_backfill(at, ways[i], &outcome, err)) {
            return false;
        }
        if (!outcome.destroys && !outcome.unmended) {
            take_backfill(at, &outcome, i ? " Its batches reach into each other, so the later ones run too." : "");
            return true;
        }
        if (!outcome.destroys && outcome.unmended < least) {
            *best = outcome;
            least = outcome.unmended;
        }
        if (!i) {
            at->obstacle = outcome.surplus && !backfill_deletes(at)
                               ? arena_printf(at->arena, "On %s a batch is a merge, which removes no row.",
                                              at->request->warehouse->title)
                               : "Running its batches again would not make it right.";
        }
    }
    return true;
}

/* What a full refresh would do to all of the table. *refusal is why it may not, or NULL. */
static bool weigh_full_refresh(Case *at, Db *second, Examination *whole, const char **refusal, Error *err)
{
    const Subject *subject = at->subject;
    int64_t kept = at->kept_rows;
    int64_t repeated = 0;
    *whole = (Examination){.rebuild = {subject, at->examination->rebuild.parents, .window = ALL_TIME},
                           .ignores_where = true};
    *refusal = subject_sets_full_refresh(subject, false)
                   ? "Its config has full_refresh=false, so dbt refuses a full refresh."
               : subject->carries_forward ? "A full refresh would build each batch without those before it."
                                          : NULL;
    if (window_equal(at->examination->rebuild.window, ALL_TIME)) {
        *whole = *at->examination;
    } else if (!*refusal && !kept && !examination_run(whole, second, err)) {
        *refusal =
            arena_printf(at->arena, "What a full refresh would destroy is not known: %s.", error_text(at->arena, err));
        return error_is_refusal(err);
    }
    for (size_t i = 0; !at->kept_rows && i < whole->lapses.count; i++) {
        kept += must_keep(at, &whole->lapses.items[i]) ? whole->lapses.items[i].rows : 0;
        repeated += whole->lapses.items[i].kind == LAPSE_REPEATED ? whole->lapses.items[i].rows : 0;
    }
    if (kept) {
        *refusal = arena_printf(at->arena, "A full refresh would destroy %s%s that its parents no longer hold%s.",
                                at->kept_rows && subject->time ? "at least " : "", text_count(at->arena, kept, "row"),
                                at->kept_rows ? "" : ", outside the days that were verified");
    } else if (repeated) {
        *refusal = arena_printf(at->arena, "A full refresh would add %s whose unique_key it has already.",
                                text_count(at->arena, repeated, "row"));
    }
    return true;
}

static void take_full_refresh(Case *at, const Examination *whole)
{
    int64_t older = 0;
    for (size_t i = 0; i < whole->lapses.count; i++) {
        const Lapse *lapse = &whole->lapses.items[i];
        windows_add(at->arena, &at->out->changes, lapse->window);
        older += lapse->extra && lapse->window.end <= at->examination->rebuild.window.start ? lapse->rows : 0;
    }
    const char *also = older ? arena_printf(at->arena, " It also replaces %s from before the days that were verified.",
                                            text_count(at->arena, older, "outdated row"))
                             : "";
    take(at, TREATMENT_FULL_REFRESH, whole->rebuild.rows,
         arena_printf(at->arena, " %s%s%s", at->obstacle, also, consented_loss(at, whole->lapses, ALL_TIME)));
    if (at->subject->config.microbatch) {
        windows_add(at->arena, &at->out->batches, whole->rebuild.batches);
    }
}

static bool any_open(const Case *at)
{
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (!lapse->pending && is_complained_of(at, lapse) && can_be_mended(at, lapse)) {
            return true;
        }
    }
    return false;
}

static bool treat(Case *at, const char *after_run, Db *second, Error *err)
{
    const Subject *subject = at->subject;
    bool batched = subject->config.microbatch;
    Outcome partial = {0};
    at->obstacle = "It is not on microbatch, so it ignores --event-time-start, and its filter has passed these rows.";
    if (subject_sets_full_refresh(subject, true) || (!batched && !any_open(at) && !at->complaint->wants_columns)) {
        take(at, TREATMENT_RUN, after_run, " An ordinary run mends that.");
        return true;
    }
    if (at->complaint->wants_columns) {
        at->obstacle = "Only a full refresh fills a new column in every row.";
    }
    if (batched && at->wanted.count && !at->complaint->wants_columns && !choose_backfill(at, &partial, err)) {
        return false;
    }
    Examination whole;
    const char *refusal = NULL;
    if (at->out->kind || !weigh_full_refresh(at, second, &whole, &refusal, err)) {
        return at->out->kind != TREATMENT_NONE;
    }
    if (!refusal) {
        take_full_refresh(at, &whole);
        return true;
    }
    if (partial.table) {
        take_backfill(at, &partial, " This mends a part of that.");
    }
    const char *advice = batched || !subject->time ? "" : " To mend it without one, widen its filter for one run.";
    strings_addf(at->arena, &at->out->left, "%s %s %s%s", what_is_wrong(at, ALL_TIME), at->obstacle, refusal, advice);
    return true;
}

static void explain_kept_rows(Case *at)
{
    RowTally held_back = {0};
    Windows times = {0};
    int64_t kept = 0;
    int64_t deleted = 0;
    int64_t repeated = 0;
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (!is_complained_of(at, lapse) || lapse->pending) {
            continue;
        }
        if (must_keep(at, lapse)) {
            kept += lapse->rows;
            deleted += lapse->expired ? 0 : lapse->rows;
        } else if (lapse->kind == LAPSE_REPEATED) {
            repeated += lapse->rows;
        } else if (is_held_back(at, lapse->window)) {
            count(&held_back, lapse);
            windows_add(at->arena, &times, batches_of(at, lapse->window));
        }
    }
    const char *consent = deleted ? " If those that were deleted upstream are to go, add --drop-deleted." : "";
    if (kept) {
        strings_addf(at->arena, &at->out->left,
                     "%s has %s that its parents no longer hold. No step destroys such rows.%s", at->name,
                     text_count(at->arena, kept, "row"), consent);
    }
    if (times.count) {
        strings_addf(at->arena, &at->out->left,
                     "%s %s in %s. Running that again would destroy rows that its parents no longer hold.", at->name,
                     describe(at, held_back), windows_text(at->arena, times, at->subject->period));
    }
    if (repeated) {
        strings_addf(at->arena, &at->out->left,
                     "The query of %s repeats a unique_key in %s. No command mends that; change the query.", at->name,
                     text_count(at->arena, repeated, "row"));
    }
}

bool treatment_choose(const Examination *examination, const char *after_run, const Complaint *complaint, Db *second,
                      Treatment *out, Error *err)
{
    const Subject *subject = examination->rebuild.subject;
    const Production *production = subject->production;
    Case at = {production->arena,      examination, subject, production->request, complaint,
               subject->vertex->label, .out = out};
    *out = (Treatment){.period = subject->period, .keeps_to_batches = examination->rebuild.is_local};
    sort_lapses(&at);
    if (subject->unknown_hook && examination->lapses.count) {
        strings_addf(at.arena, &out->left, "A post-hook of %s changes its rows, so what is right for it is not known.",
                     at.name);
        return true;
    }
    if ((at.wanted.count || complaint->wants_columns) && !treat(&at, after_run, second, err)) {
        return false;
    }
    explain_kept_rows(&at);
    return true;
}

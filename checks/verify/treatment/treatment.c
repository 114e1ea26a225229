#include "checks/verify/treatment/case.h"

static bool any_open(const Case *at)
{
    for (size_t i = 0; i < at->examination->lapses.count; i++) {
        const Lapse *lapse = &at->examination->lapses.items[i];
        if (!lapse->pending && case_complains_of(at, lapse) && case_can_mend(at, lapse)) {
            return true;
        }
    }
    return false;
}

static bool treat(Case *at, const char *after_run, Db *second, Error *err)
{
    const Subject *subject = at->subject;
    bool batched = subject->config.microbatch;
    bool wants_columns = at->complaint->wants_columns || at->examination->rebuild.run_fails;
    Backfill partial = {0};
    at->obstacle = "It is not on microbatch, so it ignores --event-time-start, and its filter has passed these rows.";
    bool run_mends = !batched && !any_open(at) && !wants_columns;
    if (run_mends && at->examination->coming_copies) {
        at->obstacle = "An ordinary run would also add rows that it has already.";
    } else if (run_mends || subject_sets_full_refresh(subject, true)) {
        case_take(at, TREATMENT_RUN, after_run, " An ordinary run fixes that.");
        return true;
    }
    if (wants_columns) {
        at->obstacle = "A full refresh gives every row the query's columns.";
    }
    if (batched && at->wanted.count && !wants_columns && !backfill_choose(at, &partial, err)) {
        return false;
    }
    Examination whole;
    const char *refusal = NULL;
    if (at->out->kind || !full_refresh_weigh(at, second, &whole, &refusal, err)) {
        return at->out->kind != TREATMENT_NONE;
    }
    if (!refusal) {
        full_refresh_take(at, &whole);
        return true;
    }
    if (partial.table) {
        backfill_take(at, &partial, " This fixes a part of that.");
    }
    const char *advice = batched || !subject->time ? "" : " To fix it without one, widen its filter for one run.";
    strings_addf(at->arena, &at->out->left, "%s %s %s%s", case_what_is_wrong(at, ALL_TIME), at->obstacle, refusal,
                 wants_columns ? "" : advice);
    return true;
}

bool treatment_choose(const Examination *examination, const char *after_run, const Complaint *complaint, Db *second,
                      Treatment *out, Error *err)
{
    const Subject *subject = examination->rebuild.subject;
    const Production *production = subject->production;
    Case at = {production->arena,      examination, subject, production->request, complaint,
               subject->vertex->label, .out = out};
    *out = (Treatment){.period = subject->period, .keeps_to_batches = examination->rebuild.is_local};
    case_sort_lapses(&at);
    if (subject->unknown_hook && examination->lapses.count) {
        strings_addf(at.arena, &out->left,
                     "A post-hook of %s changes its rows, so batchproof cannot tell which rows it should have.",
                     at.name);
        return true;
    }
    if ((at.wanted.count || complaint->wants_columns) && !treat(&at, after_run, second, err)) {
        return false;
    }
    case_explain_kept_rows(&at);
    return true;
}

/* The late drill: first on an early batch, and then on any in which the old model does better. */
#include "checks/drills/lateness.h"
#include "checks/drills/remedy.h"
#include "checks/drills/sweep.h"

enum {
    FAR_BEYOND = 7 /* batches past both limits, where no gap in the rows or the runs accounts for what is kept */
};

static bool old_leads(void *context, int64_t batches)
{
    return sweep_old_leads(context, batches);
}

/* The old model loses some of these rows too, so they count for neither's limit. */
static void mention_rows_kept_in_part(Sweep *sweep, int64_t batches, Drilled *drilled)
{
    Drillee *drillee = sweep->drillee;
    int64_t most = sweep_most(sweep);
    int64_t until = search_limit(drillee->field, &(LimitSearch){old_leads, sweep, batches, most, batches});
    const char *lateness = survival_of_limit(drillee, until, false).text;
    Instant last = plan_last_run(&sweep->calm);
    Lookbacks lookbacks = lookbacks_reaching(drillee, period_shift(drillee->tested->period, last, -until), last);
    if (drilled->shortfall) {
        drilled->fix.text = drill_text(
            drillee, "%s In some batches the old model also keeps a part of the rows that are up to %s late%s%s.",
            drilled->fix.text, lateness, lookbacks.edits.count ? "; to keep those, set " : "",
            lookbacks.edits.count ? lookbacks.settings : "");
    } else if (until > batches + FAR_BEYOND && 2 * until > most) {
        drilled->old_still_reads = until;
    } else {
        drilled->caution = drill_text(drillee,
                                      "Late rows: in some batches the old model keeps a part of those that are %s%s "
                                      "late, and the rewrite loses them. That can happen where a window ends within a "
                                      "batch, or where max() did not move because there were no new rows or no runs.",
                                      until > batches ? "up to " : "", lateness);
        if (lookbacks.edits.count) {
            lookbacks_propose(drillee, lookbacks, false, drilled);
        } else {
            lateness_propose_wider_filter(drillee, until, drilled);
        }
    }
}

/* The lateness up to which one batch has settled the matter; NO_BOUND where no other can change the answer. */
static int64_t lateness_settled(const Drillee *drillee, const Drilled *first)
{
    Reach rewrite = drillee->microbatch.reach;
    Survival own = first->record.microbatch;
    if (first->record.not_drilled || first->old_still_reads || rewrite.otherwise_filtered) {
        return NO_BOUND;
    }
    if (first->shortfall) {
        return lateness_to_match(drillee, first->record.legacy);
    }
    /* A job that skips days survives less than its lookback in some batches. */
    bool has_bound = rewrite.lateness != NO_BOUND;
    return has_bound && !rewrite.follows_hour && rewrite.lateness > own.amount ? rewrite.lateness
           : own.kind == SURVIVAL_LIMIT                                        ? own.amount
                                                                               : rewrite.lateness;
}

/* Takes the outcome of a batch on which the old model does better than `drilled` says. False where there is none. */
static bool find_better_batch(Drillee *drillee, const Vertex *input, Instants runs, Drilled *drilled)
{
    int64_t settled = lateness_settled(drillee, drilled);
    /* No weekend adds a month to a window, and months of runs are dear. */
    if (settled == NO_BOUND || (drillee->tested->period > PERIOD_DAY && drillee->legacy.reach.lateness <= settled)) {
        return false;
    }
    Sweep sweep = sweep_open(drillee, input, runs, settled + 1);
    if (!sweep_old_leads(&sweep, settled + 1)) {
        return false;
    }
    int64_t batch = sweep_best_batch(&sweep, settled + 1);
    Drilled best = {0};
    if (batch != NO_BATCH) {
        best =
            lateness_find_limits(drillee, input, sweep.calm, victims_find_in_batch(drillee, input, sweep.runs, batch));
    }
    if (best.shortfall && best.record.legacy.amount > settled) {
        const char *start = instant_brief(drillee->field->arena, period_start(drillee->tested->period, batch));
        best.shortfall = drill_text(drillee, "%s This was measured on the batch of %s, where the old model does best.",
                                    best.shortfall, start);
        *drilled = best;
        return true;
    }
    mention_rows_kept_in_part(&sweep, settled + 1, drilled);
    return false;
}

/* A greater lateness takes runs that begin earlier, and those may hold a better batch still. */
static Drilled drill_with_runs(Drillee *drillee, const Vertex *input, Instants runs)
{
    Drilled drilled =
        lateness_find_limits(drillee, input, field_calm(drillee->field, runs), victims_find(drillee, input, runs));
    for (bool again = true; again;) {
        again = find_better_batch(drillee, input, runs, &drilled) && drilled.record.legacy.kind == SURVIVAL_LIMIT;
    }
    return drilled;
}

/* A filter reaches furthest early in the day, and a lookback as far at any hour. So the early runs are the worst for a
 * rewrite, unless it has a filter too. */
Drilled drill_late_input(Drillee *drillee, const Vertex *input)
{
    Field *field = drillee->field;
    reach_add_other_times(drillee->tested, drillee->legacy.version, &drillee->legacy.reach);
    Drilled early = drill_with_runs(drillee, input, field->runs);
    if (!field->schedules->any_hour || !drillee->microbatch.reach.follows_hour || early.shortfall ||
        early.record.not_drilled) {
        return early;
    }
    Drilled late = drill_with_runs(drillee, input, field_latest_runs(field));
    return late.shortfall || late.old_still_reads || (late.caution && !early.old_still_reads) ? late : early;
}

Drilled drill_late(Drillee *drillee)
{
    return victims_drill_each_input(drillee, drill_late_input);
}

/* After one run, the next comes N batches later. */
#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"
#include "dbt/batch.h"

typedef struct {
    Drillee *drillee;
    Instant start; /* the last run before the pause */
    const Contender *contender;
} Pause;

static Instant end_of(const Pause *pause, int64_t batches)
{
    Period period = pause->drillee->tested->period;
    return period_shift(period, pause->start, batches) + (pause->start - period_shift(period, pause->start, 0));
}

/* The longest that has ended by `time`. */
static int64_t batches_until(const Pause *pause, Instant time)
{
    Period period = pause->drillee->tested->period;
    int64_t batches = period_number(period, time) - period_number(period, pause->start);
    return batches - (end_of(pause, batches) > time);
}

static Plan calm_for(const Pause *pause, int64_t batches)
{
    const Field *field = pause->drillee->field;
    return field_calm(field, runs_through(field->runs, end_of(pause, batches)));
}

static Plan paused(const Pause *pause, int64_t batches)
{
    const Field *field = pause->drillee->field;
    Instant end = end_of(pause, batches);
    Instants all = runs_through(field->runs, end);
    Instants runs = {0};
    LIST_PUSH(field->arena, &runs, end);
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i] <= pause->start || all.items[i] > end) {
            LIST_PUSH(field->arena, &runs, all.items[i]);
        }
    }
    return field_calm(field, instants_sorted(runs));
}

static const char *trouble(const Pause *pause, int64_t batches)
{
    return drill_text(pause->drillee, "%s between runs", survival_of_limit(pause->drillee, batches, false).text);
}

static bool survives(void *context, int64_t batches)
{
    const Pause *pause = context;
    return !harm_rows(pause->drillee, pause->contender, calm_for(pause, batches), paused(pause, batches),
                      trouble(pause, batches));
}

/* SURVIVAL_UNKNOWN where no pause kept a row from it. */
static Survival find_limit(Pause *pause, const Contender *contender, int64_t usual, int64_t most)
{
    Drillee *drillee = pause->drillee;
    int64_t guess = contender->reach.pause;
    pause->contender = contender;
    int64_t limit = search_limit(drillee->field, &(LimitSearch){survives, pause, usual, most, guess});
    if (limit == most && !harm_has_rows_for(drillee, contender, calm_for(pause, most), pause->start)) {
        return (Survival){0};
    }
    /* The usual gap is no trouble to play, and a window that is shorter does not survive even that. */
    return survival_of_limit(drillee, limit == usual && guess < usual ? guess : limit, limit == most);
}

static void propose_fix(const Pause *pause, Drilled *drilled)
{
    Drillee *drillee = pause->drillee;
    Survival old = drilled->record.legacy;
    int64_t own = drilled->record.microbatch.amount;
    Plan calm = calm_for(pause, old.amount);
    Plan troubled = paused(pause, old.amount);
    /* Rows that come late anyway use up a part of the lookback, and days without rows add to it. */
    int64_t reach = drillee->microbatch.reach.pause;
    Instant oldest = end_of(pause, reach != NO_BOUND ? own - reach : 0);
    Lookbacks lookbacks = lookbacks_reaching(drillee, oldest, end_of(pause, old.amount));
    if (old.kind == SURVIVAL_LIMIT && lookbacks.edits.count) {
        lookbacks_propose(drillee, lookbacks,
                          lookbacks_mend(drillee, lookbacks, calm, troubled, trouble(pause, old.amount)), drilled);
        return;
    }
    oldest = oldest < pause->start ? oldest : pause->start;
    Plan backfilled =
        remedy_backfill(drillee, &drillee->microbatch, troubled, (Window){oldest, end_of(pause, old.amount)});
    if (plan_equal(&backfilled, &troubled)) {
        drilled->record.advice = "widen its filter";
        drilled->fix.text =
            "Let the rewrite's filter start from the newest row of its table, and not from the current time.";
        return;
    }
    drilled->record.advice = "backfill after a pause";
    const char *backfill = "backfill the pause with --event-time-start and --event-time-end. " BACKFILL_CAUTION;
    if (!own) {
        drilled->fix.text = drill_text(
            drillee, "Raise the lookback: it does not cover even the usual gap between runs. After any missed run, %s",
            backfill);
        return;
    }
    drilled->fix.text =
        drill_text(drillee, "After more than %s without a run, %s", drilled->record.microbatch.text, backfill);
    drilled->fix.verified =
        drillee->proves && !harm_rows(drillee, &drillee->microbatch, calm, backfilled,
                                      drill_text(drillee, "%s, and a backfill", trouble(pause, old.amount)));
}

Drilled drill_outage(Drillee *drillee)
{
    const Field *field = drillee->field;
    Instants runs = field->runs;
    Pause pause = {.drillee = drillee, .start = runs.items[field->busy_run]};
    int64_t most = batches_until(&pause, runs.items[runs.count - 1]);
    int64_t usual = field->busy_run + 1 < runs.count ? batches_until(&pause, runs.items[field->busy_run + 1]) : most;
    if (most <= usual) {
        return not_drilled(drillee, "the runs are too few to leave one out");
    }
    Survival microbatch = find_limit(&pause, &drillee->microbatch, usual, most);
    Survival legacy = find_limit(&pause, &drillee->legacy, usual, most);
    if (!microbatch.kind || !legacy.kind) {
        return not_drilled(drillee, "no row reaches both tables during the pause");
    }
    Drilled drilled = drilled_limits(drillee, "A pause between runs", legacy, microbatch);
    facts_add(field->arena, &drilled.record.facts, "after_run", datum_text(instant_iso(field->arena, pause.start)));
    if (drilled.shortfall) {
        propose_fix(&pause, &drilled);
    }
    return drilled;
}

/* Some rows of a batch arrive as the Nth batch after it begins: the one whose runs need lookback=N to read them. */
#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"
#include "checks/drills/sweep.h"
#include "checks/drills/victims.h"

enum {
    FAR_BEYOND = 7 /* batches past both limits, where no gap in the rows or the runs accounts for what is kept */
};

typedef struct {
    Drillee *drillee;
    Instants runs;
    Plan calm;
    const Victims *victims;
    const Victims *next_day; /* for one batch of lateness */
    const Contender *contender;
} Lateness;

static const Victims *victims_at(const Lateness *late, int64_t batches)
{
    return batches == 1 ? late->next_day : late->victims;
}

static Instant arrival(const Lateness *late, int64_t batches)
{
    return period_start(late->drillee->tested->period, victims_at(late, batches)->batch + batches);
}

static Plan delayed(const Lateness *late, int64_t batches)
{
    return victims_trouble(late->drillee, late->calm, victims_at(late, batches), EDIT_DELAYED, arrival(late, batches));
}

static const char *trouble(const Lateness *late, int64_t batches)
{
    return drill_text(late->drillee, "rows %s late", survival_of_limit(late->drillee, batches, false).text);
}

static bool survives(void *context, int64_t batches)
{
    Lateness *late = context;
    return !harm_rows(late->drillee, late->contender, late->calm, delayed(late, batches), trouble(late, batches));
}

static int64_t most_batches(const Lateness *late)
{
    return period_number(late->drillee->tested->period, late->runs.items[late->runs.count - 1]) - late->victims->batch;
}

static Survival find_limit(Lateness *late, const Contender *contender)
{
    Drillee *drillee = late->drillee;
    Plan never = victims_trouble(drillee, late->calm, late->victims, EDIT_DELAYED, NEVER);
    late->contender = contender;
    if (!contender->reach.lateness && !harm_is_done(drillee, contender, late->calm, never)) {
        return survival_of_limit(drillee, 0, false); /* it lacks them even when they are on time */
    }
    int64_t limit =
        search_limit(drillee->field, &(LimitSearch){survives, late, 0, most_batches(late), contender->reach.lateness});
    return survival_of_limit(drillee, limit, limit == most_batches(late));
}

/* Rows from after a batch's last run wait for the next batch anyway, so they cannot show what one batch does. */
static const Victims *choose_next_day(VictimSets sets, const Victims *otherwise)
{
    for (size_t i = 0; otherwise->part == AFTER_THE_RUN && i < sets.count; i++) {
        if (sets.items[i].part == BEFORE_THE_RUN && !sets.items[i].is_whole) {
            return &sets.items[i];
        }
    }
    return otherwise;
}

/* A table can change under lateness and lose nothing, as where a column numbers the rows of each run. The batch just
 * past a limit proves nothing, since a window may end in the middle of it. */
static int64_t lateness_still_read(const Lateness *late, Survival legacy, Survival microbatch)
{
    Drillee *drillee = late->drillee;
    int64_t batches = microbatch.amount > legacy.amount ? microbatch.amount + 1 : legacy.amount + 2;
    if (microbatch.kind != SURVIVAL_LIMIT || batches > most_batches(late)) {
        return 0;
    }
    Plan never = victims_trouble(drillee, late->calm, late->victims, EDIT_DELAYED, NEVER);
    return harm_is_done(drillee, &drillee->legacy, delayed(late, batches), never) ? batches : 0;
}

/* The old filter may reach further than the runs do, or on other days than it did for these rows. */
static int64_t lateness_to_match(const Drillee *drillee, Survival old)
{
    Reach reach = drillee->legacy.reach;
    int64_t wanted = old.kind == SURVIVAL_AT_LEAST && reach.lateness > old.amount ? reach.lateness : old.amount;
    return reach.calendar > wanted ? reach.calendar : wanted;
}

static void propose_no_equal(const Drillee *drillee, Drilled *drilled)
{
    drilled->shortfall = drill_text(drillee,
                                    "%s The old model kept the rows however late the drill made them, and no lookback "
                                    "does that.",
                                    drilled->shortfall);
    drilled->record.advice = "no lookback is as safe";
    drilled->fix.text =
        "Choose a lookback that covers the latest rows that you expect, and backfill when some come later.";
}

static void propose_wider_filter(const Drillee *drillee, int64_t batches, Drilled *drilled)
{
    drilled->record.advice = "widen its filter";
    drilled->fix.text = drill_text(drillee, "Let the rewrite's filter reach back %s, as the old one does.",
                                   survival_of_limit(drillee, batches, false).text);
}

static void propose_fix(const Lateness *late, Drilled *drilled)
{
    Drillee *drillee = late->drillee;
    Survival old = drilled->record.legacy;
    int64_t wanted = lateness_to_match(drillee, old);
    if (wanted == NO_BOUND || (old.kind == SURVIVAL_AT_LEAST && old.amount > drillee->legacy.reach.lateness)) {
        propose_no_equal(drillee, drilled);
        return;
    }
    Instant run = runs_from_on(late->runs, arrival(late, wanted));
    Lookbacks lookbacks = lookbacks_reaching(drillee, victims_at(late, wanted)->events.start,
                                             run == NO_INSTANT ? arrival(late, wanted) : run);
    if (!lookbacks.edits.count) {
        propose_wider_filter(drillee, wanted, drilled);
        return;
    }
    bool verified =
        lookbacks_mend(drillee, lookbacks, late->calm, delayed(late, old.amount), trouble(late, old.amount));
    lookbacks_propose(drillee, lookbacks, verified, drilled);
}

static Drilled drill_victims(Drillee *drillee, const Vertex *input, Plan calm, VictimSets sets)
{
    Lateness late = {drillee, plan_runs(drillee->field->arena, &calm), .calm = calm};
    late.victims = victims_choose(drillee, sets, AFTER_THE_RUN, late.calm);
    if (!late.victims) {
        return victims_lacking(drillee, input, sets);
    }
    late.next_day = choose_next_day(sets, late.victims);
    Survival microbatch = find_limit(&late, &drillee->microbatch);
    Survival legacy = find_limit(&late, &drillee->legacy);
    Drilled drilled = drilled_limits(drillee, "Late rows", legacy, microbatch);
    victims_record(drillee, late.victims, &drilled);
    if (late.next_day != late.victims) {
        Arena *arena = drillee->field->arena;
        facts_add(arena, &drilled.record.facts, "one_batch_rows_from",
                  datum_text(instant_iso(arena, late.next_day->events.start)));
        facts_add(arena, &drilled.record.facts, "one_batch_rows_before",
                  datum_text(instant_iso(arena, late.next_day->events.end)));
    }
    if (drilled.shortfall) {
        propose_fix(&late, &drilled);
    } else {
        drilled.old_still_reads = lateness_still_read(&late, legacy, microbatch);
    }
    return drilled;
}

static bool old_leads(void *context, int64_t batches)
{
    return sweep_old_lead(context, batches) > 0;
}

/* The old model loses some of these rows too, so the rewrite survives as much. */
static void caution_of_some_rows(Sweep *sweep, int64_t batches, Drilled *drilled)
{
    Drillee *drillee = sweep->drillee;
    int64_t most = sweep_most(sweep);
    int64_t until = search_limit(drillee->field, &(LimitSearch){old_leads, sweep, batches, most, batches});
    if (until > batches + FAR_BEYOND && 2 * until > most) {
        drilled->old_still_reads = until;
        return;
    }
    drilled->caution =
        drill_text(drillee,
                   "Late rows: both versions lose some that are %s late, but the old model keeps a part "
                   "of them, up to %s late, and the rewrite fewer or none.",
                   survival_of_limit(drillee, batches, false).text, survival_of_limit(drillee, until, false).text);
    Instant last = plan_last_run(&sweep->calm);
    Lookbacks lookbacks = lookbacks_reaching(drillee, period_shift(drillee->tested->period, last, -until), last);
    if (lookbacks.edits.count) {
        lookbacks_propose(drillee, lookbacks, false, drilled);
    } else {
        propose_wider_filter(drillee, until, drilled);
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
    if (settled == NO_BOUND) {
        return false;
    }
    Sweep sweep = sweep_open(drillee, input, runs, settled + 1);
    if (!sweep_old_lead(&sweep, settled + 1)) {
        return false;
    }
    int64_t batch = sweep_best_batch(&sweep, settled + 1);
    Drilled best = {0};
    if (batch != NO_BATCH) {
        best = drill_victims(drillee, input, sweep.calm, victims_find_in_batch(drillee, input, sweep.runs, batch));
    }
    if (best.shortfall && best.record.legacy.amount > settled) {
        const char *start = instant_brief(drillee->field->arena, period_start(drillee->tested->period, batch));
        best.shortfall = drill_text(drillee, "%s That is for the batch of %s, where the old model does best.",
                                    best.shortfall, start);
        *drilled = best;
        return true;
    }
    if (!drilled->shortfall) {
        caution_of_some_rows(&sweep, settled + 1, drilled);
    }
    return false;
}

/* A greater lateness takes runs that begin earlier, and those may hold a better batch still. */
static Drilled drill_with_runs(Drillee *drillee, const Vertex *input, Instants runs)
{
    Drilled drilled =
        drill_victims(drillee, input, field_calm(drillee->field, runs), victims_find(drillee, input, runs));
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

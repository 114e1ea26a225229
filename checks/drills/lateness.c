#include "checks/drills/lateness.h"

#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"
#include "dbt/batch.h"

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

int64_t lateness_to_match(const Drillee *drillee, Survival old)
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
    drilled->record.advice = "no lookback is enough";
    drilled->fix.text = "Choose a lookback that covers the latest rows that you expect, and backfill when some come "
                        "later. " BACKFILL_CAUTION;
}

void lateness_propose_wider_filter(const Drillee *drillee, int64_t batches, Drilled *drilled)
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
    /* A window may end in the middle of one batch more. */
    if (wanted == NO_BOUND || (old.kind == SURVIVAL_AT_LEAST && old.amount - 1 > drillee->legacy.reach.lateness)) {
        propose_no_equal(drillee, drilled);
        return;
    }
    if (old.kind == SURVIVAL_LIMIT && wanted > old.amount) {
        drilled->shortfall = drill_text(drillee, "%s At other times the old filter reads up to %s back.",
                                        drilled->shortfall, survival_of_limit(drillee, wanted, false).text);
    }
    Instant run = runs_from_on(late->runs, arrival(late, wanted));
    Lookbacks lookbacks = lookbacks_reaching(drillee, victims_at(late, wanted)->events.start,
                                             run == NO_INSTANT ? arrival(late, wanted) : run);
    if (!lookbacks.edits.count) {
        lateness_propose_wider_filter(drillee, wanted, drilled);
        return;
    }
    bool verified =
        lookbacks_mend(drillee, lookbacks, late->calm, delayed(late, old.amount), trouble(late, old.amount));
    lookbacks_propose(drillee, lookbacks, verified, drilled);
}

Drilled lateness_find_limits(Drillee *drillee, const Vertex *input, Plan calm, VictimSets sets)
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

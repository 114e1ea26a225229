/* Some rows of a batch arrive as the Nth batch after it begins: the one whose runs need lookback=N to read them. */
#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"
#include "checks/drills/victims.h"

typedef struct {
    Drillee *drillee;
    Instants runs;
    Plan calm;
    const Victims *victims;
    const Victims *next_day; /* for one batch of lateness */
    const Contender *contender;
    int64_t lost; /* in the last play that lost any, which is the one just past the limit */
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
    int64_t lost =
        harm_rows(late->drillee, late->contender, late->calm, delayed(late, batches), trouble(late, batches));
    late->lost = lost ? lost : late->lost;
    return !lost;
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
    late->lost = 0;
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

static void propose_fix(const Lateness *late, Drilled *drilled)
{
    Drillee *drillee = late->drillee;
    Survival old = drilled->record.legacy;
    int64_t by_filter = drillee->legacy.reach.lateness;
    if (old.kind == SURVIVAL_AT_LEAST && (by_filter == NO_BOUND || by_filter < old.amount)) {
        drilled->shortfall = drill_text(drillee,
                                        "%s The old model kept the rows however late they came, and no "
                                        "lookback does that.",
                                        drilled->shortfall);
        drilled->record.advice = "no lookback is as safe";
        drilled->fix.text = "Choose a lookback that covers the latest rows that you expect, and backfill when some "
                            "come later.";
        return;
    }
    /* The old filter may reach further than the runs do, or on other days than it did for these rows. */
    int64_t wanted = old.kind == SURVIVAL_AT_LEAST ? by_filter : old.amount;
    wanted = drillee->legacy.reach.calendar > wanted ? drillee->legacy.reach.calendar : wanted;
    Instant run = runs_from_on(late->runs, arrival(late, wanted));
    Lookbacks lookbacks = lookbacks_reaching(drillee, victims_at(late, wanted)->events.start,
                                             run == NO_INSTANT ? arrival(late, wanted) : run);
    if (!lookbacks.edits.count) {
        drilled->record.advice = "widen its filter";
        drilled->fix.text =
            drill_text(drillee, "Let the rewrite's filter reach back %s, as the old one does.", old.text);
        return;
    }
    bool verified =
        lookbacks_mend(drillee, lookbacks, late->calm, delayed(late, old.amount), trouble(late, old.amount));
    lookbacks_propose(drillee, lookbacks, verified, drilled);
}

static Drilled drill_with_runs(Drillee *drillee, const Vertex *input, Instants runs)
{
    Lateness late = {drillee, runs, .calm = field_calm(drillee->field, runs)};
    VictimSets sets = victims_find(drillee, input, runs);
    late.victims = victims_choose(drillee, sets, AFTER_THE_RUN, late.calm);
    if (!late.victims) {
        return victims_lacking(drillee, input, sets);
    }
    late.next_day = choose_next_day(sets, late.victims);
    Survival microbatch = find_limit(&late, &drillee->microbatch);
    int64_t rewrite_loses = late.lost;
    Survival legacy = find_limit(&late, &drillee->legacy);
    Drilled drilled = drilled_limits(drillee, "Late rows", legacy, microbatch);
    drilled.old_keeps_more = legacy.amount == microbatch.amount && late.lost && late.lost < rewrite_loses;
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
    return late.shortfall || late.old_still_reads ? late : early;
}

Drilled drill_late(Drillee *drillee)
{
    return victims_drill_each_input(drillee, drill_late_input);
}

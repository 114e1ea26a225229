/* Some rows go as the Nth batch after their arrival begins. The table should end as if they had never come. */
#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"
#include "checks/drills/victims.h"
#include "dbt/batch.h"

typedef struct {
    Drillee *drillee;
    Instants runs;
    const Victims *victims;
    Plan without; /* in which they never come */
    const Contender *contender;
} Deletion;

static Instant time_of(const Deletion *deletion, int64_t batches)
{
    return period_shift(deletion->drillee->tested->period, deletion->victims->came, batches);
}

static int64_t batches_until(const Deletion *deletion, Instant time)
{
    Period period = deletion->drillee->tested->period;
    return period_number(period, time) - period_number(period, deletion->victims->came);
}

static Plan deleted(const Deletion *deletion, int64_t batches)
{
    return victims_trouble(deletion->drillee, field_calm(deletion->drillee->field, deletion->runs), deletion->victims,
                           EDIT_DELETED, time_of(deletion, batches));
}

static const char *trouble(const Deletion *deletion, int64_t batches)
{
    return drill_text(deletion->drillee, "rows go after %s", survival_of_limit(deletion->drillee, batches, false).text);
}

static bool survives(void *context, int64_t batches)
{
    const Deletion *deletion = context;
    return !harm_rows(deletion->drillee, deletion->contender, deletion->without, deleted(deletion, batches),
                      trouble(deletion, batches));
}

/* Up to `unseen` batches, the rows are gone before any run stores them. */
static Survival find_limit(Deletion *deletion, const Contender *contender, int64_t unseen, int64_t most)
{
    deletion->contender = contender;
    int64_t limit = search_limit(deletion->drillee->field,
                                 &(LimitSearch){survives, deletion, unseen, most, contender->reach.lateness});
    Survival survival = survival_of_limit(deletion->drillee, limit == unseen ? 0 : limit, limit == most);
    survival.text = survival.amount ? survival.text : "never removed";
    return survival;
}

static void propose_fix(const Deletion *deletion, Drilled *drilled)
{
    Drillee *drillee = deletion->drillee;
    Survival old = drilled->record.legacy;
    Lookbacks lookbacks = lookbacks_reaching(drillee, deletion->victims->events.start,
                                             runs_from_on(deletion->runs, time_of(deletion, old.amount)));
    if (old.kind == SURVIVAL_LIMIT && lookbacks_mend(drillee, lookbacks, deletion->without,
                                                     deleted(deletion, old.amount), trouble(deletion, old.amount))) {
        lookbacks_propose(drillee, lookbacks, true, drilled);
    } else if (drilled->record.microbatch.amount) {
        drilled->record.advice = "backfill after a deletion";
        drilled->fix.text =
            "Backfill the batches of the deleted rows with --event-time-start and --event-time-end. " BACKFILL_CAUTION;
    } else {
        drilled->record.advice = "delete them in a hook";
        drilled->fix.text =
            "Delete such rows in a post-hook, or rebuild the table with --full-refresh. " FULL_REFRESH_CAUTION;
    }
}

static Drilled drill_input(Drillee *drillee, const Vertex *input)
{
    Field *field = drillee->field;
    Deletion deletion = {.drillee = drillee, .runs = field_latest_runs(field)};
    Plan calm = field_calm(field, deletion.runs);
    VictimSets sets = victims_find(drillee, input, deletion.runs);
    deletion.victims = victims_choose(drillee, sets, BEFORE_THE_RUN, calm);
    if (!deletion.victims) {
        return victims_lacking(drillee, input, sets);
    }
    deletion.without = victims_trouble(drillee, calm, deletion.victims, EDIT_DELAYED, NEVER);
    Instant seen = runs_from_on(deletion.runs, deletion.victims->came);
    int64_t most = batches_until(&deletion, plan_last_run(&calm));
    if (seen == NO_INSTANT || batches_until(&deletion, seen) >= most) {
        return not_drilled(drillee, "the runs end before rows of %s could be deleted", input->label);
    }
    Survival microbatch = find_limit(&deletion, &drillee->microbatch, batches_until(&deletion, seen), most);
    Survival legacy = find_limit(&deletion, &drillee->legacy, batches_until(&deletion, seen), most);
    Drilled drilled = drilled_limits(drillee, "Deleted rows", legacy, microbatch);
    victims_record(drillee, deletion.victims, &drilled);
    if (drilled.shortfall) {
        drilled.shortfall = drill_text(
            drillee, "Deleted rows: the old model removes a row that is deleted after %s, and the rewrite %s.",
            legacy.text,
            microbatch.amount ? drill_text(drillee, "does so only up to %s", microbatch.text) : "removes none");
        propose_fix(&deletion, &drilled);
    }
    return drilled;
}

Drilled drill_deleted(Drillee *drillee)
{
    return victims_drill_each_input(drillee, drill_input);
}

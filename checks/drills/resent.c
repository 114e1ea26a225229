/* Some rows are delivered a second time, with a later load time, in the batch after the run that first saw them. */
#include "checks/drills/harm.h"
#include "checks/drills/victims.h"

static Survival survival_of(Harm harm)
{
    Survival survival = survival_of_answer(!harm.rows && !harm.failure);
    survival.text = harm.failure ? "the run fails" : harm.rows ? "counted twice" : "kept once";
    return survival;
}

static Drilled drill_input(Drillee *drillee, const Vertex *input)
{
    Field *field = drillee->field;
    Instants runs = field_latest_runs(field);
    Plan calm = field_calm(field, runs);
    VictimSets sets = victims_find(drillee, input, runs);
    const Victims *victims = victims_choose(drillee, sets, BEFORE_THE_RUN, calm);
    if (!victims) {
        return victims_lacking(drillee, input, sets);
    }
    Instant seen = runs_from_on(runs, victims->came);
    Instant again = seen == NO_INSTANT ? NEVER : period_shift(drillee->tested->period, seen, 1);
    if (runs_from_on(runs, again) == NO_INSTANT) {
        return not_drilled(drillee, "the runs end before the rows of %s could come again", input->label);
    }
    Plan troubled = victims_trouble(drillee, calm, victims, EDIT_RESENT, again);
    Harm rewrite = harm_of(drillee, &drillee->microbatch, calm, troubled, "rows are delivered again");
    Harm old = harm_of(drillee, &drillee->legacy, calm, troubled, "rows are delivered again");
    Drilled drilled = {.record = {.legacy = survival_of(old), .microbatch = survival_of(rewrite)}};
    victims_record(drillee, victims, &drilled);
    facts_add(field->arena, &drilled.record.facts, "again_at", datum_text(instant_iso(field->arena, again)));
    const Error *failure = rewrite.failure ? rewrite.failure : old.failure;
    drilled.record.failure = failure ? failure->message : NULL;
    if (drilled.record.legacy.amount && !drilled.record.microbatch.amount) {
        const char *outcome = rewrite.failure ? drill_text(drillee, "The rewrite fails: %s", rewrite.failure->message)
                                              : drill_text(drillee, "The rewrite gets %s wrong",
                                                           text_count(field->arena, rewrite.rows, "row"));
        drilled.shortfall =
            drill_text(drillee, "Rows of %s that are delivered again appear only once in the old table. %s.",
                       input->label, outcome);
        drilled.record.advice = "keep one row for each key";
        drilled.fix.text = "A batch reads both deliveries. Keep one row for each key in the query, as with "
                           "row_number() over the key.";
    }
    return drilled;
}

Drilled drill_resent(Drillee *drillee)
{
    return victims_drill_each_input(drillee, drill_input);
}

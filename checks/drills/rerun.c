/* The last run is repeated, and on microbatch a backfill too. */
#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"

/* The first repetition that changes the table, as a phrase; or NULL. */
static const char *first_change(Drillee *drillee, const Contender *contender, Instants runs, Window backfill)
{
    Field *field = drillee->field;
    Plan calm = field_calm(field, runs);
    LIST_PUSH(field->arena, &runs, plan_last_run(&calm));
    Harm of_run = harm_of(drillee, contender, calm, field_calm(field, runs), "a run is repeated");
    Plan once = remedy_backfill(drillee, contender, calm, backfill);
    Harm of_backfill = plan_equal(&once, &calm)
                           ? (Harm){0}
                           : harm_of(drillee, contender, once, remedy_backfill(drillee, contender, once, backfill),
                                     "a backfill is repeated");
    bool by_run = of_run.rows || of_run.failure;
    Harm harm = by_run ? of_run : of_backfill;
    const char *repeated = by_run ? "run" : "backfill";
    if (harm.failure) {
        return drill_text(drillee, "a repeated %s fails (%s)", repeated, harm.failure->message);
    }
    return harm.rows ? drill_text(drillee, "a repeated %s changes or adds %s", repeated,
                                  text_count(field->arena, harm.rows, "row"))
                     : NULL;
}

static Survival survival_of(const char *change)
{
    Survival survival = survival_of_answer(!change);
    survival.text = change ? "changes" : "stays the same";
    return survival;
}

Drilled drill_rerun(Drillee *drillee)
{
    Field *field = drillee->field;
    if (field->busy_run + 1 >= field->runs.count) {
        return not_drilled(drillee, "there is no run after the first build");
    }
    Instants runs = {0};
    for (size_t i = 0; i <= field->busy_run + 1; i++) {
        LIST_PUSH(field->arena, &runs, field->runs.items[i]);
    }
    Window backfill = {runs.items[field->busy_run], runs.items[runs.count - 1] + 1};
    if (!harm_has_rows_at_stake(drillee, field_calm(field, runs), backfill.start)) {
        return not_drilled(drillee, "the run that was to be repeated brings no row to both tables");
    }
    const char *rewrite = first_change(drillee, &drillee->microbatch, runs, backfill);
    const char *old = first_change(drillee, &drillee->legacy, runs, backfill);
    Drilled drilled = {.record = {.legacy = survival_of(old), .microbatch = survival_of(rewrite)}};
    facts_add(field->arena, &drilled.record.facts, "backfill_from",
              datum_text(instant_iso(field->arena, backfill.start)));
    if (rewrite && !old) {
        drilled.shortfall = drill_text(drillee,
                                       "A repeated run: the old model's table stays the same. In the "
                                       "rewrite, %s.",
                                       rewrite);
        drilled.record.advice = "make each write replace its rows";
        drilled.fix.text = "Let each write replace the rows that it selects: by a unique_key that is never NULL, or "
                           "on microbatch by selecting only rows of the batch's own period.";
    }
    return drilled;
}

/* One run of the model fails, or of an incremental model above it, whose children dbt then skips. On microbatch it is
 * the run's first batch, after which dbt skips the rest, or its second. Each is played with and without `dbt retry`. */
#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"
#include "dbt/batch.h"

typedef struct {
    Drillee *drillee;
    Instant run;
    Plan calm;
} Mishap;

typedef struct {
    bool by_itself;
    bool with_retry;
    const char *first_harmful; /* the trouble; or NULL */
} Healing;

static void play_failure(const Mishap *mishap, const Contender *contender, Edit failure, Healing *healing)
{
    Drillee *drillee = mishap->drillee;
    const char *part = !failure.model->config.microbatch        ? "a run"
                       : failure.kind == EDIT_FIRST_BATCH_FAILS ? "the first batch"
                                                                : "the second batch";
    const char *trouble = drill_text(drillee, "%s of %s fails", part, failure.model->label);
    const Edit *lookback = plan_edit(&mishap->calm, EDIT_LOOKBACK, contender->version->vertex);
    const char *listed =
        lookback ? drill_text(drillee, "%s, with lookback=%lld", trouble, (long long)lookback->number) : trouble;
    Plan failed = plan_with(drillee->field->arena, mishap->calm, failure);
    bool heals = !harm_rows(drillee, contender, mishap->calm, failed, listed);
    healing->by_itself &= heals;
    healing->with_retry &=
        !harm_rows(drillee, contender, mishap->calm, plan_with_retry(drillee->field->arena, failed, mishap->run),
                   drill_text(drillee, "%s, then dbt retry", listed));
    healing->first_harmful = healing->first_harmful || heals ? healing->first_harmful : trouble;
}

static Healing play_failures(const Mishap *mishap, const Contender *contender)
{
    Arena *arena = mishap->drillee->field->arena;
    Vertices models = reach_models(arena, contender->version);
    Healing healing = {true, true, NULL};
    if (contender->version->vertex->form != FORM_INCREMENTAL) {
        LIST_PUSH(arena, &models, contender->version->vertex);
    }
    for (size_t i = models.count; i-- > 0;) {
        const Vertex *model = models.items[i];
        ModelConfig config = plan_config(&mishap->calm, model, model->config);
        play_failure(mishap, contender, (Edit){EDIT_FIRST_BATCH_FAILS, model, .number = mishap->run}, &healing);
        if (config.microbatch && config.lookback) {
            play_failure(mishap, contender, (Edit){EDIT_SECOND_BATCH_FAILS, model, .number = mishap->run}, &healing);
        }
    }
    return healing;
}

static Survival survival_of(Healing healing)
{
    Survival survival = survival_of_answer(healing.by_itself);
    survival.text = healing.by_itself    ? "recovers"
                    : healing.with_retry ? "recovers with dbt retry"
                                         : "does not recover";
    return survival;
}

static void propose_fix(const Mishap *mishap, Healing rewrite, Drilled *drilled)
{
    Drillee *drillee = mishap->drillee;
    Lookbacks lookbacks = lookbacks_one_more(drillee);
    Mishap mended = {drillee, mishap->run, lookbacks_apply(drillee, lookbacks, mishap->calm)};
    if (drillee->proves && lookbacks.edits.count && play_failures(&mended, &drillee->microbatch).by_itself &&
        !harm_is_done(drillee, &drillee->microbatch, mishap->calm, mended.calm)) {
        lookbacks_propose(drillee, lookbacks, true, drilled);
    } else if (rewrite.with_retry) {
        drilled->record.advice = "run dbt retry";
        drilled->fix = (Fix){.text = "Run `dbt retry` after each failure, before the next run.", .verified = true};
    } else {
        drilled->record.advice = "backfill after a failure";
        drilled->fix.text =
            "Backfill the batches of a failed run with --event-time-start and --event-time-end. " BACKFILL_CAUTION;
    }
}

Drilled drill_failed_batch(Drillee *drillee)
{
    Field *field = drillee->field;
    if (field->busy_run + 2 >= field->runs.count) {
        return not_drilled(drillee, "it needs a run before the failure and one after it");
    }
    Instant run = field->runs.items[field->busy_run + 1];
    Mishap mishap = {drillee, run, field_calm(field, runs_through(field->runs, run + 1))};
    Plan until_then = field_calm(field, (Instants){field->runs.items, field->busy_run + 2, 0});
    Instant before = field->runs.items[field->busy_run];
    if (!harm_has_rows_at_stake(drillee, until_then, before)) {
        return not_drilled(drillee, "the run that was to fail brings no row to both tables");
    }
    Healing rewrite = play_failures(&mishap, &drillee->microbatch);
    Healing old = play_failures(&mishap, &drillee->legacy);
    Drilled drilled = {.record = {.legacy = survival_of(old), .microbatch = survival_of(rewrite)}};
    facts_add(field->arena, &drilled.record.facts, "run", datum_text(instant_iso(field->arena, run)));
    facts_add(field->arena, &drilled.record.facts, "legacy_with_retry", datum_boolean(old.with_retry));
    facts_add(field->arena, &drilled.record.facts, "microbatch_with_retry", datum_boolean(rewrite.with_retry));
    if (old.by_itself && !rewrite.by_itself) {
        drilled.shortfall = drill_text(
            drillee,
            "A failed run: the old model recovers by itself. When %s, later runs do not repair the rewrite's table.",
            rewrite.first_harmful);
        propose_fix(&mishap, rewrite, &drilled);
    } else if (old.with_retry && !rewrite.with_retry) {
        drilled.shortfall = "A failed run: `dbt retry` repairs the old table, but not the new one.";
        propose_fix(&mishap, rewrite, &drilled);
    }
    return drilled;
}

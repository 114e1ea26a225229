#include "checks/drills/remedy.h"

#include "checks/drills/harm.h"

static Vertices batched_models(const Drillee *drillee, const Contender *contender)
{
    Vertices models = reach_models(drillee->field->arena, contender->version);
    size_t count = 0;
    for (size_t i = 0; i < models.count; i++) {
        if (models.items[i]->config.microbatch) {
            models.items[count++] = models.items[i];
        }
    }
    models.count = count;
    return models;
}

static void add_lookback(const Drillee *drillee, const Vertex *model, int64_t lookback, Lookbacks *lookbacks)
{
    if (lookback <= model->config.lookback) {
        return;
    }
    bool stands_alone = !lookbacks->edits.count && model == drillee->microbatch.version->vertex;
    bool repeats = lookbacks->edits.count && lookbacks->edits.items[lookbacks->edits.count - 1].number == lookback;
    const char *setting = repeats ? "" : drill_text(drillee, "lookback=%lld", (long long)lookback);
    setting = stands_alone ? setting : drill_text(drillee, "%s%son %s", setting, repeats ? "" : " ", model->label);
    lookbacks->settings =
        lookbacks->settings ? drill_text(drillee, "%s and %s", lookbacks->settings, setting) : setting;
    LIST_PUSH(drillee->field->arena, &lookbacks->edits, (Edit){EDIT_LOOKBACK, model, .number = lookback});
}

Lookbacks lookbacks_reaching(const Drillee *drillee, Instant time, Instant run)
{
    Vertices models = batched_models(drillee, &drillee->microbatch);
    Lookbacks lookbacks = {0};
    for (size_t i = 0; i < models.count; i++) {
        Period size = models.items[i]->config.batch_size;
        add_lookback(drillee, models.items[i], period_number(size, run) - period_number(size, time), &lookbacks);
    }
    return lookbacks;
}

Lookbacks lookbacks_one_more(const Drillee *drillee)
{
    Vertices models = batched_models(drillee, &drillee->microbatch);
    Lookbacks lookbacks = {0};
    for (size_t i = 0; i < models.count; i++) {
        int64_t duration = (drillee->microbatch.reach.pause + 1) * period_length(drillee->tested->period);
        int64_t batch = period_length(models.items[i]->config.batch_size);
        add_lookback(drillee, models.items[i], (duration + batch - 1) / batch, &lookbacks);
    }
    return lookbacks;
}

Plan lookbacks_apply(const Drillee *drillee, Lookbacks lookbacks, Plan plan)
{
    for (size_t i = 0; i < lookbacks.edits.count; i++) {
        plan = plan_with(drillee->field->arena, plan, lookbacks.edits.items[i]);
    }
    return plan;
}

void lookbacks_propose(const Drillee *drillee, Lookbacks lookbacks, bool verified, Drilled *drilled)
{
    drilled->record.advice = drill_text(drillee, "set %s", lookbacks.settings);
    drilled->fix = (Fix){.text = drill_text(drillee, "Set %s.", lookbacks.settings), .verified = verified};
    for (size_t i = 0; i < lookbacks.edits.count; i++) {
        if (lookbacks.edits.items[i].model == drillee->microbatch.version->vertex) {
            facts_add(drillee->field->arena, &drilled->fix.config, "lookback",
                      datum_integer(lookbacks.edits.items[i].number));
        }
    }
}

bool lookbacks_mend(Drillee *drillee, Lookbacks lookbacks, Plan calm, Plan troubled, const char *trouble)
{
    if (!drillee->proves || !lookbacks.edits.count) {
        return false;
    }
    Plan mended = lookbacks_apply(drillee, lookbacks, calm);
    Harm left = harm_of(drillee, &drillee->microbatch, mended, lookbacks_apply(drillee, lookbacks, troubled),
                        drill_text(drillee, "%s, with %s", trouble, lookbacks.settings));
    return !left.rows && !left.failure && !harm_is_done(drillee, &drillee->microbatch, calm, mended) &&
           !drillee->field->failed;
}

Plan remedy_backfill(const Drillee *drillee, const Contender *contender, Plan plan, Window times)
{
    Vertices models = batched_models(drillee, contender);
    for (size_t i = 0; i < models.count; i++) {
        Period size = models.items[i]->config.batch_size;
        Window batches = {period_shift(size, times.start, 0), period_shift(size, times.end - 1, 1)};
        plan = plan_with_backfill(drillee->field->arena, plan, models.items[i], batches);
    }
    return plan;
}

#include "checks/drills/drill.h"

enum {
    SPARE_BATCHES = 4 /* for the first build, the troubled rows, one batch too many, and a run after it */
};

Drillee drillee_of(Field *field, const TestedModel *tested, CompareOptions comparison, bool proves)
{
    return (Drillee){.field = field,
                     .tested = tested,
                     .comparison = comparison,
                     .proves = proves,
                     .legacy = {&tested->legacy, SIDE_LEGACY, reach_of(tested, &tested->legacy)},
                     .microbatch = {&tested->microbatch, SIDE_MICROBATCH, reach_of(tested, &tested->microbatch)}};
}

int64_t drillee_duration(const Drillee *drillee)
{
    const int64_t reaches[] = {drillee->legacy.reach.lateness, drillee->microbatch.reach.lateness};
    int64_t longest = 0;
    for (size_t i = 0; i < COUNT_OF(reaches); i++) {
        longest = reaches[i] != NO_BOUND && reaches[i] > longest ? reaches[i] : longest;
    }
    longest = longest < REPLAY_RUN_LIMIT ? longest : REPLAY_RUN_LIMIT;
    return (longest + SPARE_BATCHES) * period_length(drillee->tested->period);
}

Drilled not_drilled(const Drillee *drillee, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *why = arena_vprintf(drillee->field->arena, format, arguments);
    va_end(arguments);
    return (Drilled){.record.not_drilled = why};
}

Survival survival_of_answer(bool survives)
{
    return (Survival){SURVIVAL_ANSWER, survives, .text = survives ? "yes" : "no"};
}

Survival survival_of_limit(const Drillee *drillee, int64_t batches, bool at_least)
{
    const char *amount = text_count(drillee->field->arena, batches, period_name(drillee->tested->period));
    return (Survival){at_least ? SURVIVAL_AT_LEAST : SURVIVAL_LIMIT, batches,
                      .text = at_least ? drill_text(drillee, "at least %s", amount) : amount};
}

Drilled drilled_limits(const Drillee *drillee, const char *title, Survival legacy, Survival microbatch)
{
    Drilled drilled = {
        .record = {.unit = period_name(drillee->tested->period), .legacy = legacy, .microbatch = microbatch}};
    if (microbatch.kind == SURVIVAL_LIMIT && microbatch.amount < legacy.amount) {
        drilled.shortfall = drill_text(drillee, "%s: the old model survives %s, the rewrite only %s.", title,
                                       legacy.text, microbatch.text);
    }
    return drilled;
}

bool drilled_is_worse(const Drilled *drilled, const Drilled *other)
{
    const DrillRecord *a = &drilled->record;
    const DrillRecord *b = &other->record;
    if (a->not_drilled || b->not_drilled) {
        return !a->not_drilled;
    }
    if (!drilled->shortfall != !other->shortfall) {
        return drilled->shortfall != NULL;
    }
    if (!drilled->shortfall && !drilled->caution != !other->caution) {
        return drilled->caution != NULL;
    }
    int64_t lead = (a->microbatch.amount - a->legacy.amount) - (b->microbatch.amount - b->legacy.amount);
    return lead < 0 || (lead == 0 && a->microbatch.amount < b->microbatch.amount);
}

/* A plan that is only listed has no outcome, so its price is that of a right guess. */
static bool survives(const Field *field, const LimitSearch *search, int64_t batches)
{
    bool outcome = search->survives(search->context, batches);
    return field_is_dry(field) ? batches <= search->guess : outcome;
}

int64_t search_limit(const Field *field, const LimitSearch *search)
{
    int64_t safe = search->least;
    int64_t losing = search->most + 1;
    int64_t next = search->guess;
    int64_t stride = 1;
    while (losing - safe > 1 && !field->failed) {
        int64_t tried = next <= safe ? safe + 1 : next >= losing ? losing - 1 : next;
        *(survives(field, search, tried) ? &safe : &losing) = tried;
        bool bracketed = safe > search->least && losing <= search->most;
        next = bracketed || (search->guess == NO_BOUND) ? (safe + losing) / 2
               : tried == safe                          ? tried + stride
                                                        : tried - stride;
        stride *= 2;
    }
    return safe;
}

#include "checks/replay/drilling.h"

#include "checks/replay/fingerprints.h"

Drilling drilling_open(Replay *replay, const ReplayCheck *check, const Schedules *schedules, Budget *budget)
{
    return (Drilling){replay, check, schedules, budget, .field = ARENA_NEW(replay->arena, Field)};
}

void drilling_add(Drilling *drilling, const TestedModel *tested, const ModelCheck *check)
{
    Arena *arena = drilling->replay->arena;
    LIST_PUSH(arena, &drilling->drillees,
              drillee_of(drilling->field, tested, check->comparison, drilling->check->diagnose));
    LIST_PUSH(arena, &drilling->checks, check);
}

static int64_t longest_duration(const Drilling *drilling)
{
    int64_t longest = 0;
    for (size_t i = 0; i < drilling->drillees.count; i++) {
        int64_t duration = drillee_duration(&drilling->drillees.items[i]);
        longest = duration > longest ? duration : longest;
    }
    return longest;
}

/* A row that a source gains or loses between two plays would count as the trouble's doing. */
static void play_steadily(Drilling *drilling, void (*drill)(Drilling *, void *), void *context)
{
    Replay *replay = drilling->replay;
    Field *field = drilling->field;
    Fingerprints fingerprints = {0};
    for (bool again = true; again;) {
        again = false;
        field_open(field, replay, drilling->schedules, longest_duration(drilling));
        field->keeps = drilling->check->scratch.keep && drilling->check->drills.count;
        Schedules covered = {.each = {&(Schedule){.runs = field->runs}, 1, 0}};
        if (!field->failed && !fingerprints.changed.count) {
            field_check(field, fingerprints_take(replay, &covered, &fingerprints, &field->err));
        }
        drill(drilling, context);
        if (!field->failed && !field_is_dry(field)) {
            field_check(field, fingerprints_check(replay, &fingerprints, &again, &field->err));
        }
        field_close(field);
    }
    for (size_t i = 0; fingerprints.changed.count && i < drilling->checks.count; i++) {
        strings_addf(replay->arena, &drilling->checks.items[i]->report->notes,
                     "%s changed during the drills, so they were played again from a copy.",
                     strings_join(replay->arena, fingerprints.changed, " and "));
    }
}

bool drilling_play(Drilling *drilling, void (*drill)(Drilling *, void *context), void *context, Error *err)
{
    Replay *replay = drilling->replay;
    Budget *budget = drilling->budget;
    const Strings *listing = drilling->check->scratch.listing;
    if (listing) {
        int64_t listed = budget_listed(budget, listing, &replay->quote);
        replay->quote.read = NO_SIZE;
        play_steadily(drilling, drill, context);
        budget_add_drills(budget, budget_listed(budget, listing, &replay->quote) - listed, replay->quote.read);
    } else {
        budget_begin_drills(budget, (int64_t)replay->graph.tested.count);
        play_steadily(drilling, drill, context);
        budget_end_diagnosis(budget);
    }
    if (drilling->field->failed) {
        *err = drilling->field->err;
    }
    return !drilling->field->failed || err->kind == ERROR_BUDGET;
}

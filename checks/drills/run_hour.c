/* The job runs at another hour, or an hourly one at another minute. A time loses rows where it gets some wrong that
 * the start, the middle or the end of the period gets right. Between two of those that agree, all are taken to. */
#include "checks/drills/harm.h"
#include "checks/drills/remedy.h"

enum {
    HOURS = 24,
    MINUTES_APART = 5,
    LANDMARKS = 3
};

typedef struct {
    Drillee *drillee;
    Period period;
    int64_t slots; /* the times of a period that are told apart */
} Clock;

static int64_t landmark(const Clock *clock, int index)
{
    return index == LANDMARKS - 1 ? clock->slots - 1 : index * clock->slots / 2;
}

static int64_t number_of(const Clock *clock, int64_t slot)
{
    return clock->period == PERIOD_DAY ? slot : slot * MINUTES_APART;
}

static const char *name_of(const Clock *clock, int64_t slot)
{
    return drill_text(clock->drillee, clock->period == PERIOD_DAY ? "%02d:00" : ":%02d", (int)number_of(clock, slot));
}

/* All see the same rows in the end, and finish with a run at the same time. */
static Plan running_at(const Clock *clock, int64_t slot)
{
    const Field *field = clock->drillee->field;
    int64_t phase = slot * period_length(clock->period) / clock->slots;
    Instant last = plan_last_run(&field->calm);
    Instants runs = schedule_at_phase(field->arena, field->runs, clock->period, phase);
    LIST_PUSH(field->arena, &runs, period_shift(clock->period, last, 1) + phase);
    LIST_PUSH(field->arena, &runs, period_shift(clock->period, last, 2));
    return plan_with(field->arena, field_calm(field, runs), (Edit){EDIT_SOURCES_UNTIL, .number = last});
}

/* The landmark that has rows right which this time has not; or -1. */
static int64_t better_than(const Clock *clock, const Contender *contender, int64_t slot)
{
    for (int i = LANDMARKS; i-- > 0;) {
        int64_t other = landmark(clock, i);
        if (other != slot && harm_rows(clock->drillee, contender, running_at(clock, other), running_at(clock, slot),
                                       drill_text(clock->drillee, "runs at %s and not %s", name_of(clock, slot),
                                                  name_of(clock, other)))) {
            return other;
        }
    }
    return -1;
}

static void find_safe(const Clock *clock, const Contender *contender, bool *safe)
{
    for (int i = 0; i < LANDMARKS; i++) {
        safe[landmark(clock, i)] = better_than(clock, contender, landmark(clock, i)) < 0;
    }
    for (int i = 1; i < LANDMARKS; i++) {
        int64_t first = landmark(clock, i - 1);
        int64_t last = landmark(clock, i);
        int64_t early = first;
        for (int64_t late = last; safe[first] != safe[last] && late - early > 1;) {
            int64_t middle = (early + late) / 2;
            *((better_than(clock, contender, middle) < 0) == safe[first] ? &early : &late) = middle;
        }
        for (int64_t slot = first + 1; slot < last; slot++) {
            safe[slot] = safe[slot <= early ? first : last];
        }
    }
}

static const char *name_ranges(const Clock *clock, const bool *chosen)
{
    Arena *arena = clock->drillee->field->arena;
    Strings ranges = {0};
    for (int64_t first = 0, last = 0; last < clock->slots; last++) {
        first = chosen[last] && last && chosen[last - 1] ? first : last;
        if (chosen[last] && (last + 1 == clock->slots || !chosen[last + 1])) {
            strings_addf(arena, &ranges, "%s%s%s", name_of(clock, first), first < last ? " to " : "",
                         first < last ? name_of(clock, last) : "");
        }
    }
    return arena_printf(arena, "%s%s", strings_join(arena, ranges, ", "), clock->period == PERIOD_DAY ? " UTC" : "");
}

static Survival survival_of(const Clock *clock, const bool *safe)
{
    Survival survival = {.kind = SURVIVAL_TIMES};
    for (int64_t slot = 0; slot < clock->slots; slot++) {
        if (safe[slot]) {
            LIST_PUSH(clock->drillee->field->arena, &survival.times, number_of(clock, slot));
        }
    }
    survival.amount = (int64_t)survival.times.count;
    survival.text = survival.amount == clock->slots ? "any time"
                    : survival.amount               ? name_ranges(clock, safe)
                                                    : "at no time";
    return survival;
}

/* The times at both ends of those that lose stand for the rest. */
static void propose_fix(const Clock *clock, Window worse, Drilled *drilled)
{
    Drillee *drillee = clock->drillee;
    Lookbacks lookbacks = lookbacks_one_more(drillee);
    bool mends = drillee->proves && lookbacks.edits.count;
    const int64_t slots[] = {worse.start, worse.end - 1};
    for (size_t i = 0; mends && i < (worse.end - worse.start > 1 ? COUNT_OF(slots) : 1); i++) {
        for (int k = 0; mends && k < LANDMARKS; k++) {
            mends = !harm_rows(drillee, &drillee->microbatch, running_at(clock, landmark(clock, k)),
                               lookbacks_apply(drillee, lookbacks, running_at(clock, slots[i])),
                               drill_text(drillee, "runs at %s with %s, and not %s", name_of(clock, slots[i]),
                                          lookbacks.settings, name_of(clock, landmark(clock, k))));
        }
    }
    Survival own = drilled->record.microbatch;
    if (mends) {
        lookbacks_propose(drillee, lookbacks, true, drilled);
    } else {
        drilled->record.advice = own.amount ? drill_text(drillee, "run at %s", own.text) : "read further back";
        drilled->fix.text =
            own.amount ? drill_text(drillee, "Run the job at %s.", own.text) : "Let each run read further back.";
    }
}

/* The answer would otherwise read as if those times lost no row at all. */
static void note_lost_anyway(const Clock *clock, const Contender *contender, const bool *safe, DrillRecord *record)
{
    Drillee *drillee = clock->drillee;
    int index = LANDMARKS - 1;
    while (index >= 0 && !safe[landmark(clock, index)]) {
        index--;
    }
    if (index < 0) {
        return;
    }
    const char *time = name_of(clock, landmark(clock, index));
    Plan best = running_at(clock, landmark(clock, index));
    Instant last = plan_last_run(&best);
    Plan fresh = plan_with_runs(drillee->field->arena, best, (Instants){&last, 1, 0}, NO_INSTANT);
    int64_t rows =
        harm_rows(drillee, contender, fresh, best, drill_text(drillee, "runs at %s and not one build", time));
    if (rows) {
        record->left_out = drill_text(
            drillee, "%s%seven at %s the %s gets %s wrong, so those rows are not counted here",
            record->left_out ? record->left_out : "", record->left_out ? "; " : "", time,
            contender->side == SIDE_LEGACY ? "old model" : "rewrite", text_count(drillee->field->arena, rows, "row"));
    }
}

static int64_t usual_gap(const Field *field)
{
    Instants gaps = {0};
    for (size_t i = 1; i < field->runs.count; i++) {
        LIST_PUSH(field->arena, &gaps, field->runs.items[i] - field->runs.items[i - 1]);
    }
    return gaps.count ? instants_sorted(gaps).items[gaps.count / 2] : 0;
}

Drilled drill_run_hour(Drillee *drillee)
{
    Field *field = drillee->field;
    int64_t gap = usual_gap(field);
    if (gap < HOUR) {
        return not_drilled(drillee, gap ? "the job runs more than once an hour" : "there is only one run");
    }
    /* A daily job's runs are 23 hours apart where the clocks go forward. */
    Clock clock =
        gap >= DAY - HOUR ? (Clock){drillee, PERIOD_DAY, HOURS} : (Clock){drillee, PERIOD_HOUR, 60 / MINUTES_APART};
    if (!harm_has_rows_at_stake(drillee, running_at(&clock, clock.slots - 1), field->runs.items[0])) {
        return not_drilled(drillee, "no row reaches both tables after the first build");
    }
    bool old[HOURS] = {0};
    bool rewrite[HOURS] = {0};
    bool only_old[HOURS] = {0};
    find_safe(&clock, &drillee->microbatch, rewrite);
    find_safe(&clock, &drillee->legacy, old);
    Drilled drilled = {.record = {.unit = clock.period == PERIOD_DAY ? "hour" : "minute",
                                  .legacy = survival_of(&clock, old),
                                  .microbatch = survival_of(&clock, rewrite)}};
    note_lost_anyway(&clock, &drillee->legacy, old, &drilled.record);
    note_lost_anyway(&clock, &drillee->microbatch, rewrite, &drilled.record);
    Window worse = {0};
    for (int64_t slot = 0; slot < clock.slots; slot++) {
        only_old[slot] = old[slot] && !rewrite[slot];
        worse = only_old[slot] ? (Window){worse.end ? worse.start : slot, slot + 1} : worse;
    }
    if (worse.end) {
        drilled.shortfall = drill_text(drillee,
                                       "The time of the runs: at %s the rewrite loses rows that it keeps when it runs "
                                       "at another time. The old model does not lose them.",
                                       name_ranges(&clock, only_old));
        propose_fix(&clock, worse, &drilled);
    }
    return drilled;
}

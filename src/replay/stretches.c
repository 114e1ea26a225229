#include "replay/stretches.h"

enum {
    USUAL_RUNS = 14,
    FEWEST_RUNS = 7,
    RUNS_FOR_A_MONTH = 33,
    RUNS_WHERE_LATENESS_IS_UNKNOWN = 92,
    MOST_LATE_STRETCHES = 6,
    MOST_RUNS_FOR_DRILLS = 400
};

typedef struct {
    Arena *arena;
    const Calendar *calendar;
    const Arrivals *arrivals;
    Instant cutover;
    Delays delays;
    size_t beyond; /* how many of delays.loads came later than the lookback reaches; at least one, if there is any */
    Schedules *schedules;
} Choice;

static Instant last_of(Instants runs)
{
    return runs.items[runs.count - 1];
}

bool runs_cover(Instants runs, Instant time)
{
    return runs.items[0] < time && time <= last_of(runs);
}

/* Back from the first run that sees `until`: `count` runs, and on to one before `reach`. No run lies in the future, or
 * before there is a row to build from. */
static Instants runs_back(Arena *arena, const Calendar *calendar, Instant until, size_t count, Instant reach)
{
    const Cadence *cadence = &calendar->cadence;
    Instant last = cadence_from(cadence, until);
    Instants runs = {0};
    LIST_PUSH(arena, &runs, last <= instant_now() ? last : until);
    for (Instant at = cadence_before(cadence, runs.items[0]);
         at >= calendar->span.start && (runs.count < count || last_of(runs) >= reach);
         at = cadence_before(cadence, at)) {
        LIST_PUSH(arena, &runs, at);
    }
    if (runs.count == 1 && calendar->span.start < until) {
        LIST_PUSH(arena, &runs, calendar->span.start);
    }
    return instants_sorted(runs);
}

Instants stretch_up_to(Arena *arena, const Calendar *calendar, Instant last)
{
    return runs_back(arena, calendar, last, USUAL_RUNS, INT64_MAX);
}

static Instants load_times(Arena *arena, const Schedules *schedules)
{
    Instants times = {0};
    for (size_t i = 0; i < schedules->loads.count; i++) {
        if (schedules->loads.items[i].times.end > schedules->calendar.span.start) {
            LIST_PUSH(arena, &times, schedules->loads.items[i].times.end);
        }
    }
    return instants_sorted(times);
}

static Instants runs_over(Arena *arena, const Calendar *calendar, Instant until, int64_t duration)
{
    Instants runs = runs_back(arena, calendar, until, USUAL_RUNS, until - duration);
    size_t surplus = runs.count > MOST_RUNS_FOR_DRILLS ? runs.count - MOST_RUNS_FOR_DRILLS : 0;
    return (Instants){runs.items + surplus, runs.count - surplus, 0};
}

/* The newest of the stretches that have about as many loads as any. */
Instants stretch_for_drills(Arena *arena, const Schedules *schedules, int64_t duration)
{
    const Calendar *calendar = &schedules->calendar;
    if (!schedules->chosen) {
        return schedules->each.items[0].runs;
    }
    Instants newest = runs_over(arena, calendar, calendar->span.end, duration);
    Instants loads = load_times(arena, schedules);
    int64_t length = last_of(newest) - newest.items[0];
    Instant until = calendar->span.end;
    size_t most = 0;
    for (size_t first = 0, last = 0; last < loads.count; last++) {
        while (loads.items[first] < loads.items[last] - length) {
            first++;
        }
        size_t count = last - first + 1;
        most = count > most ? count : most;
        until = count * 10 >= most * 9 ? loads.items[last] : until;
    }
    return until < calendar->span.end ? runs_over(arena, calendar, until, duration) : newest;
}

Instants stretch_begun_earlier(Arena *arena, const Schedules *schedules, Instants runs, int64_t duration)
{
    if (!schedules->chosen) {
        return runs;
    }
    const Calendar *calendar = &schedules->calendar;
    Instants longer = {0};
    for (size_t i = 0; i < runs.count; i++) {
        LIST_PUSH(arena, &longer, runs.items[i]);
    }
    for (Instant at = cadence_before(&calendar->cadence, runs.items[0]);
         at >= calendar->span.start && at >= last_of(runs) - duration && longer.count < MOST_RUNS_FOR_DRILLS;
         at = cadence_before(&calendar->cadence, at)) {
        Period period = schedules->period;
        if (period_number(period, cadence_before(&calendar->cadence, at)) !=
            period_number(period, cadence_from(&calendar->cadence, at + 1))) {
            LIST_PUSH(arena, &longer, at);
        }
    }
    return instants_sorted(longer);
}

static bool has_load_in(const Schedules *schedules, Instant time)
{
    for (size_t i = 0; i < schedules->loads.count; i++) {
        if (period_number(schedules->period, schedules->loads.items[i].times.end - SECOND) ==
            period_number(schedules->period, time)) {
            return true;
        }
    }
    return false;
}

size_t stretch_first_busy_run(const Schedules *schedules, Instants runs)
{
    size_t with_rows = runs.count;
    for (size_t i = 0; i < runs.count / 2; i++) {
        if (has_load_in(schedules, runs.items[i]) && has_load_in(schedules, runs.items[i + 1])) {
            return i;
        }
        with_rows = with_rows == runs.count && has_load_in(schedules, runs.items[i]) ? i : with_rows;
    }
    return with_rows < runs.count ? with_rows : 0;
}

/* At least `count` runs up to `until`, and further back for each of `wanted` that a month's worth of runs would reach.
 */
static Instants runs_reaching(const Choice *choice, Instant until, size_t count, Instants wanted)
{
    Instants farthest = runs_back(choice->arena, choice->calendar, until, RUNS_FOR_A_MONTH, INT64_MAX);
    Instant reach = INT64_MAX;
    for (size_t i = 0; i < wanted.count; i++) {
        reach = runs_cover(farthest, wanted.items[i]) && wanted.items[i] < reach ? wanted.items[i] : reach;
    }
    return runs_back(choice->arena, choice->calendar, until, count, reach);
}

/* So that a second run sees what came at `time`. */
static Instant run_after_next(const Calendar *calendar, Instant time)
{
    Instant after = cadence_from(&calendar->cadence, time) + 1;
    return after < calendar->span.end ? after : calendar->span.end;
}

static void add(Choice *choice, SchedulePurpose purpose, Instants runs)
{
    Schedule schedule = {purpose, runs, 0};
    for (size_t i = choice->beyond; i-- > 0;) {
        LateLoad load = choice->delays.loads.items[i];
        schedule.lateness = runs_cover(runs, load.time) ? load.units : schedule.lateness;
    }
    if (purpose == SCHEDULE_MAIN ||
        (runs.count > 1 && (choice->cutover == NO_INSTANT || runs_cover(runs, choice->cutover)))) {
        LIST_PUSH(choice->arena, &choice->schedules->each, schedule);
    }
}

/* The first schedule that covers the time; or NULL. */
static const Schedule *covering(const Choice *choice, Instant time)
{
    for (size_t i = 0; i < choice->schedules->each.count; i++) {
        if (runs_cover(choice->schedules->each.items[i].runs, time)) {
            return &choice->schedules->each.items[i];
        }
    }
    return NULL;
}

/* A filter such as `>= date_trunc('month', current_date)` goes wrong only as its period turns. These are the last
 * midnight, Monday, first of a month and New Year that have rows on both sides. */
static Instants calendar_turns(const Choice *choice)
{
    Window span = choice->calendar->span;
    Instant midnight = period_shift(PERIOD_DAY, span.end, 0);
    const Instant all[] = {midnight, midnight - (instant_fields(midnight).tm_wday + 6) % 7 * DAY,
                           period_shift(PERIOD_MONTH, span.end, 0), period_shift(PERIOD_YEAR, span.end, 0)};
    Instants turns = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i] > cadence_from(&choice->calendar->cadence, span.start)) {
            LIST_PUSH(choice->arena, &turns, all[i]);
        }
    }
    return turns;
}

static Instants uncovered_late_loads(const Choice *choice)
{
    Instants loads = {0};
    for (size_t i = 0; i < choice->beyond; i++) {
        if (!covering(choice, choice->delays.loads.items[i].time)) {
            LIST_PUSH(choice->arena, &loads, choice->delays.loads.items[i].time);
        }
    }
    return loads;
}

/* Both versions may lose the very latest rows, and a rewrite is likeliest to lose alone those that are just beyond its
 * lookback. So the stretches are taken from both ends in turn, each with the late loads before it. */
static void cover_late_loads(Choice *choice)
{
    Instants left = uncovered_late_loads(choice);
    for (size_t i = 0; left.count && i < MOST_LATE_STRETCHES; i++) {
        Instant load = left.items[i % 2 ? left.count - 1 : 0];
        add(choice, SCHEDULE_EARLIER, runs_reaching(choice, run_after_next(choice->calendar, load), FEWEST_RUNS, left));
        left = uncovered_late_loads(choice);
    }
    bool any_is_lost =
        choice->beyond && choice->delays.loads.items[0].units * choice->arrivals->unit >= choice->calendar->reach;
    choice->schedules->unplayed = any_is_lost ? (int64_t)left.count : 0;
}

static void cover_each(Choice *choice, Instants times)
{
    for (size_t i = 0; i < times.count; i++) {
        Instant time = times.items[i] < choice->calendar->span.end ? times.items[i] : choice->calendar->span.end;
        if (!covering(choice, time)) {
            add(choice, SCHEDULE_EARLIER,
                runs_back(choice->arena, choice->calendar, run_after_next(choice->calendar, time), FEWEST_RUNS, time));
        }
    }
}

/* One straggler after a quiet spell draws the newest runs away from all the other rows. */
static void cover_busy_stretch(Choice *choice, Instants runs)
{
    Instants sizes = {0};
    Instant last_earlier = NO_INSTANT;
    int64_t during = 0;
    for (size_t i = 0; i < choice->arrivals->loads.count; i++) {
        Load load = choice->arrivals->loads.items[i];
        if (load.times.end <= runs.items[0]) {
            LIST_PUSH(choice->arena, &sizes, load.rows);
            last_earlier = load.times.end > last_earlier ? load.times.end : last_earlier;
        } else {
            during += load.rows;
        }
    }
    if (sizes.count && during < instants_sorted(sizes).items[sizes.count / 2]) {
        add(choice, SCHEDULE_EARLIER, stretch_up_to(choice->arena, choice->calendar, last_earlier));
    }
}

/* Where the rows ended before the last run's period began, that run cannot show how each version treats the period
 * that it runs in. */
static void cover_unfinished_period(Choice *choice, Instants runs)
{
    Period period = choice->schedules->period;
    if (runs.count > 2 && period_shift(period, last_of(runs), 0) >= choice->calendar->span.end) {
        add(choice, SCHEDULE_EARLIER,
            runs_back(choice->arena, choice->calendar, runs.items[runs.count - 2], FEWEST_RUNS, INT64_MAX));
    }
}

/* Batches see least at the start of their period and most at its end. A filter on max() loses most just before a
 * slow row comes. */
static void add_other_hours(Choice *choice)
{
    Calendar moved = *choice->calendar;
    Period period = choice->schedules->period;
    int64_t length = period_shift(period, 0, 1);
    Instant latest = choice->beyond ? choice->delays.loads.items[0].time : moved.span.end;
    Instant slowest = choice->delays.slowest == NO_INSTANT ? moved.span.end : choice->delays.slowest;
    moved.cadence.origin = length - MINUTE;
    add(choice, SCHEDULE_OTHER_HOUR,
        runs_back(choice->arena, &moved, run_after_next(&moved, latest), USUAL_RUNS, latest));
    moved.cadence.origin = floor_divide(slowest - 2 * SECOND, MINUTE) * MINUTE;
    if (moved.cadence.origin - period_shift(period, moved.cadence.origin, 0) > length / 24) {
        add(choice, SCHEDULE_OTHER_HOUR,
            runs_back(choice->arena, &moved, run_after_next(&moved, slowest), FEWEST_RUNS, slowest));
    }
    moved.cadence.origin = 0;
    choice->schedules->some_early = choice->arrivals->some_early;
    if (choice->arrivals->some_early) {
        add(choice, SCHEDULE_EARLY,
            runs_back(choice->arena, &moved, run_after_next(&moved, latest), USUAL_RUNS, latest));
    }
}

bool stretches_choose(Replay *replay, const Calendar *calendar, const Arrivals *arrivals, Schedules *schedules,
                      Error *err)
{
    Choice choice = {replay->arena, calendar, arrivals, replay->request->timing.cutover, .schedules = schedules};
    Window testable = {cadence_from(&calendar->cadence, calendar->span.start), calendar->span.end};
    if (!arrivals_lateness(replay, arrivals, calendar->begin, testable, cadence_from(&calendar->cadence, testable.end),
                           &choice.delays, err)) {
        return false;
    }
    LateLoads late = choice.delays.loads;
    while (choice.beyond < late.count &&
           (!choice.beyond || late.items[choice.beyond].units * arrivals->unit >= calendar->reach)) {
        choice.beyond++;
    }
    Instants turns = calendar_turns(&choice);
    Instants runs = runs_reaching(&choice, calendar->span.end,
                                  choice.delays.unmeasured ? RUNS_WHERE_LATENESS_IS_UNKNOWN : USUAL_RUNS, turns);
    add(&choice, SCHEDULE_MAIN, runs);
    schedules->unmeasured = runs.items[0] > testable.start ? choice.delays.unmeasured : NULL;
    cover_late_loads(&choice);
    cover_each(&choice, turns);
    cover_each(&choice, arrivals->newest); /* one input may have stopped long before another */
    cover_busy_stretch(&choice, runs);
    if (!schedules->any_hour) {
        cover_unfinished_period(&choice, runs);
    } else if (runs.count > 1) {
        add_other_hours(&choice);
    }
    return true;
}

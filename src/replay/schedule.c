#include "replay/schedule.h"

#include "replay/run.h"
#include "replay/stretches.h"

typedef struct {
    Replay *replay;
    Schedules *schedules;
    Calendar calendar;
    Arrivals arrivals;
} Chooser;

static Instant last_of(Instants runs)
{
    return runs.items[runs.count - 1];
}

static void add_main(Chooser *chooser, Instants runs)
{
    LIST_PUSH(chooser->replay->arena, &chooser->schedules->each, (Schedule){.purpose = SCHEDULE_MAIN, .runs = runs});
}

/* Without --to, a last run takes in the newest rows. */
static bool runs_from(Chooser *chooser, Error *err)
{
    Arena *arena = chooser->replay->arena;
    const Timing *timing = &chooser->replay->request->timing;
    Instants runs = {0};
    Instant at = cadence_from(&chooser->calendar.cadence, timing->from);
    for (; at <= chooser->calendar.span.end && runs.count <= REPLAY_RUN_LIMIT;
         at = cadence_from(&chooser->calendar.cadence, at + 1)) {
        LIST_PUSH(arena, &runs, at);
    }
    if (!runs.count) {
        error_set(err, ERROR_INPUT, "--from is after the last run, %s", instant_iso(arena, chooser->calendar.span.end));
        return error_hint(err, "Give an earlier --from or a later --to.");
    }
    if (timing->to == NO_INSTANT && last_of(runs) < chooser->calendar.span.end) {
        LIST_PUSH(arena, &runs, at < instant_now() ? at : chooser->calendar.span.end);
    }
    add_main(chooser, runs);
    return true;
}

static bool measure_span(Chooser *chooser, Error *err)
{
    Replay *replay = chooser->replay;
    const Timing *timing = &replay->request->timing;
    if (timing->from == NO_INSTANT || timing->to == NO_INSTANT) {
        if (!arrivals_measure(replay, period_unit(chooser->schedules->period), &chooser->arrivals, err)) {
            return false;
        }
        if (chooser->arrivals.span.end == NO_INSTANT) {
            error_set(err, ERROR_INPUT, "no input of %s has a row with a load time up to now",
                      replay->graph.tested.items[0].microbatch.vertex->label);
            return error_hint(err, "Check --db and --loaded-at, or give the run times with --at.");
        }
    }
    chooser->calendar.span = chooser->arrivals.span;
    chooser->calendar.span.start =
        chooser->calendar.begin > chooser->calendar.span.start ? chooser->calendar.begin : chooser->calendar.span.start;
    chooser->calendar.span.end = timing->to == NO_INSTANT ? chooser->calendar.span.end : timing->to;
    return true;
}

static bool derive_runs(Chooser *chooser, Error *err)
{
    const Timing *timing = &chooser->replay->request->timing;
    Schedules *schedules = chooser->schedules;
    Instant given = timing->from != NO_INSTANT ? timing->from : timing->to;
    schedules->chosen = given == NO_INSTANT;
    schedules->any_hour = schedules->chosen && !timing->cron;
    /* A job that runs less than daily is rare, whatever its batches. */
    schedules->period = schedules->chosen && schedules->period > PERIOD_DAY ? PERIOD_DAY : schedules->period;
    /* The end of a period's first 24th is the earliest time at which a loss is an error. */
    Instant origin = schedules->chosen ? period_shift(schedules->period, 0, 1) / 24 : given;
    chooser->calendar.cadence = (Cadence){timing->cron, timing->every, schedules->period, origin};
    if (!measure_span(chooser, err)) {
        return false;
    }
    if (schedules->chosen) {
        return stretches_choose(chooser->replay, &chooser->calendar, &chooser->arrivals, schedules, err);
    }
    if (timing->from != NO_INSTANT) {
        return runs_from(chooser, err);
    }
    Instant last = cadence_before(&chooser->calendar.cadence, timing->to + 1);
    add_main(chooser, stretch_up_to(chooser->replay->arena, &chooser->calendar, last));
    return true;
}

static void survey_tested(Chooser *chooser)
{
    static const int64_t SHORTEST[] = {
        [PERIOD_HOUR] = HOUR, [PERIOD_DAY] = DAY, [PERIOD_MONTH] = 28 * DAY, [PERIOD_YEAR] = 365 * DAY};
    const Graph *graph = &chooser->replay->graph;
    Calendar *calendar = &chooser->calendar;
    Period *shortest = &chooser->schedules->period;
    *shortest = PERIOD_YEAR;
    calendar->begin = calendar->reach = INT64_MAX;
    for (size_t i = 0; i < graph->tested.count; i++) {
        const TestedModel *tested = &graph->tested.items[i];
        const ModelConfig *config = &tested->microbatch.vertex->config;
        if (tested->problem) {
            continue;
        }
        *shortest = tested->period < *shortest ? tested->period : *shortest;
        if (config->microbatch) {
            int64_t reach = config->lookback * SHORTEST[config->batch_size];
            calendar->begin = config->begin < calendar->begin ? config->begin : calendar->begin;
            calendar->reach = reach < calendar->reach ? reach : calendar->reach;
        }
    }
    calendar->begin = calendar->begin == INT64_MAX ? NO_INSTANT : calendar->begin;
    calendar->reach = calendar->reach == INT64_MAX ? SHORTEST[*shortest] : calendar->reach;
}

static bool refuse_mixed_flags(const Timing *timing, Error *err)
{
    if (timing->at.count && (timing->from != NO_INSTANT || timing->to != NO_INSTANT || timing->every || timing->cron)) {
        error_set(err, ERROR_INPUT, "--at cannot be combined with --from, --to, --every or --schedule");
        return error_hint(err, "Give each run time with --at, or a range with the others.");
    }
    if (timing->cron && timing->every) {
        error_set(err, ERROR_INPUT, "--every cannot be combined with --schedule");
        return error_hint(err, "Both say how often the job runs. Keep one.");
    }
    return true;
}

bool schedules_choose(Replay *replay, Schedules *out, Error *err)
{
    Arena *arena = replay->arena;
    const Timing *timing = &replay->request->timing;
    Chooser chooser = {.replay = replay, .schedules = out};
    *out = (Schedules){0};
    survey_tested(&chooser);
    if (!refuse_mixed_flags(timing, err) || (!timing->at.count && !derive_runs(&chooser, err))) {
        return false;
    }
    if (timing->at.count) {
        Instants runs = {0};
        for (size_t i = 0; i < timing->at.count; i++) {
            LIST_PUSH(arena, &runs, timing->at.items[i]);
        }
        add_main(&chooser, instants_sorted(runs));
    }
    Instants runs = out->each.items[0].runs;
    if (runs.count > REPLAY_RUN_LIMIT) {
        error_set(err, ERROR_INPUT, "the schedule has more than the limit of %d runs", REPLAY_RUN_LIMIT);
        return error_hint(err, "Give a later --from or a longer --every.");
    }
    if (timing->cutover != NO_INSTANT && !runs_cover(runs, timing->cutover)) {
        error_set(err, ERROR_INPUT,
                  "--cutover needs a run before it and one at or after it, but the runs go from %s to %s",
                  instant_iso(arena, runs.items[0]), instant_iso(arena, last_of(runs)));
        return error_hint(err, "Move --cutover, or give other run times.");
    }
    out->calendar = chooser.calendar;
    out->loads = chooser.arrivals.loads;
    replay->moving_vars = moving_vars_find(arena, &replay->graph, last_of(runs));
    return true;
}

Instants schedule_at_phase(Arena *arena, Instants runs, Period period, int64_t phase)
{
    Instants moved = {0};
    LIST_PUSH(arena, &moved, runs.items[0]);
    for (size_t i = 0; i < runs.count; i++) {
        Instant at = period_shift(period, runs.items[i], 0) + phase;
        if (at > last_of(moved)) {
            LIST_PUSH(arena, &moved, at);
        }
    }
    return moved;
}

/* Rows older than the real `begin` stay in, so that their loss still shows. */
static void cut_history(const Replay *replay, Instant first_run, Plan *plan)
{
    const Graph *graph = &replay->graph;
    Period longest = PERIOD_HOUR;
    Instant latest_begin = NO_INSTANT;
    for (size_t i = 0; i < graph->tested.count; i++) {
        longest = graph->tested.items[i].period > longest ? graph->tested.items[i].period : longest;
    }
    Instant cut = period_shift(longest, first_run - replay->request->history, 0);
    Plan uncut = *plan;
    for (size_t i = 0; i < uncut.edits.count; i++) {
        const Edit *begin = &uncut.edits.items[i];
        Instant start = period_shift(begin->model->config.batch_size, begin->number, 0);
        latest_begin = begin->model->drives && start > latest_begin ? start : latest_begin;
    }
    for (size_t i = 0; i < uncut.edits.count; i++) {
        Edit begin = uncut.edits.items[i];
        if (begin.model->drives && begin.number >= latest_begin && begin.number < cut) {
            begin.number = cut;
            *plan = plan_with(replay->arena, *plan, begin);
        }
    }
    *plan = plan_with(replay->arena, *plan, (Edit){EDIT_LEAVE_OUT, .window = {latest_begin, cut}});
}

static void wait_for_rows(Replay *replay, const Vertex *vertex)
{
    bool is_new = vertex->form == FORM_INCREMENTAL && !vertex->config.microbatch;
    for (size_t i = 0; i < replay->awaiting_rows.count; i++) {
        is_new &= replay->awaiting_rows.items[i] != vertex;
    }
    if (is_new) {
        LIST_PUSH(replay->arena, &replay->awaiting_rows, vertex);
    }
}

bool schedule_wait_for_rows(Replay *replay, const TestedModel *tested)
{
    const Version *versions[] = {&tested->legacy, &tested->microbatch};
    size_t before = replay->awaiting_rows.count;
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        wait_for_rows(replay, versions[i]->vertex);
        for (size_t k = 0; k < versions[i]->inputs.count; k++) {
            wait_for_rows(replay, versions[i]->inputs.items[k].vertex);
        }
    }
    return replay->awaiting_rows.count > before;
}

bool schedule_plan(Replay *replay, Instants runs, Plan *out, Error *err)
{
    *out = plan_with_runs(replay->arena, (Plan){0}, runs, replay->request->timing.cutover);
    /* A `begin` that follows the clock counts at the first build, also for the experiments that come later. */
    for (size_t i = 0; i < replay->graph.vertices.count; i++) {
        const Vertex *vertex = replay->graph.vertices.items[i];
        ModelConfig config;
        if (!vertex_has_table(vertex) || !vertex->config.microbatch) {
            continue;
        }
        if (!run_config(replay->arena, replay, vertex, runs.items[0], &config, err)) {
            return false;
        }
        if (replay->request->history || !json_is_true(json_object_get(config.all, "full_refresh"))) {
            LIST_PUSH(replay->arena, &out->edits, (Edit){EDIT_BEGIN, vertex, .number = config.begin});
        }
    }
    if (replay->request->history) {
        cut_history(replay, runs.items[0], out);
    }
    for (size_t i = 0; i < replay->awaiting_rows.count; i++) {
        *out = plan_with(replay->arena, *out, (Edit){EDIT_AWAIT_ROWS, .model = replay->awaiting_rows.items[i]});
    }
    return true;
}

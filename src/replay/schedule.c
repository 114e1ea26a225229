#include "replay/schedule.h"

#include "replay/player.h"

#include <stdlib.h>

enum {
    DEFAULT_RUNS = 14
};

static int by_time(const void *a, const void *b)
{
    Instant first = *(const Instant *)a;
    Instant second = *(const Instant *)b;
    return (first > second) - (first < second);
}

/* From just after the first load to just after the newest, up to now. Empty where nothing was loaded. */
static bool measure_loads(Replay *replay, Window *loads, Error *err)
{
    Variant variant = variant_of(&replay->microbatch);
    Player player = {.arena = replay->arena, .replay = replay, .variant = &variant, .now = instant_now()};
    Sql sql = db_sql(replay->db, replay->arena);
    Window found[2] = {{INT64_MAX, NO_INSTANT}, {INT64_MAX, NO_INSTANT}}; /* of joined inputs, and of driving ones */
    for (size_t i = 0; i < variant.version->inputs.count; i++) {
        const Input *input = variant.version->inputs.items[i];
        const char *from = NULL;
        Rows rows;
        if (!input->loaded.sql) {
            continue;
        }
        const char *epoch = sql_epoch(sql, input->loaded.sql, input->loaded.kind);
        if (!player_input(&player, input, &from, err) ||
            !db_query_read_only(replay->db, sql.arena,
                                arena_printf(sql.arena, "select min(%s), max(%s) from %s as t where %s > %lld", epoch,
                                             epoch, from, epoch, (long long)-SQL_EPOCH_INFINITY),
                                &rows, err)) {
            return false;
        }
        Window *window = &found[input->driving];
        if (rows_text(&rows, 0, 0)) {
            Instant first = (rows_integer(&rows, 0, 0) + 1) * SECOND;
            Instant newest = (rows_integer(&rows, 0, 1) + 1) * SECOND;
            *window =
                (Window){first < window->start ? first : window->start, newest > window->end ? newest : window->end};
        }
    }
    *loads = found[found[1].end != NO_INSTANT];
    loads->end = loads->end < player.now ? loads->end : player.now;
    return true;
}

/* `steps` runs after `anchor`: --every apart, or at the same place in each batch. */
static Instant stepped(const Replay *replay, Instant anchor, int64_t steps)
{
    if (replay->options.every) {
        return anchor + steps * replay->options.every;
    }
    Instant within = anchor - period_shift(replay->period, anchor, 0);
    Instant shifted = period_shift(replay->period, anchor, steps) + within;
    Instant next_period = period_shift(replay->period, anchor, steps + 1);
    return shifted < next_period ? shifted : next_period - DAY + within % DAY; /* the 31st, in a shorter month */
}

static void count_back(Replay *replay, Window span)
{
    for (int64_t i = 0; i < DEFAULT_RUNS && (i == 0 || stepped(replay, span.end, -i) >= span.start); i++) {
        LIST_PUSH(replay->arena, &replay->runs, stepped(replay, span.end, -i));
    }
    if (replay->runs.count == 1 && span.start < span.end) {
        LIST_PUSH(replay->arena, &replay->runs, span.start);
    }
    if (replay->runs.count == 1) {
        replay->unproven =
            "its inputs were loaded all at once, or before `begin`, so there are no days of arrivals to replay";
    }
}

static bool derive_runs(Replay *replay, Error *err)
{
    const ReplayOptions *options = &replay->options;
    Window span = {options->from, options->to};
    if (options->from == NO_INSTANT || options->to == NO_INSTANT) {
        if (!measure_loads(replay, &span, err)) {
            return false;
        }
        if (span.end == NO_INSTANT) {
            error_set(err, ERROR_INPUT, "no input of %s has a row with a load time up to now",
                      replay->microbatch.node->name);
            return error_hint(err, "Check --db and --loaded-at, or give the run times with --at.");
        }
        const ModelConfig *config = &replay->microbatch.config;
        span.start = config->microbatch && config->begin > span.start ? config->begin : span.start;
        span.end = options->to == NO_INSTANT ? span.end : options->to;
    }
    if (options->from == NO_INSTANT) {
        count_back(replay, span);
        return true;
    }
    for (int64_t i = 0; i <= REPLAY_RUN_LIMIT && stepped(replay, options->from, i) <= span.end; i++) {
        LIST_PUSH(replay->arena, &replay->runs, stepped(replay, options->from, i));
    }
    if (!replay->runs.count) {
        error_set(err, ERROR_INPUT, "--from is after the last run, %s", instant_iso(replay->arena, span.end));
        return error_hint(err, "Give an earlier --from or a later --to.");
    }
    if (options->to == NO_INSTANT && replay_last_run(replay) < span.end) { /* so that the newest rows are seen too */
        Instant next = stepped(replay, options->from, (int64_t)replay->runs.count);
        LIST_PUSH(replay->arena, &replay->runs, next < instant_now() ? next : span.end);
    }
    return true;
}

bool schedule_plan(Replay *replay, Error *err)
{
    const ReplayOptions *options = &replay->options;
    if (options->at.count && (options->from != NO_INSTANT || options->to != NO_INSTANT || options->every)) {
        error_set(err, ERROR_INPUT, "--at cannot be combined with --from, --to or --every");
        return error_hint(err, "Give each run time with --at, or a range with the others.");
    }
    for (size_t i = 0; i < options->at.count; i++) {
        LIST_PUSH(replay->arena, &replay->runs, options->at.items[i]);
    }
    if (!options->at.count && !derive_runs(replay, err)) {
        return false;
    }
    if (replay->runs.count > REPLAY_RUN_LIMIT) {
        error_set(err, ERROR_INPUT, "the schedule has more than the limit of %d runs", REPLAY_RUN_LIMIT);
        return error_hint(err, "Give a later --from or a longer --every.");
    }
    qsort(replay->runs.items, replay->runs.count, sizeof(Instant), by_time);
    Instant first = replay->runs.items[0];
    if (options->cutover != NO_INSTANT && (options->cutover <= first || options->cutover > replay_last_run(replay))) {
        error_set(err, ERROR_INPUT,
                  "--cutover needs a run before it and one at or after it, but the runs go from %s to %s",
                  instant_iso(replay->arena, first), instant_iso(replay->arena, replay_last_run(replay)));
        return error_hint(err, "Move --cutover, or give other run times.");
    }
    return true;
}

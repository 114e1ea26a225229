#include "replay/schedule.h"

#include "replay/player.h"

#include <stdlib.h>

enum {
    DEFAULT_RUNS = 14
};

static int by_value(const void *a, const void *b)
{
    Instant first = *(const Instant *)a;
    Instant second = *(const Instant *)b;
    return (first > second) - (first < second);
}

/* The rows that one input got in an hour or a day. */
typedef struct {
    Window times; /* from just after the first to just after the last */
    int64_t rows;
} Load;
typedef LIST(Load) Loads;

static bool add_loads(Player *player, const Input *input, Loads *loads, Error *err)
{
    const Replay *replay = player->replay;
    Sql sql = db_sql(replay->db, replay->arena);
    const char *from = NULL;
    Rows rows;
    if (!player_input(player, input, &from, err)) {
        return false;
    }
    const char *query =
        arena_printf(sql.arena,
                     "select min(bp_time), max(bp_time), count(*) from (select %s as bp_time from %s as t) as t where "
                     "bp_time > %lld group by %s",
                     sql_epoch(sql, input->loaded.sql, input->loaded.kind), from, (long long)-SQL_EPOCH_INFINITY,
                     sql_floor_divide(sql, "bp_time", (replay->period == PERIOD_HOUR ? HOUR : DAY) / SECOND));
    if (!db_query_read_only(replay->db, sql.arena, query, &rows, err)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        Window times = {(rows_integer(&rows, i, 0) + 1) * SECOND, (rows_integer(&rows, i, 1) + 1) * SECOND};
        LIST_PUSH(sql.arena, loads, (Load){times, rows_integer(&rows, i, 2)});
    }
    return true;
}

static bool add_version_loads(Replay *replay, Version *version, bool driving, Strings *measured, Loads *loads,
                              Error *err)
{
    Variant variant = variant_of(version);
    Player player = {.arena = replay->arena, .replay = replay, .variant = &variant, .now = instant_now()};
    for (size_t i = 0; i < version->inputs.count; i++) {
        const Input *input = version->inputs.items[i];
        const char *name = input->table ? input->table : input->label;
        if (input->loaded.sql && input->driving == driving && !strings_contain(*measured, name)) {
            LIST_PUSH(replay->arena, measured, name);
            if (!add_loads(&player, input, loads, err)) {
                return false;
            }
        }
    }
    return true;
}

/* Of the driving inputs, or for want of those the joined ones, up to now. *span ends at NO_INSTANT where there is none.
 */
static bool measure_loads(Replay *replay, Loads *loads, Window *span, Error *err)
{
    for (int driving = 1; driving >= 0 && !loads->count; driving--) {
        Strings measured = {0};
        if (!add_version_loads(replay, &replay->microbatch, driving, &measured, loads, err) ||
            !add_version_loads(replay, &replay->legacy, driving, &measured, loads, err)) {
            return false;
        }
    }
    Instant now = instant_now();
    *span = (Window){INT64_MAX, NO_INSTANT};
    for (size_t i = 0; i < loads->count; i++) {
        Window times = loads->items[i].times;
        span->start = times.start < span->start ? times.start : span->start;
        span->end = times.end > span->end ? times.end : span->end;
    }
    span->end = span->end < now ? span->end : now;
    return true;
}

/* One straggler after a quiet spell draws the default runs away from all the other rows. */
static void doubt_quiet_runs(Replay *replay, Loads loads)
{
    enum {
        FEWEST_TO_JUDGE = 3
    };
    Instants earlier = {0}; /* their sizes */
    Instant last_earlier = NO_INSTANT;
    int64_t during = 0;
    for (size_t i = 0; i < loads.count; i++) {
        Load load = loads.items[i];
        if (load.times.end <= replay->runs.items[0]) {
            LIST_PUSH(replay->arena, &earlier, load.rows);
            last_earlier = load.times.end > last_earlier ? load.times.end : last_earlier;
        } else if (load.times.start <= replay_last_run(replay)) {
            during += load.rows;
        }
    }
    if (earlier.count < FEWEST_TO_JUDGE) {
        return;
    }
    qsort(earlier.items, earlier.count, sizeof(int64_t), by_value);
    if (during < earlier.items[earlier.count / 2]) {
        replay->unproven = arena_printf(replay->arena, "only %s arrived during the runs, which follow a quiet spell",
                                        text_count(replay->arena, during, "row"));
        replay->unproven_hint = arena_printf(replay->arena, "Replay a busy stretch, as with --to %s.",
                                             instant_iso(replay->arena, last_earlier));
    }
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
        replay->unproven_hint =
            "Name a column that tells when each row first arrived with --loaded-at, or give the run times with --at.";
    }
}

static bool derive_runs(Replay *replay, Error *err)
{
    const ReplayOptions *options = &replay->options;
    Window span = {options->from, options->to};
    Loads loads = {0};
    if (options->from == NO_INSTANT || options->to == NO_INSTANT) {
        if (!measure_loads(replay, &loads, &span, err)) {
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
        qsort(replay->runs.items, replay->runs.count, sizeof(Instant), by_value);
        if (options->to == NO_INSTANT && !replay->unproven) {
            doubt_quiet_runs(replay, loads);
        }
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
    qsort(replay->runs.items, replay->runs.count, sizeof(Instant), by_value);
    Instant first = replay->runs.items[0];
    if (options->cutover != NO_INSTANT && (options->cutover <= first || options->cutover > replay_last_run(replay))) {
        error_set(err, ERROR_INPUT,
                  "--cutover needs a run before it and one at or after it, but the runs go from %s to %s",
                  instant_iso(replay->arena, first), instant_iso(replay->arena, replay_last_run(replay)));
        return error_hint(err, "Move --cutover, or give other run times.");
    }
    return true;
}

#include "checks/drills/field.h"

#include "adapters/hash.h"
#include "replay/stretches.h"

enum {
    RUNS_STEP = 4
};

/* A row that history deletes would blur what a drill's own trouble did, so it is gone from the start. */
static Plan without_deleted_rows(const Field *field, Plan plan, Instants runs)
{
    Vertices vertices = field->replay->graph.vertices;
    plan = plan_with_runs(field->arena, plan, runs, NO_INSTANT);
    for (size_t i = 0; i < vertices.count; i++) {
        if (vertices.items[i]->source.removed.sql) {
            Edit settled = {EDIT_CHANGED_BY, vertices.items[i], .number = plan_last_run(&plan)};
            plan = plan_with(field->arena, plan, settled);
        }
    }
    return plan;
}

static void settle_calm(Field *field, Plan plan)
{
    field->calm = without_deleted_rows(field, plan, field->runs);
    field->busy_run = stretch_first_busy_run(field->schedules, field->runs);
}

static Field field_of(Replay *replay, const Schedules *schedules, Instants runs)
{
    return (Field){.arena = replay->arena,
                   .sql = db_sql(replay->db, replay->arena),
                   .replay = replay,
                   .schedules = schedules,
                   .runs = runs};
}

/* A play with no goals builds nothing, and holds the first builds of the plays that start from it. */
static void start_origin(Field *field)
{
    Playback *origin = NULL;
    if (!field->failed &&
        field_check(field, play(field->replay, &(PlayRequest){.plan = field->calm}, &origin, &field->err))) {
        LIST_PUSH(field->arena, &field->staged, (Staged){origin, true});
    }
    field->origin = origin;
}

void field_open(Field *field, Replay *replay, const Schedules *schedules, int64_t duration)
{
    *field = field_of(replay, schedules, stretch_for_drills(replay->arena, schedules, duration));
    Plan plan = {0};
    field_check(field, schedule_plan(replay, field->runs, &plan, &field->err));
    settle_calm(field, plan);
    start_origin(field);
}

const char *field_one_row_in(const Field *field, const Vertex *input, int64_t count)
{
    const char *checksum = sql_row_checksum(field->sql, sql_column_values(field->sql, input->source.columns));
    return arena_printf(field->arena, "%s = 0", sql_remainder(field->sql, checksum, count));
}

static void thin_out(Field *field, int64_t thinning)
{
    Vertices vertices = field->replay->graph.vertices;
    for (size_t i = 0; i < vertices.count; i++) {
        const Vertex *input = vertices.items[i];
        if (input->form == FORM_IN_PLACE && input->drives && input->source.loaded.sql && !input->source.snapshot) {
            const char *others = arena_printf(field->arena, "not (%s)", field_one_row_in(field, input, thinning));
            Edit absent = {EDIT_DELAYED, input, .text = others, .number = NEVER, .window = {NO_INSTANT, NEVER}};
            field->calm = plan_with(field->arena, field->calm, absent);
            field->thinning = thinning;
        }
    }
}

void field_open_after(Field *field, Replay *replay, const Schedules *schedules, const Playback *played,
                      int64_t thinning)
{
    *field = field_of(replay, schedules, plan_runs(replay->arena, &played->plan));
    settle_calm(field, played->plan);
    if (thinning > 1) {
        thin_out(field, thinning);
    }
    field->origin = field->borrowed = played;
    if (!plan_equal(&field->calm, &played->plan)) {
        start_origin(field);
    }
}

static void drop_staged(Field *field, bool lasting_too)
{
    size_t left = 0;
    for (size_t i = 0; i < field->staged.count; i++) {
        Staged staged = field->staged.items[i];
        if (field->failed || field->keeps || (staged.lasting && !lasting_too)) {
            field->staged.items[left++] = staged;
        } else {
            field_check(field, playback_drop(field->replay, staged.playback, NULL, &field->err));
        }
    }
    field->staged.count = left;
}

void field_sweep(Field *field)
{
    drop_staged(field, false);
}

void field_close(Field *field)
{
    drop_staged(field, true);
}

bool field_check(Field *field, bool ok)
{
    field->failed = field->failed || !ok;
    return ok;
}

bool field_is_dry(const Field *field)
{
    return scratch_is_listing(field->replay->scratch);
}

Rows field_query(Field *field, const char *query)
{
    Rows rows = {0};
    bool ok = !field->failed &&
              field_check(field, db_query_read_only(field->replay->db, field->arena, query, &rows, &field->err));
    return ok ? rows : (Rows){0};
}

Playback *field_play_all(Field *field, Plan plan, Goals goals, bool lasting)
{
    Replay *replay = field->replay;
    PlayRequest request = {plan, goals, .label = "drill", .origin = field->origin};
    Playback *playback = NULL;
    if (field->failed) {
        return NULL;
    }
    replay->progress.drills = true;
    replay->progress.done = 0;
    replay->progress.total = play_steps(replay, &request);
    if (!field_check(field, play(replay, &request, &playback, &field->err))) {
        return NULL;
    }
    LIST_PUSH(field->arena, &field->staged, (Staged){playback, lasting});
    return playback;
}

/* Once a model has failed, those that only it needed are played no further. */
static bool has_built(const Field *field, const Playback *playback, const Plan *plan, const Vertex *model)
{
    const ModelLog *log = journal_log(&playback->journal, model);
    bool finished = log->runs.count > 0;
    for (size_t i = 0; finished && i < field->replay->graph.vertices.count; i++) {
        finished = !playback->journal.logs[i].failed;
    }
    return (finished || log->failed) && plan_equal(&playback->plan, plan);
}

const Playback *field_play(Field *field, Plan plan, const Vertex *model, bool lasting)
{
    if (field->failed) {
        return NULL;
    }
    if (field->borrowed && has_built(field, field->borrowed, &plan, model)) {
        return field->borrowed;
    }
    for (size_t i = 0; i < field->staged.count; i++) {
        if (has_built(field, field->staged.items[i].playback, &plan, model)) {
            return field->staged.items[i].playback;
        }
    }
    return field_play_all(field, plan, (Goals){&model, 1, 0}, lasting);
}

void field_end_days(Field *field)
{
    Vertices vertices = field->replay->graph.vertices;
    for (size_t i = 0; i < vertices.count; i++) {
        const Source *source = &vertices.items[i]->source;
        if (source->arrival == ARRIVAL_ASSUMED && source->loaded.kind == KIND_DATE) {
            Edit edit = {EDIT_DAYS_END, vertices.items[i], .number = field->runs.items[0]};
            field->calm = plan_with(field->arena, field->calm, edit);
            field->busy_run += !field->busy_run && field->runs.count > 1; /* the first build has all of its day */
        }
    }
}

Plan field_calm(const Field *field, Instants runs)
{
    return plan_with_runs(field->arena, field->calm, runs, NO_INSTANT);
}

Plan field_calm_begun_earlier(Field *field, Instants runs, int64_t duration)
{
    Instants longer = stretch_begun_earlier(field->arena, field->schedules, runs, duration);
    Plan plan = {0};
    return longer.count > runs.count && !field->failed &&
                   field_check(field, schedule_plan(field->replay, longer, &plan, &field->err))
               ? without_deleted_rows(field, plan, longer)
               : field_calm(field, runs);
}

Instants runs_through(Instants runs, Instant time)
{
    size_t before = 0;
    while (before < runs.count && runs.items[before] < time) {
        before++;
    }
    size_t count = (before + 2 + RUNS_STEP - 1) / RUNS_STEP * RUNS_STEP;
    return (Instants){runs.items, count < runs.count ? count : runs.count, 0};
}

Instant runs_from_on(Instants runs, Instant time)
{
    for (size_t i = 0; i < runs.count; i++) {
        if (runs.items[i] >= time) {
            return runs.items[i];
        }
    }
    return NO_INSTANT;
}

Instants field_latest_runs(const Field *field)
{
    Period period = field->schedules->period;
    return field->schedules->any_hour
               ? schedule_at_phase(field->arena, field->runs, period, period_shift(period, 0, 1) - MINUTE)
               : field->runs;
}

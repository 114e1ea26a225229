#include "replay/play.h"

#include "base/thread.h"
#include "replay/first_builds.h"
#include "replay/run.h"

/* Which vertices are built, by index. */
typedef struct {
    bool *before_cutover;
    bool *otherwise;
} Cast;

typedef struct {
    Replay *replay;
    const PlayRequest *request;
    Playback *playback;
    Cast cast;
    FirstBuilds *first_builds;      /* to copy from and add to; or NULL */
    const bool *shares_first_build; /* with those, by vertex */
    atomic_bool some_failed;        /* since the cast was chosen */
    atomic_bool stopped;            /* by one side's error, so that the other need not go on */
    Error *err;                     /* the first such error */
} Play;

/* One side's part in one run. */
typedef struct {
    Play *play;
    Side side;
    RunEvent run;
} Lane;

static void mark_with_parents(Arena *arena, const Plan *plan, Instant now, const Vertex *vertex, bool *marked)
{
    Goals pending = {0};
    LIST_PUSH(arena, &pending, vertex);
    while (pending.count) {
        vertex = pending.items[--pending.count];
        for (size_t i = 0; !marked[vertex->index] && vertex->form != FORM_IN_PLACE && i < vertex->parents.count; i++) {
            LIST_PUSH(arena, &pending, plan_stand_in(plan, vertex->parents.items[i].vertex, now));
        }
        marked[vertex->index] = true;
    }
}

/* Nothing can be compared with a model that has failed, so its other version is given up too. */
static bool is_given_up(const Journal *journal, const Vertex *goal)
{
    return journal && (journal_log(journal, goal)->failed ||
                       (goal->under_test && goal->twin && journal_log(journal, goal->twin)->failed));
}

/* `journal` is NULL before the play. */
static Cast cast_of(Arena *arena, const Replay *replay, const PlayRequest *request, const Journal *journal)
{
    Vertices vertices = replay->graph.vertices;
    const Plan *plan = &request->plan;
    Instant cutover = plan_cutover(plan);
    Cast cast = {ARENA_ARRAY(arena, bool, vertices.count), ARENA_ARRAY(arena, bool, vertices.count)};
    for (size_t i = 0; i < request->goals.count; i++) {
        const Vertex *goal = request->goals.items[i];
        if (is_given_up(journal, goal)) {
            continue;
        }
        if (request->parents) {
            cast.otherwise[goal->index] = true;
        } else {
            mark_with_parents(arena, plan, plan_last_run(plan), goal, cast.otherwise);
        }
    }
    for (size_t i = 0; cutover != NO_INSTANT && i < vertices.count; i++) {
        const Vertex *old = vertices.items[i]->side == SIDE_MICROBATCH ? vertices.items[i]->twin : vertices.items[i];
        if (cast.otherwise[i] && old && vertex_has_table(old)) {
            mark_with_parents(arena, plan, cutover - 1, old, cast.before_cutover);
        }
    }
    return cast;
}

static bool takes_part(Cast cast, const Plan *plan, const Vertex *vertex, Instant now)
{
    return (now < plan_cutover(plan) ? cast.before_cutover : cast.otherwise)[vertex->index];
}

int64_t play_steps(const Replay *replay, const PlayRequest *request)
{
    Arena arena = {0};
    Cast cast = cast_of(&arena, replay, request, NULL);
    Instants runs = plan_runs(&arena, &request->plan);
    int64_t steps = 0;
    for (size_t i = 0; i < replay->graph.vertices.count; i++) {
        const Vertex *vertex = replay->graph.vertices.items[i];
        bool played = vertex_has_table(vertex) && (cast.otherwise[i] || cast.before_cutover[i]);
        steps += played ? plan_batches(&request->plan, vertex) : 0;
        for (size_t k = 0; played && !vertex->config.microbatch && k < runs.count; k++) {
            steps += takes_part(cast, &request->plan, vertex, runs.items[k]);
        }
    }
    arena_release(&arena);
    return steps;
}

static ModelTable *table_of(const Play *play, const Vertex *vertex)
{
    static const char *const LABELS[] = {
        [SIDE_LEGACY] = "legacy", [SIDE_MICROBATCH] = "microbatch", [SIDE_BOTH] = "shared"};
    Replay *replay = play->replay;
    ModelTable *table = &play->playback->tables[vertex->index];
    if (!table->scratch) {
        Session *session = replay_session(replay, vertex);
        const char *label = play->request->label ? play->request->label : LABELS[vertex->side];
        *table = (ModelTable){.arena = &session->memory,
                              .db = session->db,
                              .scratch = replay->scratch,
                              .warehouse = replay->request->warehouse,
                              .relation = scratch_name(replay->scratch, label),
                              .is_reference = play->request->parents != NULL};
    }
    return table;
}

static void inherit_failure(const Play *play, const Vertex *vertex, Instant now)
{
    ModelLog *logs = play->playback->journal.logs;
    ModelLog *own = &logs[vertex->index];
    for (size_t i = 0; !own->failed && vertex->form != FORM_IN_PLACE && i < vertex->parents.count; i++) {
        const ModelLog *parent =
            &logs[plan_stand_in(&play->request->plan, vertex->parents.items[i].vertex, now)->index];
        own->failed = parent->failed;
        own->failure = parent->failure;
    }
}

/* A failure of the model goes into its log. Any other stops the play. */
static void note_outcome(Play *play, const Vertex *vertex, bool ok, const Error *err)
{
    ModelLog *log = &play->playback->journal.logs[vertex->index];
    if (ok) {
        return;
    }
    if (problem_confine(&replay_session(play->replay, vertex)->memory, err, &log->failure)) {
        log->failed = vertex;
        play->some_failed = true;
    } else if (!atomic_exchange(&play->stopped, true)) {
        *play->err = *err;
    }
}

/* A table that is built anew at each run costs no more than a copy. */
static bool build_or_copy(Play *play, const Vertex *vertex, const RunEvent *run, Error *err)
{
    ModelTable *table = table_of(play, vertex);
    ModelLog *log = &play->playback->journal.logs[vertex->index];
    bool shared = play->first_builds && play->shares_first_build[vertex->index] && vertex->form != FORM_TABLE &&
                  !run->backfill && !log->runs.count && run->at == play->request->plan.events.items[0].at;
    bool restored = false;
    table->db = replay_session(play->replay, vertex)->db;
    if (shared && !first_builds_restore(play->first_builds, vertex, table, log, &restored, err)) {
        return false;
    }
    return restored || (run_model(play->replay, play->playback, vertex, run, err) &&
                        (!shared || first_builds_keep(play->first_builds, vertex, table, log, err)));
}

static bool has_unfinished_parent(const Play *play, const Vertex *vertex, Instant now)
{
    for (size_t i = 0; vertex->form != FORM_IN_PLACE && i < vertex->parents.count; i++) {
        const Vertex *parent = plan_stand_in(&play->request->plan, vertex->parents.items[i].vertex, now);
        if (play->playback->journal.logs[parent->index].unfinished) {
            return true;
        }
    }
    return false;
}

/* `dbt retry` runs what failed or was skipped: of a model with some batches done, only the others. */
static void run_vertex(Play *play, const Vertex *vertex, const RunEvent *run)
{
    ModelLog *log = &play->playback->journal.logs[vertex->index];
    if (run->is_retry && !log->unfinished) {
        return;
    }
    Window owed = log->owed;
    RunEvent own = *run;
    own.backfill = run->is_retry && owed.start < owed.end ? &owed : run->backfill;
    log->owed = (Window){0};
    log->unfinished = !run->backfill && has_unfinished_parent(play, vertex, run->at);
    inherit_failure(play, vertex, run->at);
    if (vertex_has_table(vertex) && !log->failed && !log->unfinished) {
        Error err = {0};
        note_outcome(play, vertex, build_or_copy(play, vertex, &own, &err), &err);
    }
}

static void *run_lane(void *context)
{
    const Lane *lane = context;
    Play *play = lane->play;
    Vertices vertices = play->replay->graph.vertices;
    for (size_t i = 0; !play->stopped && i < vertices.count; i++) {
        if (vertices.items[i]->side == lane->side &&
            takes_part(play->cast, &play->request->plan, vertices.items[i], lane->run.at)) {
            run_vertex(play, vertices.items[i], &lane->run);
        }
    }
    return NULL;
}

/* The side whose models read the other's in this plan; or SIDE_UNKNOWN. */
static Side borrowing_side(const Plan *plan)
{
    for (size_t i = 0; i < plan->edits.count; i++) {
        if (plan->edits.items[i].kind == EDIT_OTHER_VERSION) {
            return plan->edits.items[i].model->side;
        }
    }
    return SIDE_UNKNOWN;
}

static const char *random_uuid(Arena *arena)
{
    const char *hex = text_random(arena, 30);
    return arena_printf(arena, "%.8s-%.4s-4%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12, hex + 15, hex + 18);
}

/* What the sides share comes first. The two then run at once, where each has a connection and needs nothing of the
 * other. */
static void play_run(Play *play, Instant at, bool is_retry)
{
    Replay *replay = play->replay;
    RunEvent run = {
        .at = at, .invocation_id = random_uuid(replay->arena), .stopped = &play->stopped, .is_retry = is_retry};
    run.gauged = play->request->gauged_run && *play->request->gauged_run == at;
    Side borrowing = borrowing_side(&play->request->plan);
    Lane shared = {play, SIDE_BOTH, run};
    Lane first = {play, borrowing == SIDE_LEGACY ? SIDE_MICROBATCH : SIDE_LEGACY, run};
    Lane second = {play, borrowing == SIDE_LEGACY ? SIDE_LEGACY : SIDE_MICROBATCH, run};
    pthread_t thread;
    run_lane(&shared);
    bool parallel = borrowing == SIDE_UNKNOWN && db_are_apart(replay->sessions[0].db, replay->sessions[1].db) &&
                    thread_start(&thread, run_lane, &first) == 0;
    if (!parallel) {
        run_lane(&first);
    }
    run_lane(&second);
    if (parallel) {
        pthread_join(thread, NULL);
    }
}

/* The table keeps the old model's indexes and partitions, since dbt makes those only as it creates one. */
static bool take_over(Play *play, const Vertex *vertex, Error *err)
{
    ModelTable *table = table_of(play, vertex);
    table->db = replay_session(play->replay, vertex)->db;
    bool ok = table_copy(table, &vertex->twin->config, &play->playback->tables[vertex->twin->index], err);
    table->empty_from = ANY_TIME;
    return ok;
}

static void play_cutover(Play *play)
{
    Vertices vertices = play->replay->graph.vertices;
    ModelLog *logs = play->playback->journal.logs;
    for (size_t i = 0; !play->stopped && i < vertices.count; i++) {
        const Vertex *vertex = vertices.items[i];
        const Vertex *old = vertex->twin;
        if (vertex->side != SIDE_MICROBATCH || !play->cast.otherwise[i] || !vertex_has_table(vertex) || !old) {
            continue;
        }
        logs[i].failed = logs[old->index].failed;
        logs[i].failure = logs[old->index].failure;
        Error err = {0};
        if (!logs[i].failed && vertex_takes_over(vertex) && play->playback->tables[old->index].exists) {
            note_outcome(play, vertex, take_over(play, vertex, &err), &err);
        }
    }
}

static Playback *start_playback(const Replay *replay, const PlayRequest *request)
{
    size_t count = replay->graph.vertices.count;
    Playback *playback = ARENA_NEW(replay->arena, Playback);
    *playback = (Playback){request->plan,
                           first_builds_new(replay, request->plan),
                           ARENA_ARRAY(replay->arena, ModelTable, count),
                           {ARENA_ARRAY(replay->arena, ModelLog, count)}};
    for (size_t i = 0; request->parents && i < count; i++) {
        playback->tables[i] = request->parents->tables[i];
    }
    for (size_t i = 0; i < request->goals.count; i++) {
        playback->tables[request->goals.items[i]->index] = (ModelTable){0};
    }
    return playback;
}

bool play(Replay *replay, const PlayRequest *request, Playback **out, Error *err)
{
    *out = start_playback(replay, request);
    Play play = {.replay = replay,
                 .request = request,
                 .playback = *out,
                 .cast = cast_of(replay->arena, replay, request, NULL),
                 .err = err};
    if ((request->origin || request->has_experiments) && !replay->request->no_shortcuts) {
        play.first_builds = (request->origin ? request->origin : *out)->first_builds;
        play.shares_first_build = first_builds_share(replay, play.first_builds, &request->plan);
    }
    const Watcher *watcher = &request->watcher;
    for (size_t i = 0; !play.stopped && i < request->plan.events.count; i++) {
        const Event *event = &request->plan.events.items[i];
        if (event->kind == EVENT_RUN) {
            play_run(&play, event->at, false);
            play.stopped =
                play.stopped || (watcher->after_run && !watcher->after_run(watcher->context, *out, event->at, err));
        } else if (event->kind == EVENT_RETRY) {
            play_run(&play, event->at, true);
        } else if (event->kind == EVENT_CUTOVER) {
            play_cutover(&play);
        } else if (play.cast.otherwise[event->model->index]) {
            run_vertex(&play, event->model,
                       &(RunEvent){event->at, random_uuid(replay->arena), &event->batches, .stopped = &play.stopped});
        }
        if (atomic_exchange(&play.some_failed, false)) {
            play.cast = cast_of(replay->arena, replay, request, &play.playback->journal);
        }
    }
    return !play.stopped;
}

bool playback_check(const Playback *playback, const Vertex *model, Error *err)
{
    const ModelLog *log = journal_log(&playback->journal, model);
    if (log->failed) {
        *err = *log->failure;
    }
    return !log->failed;
}

const char *playback_table(const Replay *replay, const Playback *playback, const Vertex *model)
{
    const ModelTable *table = &playback->tables[model->index];
    return table->exists ? sql_relation(db_sql(replay->db, replay->arena), &table->relation) : NULL;
}

bool playback_drop(Replay *replay, Playback *playback, const Vertex *spared, Error *err)
{
    for (size_t i = 0; i < replay->graph.vertices.count; i++) {
        ModelTable *table = &playback->tables[i];
        if (table->exists && playback->journal.logs[i].runs.count && replay->graph.vertices.items[i] != spared) {
            table->exists = false;
            if (!scratch_drop(replay->scratch, replay->db, &table->relation, err)) {
                return false;
            }
        }
    }
    return first_builds_drop(replay, playback->first_builds, err);
}

Moment playback_moment(Replay *replay, const Playback *playback, const Plan *plan, const Vertex *model, Instant now)
{
    Moment moment = moment_of_present(replay, model, ARENA_NEW(replay->arena, ModelLog));
    moment.plan = plan;
    moment.tables = playback->tables;
    moment.now = now;
    moment.full_refresh = true;
    return moment;
}

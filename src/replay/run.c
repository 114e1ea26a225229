#include "replay/run.h"

#include "dbt/batch.h"
#include "replay/batches.h"

bool run_config(Arena *arena, const Replay *replay, const Vertex *model, Instant now, ModelConfig *out, Error *err)
{
    const Node *node = model->node;
    *out = model->config;
    return text_equal(out->materialized, "view") ||
           (render_config_with(arena, model->home->project, model->node, now,
                               moving_vars_at(arena, &replay->moving_vars, now), &node, err) &&
            (node == model->node || config_read(arena, node, out, err)));
}

/* A model that reads model.batch unguarded needs one, and gets all of its batches as a single one. */
static bool run_unbatched(const Run *run, Error *err)
{
    const Window *cut = run->unbatched->window.start < run->unbatched->window.end ? &run->unbatched->window : NULL;
    if (!run->log->as_one_batch) {
        if (step_run(run, (Step){cut, cut, .first = true, .last = true}, err)) {
            return true;
        }
        if (!run->config.microbatch || run->log->runs.count > 1 || !error_is_refusal(err)) {
            return false;
        }
    }
    Window whole = batch_span(&run->config, run->event->at, true);
    run->log->as_one_batch = true;
    return step_run(run, (Step){&whole, cut, .first = true, .last = true}, err);
}

static bool is_failed_by(const Run *run, EditKind kind)
{
    const Edit *failure = plan_edit(run->plan, kind, run->model);
    return failure && failure->number == run->event->at && run->table->exists && !run->event->is_retry &&
           !run->event->backfill;
}

static bool fail_at_once(const Run *run, Error *err)
{
    Window first = {0};
    const Window *batch = run->config.microbatch ? &first : NULL;
    if (batch) {
        first =
            batch_at(run->config.batch_size, plan_span(run->plan, run->model, &run->config, run->event->at, false), 0);
    }
    run->log->unfinished = true;
    return step_run(run, (Step){batch, batch, .first = true, .fails = true}, err);
}

/* The pre-hooks go with the first batch, and the post-hooks with the last, which may be the one that fails. */
static bool fail_second_batch(const Run *run, Window span, Error *err)
{
    Window failing = batch_at(run->config.batch_size, span, 1);
    Run before = *run;
    Run after = *run;
    before.skips_post_hooks = after.skips_pre_hooks = true;
    run->log->unfinished = true;
    run->log->owed = failing;
    return batches_run(&before, (Window){span.start, failing.start}, err) &&
           step_run(run, (Step){&failing, &failing, .fails = true}, err) &&
           (failing.end == span.end || batches_run(&after, (Window){failing.end, span.end}, err));
}

/* Whether the run finds no table, though there is one. */
static bool starts_over(const Run *run, Arena *arena, bool *out, Error *err)
{
    *out = false;
    if (!run->table->exists || run->model->form != FORM_INCREMENTAL || run->gather || run->event->backfill) {
        return true;
    }
    *out = json_is_true(json_object_get(run->config.all, "full_refresh"));
    if (*out || run->unbatched || !plan_edit(run->plan, EDIT_AWAIT_ROWS, run->model) || !run->log->runs.count ||
        !run->log->runs.items[run->log->runs.count - 1].first_build) {
        return true;
    }
    const char *table = sql_relation(db_sql(run->session->db, arena), &run->table->relation);
    Rows rows = {0};
    bool ok = db_query_read_only(run->session->db, arena, arena_printf(arena, "select 1 as one from %s limit 1", table),
                                 &rows, err);
    *out = !rows.count;
    return ok;
}

static bool run_by_config(Run *run, Arena *arena, Error *err)
{
    ModelTable *table = run->table;
    const RunEvent *event = run->event;
    bool is_dropped = false;
    if (is_failed_by(run, EDIT_FIRST_BATCH_FAILS)) {
        return fail_at_once(run, err);
    }
    if (!starts_over(run, arena, &is_dropped, err)) {
        return false;
    }
    if (is_dropped) {
        table->exists = false;
        if (!scratch_drop(table->scratch, run->session->db, &table->relation, err)) {
            return false;
        }
    }
    ModelRun entry = {.at = event->at, .first_build = !table->exists};
    if (run->config.microbatch && !run->unbatched) {
        entry.batches = event->backfill ? *event->backfill
                                        : plan_span(run->plan, run->model, &run->config, event->at, entry.first_build);
    }
    LIST_PUSH(&run->session->memory, &run->log->runs, entry);
    if (is_failed_by(run, EDIT_SECOND_BATCH_FAILS) && batch_count(run->config.batch_size, entry.batches) > 1) {
        return fail_second_batch(run, entry.batches, err);
    }
    return run->unbatched           ? run_unbatched(run, err)
           : run->config.microbatch ? batches_run(run, entry.batches, err)
                                    : step_run(run, (Step){.first = true, .last = true, .gauged = run->gauged}, err);
}

bool run_model(Replay *replay, Playback *playback, const Vertex *model, const RunEvent *event, Error *err)
{
    const Plan *plan = &playback->plan;
    Run run = {.replay = replay,
               .playback = playback,
               .plan = plan,
               .model = model,
               .event = event,
               .session = replay_session(replay, model),
               .table = &playback->tables[model->index],
               .log = &playback->journal.logs[model->index],
               .unbatched = plan_edit(plan, EDIT_UNBATCHED, model),
               .gather = plan_edit(plan, EDIT_GATHER, model),
               .gauged = event->gauged && model->under_test};
    Arena arena = {0};
    bool ok = run_config(&arena, replay, model, event->at, &run.config, err);
    run.config = plan_config(plan, model, run.config);
    session_begin_run(run.session, &arena);
    ok = ok && run_by_config(&run, &arena, err);
    Error later;
    ok = session_end_run(run.session, ok ? err : &later) && ok;
    arena_release(&arena);
    return ok;
}

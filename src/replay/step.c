#include "replay/step.h"

#include "base/cancel.h"
#include "replay/hooks.h"
#include "replay/quote.h"
#include "replay/strategy/snapshot.h"
#include "replay/workload.h"

/* A hook brings a transaction with savepoints, a watch on what it writes, or a new connection. */
enum {
    STATEMENTS_AROUND_HOOK = 16
};

/* A view that forms.c has turned into a table runs no hooks, like any other view. */
static Strings hooks_of(const Run *run, Arena *arena, HookPlace place)
{
    bool has_none = !run->model->under_test && text_equal(run->config.materialized, "view");
    bool is_skipped = place >= HOOKS_AFTER_MODEL ? run->gather || run->skips_post_hooks : run->skips_pre_hooks;
    return has_none || is_skipped ? (Strings){0} : hooks_at(arena, &run->config, place);
}

bool step_has_hooks(const Run *run, bool before)
{
    Arena arena = {0};
    bool has = hooks_of(run, &arena, before ? HOOKS_BEFORE_BEGIN : HOOKS_AFTER_COMMIT).count ||
               hooks_of(run, &arena, before ? HOOKS_BEFORE_MODEL : HOOKS_AFTER_MODEL).count;
    arena_release(&arena);
    return has;
}

/* A hook or run_query may have written to the table, or altered it. */
static bool look_again(const Run *run, const Moment *moment, Error *err)
{
    ModelTable *table = run->table;
    Columns columns;
    if (!run->log->has_written || !table->exists) {
        return true;
    }
    run->log->has_written = false;
    table->empty_from = ANY_TIME;
    if (scratch_is_listing(table->scratch)) {
        return true;
    }
    if (!db_columns(table->db, moment->arena, moment->this_sql, &columns, err)) {
        return false;
    }
    table_set_columns(table, columns);
    return true;
}

static bool run_hooks(const Run *run, Moment *moment, HookPlace place, Error *err)
{
    Strings hooks = hooks_of(run, moment->arena, place);
    bool before = place <= HOOKS_BEFORE_MODEL;
    ModelTable *table = run->table;
    moment->this_exists = table->exists;
    moment->in_hook = true;
    for (size_t i = 0; i < hooks.count; i++) {
        const char *script = NULL;
        Rows ignored;
        if (!moment_fragment(moment, hooks.items[i], &script, err) ||
            !hooks_run_script(moment, moment->arena, script, &ignored, err)) {
            return error_wrap(err, "in its %s", before ? "pre-hook" : "post-hook");
        }
    }
    moment->in_hook = false;
    quote_unlisted(run, STATEMENTS_AROUND_HOOK * (int64_t)hooks.count);
    run->log->hook_sets_session |= hooks.count && before && run->session->changed;
    return look_again(run, moment, err);
}

static bool prepare_fragment(void *context, Arena *arena, const char *fragment, const char **out, Error *err)
{
    (void)arena;
    return moment_prepare(context, fragment, out, err);
}

const char *step_narrowed(const Run *run, const Moment *moment, const char *query, const char *epoch)
{
    Sql sql = db_sql(run->session->db, moment->arena);
    const Edit *trimmed = moment->filter ? plan_edit(run->plan, EDIT_TRIMMED, run->model) : NULL;
    const char *condition = trimmed       ? warehouse_filter(sql, run->table->warehouse, trimmed->text, *moment->filter)
                            : run->gather ? run->gather->text
                                          : NULL;
    if (run->gather || run->unbatched) { /* these write by another config, and must still give the model's values */
        query = contract_cast(sql, run->table->warehouse, &run->config, query);
    }
    if (!condition && !run->gather) {
        return query;
    }
    const char *label = "";
    if (run->gather) {
        Instant step = moment->filter ? moment->filter->start : moment->now;
        epoch = epoch ? epoch : arena_printf(sql.arena, "%lld", (long long)floor_divide(step, SECOND));
        label = arena_printf(sql.arena, ", %s as bp_step", sql_to_integer(sql, epoch));
    }
    return arena_printf(sql.arena, "select bp_rows.*%s from (%s) as bp_rows where %s", label, query,
                        condition ? condition : "1 = 1");
}

bool step_describe_unbuilt(const Run *run, const Moment *moment, const Rendered *rendered, Error *err)
{
    ModelTable *table = run->table;
    if (!scratch_is_listing(table->scratch) || table->columns.count) {
        return true;
    }
    Moment empty = moment_without_rows(moment);
    const char *query = NULL;
    if (!moment_prepare(&empty, rendered->sql, &query, err)) {
        return false;
    }
    if (!db_columns(table->db, table->arena, arena_printf(moment->arena, "(%s\n)", query), &table->columns, err)) {
        err->position -= err->position > 0;
        return moment_blame(moment, rendered, query, err);
    }
    return true;
}

ModelWrite step_write(const Run *run, Moment *moment, const char *query)
{
    static const ModelConfig APPENDING = {.materialized = "incremental", .strategy = "append"};
    static const ModelConfig REPLACING = {.materialized = "table"};
    bool by_strategy = !run->gather && !run->unbatched;
    return (ModelWrite){.project = run->model->home->project,
                        .config = by_strategy   ? &run->config
                                  : run->gather ? &APPENDING
                                                : &REPLACING,
                        .query = query,
                        .batch = by_strategy ? moment->filter : NULL,
                        .now = moment->now,
                        .this_alias = sql_relation(db_sql(run->session->db, moment->arena),
                                                   &(Relation){.identifier = run->model->named.identifier}),
                        .prepare = prepare_fragment,
                        .context = moment};
}

static bool write_table(const Run *run, Moment *moment, const Rendered *rendered, const char *query, bool gauged,
                        Error *err)
{
    ModelWrite write = step_write(run, moment, query);
    Independence proof = {0};
    bool shortens = !run->replay->request->no_shortcuts;
    write.self_contained = shortens && session_is_fresh(run->session) && !rendered->sql_header;
    write.proof = &proof;
    if (write.batch && write.self_contained && warehouse_batch(run->table->warehouse, &run->config) != BATCH_MERGES &&
        !moment_prove(moment, rendered, run->config.batch_size, &proof, err)) {
        return false;
    }
    if (run->model->form == FORM_SNAPSHOT) {
        return snapshot_write(run->table, &write, err);
    }
    return gauged ? workload_write(run, moment, write, err) : strategy_write(run->table, &write, err);
}

/* Without hooks or a header, nothing could tell whether there is a transaction. */
static bool begin_transaction(const Run *run, Moment *moment, const Rendered *rendered, Error *err)
{
    bool shows = rendered->sql_header || hooks_of(run, moment->arena, HOOKS_BEFORE_MODEL).count ||
                 hooks_of(run, moment->arena, HOOKS_AFTER_MODEL).count;
    return !shows || scratch_is_listing(run->table->scratch) || db_begin(run->session->db, err);
}

/* Where dbt stages a batch as a view, its query first runs in the insert, after the delete. */
static bool leave_failed(const Run *run, Moment *moment, Step step, Error *err)
{
    const Warehouse *warehouse = run->table->warehouse;
    bool empties_batch =
        step.batch && warehouse->commits_each_statement && strategy_deletes_first(warehouse, &run->config);
    Rendered rendered;
    const char *query = NULL;
    bool ok = (!empties_batch || moment_query(moment, &query, &rendered, err)) &&
              (!step.first || run_hooks(run, moment, HOOKS_BEFORE_BEGIN, err)) &&
              (!step.first || !warehouse->commits_each_statement || run_hooks(run, moment, HOOKS_BEFORE_MODEL, err));
    if (ok && empties_batch) {
        ModelWrite write =
            step_write(run, moment, arena_printf(moment->arena, "select * from (%s) as bp_rows where 1 = 0", query));
        ok = strategy_write(run->table, &write, err);
    }
    Error later;
    return session_end_step(run->session, ok ? err : &later) && ok;
}

static bool materialize(const Run *run, Moment *moment, Step step, Error *err)
{
    Rendered rendered = {.sql = ""};
    const char *query = "";
    Rows ignored;
    /* dbt renders the model before it runs the pre-hooks. */
    bool ok = moment_query(moment, &query, &rendered, err) && step_describe_unbuilt(run, moment, &rendered, err) &&
              (!step.first || run_hooks(run, moment, HOOKS_BEFORE_BEGIN, err)) &&
              begin_transaction(run, moment, &rendered, err) &&
              (!step.first || run_hooks(run, moment, HOOKS_BEFORE_MODEL, err)) &&
              (!rendered.sql_header || hooks_run_script(moment, moment->arena, rendered.sql_header, &ignored, err));
    if (ok) {
        query = step_narrowed(run, moment, query, NULL);
        ok = look_again(run, moment, err) && quote_query(run, moment, &rendered, err) &&
             write_table(run, moment, &rendered, query, step.gauged, err) &&
             (!step.last || run_hooks(run, moment, HOOKS_AFTER_MODEL, err)) && db_commit(run->session->db, err) &&
             (!step.last || run_hooks(run, moment, HOOKS_AFTER_COMMIT, err));
    }
    Error later;
    ok = session_end_step(run->session, ok ? err : &later) && ok;
    return ok || moment_blame(moment, &rendered, query, err);
}

bool step_begin(const Run *run, Error *err)
{
    if (*run->event->stopped) {
        return error_set(err, ERROR_CANCELLED, "the other version failed");
    }
    session_begin_step(run->session);
    run->table->db = run->session->db;
    return cancel_check(err);
}

Moment step_moment(const Run *run, Arena *arena, Step step)
{
    return (Moment){.arena = arena,
                    .replay = run->replay,
                    .plan = run->plan,
                    .tables = run->playback->tables,
                    .model = run->model,
                    .session = run->session,
                    .log = run->log,
                    .now = run->event->at,
                    .invocation_id = run->event->invocation_id,
                    .this_sql = sql_relation(db_sql(run->session->db, arena), &run->table->relation),
                    .this_exists = run->table->exists,
                    .full_refresh = run->unbatched || plan_edit(run->plan, EDIT_FULL_REFRESH, run->model),
                    .batch = step.batch,
                    .filter = step.filter};
}

void step_show_progress(const Run *run, int64_t steps)
{
    Progress *progress = &run->replay->progress;
    if (progress->show && steps) {
        progress->show(progress->drills, atomic_fetch_add(&progress->done, steps) + steps, progress->total);
    }
}

bool step_run(const Run *run, Step step, Error *err)
{
    if (!step_begin(run, err)) {
        return false;
    }
    Arena arena = {0};
    Moment moment = step_moment(run, &arena, step);
    bool ok = (step.fails ? leave_failed : materialize)(run, &moment, step, err);
    if (!ok && err->kind == ERROR_SQL) {
        const char *batch =
            step.filter ? arena_printf(&arena, ", batch %s", instant_brief(&arena, step.filter->start)) : "";
        error_wrap(err, "%s failed in the run at %s%s", run->model->label, instant_iso(&arena, moment.now), batch);
    }
    arena_release(&arena);
    step_show_progress(run, 1);
    return ok;
}

#include "checks/verify/rebuild.h"

#include "checks/verify/batch_series.h"
#include "checks/verify/cut_inputs.h"
#include "dbt/batch.h"

/* The model's table and one write to it, as replay/strategy/ knows them. */
typedef struct {
    Moment moment;
    ModelTable table;
    ModelWrite write;
} Writing;

static bool prepare_fragment(void *context, Arena *arena, const char *fragment, const char **out, Error *err)
{
    (void)arena;
    return moment_prepare(context, fragment, out, err);
}

static Writing *writing_of(const Rebuild *rebuild, Instant now)
{
    const Subject *subject = rebuild->subject;
    const Production *production = subject->production;
    const VerifyRequest *request = production->request;
    Writing *writing = ARENA_NEW(production->arena, Writing);
    writing->moment = production_moment(production, subject->vertex, rebuild->parents);
    writing->moment.now = now;
    writing->table = (ModelTable){production->arena,
                                  request->db,
                                  .warehouse = request->warehouse,
                                  .relation = subject->vertex->named,
                                  .exists = true,
                                  .columns = subject->columns};
    writing->write = (ModelWrite){
        .project = request->project,
        .config = &subject->config,
        .now = now,
        .prepare = prepare_fragment,
        .context = &writing->moment,
        .this_alias = sql_relation(production->sql, &(Relation){.identifier = subject->vertex->named.identifier})};
    return writing;
}

/* One pass over the keys spares every later query a sort, as keys seldom stand in two batches. */
static bool look_for_shared_keys(const Rebuild *rebuild, Writing *writing, BatchSeries *series, Error *err)
{
    const Production *production = rebuild->subject->production;
    const char *query = series->spans ? foresee_shared_keys(&writing->table, &writing->write, series) : NULL;
    Rows shared = {0};
    if (query && !db_query_read_only(production->request->db, production->arena, query, &shared, err)) {
        return false;
    }
    series->keys_apart = series->spans && !shared.count;
    return true;
}

static bool make_batched(Rebuild *rebuild, Error *err)
{
    const Subject *subject = rebuild->subject;
    const VerifyRequest *request = subject->production->request;
    SeriesRequest asked = {subject, rebuild->parents, false};
    Window all = batch_span(&subject->config, request->now, true);
    all.start = rebuild->past_begin && rebuild->window.start < all.start ? rebuild->window.start : all.start;
    Window *batches = &rebuild->batches;
    *batches =
        (Window){rebuild->from_begin || rebuild->window.start < all.start ? all.start : rebuild->window.start, all.end};
    SeriesForm form;
    if (!series_form(&asked, *batches, &form, err)) {
        return false;
    }
    /* Where a batch replaces its window, nothing that an earlier one selected is left in it. */
    BatchWrite write = warehouse_batch(request->warehouse, &subject->config);
    if (form.shape == SERIES_EACH && batches->start > all.start &&
        (write == BATCH_MERGES || write == BATCH_REPLACES_PARTITIONS)) {
        batches->start = period_shift(subject->period, batches->start, -1);
        rebuild->may_stray = batches->start > all.start;
    }
    Writing *writing = writing_of(rebuild, request->now);
    BatchSeries series;
    if (!series_make(&asked, &form, (Windows){batches, 1, 0}, &series, err) ||
        !look_for_shared_keys(rebuild, writing, &series, err)) {
        return false;
    }
    rebuild->rows = foresee_batches(&writing->table, &writing->write, &series);
    rebuild->columns = form.columns;
    rebuild->is_local = series.keys_apart;
    rebuild->is_cut = form.cuts_inputs || form.shape == SERIES_EACH;
    return true;
}

static bool make_whole(Rebuild *rebuild, Error *err)
{
    const Subject *subject = rebuild->subject;
    ModelQuery query = {.moment = production_moment(subject->production, subject->vertex, rebuild->parents)};
    bool ok = model_query_render_anew(&query, err) &&
              cut_inputs(subject, rebuild->window, &query, &rebuild->is_cut, err) &&
              model_query_columns(&query, &rebuild->columns, err);
    rebuild->rows = query.sql;
    return ok;
}

/* A contract gives each column its declared type, which the table has. */
static void keep_to_contract(Rebuild *rebuild)
{
    const Subject *subject = rebuild->subject;
    if (!json_is_true(json_object_get(model_setting(&subject->config, "contract"), "enforced"))) {
        return;
    }
    Columns declared = {0};
    for (size_t i = 0; i < rebuild->columns.count; i++) {
        const Column *held = columns_find(subject->columns, rebuild->columns.items[i].name);
        LIST_PUSH(subject->production->arena, &declared, held ? *held : rebuild->columns.items[i]);
    }
    rebuild->rows = foresee_stored(subject->production->sql, rebuild->rows, rebuild->columns, declared);
    rebuild->columns = declared;
}

bool rebuild_make(Rebuild *rebuild, Error *err)
{
    if (!(rebuild->subject->config.microbatch ? make_batched : make_whole)(rebuild, err)) {
        return false;
    }
    rebuild->selected = rebuild->columns;
    keep_to_contract(rebuild);
    const Subject *subject = rebuild->subject;
    Arena *arena = subject->production->arena;
    Writing *writing = writing_of(rebuild, subject->next_run);
    Error refusal = {0};
    if (!subject_sets_full_refresh(subject, true) &&
        !foresee_columns(&writing->table, &writing->write, rebuild->columns, &refusal)) {
        rebuild->run_fails = error_text(arena, &refusal);
    }
    rebuild->rows = rows_purged(arena, rebuild->rows, subject->purges);
    return true;
}

static const char *after_pre_hooks(const Subject *subject)
{
    Sql sql = subject->production->sql;
    return rows_purged(sql.arena, sql_whole_table(sql, subject->table, subject->columns), subject->clears);
}

static bool after_write(const Rebuild *rebuild, Writing *writing, Foresight foresight, const char **out, Error *err)
{
    const Subject *subject = rebuild->subject;
    foresight.stored = after_pre_hooks(subject);
    foresight.near = subject_within(subject, foresight.stored, subject->columns, rebuild->window);
    foresight.event_time = subject->time;
    if (!foresee_write(&writing->table, &writing->write, &foresight, out, err)) {
        return false;
    }
    *out = rows_purged(subject->production->arena, *out, subject->purges);
    return true;
}

bool rebuild_after_run(const Rebuild *rebuild, const char **out, Error *err)
{
    const Subject *subject = rebuild->subject;
    Writing *writing = writing_of(rebuild, subject->next_run);
    writing->moment.this_sql = subject->clears.count ? after_pre_hooks(subject) : writing->moment.this_sql;
    ModelQuery query = {.moment = writing->moment};
    if (!model_query_render(&query, err)) {
        return false;
    }
    writing->write.query = query.sql;
    return after_write(rebuild, writing,
                       (Foresight){.incoming = rebuild->selected, .hook_clears = subject->hook_clears}, out, err);
}

bool rebuild_after_backfill(const Rebuild *rebuild, Windows batches, const char **out, bool *plainly, Error *err)
{
    const Subject *subject = rebuild->subject;
    SeriesRequest asked = {subject, rebuild->parents, true};
    SeriesForm form;
    BatchSeries series;
    if (!series_form(&asked, (Window){batches.items[0].start, batches.items[batches.count - 1].end}, &form, err) ||
        !series_make(&asked, &form, batches, &series, err)) {
        return false;
    }
    series.keys_apart |= series.spans && rebuild->is_local;
    Writing *writing = writing_of(rebuild, subject->production->request->now);
    writing->write.query = foresee_batches(&writing->table, &writing->write, &series);
    const ModelConfig *config = &subject->config;
    *plainly = rebuild->is_local && subject->is_same_when_incremental && !subject->hook_clears &&
               foresee_knows(&writing->table, &writing->write) && columns_equal(form.columns, subject->columns) &&
               !config->predicates.count && !config->merge_update_columns.count && !config->merge_exclude_columns.count;
    return after_write(rebuild, writing, (Foresight){.incoming = form.columns, .batches = batches}, out, err);
}

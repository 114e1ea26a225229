#include "checks/verify/batch_series.h"

#include "checks/verify/model_query.h"
#include "dbt/batch.h"
#include "replay/strategy/together.h"

/* A model that carries rows forward is held against the batches before it as they are in its table. So the first
 * batch that is wrong shows, and not all that follow from it. */
static bool render_batch(const SeriesRequest *request, Window batch, Window filter, ModelQuery *out, Error *err)
{
    const Subject *subject = request->subject;
    Window *windows = ARENA_ARRAY(subject->production->arena, Window, 2);
    windows[0] = batch;
    windows[1] = filter;
    out->moment = production_moment(subject->production, subject->vertex, request->parents);
    out->moment.batch = &windows[0];
    out->moment.filter = &windows[1];
    if (request->backfills) {
        return model_query_render(out, err);
    }
    if (!subject->carries_forward) {
        return model_query_render_anew(out, err);
    }
    out->moment.this_sql = subject_within(subject, subject->table, subject->columns, (Window){INT64_MIN, batch.start});
    out->moment.this_exists = batch.start > subject->config.begin;
    return model_query_render(out, err);
}

static bool all_render_alike(const SeriesRequest *request, Window batches, const ModelQuery *first, bool *alike,
                             Error *err)
{
    Period size = request->subject->period;
    *alike = !request->subject->carries_forward;
    for (int64_t i = 1; *alike && first->rendered.saw_batch && i < batch_count(size, batches); i++) {
        ModelQuery later;
        if (!render_batch(request, batch_at(size, batches, i), batches, &later, err)) {
            return false;
        }
        *alike = text_equal(later.sql, first->sql);
    }
    return true;
}

bool series_form(const SeriesRequest *request, Window batches, SeriesForm *out, Error *err)
{
    const Subject *subject = request->subject;
    const Warehouse *warehouse = subject->production->request->warehouse;
    Sql sql = subject->production->sql;
    ModelQuery whole;
    Independence proof = {0};
    bool alike = false;
    *out = (SeriesForm){.shape = SERIES_EACH};
    if (!render_batch(request, batch_at(subject->period, batches, 0), batches, &whole, err) ||
        !model_query_columns(&whole, &out->columns, err) || !all_render_alike(request, batches, &whole, &alike, err) ||
        (alike && !moment_prove(&whole.moment, &whole.rendered, subject->period, &proof, err))) {
        return false;
    }
    for (size_t i = 0; i < subject->vertex->parents.count; i++) {
        out->cuts_inputs |= moment_cut(&whole.moment, subject->vertex->parents.items[i].vertex) == INPUT_CUT;
    }
    for (size_t i = 0; i < subject->config.unique_key.count; i++) {
        out->key_tells_batch |= independence_time(sql, &proof, subject->config.unique_key.items[i]) != TIME_UNKNOWN;
    }
    if (together_takes_span(sql, warehouse, &subject->config, &proof)) {
        out->shape = SERIES_SPAN;
    } else if (alike && !out->cuts_inputs && warehouse_batch(warehouse, &subject->config) != BATCH_REPLACES_WINDOW) {
        out->shape = SERIES_SAME;
    }
    return true;
}

static bool refuse_length(const Subject *subject, int64_t count, Error *err)
{
    Arena *arena = subject->production->arena;
    error_set(err, ERROR_INPUT, "%s of %s each need a query of their own, and the limit is %s",
              text_count(arena, count, "batch"), subject->vertex->label, text_number(arena, SERIES_LIMIT));
    return error_hint(err, "Verify from a later day with --from.");
}

bool series_make(const SeriesRequest *request, const SeriesForm *form, Windows ranges, BatchSeries *out, Error *err)
{
    const Subject *subject = request->subject;
    bool each = form->shape == SERIES_EACH;
    *out = (BatchSeries){
        .columns = form->columns, .spans = form->shape == SERIES_SPAN, .keys_apart = form->key_tells_batch};
    for (size_t i = 0; i < ranges.count; i++) {
        int64_t count = each ? batch_count(subject->period, ranges.items[i]) : 1;
        if ((int64_t)out->queries.count + count > SERIES_LIMIT) {
            return refuse_length(subject, (int64_t)out->queries.count + count, err);
        }
        for (int64_t k = 0; k < count; k++) {
            Window batch = batch_at(subject->period, ranges.items[i], k);
            Window covered = each ? batch : ranges.items[i];
            ModelQuery query;
            if (!render_batch(request, batch, covered, &query, err)) {
                return false;
            }
            LIST_PUSH(subject->production->arena, &out->queries, (BatchQuery){covered, query.sql});
        }
    }
    return true;
}

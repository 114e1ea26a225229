#include "checks/cutover/cutover.h"
#include "checks/verify/pending.h"
#include "dbt/batch.h"
#include "dbt/reach.h"

const OldTable *cutover_table(const Cutover *cutover, const Node *node)
{
    for (size_t i = 0; i < cutover->tables.count; i++) {
        if (cutover->tables.items[i].model == node) {
            return &cutover->tables.items[i];
        }
    }
    return NULL;
}

int64_t table_rows(const OldTable *table, LapseTest *test)
{
    const Examination *examination = table->patient->examination;
    int64_t rows = 0;
    for (size_t i = 0; examination && i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        rows += lapse->extra && test(table, lapse) ? lapse->rows : 0;
    }
    return rows;
}

static Instant first_batch(const Subject *subject)
{
    return period_shift(subject->period, subject->config.begin, 0);
}

/* What precedes begin is among the rows outside. */
static bool is_history(const OldTable *table, const Lapse *lapse)
{
    return lapse->is_history && !(table->is_whole && lapse->window.end <= first_batch(table->patient->subject));
}

int64_t table_history(const OldTable *table)
{
    return table_rows(table, is_history) + table->outside_rows;
}

bool lapse_is_lowered(const Lapse *lapse)
{
    return lapse->kind == LAPSE_CHANGED && (lapse->is_lowered || lapse->shrinks);
}

bool lapse_is_rewritten(const OldTable *table, const Lapse *lapse)
{
    const Treatment *treatment = &table->patient->treatment;
    return treatment->kind == TREATMENT_FULL_REFRESH ||
           (treatment->kind == TREATMENT_BACKFILL && windows_overlap(treatment->batches, lapse->window));
}

bool lapse_stays(const OldTable *table, const Lapse *lapse)
{
    return !lapse->pending && (lapse->is_history || !lapse_is_rewritten(table, lapse));
}

bool table_needs_partitions(const Cutover *cutover, const OldTable *table)
{
    const char *key =
        warehouse_partition_key(cutover->request->verify.warehouse, &(ModelConfig){.all = table->model->config});
    if (!key || table->is_missing) {
        return false;
    }
    const json_t *before = json_object_get(table->before->config, key);
    const json_t *after = json_object_get(table->model->config, key);
    if (!json_is_object(after)) {
        return !strings_equal(setting_list(cutover->arena, before), setting_list(cutover->arena, after));
    }
    const char *grains[] = {json_text(before, "granularity"), json_text(after, "granularity")};
    return !(text_equal_folded(json_text(before, "field"), json_text(after, "field")) &&
             text_equal_folded(grains[0] ? grains[0] : "day", grains[1] ? grains[1] : "day"));
}

typedef struct {
    OldTable *table;
    Window window;
} Survey;

static const char *count_outside(const Subject *subject, Instant end)
{
    Sql sql = subject->production->sql;
    return arena_printf(sql.arena,
                        "select (select count(*) from %s as bp_all) - (select count(*) from %s as bp_batched)",
                        sql_whole_table(sql, subject->table, subject->columns),
                        subject_within(subject, subject->table, subject->columns, (Window){first_batch(subject), end}));
}

static bool examine(void *context, Db *second, Error *err)
{
    const Survey *survey = context;
    OldTable *table = survey->table;
    const Subject *subject = table->patient->subject;
    const Production *production = subject->production;
    Examination *examination = ARENA_NEW(production->arena, Examination);
    *examination =
        (Examination){.rebuild = {subject, &REAL_PARENTS, survey->window, .past_begin = true}, .ignores_where = true};
    Rows all = {0};
    bool is_whole = survey->window.start <= subject->config.begin;
    const char *count = count_outside(subject, survey->window.end);
    if (!examination_run(examination, second, err) || !pending_mark(examination, &table->patient->after_run, err) ||
        (is_whole && !db_query_read_only(production->request->db, production->arena, count, &all, err))) {
        return false;
    }
    DaysHeld held = examination_days_held(examination);
    table->patient->examination = examination;
    table->is_whole = is_whole;
    table->outside_rows = is_whole ? rows_integer(&all, 0, 0) : 0;
    table->newest = held.count ? held.last * DAY : NO_INSTANT;
    return true;
}

/* All of its batches; or where those are too many for one query, the ones that `verify` would take. */
static bool examine_table(const Cutover *cutover, OldTable *table, Error *err)
{
    Subject *subject = table->patient->subject = ARENA_NEW(cutover->arena, Subject);
    if (!subject_open(&cutover->production, table->model, subject, err)) {
        return false;
    }
    if (subject->unverifiable) {
        return error_set(err, ERROR_INPUT, "%s", subject->unverifiable);
    }
    Window recent = subject_window(subject);
    Window all = batch_span(&subject->config, cutover->request->verify.now, true);
    Instant next = batch_span(&subject->config, subject->next_run, false).start;
    if (cutover->request->from > all.start) {
        all.start = period_shift(subject->period, cutover->request->from, 0);
    }
    all.start = next < all.start ? next : all.start; /* dbt 1's lookback does not stop at begin */
    return subject_read(subject, true, examine, &(Survey){table, all}, err) ||
           (error_is_refusal(err) && recent.start > all.start &&
            subject_read(subject, true, examine, &(Survey){table, recent}, err));
}

static Windows asked_above(const Cutover *cutover, const OldTable *table)
{
    Windows asked = {0};
    for (const OldTable *other = cutover->tables.items; other < table; other++) {
        if (reach_is_below(cutover->request->verify.project, table->model, other->model)) {
            windows_add_all(cutover->arena, &asked, other->patient->complaint.asked);
        }
    }
    return asked;
}

static bool is_only_lowered(Lapses lapses, Window batch)
{
    bool only = true;
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        only &= !window_overlaps(batch, lapse->window) || lapse_is_lowered(lapse) || lapse->is_history;
    }
    return only;
}

/* An older row with other values than a rebuild's may hold the values of its day, so no backfill is for its sake or
 * for that of its neighbours. Totals that have grown are another matter, and so is a batch that the old model had
 * not finished, unless a backfill would only lower it. */
static void choose_batches(const Cutover *cutover, const OldTable *table)
{
    Arena *arena = cutover->arena;
    const Subject *subject = table->patient->subject;
    const Examination *examination = table->patient->examination;
    Complaint *complaint = &table->patient->complaint;
    Windows above = asked_above(cutover, table);
    Instant unfinished = table->newest == NO_INSTANT
                             ? INT64_MIN
                             : period_shift(subject->period, table->newest, -subject->config.lookback);
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (lapse->kind != LAPSE_CHANGED || lapse->pending || windows_overlap(above, lapse->window)) {
            continue;
        }
        Window batch = window_in_periods(subject->period, lapse->window);
        if (lapse->window.end > unfinished ? is_only_lowered(examination->lapses, batch)
                                           : !subject_has_amounts(subject) || lapse_is_lowered(lapse)) {
            windows_add(arena, &complaint->spared, batch);
        }
    }
    complaint->keeps_spared = true;
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (!lapse->pending && !lapse->is_history && !windows_overlap(complaint->spared, lapse->window)) {
            windows_add(arena, &complaint->asked, lapse->window);
        }
    }
    complaint->wants_columns = examination->rebuild.run_fails != NULL;
}

static bool look_at(const Cutover *cutover, OldTable *table, Error *err)
{
    Relation found = {0};
    if (!db_find(cutover->request->verify.db, cutover->arena, &table->model->relation, &found, err)) {
        return false;
    }
    table->is_missing = !found.identifier.text;
    if (!table->is_missing) {
        return examine_table(cutover, table, err);
    }
    const Production *production = &cutover->production;
    table->lacks_parents = !production_locate(production, production_vertex(production, table->model), false, err);
    return !table->lacks_parents || error_is_refusal(err);
}

bool cutover_examine(Cutover *cutover, Error *err)
{
    Arena *arena = cutover->arena;
    Nodes moved = cutover->request->moved;
    for (size_t i = 0; i < moved.count; i++) {
        const Node *model = moved.items[i];
        LIST_PUSH(arena, &cutover->tables,
                  (OldTable){model, project_node(cutover->request->before, model->id),
                             node_versioned_label(arena, model),
                             &cutover->patients[production_place(&cutover->production, model)],
                             .unbatched_rows = cutover->request->unbatched_rows.items[i], .newest = NO_INSTANT});
        OldTable *table = &cutover->tables.items[i];
        if (!look_at(cutover, table, err)) {
            if (!error_is_refusal(err)) {
                return false;
            }
            table->unknown = error_text(arena, err);
        }
        table->patient->is_broken = !table->patient->examination;
        if (table->patient->examination) {
            choose_batches(cutover, table);
        }
    }
    return true;
}

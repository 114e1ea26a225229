/* The event times of a model's inputs, and the order of all measurements. */
#include "checks/audit/measure.h"

#include "adapters/hidden_columns.h"

const char *measure_hour_number(Sql sql, const Column *column)
{
    return sql_floor_divide(sql, sql_epoch(sql, sql_name(sql, column->name), column->kind), HOUR / SECOND);
}

bool measure_hours(const Assessment *assessment, const char *from, const char *label, const char *name, Rows *out,
                   Error *err)
{
    const Study *study = &assessment->study;
    Db *db = assessment->request->db;
    Sql sql = db_sql(db, study->arena);
    Columns columns;
    if (!db_columns_for(db, study->arena, &from, name, &columns, err)) {
        return false;
    }
    const Column *column = columns_find(columns, name);
    if (!column) {
        return error_set(err, ERROR_INPUT, "%s has no column %s", label, name);
    }
    const char *query = arena_printf(study->arena, "select %s, count(*) from %s as measured group by 1",
                                     measure_hour_number(sql, column), sql_whole_table(sql, from, columns));
    return db_query_read_only(db, study->arena, query, out, err);
}

Instant measure_hour_at(const Rows *hours, size_t row)
{
    int64_t first = instant_of(1, 1, 1, 0, 0, 0) / HOUR;
    int64_t last = instant_of(9999, 1, 1, 0, 0, 0) / HOUR;
    int64_t hour = rows_integer(hours, row, 0);
    return HOUR * (hour < first ? first : hour > last ? last : hour);
}

static void add_days(Arena *arena, const Rows *hours, Windows *days)
{
    for (size_t i = 0; i < hours->count; i++) {
        Instant hour = measure_hour_at(hours, i);
        if (rows_text(hours, i, 0)) {
            windows_add(arena, days, window_in_periods(PERIOD_DAY, (Window){hour, hour + HOUR}));
        }
    }
}

static Instant newest_hour(const Study *study, const Rows *hours)
{
    Instant newest = NO_INSTANT;
    for (size_t i = 0; i < hours->count; i++) {
        Instant hour = measure_hour_at(hours, i);
        newest = rows_text(hours, i, 0) && hour <= study->request->now && hour > newest ? hour : newest;
    }
    return newest;
}

static int64_t rows_since(const Rows *hours, Instant start, Instant end)
{
    int64_t rows = 0;
    for (size_t i = 0; i < hours->count; i++) {
        bool inside = rows_text(hours, i, 0) && measure_hour_at(hours, i) >= start && measure_hour_at(hours, i) <= end;
        rows += inside ? rows_integer(hours, i, 1) : 0;
    }
    return rows;
}

static void add_hours(Assessment *assessment, const Rows *hours)
{
    const Study *study = &assessment->study;
    Measured *measured = &assessment->measured;
    measured->rows = measured->rows < 0 ? 0 : measured->rows;
    for (size_t i = 0; i < hours->count; i++) {
        Instant hour = measure_hour_at(hours, i);
        int64_t rows = rows_integer(hours, i, 1);
        measured->rows += rows;
        if (!rows_text(hours, i, 0)) {
            measured->null_times += rows;
        } else if (hour > study->request->now) {
            measured->future_times += rows;
        } else if (measured->oldest == NO_INSTANT || hour < measured->oldest) {
            measured->oldest = hour;
        }
    }
    add_days(study->arena, hours, &measured->input_days);
    Instant newest = newest_hour(study, hours);
    measured->newest = newest > measured->newest ? newest : measured->newest;
}

/* A filter that follows a window or a group spares no reading. */
static bool filter_spares_reading(const Study *study)
{
    const Filter *filter = study->filter;
    if (!filter || filter->bound.kind == BOUND_ANTI_JOIN ||
        !span_holds(filter->select->where, filter->condition.start)) {
        return false;
    }
    const Query *inner = filter->select->from.count ? filter->select->from.items[0].query : NULL;
    return !inner || inner->branches.count == 0 || inner->branches.items[0]->windows.count == 0;
}

/* For a run just after the newest row, a day after the run before. */
static void count_reads(Assessment *assessment, const Rows *inputs, size_t count)
{
    const Study *study = &assessment->study;
    Measured *measured = &assessment->measured;
    assessment_propose(assessment);
    Instant start = period_shift(study->batch_size, measured->newest, -assessment->proposal.lookback);
    int64_t window = study->filter ? filter_window(study->filter) : -1;
    window += window >= 0 && study->filter->bound.kind == BOUND_WATERMARK ? DAY : 0;
    measured->rows_after = 0;
    measured->rows_before = !filter_spares_reading(study) ? measured->rows : window >= 0 ? 0 : -1;
    for (size_t i = 0; i < count; i++) {
        measured->rows_after += rows_since(&inputs[i], start, measured->newest);
        if (filter_spares_reading(study) && window >= 0) {
            measured->rows_before += rows_since(&inputs[i], measured->newest - window, measured->newest);
        }
    }
}

/* Whether each row lies in the batch of an input's column. */
static bool is_timed_by_inputs(const Study *study)
{
    for (size_t i = 0; i < study->event_traces.count; i++) {
        const Trace *trace = &study->event_traces.items[i];
        const ModelInput *input = study_input(study, trace->table);
        if (input && input->driving &&
            (!input->node || !input->time_column || !steps_keep_batch(&trace->steps, study->batch_size))) {
            return false;
        }
    }
    return true;
}

/* Else only the model's own query tells. */
static bool measure_result(Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    const char *from = NULL;
    Rows hours;
    if (!measure_rebuild(assessment, (Nodes){0}, &from, err) ||
        !measure_hours(assessment, from, study->model->name, name_unquoted(study->arena, study->event_time), &hours,
                       err)) {
        return false;
    }
    add_hours(assessment, &hours);
    return true;
}

static bool measure_inputs(Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    LIST(Rows) all = {0};
    Strings seen = {0};
    if (!study->config.microbatch && !is_timed_by_inputs(study)) {
        return measure_result(assessment, err);
    }
    for (size_t i = 0; i < study->inputs.count; i++) {
        const ModelInput *input = &study->inputs.items[i];
        const char *column = input->time_column ? input->time_column : input->event_time;
        const char *from = NULL;
        Rows hours;
        if (!input->driving || !input->node || !column || strings_contain(seen, input->node->id)) {
            continue;
        }
        if (!measure_source(assessment, input->node, &from, err) ||
            !measure_hours(assessment, from, input->label, column, &hours, err)) {
            return false;
        }
        LIST_PUSH(study->arena, &seen, input->node->id);
        LIST_PUSH(study->arena, &all, hours);
    }
    for (size_t i = 0; i < all.count; i++) {
        add_hours(assessment, &all.items[i]);
    }
    if (assessment->measured.newest != NO_INSTANT) {
        count_reads(assessment, all.items, all.count);
    }
    return true;
}

bool assessment_measure(Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    static const struct {
        const char *subject;
        bool (*measure)(Assessment *assessment, Error *err);
    } STEPS[] = {{"The delay of late rows was", measure_lateness},
                 {"Event times were", measure_inputs},
                 {"Keys were", measure_keys},
                 {"Keys in several batches were", measure_moving_keys},
                 {"The model's own table was", measure_own_table}};
    assessment->measured = (Measured){.rows = -1,
                                      .moving_keys = -1,
                                      .oldest = NO_INSTANT,
                                      .newest = NO_INSTANT,
                                      .table_newest = NO_INSTANT,
                                      .history.begin = NO_INSTANT,
                                      .rows_before = -1,
                                      .rows_after = -1};
    for (size_t i = 0; assessment->request->db && study->event_time && i < COUNT_OF(STEPS); i++) {
        if (STEPS[i].measure(assessment, err)) {
            continue;
        }
        if (!error_is_refusal(err)) {
            return false;
        }
        strings_addf(study->arena, &assessment->notes, "%s not measured: %s.", STEPS[i].subject, err->message);
    }
    return true;
}

/* Holds a model's table against what its query gives now, to count the history that only the table has. */
#include "checks/audit/measure.h"
#include "model/ancestry.h"
#include "model/totals.h"

#include <stdlib.h>

/* The table, or the query that would build it again. */
typedef struct {
    const char *from;
    Columns columns;
} Version;

/* The columns by which the two are held against each other. */
typedef struct {
    Strings key; /* none pairs the rows by their hour */
    Strings amounts;
    bool amounts_are_counts;
} Yardstick;

static bool both_have(const Version *table, const Version *rebuilt, const char *name)
{
    const Column *held = columns_find(table->columns, name);
    const Column *given = columns_find(rebuilt->columns, name);
    return held && given && held->kind == given->kind;
}

static Strings totals_of_kind(const Study *study, const Version *table, const Version *rebuilt, Total wanted)
{
    Strings names = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        const Column *given = columns_find(rebuilt->columns, column->name);
        if (given && kind_is_number(column->kind) && kind_is_number(given->kind) &&
            model_total(study->request->reader, study->model, column->name) == wanted) {
            LIST_PUSH(study->arena, &names, column->name);
        }
    }
    return names;
}

static Yardstick choose_yardstick(const Assessment *assessment, const Version *table, const Version *rebuilt)
{
    Yardstick yardstick = {.key = assessment->measured.found_key,
                           .amounts = totals_of_kind(&assessment->study, table, rebuilt, TOTAL_COUNT)};
    for (size_t i = 0; i < yardstick.key.count; i++) {
        yardstick.key.count = both_have(table, rebuilt, yardstick.key.items[i]) ? yardstick.key.count : 0;
    }
    yardstick.amounts_are_counts = yardstick.amounts.count > 0;
    if (!yardstick.amounts_are_counts) {
        yardstick.amounts = totals_of_kind(&assessment->study, table, rebuilt, TOTAL_SUM);
    }
    return yardstick;
}

static const char *select_side(Sql sql, const Version *version, const char *time, const Yardstick *yardstick, int held)
{
    Text text = {.arena = sql.arena};
    text_addf(&text, "select %d as bp_held, %s as bp_hour, 0", held,
              measure_hour_number(sql, columns_find(version->columns, time)));
    for (size_t i = 0; i < yardstick->amounts.count; i++) {
        const char *name = sql_name(sql, columns_find(version->columns, yardstick->amounts.items[i])->name);
        text_addf(&text, " + abs(coalesce(%s, 0))", sql_to_float(sql, name));
    }
    text_add(&text, " as bp_amount");
    for (size_t i = 0; i < yardstick->key.count; i++) {
        text_addf(&text, ", %s as bp_key%zu",
                  sql_name(sql, columns_find(version->columns, yardstick->key.items[i])->name), i);
    }
    text_addf(&text, " from %s as bp_version", sql_whole_table(sql, version->from, version->columns));
    return text_string(&text);
}

/* For each hour: the table's rows, those that the query does not give, and those that it gives with lower totals. */
static const char *comparison_query(Sql sql, const Version *table, const Version *rebuilt, const char *time,
                                    const Yardstick *yardstick)
{
    Strings groups = {0};
    for (size_t i = 0; i < yardstick->key.count; i++) {
        strings_addf(sql.arena, &groups, "bp_key%zu", i);
    }
    return arena_printf(
        sql.arena,
        "select bp_time, sum(bp_had), sum(case when bp_had > bp_given then bp_had - bp_given else 0 end), "
        "sum(case when bp_had <= bp_given and bp_now < bp_before * 0.999999 then bp_had else 0 end) "
        "from (select max(case when bp_held = 1 then bp_hour end) as bp_time, sum(bp_held) as bp_had, "
        "sum(1 - bp_held) as bp_given, sum(case when bp_held = 1 then bp_amount end) as bp_before, "
        "sum(case when bp_held = 0 then bp_amount end) as bp_now from (%s\nunion all %s) as bp_both group by %s) "
        "as bp_paired where bp_had > 0 group by bp_time",
        select_side(sql, table, time, yardstick, 1), select_side(sql, rebuilt, time, yardstick, 0),
        groups.count ? strings_join(sql.arena, groups, ", ") : "bp_hour");
}

static Instant hour_of(const Rows *rows, size_t row)
{
    return rows_text(rows, row, 0) ? measure_hour_at(rows, row) : NO_INSTANT;
}

static HeldHour *add_hour(Assessment *assessment, const Rows *rows, size_t row)
{
    History *history = &assessment->measured.history;
    HeldHour held = {.hour = hour_of(rows, row), .rows = rows_integer(rows, row, 1)};
    LIST_PUSH(assessment->study.arena, &history->hours, held);
    return &history->hours.items[history->hours.count - 1];
}

static LossKind why_missing(const Measured *measured, Instant hour)
{
    return measured->rows >= 0 && (measured->oldest == NO_INSTANT || hour < measured->oldest) ? LOSS_EXPIRED
                                                                                              : LOSS_REMOVED;
}

/* Runs comparison_query, with the model's query reading these of its ancestors through their own SQL. */
static bool compare_with_query(const Assessment *assessment, const Version *table, Nodes rebuilt_too, Rows *out,
                               bool *by_counts, Error *err)
{
    const Study *study = &assessment->study;
    Db *db = assessment->request->db;
    Sql sql = db_sql(db, study->arena);
    Version rebuilt;
    if (!measure_rebuild(assessment, rebuilt_too, &rebuilt.from, err)) {
        return false;
    }
    rebuilt.from = sql_stop_clock(sql, rebuilt.from, study->request->now);
    if (!db_columns(db, study->arena, rebuilt.from, &rebuilt.columns, err)) {
        return false;
    }
    if (!columns_find(rebuilt.columns, study->event_time)) {
        return error_set(err, ERROR_INPUT, "the query has no column %s", study->event_time);
    }
    Yardstick yardstick = choose_yardstick(assessment, table, &rebuilt);
    *by_counts = yardstick.amounts_are_counts;
    return db_query_read_only(db, study->arena, comparison_query(sql, table, &rebuilt, study->event_time, &yardstick),
                              out, err);
}

static bool count_against_query(Assessment *assessment, const Version *table, Error *err)
{
    Measured *measured = &assessment->measured;
    Rows rows;
    bool by_counts = false;
    if (!compare_with_query(assessment, table, (Nodes){0}, &rows, &by_counts, err)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        HeldHour *held = add_hour(assessment, &rows, i);
        held->lost[why_missing(measured, held->hour)] = rows_integer(&rows, i, 2);
        /* A sum also falls when a value is corrected. That is no loss, unless the inputs start inside it. */
        bool is_loss = by_counts || why_missing(measured, held->hour) == LOSS_EXPIRED;
        held->lost[LOSS_LOWER_TOTALS] = is_loss ? rows_integer(&rows, i, 3) : 0;
    }
    measured->history.basis = HISTORY_COUNTED;
    return true;
}

/* Whether an input has no row in the day or the longer batch of this hour, though it has later ones or none at all. */
static bool lacks_period(const Study *study, Windows held, Instant hour)
{
    Period period = study->batch_size > PERIOD_DAY ? study->batch_size : PERIOD_DAY;
    return hour != NO_INSTANT && (!held.count || hour < held.items[held.count - 1].end) &&
           !windows_overlap(held, window_in_periods(period, (Window){hour, hour + HOUR}));
}

static bool count_against_inputs(Assessment *assessment, const Version *table, Error *err)
{
    const Study *study = &assessment->study;
    Measured *measured = &assessment->measured;
    Rows rows;
    if (!measure_hours(assessment, table->from, study->model->name, study->event_time, &rows, err)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        HeldHour *held = add_hour(assessment, &rows, i);
        held->lost[why_missing(measured, held->hour)] =
            lacks_period(study, measured->input_days, held->hour) ? held->rows : 0;
    }
    measured->history.basis = measured->rows >= 0 ? HISTORY_BY_DAYS : HISTORY_UNKNOWN;
    return true;
}

static int64_t rows_left(const HeldHour *held)
{
    int64_t left = held->rows;
    for (LossKind kind = 0; kind < LOSS_KINDS; kind++) {
        left -= held->lost[kind];
    }
    return left;
}

/* The rows that the inputs give again, but that no batch of a full refresh reads. */
static void count_unread(Assessment *assessment)
{
    History *history = &assessment->measured.history;
    assessment_propose(assessment);
    history->begin = assessment->proposal.begin;
    Instant start =
        history->begin == NO_INSTANT ? NO_INSTANT : period_shift(assessment->study.batch_size, history->begin, 0);
    for (size_t i = 0; i < history->hours.count; i++) {
        HeldHour *held = &history->hours.items[i];
        if (held->hour == NO_INSTANT) {
            *held = (HeldHour){NO_INSTANT, held->rows, .lost[LOSS_NO_TIME] = held->rows};
        } else if (held->hour < start) {
            held->lost[LOSS_BEFORE_BEGIN] = rows_left(held);
        }
    }
}

/* The models that give this one its rows, where any of them has a table that may hold more than its own sources. */
static Nodes parents_to_rebuild(const Study *study)
{
    Ancestors above = model_ancestors(study->request->reader, study->model, study->event_time);
    Nodes models = {0};
    bool any_table = false;
    for (size_t i = 0; i < above.count; i++) {
        const Node *node = above.items[i].node;
        if (above.items[i].driving && node && node->kind == NODE_MODEL && node->code && !node->python) {
            const char *form = config_text(node, "materialized");
            any_table |= form && !text_equal(form, "view") && !text_equal(form, "ephemeral");
            LIST_PUSH(study->arena, &models, node);
        }
    }
    return any_table ? models : (Nodes){0};
}

static int compare_hours(const void *a, const void *b)
{
    Instant left = ((const HeldHour *)a)->hour;
    Instant right = ((const HeldHour *)b)->hour;
    return (left > right) - (left < right);
}

static bool count_held_by_parents(Assessment *assessment, const Version *table, Error *err)
{
    History *history = &assessment->measured.history;
    Nodes parents = parents_to_rebuild(&assessment->study);
    Rows rows;
    bool by_counts = false;
    if (!parents.count || !history->hours.count || history->basis != HISTORY_COUNTED) {
        return true;
    }
    if (!compare_with_query(assessment, table, parents, &rows, &by_counts, err)) {
        return false;
    }
    qsort(history->hours.items, history->hours.count, sizeof(HeldHour), compare_hours);
    for (size_t i = 0; i < rows.count; i++) {
        HeldHour wanted = {.hour = hour_of(&rows, i)};
        HeldHour *held = bsearch(&wanted, history->hours.items, history->hours.count, sizeof(HeldHour), compare_hours);
        int64_t spoilt = rows_integer(&rows, i, 2) + (by_counts ? rows_integer(&rows, i, 3) : 0);
        int64_t more = held ? rows_left(held) - (rows_integer(&rows, i, 1) - spoilt) : 0;
        if (more > 0) {
            held->lost[LOSS_IN_PARENT] += more;
        }
    }
    return true;
}

static void add_loss(Arena *arena, Loss *loss, Instant hour, int64_t rows)
{
    loss->rows += rows;
    if (rows && hour != NO_INSTANT) {
        windows_add(arena, &loss->days, window_in_periods(PERIOD_DAY, (Window){hour, hour + HOUR}));
    }
}

static void sum_up(Assessment *assessment)
{
    const Study *study = &assessment->study;
    Measured *measured = &assessment->measured;
    History *history = &measured->history;
    for (size_t i = 0; i < history->hours.count; i++) {
        const HeldHour *held = &history->hours.items[i];
        history->table_rows += held->rows;
        if (held->hour <= study->request->now && held->hour > measured->table_newest) {
            measured->table_newest = held->hour;
        }
        for (LossKind kind = 0; history->basis != HISTORY_UNKNOWN && kind < LOSS_KINDS; kind++) {
            add_loss(study->arena, &history->kinds[kind], held->hour, held->lost[kind]);
            add_loss(study->arena, &history->lost, held->hour, held->lost[kind]);
        }
    }
}

/* Makes a note of a refusal, after which the measurement can go on. */
static bool excuse(Assessment *assessment, const char *what, const Error *err)
{
    if (error_is_refusal(err)) {
        strings_addf(assessment->study.arena, &assessment->notes, "The table was not compared with %s: %s.", what,
                     err->message);
    }
    return error_is_refusal(err);
}

/* Without a profile, the schema that dbt builds in is not known. One table of the model's name is then taken for it. */
static bool find_table(Assessment *assessment, Relation *found, Error *err)
{
    const Study *study = &assessment->study;
    Db *db = assessment->request->db;
    Relation name = study->model->relation;
    Strings schemas = {0};
    if (!db_find(db, study->arena, &name, found, err) ||
        (!found->identifier.text && study->request->project->target.why_no_profile &&
         !db_schemas_with(db, study->arena, name.identifier.text, &schemas, err))) {
        return false;
    }
    Relations namesakes = {0};
    for (size_t i = 0; i < schemas.count; i++) {
        name.schema = (NamePart){.text = schemas.items[i], .quoted = true};
        if (!reader_node_named(study->request->reader, &name)) {
            LIST_PUSH(study->arena, &namesakes, name);
        }
    }
    if (namesakes.count != 1) {
        return true;
    }
    strings_addf(study->arena, &assessment->caveats,
                 "No profile names the model's schema, so its table is assumed to be %s.",
                 relation_label(study->arena, &namesakes.items[0]));
    return db_find(db, study->arena, &namesakes.items[0], found, err);
}

bool measure_own_table(Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    Db *db = assessment->request->db;
    Relation found;
    Version table;
    if (!find_table(assessment, &found, err)) {
        return false;
    }
    assessment->measured.history.table =
        relation_label(study->arena, found.identifier.text ? &found : &study->model->relation);
    if (!found.identifier.text) {
        assessment->measured.history.basis = HISTORY_NO_TABLE;
        return true;
    }
    table.from = sql_relation(db_sql(db, study->arena), &found);
    if (!db_columns(db, study->arena, table.from, &table.columns, err)) {
        return false;
    }
    if (!columns_find(table.columns, study->event_time)) {
        return error_set(err, ERROR_INPUT, "%s has no column %s", study->model->name, study->event_time);
    }
    if (!count_against_query(assessment, &table, err) &&
        (!excuse(assessment, "the model's query", err) || !count_against_inputs(assessment, &table, err))) {
        return false;
    }
    count_unread(assessment);
    bool ok =
        count_held_by_parents(assessment, &table, err) || excuse(assessment, "the sources above its parents", err);
    sum_up(assessment);
    return ok;
}

/* How long after their event time rows were loaded, and the lookback that this calls for. */
#include "checks/audit/measure.h"

#include <stdlib.h>

enum {
    ANCESTOR_LIMIT = 20
};

typedef struct {
    const Node *node;
    const char *event_column;
    const char *load_column; /* or an expression */
} Arrivals;

static const char *load_column_of(const Study *study, const Node *node)
{
    const char *names[] = {node->name, node_label(study->arena, node), relation_label(study->arena, &node->relation)};
    for (size_t i = 0; i < study->request->loaded_at.count; i++) {
        Strings parts = strings_split(study->arena, study->request->loaded_at.items[i], '=');
        if (parts.count == 2 && strings_contain_folded((Strings){names, COUNT_OF(names), 0}, parts.items[0])) {
            return parts.items[1];
        }
    }
    if (node->loaded_at_field) {
        return node->loaded_at_field;
    }
    if (!study->filter || (study->filter_role != ROLE_LOAD_TIME && study->filter_role != ROLE_UPDATE_TIME)) {
        return NULL;
    }
    Traces traces = lineage_of_expression(&study->incremental->lineage, study->filter->select, study->filter->subject);
    return traces.count && reading_node(study->incremental, traces.items[0].table) == node ? traces.items[0].column
                                                                                           : NULL;
}

/* Follows the event time up through the parents, to the first that has a load time. */
static bool find_arrivals(const Study *study, Arrivals *out, Error *err)
{
    const Input *driver = study_driver(study);
    *out = (Arrivals){0};
    if (!driver) {
        return true;
    }
    const Node *node = driver->node;
    const char *column = driver->time_column ? driver->time_column : driver->event_time;
    for (size_t depth = 0; node && column && depth < ANCESTOR_LIMIT; depth++) {
        *out = (Arrivals){node, column, load_column_of(study, node)};
        if (out->load_column || node->kind != NODE_MODEL || node->python) {
            return true;
        }
        AuditRequest request = *study->request;
        request.model = node;
        Reading *parent = NULL;
        if (!reading_outline(study->arena, &request, false, &parent, err)) {
            return false;
        }
        Traces traces = lineage_of_output(&parent->lineage, parent->outline->root, column);
        node = traces.count == 1 && !traces.items[0].computed ? reading_node(parent, traces.items[0].table) : NULL;
        column = node ? traces.items[0].column : NULL;
    }
    return true;
}

/* Rows by the half days or half hours from the start of their own to their load, and by their delay in minutes. The
 * first day's loads are history that was copied in, which says nothing of later ones. */
static bool count_delays(const Study *study, const Arrivals *arrivals, Rows *out, Error *err)
{
    Arena *arena = study->arena;
    Db *db = study->request->db;
    Sql sql = db_sql(db, arena);
    const char *from = NULL;
    Columns columns;
    if (!measure_source(study, arrivals->node, &from, err) || !db_columns(db, arena, from, &columns, err)) {
        return false;
    }
    const Column *event = columns_find(columns, arrivals->event_column);
    const Column *load = columns_find(columns, arrivals->load_column);
    const char *times = arena_printf(arena, "(select %s as happened, %s as loaded from %s as arrivals)",
                                     event ? sql_name(sql, event->name) : arrivals->event_column,
                                     load ? sql_name(sql, load->name) : arrivals->load_column, from);
    if (!db_columns(db, arena, times, &columns, err)) {
        return false;
    }
    int64_t unit = (study->batch_size == PERIOD_HOUR ? HOUR : DAY) / SECOND;
    const char *query = arena_printf(
        arena,
        "with seconds as (select %s as happened, %s as loaded from %s as times) "
        "select %s - 2 * %s, case when loaded - happened < 3600 then %s else 60 * %s end, count(*) from seconds where "
        "happened is not null and abs(happened) < %lld and "
        "loaded < %lld and loaded >= (select min(loaded) + 86400 from seconds) group by 1, 2",
        sql_epoch(sql, "happened", columns.items[0].kind), sql_epoch(sql, "loaded", columns.items[1].kind), times,
        sql_floor_divide(sql, "loaded", unit / 2), sql_floor_divide(sql, "happened", unit),
        sql_floor_divide(sql, "(case when loaded < happened then 0 else loaded - happened + 59 end)", MINUTE / SECOND),
        sql_floor_divide(sql, "(loaded - happened + 3599)", HOUR / SECOND), (long long)SQL_EPOCH_INFINITY,
        (long long)SQL_EPOCH_INFINITY);
    return db_query_read_only(db, arena, query, out, err);
}

typedef struct {
    int64_t value;
    int64_t rows;
    int64_t early;
} Bin;

static int compare_bins(const void *a, const void *b)
{
    int64_t left = ((const Bin *)a)->value;
    int64_t right = ((const Bin *)b)->value;
    return (left > right) - (left < right);
}

/* The least value that leaves out at most `per_thousand` of the rows. */
static int64_t covering(const Bin *sorted, size_t count, int64_t total, int64_t per_thousand)
{
    int64_t left_out = total;
    size_t i = 0;
    for (; i + 1 < count && (left_out -= sorted[i].rows) * 1000 > total * per_thousand; i++) {
    }
    return sorted[i].value;
}

/* The first run to see a row may fall in the hour or day after its load. */
static int64_t lookback_for(Period size, int64_t units_late)
{
    static const int64_t SHORTEST[] = {[PERIOD_HOUR] = 1, [PERIOD_DAY] = 1, [PERIOD_MONTH] = 28, [PERIOD_YEAR] = 365};
    return units_late < 0 ? 1 : units_late / SHORTEST[size] + 1;
}

bool measure_lateness(Study *study, Error *err)
{
    Arrivals arrivals;
    Rows delays = {0};
    if (!find_arrivals(study, &arrivals, err) ||
        (arrivals.load_column && !count_delays(study, &arrivals, &delays, err))) {
        return false;
    }
    if (delays.count == 0) {
        return error_set(err, ERROR_INPUT, "%s",
                         arrivals.load_column
                             ? "all rows were loaded within one day"
                             : "neither a loaded_at_field nor --loaded-at names the load time of the driving input");
    }
    Lateness *lateness = &study->measured.lateness;
    Bin *needs = ARENA_ARRAY(study->arena, Bin, delays.count);
    Bin *minutes = ARENA_ARRAY(study->arena, Bin, delays.count);
    for (size_t i = 0; i < delays.count; i++) {
        int64_t rows = rows_integer(&delays, i, 2);
        int64_t halves = rows_integer(&delays, i, 0);
        needs[i] = (Bin){lookback_for(study->batch_size, floor_divide(halves, 2)), rows, 0};
        needs[i].early = lookback_for(study->batch_size, floor_divide(halves - 1, 2)) < needs[i].value ? rows : 0;
        minutes[i] = (Bin){rows_integer(&delays, i, 1), rows, 0};
        lateness->rows += rows;
    }
    qsort(needs, delays.count, sizeof(Bin), compare_bins);
    qsort(minutes, delays.count, sizeof(Bin), compare_bins);
    lateness->load_column = arrivals.load_column;
    lateness->lookback_99 = covering(needs, delays.count, lateness->rows, 10);
    lateness->lookback_999 = covering(needs, delays.count, lateness->rows, 1);
    lateness->lookback_all = needs[delays.count - 1].value;
    lateness->delay_99 = MINUTE * covering(minutes, delays.count, lateness->rows, 10);
    lateness->delay_longest = MINUTE * minutes[delays.count - 1].value;
    for (size_t i = 0; i < delays.count; i++) {
        if (i == 0 || needs[i].value != needs[i - 1].value) {
            LIST_PUSH(study->arena, &lateness->needs, (LateRows){.lookback = needs[i].value});
        }
        lateness->needs.items[lateness->needs.count - 1].rows += needs[i].rows;
        lateness->needs.items[lateness->needs.count - 1].early += needs[i].early;
    }
    return true;
}

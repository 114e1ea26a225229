/* How long after their event time rows were loaded, and the lookback that this calls for. */
#include "adapters/hidden_columns.h"
#include "checks/audit/measure.h"
#include "model/ancestry.h"

#include <stdlib.h>

typedef struct {
    const Node *node;
    const char *event_column;
    const char *load_column; /* or an expression */
} Arrivals;
typedef LIST(Arrivals) AllArrivals;

/* A loader writes its columns to tables that the project does not build. */
static LoadTime load_time_of(const Assessment *assessment, const Ancestor *ancestor)
{
    const Study *study = &assessment->study;
    const Node *node = ancestor->node;
    Columns columns = node->code ? (Columns){0} : reader_real_columns(study->request->reader, node);
    const AuditRequest *request = assessment->request;
    Sql sql = request->db ? db_sql(request->db, study->arena) : (Sql){study->arena, study->request->warehouse->dialect};
    return load_time_choose(sql, assessment->loaded_at, node, &node->relation, columns, ancestor->stamp_column);
}

/* An update time is no load time, but it shows how long rows go on changing, which a lookback must cover too. */
static Arrivals find_updates(const Study *study)
{
    const ModelInput *driver = study_driver(study);
    if (!driver || !driver->node || !driver->time_column || study->filter_role != ROLE_UPDATE_TIME) {
        return (Arrivals){0};
    }
    Traces traces = lineage_of_expression(&study->incremental->lineage, study->filter->select, study->filter->subject);
    bool of_driver = traces.count && reading_node(study->incremental, traces.items[0].table) == driver->node;
    return (Arrivals){driver->node, driver->time_column, of_driver ? traces.items[0].column : NULL};
}

/* Each driving table at the top of the graph, since any branch of a union may be the late one. A model between stands
 * for them all where a flag names it, or where none of them has a load time. */
static AllArrivals find_arrivals(const Assessment *assessment, Strings *untimed)
{
    const Study *study = &assessment->study;
    Ancestors ancestors = model_ancestors(study->request->reader, study->model, study->event_time);
    AllArrivals tables = {0};
    Arrivals model = {0};
    bool flagged = false;
    for (size_t i = 0; i < ancestors.count && !flagged; i++) {
        const Ancestor *ancestor = &ancestors.items[i];
        const Node *node = ancestor->node;
        if (!ancestor->driving || !node) {
            continue;
        }
        const char *event = ancestor->event_column ? ancestor->event_column : config_text(node, "event_time");
        LoadTime time = event ? load_time_of(assessment, ancestor) : (LoadTime){0};
        Arrivals arrivals = {node, event, time.written};
        flagged = node->code && time.origin == LOAD_TIME_FLAG;
        if (!time.written && node->kind == NODE_SOURCE) {
            LIST_PUSH(study->arena, untimed, node_label(study->arena, node));
        } else if (time.written && !node->code) {
            LIST_PUSH(study->arena, &tables, arrivals);
        } else if (time.written && (flagged || !model.node)) {
            model = arrivals;
        }
    }
    if (tables.count && !flagged) {
        return tables;
    }
    *untimed = (Strings){0};
    tables.count = 0;
    model = model.node ? model : find_updates(study);
    if (model.load_column) {
        LIST_PUSH(study->arena, &tables, model);
    }
    return tables;
}

/* Rows by the half days or half hours from the start of their own to their load, and by their delay in minutes. The
 * first day's loads are history that was copied in, which says nothing of later ones. */
static bool count_delays(const Assessment *assessment, const Arrivals *arrivals, Rows *out, Error *err)
{
    const Study *study = &assessment->study;
    Arena *arena = study->arena;
    Db *db = assessment->request->db;
    Sql sql = db_sql(db, arena);
    const char *from = NULL;
    Columns columns;
    const char *named = arena_printf(arena, "%s\n, %s", arrivals->event_column, arrivals->load_column);
    if (!measure_source(assessment, arrivals->node, &from, err) ||
        !db_columns_for(db, arena, &from, named, &columns, err)) {
        return false;
    }
    const Column *event = columns_find(columns, arrivals->event_column);
    const Column *load = columns_find(columns, arrivals->load_column);
    const char *times =
        arena_printf(arena, "(select %s as happened, %s as loaded from %s as arrivals)",
                     event ? sql_name(sql, event->name) : arrivals->event_column,
                     load ? sql_name(sql, load->name) : arrivals->load_column, sql_whole_table(sql, from, columns));
    if (!db_columns(db, arena, times, &columns, err)) {
        return false;
    }
    int64_t unit = period_unit(study->batch_size) / SECOND;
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
typedef LIST(Bin) Bins;

static int compare_bins(const void *a, const void *b)
{
    int64_t left = ((const Bin *)a)->value;
    int64_t right = ((const Bin *)b)->value;
    return (left > right) - (left < right);
}

/* The least value that leaves out at most `per_thousand` of the rows. */
static int64_t covering(Bins sorted, int64_t total, int64_t per_thousand)
{
    int64_t left_out = total;
    size_t i = 0;
    for (; i + 1 < sorted.count && (left_out -= sorted.items[i].rows) * 1000 > total * per_thousand; i++) {
    }
    return sorted.items[i].value;
}

/* The first run to see a row may fall in the hour or day after its load. */
static int64_t lookback_for(Period size, int64_t units_late)
{
    static const int64_t SHORTEST[] = {[PERIOD_HOUR] = 1, [PERIOD_DAY] = 1, [PERIOD_MONTH] = 28, [PERIOD_YEAR] = 365};
    return units_late < 0 ? 1 : units_late / SHORTEST[size] + 1;
}

static void summarize(Arena *arena, Bins needs, Bins minutes, Lateness *lateness)
{
    qsort(needs.items, needs.count, sizeof(Bin), compare_bins);
    qsort(minutes.items, minutes.count, sizeof(Bin), compare_bins);
    for (size_t i = 0; i < needs.count; i++) {
        if (i == 0 || needs.items[i].value != needs.items[i - 1].value) {
            LIST_PUSH(arena, &lateness->needs, (LateRows){.lookback = needs.items[i].value});
        }
        lateness->needs.items[lateness->needs.count - 1].rows += needs.items[i].rows;
        lateness->needs.items[lateness->needs.count - 1].early += needs.items[i].early;
        lateness->rows += needs.items[i].rows;
    }
    lateness->lookback_99 = covering(needs, lateness->rows, 10);
    lateness->lookback_999 = covering(needs, lateness->rows, 1);
    lateness->lookback_all = covering(needs, lateness->rows, 0);
    lateness->delay_99 = MINUTE * covering(minutes, lateness->rows, 10);
    lateness->delay_longest = MINUTE * covering(minutes, lateness->rows, 0);
}

static void add_delays(const Study *study, const Rows *delays, Bins *needs, Bins *minutes)
{
    for (size_t i = 0; i < delays->count; i++) {
        int64_t rows = rows_integer(delays, i, 2);
        int64_t halves = rows_integer(delays, i, 0);
        int64_t lookback = lookback_for(study->batch_size, floor_divide(halves, 2));
        bool early = lookback_for(study->batch_size, floor_divide(halves - 1, 2)) < lookback;
        LIST_PUSH(study->arena, needs, (Bin){lookback, rows, early ? rows : 0});
        LIST_PUSH(study->arena, minutes, (Bin){rows_integer(delays, i, 1), rows, 0});
    }
}

static Strings load_columns_of(Arena *arena, AllArrivals all)
{
    Strings columns = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!strings_contain(columns, all.items[i].load_column)) {
            LIST_PUSH(arena, &columns, all.items[i].load_column);
        }
    }
    return columns;
}

Strings measure_load_columns(const Assessment *assessment)
{
    const Study *study = &assessment->study;
    Strings untimed = {0};
    return study->event_time ? load_columns_of(study->arena, find_arrivals(assessment, &untimed)) : (Strings){0};
}

bool measure_lateness(Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    Strings untimed = {0};
    AllArrivals all = find_arrivals(assessment, &untimed);
    Bins needs = {0};
    Bins minutes = {0};
    for (size_t i = 0; i < all.count; i++) {
        Rows delays;
        if (!count_delays(assessment, &all.items[i], &delays, err)) {
            return false;
        }
        add_delays(study, &delays, &needs, &minutes);
    }
    if (needs.count == 0) {
        return error_set(
            err, ERROR_INPUT, "%s",
            all.count ? "all rows were loaded within one day"
                      : "neither a loaded_at_field nor --loaded-at names the load time of the model's main input");
    }
    if (untimed.count) {
        strings_addf(study->arena, &assessment->caveats,
                     "Late rows were not measured in %s, since no load time is known there.",
                     strings_join(study->arena, untimed, ", "));
    }
    assessment->measured.lateness.load_column = strings_join(study->arena, load_columns_of(study->arena, all), ", ");
    summarize(study->arena, needs, minutes, &assessment->measured.lateness);
    return true;
}

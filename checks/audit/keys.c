/* Whether a model's key is unique in the data, and which one is. */
#include "checks/audit/measure.h"

#include "model/crossings.h"

enum {
    CANDIDATE_LIMIT = 12 /* each costs a scan */
};

typedef struct {
    Assessment *assessment;
    const char *from;
    Columns columns;
} Table;

typedef struct {
    int64_t rows;
    int64_t nulls;
    int64_t copies; /* beyond the first of each key without a NULL */
} KeyCount;

static bool count_key(const Table *table, Strings key, KeyCount *out, Error *err)
{
    Arena *arena = table->assessment->study.arena;
    Db *db = table->assessment->request->db;
    Sql sql = db_sql(db, arena);
    Strings values = {0};
    Strings nulls = {0};
    for (size_t i = 0; i < key.count; i++) {
        const Column *column = columns_find(table->columns, key.items[i]);
        const char *value = column ? sql_name(sql, column->name) : key.items[i];
        LIST_PUSH(arena, &values, value);
        strings_addf(arena, &nulls, "%s is null", value);
    }
    const char *query =
        arena_printf(arena,
                     "select sum(copies), sum(copies * has_null), sum((copies - 1) * (1 - has_null)) "
                     "from (select count(*) as copies, max(case when %s then 1 else 0 end) as has_null "
                     "from %s as keyed group by %s) as counted",
                     strings_join(arena, nulls, " or "), sql_whole_table(sql, table->from, table->columns),
                     strings_join(arena, values, ", "));
    Rows rows;
    if (!db_query_read_only(db, arena, query, &rows, err)) {
        return false;
    }
    *out = (KeyCount){rows_integer(&rows, 0, 0), rows_integer(&rows, 0, 1), rows_integer(&rows, 0, 2)};
    return true;
}

typedef LIST(Strings) Keys;

/* Only what is named like an id: an amount or a timestamp may be unique by chance. */
static Keys list_candidates(const Table *table)
{
    Arena *arena = table->assessment->study.arena;
    Strings ids = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        if (name_role(table->columns.items[i].name) == ROLE_ID) {
            LIST_PUSH(arena, &ids, table->columns.items[i].name);
        }
    }
    Keys keys = {0};
    for (size_t i = 0; i < ids.count; i++) {
        LIST_PUSH(arena, &keys, (Strings){&ids.items[i], 1, 1});
    }
    Strings old = table->assessment->study.config.unique_key;
    for (size_t i = 0; i < ids.count && (old.count || i > 0); i++) {
        Strings wider = {0};
        for (size_t k = 0; k < (old.count ? old.count : 1); k++) {
            LIST_PUSH(arena, &wider, old.count ? old.items[k] : ids.items[0]);
        }
        if (!strings_contain_folded(wider, ids.items[i])) {
            LIST_PUSH(arena, &wider, ids.items[i]);
            LIST_PUSH(arena, &keys, wider);
        }
    }
    return keys;
}

static bool is_unique(KeyCount count)
{
    return count.rows > 0 && count.nulls == 0 && count.copies == 0;
}

static bool search_key(const Table *table, Error *err)
{
    Keys keys = list_candidates(table);
    for (size_t i = 0; i < keys.count && i < CANDIDATE_LIMIT; i++) {
        KeyCount count;
        if (!count_key(table, keys.items[i], &count, err)) {
            return false;
        }
        if (is_unique(count)) {
            table->assessment->measured.found_key = keys.items[i];
            break;
        }
    }
    return true;
}

bool measure_keys(Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    Measured *measured = &assessment->measured;
    const char *reason = NULL;
    Strings declared = study_declared_key(study, &reason);
    Strings old = key_is_period(study, study->config.unique_key) ? (Strings){0} : study->config.unique_key;
    Strings key = declared.count ? declared : old;
    bool searches = study_batch_write(study) == BATCH_MERGES && !declared.count;
    Table table = {.assessment = assessment};
    KeyCount count = {0};
    if (!key.count && !searches) {
        return true;
    }
    if (!measure_source(assessment, study->model, &table.from, err) ||
        !db_columns(assessment->request->db, study->arena, table.from, &table.columns, err) ||
        (key.count && !count_key(&table, key, &count, err))) {
        return false;
    }
    measured->checked_key = count.rows ? key : (Strings){0};
    measured->null_keys = count.nulls;
    measured->duplicate_keys = count.copies;
    if (is_unique(count)) {
        measured->found_key = key;
        return true;
    }
    return !searches || search_key(&table, err);
}

/* The columns of the one driving input that the key is made of, as SQL; none where it is made in another way. */
static Strings key_in_input(const Study *study, const ModelInput *driver, Sql sql, Columns columns)
{
    Traces traces = study_key_traces(study);
    Strings names = {0};
    for (size_t i = 0; i < traces.count; i++) {
        const Trace *trace = &traces.items[i];
        const Column *column = columns_find(columns, trace->column);
        if (trace->table != driver->item || !column || (trace->computed && !trace->encoded)) {
            return (Strings){0};
        }
        LIST_PUSH(study->arena, &names, sql_name(sql, column->name));
    }
    return names;
}

bool measure_moving_keys(Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    const ModelInput *driver = study_driver(study);
    Db *db = assessment->request->db;
    Sql sql = db_sql(db, study->arena);
    const char *from = NULL;
    Columns columns;
    /* Where a row is made of many, those lie in several batches by design, which is audit.cross_batch's to judge. */
    bool is_total = study->event_traces.count && study->event_traces.items[0].steps.extreme != EXTREME_NONE;
    if (!study_relies_on_key(study) || is_total || study->config.microbatch || study->batch_size > PERIOD_DAY ||
        !driver || !driver->node || !driver->time_column) {
        return true;
    }
    if (!measure_source(assessment, driver->node, &from, err) || !db_columns(db, study->arena, from, &columns, err)) {
        return false;
    }
    Strings key = key_in_input(study, driver, sql, columns);
    const Column *time = columns_find(columns, driver->time_column);
    if (!key.count || !time) {
        return true;
    }
    const char *batch = sql_floor_divide(sql, measure_hour_number(sql, time), period_unit(study->batch_size) / HOUR);
    Rows rows;
    if (!db_query_read_only(
            db, study->arena,
            arena_printf(study->arena,
                         "select count(*) from (select 1 as moves from %s as keyed where %s is not null "
                         "group by %s having min(%s) <> max(%s)) as counted",
                         sql_whole_table(sql, from, columns), key.items[0], strings_join(study->arena, key, ", "),
                         batch, batch),
            &rows, err)) {
        return false;
    }
    assessment->measured.moving_keys = rows_integer(&rows, 0, 0);
    return true;
}

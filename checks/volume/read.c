#include "checks/volume/read.h"

#include "adapters/hidden_columns.h"
#include "checks/arguments.h"

#include <inttypes.h>
#include <math.h>

enum {
    GROUP_LIMIT = 1000,
    RESULT_LIMIT = 600000 /* pairs of a period and a group */
};

/* The query's columns. */
enum {
    RESULT_BUCKET,
    RESULT_ROWS,
    RESULT_VALUE,
    RESULT_GROUP /* and one more for each further column of --by */
};

/* The zone's offset in seconds at bp_time, through each change of clocks in the calendar's span. */
static const char *offset_sql(Arena *arena, const VolumeOptions *options, const Calendar *calendar)
{
    Text changes = {.arena = arena};
    int64_t offset = calendar_offset(options, calendar->starts[0]);
    for (Instant day = calendar->starts[0]; day < calendar->starts[calendar->count]; day += DAY) {
        int64_t next = calendar_offset(options, day + DAY);
        Instant change = day;
        while (next != offset && calendar_offset(options, change) == offset) {
            change += 15 * MINUTE;
        }
        if (next != offset) {
            text_addf(&changes, " when bp_time < %" PRId64 " then %" PRId64, change / SECOND, offset / SECOND);
        }
        offset = next;
    }
    return changes.length ? arena_printf(arena, "case%s else %" PRId64 " end", text_string(&changes), offset / SECOND)
                          : arena_printf(arena, "%" PRId64, offset / SECOND);
}

/* The number of a row's hour, or of its local week or day. A date has no zone: bp_clock is 0 for one. */
static const char *bucket_sql(Sql sql, const VolumeOptions *options, const Calendar *calendar)
{
    Arena *arena = sql.arena;
    if (options->period == INTERVAL_HOUR) {
        return sql_floor_divide(sql, arena_printf(arena, "(bp_time + %" PRId64 ")", calendar->hour_phase / SECOND),
                                HOUR / SECOND);
    }
    const char *local = options->zone
                            ? arena_printf(arena, "(bp_time + bp_clock * %s)", offset_sql(arena, options, calendar))
                            : "bp_time";
    if (options->period == INTERVAL_WEEK) {
        int64_t since_monday = -interval_start(INTERVAL_WEEK, 0) / SECOND;
        return sql_floor_divide(sql, arena_printf(arena, "(%s + %" PRId64 ")", local, since_monday), 7 * DAY / SECOND);
    }
    return sql_floor_divide(sql, local, DAY / SECOND);
}

typedef struct {
    Column time;
    Column sum;
    LIST(Column) by;
    Strings by_names; /* as they were typed */
} Sources;

/* A comma parts names, unless a column has it in its own. */
static Strings names_in(Arena *arena, Columns columns, const char *typed)
{
    Column whole;
    Error unknown;
    Strings names = strings_split(arena, typed, ',');
    if (!names.count || argument_column(arena, columns, "--by", typed, "", &whole, &unknown)) {
        names = (Strings){0};
        LIST_PUSH(arena, &names, typed);
    }
    return names;
}

static bool find_groups(Arena *arena, Columns columns, const VolumeOptions *options, Sources *out, Error *err)
{
    Strings found = {0};
    for (size_t i = 0; i < options->by.count; i++) {
        Strings names = names_in(arena, columns, options->by.items[i]);
        for (size_t k = 0; k < names.count; k++) {
            Column column;
            if (!argument_column(arena, columns, "--by", names.items[k], options->model, &column, err)) {
                return false;
            }
            if (!strings_contain(found, column.name)) {
                LIST_PUSH(arena, &found, column.name);
                LIST_PUSH(arena, &out->by, column);
                LIST_PUSH(arena, &out->by_names, names.items[k]);
            }
        }
    }
    return true;
}

static bool find_sources(Arena *arena, Db *db, const VolumeOptions *options, Sources *out, Error *err)
{
    Columns columns;
    if (!db_columns(db, arena, options->table, &columns, err) ||
        !db_add_hidden(db, arena, options->table, options->event_time, &columns, &(Strings){0}, err) ||
        !argument_time_column(arena, columns, "event time", options->event_time, options->model, &out->time, err) ||
        (options->sum && !argument_column(arena, columns, "--sum", options->sum, options->model, &out->sum, err)) ||
        !find_groups(arena, columns, options, out, err) ||
        (options->where && !argument_condition(db_sql(db, arena), options->where, err))) {
        return false;
    }
    if (options->sum && !kind_is_number(out->sum.kind) && out->sum.kind != KIND_UNTYPED) {
        return error_set(err, ERROR_INPUT, "--sum %s: it is of type %s, which is not a number", options->sum,
                         out->sum.type);
    }
    if (options->period == INTERVAL_HOUR && out->time.kind == KIND_DATE) {
        error_set(err, ERROR_INPUT, "--period hour: %s is a date, and has no hours", out->time.name);
        return error_hint(err, "Use --period day, or name a timestamp with --event-time.");
    }
    return true;
}

static const char *rows_sql(Sql sql, const VolumeOptions *options, const Calendar *calendar, const Sources *sources)
{
    Arena *arena = sql.arena;
    const Column *time = &sources->time;
    const char *name = sql_name(sql, time->name);
    const char *unreadable = sql_time_unreadable(sql, name, time->kind);
    const char *clock = time->kind == KIND_DATE ? "0" : "1";
    if (time->kind == KIND_TEXT || time->kind == KIND_UNTYPED) {
        const char *text = sql_to_text(sql, name, time);
        clock =
            arena_printf(arena, "case when length(%s) <= 10 and (%s like '%%-%%' or %s like '%%/%%') then 0 else 1 end",
                         text, text, text);
    }
    Text groups = {.arena = arena};
    for (size_t i = 0; i < sources->by.count; i++) {
        const Column *by = &sources->by.items[i];
        Column comparable = sql_comparable_column(sql, by);
        text_addf(&groups, ", %s as bp_group%zu",
                  sql_to_text(sql, sql_comparable(sql, sql_name(sql, by->name), by), &comparable), i);
    }
    int64_t margin = options->zone ? DAY : 0; /* for dates */
    return arena_printf(arena,
                        "select %s as bp_time, %s as bp_clock, %s as bp_value%s from %s as bp_table\n"
                        "  where (%s and %s or %s) and (%s\n  )",
                        sql_epoch(sql, name, time->kind), clock,
                        options->sum ? sql_to_float(sql, sql_name(sql, sources->sum.name)) : "1", text_string(&groups),
                        options->table, sql_time_compare(sql, name, time->kind, ">=", calendar->starts[0] - margin),
                        sql_time_compare(sql, name, time->kind, "<", calendar->starts[calendar->count] + margin),
                        unreadable ? unreadable : "1 = 0", options->where ? options->where : "1 = 1");
}

/* The rows of one group come together. */
static const char *query_sql(Sql sql, const VolumeOptions *options, const Calendar *calendar, const Sources *sources)
{
    Text groups = {.arena = sql.arena};
    Text places = {.arena = sql.arena};
    for (size_t i = 0; i < sources->by.count; i++) {
        text_addf(&groups, ", bp_group%zu", i);
        text_addf(&places, "%zu, ", RESULT_GROUP + i + 1);
    }
    return arena_printf(sql.arena,
                        "select %s as bp_bucket, count(*), sum(bp_value)%s from (\n  %s\n) as bp_rows\n"
                        "group by %s1 order by %s1 limit %d",
                        bucket_sql(sql, options, calendar), text_string(&groups),
                        rows_sql(sql, options, calendar, sources), text_string(&places), text_string(&places),
                        RESULT_LIMIT + 1);
}

/* Whether the row's values differ from `values`, which become its own. */
static bool take_group(const Rows *rows, size_t row, Strings values)
{
    bool differs = false;
    for (size_t i = 0; i < values.count; i++) {
        const char *value = rows_text(rows, row, RESULT_GROUP + i);
        differs |= !text_equal(value, values.items[i]);
        values.items[i] = value;
    }
    return differs;
}

static bool add_rows(Arena *arena, const VolumeOptions *options, const Calendar *calendar, Strings by, const Rows *rows,
                     VolumeGroups *out, Error *err)
{
    Strings values = {.items = ARENA_ARRAY(arena, const char *, by.count), .count = by.count};
    size_t masked = 0;
    for (size_t row = 0; row < rows->count; row++) {
        if (!rows_text(rows, row, RESULT_BUCKET)) {
            return argument_unreadable_times(arena, rows_integer(rows, row, RESULT_ROWS), options->event_time,
                                             options->model, err);
        }
        int64_t bucket = rows_integer(rows, row, RESULT_BUCKET);
        int64_t at = (options->period == INTERVAL_MONTH ? interval_number(INTERVAL_MONTH, bucket * DAY) : bucket) -
                     calendar->oldest;
        if (at < 0 || at >= (int64_t)calendar->count) {
            continue;
        }
        if (take_group(rows, row, values) || !out->count) {
            LIST_PUSH(arena, out,
                      (Volumes){group_of(arena, by, values, &masked), ARENA_ARRAY(arena, double, calendar->count),
                                ARENA_ARRAY(arena, double, calendar->count)});
        }
        if (out->count > GROUP_LIMIT || rows->count > RESULT_LIMIT) {
            error_set(err, ERROR_INPUT, "--by %s gives more than %s groups, or %s periods in all",
                      strings_join(arena, by, ","), text_number(arena, GROUP_LIMIT), text_number(arena, RESULT_LIMIT));
            return error_hint(err, "Group by columns with fewer values, or pick some with --where.");
        }
        if (!isfinite(rows_real(rows, row, RESULT_VALUE))) {
            error_set(err, ERROR_INPUT, "--sum %s: it holds NaN or an infinite number", options->sum);
            return error_hint(err, "Leave those rows out with --where.");
        }
        out->items[out->count - 1].rows[at] += rows_real(rows, row, RESULT_ROWS);
        out->items[out->count - 1].values[at] += rows_real(rows, row, RESULT_VALUE);
    }
    return true;
}

typedef struct {
    Arena *arena;
    Db *db;
    const VolumeOptions *options;
    const Calendar *calendar;
    VolumeGroups *out;
} Reading;

static bool read_once(void *context, Db *second, Error *err)
{
    (void)second;
    const Reading *reading = context;
    Arena *arena = reading->arena;
    Db *db = reading->db;
    const VolumeOptions *options = reading->options;
    const Calendar *calendar = reading->calendar;
    VolumeGroups *out = reading->out;
    *out = (VolumeGroups){0};
    Sources sources = {0};
    if (!find_sources(arena, db, options, &sources, err)) {
        return false;
    }
    Arena scratch = {0};
    const char *query = query_sql(db_sql(db, &scratch), options, calendar, &sources);
    Rows rows;
    bool ok = db_query_read_only(db, &scratch, query, &rows, err) &&
              add_rows(arena, options, calendar, sources.by_names, &rows, out, err);
    arena_release(&scratch);
    return ok;
}

bool volume_read(Arena *arena, Db *db, const VolumeOptions *options, const Calendar *calendar, VolumeGroups *out,
                 Error *err)
{
    const char *table = options->table;
    Reading reading = {arena, db, options, calendar, out};
    return db_read_steadily(db, &(SteadyRead){{&table, 1, 0}, false, read_once, &reading}, err);
}

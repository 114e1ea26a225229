/* BigQuery's insert_overwrite and microbatch, which replace whole partitions. Scratch tables have none, so a
 * partition is the rows that share a value. */
#include "replay/strategy/writer.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PARTITION "_dbt_max_partition"

typedef struct {
    const char *field;
    const char *data_type; /* lower case */
    Period granularity;
    bool is_integer;
    int64_t start; /* of an integer range */
    int64_t interval;
    bool copies;
    Strings listed; /* the `partitions` config, as SQL */
} Partitioning;

static const char *partition_text(const ModelConfig *config, const char *key)
{
    return json_string_value(json_object_get(setting(config, "partition_by"), key));
}

static int64_t range_number(const json_t *partition_by, const char *key)
{
    const json_t *value = json_object_get(json_object_get(partition_by, "range"), key);
    return json_is_string(value) ? strtoll(json_string_value(value), NULL, 10) : json_integer_value(value);
}

static bool read_partitioning(Arena *arena, const ModelConfig *config, Partitioning *out, Error *err)
{
    const json_t *partition_by = setting(config, "partition_by");
    const char *data_type = partition_text(config, "data_type");
    const char *granularity = partition_text(config, "granularity");
    *out = (Partitioning){.field = partition_text(config, "field"),
                          .data_type = text_lower(arena, data_type ? data_type : "date"),
                          .granularity = PERIOD_DAY,
                          .start = range_number(partition_by, "start"),
                          .interval = range_number(partition_by, "interval"),
                          .copies = json_is_true(json_object_get(partition_by, "copy_partitions")),
                          .listed = setting_list(arena, setting(config, "partitions"))};
    out->is_integer = text_equal(out->data_type, "int64");
    bool is_time = text_equal(out->data_type, "date") || text_equal(out->data_type, "datetime") ||
                   text_equal(out->data_type, "timestamp");
    if (out->field && (is_time || out->is_integer) &&
        (!granularity || period_parse(text_lower(arena, granularity), &out->granularity))) {
        return true;
    }
    error_set(err, ERROR_INPUT,
              "partition_by needs a field, a data_type of date, datetime, timestamp or int64, and "
              "perhaps a granularity of hour, day, month or year");
    return error_hint(err, "Write it as partition_by={'field': 'created_at', 'data_type': 'timestamp', "
                           "'granularity': 'day'}.");
}

bool partitions_check(const ModelConfig *config, const char *strategy, Error *err)
{
    bool merges = text_equal(strategy, "merge");
    bool batched = text_equal(strategy, "microbatch");
    const char *size = batched ? period_name(config->batch_size) : "day";
    if (!setting(config, "partition_by")) {
        if (merges) {
            return true;
        }
        error_set(err, ERROR_INPUT, "on BigQuery, dbt requires partition_by for %s", strategy);
        return error_hint(err,
                          "Add partition_by={'field': '%s', 'data_type': 'timestamp', 'granularity': '%s'}, with "
                          "the column's own type.",
                          config->event_time ? config->event_time : "COLUMN", size);
    }
    Arena arena = {0};
    Partitioning partitioning;
    bool readable = read_partitioning(&arena, config, &partitioning, err);
    arena_release(&arena);
    if (!readable) {
        return false;
    }
    if (batched && !text_equal(partition_text(config, "granularity"), size)) {
        error_set(err, ERROR_INPUT,
                  "on BigQuery, dbt requires partition_by to state a granularity equal to batch_size");
        return error_hint(err, "Set 'granularity': '%s' in partition_by.", size);
    }
    if (merges && partitioning.copies) {
        error_set(err, ERROR_INPUT, "dbt refuses copy_partitions with the merge strategy");
        return error_hint(err, "Remove copy_partitions, or use insert_overwrite.");
    }
    return true;
}

static bool on_bigquery(const Writer *writer)
{
    return text_equal(writer->sql.dialect->name, "bigquery");
}

static ColumnKind field_kind(const Writer *writer, const Partitioning *partitioning)
{
    const Column *column = columns_find(writer->table->columns, partitioning->field);
    return column ? column->kind : KIND_TIMESTAMP;
}

/* A value that is the same for the rows of one partition, and NULL for a NULL field. */
static const char *partition_of_row(const Writer *writer, const Partitioning *partitioning)
{
    Arena *arena = writer->arena;
    const char *field = partitioning->field;
    Period period = partitioning->granularity;
    if (partitioning->is_integer && partitioning->interval <= 1) {
        return field;
    }
    if (partitioning->is_integer) {
        return arena_printf(arena, on_bigquery(writer) ? "(%s - mod(%s - %lld, %lld))" : "(%s - (%s - %lld) %% %lld)",
                            field, field, (long long)partitioning->start, (long long)partitioning->interval);
    }
    if (on_bigquery(writer)) {
        return text_equal(partitioning->data_type, "date") && period == PERIOD_DAY
                   ? arena_printf(arena, "date(%s)", field)
                   : arena_printf(arena, "%s_trunc(%s, %s)", partitioning->data_type, field, period_name(period));
    }
    ColumnKind kind = field_kind(writer, partitioning);
    if (period == PERIOD_HOUR) {
        return sql_floor_divide(writer->sql, sql_epoch(writer->sql, field, kind), HOUR / SECOND);
    }
    const char *day = sql_day(writer->sql, field, kind);
    const Column date = {.name = field, .type = "date", .kind = KIND_DATE};
    return period == PERIOD_DAY ? day
                                : arena_printf(arena, "substr(%s, 1, %d)", sql_to_text(writer->sql, day, &date),
                                               period == PERIOD_MONTH ? 7 : 4);
}

/* Off BigQuery the listed times are worked out first. One that is not the start of a partition names none. */
static bool in_listed_periods(const Writer *writer, const Partitioning *partitioning, const char *list,
                              const char **out, Error *err)
{
    Rows values;
    if (!db_query_read_only(writer->table->db, writer->arena, arena_printf(writer->arena, "select %s", list), &values,
                            err)) {
        err->position = 0;
        return error_wrap(err, "in partitions");
    }
    ColumnKind kind = field_kind(writer, partitioning);
    Strings periods = {0};
    for (size_t i = 0; i < values.columns.count; i++) {
        const char *value = rows_text(&values, 0, i);
        Instant start = 0;
        if (value && !instant_parse(value, &start, err)) {
            return error_wrap(err, "in partitions");
        }
        if (value && period_shift(partitioning->granularity, start, 0) == start) {
            Instant end = period_shift(partitioning->granularity, start, 1);
            strings_addf(writer->arena, &periods, "(%s and %s)",
                         sql_time_compare(writer->sql, partitioning->field, kind, ">=", start),
                         sql_time_compare(writer->sql, partitioning->field, kind, "<", end));
        }
    }
    *out = periods.count ? strings_join(writer->arena, periods, " or ") : "1 = 0";
    return true;
}

static bool write_listed(Writer *writer, const Partitioning *partitioning, Error *err)
{
    const char *list = NULL;
    if (!writer_prepare(writer, strings_join(writer->arena, partitioning->listed, ", "), &list, err)) {
        return false;
    }
    const char *condition = arena_printf(writer->arena, "%s in (%s)", partition_of_row(writer, partitioning), list);
    bool as_written = on_bigquery(writer) || partitioning->is_integer;
    return (as_written || in_listed_periods(writer, partitioning, list, &condition, err)) &&
           writer_delete(writer, NULL, condition, err) &&
           writer_insert(writer, partitioning->copies ? condition : NULL, err);
}

static bool refuse_null_partition(const Writer *writer, const Partitioning *partitioning, Error *err)
{
    const char *query =
        arena_printf(writer->arena, "select count(*) from %s where %s is null", writer->source, partitioning->field);
    int64_t nulls = 0;
    if (!writer_count(writer, query, &nulls, err)) {
        return false;
    }
    if (nulls) {
        error_set(err, ERROR_SQL,
                  "the query selects %s with a NULL %s, whose partition dbt cannot name for copy_partitions",
                  text_count(writer->arena, nulls, "row"), partitioning->field);
        return error_hint(err, "Filter those rows out, or remove copy_partitions.");
    }
    return true;
}

bool write_partitions(Writer *writer, Error *err)
{
    Partitioning partitioning;
    if (!read_partitioning(writer->arena, writer->config, &partitioning, err) || !writer_stage(writer, err)) {
        return false;
    }
    if (partitioning.listed.count) {
        return write_listed(writer, &partitioning, err);
    }
    const char *partition = partition_of_row(writer, &partitioning);
    const char *selected =
        arena_printf(writer->arena, "%s in (select distinct %s from %s)", partition, partition, writer->source);
    return (!partitioning.copies || refuse_null_partition(writer, &partitioning, err)) &&
           writer_delete(writer, NULL, selected, err) && writer_insert(writer, NULL, err);
}

/* dbt declares the variable only before a CREATE TABLE; a merge and a static overwrite have none. */
static bool refuse_undeclared(const Writer *writer, Error *err)
{
    const ModelConfig *config = writer->config;
    if (!writer->table->exists) {
        error_set(err, ERROR_INPUT, MAX_PARTITION " is read before the table exists");
        return error_hint(err, "Use it only inside {%% if is_incremental() %%}.");
    }
    Partitioning partitioning;
    if (!read_partitioning(writer->arena, config, &partitioning, err)) {
        return error_wrap(err, "for " MAX_PARTITION);
    }
    bool merges = text_equal(strategy_name(writer->table->warehouse, config), "merge");
    if (columns_are_ignored(config) && (merges || (partitioning.listed.count && !partitioning.copies))) {
        error_set(err, ERROR_INPUT, "dbt does not declare " MAX_PARTITION " for %s",
                  merges ? "a merge" : "an overwrite of listed partitions");
        return error_hint(err, "Write (select max(%s) from {{ this }}) in its place.", partitioning.field);
    }
    return true;
}

bool partitions_resolve_max(const Writer *writer, const char **query, Error *err)
{
    const char *copied = *query = writer->write->query;
    if (!writer_acts_as(writer, "bigquery") || !strstr(copied, MAX_PARTITION)) {
        return true;
    }
    Tokens tokens = sql_code_tokens(writer->arena, &writer->sql.dialect->lexicon, copied);
    Text resolved = {.arena = writer->arena};
    for (size_t i = 0; i < tokens.count; i++) {
        Token token = tokens.items[i];
        if (!token_is(token, MAX_PARTITION)) {
            continue;
        }
        if (!refuse_undeclared(writer, err)) {
            return false;
        }
        text_add_bytes(&resolved, copied, (size_t)(token.start - copied));
        text_addf(&resolved, "(select max(%s) from %s)", partition_text(writer->config, "field"), writer->target);
        copied = token.start + token.length;
    }
    if (resolved.length) {
        text_add(&resolved, copied);
        *query = text_string(&resolved);
    }
    return true;
}

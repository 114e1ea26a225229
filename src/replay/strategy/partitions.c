/* Strategies that replace whole partitions. On any engine, a partition is the rows that share a value. */
#include "replay/strategy/writer.h"

#include <string.h>

#define MAX_PARTITION "_dbt_max_partition"

static ColumnKind field_kind(const Writer *writer, const Partitioning *partitioning)
{
    const Column *column = columns_find(writer->table->columns, partitioning->field);
    return column ? column->kind : KIND_TIMESTAMP;
}

/* NULL where the engine has no partitions by time. */
static const char *engine_partition(const Writer *writer, const Partitioning *partitioning)
{
    return sql_time_partition(writer->sql, partitioning->field, partitioning->data_type, partitioning->granularity);
}

static const char *period_of(const Writer *writer, const char *value, ColumnKind kind, Period period)
{
    if (period == PERIOD_HOUR) {
        return sql_floor_divide(writer->sql, sql_epoch(writer->sql, value, kind), HOUR / SECOND);
    }
    const char *day = sql_day(writer->sql, value, kind);
    const Column date = {.name = value, .type = "date", .kind = KIND_DATE};
    return period == PERIOD_DAY ? day
                                : arena_printf(writer->arena, "substr(%s, 1, %d)", sql_to_text(writer->sql, day, &date),
                                               period == PERIOD_MONTH ? 7 : 4);
}

const char *partition_of_row(const Writer *writer, const Partitioning *partitioning)
{
    Arena *arena = writer->arena;
    const char *field = partitioning->field;
    Period period = partitioning->granularity;
    if (partitioning->is_integer && partitioning->interval <= 1) {
        return field;
    }
    if (partitioning->is_integer) {
        const char *offset = arena_printf(arena, "%s - %lld", field, (long long)partitioning->start);
        return arena_printf(arena, "(%s - %s)", field, sql_remainder(writer->sql, offset, partitioning->interval));
    }
    const char *own = engine_partition(writer, partitioning);
    return own ? own : period_of(writer, field, field_kind(writer, partitioning), period);
}

Strings partition_values(const Writer *writer, Strings items, const char *qualifier)
{
    Strings values = {0};
    for (size_t i = 0; i < items.count; i++) {
        PartitionTerm term = partition_term(writer->arena, items.items[i]);
        const Column *column = columns_find(writer->table->columns, term.column);
        const char *value = column ? sql_name(writer->sql, column->name) : term.column;
        value = qualifier ? arena_printf(writer->arena, "%s.%s", qualifier, value) : value;
        LIST_PUSH(writer->arena, &values,
                  column && term.form == TERM_PERIOD ? period_of(writer, value, column->kind, term.period) : value);
    }
    return values;
}

Strings partition_of_batch(const Writer *writer)
{
    const char *key = writer->table->warehouse->partitions.key;
    if (key) {
        return partition_values(writer, setting_list(writer->arena, model_setting(writer->config, key)), NULL);
    }
    Strings values = {0};
    Partitioning partitioning;
    Error none;
    if (partitioning_read(writer->arena, writer->config, &partitioning, &none)) {
        LIST_PUSH(writer->arena, &values, partition_of_row(writer, &partitioning));
    }
    return values;
}

bool batch_matches_nulls(const Writer *writer)
{
    const PartitionRules *rules = &writer->table->warehouse->partitions;
    return writer->batch_write == BATCH_MERGES ? merge_matches_null_keys(writer) : rules->key && !rules->misses_null;
}

bool partitions_check_order(const Writer *writer, Columns selected, Error *err)
{
    const Warehouse *warehouse = writer->table->warehouse;
    if (!warehouse->partitions.come_last || writer->batch_write != BATCH_REPLACES_PARTITIONS ||
        !text_equal(writer->config->materialized, "incremental") || writer->table->is_reference ||
        scratch_is_listing(writer->table->scratch)) {
        return true;
    }
    Strings items = setting_list(writer->arena, model_setting(writer->config, warehouse->partitions.key));
    if (partitions_come_last(columns_names(writer->arena, selected), items)) {
        return true;
    }
    error_set(err, ERROR_SQL, "%s creates the table only where the query ends with the columns of %s", warehouse->title,
              warehouse->partitions.key);
    return error_hint(err, "dbt fails here too. Select %s last.", strings_join(writer->arena, items, ", "));
}

/* For an engine without partitions, the listed times are worked out first. One that is not the start of a partition
 * names none. */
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
    bool as_written = partitioning->is_integer || engine_partition(writer, partitioning);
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

bool write_overwrite_partitions(Writer *writer, Error *err)
{
    Partitioning partitioning;
    if (!partitioning_read(writer->arena, writer->config, &partitioning, err) || !writer_stage(writer, err)) {
        return false;
    }
    if (partitioning.listed.count) {
        return write_listed(writer, &partitioning, err);
    }
    const char *partition = partition_of_row(writer, &partitioning);
    const char *selected =
        arena_printf(writer->arena, "%s in (select distinct %s from %s)", partition, partition, writer->source);
    if (writer->stays) { /* a subquery prunes no partition */
        selected = arena_printf(
            writer->arena, "%s and %s", selected,
            warehouse_filter(writer->sql, writer->table->warehouse, partitioning.field, *writer->write->batch));
    }
    return (!partitioning.copies || refuse_null_partition(writer, &partitioning, err)) &&
           (writer_period_is_empty(writer) || writer_delete(writer, NULL, selected, err)) &&
           writer_insert(writer, NULL, err);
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
    if (!partitioning_read(writer->arena, config, &partitioning, err)) {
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
    if (!writer->table->warehouse->declares_max_partition || !strstr(copied, MAX_PARTITION)) {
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
        text_addf(&resolved, "(select max(%s) from %s)", partitioning_text(writer->config, "field"), writer->target);
        copied = token.start + token.length;
    }
    if (resolved.length) {
        text_add(&resolved, copied);
        *query = text_string(&resolved);
    }
    return true;
}

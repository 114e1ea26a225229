#include "replay/strategy/strategy.h"

#include "replay/strategy/writer.h"

#include <string.h>

static bool (*const WRITERS[METHOD_END])(Writer *writer, Error *err) = {
    [METHOD_APPEND] = write_append,
    [METHOD_MERGE] = write_merge,
    [METHOD_DELETE_KEYS] = write_delete_keys,
    [METHOD_REPLACE_ON_KEYS] = write_replace_on_keys,
    [METHOD_DELETE_WINDOW] = write_delete_window,
    [METHOD_TRIM_TO_WINDOW] = write_trim_to_window,
    [METHOD_REPLACE_WHERE] = write_replace_where,
    [METHOD_OVERWRITE_TABLE] = write_overwrite_table,
    [METHOD_OVERWRITE_VALUES] = write_overwrite_values,
    [METHOD_OVERWRITE_PARTITIONS] = write_overwrite_partitions,
};

bool rows_stay_in_batch(Sql sql, const Warehouse *warehouse, const ModelConfig *config, const Independence *proof)
{
    if (!proof || !config->microbatch) {
        return false;
    }
    if (warehouse_batch(warehouse, config) == BATCH_REPLACES_PARTITIONS) {
        /* The proof lets a time be NULL, and among listed columns NULL is a partition that batches share. */
        Partitioning by;
        Error none;
        return !warehouse->partitions.key && partitioning_read(sql.arena, config, &by, &none) &&
               by.granularity <= config->batch_size && independence_time(sql, proof, by.field) == TIME_IN_UTC;
    }
    BatchTime time = independence_time(sql, proof, config->event_time);
    Window any = {0, DAY};
    return time == TIME_IN_UTC || (time == TIME_AS_CUT && text_equal(warehouse_filter(sql, warehouse, "t", any),
                                                                     warehouse_deletion(sql, warehouse, "t", any)));
}

bool writer_create(Writer *writer, const char *query, Error *err)
{
    ModelTable *table = writer->table;
    Columns columns;
    table->empty_from = INT64_MIN;
    if (writer_has_contract(writer)) {
        return contract_create(writer, query, err);
    }
    if (!table_create(table, writer->config, query, err) ||
        !writer_describe(writer, query, writer->target, &columns, err)) {
        return false;
    }
    table_set_columns(table, columns);
    return contract_check_columns(writer, columns, err) && partitions_check_order(writer, columns, err);
}

static bool build_anew(Writer *writer, Error *err)
{
    ModelTable *table = writer->table;
    const char *query = NULL;
    if (!partitions_resolve_max(writer, &query, err)) {
        return false;
    }
    if (table->exists && strstr(query, table->relation.identifier.text)) {
        /* dbt builds beside the old table, which the query may read. */
        const char *beside = NULL;
        if (!writer_temporary(writer, "rebuilt", query, &beside, err)) {
            return false;
        }
        query = arena_printf(writer->arena, "select * from %s", beside);
    }
    return (!table->exists || scratch_drop(table->scratch, table->db, &table->relation, err)) &&
           writer_create(writer, query, err);
}

bool writer_read_predicates(Writer *writer, Error *err)
{
    writer->predicates = (Strings){0};
    for (size_t i = 0; i < writer->config->predicates.count; i++) {
        const char *predicate = NULL;
        if (!writer_prepare(writer, writer->config->predicates.items[i], &predicate, err)) {
            return error_wrap(err, "in incremental_predicates");
        }
        if (writer->table->warehouse->table_is_dest_alias && writer->write->this_alias) {
            predicate = writer_requalify(writer, predicate, writer->write->this_alias, DEST_ALIAS);
        }
        LIST_PUSH(writer->arena, &writer->predicates, predicate);
    }
    return true;
}

static bool write_increment(Writer *writer, Error *err)
{
    const Warehouse *warehouse = writer->table->warehouse;
    /* Callers gather rows with it on any warehouse. */
    static const Strategy APPEND = {.name = "append", .method = METHOD_APPEND, .columns = WRITES_TABLE_COLUMNS};
    const char *name = strategy_name(warehouse, writer->config);
    writer->strategy = warehouse_strategy(warehouse, writer->config, name);
    if (!writer->strategy && text_equal(name, APPEND.name)) {
        writer->strategy = &APPEND;
    }
    if (!writer->strategy) {
        return strategy_check(warehouse, writer->config, err);
    }
    return writer_read_predicates(writer, err) && WRITERS[writer->strategy->method](writer, err);
}

/* Where a query fails inside a write, staging it shows whether the fault is its own, and where. */
static bool write_increment_or_staged(Writer *writer, Error *err)
{
    if (write_increment(writer, err)) {
        return true;
    }
    if (!writer->inlined || err->kind != ERROR_SQL) {
        return false;
    }
    writer->source = NULL;
    writer->inlined = false;
    writer->table->needs_staging = true;
    return write_increment(writer, err);
}

Writer writer_open(Arena *arena, ModelTable *table, const ModelWrite *write)
{
    Sql sql = db_sql(table->db, arena);
    return (Writer){.arena = arena,
                    .sql = sql,
                    .table = table,
                    .write = write,
                    .config = write->config,
                    .target = sql_relation(sql, &table->relation),
                    .batch_write = warehouse_batch(table->warehouse, write->config),
                    .stays = write->batch && rows_stay_in_batch(sql, table->warehouse, write->config, write->proof)};
}

bool writer_write(Writer *writer, Error *err)
{
    ModelTable *table = writer->table;
    bool increments = table->exists && text_equal(writer->config->materialized, "incremental");
    if (!(increments ? write_increment_or_staged : build_anew)(writer, err) || !contract_check_rows(writer, err)) {
        return false;
    }
    const char *rows = increments && writer->source ? writer->source : writer->target;
    if (writer->write->rows_written &&
        !writer_count(writer, arena_printf(writer->arena, "select count(*) from %s", rows), writer->write->rows_written,
                      err)) {
        return false;
    }
    Instant end = writer->stays ? writer->write->batch->end : ANY_TIME;
    table->empty_from = end > table->empty_from ? end : table->empty_from;
    return true;
}

bool writer_close(Writer *writer, bool ok, Error *err)
{
    /* After a failure they are left to scratch_close, which works after a signal too. */
    for (size_t i = 0; ok && i < writer->temporary.count; i++) {
        ok = scratch_drop(writer->table->scratch, writer->table->db, &writer->temporary.items[i], err);
    }
    arena_release(writer->arena);
    return ok;
}

bool strategy_write(ModelTable *table, const ModelWrite *write, Error *err)
{
    Arena arena = {0};
    Writer writer = writer_open(&arena, table, write);
    return writer_close(&writer, writer_write(&writer, err), err);
}

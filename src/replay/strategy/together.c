#include "replay/strategy/together.h"

#include "dbt/batch.h"
#include "replay/strategy/writer.h"

bool together_is_possible(const Warehouse *warehouse, const ModelConfig *config)
{
    /* A predicate can make a write reach any row of the table, and so can a list of partitions. A merge's conditions
     * spare the batch that creates the table. */
    BatchWrite write = warehouse_batch(warehouse, config);
    return !config->predicates.count && !(write == BATCH_REPLACES_PARTITIONS && model_setting(config, "partitions")) &&
           !(write == BATCH_MERGES && merge_is_customised(config));
}

bool together_takes_span(Sql sql, const Warehouse *warehouse, const ModelConfig *config, const Independence *proof)
{
    return proof->independent && independence_time(sql, proof, config->event_time) &&
           (warehouse_batch(warehouse, config) == BATCH_MERGES || rows_stay_in_batch(sql, warehouse, config, proof));
}

static bool key_tells_batch(const Writer *writer)
{
    Strings key = writer->config->unique_key;
    for (size_t i = 0; i < key.count; i++) {
        if (independence_time(writer->sql, writer->write->proof, key.items[i])) {
            return true;
        }
    }
    return false;
}

/* Gives a row where two of `table` have the same `group` and another `batch`. */
static const char *shared_query(const Writer *writer, const char *table, Strings group, const char *batch)
{
    Arena *arena = writer->arena;
    const char *known = batch_matches_nulls(writer) ? ""
                                                    : arena_printf(arena, " where %s is not null",
                                                                   strings_join(arena, group, " is not null and "));
    return arena_printf(arena, "select 1 as one from %s%s group by %s having min(%s) <> max(%s) limit 1", table, known,
                        strings_join(arena, group, ", "), batch, batch);
}

static bool any_shared(const Writer *writer, const char *table, Strings group, const char *batch, bool *out, Error *err)
{
    int64_t shared = 0;
    bool ok = writer_count(writer, shared_query(writer, table, group, batch), &shared, err);
    *out = shared != 0;
    return ok;
}

/* One statement, which fails where two batches share a key. That spares the staging table. */
static bool merge_unless_shared(Writer *writer, Error *err)
{
    const ModelConfig *config = writer->config;
    const ModelWrite *plain = writer->write;
    ModelTable *table = writer->table;
    bool needed_staging = table->needs_staging;
    ModelWrite guarded = *plain;
    guarded.query = arena_printf(
        writer->arena,
        "with bp_span as (%s\n) select * from bp_span where (select 1 / (1 - count(*)) from (%s) as t) = 1",
        plain->query, shared_query(writer, "bp_span", config->unique_key, config->event_time));
    writer->write = &guarded;
    bool ok = writer_write(writer, err);
    writer->write = plain;
    table->needs_staging = needed_staging;
    table->span_has_failed = !ok;
    return ok;
}

/* Rows with one event time are of one batch. */
static bool merge_span(Writer *writer, bool *touch, Error *err)
{
    const ModelConfig *config = writer->config;
    if (!writer->table->exists) {
        return writer_write(writer, err) &&
               any_shared(writer, writer->target, config->unique_key, config->event_time, touch, err);
    }
    if (writer->sql.dialect->write.division_by_zero_fails && !writer->table->span_has_failed) {
        return merge_unless_shared(writer, err);
    }
    return writer_select(writer, err) &&
           any_shared(writer, writer->source, config->unique_key, config->event_time, touch, err) &&
           (*touch || writer_write(writer, err));
}

/* A refused statement has at most deleted rows of these batches, which writing them again would do too. */
static bool finish(Writer *writer, bool existed, bool ok, bool touch, bool *written, Error *err)
{
    ModelTable *table = writer->table;
    *written = ok && !touch;
    if (!ok && !error_is_refusal(err) && err->remedy != REMEDY_ASK_LESS) {
        return writer_close(writer, false, err);
    }
    if (!*written && !existed && table->exists) {
        table->exists = false;
        return writer_close(writer, scratch_drop(table->scratch, table->db, &table->relation, err), err);
    }
    return writer_close(writer, true, err);
}

bool together_write_span(ModelTable *table, const ModelWrite *write, bool *written, Error *err)
{
    Arena arena = {0};
    Writer writer = writer_open(&arena, table, write);
    writer.together = true;
    bool existed = table->exists;
    bool touch = false;
    bool ok = writer.batch_write == BATCH_MERGES && !key_tells_batch(&writer) ? merge_span(&writer, &touch, err)
                                                                              : writer_write(&writer, err);
    return finish(&writer, existed, ok, touch, written, err);
}

static bool deletes_window(const Writer *writer)
{
    return writer->batch_write != BATCH_MERGES && writer->batch_write != BATCH_REPLACES_PARTITIONS;
}

/* Each row gets the number of its batch as bp_batch; or -1, where it lies outside the window that its batch deletes. */
static const char *numbered_union(const Writer *writer, Strings queries)
{
    const Warehouse *warehouse = writer->table->warehouse;
    Strings parts = {0};
    for (size_t i = 0; i < queries.count; i++) {
        const char *number = arena_printf(writer->arena, "%zu", i);
        if (deletes_window(writer)) {
            Window batch = batch_at(writer->config->batch_size, *writer->write->batch, (int64_t)i);
            number =
                arena_printf(writer->arena, "case when %s then %s else -1 end",
                             warehouse_deletion(writer->sql, warehouse, writer->config->event_time, batch), number);
        }
        strings_addf(writer->arena, &parts, "select bp_rows.*, %s as bp_batch from (%s) as bp_rows", number,
                     queries.items[i]);
    }
    return strings_join(writer->arena, parts, "\nunion all ");
}

static bool batches_touch(const Writer *writer, bool *out, Error *err)
{
    if (deletes_window(writer)) {
        int64_t strays = 0;
        const char *query = arena_printf(writer->arena, "select 1 from %s where bp_batch < 0 limit 1", writer->source);
        bool ok = writer_count(writer, query, &strays, err);
        *out = strays != 0;
        return ok;
    }
    Strings group = writer->batch_write == BATCH_MERGES ? writer->config->unique_key : partition_of_batch(writer);
    return any_shared(writer, writer->source, group, "bp_batch", out, err);
}

/* A union can give a column another type than its branches have, so the table's come from one of them. */
static bool stage_each(Writer *writer, Strings queries, Error *err)
{
    const char *first = queries.items[0];
    ModelTable *table = writer->table;
    bool existed = table->exists;
    if (!existed) {
        const char *empty = arena_printf(writer->arena, "select * from (%s) as bp_rows limit 0", first);
        if (!writer_create(writer, empty, err)) {
            return false;
        }
        writer->incoming = table->columns;
    }
    if ((existed || writer_has_contract(writer)) &&
        !writer_describe(writer, first, arena_printf(writer->arena, "(%s)", first), &writer->incoming, err)) {
        return false;
    }
    return writer_temporary(writer, "staged", numbered_union(writer, queries), &writer->source, err);
}

bool together_write_each(ModelTable *table, const ModelWrite *write, Strings queries, bool *written, Error *err)
{
    Arena arena = {0};
    Writer writer = writer_open(&arena, table, write);
    writer.together = true;
    bool existed = table->exists;
    bool touch = false;
    writer.stays = writer.stays || deletes_window(&writer);
    bool ok = stage_each(&writer, queries, err) && batches_touch(&writer, &touch, err) &&
              (touch || writer_write(&writer, err));
    return finish(&writer, existed, ok, touch, written, err);
}

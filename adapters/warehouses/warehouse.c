#include "adapters/warehouses/warehouse.h"

#include "adapters/spelling.h"

#include <stdlib.h>

static const Warehouse *const WAREHOUSES[] = {
    &POSTGRES_WAREHOUSE, &SNOWFLAKE_WAREHOUSE, &BIGQUERY_WAREHOUSE, &DATABRICKS_WAREHOUSE,
    &REDSHIFT_WAREHOUSE, &DUCKDB_WAREHOUSE,    &SQLITE_WAREHOUSE,
};

const Warehouse *warehouse_for_type(const char *type)
{
    for (size_t i = 0; type && i < COUNT_OF(WAREHOUSES); i++) {
        if (text_equal_folded(WAREHOUSES[i]->name, type) || text_equal(WAREHOUSES[i]->other_type, type)) {
            return WAREHOUSES[i];
        }
    }
    return NULL;
}

const Warehouse *warehouse_find(const char *name)
{
    const Warehouse *found = warehouse_for_type(name);
    return found && !found->stand_in && text_equal_folded(found->name, name) ? found : NULL;
}

Strings warehouse_names(Arena *arena)
{
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(WAREHOUSES); i++) {
        if (!WAREHOUSES[i]->stand_in) {
            LIST_PUSH(arena, &names, WAREHOUSES[i]->name);
        }
    }
    return names;
}

const Warehouse *warehouse_default(void)
{
    return &POSTGRES_WAREHOUSE;
}

const Warehouse *warehouse_for_dialect(const Dialect *dialect)
{
    return dialect ? warehouse_for_type(dialect->name) : NULL;
}

const Warehouse *warehouse_replayed(const Warehouse *adapter)
{
    return adapter->stand_in ? adapter->stand_in : adapter;
}

const Warehouse *warehouse_of(const Dialect *dialect)
{
    return warehouse_replayed(warehouse_for_dialect(dialect));
}

bool warehouse_is_native(const Warehouse *warehouse, const Dialect *dialect)
{
    return warehouse == warehouse_for_dialect(dialect);
}

const Strategy *warehouse_strategy(const Warehouse *warehouse, const char *name)
{
    for (const Strategy *strategy = warehouse->strategies; strategy->name; strategy++) {
        if (text_equal(strategy->name, name)) {
            return strategy;
        }
    }
    return NULL;
}

const char *synonym_of(const Synonym *synonyms, const char *word)
{
    for (; synonyms && synonyms->from; synonyms++) {
        if (text_equal(synonyms->from, word)) {
            return synonyms->to;
        }
    }
    return NULL;
}

static const char *between(Arena *arena, const char *bound, const char *column, Window window)
{
    const char *start = arena_printf(arena, "'%s+00:00'", instant_plain(arena, window.start));
    const char *end = arena_printf(arena, "'%s+00:00'", instant_plain(arena, window.end));
    return arena_printf(arena, "%s and %s", spell(arena, bound, column, ">=", start),
                        spell(arena, bound, column, "<", end));
}

const char *warehouse_filter(Sql sql, const Warehouse *warehouse, const char *column, Window window)
{
    if (sql.dialect == &SQLITE_DIALECT) {
        return arena_printf(sql.arena, "%s and %s", sql_time_compare(sql, column, KIND_UNTYPED, ">=", window.start),
                            sql_time_compare(sql, column, KIND_UNTYPED, "<", window.end));
    }
    /* Any other engine can only be asked in the way that its own adapter asks. */
    bool imitates = sql.dialect->spelling->time.as_postgres && !warehouse_is_native(warehouse, sql.dialect);
    const char *bound = imitates ? warehouse->batch_bound.as_postgres : warehouse_of(sql.dialect)->batch_bound.input;
    return between(sql.arena, bound, column, window);
}

Strings warehouse_bounds(Sql sql, const char *column, const char *start, const char *end)
{
    const char *bound =
        sql.dialect == &SQLITE_DIALECT ? "datetime($1) $2 datetime($3)" : warehouse_of(sql.dialect)->batch_bound.input;
    Strings bounds = {0};
    LIST_PUSH(sql.arena, &bounds, spell(sql.arena, bound, column, ">=", start));
    LIST_PUSH(sql.arena, &bounds, spell(sql.arena, bound, column, "<", end));
    return bounds;
}

const char *warehouse_deletion(Sql sql, const Warehouse *warehouse, const char *column, Window window)
{
    const char *bound = warehouse_is_native(warehouse, sql.dialect) ? warehouse->batch_bound.deletion : NULL;
    return bound ? between(sql.arena, bound, column, window) : warehouse_filter(sql, warehouse, column, window);
}

bool warehouse_connect(Arena *arena, const json_t *output, const char *directory, DbOptions *out, Error *err)
{
    const char *type = json_text(output, "type");
    const Warehouse *warehouse = warehouse_for_type(type);
    if (!warehouse || !warehouse->connect || !text_equal(warehouse->name, type)) {
        error_set(err, ERROR_INPUT, "its type is %s, to which batchproof cannot connect", type ? type : "missing");
        return error_hint(err, "Give --db to use another database. `audit` and `convert` need none.");
    }
    Connection connection = connection_start(arena, output, directory, warehouse->dialect);
    if (!warehouse->connect(&connection, err)) {
        return false;
    }
    *out = connection_options(&connection);
    return warehouse_billing_limit(arena, warehouse, output, &out->most_billed, err);
}

bool warehouse_billing_limit(Arena *arena, const Warehouse *warehouse, const json_t *output, int64_t *out, Error *err)
{
    const char *field = warehouse->billing_limit;
    const char *text = field ? json_scalar(arena, json_object_get(output, field)) : NULL;
    char *end = NULL;
    *out = text ? strtoll(text, &end, 10) : 0;
    return !text || (!*end && *out >= 0) ||
           error_set(err, ERROR_INPUT, "`%s` is %s, and no number of bytes", field, text);
}

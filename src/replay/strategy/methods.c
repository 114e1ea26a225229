/* Which strategies each of dbt's adapters has, and the configs that it refuses. */
#include "replay/strategy/writer.h"

static const Method METHODS[] = {
    {"postgres", "append", write_append, WRITES_TABLE_COLUMNS},
    {"postgres", "delete+insert", write_by_key, WRITES_TABLE_COLUMNS},
    {"postgres", "merge", write_merge, WRITES_TABLE_COLUMNS},
    {"postgres", "microbatch", write_merge, WRITES_TABLE_COLUMNS},

    {"redshift", "append", write_append, WRITES_TABLE_COLUMNS},
    {"redshift", "delete+insert", write_by_key, WRITES_TABLE_COLUMNS},
    {"redshift", "merge", write_merge, WRITES_TABLE_COLUMNS},
    {"redshift", "microbatch", write_window_redshift, WRITES_TABLE_COLUMNS},

    {"snowflake", "append", write_append, WRITES_TABLE_COLUMNS},
    {"snowflake", "delete+insert", write_by_key, WRITES_TABLE_COLUMNS},
    {"snowflake", "insert_overwrite", write_overwrite_snowflake, WRITES_SHARED_COLUMNS},
    {"snowflake", "merge", write_merge, WRITES_TABLE_COLUMNS},
    {"snowflake", "microbatch", write_window_snowflake, WRITES_TABLE_COLUMNS},

    {"bigquery", "insert_overwrite", write_partitions, WRITES_TABLE_COLUMNS},
    {"bigquery", "merge", write_merge, WRITES_TABLE_COLUMNS},
    {"bigquery", "microbatch", write_partitions, WRITES_TABLE_COLUMNS},

    {"databricks", "append", write_append, WRITES_SHARED_COLUMNS},
    {"databricks", "delete+insert", write_by_key_databricks, WRITES_TABLE_COLUMNS},
    {"databricks", "insert_overwrite", write_overwrite_databricks, WRITES_SHARED_COLUMNS},
    {"databricks", "merge", write_merge, WRITES_TABLE_COLUMNS},
    {"databricks", "microbatch", write_replace_where, WRITES_QUERY_COLUMNS},
    {"databricks", "replace_where", write_replace_where, WRITES_QUERY_COLUMNS},

    {"duckdb", "append", write_append, WRITES_TABLE_COLUMNS},
    {"duckdb", "delete+insert", write_by_key_duckdb, WRITES_TABLE_COLUMNS},
    {"duckdb", "merge", write_merge, WRITES_QUERY_COLUMNS},
    {"duckdb", "microbatch", write_window_duckdb, WRITES_TABLE_COLUMNS},
};

/* Each holds its query's result as of the last run. */
static const char *const REBUILT[] = {"table", "view", "ephemeral", "materialized_view", "dynamic_table"};

const Method *method_find(const Warehouse *warehouse, const char *strategy)
{
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (warehouse_is(warehouse, METHODS[i].warehouse) && text_equal(METHODS[i].strategy, strategy)) {
            return &METHODS[i];
        }
    }
    return NULL;
}

const char *strategy_name(const Warehouse *warehouse, const ModelConfig *config)
{
    if (config->strategy && *config->strategy && !text_equal(config->strategy, "default")) {
        return config->strategy;
    }
    if (warehouse_is(warehouse, "postgres") || warehouse_is(warehouse, "redshift")) {
        return config->unique_key.count ? "delete+insert" : "append";
    }
    return warehouse_is(warehouse, "duckdb") ? "delete+insert" : "merge";
}

bool strategy_merges_by_key(const Warehouse *warehouse, const ModelConfig *config)
{
    const Method *method = method_find(warehouse, strategy_name(warehouse, config));
    return method && config->unique_key.count && text_equal(config->materialized, "incremental") &&
           (method->write == write_merge || text_equal(method->strategy, "delete+insert"));
}

static bool check_materialization(const char *materialized, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(REBUILT); i++) {
        if (!materialized || text_equal(materialized, REBUILT[i])) {
            return true;
        }
    }
    error_set(err, ERROR_INPUT, "the materialization '%s' cannot be replayed", materialized);
    return error_hint(err, "Build both versions with dbt, and use `batchproof compare` on the tables.");
}

static bool refuse_strategy(const Warehouse *warehouse, const char *strategy, Error *err)
{
    Arena arena = {0};
    Strings own = {0};
    Strings others = {0};
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (warehouse_is(warehouse, METHODS[i].warehouse)) {
            LIST_PUSH(&arena, &own, METHODS[i].strategy);
        } else if (text_equal(METHODS[i].strategy, strategy)) {
            LIST_PUSH(&arena, &others, METHODS[i].warehouse);
        }
    }
    error_set(err, ERROR_INPUT, "dbt has no incremental_strategy '%s' on %s, only %s", strategy, warehouse->title,
              strings_join(&arena, own, ", "));
    const char *nearest = strings_nearest(own, strategy);
    if (others.count) {
        error_hint(err, "Choose one of those, or name the model's warehouse: --warehouse %s.",
                   strings_join(&arena, others, " or "));
    } else if (nearest) {
        error_hint(err, "Did you mean '%s'?", nearest);
    } else {
        error_hint(err, "A custom strategy cannot be replayed: build both versions with dbt, and use "
                        "`batchproof compare` on the tables.");
    }
    arena_release(&arena);
    return false;
}

static bool check_batch_key(const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    if (warehouse->batch_needs_key && !config->unique_key.count) {
        error_set(err, ERROR_INPUT, "on %s, microbatch merges each batch, so dbt requires a unique_key",
                  warehouse->title);
        return error_hint(err, "Add unique_key to the model's config, naming the columns that identify a row.");
    }
    if (warehouse->batch_refuses_key && config->unique_key.count) {
        error_set(err, ERROR_INPUT, "on %s, dbt refuses a microbatch model that has a unique_key", warehouse->title);
        return error_hint(err, "Remove unique_key from the model's config: each batch replaces its period whole.");
    }
    return true;
}

static bool check_snowflake(const ModelConfig *config, const char *strategy, Error *err)
{
    bool deletes = text_equal(strategy, "delete+insert") || text_equal(strategy, "microbatch");
    if (deletes && config->unique_key.count && text_equal(setting_text(config, "tmp_relation_type"), "view")) {
        error_set(err, ERROR_INPUT, "dbt refuses tmp_relation_type 'view' for %s with a unique_key", strategy);
        return error_hint(err, "Set tmp_relation_type to 'table', or remove it.");
    }
    return true;
}

/* Without a key dbt leaves out WHEN MATCHED, which the grammar of Redshift's MERGE requires. */
static bool check_redshift_merge(const ModelConfig *config, Error *err)
{
    if (!config->unique_key.count) {
        error_set(err, ERROR_INPUT, "Redshift refuses the MERGE that dbt writes for a model with no unique_key");
        return error_hint(err, "Add unique_key to the model's config, or use the append strategy.");
    }
    return true;
}

static bool check_databricks(const ModelConfig *config, const char *strategy, Error *err)
{
    const char *format = setting_text(config, "file_format");
    bool any_format = text_equal(strategy, "append") || text_equal(strategy, "insert_overwrite");
    if (format && !any_format && !text_equal(format, "delta") &&
        !(text_equal(format, "hudi") && text_equal(strategy, "merge"))) {
        error_set(err, ERROR_INPUT, "on Databricks, dbt refuses %s with file_format '%s'", strategy, format);
        return error_hint(err, "Set file_format to 'delta'.");
    }
    if (text_equal(strategy, "delete+insert") && !config->unique_key.count) {
        error_set(err, ERROR_INPUT, "on Databricks, dbt requires a unique_key for delete+insert");
        return error_hint(err, "Add unique_key to the model's config, or use the append strategy.");
    }
    return true;
}

static bool check_duckdb_merge(const ModelConfig *config, Error *err)
{
    bool has_settings = config->merge_update_columns.count || config->merge_exclude_columns.count ||
                        setting(config, "merge_update_condition") || setting(config, "merge_insert_condition") ||
                        json_object_size(setting(config, "merge_update_set_expressions"));
    if (setting(config, "merge_clauses") && has_settings) {
        error_set(err, ERROR_INPUT, "dbt refuses merge_clauses together with another setting of what a merge writes");
        return error_hint(err, "Move the columns, conditions and expressions into merge_clauses.");
    }
    if (json_array_size(setting(config, "merge_on_using_columns")) && config->predicates.count) {
        error_set(err, ERROR_INPUT, "dbt's merge for DuckDB cannot have both merge_on_using_columns and predicates");
        return error_hint(err, "Name the columns in unique_key instead.");
    }
    return true;
}

/* Most of dbt's macros loop over the predicates, and so over the letters of a string. */
static bool check_predicates(const Method *method, const ModelConfig *config, Error *err)
{
    bool by_key = method->write == write_by_key || method->write == write_by_key_duckdb ||
                  (method->write == write_merge && !text_equal(method->warehouse, "duckdb"));
    bool by_window = config->microbatch && method->write != write_partitions && method->write != write_window_duckdb;
    bool is_string = setting_text(config, "predicates") || setting_text(config, "incremental_predicates");
    if (is_string && (by_window || (by_key && config->unique_key.count))) {
        error_set(err, ERROR_INPUT, "dbt's %s fails where incremental_predicates is a string", method->strategy);
        return error_hint(err, "Write it as a list: incremental_predicates=[\"...\"].");
    }
    return true;
}

bool strategy_check(const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    if (!text_equal(config->materialized, "incremental")) {
        return check_materialization(config->materialized, err);
    }
    const char *strategy = strategy_name(warehouse, config);
    const Method *method = method_find(warehouse, strategy);
    if (!method) {
        return refuse_strategy(warehouse, strategy, err);
    }
    if (method->write == write_merge && config->merge_update_columns.count && config->merge_exclude_columns.count) {
        error_set(err, ERROR_INPUT, "dbt refuses merge_update_columns together with merge_exclude_columns");
        return error_hint(err, "Keep one of the two.");
    }
    return check_predicates(method, config, err) &&
           (!warehouse_is(warehouse, "duckdb") || method->write != write_merge || check_duckdb_merge(config, err)) &&
           (!warehouse_is(warehouse, "redshift") || method->write != write_merge ||
            check_redshift_merge(config, err)) &&
           (!text_equal(strategy, "microbatch") || check_batch_key(warehouse, config, err)) &&
           (!warehouse_is(warehouse, "snowflake") || check_snowflake(config, strategy, err)) &&
           (!warehouse_is(warehouse, "bigquery") || partitions_check(config, strategy, err)) &&
           (!warehouse_is(warehouse, "databricks") || check_databricks(config, strategy, err));
}

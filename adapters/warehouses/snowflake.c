/* dbt-snowflake. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

static bool check_config(const ModelConfig *config, const Strategy *strategy, Error *err)
{
    bool deletes = text_equal(strategy->name, "delete+insert") || text_equal(strategy->name, "microbatch");
    if (deletes && config->unique_key.count && text_equal(model_setting_text(config, "tmp_relation_type"), "view")) {
        error_set(err, ERROR_INPUT, "dbt refuses tmp_relation_type 'view' for %s with a unique_key", strategy->name);
        return error_hint(err, "Set tmp_relation_type to 'table', or remove it.");
    }
    return true;
}

static bool stages_view(const ModelConfig *config)
{
    const char *staging = model_setting_text(config, "tmp_relation_type");
    return staging ? text_equal(staging, "view") : !config->unique_key.count;
}

static const char *overwrites_by_position(const ModelConfig *config)
{
    const json_t *chosen = model_setting(config, "overwrite_columns");
    return json_array_size(chosen) || json_string_length(chosen) ? NULL : ON_EVERY_VERSION;
}

static const char *layout(Arena *arena, const ModelConfig *config)
{
    return setting_clause(arena, config, "cluster_by", " cluster by (", ")");
}

static const Strategy STRATEGIES[] = {
    {"append", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {"delete+insert", METHOD_DELETE_KEYS, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY,
     .alias = DEST_ALIAS},
    {"insert_overwrite", METHOD_OVERWRITE_TABLE, WRITES_SHARED_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS,
     .by_position = overwrites_by_position},
    {"merge", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY},
    {"microbatch", METHOD_DELETE_WINDOW, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS,
     .alias = "DBT_INTERNAL_TARGET", .stages_view = stages_view},
    {0},
};

static const Synonym LABELS[] = {{"string", "TEXT"}, {0}};

const Warehouse SNOWFLAKE_WAREHOUSE = {
    .name = "snowflake",
    .title = "Snowflake",
    .dialect = &SNOWFLAKE_DIALECT,
    .relation = {.class_name = "SnowflakeRelation", .usual_schema = "public", .target_database = "dbname"},
    .column = {.string_size = 16777216, .labels = LABELS},
    .connect = connect_snowflake,
    .compute_config = "snowflake_warehouse",

    .strategies = STRATEGIES,
    .layout = layout,
    .default_strategy = "merge",
    .commits_each_statement = true,
    .check = check_config,
    .snapshot_merges = true,
    .merge = {.settings = MERGE_PLAIN, .null_keys = NULL_KEYS_MATCH_BY_FLAG},

    /* It reads dates and zoneless timestamps in the session's zone. */
    .batch_bound = {.input = "$1 $2 to_timestamp_tz($3)", .as_postgres = "$1 $2 cast($3 as timestamptz)"},

    .zone = {.usual = "America/Los_Angeles",
             .effect = "a DATE or TIMESTAMP_NTZ is compared with them",
             .fix = "Run ALTER USER ... SET TIMEZONE = 'UTC' for dbt's user"},
    .has_dynamic_tables = true,
};

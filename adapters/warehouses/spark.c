/* dbt-spark. Its macros are in assets/macros/spark.sql, since dbt-databricks inherits them. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

static bool can_merge(const ModelConfig *config)
{
    const char *format = model_setting_text(config, "file_format");
    return text_equal(format, "delta") || text_equal(format, "iceberg") || text_equal(format, "hudi");
}

static Strings overwritten_by(Arena *arena, const ModelConfig *config, const json_t *flags, const json_t *target)
{
    (void)flags;
    (void)target;
    return setting_list(arena, model_setting(config, "partition_by"));
}

static const Strategy STRATEGIES[] = {
    {"append", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {"insert_overwrite", METHOD_OVERWRITE_VALUES, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS,
     .overwritten_by = overwritten_by},
    {"merge", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS, .applies = can_merge},
    {"microbatch", METHOD_OVERWRITE_VALUES, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS,
     .overwritten_by = overwritten_by},
    {0},
};

/* On Databricks a scratch table is Delta's, which has none of Iceberg's transforms. */
static const char *layout(Arena *arena, const ModelConfig *config)
{
    bool is_iceberg = text_equal(model_setting_text(config, "file_format"), "iceberg");
    return is_iceberg ? "" : setting_clause(arena, config, "partition_by", " partitioned by (", ")");
}

static Trap batch_trap(const ModelConfig *config, const json_t *target)
{
    (void)config;
    if (!json_text(target, "endpoint")) {
        return (Trap){.message =
                          "On Spark dbt compares an input's event time with a string. If that column is a string "
                          "too, such as '2025-03-01', each batch reads the next day, and begin's day is lost.",
                      .fix = "Check that it is a date or a timestamp. If not, write event_time as a cast."};
    }
    return (Trap){.message = "dbt-spark refuses microbatch where the profile connects to an `endpoint`.",
                  .fix = "Connect to a `cluster`, or use dbt-databricks.",
                  .fails = true};
}

static const char *zone_of_target(const json_t *target)
{
    return json_text(json_object_get(target, "server_side_parameters"), "spark.sql.session.timeZone");
}

static const Synonym LABELS[] = {{0}};

const Warehouse SPARK_WAREHOUSE = {
    .name = "spark",
    .title = "Spark",
    .dialect = &DATABRICKS_DIALECT,
    .relation = {.class_name = "SparkRelation", .usual_schema = "default", .omits_database = true},
    .column = {.string_size = 256,
               .labels = LABELS,
               .numeric_name = "decimal",
               .dtype_is_whole = true,
               .data_type_is_dtype = true},

    .strategies = STRATEGIES,
    .table_kind = "file_format",
    .default_strategy = "append",
    .layout = layout,
    .commits_each_statement = true,
    .snapshot_merges = true,
    .merge = {.settings = MERGE_PLAIN, .null_keys = NULL_KEYS_DIFFER, .bare_predicates = true},
    .partitions = {.key = "partition_by"},
    .needs_every_column = true,

    .batch_bound = {.input = "$1 $2 $3", .as_postgres = "$1 $2 $3"},

    .batch_trap = batch_trap,
    .zone =
        {.usual = "that of the cluster",
         .effect = "the day that names a partition is taken",
         .loss =
             "In another zone than UTC, two batches share each partition, and the later one deletes the other's rows.",
         .fix = "Set spark.sql.session.timeZone to UTC under `server_side_parameters` in the profile",
         .of_target = zone_of_target},
};

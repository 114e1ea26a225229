/* dbt-athena. Hive tables and Iceberg tables have different strategies. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

/* NULL where catalogs.yml decides, which is not read. */
static const char *table_type(const ModelConfig *config)
{
    const char *type = model_setting_text(config, "table_type");
    return type || model_setting(config, "catalog_name") ? type : "hive";
}

static bool is_iceberg(const ModelConfig *config)
{
    return text_equal_folded(table_type(config), "iceberg");
}

static bool is_hive(const ModelConfig *config)
{
    return table_type(config) && !is_iceberg(config);
}

static bool is_hive_without_partitions(const ModelConfig *config)
{
    return is_hive(config) && !model_setting(config, "partitioned_by");
}

static Strings overwritten_by(Arena *arena, const ModelConfig *config, const json_t *flags, const json_t *target)
{
    (void)flags;
    (void)target;
    return setting_list(arena, model_setting(config, "partitioned_by"));
}

static const Strategy STRATEGIES[] = {
    {"append", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {"insert_overwrite", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS,
     .applies = is_hive_without_partitions},
    {"insert_overwrite", METHOD_OVERWRITE_VALUES, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS,
     .applies = is_hive, .overwritten_by = overwritten_by},
    {"merge", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS, .applies = is_iceberg},
    {"microbatch", METHOD_OVERWRITE_VALUES, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS,
     .applies = is_hive, .overwritten_by = overwritten_by},
    {"microbatch", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS,
     .applies = is_iceberg},
    {0},
};

static bool check_config(const ModelConfig *config, const Strategy *strategy, Error *err)
{
    if (strategy->method == METHOD_MERGE && !config->unique_key.count) {
        error_set(err, ERROR_INPUT, "on Athena, dbt requires a unique_key for a merge");
        return error_hint(err, "Add unique_key to the model's config, or use the append strategy.");
    }
    const char *bare = model_setting_text(config, "partitioned_by");
    if (bare) {
        error_set(err, ERROR_INPUT, "on Athena, dbt cannot create a table whose partitioned_by is a string");
        return error_hint(err, "Write it as a list: partitioned_by=['%s'].", bare);
    }
    return true;
}

static const Synonym LABELS[] = {{"string", "VARCHAR"}, {"text", "VARCHAR"}, {0}};

static const Synonym CONFIGS[] = {{"catalog", "database"}, {0}};

static const Synonym MACROS[] = {
    {"type_string()", "VARCHAR"},
    {"type_float()", "DOUBLE"},
    {"type_numeric()", "DECIMAL(38,6)"},
    {"type_int()", "INTEGER"},
    {"safe_cast(field, type)", "try_cast({{ field }} as {{ type }})"},
    {"hash(field)", "lower(to_hex(md5(to_utf8(cast({{ field }} as varchar)))))"},
    {"right(string_text, length_expression)",
     "{{ _bp_unless_zero(length_expression, 'substr(%s, -1 * (%s))' % (string_text, length_expression)) }}"},
    {"any_value(expression)", "arbitrary({{ expression }})"},
    {"listagg(measure, delimiter_text, order_by_clause, limit_num)",
     "{{ _bp_joined_array(measure, delimiter_text, order_by_clause, limit_num) }}"},
    {"array_construct(inputs, data_type)",
     "{{ 'array[%s]' % (inputs | join(', ')) if inputs else 'try_cast(array[] as array(%s))' % data_type }}"},
    {"array_append(array, new_element)", "{{ array }} || {{ new_element }}"},
    {"array_concat(array_1, array_2)", "{{ array_1 }} || {{ array_2 }}"},
    {"current_timestamp()", "cast(now() as timestamp{{ '(6)' if model.get('config', {}).get('table_type') == 'iceberg'"
                            " and model.config.get('materialized') not in ('view', 'ephemeral') }})"},
    {"dateadd(datepart, interval, from_date_or_timestamp)",
     "date_add('{{ datepart }}', {{ interval }}, {{ from_date_or_timestamp }})"},
    {"datediff(first_date, second_date, datepart)", "{{ _bp_boundaries_between(first_date, second_date, datepart) }}"},
    {0},
};

const Warehouse ATHENA_WAREHOUSE = {
    .name = "athena",
    .title = "Athena",
    .dialect = &STANDARD_DIALECT,
    .macros = MACROS,
    .relation = {.class_name = "AthenaRelation",
                 .usual_schema = "default",
                 .quoted = true,
                 .target_database = "catalog",
                 .configs = CONFIGS},
    .column = {.string_size = 0, .labels = LABELS, .string_name = "varchar"},
    .contract = {.unknown_labels = "text"},

    .strategies = STRATEGIES,
    .table_kind = "table_type",
    .default_strategy = "insert_overwrite",
    .commits_each_statement = true,
    .check = check_config,
    .snapshot_merges = true,
    .merge = {.settings = MERGE_BY_RULES, .null_keys = NULL_KEYS_DIFFER},
    .partitions = {.key = "partitioned_by", .come_last = true, .misses_null = true},
    .casts_retyped_columns = true,

    .batch_bound = {.input = "cast($1 as timestamp) $2 timestamp $3",
                    .as_postgres = "cast($1 as timestamp) $2 $3",
                    .needs_type = true,
                    .reads_text = true},
};

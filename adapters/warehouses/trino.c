/* dbt-trino. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

static bool stages_view(const ModelConfig *config)
{
    return !config->unique_key.count && !json_is_false(model_setting(config, "views_enabled"));
}

static const Strategy STRATEGIES[] = {
    {"append", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {"delete+insert", METHOD_DELETE_KEYS, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY},
    {"merge", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS},
    {"microbatch", METHOD_DELETE_WINDOW, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS,
     .stages_view = stages_view},
    {0},
};

/* The project does not say which connector a catalog has. But Hive's takes no merge, no delete by key, and no property
 * named `partitioning`. */
static Trap batch_trap(const ModelConfig *config, const json_t *target)
{
    (void)target;
    if (text_equal(config->strategy, "merge") || text_equal(config->strategy, "delete+insert") ||
        json_object_get(model_setting(config, "properties"), "partitioning")) {
        return (Trap){0};
    }
    return (Trap){.message = "Each batch on Trino starts with a DELETE by event time. In a Hive catalog that fails, "
                             "unless the table is partitioned by that very column.",
                  .fix = "Keep the table in an Iceberg or Delta Lake catalog, or partition it by its event time."};
}

static const char *zone_of_target(const json_t *target)
{
    return json_text(target, "timezone");
}

static const Synonym LABELS[] = {{"string", "VARCHAR"}, {"float", "DOUBLE"}, {0}};

static const Synonym CONFIGS[] = {{"catalog", "database"}, {0}};

static const Synonym MACROS[] = {
    {"type_string()", "varchar"},
    {"type_float()", "double"},
    {"type_numeric()", "decimal(28, 6)"},
    {"type_int()", "integer"},
    {"safe_cast(field, type)", "try_cast({{ field }} as {{ type }})"},
    {"hash(field)", "lower(to_hex(md5(to_utf8(cast({{ field }} as varchar)))))"},
    {"right(string_text, length_expression)",
     "{{ _bp_unless_zero(length_expression, 'substr(%s, -1 * (%s))' % (string_text, length_expression)) }}"},
    {"split_part(string_text, delimiter_text, part_number)",
     "{{ _bp_call('split_part', string_text, delimiter_text, part_number if part_number >= 0"
     " else _bp_from_the_end(string_text, delimiter_text, part_number, 1)) }}"},
    {"any_value(expression)", "min({{ expression }})"},
    {"listagg(measure, delimiter_text, order_by_clause, limit_num)",
     "{{ _bp_joined_array(measure, delimiter_text, order_by_clause, limit_num) }}"},
    {"array_construct(inputs, data_type)", "{{ 'array[%s]' % (inputs | join(', ')) if inputs else 'null' }}"},
    {"array_append(array, new_element)", "{{ _bp_append_by_concat(array, new_element) }}"},
    {"array_concat(array_1, array_2)", "concat({{ array_1 }}, {{ array_2 }})"},
    {"current_timestamp()", "current_timestamp"},
    {"dateadd(datepart, interval, from_date_or_timestamp)",
     "date_add('{{ datepart }}', {{ interval }}, {{ from_date_or_timestamp }})"},
    {"datediff(first_date, second_date, datepart)", "{{ _bp_boundaries_between(first_date, second_date, datepart) }}"},
    {0},
};

const Warehouse TRINO_WAREHOUSE = {
    .name = "trino",
    .title = "Trino",
    .dialect = &STANDARD_DIALECT,
    .macros = MACROS,
    .relation = {.class_name = "TrinoRelation",
                 .usual_schema = "default",
                 .quoted = true,
                 .target_database = "catalog",
                 .configs = CONFIGS},
    .column = {.string_size = 2147483646, .labels = LABELS, .string_name = "varchar"},
    .contract = {.unknown_labels = "string float"},

    .strategies = STRATEGIES,
    .default_strategy = "append",
    .commits_each_statement = true,
    .snapshot_merges = true,
    .merge = {.settings = MERGE_PLAIN, .null_keys = NULL_KEYS_DIFFER},
    .casts_retyped_columns = true,

    /* It reads dates and zoneless timestamps in the session's zone. */
    .batch_bound = {.input = "$1 $2 TIMESTAMP $3", .as_postgres = "$1 $2 cast($3 as timestamptz)", .needs_type = true},

    .batch_trap = batch_trap,
    .zone = {.usual = "that of the machine that runs dbt",
             .effect = "a date or a zoneless timestamp is compared with them",
             .fix = "Set `timezone: UTC` in the profile",
             .of_target = zone_of_target},
};

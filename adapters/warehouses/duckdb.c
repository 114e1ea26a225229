/* dbt-duckdb. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

static bool check_config(const ModelConfig *config, const Strategy *strategy, Error *err)
{
    if (strategy->method != METHOD_MERGE) {
        return true;
    }
    bool has_settings = config->merge_update_columns.count || config->merge_exclude_columns.count ||
                        model_setting(config, "merge_update_condition") ||
                        model_setting(config, "merge_insert_condition") ||
                        json_object_size(model_setting(config, "merge_update_set_expressions"));
    if (model_setting(config, "merge_clauses") && has_settings) {
        error_set(err, ERROR_INPUT, "dbt refuses merge_clauses together with another setting of what a merge writes");
        return error_hint(err, "Move the columns, conditions and expressions into merge_clauses.");
    }
    if (json_array_size(model_setting(config, "merge_on_using_columns")) && config->predicates.count) {
        error_set(err, ERROR_INPUT, "dbt's merge for DuckDB cannot have both merge_on_using_columns and predicates");
        return error_hint(err, "Name the columns in unique_key instead.");
    }
    return true;
}

static const char *merges_by_position(const ModelConfig *config)
{
    static const char *const CASES[] = {"when_matched", "when_not_matched"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const json_t *clauses = json_object_get(model_setting(config, "merge_clauses"), CASES[i]);
        for (size_t j = 0; j < json_array_size(clauses); j++) {
            const char *mode = json_text(json_array_get(clauses, j), "mode");
            if (text_equal(mode, "by_position") || text_equal(mode, "star")) {
                return ON_EVERY_VERSION;
            }
        }
    }
    return NULL;
}

static const Strategy STRATEGIES[] = {
    {"append", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {"delete+insert", METHOD_DELETE_KEYS, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY,
     .join_alias = "DBT_INCREMENTAL_TARGET"},
    {"merge", METHOD_MERGE, WRITES_QUERY_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS,
     .by_position = merges_by_position},
    {"microbatch", METHOD_TRIM_TO_WINDOW, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {0},
};

static const Synonym TARGET_DEFAULTS[] = {{"schema", "main"}, {"path", ":memory:"}, {"external_root", "."}, {0}};
static const Synonym LABELS[] = {{"string", "TEXT"}, {0}};

const Warehouse DUCKDB_WAREHOUSE = {
    .name = "duckdb",
    .title = "DuckDB",
    .zone.cuts_days = true,
    .dialect = &DUCKDB_DIALECT,
    .relation = {.class_name = "DuckDBRelation",
                 .usual_schema = "main",
                 .quoted = true,
                 .target_database = "dbname",
                 .target_defaults = TARGET_DEFAULTS,
                 .has_external_sources = true,
                 .session_database = duckdb_session_database},
    .column = {.string_size = 256, .labels = LABELS, .dtype_is_whole = true},
    .contract = {.is_tried = true},
    .connect = connect_duckdb,

    .strategies = STRATEGIES,
    .default_strategy = "delete+insert",
    .check = check_config,
    .merge = {.settings = MERGE_BY_CLAUSES, .null_keys = NULL_KEYS_DIFFER, .takes_duplicates = true},

    .batch_bound = {.input = "$1 $2 $3", .as_postgres = "$1 $2 $3"},
    .batch_refuses_key = true,

    .has_one_writer = true,
};

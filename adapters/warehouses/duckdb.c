/* dbt-duckdb. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

static void attach_duckdb(Connection *connection, const json_t *attachment)
{
    Sql sql = {connection->arena, connection->dialect};
    const char *path = json_text(attachment, "path");
    const char *alias = json_text(attachment, "alias");
    Strings options = {0};
    if (json_text(attachment, "type")) {
        strings_addf(sql.arena, &options, "type %s", sql_name(sql, json_text(attachment, "type")));
    }
    if (json_is_true(json_object_get(attachment, "read_only"))) {
        LIST_PUSH(sql.arena, &options, "read_only");
    }
    if (path) {
        strings_addf(sql.arena, &connection->setup, "attach if not exists %s%s%s%s",
                     sql_string(sql, connection_file(connection, path)), alias ? " as " : "",
                     alias ? sql_name(sql, alias) : "",
                     options.count ? arena_printf(sql.arena, " (%s)", strings_join(sql.arena, options, ", ")) : "");
    }
}

static bool connect_duckdb(Connection *connection, Error *err)
{
    Sql sql = {connection->arena, connection->dialect};
    if (!connection_need(connection, "path", err)) {
        return false;
    }
    text_addf(&connection->url, "duckdb:%s", connection_file(connection, connection_field(connection, "path")));
    const json_t *extensions = json_object_get(connection->output, "extensions");
    for (size_t i = 0; i < json_array_size(extensions); i++) {
        const json_t *extension = json_array_get(extensions, i);
        const char *name = json_is_object(extension) ? json_text(extension, "name") : json_string_value(extension);
        if (name) {
            strings_addf(sql.arena, &connection->setup, "load %s", sql_name(sql, name));
        }
    }
    const json_t *settings = json_object_get(connection->output, "settings");
    Strings names = json_keys(sql.arena, settings);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = json_scalar(sql.arena, json_object_get(settings, names.items[i]));
        if (value) {
            strings_addf(sql.arena, &connection->setup, "set %s = %s", sql_name(sql, names.items[i]),
                         sql_string(sql, value));
        }
    }
    const json_t *attachments = json_object_get(connection->output, "attach");
    for (size_t i = 0; i < json_array_size(attachments); i++) {
        attach_duckdb(connection, json_array_get(attachments, i));
    }
    return true;
}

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

static const Synonym LABELS[] = {{"string", "TEXT"}, {0}};

const Warehouse DUCKDB_WAREHOUSE = {
    .name = "duckdb",
    .title = "DuckDB",
    .dialect = &DUCKDB_DIALECT,
    .relation = {.class_name = "DuckDBRelation", .usual_schema = "main", .quoted = true, .target_database = "dbname"},
    .column = {.string_size = 256, .labels = LABELS, .dtype_is_whole = true},
    .contract = {.is_tried = true},
    .connect = connect_duckdb,

    .strategies = STRATEGIES,
    .default_strategy = "delete+insert",
    .check = check_config,
    .merge = {.settings = MERGE_BY_CLAUSES, .null_keys = NULL_KEYS_DIFFER, .takes_duplicates = true},

    .batch_write = BATCH_REPLACES_AND_TRIMS,
    .batch_bound = {.input = "$1 $2 $3", .as_postgres = "$1 $2 $3"},
    .batch_refuses_key = true,

    .has_one_writer = true,
};

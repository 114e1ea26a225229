/* dbt-redshift. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

/* Without a key dbt leaves out WHEN MATCHED, which the grammar of Redshift's MERGE requires. */
static bool check_config(const ModelConfig *config, const Strategy *strategy, Error *err)
{
    if (strategy->method == METHOD_MERGE && !config->unique_key.count) {
        error_set(err, ERROR_INPUT, "Redshift refuses the MERGE that dbt writes for a model with no unique_key");
        return error_hint(err, "Add unique_key to the model's config, or use the append strategy.");
    }
    return true;
}

static const char *layout(Arena *arena, const ModelConfig *config)
{
    const char *dist = model_setting_text(config, "dist");
    bool is_style = dist && strings_contain_folded(strings_split(arena, "all even auto", ' '), dist);
    bool interleaved = text_equal_folded(model_setting_text(config, "sort_type"), "interleaved");
    const char *sort =
        text_equal_folded(model_setting_text(config, "sort"), "auto")
            ? ""
            : setting_clause(arena, config, "sort", interleaved ? " interleaved sortkey (" : " sortkey (", ")");
    /* CREATE TABLE AS has no DISTSTYLE AUTO, and chooses for itself without one. */
    const char *spread = !is_style                         ? setting_clause(arena, config, "dist", " distkey (", ")")
                         : text_equal_folded(dist, "auto") ? ""
                                                           : arena_printf(arena, " diststyle %s", dist);
    return arena_printf(arena, "%s%s", spread, sort);
}

static const Strategy STRATEGIES[] = {
    {"append", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {"delete+insert", METHOD_DELETE_KEYS, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY,
     .alias = DEST_ALIAS},
    {"merge", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY},
    {"microbatch", METHOD_DELETE_WINDOW, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS,
     .alias = DEST_ALIAS},
    {0},
};

static const Synonym LABELS[] = {{"string", "TEXT"}, {0}};

const Warehouse REDSHIFT_WAREHOUSE = {
    .name = "redshift",
    .title = "Redshift",
    .zone.cuts_days = true,
    .parent = "postgres",
    .dialect = &REDSHIFT_DIALECT,
    .relation = {.class_name = "RedshiftRelation",
                 .usual_schema = "public",
                 .quoted = true,
                 .target_database = "dbname"},
    .column = {.string_size = 256, .labels = LABELS},
    .contract = {.unknown_labels = "string"},
    .connect = connect_redshift,

    .strategies = STRATEGIES,
    .layout = layout,
    .default_strategy = "append",
    .default_with_key = "delete+insert",
    .check = check_config,
    .merge = {.settings = MERGE_PLAIN, .null_keys = NULL_KEYS_DIFFER},
    .table_is_dest_alias = true,
    .widened_text_size = 256,

    .batch_bound = {.input = "$1 $2 $3", .deletion = "$1 $2 TIMESTAMP $3", .as_postgres = "$1 $2 $3"},
};

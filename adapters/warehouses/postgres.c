/* dbt-postgres. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

static Strings indexes(Arena *arena, const ModelConfig *config, const char *table)
{
    const json_t *all = model_setting(config, "indexes");
    Strings statements = {0};
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *index = json_array_get(all, i);
        const char *type = json_text(index, "type");
        strings_addf(arena, &statements, "create %sindex on %s%s%s (%s)",
                     json_is_true(json_object_get(index, "unique")) ? "unique " : "", table, type ? " using " : "",
                     type ? type : "",
                     strings_join(arena, setting_list(arena, json_object_get(index, "columns")), ", "));
    }
    return statements;
}

static const Strategy STRATEGIES[] = {
    {"append", METHOD_APPEND, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_WORKS},
    {"delete+insert", METHOD_DELETE_KEYS, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY,
     .alias = DEST_ALIAS},
    {"merge", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS_WITH_KEY},
    {"microbatch", METHOD_MERGE, WRITES_TABLE_COLUMNS, .string_predicate = STRING_PREDICATE_FAILS},
    {0},
};

static const Synonym LABELS[] = {{"string", "TEXT"}, {0}};

/* As psycopg2 groups them. */
static const Synonym TYPE_FAMILIES[] = {
    {"smallint", "integer"},
    {"real", "double precision"},
    {"character varying", "text"},
    {"character", "text"},
    {"bpchar", "text"},
    {"name", "text"},
    {"time with time zone", "time without time zone"},
    {0},
};

const Warehouse POSTGRES_WAREHOUSE = {
    .name = "postgres",
    .title = "PostgreSQL",
    .zone.cuts_days = true,
    .dialect = &POSTGRES_DIALECT,
    .relation = {.class_name = "PostgresRelation",
                 .usual_schema = "public",
                 .quoted = true,
                 .has_one_database = true,
                 .target_database = "dbname"},
    .column = {.string_size = 256, .labels = LABELS, .keeps_unsized_text = true},
    .contract = {.unknown_labels = "string", .is_tried = true, .type_families = TYPE_FAMILIES},
    .connect = connect_postgres,

    .strategies = STRATEGIES,
    .default_strategy = "append",
    .default_with_key = "delete+insert",
    .merge = {.settings = MERGE_PLAIN, .null_keys = NULL_KEYS_MATCH_BY_FLAG},
    .indexes = indexes,
    .widened_text_size = 256,

    .batch_bound = {.input = "$1 $2 $3", .as_postgres = "$1 $2 $3"},
    .aliases_filter = true,
};

/* dbt-postgres. */
#include "adapters/spelling.h"
#include "adapters/warehouses/warehouse.h"

#include <string.h>

static void add_parameter(Connection *connection, const char *key, const char *value)
{
    static const char UNRESERVED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
    if (!value) {
        return;
    }
    text_addf(&connection->url, "%c%s=", strchr(text_string(&connection->url), '?') ? '&' : '?', key);
    for (const char *at = value; *at; at++) {
        text_addf(&connection->url, strchr(UNRESERVED, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    }
}

static bool connect_postgres(Connection *connection, Error *err)
{
    static const ProfileKey PARAMETERS[] = {{"host", "host"},
                                            {"port", "port"},
                                            {"database", "dbname"},
                                            {"user", "user"},
                                            {"password", "password"},
                                            {"sslmode", "sslmode"},
                                            {"sslcert", "sslcert"},
                                            {"sslkey", "sslkey"},
                                            {"sslrootcert", "sslrootcert"},
                                            {"connect_timeout", "connect_timeout"},
                                            {0}};
    text_add(&connection->url, "postgresql://");
    for (const ProfileKey *mapping = PARAMETERS; mapping->field; mapping++) {
        add_parameter(connection, mapping->key, connection_field(connection, mapping->field));
    }
    const char *search_path = connection_field(connection, "search_path");
    if (search_path) { /* dbt sends it on connecting, which a pooler refuses or drops */
        strings_addf(connection->arena, &connection->setup, "select set_config('search_path', %s, false)",
                     sql_string((Sql){.arena = connection->arena, .dialect = connection->dialect}, search_path));
    }
    if (connection_field(connection, "role")) { /* unquoted, as dbt sends it */
        strings_addf(connection->arena, &connection->setup, "set role %s", connection_field(connection, "role"));
    }
    return connection_need(connection, "database", err);
}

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

    .batch_write = BATCH_MERGES,
    .batch_bound = {.input = "$1 $2 $3", .as_postgres = "$1 $2 $3"},
    .aliases_filter = true,
    .batch_needs_key = true,
};

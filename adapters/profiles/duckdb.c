/* A profile of dbt-duckdb. */
#include "adapters/profiles/connection.h"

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

bool connect_duckdb(Connection *connection, Error *err)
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

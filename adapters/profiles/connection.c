#include "adapters/profiles/connection.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

const char *connection_field(const Connection *connection, const char *name)
{
    const char *value = json_scalar(connection->arena, json_object_get(connection->output, name));
    return value && value[0] ? value : NULL;
}

bool connection_need(const Connection *connection, const char *name, Error *err)
{
    return connection_field(connection, name) || error_set(err, ERROR_INPUT, "it has no `%s`", name);
}

bool connection_refuse_method(const char *method, Error *err)
{
    error_set(err, ERROR_INPUT, "signing in by `%s` has no ODBC equivalent", method);
    return error_hint(err, "Give the connection as --db odbc:CONNECTION-STRING.");
}

void connection_skip(Connection *connection, const char *field, const char *why)
{
    const json_t *value = json_object_get(connection->output, field);
    if (json_object_size(value) || json_array_size(value) ||
        (connection_field(connection, field) && !json_is_false(value))) {
        strings_addf(connection->arena, &connection->unapplied, "The profile's `%s` is not applied: %s.", field, why);
    }
}

const char *connection_file(const Connection *connection, const char *path)
{
    return strchr(path, ':') ? path : file_join(connection->arena, connection->directory, path);
}

/* Braces keep a value whole, whatever it holds. */
void connection_add_attribute(Connection *connection, const char *key, const char *value)
{
    if (value && strpbrk(value, ";{}= ")) {
        text_addf(&connection->url, "%s={%s};", key, text_replace(connection->arena, value, "}", "}}"));
    } else if (value) {
        text_addf(&connection->url, "%s=%s;", key, value);
    }
}

void connection_start_odbc(Connection *connection, const char *usual_driver, const ProfileKey *mappings)
{
    const char *driver = getenv("BATCHPROOF_ODBC_DRIVER");
    text_add(&connection->url, "odbc:");
    connection_add_attribute(connection, "Driver", driver && driver[0] ? driver : usual_driver);
    for (const ProfileKey *mapping = mappings; mapping->field; mapping++) {
        connection_add_attribute(connection, mapping->key, connection_field(connection, mapping->field));
    }
}

#include "adapters/profiles/connection.h"

#include "adapters/drivers/adbc_library.h"
#include "adapters/drivers/connection_string.h"
#include "adapters/drivers/odbc.h"
#include "base/file.h"
#include "base/secret.h"

#include <stdlib.h>
#include <string.h>

/* Read elsewhere, or another name for a field, or about dbt's own threads and retries. */
#define ALWAYS_HARMLESS                                                                                            \
    "type schema dataset database dbname project catalog pass username threads retries connect_retries retry_all " \
    "connect_timeout"

Connection connection_start(Arena *arena, const json_t *output, const char *directory, const Dialect *dialect)
{
    return (Connection){.arena = arena,
                        .output = output,
                        .directory = directory,
                        .dialect = dialect,
                        .settled = json_adopt(arena, json_object()),
                        .url.arena = arena};
}

DbOptions connection_options(const Connection *connection)
{
    const char *url = text_string(&connection->url);
    return (DbOptions){
        .url = url,
        .dialect = text_starts_with(url, "odbc:") || connection_is_adbc(connection) ? connection->dialect->name : NULL,
        .setup = connection->setup,
        .startup = connection->startup,
        .unapplied = connection->unapplied,
        .location = connection->location,
        .database = connection->database,
        .credential = connection->credential,
        .asks_user = connection->asks_user};
}

const json_t *connection_json(const Connection *connection, const char *name)
{
    json_object_set_new_nocheck(connection->settled, name, json_true());
    return json_object_get(connection->output, name);
}

const char *connection_field(const Connection *connection, const char *name)
{
    const char *value = json_scalar(connection->arena, connection_json(connection, name));
    return value && value[0] ? value : NULL;
}

bool connection_is_on(const Connection *connection, const char *name)
{
    return text_equal_folded(connection_field(connection, name), "true");
}

bool connection_need(const Connection *connection, const char *name, Error *err)
{
    return connection_field(connection, name) || error_set(err, ERROR_INPUT, "it has no `%s`", name);
}

bool connection_refuse_method(const char *method, const char *known, Error *err)
{
    error_set(err, ERROR_INPUT, "dbt has no `method` named %s", method);
    return error_hint(err, "Choose one of %s.", known);
}

void connection_skip(Connection *connection, const char *field, const char *why)
{
    const json_t *value = connection_json(connection, field);
    if (json_object_size(value) || json_array_size(value) ||
        (connection_field(connection, field) && !json_is_false(value))) {
        strings_addf(connection->arena, &connection->unapplied, "The profile's `%s` is not applied: %s.", field, why);
    }
}

void connection_skip_the_rest(Connection *connection, const char *harmless)
{
    Arena *arena = connection->arena;
    Strings fields = json_keys(arena, connection->output);
    Strings spared = strings_split(arena, arena_printf(arena, ALWAYS_HARMLESS " %s", harmless), ' ');
    for (size_t i = 0; i < fields.count; i++) {
        if (!json_object_get(connection->settled, fields.items[i]) && !strings_contain(spared, fields.items[i])) {
            connection_skip(connection, fields.items[i], "this connection has no setting for it");
        }
    }
}

const char *connection_file(const Connection *connection, const char *path)
{
    return strchr(path, ':') ? path : file_join(connection->arena, connection->directory, path);
}

bool connection_use_token_endpoint(Connection *connection, Error *err)
{
    const json_t *endpoint = connection_json(connection, "token_endpoint");
    Credential *credential = &connection->credential;
    *credential = (Credential){.endpoint = json_text(endpoint, "request_url"),
                               .form = json_text(endpoint, "request_data"),
                               .basic = json_text(endpoint, "idp_auth_credentials")};
    if (!credential->endpoint || !credential->form) {
        return error_set(err, ERROR_INPUT, "it has no `token_endpoint` with a `request_url` and `request_data`");
    }
    secret_remember(credential->basic);
    secret_strip_url(connection->arena, credential->form);
    return true;
}

const char *connection_chosen_odbc_driver(void)
{
    const char *driver = getenv("BATCHPROOF_ODBC_DRIVER");
    return driver && *driver ? driver : NULL;
}

/* An installer may register a 32-bit driver beside the one that can be loaded. */
static const char *registered_odbc_driver(Arena *arena, const char *names)
{
    Strings wanted = strings_split(arena, names, '|');
    Strings registered = odbc_drivers(arena);
    for (size_t i = 0; i < wanted.count; i++) {
        for (size_t j = 0; j < registered.count; j++) {
            const char *name = registered.items[j];
            if (strcasestr(name, wanted.items[i]) && !strcasestr(name, "32-bit") && !strcasestr(name, "(x86)")) {
                return name;
            }
        }
    }
    return NULL;
}

bool connection_choose_driver(Connection *connection, DriverChoice choice, Error *err)
{
    const char *odbc = connection_chosen_odbc_driver();
    if (!odbc && choice.adbc && adbc_find_driver(connection->arena, choice.adbc)) {
        text_addf(&connection->url, "adbc:driver=%s;", choice.adbc);
        return true;
    }
    odbc = odbc ? odbc : registered_odbc_driver(connection->arena, choice.odbc_names);
    if (odbc) {
        text_add(&connection->url, "odbc:");
        connection_add_attribute(connection, "Driver", odbc);
        return true;
    }
    error_set(err, ERROR_INPUT, "no driver for %s is installed", choice.title);
    return choice.adbc ? error_hint(err,
                                    "Run `pip install adbc-driver-%s` where batchproof or dbt is installed. Or name an "
                                    "ODBC driver, or its file, in BATCHPROOF_ODBC_DRIVER.",
                                    choice.adbc)
                       : error_hint(err, "Install the vendor's ODBC driver. If `odbcinst -q -d` does not list it, name "
                                         "its file in BATCHPROOF_ODBC_DRIVER.");
}

bool connection_is_adbc(const Connection *connection)
{
    return text_starts_with(text_string(&connection->url), "adbc:");
}

void connection_add_attribute(Connection *connection, const char *key, const char *value)
{
    text_add(&connection->url, value ? connection_string_pair(connection->arena, key, value) : "");
}

void connection_add_attributes(Connection *connection, const ProfileKey *mappings)
{
    for (const ProfileKey *mapping = mappings; mapping->field; mapping++) {
        connection_add_attribute(connection, mapping->key, connection_field(connection, mapping->field));
    }
}

const char *uri_encode(Arena *arena, const char *text)
{
    static const char UNRESERVED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
    Text encoded = {.arena = arena};
    for (const char *at = text; *at; at++) {
        text_addf(&encoded, strchr(UNRESERVED, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    }
    return text_string(&encoded);
}

void uri_add_parameter(Text *uri, const char *key, const char *value)
{
    if (value) {
        text_addf(uri, "%c%s=%s", strchr(text_string(uri), '?') ? '&' : '?', key, uri_encode(uri->arena, value));
    }
}

void connection_add_parameters(const Connection *connection, Text *uri, const ProfileKey *mappings)
{
    for (const ProfileKey *mapping = mappings; mapping->field; mapping++) {
        uri_add_parameter(uri, mapping->key, connection_field(connection, mapping->field));
    }
}

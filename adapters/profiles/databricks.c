/* A profile of dbt-databricks, for Databricks' ODBC driver. */
#include "adapters/profiles/connection.h"
#include "base/file.h"
#include "base/secret.h"

#include <stdlib.h>
#include <string.h>

#define CATALOG_PROPERTY "databricks.catalog"
/* Azure Databricks, as Entra ID knows it. */
#define AZURE_SCOPE "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d/.default"

static const DriverChoice DRIVERS = {"Databricks", .odbc_names = "Databricks|Simba Spark"};

/* dbt takes https://HOST/ too. */
static const char *bare_host(const Connection *connection)
{
    const char *host = connection_field(connection, "host");
    host = strstr(host, "://") ? strstr(host, "://") + strlen("://") : host;
    return arena_strndup(connection->arena, host, strcspn(host, "/?:"));
}

/* From where Databricks' SDK takes it. */
static bool read_identity_token(Connection *connection, const char **out, Error *err)
{
    if (text_equal(connection_field(connection, "auth_type"), "env-oidc")) {
        const char *variable = getenv("DATABRICKS_OIDC_TOKEN_ENV");
        variable = variable ? variable : "DATABRICKS_OIDC_TOKEN";
        *out = getenv(variable);
        return *out || error_set(err, ERROR_INPUT, "it signs in by env-oidc, but %s is not set", variable);
    }
    const char *path = connection_field(connection, "oidc_token_filepath");
    path = path ? connection_file(connection, path) : getenv("DATABRICKS_OIDC_TOKEN_FILEPATH");
    path = path ? path : getenv("DATABRICKS_OIDC_TOKEN_FILE");
    return path ? file_read(connection->arena, path, out, err)
                : connection_need(connection, "oidc_token_filepath", err);
}

static bool exchange_identity_token(Connection *connection, Error *err)
{
    Arena *arena = connection->arena;
    const char *token = NULL;
    if (!read_identity_token(connection, &token, err)) {
        return false;
    }
    secret_remember(token);
    Text query = {.arena = arena};
    uri_add_parameter(&query, "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange");
    uri_add_parameter(&query, "subject_token_type", "urn:ietf:params:oauth:token-type:jwt");
    uri_add_parameter(&query, "subject_token", text_trim(arena, token));
    uri_add_parameter(&query, "scope", "all-apis");
    uri_add_parameter(&query, "client_id", connection_field(connection, "client_id"));
    connection->credential =
        (Credential){.endpoint = arena_printf(arena, "https://%s/oidc/v1/token", bare_host(connection)),
                     .form = text_string(&query) + strlen("?")};
    text_add(&connection->url, "AuthMech=11;Auth_Flow=0;");
    connection_add_attribute(connection, "Auth_AccessToken", CREDENTIAL_TEXT);
    return true;
}

static void add_client(Connection *connection, const char *id_field, const char *secret_field, bool of_azure)
{
    const char *tenant = getenv("ARM_TENANT_ID");
    text_add(&connection->url, "AuthMech=11;Auth_Flow=1;");
    connection_add_attributes(connection,
                              (ProfileKey[]){{id_field, "Auth_Client_ID"}, {secret_field, "Auth_Client_Secret"}, {0}});
    connection_add_attribute(connection, "Auth_Scope", of_azure ? AZURE_SCOPE : NULL);
    if (of_azure && tenant) {
        connection_add_attribute(
            connection, "OIDCDiscoveryEndpoint",
            arena_printf(connection->arena,
                         "https://login.microsoftonline.com/%s/v2.0/.well-known/openid-configuration", tenant));
    }
}

/* In dbt's order. */
static bool sign_in(Connection *connection, Error *err)
{
    const char *type = connection_field(connection, "auth_type");
    const char *secret = connection_field(connection, "client_secret");
    if (connection_field(connection, "token")) {
        text_add(&connection->url, "AuthMech=3;UID=token;");
        connection_add_attribute(connection, "PWD", connection_field(connection, "token"));
    } else if (text_equal(type, "env-oidc") || text_equal(type, "file-oidc")) {
        return exchange_identity_token(connection, err);
    } else if (connection_field(connection, "azure_client_id") && connection_field(connection, "azure_client_secret")) {
        add_client(connection, "azure_client_id", "azure_client_secret", true);
    } else if (secret) { /* those that Databricks itself makes start with "dose" */
        add_client(connection, "client_id", "client_secret",
                   !text_starts_with(secret, "dose") && strstr(bare_host(connection), "azure"));
    } else { /* the password only locks the driver's cache of tokens */
        text_addf(&connection->url, "AuthMech=11;Auth_Flow=2;PWD=%s;", text_random(connection->arena, 32));
        connection->asks_user = true;
    }
    return true;
}

const char *databricks_session_database(Arena *arena, const json_t *output)
{
    const char *catalog = json_scalar(arena, json_object_get(output, "database"));
    catalog = catalog ? catalog : json_text(json_object_get(output, "session_properties"), CATALOG_PROPERTY);
    return catalog ? catalog : "hive_metastore";
}

static void add_session(Connection *connection)
{
    Arena *arena = connection->arena;
    const json_t *properties = connection_json(connection, "session_properties");
    connection_add_attribute(connection, "Catalog", databricks_session_database(arena, connection->output));
    connection_add_attribute(connection, "Schema", connection_field(connection, "schema"));
    Strings names = json_keys(arena, properties);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strpbrk(name, ";={}")) {
            strings_addf(arena, &connection->unapplied,
                         "The session property `%s` is not applied: ODBC cannot carry its name.", name);
        } else if (!text_equal(name, CATALOG_PROPERTY)) {
            connection_add_attribute(connection, arena_printf(arena, "SSP_%s", name),
                                     json_scalar(arena, json_object_get(properties, name)));
        }
    }
}

bool connect_databricks(Connection *connection, Error *err)
{
    if (!connection_need(connection, "host", err) || !connection_need(connection, "http_path", err) ||
        !connection_choose_driver(connection, DRIVERS, err)) {
        return false;
    }
    connection_add_attribute(connection, "Host", bare_host(connection));
    connection_add_attribute(connection, "HTTPPath", connection_field(connection, "http_path"));
    add_session(connection);
    text_add(&connection->url, "Port=443;SSL=1;ThriftTransport=2;SparkServerType=3;UseNativeQuery=1;");
    if (!sign_in(connection, err)) {
        return false;
    }
    connection_skip(connection, "compute", "every statement runs on the compute of `http_path`");
    connection_skip_the_rest(connection, "connect_max_idle");
    return true;
}

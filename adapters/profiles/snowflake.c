/* A profile of dbt-snowflake, for Apache's ADBC driver or Snowflake's ODBC driver. */
#include "adapters/profiles/connection.h"
#include "adapters/profiles/private_key.h"
#include "base/secret.h"

#include <string.h>

#define OPTION "adbc.snowflake.sql."
#define CLIENT_OPTION OPTION "client_option."

static const DriverChoice DRIVERS = {"Snowflake", "snowflake", "Snowflake ODBC|SnowflakeDSIIDriver|Snowflake"};

/* What dbt makes of the profile, whichever driver takes it. */
typedef struct {
    const char *account;
    const char *authenticator; /* as both drivers name it; or NULL */
    const char *token;         /* or NULL */
    const char *key_file;      /* or NULL */
    const char *key;           /* or NULL */
    const char *passphrase;    /* or NULL */
} SignIn;

/* With a client, the profile's token is a refresh token. */
static void refresh_token(Connection *connection, SignIn *how)
{
    Arena *arena = connection->arena;
    const char *client = connection_field(connection, "oauth_client_id");
    const char *secret = connection_field(connection, "oauth_client_secret");
    if (!client || !secret || !how->token) {
        return;
    }
    connection->credential = (Credential){
        .endpoint = arena_printf(arena, "https://%s.snowflakecomputing.com/oauth/token-request", how->account),
        .form = arena_printf(arena, "grant_type=refresh_token&refresh_token=%s&redirect_uri=%s",
                             uri_encode(arena, how->token), uri_encode(arena, "http://localhost:9999")),
        .basic = base64_encode(arena, arena_printf(arena, "%s:%s", client, secret))};
    secret_remember(connection->credential.basic);
    how->token = CREDENTIAL_TEXT;
}

static bool read_sign_in(Connection *connection, SignIn *out, Error *err)
{
    const char *authenticator = connection_field(connection, "authenticator");
    const char *key_file = connection_field(connection, "private_key_path");
    *out = (SignIn){.account = text_replace(connection->arena, connection_field(connection, "account"), "_", "-"),
                    .authenticator = text_equal(authenticator, "jwt") ? "oauth" : authenticator,
                    .token = connection_field(connection, "token"),
                    .key_file = key_file ? connection_file(connection, key_file) : NULL,
                    .key = connection_field(connection, "private_key"),
                    .passphrase = connection_field(connection, "private_key_passphrase")};
    if (out->key && out->key_file) {
        return error_set(err, ERROR_INPUT, "it has both `private_key` and `private_key_path`, which dbt refuses");
    }
    if (out->key || out->key_file) {
        out->authenticator = "SNOWFLAKE_JWT";
    } else if (text_equal(authenticator, "oauth")) {
        refresh_token(connection, out);
    }
    /* A URL is Okta's, which may ask for a second factor. */
    connection->asks_user = text_equal_folded(out->authenticator, "externalbrowser") ||
                            text_equal_folded(out->authenticator, "username_password_mfa") ||
                            (out->authenticator && strstr(out->authenticator, "://"));
    return true;
}

/* Only the driver's URI has a place for every setting. */
static const char *driver_uri(Connection *connection, const SignIn *how)
{
    static const ProfileKey PARAMETERS[] = {{"protocol", "protocol"},
                                            {"proxy_host", "proxyHost"},
                                            {"proxy_port", "proxyPort"},
                                            {"insecure_mode", "disableOCSPChecks"},
                                            {"workload_identity_provider", "workloadIdentityProvider"},
                                            {"workload_identity_entra_resource", "workloadIdentityEntraResource"},
                                            {0}};
    Arena *arena = connection->arena;
    const char *user = connection_field(connection, "user");
    const char *password = connection_field(connection, "password");
    const char *host = connection_field(connection, "host");
    const char *port = connection_field(connection, "port");
    Text uri = {.arena = arena};
    text_addf(&uri, "%s:%s@", uri_encode(arena, user ? user : ""), uri_encode(arena, password ? password : ""));
    if (host || port) {
        text_addf(&uri, "%s%s:%s", host ? host : how->account, host ? "" : ".snowflakecomputing.com",
                  port ? port : "443");
        uri_add_parameter(&uri, "account", how->account);
    } else {
        text_add(&uri, how->account);
    }
    uri_add_parameter(&uri, "authenticator", how->authenticator);
    uri_add_parameter(&uri, "token", connection->credential.endpoint ? NULL : how->token);
    connection_add_parameters(connection, &uri, PARAMETERS);
    uri_add_parameter(&uri, "loginTimeout", "60");
    return text_string(&uri);
}

static bool use_adbc(Connection *connection, const SignIn *how, Error *err)
{
    static const ProfileKey SESSION[] = {{"database", OPTION "db"},
                                         {"schema", OPTION "schema"},
                                         {"warehouse", OPTION "warehouse"},
                                         {"role", OPTION "role"},
                                         {0}};
    const char *key = NULL;
    if ((how->key || how->key_file) &&
        !private_key_read(connection->arena, how->key_file, how->key, how->passphrase, &key, err)) {
        return false;
    }
    connection_add_attribute(connection, "uri", driver_uri(connection, how));
    connection_add_attributes(connection, SESSION);
    connection_add_attribute(connection, CLIENT_OPTION "jwt_private_key_pkcs8_value", key);
    connection_add_attribute(connection, CLIENT_OPTION "auth_token",
                             connection->credential.endpoint ? how->token : NULL);
    connection_add_attribute(connection, CLIENT_OPTION "store_temp_creds", connection->asks_user ? "true" : NULL);
    connection_add_attribute(connection, CLIENT_OPTION "cache_mfa_token", connection->asks_user ? "true" : NULL);
    /* In nanoseconds, a year after 2262 silently becomes another. */
    connection_add_attribute(connection, CLIENT_OPTION "max_timestamp_precision", "microseconds");
    return true;
}

static void use_odbc(Connection *connection, const SignIn *how)
{
    static const ProfileKey ATTRIBUTES[] = {{"user", "UID"},
                                            {"password", "PWD"},
                                            {"database", "Database"},
                                            {"schema", "Schema"},
                                            {"warehouse", "Warehouse"},
                                            {"role", "Role"},
                                            {"port", "Port"},
                                            {"workload_identity_provider", "WORKLOAD_IDENTITY_PROVIDER"},
                                            {"workload_identity_entra_resource", "WORKLOAD_IDENTITY_ENTRA_RESOURCE"},
                                            {0}};
    Arena *arena = connection->arena;
    const char *host = connection_field(connection, "host");
    const char *proxy = connection_field(connection, "proxy_host");
    const char *proxy_port = connection_field(connection, "proxy_port");
    connection_add_attributes(connection, ATTRIBUTES);
    connection_add_attribute(connection, "Server",
                             host ? host : arena_printf(arena, "%s.snowflakecomputing.com", how->account));
    connection_add_attribute(connection, "Account",
                             host ? arena_strndup(arena, how->account, strcspn(how->account, ".")) : NULL);
    connection_add_attribute(connection, "SSL",
                             text_equal_folded(connection_field(connection, "protocol"), "http") ? "off" : NULL);
    connection_add_attribute(connection, "Proxy",
                             proxy && proxy_port ? arena_printf(arena, "%s:%s", proxy, proxy_port) : proxy);
    connection_add_attribute(connection, "Authenticator", how->authenticator);
    connection_add_attribute(connection, "Token", how->token);
    connection_add_attribute(connection, "PRIV_KEY_FILE", how->key_file);
    connection_add_attribute(connection, "PRIV_KEY_BASE64",
                             how->key && *how->key == '-' ? base64_encode(arena, how->key) : how->key);
    connection_add_attribute(connection, how->key ? "PRIV_KEY_PWD" : "PRIV_KEY_FILE_PWD", how->passphrase);
    text_add(&connection->url,
             connection->asks_user ? "CLIENT_STORE_TEMPORARY_CREDENTIAL=true;CLIENT_REQUEST_MFA_TOKEN=true;" : "");
}

bool connect_snowflake(Connection *connection, Error *err)
{
    SignIn how;
    if (!connection_need(connection, "account", err) || !read_sign_in(connection, &how, err) ||
        !connection_choose_driver(connection, DRIVERS, err)) {
        return false;
    }
    if (!connection_is_adbc(connection)) {
        use_odbc(connection, &how);
    } else if (!use_adbc(connection, &how, err)) {
        return false;
    }
    connection_skip(connection, "query_tag",
                    "batchproof tags its statements batchproof-ID, so that their cost can be found");
    connection_skip_the_rest(connection, "client_session_keep_alive retry_on_database_errors reuse_connections "
                                         "platform_detection_timeout_seconds s3_stage_vpce_dns_name");
    return true;
}

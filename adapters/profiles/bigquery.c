/* A profile of dbt-bigquery, for Apache's ADBC driver, or Google's or Simba's ODBC driver. */
#include "adapters/profiles/connection.h"
#include "adapters/profiles/private_key.h"
#include "base/secret.h"

#include <stdlib.h>

#define OPTION "adbc.bigquery.sql."
#define JOB_OPTION "statement." OPTION "query."
#define JWT_TOKEN "urn:ietf:params:oauth:token-type:jwt"
#define TOKEN_SERVICE "https://sts.googleapis.com/v1/token"
#define TOKEN_SOURCE "{\"file\": \"" CREDENTIAL_FILE "\"}"

/* The limit on bytes is read for every connection. The last ones are for Python models. */
#define HARMLESS                                                                                \
    "maximum_bytes_billed job_retries job_retry_deadline_seconds job_creation_timeout_seconds " \
    "job_link_info_level_log "                                                                  \
    "compute_region dataproc_region dataproc_cluster_name dataproc_batch gcs_bucket submission_method"

static const DriverChoice DRIVERS = {"BigQuery", "bigquery", "ODBC Driver for BigQuery|Google BigQuery|BigQuery"};

typedef enum {
    BY_DEFAULT_CREDENTIALS,
    BY_KEY_FILE,
    BY_KEY,
    BY_REFRESH_TOKEN,
    BY_FEDERATION,
} Method;

/* By dbt's names, in the order of Method. */
#define METHODS "oauth, service-account, service-account-json, oauth-secrets, external-oauth-wif"

static const char *json_as_text(Arena *arena, json_t *json)
{
    char *dumped = json_dumps(json_adopt(arena, json), JSON_COMPACT);
    const char *text = arena_strdup(arena, dumped);
    free(dumped);
    return text;
}

/* An object, or its JSON in base64. Its line breaks may be written \n. */
static bool read_key(Connection *connection, Error *err)
{
    Arena *arena = connection->arena;
    const json_t *written = connection_json(connection, "keyfile_json");
    const char *decoded = json_is_string(written) ? base64_decode(arena, json_string_value(written), NULL) : NULL;
    json_t *key = json_adopt(arena, decoded ? json_loads(decoded, 0, NULL) : json_deep_copy(written));
    if (!json_text(key, "private_key")) {
        return error_set(err, ERROR_INPUT, "it has no `keyfile_json` with a `private_key`");
    }
    const char *private_key = text_replace(arena, json_text(key, "private_key"), "\\n", "\n");
    secret_remember(private_key);
    json_object_set_new(key, "private_key", json_string(private_key));
    json_object_set_new(key, "type", json_string("service_account"));
    if (json_is_integer(json_object_get(key, "client_id"))) { /* as YAML reads it without quotes */
        json_object_del(key, "client_id");
    }
    connection->credential.text = json_as_text(arena, json_incref(key));
    return true;
}

static bool read_method(Connection *connection, Method *out, Error *err)
{
    Strings methods = strings_split(connection->arena, METHODS, ',');
    const char *name = connection_field(connection, "method");
    for (*out = BY_DEFAULT_CREDENTIALS; *out < methods.count && !text_equal(methods.items[*out], name);) {
        ++*out;
    }
    switch (*out) {
    case BY_DEFAULT_CREDENTIALS:
        return true;
    case BY_KEY_FILE:
        return connection_need(connection, "keyfile", err);
    case BY_KEY:
        return read_key(connection, err);
    case BY_REFRESH_TOKEN:
        if (connection_field(connection, "token") && !connection_field(connection, "refresh_token")) {
            error_set(err, ERROR_INPUT, "it signs in by an access token alone, which no driver for BigQuery takes");
            return error_hint(err,
                              "Run `gcloud auth application-default login`, and choose a target with `method: oauth`.");
        }
        return connection_need(connection, "refresh_token", err) && connection_need(connection, "client_id", err) &&
               connection_need(connection, "client_secret", err);
    case BY_FEDERATION:
        return connection_need(connection, "workload_pool_provider_path", err) &&
               connection_use_token_endpoint(connection, err);
    default:
        return name ? connection_refuse_method(name, METHODS, err) : connection_need(connection, "method", err);
    }
}

static void add_adbc_credentials(Connection *connection, const char *type, const char *form, const char *credentials)
{
    connection_add_attribute(connection, OPTION "auth_type",
                             arena_printf(connection->arena, OPTION "auth_type.json_credential_%s", form));
    connection_add_attribute(connection, "bigquery.auth.credentials_type", type);
    connection_add_attribute(connection, OPTION "auth_credentials", credentials);
}

/* The driver's own options for a refresh token end the whole process on a network error, so it gets Google's JSON. */
static void sign_in_by_adbc(Connection *connection, Method method)
{
    Arena *arena = connection->arena;
    if (method == BY_KEY_FILE) {
        add_adbc_credentials(connection, "service_account", "file",
                             connection_file(connection, connection_field(connection, "keyfile")));
    } else if (method == BY_KEY) {
        add_adbc_credentials(connection, "service_account", "string", CREDENTIAL_TEXT);
    } else if (method == BY_REFRESH_TOKEN) {
        json_t *user = json_pack(
            "{ss ss ss ss ss*}", "type", "authorized_user", "client_id", connection_field(connection, "client_id"),
            "client_secret", connection_field(connection, "client_secret"), "refresh_token",
            connection_field(connection, "refresh_token"), "token_uri", connection_field(connection, "token_uri"));
        add_adbc_credentials(connection, "authorized_user", "string", json_as_text(arena, user));
    } else if (method == BY_FEDERATION) {
        json_t *account = json_pack("{ss ss ss ss s{ss} ss*}", "type", "external_account", "audience",
                                    connection_field(connection, "workload_pool_provider_path"), "subject_token_type",
                                    JWT_TOKEN, "token_url", TOKEN_SERVICE, "credential_source", "file", CREDENTIAL_FILE,
                                    "service_account_impersonation_url",
                                    connection_field(connection, "service_account_impersonation_url"));
        add_adbc_credentials(connection, "external_account", "string", json_as_text(arena, account));
    }
}

static void impersonate_by_adbc(Connection *connection, Method method, const char *account)
{
    Arena *arena = connection->arena;
    Strings scopes = json_strings(arena, connection_json(connection, "scopes"));
    connection_add_attribute(connection, OPTION "impersonate.target_principal", account);
    connection_add_attribute(
        connection, OPTION "impersonate.scopes",
        scopes.count ? strings_join(arena, scopes, ",")
                     : "https://www.googleapis.com/auth/cloud-platform,https://www.googleapis.com/auth/drive");
    if (method != BY_DEFAULT_CREDENTIALS) {
        connection_skip(connection, "method",
                        "to impersonate an account, the ADBC driver signs in with Application Default Credentials");
    }
    connection_skip(connection, "quota_project", "the ADBC driver drops it when it impersonates an account");
}

static void use_adbc(Connection *connection, Method method, const char *payer)
{
    Arena *arena = connection->arena;
    const char *account = connection_field(connection, "impersonate_service_account");
    const char *priority = connection_field(connection, "priority");
    const char *timeout = connection_field(connection, "job_execution_timeout_seconds");
    timeout = timeout ? timeout : connection_field(connection, "timeout_seconds");
    connection_add_attribute(connection, OPTION "project_id", payer ? payer : "*detect-project-id*");
    connection_add_attribute(connection, OPTION "location", connection->location);
    if (account) {
        impersonate_by_adbc(connection, method, account);
    } else {
        sign_in_by_adbc(connection, method);
        connection_add_attribute(connection, OPTION "auth.quota_project",
                                 connection_field(connection, "quota_project"));
    }
    /* As dbt's jobs, these have no default dataset. */
    connection_add_attribute(connection, JOB_OPTION "default_project_id", "");
    connection_add_attribute(connection, JOB_OPTION "priority", priority ? text_upper(arena, priority) : NULL);
    connection_add_attribute(connection, JOB_OPTION "job_timeout",
                             timeout ? arena_printf(arena, "%s000", timeout) : NULL);
}

static void sign_in_by_odbc(Connection *connection, Method method)
{
    static const char *const MECHANISMS[] = {[BY_DEFAULT_CREDENTIALS] = "3",
                                             [BY_KEY_FILE] = "0",
                                             [BY_KEY] = "0",
                                             [BY_REFRESH_TOKEN] = "1",
                                             [BY_FEDERATION] = "4"};
    static const ProfileKey USER[] = {
        {"refresh_token", "RefreshToken"}, {"client_id", "ClientId"}, {"client_secret", "ClientSecret"}, {0}};
    if (method == BY_KEY_FILE || method == BY_KEY) {
        connection_add_attribute(
            connection, "KeyFilePath",
            method == BY_KEY ? CREDENTIAL_FILE : connection_file(connection, connection_field(connection, "keyfile")));
    } else if (method == BY_REFRESH_TOKEN) {
        connection_add_attributes(connection, USER);
    } else if (method == BY_FEDERATION) {
        connection_add_attribute(connection, "BYOID_AudienceUrl",
                                 connection_field(connection, "workload_pool_provider_path"));
        connection_add_attribute(connection, "BYOID_CredentialSource", TOKEN_SOURCE);
        text_add(&connection->url, "BYOID_SubjectTokenType=" JWT_TOKEN ";BYOID_TokenUrl=" TOKEN_SERVICE ";");
    }
    connection_add_attribute(connection, "OAuthMechanism", MECHANISMS[method]);
}

static void use_odbc(Connection *connection, Method method, const char *payer)
{
    Sql sql = {connection->arena, connection->dialect};
    const char *account = connection_field(connection, "impersonate_service_account");
    bool pays_itself = text_equal(payer, connection->database);
    connection_add_attribute(connection, "Catalog", payer);
    connection_add_attribute(connection, "DefaultDataset", pays_itself ? connection_field(connection, "schema") : NULL);
    sign_in_by_odbc(connection, method);
    /* A session stays where it began, so without a location it might not reach the data. */
    connection_add_attribute(connection, "EnableSession", connection->location ? "1" : NULL);
    connection_add_attribute(connection, "SessionLocation", connection->location);
    /* Google's key, and Simba's. A driver passes over one that it does not know, so the outcome is checked. */
    connection_add_attribute(connection, "ServiceAccountImpersonationEmail", account);
    connection_add_attribute(connection, "SAI_Email", account);
    if (account) {
        strings_addf(
            sql.arena, &connection->setup,
            "select if(lower(session_user()) = lower(%s), 1, error('the driver ignores impersonate_service_account'))",
            sql_string(sql, account));
    }
}

bool connect_bigquery(Connection *connection, Error *err)
{
    Method method;
    if (!read_method(connection, &method, err) || !connection_choose_driver(connection, DRIVERS, err)) {
        return false;
    }
    connection->location = connection_field(connection, "location");
    connection->database = connection_field(connection, "database");
    const char *payer = connection_field(connection, "execution_project");
    (connection_is_adbc(connection) ? use_adbc : use_odbc)(connection, method, payer ? payer : connection->database);
    connection_skip_the_rest(connection, text_equal_folded(json_text(connection->output, "priority"), "interactive")
                                             ? "priority " HARMLESS
                                             : HARMLESS);
    return true;
}

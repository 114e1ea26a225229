/* A profile of dbt-redshift. A password goes through libpq, and the other methods through Amazon's ODBC driver. */
#include "adapters/profiles/connection.h"

#include <string.h>

static const DriverChoice DRIVERS = {"Redshift", .odbc_names = "Amazon Redshift|Redshift"};

/* dbt never falls back to plain text. */
static const char *ssl_mode(const Connection *connection)
{
    const char *mode = connection_field(connection, "sslmode");
    return !mode || text_equal(mode, "allow") || text_equal(mode, "prefer") ? "require" : mode;
}

static void use_libpq(Connection *connection)
{
    static const ProfileKey PARAMETERS[] = {{"host", "host"},
                                            {"database", "dbname"},
                                            {"user", "user"},
                                            {"password", "password"},
                                            {"connect_timeout", "connect_timeout"},
                                            {0}};
    const char *port = connection_field(connection, "port");
    text_add(&connection->url, "postgresql://");
    connection_add_parameters(connection, &connection->url, PARAMETERS);
    uri_add_parameter(&connection->url, "port", port ? port : "5439");
    uri_add_parameter(&connection->url, "sslmode", ssl_mode(connection));
}

static void add_iam(Connection *connection, bool as_role)
{
    static const ProfileKey CLUSTER[] = {{"cluster_id", "ClusterId"},
                                         {"serverless_work_group", "Workgroup"},
                                         {"region", "Region"},
                                         {"iam_profile", "Profile"},
                                         {0}};
    static const ProfileKey USER[] = {
        {"user", "DbUser"}, {"access_key_id", "AccessKeyID"}, {"secret_access_key", "SecretAccessKey"}, {0}};
    Arena *arena = connection->arena;
    bool serverless =
        connection_is_on(connection, "is_serverless") || strstr(connection_field(connection, "host"), "serverless");
    Strings groups = json_strings(arena, connection_json(connection, "db_groups"));
    connection_add_attribute(connection, "IAM", "1");
    connection_add_attributes(connection, CLUSTER);
    connection_add_attribute(connection, "Serverless", serverless ? "1" : NULL);
    connection_add_attribute(connection, "AutoCreate", connection_is_on(connection, "autocreate") ? "1" : NULL);
    connection_add_attribute(connection, "DbGroups", groups.count ? strings_join(arena, groups, ",") : NULL);
    if (as_role) {
        connection_add_attribute(connection, "group_federation", serverless ? NULL : "1");
    } else {
        connection_add_attributes(connection, USER);
    }
}

static bool use_odbc(Connection *connection, const char *method, Error *err)
{
    static const ProfileKey SERVER[] = {
        {"host", "Server"}, {"port", "Port"}, {"database", "Database"}, {"sslmode", "SSLMode"}, {0}};
    static const ProfileKey PASSWORD[] = {{"user", "UID"}, {"password", "PWD"}, {0}};
    static const ProfileKey BROWSER[] = {{"issuer_url", "issuer_url"},
                                         {"idc_region", "idc_region"},
                                         {"idc_client_display_name", "idc_client_display_name"},
                                         {"idp_listen_port", "listen_port"},
                                         {"idp_response_timeout", "idp_response_timeout"},
                                         {0}};
    if (!connection_choose_driver(connection, DRIVERS, err)) {
        return false;
    }
    connection_add_attributes(connection, SERVER);
    if (text_equal(method, "database")) {
        connection_add_attributes(connection, PASSWORD);
    } else if (text_equal(method, "iam") || text_equal(method, "iam_role")) {
        add_iam(connection, text_equal(method, "iam_role"));
    } else if (text_equal(method, "browser_identity_center")) {
        text_add(&connection->url, "plugin_name=BrowserIdcAuthPlugin;");
        connection_add_attributes(connection, BROWSER);
        connection->asks_user = true;
    } else if (text_equal(method, "oauth_token_identity_center")) {
        text_add(&connection->url, "plugin_name=IdpTokenAuthPlugin;token_type=EXT_JWT;");
        connection_add_attribute(connection, "token", CREDENTIAL_TEXT);
        return connection_use_token_endpoint(connection, err);
    } else {
        return connection_refuse_method(
            method, "database, iam, iam_role, browser_identity_center, oauth_token_identity_center", err);
    }
    return true;
}

bool connect_redshift(Connection *connection, Error *err)
{
    Sql sql = {connection->arena, connection->dialect};
    const char *method = connection_field(connection, "method");
    method = method ? method : "database";
    if (!connection_need(connection, "host", err)) {
        return false;
    }
    /* libpq has no copy of Amazon's certificates, and their driver has. */
    Error no_driver;
    bool verifies = text_starts_with(ssl_mode(connection), "verify");
    if (!text_equal(method, "database") || connection_chosen_odbc_driver()) {
        if (!use_odbc(connection, method, err)) {
            return false;
        }
    } else if (!verifies || !use_odbc(connection, method, &no_driver)) {
        use_libpq(connection);
    }
    if (connection_field(connection, "role")) { /* unquoted, as dbt sends it */
        strings_addf(sql.arena, &connection->setup, "set role %s", connection_field(connection, "role"));
    }
    if (connection_field(connection, "query_group")) {
        strings_addf(sql.arena, &connection->setup, "set query_group to %s",
                     sql_string(sql, connection_field(connection, "query_group")));
    }
    connection_skip_the_rest(connection,
                             "user region cluster_id ra3_node datasharing autocommit is_serverless tcp_keepalive "
                             "tcp_keepalive_idle tcp_keepalive_interval tcp_keepalive_count "
                             "allow_concurrent_drops drop_without_cascade");
    return true;
}

/* A profile of dbt-snowflake. */
#include "adapters/profiles/connection.h"

bool connect_snowflake(Connection *connection, Error *err)
{
    static const ProfileKey ATTRIBUTES[] = {{"user", "UID"},
                                            {"password", "PWD"},
                                            {"database", "Database"},
                                            {"schema", "Schema"},
                                            {"warehouse", "Warehouse"},
                                            {"role", "Role"},
                                            {"token", "Token"},
                                            {"private_key_path", "PRIV_KEY_FILE"},
                                            {"private_key_passphrase", "PRIV_KEY_FILE_PWD"},
                                            {0}};
    if (connection_field(connection, "private_key") || connection_field(connection, "oauth_client_id")) {
        return connection_refuse_method(connection_field(connection, "private_key") ? "private_key" : "oauth_client_id",
                                        err);
    }
    if (!connection_need(connection, "account", err)) {
        return false;
    }
    connection_start_odbc(connection, "SnowflakeDSIIDriver", ATTRIBUTES);
    const char *server =
        arena_printf(connection->arena, "%s.snowflakecomputing.com", connection_field(connection, "account"));
    connection_add_attribute(connection, "Server",
                             connection_field(connection, "host") ? connection_field(connection, "host") : server);
    connection_add_attribute(connection, "Authenticator",
                             connection_field(connection, "private_key_path")
                                 ? "SNOWFLAKE_JWT"
                                 : connection_field(connection, "authenticator"));
    return true;
}

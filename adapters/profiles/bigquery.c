/* A profile of dbt-bigquery. */
#include "adapters/profiles/connection.h"

bool connect_bigquery(Connection *connection, Error *err)
{
    static const ProfileKey ATTRIBUTES[] = {{"database", "Catalog"},
                                            {"schema", "DefaultDataset"},
                                            {"keyfile", "KeyFilePath"},
                                            {"refresh_token", "RefreshToken"},
                                            {"client_id", "ClientId"},
                                            {"client_secret", "ClientSecret"},
                                            {0}};
    if (!connection_need(connection, "method", err)) {
        return false;
    }
    const char *method = connection_field(connection, "method");
    const char *mechanism = text_equal(method, "service-account")           ? "0"
                            : connection_field(connection, "refresh_token") ? "1"
                            : text_equal(method, "oauth")                   ? "3"
                                                                            : NULL;
    if (!mechanism) {
        return connection_refuse_method(method, err);
    }
    connection->location = connection_field(connection, "location");
    connection->database = connection_field(connection, "database");
    connection_start_odbc(connection, "Simba Google BigQuery ODBC Connector 64-bit", ATTRIBUTES);
    connection_add_attribute(connection, "OAuthMechanism", mechanism);
    return true;
}

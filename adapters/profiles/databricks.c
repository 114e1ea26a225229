/* A profile of dbt-databricks. */
#include "adapters/profiles/connection.h"

bool connect_databricks(Connection *connection, Error *err)
{
    static const ProfileKey ATTRIBUTES[] = {
        {"host", "Host"}, {"http_path", "HTTPPath"}, {"database", "Catalog"}, {"schema", "Schema"}, {0}};
    connection_start_odbc(connection, "Simba Spark ODBC Driver", ATTRIBUTES);
    text_add(&connection->url, "Port=443;SSL=1;ThriftTransport=2;SparkServerType=3;UseNativeQuery=1;");
    if (connection_field(connection, "token")) {
        text_add(&connection->url, "AuthMech=3;UID=token;");
        connection_add_attribute(connection, "PWD", connection_field(connection, "token"));
    } else if (connection_field(connection, "client_secret")) {
        text_add(&connection->url, "AuthMech=11;Auth_Flow=1;");
        connection_add_attribute(connection, "Auth_Client_ID", connection_field(connection, "client_id"));
        connection_add_attribute(connection, "Auth_Client_Secret", connection_field(connection, "client_secret"));
    } else {
        return connection_refuse_method("oauth", err);
    }
    return connection_need(connection, "host", err) && connection_need(connection, "http_path", err);
}

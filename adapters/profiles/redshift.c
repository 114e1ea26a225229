/* A profile of dbt-redshift. */
#include "adapters/profiles/connection.h"

bool connect_redshift(Connection *connection, Error *err)
{
    static const ProfileKey ATTRIBUTES[] = {
        {"host", "Server"}, {"port", "Port"}, {"database", "Database"}, {"sslmode", "SSLMode"}, {0}};
    const char *method = connection_field(connection, "method");
    connection_start_odbc(connection, "Amazon Redshift ODBC Driver (x64)", ATTRIBUTES);
    if (text_equal(method, "iam")) {
        connection_add_attribute(connection, "IAM", "1");
        connection_add_attribute(connection, "ClusterId", connection_field(connection, "cluster_id"));
        connection_add_attribute(connection, "Region", connection_field(connection, "region"));
        connection_add_attribute(connection, "Profile", connection_field(connection, "iam_profile"));
        connection_add_attribute(connection, "DbUser", connection_field(connection, "user"));
    } else if (!method || text_equal(method, "database")) {
        connection_add_attribute(connection, "UID", connection_field(connection, "user"));
        connection_add_attribute(connection, "PWD", connection_field(connection, "password"));
    } else {
        return connection_refuse_method(method, err);
    }
    return connection_need(connection, "host", err);
}

/* A profile of dbt-postgres. */
#include "adapters/profiles/connection.h"

#include <string.h>

static void add_parameter(Connection *connection, const char *key, const char *value)
{
    static const char UNRESERVED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
    if (!value) {
        return;
    }
    text_addf(&connection->url, "%c%s=", strchr(text_string(&connection->url), '?') ? '&' : '?', key);
    for (const char *at = value; *at; at++) {
        text_addf(&connection->url, strchr(UNRESERVED, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    }
}

bool connect_postgres(Connection *connection, Error *err)
{
    static const ProfileKey PARAMETERS[] = {{"host", "host"},
                                            {"port", "port"},
                                            {"database", "dbname"},
                                            {"user", "user"},
                                            {"password", "password"},
                                            {"sslmode", "sslmode"},
                                            {"sslcert", "sslcert"},
                                            {"sslkey", "sslkey"},
                                            {"sslrootcert", "sslrootcert"},
                                            {"connect_timeout", "connect_timeout"},
                                            {0}};
    text_add(&connection->url, "postgresql://");
    for (const ProfileKey *mapping = PARAMETERS; mapping->field; mapping++) {
        add_parameter(connection, mapping->key, connection_field(connection, mapping->field));
    }
    const char *search_path = connection_field(connection, "search_path");
    if (search_path) { /* dbt sends it on connecting, which a pooler refuses or drops */
        strings_addf(connection->arena, &connection->setup, "select set_config('search_path', %s, false)",
                     sql_string((Sql){.arena = connection->arena, .dialect = connection->dialect}, search_path));
    }
    if (connection_field(connection, "role")) { /* unquoted, as dbt sends it */
        strings_addf(connection->arena, &connection->setup, "set role %s", connection_field(connection, "role"));
    }
    return connection_need(connection, "database", err);
}

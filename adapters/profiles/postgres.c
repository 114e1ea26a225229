/* A profile of dbt-postgres. */
#include "adapters/profiles/connection.h"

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
    connection_add_parameters(connection, &connection->url, PARAMETERS);
    const char *search_path = connection_field(connection, "search_path");
    if (search_path) { /* dbt sends it on connecting, which a pooler refuses or drops */
        strings_addf(connection->arena, &connection->setup, "select set_config('search_path', %s, false)",
                     sql_string((Sql){.arena = connection->arena, .dialect = connection->dialect}, search_path));
    }
    if (connection_field(connection, "role")) { /* unquoted, as dbt sends it */
        strings_addf(connection->arena, &connection->setup, "set role %s", connection_field(connection, "role"));
    }
    connection_skip_the_rest(connection, "keepalives_idle application_name autocommit");
    return connection_need(connection, "database", err);
}

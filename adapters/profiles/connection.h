/* What a warehouse uses to turn an output of profiles.yml into a connection. */
#ifndef ADAPTERS_PROFILES_CONNECTION_H
#define ADAPTERS_PROFILES_CONNECTION_H

#include "adapters/db.h"
#include "base/json.h"

/* The warehouse reads the first four, and writes the rest. */
typedef struct {
    Arena *arena;
    const json_t *output;
    const char *directory; /* the project's */
    const Dialect *dialect;
    Text url;
    Strings setup; /* as in DbOptions */
    Strings startup;
    Strings unapplied;
    const char *location;
    const char *database;
} Connection;

/* A field of the profile, and the driver's key for it. A table of these ends with a zeroed row. */
typedef struct {
    const char *field;
    const char *key;
} ProfileKey;

/* NULL where it is absent or empty. */
const char *connection_field(const Connection *connection, const char *name);
MUST_CHECK bool connection_need(const Connection *connection, const char *name, Error *err);
/* Always false: for a way of signing in that cannot be mapped. */
MUST_CHECK bool connection_refuse_method(const char *method, Error *err);
/* Where the profile has this field, the report will say that it is not applied, and `why`: a clause. */
void connection_skip(Connection *connection, const char *field, const char *why);
/* A path of the profile, as it opens from the working directory. */
const char *connection_file(const Connection *connection, const char *path);

/* Starts an odbc: URL with the driver and those of the fields that the profile has. */
void connection_start_odbc(Connection *connection, const char *usual_driver, const ProfileKey *mappings);
/* Adds nothing for a NULL value. */
void connection_add_attribute(Connection *connection, const char *key, const char *value);

/* RelationRules.session_database. */
const char *duckdb_session_database(Arena *arena, const json_t *output);

/* One for each Warehouse.connect. */
MUST_CHECK bool connect_bigquery(Connection *connection, Error *err);
MUST_CHECK bool connect_databricks(Connection *connection, Error *err);
MUST_CHECK bool connect_duckdb(Connection *connection, Error *err);
MUST_CHECK bool connect_postgres(Connection *connection, Error *err);
MUST_CHECK bool connect_redshift(Connection *connection, Error *err);
MUST_CHECK bool connect_snowflake(Connection *connection, Error *err);

#endif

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
    json_t *settled; /* an object, with a key for each field that has been read or skipped */
    Text url;
    /* As in DbOptions. */
    Strings setup;
    Strings startup;
    Strings unapplied;
    const char *location;
    const char *database;
    Credential credential;
    bool asks_user;
} Connection;

/* A field of the profile, and the driver's key for it. A table of these ends with a zeroed row. */
typedef struct {
    const char *field;
    const char *key;
} ProfileKey;

/* The drivers that reach a warehouse. */
typedef struct {
    const char *title;
    const char *adbc;       /* the driver's name; or NULL */
    const char *odbc_names; /* parts of the names under which they are registered, the best first, parted by | */
} DriverChoice;

Connection connection_start(Arena *arena, const json_t *output, const char *directory, const Dialect *dialect);
DbOptions connection_options(const Connection *connection);

/* NULL where it is absent. */
const json_t *connection_json(const Connection *connection, const char *name);
/* NULL where it is absent or empty. */
const char *connection_field(const Connection *connection, const char *name);
bool connection_is_on(const Connection *connection, const char *name);
MUST_CHECK bool connection_need(const Connection *connection, const char *name, Error *err);
/* Always false: for a `method` that dbt does not have. */
MUST_CHECK bool connection_refuse_method(const char *method, const char *known, Error *err);
/* Where the profile has this field, the report will say that it is not applied, and `why`: a clause. */
void connection_skip(Connection *connection, const char *field, const char *why);
/* The same for each field that has not been read, but those in `harmless`, which are parted by spaces. */
void connection_skip_the_rest(Connection *connection, const char *harmless);
/* A path of the profile, as it opens from the working directory. */
const char *connection_file(const Connection *connection, const char *path);
/* Makes the credential a token from the profile's `token_endpoint`. */
MUST_CHECK bool connection_use_token_endpoint(Connection *connection, Error *err);

/* The ODBC driver that the user has chosen, or NULL. */
const char *connection_chosen_odbc_driver(void);
/* Starts the URL with that driver, else the ADBC driver, else a registered ODBC driver. */
MUST_CHECK bool connection_choose_driver(Connection *connection, DriverChoice choice, Error *err);
bool connection_is_adbc(const Connection *connection);
/* Adds nothing for a NULL value. */
void connection_add_attribute(Connection *connection, const char *key, const char *value);
void connection_add_attributes(Connection *connection, const ProfileKey *mappings);
/* Percent-encodes all but letters, digits and -._~ */
NEVER_NULL const char *uri_encode(Arena *arena, const char *text);
/* Adds to a URI's query, and nothing for a NULL value. */
void uri_add_parameter(Text *uri, const char *key, const char *value);
void connection_add_parameters(const Connection *connection, Text *uri, const ProfileKey *mappings);

/* RelationRules.session_database. */
const char *databricks_session_database(Arena *arena, const json_t *output);
const char *duckdb_session_database(Arena *arena, const json_t *output);

/* One for each Warehouse.connect. */
MUST_CHECK bool connect_bigquery(Connection *connection, Error *err);
MUST_CHECK bool connect_databricks(Connection *connection, Error *err);
MUST_CHECK bool connect_duckdb(Connection *connection, Error *err);
MUST_CHECK bool connect_postgres(Connection *connection, Error *err);
MUST_CHECK bool connect_redshift(Connection *connection, Error *err);
MUST_CHECK bool connect_snowflake(Connection *connection, Error *err);

#endif

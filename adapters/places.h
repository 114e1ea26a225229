/* Where the data lies, on an engine whose schemas each have a location and whose sessions may be in a database that
 * only pays. Elsewhere these do nothing, and give NULL. */
#ifndef ADAPTERS_PLACES_H
#define ADAPTERS_PLACES_H

#include "adapters/db.h"

bool db_has_locations(const Db *db);
/* As DbOptions.database and DbOptions.location, for a connection that was opened without them. Either may be NULL. */
void db_set_place(Db *db, const char *database, const char *location);
/* A name that a user has typed, in the data's database unless it has its own. */
Relation db_in_data_database(const Db *db, Relation relation);

/* That of a schema, which is a Relation without an identifier. NULL where it does not exist or the engine does not
 * tell. */
MUST_CHECK bool db_schema_location(Db *db, Arena *arena, const Relation *schema, const char **out, Error *err);
/* The connection's own; else each that one of the schemas lies in, up to `most`. */
MUST_CHECK bool db_data_locations(Db *db, Arena *arena, Relations schemas, size_t most, Strings *out, Error *err);
/* The connection's own, or else where a statement runs that names no table. */
MUST_CHECK bool db_default_location(Db *db, Arena *arena, const char **out, Error *err);
/* What stands before INFORMATION_SCHEMA for a whole database, which may be absent. `location` may be NULL. */
const char *db_catalog_prefix(const Db *db, Arena *arena, NamePart database, const char *location);

#endif

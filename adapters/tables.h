/* Making and removing tables, for the scratch space alone. A schema is a Relation without an identifier. */
#ifndef ADAPTERS_TABLES_H
#define ADAPTERS_TABLES_H

#include "adapters/db.h"

/* With a prefix, only the schemas that may hold a table whose name starts so. Where no one query tells that, those
 * whose own name does. `location` is NULL on an engine that has none. */
MUST_CHECK bool db_list_schemas(Db *db, Arena *arena, NamePart database, const char *location, const char *table_prefix,
                                Strings *out, Error *err);
MUST_CHECK bool db_has_schema(Db *db, Arena *arena, const Relation *schema, bool *out, Error *err);
MUST_CHECK bool db_list_tables(Db *db, Arena *arena, const Relation *schema, Strings *out, Error *err);

/* Refuses a query that would write anything else. An ERROR_SQL has its position within `query`. `layout` follows the
 * table's name, and may be empty. */
MUST_CHECK bool db_create_table(Db *db, const Relation *table, const char *layout, const char *query, Error *err);
/* The query in parentheses and under the same guard, to stand in an INSERT or a MERGE. */
MUST_CHECK bool db_only_reading(Db *db, Arena *arena, const char *query, const char **out, Error *err);

/* Runs a user's statement that names only temporary tables, or those whose names start with `prefix`, as its target.
 * Where the engine shows that it wrote elsewhere all the same, through a function, it is undone and *undone is set. */
MUST_CHECK bool db_execute_confined(Db *db, const char *statement, const char *prefix, bool *undone, Error *err);

/* Between these two, statements run even after a signal. */
void db_begin_cleanup(Db *db);
void db_end_cleanup(Db *db);

#endif

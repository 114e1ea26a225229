/* The columns of a real table that `*` leaves out: see sql/hidden.h. */
#ifndef ADAPTERS_HIDDEN_COLUMNS_H
#define ADAPTERS_HIDDEN_COLUMNS_H

#include "adapters/db.h"

/* Whether a query over `table`, which is a relation or a query in parentheses, can name the column. The engine is asked
 * once. */
MUST_CHECK bool db_can_name(Db *db, const char *table, const char *column, bool *out, Error *err);
/* Adds each hidden column of the table that `sql` names to both lists, unless `columns` has it. */
MUST_CHECK bool db_add_hidden(Db *db, Arena *arena, const char *table, const char *sql, Columns *columns,
                              Strings *hidden, Error *err);
/* As db_columns, with the hidden ones that `sql` names. If there are any, *from becomes a query that has them. */
MUST_CHECK bool db_columns_for(Db *db, Arena *arena, const char **from, const char *sql, Columns *out, Error *err);
/* A query in parentheses with all that `*` gives of the table, and then those columns. `condition` may be NULL. */
const char *sql_showing(Sql sql, const char *table, Strings hidden, const char *condition);

#endif

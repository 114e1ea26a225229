/* A hash of a row, made to be summed over many. docs/compare.md gives the odds of a collision. */
#ifndef ADAPTERS_HASH_H
#define ADAPTERS_HASH_H

#include "adapters/dialect.h"

/* About 64 bits from every bit of these comparable values, in a type whose sum cannot overflow. Equal rows need not
 * get equal hashes, so a mismatch only says where to look. NULL where the engine has no hash function. */
const char *sql_row_hash(Sql sql, Expressions values);
/* The same on every engine, but perhaps with as few as 32 bits: enough to notice a change. */
const char *sql_row_checksum(Sql sql, Expressions values);
/* The comparable value of each of a table's columns. */
Expressions sql_column_values(Sql sql, Columns columns);
/* Their names, for a select list. */
const char *sql_column_list(Sql sql, Columns columns);

#endif

/* A digest of a multiset of rows that the database computes in one pass: the sum of a 64-bit hash of each row. A sum
 * keeps the pairs of copies that XOR would lose. docs/compare.md gives the odds of a collision. */
#ifndef ADAPTERS_HASH_H
#define ADAPTERS_HASH_H

#include "adapters/dialect.h"

/* An aggregate, as text, over comparable values. Different multisets give different digests. Equal ones may differ
 * too, as where 1.0 meets 1.00 inside an array, so a mismatch only says where to look. NULL where the engine has no
 * hash function. */
const char *sql_digest(Sql sql, Expressions values);

#endif

/* Gives a query's rows another order wherever that may change its result. */
#ifndef REPLAY_SHUFFLE_H
#define REPLAY_SHUFFLE_H

#include "adapters/dialect.h"

/* Each SELECT that groups, ranks, lists or limits rows reads its inputs shuffled. Shuffling the sources would not do,
 * since any sort on the way undoes it. Each odd `order` reverses the one before it. Lines keep their numbers. */
const char *shuffle_inputs(Sql sql, const char *query, int64_t order);

#endif

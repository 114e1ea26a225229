/* Which columns tell that two rows are versions of one thing, found from the rows themselves. */
#ifndef CHECKS_DIAGNOSE_ENTITY_KEY_H
#define CHECKS_DIAGNOSE_ENTITY_KEY_H

#include "checks/diagnose/ledger.h"

/* Such as id, order_id and order_key. */
bool is_named_as_key(const char *column);

/* `rows` is a query in parentheses with those values and with bp_live: 1 for the rows of today, and 0 for some that
 * have gone. A key tells today's rows apart, and some that have gone had it too. `skipped` are part of no candidate.
 * Gives indexes of `values`; none where no key lives on. *has_any_key says whether anything tells today's rows apart.
 */
ColumnIndexes entity_key(Lab *lab, const char *rows, Expressions values, ColumnIndexes skipped, bool *has_any_key);

#endif

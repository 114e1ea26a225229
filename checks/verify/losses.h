/* Conditions on the rows of a comparison's difference, by which a rebuild shows that it was made of less than the table
 * was. Each holds for all the rows of a partition, or for none. */
#ifndef CHECKS_VERIFY_LOSSES_H
#define CHECKS_VERIFY_LOSSES_H

#include "checks/compare/sql.h"
#include "model/totals.h"

typedef struct {
    Sql sql;
    const ComparePlan *plan; /* the table as its legacy side */
    const Total *totals;     /* of each of the table's columns */
} Losses;

/* The rebuild has a later first time, or lower counts. For want of counts: lower sums, or a lower maximum. For want of
 * those, any other total is taken to have shrunk. */
const char *loss_shrinks(const Losses *losses, const char *partition);
/* Any one count or sum is lower in it. */
const char *loss_lowers(const Losses *losses, const char *partition);
/* It has more NULLs, as where a joined row is gone. */
const char *loss_empties(const Losses *losses, const char *partition);
/* There are counts or sums, and each adds up to the same on both sides: rows have only moved between groups. */
const char *loss_is_none(const Losses *losses, const char *partition);

#endif

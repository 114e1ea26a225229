/* How a query's result moves when its inputs come in another order, found by building it again in several. */
#ifndef CHECKS_DIAGNOSE_ORDERS_H
#define CHECKS_DIAGNOSE_ORDERS_H

#include "checks/diagnose/diagnosis.h"

typedef enum {
    SWAY_NONE,
    SWAY_DIGITS, /* its last ones */
    SWAY_ITEMS,  /* it is a list that keeps its items */
    SWAY_VALUE,  /* it may be anything, in the rows that sway */
} SwayKind;

typedef struct {
    SwayKind kind;
    double grain;     /* of SWAY_DIGITS: far more than the order changes */
    double tolerance; /* enough for the rows that differ by less than that */
} Sway;

typedef struct {
    Diagnosis *diagnosis;
    Side side;            /* whose query sways; SIDE_UNKNOWN where none does */
    Strings moved;        /* a query for each order: the rows by which it differs from the first build */
    Sway *sways;          /* by shared column */
    ColumnIndexes steady; /* of the ledger's identity. Empty where the order decides which rows there are. */
    /* Tables of bp_group, the id of a row's steady columns; or NULL. The first has the rows that differ in a swaying
     * value which no order changed, and the second those that differ by less than a grain. */
    const char *contested;
    const char *close;
} Orders;

const Orders *orders_try(Diagnosis *diagnosis);
/* Whether the two queries pick from other rows, so that no order would make them agree. */
bool orders_show_other_logic(const Orders *orders);
/* Two rows are alike that differ only as far as the order can make them. For where some column is steady. */
Likeness orders_likeness(const Orders *orders);
/* SQL for whether a row of the ledger is there in one order and not in another. */
const char *orders_decide_on(const Orders *orders);

#endif

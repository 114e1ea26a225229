/* The SQL by which harm.c counts the rows that a trouble has harmed. */
#ifndef CHECKS_DRILLS_TALLY_H
#define CHECKS_DRILLS_TALLY_H

#include "checks/compare/sql.h"
#include "checks/drills/harm.h"

typedef struct {
    Field *field;
    Period period;
    ComparePlan plan;       /* the calm table on its legacy side, and the troubled one on the other */
    const DayNumbers *days; /* on which they differ; NULL for all */
    bool *unsteady;         /* by shared column */
} Tally;

/* False where the tables are equal, or the field has failed. */
bool tally_open(Tally *tally, const Drillee *drillee, const char *calm, const char *troubled);
/* Leaves out the columns on which two builds disagree. False, with none left out, where they have other rows. */
bool tally_leave_out_unsteady(Tally *tally, const char *reference, const char *again);
/* The rows in which the troubled table differs from the calm one, other than by being nearer to the reference. */
Harm tally_harmed(const Tally *tally, const char *reference);

#endif

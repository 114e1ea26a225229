/* What building a model again would give, and what dbt's commands would make of its table. All as queries. */
#ifndef CHECKS_VERIFY_REBUILD_H
#define CHECKS_VERIFY_REBUILD_H

#include "checks/verify/subject.h"

typedef struct {
    const Subject *subject;
    const Plan *parents; /* as for production_moment */
    Window window;
    bool from_begin; /* all batches count, since one may select rows of a much later time */
    bool past_begin; /* a window that starts before `begin` is built too, as a lookback would */

    /* Set by rebuild_make. */
    const char *rows; /* right within the window; may have others too */
    Columns columns;
    Columns selected;      /* the same, before a contract gives them its types */
    Window batches;        /* that it was made of */
    bool is_local;         /* each row depends on its own batch alone */
    bool may_stray;        /* a batch before those may select rows of the window */
    bool is_cut;           /* the inputs that give it its rows are read only within the window */
    const char *run_fails; /* why dbt cannot write these columns into the table; or NULL */
} Rebuild;

/* Start with the first four fields. */
MUST_CHECK bool rebuild_make(Rebuild *rebuild, Error *err);
/* The table after the next ordinary run of a model that is not on microbatch. */
MUST_CHECK bool rebuild_after_run(const Rebuild *rebuild, const char **out, Error *err);
/* The table after these batches are run again. *plainly tells that they then write just the rebuild's rows of those
 * batches, with no setting that spares a row or a column. */
MUST_CHECK bool rebuild_after_backfill(const Rebuild *rebuild, Windows batches, const char **out, bool *plainly,
                                       Error *err);

#endif

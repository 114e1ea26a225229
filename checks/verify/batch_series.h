/* The queries of a microbatch model's batches: one for many where that provably gives the same rows. */
#ifndef CHECKS_VERIFY_BATCH_SERIES_H
#define CHECKS_VERIFY_BATCH_SERIES_H

#include "checks/verify/subject.h"
#include "replay/strategy/foresee.h"

enum {
    SERIES_LIMIT = 2000 /* batches that each need a query of their own */
};

typedef struct {
    const Subject *subject;
    const Plan *parents;
    bool backfills; /* into the table as it is; else they build it from nothing */
} SeriesRequest;

typedef enum {
    SERIES_SPAN, /* its batches are independent */
    SERIES_SAME, /* each has the same query, and the last replaces what the others wrote */
    SERIES_EACH,
} SeriesShape;

typedef struct {
    SeriesShape shape;
    bool key_tells_batch;
    bool cuts_inputs;
    Columns columns;
} SeriesForm;

/* Also shows a fault in the model's SQL, at its line. */
MUST_CHECK bool series_form(const SeriesRequest *request, Window batches, SeriesForm *out, Error *err);
/* `ranges` lie within the batches that the form is of. */
MUST_CHECK bool series_make(const SeriesRequest *request, const SeriesForm *form, Windows ranges, BatchSeries *out,
                            Error *err);

#endif

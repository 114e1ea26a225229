/* Columns that sum up many rows of an input, and so change when the input loses some. */
#ifndef MODEL_TOTALS_H
#define MODEL_TOTALS_H

#include "model/reader.h"

typedef enum {
    TOTAL_NONE,
    TOTAL_COUNT,
    TOTAL_SUM, /* or a count of distinct values, which may stay the same when rows are lost */
    TOTAL_LEAST,
    TOTAL_GREATEST, /* or a rank */
    TOTAL_OTHER,    /* a mean, a ratio or a list */
} Total;

/* By the nearest aggregate in the SQL of the model and of those above it. */
Total model_total(ModelReader *reader, const Node *model, const char *column);

#endif

/* A model's SQL at one moment, ready to stand in another query. */
#ifndef CHECKS_VERIFY_MODEL_QUERY_H
#define CHECKS_VERIFY_MODEL_QUERY_H

#include "replay/moment.h"

typedef struct {
    Moment moment; /* the caller sets it */
    Rendered rendered;
    const char *sql; /* in parentheses */
} ModelQuery;

MUST_CHECK bool model_query_render(ModelQuery *query, Error *err);
/* As a full refresh has it; or as a first build does, where the model refuses that. */
MUST_CHECK bool model_query_render_anew(ModelQuery *query, Error *err);
/* A fault in the SQL gets its file and line. */
MUST_CHECK bool model_query_columns(const ModelQuery *query, Columns *out, Error *err);

#endif

/* What the measurements share. All of them only read. */
#ifndef CHECKS_AUDIT_MEASURE_H
#define CHECKS_AUDIT_MEASURE_H

#include "checks/audit/assessment.h"

/* A node's rows as something to put after FROM: its table where that exists, else its SQL in parentheses, with a
 * CTE for each ancestor that has no table either. */
MUST_CHECK bool measure_source(const Assessment *assessment, const Node *node, const char **out, Error *err);
/* The model's own query as a full refresh runs it, in the same form. So are those of `rebuilt_too`, unless a template
 * needs the database. */
MUST_CHECK bool measure_rebuild(const Assessment *assessment, Nodes rebuilt_too, const char **out, Error *err);

/* The hour of a time, as its number since 1970. */
const char *measure_hour_number(Sql sql, const Column *column);
/* Each such hour of the column `name` that has rows, with their count. */
MUST_CHECK bool measure_hours(const Assessment *assessment, const char *from, const char *label, const char *name,
                              Rows *out, Error *err);
/* An infinite time counts as the year 1 or 9999. */
Instant measure_hour_at(const Rows *hours, size_t row);

/* The columns by which lateness is measured, or would be with a database. */
Strings measure_load_columns(const Assessment *assessment);

/* Each adds to assessment->measured. */
MUST_CHECK bool measure_lateness(Assessment *assessment, Error *err);
MUST_CHECK bool measure_keys(Assessment *assessment, Error *err);
MUST_CHECK bool measure_moving_keys(Assessment *assessment, Error *err);
MUST_CHECK bool measure_own_table(Assessment *assessment, Error *err);

#endif

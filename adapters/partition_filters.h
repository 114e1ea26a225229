/* A table may refuse a query that has no condition on its partition column, and nothing in a dbt project need say so.
 * The refusal is free and names the column. From then on the table is read under a condition that every row meets. */
#ifndef ADAPTERS_PARTITION_FILTERS_H
#define ADAPTERS_PARTITION_FILTERS_H

#include "adapters/driver.h"

bool partition_filter_is_demanded(const Db *db, const Error *err);
/* As db_run_as_written, but with those conditions, and again after each refusal that tells of a further one. */
MUST_CHECK bool db_run_filtered(Db *db, const char *statement, Result *result, Error *err);

#endif

/* A table may refuse a query that has no condition on its partition column, and nothing in a dbt project need say so.
 * The refusal is free and names the column. From then on the table is read under a condition that every row meets. */
#ifndef ADAPTERS_PARTITION_FILTERS_H
#define ADAPTERS_PARTITION_FILTERS_H

#include "adapters/db.h"

bool db_may_demand_filters(const Db *db);
bool partition_filter_is_demanded(const Db *db, const Error *err);
/* The column on which the catalog says that the table demands a filter; NULL where it does not, or will not tell. */
MUST_CHECK bool db_demanded_column(Db *db, Arena *arena, const Relation *table, const char **out, Error *err);

#endif

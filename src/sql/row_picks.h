/* BigQuery's way to keep one row of each group, which dbt_utils.deduplicate writes there:
 * `select one.* from (select array_agg(t order by at desc limit 1)[offset(0)] one from events t group by id)`. */
#ifndef SQL_ROW_PICKS_H
#define SQL_ROW_PICKS_H

#include "sql/outline.h"

/* Gives each such pair of SELECTs the outline of `select * from (select distinct on (id) * from events t ...)`. The
 * ORDER BY of the inner one then holds only what chooses the row. */
void outline_open_row_picks(const Outline *outline);

#endif

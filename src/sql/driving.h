/* Which relations give a query its rows, as against those that are joined to them or only looked into. */
#ifndef SQL_DRIVING_H
#define SQL_DRIVING_H

#include "sql/outline.h"

/* The first table after each FROM of the final SELECT, followed through CTEs, subqueries and each branch of a union.
 * `with e as (select * from raw.events) select * from e join raw.users using (id)` gives raw.events.
 * A right join gives its right side, a full join both, and what reads no table, such as a generated series, gives way
 * to the next. A CTE that dbt made of an ephemeral model is not followed, but given by its name. */
Relations sql_driving_relations(Arena *arena, const Lexicon *lexicon, const char *query);

typedef LIST(const FromItem *) FromItems;

/* The same, as the places where they are read. */
FromItems outline_driving(Arena *arena, const Outline *outline);
/* Whether it names a table, a view or an ephemeral model. */
bool from_is_table(const FromItem *item);

#endif

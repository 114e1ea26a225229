/* Which part of a query a column's values come from. It goes by names, and only words a cause that an experiment has
 * shown. */
#ifndef CHECKS_DIAGNOSE_ORIGIN_H
#define CHECKS_DIAGNOSE_ORIGIN_H

#include "adapters/dialect.h"

typedef enum {
    ORIGIN_NONE,
    ORIGIN_WINDOW,
    ORIGIN_GROUP,
    ORIGIN_SUM, /* these three depend on the order of rows */
    ORIGIN_LIST,
    ORIGIN_PICK, /* of one row among several */
} OriginKind;

typedef struct {
    OriginKind kind;
    const char *start; /* in the SQL */
    const char *text;  /* on one line, perhaps cut short */
} Origin;

/* What reaches across rows: a window or a grouping that gives one of the columns, else any. */
Origin origin_across_rows(Sql sql, const char *query, Strings columns);
/* Whether a window function gives the column, or a part of it. */
bool origin_is_window(Sql sql, const char *query, const char *column);
/* What makes the column depend on the order of rows. With NULL, anything that may. */
Origin origin_of_order(Sql sql, const char *query, const char *column);
/* The same, but only within the expressions that give the column. */
Origin origin_of_order_within(Sql sql, const char *query, const char *column);

#endif

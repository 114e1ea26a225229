/* Follows a value through CTEs, subqueries, unions and stars to the table columns that it is made of. */
#ifndef SQL_LINEAGE_H
#define SQL_LINEAGE_H

#include "sql/driving.h"
#include "sql/time_expression.h"

typedef struct {
    const FromItem *table; /* a table, or a function such as generate_series */
    const char *column;
    TimeSteps steps;     /* what was done to it on the way */
    bool one_of_several; /* by coalesce() */
    bool computed;       /* more than such steps was done */
    bool encoded;        /* but only by hashing or concatenating, so that the result still tells its values apart */
} Trace;
typedef LIST(Trace) Traces;

typedef struct {
    Arena *arena;
    const Outline *outline;
    /* Whether a table is known to have the column. Without it, a bare name belongs to the first table. May be NULL. */
    bool (*has_column)(const void *context, const FromItem *table, const char *column);
    const void *context;
} Lineage;

/* `span` is an expression of `select`. Subqueries inside it are passed over. */
Traces lineage_of_expression(const Lineage *lineage, const Select *select, Span span);
/* A column of a query's result. */
Traces lineage_of_output(const Lineage *lineage, const Query *query, const char *name);
/* A column of what follows FROM or JOIN. */
Traces lineage_of_column(const Lineage *lineage, const FromItem *item, const char *name);
/* The names of a query's columns. The tables whose columns a star hides are added to *hidden. */
Strings lineage_output_names(const Lineage *lineage, const Query *query, FromItems *hidden);
/* Where a column of `select` is computed, if it comes by that name from a CTE or subquery. */
bool lineage_definition(const Lineage *lineage, const Select **select, Span *span);
/* The name of the column that `span` is, such as `at` for `e.at`; else NULL. */
const char *lineage_column_name(Arena *arena, const Outline *outline, Span span);

#endif

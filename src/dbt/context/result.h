/* The result of a query as the agate table that dbt hands to templates, or placeholders in its shape. */
#ifndef DBT_CONTEXT_RESULT_H
#define DBT_CONTEXT_RESULT_H

#include "dbt/context/scope.h"

Value result_table(Scope *scope, const Rows *rows);
/* One row of placeholders for the query of that index in Rendered.queries. */
Value result_placeholders(Scope *scope, size_t query);
/* The rows of a table as a list of tuples: `data` in the result of a statement. */
Value result_matrix(Scope *scope, Value table);

/* Sends SQL to the host. Before `execute`, and without `fetch`, the table is empty. */
MUST_CHECK bool statement_execute(Jinja *jinja, Value sql, bool fetch, Value *response, Value *table);

/* One value. Columns count from 1, and 0 is one that cannot be told. */
Value placeholder_value(Arena *arena, size_t query, size_t column);
bool value_is_placeholder(Value value);

#endif

/* dbt's Column: what adapter.get_columns_in_relation lists. */
#ifndef DBT_CONTEXT_COLUMN_H
#define DBT_CONTEXT_COLUMN_H

#include "dbt/context/scope.h"

/* `type` is as the database describes it, with any size: "numeric(10,2)". */
Value column_value(Scope *scope, const char *name, const char *type);
/* api.Column */
Value column_class(Scope *scope);

#endif

/* The Python modules that dbt hands to templates, each as a dict. */
#ifndef JINJA_MODULES_H
#define JINJA_MODULES_H

#include "jinja/runtime.h"

Value module_of_functions(Arena *arena, const Native *functions);
Value module_datetime(Arena *arena);
Value module_pytz(Arena *arena);
Value module_re(Arena *arena);
Value module_itertools(Arena *arena);

#endif

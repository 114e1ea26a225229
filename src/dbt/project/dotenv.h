/* A .env file, by the grammar of python-dotenv, with which dbt reads it. */
#ifndef DBT_PROJECT_DOTENV_H
#define DBT_PROJECT_DOTENV_H

#include "base/json.h"

typedef struct {
    json_t *values;    /* by name: a string, or null for a name without `=` */
    Strings bad_lines; /* the numbers of those that were passed over */
} Dotenv;

/* `${NAME}` and `${NAME:-default}` are filled from `outer`, which gives NULL for an unset name, and then from the lines
 * above. */
Dotenv dotenv_parse(Arena *arena, const char *text, const char *(*outer)(const char *name));

#endif

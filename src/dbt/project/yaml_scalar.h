/* The type that YAML 1.1 gives to a scalar written without quotes. */
#ifndef DBT_PROJECT_YAML_SCALAR_H
#define DBT_PROJECT_YAML_SCALAR_H

#include "base/json.h"

/* A new reference. */
json_t *yaml_plain_scalar(Arena *arena, const char *text);
/* Whether it is a date, a time, infinity or NaN, each of which that gives as text. */
bool yaml_is_beyond_json(const char *text);

#endif

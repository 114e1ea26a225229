/* What YAML can say and JSON cannot: dates, infinity, and keys that are no strings. The JSON holds each as text, which
 * is all that the loader needs. A table beside it, by the address of the value, restores the types for templates. */
#ifndef DBT_PROJECT_YAML_TYPES_H
#define DBT_PROJECT_YAML_TYPES_H

#include "base/json.h"
#include "jinja/value.h"

/* A table is a JSON object, and keeps the values that it describes alive. */
void yaml_types_note_scalar(json_t *types, json_t *text);
/* `key` is what the key `name` of the mapping is as a value. */
void yaml_types_note_key(json_t *types, json_t *mapping, const char *name, json_t *key);
/* `to`, which `types` is to describe, is `from` or holds its keys. */
void yaml_types_inherit(json_t *types, json_t *to, const json_t *from_types, const json_t *from);
void yaml_types_add(json_t *types, json_t *more);

/* As value_from_json, with the types of the table, which may be NULL. */
Value yaml_value(Jinja *jinja, const json_t *types, const json_t *json);
/* The same for a value of a config, in which dbt turns dates back into text. */
Value yaml_config_value(Jinja *jinja, const json_t *types, const json_t *json);
/* `text` with the type that the table gives to the scalar `like`. */
Value yaml_value_like(Arena *arena, const json_t *types, const json_t *like, const char *text);

#endif

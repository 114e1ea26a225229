/* YAML as dbt reads it: version 1.1 with anchors and merge keys, where `no` is false and 010 is eight. A date is
 * text here, spelled as Python prints it; see yaml_types.h. */
#ifndef DBT_PROJECT_YAML_H
#define DBT_PROJECT_YAML_H

#include "base/json.h"
#include "dbt/context/parse.h"

enum {
    YAML_NESTING_LIMIT = 100,
    YAML_VALUE_LIMIT = 5000000, /* values of one file, each use of an anchor counted in full */
};

typedef struct {
    const char *file;
    json_t *root;  /* JSON null for an empty file */
    json_t *lines; /* by a value's address */
    json_t *types; /* as in yaml_types.h */
} Yaml;

/* `file` names the text in errors. */
MUST_CHECK bool yaml_parse(Arena *arena, const char *file, const char *text, Yaml *out, Error *err);
/* The same for a file that must hold a mapping, or nothing. */
MUST_CHECK bool yaml_parse_mapping(Arena *arena, const char *file, const char *text, Yaml *out, Error *err);
/* Where a mapping, or a string that holds Jinja, starts; else 0. */
int yaml_line(const Yaml *yaml, const json_t *value);
/* A copy of `value`, a part of `yaml`, with the Jinja in its strings rendered. What dbt renders later or never (hooks,
 * tests, descriptions) stays as it is, and so do a source's tables. On failure, *out lacks only the strings that
 * failed, and the error is the first one's. The types of its keys go to the scope's project. */
MUST_CHECK bool yaml_render(Arena *arena, const Yaml *yaml, SettingScope scope, json_t *value, json_t **out,
                            Error *err);

#endif

/* Which dbt runs the project. */
#ifndef DBT_VERSION_H
#define DBT_VERSION_H

#include "base/error.h"

/* Zeroed, it is not known, and is taken for the newest of dbt 1. */
typedef struct {
    const char *text; /* with three numbers */
    int major;
    int minor;
} DbtVersion;

/* 2, 1.11, v1.12.6 or 2.0.0-preview.190. A lone 1 is the newest of dbt 1. */
MUST_CHECK bool version_parse(Arena *arena, const char *text, DbtVersion *out);
/* Of the dbt that wrote the file; zeroed where that cannot be told. */
DbtVersion version_of_manifest(Arena *arena, const char *path);
/* Whether it reads vars.yml, .env and .sql.j2 files. */
bool version_has_1_12_files(DbtVersion version);
bool version_is_2(DbtVersion version);

#endif

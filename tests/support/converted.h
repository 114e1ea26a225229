/* The model `fct` of audited.h, converted. */
#ifndef TESTS_SUPPORT_CONVERTED_H
#define TESTS_SUPPORT_CONVERTED_H

#include "convert/convert.h"
#include "tests/support/audited.h"

#define LEGACY MERGE(", begin='2025-03-01'")

/* The model with `part` in the place of its "%s". Jinja has too many percent signs for printf. */
const char *with_part(const char *model, const char *part);
/* It must have no obstacle. `url` may be NULL. */
Conversion converted(const char *model, const char *warehouse, const char *url);
/* "" where the file does not change. */
const char *converted_file(const Conversion *conversion, const char *path);
const char *converted_model(const char *model, const char *warehouse);
/* What follows its config() call, on one line. */
const char *converted_sql(const char *model, const char *warehouse);
const char *converted_notes(const char *model, const char *warehouse);
/* Each message and next step; "" where it converts. */
const char *converted_obstacles(const char *model, const char *warehouse);

#endif

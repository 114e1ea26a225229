/* Arrow's C data interface, in which ADBC gives results, and its values as text. */
#ifndef ADAPTERS_DRIVERS_ARROW_H
#define ADAPTERS_DRIVERS_ARROW_H

#include "base/text.h"

typedef struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t child_count;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
} ArrowSchema;

typedef struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t buffer_count;
    int64_t child_count;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
} ArrowArray;

/* The first two give 0 or an errno. After the last batch, get_next gives one whose `release` is NULL. */
typedef struct ArrowStream {
    int (*get_schema)(struct ArrowStream *, ArrowSchema *out);
    int (*get_next)(struct ArrowStream *, ArrowArray *out);
    const char *(*get_last_error)(struct ArrowStream *);
    void (*release)(struct ArrowStream *);
    void *private_data;
} ArrowStream;

typedef struct {
    const ArrowSchema *schema;
    const ArrowArray *array;
    int64_t row; /* without the array's own offset */
} ArrowValue;

/* A field of a struct, as a column is of a row. */
ArrowValue arrow_field(ArrowValue record, int64_t field);
bool arrow_is_null(ArrowValue value);
/* Adds a value that is not NULL: times in ISO form, bytes as \x and hex digits, and nested values as JSON. An instant
 * is shown in `zone`, or for NULL in its column's. False for a type that has no text here. */
MUST_CHECK bool arrow_add_text(Text *text, ArrowValue value, const char *zone);
/* The nearest of SQL's common types. */
NEVER_NULL const char *arrow_sql_type(Arena *arena, const ArrowSchema *schema);
/* NULL where the field's metadata lacks the key. */
const char *arrow_metadata(Arena *arena, const ArrowSchema *schema, const char *key);

#endif

/* The part of DuckDB's C interface that the driver uses. The library is loaded at run time, so that building needs
 * neither it nor its header. */
#ifndef ADAPTERS_DRIVERS_DUCKDB_LIBRARY_H
#define ADAPTERS_DRIVERS_DUCKDB_LIBRARY_H

#include "base/error.h"

#include <limits.h>

/* duckdb_result, which callers hold and only the library reads. */
typedef struct {
    uint64_t counts[3];
    void *pointers[3];
} DuckResult;

/* duckdb_string_t */
typedef struct {
    uint64_t words[2];
} DuckString;

enum {
    DUCK_SUCCESS = 0,
    DUCK_TYPE_VARCHAR = 17,
};

/* Each is the library's function of that name after duckdb_. Its handles are pointers. */
typedef struct {
    const char *(*library_version)(void);
    int (*create_config)(void **config);
    int (*set_config)(void *config, const char *name, const char *value);
    void (*destroy_config)(void **config);
    int (*open_ext)(const char *path, void **database, void *config, char **error);
    void (*close)(void **database);
    int (*connect)(void *database, void **connection);
    void (*disconnect)(void **connection);
    void (*interrupt)(void *connection);
    void (*free)(void *memory);
    int (*query)(void *connection, const char *statement, DuckResult *result);
    const char *(*result_error)(DuckResult *result);
    void (*destroy_result)(DuckResult *result);
    uint64_t (*column_count)(DuckResult *result);
    const char *(*column_name)(DuckResult *result, uint64_t column);
    int (*column_type)(DuckResult *result, uint64_t column);
    void *(*fetch_chunk)(DuckResult result);
    void (*destroy_data_chunk)(void **chunk);
    uint64_t (*data_chunk_get_size)(void *chunk);
    void *(*data_chunk_get_vector)(void *chunk, uint64_t column);
    void *(*vector_get_data)(void *vector);
    uint64_t *(*vector_get_validity)(void *vector);
    bool (*validity_row_is_valid)(uint64_t *validity, uint64_t row);
    const char *(*string_t_data)(DuckString *string);
    uint32_t (*string_t_length)(DuckString string);
    char path[PATH_MAX]; /* of the file that was loaded */
} DuckLibrary;

/* From the file that BATCHPROOF_LIBDUCKDB names. Without that, from the first that will do of: pip's module beside
 * dbt-duckdb, libduckdb on the library path, and pip's module in any of python_environments(). It stays loaded. */
MUST_CHECK bool duck_library_load(DuckLibrary *out, Error *err);

#endif

#include "adapters/drivers/duckdb_library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION(name)                               \
    {                                                \
        "duckdb_" #name, offsetof(DuckLibrary, name) \
    }

static const struct {
    const char *symbol;
    size_t offset;
} FUNCTIONS[] = {
    FUNCTION(library_version),
    FUNCTION(create_config),
    FUNCTION(set_config),
    FUNCTION(destroy_config),
    FUNCTION(open_ext),
    FUNCTION(close),
    FUNCTION(connect),
    FUNCTION(disconnect),
    FUNCTION(interrupt),
    FUNCTION(free),
    FUNCTION(query),
    FUNCTION(result_error),
    FUNCTION(destroy_result),
    FUNCTION(column_count),
    FUNCTION(column_name),
    FUNCTION(column_type),
    FUNCTION(fetch_chunk),
    FUNCTION(destroy_data_chunk),
    FUNCTION(data_chunk_get_size),
    FUNCTION(data_chunk_get_vector),
    FUNCTION(vector_get_data),
    FUNCTION(vector_get_validity),
    FUNCTION(validity_row_is_valid),
    FUNCTION(string_t_data),
    FUNCTION(string_t_length),
};

/* Before it, ['a, b'] and ['a', 'b'] have the same text, and would compare as equal. */
#define OLDEST_VERSION "v1.3"

static bool is_too_old(const char *version)
{
    char *rest = NULL;
    long major = strtol(version + (*version == 'v'), &rest, 10);
    return major < 1 || (major == 1 && strtol(rest + (*rest == '.'), NULL, 10) < 3);
}

static bool advise(Error *err)
{
    return error_hint(err, "Install DuckDB's C library, " OLDEST_VERSION
                           " or later, and name the file in BATCHPROOF_LIBDUCKDB "
                           "unless it is on the library path.");
}

bool duck_library_load(DuckLibrary *out, Error *err)
{
    const char *path = getenv("BATCHPROOF_LIBDUCKDB");
    path = path && *path ? path : "libduckdb.so";
    /* Global, since extensions that are built apart from the library take its symbols from the process. */
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        error_set(err, ERROR_CONNECTION, "cannot load DuckDB: %s", dlerror());
        return advise(err);
    }
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        void *function = dlsym(library, FUNCTIONS[i].symbol);
        if (!function) {
            error_set(err, ERROR_CONNECTION, "cannot use %s: it has no %s", path, FUNCTIONS[i].symbol);
            return advise(err);
        }
        memcpy((char *)out + FUNCTIONS[i].offset, &function, sizeof(function));
    }
    if (is_too_old(out->library_version())) {
        error_set(err, ERROR_CONNECTION, "cannot use %s: it is DuckDB %s", path, out->library_version());
        return advise(err);
    }
    return true;
}

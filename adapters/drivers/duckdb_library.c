#include "adapters/drivers/duckdb_library.h"

#include "adapters/drivers/python_module.h"
#include "adapters/drivers/python_packages.h"
#include "base/file.h"

#include <dlfcn.h>
#include <stdio.h>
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

/* Before 1.3, ['a, b'] and ['a', 'b'] have the same text, and would compare as equal. */
static bool is_too_old(const char *version)
{
    char *rest = NULL;
    long major = strtol(version + (*version == 'v'), &rest, 10);
    return major < 1 || (major == 1 && strtol(rest + (*rest == '.'), NULL, 10) < 3);
}

/* The library's usual names. macOS does not search Homebrew's folder on its own. */
#ifdef __APPLE__
static const char *const C_LIBRARIES[] = {"libduckdb.dylib", "/opt/homebrew/lib/libduckdb.dylib",
                                          "/usr/local/lib/libduckdb.dylib"};
#define WHICH_VERSIONS "1.3, or 2.0 and later; pip's 1.4 and 1.5 for macOS hide their C functions"
#else
static const char *const C_LIBRARIES[] = {"libduckdb.so"};
#define WHICH_VERSIONS "1.3 or later"
#endif

typedef struct {
    const char *path;
    const char *environment; /* of a Python module */
    bool may_be_absent;
} Candidate;

typedef LIST(Candidate) Candidates;

/* pip's modules, below `folder` in each environment's packages. Before 1.4, the module lay inside its package. */
static void add_modules(Arena *arena, const char *folder, Candidates *candidates)
{
    static const char *const MODULES[] = {"_duckdb.*.so", "duckdb/duckdb.*.so"};
    Strings environments = python_environments(arena);
    for (size_t i = 0; i < environments.count; i++) {
        for (size_t j = 0; j < COUNT_OF(MODULES); j++) {
            Strings files =
                python_environment_files(arena, environments.items[i], file_join(arena, folder, MODULES[j]));
            for (size_t k = 0; k < files.count; k++) {
                LIST_PUSH(arena, candidates, (Candidate){.path = files.items[k], .environment = environments.items[i]});
            }
        }
    }
}

static Candidates list_candidates(Arena *arena)
{
    Candidates candidates = {0};
    const char *named = getenv("BATCHPROOF_LIBDUCKDB");
    if (named && *named) {
        const char *inside = strstr(named, "/lib/python");
        const char *environment = inside ? arena_strndup(arena, named, (size_t)(inside - named)) : NULL;
        LIST_PUSH(arena, &candidates, (Candidate){.path = named, .environment = environment});
        return candidates;
    }
    /* The DuckDB that dbt runs comes first: no other is sure to read dbt's file, or to leave it readable to dbt. */
    add_modules(arena, "dbt/adapters/duckdb/../../..", &candidates);
    for (size_t i = 0; i < COUNT_OF(C_LIBRARIES); i++) {
        LIST_PUSH(arena, &candidates, (Candidate){.path = C_LIBRARIES[i], .may_be_absent = true});
    }
    add_modules(arena, NULL, &candidates);
    return candidates;
}

static bool bind_functions(void *library, const char *path, DuckLibrary *out, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        void *function = dlsym(library, FUNCTIONS[i].symbol);
        if (!function) {
            return error_set(err, ERROR_CONNECTION, "cannot use %s: it has no %s", path, FUNCTIONS[i].symbol);
        }
        memcpy((char *)out + FUNCTIONS[i].offset, &function, sizeof(function));
    }
    if (is_too_old(out->library_version())) {
        return error_set(err, ERROR_CONNECTION, "cannot use %s: it is DuckDB %s", path, out->library_version());
    }
    snprintf(out->path, sizeof(out->path), "%s", path);
    /* Global only now that it is chosen. Extensions that are built apart from it take its symbols from the process. */
    dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    return true;
}

bool duck_library_load(DuckLibrary *out, Error *err)
{
    Arena arena = {0};
    Candidates candidates = list_candidates(&arena);
    error_set(err, ERROR_CONNECTION, "cannot find DuckDB beside batchproof or dbt, or as %s", C_LIBRARIES[0]);
    bool loaded = false;
    bool explained = false; /* by the first that is there and will not do */
    for (size_t i = 0; !loaded && i < candidates.count; i++) {
        Candidate candidate = candidates.items[i];
        Error later;
        Error *reason = explained ? &later : err;
        void *library = python_module_open(&arena, candidate.environment, candidate.path);
        const char *refusal = library ? "" : dlerror();
        if (candidate.may_be_absent && strstr(refusal, candidate.path) && strcasestr(refusal, "no such file")) {
            continue;
        }
        loaded = library ? bind_functions(library, candidate.path, out, reason)
                         : error_set(reason, ERROR_CONNECTION, "cannot load DuckDB: %s", refusal);
        explained = true;
    }
    arena_release(&arena);
    return loaded ||
           error_hint(err, "Activate the Python environment that has dbt-duckdb, or run `pip install --upgrade duckdb` "
                           "in that of batchproof. It takes DuckDB " WHICH_VERSIONS ". BATCHPROOF_LIBDUCKDB can name "
                           "pip's module or DuckDB's C library.");
}

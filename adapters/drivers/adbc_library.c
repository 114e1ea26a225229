#include "adapters/drivers/adbc_library.h"

#include "adapters/drivers/adbc_manifest.h"
#include "adapters/drivers/python_packages.h"
#include "base/file.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    ADBC_VERSION_1_1 = 1001000
};

#ifdef __APPLE__
#define USER_MANIFESTS "Library/Application Support/ADBC/Drivers"
#define SYSTEM_MANIFESTS "/" USER_MANIFESTS
#else
#define USER_MANIFESTS ".config/adbc/drivers"
#define SYSTEM_MANIFESTS "/etc/adbc/drivers"
#endif

/* In the order of ADBC's own driver managers. */
static Strings manifest_folders(Arena *arena)
{
    const char *named = getenv("ADBC_DRIVER_PATH");
    const char *config = getenv("XDG_CONFIG_HOME");
    Strings folders = strings_split(arena, named ? named : "", ':');
    Strings environments = python_environments(arena);
    for (size_t i = 0; i < environments.count; i++) {
        strings_addf(arena, &folders, "%s/etc/adbc/drivers", environments.items[i]);
    }
    if (config && *config) {
        strings_addf(arena, &folders, "%s/adbc/drivers", config);
    } else if (getenv("HOME")) {
        strings_addf(arena, &folders, "%s/" USER_MANIFESTS, getenv("HOME"));
    }
    LIST_PUSH(arena, &folders, SYSTEM_MANIFESTS);
    return folders;
}

const char *adbc_find_driver(Arena *arena, const char *name)
{
    Strings folders = manifest_folders(arena);
    for (size_t i = 0; i < folders.count; i++) {
        const char *manifest = arena_printf(arena, "%s/%s.toml", folders.items[i], name);
        if (file_exists(manifest)) {
            return manifest;
        }
    }
    /* The wheels for macOS end in .so too. */
    return python_package_file(arena, arena_printf(arena, "adbc_driver_%s/libadbc_driver_%s.so", name, name));
}

/* libadbc_driver_sqlite.so.1 has AdbcDriverSqliteInit. */
static const char *entrypoint_by_name(Arena *arena, const char *library)
{
    const char *name = strrchr(library, '/') ? strrchr(library, '/') + 1 : library;
    name += text_starts_with(name, "lib") ? strlen("lib") : 0;
    Strings words =
        strings_split(arena, text_replace(arena, arena_strndup(arena, name, strcspn(name, ".")), "-", "_"), '_');
    Text symbol = {.arena = arena};
    text_add(&symbol, words.count && text_equal(words.items[0], "adbc") ? "" : "Adbc");
    for (size_t i = 0; i < words.count; i++) {
        text_addf(&symbol, "%c%s", *text_upper(arena, words.items[i]), words.items[i] + 1);
    }
    text_add(&symbol, "Init");
    return text_string(&symbol);
}

static bool start_library(Arena *arena, AdbcManifest where, AdbcLibrary *out, Error *err)
{
    void *library = dlopen(where.library, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return error_set(err, ERROR_CONNECTION, "cannot load the ADBC driver: %s", dlerror());
    }
    void *symbol = dlsym(library, where.entrypoint ? where.entrypoint : entrypoint_by_name(arena, where.library));
    symbol = symbol || where.entrypoint ? symbol : dlsym(library, "AdbcDriverInit");
    if (!symbol) {
        error_set(err, ERROR_CONNECTION, "%s is no ADBC driver: it has no %s", where.library,
                  where.entrypoint ? where.entrypoint : "AdbcDriverInit");
        return error_hint(err, "Where a driver starts by another function, name that with entrypoint=NAME in the URL.");
    }
    AdbcStatus (*start)(int version, AdbcLibrary *out, AdbcError *error) = NULL;
    memcpy(&start, &symbol, sizeof(symbol));
    *out = (AdbcLibrary){0};
    if (start(ADBC_VERSION_1_1, out, NULL) != ADBC_OK) {
        error_set(err, ERROR_CONNECTION, "%s does not speak ADBC 1.1", where.library);
        return error_hint(err, "Install a newer version of the driver.");
    }
    out->path = where.library;
    return true;
}

bool adbc_library_load(Arena *arena, const char *driver, const char *entrypoint, AdbcLibrary *out, Error *err)
{
    AdbcManifest where = {.library = strpbrk(driver, "/.") ? driver : adbc_find_driver(arena, driver)};
    if (!where.library) {
        error_set(err, ERROR_CONNECTION, "the ADBC driver %s is not installed", driver);
        return error_hint(err,
                          "Run `pip install adbc-driver-%s` where batchproof or dbt is installed, or put the folder "
                          "of %s.toml in ADBC_DRIVER_PATH.",
                          driver, driver);
    }
    if (text_ends_with(where.library, ".toml") && !adbc_manifest_read(arena, where.library, &where, err)) {
        return false;
    }
    where.entrypoint = entrypoint ? entrypoint : where.entrypoint;
    return start_library(arena, where, out, err);
}

/* An ADBC driver manifest: a TOML file that says where a driver's library is. */
#ifndef ADAPTERS_DRIVERS_ADBC_MANIFEST_H
#define ADAPTERS_DRIVERS_ADBC_MANIFEST_H

#include "base/error.h"

typedef struct {
    const char *library;    /* for this platform */
    const char *entrypoint; /* or NULL */
} AdbcManifest;

MUST_CHECK bool adbc_manifest_read(Arena *arena, const char *path, AdbcManifest *out, Error *err);

#endif

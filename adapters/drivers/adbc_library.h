/* The part of ADBC 1.1's C interface that the driver uses. A vendor's library is loaded at run time, so that building
 * needs neither it nor a driver manager. */
#ifndef ADAPTERS_DRIVERS_ADBC_LIBRARY_H
#define ADAPTERS_DRIVERS_ADBC_LIBRARY_H

#include "adapters/drivers/arrow.h"
#include "base/error.h"

typedef uint8_t AdbcStatus;

enum {
    ADBC_OK = 0,
    ADBC_UNAUTHENTICATED = 13,
    ADBC_INFO_VENDOR_NAME = 0,
};

/* A database, a connection or a statement. */
typedef struct {
    void *private_data;
    void *private_driver;
} AdbcHandle;

typedef struct AdbcError {
    char *message;
    int32_t vendor_code;
    char sqlstate[5];
    void (*release)(struct AdbcError *);
    void *private_data;
    void *private_driver;
} AdbcError;

/* As the vendor code of an empty error, it asks for details. */
#define ADBC_WITH_DETAILS INT32_MIN

typedef struct {
    const char *key;
    const char *value;
    size_t length;
} AdbcDetail;

typedef AdbcStatus AdbcAction(AdbcHandle *handle, AdbcError *error);
typedef AdbcStatus AdbcSetting(AdbcHandle *handle, const char *key, const char *value, AdbcError *error);

/* struct AdbcDriver, whose order is fixed. The arrays stand for what is not used. */
typedef struct {
    void *private_and_release[3];
    AdbcAction *database_init;
    AdbcAction *database_new;
    AdbcSetting *database_set;
    AdbcAction *database_release;
    void *commit[1];
    AdbcStatus (*get_info)(AdbcHandle *connection, const uint32_t *codes, size_t count, ArrowStream *out,
                           AdbcError *error);
    void *catalog[3];
    AdbcStatus (*connection_init)(AdbcHandle *connection, AdbcHandle *database, AdbcError *error);
    AdbcAction *connection_new;
    void *connection_set_and_partitions[2];
    AdbcAction *connection_release;
    void *rollback_and_binding[3];
    /* `out` and `rows` may be NULL. */
    AdbcStatus (*execute)(AdbcHandle *statement, ArrowStream *out, int64_t *rows, AdbcError *error);
    void *partitions_and_parameters[2];
    AdbcStatus (*statement_new)(AdbcHandle *connection, AdbcHandle *statement, AdbcError *error);
    void *prepare[1];
    AdbcAction *statement_release;
    AdbcSetting *statement_set;
    AdbcStatus (*set_sql)(AdbcHandle *statement, const char *sql, AdbcError *error);
    void *substrait[1];
    /* A driver may leave these NULL. */
    int (*detail_count)(const AdbcError *error);
    AdbcDetail (*detail)(const AdbcError *error, int index);
    const AdbcError *(*stream_error)(ArrowStream *stream, AdbcStatus *status);
    void *typed_options_and_statistics[17];
    AdbcAction *cancel;
    void *schema_and_typed_options[7];
    AdbcStatus (*statement_set_integer)(AdbcHandle *statement, const char *key, int64_t value, AdbcError *error);

    const char *path; /* of the file that was loaded; no part of that struct */
} AdbcLibrary;

/* The manifest or the library of the driver of this name, such as "snowflake": among the manifests, and then among
 * Python's packages. NULL where it is not installed. */
const char *adbc_find_driver(Arena *arena, const char *name);
/* `driver` is such a name, or the path of a manifest or a library. `entrypoint` may be NULL. It stays loaded. */
MUST_CHECK bool adbc_library_load(Arena *arena, const char *driver, const char *entrypoint, AdbcLibrary *out,
                                  Error *err);

#endif

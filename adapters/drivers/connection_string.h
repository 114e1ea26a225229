/* A connection string, for ODBC and ADBC: KEY=VALUE pairs parted by semicolons, where a value may stand in braces. */
#ifndef ADAPTERS_DRIVERS_CONNECTION_STRING_H
#define ADAPTERS_DRIVERS_CONNECTION_STRING_H

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *key;
    const char *value;
} ConnectionPair;

typedef struct {
    LIST(ConnectionPair) pairs;
    const char *label; /* only the pairs that say where it leads */
    Strings secrets;   /* less those that a message may hold by chance: a letter or two, or the name of the user */
} ConnectionString;

/* Remembers passwords, tokens and keys as secrets, also those inside a `uri`. */
ConnectionString connection_string_read(Arena *arena, const char *text);
/* The first value of a key, in any letter case; or NULL. */
const char *connection_string_value(const ConnectionString *string, const char *key);
/* "KEY=VALUE;", with braces where the value needs them. */
NEVER_NULL const char *connection_string_pair(Arena *arena, const char *key, const char *value);
/* For a failure to connect, in which a driver may repeat a secret in any way. */
void connection_string_mask(const ConnectionString *string, Error *err);

#endif

/* A private key, as dbt takes one: PEM or DER, encrypted or not. */
#ifndef ADAPTERS_PROFILES_PRIVATE_KEY_H
#define ADAPTERS_PROFILES_PRIVATE_KEY_H

#include "base/error.h"

/* The key as plain PKCS #8 in PEM, which every driver reads. It comes from the file at `path`, or for NULL from `text`:
 * PEM, or DER in base64. `passphrase` may be NULL. */
MUST_CHECK bool private_key_read(Arena *arena, const char *path, const char *text, const char *passphrase,
                                 const char **out, Error *err);
NEVER_NULL const char *base64_encode(Arena *arena, const char *text);
/* Passes over line breaks. *length, which may be NULL, counts the bytes. NULL where it is no base64. */
const char *base64_decode(Arena *arena, const char *text, size_t *length);

#endif

/* A credential that is made ready anew for each connection, since a token runs out within minutes. */
#ifndef ADAPTERS_CREDENTIAL_H
#define ADAPTERS_CREDENTIAL_H

#include "base/error.h"

/* Its places in a connection string, inside braces. The file has no name on any disk, and closes with the connection.
 */
#define CREDENTIAL_TEXT "<the credential>"
#define CREDENTIAL_FILE "<a file with the credential>"

/* Zeroed where there is none. */
typedef struct {
    const char *text; /* where it is known already; else it is the access token that an OAuth endpoint gives */
    const char *endpoint;
    const char *form;  /* posted to it, encoded */
    const char *basic; /* the client and its secret, in base64; or NULL */
} Credential;

/* *out is `url` with the credential in its place. A token is asked for with the curl program. */
MUST_CHECK bool credential_fill(Arena *arena, const Credential *credential, const char *url, const char **out,
                                Error *err);

#endif

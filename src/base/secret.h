/* Passwords and tokens, remembered for the whole process so that no output shows them. Safe across threads. */
#ifndef BASE_SECRET_H
#define BASE_SECRET_H

#include "base/arena.h"

/* NULL and empty values are passed over. */
void secret_remember(const char *value);
/* Remembers the value of every DBT_ENV_SECRET* variable, and of PGPASSWORD. */
void secret_remember_environment(void);
/* Remembers, as written, the password or token of a word that holds a database URL. No driver may ever see the word. */
void secret_remember_in_url(const char *word);
/* `text` with each secret replaced by asterisks; `text` itself where it holds none. */
NEVER_NULL const char *secret_redact(Arena *arena, const char *text);

#endif

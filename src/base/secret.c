#include "base/secret.h"

#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena memory;
static Strings secrets; /* longest first, so that one which holds another goes whole */

static int by_falling_length(const void *a, const void *b)
{
    size_t first = strlen(*(const char *const *)a);
    size_t second = strlen(*(const char *const *)b);
    return (first < second) - (first > second);
}

void secret_remember(const char *value)
{
    pthread_mutex_lock(&lock);
    if (value && *value && !strings_contain(secrets, value)) {
        LIST_PUSH(&memory, &secrets, arena_strdup(&memory, value));
        qsort(secrets.items, secrets.count, sizeof(*secrets.items), by_falling_length);
    }
    pthread_mutex_unlock(&lock);
}

void secret_remember_environment(void)
{
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals && text_starts_with(*entry, "DBT_ENV_SECRET")) {
            secret_remember(equals + 1);
        }
    }
    secret_remember(getenv("PGPASSWORD"));
}

static void remember_span(const char *start, size_t length)
{
    Arena scratch = {0};
    secret_remember(arena_strndup(&scratch, start, length));
    arena_release(&scratch);
}

void secret_remember_in_url(const char *word)
{
    static const char *const KEYS[] = {"password=", "pwd=", "token="};
    const char *authority = strstr(word, "://");
    if (!authority && !strstr(word, "odbc:") && !strstr(word, "duckdb:")) {
        return;
    }
    const char *colon = authority ? strchr(authority + 1, ':') : NULL;
    const char *at = colon ? strrchr(colon, '@') : NULL;
    if (at) {
        remember_span(colon + 1, (size_t)(at - colon - 1));
    }
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        for (const char *value = word; (value = strcasestr(value, KEYS[i]));) {
            value += strlen(KEYS[i]);
            bool braced = *value == '{';
            remember_span(value + braced, strcspn(value + braced, braced ? "}" : authority ? "&;" : ";"));
        }
    }
}

const char *secret_redact(Arena *arena, const char *text)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < secrets.count; i++) {
        if (strstr(text, secrets.items[i])) {
            text = text_replace(arena, text, secrets.items[i], "*****");
        }
    }
    pthread_mutex_unlock(&lock);
    return text;
}

#include "base/secret.h"

#include "base/text.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#ifdef __APPLE__
extern char **environ;
#endif

enum {
    SHORTEST_MIXED = 6, /* of a secret that is known on sight, and is no mere word or number */
    SHORTEST_PLAIN = 12
};

typedef struct {
    const char *text;
    size_t length;
    bool known_on_sight;
    bool followed;
} Secret;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena memory;
static LIST(Secret) secrets;

bool secret_is_named(const char *name)
{
    static const char *const MARKS[] = {"pass",    "pwd",          "token",      "secret",         "private_key",
                                        "api_key", "keyfile_json", "access_key", "encryption_key", "connection_string"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (strcasestr(name, MARKS[i]) && !text_ends_with(name, "_path") && !text_ends_with(name, "_uri")) {
            return true;
        }
    }
    return false;
}

static bool is_known_on_sight(const char *value)
{
    size_t length = strlen(value);
    bool word = isalpha((unsigned char)*value) && 1 + strspn(value + 1, "abcdefghijklmnopqrstuvwxyz_") == length;
    bool plain =
        word || strspn(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == length || strspn(value, "0123456789") == length;
    return length >= (plain ? SHORTEST_PLAIN : SHORTEST_MIXED);
}

static void add_spelling(const char *text, bool followed)
{
    for (size_t i = 0; i < secrets.count; i++) {
        if (text_equal(secrets.items[i].text, text)) {
            secrets.items[i].followed |= followed;
            return;
        }
    }
    LIST_PUSH(&memory, &secrets,
              (Secret){arena_strdup(&memory, text), strlen(text), is_known_on_sight(text), followed});
}

/* Also as SQL and ODBC escape it, and line by line, since messages are put on one line. */
static void add(const char *value, bool followed)
{
    static const char *const ESCAPES[][2] = {{"'", "''"}, {"'", "\\'"}, {"\"", "\"\""}, {"\\", "\\\\"}, {"}", "}}"}};
    if (!value || !*value) {
        return;
    }
    Arena scratch = {0};
    Strings lines = strings_split(&scratch, value, '\n');
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < lines.count; i++) {
        add_spelling(lines.items[i], followed);
        for (size_t k = 0; k < COUNT_OF(ESCAPES); k++) {
            add_spelling(text_replace(&scratch, lines.items[i], ESCAPES[k][0], ESCAPES[k][1]), followed);
        }
    }
    pthread_mutex_unlock(&lock);
    arena_release(&scratch);
}

void secret_remember(const char *value)
{
    add(value, false);
}

void secret_follow(const char *value)
{
    add(value, true);
}

void secret_remember_environment(void)
{
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals && text_starts_with(*entry, "DBT_ENV_SECRET")) {
            add(equals + 1, is_known_on_sight(equals + 1));
        }
    }
    secret_remember(getenv("PGPASSWORD"));
}

void secret_follow_variable(const char *name, const char *value)
{
    const char *found = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; value && i < secrets.count; i++) {
        Secret *secret = &secrets.items[i];
        if (secret->known_on_sight ? strstr(value, secret->text) != NULL
                                   : secret_is_named(name) && text_equal(value, secret->text)) {
            secret->followed = true;
            found = secret->text;
        }
    }
    pthread_mutex_unlock(&lock);
    secret_follow(found); /* with its other spellings */
}

/* Whether the text from `start` up to `end` ends in the name of a credential. */
static bool ends_in_key(const char *start, const char *end)
{
    static const char *const KEYS[] = {"password", "passwd", "pwd",        "passcode", "passphrase",
                                       "token",    "secret", "access_key", "base64"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        size_t length = strlen(KEYS[i]);
        if ((size_t)(end - start) >= length && strncasecmp(end - length, KEYS[i], length) == 0) {
            return true;
        }
    }
    return false;
}

const char *secret_strip_url(Arena *arena, const char *text)
{
    const char *authority = strstr(text, "://");
    const char *colon = authority ? strchr(authority + 1, ':') : NULL;
    const char *at = colon ? strrchr(colon, '@') : NULL;
    const char *first = at ? colon + 1 : NULL;
    if (at) {
        secret_remember(arena_strndup(arena, first, (size_t)(at - first)));
    }
    for (const char *equals = text; (equals = strchr(equals, '=')); equals++) {
        if (ends_in_key(text, equals)) {
            const char *ends = equals[1] == '{' ? "}" : equals[1] == '\'' ? "'" : "&; ";
            const char *value = equals + 1 + !ends[1];
            secret_remember(arena_strndup(arena, value, strcspn(value, ends)));
            first = first && first < equals ? first : equals + 1;
        }
    }
    return first ? arena_printf(arena, "%.*s" SECRET_MASK, (int)(first - text), text) : text;
}

/* Where a secret was found in a text. */
typedef struct {
    const char *text;
    const char *start;
    const char *end;
} Place;

static bool is_word(Place place)
{
    return (place.start == place.text || !isalnum((unsigned char)place.start[-1])) &&
           !isalnum((unsigned char)*place.end);
}

/* As in PWD={dbt}, password 'dbt' and ann:dbt@host. */
static bool is_credential(Place place)
{
    const char *before = place.start;
    while (before > place.text && strchr(" =:'\"{", before[-1])) {
        before--;
    }
    bool assigned = (size_t)(place.start - before) > strspn(before, " ");
    return assigned && is_word(place) && (ends_in_key(place.text, before) || (*before == ':' && *place.end == '@'));
}

/* As in "sales" and sales.orders. */
static bool is_name(Place place)
{
    bool quoted = place.start > place.text && *place.end == place.start[-1] && strchr("'\"`", *place.end);
    return quoted || (is_word(place) && *place.end == '.' && place.end[1] && !isspace((unsigned char)place.end[1]));
}

/* Letter case is free, since databases fold names. Secrets that overlap go under one mask. */
static const char *mask(Arena *arena, const char *text, const Secret *list, size_t count,
                        bool (*applies)(const Secret *, Place))
{
    bool *masked = NULL;
    for (size_t i = 0; i < count; i++) {
        for (const char *at = text; (at = strcasestr(at, list[i].text)); at++) {
            if (applies(&list[i], (Place){text, at, at + list[i].length})) {
                masked = masked ? masked : ARENA_ARRAY(arena, bool, strlen(text));
                memset(masked + (at - text), true, list[i].length);
            }
        }
    }
    Text shown = {.arena = arena};
    for (size_t i = 0; masked && text[i]; i++) {
        if (!masked[i]) {
            text_add_char(&shown, text[i]);
        } else if (i == 0 || !masked[i - 1]) {
            text_add(&shown, SECRET_MASK);
        }
    }
    return masked ? text_string(&shown) : text;
}

static const char *mask_remembered(Arena *arena, const char *text, bool (*applies)(const Secret *, Place))
{
    pthread_mutex_lock(&lock);
    text = mask(arena, text, secrets.items, secrets.count, applies);
    pthread_mutex_unlock(&lock);
    return text;
}

static bool is_scrubbed(const Secret *secret, Place place)
{
    return secret->known_on_sight || (secret->followed ? is_word(place) : is_credential(place));
}

static bool is_hidden(const Secret *secret, Place place)
{
    return secret->followed && (secret->known_on_sight || is_name(place));
}

const char *secret_scrub(Arena *arena, const char *text)
{
    return mask_remembered(arena, text, is_scrubbed);
}

const char *secret_hide(Arena *arena, const char *text)
{
    return mask_remembered(arena, text, is_hidden);
}

const char *secret_mask_word(Arena *arena, const char *text, const char *word)
{
    Secret secret = {.text = word, .length = strlen(word), .followed = true};
    return mask(arena, text, &secret, *word != '\0', is_scrubbed);
}

size_t secret_safe_cut(const char *text, size_t length)
{
    size_t dropped = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < secrets.count; i++) {
        const Secret *secret = &secrets.items[i];
        for (size_t part = dropped + 1; secret->known_on_sight && part <= secret->length && part <= length; part++) {
            dropped = strncasecmp(text + length - part, secret->text, part) == 0 ? part : dropped;
        }
    }
    pthread_mutex_unlock(&lock);
    return length - dropped;
}

#include "adapters/drivers/connection_string.h"

#include "base/secret.h"

#include <string.h>

static const char *const SHOWN_KEYS[] = {"dsn",      "driver",  "server",  "servername", "host",      "port",
                                         "database", "catalog", "account", "db",         "project_id"};
static const char *const SECRET_WORDS[] = {"pwd",    "password", "passcode", "passphrase",      "token",
                                           "secret", "base64",   "key",      "auth_credentials"};

static bool is_secret(const char *key)
{
    /* KeyFilePath and Token_Url say where to find one. */
    if (text_ends_with(key, "file") || text_ends_with(key, "path") || text_ends_with(key, "url") ||
        text_ends_with(key, "type")) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(SECRET_WORDS); i++) {
        if (strstr(key, SECRET_WORDS[i])) {
            return true;
        }
    }
    return false;
}

/* Inside braces, }} is a brace. Returns the end of the value. */
static const char *read_value(Arena *arena, const char *at, const char **out)
{
    at += strspn(at, " ");
    if (*at != '{') {
        *out = text_trim(arena, arena_strndup(arena, at, strcspn(at, ";")));
        return at + strcspn(at, ";");
    }
    Text value = {.arena = arena};
    for (at++; *at && (at[0] != '}' || at[1] == '}'); at += *at == '}' ? 2 : 1) {
        text_add_char(&value, *at);
    }
    *out = text_string(&value);
    return at + strcspn(at, ";");
}

/* EnableTokenCache=1 holds no token. */
static bool is_switch(const char *value)
{
    return strlen(value) <= 1 || text_equal_folded(value, "true") || text_equal_folded(value, "false");
}

/* Without what stands before the last @ or after the first ?. Where the two cannot be told apart, it says nothing. */
static const char *place_of_uri(Arena *arena, const char *uri)
{
    const char *scheme_end = strstr(uri, "://");
    const char *start = scheme_end ? scheme_end + strlen("://") : uri;
    const char *at = strrchr(start, '@');
    const char *place = at ? at + 1 : start;
    size_t length = strcspn(place, "?");
    bool is_clear = strcspn(start, "?") >= (size_t)(place - start) && strcspn(place, "= ") >= length;
    return arena_printf(arena, "%.*s%.*s", (int)(start - uri), uri, is_clear ? (int)length : 0, place);
}

ConnectionString connection_string_read(Arena *arena, const char *text)
{
    ConnectionString string = {0};
    Strings shown = {0};
    Strings secrets = {0};
    Strings others = {0};
    for (const char *at = text; *at; at += *at == ';') {
        size_t length = strcspn(at, "=;");
        const char *key = text_trim(arena, arena_strndup(arena, at, length));
        const char *value = "";
        at = at[length] == '=' ? read_value(arena, at + length + 1, &value) : at + length;
        LIST_PUSH(arena, &string.pairs, (ConnectionPair){key, value});
        const char *name = strrchr(key, '.') ? strrchr(key, '.') + 1 : key; /* ADBC's keys have dotted prefixes */
        const char *lower = text_lower(arena, name);
        bool secret = is_secret(lower) && !is_switch(value);
        secret_remember(secret || text_equal(lower, "pwd") || text_equal(lower, "password") ? value : NULL);
        LIST_PUSH(arena, secret ? &secrets : &others, value);
        if (text_equal(lower, "uri")) {
            secret_strip_url(arena, strstr(value, "://") ? value : arena_printf(arena, "dsn://%s", value));
            strings_addf(arena, &shown, "%s=%s", name, place_of_uri(arena, value));
        } else if (strings_contain((Strings){.items = (const char **)SHOWN_KEYS, .count = COUNT_OF(SHOWN_KEYS)},
                                   lower)) {
            strings_addf(arena, &shown, "%s=%s", name, value);
        }
    }
    string.label = strings_join(arena, shown, ";");
    for (size_t i = 0; i < secrets.count; i++) {
        if (strlen(secrets.items[i]) > 2 && !strings_contain_folded(others, secrets.items[i])) {
            LIST_PUSH(arena, &string.secrets, secrets.items[i]);
        }
    }
    return string;
}

const char *connection_string_value(const ConnectionString *string, const char *key)
{
    for (size_t i = 0; i < string->pairs.count; i++) {
        if (text_equal_folded(string->pairs.items[i].key, key)) {
            return string->pairs.items[i].value;
        }
    }
    return NULL;
}

const char *connection_string_pair(Arena *arena, const char *key, const char *value)
{
    return strpbrk(value, ";{}= \n") ? arena_printf(arena, "%s={%s};", key, text_replace(arena, value, "}", "}}"))
                                     : arena_printf(arena, "%s=%s;", key, value);
}

void connection_string_mask(const ConnectionString *string, Error *err)
{
    Arena arena = {0};
    for (size_t i = 0; i < string->secrets.count; i++) {
        error_reword(err, "%s", secret_mask_word(&arena, err->message, string->secrets.items[i]));
    }
    arena_release(&arena);
}

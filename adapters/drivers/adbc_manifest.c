#include "adapters/drivers/adbc_manifest.h"

#include "base/file.h"
#include "base/json.h"

#include <string.h>

#ifdef __APPLE__
#define SYSTEM "macos"
#else
#define SYSTEM "linux"
#endif
#ifdef __aarch64__
#define PLATFORM SYSTEM "_arm64"
#else
#define PLATFORM SYSTEM "_amd64"
#endif

enum {
    DEEPEST_VALUE = 32
};

/* Reads as much of TOML as a manifest needs: each value that is no array, as text under its whole dotted key. */
typedef struct {
    Arena *arena;
    const char *at;
    json_t *values;
} Toml;

static void skip_blanks(Toml *toml)
{
    while (*(toml->at += strspn(toml->at, " \t\n")) == '#') {
        toml->at += strcspn(toml->at, "\n");
    }
}

static bool take(Toml *toml, char sign)
{
    skip_blanks(toml);
    bool found = *toml->at == sign;
    toml->at += found;
    return found;
}

/* Double quotes have JSON's escapes, near enough; single quotes have none. */
static const char *read_quoted(Toml *toml)
{
    char quote = *toml->at;
    size_t fence = toml->at[1] == quote && toml->at[2] == quote ? 3 : 1;
    const char *start = toml->at + fence;
    const char *end = start;
    while (*end && strncmp(end, toml->at, fence) != 0 && (*end != '\n' || fence > 1)) {
        end += quote == '"' && *end == '\\' && end[1] ? 2 : 1;
    }
    if (*end != quote) {
        return NULL;
    }
    toml->at = end + fence;
    const char *raw = arena_strndup(toml->arena, start, (size_t)(end - start));
    if (quote == '\'' || fence > 1) {
        return text_trim(toml->arena, raw);
    }
    json_t *string = json_loads(arena_printf(toml->arena, "\"%s\"", raw), JSON_DECODE_ANY, NULL);
    return json_string_value(json_adopt(toml->arena, string));
}

/* A string, or else what stands before the first of `ends`. NULL where that is nothing. */
static const char *read_word(Toml *toml, const char *ends)
{
    skip_blanks(toml);
    if (*toml->at == '"' || *toml->at == '\'') {
        return read_quoted(toml);
    }
    size_t length = strcspn(toml->at, ends);
    toml->at += length;
    return length ? text_trim(toml->arena, arena_strndup(toml->arena, toml->at - length, length)) : NULL;
}

static const char *read_key(Toml *toml, const char *table)
{
    do {
        const char *part = read_word(toml, ".=[]{},# \t\n");
        table = !part ? NULL : *table ? arena_printf(toml->arena, "%s.%s", table, part) : part;
    } while (table && take(toml, '.'));
    return table;
}

static bool read_pair(Toml *toml, const char *table, int depth);

static bool read_value(Toml *toml, const char *key, int depth)
{
    bool is_array = take(toml, '[');
    if (!is_array && !take(toml, '{')) {
        const char *value = read_word(toml, ",]}#\n");
        return value && json_object_set_new_nocheck(toml->values, key, json_string_nocheck(value)) == 0;
    }
    while (!take(toml, is_array ? ']' : '}')) {
        if (depth == DEEPEST_VALUE ||
            !(is_array ? read_value(toml, "[]", depth + 1) : read_pair(toml, key, depth + 1))) {
            return false;
        }
        take(toml, ',');
    }
    return true;
}

static bool read_pair(Toml *toml, const char *table, int depth)
{
    const char *key = read_key(toml, table);
    return key && take(toml, '=') && read_value(toml, key, depth);
}

static bool read_toml(Toml *toml)
{
    const char *table = "";
    for (skip_blanks(toml); *toml->at; skip_blanks(toml)) {
        if (take(toml, '[')) {
            bool is_repeated = take(toml, '[');
            table = read_key(toml, is_repeated ? "[]" : "");
            if (!table || !take(toml, ']') || (is_repeated && !take(toml, ']'))) {
                return false;
            }
        } else if (!read_pair(toml, table, 0)) {
            return false;
        }
    }
    return true;
}

bool adbc_manifest_read(Arena *arena, const char *path, AdbcManifest *out, Error *err)
{
    const char *text = NULL;
    if (!file_read(arena, path, &text, err)) {
        return false;
    }
    Toml toml = {arena, text, json_adopt(arena, json_object())};
    if (!read_toml(&toml)) {
        error_set(err, ERROR_INPUT, "the driver's manifest is not valid TOML");
        return error_locate(err, path, text_line_at(text, (size_t)(toml.at - text)));
    }
    const char *version = json_text(toml.values, "manifest_version");
    if (version && !text_equal(version, "1")) {
        error_set(err, ERROR_INPUT, "the driver's manifest has version %s, and batchproof reads version 1", version);
        return error_locate(err, path, 0);
    }
    const char *library = json_text(toml.values, "Driver.shared." PLATFORM);
    *out = (AdbcManifest){.library = library ? library : json_text(toml.values, "Driver.shared"),
                          .entrypoint = json_text(toml.values, "Driver.entrypoint")};
    if (!out->library) {
        error_set(err, ERROR_INPUT, "the driver's manifest names no library for " PLATFORM);
        error_hint(err, "Add " PLATFORM " = 'PATH' under [Driver.shared].");
        return error_locate(err, path, 0);
    }
    return true;
}

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void text_add_bytes(Text *text, const char *bytes, size_t length)
{
    if (!text->bytes || text->capacity - text->length <= length) {
        text->capacity = (text->length + length) * 2 + 32;
        char *larger = arena_alloc(text->arena, text->capacity);
        text->bytes = text->bytes ? memcpy(larger, text->bytes, text->length) : larger;
    }
    if (length) {
        memcpy(text->bytes + text->length, bytes, length);
    }
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(Text *text, char byte)
{
    text_add_bytes(text, &byte, 1);
}

void text_addf(Text *text, const char *format, ...)
{
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add(text, arena_vprintf(&scratch, format, arguments));
    va_end(arguments);
    arena_release(&scratch);
}

const char *text_string(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

void strings_addf(Arena *arena, Strings *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    LIST_PUSH(arena, list, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

const char *strings_join(Arena *arena, Strings list, const char *separator)
{
    Text joined = {.arena = arena};
    for (size_t i = 0; i < list.count; i++) {
        text_add(&joined, i ? separator : "");
        text_add(&joined, list.items[i]);
    }
    return text_string(&joined);
}

Strings strings_split(Arena *arena, const char *text, char separator)
{
    Strings pieces = {0};
    while (*text) {
        const char *end = text + strcspn(text, (char[]){separator, '\0'});
        const char *piece = text_trim(arena, arena_strndup(arena, text, (size_t)(end - text)));
        if (*piece) {
            LIST_PUSH(arena, &pieces, piece);
        }
        text = *end ? end + 1 : end;
    }
    return pieces;
}

static bool contain(Strings list, const char *wanted, bool (*equal)(const char *, const char *))
{
    for (size_t i = 0; i < list.count; i++) {
        if (equal(list.items[i], wanted)) {
            return true;
        }
    }
    return false;
}

bool strings_equal(Strings a, Strings b)
{
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = text_equal(a.items[i], b.items[i]);
    }
    return equal;
}

bool strings_contain(Strings list, const char *wanted)
{
    return contain(list, wanted, text_equal);
}

bool strings_contain_folded(Strings list, const char *wanted)
{
    return contain(list, wanted, text_equal_folded);
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(Strings list)
{
    if (list.count) {
        qsort(list.items, list.count, sizeof(*list.items), by_bytes);
    }
}

static size_t edit_distance(const char *a, const char *b)
{
    Arena scratch = {0};
    size_t width = strlen(b);
    size_t *row = ARENA_ARRAY(&scratch, size_t, width + 1);
    for (size_t j = 0; j <= width; j++) {
        row[j] = j;
    }
    for (size_t i = 0; a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            size_t shifted = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replaced < shifted ? replaced : shifted;
        }
    }
    size_t distance = row[width];
    arena_release(&scratch);
    return distance;
}

const char *strings_nearest(Strings candidates, const char *word)
{
    const char *nearest = NULL;
    size_t limit = strlen(word) / 3 + 2;
    for (size_t i = 0; i < candidates.count; i++) {
        size_t distance = edit_distance(word, candidates.items[i]);
        if (distance < limit) {
            limit = distance;
            nearest = candidates.items[i];
        }
    }
    return nearest;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_equal_folded(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

static char *map_bytes(Arena *arena, const char *text, int (*map)(int))
{
    char *copy = arena_strndup(arena, text, strlen(text));
    for (char *at = copy; *at; at++) {
        *at = (char)map((unsigned char)*at);
    }
    return copy;
}

char *text_lower(Arena *arena, const char *text)
{
    return map_bytes(arena, text, tolower);
}

char *text_upper(Arena *arena, const char *text)
{
    return map_bytes(arena, text, toupper);
}

char *text_trim(Arena *arena, const char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1])) {
        length--;
    }
    return arena_strndup(arena, text, length);
}

const char *text_replace(Arena *arena, const char *text, const char *old, const char *replacement)
{
    Text result = {.arena = arena};
    for (const char *hit; *old && (hit = strstr(text, old)); text = hit + strlen(old)) {
        text_add_bytes(&result, text, (size_t)(hit - text));
        text_add(&result, replacement);
    }
    text_add(&result, text);
    return text_string(&result);
}

const char *text_shell_word(Arena *arena, const char *text)
{
    bool plain = *text && *text != '='; /* zsh expands =name */
    for (const char *at = text; *at; at++) {
        plain = plain && (unsigned char)*at < 0x80 && (isalnum((unsigned char)*at) || strchr("_-+=.,:/@%", *at));
    }
    return plain ? text : arena_printf(arena, "'%s'", text_replace(arena, text, "'", "'\\''"));
}

bool text_to_integer(const char *text, int64_t *out)
{
    char *end = NULL;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return end != text && !*end && errno == 0;
}

bool text_to_real(const char *text, double *out)
{
    char *end = NULL;
    *out = strtod(text, &end);
    return end != text && !*end;
}

static const char BYTE_PREFIXES[] = "kMGTPE";

bool text_to_bytes(const char *text, int64_t *out)
{
    char *unit = NULL;
    double bytes = strtod(text, &unit);
    bool is_decimal = unit > text && strspn(text, "0123456789.eE+") >= (size_t)(unit - text);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strcasestr(BYTE_PREFIXES, (char[]){*unit, '\0'}) : NULL;
    unit += prefix != NULL;
    bool binary = prefix && text_equal_folded(unit, "iB");
    for (const char *step = BYTE_PREFIXES; prefix && step <= prefix; step++) {
        bytes *= binary ? 1024 : 1000;
    }
    bool ok = is_decimal && (binary || !*unit || text_equal_folded(unit, "B")) && bytes < 0x1p63;
    *out = ok ? (int64_t)bytes : 0;
    return ok;
}

const char *text_bytes(Arena *arena, int64_t bytes)
{
    double scaled = (double)bytes;
    const char *prefix = BYTE_PREFIXES;
    for (; (scaled /= 1000) >= 999.5; prefix++) {
    }
    return bytes < 1000 ? text_count(arena, bytes, "byte") : arena_printf(arena, "%.3g %cB", scaled, *prefix);
}

const char *text_number(Arena *arena, int64_t number)
{
    const char *digits = arena_printf(arena, "%" PRId64, number);
    Text grouped = {.arena = arena};
    for (size_t left = strlen(digits); left; left--, digits++) {
        text_add_char(&grouped, *digits);
        if (*digits != '-' && left > 1 && left % 3 == 1) {
            text_add_char(&grouped, ',');
        }
    }
    return text_string(&grouped);
}

const char *text_count(Arena *arena, int64_t count, const char *noun)
{
    const char *plural = text_ends_with(noun, "ch") ? "es" : "s";
    return arena_printf(arena, "%s %s%s", text_number(arena, count), noun, count == 1 ? "" : plural);
}

const char *text_random(Arena *arena, size_t digits)
{
    unsigned char *bytes = arena_alloc(arena, digits + 1);
    if (RAND_bytes(bytes, (int)digits) != 1) {
        abort();
    }
    for (size_t i = 0; i < digits; i++) {
        bytes[i] = (unsigned char)"0123456789abcdef"[bytes[i] % 16];
    }
    return (const char *)bytes;
}

int text_line_at(const char *text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    }
    return line;
}

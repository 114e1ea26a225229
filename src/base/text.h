/* Strings: a builder, lists, and small questions. Case is folded for ASCII alone, whatever the locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"

/* Start one with `Text text = {.arena = arena};`. */
typedef struct {
    Arena *arena;
    char *bytes;
    size_t length;
    size_t capacity;
} Text;

void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const char *bytes, size_t length);
void text_add_char(Text *text, char byte);
PRINTF_LIKE(2, 3) void text_addf(Text *text, const char *format, ...);
/* Valid until the next addition. */
NEVER_NULL const char *text_string(const Text *text);

typedef LIST(const char *) Strings;

/* Appends a formatted string. */
PRINTF_LIKE(3, 4) void strings_addf(Arena *arena, Strings *list, const char *format, ...);
NEVER_NULL const char *strings_join(Arena *arena, Strings list, const char *separator);
/* Trims each piece and drops the empty ones. */
Strings strings_split(Arena *arena, const char *text, char separator);
bool strings_equal(Strings a, Strings b);
bool strings_contain(Strings list, const char *wanted);
bool strings_contain_folded(Strings list, const char *wanted);
void strings_sort(Strings list);
/* The candidate that `word` is probably a slip for, or NULL. */
const char *strings_nearest(Strings candidates, const char *word);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_equal_folded(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
NEVER_NULL char *text_lower(Arena *arena, const char *text);
NEVER_NULL char *text_upper(Arena *arena, const char *text);
NEVER_NULL char *text_trim(Arena *arena, const char *text);
NEVER_NULL const char *text_replace(Arena *arena, const char *text, const char *old, const char *replacement);
/* `text` as one word for a POSIX shell, in quotes only where it needs them. For every name in a suggested command. */
NEVER_NULL const char *text_shell_word(Arena *arena, const char *text);
/* The line of the byte at `offset`, counted from 1. */
int text_line_at(const char *text, size_t offset);
/* Whether all of `text` is one number. */
MUST_CHECK bool text_to_integer(const char *text, int64_t *out);
MUST_CHECK bool text_to_real(const char *text, double *out);
/* The same for a size: 1500, 20MB, 1.5 TB or 4GiB, in any letter case. */
MUST_CHECK bool text_to_bytes(const char *text, int64_t *out);
/* "1.5 TB" */
NEVER_NULL const char *text_bytes(Arena *arena, int64_t bytes);
/* "1,503" */
NEVER_NULL const char *text_number(Arena *arena, int64_t number);
/* "1 row", "1,503 rows", "2 batches" */
NEVER_NULL const char *text_count(Arena *arena, int64_t count, const char *noun);
/* `digits` unpredictable hexadecimal digits, at most 64. */
NEVER_NULL const char *text_random(Arena *arena, size_t digits);

#endif

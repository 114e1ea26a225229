#include "dbt/project/dotenv.h"

#include <string.h>

#define BLANKS " \t\f\v"
#define LINE_ENDS "\r\n"

typedef struct {
    Arena *arena;
    const char *at;
} Scanner;

static size_t skip(Scanner *scanner, const char *bytes)
{
    size_t length = strspn(scanner->at, bytes);
    scanner->at += length;
    return length;
}

static const char *take_until(Scanner *scanner, const char *ends)
{
    const char *start = scanner->at;
    scanner->at += strcspn(start, ends);
    return arena_strndup(scanner->arena, start, (size_t)(scanner->at - start));
}

/* NULL where the quote is not closed. An escape that is not known keeps its backslash. */
static const char *read_quoted(Scanner *scanner)
{
    static const char MEANINGS[] = "\\'\"\a\b\f\n\r\t\v";
    char quote = *scanner->at;
    const char *escapes = quote == '"' ? "\\'\"abfnrtv" : "\\'";
    Text value = {.arena = scanner->arena};
    for (const char *at = scanner->at + 1; *at; at++) {
        if (*at == quote) {
            scanner->at = at + 1;
            return text_string(&value);
        }
        const char *escape = *at == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        text_add_bytes(&value, escape ? &MEANINGS[escape - escapes] : at, 1);
        at += escape != NULL;
    }
    return NULL;
}

/* A # starts a comment only after a blank. */
static const char *read_bare(Scanner *scanner)
{
    const char *start = scanner->at;
    while (*scanner->at && !strchr(LINE_ENDS, *scanner->at) &&
           !(*scanner->at == '#' && strchr(BLANKS, scanner->at[-1]))) {
        scanner->at++;
    }
    return text_trim(scanner->arena, arena_strndup(scanner->arena, start, (size_t)(scanner->at - start)));
}

/* Stops at the end of the line, or where it is at fault. *name is NULL for a comment. */
static bool read_binding(Scanner *scanner, const char **name, const char **value)
{
    if (text_starts_with(scanner->at, "export ") || text_starts_with(scanner->at, "export\t")) {
        scanner->at += strlen("export");
        skip(scanner, BLANKS);
    }
    if (*scanner->at != '#') {
        *name = *scanner->at == '\'' ? read_quoted(scanner) : take_until(scanner, "=#" BLANKS LINE_ENDS);
        if (!*name || !**name) {
            return false;
        }
    }
    skip(scanner, BLANKS);
    if (*scanner->at == '=') {
        scanner->at++;
        skip(scanner, BLANKS);
        *value = *scanner->at == '\'' || *scanner->at == '"' ? read_quoted(scanner) : read_bare(scanner);
        if (!*value) {
            return false;
        }
    }
    skip(scanner, BLANKS);
    if (*scanner->at == '#') {
        take_until(scanner, LINE_ENDS);
    }
    return !*scanner->at || strchr(LINE_ENDS, *scanner->at);
}

static const char *expand(Arena *arena, const char *text, const json_t *above, const char *(*outer)(const char *))
{
    Text filled = {.arena = arena};
    for (const char *start, *close; (start = strstr(text, "${")) && (close = strchr(start, '}'));) {
        const char *end = start + strcspn(start, ":}");
        if (end != close && end[1] != '-') {
            text_add_bytes(&filled, text, (size_t)(end - text));
            text = end;
            continue;
        }
        const char *name = arena_strndup(arena, start + 2, (size_t)(end - start) - 2);
        const char *value = outer(name) ? outer(name) : json_text(above, name);
        text_add_bytes(&filled, text, (size_t)(start - text));
        if (value) {
            text_add(&filled, value);
        } else if (end != close && !json_object_get(above, name)) {
            text_add_bytes(&filled, end + 2, (size_t)(close - end) - 2);
        }
        text = close + 1;
    }
    text_add(&filled, text);
    return text_string(&filled);
}

Dotenv dotenv_parse(Arena *arena, const char *text, const char *(*outer)(const char *name))
{
    Dotenv dotenv = {.values = json_adopt(arena, json_object())};
    Scanner scanner = {arena, text};
    for (skip(&scanner, BLANKS LINE_ENDS); *scanner.at; skip(&scanner, BLANKS LINE_ENDS)) {
        size_t start = (size_t)(scanner.at - text);
        const char *name = NULL;
        const char *value = NULL;
        if (!read_binding(&scanner, &name, &value)) {
            strings_addf(arena, &dotenv.bad_lines, "%d", text_line_at(text, start));
            take_until(&scanner, LINE_ENDS);
        } else if (name) {
            json_object_set_new_nocheck(dotenv.values, name,
                                        value ? json_string_nocheck(expand(arena, value, dotenv.values, outer))
                                              : json_null());
        }
    }
    return dotenv;
}

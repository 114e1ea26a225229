#include "checks/convert/diff.h"

#include <string.h>

enum {
    CONTEXT_LINES = 3,
    SEARCH_LIMIT = 2000 /* lines of one change; a longer one is shown as replacing the rest of the file */
};

typedef struct {
    char mark;
    const char *text; /* with its line end, if it has one */
} DiffLine;
typedef LIST(DiffLine) DiffLines;

static Strings split_lines(Arena *arena, const char *text)
{
    Strings lines = {0};
    while (text && *text) {
        size_t length = strcspn(text, "\n");
        length += text[length] == '\n';
        LIST_PUSH(arena, &lines, arena_strndup(arena, text, length));
        text += length;
    }
    return lines;
}

/* The fewest lines to skip on both sides before they agree again. A conversion's edits are few and small. */
static void find_agreement(Strings before, Strings after, size_t *old, size_t *new)
{
    for (size_t distance = 1; distance < SEARCH_LIMIT; distance++) {
        for (size_t removed = 0; removed <= distance; removed++) {
            size_t i = *old + removed;
            size_t k = *new + distance - removed;
            if (i < before.count && k < after.count && text_equal(before.items[i], after.items[k])) {
                *old = i;
                *new = k;
                return;
            }
        }
    }
    *old = before.count;
    *new = after.count;
}

static DiffLines align_lines(Arena *arena, Strings before, Strings after)
{
    DiffLines lines = {0};
    for (size_t old = 0, new = 0; old < before.count || new < after.count;) {
        if (old < before.count && new < after.count && text_equal(before.items[old], after.items[new])) {
            LIST_PUSH(arena, &lines, (DiffLine){' ', before.items[old]});
            old++;
            new ++;
            continue;
        }
        size_t old_end = old;
        size_t new_end = new;
        find_agreement(before, after, &old_end, &new_end);
        for (; old < old_end; old++) {
            LIST_PUSH(arena, &lines, (DiffLine){'-', before.items[old]});
        }
        for (; new < new_end; new ++) {
            LIST_PUSH(arena, &lines, (DiffLine){'+', after.items[new]});
        }
    }
    return lines;
}

static void add_range(Text *text, DiffLines lines, size_t start, size_t end, char mark)
{
    size_t earlier = 0;
    size_t count = 0;
    for (size_t i = 0; i < end; i++) {
        bool counts = lines.items[i].mark == ' ' || lines.items[i].mark == mark;
        earlier += counts && i < start;
        count += counts && i >= start;
    }
    text_addf(text, " %c%zu,%zu", mark, earlier + (count > 0), count);
}

static void add_hunk(Text *text, DiffLines lines, size_t start, size_t end)
{
    text_add(text, "@@");
    add_range(text, lines, start, end, '-');
    add_range(text, lines, start, end, '+');
    text_add(text, " @@\n");
    for (size_t i = start; i < end; i++) {
        const char *line = lines.items[i].text;
        text_addf(text, "%c%s%s", lines.items[i].mark, line,
                  text_ends_with(line, "\n") ? "" : "\n\\ No newline at end of file\n");
    }
}

const char *diff_unified(Arena *arena, const char *path, const char *before, const char *after)
{
    DiffLines lines = align_lines(arena, split_lines(arena, before), split_lines(arena, after));
    Text text = {.arena = arena};
    text_addf(&text, "--- %s%s\n+++ b/%s\n", before ? "a/" : "/dev/null", before ? path : "", path);
    for (size_t first = 0; first < lines.count; first++) {
        if (lines.items[first].mark == ' ') {
            continue;
        }
        size_t last = first;
        for (size_t i = first; i < lines.count && i <= last + CONTEXT_LINES + CONTEXT_LINES + 1; i++) {
            last = lines.items[i].mark == ' ' ? last : i;
        }
        size_t end = last + 1 + CONTEXT_LINES;
        add_hunk(&text, lines, first > CONTEXT_LINES ? first - CONTEXT_LINES : 0,
                 end < lines.count ? end : lines.count);
        first = last;
    }
    return text_string(&text);
}

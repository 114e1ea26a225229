#include "base/file.h"
#include "tests/support/support.h"

#include <ctype.h>

/* The lines outside code blocks. */
static Strings prose_of(const char *page)
{
    Arena *arena = test_arena();
    const char *text = "";
    Error err;
    assert_ok(file_read(arena, page, &text, &err));
    Strings lines = strings_split(arena, text, '\n');
    Strings prose = {0};
    bool in_code = false;
    for (size_t i = 0; i < lines.count; i++) {
        in_code ^= text_starts_with(lines.items[i], "```");
        if (!in_code) {
            LIST_PUSH(arena, &prose, lines.items[i]);
        }
    }
    return prose;
}

/* As GitHub makes it. */
static const char *anchor_of(const char *heading)
{
    Text anchor = {.arena = test_arena()};
    for (const char *at = heading + strspn(heading, "# "); *at; at++) {
        if (isalnum((unsigned char)*at) || strchr(" -_", *at)) {
            text_add_bytes(&anchor, *at == ' ' ? "-" : at, 1);
        }
    }
    return text_lower(anchor.arena, text_string(&anchor));
}

static bool has_anchor(const char *page, const char *anchor)
{
    Strings lines = prose_of(page);
    for (size_t i = 0; i < lines.count; i++) {
        if (lines.items[i][0] == '#' && text_equal(anchor_of(lines.items[i]), anchor)) {
            return true;
        }
    }
    return false;
}

/* Returns the files that the page links to. */
static Strings expect_links_resolve(const char *folder, const char *name)
{
    Arena *arena = test_arena();
    const char *page = file_join(arena, folder, name);
    const char *text = strings_join(arena, prose_of(page), "\n");
    Strings files = {0};
    for (const char *link = text; (link = strstr(link, "]("));) {
        link += strlen("](");
        const char *target = arena_printf(arena, "%.*s", (int)strcspn(link, ")"), link);
        if (strstr(target, "://")) {
            continue;
        }
        int length = (int)strcspn(target, "#");
        const char *file = length ? file_join(arena, folder, arena_printf(arena, "%.*s", length, target)) : page;
        cr_expect(file_exists(file) && (!target[length] || has_anchor(file, target + length + 1)),
                  "%s links to %s, which does not exist", page, target);
        LIST_PUSH(arena, &files, file);
    }
    return files;
}

Test(docs, every_link_resolves_and_the_readme_lists_every_page)
{
    Arena *arena = test_arena();
    Strings listed = expect_links_resolve(".", "README.md");
    Strings pages = file_list(arena, "docs");
    cr_assert(pages.count);
    for (size_t i = 0; i < pages.count; i++) {
        if (text_ends_with(pages.items[i], ".md")) {
            expect_links_resolve("docs", pages.items[i]);
            cr_expect(strings_contain(listed, file_join(arena, "docs", pages.items[i])), "README.md does not list %s",
                      pages.items[i]);
        }
    }
}

#include "checks/volume/group.h"

#include "base/secret.h"

#include <string.h>

/* In quotes where it could be taken for NULL, for nothing, or for several values. */
static const char *spelled(Arena *arena, const char *value)
{
    if (!value) {
        return "NULL";
    }
    bool plain = *value && !text_equal(value, "NULL") && !strpbrk(value, ",'");
    return plain ? value : arena_printf(arena, "'%s'", text_replace(arena, value, "'", "''"));
}

static const char *without_secrets(Arena *arena, const char *value, size_t *masked)
{
    if (!value) {
        return NULL;
    }
    const char *shown = arena_strdup(arena, secret_scrub(arena, value));
    return text_equal(shown, value) || ++*masked == 1 ? shown : arena_printf(arena, "%s (%zu)", shown, *masked);
}

Group group_of(Arena *arena, Strings columns, Strings values, size_t *masked)
{
    if (!columns.count) {
        return (Group){0};
    }
    Strings keys = {0};
    Strings phrases = {0};
    const char *value = NULL;
    for (size_t i = 0; i < columns.count; i++) {
        value = without_secrets(arena, values.items[i], masked);
        LIST_PUSH(arena, &keys, spelled(arena, value));
        /* A single column's phrase is part of the ids that baselines hold, so it has no quotes that it can do without.
         */
        bool bare = columns.count == 1 && value && !text_equal(value, "NULL");
        strings_addf(arena, &phrases, "%s %s", columns.items[i], bare ? value : keys.items[i]);
    }
    const char *key = strings_join(arena, keys, ", ");
    return (Group){key, columns.count == 1 ? value : key, strings_join(arena, phrases, ", ")};
}

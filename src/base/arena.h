/* Memory grouped by lifetime. Exhausted memory is fatal, so no caller tests for NULL. One thread uses an arena. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ready to use when zeroed. */
typedef struct Arena {
    struct ArenaBlock *blocks;
    struct ArenaCleanup *cleanups;
    size_t size; /* bytes taken from the system */
} Arena;

/* Zeroed, and aligned for any type. */
NEVER_NULL void *arena_alloc(Arena *arena, size_t size);
#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

NEVER_NULL char *arena_strndup(Arena *arena, const char *text, size_t length);
/* NULL stays NULL. */
char *arena_strdup(Arena *arena, const char *text);
NEVER_NULL PRINTF_LIKE(2, 3) char *arena_printf(Arena *arena, const char *format, ...);
NEVER_NULL PRINTF_LIKE(2, 0) char *arena_vprintf(Arena *arena, const char *format, va_list arguments);

/* Ties a library's object to the arena. Cleanups run at release, newest first. */
void arena_defer(Arena *arena, void (*cleanup)(void *), void *object);
/* Frees everything and leaves the arena ready to use again. */
void arena_release(Arena *arena);

/* A growing array, empty when zeroed. A push may move the items. */
#define LIST(Type)                                  \
    struct {                                        \
        Type *items; /* NOLINT(bugprone-macro-*) */ \
        size_t count;                               \
        size_t capacity;                            \
    }

/* The value must not push to the same list. */
#define LIST_PUSH(arena, list, ...)                                                                                 \
    do {                                                                                                            \
        (list)->items = arena_grow(arena, (list)->items, (list)->count, &(list)->capacity, sizeof(*(list)->items)); \
        (list)->items[(list)->count] = (__VA_ARGS__);                                                               \
        (list)->count++;                                                                                            \
    } while (0)

/* Room for one more item; for LIST_PUSH. */
NEVER_NULL void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

#endif

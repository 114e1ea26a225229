#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

enum {
    FIRST_BLOCK = 4096,
    LARGEST_BLOCK = 256 * 1024,
    EXIT_COULD_NOT_CHECK = 2
};

typedef struct ArenaBlock {
    struct ArenaBlock *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char bytes[];
} ArenaBlock;

typedef struct ArenaCleanup {
    struct ArenaCleanup *next;
    void (*run)(void *);
    void *object;
} ArenaCleanup;

static _Noreturn void out_of_memory(void)
{
    fputs("batchproof: out of memory\n", stderr);
    _Exit(EXIT_COULD_NOT_CHECK);
}

static ArenaBlock *add_block(Arena *arena, size_t needed)
{
    size_t size = arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK;
    size = size > LARGEST_BLOCK ? LARGEST_BLOCK : size;
    size = size < needed ? needed : size;
    ArenaBlock *block = malloc(sizeof(ArenaBlock) + size);
    if (!block) {
        out_of_memory();
    }
    *block = (ArenaBlock){.next = arena->blocks, .size = size};
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
    arena->blocks = block;
    arena->size += size;
    return block;
}

void *arena_alloc(Arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2) {
        out_of_memory();
    }
    /* At least one spare byte follows, so that AddressSanitizer sees an overrun. */
    size_t padded = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    ArenaBlock *block = arena->blocks;
    if (!block || block->size - block->used < padded) {
        block = add_block(arena, padded);
    }
    char *memory = block->bytes + block->used;
    block->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memset(memory, 0, size);
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0) {
        out_of_memory();
    }
    char *copy = arena_strndup(arena, text, (size_t)length);
    free(text);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_defer(Arena *arena, void (*cleanup)(void *), void *object)
{
    ArenaCleanup *entry = ARENA_NEW(arena, ArenaCleanup);
    *entry = (ArenaCleanup){.next = arena->cleanups, .run = cleanup, .object = object};
    arena->cleanups = entry;
}

void arena_release(Arena *arena)
{
    while (arena->cleanups) {
        ArenaCleanup *entry = arena->cleanups;
        arena->cleanups = entry->next;
        entry->run(entry->object);
    }
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->size = 0;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count < *capacity) {
        return items;
    }
    *capacity = count < 4 ? 4 : count * 2;
    void *larger = arena_alloc(arena, *capacity * item_size);
    return items ? memcpy(larger, items, count * item_size) : larger;
}

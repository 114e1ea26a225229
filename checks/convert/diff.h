/* The difference between two texts, for people and for `git apply`. */
#ifndef CHECKS_CONVERT_DIFF_H
#define CHECKS_CONVERT_DIFF_H

#include "base/text.h"

/* A unified diff with three lines of context. `before` is NULL for a new file. */
const char *diff_unified(Arena *arena, const char *path, const char *before, const char *after);

#endif

/* Lets a shared library load without another one that it refers to and will not use. */
#ifndef ADAPTERS_DRIVERS_STAND_IN_H
#define ADAPTERS_DRIVERS_STAND_IN_H

#include "base/arena.h"

/* Defines in this process, as zeroed data, each symbol that the library at `path` imports and whose name starts with
 * `prefix` after any underscores. Does nothing where that is no ELF file, so loading it then fails as it did before. */
void stand_in_load(Arena *arena, const char *path, const char *prefix);

#endif

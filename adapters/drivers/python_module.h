/* Loads a Python extension module as a plain C library. Python is never started, so only its C functions may be called.
 */
#ifndef ADAPTERS_DRIVERS_PYTHON_MODULE_H
#define ADAPTERS_DRIVERS_PYTHON_MODULE_H

#include "base/arena.h"

/* As dlopen with RTLD_NOW and RTLD_LOCAL: on NULL, dlerror() says why. A module leaves Python's own symbols to the
 * process. They come from the libpython of `environment`, which may be NULL, or else on Linux from a stand-in. */
void *python_module_open(Arena *arena, const char *environment, const char *path);

#endif

#include "adapters/drivers/python_module.h"

#include "adapters/drivers/stand_in.h"
#include "base/file.h"

#include <dlfcn.h>
#include <string.h>

#ifdef __APPLE__
#define LIBPYTHON_ENDING ".dylib"
#else
#define LIBPYTHON_ENDING ".so.1.0"
#endif

/* The environment's python3 leads to BASE/bin/python3.12, whose library is BASE/lib/libpython3.12. */
static bool load_libpython(Arena *arena, const char *environment)
{
    const char *python = environment ? file_absolute(arena, file_join(arena, environment, "bin/python3")) : NULL;
    if (!python) {
        return false;
    }
    const char *name = strrchr(python, '/') + 1;
    const char *library = arena_printf(arena, "%.*s../lib/lib%s" LIBPYTHON_ENDING, (int)(name - python), python, name);
    return dlopen(library, RTLD_NOW | RTLD_GLOBAL) != NULL;
}

void *python_module_open(Arena *arena, const char *environment, const char *path)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module && load_libpython(arena, environment)) {
        module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    if (!module) { /* Debian's Python, for one, is a single executable. */
        stand_in_load(arena, path, "Py");
        module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return module;
}

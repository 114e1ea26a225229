/* Finds what pip installed, without starting Python. An environment is a folder that holds bin/ and lib/. */
#ifndef ADAPTERS_DRIVERS_PYTHON_PACKAGES_H
#define ADAPTERS_DRIVERS_PYTHON_PACKAGES_H

#include "base/text.h"

/* The environment of the first `dbt` on PATH, or NULL. Links are followed, as pipx and `uv tool` make them. */
const char *python_environment_of_dbt(Arena *arena);
/* In order, and each once: the one that holds this program, VIRTUAL_ENV, CONDA_PREFIX, and dbt's. */
Strings python_environments(Arena *arena);
/* The files that match a glob below the environment's site-packages. */
Strings python_environment_files(Arena *arena, const char *environment, const char *pattern);
/* The first such file in any of python_environments(), or NULL. */
const char *python_package_file(Arena *arena, const char *pattern);

#endif

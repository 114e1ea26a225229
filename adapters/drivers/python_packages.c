#include "adapters/drivers/python_packages.h"

#include "base/file.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Also lib64, Debian's dist-packages, and the lib/python of `pip install --user` on macOS. */
#define PACKAGE_FOLDERS "lib*/python*/*-packages"

/* ENVIRONMENT/bin/program */
static const char *environment_of(Arena *arena, const char *program)
{
    const char *slash = program ? strrchr(program, '/') : NULL;
    return slash ? file_absolute(arena, arena_printf(arena, "%.*s/..", (int)(slash - program), program)) : NULL;
}

static const char *environment_in(Arena *arena, const char *variable)
{
    const char *path = getenv(variable);
    return path ? file_absolute(arena, path) : NULL;
}

const char *python_environment_of_dbt(Arena *arena)
{
    const char *path = getenv("PATH");
    Strings folders = strings_split(arena, path ? path : "", ':');
    for (size_t i = 0; i < folders.count; i++) {
        const char *dbt = file_join(arena, folders.items[i], "dbt");
        if (access(dbt, X_OK) == 0 && !file_is_directory(dbt)) {
            return environment_of(arena, file_absolute(arena, dbt));
        }
    }
    return NULL;
}

Strings python_environments(Arena *arena)
{
    const char *candidates[] = {
        environment_of(arena, file_of_program(arena)),
        environment_in(arena, "VIRTUAL_ENV"),
        environment_in(arena, "CONDA_PREFIX"),
        python_environment_of_dbt(arena),
    };
    Strings environments = {0};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] && !strings_contain(environments, candidates[i])) {
            LIST_PUSH(arena, &environments, candidates[i]);
        }
    }
    return environments;
}

Strings python_environment_files(Arena *arena, const char *environment, const char *pattern)
{
    Text whole = {.arena = arena};
    for (const char *at = environment; *at; at++) {
        text_addf(&whole, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
    }
    text_addf(&whole, "/" PACKAGE_FOLDERS "/%s", pattern);

    Strings files = {0};
    glob_t matches = {0};
    if (glob(text_string(&whole), 0, NULL, &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            const char *file = file_absolute(arena, matches.gl_pathv[i]); /* lib64 is often a link to lib */
            if (file && !strings_contain(files, file)) {
                LIST_PUSH(arena, &files, file);
            }
        }
    }
    globfree(&matches);
    return files;
}

const char *python_package_file(Arena *arena, const char *pattern)
{
    Strings environments = python_environments(arena);
    for (size_t i = 0; i < environments.count; i++) {
        Strings files = python_environment_files(arena, environments.items[i], pattern);
        if (files.count > 0) {
            return files.items[0];
        }
    }
    return NULL;
}

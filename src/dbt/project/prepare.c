/* What dbt settles before it reads its flags: which dbt it is, and its environment. */
#include "base/file.h"
#include "dbt/environment.h"
#include "dbt/project/loader.h"

static bool choose_version(Arena *arena, const char *flag, ProjectOptions *options, Strings *notes, Error *err)
{
    DbtVersion *version = &options->version;
    if (flag) {
        if (version_parse(arena, flag, version) && (version_is_2(*version) || version->minor >= 9)) {
            return true;
        }
        error_set(err, ERROR_INPUT, "--dbt-version %s is not a version of dbt that has microbatch", flag);
        return error_hint(err, "Give 1.9 or later, as in --dbt-version 1.12 or --dbt-version 2.");
    }
    const char *given = options->manifest ? options->manifest : options->state;
    const char *path = given ? manifest_path(arena, given) : NULL;
    DbtVersion written = path ? version_of_manifest(arena, path) : (DbtVersion){0};
    if (version_is_2(written)) {
        strings_addf(arena, notes,
                     "dbt %s wrote %s, so batches follow dbt 2. If dbt 1 runs the project, pass --dbt-version 1.",
                     written.text, path);
    }
    /* Production may be on an older dbt than the change. */
    *version = options->manifest || version_is_2(written) ? written : (DbtVersion){0};
    return true;
}

const char *note_of_new_file(Arena *arena, DbtVersion version, const char *path)
{
    if (!version_has_1_12_files(version)) {
        return arena_printf(arena, "%s was not read, since dbt %s ignores it.", path, version.text);
    }
    return version.text
               ? arena_printf(arena, "Read %s, as dbt does.", path)
               : arena_printf(arena,
                              "Read %s, as dbt 1.12 does. For an older dbt, which ignores it, pass --dbt-version 1.11.",
                              path);
}

bool project_prepare(Arena *arena, const char *dbt_version, ProjectOptions *options, Strings *notes, Error *err)
{
    if (!choose_version(arena, dbt_version, options, notes, err)) {
        return false;
    }
    const char *path = NULL;
    if (!version_has_1_12_files(options->version)) {
        path = environment_find_file(arena, ".", NULL);
    } else if (!environment_load(arena, version_is_2(options->version), &path, notes, err)) {
        return false;
    }
    const char *directory = project_find_directory(arena, options);
    const char *own = directory ? environment_find_file(arena, directory, directory) : NULL;
    if (path) {
        LIST_PUSH(arena, notes, note_of_new_file(arena, options->version, path));
    }
    if (own && version_has_1_12_files(options->version) &&
        !text_equal(file_absolute(arena, own), path ? file_absolute(arena, path) : NULL)) {
        strings_addf(arena, notes, "%s was not read: like dbt, batchproof looks for .env from the working directory.",
                     own);
    }
    return true;
}

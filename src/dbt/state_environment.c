#include "dbt/state_environment.h"

#include "base/file.h"
#include "dbt/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum {
    FILE_LOCAL, /* ignored, untracked, or in no repository */
    FILE_TRACKED,
    FILE_UNKNOWN, /* in a repository, of which git tells nothing */
} Tracking;

/* Of an absolute path, which need not exist. The root is its own parent. */
static const char *parent_of(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == path ? "/" : arena_strndup(arena, path, (size_t)(slash - path));
}

static bool is_in_repository(Arena *arena, const char *directory)
{
    return file_exists(file_join(arena, directory, ".git")) ||
           (!text_equal(directory, "/") && is_in_repository(arena, parent_of(arena, directory)));
}

/* git gets the shell's variables alone, since the file may come from a pull request. */
static Tracking tracking_of(Arena *arena, const char *directory)
{
    if (!is_in_repository(arena, directory)) {
        return FILE_LOCAL;
    }
    const char *const words[] = {"git",  "-C", directory, "-c", "core.fsmonitor=", "ls-files", "--error-unmatch",
                                 ".env", NULL};
    Strings variables = environment_of_shell(arena);
    LIST_PUSH(arena, &variables, NULL);
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    pid_t git = 0;
    int status = 0;
    bool ran = posix_spawnp(&git, words[0], &quiet, NULL, (char *const *)words, (char *const *)variables.items) == 0;
    posix_spawn_file_actions_destroy(&quiet);
    while (ran && waitpid(git, &status, 0) < 0) {
        ran = errno == EINTR;
    }
    if (!ran || !WIFEXITED(status) || WEXITSTATUS(status) > 1) {
        return FILE_UNKNOWN;
    }
    return WEXITSTATUS(status) == 0 ? FILE_TRACKED : FILE_LOCAL;
}

/* What follows `directory` in `path`, or NULL where it does not lie there. */
static const char *path_within(const char *directory, const char *path)
{
    size_t length = text_equal(directory, "/") ? 0 : strlen(directory);
    if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/')) {
        return NULL;
    }
    return path[length] ? path + length + 1 : "";
}

/* The folder that lies to `checkout` as `here` lies to `project`. */
static const char *counterpart_of(Arena *arena, const char *here, const char *project, const char *checkout)
{
    while (!path_within(project, here)) {
        project = parent_of(arena, project);
        checkout = parent_of(arena, checkout);
    }
    const char *rest = path_within(project, here);
    return *rest ? file_join(arena, checkout, rest) : checkout;
}

static const char *note_of_withholding(Arena *arena, const char *path, Tracking tracking)
{
    return arena_printf(arena, "--state has no .env, and was read without %s, since %s.", path,
                        tracking == FILE_TRACKED ? "git tracks that file"
                                                 : "git could not tell whether that file is part of the change");
}

/* Goes up both trees in step. A local file would lie in the old tree as well, and hide those above it there too. */
bool state_environment_read(Arena *arena, const char *project, const char *checkout, bool here_only,
                            const json_t **differences, const char **note, Error *err)
{
    const char *current = environment_loaded_file();
    const char *here = file_absolute(arena, ".");
    const char *new_root = file_absolute(arena, project);
    const char *old_root = file_absolute(arena, checkout);
    *differences = NULL;
    *note = NULL;
    if (!here || !new_root || !old_root) {
        return error_set(err, ERROR_INPUT, "cannot tell where --state %s lies, to look for its .env", checkout);
    }
    const char *home =
        current ? file_absolute(arena, arena_printf(arena, "%.*s.", (int)(strlen(current) - strlen(".env")), current))
                : NULL;
    Tracking tracking = home ? tracking_of(arena, home) : FILE_UNKNOWN;
    const char *there = counterpart_of(arena, here, new_root, old_root);
    for (bool last = false; !last; here = parent_of(arena, here), there = parent_of(arena, there)) {
        /* A checkout inside the current tree comes upon the current file, which is not its own. */
        const char *own = text_equal(there, home) ? NULL : environment_file_in(arena, there);
        if (own) {
            return environment_with_file(arena, own, differences, err);
        }
        if (text_equal(here, home) && (tracking == FILE_LOCAL || text_equal(there, home))) {
            *note = arena_printf(
                arena,
                "--state has no .env of its own, so it was read with %s too. A change to that file is not noticed.",
                current);
            return true;
        }
        last = here_only || (text_equal(here, "/") && text_equal(there, "/"));
    }
    *note = current ? note_of_withholding(arena, current, tracking) : NULL;
    return !current || environment_with_file(arena, NULL, differences, err);
}

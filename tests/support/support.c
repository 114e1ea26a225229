#include "tests/support/support.h"

#include "base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static Arena memory;

static void release_memory(void)
{
    arena_release(&memory);
}

Arena *test_arena(void)
{
    static bool registered;
    if (!registered) {
        registered = atexit(release_memory) == 0;
    }
    return &memory;
}

void test_expect_holds(const char *text, const char *part, bool wanted, const char *file, int line)
{
    cr_expect(text && (strstr(text, part) != NULL) == wanted, "%s:%d: expected %s\"%s\" in:\n%s", file, line,
              wanted ? "" : "no ", part, text ? text : "(null)");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

static void remove_directory(void *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_directory(void)
{
    static char *path;
    if (!path) {
        path = mkdtemp(arena_strdup(test_arena(), "/tmp/batchproof-test.XXXXXX"));
        cr_assert_not_null(path);
        arena_defer(test_arena(), remove_directory, path);
    }
    return path;
}

const char *test_write(const char *path, const char *text)
{
    Error err;
    const char *full = file_join(test_arena(), test_directory(), path);
    assert_ok(file_make_directory(arena_strndup(test_arena(), full, (size_t)(strrchr(full, '/') - full)), &err));
    assert_ok(file_replace(full, text, &err));
    return full;
}

const char *test_read(const char *path)
{
    Error err;
    const char *text = "";
    assert_ok(file_read_raw(test_arena(), file_join(test_arena(), test_directory(), path), &text, &err));
    return text;
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *test_json(const char *text)
{
    json_error_t problem;
    json_t *value = json_loads(text, JSON_DECODE_ANY, &problem);
    cr_assert_not_null(value, "not JSON (%s):\n%s", problem.text, text);
    arena_defer(test_arena(), release_json, value);
    return value;
}

json_t *json_at(const json_t *root, const char *path)
{
    json_t *value = (json_t *)root;
    Strings steps = strings_split(test_arena(), path, '.');
    for (size_t i = 0; i < steps.count; i++) {
        value = json_is_array(value) ? json_array_get(value, strtoul(steps.items[i], NULL, 10))
                                     : json_object_get(value, steps.items[i]);
    }
    return value;
}

const char *test_binary(void)
{
    const char *path = getenv("BATCHPROOF");
    cr_assert_not_null(path, "BATCHPROOF is not set: run the tests with `make test`");
    return path;
}

Outcome test_spawn(const char *const *arguments)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, test_directory());
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, ".stdout", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, ".stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    int status = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert_eq(status, 0, "cannot run %s: %s", arguments[0], strerror(status));
    cr_assert_eq(waitpid(child, &status, 0), child);
    Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), test_read(".stdout"),
                       test_read(".stderr")};
    /* A sanitizer exits with 1, which a test could take for a finding. */
    cr_assert(!strstr(outcome.err, "Sanitizer") && !strstr(outcome.err, "runtime error:"), "%s", outcome.err);
    return outcome;
}

#include "adapters/credential.h"

#include "base/file.h"
#include "base/json.h"
#include "base/secret.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares it nowhere */

static void close_file(void *file)
{
    fclose(file);
}

/* Ready to be read from its start. */
static bool unnamed_file(Arena *arena, const char *text, FILE **out, Error *err)
{
    *out = tmpfile();
    if (*out) {
        arena_defer(arena, close_file, *out);
    }
    return (*out && fputs(text, *out) != EOF && fseek(*out, 0, SEEK_SET) == 0) ||
           error_set(err, ERROR_SYSTEM, "cannot write a temporary file: %s", strerror(errno));
}

static const char *path_of(Arena *arena, FILE *file)
{
    return arena_printf(arena, "/dev/fd/%d", fileno(file));
}

static void add_setting(Text *settings, const char *name, const char *value)
{
    Arena *arena = settings->arena;
    value = text_replace(arena, text_replace(arena, text_trim(arena, value), "\\", "\\\\"), "\"", "\\\"");
    text_addf(settings, "%s \"%s\"\n", name, text_replace(arena, value, "\n", "\\n"));
}

/* Its settings come on its input, where no other user can read them. *said is its output, or its complaint. */
static bool run_curl(Arena *arena, const char *settings, const char **said, Error *err)
{
    static const char *const WORDS[] = {"curl",     "--disable", "--silent", "--show-error", "--max-time", "60",
                                        "--config", "-",         NULL};
    FILE *input = NULL;
    FILE *output = NULL;
    if (!unnamed_file(arena, settings, &input, err) || !unnamed_file(arena, "", &output, err)) {
        return false;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDERR_FILENO);
    pid_t curl = 0;
    int failure = posix_spawnp(&curl, WORDS[0], &actions, NULL, (char *const *)WORDS, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) {
        error_set(err, ERROR_CONNECTION, "cannot run curl: %s", strerror(failure));
        return error_hint(err, "Install curl. This way of signing in needs it.");
    }
    int status = 0;
    waitpid(curl, &status, 0);
    rewind(output);
    return file_read(arena, path_of(arena, output), said, err) &&
           (status == 0 || error_set(err, ERROR_CONNECTION, "%s", text_trim(arena, *said)));
}

static bool ask_for_token(Arena *arena, const Credential *credential, const char **out, Error *err)
{
    Text settings = {.arena = arena};
    add_setting(&settings, "url", credential->endpoint);
    add_setting(&settings, "header", "Accept: application/json");
    add_setting(&settings, "data-raw", credential->form);
    if (credential->basic) {
        add_setting(&settings, "header", arena_printf(arena, "Authorization: Basic %s", credential->basic));
    }
    const char *said = NULL;
    if (!run_curl(arena, text_string(&settings), &said, err)) {
        return false;
    }
    const json_t *answer = json_adopt(arena, json_loads(said, 0, NULL));
    *out = json_text(answer, "access_token");
    if (*out) {
        secret_remember(*out);
        return true;
    }
    const char *reason = json_text(answer, "error_description");
    reason = reason ? reason : json_text(answer, "error");
    error_set(err, ERROR_CONNECTION, "%s", reason ? reason : "its answer holds none");
    return error_hint(err, "Check that `dbt debug` can sign in. A refresh token may have run out.");
}

bool credential_fill(Arena *arena, const Credential *credential, const char *url, const char **out, Error *err)
{
    const char *text = credential->text;
    FILE *file = NULL;
    if (credential->endpoint && !ask_for_token(arena, credential, &text, err)) {
        return error_wrap(err, "cannot get an access token from %s", secret_strip_url(arena, credential->endpoint));
    }
    if (text && strstr(url, CREDENTIAL_FILE) && !unnamed_file(arena, text, &file, err)) {
        return false;
    }
    *out = file   ? text_replace(arena, url, CREDENTIAL_FILE, path_of(arena, file))
           : text ? text_replace(arena, url, CREDENTIAL_TEXT, text_replace(arena, text, "}", "}}"))
                  : url;
    return true;
}

#include "cli/output.h"

#include "base/cancel.h"
#include "base/file.h"
#include "base/secret.h"
#include "cli/progress.h"
#include "reports/shown.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    WIDEST_PROSE = 120
};

typedef struct {
    OptionId option;
    const char *(*write)(Arena *arena, const Report *report);
} Format;

static const Format FORMATS[] = {
    {OPTION_JSON, report_json},       {OPTION_HTML, report_html},     {OPTION_MARKDOWN, report_markdown},
    {OPTION_JUNIT, report_junit},     {OPTION_REPAIR, report_script}, {OPTION_DIFF, report_diff},
    {OPTION_RUNBOOK, report_runbook},
};

TerminalStyle output_style(FILE *stream)
{
    if (!isatty(fileno(stream)) || text_equal(getenv("TERM"), "dumb")) {
        return (TerminalStyle){0};
    }
    const char *no_colour = getenv("NO_COLOR");
    struct winsize size = {0};
    size_t width = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
    return (TerminalStyle){.colour = !no_colour || !*no_colour, .width = width < WIDEST_PROSE ? width : WIDEST_PROSE};
}

static bool is_standard_output(const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

static bool flag_takes_standard_output(const Invocation *invocation)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (is_standard_output(option_text(&invocation->arguments, FORMATS[i].option))) {
            return true;
        }
    }
    return false;
}

/* NULL where that format is not wanted. */
static const char *destination_of(const Invocation *invocation, const Format *format)
{
    const char *path = option_text(&invocation->arguments, format->option);
    bool is_usual = format->option == OPTION_DIFF && invocation->command->prints_diff;
    return !path && is_usual && !flag_takes_standard_output(invocation) ? "-" : path;
}

static FILE *stream_for_people(const Invocation *invocation)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (is_standard_output(destination_of(invocation, &FORMATS[i]))) {
            return stderr;
        }
    }
    return stdout;
}

static void print(FILE *stream, const char *text)
{
    progress_clear();
    fputs(text, stream);
    fflush(stream);
}

static PRINTF_LIKE(3, 0) void print_raw(Arena *arena, FILE *stream, const char *format, va_list arguments)
{
    const char *text = arena_vprintf(arena, format, arguments);
    print(stream, isatty(fileno(stream)) ? shown_text(arena, text_replace(arena, text, "\r\n", "\n"))
                                         : secret_hide(arena, text));
}

void output_printf(const Invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_raw(invocation->arena, stream_for_people(invocation), format, arguments);
    va_end(arguments);
}

void output_remarkf(const Invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_raw(invocation->arena, stderr, format, arguments);
    va_end(arguments);
}

static bool in_github_actions(void)
{
    return text_equal(getenv("GITHUB_ACTIONS"), "true");
}

static void print_log(Arena *arena, FILE *stream, const char *text)
{
    print(stream, in_github_actions() ? annotations_defuse(arena, text) : text);
}

void output_annotations(const Invocation *invocation)
{
    if (in_github_actions()) {
        const char *checkout = getenv("GITHUB_WORKSPACE");
        print(stream_for_people(invocation), report_annotations(invocation->arena, &invocation->report, checkout));
    }
}

void output_summary(const Invocation *invocation)
{
    FILE *stream = stream_for_people(invocation);
    TerminalStyle style = output_style(stream);
    style.verbose = option_given(&invocation->arguments, OPTION_VERBOSE);
    print_log(invocation->arena, stream, report_terminal(invocation->arena, &invocation->report, style));
}

/* Someone who takes --json for a switch puts a model's path after it. */
static bool looks_like_input(Arena *arena, const char *path)
{
    static const char *const ENDINGS[] = {".yml", ".yaml",   ".env",     ".py",     ".csv",
                                          ".db",  ".sqlite", ".sqlite3", ".duckdb", "manifest.json"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        if (text_ends_with(text_lower(arena, path), ENDINGS[i])) {
            return file_exists(path);
        }
    }
    return path_is_sql(path) && file_exists(path);
}

static bool check_destination(Arena *arena, const char *flag, const char *path, Error *err)
{
    if (looks_like_input(arena, path)) {
        error_set(err, ERROR_INPUT, "--%s would overwrite %s, which is not a report", flag, path);
        return error_hint(err, "Give --%s the report's own file, or - for standard output.", flag);
    }
    if (file_is_directory(path)) {
        error_set(err, ERROR_INPUT, "--%s needs a file, and %s is a folder", flag, path);
        return error_hint(err, "Add a file name to the path.");
    }
    if (access(file_exists(path) ? path : dirname(arena_strdup(arena, path)), W_OK) != 0) {
        error_set(err, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
        return error_hint(err, "Check that its folder exists and is writable.");
    }
    return true;
}

/* One spelling for a file that may not exist yet. */
static const char *full_path(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved)) {
        return arena_strdup(arena, resolved);
    }
    if (realpath(dirname(arena_strdup(arena, path)), resolved)) {
        return arena_printf(arena, "%s/%s", resolved, basename(arena_strdup(arena, path)));
    }
    return path;
}

bool output_check(const Invocation *invocation, Error *err)
{
    Strings taken = {0};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const char *path = option_text(&invocation->arguments, FORMATS[i].option);
        if (!path) {
            continue;
        }
        bool standard = is_standard_output(path);
        const char *destination = standard ? "standard output" : full_path(invocation->arena, path);
        if (strings_contain(taken, destination)) {
            error_set(err, ERROR_INPUT, "two reports would go to %s", destination);
            return error_hint(err, "Give each format a file of its own.");
        }
        LIST_PUSH(invocation->arena, &taken, destination);
        if (!standard && !check_destination(invocation->arena, option_name(FORMATS[i].option), path, err)) {
            return false;
        }
    }
    return true;
}

static bool check_standard_output(Error *err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || error_set(err, ERROR_SYSTEM, "cannot write to standard output");
}

static bool write_report(const Report *report, const Format *format, const char *path, Error *err)
{
    Arena scratch = {0};
    const char *text = format->write(&scratch, report);
    bool ok = true;
    if (is_standard_output(path)) {
        if (format->option == OPTION_DIFF && isatty(STDOUT_FILENO)) { /* it holds the user's files as they are */
            text = shown_text(&scratch, text_replace(&scratch, text, "\r\n", "\n"));
        }
        print(stdout, text);
        ok = check_standard_output(err);
    } else {
        ok = file_replace(path, text, err);
    }
    arena_release(&scratch);
    return ok;
}

/* Those bound for standard output, or the others. Returns whether each was written. */
static bool write_reports(Invocation *invocation, bool to_standard_output)
{
    bool all = true;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const char *path = destination_of(invocation, &FORMATS[i]);
        Error err;
        if (path && is_standard_output(path) == to_standard_output &&
            !write_report(&invocation->report, &FORMATS[i], path, &err)) {
            report_fail(invocation->arena, &invocation->report, &err);
            all = false;
        }
    }
    return all;
}

void output_reports(Invocation *invocation)
{
    bool files_written = write_reports(invocation, false);
    if (!write_reports(invocation, true) || !files_written) {
        write_reports(invocation, false); /* so that none claims another status than the exit does */
    }
}

bool output_settle_files(Invocation *invocation)
{
    Report *report = &invocation->report;
    Error err;
    if (!invocation->swap) {
        return false;
    }
    if (!report->error && (!check_standard_output(&err) || !cancel_check(&err))) {
        report_fail(invocation->arena, report, &err);
        write_reports(invocation, false);
    }
    if (!report->error) {
        file_swap_keep(invocation->swap);
        return true;
    }
    bool undone = file_swap_undo(invocation->swap, &err);
    report->error = arena_printf(invocation->arena, "%s; %s", report->error,
                                 undone ? "every file of the project is as it was" : err.message);
    return false;
}

void output_finish(Invocation *invocation)
{
    Error err;
    if (!check_standard_output(&err)) {
        report_fail(invocation->arena, &invocation->report, &err);
    }
    print_log(invocation->arena, stderr,
              report_terminal_errors(invocation->arena, &invocation->report, output_style(stderr)));
}

#include "base/cancel.h"
#include "base/secret.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/report_lineage.h"
#include "verdict/status.h"

#include <signal.h>

static bool asks_for_help(const char *word)
{
    return text_equal(word, "--help") || text_equal(word, "-h");
}

static bool any_asks_for_help(Strings words)
{
    for (size_t i = 0; i < words.count && !text_equal(words.items[i], "--"); i++) {
        if (asks_for_help(words.items[i])) {
            return true;
        }
    }
    return false;
}

static bool print_help(Arena *arena, const char *topic, Error *err)
{
    const Command *command = NULL;
    if (topic && !command_find(arena, topic, &command, err)) {
        return false;
    }
    fputs(command ? help_command(arena, command) : help_overview(arena), stdout);
    return true;
}

/* Fails only where the command line leaves it unclear which files are reports. Any later error is in the report. */
static bool run_command(Invocation *invocation, Strings words, Error *err)
{
    const Command *command = invocation->command;
    Arena *arena = invocation->arena;
    Arguments typed;
    if (!command_line_split(arena, command, words, &typed, err)) {
        return false;
    }
    bool sound = command_line_check(arena, &typed, &invocation->arguments, err);
    if (!output_check(invocation, err)) {
        return false;
    }
    Report *report = &invocation->report;
    report->command = command->name;
    report->started = instant_now();
    if (text_equal(option_text(&invocation->arguments, OPTION_FAIL_ON), "warning")) {
        report->fail_on = SEVERITY_WARNING;
    }
    cancel_on_signals();
    if (!sound || !command->run(invocation, err) || !cancel_check(err)) {
        report_fail(arena, report, err);
    }
    report_add_lineage(arena, invocation->project, report);
    output_reports(invocation);
    if (!command->prints_itself) {
        output_summary(invocation);
        output_annotations(invocation);
    }
    return true;
}

static bool dispatch(Invocation *invocation, const char *first, Strings rest, Error *err)
{
    Arena *arena = invocation->arena;
    if (text_equal(first, "--version") || text_equal(first, "-V")) {
        puts("batchproof " BATCHPROOF_VERSION);
        return true;
    }
    if (asks_for_help(first) || text_equal(first, "help")) {
        return print_help(arena, rest.count ? rest.items[0] : NULL, err);
    }
    if (any_asks_for_help(rest)) {
        return print_help(arena, first, err);
    }
    return command_find(arena, first, &invocation->command, err) && run_command(invocation, rest, err);
}

static Status exit_status(const Invocation *invocation)
{
    const Command *command = invocation->command;
    const Report *report = &invocation->report;
    if (command && command->prints_itself) {
        return report->error ? STATUS_ERROR : invocation->left_some ? STATUS_FAIL : STATUS_PASS;
    }
    return report_status(report);
}

int main(int count, char **words)
{
    Arena arena = {0};
    if (count < 2) {
        fputs(help_overview(&arena), stderr);
        arena_release(&arena);
        return STATUS_ERROR;
    }
    secret_remember_environment();
    Invocation invocation = {.arena = &arena};
    Strings rest = {.items = (const char **)words + 2, .count = (size_t)count - 2};
    Error err = {0};
    if (!dispatch(&invocation, words[1], rest, &err)) {
        report_fail(&arena, &invocation.report, &err);
    }
    bool has_written = output_settle_files(&invocation);
    output_finish(&invocation);
    Status status = exit_status(&invocation);
    arena_release(&arena);
    if (cancel_signal() && !has_written) { /* dying of it is what stops a shell's loop */
        signal(cancel_signal(), SIG_DFL);
        raise(cancel_signal());
    }
    return (int)status;
}

/* Where results go: the terminal, and the files that the report flags name. Errors always go to standard error, and so
 * does all else while a report has standard output. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli/command.h"
#include "reports/formats.h"

#include <stdio.h>

/* Colour and a width only for a terminal; no colour under NO_COLOR. */
TerminalStyle output_style(FILE *stream);

/* For a command that prints itself. Secrets are removed, and on a terminal control codes are spelled out. A failed
 * write shows in output_finish. */
PRINTF_LIKE(2, 3) void output_printf(const Invocation *invocation, const char *format, ...);
/* The same to standard error, for remarks beside a result that is meant to be piped. */
PRINTF_LIKE(2, 3) void output_remarkf(const Invocation *invocation, const char *format, ...);
/* The report's verdicts, causes and fixes. */
void output_summary(const Invocation *invocation);
/* Its errors and warnings as annotations, under GitHub Actions alone. */
void output_annotations(const Invocation *invocation);

/* Refuses report files that could not or must not be written, before any work is done. */
MUST_CHECK bool output_check(const Invocation *invocation, Error *err);
/* Writes each report that the flags ask for. A failure becomes the report's error. */
void output_reports(Invocation *invocation);
/* Puts the files that the command replaced back, if it has failed or was interrupted. Returns whether any stay. */
bool output_settle_files(Invocation *invocation);
/* Prints the report's errors, among them any failure to write to standard output. */
void output_finish(Invocation *invocation);

#endif

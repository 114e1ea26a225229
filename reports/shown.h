/* Users' text on its way out. Every format passes each string through one of these before its own escaping, so that
 * none shows a secret or a byte that is not UTF-8. */
#ifndef REPORTS_SHOWN_H
#define REPORTS_SHOWN_H

#include "base/text.h"

/* For programs: secrets become asterisks, and stray bytes \xNN. */
NEVER_NULL const char *shown_data(Arena *arena, const char *text);
/* For people: control codes, other than tab and newline, and marks that reorder text are spelled out as well. */
NEVER_NULL const char *shown_text(Arena *arena, const char *text);
/* The same on one line: a newline becomes \n, and a tab \t. */
NEVER_NULL const char *shown_line(Arena *arena, const char *text);

/* In characters, of text that has been through one of the above. */
size_t shown_length(const char *text);
/* At most `length` characters of such text, the last an ellipsis where some are left out. */
NEVER_NULL const char *shown_cut(Arena *arena, const char *text, size_t length);

#endif

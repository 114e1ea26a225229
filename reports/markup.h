/* HTML and XML, which share their escaping. */
#ifndef REPORTS_MARKUP_H
#define REPORTS_MARKUP_H

#include "base/text.h"

/* Safe in an element and in a quoted attribute. */
NEVER_NULL const char *markup_escape(Arena *arena, const char *text);
/* <tag class="class_name">text</tag>, with the text escaped. The class may be NULL. */
void markup_element(Text *out, const char *tag, const char *class_name, const char *text);

#endif

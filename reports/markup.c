#include "reports/markup.h"

#include "reports/shown.h"

#include <string.h>

const char *markup_escape(Arena *arena, const char *text)
{
    static const char SPECIAL[] = "&<>\"'\n";
    static const char *const ENTITIES[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#10;"};
    Text escaped = {.arena = arena};
    for (const char *at = shown_text(arena, text); *at; at++) {
        const char *special = strchr(SPECIAL, *at);
        if (special) {
            text_add(&escaped, ENTITIES[special - SPECIAL]);
        } else {
            text_add_char(&escaped, *at);
        }
    }
    return text_string(&escaped);
}

void markup_element(Text *out, const char *tag, const char *class_name, const char *text)
{
    text_addf(out, "<%s", tag);
    if (class_name) {
        text_addf(out, " class=\"%s\"", class_name);
    }
    text_addf(out, ">%s</%s>", markup_escape(out->arena, text), tag);
}

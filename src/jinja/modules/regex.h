/* Python's regular expressions, on PCRE2. */
#ifndef JINJA_REGEX_H
#define JINJA_REGEX_H

#include "jinja/runtime.h"

/* With the numbers that Python gives them. */
enum {
    REGEX_IGNORE_CASE = 2,
    REGEX_MULTILINE = 8,
    REGEX_DOT_ALL = 16,
    REGEX_UNICODE = 32,
    REGEX_VERBOSE = 64,
    REGEX_ASCII = 256
};

typedef struct {
    Value source;
    int64_t flags;
    size_t group_count;
    Value group_numbers; /* a dict by name, in the order of the groups */
    struct Engine *engine;
} Regex;

typedef enum {
    ANCHOR_NONE,
    ANCHOR_START,
    ANCHOR_BOTH
} Anchor;

#define GROUP_UNSET SIZE_MAX

typedef struct {
    Regex *regex;
    Value subject;
    size_t bounds[]; /* the start and end of the match and then of each group, in bytes */
} Match;

MUST_CHECK bool regex_compile(Jinja *jinja, Value source, int64_t flags, Regex **out);
/* The first match, or the one after `previous`. *out is NULL where there is none. */
MUST_CHECK bool regex_find(Jinja *jinja, Regex *regex, Value subject, Anchor anchor, const Match *previous,
                           Match **out);
Value match_group(Jinja *jinja, const Match *match, size_t group, Value unset);
Value match_named_groups(Jinja *jinja, const Match *match, Value unset);

#endif

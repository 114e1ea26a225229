#include "jinja/modules/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <inttypes.h>
#include <pcre2.h>
#include <string.h>

enum {
    BACKTRACKING_KIB = 64 << 10
};

/* PCRE2 takes its memory from the arena, so that it counts towards the limit and needs no freeing. */
typedef struct Engine {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *context;
} Engine;

static void *allocate(size_t size, void *arena)
{
    return arena_alloc(arena, size);
}

static void keep(void *memory, void *arena)
{
    (void)memory, (void)arena;
}

/* Called at every item of a pattern, so that backtracking counts as steps. */
static int count_step(pcre2_callout_block *block, void *jinja)
{
    return jinja_spend(jinja, 1 + (block->current_position - block->start_match) / 256) ? 0 : PCRE2_ERROR_CALLOUT;
}

/* Returns the end of the escape at `at`, or NULL for one that only PCRE2 would take. */
static const char *translate_escape(const char *at, Text *out)
{
    int digits = at[1] == 'u' ? 4 : at[1] == 'U' ? 8 : 0;
    bool is_letter = (at[1] | 0x20) >= 'a' && (at[1] | 0x20) <= 'z';
    if (digits && strspn(at + 2, "0123456789abcdefABCDEF") >= (size_t)digits) {
        text_addf(out, "\\x{%.*s}", digits, at + 2);
        return at + 2 + digits;
    }
    if (!at[1] || (is_letter && !strchr("AbBdDsSwWZafnrtvx", at[1]))) {
        return NULL;
    }
    text_addf(out, at[1] == 'Z' ? "\\z" : at[1] == 'v' ? "\\x0b" : "\\%c", at[1]);
    return at + 2;
}

/* Respells what Python and PCRE2 read differently. */
static bool translate(Jinja *jinja, const char *source, Text *out)
{
    const char *class_start = NULL; /* of the members of the character class that is open */
    for (const char *at = source; *at;) {
        if (*at == '\\') {
            const char *end = translate_escape(at, out);
            if (!end) {
                return jinja_fail(jinja, "bad escape %.2s in the regular expression '%s'", at, source);
            }
            at = end;
            continue;
        }
        if (class_start) {
            text_add(out, strchr("[:.=", *at) ? "\\" : ""); /* Python has no [:alpha:] */
            class_start = *at == ']' && at > class_start ? NULL : class_start;
        } else if (*at == '[') {
            class_start = at + 1 + (at[1] == '^');
        }
        text_add_char(out, *at);
        if (!class_start && at[0] == '{' && at[1] == ',' && at[2 + strspn(at + 2, "0123456789")] == '}') {
            text_add_char(out, '0');
        }
        at++;
    }
    return true;
}

static uint32_t options_of(int64_t flags)
{
    return PCRE2_UTF | PCRE2_AUTO_CALLOUT | PCRE2_ALT_CIRCUMFLEX | (flags & REGEX_ASCII ? 0 : PCRE2_UCP) |
           (flags & REGEX_IGNORE_CASE ? PCRE2_CASELESS : 0) | (flags & REGEX_MULTILINE ? PCRE2_MULTILINE : 0) |
           (flags & REGEX_DOT_ALL ? PCRE2_DOTALL : 0) | (flags & REGEX_VERBOSE ? PCRE2_EXTENDED : 0);
}

static bool fail_with_code(Jinja *jinja, int code, Value source)
{
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(code, message, sizeof(message));
    return jinja_fail(jinja, "%s, in the regular expression '%s'", (const char *)message, source.string);
}

static void read_groups(Arena *arena, Regex *regex)
{
    uint32_t group_count = 0;
    uint32_t name_count = 0;
    uint32_t entry_size = 0;
    PCRE2_SPTR entry = NULL;
    pcre2_pattern_info(regex->engine->code, PCRE2_INFO_CAPTURECOUNT, &group_count);
    pcre2_pattern_info(regex->engine->code, PCRE2_INFO_NAMECOUNT, &name_count);
    pcre2_pattern_info(regex->engine->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(regex->engine->code, PCRE2_INFO_NAMETABLE, &entry);
    const char **names = ARENA_ARRAY(arena, const char *, group_count + 1);
    for (uint32_t i = 0; entry && i < name_count; i++, entry += entry_size) {
        names[entry[0] << 8 | entry[1]] = (const char *)entry + 2;
    }
    regex->group_count = group_count;
    regex->group_numbers = value_dict(arena);
    for (uint32_t i = 1; i <= group_count; i++) {
        if (names[i]) {
            dict_set(arena, regex->group_numbers, names[i], value_int(i));
        }
    }
}

static bool build(Jinja *jinja, Regex *regex)
{
    Text pattern = {.arena = jinja->arena};
    if (!translate(jinja, regex->source.string, &pattern)) {
        return false;
    }
    int code;
    size_t offset;
    Engine *engine = regex->engine = ARENA_NEW(jinja->arena, Engine);
    pcre2_general_context *memory = pcre2_general_context_create(allocate, keep, jinja->arena);
    engine->code = pcre2_compile((PCRE2_SPTR)text_string(&pattern), pattern.length, options_of(regex->flags), &code,
                                 &offset, pcre2_compile_context_create(memory));
    if (!engine->code) {
        return fail_with_code(jinja, code, regex->source);
    }
    engine->data = pcre2_match_data_create_from_pattern(engine->code, memory);
    engine->context = pcre2_match_context_create(memory);
    pcre2_set_callout(engine->context, count_step, jinja);
    pcre2_set_heap_limit(engine->context, BACKTRACKING_KIB);
    read_groups(jinja->arena, regex);
    return true;
}

bool regex_compile(Jinja *jinja, Value source, int64_t flags, Regex **out)
{
    static const ObjectType cached = {.name = "Regex"};
    const char *key = arena_printf(jinja->arena, "%" PRId64 " %s", flags, source.string);
    *out = value_data(dict_get(jinja->patterns, key), &cached);
    if (*out) {
        return true;
    }
    *out = ARENA_NEW(jinja->arena, Regex);
    **out = (Regex){.source = source, .flags = flags};
    if (!build(jinja, *out)) {
        return false;
    }
    jinja->patterns = value_or(jinja->patterns, value_dict(jinja->arena));
    dict_set(jinja->arena, jinja->patterns, key, value_object(jinja->arena, &cached, *out));
    return true;
}

bool regex_find(Jinja *jinja, Regex *regex, Value subject, Anchor anchor, const Match *previous, Match **out)
{
    uint32_t options = (anchor != ANCHOR_NONE ? PCRE2_ANCHORED : 0) | (anchor == ANCHOR_BOTH ? PCRE2_ENDANCHORED : 0);
    if (previous) {
        options |= PCRE2_NO_UTF_CHECK | (previous->bounds[0] == previous->bounds[1] ? PCRE2_NOTEMPTY_ATSTART : 0);
    }
    const Engine *engine = regex->engine;
    int result = pcre2_match(engine->code, (PCRE2_SPTR)subject.string, subject.length,
                             previous ? previous->bounds[1] : 0, options, engine->data, engine->context);
    *out = NULL;
    if (result < 0) {
        return result == PCRE2_ERROR_NOMATCH ||
               (result != PCRE2_ERROR_CALLOUT && fail_with_code(jinja, result, regex->source));
    }
    size_t size = 2 * (regex->group_count + 1) * sizeof(size_t);
    *out = arena_alloc(jinja->arena, sizeof(Match) + size);
    **out = (Match){.regex = regex, .subject = subject};
    memcpy((*out)->bounds, pcre2_get_ovector_pointer(engine->data), size);
    return true;
}

Value match_group(Jinja *jinja, const Match *match, size_t group, Value unset)
{
    const size_t *bounds = &match->bounds[2 * group];
    return bounds[0] == GROUP_UNSET
               ? unset
               : value_substring(jinja->arena, match->subject.string + bounds[0], bounds[1] - bounds[0]);
}

Value match_named_groups(Jinja *jinja, const Match *match, Value unset)
{
    Value groups = value_dict(jinja->arena);
    const Dict *numbers = match->regex->group_numbers.dict;
    for (size_t i = 0; i < numbers->count; i++) {
        dict_set(jinja->arena, groups, numbers->items[i].key.string,
                 match_group(jinja, match, (size_t)numbers->items[i].value.integer, unset));
    }
    return groups;
}

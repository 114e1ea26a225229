/* Filters that lay text out for people, or deal in HTML. */
#include "jinja/filters/filters.h"
#include "jinja/unicode.h"

#include <stdlib.h>
#include <string.h>

/* ---- pprint ---- */

enum {
    PAGE_WIDTH = 80
};

/* A deep copy in which every dict stands in the order of its keys. */
static bool with_sorted_keys(Jinja *jinja, Value value, Value *out)
{
    *out = value;
    if (!value_is_sequence(value) && value.kind != VALUE_DICT) {
        return true;
    }
    if (!jinja_descend(jinja)) {
        return false;
    }
    bool is_dict = value.kind == VALUE_DICT;
    size_t count = is_dict ? value.dict->count : value.list->count;
    DictEntry *entries = ARENA_ARRAY(jinja->arena, DictEntry, count);
    for (size_t i = 0; i < count; i++) {
        entries[i] = is_dict ? value.dict->items[i] : (DictEntry){.value = value.list->items[i]};
    }
    bool ok = !is_dict || entries_sort(jinja, entries, count, false);
    *out = is_dict ? value_dict(jinja->arena) : value_sequence(jinja->arena, value.kind, NULL, 0);
    for (size_t i = 0; ok && i < count; i++) {
        Value item;
        ok = with_sorted_keys(jinja, entries[i].value, &item) &&
             (is_dict ? dict_put(jinja, *out, entries[i].key, item) : list_append(jinja, *out, item));
    }
    return jinja_ascend(jinja, ok);
}

static size_t width_of(const char *text)
{
    return utf8_count(text, strlen(text));
}

/* The value starts at `column`, and `reserved` characters follow it on its last line. */
static bool add_pretty(Jinja *jinja, Text *text, Value value, size_t column, size_t reserved)
{
    const char *line;
    if (!value_repr(jinja, value, &line)) {
        return false;
    }
    bool fits = column + width_of(line) + reserved <= PAGE_WIDTH || !value_truth(value);
    bool has_words = value.kind == VALUE_STRING && strpbrk(value.string, " \t\r\n");
    if (!fits && (has_words || value.kind == VALUE_SET)) {
        return jinja_fail(jinja, "pprint of a string or set that takes several lines is not supported");
    }
    bool is_dict = value.kind == VALUE_DICT;
    if (fits || (!is_dict && !value_is_sequence(value))) {
        return text_add_value(jinja, text, value_string(line));
    }
    size_t count = is_dict ? value.dict->count : value.list->count;
    const char *closer = is_dict ? "}" : value.kind == VALUE_LIST ? "]" : count == 1 ? ",)" : ")";
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const char *key = "";
        text_add_bytes(text, i == 0 ? line : ",\n", i == 0 ? 1 : 2);
        ok = text_add_copies(jinja, text, " ", i == 0 ? 0 : (int64_t)column + 1) &&
             (!is_dict || value_repr(jinja, value.dict->items[i].key, &key));
        key = is_dict ? arena_printf(jinja->arena, "%s: ", key) : key;
        text_add(text, key);
        ok = ok && add_pretty(jinja, text, is_dict ? value.dict->items[i].value : value.list->items[i],
                              column + 1 + width_of(key), i + 1 < count ? 1 : reserved + strlen(closer));
    }
    text_add(text, closer);
    return ok;
}

static bool pretty_print(Jinja *jinja, const Call *call, Value *out)
{
    Text text = {.arena = jinja->arena};
    Value sorted;
    return with_sorted_keys(jinja, call->self, &sorted) && add_pretty(jinja, &text, sorted, 0, 0) &&
           value_of_text(jinja, &text, out);
}

/* ---- wordwrap ---- */

typedef struct {
    size_t width;
    bool breaks_words;
    bool breaks_at_hyphens;
} Wrapping;

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool is_alphabetic(char byte)
{
    return byte < 0 || byte == '_' || unicode_is_letter((uint32_t)byte);
}

/* Python parts words at a hyphen only where two letters stand on either side, or one and a further hyphen. */
static bool hyphen_parts_word(const char *line, const char *hyphen)
{
    bool before = hyphen - line >= 2 && is_alphabetic(hyphen[-1]) &&
                  (is_alphabetic(hyphen[-2]) || (hyphen - line >= 3 && hyphen[-2] == '-' && is_alphabetic(hyphen[-3])));
    return before && is_alphabetic(hyphen[1]) && is_alphabetic(hyphen[2 + (hyphen[2] == '-')]);
}

/* The end of the word, or run of blanks, that starts at `at`. */
static const char *piece_end(const char *line, const char *at, Wrapping wrapping)
{
    for (bool blank = is_blank(*at); *at && is_blank(*at) == blank; at++) {
        if (*at == '-' && wrapping.breaks_at_hyphens && hyphen_parts_word(line, at)) {
            return at + 1;
        }
    }
    return at;
}

/* The end of the output line that starts at `start`. */
static const char *line_end(const char *line, const char *start, Wrapping wrapping)
{
    const char *margin = utf8_skip(start, wrapping.width);
    const char *at = start;
    const char *next = piece_end(line, at, wrapping);
    while (*at && next <= margin) {
        at = next;
        next = piece_end(line, at, wrapping);
    }
    if (utf8_count(at, (size_t)(next - at)) <= wrapping.width) {
        return at;
    }
    if (!wrapping.breaks_words) {
        return at > start ? at : next;
    }
    const char *hyphen = wrapping.breaks_at_hyphens ? utf8_find_last(at, (size_t)(margin - at), '-') : NULL;
    return hyphen && at + strspn(at, "-") < hyphen ? hyphen + 1 : margin;
}

static bool add_wrapped(Jinja *jinja, Text *text, const char *line, Wrapping wrapping, Value separator)
{
    bool ok = true;
    bool any = false;
    for (const char *at = line; ok && *at; at += any ? strspn(at, " \t") : 0) {
        const char *start = at;
        const char *end = at = line_end(line, start, wrapping);
        while (end > start && is_blank(end[-1])) {
            end--;
        }
        ok = jinja_spend(jinja, 1 + (size_t)(piece_end(line, at, wrapping) - at) / 8) &&
             (!any || end == start || text_add_value(jinja, text, separator));
        text_add_bytes(text, start, (size_t)(end - start));
        any |= end > start;
    }
    return ok;
}

static bool word_wrap(Jinja *jinja, const Call *call, Value *out)
{
    const char *string;
    const char *separator = "\n";
    int64_t width = 79;
    Value lines;
    if (!value_need_string(jinja, call->self, "what is wrapped", &string) ||
        !optional_int(jinja, call->args[0], "the width", &width) ||
        !optional_string(jinja, call->args[2], "wrapstring", &separator) ||
        !string_call(jinja, call->self, "splitlines", NULL, 0, &lines)) {
        return false;
    }
    if (width < 1 || strstr(string, "--")) {
        return jinja_fail(jinja, "%s",
                          width < 1 ? "the width must be at least 1" : "wordwrap of text with '--' is not supported");
    }
    Wrapping wrapping = {.width = (size_t)width,
                         .breaks_words = value_truth(value_or(call->args[1], value_bool(true))),
                         .breaks_at_hyphens = value_truth(value_or(call->args[3], value_bool(true)))};
    Text text = {.arena = jinja->arena};
    bool ok = true;
    for (size_t i = 0; ok && i < lines.list->count; i++) {
        ok = text_add_copies(jinja, &text, separator, i > 0) &&
             add_wrapped(jinja, &text, lines.list->items[i].string, wrapping, value_string(separator));
    }
    return ok && value_of_text(jinja, &text, out);
}

/* ---- HTML ---- */

static const char *without_enclosed(Arena *arena, const char *at, const char *opener, const char *closer)
{
    Text text = {.arena = arena};
    for (const char *start, *end; (start = strstr(at, opener)) && (end = strstr(start, closer));) {
        text_add_bytes(&text, at, (size_t)(start - at));
        at = end + strlen(closer);
    }
    text_add(&text, at);
    return text_string(&text);
}

/* Steps over the entity at *at, after its &, and returns its character; 0 for one that is not known here. */
static uint32_t read_entity(const char **at)
{
    static const struct {
        const char *name;
        uint32_t character;
    } named[] = {{"amp;", '&'}, {"lt;", '<'}, {"gt;", '>'}, {"quot;", '"'}, {"apos;", '\''}, {"nbsp;", 0xA0}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (strncmp(*at, named[i].name, strlen(named[i].name)) == 0) {
            *at += strlen(named[i].name);
            return named[i].character;
        }
    }
    if (**at != '#') {
        return is_alphabetic(**at) ? 0 : '&';
    }
    char *end;
    bool hexadecimal = ((*at)[1] | 0x20) == 'x';
    long number = strtol(*at + 1 + hexadecimal, &end, hexadecimal ? 16 : 10);
    *at = end + (*end == ';');
    return unicode_is_storable(number) && unicode_is_printable((uint32_t)number) ? (uint32_t)number : 0;
}

static bool strip_tags(Jinja *jinja, const Call *call, Value *out)
{
    const char *at;
    Value words;
    if (!value_text(jinja, call->self, &at)) {
        return false;
    }
    at = without_enclosed(jinja->arena, without_enclosed(jinja->arena, at, "<!--", "-->"), "<", ">");
    if (!string_call(jinja, value_string(at), "split", NULL, 0, &words) ||
        !string_call(jinja, value_string(" "), "join", &words, 1, out)) {
        return false;
    }
    Text text = {.arena = jinja->arena};
    for (at = out->string; *at;) {
        const char *start = at;
        uint32_t character = utf8_next(&at);
        if (character == '&' && !(character = read_entity(&at))) {
            return jinja_fail(jinja, "striptags does not support the entity at '%.12s'", start);
        }
        utf8_add(&text, character);
    }
    return value_of_text(jinja, &text, out);
}

static bool xml_attributes(Jinja *jinja, const Call *call, Value *out)
{
    Value pairs;
    Text text = {.arena = jinja->arena};
    bool spaced = value_truth(value_or(call->args[0], value_bool(true)));
    bool ok = value_pairs(jinja, call->self, &pairs);
    for (size_t i = 0; ok && i < pairs.list->count; i++) {
        Value name = pairs.list->items[i].list->items[0];
        Value value = pairs.list->items[i].list->items[1];
        if (!value_is_given(value)) {
            continue;
        }
        if (name.kind != VALUE_STRING || strpbrk(name.string, " \t\n\r\f\v/>=")) {
            return jinja_fail(jinja, "xmlattr needs keys that can be names of attributes");
        }
        ok = value_escape(jinja, name, &name) && value_escape(jinja, value, &value) &&
             jinja_fits_text(jinja, text.length);
        if (ok) {
            text_addf(&text, "%s%s=\"%s\"", spaced || text.length ? " " : "", name.string, value.string);
        }
    }
    return ok && value_of_text(jinja, &text, out);
}

const Native layout_filters[] = {
    {"pprint", "", pretty_print, 0},
    {"wordwrap", "width? break_long_words? wrapstring? break_on_hyphens?", word_wrap, 0},
    {"striptags", "", strip_tags, 0},
    {"xmlattr", "autospace?", xml_attributes, 0},
    {0},
};

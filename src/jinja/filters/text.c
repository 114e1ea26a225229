/* Filters that give text. */
#include "jinja/filters/filters.h"
#include "jinja/unicode.h"

#include <string.h>

static bool to_string(Jinja *jinja, const Call *call, Value *out)
{
    bool ok = value_to_string(jinja, call->self, out);
    out->markup |= call->variant != 0;
    return ok;
}

static bool escape(Jinja *jinja, const Call *call, Value *out)
{
    Value value = call->self;
    value.markup &= !call->variant;
    return value_escape(jinja, value, out);
}

static bool as_method(Jinja *jinja, const Call *call, Value *out)
{
    Value string;
    return value_to_string(jinja, call->self, &string) && string_call(jinja, string, call->name, NULL, 0, out);
}

static bool trim(Jinja *jinja, const Call *call, Value *out)
{
    Value string;
    return value_to_string(jinja, call->self, &string) && string_call(jinja, string, "strip", call->args, 1, out);
}

static bool center(Jinja *jinja, const Call *call, Value *out)
{
    Value string;
    Value width = value_or(call->args[0], value_int(80));
    return value_to_string(jinja, call->self, &string) && string_call(jinja, string, "center", &width, 1, out);
}

static bool replace(Jinja *jinja, const Call *call, Value *out)
{
    const char *string;
    Value arguments[3] = {[2] = call->args[2]};
    return value_text(jinja, call->self, &string) && value_to_string(jinja, call->args[0], &arguments[0]) &&
           value_to_string(jinja, call->args[1], &arguments[1]) &&
           string_call(jinja, value_string(string), "replace", arguments, COUNT_OF(arguments), out);
}

/* Unlike str.title, a word starts only after a space, a hyphen or an opening bracket. */
static bool title(Jinja *jinja, const Call *call, Value *out)
{
    const char *at;
    Text text = {.arena = jinja->arena};
    bool ok = value_text(jinja, call->self, &at);
    for (bool starts_word = true; ok && *at;) {
        bool parts_words = strchr("-({[<", *at) != NULL;
        uint32_t character = utf8_next(&at);
        (starts_word ? unicode_add_upper : unicode_add_lower)(&text, character);
        starts_word = parts_words || unicode_is_space(character);
    }
    return ok && value_of_text(jinja, &text, out);
}

static bool count_words(Jinja *jinja, const Call *call, Value *out)
{
    const char *at;
    bool ok = value_text(jinja, call->self, &at);
    *out = value_int(0);
    for (bool in_word = false; ok && *at;) {
        bool is_word = unicode_is_word(utf8_next(&at));
        out->integer += is_word && !in_word;
        in_word = is_word;
    }
    return ok;
}

static bool format(Jinja *jinja, const Call *call, Value *out)
{
    Values positional = call->rest.positional;
    bool named = value_truth(call->rest.keywords);
    if (named && positional.count > 0) {
        return jinja_fail(jinja, "format takes positional or keyword arguments, but not both");
    }
    Value string;
    Value arguments =
        named ? call->rest.keywords : value_sequence(jinja->arena, VALUE_TUPLE, positional.items, positional.count);
    return value_to_string(jinja, call->self, &string) &&
           value_arithmetic(jinja, ARITHMETIC_MODULO, string, arguments, out);
}

static bool indent(Jinja *jinja, const Call *call, Value *out)
{
    const char *string;
    Value margin = value_or(call->args[0], value_int(4));
    Value lines;
    if (!value_need_string(jinja, call->self, "what is indented", &string) ||
        (margin.kind != VALUE_STRING &&
         !value_arithmetic(jinja, ARITHMETIC_MULTIPLY, value_string(" "), margin, &margin)) ||
        !string_call(jinja, value_string(arena_printf(jinja->arena, "%s\n", string)), "splitlines", NULL, 0, &lines)) {
        return false;
    }
    Text text = {.arena = jinja->arena};
    bool ok = true;
    for (size_t i = 0; ok && i < lines.list->count; i++) {
        Value line = lines.list->items[i];
        bool indented = i == 0 ? value_truth(call->args[1]) : line.length > 0 || value_truth(call->args[2]);
        text_add(&text, i > 0 ? "\n" : "");
        ok = (!indented || text_add_value(jinja, &text, margin)) && text_add_value(jinja, &text, line);
    }
    ok = ok && value_of_text(jinja, &text, out);
    out->markup = call->self.markup;
    return ok;
}

static bool truncate_text(Jinja *jinja, const Call *call, Value *out)
{
    int64_t limit = 255;
    int64_t leeway = 5;
    const char *ending = "...";
    const char *string;
    size_t length;
    if (!optional_int(jinja, call->args[0], "the length", &limit) ||
        !optional_string(jinja, call->args[2], "the end", &ending) ||
        !optional_int(jinja, call->args[3], "the leeway", &leeway) || !value_length(jinja, call->self, &length)) {
        return false;
    }
    size_t ending_length = utf8_count(ending, strlen(ending));
    if (limit < (int64_t)ending_length || leeway < 0) {
        return jinja_fail(jinja, "truncate needs a length that holds its end, and no negative leeway");
    }
    *out = call->self;
    if (length <= (size_t)limit + (size_t)leeway) {
        return true;
    }
    if (!value_need_string(jinja, call->self, "what is truncated", &string)) {
        return false;
    }
    size_t kept = (size_t)(utf8_skip(string, (size_t)limit - ending_length) - string);
    const char *space = value_truth(call->args[1]) ? NULL : utf8_find_last(string, kept, ' ');
    *out =
        value_string(arena_printf(jinja->arena, "%.*s%s", space ? (int)(space - string) : (int)kept, string, ending));
    return true;
}

static bool to_json(Jinja *jinja, const Call *call, Value *out)
{
    int64_t width = -1;
    const char *json;
    if (!optional_int(jinja, call->args[0], "the indent", &width) || !value_dump_json(jinja, call->self, true,
                                                                                      width < 0           ? -1
                                                                                      : width > INT32_MAX ? INT32_MAX
                                                                                                          : (int)width,
                                                                                      &json)) {
        return false;
    }
    Text text = {.arena = jinja->arena};
    for (; *json && text.length <= JINJA_TEXT_LIMIT; json++) {
        if (strchr("<>&'", *json)) {
            text_add(&text, *json == '<' ? "\\u003c" : *json == '>' ? "\\u003e" : *json == '&' ? "\\u0026" : "\\u0027");
        } else {
            text_add_char(&text, *json);
        }
    }
    bool ok = value_of_text(jinja, &text, out);
    out->markup = true;
    return ok;
}

static bool add_url_part(Jinja *jinja, Text *text, Value value, bool in_query)
{
    const char *at;
    bool ok = value_text(jinja, value, &at);
    for (; ok && *at && text->length <= JINJA_TEXT_LIMIT; at++) {
        unsigned char byte = (unsigned char)*at;
        if ((byte < 0x80 && unicode_is_word(byte)) || strchr(in_query ? ".-~ " : ".-~/", byte)) {
            text_add_char(text, (char)(byte == ' ' ? '+' : byte));
        } else {
            text_add_bytes(text, (char[]){'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]}, 3);
        }
    }
    return ok;
}

static bool url_encode(Jinja *jinja, const Call *call, Value *out)
{
    Text text = {.arena = jinja->arena};
    if (call->self.kind == VALUE_STRING || !value_is_iterable(call->self)) {
        return add_url_part(jinja, &text, call->self, false) && value_of_text(jinja, &text, out);
    }
    Value pairs;
    bool ok = (value_is_mapping(call->self) ? value_pairs : value_to_list)(jinja, call->self, &pairs);
    for (size_t i = 0; ok && i < pairs.list->count; i++) {
        Values pair;
        text_add(&text, i > 0 ? "&" : "");
        ok = value_items(jinja, pairs.list->items[i], &pair) &&
             (pair.count == 2 || jinja_fail(jinja, "urlencode needs a string, a mapping or pairs")) &&
             add_url_part(jinja, &text, pair.items[0], true) && text_add_copies(jinja, &text, "=", 1) &&
             add_url_part(jinja, &text, pair.items[1], true);
    }
    return ok && value_of_text(jinja, &text, out);
}

const Native text_filters[] = {
    {"string", "", to_string, false},
    {"safe", "", to_string, true},
    {"escape", "", escape, false},
    {"e", "", escape, false},
    {"forceescape", "", escape, true},
    {"lower", "", as_method, 0},
    {"upper", "", as_method, 0},
    {"capitalize", "", as_method, 0},
    {"title", "", title, 0},
    {"trim", "chars?", trim, 0},
    {"center", "width?", center, 0},
    {"replace", "old new count?", replace, 0},
    {"wordcount", "", count_words, 0},
    {"format", "* **", format, 0},
    {"indent", "width? first? blank?", indent, 0},
    {"truncate", "length? killwords? end? leeway?", truncate_text, 0},
    {"tojson", "indent?", to_json, 0},
    {"urlencode", "", url_encode, 0},
    {0},
};

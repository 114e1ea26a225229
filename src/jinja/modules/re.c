/* modules.re, with its Pattern and Match objects. */
#include "jinja/modules/modules.h"
#include "jinja/modules/regex.h"
#include "jinja/unicode.h"

#include <stdlib.h>
#include <string.h>

/* ---- Match ---- */

static bool group_number(Jinja *jinja, const Match *match, Value group, size_t *out)
{
    Value number = group.kind == VALUE_STRING ? dict_get(match->regex->group_numbers, group.string)
                                              : value_or(group, value_int(0));
    bool exists = value_is_integer(number) && (size_t)number.integer <= match->regex->group_count;
    *out = exists ? (size_t)number.integer : 0;
    return exists || jinja_fail(jinja, "no such group in the regular expression '%s'", match->regex->source.string);
}

static bool match_item(Jinja *jinja, void *data, Value key, Value *out)
{
    size_t number;
    bool ok = group_number(jinja, data, key, &number);
    *out = match_group(jinja, data, number, value_none());
    return ok;
}

static bool group(Jinja *jinja, const Call *call, Value *out)
{
    Values wanted = call->rest.positional;
    if (wanted.count <= 1) {
        return match_item(jinja, call->data, wanted.count ? wanted.items[0] : value_int(0), out);
    }
    *out = value_tuple(jinja->arena);
    for (size_t i = 0; i < wanted.count; i++) {
        Value text;
        if (!match_item(jinja, call->data, wanted.items[i], &text) || !list_append(jinja, *out, text)) {
            return false;
        }
    }
    return true;
}

static bool add_groups(Jinja *jinja, const Match *match, Value unset, Value sequence)
{
    bool ok = true;
    for (size_t i = 1; ok && i <= match->regex->group_count; i++) {
        ok = list_append(jinja, sequence, match_group(jinja, match, i, unset));
    }
    return ok;
}

static bool groups(Jinja *jinja, const Call *call, Value *out)
{
    Value unset = value_or(call->args[0], value_none());
    *out = call->variant ? match_named_groups(jinja, call->data, unset) : value_tuple(jinja->arena);
    return call->variant || add_groups(jinja, call->data, unset, *out);
}

static Value span_of(Jinja *jinja, const Match *match, size_t number)
{
    Value ends[2];
    for (size_t i = 0; i < 2; i++) {
        size_t bound = match->bounds[2 * number + i];
        ends[i] = value_int(bound == GROUP_UNSET ? -1 : (int64_t)utf8_count(match->subject.string, bound));
    }
    return value_pair(jinja->arena, ends[0], ends[1]);
}

enum {
    SPAN_START,
    SPAN_END,
    SPAN_BOTH
};

static bool span(Jinja *jinja, const Call *call, Value *out)
{
    const Match *match = call->data;
    size_t number;
    bool ok = group_number(jinja, match, call->args[0], &number) && jinja_spend_on(jinja, match->subject);
    *out = span_of(jinja, match, number);
    *out = call->variant == SPAN_BOTH ? *out : out->list->items[call->variant];
    return ok;
}

/* Reads the 1 of \1, or the g<name> of \g<name>; ABSENT for any other escape. */
static Value read_reference(Arena *arena, const char **at)
{
    bool named = (*at)[0] == 'g' && (*at)[1] == '<' && strchr(*at, '>');
    size_t digits = **at == '0' ? 0 : strspn(*at, "0123456789");
    if (!named && digits == 0) {
        return (Value){0};
    }
    Value name = named ? value_substring(arena, *at + 2, strcspn(*at + 2, ">"))
                       : value_substring(arena, *at, digits > 2 ? 2 : digits);
    *at += name.length + (named ? 3 : 0);
    int64_t number;
    return text_to_integer(name.string, &number) ? value_int(number) : name;
}

static bool add_expansion(Jinja *jinja, const Match *match, const char *template, Text *out)
{
    static const char letters[] = "\\abfnrtv";
    for (const char *at = template; *at;) {
        if (*at++ != '\\') {
            text_add_char(out, at[-1]);
            continue;
        }
        Value reference = read_reference(jinja->arena, &at);
        size_t number;
        if (reference.kind != VALUE_ABSENT) {
            if (!group_number(jinja, match, reference, &number) || !jinja_spend(jinja, 1) ||
                !text_add_value(jinja, out, match_group(jinja, match, number, value_string("")))) {
                return false;
            }
        } else if (*at && strchr(letters, *at)) {
            text_add_char(out, "\\\a\b\f\n\r\t\v"[strchr(letters, *at++) - letters]);
        } else if (!*at || (*at > 0 && *at != '_' && unicode_is_word((uint32_t)*at))) {
            return jinja_fail(jinja, "bad or unsupported escape \\%.1s in the replacement '%s'", at, template);
        } else {
            text_add_char(out, '\\');
        }
    }
    return jinja_fits_text(jinja, out->length);
}

static bool expand(Jinja *jinja, const Call *call, Value *out)
{
    const char *template;
    Text text = {.arena = jinja->arena};
    return value_need_string(jinja, call->args[0], "the template", &template) &&
           add_expansion(jinja, call->data, template, &text) && value_of_text(jinja, &text, out);
}

static const ObjectType pattern_type;

static bool match_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    const Match *match = data;
    if (text_equal(name, "string") || text_equal(name, "re")) {
        *out = *name == 's' ? match->subject : value_object(jinja->arena, &pattern_type, match->regex);
    } else if (dict_get(match->regex->group_numbers, name).kind == VALUE_ABSENT) { /* else `item` finds the group */
        *out = value_undefined("a match has no such attribute");
    }
    return true;
}

static bool match_repr(Jinja *jinja, void *data, Text *out)
{
    const char *place;
    const char *text;
    if (!value_repr(jinja, span_of(jinja, data, 0), &place) ||
        !value_repr(jinja, match_group(jinja, data, 0, value_none()), &text)) {
        return false;
    }
    text_addf(out, "<re.Match object; span=%s, match=%.*s>", place, (int)(utf8_skip(text, 50) - text), text);
    return true;
}

static const Native match_methods[] = {
    {"group", "*", group, 0},
    {"groups", "default?", groups, false},
    {"groupdict", "default?", groups, true},
    {"start", "group?", span, SPAN_START},
    {"end", "group?", span, SPAN_END},
    {"span", "group?", span, SPAN_BOTH},
    {"expand", "template", expand, 0},
    {"lastindex", "", native_unsupported, 0},
    {"lastgroup", "", native_unsupported, 0},
    {"pos", "", native_unsupported, 0},
    {"endpos", "", native_unsupported, 0},
    {"regs", "", native_unsupported, 0},
    {0},
};
static const ObjectType match_type = {
    .name = "re.Match", .methods = match_methods, .attribute = match_attribute, .item = match_item, .repr = match_repr};

/* ---- What the module and a Pattern both offer ---- */

typedef struct {
    Regex *regex;
    const Value *args; /* after the pattern */
    Value subject;
    Match *match; /* the latest */
} Search;

static bool compile_given(Jinja *jinja, Value pattern, Value flags_given, Regex **out)
{
    const char *source;
    int64_t flags = 0;
    *out = value_data(pattern, &pattern_type);
    return *out || (value_need_string(jinja, pattern, "a regular expression", &source) &&
                    optional_int(jinja, flags_given, "the flags", &flags) && regex_compile(jinja, pattern, flags, out));
}

/* `subject` and `flags` are places among the arguments after the pattern. A Pattern's methods take no flags. */
static bool search_start(Jinja *jinja, const Call *call, int subject, int flags, Search *out)
{
    const char *text;
    *out = (Search){.regex = call->data, .args = call->data ? call->args : call->args + 1};
    out->subject = out->args[subject];
    return value_need_string(jinja, out->subject, "what a regular expression searches", &text) &&
           (out->regex || compile_given(jinja, call->args[0], out->args[flags], &out->regex));
}

static bool search_next(Jinja *jinja, Search *search)
{
    return regex_find(jinja, search->regex, search->subject, ANCHOR_NONE, search->match, &search->match);
}

static bool find_one(Jinja *jinja, const Call *call, Value *out)
{
    Search search;
    bool ok = search_start(jinja, call, 0, 1, &search) &&
              regex_find(jinja, search.regex, search.subject, (Anchor)call->variant, NULL, &search.match);
    *out = search.match ? value_object(jinja->arena, &match_type, search.match) : value_none();
    return ok;
}

/* findall, or with the variant finditer. */
static bool find_all(Jinja *jinja, const Call *call, Value *out)
{
    Search search;
    Value list = value_list(jinja->arena);
    bool ok = search_start(jinja, call, 0, 1, &search);
    while (ok && (ok = search_next(jinja, &search)) && search.match) {
        Value item;
        if (call->variant) {
            item = value_object(jinja->arena, &match_type, search.match);
        } else if (search.regex->group_count <= 1) {
            item = match_group(jinja, search.match, search.regex->group_count, value_string(""));
        } else {
            item = value_tuple(jinja->arena);
            ok = add_groups(jinja, search.match, value_string(""), item);
        }
        ok = ok && list_append(jinja, list, item);
    }
    *out = call->variant ? value_iterator(jinja->arena, *list.list) : list;
    return ok;
}

static bool split(Jinja *jinja, const Call *call, Value *out)
{
    Search search;
    int64_t limit = 0;
    size_t done = 0;
    *out = value_list(jinja->arena);
    bool ok = search_start(jinja, call, 0, 2, &search) && optional_int(jinja, search.args[1], "maxsplit", &limit);
    for (int64_t count = 0; ok && (!limit || count < limit) && (ok = search_next(jinja, &search)) && search.match;
         count++) {
        Value before = value_substring(jinja->arena, search.subject.string + done, search.match->bounds[0] - done);
        ok = list_append(jinja, *out, before) && add_groups(jinja, search.match, value_none(), *out);
        done = search.match->bounds[1];
    }
    return ok && list_append(jinja, *out, value_string(search.subject.string + done));
}

static bool add_replacement(Jinja *jinja, Match *match, Value replacement, Text *out)
{
    const char *text;
    if (replacement.kind != VALUE_OBJECT) {
        return value_need_string(jinja, replacement, "the replacement", &text) &&
               add_expansion(jinja, match, text, out);
    }
    return value_call_with(jinja, replacement, value_object(jinja->arena, &match_type, match), &replacement) &&
           value_need_string(jinja, replacement, "the replacement", &text) && text_add_value(jinja, out, replacement);
}

/* sub, or with the variant subn. */
static bool substitute(Jinja *jinja, const Call *call, Value *out)
{
    Search search;
    int64_t limit = 0;
    int64_t count = 0;
    size_t done = 0;
    Text text = {.arena = jinja->arena};
    bool ok = search_start(jinja, call, 1, 3, &search) && optional_int(jinja, search.args[2], "the count", &limit);
    for (; ok && (!limit || count < limit) && (ok = search_next(jinja, &search)) && search.match; count++) {
        text_add_bytes(&text, search.subject.string + done, search.match->bounds[0] - done);
        ok = add_replacement(jinja, search.match, search.args[0], &text);
        done = search.match->bounds[1];
    }
    ok = ok && text_add_value(jinja, &text, value_string(search.subject.string + done)) &&
         value_of_text(jinja, &text, out);
    *out = call->variant ? value_pair(jinja->arena, *out, value_int(count)) : *out;
    return ok;
}

static bool pattern_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    const Regex *regex = data;
    if (text_equal(name, "pattern")) {
        *out = regex->source;
    } else if (text_equal(name, "groups")) {
        *out = value_int((int64_t)regex->group_count);
    } else if (text_equal(name, "flags")) {
        *out = value_int(regex->flags | (regex->flags & REGEX_ASCII ? 0 : REGEX_UNICODE));
    } else if (text_equal(name, "groupindex")) {
        *out = value_dict(jinja->arena);
        return dict_update(jinja, *out, regex->group_numbers);
    }
    return true;
}

static const Native pattern_methods[] = {
    {"search", "string", find_one, ANCHOR_NONE},
    {"match", "string", find_one, ANCHOR_START},
    {"fullmatch", "string", find_one, ANCHOR_BOTH},
    {"findall", "string", find_all, false},
    {"finditer", "string", find_all, true},
    {"split", "string maxsplit?", split, 0},
    {"sub", "repl string count?", substitute, false},
    {"subn", "repl string count?", substitute, true},
    {0},
};
static const ObjectType pattern_type = {
    .name = "re.Pattern", .methods = pattern_methods, .attribute = pattern_attribute};

static bool compile(Jinja *jinja, const Call *call, Value *out)
{
    Regex *regex;
    bool ok = compile_given(jinja, call->args[0], call->args[1], &regex);
    *out = value_object(jinja->arena, &pattern_type, regex);
    return ok;
}

static bool escape(Jinja *jinja, const Call *call, Value *out)
{
    const char *at;
    Text text = {.arena = jinja->arena};
    bool ok = value_need_string(jinja, call->args[0], "what is escaped", &at);
    for (; *at; at++) {
        text_add(&text, strchr("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", *at) ? "\\" : "");
        text_add_char(&text, *at);
    }
    return ok && value_of_text(jinja, &text, out);
}

Value module_re(Arena *arena)
{
    static const Native functions[] = {
        {"compile", "pattern flags?", compile, 0},
        {"search", "pattern string flags?", find_one, ANCHOR_NONE},
        {"match", "pattern string flags?", find_one, ANCHOR_START},
        {"fullmatch", "pattern string flags?", find_one, ANCHOR_BOTH},
        {"findall", "pattern string flags?", find_all, false},
        {"finditer", "pattern string flags?", find_all, true},
        {"split", "pattern string maxsplit? flags?", split, 0},
        {"sub", "pattern repl string count? flags?", substitute, false},
        {"subn", "pattern repl string count? flags?", substitute, true},
        {"escape", "pattern", escape, 0},
        {0},
    };
    static const struct {
        const char *letter;
        const char *name;
        int bit;
    } flags[] = {{"I", "IGNORECASE", REGEX_IGNORE_CASE}, {"M", "MULTILINE", REGEX_MULTILINE},
                 {"S", "DOTALL", REGEX_DOT_ALL},         {"U", "UNICODE", REGEX_UNICODE},
                 {"X", "VERBOSE", REGEX_VERBOSE},        {"A", "ASCII", REGEX_ASCII}};
    Value module = module_of_functions(arena, functions);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        dict_set(arena, module, flags[i].letter, value_int(flags[i].bit));
        dict_set(arena, module, flags[i].name, value_int(flags[i].bit));
    }
    dict_set(arena, module, "NOFLAG", value_int(0));
    return module;
}

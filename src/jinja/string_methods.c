/* The methods of str that judge or reshape a string. Those that search it are in string_search.c. */
#include "jinja/runtime.h"
#include "jinja/unicode.h"

#include <string.h>

enum {
    SIDE_LEFT = 1,
    SIDE_RIGHT = 2,
    SIDE_BOTH = SIDE_LEFT | SIDE_RIGHT
};

bool string_call(Jinja *jinja, Value string, const char *method, const Value *arguments, size_t count, Value *out)
{
    const Native *native = native_find(string_methods, method);
    CallArguments given = {.positional = {(Value *)arguments, count, count}};
    return native_call(jinja, native ? native : native_find(string_search_methods, method), string, NULL, &given, out);
}

static bool finish(Jinja *jinja, const Call *call, const Text *text, Value *out)
{
    bool ok = value_of_text(jinja, text, out);
    out->markup = call->self.markup;
    return ok;
}

static bool is_cased(uint32_t character)
{
    return unicode_is_upper(character) || unicode_is_lower(character);
}

enum {
    CASE_UPPER,
    CASE_LOWER,
    CASE_FOLD,
    CASE_SWAP,
    CASE_CAPITALIZE,
    CASE_TITLE
};

static bool change_case(Jinja *jinja, const Call *call, Value *out)
{
    Text text = {.arena = jinja->arena};
    uint32_t previous = 0;
    for (const char *at = call->self.string; *at;) {
        uint32_t character = utf8_next(&at);
        if (call->variant == CASE_UPPER || (call->variant == CASE_SWAP && unicode_is_lower(character)) ||
            (call->variant == CASE_CAPITALIZE && !previous) || (call->variant == CASE_TITLE && !is_cased(previous))) {
            unicode_add_upper(&text, character);
        } else if (call->variant == CASE_FOLD && character == U'ß') {
            text_add(&text, "ss");
        } else {
            unicode_add_lower(&text, character);
        }
        previous = character;
    }
    return finish(jinja, call, &text, out);
}

static bool is_alphanumeric(uint32_t character)
{
    return character != '_' && unicode_is_word(character);
}

static bool is_ascii(uint32_t character)
{
    return character < 0x80;
}

enum {
    CLASS_ALPHA,
    CLASS_ALPHANUMERIC,
    CLASS_DIGIT,
    CLASS_SPACE,
    CLASS_IDENTIFIER,
    CLASS_ASCII,
    CLASS_PRINTABLE
};

static bool is_of_class(Jinja *jinja, const Call *call, Value *out)
{
    static bool (*const tests[])(uint32_t) = {
        [CLASS_ALPHA] = unicode_is_letter,       [CLASS_ALPHANUMERIC] = is_alphanumeric,
        [CLASS_DIGIT] = unicode_is_digit,        [CLASS_SPACE] = unicode_is_space,
        [CLASS_IDENTIFIER] = unicode_is_word,    [CLASS_ASCII] = is_ascii,
        [CLASS_PRINTABLE] = unicode_is_printable};
    (void)jinja;
    const char *at = call->self.string;
    bool holds = *at || call->variant == CLASS_ASCII || call->variant == CLASS_PRINTABLE;
    holds &= call->variant != CLASS_IDENTIFIER || !unicode_is_digit((unsigned char)*at);
    while (holds && *at) {
        holds = tests[call->variant](utf8_next(&at));
    }
    *out = value_bool(holds);
    return true;
}

static bool is_in_case(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    bool any = false;
    bool all = true;
    uint32_t previous = 0;
    for (const char *at = call->self.string; *at;) {
        uint32_t character = utf8_next(&at);
        bool upper = call->variant == CASE_UPPER || (call->variant == CASE_TITLE && !is_cased(previous));
        any |= is_cased(character);
        all &= !is_cased(character) || unicode_is_upper(character) == upper;
        previous = character;
    }
    *out = value_bool(any && all);
    return true;
}

static bool is_stripped(const char *at, const char *characters)
{
    const char *end = at;
    uint32_t character = utf8_next(&end);
    return characters ? memmem(characters, strlen(characters), at, (size_t)(end - at)) != NULL
                      : unicode_is_space(character);
}

static bool strip(Jinja *jinja, const Call *call, Value *out)
{
    const char *characters = NULL;
    if (!optional_string(jinja, call->args[0], "what is stripped", &characters) ||
        !jinja_spend(jinja, (size_t)call->self.length * call->args[0].length / 1024)) {
        return false;
    }
    const char *start = call->self.string;
    const char *end = start + call->self.length;
    while (call->variant & SIDE_LEFT && start < end && is_stripped(start, characters)) {
        utf8_next(&start);
    }
    while (call->variant & SIDE_RIGHT && start < end && is_stripped(utf8_previous(start, end), characters)) {
        end = utf8_previous(start, end);
    }
    *out = value_substring(jinja->arena, start, (size_t)(end - start));
    out->markup = call->self.markup;
    return true;
}

static bool room_to_fill(Jinja *jinja, const Call *call, int64_t *out)
{
    int64_t width;
    int64_t length = (int64_t)utf8_count(call->self.string, call->self.length);
    bool ok = value_need_int(jinja, call->args[0], "the width", &width);
    *out = width > length ? width - length : 0;
    return ok;
}

/* The variant is the side that is filled. */
static bool justify(Jinja *jinja, const Call *call, Value *out)
{
    int64_t room;
    const char *fill = " ";
    if (!room_to_fill(jinja, call, &room) || !optional_string(jinja, call->args[1], "the fill", &fill)) {
        return false;
    }
    if (utf8_count(fill, strlen(fill)) != 1) {
        return jinja_fail(jinja, "the fill must be exactly one character long");
    }
    int64_t centred = room / 2 + (room & call->args[0].integer & 1);
    int64_t before = call->variant == SIDE_BOTH ? centred : call->variant == SIDE_LEFT ? room : 0;
    Text text = {.arena = jinja->arena};
    return text_add_copies(jinja, &text, fill, before) && text_add_value(jinja, &text, call->self) &&
           text_add_copies(jinja, &text, fill, room - before) && finish(jinja, call, &text, out);
}

static bool zero_fill(Jinja *jinja, const Call *call, Value *out)
{
    int64_t room;
    Text text = {.arena = jinja->arena};
    const char *string = call->self.string;
    if (*string == '+' || *string == '-') {
        text_add_char(&text, *string++);
    }
    return room_to_fill(jinja, call, &room) && text_add_copies(jinja, &text, "0", room) &&
           text_add_value(jinja, &text, value_string(string)) && finish(jinja, call, &text, out);
}

static bool expand_tabs(Jinja *jinja, const Call *call, Value *out)
{
    int64_t size = 8;
    int64_t column = 0;
    Text text = {.arena = jinja->arena};
    bool ok = optional_int(jinja, call->args[0], "the tab size", &size);
    for (const char *at = call->self.string; ok && *at;) {
        uint32_t character = utf8_next(&at);
        if (character == '\t') {
            ok = size <= 0 || text_add_copies(jinja, &text, " ", size - column % size);
        } else {
            utf8_add(&text, character);
        }
        column = character == '\t' || character == '\n' || character == '\r' ? 0 : column + 1;
    }
    return ok && finish(jinja, call, &text, out);
}

static bool join(Jinja *jinja, const Call *call, Value *out)
{
    Values items;
    Text text = {.arena = jinja->arena};
    bool ok = value_items(jinja, call->args[0], &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        Value item = items.items[i];
        const char *string;
        ok = (!call->self.markup || value_escape(jinja, item, &item)) &&
             value_need_string(jinja, item, "each item of join()", &string) &&
             (i == 0 || text_add_value(jinja, &text, call->self)) && text_add_value(jinja, &text, item);
    }
    return ok && finish(jinja, call, &text, out);
}

static bool format(Jinja *jinja, const Call *call, Value *out)
{
    CallArguments arguments = call->rest;
    if (call->self.markup) {
        return jinja_fail(jinja, "formatting a string that is marked safe is not supported");
    }
    if (call->args[0].kind != VALUE_ABSENT) {
        arguments.keywords = value_dict(jinja->arena);
        if (!dict_update(jinja, arguments.keywords, call->args[0])) {
            return false;
        }
    }
    return format_braces(jinja, call->self.string, &arguments, out);
}

/* str.maketrans('ab', 'xy', 'z') */
static bool make_table(Jinja *jinja, const Call *call, Value *out)
{
    const char *from;
    const char *to;
    const char *dropped = "";
    if (!value_need_string(jinja, call->args[0], "each argument of maketrans()", &from) ||
        !value_need_string(jinja, call->args[1], "each argument of maketrans()", &to) ||
        !optional_string(jinja, call->args[2], "each argument of maketrans()", &dropped)) {
        return false;
    }
    *out = value_dict(jinja->arena);
    bool ok = true;
    while (ok && *from && *to) {
        ok = dict_put(jinja, *out, value_int(utf8_next(&from)), value_int(utf8_next(&to)));
    }
    while (ok && *dropped) {
        ok = dict_put(jinja, *out, value_int(utf8_next(&dropped)), value_none());
    }
    return ok && ((!*from && !*to) || jinja_fail(jinja, "the first two arguments of maketrans() differ in length"));
}

static bool translate(Jinja *jinja, const Call *call, Value *out)
{
    Text text = {.arena = jinja->arena};
    for (const char *at = call->self.string; *at;) {
        Value character = value_int(utf8_next(&at));
        Value mapped;
        if (!value_item(jinja, call->args[0], character, &mapped) || !jinja_spend(jinja, 1)) {
            return false;
        }
        mapped = mapped.kind == VALUE_UNDEFINED ? character : mapped;
        const char *string;
        if (mapped.kind == VALUE_INT && unicode_is_storable(mapped.integer)) {
            utf8_add(&text, (uint32_t)mapped.integer);
        } else if (mapped.kind != VALUE_NONE && !(value_need_string(jinja, mapped, "a translation", &string) &&
                                                  text_add_value(jinja, &text, mapped))) {
            return false;
        }
    }
    return finish(jinja, call, &text, out);
}

const Native string_methods[] = {
    {"upper", "", change_case, CASE_UPPER},
    {"lower", "", change_case, CASE_LOWER},
    {"casefold", "", change_case, CASE_FOLD},
    {"swapcase", "", change_case, CASE_SWAP},
    {"capitalize", "", change_case, CASE_CAPITALIZE},
    {"title", "", change_case, CASE_TITLE},
    {"isalpha", "", is_of_class, CLASS_ALPHA},
    {"isalnum", "", is_of_class, CLASS_ALPHANUMERIC},
    {"isdigit", "", is_of_class, CLASS_DIGIT},
    {"isdecimal", "", is_of_class, CLASS_DIGIT},
    {"isnumeric", "", is_of_class, CLASS_DIGIT},
    {"isspace", "", is_of_class, CLASS_SPACE},
    {"isidentifier", "", is_of_class, CLASS_IDENTIFIER},
    {"isascii", "", is_of_class, CLASS_ASCII},
    {"isprintable", "", is_of_class, CLASS_PRINTABLE},
    {"isupper", "", is_in_case, CASE_UPPER},
    {"islower", "", is_in_case, CASE_LOWER},
    {"istitle", "", is_in_case, CASE_TITLE},
    {"strip", "chars?", strip, SIDE_BOTH},
    {"lstrip", "chars?", strip, SIDE_LEFT},
    {"rstrip", "chars?", strip, SIDE_RIGHT},
    {"center", "width fillchar?", justify, SIDE_BOTH},
    {"ljust", "width fillchar?", justify, SIDE_RIGHT},
    {"rjust", "width fillchar?", justify, SIDE_LEFT},
    {"zfill", "width", zero_fill, 0},
    {"expandtabs", "tabsize?", expand_tabs, 0},
    {"join", "iterable", join, 0},
    {"format", "* **", format, 0},
    {"format_map", "mapping", format, 0},
    {"maketrans", "x y z?", make_table, 0},
    {"translate", "table", translate, 0},
    {"encode", "* **", native_unsupported, 0},
    {0},
};

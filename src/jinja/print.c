/* Python's str() and repr(). */
#include "jinja/runtime.h"
#include "jinja/unicode.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_add_real(Text *text, double real)
{
    if (!isfinite(real)) {
        text_add(text, isnan(real) ? "nan" : real < 0 ? "-inf" : "inf");
        return;
    }
    char shortest[32];
    int places = 0;
    while (snprintf(shortest, sizeof(shortest), "%.*e", places, real) > 0 && strtod(shortest, NULL) != real) {
        places++;
    }
    int exponent = (int)strtol(shortest + strcspn(shortest, "e") + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16) {
        text_add(text, shortest);
    } else {
        text_addf(text, "%.*f", places > exponent ? places - exponent : 1, real);
    }
}

static void add_quoted(Text *text, const char *string)
{
    static const char controls[] = "\n\r\t";
    char quote = strchr(string, '\'') && !strchr(string, '"') ? '"' : '\'';
    text_add_char(text, quote);
    while (*string) {
        const char *control = strchr(controls, *string);
        uint32_t character = utf8_next(&string);
        if (character == (uint32_t)quote || character == '\\') {
            text_add_char(text, '\\');
            text_add_char(text, (char)character);
        } else if (control) {
            text_add_char(text, '\\');
            text_add_char(text, "nrt"[control - controls]);
        } else if (unicode_is_printable(character)) {
            utf8_add(text, character);
        } else {
            text_addf(text, character < 0x100 ? "\\x%02x" : character < 0x10000 ? "\\u%04x" : "\\U%08x", character);
        }
    }
    text_add_char(text, quote);
}

static bool add_sequence(Jinja *jinja, Text *text, Value sequence)
{
    text_add_char(text, sequence.kind == VALUE_LIST ? '[' : '(');
    for (size_t i = 0; i < sequence.list->count; i++) {
        text_add(text, i > 0 ? ", " : "");
        if (!text_add_repr(jinja, text, sequence.list->items[i])) {
            return false;
        }
    }
    text_add(text, sequence.kind == VALUE_LIST ? "]" : sequence.list->count == 1 ? ",)" : ")");
    return true;
}

static bool add_entries(Jinja *jinja, Text *text, Value dict)
{
    if (dict.kind == VALUE_SET && dict.dict->count == 0) {
        text_add(text, "set()");
        return true;
    }
    bool ok = true;
    text_add_char(text, '{');
    for (size_t i = 0; ok && i < dict.dict->count; i++) {
        text_add(text, i > 0 ? ", " : "");
        ok = text_add_repr(jinja, text, dict.dict->items[i].key);
        if (ok && dict.kind == VALUE_DICT) {
            text_add(text, ": ");
            ok = text_add_repr(jinja, text, dict.dict->items[i].value);
        }
    }
    text_add_char(text, '}');
    return ok;
}

static bool add_object(Jinja *jinja, Text *text, const Object *object, bool as_repr)
{
    const ObjectType *type = object->type;
    if (!type->print && !type->repr) {
        return jinja_fail(jinja, "a '%s' object cannot be printed", type->name);
    }
    bool use_repr = type->repr && (as_repr || !type->print);
    return jinja_locate(jinja, (use_repr ? type->repr : type->print)(jinja, object->data, text));
}

static bool add_repr(Jinja *jinja, Text *text, Value value)
{
    switch (value.kind) {
    case VALUE_ABSENT:
    case VALUE_UNDEFINED:
        text_add(text, "Undefined");
        return true;
    case VALUE_NONE:
        text_add(text, "None");
        return true;
    case VALUE_BOOL:
        text_add(text, value.integer ? "True" : "False");
        return true;
    case VALUE_INT:
        text_addf(text, "%" PRId64, value.integer);
        return true;
    case VALUE_FLOAT:
        text_add_real(text, value.real);
        return true;
    case VALUE_DECIMAL:
        text_addf(text, "Decimal('%s')", value.string);
        return true;
    case VALUE_STRING:
        text_add(text, value.markup ? "Markup(" : "");
        add_quoted(text, value.string);
        text_add(text, value.markup ? ")" : "");
        return true;
    case VALUE_LIST:
    case VALUE_TUPLE:
        return add_sequence(jinja, text, value);
    case VALUE_DICT:
    case VALUE_SET:
        return add_entries(jinja, text, value);
    default:
        return add_object(jinja, text, value.object, true);
    }
}

bool text_add_repr(Jinja *jinja, Text *text, Value value)
{
    return jinja_descend(jinja) && jinja_ascend(jinja, add_repr(jinja, text, value)) &&
           jinja_fits_text(jinja, text->length);
}

bool text_add_value(Jinja *jinja, Text *text, Value value)
{
    if (value.kind == VALUE_STRING || value.kind == VALUE_DECIMAL) {
        if (!jinja_fits_text(jinja, text->length + value.length)) {
            return false;
        }
        text_add_bytes(text, value.string, value.length);
        return true;
    }
    if (value.kind == VALUE_OBJECT) {
        return jinja_descend(jinja) && jinja_ascend(jinja, add_object(jinja, text, value.object, false)) &&
               jinja_fits_text(jinja, text->length);
    }
    return value.kind == VALUE_ABSENT || value.kind == VALUE_UNDEFINED || text_add_repr(jinja, text, value);
}

bool text_add_copies(Jinja *jinja, Text *text, const char *piece, int64_t count)
{
    size_t length = strlen(piece);
    if (count <= 0 || length == 0) {
        return true;
    }
    size_t added = count > JINJA_TEXT_LIMIT ? (size_t)count : (size_t)count * length;
    if (!jinja_fits_text(jinja, text->length + added) || !jinja_spend(jinja, (size_t)count / 8)) {
        return false;
    }
    while (count-- > 0) {
        text_add_bytes(text, piece, length);
    }
    return true;
}

bool value_to_string(Jinja *jinja, Value value, Value *out)
{
    Text text = {.arena = jinja->arena};
    *out = value.kind == VALUE_STRING ? value : value_string("");
    return value.kind == VALUE_STRING || (text_add_value(jinja, &text, value) && value_of_text(jinja, &text, out));
}

bool value_text(Jinja *jinja, Value value, const char **out)
{
    Value string;
    bool ok = value_to_string(jinja, value, &string);
    *out = string.string;
    return ok;
}

bool value_repr(Jinja *jinja, Value value, const char **out)
{
    Text text = {.arena = jinja->arena};
    bool ok = text_add_repr(jinja, &text, value);
    *out = text_string(&text);
    return ok;
}

bool value_escape(Jinja *jinja, Value value, Value *out)
{
    static const char specials[] = "&<>'\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"};
    if (!value_to_string(jinja, value, out)) {
        return false;
    }
    if (out->markup) {
        return true;
    }
    Text text = {.arena = jinja->arena};
    for (const char *at = out->string; *at && text.length <= JINJA_TEXT_LIMIT; at++) {
        const char *special = strchr(specials, *at);
        if (special) {
            text_add(&text, entities[special - specials]);
        } else {
            text_add_char(&text, *at);
        }
    }
    bool ok = value_of_text(jinja, &text, out);
    out->markup = true;
    return ok;
}

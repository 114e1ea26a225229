/* The methods of str that look for one string in another. */
#include "jinja/runtime.h"
#include "jinja/unicode.h"

#include <string.h>

enum {
    FROM_END = 1,
    MUST_FIND = 2
};

typedef struct {
    const char *start;
    const char *end;
} Range;

static Range whole(Value string)
{
    return (Range){string.string, string.string + string.length};
}

static Value piece(Jinja *jinja, const Call *call, const char *start, const char *end)
{
    Value value = value_substring(jinja->arena, start, (size_t)(end - start));
    value.markup = call->self.markup;
    return value;
}

static bool search(Jinja *jinja, Range range, Value part, bool from_end, const char **out)
{
    *out = NULL;
    if (range.end - range.start < (ptrdiff_t)part.length) {
        return true;
    }
    if (!from_end) {
        *out = memmem(range.start, (size_t)(range.end - range.start), part.string, part.length);
        return true;
    }
    for (size_t left = (size_t)(range.end - range.start) - part.length + 1; left > 0 && !*out; left--) {
        const char *at = range.start + left - 1;
        if (part.length > 0 && *at != *part.string) {
            continue;
        }
        if (!jinja_spend_on(jinja, part)) {
            return false;
        }
        *out = memcmp(at, part.string, part.length) == 0 ? at : NULL;
    }
    return true;
}

/* The part that the arguments `start` and `end` leave. It is inside out where `start` lies past the end. */
static bool narrowed(Jinja *jinja, const Call *call, Range *out)
{
    int64_t length = (int64_t)utf8_count(call->self.string, call->self.length);
    int64_t bounds[2] = {0, length};
    const char *places[2];
    for (int i = 0; i < 2; i++) {
        if (!optional_int(jinja, call->args[1 + i], "a position", &bounds[i])) {
            return false;
        }
        bounds[i] += bounds[i] < 0 ? length : 0;
        places[i] = utf8_skip(call->self.string, bounds[i] < 0 ? 0 : (size_t)bounds[i]);
    }
    *out = (Range){places[0] + (bounds[0] > length), places[1]};
    return true;
}

static bool need_part(Jinja *jinja, const Call *call, Value part)
{
    const char *string;
    return part.kind == VALUE_STRING ||
           value_need_string(jinja, part, arena_printf(jinja->arena, "the argument of %s()", call->name), &string);
}

static bool need_separator(Jinja *jinja, const Call *call)
{
    return need_part(jinja, call, call->args[0]) && (call->args[0].length > 0 || jinja_fail(jinja, "empty separator"));
}

static bool find(Jinja *jinja, const Call *call, Value *out)
{
    Range range;
    const char *found;
    if (!need_part(jinja, call, call->args[0]) || !narrowed(jinja, call, &range) ||
        !search(jinja, range, call->args[0], call->variant & FROM_END, &found)) {
        return false;
    }
    *out = value_int(found ? (int64_t)utf8_count(call->self.string, (size_t)(found - call->self.string)) : -1);
    return found || !(call->variant & MUST_FIND) || jinja_fail(jinja, "substring not found");
}

static bool count(Jinja *jinja, const Call *call, Value *out)
{
    Range range;
    Value part = call->args[0];
    if (!need_part(jinja, call, part) || !narrowed(jinja, call, &range)) {
        return false;
    }
    *out = value_int(0);
    if (part.length == 0 && range.start <= range.end) {
        out->integer = (int64_t)utf8_count(range.start, (size_t)(range.end - range.start)) + 1;
    }
    for (const char *found; part.length > 0 && search(jinja, range, part, false, &found) && found; out->integer++) {
        range.start = found + part.length;
    }
    return true;
}

static bool has_affix(Range range, Value affix, bool at_end)
{
    return range.end - range.start >= (ptrdiff_t)affix.length &&
           memcmp(at_end ? range.end - affix.length : range.start, affix.string, affix.length) == 0;
}

static bool starts_or_ends_with(Jinja *jinja, const Call *call, Value *out)
{
    Range range;
    Value given = call->args[0];
    Values affixes = given.kind == VALUE_TUPLE ? *given.list : (Values){&given, 1, 1};
    bool ok = narrowed(jinja, call, &range) && jinja_spend(jinja, affixes.count);
    *out = value_bool(false);
    for (size_t i = 0; ok && !out->integer && i < affixes.count; i++) {
        ok = need_part(jinja, call, affixes.items[i]) && jinja_spend_on(jinja, affixes.items[i]);
        *out = value_bool(ok && has_affix(range, affixes.items[i], call->variant));
    }
    return ok;
}

static bool remove_affix(Jinja *jinja, const Call *call, Value *out)
{
    Range range = whole(call->self);
    if (!need_part(jinja, call, call->args[0])) {
        return false;
    }
    size_t cut = has_affix(range, call->args[0], call->variant) ? call->args[0].length : 0;
    *out = piece(jinja, call, range.start + (call->variant ? 0 : cut), range.end - (call->variant ? cut : 0));
    return true;
}

static bool replace(Jinja *jinja, const Call *call, Value *out)
{
    Value old = call->args[0];
    Value replacement = call->args[1];
    int64_t left = -1;
    if (!need_part(jinja, call, old) || !need_part(jinja, call, replacement) ||
        !optional_int(jinja, call->args[2], "the count", &left) ||
        (call->self.markup && !value_escape(jinja, replacement, &replacement))) {
        return false;
    }
    Text text = {.arena = jinja->arena};
    Range rest = whole(call->self);
    for (const char *found; left != 0 && search(jinja, rest, old, false, &found) && found; left -= left > 0) {
        text_add_bytes(&text, rest.start, (size_t)(found - rest.start));
        if (!text_add_value(jinja, &text, replacement)) {
            return false;
        }
        rest.start = found + old.length;
        if (old.length == 0) {
            if (!*found) {
                break;
            }
            rest.start = utf8_skip(found, 1);
            text_add_bytes(&text, found, (size_t)(rest.start - found));
        }
    }
    text_add(&text, rest.start);
    bool ok = value_of_text(jinja, &text, out);
    out->markup = call->self.markup;
    return ok;
}

static bool partition(Jinja *jinja, const Call *call, Value *out)
{
    Range range = whole(call->self);
    const char *found;
    if (!need_separator(jinja, call) || !search(jinja, range, call->args[0], call->variant, &found)) {
        return false;
    }
    const char *cut = found ? found : call->variant ? range.start : range.end;
    const char *after = found ? found + call->args[0].length : cut;
    Value parts[] = {piece(jinja, call, range.start, cut), piece(jinja, call, cut, after),
                     piece(jinja, call, after, range.end)};
    *out = value_sequence(jinja->arena, VALUE_TUPLE, parts, COUNT_OF(parts));
    return true;
}

/* Moves one end of the range inwards over spaces, or over all else. */
static void pass_over(Range *range, bool spaces, bool from_end)
{
    while (range->start < range->end) {
        const char *start = from_end ? utf8_previous(range->start, range->end) : range->start;
        const char *end = start;
        if (unicode_is_space(utf8_next(&end)) != spaces) {
            return;
        }
        *range = from_end ? (Range){range->start, start} : (Range){end, range->end};
    }
}

static bool split_at_spaces(Jinja *jinja, const Call *call, int64_t left, Value list)
{
    Range rest = whole(call->self);
    for (pass_over(&rest, true, call->variant); rest.start<rest.end; left -= left> 0) {
        Range word = rest;
        if (left == 0) {
            return list_append(jinja, list, piece(jinja, call, rest.start, rest.end));
        }
        pass_over(&rest, false, call->variant);
        word = call->variant ? (Range){rest.end, word.end} : (Range){word.start, rest.start};
        if (!list_append(jinja, list, piece(jinja, call, word.start, word.end))) {
            return false;
        }
        pass_over(&rest, true, call->variant);
    }
    return true;
}

static bool split_at_separator(Jinja *jinja, const Call *call, int64_t left, Value list)
{
    Range rest = whole(call->self);
    for (; left != 0; left -= left > 0) {
        const char *found;
        if (!search(jinja, rest, call->args[0], call->variant, &found)) {
            return false;
        }
        if (!found) {
            break;
        }
        Range before = {rest.start, found};
        Range after = {found + call->args[0].length, rest.end};
        Range taken = call->variant ? after : before;
        rest = call->variant ? before : after;
        if (!list_append(jinja, list, piece(jinja, call, taken.start, taken.end))) {
            return false;
        }
    }
    return list_append(jinja, list, piece(jinja, call, rest.start, rest.end));
}

static bool split(Jinja *jinja, const Call *call, Value *out)
{
    int64_t limit = -1;
    bool at_spaces = call->args[0].kind == VALUE_ABSENT || call->args[0].kind == VALUE_NONE;
    *out = value_list(jinja->arena);
    return optional_int(jinja, call->args[1], "maxsplit", &limit) && (at_spaces || need_separator(jinja, call)) &&
           (at_spaces ? split_at_spaces : split_at_separator)(jinja, call, limit, *out) &&
           (!call->variant || value_slice(jinja, *out, (Value[3]){[2] = value_int(-1)}, out));
}

static bool ends_line(uint32_t character)
{
    return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) || character == 0x85 ||
           character == 0x2028 || character == 0x2029;
}

static bool split_lines(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_list(jinja->arena);
    for (const char *at = call->self.string; *at;) {
        const char *start = at;
        const char *end = at;
        while (*at && !ends_line(utf8_next(&at))) {
            end = at;
        }
        at += *end == '\r' && *at == '\n';
        if (!list_append(jinja, *out, piece(jinja, call, start, value_truth(call->args[0]) ? at : end))) {
            return false;
        }
    }
    return true;
}

const Native string_search_methods[] = {
    {"find", "sub start? end?", find, 0},
    {"rfind", "sub start? end?", find, FROM_END},
    {"index", "sub start? end?", find, MUST_FIND},
    {"rindex", "sub start? end?", find, MUST_FIND | FROM_END},
    {"count", "sub start? end?", count, 0},
    {"startswith", "prefix start? end?", starts_or_ends_with, 0},
    {"endswith", "suffix start? end?", starts_or_ends_with, FROM_END},
    {"removeprefix", "prefix", remove_affix, 0},
    {"removesuffix", "suffix", remove_affix, FROM_END},
    {"replace", "old new count?", replace, 0},
    {"partition", "sep", partition, 0},
    {"rpartition", "sep", partition, FROM_END},
    {"split", "sep? maxsplit?", split, 0},
    {"rsplit", "sep? maxsplit?", split, FROM_END},
    {"splitlines", "keepends?", split_lines, 0},
    {0},
};

#include "jinja/filters/filters.h"

#include <string.h>

static bool fall_back(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    bool lacking = call->self.kind == VALUE_UNDEFINED || (value_truth(call->args[1]) && !value_truth(call->self));
    *out = lacking ? value_or(call->args[0], value_string("")) : call->self;
    return true;
}

static bool attribute_alone(Jinja *jinja, const Call *call, Value *out)
{
    const char *name;
    if (!value_text(jinja, call->args[0], &name) || !value_own_attribute(jinja, call->self, name, out)) {
        return false;
    }
    *out = value_or(*out, value_undefined(arena_printf(jinja->arena, "'%s object' has no attribute '%s'",
                                                       value_type_name(call->self), name)));
    return jinja->host.lenient || value_need_defined(jinja, call->self);
}

static const Native general_filters[] = {
    {"default", "default_value? boolean?", fall_back, 0},
    {"d", "default_value? boolean?", fall_back, 0},
    {"attr", "name", attribute_alone, 0},
    {"random", "* **", native_unsupported, 0},
    {"urlize", "* **", native_unsupported, 0},
    {0},
};

static const Native *find_filter(const Jinja *jinja, const char *name)
{
    const Native *const tables[] = {jinja->host.filters, general_filters, text_filters,  sequence_filters,
                                    ordering_filters,    number_filters,  layout_filters};
    const Native *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(tables); i++) {
        found = native_find(tables[i], name);
    }
    return found;
}

bool filter_exists(const Jinja *jinja, const char *name)
{
    return find_filter(jinja, name) != NULL;
}

bool filter_apply(Jinja *jinja, const char *name, Value input, const CallArguments *arguments, Value *out)
{
    if (value_is_unknown(input) &&
        (text_equal(name, "int") || text_equal(name, "float") || text_equal(name, "string"))) {
        *out = input;
        return true;
    }
    const Native *filter = find_filter(jinja, name);
    return filter ? native_call(jinja, filter, input, jinja->host.context, arguments, out)
                  : jinja_fail(jinja, "no filter named '%s'", name);
}

bool test_apply(Jinja *jinja, const char *name, Value input, const CallArguments *arguments, Value *out)
{
    const Native *test = native_find(standard_tests, name);
    return test ? native_call(jinja, test, input, NULL, arguments, out) : jinja_fail(jinja, "no test named '%s'", name);
}

bool follow_attribute(Jinja *jinja, Value item, Value attribute, Value fallback, Value *out)
{
    *out = item;
    if (attribute.kind == VALUE_ABSENT || attribute.kind == VALUE_NONE) {
        return true;
    }
    const char *rest = attribute.kind == VALUE_STRING ? attribute.string : "";
    do {
        Value key = attribute;
        if (attribute.kind == VALUE_STRING) {
            key = value_substring(jinja->arena, rest, strcspn(rest, "."));
            rest += key.length;
            int64_t index;
            if (strspn(key.string, "0123456789") == key.length && text_to_integer(key.string, &index)) {
                key = value_int(index);
            }
        }
        if (!jinja_spend(jinja, 1) || !value_item(jinja, *out, key, out)) {
            return false;
        }
        *out = out->kind == VALUE_UNDEFINED && value_is_given(fallback) ? fallback : *out;
    } while (*rest++ == '.');
    return true;
}

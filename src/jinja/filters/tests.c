/* What may follow `is`. */
#include "jinja/filters/filters.h"

typedef enum {
    IS_DEFINED,
    IS_UNDEFINED,
    IS_NONE,
    IS_BOOLEAN,
    IS_TRUE,
    IS_FALSE,
    IS_INTEGER,
    IS_FLOAT,
    IS_NUMBER,
    IS_STRING,
    IS_MAPPING,
    IS_ITERABLE,
    IS_SEQUENCE,
    IS_CALLABLE,
    IS_ESCAPED
} Trait;

static bool is_sequence(Value value)
{
    bool is_view = text_starts_with(value_type_name(value), "dict_");
    return value_is_iterable(value) && value.kind != VALUE_SET && !value_is_generator(value) && !is_view;
}

static bool has_trait(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja;
    Value value = call->self;
    const bool traits[] = {
        [IS_DEFINED] = value.kind != VALUE_UNDEFINED,
        [IS_UNDEFINED] = value.kind == VALUE_UNDEFINED,
        [IS_NONE] = value.kind == VALUE_NONE,
        [IS_BOOLEAN] = value.kind == VALUE_BOOL,
        [IS_TRUE] = value.kind == VALUE_BOOL && value.integer,
        [IS_FALSE] = value.kind == VALUE_BOOL && !value.integer,
        [IS_INTEGER] = value.kind == VALUE_INT,
        [IS_FLOAT] = value.kind == VALUE_FLOAT,
        [IS_NUMBER] = value_is_number(value),
        [IS_STRING] = value.kind == VALUE_STRING,
        [IS_MAPPING] = value_is_mapping(value),
        [IS_ITERABLE] = value_is_iterable(value),
        [IS_SEQUENCE] = is_sequence(value),
        [IS_CALLABLE] = value_is_callable(value),
        [IS_ESCAPED] = value.markup,
    };
    *out = value_bool(traits[call->variant]);
    return true;
}

static bool compares(Jinja *jinja, const Call *call, Value *out)
{
    bool holds;
    bool ok = value_compare(jinja, (Comparison)call->variant, call->self, call->args[0], &holds);
    *out = value_bool(holds);
    return ok;
}

/* The variant is the remainder. */
static bool leaves(Jinja *jinja, const Call *call, Value *out)
{
    Value remainder;
    bool equal = false;
    bool ok =
        value_arithmetic(jinja, ARITHMETIC_MODULO, call->self, value_or(call->args[0], value_int(2)), &remainder) &&
        value_equal(jinja, remainder, value_int(call->variant), &equal);
    *out = value_bool(equal);
    return ok;
}

static bool is_in_case(Jinja *jinja, const Call *call, Value *out)
{
    Value string;
    return value_to_string(jinja, call->self, &string) &&
           string_call(jinja, string, call->variant ? "isupper" : "islower", NULL, 0, out);
}

static bool is_same(Jinja *jinja, const Call *call, Value *out)
{
    Value a = call->self;
    Value b = call->args[0];
    bool same = a.kind == b.kind && a.kind != VALUE_UNDEFINED;
    bool ok = true;
    if (value_is_sequence(a) || a.kind == VALUE_DICT || a.kind == VALUE_SET) {
        same = same && a.list == b.list;
    } else if (same) {
        ok = value_equal(jinja, a, b, &same);
    }
    *out = value_bool(same);
    return ok;
}

static bool names_one(Jinja *jinja, const Call *call, Value *out)
{
    const char *name = call->self.kind == VALUE_STRING ? call->self.string : "";
    *out = value_bool(call->variant ? filter_exists(jinja, name) : native_find(standard_tests, name) != NULL);
    return true;
}

const Native standard_tests[] = {
    {"defined", "", has_trait, IS_DEFINED},
    {"undefined", "", has_trait, IS_UNDEFINED},
    {"none", "", has_trait, IS_NONE},
    {"boolean", "", has_trait, IS_BOOLEAN},
    {"true", "", has_trait, IS_TRUE},
    {"false", "", has_trait, IS_FALSE},
    {"integer", "", has_trait, IS_INTEGER},
    {"float", "", has_trait, IS_FLOAT},
    {"number", "", has_trait, IS_NUMBER},
    {"string", "", has_trait, IS_STRING},
    {"mapping", "", has_trait, IS_MAPPING},
    {"iterable", "", has_trait, IS_ITERABLE},
    {"sequence", "", has_trait, IS_SEQUENCE},
    {"callable", "", has_trait, IS_CALLABLE},
    {"escaped", "", has_trait, IS_ESCAPED},
    {"eq", "other", compares, COMPARISON_EQUAL},
    {"equalto", "other", compares, COMPARISON_EQUAL},
    {"==", "other", compares, COMPARISON_EQUAL},
    {"ne", "other", compares, COMPARISON_NOT_EQUAL},
    {"!=", "other", compares, COMPARISON_NOT_EQUAL},
    {"lt", "other", compares, COMPARISON_LESS},
    {"lessthan", "other", compares, COMPARISON_LESS},
    {"<", "other", compares, COMPARISON_LESS},
    {"le", "other", compares, COMPARISON_LESS_OR_EQUAL},
    {"<=", "other", compares, COMPARISON_LESS_OR_EQUAL},
    {"gt", "other", compares, COMPARISON_GREATER},
    {"greaterthan", "other", compares, COMPARISON_GREATER},
    {">", "other", compares, COMPARISON_GREATER},
    {"ge", "other", compares, COMPARISON_GREATER_OR_EQUAL},
    {">=", "other", compares, COMPARISON_GREATER_OR_EQUAL},
    {"in", "seq", compares, COMPARISON_IN},
    {"even", "", leaves, 0},
    {"odd", "", leaves, 1},
    {"divisibleby", "num", leaves, 0},
    {"lower", "", is_in_case, false},
    {"upper", "", is_in_case, true},
    {"sameas", "other", is_same, 0},
    {"filter", "", names_one, true},
    {"test", "", names_one, false},
    {0},
};

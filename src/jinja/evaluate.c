#include "jinja/filters/filters.h"
#include "jinja/interpreter.h"

#include <string.h>

bool interpreter_enter(Jinja *jinja)
{
    if (++jinja->depth > JINJA_DEPTH_LIMIT) {
        return jinja_fail(jinja, "statements and expressions are nested past the limit of %s levels",
                          text_number(jinja->arena, JINJA_DEPTH_LIMIT));
    }
    return jinja_spend(jinja, 1);
}

/* Evaluates a part of `whole`, and comes back to its line. */
static bool operand(Jinja *jinja, Scope *scope, const Expression *whole, const Expression *part, Value *out)
{
    bool ok = evaluate(jinja, scope, part, out);
    jinja->line = whole->line;
    return ok;
}

static bool evaluate_container(Jinja *jinja, Scope *scope, const Expression *container, Value *out)
{
    Value items = container->kind == EXPRESSION_TUPLE ? value_tuple(jinja->arena) : value_list(jinja->arena);
    for (size_t i = 0; i < container->parts.count; i++) {
        Value item;
        if (!operand(jinja, scope, container, container->parts.items[i].expression, &item)) {
            return false;
        }
        list_add(jinja->arena, items, item);
    }
    *out = container->kind == EXPRESSION_DICT ? value_dict(jinja->arena) : items;
    for (size_t i = 0; container->kind == EXPRESSION_DICT && i < items.list->count; i += 2) {
        if (!dict_put(jinja, *out, items.list->items[i], items.list->items[i + 1])) {
            return false;
        }
    }
    return true;
}

static bool add_keyword(Jinja *jinja, CallArguments *arguments, Value key, Value value)
{
    const char *name;
    if (!value_need_string(jinja, key, "a keyword", &name)) {
        return false;
    }
    if (arguments->keywords.kind == VALUE_ABSENT) {
        arguments->keywords = value_dict(jinja->arena);
    }
    if (dict_get(arguments->keywords, name).kind != VALUE_ABSENT) {
        return jinja_fail(jinja, "the keyword argument '%s' is given twice", name);
    }
    return dict_put(jinja, arguments->keywords, key, value);
}

static bool add_argument(Jinja *jinja, CallArguments *arguments, const Part *part, Value value)
{
    if (part->role == ARGUMENT_KEYWORD) {
        return add_keyword(jinja, arguments, value_string(part->name), value);
    }
    if (part->role == ARGUMENT_KEYWORD_SPREAD) {
        bool ok = (value.kind == VALUE_UNDEFINED && jinja->host.lenient) || value_pairs(jinja, value, &value);
        for (size_t i = 0; ok && value.kind == VALUE_LIST && i < value.list->count; i++) {
            const Value *pair = value.list->items[i].list->items;
            ok = add_keyword(jinja, arguments, pair[0], pair[1]);
        }
        return ok;
    }
    Values items = {&value, 1, 1};
    if (part->role == ARGUMENT_SPREAD && !value_items(jinja, value, &items)) {
        return false;
    }
    for (size_t i = 0; i < items.count; i++) {
        LIST_PUSH(jinja->arena, &arguments->positional, items.items[i]);
    }
    return true;
}

static bool evaluate_arguments(Jinja *jinja, Scope *scope, const Expression *call, CallArguments *out)
{
    *out = (CallArguments){0};
    for (size_t i = 0; i < call->parts.count; i++) {
        Value value;
        if (!operand(jinja, scope, call, call->parts.items[i].expression, &value) ||
            !add_argument(jinja, out, &call->parts.items[i], value)) {
            return false;
        }
    }
    jinja->line = call->line;
    return true;
}

bool evaluate_call(Jinja *jinja, Scope *scope, const Expression *call, Value caller, Value *out)
{
    Value callee;
    CallArguments arguments;
    return evaluate(jinja, scope, call->left, &callee) && evaluate_arguments(jinja, scope, call, &arguments) &&
           (caller.kind == VALUE_ABSENT || add_keyword(jinja, &arguments, value_string("caller"), caller)) &&
           value_call(jinja, callee, &arguments, out);
}

static bool apply(Jinja *jinja, Scope *scope, const Expression *expression, Value input, Value *out)
{
    CallArguments arguments;
    return evaluate_arguments(jinja, scope, expression, &arguments) &&
           (expression->kind == EXPRESSION_TEST ? test_apply : filter_apply)(jinja, expression->name, input, &arguments,
                                                                             out);
}

bool evaluate_filters(Jinja *jinja, Scope *scope, const Expression *filter, Value *text)
{
    if (!filter) {
        return true;
    }
    bool ok = interpreter_enter(jinja) && evaluate_filters(jinja, scope, filter->left, text) &&
              apply(jinja, scope, filter, *text, text);
    jinja->depth--;
    return ok;
}

static bool evaluate_slice(Jinja *jinja, Scope *scope, const Expression *slice, Value left, Value *out)
{
    Value bounds[3] = {0};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        const Expression *bound = slice->parts.items[i].expression;
        if (bound && !operand(jinja, scope, slice, bound, &bounds[i])) {
            return false;
        }
    }
    return value_slice(jinja, left, bounds, out);
}

static bool evaluate_join(Jinja *jinja, Scope *scope, const Expression *join, Value left, Value *out)
{
    Value *strings = ARENA_ARRAY(jinja->arena, Value, join->parts.count + 1);
    bool ok = value_to_string(jinja, left, &strings[0]);
    for (size_t i = 0; ok && i < join->parts.count; i++) {
        Value part;
        ok = operand(jinja, scope, join, join->parts.items[i].expression, &part) &&
             value_to_string(jinja, part, &strings[i + 1]);
    }
    return ok && strings_concatenate(jinja, strings, join->parts.count + 1, out);
}

static bool evaluate_comparison(Jinja *jinja, Scope *scope, const Expression *chain, Value left, Value *out)
{
    bool holds = true;
    for (size_t i = 0; holds && i < chain->parts.count; i++) {
        Value right;
        if (!operand(jinja, scope, chain, chain->parts.items[i].expression, &right) ||
            !value_compare(jinja, (Comparison)chain->parts.items[i].role, left, right, &holds)) {
            return false;
        }
        left = right;
    }
    *out = value_bool(holds);
    return true;
}

static bool evaluate_conditional(Jinja *jinja, Scope *scope, const Expression *conditional, Value *out)
{
    if (!evaluate(jinja, scope, conditional->right, out)) {
        return false;
    }
    if (value_truth(*out) || conditional->parts.count > 0) {
        return evaluate(jinja, scope, value_truth(*out) ? conditional->left : conditional->parts.items[0].expression,
                        out);
    }
    *out = value_undefined("an inline `if` was false and has no `else`");
    return true;
}

/* The expressions that start by evaluating their left side. */
static bool evaluate_on(Jinja *jinja, Scope *scope, const Expression *expression, Value left, Value *out)
{
    Value right;
    switch (expression->kind) {
    case EXPRESSION_ATTRIBUTE:
        return value_attribute(jinja, left, expression->name, out);
    case EXPRESSION_ITEM:
        return operand(jinja, scope, expression, expression->right, &right) && value_item(jinja, left, right, out);
    case EXPRESSION_SLICE:
        return evaluate_slice(jinja, scope, expression, left, out);
    case EXPRESSION_FILTER:
    case EXPRESSION_TEST:
        return apply(jinja, scope, expression, left, out);
    case EXPRESSION_NOT:
        *out = value_bool(!value_truth(left));
        return true;
    case EXPRESSION_SIGN:
        return value_negate(jinja, left, out) &&
               (expression->operation == ARITHMETIC_SUBTRACT || value_negate(jinja, *out, out));
    case EXPRESSION_ARITHMETIC:
        return operand(jinja, scope, expression, expression->right, &right) &&
               value_arithmetic(jinja, expression->operation, left, right, out);
    case EXPRESSION_JOIN:
        return evaluate_join(jinja, scope, expression, left, out);
    case EXPRESSION_COMPARISON:
        return evaluate_comparison(jinja, scope, expression, left, out);
    default: /* `and`, `or` */
        *out = left;
        return value_truth(left) == (expression->kind == EXPRESSION_OR) ||
               evaluate(jinja, scope, expression->right, out);
    }
}

static bool dispatch(Jinja *jinja, Scope *scope, const Expression *expression, Value *out)
{
    Value left;
    switch (expression->kind) {
    case EXPRESSION_CONSTANT:
        *out = expression->value;
        return true;
    case EXPRESSION_UNSUPPORTED:
        return jinja_fail(jinja, "%s", expression->name);
    case EXPRESSION_NAME:
        return scope_find(jinja, scope, expression->name, out);
    case EXPRESSION_LIST:
    case EXPRESSION_TUPLE:
    case EXPRESSION_DICT:
        return evaluate_container(jinja, scope, expression, out);
    case EXPRESSION_CALL:
        return evaluate_call(jinja, scope, expression, (Value){0}, out);
    case EXPRESSION_CONDITIONAL:
        return evaluate_conditional(jinja, scope, expression, out);
    default:
        return operand(jinja, scope, expression, expression->left, &left) &&
               evaluate_on(jinja, scope, expression, left, out);
    }
}

bool evaluate(Jinja *jinja, Scope *scope, const Expression *expression, Value *out)
{
    *out = value_none();
    jinja->line = expression->line;
    bool ok = interpreter_enter(jinja) && dispatch(jinja, scope, expression, out);
    jinja->depth--;
    return ok;
}

/* ---- Python's literals, which are nearly a part of Jinja's expressions ---- */

static bool is_literal(const Expression *expression)
{
    if (expression->kind == EXPRESSION_SIGN) {
        return expression->left->kind == EXPRESSION_CONSTANT && !expression->left->name;
    }
    bool literal = expression->kind == EXPRESSION_LIST || expression->kind == EXPRESSION_TUPLE ||
                   expression->kind == EXPRESSION_DICT ||
                   (expression->kind == EXPRESSION_CONSTANT && (!expression->name || *expression->name < 'a'));
    for (size_t i = 0; literal && i < expression->parts.count; i++) {
        literal = is_literal(expression->parts.items[i].expression);
    }
    return literal;
}

Value value_read_literal(Jinja *jinja, const char *text)
{
    double real;
    if (strchr(text, '.') && !text[strspn(text, "0123456789.eE+-")] && text_to_real(text, &real)) {
        return value_float(real);
    }
    Error ignored = {0};
    const Template *template;
    JinjaSource source = {.text = arena_printf(jinja->arena, "{{ %s }}", text)};
    if (!jinja_parse(jinja->arena, &source, &template, &ignored) || template->body->statements.count != 1) {
        return (Value){0};
    }
    const Expression *expression = template->body->statements.items[0]->value;
    Value value;
    bool ok = is_literal(expression) && evaluate(jinja_start(jinja->arena, NULL, &ignored), NULL, expression, &value);
    return ok ? value : (Value){0};
}

#include "jinja/parser.h"

/* From the loosest binding to the tightest. All binary operators group to the left, even **. */
typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_SUM,
    LEVEL_JOIN,
    LEVEL_PRODUCT,
    LEVEL_POWER,
    LEVEL_UNARY
} Level;

typedef struct {
    const char *text;
    Level level;
    ExpressionKind kind;
    int operation;
} Operator;

static const Operator operators[] = {
    {"or", LEVEL_OR, EXPRESSION_OR, 0},
    {"and", LEVEL_AND, EXPRESSION_AND, 0},
    {"==", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_EQUAL},
    {"!=", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_NOT_EQUAL},
    {"<", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_LESS},
    {"<=", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_LESS_OR_EQUAL},
    {">", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_GREATER},
    {">=", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_GREATER_OR_EQUAL},
    {"in", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_IN},
    {"not", LEVEL_COMPARISON, EXPRESSION_COMPARISON, COMPARISON_NOT_IN},
    {"+", LEVEL_SUM, EXPRESSION_ARITHMETIC, ARITHMETIC_ADD},
    {"-", LEVEL_SUM, EXPRESSION_ARITHMETIC, ARITHMETIC_SUBTRACT},
    {"~", LEVEL_JOIN, EXPRESSION_JOIN, 0},
    {"*", LEVEL_PRODUCT, EXPRESSION_ARITHMETIC, ARITHMETIC_MULTIPLY},
    {"/", LEVEL_PRODUCT, EXPRESSION_ARITHMETIC, ARITHMETIC_DIVIDE},
    {"//", LEVEL_PRODUCT, EXPRESSION_ARITHMETIC, ARITHMETIC_FLOOR_DIVIDE},
    {"%", LEVEL_PRODUCT, EXPRESSION_ARITHMETIC, ARITHMETIC_MODULO},
    {"**", LEVEL_POWER, EXPRESSION_ARITHMETIC, ARITHMETIC_POWER},
};

Expression *expression_new(Parser *parser, ExpressionKind kind, const Expression *left)
{
    Expression *expression = ARENA_NEW(parser->arena, Expression);
    *expression = (Expression){.kind = kind, .line = parser->previous.line, .left = left};
    return expression;
}

static void add_part(Parser *parser, Expression *whole, Part part)
{
    LIST_PUSH(parser->arena, &whole->parts, part);
}

void expression_add(Parser *parser, Expression *whole, const Expression *part)
{
    add_part(parser, whole, (Part){.expression = part});
}

static const Expression *parse_name(Parser *parser)
{
    const char *name = parser_expect_name(parser);
    Expression *expression = expression_new(parser, EXPRESSION_CONSTANT, NULL);
    expression->name = name;
    if (text_equal(name, "true") || text_equal(name, "True")) {
        expression->value = value_bool(true);
    } else if (text_equal(name, "false") || text_equal(name, "False")) {
        expression->value = value_bool(false);
    } else if (text_equal(name, "none") || text_equal(name, "None")) {
        expression->value = value_none();
    } else {
        expression->kind = EXPRESSION_NAME;
        parser_mention(parser, name, false);
    }
    return expression;
}

static const Expression *parse_literal(Parser *parser)
{
    Lexeme first = parser_advance(parser);
    bool supported = first.kind != LEXEME_UNSUPPORTED;
    Expression *literal = expression_new(parser, supported ? EXPRESSION_CONSTANT : EXPRESSION_UNSUPPORTED, NULL);
    literal->value = first.value;
    literal->name = supported ? NULL : first.value.string;
    if (first.kind == LEXEME_STRING && parser->token.kind == LEXEME_STRING) {
        Text joined = {.arena = parser->arena};
        text_add(&joined, first.value.string);
        while (parser->token.kind == LEXEME_STRING) {
            text_add(&joined, parser_advance(parser).value.string);
        }
        literal->value = value_string(text_string(&joined));
    }
    return literal;
}

static const Expression *parse_container(Parser *parser, ExpressionKind kind)
{
    Expression *container = expression_new(parser, kind, NULL);
    while (parser_has_item(parser, container->parts.count, kind == EXPRESSION_DICT ? "}" : "]")) {
        expression_add(parser, container, parse_expression(parser));
        if (kind == EXPRESSION_DICT) {
            parser_expect(parser, ":");
            expression_add(parser, container, parse_expression(parser));
        }
    }
    return container;
}

static bool starts_primary(Lexeme token)
{
    return token.kind == LEXEME_NAME || token.kind == LEXEME_STRING || token.kind == LEXEME_NUMBER ||
           token.kind == LEXEME_UNSUPPORTED || lexeme_is(token, "(") || lexeme_is(token, "[") || lexeme_is(token, "{");
}

static const Expression *parse_primary(Parser *parser)
{
    if (!starts_primary(parser->token)) {
        parser_fail_expecting(parser, "an expression");
        return expression_new(parser, EXPRESSION_TUPLE, NULL);
    }
    if (parser->token.kind != LEXEME_OPERATOR) {
        return parser->token.kind == LEXEME_NAME ? parse_name(parser) : parse_literal(parser);
    }
    Lexeme bracket = parser_advance(parser);
    if (!lexeme_is(bracket, "(")) {
        return parse_container(parser, lexeme_is(bracket, "[") ? EXPRESSION_LIST : EXPRESSION_DICT);
    }
    const Expression *inner =
        lexeme_is(parser->token, ")") ? expression_new(parser, EXPRESSION_TUPLE, NULL) : parse_tuple(parser, true);
    parser_expect(parser, ")");
    return inner;
}

/* After the opening parenthesis. */
static void parse_arguments(Parser *parser, Expression *call)
{
    bool past_positional = false;
    while (parser_has_item(parser, call->parts.count, ")")) {
        Part argument = {.role = ARGUMENT_POSITIONAL};
        if (parser_accept(parser, "*")) {
            argument.role = ARGUMENT_SPREAD;
        } else if (parser_accept(parser, "**")) {
            argument.role = ARGUMENT_KEYWORD_SPREAD;
        } else if (parser->token.kind == LEXEME_NAME && lexeme_is(parser->next, "=")) {
            argument = (Part){.name = parser_expect_name(parser), .role = ARGUMENT_KEYWORD};
            parser_advance(parser);
        } else if (past_positional) {
            parser_fail(parser, parser->token.line, "a positional argument follows a keyword or * argument");
        }
        past_positional |= argument.role != ARGUMENT_POSITIONAL;
        argument.expression = parse_expression(parser);
        add_part(parser, call, argument);
    }
}

static const Expression *parse_call(Parser *parser, const Expression *callee)
{
    Expression *call = expression_new(parser, EXPRESSION_CALL, callee);
    parse_arguments(parser, call);
    return call;
}

static const Expression *parse_bound(Parser *parser)
{
    return lexeme_is(parser->token, ":") || lexeme_is(parser->token, "]") ? NULL : parse_expression(parser);
}

static const Expression *parse_subscript(Parser *parser, const Expression *container)
{
    Expression *subscript = expression_new(parser, EXPRESSION_ITEM, container);
    const Expression *first = lexeme_is(parser->token, ":") ? NULL : parse_expression(parser);
    if (parser_accept(parser, ":")) {
        subscript->kind = EXPRESSION_SLICE;
        expression_add(parser, subscript, first);
        expression_add(parser, subscript, parse_bound(parser));
        expression_add(parser, subscript, parser_accept(parser, ":") ? parse_bound(parser) : NULL);
    } else if (lexeme_is(parser->token, ",")) {
        Expression *tuple = expression_new(parser, EXPRESSION_TUPLE, NULL);
        expression_add(parser, tuple, first);
        while (parser_accept(parser, ",")) {
            expression_add(parser, tuple, parse_expression(parser));
        }
        subscript->right = tuple;
    } else {
        subscript->right = first;
    }
    parser_expect(parser, "]");
    return subscript;
}

static const Expression *parse_attribute(Parser *parser, const Expression *owner)
{
    bool numbered = parser->token.kind == LEXEME_NUMBER && parser->token.value.kind == VALUE_INT;
    Expression *access = expression_new(parser, numbered ? EXPRESSION_ITEM : EXPRESSION_ATTRIBUTE, owner);
    if (numbered) {
        access->right = parse_literal(parser);
    } else {
        access->name = parser_expect_name(parser);
    }
    return access;
}

static const Expression *parse_postfix(Parser *parser, const Expression *expression)
{
    for (;;) {
        if (parser_accept(parser, ".")) {
            expression = parse_attribute(parser, expression);
        } else if (parser_accept(parser, "[")) {
            expression = parse_subscript(parser, expression);
        } else if (parser_accept(parser, "(")) {
            expression = parse_call(parser, expression);
        } else {
            return expression;
        }
    }
}

static const char *parse_dotted_name(Parser *parser)
{
    const char *name = parser_expect_name(parser);
    Text dotted = {.arena = parser->arena};
    while (parser_accept(parser, ".")) {
        text_addf(&dotted, ".%s", parser_expect_name(parser));
    }
    return dotted.length ? arena_printf(parser->arena, "%s%s", name, dotted.bytes) : name;
}

const Expression *parse_filter(Parser *parser, const Expression *input)
{
    Expression *filter = expression_new(parser, EXPRESSION_FILTER, input);
    filter->name = parse_dotted_name(parser);
    if (parser_accept(parser, "(")) {
        parse_arguments(parser, filter);
    }
    return filter;
}

static const Expression *parse_test(Parser *parser, const Expression *input)
{
    Expression *test = expression_new(parser, EXPRESSION_TEST, input);
    bool negated = parser_accept(parser, "not");
    test->name = parse_dotted_name(parser);
    Lexeme token = parser->token;
    if (parser_accept(parser, "(")) {
        parse_arguments(parser, test);
    } else if (starts_primary(token) && !lexeme_is(token, "else") && !lexeme_is(token, "or") &&
               !lexeme_is(token, "and")) {
        expression_add(parser, test, parse_postfix(parser, parse_primary(parser)));
    }
    return negated ? expression_new(parser, EXPRESSION_NOT, test) : test;
}

static const Expression *parse_signed(Parser *parser)
{
    bool negative = parser_accept(parser, "-");
    if (!negative && !parser_accept(parser, "+")) {
        return parse_postfix(parser, parse_primary(parser));
    }
    parser_nest(parser);
    Expression *sign = expression_new(parser, EXPRESSION_SIGN, parse_signed(parser));
    sign->operation = negative ? ARITHMETIC_SUBTRACT : ARITHMETIC_ADD;
    parser->nesting--;
    return sign;
}

static const Expression *parse_filtered(Parser *parser)
{
    const Expression *expression = parse_signed(parser);
    for (;;) {
        if (parser_accept(parser, "|")) {
            expression = parse_filter(parser, expression);
        } else if (parser_accept(parser, "is")) {
            expression = parse_test(parser, expression);
        } else if (parser_accept(parser, "(")) {
            expression = parse_call(parser, expression);
        } else {
            return expression;
        }
    }
}

/* Steps over an operator that binds at least as tightly as `level`. */
static const Operator *accept_operator(Parser *parser, Level level)
{
    if (lexeme_is(parser->token, "not") && !lexeme_is(parser->next, "in")) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].level >= level && parser_accept(parser, operators[i].text)) {
            if (lexeme_is(parser->previous, "not")) {
                parser_advance(parser);
            }
            return &operators[i];
        }
    }
    return NULL;
}

static const Expression *parse_binary(Parser *parser, Level level)
{
    const Expression *left;
    if (level <= LEVEL_NOT && parser_accept(parser, "not")) {
        parser_nest(parser);
        left = expression_new(parser, EXPRESSION_NOT, parse_binary(parser, LEVEL_NOT));
        parser->nesting--;
    } else {
        left = parse_filtered(parser);
    }
    Expression *whole = NULL;
    for (const Operator *found; (found = accept_operator(parser, level)); left = whole) {
        bool chains = found->kind == EXPRESSION_COMPARISON || found->kind == EXPRESSION_JOIN;
        if (!chains || !whole || whole->kind != found->kind) {
            whole = expression_new(parser, found->kind, left);
        }
        const Expression *right = parse_binary(parser, found->level + 1);
        if (chains) {
            add_part(parser, whole, (Part){.expression = right, .role = found->operation});
        } else {
            whole->operation = (Arithmetic)found->operation;
            whole->right = right;
        }
    }
    return left;
}

static const Expression *parse_nested(Parser *parser, bool with_conditional)
{
    parser_nest(parser);
    const Expression *expression = parse_binary(parser, LEVEL_OR);
    while (with_conditional && parser_accept(parser, "if")) {
        Expression *conditional = expression_new(parser, EXPRESSION_CONDITIONAL, expression);
        conditional->right = parse_binary(parser, LEVEL_OR);
        if (parser_accept(parser, "else")) {
            expression_add(parser, conditional, parse_expression(parser));
        }
        expression = conditional;
    }
    parser->nesting--;
    return expression;
}

const Expression *parse_expression(Parser *parser)
{
    return parse_nested(parser, true);
}

const Expression *parse_tuple(Parser *parser, bool with_conditional)
{
    const Expression *first = parse_nested(parser, with_conditional);
    if (!lexeme_is(parser->token, ",")) {
        return first;
    }
    Expression *tuple = expression_new(parser, EXPRESSION_TUPLE, NULL);
    expression_add(parser, tuple, first);
    while (parser_accept(parser, ",") && parser->token.kind != LEXEME_PRINT_CLOSE &&
           parser->token.kind != LEXEME_BLOCK_CLOSE && !lexeme_is(parser->token, ")")) {
        expression_add(parser, tuple, parse_nested(parser, with_conditional));
    }
    return tuple;
}

#include "jinja/parser.h"

#include <string.h>

/* The tag whose block is being parsed. */
typedef struct {
    const char *name;
    const char *start; /* of its {% */
    int line;
} Tag;

static void parse_statements(Parser *parser, Statements *out);

static void expect_close(Parser *parser, LexemeKind kind)
{
    if (parser->token.kind != kind) {
        parser_fail_expecting(parser, kind == LEXEME_BLOCK_CLOSE ? "'%}'" : "'}}'");
    }
    parser_advance(parser);
}

/* Ends a tag that opens a block. Jinja allows Python's colon there. */
static void close_opening(Parser *parser)
{
    parser_accept(parser, ":");
    expect_close(parser, LEXEME_BLOCK_CLOSE);
}

/* Steps into the next tag if it has this name. */
static bool accept_tag(Parser *parser, const char *name)
{
    bool found = parser->token.kind == LEXEME_BLOCK_OPEN && lexeme_is(parser->next, name);
    if (found) {
        parser_advance(parser);
        parser_advance(parser);
    }
    return found;
}

static void expect_end(Parser *parser, const Tag *tag)
{
    if (accept_tag(parser, arena_printf(parser->arena, "end%s", tag->name))) {
        return;
    }
    if (parser->token.kind == LEXEME_END) {
        parser_fail(parser, tag->line, "this {%% %s %%} has no {%% end%s %%}", tag->name, tag->name);
    } else {
        parser_fail(parser, parser->next.line, "found '%.*s' where the '%s' of line %d needs its 'end%s'",
                    (int)parser->next.length, parser->next.start, tag->name, tag->line, tag->name);
    }
}

static Body *open_scope(Parser *parser, Surroundings *scope)
{
    Body *body = ARENA_NEW(parser->arena, Body);
    body->mentions = value_dict(parser->arena);
    *scope = (Surroundings){.outer = parser->scope, .body = body, .in_loop = parser->scope && parser->scope->in_loop};
    parser->scope = scope;
    return body;
}

/* The rest of the opening tag, and the statements of the scope that is open. Leaves the scope. */
static void finish_scope(Parser *parser)
{
    Surroundings *scope = parser->scope;
    close_opening(parser);
    parse_statements(parser, &scope->body->statements);
    parser->scope = scope->outer;
}

static void parse_body(Parser *parser, const Tag *tag, Statement *statement)
{
    Surroundings scope;
    statement->body = open_scope(parser, &scope);
    finish_scope(parser);
    expect_end(parser, tag);
}

/* ---- What is assigned to ---- */

static const Expression *parse_targets(Parser *parser);

static const Expression *parse_target(Parser *parser)
{
    if (parser_accept(parser, "(")) {
        parser_nest(parser);
        const Expression *inner = parse_targets(parser);
        parser->nesting--;
        parser_expect(parser, ")");
        return inner;
    }
    Expression *name = expression_new(parser, EXPRESSION_NAME, NULL);
    name->name = parser_expect_name(parser);
    if (!parser_accept(parser, ".")) {
        return name;
    }
    Expression *attribute = expression_new(parser, EXPRESSION_ATTRIBUTE, name);
    attribute->name = parser_expect_name(parser);
    parser_mention(parser, name->name, false);
    return attribute;
}

static const Expression *parse_targets(Parser *parser)
{
    const Expression *first = parse_target(parser);
    if (!lexeme_is(parser->token, ",")) {
        return first;
    }
    Expression *tuple = expression_new(parser, EXPRESSION_TUPLE, NULL);
    expression_add(parser, tuple, first);
    while (parser_accept(parser, ",") && !lexeme_is(parser->token, ")") && !lexeme_is(parser->token, "in")) {
        expression_add(parser, tuple, parse_target(parser));
    }
    return tuple;
}

static void mention_target(Parser *parser, const Expression *target)
{
    if (target->kind == EXPRESSION_NAME) {
        parser_mention(parser, target->name, true);
    }
    for (size_t i = 0; i < target->parts.count; i++) {
        mention_target(parser, target->parts.items[i].expression);
    }
}

/* ---- Statements. Each starts after its tag's name, and stops before the %} of its last tag. ---- */

static void parse_if(Parser *parser, const Tag *tag, Statement *statement)
{
    bool conditional = true;
    do {
        Branch branch = {.condition = conditional ? parse_tuple(parser, false) : NULL};
        close_opening(parser);
        parser->scope->open_conditions++;
        parse_statements(parser, &branch.statements);
        parser->scope->open_conditions--;
        LIST_PUSH(parser->arena, &statement->branches, branch);
    } while (conditional && ((conditional = accept_tag(parser, "elif")) || accept_tag(parser, "else")));
    expect_end(parser, tag);
}

static void parse_for(Parser *parser, const Tag *tag, Statement *statement)
{
    statement->target = parse_targets(parser);
    parser_expect(parser, "in");
    statement->value = parse_tuple(parser, false);
    Surroundings scope;
    statement->body = open_scope(parser, &scope);
    scope.in_loop = true;
    statement->condition = parser_accept(parser, "if") ? parse_expression(parser) : NULL;
    statement->recursive = parser_accept(parser, "recursive");
    finish_scope(parser);
    if (accept_tag(parser, "else")) {
        statement->otherwise = open_scope(parser, &scope);
        scope.in_loop &= !statement->recursive;
        finish_scope(parser);
    }
    expect_end(parser, tag);
}

static void parse_loop_control(Parser *parser, const Tag *tag, Statement *statement)
{
    if (!parser->scope->in_loop) {
        parser_fail(parser, statement->line, "'%s' stands outside a loop", tag->name);
    }
}

static void parse_do(Parser *parser, const Tag *tag, Statement *statement)
{
    (void)tag;
    statement->value = parse_tuple(parser, true);
}

static void parse_print(Parser *parser, const Tag *tag, Statement *statement)
{
    (void)tag;
    Expression *joined = expression_new(parser, EXPRESSION_JOIN, parse_expression(parser));
    while (parser_accept(parser, ",")) {
        expression_add(parser, joined, parse_expression(parser));
    }
    statement->value = joined;
}

static void parse_more_filters(Parser *parser, Statement *statement)
{
    while (parser_accept(parser, "|")) {
        statement->value = parse_filter(parser, statement->value);
    }
}

static void parse_set(Parser *parser, const Tag *tag, Statement *statement)
{
    statement->target = parse_targets(parser);
    if (parser_accept(parser, "=")) {
        statement->value = parse_tuple(parser, true);
    } else {
        statement->kind = STATEMENT_SET_BLOCK;
        parse_more_filters(parser, statement);
        if (parser->token.kind != LEXEME_BLOCK_CLOSE && !lexeme_is(parser->token, ":")) {
            parser_fail_expecting(parser, "'=' or '%}'");
        }
        parse_body(parser, tag, statement);
    }
    mention_target(parser, statement->target);
}

static void parse_filter_block(Parser *parser, const Tag *tag, Statement *statement)
{
    statement->value = parse_filter(parser, NULL);
    parse_more_filters(parser, statement);
    parse_body(parser, tag, statement);
}

static void parse_with(Parser *parser, const Tag *tag, Statement *statement)
{
    Expression *targets = expression_new(parser, EXPRESSION_TUPLE, NULL);
    Expression *values = expression_new(parser, EXPRESSION_TUPLE, NULL);
    for (bool more = parser->token.kind != LEXEME_BLOCK_CLOSE; more; more = parser_accept(parser, ",")) {
        expression_add(parser, targets, parse_targets(parser));
        parser_expect(parser, "=");
        expression_add(parser, values, parse_expression(parser));
    }
    statement->target = targets;
    statement->value = values;
    parse_body(parser, tag, statement);
}

static void parse_block(Parser *parser, const Tag *tag, Statement *statement)
{
    const char *name = parser_expect_name(parser);
    statement->scoped = parser_accept(parser, "scoped");
    Surroundings scope;
    statement->body = open_scope(parser, &scope);
    scope.in_loop = false;
    finish_scope(parser);
    expect_end(parser, tag);
    parser_accept(parser, name);
}

static void skip_rest_of_tag(Parser *parser)
{
    while (parser->token.kind != LEXEME_BLOCK_CLOSE && parser->token.kind != LEXEME_END) {
        parser_advance(parser);
    }
}

/* These are errors only where they run, as in dbt. */
static void parse_unsupported(Parser *parser, const Tag *tag, Statement *statement)
{
    bool has_body = text_equal(tag->name, "autoescape");
    Expression *complaint = expression_new(parser, EXPRESSION_UNSUPPORTED, NULL);
    complaint->name = arena_printf(parser->arena, "{%% %s %%} is not supported%s", tag->name,
                                   has_body ? "" : ": dbt has no templates to load");
    statement->value = complaint;
    skip_rest_of_tag(parser);
    if (has_body) {
        parse_body(parser, tag, statement);
    }
}

static void parse_parameters(Parser *parser, MacroHead *macro)
{
    bool defaults_began = false;
    while (parser_has_item(parser, macro->parameters.count, ")")) {
        Part parameter = {.name = parser_expect_name(parser)};
        if (value_truth(dict_get(parser->scope->body->mentions, parameter.name))) {
            parser_fail(parser, parser->previous.line, "the parameter '%s' stands twice", parameter.name);
        }
        parser_mention(parser, parameter.name, true);
        if (parser_accept(parser, "=")) {
            parameter.expression = parse_expression(parser);
        } else if (defaults_began) {
            parser_fail(parser, parser->previous.line, "'%s' has no default, but follows a parameter that has one",
                        parameter.name);
        }
        defaults_began = parameter.expression != NULL;
        LIST_PUSH(parser->arena, &macro->parameters, parameter);
    }
}

static void open_macro(Parser *parser, const char *name, Statement *statement, Surroundings *scope)
{
    statement->macro = ARENA_NEW(parser->arena, MacroHead);
    *statement->macro = (MacroHead){.name = name, .file = parser->lexer.file};
    statement->body = open_scope(parser, scope);
    scope->macro = statement->macro;
    scope->in_loop = false;
    if (parser_accept(parser, "(")) {
        parse_parameters(parser, statement->macro);
    }
}

static void parse_call_block(Parser *parser, const Tag *tag, Statement *statement)
{
    Surroundings scope;
    open_macro(parser, "caller", statement, &scope);
    parser->scope = scope.outer;
    statement->value = parse_expression(parser);
    if (statement->value->kind != EXPRESSION_CALL) {
        parser_fail(parser, statement->line, "{%% call %%} needs a call, such as name()");
    }
    parser->scope = &scope;
    finish_scope(parser);
    expect_end(parser, tag);
}

static const char *end_of(Lexeme lexeme)
{
    return lexeme.start + lexeme.length;
}

/* A macro, or a block of `block_tags`. */
static void parse_definition(Parser *parser, const Tag *tag, Statement *statement)
{
    Definition definition = {.tag = tag->name, .file = parser->lexer.file, .line = tag->line, .statement = statement};
    definition.name = parser_expect_name(parser);
    if (statement->kind == STATEMENT_MACRO) {
        parser_mention(parser, definition.name, true);
    }
    Surroundings scope;
    open_macro(parser, definition.name, statement, &scope);
    if (statement->kind == STATEMENT_INERT) {
        skip_rest_of_tag(parser);
    }
    Lexeme opening_end = lexeme_is(parser->token, ":") ? parser->next : parser->token;
    finish_scope(parser);
    const char *closing = parser->token.start;
    expect_end(parser, tag);
    if (!parser->failed && parser->nesting == 1) {
        definition.source = arena_strndup(parser->arena, tag->start, (size_t)(end_of(parser->token) - tag->start));
        definition.body = arena_strndup(parser->arena, end_of(opening_end), (size_t)(closing - end_of(opening_end)));
        definition.body_line = opening_end.line;
        LIST_PUSH(parser->arena, &parser->definitions, definition);
    }
}

typedef struct {
    const char *name;
    StatementKind kind;
    void (*parse)(Parser *parser, const Tag *tag, Statement *statement);
} TagRule;

static const TagRule tag_rules[] = {
    {"if", STATEMENT_IF, parse_if},
    {"set", STATEMENT_SET, parse_set},
    {"for", STATEMENT_FOR, parse_for},
    {"do", STATEMENT_DO, parse_do},
    {"macro", STATEMENT_MACRO, parse_definition},
    {"call", STATEMENT_CALL, parse_call_block},
    {"break", STATEMENT_BREAK, parse_loop_control},
    {"continue", STATEMENT_CONTINUE, parse_loop_control},
    {"filter", STATEMENT_FILTER, parse_filter_block},
    {"with", STATEMENT_WITH, parse_with},
    {"block", STATEMENT_BLOCK, parse_block},
    {"print", STATEMENT_PRINT, parse_print},
    {"autoescape", STATEMENT_DO, parse_unsupported},
    {"extends", STATEMENT_DO, parse_unsupported},
    {"include", STATEMENT_DO, parse_unsupported},
    {"import", STATEMENT_DO, parse_unsupported},
    {"from", STATEMENT_DO, parse_unsupported},
};

static const TagRule *find_rule(const Parser *parser, const char *name)
{
    static const TagRule inert = {"", STATEMENT_INERT, parse_definition};
    for (size_t i = 0; i < COUNT_OF(tag_rules); i++) {
        if (text_equal(tag_rules[i].name, name)) {
            return &tag_rules[i];
        }
    }
    return strings_contain(parser->block_tags, name) ? &inert : NULL;
}

/* Whether the next tag ends or divides a block. */
static bool at_boundary(const Parser *parser)
{
    Lexeme name = parser->next;
    return parser->token.kind == LEXEME_BLOCK_OPEN && name.kind == LEXEME_NAME &&
           (strncmp(name.start, "end", 3) == 0 || lexeme_is(name, "else") || lexeme_is(name, "elif"));
}

static void parse_tag(Parser *parser, Lexeme opener, Statement *statement)
{
    Tag tag = {.name = parser_expect_name(parser), .start = opener.start, .line = opener.line};
    const TagRule *rule = find_rule(parser, tag.name);
    if (rule) {
        statement->kind = rule->kind;
        rule->parse(parser, &tag, statement);
    } else {
        parser_fail(parser, tag.line, "unknown tag '%s'", tag.name);
    }
    expect_close(parser, LEXEME_BLOCK_CLOSE);
}

static void parse_statements(Parser *parser, Statements *out)
{
    parser_nest(parser);
    while (parser->token.kind != LEXEME_END && !at_boundary(parser)) {
        Lexeme first = parser_advance(parser);
        if (first.kind == LEXEME_TEXT && first.length == 0) {
            continue;
        }
        Statement *statement = ARENA_NEW(parser->arena, Statement);
        statement->line = first.line;
        if (first.kind == LEXEME_TEXT) {
            statement->text = value_substring(parser->arena, first.start, first.length);
        } else if (first.kind == LEXEME_PRINT_OPEN) {
            statement->kind = STATEMENT_PRINT;
            statement->value = parse_tuple(parser, true);
            expect_close(parser, LEXEME_PRINT_CLOSE);
        } else {
            parse_tag(parser, first, statement);
        }
        LIST_PUSH(parser->arena, out, statement);
    }
    parser->nesting--;
}

Body *parse_template(Parser *parser)
{
    Surroundings scope;
    Body *body = open_scope(parser, &scope);
    parse_statements(parser, &body->statements);
    parser->scope = NULL;
    if (parser->token.kind != LEXEME_END) {
        parser_fail(parser, parser->next.line, "'%.*s' has no block to belong to", (int)parser->next.length,
                    parser->next.start);
    }
    return body;
}

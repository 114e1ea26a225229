/* What the parsers of statements and of expressions share. The first error sticks: from then on every token is the
 * end of the template, so the parse winds down with no checks on the way, and its result is thrown away. */
#ifndef JINJA_PARSER_H
#define JINJA_PARSER_H

#include "jinja/lexer.h"
#include "jinja/syntax.h"

/* The scope whose statements are being parsed. */
typedef struct Surroundings {
    struct Surroundings *outer;
    Body *body;
    MacroHead *macro; /* where it is a macro's */
    int open_conditions;
    bool in_loop;
} Surroundings;

typedef struct {
    Arena *arena;
    Lexer lexer;
    Lexeme previous;
    Lexeme token;
    Lexeme next;
    bool failed;
    int nesting;
    Surroundings *scope;
    Strings block_tags;
    Definitions definitions;
} Parser;

/* ---- parser.c ---- */

PRINTF_LIKE(3, 4) void parser_fail(Parser *parser, int line, const char *format, ...);
void parser_fail_expecting(Parser *parser, const char *wanted);
/* Returns the token that it steps over. */
Lexeme parser_advance(Parser *parser);
/* Whether it is this name or operator. */
bool lexeme_is(Lexeme lexeme, const char *text);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);
NEVER_NULL const char *parser_expect_name(Parser *parser);
/* Steps to the next item of a list that `closer` ends, or over its end. Allows a last comma. */
bool parser_has_item(Parser *parser, size_t count, const char *closer);
/* Pair it with `parser->nesting--`. */
void parser_nest(Parser *parser);
void parser_mention(Parser *parser, const char *name, bool sets);

/* ---- parse_expression.c ---- */

NEVER_NULL Expression *expression_new(Parser *parser, ExpressionKind kind, const Expression *left);
void expression_add(Parser *parser, Expression *whole, const Expression *part);
NEVER_NULL const Expression *parse_expression(Parser *parser);
/* Expressions parted by commas: a tuple where there is a comma. */
NEVER_NULL const Expression *parse_tuple(Parser *parser, bool with_conditional);
/* `name(arguments)`, after the bar. */
NEVER_NULL const Expression *parse_filter(Parser *parser, const Expression *input);

/* ---- parse_statement.c ---- */

NEVER_NULL Body *parse_template(Parser *parser);

#endif

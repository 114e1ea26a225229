/* A parsed template. */
#ifndef JINJA_SYNTAX_H
#define JINJA_SYNTAX_H

#include "jinja/runtime.h"

typedef enum {
    EXPRESSION_CONSTANT,    /* value; for true, false and none also name */
    EXPRESSION_UNSUPPORTED, /* name: the complaint */
    EXPRESSION_NAME,        /* name */
    EXPRESSION_LIST,        /* parts */
    EXPRESSION_TUPLE,       /* parts */
    EXPRESSION_DICT,        /* parts: keys and values in turn */
    EXPRESSION_ATTRIBUTE,   /* left.name */
    EXPRESSION_ITEM,        /* left[right] */
    EXPRESSION_SLICE,       /* left[three parts, which may be NULL] */
    EXPRESSION_CALL,        /* left(parts) */
    EXPRESSION_FILTER,      /* left|name(parts); without `left`, of the block that it belongs to */
    EXPRESSION_TEST,        /* left is name(parts) */
    EXPRESSION_NOT,         /* not left */
    EXPRESSION_SIGN,        /* operation left */
    EXPRESSION_ARITHMETIC,  /* left operation right */
    EXPRESSION_JOIN,        /* left, then parts, with ~ between them */
    EXPRESSION_COMPARISON,  /* left, then parts, each with its Comparison as its role */
    EXPRESSION_AND,         /* left and right */
    EXPRESSION_OR,          /* left or right */
    EXPRESSION_CONDITIONAL, /* left if right else the only part, if any */
} ExpressionKind;

typedef enum {
    ARGUMENT_POSITIONAL,
    ARGUMENT_SPREAD,
    ARGUMENT_KEYWORD,
    ARGUMENT_KEYWORD_SPREAD
} ArgumentRole;

typedef struct {
    const struct Expression *expression;
    const char *name; /* of a keyword argument or a parameter */
    int role;
} Part;
typedef LIST(Part) Parts;

typedef struct Expression {
    ExpressionKind kind;
    Arithmetic operation;
    int line;
    const char *name;
    Value value;
    const struct Expression *left;
    const struct Expression *right;
    Parts parts;
} Expression;

typedef LIST(const struct Statement *) Statements;

/* Statements with a scope of their own. */
typedef struct {
    Statements statements;
    /* Each name that they mention outside inner scopes, and whether the first mention is sure to set it. Such a name
     * hides a global from the start, also from inner scopes that run before it is set. */
    Value mentions;
} Body;

typedef struct {
    const char *name;
    const char *file;
    Parts parameters; /* with their defaults */
    /* As in Jinja, a macro accepts these only if its body reads them. */
    bool reads_varargs;
    bool reads_kwargs;
    bool reads_caller;
} MacroHead;

typedef struct {
    const Expression *condition; /* NULL for `else` */
    Statements statements;
} Branch;

typedef enum {
    STATEMENT_TEXT,      /* text */
    STATEMENT_PRINT,     /* value */
    STATEMENT_DO,        /* value */
    STATEMENT_IF,        /* branches */
    STATEMENT_FOR,       /* target in value if condition, recursive; body, otherwise */
    STATEMENT_BREAK,     /* nothing */
    STATEMENT_CONTINUE,  /* nothing */
    STATEMENT_SET,       /* target = value */
    STATEMENT_SET_BLOCK, /* target = body, through the filters in value */
    STATEMENT_FILTER,    /* body, through the filters in value */
    STATEMENT_WITH,      /* target = value, both tuples; body */
    STATEMENT_BLOCK,     /* body; scoped */
    STATEMENT_MACRO,     /* macro, body */
    STATEMENT_CALL,      /* value, with macro and body as its caller */
    STATEMENT_INERT,     /* macro, body: a block of `block_tags` */
} StatementKind;

typedef struct Statement {
    StatementKind kind;
    int line;
    bool recursive;
    bool scoped;
    Value text;
    const Expression *target;
    const Expression *value;
    const Expression *condition;
    LIST(Branch) branches;
    MacroHead *macro;
    Body *body;
    Body *otherwise;
} Statement;

struct Template {
    const char *file;
    Body *body;
    Definitions definitions;
};

#endif

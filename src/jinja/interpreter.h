/* What the evaluation of expressions, statements, loops and macros shares. */
#ifndef JINJA_INTERPRETER_H
#define JINJA_INTERPRETER_H

#include "jinja/syntax.h"

/* Lives in the arena, since a macro that is defined in it may outlast it. */
typedef struct Scope {
    struct Scope *outer;
    const Body *body;
    Dict variables;
} Scope;

typedef enum {
    FLOW_ONWARD,
    FLOW_BREAK,
    FLOW_CONTINUE
} Flow;

/* Where statements print, and how the last one ended. */
typedef struct {
    Text text;
    Flow flow;
    JinjaOutput *traced; /* receives origins; may be NULL */
    bool wants_value;    /* nothing is printed yet, and a first value is held back in `held` */
    Value held;
} Sink;

/* ---- scope.c ---- */

NEVER_NULL Scope *scope_new(Jinja *jinja, Scope *outer, const Body *body);
void scope_clear(Scope *scope);
void scope_set(Jinja *jinja, Scope *scope, const char *name, Value value);
MUST_CHECK bool scope_find(Jinja *jinja, Scope *scope, const char *name, Value *out);
/* To a name, a tuple of targets, or an attribute of a namespace. */
MUST_CHECK bool scope_assign(Jinja *jinja, Scope *scope, const Expression *target, Value value);

/* ---- evaluate.c ---- */

/* Bounds the C stack. Pair it with `jinja->depth--`. */
MUST_CHECK bool interpreter_enter(Jinja *jinja);
MUST_CHECK bool evaluate(Jinja *jinja, Scope *scope, const Expression *expression, Value *out);
/* With a `caller` unless that is ABSENT. */
MUST_CHECK bool evaluate_call(Jinja *jinja, Scope *scope, const Expression *call, Value caller, Value *out);
/* Passes a block's text through a chain of filters, which may be NULL. */
MUST_CHECK bool evaluate_filters(Jinja *jinja, Scope *scope, const Expression *filter, Value *text);

/* ---- execute.c, loop.c, macro.c ---- */

MUST_CHECK bool execute_all(Jinja *jinja, Scope *scope, Statements statements, Sink *sink);
MUST_CHECK bool execute_for(Jinja *jinja, Scope *scope, const Statement *statement, Sink *sink);
Value macro_new(Arena *arena, const Statement *statement, Scope *closure);
/* Pair it with `jinja->call_depth--`. */
MUST_CHECK bool macro_enter(Jinja *jinja, const char *name);

/* ---- globals.c ---- */

/* range, dict and the like; ABSENT for any other name. */
Value standard_global(Arena *arena, const char *name);
MUST_CHECK bool namespace_set(Jinja *jinja, Value object, const char *name, Value value);

#endif

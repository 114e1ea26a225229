/* Statements, and whole templates. */
#include "jinja/interpreter.h"

static bool print(Jinja *jinja, Sink *sink, const Statement *statement, Value value)
{
    bool verbatim = statement->kind == STATEMENT_TEXT;
    bool hold = sink->wants_value && !verbatim;
    Value earlier = sink->held;
    sink->wants_value = false;
    sink->held = hold ? value : (Value){0};
    jinja->line = statement->line;
    size_t offset = sink->text.length;
    if (!text_add_value(jinja, &sink->text, earlier) || (!hold && !text_add_value(jinja, &sink->text, value))) {
        return false;
    }
    if (sink->traced && sink->text.length > offset) {
        LIST_PUSH(jinja->arena, &sink->traced->origins, (JinjaOrigin){offset, jinja->file, statement->line, verbatim});
    }
    return true;
}

static bool execute_if(Jinja *jinja, Scope *scope, const Statement *statement, Sink *sink)
{
    for (size_t i = 0; i < statement->branches.count; i++) {
        const Branch *branch = &statement->branches.items[i];
        Value condition = value_bool(true);
        if (branch->condition && !evaluate(jinja, scope, branch->condition, &condition)) {
            return false;
        }
        if (value_truth(condition)) {
            return execute_all(jinja, scope, branch->statements, sink);
        }
    }
    return true;
}

static bool assign(Jinja *jinja, Scope *scope, const Statement *statement, Value value)
{
    jinja->line = statement->line;
    return scope_assign(jinja, scope, statement->target, value);
}

/* A set block or a filter block. Loop control in it drops what it has printed. */
static bool execute_captured(Jinja *jinja, Scope *scope, const Statement *statement, Sink *sink)
{
    Sink capture = {.text = {.arena = jinja->arena}};
    Scope *inner = scope_new(jinja, scope, statement->body);
    Value text;
    if (!execute_all(jinja, inner, statement->body->statements, &capture)) {
        return false;
    }
    sink->flow = capture.flow;
    return sink->flow != FLOW_ONWARD ||
           (value_of_text(jinja, &capture.text, &text) && evaluate_filters(jinja, inner, statement->value, &text) &&
            (statement->target ? assign(jinja, scope, statement, text) : print(jinja, sink, statement, text)));
}

static bool execute_with(Jinja *jinja, Scope *scope, const Statement *statement, Sink *sink)
{
    Scope *inner = scope_new(jinja, scope, statement->body);
    Value values;
    return evaluate(jinja, scope, statement->value, &values) && assign(jinja, inner, statement, values) &&
           execute_all(jinja, inner, statement->body->statements, sink);
}

static bool execute_block(Jinja *jinja, Scope *scope, const Statement *statement, Sink *sink)
{
    while (!statement->scoped && scope->outer) {
        scope = scope->outer;
    }
    return execute_all(jinja, scope_new(jinja, scope, statement->body), statement->body->statements, sink);
}

static bool execute(Jinja *jinja, Scope *scope, const Statement *statement, Sink *sink)
{
    Value value;
    switch (statement->kind) {
    case STATEMENT_TEXT:
        return print(jinja, sink, statement, statement->text);
    case STATEMENT_PRINT:
        return evaluate(jinja, scope, statement->value, &value) && print(jinja, sink, statement, value);
    case STATEMENT_DO:
        return evaluate(jinja, scope, statement->value, &value);
    case STATEMENT_IF:
        return execute_if(jinja, scope, statement, sink);
    case STATEMENT_FOR:
        return execute_for(jinja, scope, statement, sink);
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
        sink->flow = statement->kind == STATEMENT_BREAK ? FLOW_BREAK : FLOW_CONTINUE;
        return true;
    case STATEMENT_SET:
        return evaluate(jinja, scope, statement->value, &value) && assign(jinja, scope, statement, value);
    case STATEMENT_SET_BLOCK:
    case STATEMENT_FILTER:
        return execute_captured(jinja, scope, statement, sink);
    case STATEMENT_WITH:
        return execute_with(jinja, scope, statement, sink);
    case STATEMENT_BLOCK:
        return execute_block(jinja, scope, statement, sink);
    case STATEMENT_MACRO:
        scope_set(jinja, scope, statement->macro->name, macro_new(jinja->arena, statement, scope));
        return true;
    case STATEMENT_CALL:
        return evaluate_call(jinja, scope, statement->value, macro_new(jinja->arena, statement, scope), &value) &&
               print(jinja, sink, statement, value);
    default:
        return true;
    }
}

bool execute_all(Jinja *jinja, Scope *scope, Statements statements, Sink *sink)
{
    bool ok = true;
    for (size_t i = 0; ok && sink->flow == FLOW_ONWARD && i < statements.count; i++) {
        jinja->line = statements.items[i]->line;
        ok = interpreter_enter(jinja) && execute(jinja, scope, statements.items[i], sink);
        jinja->depth--;
    }
    return ok;
}

static bool run(Jinja *jinja, const Template *template, Sink *sink)
{
    const char *file = jinja->file;
    int line = jinja->line;
    jinja->file = template->file;
    bool ok = macro_enter(jinja, "a template") &&
              execute_all(jinja, scope_new(jinja, NULL, template->body), template->body->statements, sink);
    jinja->call_depth--;
    jinja->file = file;
    jinja->line = line;
    return ok;
}

bool jinja_render(Jinja *jinja, const Template *template, JinjaOutput *out)
{
    *out = (JinjaOutput){0};
    Sink sink = {.text = {.arena = jinja->arena}, .traced = out};
    bool ok = run(jinja, template, &sink);
    out->text = text_string(&sink.text);
    return ok;
}

bool jinja_evaluate(Jinja *jinja, const Template *template, Value *out)
{
    Sink sink = {.text = {.arena = jinja->arena}, .wants_value = true};
    bool ok = run(jinja, template, &sink);
    *out = value_or(sink.held, value_string(text_string(&sink.text)));
    return ok;
}

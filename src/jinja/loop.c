/* The for statement and its `loop` object. As in Jinja, an item is fetched and its condition tested only when it is
 * due, so both see what earlier rounds have changed. */
#include "jinja/interpreter.h"

typedef struct {
    const Statement *statement;
    Scope *outer;
    Scope *trial; /* for the condition */
    Cursor cursor;
    bool exhausted;
    Values ahead; /* fetched early, to answer `last` or `length` */
    size_t ahead_used;
    int64_t index;  /* from 1 */
    int64_t length; /* negative until asked for */
    int64_t depth;
    Value previous;
    Value current;
    Value last_changed;
} Loop;

static bool fetch(Jinja *jinja, Loop *loop, Value *out)
{
    const Statement *statement = loop->statement;
    Value accepted = value_bool(false);
    *out = (Value){0};
    while (!loop->exhausted && !value_truth(accepted)) {
        if (!cursor_next(jinja, &loop->cursor, out)) {
            return false;
        }
        loop->exhausted = out->kind == VALUE_ABSENT;
        accepted = value_bool(true);
        if (!loop->exhausted && statement->condition &&
            !(scope_assign(jinja, loop->trial, statement->target, *out) &&
              evaluate(jinja, loop->trial, statement->condition, &accepted))) {
            return false;
        }
    }
    return true;
}

/* Fetches until `count` items wait, or there are no more. */
static bool look_ahead(Jinja *jinja, Loop *loop, size_t count)
{
    while (!loop->exhausted && loop->ahead.count - loop->ahead_used < count) {
        Value item;
        if (!fetch(jinja, loop, &item)) {
            return false;
        }
        if (item.kind != VALUE_ABSENT) {
            LIST_PUSH(jinja->arena, &loop->ahead, item);
        }
    }
    return true;
}

static bool peek(Jinja *jinja, Loop *loop, Value *out)
{
    bool ok = look_ahead(jinja, loop, 1);
    *out = loop->ahead_used < loop->ahead.count ? loop->ahead.items[loop->ahead_used] : (Value){0};
    return ok;
}

static bool advance(Jinja *jinja, Loop *loop)
{
    loop->previous = loop->current;
    if (!peek(jinja, loop, &loop->current)) {
        return false;
    }
    loop->index += loop->current.kind != VALUE_ABSENT;
    if (++loop->ahead_used >= loop->ahead.count) {
        loop->ahead_used = loop->ahead.count = 0;
    }
    return jinja_fits_list(jinja, (size_t)loop->index);
}

static bool measure(Jinja *jinja, Loop *loop)
{
    if (loop->length >= 0) {
        return true;
    }
    if (loop->cursor.items && !loop->statement->condition) {
        loop->length = (int64_t)loop->cursor.items->count;
        return true;
    }
    bool ok = look_ahead(jinja, loop, SIZE_MAX);
    loop->length = loop->index + (int64_t)(loop->ahead.count - loop->ahead_used);
    return ok;
}

static bool loop_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    Loop *loop = data;
    int from_zero = text_ends_with(name, "0");
    bool ok = true;
    if (text_equal(name, "last") || text_equal(name, "nextitem")) {
        ok = peek(jinja, loop, out);
        *out = *name == 'l' ? value_bool(out->kind == VALUE_ABSENT)
                            : value_or(*out, value_undefined("there is no next item"));
    } else if (text_equal(name, "first")) {
        *out = value_bool(loop->index == 1);
    } else if (text_equal(name, "index") || text_equal(name, "index0")) {
        *out = value_int(loop->index - from_zero);
    } else if (text_equal(name, "length") || text_equal(name, "revindex") || text_equal(name, "revindex0")) {
        ok = measure(jinja, loop);
        *out = value_int(*name == 'l' ? loop->length : loop->length - loop->index + 1 - from_zero);
    } else if (text_equal(name, "depth") || text_equal(name, "depth0")) {
        *out = value_int(loop->depth - from_zero);
    } else if (text_equal(name, "previtem")) {
        *out = value_or(loop->previous, value_undefined("there is no previous item"));
    }
    return ok;
}

static bool cycle(Jinja *jinja, const Call *call, Value *out)
{
    Values choices = call->rest.positional;
    if (choices.count == 0) {
        return jinja_fail(jinja, "no items for cycling given");
    }
    *out = choices.items[(size_t)(((const Loop *)call->data)->index - 1) % choices.count];
    return true;
}

static bool changed(Jinja *jinja, const Call *call, Value *out)
{
    Loop *loop = call->data;
    Value now = value_sequence(jinja->arena, VALUE_TUPLE, call->rest.positional.items, call->rest.positional.count);
    bool same;
    bool ok = value_equal(jinja, loop->last_changed, now, &same);
    loop->last_changed = now;
    *out = value_bool(!same);
    return ok;
}

static bool run_loop(Jinja *jinja, Scope *outer, const Statement *statement, Value items, int64_t depth, Sink *sink);

static bool recurse(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    const Loop *loop = data;
    if (!loop->statement->recursive || arguments->positional.count != 1) {
        return jinja_fail(jinja, "loop() takes one argument, and needs a loop that is marked 'recursive'");
    }
    Sink sink = {.text = {.arena = jinja->arena}};
    bool ok = macro_enter(jinja, "loop()") &&
              run_loop(jinja, loop->outer, loop->statement, arguments->positional.items[0], loop->depth + 1, &sink);
    jinja->call_depth--;
    return ok && value_of_text(jinja, &sink.text, out);
}

static const Native loop_methods[] = {{"cycle", "*", cycle, 0}, {"changed", "*", changed, 0}, {0}};
static const ObjectType loop_type = {
    .name = "LoopContext", .methods = loop_methods, .attribute = loop_attribute, .call = recurse};

static bool run_loop(Jinja *jinja, Scope *outer, const Statement *statement, Value items, int64_t depth, Sink *sink)
{
    Loop *loop = ARENA_NEW(jinja->arena, Loop);
    *loop = (Loop){.statement = statement, .outer = outer, .length = -1, .depth = depth};
    loop->trial = statement->condition ? scope_new(jinja, outer, statement->body) : NULL;
    Value object = value_object(jinja->arena, &loop_type, loop);
    Scope *scope = scope_new(jinja, outer, statement->body);
    bool completed_a_round = false; /* Jinja runs `else` also where every round ended early */
    bool ok = cursor_open(jinja, items, &loop->cursor);
    while (ok && sink->flow != FLOW_BREAK && (ok = advance(jinja, loop)) && loop->current.kind != VALUE_ABSENT) {
        sink->flow = FLOW_ONWARD;
        jinja->line = statement->line;
        scope_clear(scope);
        scope_set(jinja, scope, "loop", object);
        ok = scope_assign(jinja, scope, statement->target, loop->current) &&
             execute_all(jinja, scope, statement->body->statements, sink);
        completed_a_round |= sink->flow == FLOW_ONWARD;
    }
    sink->flow = FLOW_ONWARD;
    const Body *otherwise = completed_a_round ? NULL : statement->otherwise;
    return ok && (!otherwise || execute_all(jinja, scope_new(jinja, outer, otherwise), otherwise->statements, sink));
}

bool execute_for(Jinja *jinja, Scope *scope, const Statement *statement, Sink *sink)
{
    Value items;
    return evaluate(jinja, scope, statement->value, &items) && run_loop(jinja, scope, statement, items, 1, sink);
}

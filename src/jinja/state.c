#include "base/cancel.h"
#include "jinja/runtime.h"

enum {
    BYTES_PER_STEP = 16,
    STEPS_PER_POLL = 4096
};

Jinja *jinja_start(Arena *arena, const JinjaHost *host, Error *err)
{
    Jinja *jinja = ARENA_NEW(arena, Jinja);
    *jinja = (Jinja){.arena = arena, .err = err, .globals = value_dict(arena), .arena_start = arena->size};
    if (host) {
        jinja->host = *host;
    }
    return jinja;
}

Arena *jinja_arena(const Jinja *jinja)
{
    return jinja->arena;
}

Error *jinja_error(const Jinja *jinja)
{
    return jinja->err;
}

void *jinja_context(const Jinja *jinja)
{
    return jinja->host.context;
}

void jinja_where(const Jinja *jinja, const char **file, int *line)
{
    *file = jinja->file;
    *line = jinja->line;
}

bool jinja_locate(Jinja *jinja, bool ok)
{
    if (!ok && !jinja->returning) {
        (void)error_locate(jinja->err, jinja->file, jinja->line);
    }
    return ok;
}

bool(jinja_fail)(Jinja *jinja, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(jinja->arena, format, arguments);
    va_end(arguments);
    return jinja_locate(jinja, error_set(jinja->err, ERROR_INPUT, "%s", message));
}

bool jinja_return(Jinja *jinja, Value value)
{
    if (jinja->macro_depth == 0) {
        return jinja_fail(jinja, "return() is called outside a macro");
    }
    jinja->returning = true;
    jinja->returned = value_or(value, value_none());
    return false;
}

static bool refuse(Jinja *jinja, const char *what, int64_t limit, const char *unit)
{
    return jinja_fail(jinja, "%s the limit of %s %s", what, text_number(jinja->arena, limit), unit);
}

bool jinja_spend(Jinja *jinja, size_t steps)
{
    bool poll = jinja->steps % STEPS_PER_POLL + steps >= STEPS_PER_POLL;
    jinja->steps += steps;
    if (jinja->steps > JINJA_STEP_LIMIT) {
        return refuse(jinja, "the template runs past", JINJA_STEP_LIMIT, "steps");
    }
    if (jinja->arena->size - jinja->arena_start > JINJA_MEMORY_LIMIT) {
        return refuse(jinja, "the template needs more memory than", JINJA_MEMORY_LIMIT >> 20, "MiB");
    }
    return !poll || cancel_check(jinja->err);
}

bool jinja_spend_on(Jinja *jinja, Value value)
{
    return jinja_spend(jinja, value.length / BYTES_PER_STEP);
}

bool jinja_fits_text(Jinja *jinja, size_t bytes)
{
    return bytes <= JINJA_TEXT_LIMIT || refuse(jinja, "the text grows past", JINJA_TEXT_LIMIT >> 20, "MiB");
}

bool jinja_fits_list(Jinja *jinja, size_t count)
{
    return count <= JINJA_LENGTH_LIMIT || refuse(jinja, "a list or loop grows past", JINJA_LENGTH_LIMIT, "items");
}

bool jinja_descend(Jinja *jinja)
{
    if (jinja->container_depth >= JINJA_RECURSION_LIMIT) {
        return refuse(jinja, "a value holds itself, or is nested past", JINJA_RECURSION_LIMIT, "levels");
    }
    if (!jinja_spend(jinja, 1)) {
        return false;
    }
    jinja->container_depth++;
    return true;
}

bool jinja_ascend(Jinja *jinja, bool ok)
{
    jinja->container_depth--;
    return ok;
}

bool value_need_defined(Jinja *jinja, Value value)
{
    return value.kind != VALUE_UNDEFINED || jinja_fail(jinja, "%s", value.string);
}

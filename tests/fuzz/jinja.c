/* Parses any bytes as a template and renders what parses. Every failure must say what and where. */
#include "jinja/runtime.h"

#include <assert.h>

enum {
    STEPS_ALLOWED = 100000 /* an endless loop would otherwise cost seconds */
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool find_global(Jinja *jinja, void *context, const char *name, Value *out)
{
    (void)context;
    Arena *arena = jinja_arena(jinja);
    if (text_equal(name, "modules")) {
        const char *const names[] = {"datetime", "pytz", "re", "itertools"};
        *out = value_dict(arena);
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            dict_set(arena, *out, names[i], jinja_module(arena, names[i]));
        }
    } else if (text_equal(name, "price")) {
        *out = value_decimal(arena, "12.50");
    } else if (text_equal(name, "members")) {
        *out = value_set(arena);
        return dict_put(jinja, *out, value_int(1), value_none());
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Arena arena = {0};
    Error err = {0};
    JinjaSource source = {
        .text = arena_strndup(&arena, (const char *)bytes, size), .file = "input", .block_tags = "docs"};
    JinjaHost host = {.global = find_global, .lenient = size % 2};
    Jinja *jinja = jinja_start(&arena, &host, &err);
    jinja->steps = JINJA_STEP_LIMIT - STEPS_ALLOWED;
    const Template *template;
    JinjaOutput output;
    bool ok = jinja_parse(&arena, &source, &template, &err) && jinja_render(jinja, template, &output);
    assert(ok || (err.kind == ERROR_INPUT && err.message[0] && err.line > 0));
    arena_release(&arena);
    return 0;
}

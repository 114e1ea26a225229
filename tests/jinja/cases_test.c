/* Runs cases/NAME.txt. A case is the lines of a template and then one line that starts with a marker:
 *
 *   => the output
 *   !! the line and message of the error, where Jinja fails too
 *   ?? the same, where Jinja renders something that batchproof refuses
 *
 * What follows the marker may be a JSON string. Blank lines and # comments may stand between cases. check_cases.py
 * holds the same files against Jinja. */
#include "base/file.h"
#include "jinja/jinja.h"
#include "tests/support/support.h"

static void define_globals(Jinja *jinja, Arena *arena)
{
    Value modules = value_dict(arena);
    const char *const names[] = {"datetime", "pytz", "re", "itertools"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        dict_set(arena, modules, names[i], jinja_module(arena, names[i]));
    }
    Value members = value_set(arena);
    for (int i = 1; i <= 3; i++) {
        cr_assert(dict_put(jinja, members, value_int(i), value_none()));
    }
    jinja_set_global(jinja, "modules", modules);
    jinja_set_global(jinja, "members", members);
    jinja_set_global(jinja, "given", value_string("global"));
    jinja_set_global(jinja, "price", value_decimal(arena, "12.50"));
    jinja_set_global(jinja, "tiny", value_decimal(arena, "-0.00000012"));
    jinja_set_global(jinja, "big", value_decimal(arena, "12345678901234567890123456"));
}

static void check_case(const char *place, const char *text, const char *expectation)
{
    Arena *arena = test_arena();
    Error err = {0};
    Jinja *jinja = jinja_start(arena, &(JinjaHost){.now = instant_of(2025, 3, 9, 6, 30, 15)}, &err);
    define_globals(jinja, arena);
    const Template *template;
    JinjaOutput output;
    bool rendered = jinja_parse(arena, &(JinjaSource){.text = text, .file = "case"}, &template, &err) &&
                    jinja_render(jinja, template, &output);
    const char *actual = rendered ? output.text : arena_printf(arena, "%d: %s", err.line, err.message);
    const char *expected = expectation + strlen("=> ");
    if (*expected == '"') {
        expected = json_string_value(json_array_get(test_json(arena_printf(arena, "[%s]", expected)), 0));
    }
    cr_expect(rendered == (*expectation == '=') && text_equal(actual, expected), "%s: got %s", place, actual);
}

static void check_file(const char *name)
{
    Arena *arena = test_arena();
    const char *path = arena_printf(arena, "tests/jinja/cases/%s.txt", name);
    const char *text;
    Error err = {0};
    assert_ok(file_read(arena, path, &text, &err));
    Strings lines = {0};
    size_t checked = 0;
    for (int number = 1; *text; number++) {
        const char *line = arena_strndup(arena, text, strcspn(text, "\n"));
        text += strlen(line) + (text[strlen(line)] == '\n');
        if (text_starts_with(line, "=> ") || text_starts_with(line, "!! ") || text_starts_with(line, "?? ")) {
            check_case(arena_printf(arena, "%s:%d", path, number), strings_join(arena, lines, "\n"), line);
            lines.count = 0;
            checked++;
        } else if (lines.count > 0 || (*line && *line != '#')) {
            LIST_PUSH(arena, &lines, line);
        }
    }
    cr_expect(checked > 0 && lines.count == 0, "%s ends without an expectation", path);
}

Test(jinja_cases, statements)
{
    check_file("statements");
}

Test(jinja_cases, expressions)
{
    check_file("expressions");
}

Test(jinja_cases, methods)
{
    check_file("methods");
}

Test(jinja_cases, filters)
{
    check_file("filters");
}

Test(jinja_cases, modules)
{
    check_file("modules");
}

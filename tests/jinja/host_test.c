/* What a program that embeds templates relies on, and the limits. */
#include "jinja/jinja.h"
#include "tests/support/support.h"

static Error err;

static const Template *parsed(JinjaSource source)
{
    const Template *template;
    assert_ok(jinja_parse(test_arena(), &source, &template, &err));
    return template;
}

static bool run_return(Jinja *jinja, const Call *call, Value *out)
{
    (void)out;
    return jinja_return(jinja, call->args[0]);
}

static Jinja *started(JinjaHost host)
{
    static const Native returns = {"return", "value", run_return, 0};
    Jinja *jinja = jinja_start(test_arena(), &host, &err);
    jinja_set_global(jinja, "return", value_function(test_arena(), &returns, NULL));
    jinja_set_global(jinja, "re", jinja_module(test_arena(), "re"));
    jinja_set_global(jinja, "itertools", jinja_module(test_arena(), "itertools"));
    return jinja;
}

/* The output, or else the error. */
static const char *outcome_in(Jinja *jinja, const char *text)
{
    const Template *template;
    JinjaOutput output;
    bool ok = jinja_parse(test_arena(), &(JinjaSource){.text = text, .file = "model.sql"}, &template, &err) &&
              jinja_render(jinja, template, &output);
    return ok ? output.text : error_text(test_arena(), &err);
}

static const char *outcome(const char *text)
{
    return outcome_in(started((JinjaHost){0}), text);
}

static const char *repeated(const char *piece, int count)
{
    Text text = {.arena = test_arena()};
    while (count-- > 0) {
        text_add(&text, piece);
    }
    return text_string(&text);
}

Test(jinja_host, line_endings_and_the_last_newline_do_not_matter)
{
    expect_text(outcome("a\r\n{{ 'b\r\nc' }}\rd\r\n"), "a\nb\nc\nd");
    expect_text(outcome("\r\n\r{{ 1 / 0 }}"), "model.sql:3: division by zero");
}

Test(jinja_host, definitions_keep_their_source_and_lines)
{
    const char *text = "x\n{% macro a(n) -%}\n A{% macro inner() %}{% endmacro %}{%- endmacro %}\n"
                       "{% materialization b, adapter='x' %}B{% endmaterialization %}";
    const Template *template = parsed((JinjaSource){text, "macros.sql", 10, "snapshot materialization"});
    Definitions found = jinja_definitions(template);
    cr_assert_eq(found.count, 2);
    expect_text(found.items[0].source, "{% macro a(n) -%}\n A{% macro inner() %}{% endmacro %}{%- endmacro %}");
    cr_expect_eq(found.items[0].line, 11);
    expect_text(found.items[1].tag, "materialization");
    expect_text(found.items[1].name, "b");
    expect_text(found.items[1].body, "B");
    cr_expect_eq(found.items[1].body_line, 13);
    JinjaOutput output;
    assert_ok(jinja_render(started((JinjaHost){0}), template, &output));
    expect_text(output.text, "x\n\n");
}

Test(jinja_host, an_error_in_a_macro_names_both_places)
{
    const char *text = "{% set hidden = 1 %}{% macro m() %}\n{{ hidden + 1 }}{% endmacro %}";
    Definitions found = jinja_definitions(parsed((JinjaSource){.text = text, .file = "macros.sql"}));
    Jinja *jinja = started((JinjaHost){0});
    jinja_set_global(jinja, "m", jinja_macro(test_arena(), &found.items[0]));
    expect_text(outcome_in(jinja, "\n\n{{ m() }}"), "macros.sql:2: 'hidden' is undefined (called from model.sql:3)");
}

Test(jinja_host, return_leaves_the_nearest_macro)
{
    expect_text(outcome("{% macro a() %}x{% for n in [1, 2] %}{{ return([n]) }}{% endfor %}{% endmacro %}"
                        "{% macro b() %}<{{ a()[0] + 1 }}>{% endmacro %}{{ b() }}"),
                "<2>");
    expect_text(outcome("{% macro a() %}({{ caller() }}){% endmacro %}{% call a() %}{{ return('r') }}{% endcall %}"),
                "r");
    expect_text(outcome("{{ return(1) }}"), "model.sql:1: return() is called outside a macro");
}

Test(jinja_host, origins_tell_text_from_values)
{
    JinjaOutput output;
    assert_ok(jinja_render(started((JinjaHost){0}), parsed((JinjaSource){.text = "a\n{#\n#}{{ 12 -}}\n\nb"}), &output));
    expect_text(output.text, "a\n12b");
    const JinjaOrigin expected[] = {{0, NULL, 1, true}, {2, NULL, 3, false}, {4, NULL, 5, true}};
    cr_assert_eq(output.origins.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        JinjaOrigin origin = output.origins.items[i];
        cr_expect(origin.offset == expected[i].offset && origin.line == expected[i].line &&
                  origin.verbatim == expected[i].verbatim);
    }
}

static const char *shown(Jinja *jinja, Value value)
{
    const char *text = "absent";
    assert_ok(value.kind == VALUE_ABSENT || value_repr(jinja, value, &text));
    return text;
}

Test(jinja_host, a_lone_expression_keeps_its_type)
{
    const char *const cases[][2] = {{"{% if 1 %}{{ [1] }}{% endif %}", "[1]"},
                                    {"{{ 1 }}{{ 2 }}", "'12'"},
                                    {" {{ 1 }}", "' 1'"},
                                    {"{{ 1 }} ", "'1 '"},
                                    {"", "''"}};
    Jinja *jinja = started((JinjaHost){0});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Value value;
        assert_ok(jinja_evaluate(jinja, parsed((JinjaSource){.text = cases[i][0]}), &value));
        expect_text(shown(jinja, value), cases[i][1]);
    }
}

Test(jinja_host, literals_are_read_as_python_reads_them)
{
    const char *const cases[][2] = {
        {"True", "True"},       {"-.5", "-0.5"},          {"['a', None, {1: (-2,)}]", "['a', None, {1: (-2,)}]"},
        {"true", "absent"},     {"1 + 1", "absent"},      {"007", "absent"},
        {"1 }}{{ 2", "absent"}, {"2025-03-01", "absent"}, {"", "absent"}};
    Jinja *jinja = started((JinjaHost){0});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_text(shown(jinja, value_read_literal(jinja, cases[i][0])), cases[i][1]);
    }
}

Test(jinja_host, json_goes_there_and_back)
{
    json_t *json = test_json("{\"b\": [1, 2.5, true, null], \"a\": {\"x\": \"y\"}}");
    Jinja *jinja = started((JinjaHost){0});
    Value value = value_from_json(test_arena(), json);
    expect_text(shown(jinja, value), "{'b': [1, 2.5, True, None], 'a': {'x': 'y'}}");
    json_t *back;
    assert_ok(value_to_json(jinja, value, &back));
    cr_expect(json_equal(json, back));
}

static bool count_lookups(Jinja *jinja, void *context, const char *name, Value *out)
{
    (void)jinja;
    ++*(int *)context;
    *out = text_equal(name, "range") ? value_int(7) : *out;
    return true;
}

Test(jinja_host, the_host_is_asked_first_and_once)
{
    int lookups = 0;
    Jinja *jinja = started((JinjaHost){.context = &lookups, .global = count_lookups});
    expect_text(outcome_in(jinja, "{{ range }}{{ range }}{{ nope }}{{ nope }}{{ dict() }}"), "77{}");
    cr_expect_eq(lookups, 3);
}

Test(jinja_host, a_lenient_host_lets_undefined_through)
{
    expect_text(outcome_in(started((JinjaHost){.lenient = true}), "[{{ a.b['c'](1)[1:].d }}]"), "[]");
}

static bool print_mark(Jinja *jinja, void *data, Text *out)
{
    (void)jinja, (void)data;
    text_add(out, "<unknown>");
    return true;
}

Test(jinja_host, an_unknown_value_passes_through_what_needs_its_type)
{
    static const ObjectType type = {.name = "unknown", .print = print_mark, .unknown = true};
    Jinja *jinja = started((JinjaHost){0});
    jinja_set_global(jinja, "p", value_object(test_arena(), &type, NULL));
    const char *const uses[] = {"p|int",         "p|float|round", "(p|string)[:3]", "range(p)", "re.sub('a', 'b', p)",
                                "','.join([p])", "'%d' % p"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        expect_text(outcome_in(jinja, arena_printf(test_arena(), "{{ %s }}", uses[i])), "<unknown>");
    }
    expect_text(outcome_in(jinja, "{{ p in 'text' }}"), "False");
    expect_holds(outcome_in(jinja, "{{ range(p) }}{{ range('1') }}"), "must be an integer, not str");
}

Test(jinja_limits, nesting)
{
    const char *const openers[] = {"(", "[", "{", "-", "not ", "f(", "1 if 1 else ", "1|f("};
    for (size_t i = 0; i < COUNT_OF(openers); i++) {
        expect_text(outcome(arena_printf(test_arena(), "{{ %s }}", repeated(openers[i], 100000))),
                    "model.sql:1: blocks and brackets are nested past the limit of 100 levels");
    }
    expect_holds(outcome(repeated("{% if 1 %}", 100000)), "past the limit of 100 levels");
    expect_text(outcome(arena_printf(test_arena(), "{{ %s1%s }}", repeated("(", 90), repeated(")", 90))), "1");
    expect_holds(outcome(arena_printf(test_arena(), "{{ 1%s }}", repeated("+1", 100000))), "the limit of 3,000 levels");
    expect_text(outcome(arena_printf(test_arena(), "{{ 1%s }}", repeated("+1", 2000))), "2001");
}

Test(jinja_limits, recursion)
{
    const char *counts_down =
        "{%% macro m(n) %%}{%% if n %%}{{ m(n - 1) }}{%% else %%}done{%% endif %%}{%% endmacro %%}{{ m(%d) }}";
    expect_text(outcome(arena_printf(test_arena(), counts_down, 190)), "done");
    expect_text(outcome(arena_printf(test_arena(), counts_down, -1)),
                "model.sql:1: m recurses past the limit of 200 calls");
    expect_holds(outcome("{% for n in [1] recursive %}{{ loop([1]) }}{% endfor %}"), "loop() recurses past");
    const char *const uses[] = {"l", "l == [l]", "l|tojson", "l|pprint", "l < l"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        expect_holds(outcome(arena_printf(test_arena(), "{%% set l = [] %%}{%% do l.append(l) %%}{{ %s }}", uses[i])),
                     "holds itself");
    }
}

Test(jinja_limits, length)
{
    const char *const endless[] = {"{% set l = [1] %}{% for n in l %}{% do l.append(n) %}{% endfor %}",
                                   "{{ [1] * 10 ** 15 }}", "{{ itertools.count()|list }}",
                                   "{{ [1]|batch(10 ** 15, 0)|list }}"};
    for (size_t i = 0; i < COUNT_OF(endless); i++) {
        expect_text(outcome(endless[i]), "model.sql:1: a list or loop grows past the limit of 1,000,000 items");
    }
}

Test(jinja_limits, size)
{
    const char *const huge[] = {"{{ 'ab' * 10 ** 18 }}", "{{ 'a'.center(10 ** 12) }}", "{{ '%2000000000d' % 1 }}",
                                "{% set s = 'a' * 10000 %}{% for n in range(100000) %}{{ s }}{% endfor %}"};
    for (size_t i = 0; i < COUNT_OF(huge); i++) {
        expect_text(outcome(huge[i]), "model.sql:1: the text grows past the limit of 32 MiB");
    }
    expect_holds(outcome(repeated("sixteen letters ", (1 << 20) + 1)), "larger than the limit of 16 MiB");
}

Test(jinja_limits, memory)
{
    expect_holds(outcome("{% set s = 'a' * 1000000 %}{% for n in range(100000) %}{% do s ~ n %}{% endfor %}"),
                 "more memory than the limit of 512 MiB");
}

Test(jinja_limits, leave_room_for_a_large_project)
{
    expect_text(
        outcome("{% set ns = namespace(names=[], known={}, sql='') %}{% for n in range(5000) %}"
                "{% set name = 'model_' ~ n %}{% if name not in ns.names and name not in ns.known.keys() %}"
                "{% set ns.names = ns.names + [name] %}{% do ns.known.update({name: n}) %}"
                "{% set ns.sql = ns.sql ~ name %}{% endif %}{% endfor %}{{ ns.names|length }} {{ ns.sql|length }}"),
        "5000 48890");
}

Test(jinja_limits, steps)
{
    expect_holds(outcome("{% set l = range(100000)|list %}{% for n in l %}{% do l.count(n) %}{% endfor %}"),
                 "the limit of 20,000,000 steps");
    expect_holds(outcome("{{ re.match('(a|aa)+$', 'a' * 90 ~ 'b') }}"), "limit");
}

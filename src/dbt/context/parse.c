#include "dbt/context/parse.h"

#include "dbt/context/scope.h"

static json_t *keep(Arena *arena, json_t *json)
{
    arena_defer(arena, json_release, json);
    return json;
}

bool parse_setting(Arena *arena, const SettingScope *setting, const char *text, json_t **out, Error *err)
{
    if (!jinja_has_tags(text)) {
        *out = keep(arena, json_string_nocheck(text));
        return true;
    }
    Arena scratch = {0};
    Scope scope = {.arena = &scratch,
                   .phase = PHASE_SETTING,
                   .macros = setting->macros,
                   .target = setting->target,
                   .cli_vars = setting->cli_vars,
                   .package = setting->package,
                   .now = setting->macros ? setting->macros->loaded_at : instant_now(),
                   .secrets = setting->secrets};
    Jinja *jinja = scope_start(&scope, err);
    JinjaSource source = {.text = text, .file = setting->file, .first_line = setting->line};
    const Template *template = NULL;
    Value value;
    bool ok = jinja_parse(&scratch, &source, &template, err) && jinja_evaluate(jinja, template, &value) &&
              value_to_json(jinja, value, out);
    if (ok) {
        keep(arena, json_incref(*out));
    }
    arena_release(&scratch);
    return ok;
}

static bool run_true(Jinja *jinja, const Call *call, Value *out)
{
    (void)jinja, (void)call;
    *out = value_bool(true);
    return true;
}

static bool parse_template(Scope scope, const Template *template, bool incremental, Error *err)
{
    static const Native IS_INCREMENTAL = {"is_incremental", "* **", run_true, 0};
    Jinja *jinja = scope_start(&scope, err);
    if (incremental) {
        jinja_set_global(jinja, IS_INCREMENTAL.name, value_function(scope.arena, &IS_INCREMENTAL, NULL));
    }
    JinjaOutput output;
    return jinja_render(jinja, template, &output);
}

/* dbt never parses these, or forgives them until they run, so they give their references and nothing else. */
static void parse_for_references(Scope scope, const Template *code, const char *file)
{
    Parsed *parsed = scope.parsed;
    Strings hooks = {0};
    hooks_collect(scope.arena, scope.node->config, &hooks);
    for (size_t i = 0; i < json_array_size(parsed->configs); i++) {
        hooks_collect(scope.arena, json_array_get(parsed->configs, i), &hooks);
    }
    json_t *configs = parsed->configs;
    parsed->configs = keep(scope.arena, json_array());
    Error ignored;
    parse_template(scope, code, true, &ignored);
    for (size_t i = 0; i < hooks.count; i++) {
        const Template *hook = NULL;
        JinjaSource source = {.text = hooks.items[i], .file = file};
        if (jinja_has_tags(source.text) && jinja_parse(scope.arena, &source, &hook, &ignored)) {
            parse_template(scope, hook, false, &ignored);
        }
    }
    parsed->configs = configs;
}

static void keep_reference(Arena *arena, Parsed *out, Reference seen)
{
    for (size_t i = 0; i < out->references.count; i++) {
        Reference known = out->references.items[i];
        if (text_equal(known.name, seen.name) && text_equal(known.source_name, seen.source_name) &&
            text_equal(known.package, seen.package) && text_equal(known.version, seen.version)) {
            return;
        }
    }
    Reference copy = {arena_strdup(arena, seen.source_name), arena_strdup(arena, seen.package),
                      arena_strdup(arena, seen.name),        arena_strdup(arena, seen.version),
                      arena_strdup(arena, seen.file),        seen.line};
    LIST_PUSH(arena, &out->references, copy);
}

bool parse_node(Arena *arena, const Macros *macros, const Node *node, Parsed *out, Error *err)
{
    Arena scratch = {0};
    *out = (Parsed){.configs = keep(arena, json_array())};
    Parsed parsed = *out;
    Scope scope = scope_of(&scratch, PHASE_PARSE, macros, node);
    scope.parsed = &parsed;
    JinjaSource source = {.text = node->code ? node->code : "",
                          .file = project_path(&scratch, macros->project, node->path)};
    const Template *template = NULL;
    bool ok = jinja_parse(&scratch, &source, &template, err) && parse_template(scope, template, false, err);
    if (ok) {
        parse_for_references(scope, template, source.file);
    }
    for (size_t i = 0; i < parsed.references.count; i++) {
        keep_reference(arena, out, parsed.references.items[i]);
    }
    arena_release(&scratch);
    return ok;
}

bool parse_name(Arena *arena, const Macros *macros, const Node *node, const char *kind, const char **out, Error *err)
{
    Arena scratch = {0};
    const Macro *macro = macros_visible(macros, node->package, arena_printf(&scratch, "generate_%s_name", kind));
    Scope scope = scope_of(&scratch, PHASE_NAME, macros, node);
    scope.package = macro->source.path ? macro->source.package : macros->project->name;
    Jinja *jinja = scope_start(&scope, err);
    Value arguments[] = {value_from_json(&scratch, json_object_get(node->config, kind)), model_value(&scope)};
    CallArguments call = {.positional = {arguments, COUNT_OF(arguments), COUNT_OF(arguments)}};
    Value name;
    const char *text = NULL;
    bool ok = value_call(jinja, macro_value(&scratch, macro), &call, &name) &&
              (!value_is_given(name) || value_text(jinja, name, &text));
    *out = text ? text_trim(arena, text) : NULL;
    arena_release(&scratch);
    return ok;
}

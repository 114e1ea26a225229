#include "dbt/context/parse.h"

#include "dbt/context/scope.h"

bool parse_setting(Arena *arena, const SettingScope *setting, const char *text, json_t **out, Error *err)
{
    if (!jinja_has_tags(text)) {
        *out = json_adopt(arena, json_string_nocheck(text));
        return true;
    }
    Arena scratch = {0};
    Scope scope = {.arena = &scratch,
                   .phase = PHASE_SETTING,
                   .project = setting->project,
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
              setting_convert(jinja, &value) && value_to_json(jinja, value, out);
    if (ok) {
        json_adopt(arena, json_incref(*out));
    } else if (!setting->secret_field || scope.lacks_variable) {
        error_locate(err, setting->file, setting->line);
    } else if (text_equal(setting->secret_field, "password")) { /* dbt takes one that is no Jinja as it stands */
        *out = json_adopt(arena, json_string_nocheck(text));
        ok = true;
    } else {
        error_set(err, ERROR_INPUT, "the value of %s is not valid Jinja", setting->secret_field);
        error_hint(err, "If it holds {{, {%% or {# by chance, read it with env_var().");
        error_locate(err, setting->file, setting->line);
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

static bool parse_template(Scope *scope, const Template *template, bool incremental, Error *err)
{
    static const Native IS_INCREMENTAL = {"is_incremental", "* **", run_true, 0};
    Jinja *jinja = scope_start(scope, err);
    if (incremental) {
        jinja_set_global(jinja, IS_INCREMENTAL.name, value_function(scope->arena, &IS_INCREMENTAL, NULL));
    }
    JinjaOutput output;
    return jinja_render(jinja, template, &output);
}

/* The incremental branch and the hooks give their references and nothing else. Their faults show when they run. */
static void parse_for_references(Scope scope, const Template *code, const char *file)
{
    Parsed *parsed = scope.parsed;
    Strings hooks = {0};
    hooks_collect(scope.arena, scope.node->config, &hooks);
    for (size_t i = 0; i < json_array_size(parsed->configs); i++) {
        hooks_collect(scope.arena, json_array_get(parsed->configs, i), &hooks);
    }
    json_t *configs = parsed->configs;
    parsed->configs = json_adopt(scope.arena, json_array());
    Error ignored = {0};
    if (scope.asked_incremental) {
        parse_template(&scope, code, true, &ignored);
    }
    for (size_t i = 0; i < hooks.count; i++) {
        const Template *hook = NULL;
        JinjaSource source = {.text = hooks.items[i], .file = file};
        if (jinja_has_tags(source.text) && jinja_parse(scope.arena, &source, &hook, &ignored)) {
            parse_template(&scope, hook, false, &ignored);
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
    *out = (Parsed){.configs = json_adopt(arena, json_array())};
    Parsed parsed = *out;
    Scope scope = scope_of(&scratch, PHASE_PARSE, macros, node);
    scope.parsed = &parsed;
    JinjaSource source = {.text = node->code ? node->code : "",
                          .file = project_path(&scratch, macros->project, node->path)};
    const Template *template = NULL;
    bool ok = jinja_parse(&scratch, &source, &template, err) && parse_template(&scope, template, false, err);
    if (ok) {
        parse_for_references(scope, template, source.file);
    } else if (scope.missing_var) {
        error_hint(err, "The var '%s' is not set, so it was None here. Pass it as to dbt: --vars %s.",
                   scope.missing_var,
                   text_shell_word(&scratch, arena_printf(&scratch, "{%s: VALUE}", scope.missing_var)));
    }
    for (size_t i = 0; i < parsed.references.count; i++) {
        keep_reference(arena, out, parsed.references.items[i]);
    }
    arena_release(&scratch);
    return ok;
}

/* What the node's config() calls set in that run, as one object. */
static bool calls_in(Arena *arena, const Template *code, const RenderRequest *run, json_t **out, Error *err)
{
    Parsed parsed = {.configs = json_adopt(arena, json_array())};
    Scope scope = scope_of(arena, PHASE_PARSE, run->project->macros, run->node);
    scope.parsed = &parsed;
    scope.now = run->now;
    scope.overrides = run->vars;
    scope.full_refresh = run->full_refresh;
    bool ok = parse_template(&scope, code, false, err);
    *out = json_adopt(arena, json_object());
    for (size_t i = 0; i < json_array_size(parsed.configs); i++) {
        json_object_update(*out, json_array_get(parsed.configs, i));
    }
    return ok;
}

/* Hooks add up over the levels of config, so each is replaced where it stands. */
static void replace_hooks(json_t *hooks, Strings before, Strings after)
{
    for (size_t h = 0; h < json_array_size(hooks); h++) {
        json_t *hook = json_array_get(hooks, h);
        for (size_t i = 0; i < before.count && i < after.count; i++) {
            if (text_equal(json_text(hook, "sql"), before.items[i])) {
                json_object_set_new(hook, "sql", json_string_nocheck(after.items[i]));
                break;
            }
        }
    }
}

bool render_config(Arena *arena, const Project *project, const Node *node, Instant now, const Node **out, Error *err)
{
    return render_config_with(arena, project, node, now, NULL, out, err);
}

bool render_config_with(Arena *arena, const Project *project, const Node *node, Instant now, const json_t *vars,
                        const Node **out, Error *err)
{
    return render_config_in(arena, &(RenderRequest){.project = project, .node = node, .now = now, .vars = vars}, out,
                            err);
}

bool render_config_in(Arena *arena, const RenderRequest *run, const Node **out, Error *err)
{
    const Project *project = run->project;
    const Node *node = run->node;
    RenderRequest loading = {.project = project, .node = node, .now = project->macros->loaded_at};
    *out = node;
    if (!node->code || node->python || node->problem) {
        return true;
    }
    JinjaSource source = {.text = node->code, .file = project_path(arena, project, node->path)};
    const Template *code = NULL;
    json_t *loaded = NULL;
    json_t *current = NULL;
    if (!jinja_parse(arena, &source, &code, err) || !calls_in(arena, code, &loading, &loaded, err) ||
        !calls_in(arena, code, run, &current, err)) {
        return false;
    }
    if (json_equal(loaded, current)) {
        return true;
    }
    Node *copy = ARENA_NEW(arena, Node);
    *copy = *node;
    copy->config = json_adopt(arena, json_deep_copy(node->config));
    Strings keys = json_keys(arena, current);
    for (size_t i = 0; i < keys.count; i++) {
        json_t *value = json_object_get(current, keys.items[i]);
        if (!text_ends_with(keys.items[i], "hook") && !json_equal(value, json_object_get(loaded, keys.items[i]))) {
            json_object_set(copy->config, keys.items[i], value);
        }
    }
    Strings old_hooks = {0};
    Strings new_hooks = {0};
    hooks_collect(arena, loaded, &old_hooks);
    hooks_collect(arena, current, &new_hooks);
    replace_hooks(json_object_get(copy->config, "pre-hook"), old_hooks, new_hooks);
    replace_hooks(json_object_get(copy->config, "post-hook"), old_hooks, new_hooks);
    *out = copy;
    return true;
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

/* `config`: a function while the project is parsed, and the settings themselves afterwards. */
#include "dbt/context/scope.h"
#include "dbt/project/yaml_types.h"

enum {
    GET,
    REQUIRE,
    META_GET,
    META_REQUIRE
};

/* What dbt's config holds before anything is set, so that config.get() passes its own default over for these. */
static Value default_config(Arena *arena)
{
    Value none = value_none();
    Value contract = value_dict(arena);
    dict_set(arena, contract, "enforced", value_bool(false));
    dict_set(arena, contract, "alias_types", value_bool(true));
    const struct {
        const char *name;
        Value value;
    } defaults[] = {
        {"enabled", value_bool(true)},
        {"alias", none},
        {"schema", none},
        {"database", none},
        {"tags", value_list(arena)},
        {"meta", value_dict(arena)},
        {"group", none},
        {"materialized", value_string("view")},
        {"incremental_strategy", none},
        {"batch_size", none},
        {"lookback", value_int(1)},
        {"begin", none},
        {"persist_docs", value_dict(arena)},
        {"post-hook", value_list(arena)},
        {"pre-hook", value_list(arena)},
        {"quoting", value_dict(arena)},
        {"column_types", value_dict(arena)},
        {"full_refresh", none},
        {"unique_key", none},
        {"on_schema_change", value_string("ignore")},
        {"on_configuration_change", value_string("apply")},
        {"grants", value_dict(arena)},
        {"packages", value_list(arena)},
        {"contract", contract},
        {"event_time", none},
        {"concurrent_batches", none},
        {"access", value_string("protected")},
    };
    Value config = value_dict(arena);
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        dict_set(arena, config, defaults[i].name, defaults[i].value);
    }
    return config;
}

Value config_dict(const Scope *scope, const Node *node)
{
    Arena *arena = scope->arena;
    Value config = node->kind == NODE_SOURCE ? value_dict(arena) : default_config(arena);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (node->config, key, value) {
        dict_set(arena, config, key, yaml_config_value(scope->jinja, scope_yaml_types(scope), value));
    }
    WrittenTime begin;
    Error ignored;
    const char *written = json_text(node->config, "begin");
    if (written && instant_read(written, &begin, &ignored)) {
        dict_set(arena, config, "begin", value_datetime(arena, begin.wall, false));
    }
    return config;
}

static bool record(Jinja *jinja, Value settings, Value *out)
{
    const Scope *scope = scope_in(jinja);
    json_t *json = NULL;
    *out = value_string("");
    if (!scope->parsed) {
        return true;
    }
    if (settings.kind != VALUE_DICT) {
        return jinja_fail(jinja, "config() takes either keywords or one dict");
    }
    return value_to_json(jinja, settings, &json) && json_array_append(scope->parsed->configs, json) == 0;
}

static bool call_config(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    (void)data;
    size_t keywords = arguments->keywords.kind == VALUE_DICT ? arguments->keywords.dict->count : 0;
    Value settings = {0};
    if (arguments->positional.count == 1 && !keywords) {
        settings = arguments->positional.items[0];
    } else if (!arguments->positional.count && keywords) {
        settings = arguments->keywords;
    }
    return record(jinja, settings, out);
}

static bool run_set(Jinja *jinja, const Call *call, Value *out)
{
    Value settings = value_dict(jinja_arena(jinja));
    return dict_put(jinja, settings, call->args[0], call->args[1]) && record(jinja, settings, out);
}

void config_add_batch(Scope *scope, Value config)
{
    const Window *batch = scope->request ? scope->request->batch : NULL;
    if (batch) {
        scope->rendered->saw_batch = true;
        dict_set(scope->arena, config, BATCH_SETTING_PREFIX "start", value_datetime(scope->arena, batch->start, true));
        dict_set(scope->arena, config, BATCH_SETTING_PREFIX "end", value_datetime(scope->arena, batch->end, true));
    }
}

static bool run_get(Jinja *jinja, const Call *call, Value *out)
{
    Scope *scope = scope_in(jinja);
    const char *name = NULL;
    *out = value_string("");
    if (scope->phase == PHASE_PARSE) {
        return true;
    }
    if (!value_need_string(jinja, call->args[0], "the name of a config", &name)) {
        return false;
    }
    Value settings = config_dict(scope, scope->node);
    if (call->variant == META_GET || call->variant == META_REQUIRE) {
        settings = dict_get(settings, "meta");
    } else if (text_equal(name, "pre_hook") || text_equal(name, "post_hook")) {
        name = text_replace(scope->arena, name, "_", "-");
    } else if (text_starts_with(name, BATCH_SETTING_PREFIX)) {
        config_add_batch(scope, settings);
    }
    *out = settings.kind == VALUE_DICT ? dict_get(settings, name) : (Value){0};
    if (out->kind != VALUE_ABSENT) {
        return true;
    }
    if (call->variant == REQUIRE || call->variant == META_REQUIRE) {
        return jinja_fail(jinja, "%s lacks the required config '%s'", scope->node->name, name);
    }
    *out = value_or_none(call->args[1]);
    return true;
}

static bool run_persists(Jinja *jinja, const Call *call, Value *out)
{
    const json_t *docs = json_object_get(scope_in(jinja)->node->config, "persist_docs");
    *out = value_bool(json_is_true(json_object_get(docs, call->variant ? "columns" : "relation")));
    return true;
}

static bool config_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    (void)data;
    return !text_equal(name, "model") || jinja_global(jinja, "model", out);
}

Value config_value(Scope *scope)
{
    static const Native METHODS[] = {
        {"set", "name value", run_set, 0},
        {"get", "name default? validator?", run_get, GET},
        {"require", "name validator?", run_get, REQUIRE},
        {"meta_get", "name default? validator?", run_get, META_GET},
        {"meta_require", "name validator?", run_get, META_REQUIRE},
        {"persist_relation_docs", "", run_persists, 0},
        {"persist_column_docs", "", run_persists, 1},
        {0},
    };
    static const ObjectType TYPE = {
        .name = "config", .methods = METHODS, .attribute = config_attribute, .call = call_config};
    return value_object(scope->arena, &TYPE, scope);
}

#include "dbt/config.h"

#include "base/json.h"
#include "dbt/contract.h"

#include <string.h>

const char *config_text(const Node *node, const char *key)
{
    return json_text(node->config, key);
}

bool node_is_incremental(const Node *node)
{
    return text_equal(config_text(node, "materialized"), "incremental");
}

Strings config_hooks(Arena *arena, const Node *node, const char *key)
{
    Strings hooks = {0};
    const json_t *list = json_object_get(node->config, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *sql = json_text(json_array_get(list, i), "sql");
        if (sql) {
            LIST_PUSH(arena, &hooks, sql);
        }
    }
    return hooks;
}

static bool read_text(const Node *node, const char *key, const char **out, Error *err)
{
    *out = config_text(node, key);
    return *out || !json_object_get(node->config, key) || error_set(err, ERROR_INPUT, "`%s` must be text", key);
}

static bool read_texts(Arena *arena, const Node *node, const char *key, Strings *out, Error *err)
{
    const json_t *value = json_object_get(node->config, key);
    bool sound = !value || json_is_string(value) || json_is_array(value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        sound &= json_is_string(json_array_get(value, i));
    }
    *out = json_is_string(value) && json_string_length(value) == 0 ? (Strings){0} : json_strings(arena, value);
    return sound || error_set(err, ERROR_INPUT, "`%s` must be text or a list of texts", key);
}

static bool need(const Node *node, const char *key, const char *example, Error *err)
{
    if (!json_object_get(node->config, key)) {
        error_set(err, ERROR_INPUT, "a microbatch model needs `%s`", key);
        return error_hint(err, "Add it to the config, as in %s=%s.", key, example);
    }
    return true;
}

/* A date with dashes, and perhaps a time with its seconds. */
static bool dbt_2_reads(const char *text, WrittenTime written)
{
    return !written.has_offset && strchr(text, '-') && (!written.has_time || strchr(text, ':') != strrchr(text, ':'));
}

static bool read_microbatch(Arena *arena, const Node *node, ModelConfig *out, Error *err)
{
    if (!need(node, "event_time", "'created_at'", err) || !need(node, "begin", "'2025-01-01'", err) ||
        !need(node, "batch_size", "'day'", err)) {
        return false;
    }
    const char *size = config_text(node, "batch_size");
    if (!size || !period_parse(size, &out->batch_size) || !text_equal(size, period_name(out->batch_size))) {
        error_set(err, ERROR_INPUT, "`batch_size` is %s, which dbt refuses", size ? size : "not text");
        return error_hint(err, "Write hour, day, month or year, in lower case.");
    }
    const char *begin = json_scalar(arena, json_object_get(node->config, "begin"));
    WrittenTime written;
    if (!instant_read(begin ? begin : "", &written, err)) {
        return error_wrap(err, "`begin`");
    }
    if (node->under_dbt_2 && !dbt_2_reads(begin ? begin : "", written)) {
        error_set(err, ERROR_INPUT, "`begin` is %s, which dbt 2 refuses", begin);
        return error_hint(err, "Write begin='%s', without an offset.", instant_brief(arena, written.wall));
    }
    out->begin = written.wall;
    out->stops_at_begin = node->under_dbt_2;
    const json_t *lookback = json_object_get(node->config, "lookback");
    out->lookback = lookback ? json_integer_value(lookback) : 1;
    if (lookback && (!json_is_integer(lookback) || out->lookback < 0 || out->lookback > CONFIG_LOOKBACK_LIMIT)) {
        error_set(err, ERROR_INPUT, "`lookback` must be a whole number of batches, from 0 to %s",
                  text_number(arena, CONFIG_LOOKBACK_LIMIT));
        return error_hint(err, "Write it without quotes, as in lookback=3; after env_var, add `| int`.");
    }
    return true;
}

static bool read_settings(Arena *arena, const Node *node, ModelConfig *out, Error *err)
{
    const char *predicates = json_object_get(node->config, "predicates") ? "predicates" : "incremental_predicates";
    return read_text(node, "materialized", &out->materialized, err) &&
           read_text(node, "incremental_strategy", &out->strategy, err) &&
           read_text(node, "on_schema_change", &out->on_schema_change, err) &&
           read_text(node, "event_time", &out->event_time, err) &&
           read_text(node, "sql_header", &out->sql_header, err) &&
           read_texts(arena, node, "unique_key", &out->unique_key, err) &&
           read_texts(arena, node, predicates, &out->predicates, err) &&
           read_texts(arena, node, "merge_update_columns", &out->merge_update_columns, err) &&
           read_texts(arena, node, "merge_exclude_columns", &out->merge_exclude_columns, err);
}

bool config_read(Arena *arena, const Node *node, ModelConfig *out, Error *err)
{
    *out = (ModelConfig){
        .key_is_list = json_is_array(json_object_get(node->config, "unique_key")),
        .begin = NO_INSTANT,
        .pre_hooks = config_hooks(arena, node, "pre-hook"),
        .post_hooks = config_hooks(arena, node, "post-hook"),
        .contract = contract_read(arena, node),
        .all = node->config,
    };
    if (node->problem) {
        *err = *node->problem;
        return false;
    }
    bool ok = read_settings(arena, node, out, err);
    out->materialized = out->materialized ? out->materialized : "view";
    out->on_schema_change = out->on_schema_change ? out->on_schema_change : "ignore";
    out->microbatch = text_equal(out->materialized, "incremental") && text_equal(out->strategy, "microbatch");
    ok = ok && (!out->microbatch || read_microbatch(arena, node, out, err));
    return ok || error_wrap(err, "the config of %s", node_label(arena, node));
}

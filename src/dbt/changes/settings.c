#include "dbt/changes/settings.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "dbt/config.h"
#include "dbt/contract.h"

#include <string.h>

/* These say who may see a table, what it is called or how it is documented. */
static bool leaves_rows_alone(const char *key)
{
    static const char *const KEYS[] = {"access",
                                       "alias",
                                       "database",
                                       "description",
                                       "docs",
                                       "enabled",
                                       "freshness",
                                       "grants",
                                       "group",
                                       "labels",
                                       "meta",
                                       "on_configuration_change",
                                       "persist_docs",
                                       "query_tag",
                                       "quoting",
                                       "schema",
                                       "static_analysis",
                                       "tags",
                                       "target_database",
                                       "target_schema"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (text_equal(key, KEYS[i])) {
            return true;
        }
    }
    return false;
}

static bool is_materialized(const Node *node, const char *kind)
{
    return text_equal(config_text(node, "materialized"), kind);
}

bool settings_say_microbatch(const Node *node)
{
    return is_materialized(node, "incremental") && text_equal(config_text(node, "incremental_strategy"), "microbatch");
}

static bool can_change_rows(const char *key, const Node *before, const Node *after)
{
    if (text_equal(key, "event_time")) {
        return settings_say_microbatch(before) || settings_say_microbatch(after);
    }
    return !leaves_rows_alone(key) && !(is_materialized(before, "ephemeral") && is_materialized(after, "ephemeral"));
}

static bool has_contract(const Node *node)
{
    return json_is_true(json_object_get(json_object_get(node->config, "contract"), "enforced"));
}

static const char *hooks_text(Arena *arena, const json_t *hooks)
{
    Text text = {.arena = arena};
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        const json_t *hook = json_array_get(hooks, i);
        const char *sql = json_text(hook, "sql");
        text_addf(&text, "%s\n%s;\n", sql ? sql : "",
                  json_is_false(json_object_get(hook, "transaction")) ? "outside" : "inside");
    }
    return text_string(&text);
}

/* As JSON, without the nulls with which a manifest fills a mapping. Empty where nothing is set. */
static const char *value_text(Arena *arena, const json_t *value)
{
    json_t *given = json_adopt(arena, json_copy((json_t *)value));
    Strings keys = json_keys(arena, value);
    for (size_t i = 0; i < keys.count; i++) {
        if (json_is_null(json_object_get(value, keys.items[i]))) {
            json_object_del(given, keys.items[i]);
        }
    }
    if (!given ||
        ((json_is_array(given) || json_is_object(given)) && json_array_size(given) + json_object_size(given) == 0)) {
        return "";
    }
    size_t flags = JSON_ENCODE_ANY | JSON_SORT_KEYS;
    size_t length = json_dumpb(given, NULL, 0, flags);
    char *text = arena_alloc(arena, length + 1);
    json_dumpb(given, text, length, flags);
    return text;
}

/* A manifest spells out defaults, times and hooks that the files leave short. dbt rounds `begin` down. */
static const char *setting_text(Arena *arena, const Node *node, const char *key)
{
    const json_t *value = json_object_get(node->config, key);
    WrittenTime begin;
    Error unreadable;
    if (text_equal(key, "pre-hook") || text_equal(key, "post-hook")) {
        return hooks_text(arena, value);
    }
    if (text_equal(key, "contract")) {
        return has_contract(node) ? "enforced" : "";
    }
    if (text_equal(key, "delimiter") && text_equal(json_string_value(value), ",")) {
        return "";
    }
    if (text_equal(key, "begin") && json_is_string(value) &&
        instant_read(json_string_value(value), &begin, &unreadable)) {
        const char *name = config_text(node, "batch_size");
        Period size = PERIOD_HOUR;
        return instant_iso(arena, period_shift(name && period_parse(name, &size) ? size : PERIOD_HOUR, begin.wall, 0));
    }
    return value_text(arena, value);
}

static bool setting_differs(Arena *arena, const Node *before, const Node *after, const char *key)
{
    return !text_equal(setting_text(arena, before, key), setting_text(arena, after, key));
}

Strings settings_changed(Arena *arena, const Node *before, const Node *after)
{
    Strings keys = json_keys_that_differ(arena, before->config, after->config);
    Strings changed = {0};
    for (size_t i = 0; i < keys.count; i++) {
        if (can_change_rows(keys.items[i], before, after) && setting_differs(arena, before, after, keys.items[i])) {
            LIST_PUSH(arena, &changed, keys.items[i]);
        }
    }
    return changed;
}

/* YAML lists a node's columns, and a manifest has them by name. Either may have the property under `config`. */
static const char *column_property(Arena *arena, const Node *node, size_t index, const char *key)
{
    const json_t *columns = json_object_get(node->properties, "columns");
    const char *name = node->columns.items[index].name;
    const json_t *column = json_object_get(columns, name);
    for (size_t i = 0; !column && i < json_array_size(columns); i++) {
        column = text_equal(json_text(json_array_get(columns, i), "name"), name) ? json_array_get(columns, i) : NULL;
    }
    const char *own = value_text(arena, json_object_get(column, key));
    return *own ? own : value_text(arena, json_object_get(json_object_get(column, "config"), key));
}

bool settings_describe_otherwise(Arena *arena, const Node *before, const Node *after)
{
    bool differs = before->columns.count != after->columns.count || setting_differs(arena, before, after, "meta") ||
                   setting_differs(arena, before, after, "tags") || setting_differs(arena, before, after, "event_time");
    for (size_t i = 0; !differs && i < after->columns.count; i++) {
        differs = !text_equal(before->columns.items[i].name, after->columns.items[i].name) ||
                  !text_equal(before->columns.items[i].type, after->columns.items[i].type) ||
                  !text_equal(column_property(arena, before, i, "meta"), column_property(arena, after, i, "meta")) ||
                  !text_equal(column_property(arena, before, i, "tags"), column_property(arena, after, i, "tags"));
    }
    return differs;
}

Strings settings_retyped_columns(Arena *arena, const Warehouse *adapter, const Node *before, const Node *after)
{
    Strings names = {0};
    for (size_t i = 0; has_contract(before) && has_contract(after) && i < after->columns.count; i++) {
        const char *name = after->columns.items[i].name;
        const char *old_type = node_column_type(before, name);
        const char *new_type = node_column_type(after, name);
        if (old_type && new_type &&
            !text_equal_folded(contract_translate(arena, adapter, old_type),
                               contract_translate(arena, adapter, new_type)) &&
            !strings_contain(names, name)) {
            LIST_PUSH(arena, &names, name);
        }
    }
    return names;
}

const char *settings_seed_checksum(Arena *arena, const Project *project, const Node *seed)
{
    if (project->options.manifest) {
        const json_t *checksum = json_object_get(seed->properties, "checksum");
        return text_equal(json_text(checksum, "name"), "sha256") ? json_text(checksum, "checksum") : NULL;
    }
    const char *text = NULL;
    Error unreadable;
    if (!file_read_raw(arena, project_path(arena, project, seed->path), &text, &unreadable)) {
        return NULL;
    }
    return digest_sha256(arena, text_trim(arena, text));
}

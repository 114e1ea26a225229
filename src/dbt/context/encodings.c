/* Values to and from JSON and YAML, and local_md5. */
#include "dbt/context/scope.h"

#include "base/digest.h"
#include "dbt/project/yaml.h"
#include "dbt/project/yaml_types.h"

#include <string.h>
#include <yaml.h>

enum {
    JSON,
    YAML
};

static bool run_read(Jinja *jinja, const Call *call, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    const char *text = NULL;
    if (!value_need_string(jinja, call->args[0], "the text to read", &text)) {
        return false;
    }
    Yaml yaml = {0};
    Error unreadable;
    json_t *json = NULL;
    if (call->variant == JSON) {
        json = json_adopt(arena, json_loads(text, JSON_DECODE_ANY, NULL));
    } else if (yaml_parse(arena, "fromyaml", text, &yaml, &unreadable)) {
        json = yaml.root;
    }
    *out = json ? yaml_value(jinja, yaml.types, json) : value_or_none(call->args[1]);
    return true;
}

static bool run_tojson(Jinja *jinja, const Call *call, Value *out)
{
    const char *text = NULL;
    bool ok = value_dump_json(jinja, call->args[0], value_truth(call->args[2]), -1, &text);
    *out = value_string(text);
    return ok;
}

/* Whether a string would be read back as something else unless it is quoted. */
static bool needs_quotes(Arena *arena, const char *text)
{
    Yaml yaml;
    WrittenTime time;
    Error ignored;
    return !yaml_parse(arena, "toyaml", text, &yaml, &ignored) || !json_is_string(yaml.root) ||
           instant_read(text, &time, &ignored);
}

static int add_scalar(Arena *arena, yaml_document_t *document, const char *text, bool is_string)
{
    yaml_scalar_style_t style =
        is_string && needs_quotes(arena, text) ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1, style);
}

/* Returns the number of the node. */
static int add_node(Arena *arena, yaml_document_t *document, const json_t *json, bool sort_keys)
{
    if (json_is_array(json)) {
        int sequence = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        for (size_t i = 0; i < json_array_size(json); i++) {
            yaml_document_append_sequence_item(document, sequence,
                                               add_node(arena, document, json_array_get(json, i), sort_keys));
        }
        return sequence;
    }
    if (!json_is_object(json)) {
        return add_scalar(arena, document, json_is_null(json) ? "null" : json_scalar(arena, json),
                          json_is_string(json));
    }
    int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    Strings keys = json_keys(arena, json);
    if (sort_keys) {
        strings_sort(keys);
    }
    for (size_t i = 0; i < keys.count; i++) {
        int key = add_scalar(arena, document, keys.items[i], true);
        yaml_document_append_mapping_pair(document, mapping, key,
                                          add_node(arena, document, json_object_get(json, keys.items[i]), sort_keys));
    }
    return mapping;
}

static int write_text(void *text, unsigned char *bytes, size_t length)
{
    text_add_bytes(text, (const char *)bytes, length);
    return ((Text *)text)->length <= JINJA_TEXT_LIMIT;
}

static bool run_toyaml(Jinja *jinja, const Call *call, Value *out)
{
    Text text = {.arena = jinja_arena(jinja)};
    json_t *json = NULL;
    if (!value_to_json(jinja, call->args[0], &json)) {
        return false;
    }
    yaml_document_t document;
    yaml_emitter_t emitter;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, write_text, &text);
    add_node(text.arena, &document, json, value_truth(call->args[2]));
    bool ok = yaml_emitter_dump(&emitter, &document) && yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    *out = value_string(text_string(&text));
    return ok || jinja_fail(jinja, "toyaml() cannot write this value");
}

static bool run_md5(Jinja *jinja, const Call *call, Value *out)
{
    const char *text = NULL;
    if (!value_need_string(jinja, call->args[0], "the argument of local_md5()", &text)) {
        return false;
    }
    const char *digest = digest_md5(jinja_arena(jinja), text);
    if (!digest) {
        return jinja_fail(jinja, "local_md5() needs MD5, which this system's OpenSSL refuses");
    }
    *out = value_string(digest);
    return true;
}

const Native ENCODING_FUNCTIONS[] = {
    {"fromjson", "string default?", run_read, JSON},
    {"fromyaml", "value default?", run_read, YAML},
    {"tojson", "value default? sort_keys?", run_tojson, 0},
    {"toyaml", "value default? sort_keys?", run_toyaml, 0},
    {"local_md5", "value", run_md5, 0},
    {0},
};

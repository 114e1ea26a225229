#include "convert/yaml_text.h"

#include <string.h>

static void release(void *document)
{
    yaml_document_delete(document);
}

yaml_document_t *yaml_text_load(Arena *arena, const char *yaml)
{
    yaml_parser_t parser;
    yaml_document_t *document = ARENA_NEW(arena, yaml_document_t);
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)yaml, strlen(yaml));
    bool loaded = yaml_parser_load(&parser, document);
    yaml_parser_delete(&parser);
    if (loaded) {
        arena_defer(arena, release, document);
    }
    return loaded ? document : NULL;
}

const char *yaml_text_scalar(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

yaml_node_t *yaml_text_member(yaml_document_t *document, const yaml_node_t *mapping, const char *key)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE) {
        return NULL;
    }
    for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start; pair < mapping->data.mapping.pairs.top; pair++) {
        if (text_equal(yaml_text_scalar(yaml_document_get_node(document, pair->key)), key)) {
            return yaml_document_get_node(document, pair->value);
        }
    }
    return NULL;
}

static yaml_node_t *yaml_text_item(yaml_document_t *document, const yaml_node_t *sequence, size_t index)
{
    bool has = sequence && sequence->type == YAML_SEQUENCE_NODE &&
               index < (size_t)(sequence->data.sequence.items.top - sequence->data.sequence.items.start);
    return has ? yaml_document_get_node(document, sequence->data.sequence.items.start[index]) : NULL;
}

yaml_node_t *yaml_text_find(yaml_document_t *document, const yaml_node_t *sequence, const char *key, const char *value)
{
    yaml_node_t *item = NULL;
    for (size_t i = 0; (item = yaml_text_item(document, sequence, i)); i++) {
        if (text_equal(yaml_text_scalar(yaml_text_member(document, item, key)), value)) {
            break;
        }
    }
    return item;
}

const char *yaml_text_section(NodeKind kind)
{
    static const char *const SECTIONS[] = {
        [NODE_MODEL] = "models", [NODE_SOURCE] = "sources", [NODE_SEED] = "seeds", [NODE_SNAPSHOT] = "snapshots"};
    return SECTIONS[kind];
}

yaml_node_t *yaml_text_entry(yaml_document_t *document, const Node *node)
{
    const yaml_node_t *root = document ? yaml_document_get_root_node(document) : NULL;
    const yaml_node_t *section = yaml_text_member(document, root, yaml_text_section(node->kind));
    yaml_node_t *entry = node->source_name ? NULL : yaml_text_find(document, section, "name", node->name);
    /* A source's tables may be spread over several entries of its name. */
    const yaml_node_t *source = NULL;
    for (size_t i = 0; node->source_name && !entry && (source = yaml_text_item(document, section, i)); i++) {
        if (text_equal(yaml_text_scalar(yaml_text_member(document, source, "name")), node->source_name)) {
            entry = yaml_text_find(document, yaml_text_member(document, source, "tables"), "name", node->name);
        }
    }
    return entry;
}

size_t yaml_text_offset(const char *yaml, yaml_mark_t mark)
{
    size_t offset = 0;
    for (size_t i = 0; i < mark.index && yaml[offset]; i++) {
        for (offset++; ((unsigned char)yaml[offset] & 0xC0) == 0x80;) {
            offset++;
        }
    }
    return offset;
}

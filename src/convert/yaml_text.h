/* A YAML file as text to edit: its nodes, and where each is written. */
#ifndef CONVERT_YAML_TEXT_H
#define CONVERT_YAML_TEXT_H

#include "dbt/project.h"

#include <yaml.h>

/* Its first document, which lasts as long as the arena; NULL where it cannot be parsed. */
yaml_document_t *yaml_text_load(Arena *arena, const char *yaml);
/* These two take NULL and any kind of node, and give NULL where there is no such part. */
yaml_node_t *yaml_text_member(yaml_document_t *document, const yaml_node_t *mapping, const char *key);
/* NULL for anything but a scalar. */
const char *yaml_text_scalar(const yaml_node_t *node);
/* The item of the sequence whose `key` has that value, or NULL. */
yaml_node_t *yaml_text_find(yaml_document_t *document, const yaml_node_t *sequence, const char *key, const char *value);
/* The top-level key that lists nodes of this kind. */
const char *yaml_text_section(NodeKind kind);
/* The entry that describes a model, source table, seed or snapshot; or NULL. `document` may be NULL. */
yaml_node_t *yaml_text_entry(yaml_document_t *document, const Node *node);
/* In bytes, where libyaml counts characters. */
size_t yaml_text_offset(const char *yaml, yaml_mark_t mark);

#endif

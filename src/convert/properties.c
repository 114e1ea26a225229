/* Adds event_time to a YAML properties file as lines of text, so that its comments and layout stay. */
#include "convert/edits.h"
#include "convert/template.h"
#include "convert/yaml_text.h"

#include <string.h>

static const char *setting_for(Arena *arena, const char *column)
{
    Strings reserved = strings_split(arena, "on off yes no true false null y n", ' ');
    bool plain = column[strspn(column, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] == '\0' &&
                 !strings_contain_folded(reserved, column);
    return plain ? arena_printf(arena, "event_time: %s", column)
                 : arena_printf(arena, "event_time: '%s'", text_replace(arena, column, "'", "''"));
}

static yaml_mark_t first_key(yaml_document_t *document, const yaml_node_t *mapping)
{
    return yaml_document_get_node(document, mapping->data.mapping.pairs.start->key)->start_mark;
}

static const char *add_to_flow(Arena *arena, const char *yaml, const yaml_node_t *mapping, const char *text)
{
    size_t at = yaml_text_offset(yaml, mapping->start_mark);
    at += strcspn(yaml + at, "{");
    at += strspn(yaml + at, "{ ");
    return edit_replace(arena, yaml, at, at, arena_printf(arena, "%s%s", text, yaml[at] == '}' ? "" : ", "));
}

static const char *add_after_line(Arena *arena, const char *yaml, yaml_mark_t mark, const char *lines)
{
    size_t at = yaml_text_offset(yaml, mark);
    at += strcspn(yaml + at, "\n");
    return edit_replace(arena, yaml, at, at, arena_printf(arena, "\n%s", lines));
}

/* A comment above the key stays with that key. */
static const char *add_before_key(Arena *arena, const char *yaml, yaml_mark_t key, const char *setting)
{
    size_t at = edit_line_start(yaml, yaml_text_offset(yaml, key));
    while (at > 0) {
        size_t above = edit_line_start(yaml, at - 1);
        if (yaml[above + strspn(yaml + above, " ")] != '#') {
            break;
        }
        at = above;
    }
    return edit_replace(arena, yaml, at, at, arena_printf(arena, "%*s%s\n", (int)key.column, "", setting));
}

static const char *add_setting(Arena *arena, const char *yaml, yaml_document_t *document, const yaml_node_t *entry,
                               const char *setting)
{
    const yaml_node_t *config = yaml_text_member(document, entry, "config");
    int indent = (int)first_key(document, entry).column;
    if (config && config->type != YAML_MAPPING_NODE) {
        return add_after_line(arena, yaml, config->start_mark, arena_printf(arena, "%*s%s", indent + 2, "", setting));
    }
    if (config) {
        return config->data.mapping.style == YAML_FLOW_MAPPING_STYLE
                   ? add_to_flow(arena, yaml, config, setting)
                   : add_before_key(arena, yaml, first_key(document, config), setting);
    }
    if (entry->data.mapping.style == YAML_FLOW_MAPPING_STYLE) {
        return add_to_flow(arena, yaml, entry, arena_printf(arena, "config: {%s}", setting));
    }
    const yaml_node_t *name = yaml_text_member(document, entry, "v");
    name = name ? name : yaml_text_member(document, entry, "name");
    return add_after_line(arena, yaml, name->end_mark,
                          arena_printf(arena, "%*sconfig:\n%*s%s", indent, "", indent + 2, "", setting));
}

bool properties_find_entry(Arena *arena, yaml_document_t *document, const Node *node, const yaml_node_t **out,
                           Error *err)
{
    *out = yaml_text_entry(document, node);
    if (*out && node->version) {
        *out = yaml_text_find(document, yaml_text_member(document, *out, "versions"), "v", node->version);
    }
    return *out || error_set(err, ERROR_INPUT, "the YAML entry of %s was not found", node_label(arena, node));
}

bool edit_properties(Arena *arena, const char *yaml, const Node *node, const char *column, const char **out, Error *err)
{
    /* YAML also ends a line at a bare CR. The lines are found as if each were LF, and the file keeps its own. */
    const char *plain = text_replace(arena, yaml, "\r", "\n");
    yaml_document_t *document = yaml_text_load(arena, plain);
    const yaml_node_t *entry = NULL;
    if (!properties_find_entry(arena, document, node, &entry, err)) {
        return false;
    }
    const char *edited = add_setting(arena, plain, document, entry, setting_for(arena, column));
    size_t at = 0;
    while (plain[at] && plain[at] == edited[at]) {
        at++;
    }
    const char *added = arena_strndup(arena, edited + at, strlen(edited) - strlen(plain));
    *out = edit_replace(arena, yaml, at, at, strchr(yaml, '\n') ? added : text_replace(arena, added, "\n", "\r"));
    return true;
}

const char *edit_new_properties(Arena *arena, const Node *node, const char *column)
{
    return arena_printf(arena, "version: 2\n\n%s:\n  - name: %s\n    config:\n      %s\n",
                        yaml_text_section(node->kind), node->name, setting_for(arena, column));
}

/* Exposures, as far as a selector such as +exposure:weekly needs them. */
#include "dbt/project/loader.h"

void loader_add_exposures(Loader *loader, const Package *package, const Yaml *yaml)
{
    const json_t *section = json_object_get(yaml->root, "exposures");
    for (size_t i = 0; i < json_array_size(section); i++) {
        json_t *entry = NULL;
        Error unrenderable; /* such as an owner's address, which nothing here reads */
        if (!yaml_render(loader->arena, yaml, loader_scope(loader, package), json_array_get(section, i), &entry,
                         &unrenderable) &&
            !entry) {
            continue;
        }
        if (json_text(entry, "name") && !json_is_false(json_object_get(json_object_get(entry, "config"), "enabled"))) {
            json_object_set_new(entry, "package", json_string(package->name));
            json_array_append(loader->exposures, entry);
        }
    }
}

/* `call` is such as ref('orders'). */
static const Node *find_parent(Loader *loader, const Exposure *exposure, const char *call)
{
    Arena *arena = loader->arena;
    Node reader = {.id = exposure->name,
                   .name = exposure->name,
                   .package = exposure->package,
                   .path = exposure->name,
                   .config = layers_defaults(arena, NODE_MODEL),
                   .code = arena_printf(arena, "{{ %s }}", call)};
    Parsed parsed = {0};
    Error err;
    return parse_node(arena, loader->macros, &reader, &parsed, &err) && parsed.references.count
               ? macros_resolve(loader->macros, exposure->package, &parsed.references.items[0])
               : NULL;
}

void loader_link_exposures(Loader *loader)
{
    Arena *arena = loader->arena;
    for (size_t i = 0; i < json_array_size(loader->exposures); i++) {
        const json_t *entry = json_array_get(loader->exposures, i);
        Exposure exposure = {.name = json_text(entry, "name"), .package = json_text(entry, "package")};
        Strings calls = json_strings(arena, json_object_get(entry, "depends_on"));
        for (size_t k = 0; k < calls.count; k++) {
            const Node *parent = find_parent(loader, &exposure, calls.items[k]);
            exposure.has_other_parents |= !parent;
            if (parent) {
                LIST_PUSH(arena, &exposure.parents, parent);
            }
        }
        LIST_PUSH(arena, &loader->project->exposures, exposure);
    }
}

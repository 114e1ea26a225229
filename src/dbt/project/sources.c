/* Source tables. Each takes what it does not say itself from its source. */
#include "dbt/project/loader.h"

/* An entry's layer of config. Some settings may also stand beside `config`, as they did before dbt 1.10. */
static void add_layer(json_t *layers, const json_t *entry)
{
    static const char *const MOVED[] = {"meta", "tags", "loaded_at_field"};
    json_t *beside = json_object();
    for (size_t i = 0; i < COUNT_OF(MOVED); i++) {
        json_object_set(beside, MOVED[i], json_object_get(entry, MOVED[i]));
    }
    json_array_append_new(layers, beside);
    json_array_append(layers, json_object_get(entry, "config"));
}

/* dbt 2 lets a table's loaded_at_query take the place of its source's field. `freshness` may hold either, and wins. */
static const char *loaded_at_in_dbt_2(const char *field, const json_t *source, const json_t *table)
{
    const json_t *source_config = json_object_get(source, "config");
    const json_t *table_config = json_object_get(table, "config");
    const json_t *places[] = {json_object_get(table_config, "freshness"),
                              json_object_get(table, "freshness"),
                              json_object_get(source_config, "freshness"),
                              json_object_get(source, "freshness"),
                              table_config,
                              table};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (json_text(places[i], "loaded_at_field") || json_text(places[i], "loaded_at_query")) {
            return json_text(places[i], "loaded_at_field");
        }
    }
    return field;
}

static void finish_table(Loader *loader, Draft *draft, const json_t *source, const json_t *table)
{
    Arena *arena = loader->arena;
    Node *node = &draft->node;
    json_t *layers = json_adopt(arena, json_array());
    add_layer(layers, source);
    add_layer(layers, table);
    loader_configure(loader, draft, layers);
    node->loaded_at_field = json_text(node->config, "loaded_at_field");
    if (node->under_dbt_2) {
        node->loaded_at_field = loaded_at_in_dbt_2(node->loaded_at_field, source, table);
    }

    json_t *quoting = json_adopt(arena, json_object());
    json_object_update(quoting, json_object_get(source, "quoting"));
    json_object_update(quoting, json_object_get(table, "quoting"));
    const char *database = json_scalar(arena, json_object_get(source, "database"));
    database = database ? database : json_scalar(arena, json_object_get(source, "project"));
    const char *schema = json_scalar(arena, json_object_get(source, "schema"));
    schema = schema ? schema : json_scalar(arena, json_object_get(source, "dataset"));
    const char *identifier = json_scalar(arena, json_object_get(table, "identifier"));
    node->relation = loader_relation(loader, quoting, database ? database : loader->project->target.database,
                                     schema ? schema : node->source_name, identifier ? identifier : node->name);
    loader_locate_source(loader, draft, json_object_get(node->config, "meta"));
    properties_describe(arena, node, table);
    json_object_set(node->config, "quoting", quoting);
}

void loader_add_source(Loader *loader, const Package *package, PackageFile file, const Yaml *yaml, json_t *written)
{
    Arena *arena = loader->arena;
    Error err;
    Properties source = {.package = package, .file = file};
    if (!yaml_render(arena, yaml, loader_scope(loader, package), written, &source.entry, &err)) {
        source.problem = problem_keep(arena, &err);
    }
    const char *source_name = json_scalar(arena, json_object_get(source.entry, "name"));
    const json_t *tables = json_object_get(written, "tables");
    if (json_text(source.entry, "overrides")) {
        json_t *rendered = NULL;
        if (yaml_render(arena, yaml, loader_scope(loader, package), (json_t *)tables, &rendered, &err)) {
            json_object_set(source.entry, "tables", rendered);
        }
        json_array_append(loader->source_overrides, source.entry);
        return;
    }
    for (size_t i = 0; source_name && i < json_array_size(tables); i++) {
        Properties *table = ARENA_NEW(arena, Properties);
        *table = source;
        table->source = source.entry;
        table->line = yaml_line(yaml, json_array_get(tables, i));
        if (!yaml_render(arena, yaml, loader_scope(loader, package), json_array_get(tables, i), &table->entry, &err)) {
            table->problem = problem_keep(arena, &err);
        }
        const char *name = json_scalar(arena, json_object_get(table->entry, "name"));
        if (name) {
            Draft *draft = loader_add_draft(loader, package, NODE_SOURCE, file, source_name);
            draft->properties = table;
            draft->node.source_name = source_name;
            draft->node.name = name;
            draft->node.id = arena_printf(arena, "%s.%s", draft->node.id, name);
            LIST_PUSH(arena, &draft->node.fqn, name);
        }
    }
}

static json_t *overridden(Arena *arena, json_t *entry, json_t *override)
{
    json_t *copy = json_adopt(arena, json_copy(entry));
    json_object_update(copy, override);
    return copy;
}

void loader_finish_source(Loader *loader, Draft *draft)
{
    Node *node = &draft->node;
    json_t *source = draft->properties->source;
    json_t *table = draft->properties->entry;
    for (size_t i = 0; i < json_array_size(loader->source_overrides); i++) {
        json_t *override = json_array_get(loader->source_overrides, i);
        if (!text_equal(json_text(override, "overrides"), node->package) ||
            !text_equal(json_text(override, "name"), node->source_name)) {
            continue;
        }
        source = overridden(loader->arena, source, override);
        const json_t *tables = json_object_get(override, "tables");
        for (size_t j = 0; j < json_array_size(tables); j++) {
            if (text_equal(json_text(json_array_get(tables, j), "name"), node->name)) {
                table = overridden(loader->arena, table, json_array_get(tables, j));
            }
        }
    }
    draft_blame(draft, draft->properties->problem);
    node->properties_path = node->path;
    node->properties_line = draft->properties->line;
    finish_table(loader, draft, source, table);
}

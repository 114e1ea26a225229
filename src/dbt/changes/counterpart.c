#include "dbt/changes/counterpart.h"

#include "dbt/config.h"
#include "dbt/context/registry.h"

#include <string.h>

const Node *counterpart_by_id(const Project *state, const Node *node)
{
    Reference reference = {
        .source_name = node->source_name, .package = node->package, .name = node->name, .version = node->version};
    const Node *found = macros_resolve(state->macros, node->package, &reference);
    return found && text_equal(found->id, node->id) ? found : NULL;
}

bool node_is_built_here(const Node *node)
{
    return node->kind != NODE_SOURCE && !node->foreign;
}

static const Node *builder_of(const Project *project, const Relation *table)
{
    Arena scratch = {0};
    Nodes nodes = macros_nodes_at(&scratch, project->macros, table);
    const Node *builder = NULL;
    for (size_t i = 0; !builder && i < nodes.count; i++) {
        builder = nodes.items[i]->kind == NODE_MODEL && node_is_built_here(nodes.items[i]) ? nodes.items[i] : NULL;
    }
    arena_release(&scratch);
    return builder;
}

const Node *changes_predecessor(const Project *state, const Node *node)
{
    const Node *same = counterpart_by_id(state, node);
    if (same || node->kind != NODE_MODEL) {
        return same;
    }
    Reference reference = {.package = node->foreign ? node->package : NULL, .name = node->name};
    const Node *namesake = macros_resolve(state->macros, node->package, &reference);
    bool fits = namesake && namesake->kind == NODE_MODEL && namesake->foreign == node->foreign &&
                (!namesake->version || !node->version || node->latest);
    return fits ? namesake : builder_of(state, &node->relation);
}

/* "Events" and Events are two tables where the warehouse folds a name that has no quotes. */
static bool same_name(const Dialect *dialect, NamePart a, NamePart b)
{
    Arena scratch = {0};
    bool same = !a.text || !b.text || dialect_same_name((Sql){&scratch, dialect}, a, b);
    arena_release(&scratch);
    return same;
}

bool changes_source_moved(const Project *state, const Node *before, const Node *after, Relation *old_table)
{
    if (node_is_built_here(before) || node_is_built_here(after)) {
        return false;
    }
    *old_table = before->relation;
    /* A manifest has the names of another target, but for a schema that its YAML spelled out. */
    const json_t *written = json_object_get(before->properties, "unrendered_schema");
    bool spelled_out = json_is_null(written) || (json_is_string(written) && !strchr(json_string_value(written), '{'));
    if (state->options.manifest) {
        old_table->database = after->relation.database;
        old_table->schema = spelled_out ? old_table->schema : after->relation.schema;
        old_table->location =
            old_table->location && after->relation.location ? after->relation.location : old_table->location;
    }
    return !text_equal(old_table->location, after->relation.location) ||
           !relation_matches(old_table, &after->relation) ||
           !same_name(state->target.dialect, old_table->identifier, after->relation.identifier) ||
           !same_name(state->target.dialect, old_table->schema, after->relation.schema);
}

static bool same_setting(const Node *before, const Node *after, const char *key)
{
    return text_equal(config_text(before, key), config_text(after, key));
}

/* A manifest has the names of another target, so there only what a name is made from counts. */
bool changes_table_renamed(const Project *state, const Node *before, const Node *after)
{
    if (!state->options.manifest) {
        return !relation_matches(&before->relation, &after->relation);
    }
    bool named_alike = text_equal_folded(before->relation.identifier.text, after->relation.identifier.text) ||
                       (text_equal(before->id, after->id) && same_setting(before, after, "alias"));
    return !named_alike || !same_setting(before, after, "schema") || !same_setting(before, after, "database");
}

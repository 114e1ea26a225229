#include "dbt/contract.h"

#include <ctype.h>

typedef LIST(const json_t *) Entries;

/* YAML lists the columns, and a manifest has them by name. */
static Entries column_entries(Arena *arena, const json_t *owner)
{
    json_t *columns = json_object_get(owner, "columns");
    Entries entries = {0};
    const char *name = NULL;
    json_t *column = NULL;
    json_object_foreach (columns, name, column) {
        LIST_PUSH(arena, &entries, column);
    }
    for (size_t i = 0; i < json_array_size(columns); i++) {
        LIST_PUSH(arena, &entries, json_array_get(columns, i));
    }
    return entries;
}

static const json_t *version_entry(Arena *arena, const Node *model)
{
    const json_t *versions = json_object_get(model->properties, "versions");
    for (size_t i = 0; model->version && i < json_array_size(versions); i++) {
        if (text_equal(json_scalar(arena, json_object_get(json_array_get(versions, i), "v")), model->version)) {
            return json_array_get(versions, i);
        }
    }
    return NULL;
}

/* Without an `include`, a version has all the columns of its model. */
static bool is_inherited(Arena *arena, Entries own, const char *name)
{
    for (size_t i = 0; i < own.count; i++) {
        const json_t *include = json_object_get(own.items[i], "include");
        if (include) {
            bool all = text_equal(json_string_value(include), "all") || text_equal(json_string_value(include), "*");
            return (all || strings_contain(json_strings(arena, include), name)) &&
                   !strings_contain(json_strings(arena, json_object_get(own.items[i], "exclude")), name);
        }
    }
    return true;
}

/* A later entry takes the place of an earlier one of its name. */
static void put_entry(Arena *arena, Entries *entries, const json_t *entry)
{
    for (size_t i = 0; i < entries->count; i++) {
        if (json_equal(json_object_get(entries->items[i], "name"), json_object_get(entry, "name"))) {
            entries->items[i] = entry;
            return;
        }
    }
    LIST_PUSH(arena, entries, entry);
}

static Entries effective_columns(Arena *arena, const json_t *model, const json_t *version)
{
    Entries inherited = column_entries(arena, model);
    Entries own = column_entries(arena, version);
    Entries entries = {0};
    for (size_t i = 0; i < inherited.count + own.count; i++) {
        const json_t *entry = i < inherited.count ? inherited.items[i] : own.items[i - inherited.count];
        const char *name = json_scalar(arena, json_object_get(entry, "name"));
        if (name && (i >= inherited.count || is_inherited(arena, own, name))) {
            put_entry(arena, &entries, entry);
        }
    }
    return entries;
}

static void add_constraints(Arena *arena, Contract *contract, const json_t *owner, const char *column)
{
    const json_t *given = json_object_get(owner, "constraints");
    for (size_t i = 0; i < json_array_size(given); i++) {
        const json_t *entry = json_array_get(given, i);
        Constraint constraint = {json_text(entry, "type"), json_strings(arena, json_object_get(entry, "columns")),
                                 json_text(entry, "expression")};
        if (column) {
            constraint.columns = (Strings){0};
            LIST_PUSH(arena, &constraint.columns, column);
        }
        /* dbt writes no not_null that stands on the model. */
        if (constraint.type && (column || !text_equal(constraint.type, "not_null"))) {
            LIST_PUSH(arena, &contract->constraints, constraint);
        }
    }
}

const Contract *contract_read(Arena *arena, const Node *model)
{
    const json_t *setting = json_object_get(model->config, "contract");
    if (model->kind != NODE_MODEL || !json_is_true(json_object_get(setting, "enforced"))) {
        return NULL;
    }
    Contract *contract = ARENA_NEW(arena, Contract);
    contract->alias_types = !json_is_false(json_object_get(setting, "alias_types"));
    const json_t *version = version_entry(arena, model);
    Entries columns = effective_columns(arena, model->properties, version);
    for (size_t i = 0; i < columns.count; i++) {
        const json_t *entry = columns.items[i];
        ContractColumn column = {json_scalar(arena, json_object_get(entry, "name")), json_text(entry, "data_type"),
                                 json_is_true(json_object_get(entry, "quote"))};
        LIST_PUSH(arena, &contract->columns, column);
        add_constraints(arena, contract, entry, column.name);
    }
    bool has_own = json_array_size(json_object_get(version, "constraints")) > 0;
    add_constraints(arena, contract, has_own ? version : model->properties, NULL);
    return contract;
}

const char *contract_translate(Arena *arena, const Warehouse *warehouse, const char *type)
{
    const char *label = synonym_of(warehouse->column.labels, text_lower(arena, type));
    return !label ? type : islower((unsigned char)*type) ? text_lower(arena, label) : label;
}

bool contract_type_fails_in_batch(Arena *arena, const Warehouse *warehouse, const char *type)
{
    const char *unknown = warehouse->contract.unknown_labels;
    return type && unknown && strings_contain_folded(strings_split(arena, unknown, ' '), type);
}

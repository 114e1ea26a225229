/* What dbt would do to a model's table, and a replay does not. */
#include "dbt/context/registry.h"
#include "dbt/strategy_macros.h"
#include "replay/strategy/writer.h"

static void add_override(Arena *arena, const Project *project, const Warehouse *warehouse, const char *macro,
                         Strings *gaps)
{
    const char *const names[] = {macro, arena_printf(arena, "%s__%s", warehouse->name, macro),
                                 arena_printf(arena, "default__%s", macro)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (macros_find(project->macros, project->name, names[i])) {
            strings_addf(arena, gaps, "the project's own macro %s was not run; rows were written as dbt's does it",
                         names[i]);
        }
    }
}

static void add_overrides(Arena *arena, const Project *project, const Warehouse *warehouse, const ModelConfig *config,
                          Strings *gaps)
{
    const char *strategy = strategy_name(warehouse, config);
    const char *entry = strategy_entry_macro(arena, config->strategy);
    add_override(arena, project, warehouse, "materialization_incremental", gaps);
    add_override(arena, project, warehouse, entry, gaps);
    if (config->microbatch && warehouse_batch(warehouse, config) == BATCH_MERGES) {
        strategy = "merge";
    } else if (config->microbatch && warehouse_batch(warehouse, config) == BATCH_REPLACES_PARTITIONS) {
        strategy = "insert_overwrite";
    }
    Strings macros = strategy_macros(arena, strategy);
    for (size_t i = 0; i < macros.count; i++) {
        if (!text_equal(macros.items[i], entry)) {
            add_override(arena, project, warehouse, macros.items[i], gaps);
        }
    }
}

Strings strategy_gaps(Arena *arena, const Project *project, const Warehouse *warehouse, const Dialect *engine,
                      const ModelConfig *config)
{
    Strings gaps = {0};
    if (text_equal(config->materialized, "incremental")) {
        add_overrides(arena, project, warehouse, config, &gaps);
    } else if (text_equal(config->materialized, "table") || text_equal(config->materialized, "view")) {
        add_override(arena, project, warehouse, arena_printf(arena, "materialization_%s", config->materialized), &gaps);
        add_override(arena, project, warehouse, arena_printf(arena, "create_%s_as", config->materialized), &gaps);
    }
    const char *untried = contract_gap(arena, warehouse, engine, config);
    if (untried) {
        LIST_PUSH(arena, &gaps, untried);
    }
    const json_t *indexes =
        warehouse->indexes && !warehouse_is_native(warehouse, engine) ? model_setting(config, "indexes") : NULL;
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const json_t *index = json_array_get(indexes, i);
        if (json_is_true(json_object_get(index, "unique"))) {
            strings_addf(arena, &gaps, "the unique index on %s was not built, so no duplicate failed a run",
                         strings_join(arena, setting_list(arena, json_object_get(index, "columns")), ", "));
        }
    }
    return gaps;
}

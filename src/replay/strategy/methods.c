/* Which of its warehouse's strategies a model gets, and the configs that dbt refuses. */
#include "replay/strategy/strategy.h"
#include "replay/strategy/writer.h"

/* Each holds its query's result as of the last run. */
static const char *const REBUILT[] = {"table", "view", "ephemeral", "materialized_view", "dynamic_table"};

const char *strategy_name(const Warehouse *warehouse, const ModelConfig *config)
{
    if (config->strategy && *config->strategy && !text_equal(config->strategy, "default")) {
        return config->strategy;
    }
    return config->unique_key.count && warehouse->default_with_key ? warehouse->default_with_key
                                                                   : warehouse->default_strategy;
}

/* NULL for a model that is not incremental, and for a strategy that the warehouse lacks. */
static const Strategy *strategy_of(const Warehouse *warehouse, const ModelConfig *config)
{
    bool incremental = text_equal(config->materialized, "incremental");
    return incremental ? warehouse_strategy(warehouse, config, strategy_name(warehouse, config)) : NULL;
}

bool strategy_merges_by_key(const Warehouse *warehouse, const ModelConfig *config)
{
    const Strategy *strategy = strategy_of(warehouse, config);
    return strategy && config->unique_key.count &&
           (strategy->method == METHOD_MERGE || strategy->method == METHOD_DELETE_KEYS ||
            strategy->method == METHOD_REPLACE_ON_KEYS);
}

WriteMethod strategy_method(const Warehouse *warehouse, const ModelConfig *config)
{
    const Strategy *strategy = strategy_of(warehouse, config);
    return strategy ? strategy->method : 0;
}

bool strategy_overwrites_table(Arena *arena, const Project *project, const Warehouse *warehouse,
                               const ModelConfig *config)
{
    const Strategy *strategy = strategy_of(warehouse, config);
    return strategy && (strategy->method == METHOD_OVERWRITE_TABLE ||
                        (strategy->method == METHOD_OVERWRITE_VALUES &&
                         !strategy->overwritten_by(arena, config, project->flags, project->target.fields).count));
}

bool strategy_deletes_first(const Warehouse *warehouse, const ModelConfig *config)
{
    const Strategy *strategy = strategy_of(warehouse, config);
    return strategy && strategy->stages_view && strategy->stages_view(config);
}

int64_t strategy_statements(const Warehouse *warehouse, const ModelConfig *config)
{
    const Strategy *strategy = warehouse_strategy(warehouse, config, strategy_name(warehouse, config));
    if (!strategy || !text_equal(config->materialized, "incremental")) {
        return 1;
    }
    bool deletes_first = strategy->method == METHOD_DELETE_WINDOW || strategy->method == METHOD_TRIM_TO_WINDOW ||
                         (strategy->method == METHOD_DELETE_KEYS && config->unique_key.count);
    return 2 + deletes_first; /* the first stages the rows */
}

const char *strategy_by_position(const Warehouse *warehouse, const ModelConfig *config)
{
    const Strategy *strategy = strategy_of(warehouse, config);
    return strategy && strategy->by_position ? strategy->by_position(config) : NULL;
}

static bool check_materialization(const char *materialized, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(REBUILT); i++) {
        if (!materialized || text_equal(materialized, REBUILT[i])) {
            return true;
        }
    }
    error_set(err, ERROR_INPUT, "the materialization '%s' cannot be replayed", materialized);
    return error_hint(err, "Build both versions with dbt, and use `batchproof compare` on the tables.");
}

/* Those that the model's kind of table has; without a config, those of every kind. */
static Strings strategy_names(Arena *arena, const Warehouse *warehouse, const ModelConfig *config)
{
    Strings names = {0};
    for (const Strategy *known = warehouse->strategies; known->name; known++) {
        if (!strings_contain(names, known->name) && (!config || warehouse_strategy(warehouse, config, known->name))) {
            LIST_PUSH(arena, &names, known->name);
        }
    }
    return names;
}

static bool refuse_for_kind(Arena *arena, const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    const char *key = warehouse->table_kind;
    const char *kind = model_setting_text(config, key);
    error_set(err, ERROR_INPUT, "on %s, %s depends on %s, and with %s a model has only %s", warehouse->title,
              strategy_name(warehouse, config), key, kind ? arena_printf(arena, "'%s'", kind) : "none set",
              strings_join(arena, strategy_names(arena, warehouse, config), ", "));
    return error_hint(err, "Set %s in the model's config, or choose one of those as incremental_strategy.", key);
}

static bool refuse_strategy(const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    Arena arena = {0};
    const char *strategy = strategy_name(warehouse, config);
    Strings own = strategy_names(&arena, warehouse, NULL);
    if (strings_contain(own, strategy)) {
        refuse_for_kind(&arena, warehouse, config, err);
        arena_release(&arena);
        return false;
    }
    Strings others = {0};
    Strings names = warehouse_names(&arena);
    for (size_t i = 0; i < names.count; i++) {
        if (strings_contain(strategy_names(&arena, warehouse_find(names.items[i]), NULL), strategy)) {
            LIST_PUSH(&arena, &others, names.items[i]);
        }
    }
    error_set(err, ERROR_INPUT, "dbt has no incremental_strategy '%s' on %s, only %s", strategy, warehouse->title,
              strings_join(&arena, own, ", "));
    const char *nearest = strings_nearest(own, strategy);
    if (others.count) {
        error_hint(err, "Choose one of those, or name the model's warehouse: --warehouse %s.",
                   strings_join(&arena, others, " or "));
    } else if (nearest) {
        error_hint(err, "Did you mean '%s'?", nearest);
    } else {
        error_hint(err, "A custom strategy cannot be replayed: build both versions with dbt, and use "
                        "`batchproof compare` on the tables.");
    }
    arena_release(&arena);
    return false;
}

static bool check_batch_key(const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    if (warehouse_batch(warehouse, config) == BATCH_MERGES && !config->unique_key.count) {
        error_set(err, ERROR_INPUT, "on %s, microbatch merges each batch, so dbt requires a unique_key",
                  warehouse->title);
        return error_hint(err, "Add unique_key to the model's config, naming the columns that identify a row.");
    }
    if (warehouse->batch_refuses_key && config->unique_key.count) {
        error_set(err, ERROR_INPUT, "on %s, dbt refuses a microbatch model that has a unique_key", warehouse->title);
        return error_hint(err, "Remove unique_key from the model's config: each batch replaces its period whole.");
    }
    return true;
}

static bool check_partition_columns(const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    const char *key = warehouse->partitions.key;
    Arena arena = {0};
    Strings items = setting_list(&arena, model_setting(config, key));
    bool ok = items.count || !config->microbatch;
    if (!ok) {
        error_set(err, ERROR_INPUT, "on %s, a batch replaces whole partitions, so dbt requires %s to list columns",
                  warehouse->title, key);
        error_hint(err, "Add %s=['COLUMN'], with a column that holds the %s of %s.", key,
                   period_name(config->batch_size), config->event_time);
    }
    for (size_t i = 0; ok && i < items.count; i++) {
        if (partition_term(&arena, items.items[i]).form == TERM_OTHER) {
            error_set(err, ERROR_INPUT,
                      "partitions by %s cannot be replayed, only those by a column or its hour, "
                      "day, month or year",
                      items.items[i]);
            ok = error_hint(err, "Build both versions with dbt, and compare the tables.");
        }
    }
    arena_release(&arena);
    return ok;
}

static bool check_predicates(const Strategy *strategy, const ModelConfig *config, Error *err)
{
    bool fails = strategy->string_predicate == STRING_PREDICATE_FAILS ||
                 (strategy->string_predicate == STRING_PREDICATE_FAILS_WITH_KEY && config->unique_key.count);
    if (fails && (model_setting_text(config, "predicates") || model_setting_text(config, "incremental_predicates"))) {
        error_set(err, ERROR_INPUT, "dbt's %s fails where incremental_predicates is a string", strategy->name);
        return error_hint(err, "Write it as a list: incremental_predicates=[\"...\"].");
    }
    return true;
}

bool strategy_check(const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    if (!contract_check(warehouse, config, err)) {
        return false;
    }
    if (!text_equal(config->materialized, "incremental")) {
        return check_materialization(config->materialized, err);
    }
    const Strategy *strategy = strategy_of(warehouse, config);
    if (!strategy) {
        return refuse_strategy(warehouse, config, err);
    }
    if (strategy->method == METHOD_MERGE && config->merge_update_columns.count && config->merge_exclude_columns.count) {
        error_set(err, ERROR_INPUT, "dbt refuses merge_update_columns together with merge_exclude_columns");
        return error_hint(err, "Keep one of the two.");
    }
    return check_predicates(strategy, config, err) &&
           (!text_equal(strategy->name, "microbatch") || check_batch_key(warehouse, config, err)) &&
           (strategy->method != METHOD_OVERWRITE_VALUES || !warehouse->partitions.key ||
            check_partition_columns(warehouse, config, err)) &&
           (!warehouse->check || warehouse->check(config, strategy, err));
}

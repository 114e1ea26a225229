#include "dbt/changes/flags.h"

#include "dbt/config.h"
#include "dbt/context/registry.h"

#include <fnmatch.h>

/* They decide what dbt logs, warns of, caches or refuses to parse. */
static const char *const HARMLESS[] = {
    "*source_freshness*",
    "allow_jinja_file_extensions",
    "bigquery_noop_alter_relation_comment",
    "cache_selected_only",
    "debug",
    "fail_fast",
    "indirect_selection",
    "log_*",
    "partial_parse*",
    "populate_cache",
    "print*",
    "quiet",
    "require_all_warnings_handled_by_warn_error",
    "require_event_names_in_deprecations",
    "require_generic_test_arguments_property",
    "require_nested_cumulative_type_params",
    "require_resource_names_without_spaces",
    "require_unique_project_resource_names",
    "require_yaml_configuration_for_mf_time_spines",
    "restrict_direct_pg_catalog_access",
    "send_anonymous_usage_stats",
    "skip_nodes_if_on_run_start_fails",
    "state_modified_*",
    "static_parser",
    "store_failures",
    "target_path",
    "use_colors*",
    "use_experimental_parser",
    "use_user_folder_for_python",
    "validate_macro_args",
    "version_check",
    "warn_error*",
    "write_json",
};

typedef struct {
    Arena *arena;
    const Project *project;
    const Node *node;
    const Mentions *mentions;
} Subject;

static bool has_strategy(const Subject *subject, const char *strategy)
{
    return node_is_incremental(subject->node) &&
           text_equal(config_text(subject->node, "incremental_strategy"), strategy);
}

static bool compares_keys(const Subject *subject)
{
    const char *materialized = config_text(subject->node, "materialized");
    bool merges = !text_equal(materialized, "view") && !text_equal(materialized, "table") &&
                  !text_equal(materialized, "ephemeral") && !has_strategy(subject, "append");
    return subject->mentions->compares_nulls || (merges && json_object_get(subject->node->config, "unique_key"));
}

static bool overwrites_partitions(const Subject *subject)
{
    return has_strategy(subject, "insert_overwrite");
}

static bool has_own_microbatch(const Subject *subject)
{
    const Project *project = subject->project;
    return has_strategy(subject, "microbatch") &&
           macros_find(project->macros, project->name, "get_incremental_microbatch_sql");
}

static bool has_other_materialization(const Subject *subject)
{
    const char *materialized = config_text(subject->node, "materialized");
    return materialized && json_object_get(subject->project->macros->macro_index,
                                           arena_printf(subject->arena, "materialization_%s", materialized));
}

static bool is_in_package(const Subject *subject)
{
    return !text_equal(subject->node->package, subject->project->name) && subject->node->parents.count > 0;
}

static const struct {
    const char *name;
    bool (*reaches)(const Subject *subject);
    bool by_default;
    bool followed;
} BEHAVIOURS[] = {
    {"enable_truthy_nulls_equals_macro", compares_keys, .followed = true},
    {"use_replace_on_for_insert_overwrite", overwrites_partitions, .by_default = true, .followed = true},
    {"require_batched_execution_for_custom_microbatch_strategy", has_own_microbatch, .by_default = false},
    {"require_explicit_package_overrides_for_builtin_materializations", has_other_materialization, .by_default = true},
    {"require_ref_searches_node_package_before_root", is_in_package, .by_default = false},
};

static bool is_on(const json_t *value, bool by_default)
{
    return value ? json_is_true(value) : by_default;
}

static void add_flag(const Subject *subject, const char *name, const json_t *old, const json_t *current,
                     ChangedFlags *changed)
{
    for (size_t i = 0; i < COUNT_OF(HARMLESS); i++) {
        if (fnmatch(HARMLESS[i], name, 0) == 0) {
            return;
        }
    }
    Strings *list = &changed->unfollowed;
    for (size_t i = 0; i < COUNT_OF(BEHAVIOURS); i++) {
        if (!text_equal(name, BEHAVIOURS[i].name)) {
            continue;
        }
        bool by_default = BEHAVIOURS[i].by_default;
        if (is_on(old, by_default) == is_on(current, by_default) || !BEHAVIOURS[i].reaches(subject)) {
            return;
        }
        list = BEHAVIOURS[i].followed ? &changed->followed : list;
    }
    LIST_PUSH(subject->arena, list, name);
}

ChangedFlags flags_changed(Arena *arena, const Project *state, const Project *project, const Node *node,
                           const Mentions *mentions)
{
    Subject subject = {arena, project, node, mentions};
    ChangedFlags changed = {0};
    Strings names = json_keys_that_differ(arena, state->flags, project->flags);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        add_flag(&subject, name, json_object_get(state->flags, name), json_object_get(project->flags, name), &changed);
    }
    return changed;
}

#include "dbt/changes.h"

#include "dbt/changes/flags.h"
#include "dbt/changes/settings.h"
#include "dbt/changes/side.h"
#include "dbt/config.h"
#include "dbt/context/registry.h"
#include "dbt/context/relation.h"
#include "dbt/strategy_macros.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Side before;
    Side after;
    Strings phrases;
    unsigned kinds;
} Comparison;

static Comparison start_comparison(Arena *arena, const Project *state, const Node *before, const Project *project,
                                   const Node *after)
{
    return (Comparison){
        .arena = arena, .before = side_read(arena, state, before), .after = side_read(arena, project, after)};
}

/* ---- The kinds of change ---- */

static void add_change(Comparison *comparison, ChangeKind kind, const char *phrase)
{
    comparison->kinds |= kind;
    LIST_PUSH(comparison->arena, &comparison->phrases, phrase);
}

static void add_names(Comparison *comparison, ChangeKind kind, const char *what, Strings names)
{
    Arena *arena = comparison->arena;
    if (names.count > 0) {
        add_change(comparison, kind, arena_printf(arena, "%s %s", what, strings_join(arena, names, ", ")));
    }
}

static bool same_shape(Arena *arena, const Lexicon *lexicon, const char *a, const char *b)
{
    return text_equal(a, b) || text_equal(shape_of_template(arena, lexicon, a), shape_of_template(arena, lexicon, b));
}

/* With a `lexicon`, a macro that has only new comments or layout counts as the same. */
static void add_macros_missing_from(Arena *arena, MacroSources macros, const Project *other, const Lexicon *lexicon,
                                    Strings *names)
{
    for (size_t i = 0; i < macros.count; i++) {
        const MacroSource *macro = macros.items[i];
        const Macro *namesake = macros_find(other->macros, macro->package, macro->name);
        if (!macros_include(other->macros, macro) && !strings_contain(*names, macro->name) &&
            !(lexicon && namesake && same_shape(arena, lexicon, macro->source, namesake->source.source))) {
            LIST_PUSH(arena, names, macro->name);
        }
    }
}

static Strings differing_macros(const Comparison *comparison, MacroSources old, MacroSources current,
                                const Lexicon *lexicon)
{
    Strings names = {0};
    add_macros_missing_from(comparison->arena, current, comparison->before.project, lexicon, &names);
    add_macros_missing_from(comparison->arena, old, comparison->after.project, lexicon, &names);
    strings_sort(names);
    return names;
}

static void compare_macros(Comparison *comparison, const Lexicon *lexicon)
{
    add_names(comparison, CHANGE_MACROS, "macro",
              differing_macros(comparison, comparison->before.macros, comparison->after.macros, lexicon));
}

/* The macros by which dbt writes each materialization, besides those of a strategy. Which of them it reaches depends on
 * the warehouse, so these err towards too many. */
static const char *const WRITING_MACROS[][2] = {
    {"incremental", "create_table_as get_create_table_as_sql"},
    {"table", "create_table_as get_create_table_as_sql"},
    {"view", "create_view_as get_create_view_as_sql"},
    {"seed", "create_csv_table load_csv_rows"},
    {"snapshot", "build_snapshot_table snapshot_staging_table snapshot_merge_sql snapshot_hash_arguments "
                 "snapshot_get_time"},
};

/* The project's own versions of those, its own materializations and strategies, and all that they call. */
static MacroSources writing_macros(Arena *arena, const Project *project, const Node *node)
{
    const char *materialized = config_text(node, "materialized");
    const char *strategy = config_text(node, node->kind == NODE_SNAPSHOT ? "strategy" : "incremental_strategy");
    Text names = {.arena = arena};
    text_addf(&names, "materialization_%s ", materialized ? materialized : "view");
    for (size_t i = 0; i < COUNT_OF(WRITING_MACROS); i++) {
        text_add(&names, text_equal(materialized, WRITING_MACROS[i][0]) ? WRITING_MACROS[i][1] : "");
    }
    if (text_equal(materialized, "incremental")) {
        text_addf(&names, " %s %s", strategy_entry_macro(arena, strategy),
                  strings_join(arena, strategy_macros(arena, NULL), " "));
    } else if (node->kind == NODE_SNAPSHOT) {
        text_addf(&names, " snapshot_%s_strategy", strategy ? strategy : "default");
    }
    return macros_used_by(arena, project->macros, &(Node){.package = node->package, .code = text_string(&names)});
}

static ChangedFlags changed_flags(const Comparison *comparison)
{
    const Side *after = &comparison->after;
    return flags_changed(comparison->arena, comparison->before.project, after->project, after->node, &after->mentions);
}

static void compare_writing(Comparison *comparison, bool with_contract)
{
    Arena *arena = comparison->arena;
    const Node *node = comparison->after.node;
    add_names(comparison, CHANGE_MACROS, "the project's own macro",
              differing_macros(comparison, writing_macros(arena, comparison->before.project, node),
                               writing_macros(arena, comparison->after.project, node), NULL));
    if (with_contract) {
        add_names(
            comparison, CHANGE_OTHER, "the contract's type of",
            settings_retyped_columns(arena, comparison->after.project->target.adapter, comparison->before.node, node));
    }
    add_names(comparison, CHANGE_OTHER, "flag", changed_flags(comparison).unfollowed);
}

static Strings inputs_missing_from(Arena *arena, const Node *node, const Node *other)
{
    json_t *known = json_adopt(arena, json_object());
    for (size_t i = 0; i < other->parents.count; i++) {
        json_object_set_new_nocheck(known, other->parents.items[i]->id, json_true());
    }
    Strings labels = {0};
    for (size_t i = 0; i < node->parents.count; i++) {
        if (!json_object_get(known, node->parents.items[i]->id)) {
            LIST_PUSH(arena, &labels, node_versioned_label(arena, node->parents.items[i]));
        }
    }
    return labels;
}

static void compare_inputs(Comparison *comparison)
{
    Arena *arena = comparison->arena;
    const Node *before = comparison->before.node;
    const Node *after = comparison->after.node;
    add_names(comparison, CHANGE_OTHER, "new input", inputs_missing_from(arena, after, before));
    add_names(comparison, CHANGE_OTHER, "dropped input", inputs_missing_from(arena, before, after));
    Strings retimed = {0};
    for (size_t i = 0; settings_say_microbatch(after) && i < after->parents.count; i++) {
        const Node *parent = after->parents.items[i];
        const Node *old = counterpart_by_id(comparison->before.project, parent);
        if (old && !text_equal(config_text(old, "event_time"), config_text(parent, "event_time"))) {
            LIST_PUSH(arena, &retimed, node_versioned_label(arena, parent));
        }
    }
    add_names(comparison, CHANGE_OTHER, "event_time of", retimed);
}

static void compare_vars(Comparison *comparison)
{
    const Side *before = &comparison->before;
    const Side *after = &comparison->after;
    Strings names = {0};
    for (size_t i = 0; i < after->mentions.vars.count; i++) {
        const char *name = after->mentions.vars.items[i];
        const json_t *old = macros_var(before->project->macros, before->node->package, name);
        const json_t *current = macros_var(after->project->macros, after->node->package, name);
        if ((old || current) && !json_equal(old, current) && !json_object_get(after->project->macros->cli_vars, name)) {
            LIST_PUSH(comparison->arena, &names, name);
        }
    }
    add_names(comparison, CHANGE_OTHER, "var", names);
}

/* What counts both as a change that someone made and as one that could give other rows. */
static void compare_circumstances(Comparison *comparison)
{
    add_names(comparison, CHANGE_CONFIGS, "config",
              settings_changed(comparison->arena, comparison->before.timed, comparison->after.timed));
    compare_inputs(comparison);
    compare_writing(comparison, true);
    add_names(comparison, CHANGE_OTHER, "flag", changed_flags(comparison).followed);
    compare_vars(comparison);
}

/* ---- What someone changed ---- */

static void compare_body(Comparison *comparison)
{
    Arena *arena = comparison->arena;
    const Node *before = comparison->before.node;
    const Node *after = comparison->after.node;
    if (after->kind == NODE_SEED) {
        const char *old = settings_seed_checksum(arena, comparison->before.project, before);
        const char *current = settings_seed_checksum(arena, comparison->after.project, after);
        if (old && current && !text_equal(old, current)) {
            add_change(comparison, CHANGE_BODY, "its CSV file");
        }
        return;
    }
    if (!before->code || !after->code) { /* a snapshot whose file does not parse */
        return;
    }
    /* dbt strips a file's text before it goes into the manifest. */
    bool same = text_equal(text_trim(arena, before->code), text_trim(arena, after->code));
    bool only_timed = !same && !after->python && !settings_say_microbatch(after) &&
                      !text_equal(config_text(before, "event_time"), config_text(after, "event_time")) &&
                      same_shape(arena, side_lexicon(&comparison->after), before->code, after->code);
    if (!same && !only_timed) {
        add_change(comparison, CHANGE_BODY, after->python ? "its Python" : "its SQL");
    }
}

static void compare_source_tables(Comparison *comparison)
{
    Nodes parents = comparison->after.node->parents;
    Strings renamed = {0};
    for (size_t i = 0; i < parents.count; i++) {
        const Node *old = node_is_built_here(parents.items[i])
                              ? NULL
                              : counterpart_by_id(comparison->before.project, parents.items[i]);
        if (old &&
            !relation_matches(&(Relation){.identifier = old->relation.identifier}, &parents.items[i]->relation)) {
            LIST_PUSH(comparison->arena, &renamed, node_versioned_label(comparison->arena, old));
        }
    }
    add_names(comparison, CHANGE_OTHER, "identifier of", renamed);
}

/* A manifest has no vars, and names its tables for another target, so only what it says of the node itself can show. */
static bool prints_otherwise(const Comparison *comparison)
{
    Arena *arena = comparison->arena;
    const Side *before = &comparison->before;
    const Side *after = &comparison->after;
    bool from_manifest = before->project->options.manifest || after->project->options.manifest;
    if (from_manifest && !after->mentions.reads_node) {
        return false;
    }
    Printout old = side_print(arena, before);
    Printout current = side_print(arena, after);
    if ((old.partial || current.partial) && after->mentions.reads_node && !after->node->python &&
        settings_describe_otherwise(arena, before->node, after->node)) {
        return true;
    }
    return from_manifest
               ? !text_equal(side_portable_words(arena, before, &old), side_portable_words(arena, after, &current))
               : !text_equal(shape_of_sql(arena, side_lexicon(before), text_string(&old.text)),
                             shape_of_sql(arena, side_lexicon(after), text_string(&current.text)));
}

static void compare_edits(Comparison *comparison)
{
    const Side *before = &comparison->before;
    const Side *after = &comparison->after;
    Relation old_table;
    if (!node_is_built_here(before->node) || !node_is_built_here(after->node)) {
        if (node_is_built_here(before->node) != node_is_built_here(after->node) ||
            changes_source_moved(before->project, before->node, after->node, &old_table)) {
            add_change(comparison, CHANGE_RELATION, "its table");
        }
        return;
    }
    if (!before->node->problem != !after->node->problem) { /* its config is then not known in full */
        add_change(comparison, CHANGE_BODY, after->node->problem ? "it no longer parses" : "it did not parse before");
        return;
    }
    compare_body(comparison);
    compare_macros(comparison, NULL);
    compare_circumstances(comparison);
    compare_source_tables(comparison);
    if (!comparison->kinds && prints_otherwise(comparison)) {
        add_change(comparison, CHANGE_OTHER, "its rendered SQL, by a var, a name or a property");
    }
    if (node_is_incremental(after->node)) {
        for (size_t i = 0; i < before->project->environment_changes.count; i++) {
            add_change(comparison, CHANGE_OTHER, before->project->environment_changes.items[i]);
        }
    }
}

static unsigned kinds_of_edit(const Project *state, const Node *before, const Project *project, const Node *after)
{
    Arena scratch = {0};
    Comparison comparison = start_comparison(&scratch, state, before, project, after);
    compare_edits(&comparison);
    arena_release(&scratch);
    return comparison.kinds;
}

static void compare_ephemerals(Comparison *comparison)
{
    Arena *arena = comparison->arena;
    const Project *state = comparison->before.project;
    json_t *seen = json_adopt(arena, json_object());
    Nodes readers = {0};
    Strings names = {0};
    LIST_PUSH(arena, &readers, comparison->after.node);
    for (size_t r = 0; r < readers.count; r++) {
        Nodes parents = readers.items[r]->parents;
        for (size_t i = 0; i < parents.count; i++) {
            const Node *parent = parents.items[i];
            if (!node_is_ephemeral(parent) || json_object_get(seen, parent->id)) {
                continue;
            }
            json_object_set_new_nocheck(seen, parent->id, json_true());
            LIST_PUSH(arena, &readers, parent);
            const Node *old = changes_predecessor(state, parent);
            if (!old || kinds_of_edit(state, old, comparison->after.project, parent)) {
                LIST_PUSH(arena, &names, parent->name);
            }
        }
    }
    add_names(comparison, CHANGE_OTHER, "ephemeral model", names);
}

/* Releases the comparison's arena. */
static Strings keep_phrases(Arena *arena, const Comparison *comparison)
{
    Strings phrases = {0};
    for (size_t i = 0; i < comparison->phrases.count; i++) {
        LIST_PUSH(arena, &phrases, arena_strdup(arena, comparison->phrases.items[i]));
    }
    arena_release(comparison->arena);
    return phrases;
}

Strings changes_between(Arena *arena, const Project *state, const Node *before, const Project *project,
                        const Node *after)
{
    Arena scratch = {0};
    Comparison comparison = start_comparison(&scratch, state, before, project, after);
    compare_edits(&comparison);
    if (!node_is_ephemeral(after)) {
        compare_ephemerals(&comparison);
    }
    return keep_phrases(arena, &comparison);
}

Strings changes_to_writing(Arena *arena, const Project *state, const Node *before, const Project *project,
                           const Node *after, const Warehouse *replayed)
{
    Arena scratch = {0};
    Comparison comparison = start_comparison(&scratch, state, before, project, after);
    bool tries_contract = replayed == project->target.adapter && replayed->contract.is_tried &&
                          (node_is_incremental(after) || text_equal(config_text(after, "materialized"), "table"));
    if (node_is_built_here(after)) {
        compare_writing(&comparison, !tries_contract);
    }
    return keep_phrases(arena, &comparison);
}

unsigned changes_kinds(const Project *state, const Project *project, const Node *node)
{
    static const char *const NAMING[] = {"database", "schema", "alias", "target_database", "target_schema"};
    const Node *before = counterpart_by_id(state, node);
    if (!before) {
        return CHANGE_ANY;
    }
    unsigned kinds = kinds_of_edit(state, before, project, node);
    for (size_t i = 0; node_is_built_here(node) && i < COUNT_OF(NAMING); i++) {
        kinds |= text_equal(config_text(before, NAMING[i]), config_text(node, NAMING[i])) ? 0 : CHANGE_RELATION;
    }
    return kinds;
}

/* ---- What could give other rows ---- */

static bool same_json(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

static const json_t *vars_of(const Project *project, const char *package)
{
    const Package *found = macros_package(project->macros, package);
    return found ? found->vars : NULL;
}

/* Whether a branch that went unseen could read something that differs, beyond what its text names outright. */
static bool unseen_branch_could_differ(const Comparison *comparison)
{
    const Side *before = &comparison->before;
    const Side *after = &comparison->after;
    bool same_vars =
        same_json(vars_of(before->project, before->project->name), vars_of(after->project, after->project->name)) &&
        same_json(vars_of(before->project, before->node->package), vars_of(after->project, after->node->package));
    bool same_dispatch = same_json(before->project->macros->dispatch, after->project->macros->dispatch);
    return (after->mentions.reads_graph && before->project != after->project) ||
           (after->mentions.computes_var && !same_vars) || (after->macros.count > 0 && !same_dispatch) ||
           (after->mentions.reads_node && settings_describe_otherwise(comparison->arena, before->node, after->node));
}

static bool same_body(const Comparison *comparison, const Lexicon *lexicon)
{
    Arena *arena = comparison->arena;
    const Node *before = comparison->before.node;
    const Node *after = comparison->after.node;
    if (after->kind == NODE_SEED) {
        const char *old = settings_seed_checksum(arena, comparison->before.project, before);
        return old && text_equal(old, settings_seed_checksum(arena, comparison->after.project, after));
    }
    return after->python ? text_equal(text_trim(arena, before->code), text_trim(arena, after->code))
                         : before->code && after->code && same_shape(arena, lexicon, before->code, after->code);
}

/* The shapes speak for every branch, and the printouts for all that a template reads in the branches that ran. A
 * comment or a space may be part of a string that a template builds, so they are let go only where all was seen. */
static bool could_give_other_rows(Comparison *comparison)
{
    Arena *arena = comparison->arena;
    compare_circumstances(comparison);
    if (comparison->kinds) {
        return true;
    }
    Printout old = side_print(arena, &comparison->before);
    Printout current = side_print(arena, &comparison->after);
    bool partial = old.partial || current.partial;
    const Lexicon *lexicon = partial ? NULL : side_lexicon(&comparison->after);
    compare_macros(comparison, lexicon);
    return comparison->kinds || !same_body(comparison, lexicon) ||
           (partial && unseen_branch_could_differ(comparison)) ||
           !text_equal(side_portable_words(arena, &comparison->before, &old),
                       side_portable_words(arena, &comparison->after, &current));
}

bool changes_rows(const Project *state, const Node *before, const Project *project, const Node *after)
{
    Relation old_table;
    if (before == after) {
        return false;
    }
    if (before->kind != after->kind || before->foreign != after->foreign || before->python != after->python ||
        !before->problem != !after->problem) {
        return true;
    }
    if (!node_is_built_here(after)) {
        return changes_source_moved(state, before, after, &old_table);
    }
    Arena scratch = {0};
    Comparison comparison = start_comparison(&scratch, state, before, project, after);
    bool could = could_give_other_rows(&comparison);
    arena_release(&scratch);
    return could;
}

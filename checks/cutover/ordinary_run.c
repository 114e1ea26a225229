/* An ordinary run of some of the moved models, with all that dbt has to build along with them. */
#include "checks/cutover/cutover.h"
#include "checks/verify/commands.h"
#include "dbt/reach.h"

static bool is_materialized(const Node *node, const char *as)
{
    const char *materialized = config_text(node, "materialized");
    return node->kind == NODE_MODEL && text_equal(materialized ? materialized : "view", as);
}

static bool any_parent(const Node *node, const bool *marked)
{
    bool any = false;
    for (size_t i = 0; i < node->parents.count; i++) {
        any |= marked[node->parents.items[i]->position];
    }
    return any;
}

/* By a node's position. A microbatch model below runs too: by the next job, its lookback would have left the oldest
 * batch that its parent has just written. On PostgreSQL, a view goes when the table or view that it reads is replaced.
 */
static bool *nodes_to_build(const Cutover *cutover, const bool *chosen)
{
    Arena *arena = cutover->arena;
    const Project *project = cutover->request->verify.project;
    Nodes reach = cutover->production.reach;
    bool *below = ARENA_ARRAY(arena, bool, project->nodes.count);
    bool *built = ARENA_ARRAY(arena, bool, project->nodes.count);
    bool *replaced = ARENA_ARRAY(arena, bool, project->nodes.count);
    Nodes ends = {0};
    for (size_t i = 0; i < reach.count; i++) {
        const Node *node = reach.items[i];
        const OldTable *table = cutover_table(cutover, node);
        bool is_chosen = table && (!chosen || chosen[table - cutover->tables.items]);
        below[node->position] = is_chosen || any_parent(node, below);
        if (is_chosen || (below[node->position] && node_is_microbatch(node))) {
            LIST_PUSH(arena, &ends, node);
        }
    }
    Nodes above = reach_ancestry(arena, project, ends);
    for (size_t i = 0; i < above.count; i++) {
        built[above.items[i]->position] = below[above.items[i]->position];
    }
    for (size_t i = 0; i < reach.count; i++) {
        const Node *node = reach.items[i];
        bool is_ephemeral = is_materialized(node, "ephemeral");
        bool is_dropped = any_parent(node, replaced) &&
                          (is_ephemeral || is_materialized(node, "view") || is_materialized(node, "materialized_view"));
        built[node->position] = !is_ephemeral && (built[node->position] || is_dropped);
        replaced[node->position] =
            is_dropped || (built[node->position] && node->kind == NODE_MODEL && !node_is_incremental(node));
    }
    return built;
}

/* By a node's position, which command builds it. `dbt run` takes no snapshot, so those have the odd ones. */
static size_t *turns_of(const Cutover *cutover, const bool *built, size_t *count)
{
    Nodes reach = cutover->production.reach;
    size_t *turns = ARENA_ARRAY(cutover->arena, size_t, cutover->request->verify.project->nodes.count);
    *count = 0;
    for (size_t i = 0; i < reach.count; i++) {
        const Node *node = reach.items[i];
        size_t turn = 0;
        for (size_t k = 0; k < node->parents.count; k++) {
            size_t parents = turns[node->parents.items[k]->position];
            turn = parents > turn ? parents : turn;
        }
        turn += built[node->position] && (turn % 2 == 1) != (node->kind == NODE_SNAPSHOT);
        turns[node->position] = turn;
        *count = turn >= *count ? turn + 1 : *count;
    }
    return turns;
}

static const char *remark_on_others(const Cutover *cutover, Nodes others)
{
    Arena *arena = cutover->arena;
    Strings names = {0};
    Text warnings = {.arena = arena};
    for (size_t i = 0; i < others.count; i++) {
        const Node *before = project_node(cutover->request->before, others.items[i]->id);
        LIST_PUSH(arena, &names, node_versioned_label(arena, others.items[i]));
        if (before && node_is_incremental(before) && !node_is_microbatch(others.items[i]) &&
            old_model_appends_blindly(cutover, before)) {
            text_addf(&warnings,
                      " %s appends without looking at its table, so run this in place of a scheduled run, or its rows "
                      "will be duplicated.",
                      names.items[i]);
        }
    }
    return names.count ? arena_printf(arena, " It builds %s as the job does, so that no model reads a stale parent.%s",
                                      strings_join(arena, names, ", "), text_string(&warnings))
                       : "";
}

RunCommands cutover_ordinary_run(const Cutover *cutover, const bool *chosen, bool with_missing_parents)
{
    Arena *arena = cutover->arena;
    Nodes reach = cutover->production.reach;
    const bool *built = nodes_to_build(cutover, chosen);
    size_t count = 0;
    const size_t *turns = turns_of(cutover, built, &count);
    RunCommands commands = {0};
    for (size_t turn = 0; turn < count; turn++) {
        RunCommand command = {.tables = ARENA_ARRAY(arena, bool, cutover->tables.count)};
        Strings words = {0};
        for (size_t i = 0; i < reach.count; i++) {
            const Node *node = reach.items[i];
            const OldTable *table = cutover_table(cutover, node);
            if (!built[node->position] || turns[node->position] != turn) {
                continue;
            }
            strings_addf(arena, &words, "%s%s", with_missing_parents && table && table->lacks_parents ? "+" : "",
                         text_shell_word(arena, commands_selector(&cutover->production, node)));
            LIST_PUSH(arena, &command.step.models, node_versioned_label(arena, node));
            if (table) {
                command.tables[table - cutover->tables.items] = true;
            } else {
                LIST_PUSH(arena, &command.others, node);
            }
        }
        command.step.command = arena_printf(arena, "dbt %s --select %s%s", turn % 2 ? "snapshot" : "run",
                                            strings_join(arena, words, " "), cutover->request->verify.dbt_flags);
        command.step.why = remark_on_others(cutover, command.others);
        if (words.count) {
            LIST_PUSH(arena, &commands, command);
        }
    }
    return commands;
}

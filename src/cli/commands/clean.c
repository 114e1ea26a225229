#include "replay/scratch/clean.h"
#include "adapters/places.h"
#include "cli/output.h"
#include "cli/workspace.h"

#include <string.h>

static void print_leftover(const Invocation *invocation, const Db *db, const Leftover *leftover, const char *verb)
{
    static const char *const STATES[] = {
        [LEFTOVER_DEAD] = "did not finish",
        [LEFTOVER_KEPT] = "kept its tables",
        [LEFTOVER_LIVE] = "may still be running",
    };
    Arena *arena = invocation->arena;
    Sql sql = db_sql(db, arena);
    const Mark *mark = &leftover->mark;
    if (leftover->state == LEFTOVER_UNREADABLE) {
        output_printf(invocation, "%s replay %s in %s, whose marker cannot be read: %s\n", verb, mark->id,
                      sql_relation(sql, &mark->schema), leftover->reason);
        return;
    }
    if (mark->crashed) {
        output_printf(invocation, "%s replay %s, whose tables a crash of the server has emptied:\n", verb, mark->id);
    } else {
        output_printf(invocation, "%s replay %s, which started at %s on %.*s and %s:\n", verb, mark->id,
                      instant_iso(arena, mark->started - mark->started % SECOND), (int)strcspn(mark->host, "/"),
                      mark->host, STATES[leftover->state]);
    }
    Relation marker = mark_marker(arena, mark);
    for (size_t i = 0; i <= leftover->tables.count; i++) {
        output_printf(invocation, "  %s\n",
                      sql_relation(sql, i < leftover->tables.count ? &leftover->tables.items[i] : &marker));
    }
}

/* They tell in which locations a replay may have left tables. */
static Relations tables_of_project(Invocation *invocation, const Db *db)
{
    const Project *project = db_has_locations(db) ? workspace_try_project(invocation, db) : NULL;
    Relations tables = {0};
    for (size_t i = 0; project && i < project->nodes.count; i++) {
        LIST_PUSH(invocation->arena, &tables, project->nodes.items[i]->relation);
    }
    LIST_PUSH(invocation->arena, &tables, db_in_data_database(db, (Relation){.schema = {db_schema(db), true}}));
    return tables;
}

static bool run_clean(Invocation *invocation, Error *err)
{
    const Arguments *arguments = &invocation->arguments;
    bool rehearses = option_given(arguments, OPTION_DRY_RUN);
    Workspace workspace;
    Leftovers leftovers;
    Strings locations;
    if (!workspace_open(invocation, &(WorkspaceNeeds){.database = NEED_ALWAYS, .read_only = rehearses}, &workspace,
                        err) ||
        !leftovers_find(invocation->arena, workspace.db, option_text(arguments, OPTION_SCRATCH_SCHEMA),
                        tables_of_project(invocation, workspace.db), &leftovers, &locations, err)) {
        return false;
    }
    bool ok = true;
    bool spared_kept = false;
    for (size_t i = 0; i < leftovers.count; i++) {
        const Leftover *leftover = &leftovers.items[i];
        bool goes = leftover->state == LEFTOVER_DEAD ||
                    (leftover->state == LEFTOVER_KEPT && option_given(arguments, OPTION_KEPT));
        Error problem;
        bool failed = goes && !rehearses && !leftover_remove(invocation->arena, workspace.db, leftover, &problem);
        print_leftover(invocation, workspace.db, leftover,
                       failed      ? "Could not remove all of"
                       : !goes     ? "Left"
                       : rehearses ? "Would remove"
                                   : "Removed");
        spared_kept |= !goes && leftover->state == LEFTOVER_KEPT;
        if (failed && ok) {
            *err = problem;
            ok = false;
        }
    }
    if (!leftovers.count) {
        output_printf(invocation, "There are no scratch tables in %s.\n", db_label(workspace.db));
    } else if (spared_kept) {
        output_printf(invocation, "Add --kept to remove kept tables too.\n");
    }
    if (locations.count) {
        output_printf(invocation, "Searched in %s. For a dataset in another location, give --scratch-schema.\n",
                      strings_join(invocation->arena, locations, " and "));
    }
    return ok;
}

static const CommandOption CLEAN_OPTIONS[] = {
    {OPTION_SCRATCH_SCHEMA, .help = "Look in this schema alone. On BigQuery and Databricks, this is the only way to "
                                    "find a schema that was given to a replay."},
    {OPTION_KEPT, .help = "Also remove the tables that replay --keep left."},
    {OPTION_DRY_RUN, .help = "List what would be removed, and remove nothing."},
    {0},
};

const Command CLEAN_COMMAND = {
    .name = "clean",
    .operands = "",
    .summary = "Remove the scratch tables of replays that were killed",
    .description = "A replay builds in scratch tables of its own, and drops them when it ends, also after an error or "
                   "Ctrl-C. This finds those of replays that were killed or lost their connection, lists them and "
                   "drops them. It leaves running replays alone, and touches no table that batchproof did not create.",
    .examples = "batchproof clean --dry-run\nbatchproof clean --kept --db postgresql:///shop",
    .groups = GROUP_PROJECT | GROUP_DATABASE,
    .options = CLEAN_OPTIONS,
    .prints_itself = true,
    .run = run_clean,
};

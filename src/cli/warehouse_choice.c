#include "cli/warehouse_choice.h"

#include "cli/command_line.h"

static const Warehouse *by_default(const Workspace *workspace, const Warehouse *declared)
{
    if (declared && !warehouse_has_engine(declared)) {
        return declared;
    }
    if (workspace->db) {
        return warehouse_of(db_dialect(workspace->db));
    }
    return workspace->project ? warehouse_replayed(workspace->project->target.adapter) : warehouse_default();
}

static const char *way_on(Arena *arena)
{
    return arena_printf(arena, "If its strategies work like another adapter's, name that with --warehouse: %s.",
                        strings_join(arena, warehouse_names(arena), ", "));
}

static void note_assumption(Invocation *invocation, const Workspace *workspace, const Warehouse *declared,
                            Strings *notes)
{
    Arena *arena = invocation->arena;
    const Warehouse *chosen = workspace->warehouse;
    if (chosen->is_unknown) {
        strings_addf(arena, notes,
                     "The adapter %s is unknown to batchproof. This shows only what holds on every warehouse, with "
                     "dbt's default macros and batch filter. %s",
                     chosen->name, way_on(arena));
    } else if (declared && workspace->db && warehouse_replayed(declared) != chosen) {
        strings_addf(arena, notes,
                     "The project's target is on %s, but the connection is not, so the rules of %s were applied. For "
                     "the target's, give --warehouse %s.",
                     declared->title, chosen->title, warehouse_replayed(declared)->name);
    } else if (!declared && !workspace->db && !option_given(&invocation->arguments, OPTION_DIALECT)) {
        const char *why = workspace->project ? workspace->project->target.why_no_profile : NULL;
        strings_addf(arena, notes, "%s was assumed, since %s. Name another warehouse with --warehouse.", chosen->title,
                     why ? why : "no profile names a type");
    }
}

bool warehouse_choose(Invocation *invocation, bool takes_unknown, Workspace *workspace, Strings *notes, Error *err)
{
    Arena *arena = invocation->arena;
    const Warehouse *declared = workspace->project ? workspace->project->target.declared : NULL;
    const char *flag = option_text(&invocation->arguments, OPTION_WAREHOUSE);
    workspace->warehouse = flag ? warehouse_find(flag) : by_default(workspace, declared);
    if (!command_takes(arena, invocation->command, OPTION_WAREHOUSE)) {
        return true;
    }
    invocation->report.warehouse = workspace->warehouse->is_unknown ? NULL : workspace->warehouse->name;
    if (workspace->warehouse->is_unknown && !takes_unknown) {
        error_set(err, ERROR_INPUT, "the adapter %s is unknown to batchproof, so it cannot tell what dbt does there",
                  workspace->warehouse->name);
        return error_hint(err, "%s", way_on(arena));
    }
    if (!flag) {
        note_assumption(invocation, workspace, declared, notes);
    } else if (declared && declared->is_unknown) {
        strings_addf(arena, notes, "The adapter %s is unknown to batchproof. This holds as far as it works like %s.",
                     declared->name, workspace->warehouse->title);
    }
    return true;
}

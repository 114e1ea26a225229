#include "adapters/meter.h"
#include "base/cancel.h"
#include "base/file.h"
#include "cli/conversion_request.h"
#include "cli/migration/migration.h"

bool mover_moves(const Mover *mover)
{
    return mover && mover->rewrite && !mover->rewrite->move.obstacles.count && !mover->obstacles.count;
}

Mover *migration_mover(const Migration *migration, const Node *model)
{
    for (size_t i = 0; i < migration->movers.count; i++) {
        if (text_equal(migration->movers.items[i].candidate.model->id, model->id)) {
            return &migration->movers.items[i];
        }
    }
    return NULL;
}

void migration_spend(Migration *migration, Ceiling spent)
{
    migration->record.statements += spent.statements;
    migration->left = ceiling_less(migration->left, spent);
}

static Limit limit_of(int64_t left, const char *name)
{
    return (Limit){left ? left : NO_LIMIT, name};
}

/* For what reads the database outside a replay, which has a meter of its own. */
static bool metered(Migration *migration, bool (*step)(Migration *, bool *, Error *), bool *outcome, Error *err)
{
    Meter *meter = ARENA_NEW(migration->arena, Meter);
    meter->statement_limit = limit_of(migration->left.statements, "the limit (--max-statements)");
    meter->byte_limit = limit_of(migration->left.bytes, "the limit (--max-bytes)");
    db_use_meter(migration->workspace.db, meter);
    bool ok = step(migration, outcome, err);
    db_use_meter(migration->workspace.db, NULL);
    migration_spend(migration, (Ceiling){meter->statements, meter->bytes});
    return ok;
}

/* A model that the conversion refuses is offered again, since its obstacle may go with a model that is taken out. */
static bool convert(Migration *migration, bool *any_moves, Error *err)
{
    Arena *arena = migration->arena;
    ConversionRequest request = conversion_request(migration->invocation, &migration->workspace);
    Conversion *conversion = ARENA_NEW(arena, Conversion);
    request.earlier = migration->conversion;
    request.takes_guesses = true;
    for (size_t i = 0; i < migration->movers.count; i++) {
        if (!migration->movers.items[i].obstacles.count) {
            LIST_PUSH(arena, &request.candidates, migration->movers.items[i].candidate);
        }
    }
    *conversion = (Conversion){.project = request.project};
    if (request.candidates.count && !convert_models(arena, &request, conversion, err)) {
        return false;
    }
    migration->conversion = conversion;
    for (size_t i = 0; i < conversion->models.count; i++) {
        Mover *mover = migration_mover(migration, conversion->models.items[i].model);
        mover->rewrite = &conversion->models.items[i];
        *any_moves |= mover_moves(mover);
    }
    return file_changes_read(arena, request.project, conversion->files, &migration->changes, err);
}

static bool play_rounds(Migration *migration, Error *err)
{
    for (bool again = true; again;) {
        bool any_moves = false;
        if (!cancel_check(err) || !metered(migration, convert, &any_moves, err) ||
            !migration_replay_round(migration, err)) {
            return false;
        }
        again = migration_decide(migration);
        if (!again && any_moves && !migration->record.planned &&
            !metered(migration, migration_plan_runbook, &again, err)) {
            return false;
        }
    }
    return true;
}

/* The files of the project's own nodes. Each round loads them again, so a proof holds only while they stay the same. */
static bool read_project_files(const Migration *migration, FileChanges *out, Error *err)
{
    Arena *arena = migration->arena;
    const Project *project = migration->workspace.project;
    Strings paths = {0};
    FileOverlays files = {0};
    LIST_PUSH(arena, &paths, "dbt_project.yml");
    if (file_exists(project_path(arena, project, "vars.yml"))) {
        LIST_PUSH(arena, &paths, "vars.yml");
    }
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        const char *own[] = {node->kind == NODE_SEED ? NULL : node->path, node->properties_path};
        for (size_t k = 0; k < COUNT_OF(own); k++) {
            if (own[k] && node->enabled && !node->problem && text_equal(node->package, project->name)) {
                LIST_PUSH(arena, &paths, own[k]);
            }
        }
    }
    strings_sort(paths);
    for (size_t i = 0; i < paths.count; i++) {
        if (i == 0 || !text_equal(paths.items[i], paths.items[i - 1])) {
            LIST_PUSH(arena, &files, (FileOverlay){.path = paths.items[i]});
        }
    }
    return file_changes_read(arena, project, files, out, err);
}

/* Models stay where their replay fails. Where none could be replayed at all, nothing was checked. */
static bool has_checked_any(const Migration *migration, Error *err)
{
    const ModelReport *failed = NULL;
    for (size_t i = 0; i < migration->replays.count; i++) {
        Tasks tasks = migration->replays.items[i].tasks;
        for (size_t k = 0; k < tasks.count; k++) {
            if (tasks.items[k]->report.replay) {
                return true;
            }
            failed = failed || !tasks.items[k]->report.error ? failed : &tasks.items[k]->report;
        }
    }
    if (!failed) {
        return true;
    }
    error_set(err, ERROR_INPUT, "no model could be replayed");
    return error_hint(err, "Start with what stops %s.", failed->name);
}

static bool explain_budget(const Migration *migration, Error *err)
{
    if (err->kind == ERROR_BUDGET) {
        error_wrap(err, "after %s", text_count(migration->arena, migration->record.statements, "statement"));
        err->hint[0] = '\0';
        error_hint(err,
                   "The limit holds for the whole command, and each step gets what is left of it. Raise it, select "
                   "fewer models, or replay less with --history or --schedule.");
    }
    return false;
}

bool migration_run(Migration *migration, Error *err)
{
    const Arguments *arguments = &migration->invocation->arguments;
    FileChanges as_read;
    migration->record.planned = option_given(arguments, OPTION_DRY_RUN);
    migration->left =
        (Ceiling){option_integer(arguments, OPTION_MAX_STATEMENTS, 0), option_bytes(arguments, OPTION_MAX_BYTES)};
    return (read_project_files(migration, &as_read, err) && play_rounds(migration, err) &&
            has_checked_any(migration, err) && file_changes_check(as_read, err)) ||
           explain_budget(migration, err);
}

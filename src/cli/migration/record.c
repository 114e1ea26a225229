#include "cli/migration/migration.h"
#include "dbt/reach.h"

static bool is_blocker(const Migration *migration, const Node *model)
{
    for (size_t i = 0; i < migration->blockers.count; i++) {
        if (migration->blockers.items[i] == model) {
            return true;
        }
    }
    return false;
}

static Findings obstacles_of(const Mover *mover)
{
    return mover->obstacles.count || !mover->rewrite ? mover->obstacles : mover->rewrite->move.obstacles;
}

static ModelReport unreplayed(const Migration *migration, const Mover *mover)
{
    const Node *model = mover->candidate.model;
    ModelReport report = {.name = node_versioned_label(migration->arena, model),
                          .file = project_path(migration->arena, migration->workspace.project, model->path)};
    if (obstacles_of(mover).count) {
        report.verdict = mover->rewrite->move.effort == EFFORT_REDESIGN ? VERDICT_UNSUITABLE : VERDICT_NEEDS_WORK;
    }
    return report;
}

static void describe_move(const Mover *mover, bool complete, MoveRecord *move)
{
    move->selected = true;
    move->moved = complete && mover_moves(mover);
    move->obstacles = obstacles_of(mover);
    move->fixes = mover->fixes;
    if (mover->rewrite) {
        move->config = mover->rewrite->config;
        move->choices = mover->rewrite->notes;
    }
}

static void record_model(const Migration *migration, const Node *model, bool complete)
{
    Arena *arena = migration->arena;
    const Mover *mover = migration_mover(migration, model);
    const Task *task = NULL;
    const GroupReplay *replay = migration_last_replay(migration, model, &task);
    if (!mover && !(replay && (replay->current || is_blocker(migration, model)))) {
        return;
    }
    ModelReport report = replay ? task->report : unreplayed(migration, mover);
    report.migration = ARENA_NEW(arena, MoveRecord);
    report.migration->rejected = replay && !(complete && replay->current);
    if (replay && replay->superseded && report.replay) {
        report.replay->tables = (Facts){0};
        report.replay->parent_tables.count = 0;
    }
    if (mover) {
        describe_move(mover, complete && !migration->record.planned, report.migration);
    }
    LIST_PUSH(arena, &migration->invocation->report.models, report);
}

void migration_record(const Migration *migration, bool complete)
{
    Arena *arena = migration->arena;
    const Project *project = migration->workspace.project;
    Nodes ordered = reach_ancestry(arena, project, project->nodes);
    for (size_t i = 0; i < ordered.count; i++) {
        if (ordered.items[i]->enabled && ordered.items[i]->kind == NODE_MODEL) {
            record_model(migration, ordered.items[i], complete);
        }
    }
    FileChanges changes = complete ? migration->changes : (FileChanges){0};
    MigrationRecord *record = migration->invocation->report.migration;
    *record = migration->record;
    record->diff = file_changes_diff(arena, changes);
    record->runbook = complete ? record->runbook : (Runbook){0};
    for (size_t i = 0; i < changes.count; i++) {
        LIST_PUSH(arena, &record->files, changes.items[i].name);
    }
}

#include "base/cancel.h"
#include "cli/migration/migration.h"
#include "cli/output.h"
#include "dbt/reach.h"
#include "model/reading.h"

#include <stdlib.h>

static bool is_below_a_move(const Migration *migration, const Node *model)
{
    Arena scratch = {0};
    Nodes above = reach_ancestry(&scratch, migration->conversion->project, model->parents);
    bool below = false;
    for (size_t i = 0; !below && i < above.count; i++) {
        below = node_is_microbatch(above.items[i]) && mover_moves(migration_mover(migration, above.items[i]));
    }
    arena_release(&scratch);
    return below;
}

/* An event_time, on a model or on its parents, does nothing to a model that is not on microbatch. */
static bool needs_replay(const Migration *migration, Task *task)
{
    if (mover_moves(migration_mover(migration, task->after))) {
        task->report.notes = (Strings){0};
        return true;
    }
    if (!task->before || task->after->problem) {
        return false;
    }
    if (node_is_microbatch(task->after)) {
        return task->report.error ? is_below_a_move(migration, task->after) : true;
    }
    task->report.unchanged = true;
    return is_below_a_move(migration, task->after);
}

static bool find_tasks(const Migration *migration, ChangeSet *set, Error *err)
{
    Nodes models = {0};
    *set = (ChangeSet){migration->workspace, migration->workspace.project, .deferred = migration->deferred};
    set->workspace.project = migration->conversion->project;
    if (!migration->changes.count) {
        return true;
    }
    if (!project_select(migration->arena, set->workspace.project, NULL, (Strings){0}, (Strings){0}, &models, err)) {
        return false;
    }
    change_set_fill(migration->invocation, &migration->gate, models, set);
    size_t kept = 0;
    for (size_t i = 0; i < set->tasks.count; i++) {
        if (needs_replay(migration, set->tasks.items[i])) {
            set->tasks.items[kept++] = set->tasks.items[i];
        }
    }
    set->tasks.count = kept;
    return true;
}

static bool describes_a_node(const Project *project, const char *path)
{
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        if (text_equal(node->path, path) || text_equal(node->properties_path, path)) {
            return true;
        }
    }
    return false;
}

/* Goes by nodes and not by files, since one YAML file may describe the parents of several groups. */
static const char *signature_of(const Migration *migration, Tasks tasks)
{
    Arena *arena = migration->arena;
    const Conversion *conversion = migration->conversion;
    Text text = {.arena = arena};
    Nodes models = {0};
    for (size_t i = 0; i < tasks.count; i++) {
        LIST_PUSH(arena, &models, tasks.items[i]->after);
        text_addf(&text, "%s\n", tasks.items[i]->after->id);
    }
    Nodes played = reach_ancestry(arena, conversion->project, models);
    for (size_t i = 0; i < played.count; i++) {
        const Node *node = played.items[i];
        char *config = json_dumps(node->config, JSON_SORT_KEYS | JSON_COMPACT);
        text_addf(&text, "%s\n%s\n%s\n", node->id, config ? config : "", node->code ? node->code : "");
        free(config);
    }
    for (size_t i = 0; i < conversion->files.count; i++) {
        const FileOverlay *file = &conversion->files.items[i];
        text_add(&text, describes_a_node(conversion->project, file->path) ? "" : file->text);
    }
    return text_string(&text);
}

static GroupReplay *find_replay(const Migration *migration, const char *signature)
{
    for (size_t i = 0; i < migration->replays.count; i++) {
        GroupReplay *replay = &migration->replays.items[i];
        if (!replay->superseded && text_equal(replay->signature, signature)) {
            return replay;
        }
    }
    return NULL;
}

static Task *task_among(Tasks tasks, const Node *model)
{
    for (size_t i = 0; i < tasks.count; i++) {
        if (text_equal(tasks.items[i]->after->id, model->id)) {
            return tasks.items[i];
        }
    }
    return NULL;
}

const GroupReplay *migration_last_replay(const Migration *migration, const Node *model, const Task **task)
{
    for (size_t i = migration->replays.count; i-- > 0;) {
        *task = task_among(migration->replays.items[i].tasks, model);
        if (*task) {
            return &migration->replays.items[i];
        }
    }
    return NULL;
}

/* Drops what --keep has left of the earlier replays of these models. */
static bool supersede(const Migration *migration, Tasks tasks, Error *err)
{
    for (size_t i = 0; i < migration->replays.count; i++) {
        GroupReplay *earlier = &migration->replays.items[i];
        bool overlaps = false;
        for (size_t k = 0; k < tasks.count; k++) {
            overlaps |= task_among(earlier->tasks, tasks.items[k]->after) != NULL;
        }
        earlier->superseded |= overlaps;
        if (overlaps && earlier->scratch && !scratch_drop_kept(earlier->scratch, migration->workspace.db, err)) {
            return false;
        }
    }
    return true;
}

/* A model's own limit, or the warehouse's default, stops only that model. */
static bool stops_the_command(const Migration *migration, ErrorKind kind)
{
    return kind == ERROR_CONNECTION || kind == ERROR_SYSTEM ||
           (kind == ERROR_BUDGET && (migration->left.statements || migration->left.bytes));
}

static bool can_go_on(const Migration *migration, Error *err)
{
    for (size_t i = 0; !cancel_signal() && i < migration->tasks.count; i++) {
        const ModelReport *report = &migration->tasks.items[i]->report;
        if (stops_the_command(migration, report->error_kind)) {
            error_set(err, report->error_kind, "%s", report->error);
            return report->hint && error_hint(err, "%s", report->hint);
        }
    }
    return cancel_check(err);
}

static void play(Migration *migration, const ChangeSet *set, TaskGroups groups, Strings signatures)
{
    int64_t models = 0;
    for (size_t i = 0; i < groups.count; i++) {
        models += (int64_t)groups.items[i].count;
    }
    migration->record.rounds++;
    output_remarkf(migration->invocation, "Round %s: %s %s.\n", text_number(migration->arena, migration->record.rounds),
                   migration->record.planned ? "pricing" : "replaying", text_count(migration->arena, models, "model"));
    JobReceipt *receipts = change_replay_groups(migration->invocation, REPLAY_PLAIN, set, groups, migration->left);
    for (size_t i = 0; i < groups.count; i++) {
        migration_spend(migration, receipts[i].spent);
        LIST_PUSH(migration->arena, &migration->replays,
                  (GroupReplay){signatures.items[i], groups.items[i], receipts[i].scratch, .current = true});
    }
}

bool migration_replay_round(Migration *migration, Error *err)
{
    Arena *arena = migration->arena;
    ChangeSet set;
    if (!find_tasks(migration, &set, err)) {
        return false;
    }
    for (size_t i = 0; i < migration->replays.count; i++) {
        migration->replays.items[i].current = false;
    }
    TaskGroups groups = task_groups(arena, &set, &migration->invocation->arguments);
    TaskGroups fresh = {0};
    Strings signatures = {0};
    for (size_t i = 0; i < groups.count; i++) {
        Tasks tasks = groups.items[i];
        const char *signature = signature_of(migration, tasks);
        GroupReplay *known = find_replay(migration, signature);
        if (known) {
            known->current = true;
            for (size_t k = 0; k < tasks.count; k++) {
                tasks.items[k]->report = known->tasks.items[k]->report;
            }
        } else if (supersede(migration, tasks, err)) {
            LIST_PUSH(arena, &fresh, tasks);
            LIST_PUSH(arena, &signatures, signature);
        } else {
            return false;
        }
    }
    if (fresh.count) {
        play(migration, &set, fresh, signatures);
    }
    migration->tasks = set.tasks;
    return can_go_on(migration, err);
}

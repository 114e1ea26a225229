#include "cli/migration/migration.h"
#include "cli/model_settings.h"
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

static void add_flags(Arena *arena, const Arguments *arguments, const OptionId *options, size_t count, Strings *out)
{
    for (size_t i = 0; i < count; i++) {
        Strings values = arguments->values[options[i]];
        for (size_t k = 0; k < values.count; k++) {
            bool is_switch = OPTIONS[options[i]].type == TYPE_SWITCH;
            strings_addf(arena, out, "--%s%s%s", option_name(options[i]), is_switch ? "" : " ",
                         is_switch ? "" : text_shell_word(arena, values.items[k]));
        }
    }
}

/* Without the flags of the proof, `check` may fail the very diff that was proven. Only those that describe the data or
 * the job are offered as settings: a stored date or allowance would hide later faults. */
static void note_flags_of_proof(const Migration *migration)
{
    static const OptionId LASTING[] = {OPTION_LOADED_AT, OPTION_REMOVED_AT,    OPTION_ASSUME_ON_TIME, OPTION_SCHEDULE,
                                       OPTION_TIMEZONE,  OPTION_IGNORE_COLUMN, OPTION_TOLERANCE};
    static const OptionId FOR_THIS_CHANGE[] = {OPTION_AT,      OPTION_FROM,    OPTION_TO,       OPTION_EVERY,
                                               OPTION_CUTOVER, OPTION_HISTORY, OPTION_IN_PLACE, OPTION_KEY,
                                               OPTION_WHERE,   OPTION_ACCEPT,  OPTION_MAX_DIFF};
    Arena *arena = migration->arena;
    const Arguments *arguments = &migration->invocation->arguments;
    Strings flags = {0};
    add_flags(arena, arguments, LASTING, COUNT_OF(LASTING), &flags);
    add_flags(arena, arguments, FOR_THIS_CHANGE, COUNT_OF(FOR_THIS_CHANGE), &flags);
    if (!flags.count) {
        return;
    }
    const char *meta = model_settings_as_meta(arena, arguments, LASTING, COUNT_OF(LASTING));
    strings_addf(arena, &migration->invocation->report.notes,
                 "The proof used flags that are not in the diff. Give `check` the same: `%s`.%s",
                 strings_join(arena, flags, " "),
                 meta ? arena_printf(arena,
                                     " To keep the settings for every later `check` and `verify`, put `%s` under "
                                     "`config` in each moved model's YAML.",
                                     meta)
                      : "");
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
    if (changes.count && !record->planned) {
        note_flags_of_proof(migration);
    }
}

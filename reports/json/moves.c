#include "reports/json/parts.h"
#include "reports/migration.h"

static void put_obstacles(Arena *arena, json_t *object, const ModelReport *model, Findings obstacles)
{
    json_t *array = put_array(object, "obstacles");
    for (size_t i = 0; i < obstacles.count; i++) {
        put_finding(arena, append_object(array), model, &obstacles.items[i]);
    }
}

void put_move(Arena *arena, json_t *object, const ModelReport *model)
{
    const MoveRecord *move = model->migration;
    put(object, "selected", json_boolean(move->selected));
    put(object, "moved", json_boolean(move->moved));
    put(object, "rejected", json_boolean(move->rejected));
    put_obstacles(arena, object, model, move->obstacles);
    put_facts(arena, put_object(object, "config"), move->config);
    put(object, "fixes", as_texts(arena, move->fixes));
    put(object, "choices", as_texts(arena, move->choices));
}

static void put_runbook(Arena *arena, json_t *object, const Runbook *runbook)
{
    json_t *cautions = put_array(object, "cautions");
    for (size_t i = 0; i < runbook->cautions.count; i++) {
        json_t *entry = append_object(cautions);
        put(entry, "model", as_text(arena, runbook->cautions.items[i].model));
        put(entry, "text", as_text(arena, runbook->cautions.items[i].text));
    }
    for (size_t i = 0; i < RUNBOOK_PARTS; i++) {
        RunbookPart part = runbook_part(runbook, i);
        json_t *steps = put_array(object, part.key);
        for (size_t k = 0; k < part.steps.count; k++) {
            const RunbookStep *step = &part.steps.items[k];
            json_t *entry = append_object(steps);
            put(entry, "command", as_text(arena, step->command));
            put(entry, "why", as_text(arena, step->why));
            put(entry, "models", as_texts(arena, step->models));
            put_count(entry, "batches", step->batches);
            put(entry, "rows_lost", step->rows_lost == UNCOUNTED ? json_null() : json_integer(step->rows_lost));
            put(entry, "rows_overwritten",
                step->rows_overwritten == UNCOUNTED ? json_null() : json_integer(step->rows_overwritten));
        }
    }
}

void put_migration(Arena *arena, json_t *root, const MigrationRecord *migration)
{
    put(root, "diff", as_text(arena, migration->diff));
    put(root, "files", as_texts(arena, migration->files));
    put(root, "written", json_boolean(migration->written));
    put_count(root, "rounds", migration->rounds);
    put_count(root, "statements_sent", migration->statements);
    put_runbook(arena, put_object(root, "runbook"), &migration->runbook);
}

void put_effort(Arena *arena, json_t *object, const ModelReport *model)
{
    const AuditRecord *audit = model->error ? NULL : model->audit;
    Move move = audit ? audit->move : (Move){0};
    put(object, "effort", as_word(effort_name(move.effort)));
    put(object, "wave", audit && audit->wave ? json_integer(audit->wave) : json_null());
    put_obstacles(arena, object, model, move.obstacles);
}

void put_plan(Arena *arena, json_t *object, const Report *report)
{
    const AuditPlan *plan = report->plan;
    json_t *efforts = put_object(object, "efforts");
    for (Effort effort = EFFORT_DONE; effort <= EFFORT_REDESIGN; effort++) {
        put_count(efforts, effort_name(effort), plan->efforts[effort]);
    }
    json_t *waves = put_array(object, "waves");
    for (size_t i = 0; i < plan->waves.count; i++) {
        json_t *entry = append_object(waves);
        put_count(entry, "wave", plan->waves.items[i].number);
        put(entry, "models", as_texts(arena, plan->waves.items[i].models));
        put_count(entry, "automatic", plan->waves.items[i].automatic);
    }
    json_t *parents = put_array(object, "parents");
    for (size_t i = 0; i < plan->parents.count; i++) {
        const WantedTime *wanted = &plan->parents.items[i];
        json_t *entry = append_object(parents);
        put(entry, "parent", as_text(arena, wanted->time.parent));
        put(entry, "event_time", as_text(arena, wanted->time.column));
        put(entry, "models", as_texts(arena, wanted->models));
        put(entry, "contested", json_boolean(wanted->contested));
    }
    json_t *obstacles = put_array(object, "obstacles");
    for (size_t i = 0; i < plan->obstacles.count; i++) {
        const CommonObstacle *obstacle = &plan->obstacles.items[i];
        json_t *entry = append_object(obstacles);
        put(entry, "code", as_word(obstacle->code));
        put(entry, "models", as_texts(arena, obstacle->models));
        put(entry, "next_step", as_text(arena, obstacle->example->fix.text));
    }
}

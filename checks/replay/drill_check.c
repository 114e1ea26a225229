#include "checks/replay/drill_check.h"

#include "checks/replay/doubts.h"
#include "checks/replay/record.h"
#include "verdict/advice.h"

typedef struct {
    Round calm;       /* both versions of every model, with no trouble */
    Drilled *drilled; /* for each drillee, each drill */
    size_t finished;  /* drills that the budget left time for, on all models */
} Outcomes;

static Drilled *outcome_of(const Drilling *drilling, const Outcomes *outcomes, size_t drillee, size_t drill)
{
    return &outcomes->drilled[drillee * drilling->check->drills.count + drill];
}

/* Children first, since their plays build their parents. */
static void play_drills(Drilling *drilling, void *context)
{
    Outcomes *outcomes = context;
    Field *field = drilling->field;
    Goals goals = {0};
    for (size_t i = 0; i < drilling->drillees.count; i++) {
        LIST_PUSH(field->arena, &goals, drilling->drillees.items[i].tested->legacy.vertex);
        LIST_PUSH(field->arena, &goals, drilling->drillees.items[i].tested->microbatch.vertex);
    }
    outcomes->calm.played = field_play_all(field, field->calm, goals, true);
    outcomes->finished = 0;
    for (size_t drill = 0; drill < drilling->check->drills.count; drill++) {
        for (size_t i = drilling->drillees.count; i-- > 0;) {
            *outcome_of(drilling, outcomes, i, drill) =
                drills_run(&drilling->drillees.items[i], drilling->check->drills.items[drill]);
        }
        outcomes->finished += !field->failed;
        field_sweep(field);
    }
}

/* Nothing passes here, so a doubt is shown and prevents nothing. */
static bool record_scope(const Drilling *drilling, Outcomes *outcomes, size_t index, Error *err)
{
    const ModelCheck *check = drilling->checks.items[index];
    Trial trial = {.round = &outcomes->calm, .tested = drilling->drillees.items[index].tested};
    record_round(drilling->replay, &outcomes->calm, trial.tested, check->report);
    if (!doubts_collect(drilling->replay, &trial, check, (StandIns){0}, err) && err->kind != ERROR_BUDGET) {
        return false;
    }
    for (size_t i = 0; i < check->report->scope.count; i++) {
        check->report->scope.items[i].next_step = NULL;
    }
    return true;
}

static void fail_unfinished(const Drilling *drilling, const Outcomes *outcomes, ModelReport *report)
{
    Arena *arena = drilling->replay->arena;
    Strings names = drilling->check->drills;
    Strings left = {names.items + outcomes->finished, names.count - outcomes->finished, 0};
    Error err = drilling->field->err;
    error_wrap(&err, "%s %s not drilled", strings_join(arena, left, ", "), left.count > 1 ? "were" : "was");
    err.hint[0] = '\0';
    error_hint(&err, "Raise the limit, or drill less: --only NAME picks drills, and --history 30d leaves out older "
                     "rows. --dry-run shows the cost.");
    model_report_fail(arena, report, &err);
}

static void record_drills(const Drilling *drilling, const Outcomes *outcomes, size_t index)
{
    Arena *arena = drilling->replay->arena;
    ModelReport *report = drilling->checks.items[index]->report;
    bool any = false;
    for (size_t i = 0; i < drilling->check->drills.count; i++) {
        const Drilled *drilled = outcome_of(drilling, outcomes, index, i);
        LIST_PUSH(arena, &report->drills, drilled->record);
        any = any || !drilled->record.not_drilled;
        if (drilled->shortfall || drilled->caution) {
            LIST_PUSH(arena, &report->findings, drills_finding(&drilling->drillees.items[index], drilled));
        }
    }
    report->verdict = VERDICT_DRILLED;
    if (outcomes->finished < drilling->check->drills.count) {
        fail_unfinished(drilling, outcomes, report);
    } else if (!any) {
        Error err;
        error_set(&err, ERROR_INPUT, "nothing could be drilled: %s", report->drills.items[0].not_drilled);
        error_hint(&err, "Give runs over days that have rows, with --from and --to.");
        record_problem(arena, &err, false, report);
    }
}

static void record_price(const Drilling *drilling, const Outcomes *outcomes, size_t index)
{
    Arena *arena = drilling->replay->arena;
    ModelReport *report = drilling->checks.items[index]->report;
    Price *price = ARENA_NEW(arena, Price);
    *price = budget_price(drilling->budget, &drilling->replay->quote, false);
    report->verdict = VERDICT_PLANNED;
    report->replay->price = report->replay->statements.count ? price : NULL;
    for (size_t i = 0; i < drilling->check->drills.count; i++) {
        const DrillRecord *drill = &outcome_of(drilling, outcomes, index, i)->record;
        if (drill->not_drilled) {
            strings_addf(arena, &report->notes, "%s would not be drilled: %s.", drill->name, drill->not_drilled);
        }
    }
    if (report->replay->price && price->max_statements && price->statements > price->max_statements) {
        strings_addf(arena, &report->notes, "Without --dry-run, the drills stop at %s.",
                     drilling->budget->statements.name);
    }
}

static bool record_model(const Drilling *drilling, Outcomes *outcomes, size_t index, Error *err)
{
    Arena *arena = drilling->replay->arena;
    const ModelCheck *check = drilling->checks.items[index];
    Error problem;
    bool broken = false;
    if (!outcomes->calm.played) {
        record_drills(drilling, outcomes, index);
    } else if (!round_has_built(&outcomes->calm, drilling->drillees.items[index].tested, &broken, &problem)) {
        record_problem(arena, &problem, broken, check->report);
    } else if (!record_scope(drilling, outcomes, index, err)) {
        return false;
    } else {
        (drilling->check->scratch.listing ? record_price : record_drills)(drilling, outcomes, index);
    }
    advice_settle_lookback(arena, check->report);
    gate_apply(arena, check->gate, check->report);
    return true;
}

bool drill_check(Replay *replay, const ReplayCheck *check, Budget *budget, Error *err)
{
    Schedules schedules = {0};
    Drilling drilling = drilling_open(replay, check, &schedules, budget);
    for (size_t i = 0; i < replay->graph.tested.count; i++) {
        const TestedModel *tested = &replay->graph.tested.items[i];
        if (tested->problem) {
            record_problem(replay->arena, tested->problem, tested->broken, check->models[i].report);
        } else {
            drilling_add(&drilling, tested, &check->models[i]);
        }
    }
    if (!drilling.drillees.count) {
        return true;
    }
    if (replay->request->timing.cutover != NO_INSTANT) {
        LIST_PUSH(replay->arena, &drilling.checks.items[0]->report->notes,
                  "--cutover was not used, since drills test the time after a migration.");
    }
    Outcomes outcomes = {.drilled = ARENA_ARRAY(replay->arena, Drilled, drilling.drillees.count * check->drills.count)};
    if (!schedules_choose(replay, &schedules, err)) {
        return false;
    }
    budget->planning = budget_sent(budget);
    if (!drilling_play(&drilling, play_drills, &outcomes, err)) {
        return false;
    }
    Schedule played = {.purpose = SCHEDULE_MAIN, .runs = drilling.field->runs};
    Schedules alone = {.each = {&played, 1, 0}, .period = schedules.period};
    outcomes.calm = (Round){&alone, &played, check, outcomes.calm.played, .budget = budget};
    for (size_t i = 0; i < drilling.drillees.count; i++) {
        if (!record_model(&drilling, &outcomes, i, err)) {
            return false;
        }
    }
    return true;
}

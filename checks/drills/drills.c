#include "checks/drills/drills.h"

#include "checks/drills/victims.h"

typedef struct {
    const char *name;
    const char *code;
    const char *title;
    Drilled (*run)(Drillee *drillee);
    bool runs_early; /* in the day, where nothing says when the job runs */
    bool misses_runs;
} Drill;

static const Drill DRILLS[] = {
    {"late", "drill.late", "late rows", drill_late, true, false},
    {"run_hour", "drill.run_hour", "time of the runs", drill_run_hour, false, false},
    {"outage", "drill.outage", "pause between runs", drill_outage, true, true},
    {"failed_batch", "drill.failed_batch", "failed run", drill_failed_batch, true, true},
    {"rerun", "drill.rerun", "repeated run", drill_rerun, true, false},
    {"resent", "drill.resent", "row sent again", drill_resent, false, false},
    {"deleted", "drill.deleted", "deleted rows", drill_deleted, false, false},
};

Strings drill_names(Arena *arena)
{
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(DRILLS); i++) {
        LIST_PUSH(arena, &names, DRILLS[i].name);
    }
    return names;
}

static const Drill *drill_named(const char *name)
{
    const Drill *drill = DRILLS;
    while (!text_equal(drill->name, name)) {
        drill++;
    }
    return drill;
}

/* A job that runs before each night's load may get no row at all, which leaves a trouble nothing to harm. */
static Drilled at_some_hour(Drillee *drillee, const Drill *drill)
{
    Field *field = drillee->field;
    Drilled early = drill->run(drillee);
    if (!early.record.not_drilled || !drill->runs_early || !field->schedules->any_hour || field->failed ||
        field->borrowed) {
        return early;
    }
    Instants runs = field->runs;
    size_t busy_run = field->busy_run;
    field->runs = field_latest_runs(field);
    field->busy_run += busy_run + 1 < field->runs.count; /* the first day now has two runs */
    Drilled late = drill->run(drillee);
    field->runs = runs;
    field->busy_run = busy_run;
    late.record.left_out = drill_text(drillee, "these runs are at the end of the %s; at its start, %s",
                                      period_name(field->schedules->period), early.record.not_drilled);
    return late.record.not_drilled ? early : late;
}

/* All that a drill concludes after a failure rests on empty answers. */
static Drilled run(Drillee *drillee, const Drill *drill, const Vertex *input)
{
    Field *field = drillee->field;
    const char *columns =
        field->keeps ? "version trouble last_run rows_harmed table" : "version trouble last_run rows_harmed";
    drillee->plays = (EvidenceTable){.key = "plays", .columns = strings_split(field->arena, columns, ' ')};
    Plan calm = field->calm;
    size_t busy_run = field->busy_run;
    if (drill->misses_runs) {
        field_end_days(field);
    }
    const char *obstacle = input ? victims_obstacle(drillee, input) : NULL;
    Drilled drilled = field->failed ? (Drilled){0}
                      : obstacle    ? not_drilled(drillee, "%s", obstacle)
                      : input       ? drill_late_input(drillee, input)
                                    : at_some_hour(drillee, drill);
    field->calm = calm;
    field->busy_run = busy_run;
    if (field->failed) {
        drilled = not_drilled(drillee, "%s", error_text(field->arena, &field->err));
        field->failed = !error_is_refusal(&field->err);
    }
    drilled.record.name = drill->name;
    drilled.record.title = drill->title;
    drilled.record.plays = drillee->plays;
    return drilled;
}

Drilled drills_run(Drillee *drillee, const char *name)
{
    return run(drillee, drill_named(name), NULL);
}

Drilled drills_run_late(Drillee *drillee, const Vertex *input)
{
    return run(drillee, drill_named("late"), input);
}

Finding drills_finding(const Drillee *drillee, const Drilled *drilled)
{
    return (Finding){.code = drill_named(drilled->record.name)->code,
                     .severity = SEVERITY_WARNING,
                     .side = SIDE_MICROBATCH,
                     .message = drilled->shortfall ? drilled->shortfall : drilled->caution,
                     .file = vertex_file(drillee->field->arena, drillee->tested->microbatch.vertex),
                     .fix = drilled->fix};
}

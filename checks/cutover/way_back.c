/* The old models take the tables over again. What that needs depends on where each old filter resumes. */
#include "checks/audit/assessment.h"
#include "checks/cutover/cutover.h"
#include "replay/strategy/strategy.h"

typedef struct {
    bool *by_maximum;    /* it never returns to what lies behind the table's max() */
    bool *by_other_time; /* that max() is not of the event time, so a backfill can move it past rows */
    RunbookSteps before_its_run;
} Resumption;

static void add_step(const Cutover *cutover, RunbookStep step)
{
    LIST_PUSH(cutover->arena, &cutover->out->way_back, step);
}

static bool only_appends(const Warehouse *warehouse, const ModelConfig *config)
{
    WriteMethod method = strategy_method(warehouse, config);
    return method == METHOD_APPEND ||
           ((method == METHOD_MERGE || method == METHOD_DELETE_KEYS) && !config->unique_key.count);
}

static void note_for(const Cutover *cutover, const OldTable *table, const char *why, Resumption *out)
{
    RunbookStep step = {.why = why};
    LIST_PUSH(cutover->arena, &step.models, table->name);
    LIST_PUSH(cutover->arena, &out->before_its_run, step);
}

/* What is known of an old model's filter. */
typedef struct {
    const Filter *filter; /* or NULL */
    bool by_maximum;
    bool by_other_time;
    bool appends_blindly;
} OldFilter;

static OldFilter read_filter(const Cutover *cutover, const Node *before)
{
    Arena *arena = cutover->arena;
    const VerifyRequest *verify = &cutover->request->verify;
    AuditRequest request = {cutover->request->before, before, verify->warehouse, .now = verify->now};
    Study study;
    Error unreadable;
    if (!study_model(arena, audit_read_request(arena, &request), &study, &unreadable)) {
        return (OldFilter){0};
    }
    BoundKind bound = study.filter ? study.filter->bound.kind : BOUND_NONE;
    return (OldFilter){study.filter, bound == BOUND_WATERMARK,
                       bound == BOUND_WATERMARK && !study_filters_event_time(&study, study.filter),
                       only_appends(verify->warehouse, &study.config) && bound != BOUND_WATERMARK &&
                           bound != BOUND_ANTI_JOIN};
}

bool old_model_appends_blindly(const Cutover *cutover, const Node *before)
{
    return read_filter(cutover, before).appends_blindly;
}

static void read_old_model(const Cutover *cutover, size_t index, Resumption *out)
{
    Arena *arena = cutover->arena;
    const OldTable *table = &cutover->tables.items[index];
    OldFilter old = read_filter(cutover, table->before);
    const Filter *filter = old.filter;
    out->by_maximum[index] = old.by_maximum;
    out->by_other_time[index] = old.by_other_time;
    if (old.appends_blindly) {
        note_for(cutover, table,
                 arena_printf(arena,
                              "The old %s appends without looking at its table, and microbatch has written up to the "
                              "present. Delete the rows that its next run will select%s%s, or they will be duplicated. "
                              "That run adds them again, except for any that the sources have lost.",
                              table->name, filter ? ", by " : "", filter ? filter->text : ""),
                 out);
        out->before_its_run.items[out->before_its_run.count - 1].rows_lost = UNCOUNTED;
    }
    if (table_needs_partitions(cutover, table) && json_object_get(table->before->config, "partition_by")) {
        note_for(cutover, table,
                 arena_printf(arena, "Copy %s into a table with its old partitions, and give the copy its name.",
                              table->name),
                 out);
    }
}

static void add_run(const Cutover *cutover, const bool *chosen, const char *why, const char *afterwards)
{
    RunCommands commands = cutover_ordinary_run(cutover, chosen, false);
    for (size_t i = 0; i < commands.count; i++) {
        RunbookStep step = commands.items[i].step;
        step.why = arena_printf(cutover->arena, "%s%s%s", i ? "Continue that run with this command." : why, step.why,
                                i + 1 == commands.count ? afterwards : "");
        step.rows_lost = step.rows_overwritten = UNCOUNTED;
        add_step(cutover, step);
    }
}

static void add_last_microbatch_steps(const Cutover *cutover, const Resumption *resumption)
{
    Arena *arena = cutover->arena;
    Strings by_maximum = cutover_names(cutover, resumption->by_maximum);
    Strings by_other_time = cutover_names(cutover, resumption->by_other_time);
    const char *reason =
        by_maximum.count
            ? arena_printf(arena, " The old filter of %s starts from the table's max(), and skips any hole.",
                           strings_join(arena, by_maximum, ", "))
            : "";
    for (size_t i = 0; i < cutover->out->verify.count; i++) {
        RunbookStep step = cutover->out->verify.items[i];
        step.why = i ? "Do the same for these models."
                     : arena_printf(arena,
                                    "Pause the job. While the models are still on microbatch, verify them and follow "
                                    "any repair plan, since the old ones cannot be backfilled.%s",
                                    reason);
        add_step(cutover, step);
    }
    if (by_other_time.count) {
        const char *why = arena_printf(arena,
                                       "One last ordinary run. The old filter of %s is not on the event time, so it "
                                       "would skip the rows that came between the last run and a backfill.",
                                       strings_join(arena, by_other_time, ", "));
        add_run(cutover, resumption->by_other_time, why, "");
    }
}

void cutover_add_way_back(Cutover *cutover)
{
    Arena *arena = cutover->arena;
    size_t count = cutover->tables.count;
    Strings all = cutover_names(cutover, NULL);
    Resumption resumption = {ARENA_ARRAY(arena, bool, count), .by_other_time = ARENA_ARRAY(arena, bool, count)};
    for (size_t i = 0; i < count; i++) {
        read_old_model(cutover, i, &resumption);
    }
    add_last_microbatch_steps(cutover, &resumption);
    add_step(cutover, (RunbookStep){.why = "Revert the whole diff, and deploy that. Keep the tables.", .models = all});
    for (size_t i = 0; i < resumption.before_its_run.count; i++) {
        add_step(cutover, resumption.before_its_run.items[i]);
    }
    add_run(cutover, NULL, "Run the old models on the tables as they are, with no --full-refresh.",
            " Then start the job again.");
}

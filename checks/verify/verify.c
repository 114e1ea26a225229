#include "checks/verify/verify.h"

#include "checks/column_settings.h"
#include "checks/verify/pending.h"
#include "checks/verify/record.h"
#include "checks/verify/repair.h"
#include "checks/verify/runs.h"

typedef struct {
    Patient *patient;
    ModelReport *report;
} Check;

static bool examine(void *context, Db *second, Error *err)
{
    const Check *check = context;
    Patient *patient = check->patient;
    const Subject *subject = patient->subject;
    Examination *examination = ARENA_NEW(subject->production->arena, Examination);
    examination->rebuild = (Rebuild){subject, &REAL_PARENTS, .window = subject_window(subject)};
    patient->examination = examination;
    *check->report = (ModelReport){.name = check->report->name, .file = check->report->file};
    return examination_run(examination, second, err) && pending_mark(examination, &patient->after_run, err) &&
           verify_record(examination, check->report, err);
}

static Complaint complaint_of(Arena *arena, const ModelReport *report)
{
    Complaint complaint = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        complaint.wants_columns |=
            finding->severity == SEVERITY_ERROR && !finding->accepted && text_equal(finding->code, "schema");
        for (size_t k = 0; k < finding->periods.count; k++) {
            bool accepted = finding->accepted || finding->periods.items[k].accepted;
            windows_add(arena, accepted ? &complaint.spared : &complaint.asked, finding->periods.items[k].window);
        }
    }
    return complaint;
}

static bool has_days(const Subject *subject, Error *err)
{
    Window window = subject_window(subject);
    if (window.start >= window.end) {
        Arena *arena = subject->production->arena;
        error_set(err, ERROR_INPUT, "it has no batch from %s to the present, so nothing was verified",
                  instant_brief(arena, window.start));
        return error_hint(err, "Check its `begin`, --from and --at.");
    }
    return true;
}

static bool verify_model(const Production *production, const Node *model, Patient *patient, ModelReport *report,
                         Error *err)
{
    Arena *arena = production->arena;
    Subject *subject = patient->subject = ARENA_NEW(arena, Subject);
    if (!subject_open(production, model, subject, err)) {
        return false;
    }
    if (subject->unverifiable) {
        verify_leave_unchecked(
            arena, report,
            arena_printf(arena, "It cannot be built again to compare with, since %s.", subject->unverifiable),
            "`batchproof volume` watches its number of rows.");
    } else if (!has_days(subject, err) || !subject_read(subject, true, examine, &(Check){patient, report}, err)) {
        return false;
    }
    gate_apply(arena, &subject->settings.gate, report);
    patient->complaint = complaint_of(arena, report);
    return true;
}

/* A model takes only the flags that fit it, so a slip in a column's name would pass unnoticed. */
static bool all_flags_fit(const Production *production, const Patient *patients, Error *err)
{
    Arena *arena = production->arena;
    const CompareOptions *given = &production->request->flags;
    Strings fitting = {0};
    for (size_t i = 0; i < production->reach.count; i++) {
        const Examination *examination = patients[i].examination;
        ComparePlan fitted;
        if (patients[i].is_broken) {
            return true;
        }
        if (!examination) {
            continue;
        }
        if (!column_settings_for_pair(arena, *given, patients[i].subject->columns, examination->rebuild.columns,
                                      &fitted, err)) {
            return false;
        }
        Strings own = column_settings_flags(arena, &fitted.options);
        for (size_t k = 0; k < own.count; k++) {
            LIST_PUSH(arena, &fitting, own.items[k]);
        }
    }
    Strings all = column_settings_flags(arena, given);
    for (size_t i = 0; i < all.count; i++) {
        if (!strings_contain(fitting, all.items[i])) {
            error_set(err, ERROR_INPUT, "%s: no model that was verified has such a column", all.items[i]);
            return error_hint(err, "Check its spelling, or leave the flag out.");
        }
    }
    return true;
}

static void note_inherited_faults(Arena *arena, const RepairPlan *plan, const Patient *patient, ModelReport *model)
{
    size_t step = 0;
    while (step < plan->steps.count && !strings_contain(plan->steps.items[step].models, model->name)) {
        step++;
    }
    if (step < plan->steps.count) {
        runs_forget_quiet_parents(model);
    }
    if (patient->endangered_rows) {
        LIST_PUSH(arena, &model->findings,
                  (Finding){.code = "behind",
                            .subject = "parent",
                            .severity = SEVERITY_WARNING,
                            .message = arena_printf(
                                arena,
                                "A parent is behind. When that catches up, the next run of this model leaves %s wrong.",
                                text_count(arena, patient->endangered_rows, "row")),
                            .fix.text = "Follow the repair plan."});
        gate_apply(arena, &patient->subject->settings.gate, model);
    } else if (model->verdict == VERDICT_IDENTICAL && step < plan->steps.count && !patient->catches_up) {
        strings_addf(arena, &model->notes,
                     "It matches its parents' tables, but those are wrong. Step %zu of the plan repairs it.", step + 1);
    }
}

bool verify_run(Arena *arena, const VerifyRequest *request, Nodes models, Report *report, Error *err)
{
    Production production;
    bool ok = production_open(arena, request, models, &production, err);
    Patient *patients = ARENA_ARRAY(arena, Patient, production.reach.count);
    for (size_t i = 0; ok && i < models.count; i++) {
        const Node *node = models.items[i];
        Patient *patient = &patients[production_place(&production, node)];
        ModelReport model = {.name = node_versioned_label(arena, node),
                             .file = project_path(arena, request->project, node->path)};
        if (request->progress) {
            request->progress((int64_t)i, (int64_t)models.count);
        }
        if (!verify_model(&production, node, patient, &model, err)) {
            model =
                (ModelReport){.name = model.name, .file = model.file}; /* a reading that was given up shows nothing */
            model_report_fail(arena, &model, err);
            patient->is_broken = true;
            ok = err->kind != ERROR_CANCELLED;
        }
        LIST_PUSH(arena, &report->models, model);
    }
    RepairPlan *plan = ARENA_NEW(arena, RepairPlan);
    ok = ok && all_flags_fit(&production, patients, err) && repair_plan(&production, patients, plan, err);
    report->repair = ok ? plan : NULL;
    for (size_t i = 0; ok && i < report->models.count; i++) {
        note_inherited_faults(arena, plan, &patients[production_place(&production, models.items[i])],
                              &report->models.items[i]);
    }
    return production_close(&production, ok, err);
}

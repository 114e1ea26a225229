#include "checks/replay/trial.h"

#include "checks/column_settings.h"
#include "checks/replay/column_order.h"
#include "checks/replay/real_table.h"
#include "checks/replay/unbatched.h"
#include "verdict/status.h"

/* The three tables, and how they are compared. */
typedef struct {
    Lab lab;
    Trial *trial;
    const ModelCheck *check;
    ComparePlan stray_plan;
    const Comparison *stray; /* the full refresh against microbatch, where both versions stray from it */
} Hearing;

static bool has_all(const ComparePlan *plan, Strings names)
{
    for (size_t i = 0; i < names.count; i++) {
        if (!columns_find(plan->legacy_columns, names.items[i]) ||
            !columns_find(plan->microbatch_columns, names.items[i])) {
            return false;
        }
    }
    return names.count > 0;
}

/* Leaves out the settings for columns that these tables lack. */
static bool drop_absent(const Replay *replay, const char *const *tables, size_t count, CompareOptions *options,
                        Error *err)
{
    Columns all = {0};
    for (size_t i = 0; i < count; i++) {
        Columns columns;
        if (!db_columns(replay->db, replay->arena, tables[i], &columns, err)) {
            return false;
        }
        for (size_t j = 0; j < columns.count; j++) {
            LIST_PUSH(replay->arena, &all, columns.items[j]);
        }
    }
    *options = column_settings_within(replay->arena, *options, all);
    return true;
}

/* Models that declare no event time have their days from their first column of times, if any. */
static void guess_event_time(Lab *lab, const ComparePlan *plan, ModelReport *model)
{
    for (size_t i = 0; !lab->event_time && i < plan->shared.count; i++) {
        if (kind_is_time(plan->shared.items[i].common.kind)) {
            lab->event_time = plan->shared.items[i].legacy.name;
            strings_addf(
                lab->arena, &model->notes,
                "Neither version has an event_time, so days are those of %s; --event-time names another column.",
                lab->event_time);
        }
    }
}

static bool compare_versions(Hearing *hearing, Error *err)
{
    Lab *lab = &hearing->lab;
    Replay *replay = lab->replay;
    ComparePlan *plan = &hearing->trial->plan;
    const char *legacy = lab_replay(lab, &lab->legacy).sql;
    const char *microbatch = lab_replay(lab, &lab->microbatch).sql;
    CompareOptions options = hearing->check->comparison;
    options.event_time = lab->event_time;
    options.timeless = !lab->event_time;
    if ((replay->request->shares_flags &&
         !drop_absent(replay, (const char *[]){legacy, microbatch}, 2, &options, err)) ||
        !compare_plan(replay->arena, replay->db, legacy, microbatch, &options, plan, err)) {
        return false;
    }
    guess_event_time(lab, plan, &hearing->trial->report);
    options.event_time = lab->event_time;
    options.timeless = !lab->event_time;
    /* A unique_key may be any SQL, and pairs rows only where it names columns. */
    const Strings keys[] = {lab->microbatch.config.unique_key, lab->legacy.config.unique_key};
    for (size_t i = 0; !options.key.count && i < COUNT_OF(keys); i++) {
        options.key = has_all(plan, keys[i]) ? keys[i] : options.key;
    }
    if (!compare_plan(replay->arena, replay->db, legacy, microbatch, &options, plan, err)) {
        return false;
    }
    plan->second = replay->second;
    return compare_run(replay->arena, replay->db, plan, &hearing->trial->report, err);
}

static bool plan_against_refresh(const Hearing *hearing, const char *table, ComparePlan *out, Error *err)
{
    const Replay *replay = hearing->lab.replay;
    const char *refresh = hearing->lab.full_refresh.sql;
    CompareOptions options = hearing->trial->plan.options;
    if (!options.tolerances.count) { /* nothing else here needs rows paired */
        options.key = (Strings){0};
    }
    if (!drop_absent(replay, (const char *[]){refresh, table}, 2, &options, err) ||
        !compare_plan(replay->arena, replay->db, refresh, table, &options, out, err)) {
        return false;
    }
    out->second = replay->second;
    return true;
}

static bool count_strays(const Hearing *hearing, ComparePlan plan, const Comparison **out, Error *err)
{
    ModelReport unreported = {0};
    plan.options.samples = 0;
    if (!compare_run(hearing->lab.replay->arena, hearing->lab.replay->db, &plan, &unreported, err)) {
        return false;
    }
    *out = unreported.comparison;
    return true;
}

static bool are_equal(const Comparison *comparison, const ComparePlan *plan)
{
    return !comparison->only_in_legacy && !comparison->only_in_microbatch && !comparison->schemas_differ &&
           !plan->options.tolerances.count;
}

/* Where two of the three tables are equal, the third comparison is known already. */
static bool compare_with_refresh(Hearing *hearing, Error *err)
{
    Comparison *comparison = hearing->trial->report.comparison;
    ComparePlan legacy_plan;
    const Comparison *legacy = NULL;
    if (!plan_against_refresh(hearing, hearing->trial->plan.legacy, &legacy_plan, err) ||
        !plan_against_refresh(hearing, hearing->trial->plan.microbatch, &hearing->stray_plan, err) ||
        !count_strays(hearing, legacy_plan, &legacy, err)) {
        return false;
    }
    if (are_equal(legacy, &legacy_plan)) {
        hearing->stray = comparison;
    } else if (are_equal(comparison, &hearing->trial->plan)) {
        hearing->stray = legacy;
    } else if (!count_strays(hearing, hearing->stray_plan, &hearing->stray, err)) {
        return false;
    }
    comparison->has_full_refresh = true;
    comparison->full_refresh_rows = legacy->legacy_rows;
    comparison->legacy_stray = (Stray){legacy->only_in_legacy, legacy->only_in_microbatch};
    comparison->microbatch_stray = (Stray){hearing->stray->only_in_legacy, hearing->stray->only_in_microbatch};
    return true;
}

/* A pass depends on these, so they come before the search for causes, which may spend the rest of the budget. */
static bool find_unbatched(Hearing *hearing, Findings *out, Error *err)
{
    Lab *lab = &hearing->lab;
    const Trial *trial = hearing->trial;
    unbatched_check_begin(lab, &hearing->stray_plan, out);
    if (!trial->round->check->diagnose && trial->report.verdict == VERDICT_IDENTICAL &&
        trial->report.comparison->microbatch_stray.missing) {
        unbatched_count_lacking(lab, &hearing->stray_plan, out);
    }
    *err = lab->failed ? lab->err : *err;
    return !lab->failed;
}

static bool diagnose(Hearing *hearing, Error *err)
{
    Lab *lab = &hearing->lab;
    Trial *trial = hearing->trial;
    const Round *round = trial->round;
    CauseSearch search = {.plan = &trial->plan,
                          .stray_plan = &hearing->stray_plan,
                          .key = hearing->check->comparison.key,
                          .experiment = round->check->diagnose,
                          .strays = &trial->round->strays,
                          .hour_is_free = round->schedules->any_hour && round->schedule->purpose != SCHEDULE_EARLY,
                          .early_matters = round->schedules->some_early};
    trial->full_refresh = lab->full_refresh = lab_full_refresh(lab, &lab->legacy);
    column_order_check(lab, &trial->report);
    if (lab->failed) {
        *err = lab->err;
        return false;
    }
    if (!compare_with_refresh(hearing, err) || !real_table_match(lab, &trial->plan, &search.real, &trial->real, err)) {
        return false;
    }
    Findings unbatched = {0};
    if (round->schedule->purpose == SCHEDULE_MAIN && !find_unbatched(hearing, &unbatched, err)) {
        return false;
    }
    search.stray = hearing->stray;
    const Gate *gate = hearing->check->gate;
    Outlook outlook = round->outlook;
    outlook.needs_the_rest |=
        trial->report.verdict == VERDICT_IDENTICAL || gate->accepted_codes.count || gate->max_diff || gate->baseline;
    budget_begin_diagnosis(round->budget, outlook);
    trial->cut_short = !causes_find(lab, &search, &trial->report, &trial->mends, err);
    budget_end_diagnosis(round->budget);
    for (size_t i = 0; i < unbatched.count; i++) {
        LIST_PUSH(lab->arena, &trial->report.findings, unbatched.items[i]);
        trial->report.verdict =
            unbatched.items[i].severity == SEVERITY_ERROR ? VERDICT_DIFFERENT : trial->report.verdict;
    }
    return !trial->cut_short || err->kind == ERROR_BUDGET;
}

static void note_outcome(Arena *arena, Trial *trial, Gate gate)
{
    ModelReport gated = trial->report;
    gated.findings = (Findings){0};
    gated.notes = (Strings){0};
    for (size_t i = 0; i < trial->report.findings.count; i++) {
        LIST_PUSH(arena, &gated.findings, trial->report.findings.items[i]);
    }
    gate.any_rows = trial->round->schedule->purpose != SCHEDULE_MAIN;
    gate_apply(arena, &gate, &gated);
    trial->fails = model_report_status(&gated, SEVERITY_ERROR) != STATUS_PASS;
    trial->gated = gated.findings;
    for (size_t i = 0; i < gated.findings.count; i++) {
        const Finding *finding = &gated.findings.items[i];
        Facts config = finding_fails(finding, SEVERITY_ERROR) ? finding->fix.config : (Facts){0};
        for (size_t k = 0; k < config.count; k++) {
            if (text_equal(config.items[k].key, "lookback") && config.items[k].value.integer > trial->lookback) {
                trial->lookback = config.items[k].value.integer;
            }
        }
    }
}

bool trial_run(Replay *replay, Round *round, const TestedModel *tested, const ModelCheck *check, Trial **out,
               Error *err)
{
    Trial *trial = *out = ARENA_NEW(replay->arena, Trial);
    *trial = (Trial){round, tested, .report = {.name = check->report->name, .verdict = VERDICT_PLANNED}};
    Hearing hearing = {.lab = lab_open(replay, tested, round->played), .trial = trial, .check = check};
    bool is_main = round->schedule->purpose == SCHEDULE_MAIN;
    if (scratch_is_listing(replay->scratch)) {
        trial->full_refresh = is_main ? lab_full_refresh(&hearing.lab, &hearing.lab.legacy) : (Built){0};
        *err = hearing.lab.err;
        return !hearing.lab.failed;
    }
    if (!compare_versions(&hearing, err)) {
        trial->report.comparison = NULL;
        return !is_main && err->kind == ERROR_INPUT; /* --where may leave no row of another stretch */
    }
    const Comparison *comparison = trial->report.comparison;
    trial->began_too_early = round->schedules->chosen && !comparison->legacy_rows &&
                             (is_main || comparison->microbatch_rows) && schedule_wait_for_rows(replay, tested);
    if (trial->began_too_early) {
        return true;
    }
    if ((is_main || trial->report.verdict != VERDICT_IDENTICAL) && !diagnose(&hearing, err)) {
        return false;
    }
    note_outcome(replay->arena, trial, *check->gate);
    return true;
}

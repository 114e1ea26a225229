#include "checks/verify/visit.h"

#include "checks/verify/cut_inputs.h"
#include "checks/verify/pending.h"

enum {
    MOST_WIDENINGS = 5 /* each doubles the times examined */
};

static bool needs_examining(const Visit *visit)
{
    const Examination *known = visit->patient->examination;
    return !known || known->plan.options.where || visit->complaint.changed.count || visit->is_reshaped;
}

/* It reaches back to the first row that is to change, which in an old-style model may be that of its week. */
static Window window_for(const Visit *visit)
{
    const Subject *subject = visit->patient->subject;
    Window window = subject_window(subject);
    const Windows lists[] = {visit->complaint.asked, visit->complaint.changed};
    const int64_t margins[] = {0, subject->config.microbatch || subject->period > PERIOD_DAY ? 0 : 6 * DAY};
    for (size_t i = 0; subject->time && i < COUNT_OF(lists); i++) {
        if (lists[i].count && lists[i].items[0].start > INT64_MIN &&
            lists[i].items[0].start - margins[i] < window.start) {
            window.start = period_shift(subject->period, lists[i].items[0].start - margins[i], 0);
        }
    }
    Instant begin = subject->config.microbatch ? period_shift(subject->period, subject->config.begin, 0) : INT64_MIN;
    window.start = window.start > begin ? window.start : begin;
    return window;
}

static bool starts_in_hole(const Examination *examination)
{
    const Subject *subject = examination->rebuild.subject;
    Instant start = examination->rebuild.window.start;
    const Lapse *first = examination->lapses.count ? &examination->lapses.items[0] : NULL;
    return subject->config.microbatch && start > subject->config.begin && first && !first->pending &&
           first->kind == LAPSE_MISSING && first->in_empty_period &&
           (first->window.start == start || !examination->survey.days.items[0].legacy);
}

/* A hole may have begun before the times that were verified. Its older batches join the complaint. */
static bool follow_hole(Visit *visit, const Examination **known, Db *second, Error *err)
{
    const Subject *subject = visit->patient->subject;
    Arena *arena = subject->production->arena;
    Complaint *complaint = &visit->complaint;
    for (int widenings = 0;; widenings++) {
        Window window = (*known)->rebuild.window;
        visit->has_older_hole =
            starts_in_hole(*known) && windows_overlap(complaint->asked, (*known)->lapses.items[0].window);
        if (!visit->has_older_hole || subject->production->request->from != NO_INSTANT || widenings == MOST_WIDENINGS) {
            return true;
        }
        Instant start = window.start - (window.end - window.start);
        start = period_shift(subject->period, start > subject->config.begin ? start : subject->config.begin, 0);
        Examination *wider = ARENA_NEW(arena, Examination);
        *wider =
            (Examination){.rebuild = {subject, visit->parents, .window = {start, window.end}}, .ignores_where = true};
        const char *none = NULL;
        if (!examination_run(wider, second, err) || !pending_mark(wider, &none, err)) {
            return error_is_refusal(err);
        }
        for (size_t i = 0; i < wider->lapses.count; i++) {
            const Lapse *lapse = &wider->lapses.items[i];
            if (lapse->kind == LAPSE_MISSING && lapse->window.end <= window.start) {
                windows_add(arena, &complaint->asked, lapse->window);
            }
        }
        *known = wider;
    }
}

static bool has_history(const Examination *examination)
{
    bool any = false;
    for (size_t i = 0; i < examination->lapses.count; i++) {
        any |= examination->lapses.items[i].is_history;
    }
    return any;
}

/* What goes only once a parent is repaired is no history: a total of duplicates, or a session that a hole had split. */
static bool discount_repairs(Visit *visit, const Examination *known, Db *second, Error *err)
{
    Examination today = {.rebuild = {known->rebuild.subject, &REAL_PARENTS, known->rebuild.window},
                         .ignores_where = true};
    if (!visit->complaint.changed.count || visit->is_reshaped || !has_history(known)) {
        return true;
    }
    if (!examination_run(&today, second, err)) {
        return false;
    }
    visit->complaint.holds_no_history = !has_history(&today);
    return true;
}

/* A change to a table that is not joined by time, such as a dimension, can reach rows of any day. */
static bool look_for_older_rows(Visit *visit, Window examined, Error *err)
{
    const Subject *subject = visit->patient->subject;
    Arena *arena = subject->production->arena;
    TimedInputs timed = visit->complaint.changed.count ? timed_inputs(subject) : (TimedInputs){0};
    bool reaches = false;
    for (size_t i = 0; subject->time && i < subject->vertex->reads.count; i++) {
        const Vertex *input = subject->vertex->reads.items[i].vertex;
        reaches |= visit->changed[input->index] && !timed_inputs_have(timed, input);
    }
    if (!reaches || visit->treatment.kind == TREATMENT_FULL_REFRESH) {
        return true;
    }
    Rows older;
    const char *from = subject_within(subject, subject->table, subject->columns, (Window){INT64_MIN, examined.start});
    bool ok = db_query_read_only(subject->production->request->db, arena,
                                 arena_printf(arena, "select 1 as one from %s as bp_older limit 1", from), &older, err);
    visit->has_older_rows = ok && older.count;
    return ok;
}

static bool treat(void *context, Db *second, Error *err)
{
    Visit *visit = context;
    const Patient *patient = visit->patient;
    const Examination *known = patient->examination;
    const char *after_run = patient->after_run;
    Examination fresh = {.rebuild = {patient->subject, visit->parents, .window = window_for(visit)},
                         .ignores_where = true};
    if (needs_examining(visit)) {
        known = &fresh;
        if (!examination_run(&fresh, second, err) || !pending_mark(&fresh, &after_run, err)) {
            return false;
        }
    }
    if (visit->is_reshaped) {
        visit->complaint.wants_columns = known->rebuild.run_fails || examination_lacks_column(known);
    }
    return follow_hole(visit, &known, second, err) && discount_repairs(visit, known, second, err) &&
           treatment_choose(known, after_run, &visit->complaint, second, &visit->treatment, err) &&
           look_for_older_rows(visit, known->rebuild.window, err);
}

bool visit_pay(const Production *production, const Node *model, Visit *visit, Error *err)
{
    Patient *patient = visit->patient;
    if (!patient->subject) {
        patient->subject = ARENA_NEW(production->arena, Subject);
        if (!subject_open(production, model, patient->subject, err)) {
            return false;
        }
    }
    if (patient->subject->unverifiable) {
        return error_set(err, ERROR_INPUT, "%s", patient->subject->unverifiable);
    }
    return subject_read(patient->subject, needs_examining(visit), treat, visit, err);
}

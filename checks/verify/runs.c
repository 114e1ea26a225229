#include "checks/verify/runs.h"

#define QUIET_PARENTS "no_new_rows"

enum {
    LEAST_PAUSE = 3, /* days since the newest row: two whole ones have none */
    LEAST_DAYS = 3,  /* with rows, to show how often they come */
};

bool runs_have_stopped(const Examination *examination)
{
    const Subject *subject = examination->rebuild.subject;
    DaysHeld held = examination_days_held(examination);
    int64_t pause = held.count ? floor_divide(subject->production->request->now, DAY) - held.last : 0;
    return subject->period <= PERIOD_DAY && held.count >= LEAST_DAYS && pause >= LEAST_PAUSE &&
           pause > 2 * held.longest_gap;
}

static void add_failure(const Examination *examination, RunFailure failure, ModelReport *model)
{
    const Subject *subject = examination->rebuild.subject;
    Arena *arena = subject->production->arena;
    const char *path = subject->production->request->results.path;
    Windows unnamed = {0};
    for (size_t i = 0; i < failure.batches.count; i++) {
        for (Instant at = failure.batches.items[i].start; at < failure.batches.items[i].end;
             at = period_shift(subject->period, at, 1)) {
            Window batch = {at, period_shift(subject->period, at, 1)};
            bool named = false;
            for (size_t k = 0; k < examination->lapses.count; k++) {
                const Lapse *lapse = &examination->lapses.items[k];
                named |= text_equal(lapse->cause, "failed_batch") && window_overlaps(batch, lapse->window);
            }
            windows_add(arena, &unnamed, named ? (Window){0} : batch);
        }
    }
    if (!failure.status || (failure.batches.count && !unnamed.count)) {
        return;
    }
    Finding finding = {.code = "failed_batch", .subject = "last_run", .severity = SEVERITY_WARNING};
    finding.message =
        unnamed.count
            ? arena_printf(arena,
                           "dbt's last run failed for %s, as %s says. This is not counted as an error: the next run "
                           "builds that again, or it is correct by now, or it is before the verified days.",
                           windows_text(arena, unnamed, subject->period), path)
            : arena_printf(arena, "dbt's last run did not build it: %s has the status %s.", path, failure.status);
    finding.fix.text = "Find the error in dbt's log, and fix it before the next run.";
    LIST_PUSH(arena, &model->findings, finding);
}

/* Rows that wait for a run which has failed, and not only today, are no longer simply pending. */
static void add_standstill(const Examination *examination, RunFailure failure, ModelReport *model)
{
    Arena *arena = examination->rebuild.subject->production->arena;
    Instant after = (examination_days_held(examination).last + 1) * DAY;
    int64_t waiting = 0;
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (lapse->window.start >= after && !lapse->pending) {
            return; /* its cause says it */
        }
        waiting += lapse->window.start >= after ? lapse->rows : 0;
    }
    bool fails = waiting && text_equal(failure.status, "error");
    Finding finding = {.code = "behind",
                       .subject = waiting ? NULL : QUIET_PARENTS,
                       .severity = fails ? SEVERITY_ERROR : SEVERITY_WARNING};
    const char *since = instant_date(arena, after - DAY);
    finding.message = waiting ? arena_printf(arena, "The table has no row after %s, and its parents have %s for it.",
                                             since, text_count(arena, waiting, "row"))
                              : arena_printf(arena, "The table has no row after %s, and its parents give none.", since);
    finding.fix.text =
        fails     ? "Its last run failed. Fix that, and the next one catches up."
        : waiting ? "See why the job has not run. Its next run catches up."
                  : "If rows are due, see whether the job and the loads still run, and verify again after that.";
    LIST_PUSH(arena, &model->findings, finding);
}

void runs_report(const Examination *examination, RunFailure failure, ModelReport *model)
{
    Arena *arena = examination->rebuild.subject->production->arena;
    add_failure(examination, failure, model);
    if (runs_have_stopped(examination)) {
        add_standstill(examination, failure, model);
    }
    if (examination->coming_copies) {
        LIST_PUSH(arena, &model->findings,
                  (Finding){.code = "deduplication",
                            .subject = "next_run",
                            .severity = SEVERITY_WARNING,
                            .message = arena_printf(arena, "The next run adds %s that the table has already.",
                                                    text_count(arena, examination->coming_copies, "row")),
                            .fix.text = "Give it a unique_key without NULLs, or a filter that selects no row twice."});
    }
}

void runs_forget_quiet_parents(ModelReport *model)
{
    size_t kept = 0;
    for (size_t i = 0; i < model->findings.count; i++) {
        if (!text_equal(model->findings.items[i].subject, QUIET_PARENTS)) {
            model->findings.items[kept++] = model->findings.items[i];
        }
    }
    model->findings.count = kept;
}

#include "checks/verify/record.h"

#include "base/secret.h"
#include "checks/compare/details.h"
#include "checks/diagnose/diagnose.h"
#include "checks/verify/pending.h"
#include "checks/verify/runs.h"

enum {
    MOST_EMPTY_DAYS = 4000 /* of a longer window, only the days with rows are listed */
};

/* Samples are the oldest rows of each side, so they need only the first days. NULL for all. */
static const DayNumbers *sampled_days(const Examination *examination)
{
    Examination first = *examination;
    int64_t rows[2] = {0};
    first.lapses = (Lapses){0};
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (!lapse->pending && rows[lapse->extra] < examination->plan.options.samples) {
            rows[lapse->extra] += lapse->rows;
            LIST_PUSH(examination->rebuild.subject->production->arena, &first.lapses, *lapse);
        }
    }
    return examination_days(&first, false);
}

static bool add_details(const Examination *examination, Comparison *out, Error *err)
{
    const Production *production = examination->rebuild.subject->production;
    Arena *arena = production->arena;
    const ComparePlan *plan = &examination->plan;
    for (size_t i = 0; i < plan->shared.count; i++) {
        const SharedColumn *column = &plan->shared.items[i];
        LIST_PUSH(arena, &out->columns,
                  (ColumnReport){column->legacy.name, column->legacy.type, column->microbatch.type, 0});
        LIST_PUSH(arena, &out->sample_columns, column->legacy.name);
    }
    for (size_t i = 0; i < plan->key.count; i++) {
        LIST_PUSH(arena, &out->key, plan->shared.items[plan->key.items[i]].legacy.name);
    }
    bool any_open = false;
    bool any_changed = false;
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        any_open |= !lapse->pending;
        any_changed |= !lapse->pending && lapse->kind == LAPSE_CHANGED;
    }
    if (!any_open) {
        return true;
    }
    ComparePlan shown = *plan; /* pairing by key costs a sort, which only changed rows need */
    shown.key.count = any_changed ? plan->key.count : 0;
    const char *difference = compare_rows_query(
        production->sql, plan, &(DifferenceRequest){examination_days(examination, false), .copies = true});
    LIST_PUSH(arena, &out->sql,
              (ShownSql){"The rows that differ; bp_surplus is negative for those that the table lacks",
                         secret_scrub(arena, sql_for_pasting(production->sql, difference))});
    if (!any_changed) {
        difference =
            compare_rows_query(production->sql, plan, &(DifferenceRequest){sampled_days(examination), .copies = true});
    }
    DayDifferences days = {0};
    return (!plan->options.samples && !shown.key.count) ||
           compare_details(arena, production->request->db, &shown, difference, &days, out, err);
}

static void find_causes(Examination *examination, const Comparison *details, ModelReport *model)
{
    const Subject *subject = examination->rebuild.subject;
    const Production *production = subject->production;
    const RunResults *results = &production->request->results;
    RunFailure failure =
        run_results_failure(production->arena, results, &production->sql.dialect->lexicon, subject->vertex->node);
    LapseSearch search = {.lapses = examination->lapses,
                          .plan = &examination->plan,
                          .period = subject->period,
                          .batched = subject->config.microbatch,
                          .lookback = subject->config.lookback,
                          .by_maximum = subject->by_maximum,
                          .has_totals = subject_has_amounts(subject),
                          .run_fails = examination->rebuild.run_fails,
                          .loaded_at = subject->loaded_at,
                          .failed = failure.batches,
                          .results = results->path};
    for (size_t i = 0; i < details->columns.count; i++) {
        if (details->columns.items[i].changed_rows) {
            LIST_PUSH(production->arena, &search.changed_columns, details->columns.items[i].name);
        }
    }
    causes_find_in_lapses(production->arena, production->request->db, &search, model);
    runs_report(examination, failure, model);
}

static void count_lapse(RowTally *tally, const Lapse *lapse)
{
    *(lapse->extra ? &tally->extra : &tally->missing) += lapse->rows;
    tally->changed += lapse->kind == LAPSE_CHANGED && !lapse->extra ? lapse->rows : 0;
}

/* A day that is pending only in part shows the rest. */
static VerifiedDay day_of(const Examination *examination, int64_t number, const DayCount *count)
{
    const Subject *subject = examination->rebuild.subject;
    Arena *arena = subject->production->arena;
    Window next = pending_window(subject);
    VerifiedDay day = {.day = instant_date(arena, number * DAY)};
    RowTally tallies[2] = {0};
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (lapse->window.start >= number * DAY && lapse->window.end <= (number + 1) * DAY) {
            count_lapse(&tallies[lapse->pending], lapse);
            if (lapse->cause && !strings_contain(day.causes, lapse->cause)) {
                LIST_PUSH(arena, &day.causes, lapse->cause);
            }
        }
    }
    day.pending = !day.causes.count &&
                  (tallies[1].missing || tallies[1].extra || (number * DAY >= next.start && number * DAY < next.end));
    day.tally = tallies[day.pending];
    day.tally.rows = count ? count->legacy : 0;
    day.tally.expected = count ? count->microbatch : 0;
    return day;
}

static void list_days(const Examination *examination, VerifyRecord *out)
{
    const Production *production = examination->rebuild.subject->production;
    int64_t today = floor_divide(production->request->now, DAY);
    int64_t next = floor_divide(out->window.start, DAY);
    next = today - next > MOST_EMPTY_DAYS ? today + 1 : next;
    for (size_t i = 0; i <= examination->survey.days.count; i++) {
        const DayCount *count = i < examination->survey.days.count ? &examination->survey.days.items[i] : NULL;
        int64_t number = today + 1;
        if (count && (!compare_day_number(count, &number) || !count->day)) {
            continue;
        }
        for (; next < number && next <= today; next++) {
            LIST_PUSH(production->arena, &out->days, day_of(examination, next, NULL));
        }
        if (count) {
            LIST_PUSH(production->arena, &out->days, day_of(examination, number, count));
            next = next > number ? next : number + 1;
        }
    }
}

static void add_up(const Examination *examination, VerifyRecord *out)
{
    for (size_t i = 0; i < examination->survey.days.count; i++) {
        out->total.rows += examination->survey.days.items[i].legacy;
        out->total.expected += examination->survey.days.items[i].microbatch;
    }
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (lapse->pending) {
            out->pending_rows += lapse->rows;
        } else {
            count_lapse(&out->total, lapse);
        }
    }
}

static void add_unmerged(const Examination *examination, ModelReport *model)
{
    Arena *arena = examination->rebuild.subject->production->arena;
    const char *names = strings_join(arena, examination->unmerged, ", ");
    model_report_scope(arena, model, "kept_column", "its merge does not update %s, so that is left out", names);
    LIST_PUSH(
        arena, &model->findings,
        (Finding){.code = "stale_update",
                  .subject = "unmerged",
                  .severity = SEVERITY_WARNING,
                  .message = arena_printf(
                      arena,
                      "A rebuild gives other values to %s, but only in columns that its merge does not update: %s.",
                      text_count(arena, examination->unmerged_rows, "row"), names),
                  .fix.text = "If they are meant to keep their first values, leave them out with --ignore-column."});
}

static void add_scope(const Examination *examination, ModelReport *model)
{
    const Rebuild *rebuild = &examination->rebuild;
    const Subject *subject = rebuild->subject;
    Arena *arena = subject->production->arena;
    ComparePlan asked = examination->plan;
    asked.options.ignored.count -= subject->stamps.count + examination->unsteady.count + examination->unmerged.count;
    compare_add_scope(arena, &asked, model);
    for (size_t i = asked.options.ignored.count;
         i < examination->plan.options.ignored.count - examination->unmerged.count; i++) {
        if (!strings_contain_folded(asked.options.ignored, asked.options.ignored.items[i])) {
            model_report_scope(arena, model, "volatile_column", "%s differs on every run, and is left out",
                               asked.options.ignored.items[i]);
        }
    }
    if (examination->unmerged.count) {
        add_unmerged(examination, model);
    }
    if (subject->time_is_guessed) {
        model_report_scope(arena, model, "event_time", "it declares no event_time, so its days are those of %s",
                           subject->time->name);
    }
    if (rebuild->may_stray) {
        model_report_scope(arena, model, "earlier_batches",
                           "its batches before %s were not built again, and may select rows of these days",
                           instant_brief(arena, rebuild->batches.start));
    }
    if (subject->carries_forward) {
        model_report_scope(arena, model, "own_table",
                           "each batch reads its own table, and was built on the earlier rows as they are there");
    }
    if (subject->unknown_hook) {
        model_report_scope(arena, model, "skipped_write",
                           "a post-hook changes its rows and was not run, so differences may come from that: %s",
                           subject->unknown_hook);
    }
    if (!subject->time) {
        LIST_PUSH(arena, &model->notes, "It has no event time, so the whole table was read. --event-time names one.");
    } else if (!rebuild->is_cut) {
        LIST_PUSH(arena, &model->notes,
                  "Only its result could be filtered to these days, so its inputs may have been read whole.");
    }
}

/* Days without a row show nothing of a table, unless they are all the days that it has. */
static bool shows_nothing(const Examination *examination)
{
    const Subject *subject = examination->rebuild.subject;
    bool is_whole =
        !subject->time || (subject->config.microbatch && examination->rebuild.window.start <= subject->config.begin);
    return !examination->survey.days.count && !is_whole;
}

void verify_leave_unchecked(Arena *arena, ModelReport *model, const char *message, const char *fix)
{
    model->verdict = VERDICT_NOT_CHECKED;
    LIST_PUSH(arena, &model->findings,
              (Finding){.code = "not_checked", .severity = SEVERITY_WARNING, .message = message, .fix.text = fix});
}

bool verify_record(Examination *examination, ModelReport *model, Error *err)
{
    const Subject *subject = examination->rebuild.subject;
    Arena *arena = subject->production->arena;
    VerifyRecord *record = ARENA_NEW(arena, VerifyRecord);
    *record = (VerifyRecord){.table = relation_label(arena, &subject->vertex->named),
                             .event_time = subject->time ? subject->time->name : NULL,
                             .window = examination->rebuild.window};
    if (!examination->survey.days.count && examination->plan.options.where) {
        error_set(err, ERROR_INPUT, "--where leaves no row in the table or its rebuild, so nothing was verified");
        return error_hint(err, "Widen the condition.");
    }
    if (shows_nothing(examination)) {
        verify_leave_unchecked(arena, model,
                               arena_printf(arena, "Neither the table nor a rebuild has a row from %s on.",
                                            instant_brief(arena, record->window.start)),
                               "If its rows are older, give an earlier --from.");
        return true;
    }
    if (!add_details(examination, &record->details, err)) {
        return false;
    }
    find_causes(examination, &record->details, model);
    add_up(examination, record);
    if (subject->time) {
        list_days(examination, record);
    }
    add_scope(examination, model);
    model->verified = record;
    model->verdict = VERDICT_IDENTICAL;
    for (size_t i = 0; i < model->findings.count; i++) {
        model->verdict = model->findings.items[i].severity == SEVERITY_ERROR ? VERDICT_DIFFERENT : model->verdict;
    }
    return true;
}

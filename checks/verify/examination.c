#include "checks/verify/examination.h"

#include "checks/column_settings.h"
#include "checks/verify/leniency.h"
#include "replay/strategy/strategy.h"

/* A sum of floats depends on the order of its rows by far less than this share. */
#define FLOAT_NOISE 1e-9

static const Subject *subject_of(const Examination *examination)
{
    return examination->rebuild.subject;
}

static Db *db_of(const Examination *examination)
{
    return subject_of(examination)->production->request->db;
}

static void leave_out(Arena *arena, CompareOptions *options, Strings columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(arena, &options->ignored, columns.items[i]);
    }
}

static CompareOptions options_of(const Examination *examination)
{
    const Subject *subject = subject_of(examination);
    Arena *arena = subject->production->arena;
    Columns either = columns_copy(arena, subject->columns);
    for (size_t i = 0; i < examination->rebuild.columns.count; i++) {
        LIST_PUSH(arena, &either, examination->rebuild.columns.items[i]);
    }
    CompareOptions options = column_settings_within(arena, subject->settings.comparison, either);
    options.timeless = !subject->time;
    options.event_time = subject->time ? subject->time->name : NULL;
    options.key = subject->key;
    options.where = examination->ignores_where ? NULL : options.where;
    options.titles[0] = "the table";
    options.titles[1] = "the model's query";
    leave_out(arena, &options, subject->stamps);
    leave_out(arena, &options, examination->unsteady);
    leave_out(arena, &options, examination->unmerged);
    for (size_t i = 0; i < examination->rounded.count; i++) {
        LIST_PUSH(arena, &options.tolerances,
                  (Tolerance){examination->rounded.items[i], FLOAT_NOISE, .relative = true});
    }
    return options;
}

static bool make_plan(Examination *examination, Error *err)
{
    const Subject *subject = subject_of(examination);
    const Rebuild *rebuild = &examination->rebuild;
    examination->plan =
        (ComparePlan){.options = options_of(examination),
                      .legacy = subject_within(subject, subject->table, subject->columns, rebuild->window),
                      .microbatch = subject_within(subject, rebuild->rows, rebuild->columns, rebuild->window),
                      .legacy_columns = subject->columns,
                      .microbatch_columns = rebuild->columns};
    return compare_plan_described(subject->production->arena, db_of(examination), &examination->plan, err);
}

static bool tally(const Examination *examination, const ComparePlan *plan, const DayNumbers *days, Lapses *out,
                  Error *err)
{
    const Subject *subject = subject_of(examination);
    const ModelConfig *config = &subject->config;
    bool merges = strategy_method(subject->production->request->warehouse, config) == METHOD_MERGE &&
                  strings_equal(subject->key, config->unique_key);
    TallyRequest request = {
        plan, compare_keeps_to_days(plan) ? days : NULL, subject->period, subject->loaded_at, merges, subject->totals};
    if (!tally_lapses(subject->production->arena, db_of(examination), &request, out, err)) {
        return false;
    }
    history_mark(subject, examination->horizon, *out);
    return true;
}

/* The tally sees each hour or day alone, and only those that differ. The survey has the others. */
static void place_among_days(Examination *examination)
{
    Period period = subject_of(examination)->period;
    for (size_t i = 0; i < examination->survey.days.count; i++) {
        const DayCount *day = &examination->survey.days.items[i];
        int64_t number = 0;
        bool dated = compare_day_number(day, &number) && day->day;
        for (size_t k = 0; dated && period > PERIOD_DAY && day->legacy && k < examination->lapses.count; k++) {
            Lapse *lapse = &examination->lapses.items[k];
            if (lapse->at_end && period_number(period, lapse->window.start) == period_number(period, number * DAY)) {
                lapse->in_empty_period = false;
                lapse->at_end = number * DAY <= lapse->window.start;
            }
        }
    }
}

bool examination_compare(Examination *examination, Db *second, Error *err)
{
    Arena *arena = subject_of(examination)->production->arena;
    examination->survey = (Comparison){0};
    examination->lapses = (Lapses){0};
    examination->horizon = NO_HORIZON;
    if (!make_plan(examination, err)) {
        return false;
    }
    ComparePlan shared = examination->plan;
    shared.second = second;
    if (!compare_survey(arena, db_of(examination), &shared, &examination->survey, &examination->doubtful, err) ||
        (examination->doubtful.count &&
         !tally(examination, &examination->plan, &examination->doubtful, &examination->lapses, err)) ||
        !history_horizon(&examination->rebuild, examination->lapses, &examination->horizon, err)) {
        return false;
    }
    history_mark(subject_of(examination), examination->horizon, examination->lapses);
    place_among_days(examination);
    return true;
}

int64_t examination_extra_rows(const Examination *examination)
{
    Lapses lapses = examination->lapses;
    int64_t rows = 0;
    for (size_t i = 0; i < lapses.count; i++) {
        rows += lapses.items[i].extra ? lapses.items[i].rows : 0;
    }
    return rows;
}

bool examination_take_if_fewer(Examination *examination, Examination *lenient, Error *err)
{
    if (!make_plan(lenient, err) || !tally(lenient, &lenient->plan, &lenient->doubtful, &lenient->lapses, err)) {
        return false;
    }
    if (examination_extra_rows(lenient) < examination_extra_rows(examination)) {
        *examination = *lenient;
        place_among_days(examination);
    }
    return true;
}

bool examination_run(Examination *examination, Db *second, Error *err)
{
    Rebuild *rebuild = &examination->rebuild;
    if (!rebuild_make(rebuild, err) || !examination_compare(examination, second, err)) {
        return false;
    }
    if (rebuild->may_stray && examination_extra_rows(examination)) {
        Examination deeper = {.rebuild = {rebuild->subject, rebuild->parents, rebuild->window, .from_begin = true,
                                          .past_begin = rebuild->past_begin},
                              .ignores_where = examination->ignores_where};
        bool ok = rebuild_make(&deeper.rebuild, err) && examination_compare(&deeper, second, err);
        *examination = ok ? deeper : *examination;
        if (!ok && !error_is_refusal(err)) {
            return false;
        }
    }
    return leniency_apply(examination, second, err);
}

DaysHeld examination_days_held(const Examination *examination)
{
    int64_t today = floor_divide(subject_of(examination)->production->request->now, DAY);
    DaysHeld held = {.last = INT64_MIN};
    for (size_t i = 0; i < examination->survey.days.count; i++) {
        const DayCount *day = &examination->survey.days.items[i];
        int64_t number = 0;
        if (day->legacy && compare_day_number(day, &number) && number <= today) {
            held.longest_gap =
                held.count && number - held.last > held.longest_gap ? number - held.last : held.longest_gap;
            held.last = number;
            held.count++;
        }
    }
    return held;
}

bool examination_lacks_column(const Examination *examination)
{
    const ComparePlan *plan = &examination->plan;
    Columns given = plan->microbatch_columns;
    bool lacks = false;
    for (size_t i = 0; i < given.count; i++) {
        lacks |= !compare_partner(&given.items[i], given, plan->legacy_columns) &&
                 !compare_ignores(plan, &given.items[i], given);
    }
    return lacks;
}

bool examination_of(const Examination *examination, const char *table, const DayNumbers *days, Lapses *out, Error *err)
{
    const Subject *subject = subject_of(examination);
    ComparePlan plan = examination->plan;
    plan.legacy = subject_within(subject, table, subject->columns, examination->rebuild.window);
    return tally(examination, &plan, days, out, err);
}

const DayNumbers *examination_days(const Examination *examination, bool with_pending)
{
    Arena *arena = subject_of(examination)->production->arena;
    DayNumbers *days = ARENA_NEW(arena, DayNumbers);
    for (size_t i = 0; i < examination->lapses.count; i++) {
        const Lapse *lapse = &examination->lapses.items[i];
        if (window_equal(lapse->window, ALL_TIME) || !compare_keeps_to_days(&examination->plan)) {
            return NULL;
        }
        int64_t day = floor_divide(lapse->window.start, DAY);
        if ((with_pending || !lapse->pending) && (!days->count || days->items[days->count - 1] != day)) {
            LIST_PUSH(arena, days, day);
        }
    }
    return days;
}

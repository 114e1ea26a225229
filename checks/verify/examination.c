#include "checks/verify/examination.h"

#include "adapters/hash.h"
#include "checks/column_settings.h"
#include "checks/compare/tolerance.h"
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
    TallyRequest request = {plan, compare_keeps_to_days(plan) ? days : NULL, subject->period, subject->loaded_at,
                            merges};
    return tally_lapses(subject->production->arena, db_of(examination), &request, out, err);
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

static bool compare(Examination *examination, Db *second, Error *err)
{
    Arena *arena = subject_of(examination)->production->arena;
    examination->survey = (Comparison){0};
    examination->lapses = (Lapses){0};
    if (!make_plan(examination, err)) {
        return false;
    }
    ComparePlan shared = examination->plan;
    shared.second = second;
    if (!compare_survey(arena, db_of(examination), &shared, &examination->survey, &examination->doubtful, err) ||
        (examination->doubtful.count &&
         !tally(examination, &examination->plan, &examination->doubtful, &examination->lapses, err))) {
        return false;
    }
    place_among_days(examination);
    return true;
}

static int64_t count_extra(Lapses lapses)
{
    int64_t rows = 0;
    for (size_t i = 0; i < lapses.count; i++) {
        rows += lapses.items[i].extra ? lapses.items[i].rows : 0;
    }
    return rows;
}

static bool most_rows_differ(const Examination *examination)
{
    int64_t held = 0;
    for (size_t i = 0; i < examination->survey.days.count; i++) {
        held += examination->survey.days.items[i].legacy;
    }
    return 2 * count_extra(examination->lapses) > held;
}

static const char *column_digests(const Examination *examination, const char *rows, int build)
{
    Sql sql = subject_of(examination)->production->sql;
    static const Column SUM = {.name = "digest", .type = "decimal(38,0)", .kind = KIND_DECIMAL};
    ComparePlan plan = examination->plan;
    plan.microbatch =
        subject_within(subject_of(examination), rows, plan.microbatch_columns, examination->rebuild.window);
    Text query = {.arena = sql.arena};
    text_addf(&query, "select %d as bp_build, count(*)", build);
    for (size_t i = 0; i < plan.shared.count; i++) {
        Expression value = compare_value(sql, &plan.shared.items[i], SIDE_MICROBATCH);
        const char *sum = arena_printf(sql.arena, "sum(%s)", sql_row_checksum(sql, (Expressions){&value, 1, 0}));
        text_addf(&query, ", %s", sql_to_text(sql, sum, &SUM));
    }
    text_addf(&query, " %s", compare_from(sql, &plan, SIDE_MICROBATCH, NULL));
    return text_string(&query);
}

/* For what the SQL does not show: two builds from the same rows, a microsecond apart, in one statement. */
static bool find_unsteady(Examination *examination, Error *err)
{
    const Subject *subject = subject_of(examination);
    Arena *arena = subject->production->arena;
    Plan later = plan_with(arena, *examination->rebuild.parents, (Edit){EDIT_CLOCK_LEAD, .number = 1});
    Rebuild again = {subject, &later, examination->rebuild.window, .from_begin = examination->rebuild.from_begin};
    Rows builds;
    if (!rebuild_make(&again, err) ||
        !db_query_read_only(db_of(examination), arena,
                            arena_printf(arena, "%s\nunion all %s",
                                         column_digests(examination, examination->rebuild.rows, 1),
                                         column_digests(examination, again.rows, 2)),
                            &builds, err)) {
        return false;
    }
    for (size_t i = 0; rows_integer(&builds, 0, 1) == rows_integer(&builds, 1, 1) && i < examination->plan.shared.count;
         i++) {
        const Column *column = &examination->plan.shared.items[i].legacy;
        if (column->kind != KIND_FLOAT && !text_equal(column->name, examination->plan.legacy_time.name) &&
            !text_equal(rows_text(&builds, 0, i + 2), rows_text(&builds, 1, i + 2))) {
            LIST_PUSH(arena, &examination->unsteady, column->name);
        }
    }
    return true;
}

static bool round_floats(Examination *examination, Error *err)
{
    Examination rounded = *examination;
    for (size_t i = 0; i < examination->plan.shared.count; i++) {
        const SharedColumn *column = &examination->plan.shared.items[i];
        if (column->common.kind == KIND_FLOAT && !tolerance_applies(column)) {
            LIST_PUSH(subject_of(examination)->production->arena, &rounded.rounded, column->legacy.name);
        }
    }
    if (!rounded.rounded.count || examination->plan.options.exact || !count_extra(examination->lapses)) {
        return true;
    }
    if (!make_plan(&rounded, err) || !tally(&rounded, &rounded.plan, &rounded.doubtful, &rounded.lapses, err)) {
        return false;
    }
    if (count_extra(rounded.lapses) < count_extra(examination->lapses)) {
        *examination = rounded;
        place_among_days(examination);
    }
    return true;
}

bool examination_run(Examination *examination, Db *second, Error *err)
{
    Rebuild *rebuild = &examination->rebuild;
    if (!rebuild_make(rebuild, err) || !compare(examination, second, err)) {
        return false;
    }
    if (rebuild->may_stray && count_extra(examination->lapses)) {
        Examination deeper = {.rebuild = {rebuild->subject, rebuild->parents, rebuild->window, .from_begin = true},
                              .ignores_where = examination->ignores_where};
        bool ok = rebuild_make(&deeper.rebuild, err) && compare(&deeper, second, err);
        *examination = ok ? deeper : *examination;
        if (!ok && !error_is_refusal(err)) {
            return false;
        }
    }
    if (most_rows_differ(examination) &&
        (!find_unsteady(examination, err) || (examination->unsteady.count && !compare(examination, second, err)))) {
        return false;
    }
    return round_floats(examination, err);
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

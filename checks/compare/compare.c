/* First a survey of each table: the count and digest of every day. Then the exact difference, on the days whose
 * surveys disagree. */
#include "base/secret.h"
#include "base/thread.h"
#include "checks/arguments.h"
#include "checks/compare/details.h"
#include "checks/compare/renames.h"
#include "checks/compare/tolerance.h"

#include <stdlib.h>

typedef struct {
    int64_t number;
    DayCount count;
    const char *digests[2]; /* legacy's and microbatch's, or NULL */
} SurveyedDay;
typedef LIST(SurveyedDay) Survey;

/* One side's survey, which may run on a thread of its own. */
typedef struct {
    Arena arena;
    Db *db;
    const char *query;
    Rows rows;
    bool ok;
    Error error;
} Scan;

static void *run_scan(void *argument)
{
    Scan *scan = argument;
    scan->ok = db_query_read_only(scan->db, &scan->arena, scan->query, &scan->rows, &scan->error);
    return NULL;
}

static int by_number(const void *a, const void *b)
{
    int64_t left = ((const SurveyedDay *)a)->number;
    int64_t right = ((const SurveyedDay *)b)->number;
    return (left > right) - (left < right);
}

static void read_scan(Arena *arena, const Rows *rows, Survey *survey, int64_t unreadable[2])
{
    for (size_t row = 0; row < rows->count; row++) {
        bool microbatch = rows_integer(rows, row, 0) < 0;
        SurveyedDay day = {.number = NULL_DAY, .count.day = arena_strdup(arena, rows_text(rows, row, 1))};
        if (day.count.day) {
            day.number = floor_divide(rows_integer(rows, row, 2), DAY_SECONDS);
        }
        *(microbatch ? &day.count.microbatch : &day.count.legacy) = rows_integer(rows, row, 3);
        unreadable[microbatch] += rows_integer(rows, row, 4);
        day.digests[microbatch] = arena_strdup(arena, rows_text(rows, row, 5));
        LIST_PUSH(arena, survey, day);
    }
}

/* Sorts the days, and makes one entry of the two that a day can have. */
static void merge_sides(Survey *survey)
{
    if (survey->count) {
        qsort(survey->items, survey->count, sizeof(SurveyedDay), by_number);
    }
    size_t kept = 0;
    for (size_t i = 0; i < survey->count; i++) {
        const SurveyedDay *day = &survey->items[i];
        if (!kept || survey->items[kept - 1].number != day->number) {
            survey->items[kept++] = *day;
            continue;
        }
        SurveyedDay *both = &survey->items[kept - 1];
        bool microbatch = day->count.microbatch > 0;
        both->count.legacy += day->count.legacy;
        both->count.microbatch += day->count.microbatch;
        both->digests[microbatch] = day->digests[microbatch];
    }
    survey->count = kept;
}

/* On one connection both sides are one statement, which every engine reads at one point in time. */
static bool take_survey(Arena *arena, Db *db, const ComparePlan *plan, Survey *survey, Error *err)
{
    Sql sql = db_sql(db, arena);
    Scan scans[2] = {{.db = db}, {.db = plan->second, .ok = true}};
    pthread_t thread;
    scans[1].query = plan->second ? compare_survey_query(sql, plan, SIDE_MICROBATCH) : NULL;
    bool apart = plan->second && thread_start(&thread, run_scan, &scans[1]) == 0;
    scans[0].query = compare_survey_query(sql, plan, apart ? SIDE_LEGACY : SIDE_BOTH);
    run_scan(&scans[0]);
    if (apart) {
        pthread_join(thread, NULL);
    }
    int64_t unreadable[2] = {0};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(scans); i++) {
        if (scans[i].ok) {
            read_scan(arena, &scans[i].rows, survey, unreadable);
        } else if (ok) {
            *err = scans[i].error;
            ok = false;
        }
        arena_release(&scans[i].arena);
    }
    if (ok && (unreadable[0] || unreadable[1])) {
        return argument_unreadable_times(arena, unreadable[!unreadable[0]], plan->legacy_time.name,
                                         compare_title(plan, unreadable[0] ? SIDE_LEGACY : SIDE_MICROBATCH), err);
    }
    merge_sides(survey);
    return ok;
}

static DayNumbers days_in_doubt(Arena *arena, const Survey *survey)
{
    DayNumbers days = {0};
    for (size_t i = 0; i < survey->count; i++) {
        const SurveyedDay *day = &survey->items[i];
        if (day->count.legacy != day->count.microbatch || !day->digests[0] ||
            !text_equal(day->digests[0], day->digests[1])) {
            LIST_PUSH(arena, &days, day->number);
        }
    }
    return days;
}

bool compare_survey(Arena *arena, Db *db, const ComparePlan *plan, Comparison *out, DayNumbers *doubtful, Error *err)
{
    Survey survey = {0};
    if (!take_survey(arena, db, plan, &survey, err)) {
        return false;
    }
    for (size_t i = 0; i < survey.count; i++) {
        LIST_PUSH(arena, &out->days, survey.items[i].count);
    }
    *doubtful = days_in_doubt(arena, &survey);
    return true;
}

bool compare_tables_changed(Error *err)
{
    error_set(err, ERROR_INPUT, "the tables gave other rows when they were read again");
    return error_hint(err, "Compare them while nothing writes to them, and keep the current time and random numbers "
                           "out of views and --where.");
}

/* The two passes must tell one story: the rows that are not only on one side are as many on both. */
static bool add_up(Arena *arena, const ComparePlan *plan, Survey *survey, DayDifferences differences, Comparison *out,
                   Error *err)
{
    for (size_t i = 0; i < differences.count; i++) {
        const DayDifference *found = &differences.items[i];
        SurveyedDay *day =
            bsearch(&(SurveyedDay){.number = found->day}, survey->items, survey->count, sizeof(SurveyedDay), by_number);
        if (!day) {
            return compare_tables_changed(err);
        }
        day->count.only_in_legacy = found->only_in_legacy;
        day->count.only_in_microbatch = found->only_in_microbatch;
    }
    for (size_t i = 0; i < survey->count; i++) {
        const DayCount *day = &survey->items[i].count;
        if (day->legacy - day->only_in_legacy != day->microbatch - day->only_in_microbatch &&
            compare_keeps_to_days(plan)) {
            return compare_tables_changed(err);
        }
        out->legacy_rows += day->legacy;
        out->microbatch_rows += day->microbatch;
        out->only_in_legacy += day->only_in_legacy;
        out->only_in_microbatch += day->only_in_microbatch;
        LIST_PUSH(arena, &out->days, *day);
    }
    return out->legacy_rows - out->only_in_legacy == out->microbatch_rows - out->only_in_microbatch ||
           compare_tables_changed(err);
}

static bool compare_rows(Arena *arena, Db *db, const ComparePlan *plan, Comparison *out, Error *err)
{
    Sql sql = db_sql(db, arena);
    Survey survey = {0};
    if (!take_survey(arena, db, plan, &survey, err)) {
        return false;
    }
    DayNumbers days = days_in_doubt(arena, &survey);
    DayDifferences differences = {0};
    LIST_PUSH(arena, &out->sql,
              (ShownSql){"Each day's rows, as batchproof read them", compare_survey_query(sql, plan, SIDE_BOTH)});
    if (days.count) {
        DifferenceRequest request = {.days = days.count < survey.count && compare_keeps_to_days(plan) ? &days : NULL,
                                     .copies = true};
        const char *difference = compare_rows_query(sql, plan, &request);
        LIST_PUSH(arena, &out->sql,
                  (ShownSql){"The rows that differ; bp_surplus is negative for the new table's", difference});
        if (!compare_details(arena, db, plan, difference, &differences, out, err)) {
            return false;
        }
    }
    return add_up(arena, plan, &survey, differences, out, err);
}

static void add_lone_columns(Arena *arena, const ComparePlan *plan, Side side, Comparison *out)
{
    Columns own = side == SIDE_LEGACY ? plan->legacy_columns : plan->microbatch_columns;
    for (size_t i = 0; i < own.count; i++) {
        const Column *column = &own.items[i];
        if (!renames_partner(plan, side, column) && !compare_ignores(plan, column, own)) {
            ColumnReport lone = {.name = column->name};
            *(side == SIDE_LEGACY ? &lone.legacy_type : &lone.microbatch_type) = column->type;
            LIST_PUSH(arena, &out->columns, lone);
            out->schemas_differ = true;
        }
    }
}

static void compare_columns(Arena *arena, const ComparePlan *plan, ModelReport *model, Comparison *out)
{
    for (size_t i = 0; i < plan->shared.count; i++) {
        const SharedColumn *column = &plan->shared.items[i];
        const char *name = column->legacy.name;
        LIST_PUSH(arena, &out->columns, (ColumnReport){name, column->legacy.type, column->microbatch.type, 0});
        LIST_PUSH(arena, &out->sample_columns, name);
        out->schemas_differ = out->schemas_differ || column->retyped;
        if (!text_equal(name, column->microbatch.name) && text_equal_folded(name, column->microbatch.name)) {
            strings_addf(arena, &model->notes, "The column %s is spelled %s in the new table.", name,
                         column->microbatch.name);
        }
    }
    add_lone_columns(arena, plan, SIDE_LEGACY, out);
    add_lone_columns(arena, plan, SIDE_MICROBATCH, out);
    for (size_t i = 0; i < plan->key.count; i++) {
        LIST_PUSH(arena, &out->key, plan->shared.items[plan->key.items[i]].legacy.name);
    }
}

void compare_add_scope(Arena *arena, const ComparePlan *plan, ModelReport *model)
{
    for (size_t i = 0; i < plan->options.ignored.count; i++) {
        model_report_scope(arena, model, "ignored_column", "%s is ignored", plan->options.ignored.items[i]);
    }
    for (size_t i = 0; i < plan->shared.count; i++) {
        const SharedColumn *column = &plan->shared.items[i];
        if (tolerance_applies(column)) {
            model_report_scope(arena, model, "tolerance", "%s may differ by up to %s", column->legacy.name,
                               tolerance_text(arena, column));
        }
    }
    for (size_t i = 0; i < plan->renames.count; i++) {
        model_report_scope(arena, model, "rename", "%s is compared with %s", plan->renames.items[i].legacy,
                           plan->renames.items[i].microbatch);
    }
    if (plan->options.where) {
        model_report_scope(arena, model, "where", "only rows where %s", plan->options.where);
    }
}

/* Else a pass would list days that differ, and not say why. */
static void note_moved_rows(Arena *arena, const ComparePlan *plan, const Comparison *found, ModelReport *model)
{
    size_t time = compare_shared_index(plan, plan->legacy_time.name);
    for (size_t i = 0; time < plan->shared.count && plan->shared.items[time].time_tolerance && i < found->days.count;
         i++) {
        const DayCount *day = &found->days.items[i];
        if (day->legacy - day->only_in_legacy != day->microbatch - day->only_in_microbatch) {
            strings_addf(arena, &model->notes,
                         "Some rows agree across midnight, within the tolerance of %s, so the days' counts differ.",
                         plan->legacy_time.name);
            return;
        }
    }
}

bool compare_run(Arena *arena, Db *db, const ComparePlan *plan, ModelReport *model, Error *err)
{
    Comparison *out = ARENA_NEW(arena, Comparison);
    out->event_time = plan->legacy_time.name;
    compare_add_scope(arena, plan, model);
    compare_columns(arena, plan, model, out);
    if (!plan->options.timeless) {
        LIST_PUSH(
            arena, &out->sql,
            (ShownSql){"Days whose counts differ, to check by hand", compare_counts_query(db_sql(db, arena), plan)});
    }
    if (!compare_rows(arena, db, plan, out, err)) {
        return error_wrap(err, "comparing the tables");
    }
    if (!out->days.count && plan->options.where) {
        error_set(err, ERROR_INPUT, "--where leaves no row in either table, so nothing was compared");
        return error_hint(err, "Widen the condition.");
    }
    if (!out->days.count) {
        strings_addf(arena, &model->notes, "Both tables are empty.");
    }
    for (size_t i = 0; i < out->sql.count; i++) {
        out->sql.items[i].sql = secret_scrub(arena, sql_for_pasting(db_sql(db, arena), out->sql.items[i].sql));
    }
    out->days.count = plan->options.timeless ? 0 : out->days.count;
    note_moved_rows(arena, plan, out, model);
    bool same = !out->schemas_differ && !out->only_in_legacy && !out->only_in_microbatch;
    model->comparison = out;
    model->verdict = same ? VERDICT_IDENTICAL : VERDICT_DIFFERENT;
    return true;
}

#include "checks/replay/real_table.h"

/* The real table has had further runs, at its own hours, so some rows always differ. */
#define LEAST_SHARE_ALIKE 0.8

static const Column *time_column(const Lab *lab, Columns columns)
{
    return lab->event_time ? columns_find(columns, lab->event_time) : NULL;
}

/* From the first run's period up to that of `until`, which was seen only in part. */
static const char *on_replayed_days(Lab *lab, const char *table, Columns columns, Instant until)
{
    const Column *time = time_column(lab, columns);
    if (!time) {
        return table;
    }
    const char *name = sql_name(lab->sql, time->name);
    return lab_text(
        lab, "(select * from %s as t where %s and %s)", table,
        sql_time_compare(lab->sql, name, time->kind, ">=", period_shift(lab->tested->period, lab->runs.items[0], 0)),
        sql_time_compare(lab->sql, name, time->kind, "<", period_shift(lab->tested->period, until, 0)));
}

/* The real job may have stopped before the replay's last run. */
static Instant last_reached(Lab *lab, const char *real, Columns columns)
{
    const Column *time = time_column(lab, columns);
    if (!time || !kind_is_time(time->kind)) {
        return lab->last_run;
    }
    const char *name = sql_name(lab->sql, time->name);
    Rows newest = lab_query(lab, lab_text(lab, "select %s from %s as t where %s",
                                          sql_epoch(lab->sql, lab_text(lab, "max(%s)", name), time->kind), real,
                                          sql_time_compare(lab->sql, name, time->kind, "<=", lab->last_run)));
    return newest.count && rows_text(&newest, 0, 0) && rows_integer(&newest, 0, 0) > -SQL_EPOCH_INFINITY
               ? rows_integer(&newest, 0, 0) * SECOND
               : lab->last_run;
}

static bool count_matches(Lab *lab, const ComparePlan *plan, RealMatch *match, Error *err)
{
    ModelReport compared = {0};
    if (!compare_run(lab->arena, lab->replay->db, plan, &compared, err)) {
        return false;
    }
    const Comparison *comparison = compared.comparison;
    match->replayed_rows = comparison->legacy_rows;
    match->real_rows = comparison->microbatch_rows;
    match->matching_rows = comparison->legacy_rows - comparison->only_in_legacy;
    int64_t larger = match->real_rows > match->replayed_rows ? match->real_rows : match->replayed_rows;
    match->far_apart = (double)match->matching_rows < LEAST_SHARE_ALIKE * (double)larger;
    return true;
}

static bool has_common_value(Lab *lab, const ComparePlan *plan, const SharedColumn *column)
{
    return lab_query(lab, lab_text(lab, "select 1 from %s as t where %s in (select %s from %s as r) limit 1",
                                   plan->legacy, compare_value(lab->sql, column, SIDE_LEGACY).sql,
                                   compare_value(lab->sql, column, SIDE_MICROBATCH).sql, plan->microbatch))
               .count > 0;
}

/* The time or the id of a run is never the same in a replay. */
static Strings stamp_columns(Lab *lab, const ComparePlan *plan)
{
    Strings stamps = {0};
    for (size_t i = 0; i < plan->shared.count; i++) {
        const SharedColumn *column = &plan->shared.items[i];
        if (!kind_is_number(column->common.kind) && !text_equal(column->legacy.name, plan->legacy_time.name) &&
            !has_common_value(lab, plan, column)) {
            LIST_PUSH(lab->arena, &stamps, column->legacy.name);
        }
    }
    return stamps.count < plan->shared.count ? stamps : (Strings){0};
}

static bool measure(Lab *lab, const ComparePlan *versions, const char *real, RealTable *table, RealMatch *match,
                    Error *err)
{
    Db *db = lab->replay->db;
    Columns columns;
    ComparePlan plan;
    CompareOptions options = versions->options;
    options.samples = 0;
    options.key = options.tolerances.count ? options.key : (Strings){0};
    options.ignored = (Strings){0};
    for (size_t i = 0; i < versions->options.ignored.count; i++) {
        if (columns_find(versions->legacy_columns, versions->options.ignored.items[i])) {
            LIST_PUSH(lab->arena, &options.ignored, versions->options.ignored.items[i]);
        }
    }
    if (!db_columns(db, lab->arena, real, &columns, err)) {
        return false;
    }
    for (Instant until = lab->last_run;;) {
        const char *replayed = on_replayed_days(lab, versions->legacy, versions->legacy_columns, until);
        if (!compare_plan(lab->arena, db, replayed, on_replayed_days(lab, real, columns, until), &options, &plan,
                          err) ||
            !count_matches(lab, &plan, match, err)) {
            return false;
        }
        Instant reached = match->far_apart && until == lab->last_run ? last_reached(lab, real, columns) : until;
        if (reached >= period_shift(lab->tested->period, until, 0)) {
            break;
        }
        until = reached;
    }
    match->left_out =
        match->far_apart && match->real_rows && match->replayed_rows ? stamp_columns(lab, &plan) : (Strings){0};
    bool same_shape = plan.shared.count + options.ignored.count == versions->legacy_columns.count;
    table->rows = same_shape && !match->left_out.count ? real : NULL;
    for (size_t i = 0; i < match->left_out.count; i++) {
        LIST_PUSH(lab->arena, &options.ignored, match->left_out.items[i]);
    }
    if (lab->failed) {
        *err = lab->err;
        lab_forgive(lab);
        return false;
    }
    return !match->left_out.count ||
           (compare_plan(lab->arena, db, plan.legacy, plan.microbatch, &options, &plan, err) &&
            count_matches(lab, &plan, match, err));
}

typedef struct {
    Lab *lab;
    const ComparePlan *versions;
    const char *real;
    RealTable *table;
    RealMatch *match;
} Measurement;

static bool measure_afresh(void *context, Db *second, Error *err)
{
    (void)second;
    const Measurement *wanted = context;
    wanted->lab->failed = false;
    return measure(wanted->lab, wanted->versions, wanted->real, wanted->table, wanted->match, err);
}

/* dbt may be replacing the real table just now. */
static bool measure_steadily(Measurement wanted, Error *err)
{
    SteadyRead read = {{&wanted.real, 1, 0}, false, measure_afresh, &wanted};
    return db_read_steadily(wanted.lab->replay->db, &read, err);
}

bool real_table_match(Lab *lab, const ComparePlan *versions, RealTable *out, const RealMatch **match, Error *err)
{
    const Vertex *old = lab->tested->legacy.vertex;
    RealMatch *measured = ARENA_NEW(lab->arena, RealMatch);
    RealTable table = {.name = relation_label(lab->arena, &old->named)};
    Relation found = {0};
    *out = (RealTable){0};
    *match = NULL;
    if (!db_find(lab->replay->db, lab->arena, &old->named, &found, err) ||
        (found.identifier.text &&
         !measure_steadily((Measurement){lab, versions, sql_relation(lab->sql, &found), &table, measured}, err))) {
        return error_is_refusal(err);
    }
    if (measured->real_rows || measured->replayed_rows) {
        measured->table = table.name;
        table.far_apart = measured->far_apart;
        *out = table;
        *match = measured;
    }
    return true;
}

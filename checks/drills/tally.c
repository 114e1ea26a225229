#include "checks/drills/tally.h"

#include "adapters/hash.h"
#include "checks/column_settings.h"

#include <math.h>

/* Sums of floats change in their last digits with the order of the rows, and a 4-byte float has seven. */
#define FLOAT_NOISE 1e-6

bool tally_open(Tally *tally, const Drillee *drillee, const char *calm, const char *troubled)
{
    Field *field = drillee->field;
    Replay *replay = field->replay;
    Columns columns = {0};
    ModelReport report = {0};
    *tally = (Tally){.field = field, .period = drillee->tested->period};
    if (field->failed || !field_check(field, db_columns(replay->db, field->arena, calm, &columns, &field->err))) {
        return false;
    }
    const char *event_time = drillee->tested->event_time;
    CompareOptions options = column_settings_within(field->arena, drillee->comparison, columns);
    options.key = (Strings){0};
    options.samples = 0;
    options.timeless = !event_time || !columns_find(columns, event_time);
    options.event_time = options.timeless ? NULL : event_time;
    if (!field_check(field,
                     compare_plan(field->arena, replay->db, calm, troubled, &options, &tally->plan, &field->err))) {
        return false;
    }
    tally->plan.second = replay->second;
    if (!field_check(field, compare_run(field->arena, replay->db, &tally->plan, &report, &field->err))) {
        return false;
    }
    tally->days = compare_known_days(field->arena, &tally->plan, report.comparison);
    tally->unsteady = ARENA_ARRAY(field->arena, bool, tally->plan.shared.count);
    return report.comparison->only_in_legacy || report.comparison->only_in_microbatch;
}

/* Any table with the calm one's columns. */
static const char *from_table(const Tally *tally, const char *table, const DayNumbers *days)
{
    ComparePlan plan = tally->plan;
    plan.legacy = table;
    return compare_from(tally->field->sql, &plan, SIDE_LEGACY, days);
}

/* A value in two parts: what must be equal, and a number that may be a little off. Either may be NULL. */
typedef struct {
    const char *exact;
    const char *loose;
} Parts;

static Parts parts_of(Sql sql, const SharedColumn *column, Side side)
{
    Expression value = compare_value(sql, column, side);
    ColumnKind kind = column->common.kind;
    const char *number = sql_to_float(sql, value.sql);
    const char *is_loose = NULL;
    bool has_margin = column->tolerance > 0 || column->relative_tolerance > 0;
    if (kind == KIND_UNTYPED) {
        is_loose = arena_printf(sql.arena, "typeof(%s) in ('real'%s) and abs(%s) < 1e290", value.sql,
                                has_margin ? ", 'integer'" : "", number);
    } else if (kind == KIND_FLOAT || has_margin) {
        is_loose = arena_printf(sql.arena, "abs(%s) < 1e290", number); /* NaN and the infinities stay exact */
    }
    if (!is_loose) {
        return (Parts){.exact = value.sql};
    }
    return (Parts){arena_printf(sql.arena, "case when %s then 0 else %s end", is_loose, value.sql),
                   arena_printf(sql.arena, "case when %s then %s else 0 end", is_loose, number)};
}

/* One row: the count, and for each column the sum of its checksums and that of its loose numbers. */
static Rows sum_up(const Tally *tally, const char *table, const DayNumbers *days)
{
    static const Column SUM = {.name = "digest", .type = "decimal(38,0)", .kind = KIND_DECIMAL};
    Sql sql = tally->field->sql;
    Text query = {.arena = sql.arena};
    text_add(&query, "select count(*) as bp_rows");
    for (size_t i = 0; i < tally->plan.shared.count; i++) {
        const SharedColumn *column = &tally->plan.shared.items[i];
        Parts parts = parts_of(sql, column, SIDE_LEGACY);
        Expression exact = {parts.exact, sql_comparable_column(sql, &column->common)};
        const char *digest = arena_printf(sql.arena, "sum(%s)", sql_row_checksum(sql, (Expressions){&exact, 1, 0}));
        text_addf(&query, ",\n  %s as bp_digest%zu, sum(%s) as bp_sum%zu", sql_to_text(sql, digest, &SUM), i,
                  parts.loose ? parts.loose : "0", i);
    }
    text_addf(&query, "\n%s", from_table(tally, table, days));
    return field_query(tally->field, text_string(&query));
}

static bool sums_differ(const Rows *a, const Rows *b, size_t column)
{
    double first = rows_real(a, 0, 2 + 2 * column);
    double second = rows_real(b, 0, 2 + 2 * column);
    return !text_equal(rows_text(a, 0, 1 + 2 * column), rows_text(b, 0, 1 + 2 * column)) ||
           fabs(first - second) > FLOAT_NOISE * fabs(first);
}

bool tally_leave_out_unsteady(Tally *tally, const char *reference, const char *again)
{
    const ComparePlan *plan = &tally->plan;
    const DayNumbers *days = tally->days;
    Rows first = sum_up(tally, reference, days);
    if (days && first.count && !rows_integer(&first, 0, 0)) { /* its window has moved past those days */
        days = NULL;
        first = sum_up(tally, reference, days);
    }
    Rows second = sum_up(tally, again, days);
    size_t time = plan->options.timeless ? plan->shared.count : compare_shared_index(plan, plan->legacy_time.name);
    if (!first.count || !second.count || rows_integer(&first, 0, 0) != rows_integer(&second, 0, 0) ||
        (time < plan->shared.count && sums_differ(&first, &second, time))) {
        return false;
    }
    for (size_t i = 0; i < plan->shared.count; i++) {
        tally->unsteady[i] = sums_differ(&first, &second, i);
    }
    return true;
}

/* `marks` are its bp_t, bp_c and bp_r: 1 for the troubled table, the calm one or the reference. */
static const char *marked_rows(const Tally *tally, Side side, const char *from, const char *marks)
{
    Sql sql = tally->field->sql;
    Text query = {.arena = sql.arena};
    text_addf(&query, "select %s, %s as bp_when", marks,
              tally->plan.options.timeless
                  ? sql_to_integer(sql, "null")
                  : sql_floor_divide(sql, compare_event(sql, &tally->plan, side), period_unit(tally->period) / SECOND));
    for (size_t i = 0; i < tally->plan.shared.count; i++) {
        Parts parts = tally->unsteady[i] ? (Parts){0} : parts_of(sql, &tally->plan.shared.items[i], side);
        if (parts.exact) {
            text_addf(&query, ", %s as c%zu", parts.exact, i);
        }
        if (parts.loose) {
            text_addf(&query, ", %s as bp_loose%zu", parts.loose, i);
        }
    }
    text_addf(&query, "\n  %s", from);
    return text_string(&query);
}

/* For a group of rows: whether some loose number of the troubled table is off from that of the table `other`. */
static const char *drifts_from(const Tally *tally, const char *other)
{
    Sql sql = tally->field->sql;
    Strings terms = {0};
    for (size_t i = 0; i < tally->plan.shared.count; i++) {
        const SharedColumn *column = &tally->plan.shared.items[i];
        if (!tally->unsteady[i] && parts_of(sql, column, SIDE_LEGACY).loose) {
            strings_addf(sql.arena, &terms,
                         "abs(sum((bp_t - %s) * bp_loose%zu)) > %g * sum(abs(%s * bp_loose%zu)) + %.15g * sum(bp_t)",
                         other, i, FLOAT_NOISE + column->relative_tolerance, other, i, column->tolerance * FLOAT_SLACK);
        }
    }
    return terms.count ? strings_join(sql.arena, terms, " or ") : "1 = 0";
}

/* For each distinct row, its copies in the three tables. */
static const char *copies_query(const Tally *tally, const char *reference)
{
    Sql sql = tally->field->sql;
    const ComparePlan *plan = &tally->plan;
    Strings steady = {0};
    LIST_PUSH(sql.arena, &steady, "bp_when");
    for (size_t i = 0; i < plan->shared.count; i++) {
        if (!tally->unsteady[i]) {
            strings_addf(sql.arena, &steady, "c%zu", i);
        }
    }
    return arena_printf(
        sql.arena,
        "select bp_when, sum(bp_t) as bp_troubled, sum(bp_c) as bp_calm, sum(bp_r) as bp_right,\n"
        "  case when (%s) and (%s) then 1 else 0 end as bp_drifts\n"
        "from (\n  %s\n  union all\n  %s\n  union all\n  %s\n) as bp_rows group by %s",
        drifts_from(tally, "bp_c"), drifts_from(tally, "bp_r"),
        marked_rows(tally, SIDE_MICROBATCH, compare_from(sql, plan, SIDE_MICROBATCH, tally->days),
                    "1 as bp_t, 0 as bp_c, 0 as bp_r"),
        marked_rows(tally, SIDE_LEGACY, from_table(tally, plan->legacy, tally->days),
                    "0 as bp_t, 1 as bp_c, 0 as bp_r"),
        marked_rows(tally, SIDE_LEGACY, from_table(tally, reference, tally->days), "0 as bp_t, 0 as bp_c, 1 as bp_r"),
        strings_join(sql.arena, steady, ", "));
}

static int64_t above(int64_t a, int64_t b)
{
    return a > b ? a - b : 0;
}

/* A row that the reference lacks as well may still be lost: the version may differ from its own query in every row.
 * It is let go only where a right row has come in its place. */
static int64_t count_harmed(const Rows *copies, size_t first, size_t end)
{
    int64_t lost = 0;
    int64_t added = 0;
    int64_t let_go = 0;
    int64_t mended = 0;
    int64_t drifted = 0;
    for (size_t i = first; i < end; i++) {
        int64_t troubled = rows_integer(copies, i, 0);
        int64_t calm = rows_integer(copies, i, 1);
        int64_t right = rows_integer(copies, i, 2);
        int64_t groups = rows_integer(copies, i, 3);
        lost += groups * above(calm < right ? calm : right, troubled);
        added += groups * above(troubled, calm > right ? calm : right);
        let_go += groups * (!troubled && !right);
        mended += groups * above(troubled < right ? troubled : right, calm);
        drifted += groups * (troubled == calm);
    }
    lost += above(let_go, mended);
    return (lost > added ? lost : added) + drifted; /* a changed row is one of each */
}

static int64_t batch_of(const Tally *tally, const Rows *copies, size_t row)
{
    return rows_text(copies, row, 4)
               ? period_number(tally->period, rows_integer(copies, row, 4) * period_unit(tally->period))
               : NO_BATCH;
}

Harm tally_harmed(const Tally *tally, const char *reference)
{
    Field *field = tally->field;
    Rows copies = field_query(
        field, arena_printf(field->arena,
                            "select bp_troubled, bp_calm, bp_right, count(*), bp_when from (%s) as bp_copies "
                            "where bp_troubled <> bp_calm or bp_drifts = 1 group by 1, 2, 3, 5 order by 5",
                            copies_query(tally, reference)));
    Harm harm = {.rows = count_harmed(&copies, 0, copies.count)};
    for (size_t first = 0, end = 0; first < copies.count; first = end) {
        int64_t batch = batch_of(tally, &copies, first);
        while (end < copies.count && batch_of(tally, &copies, end) == batch) {
            end++;
        }
        if (batch != NO_BATCH && count_harmed(&copies, first, end)) {
            LIST_PUSH(field->arena, &harm.batches, batch);
        }
    }
    return harm;
}

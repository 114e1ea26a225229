/* Most of a day's rows stand in both tables with a timestamp shifted by one offset. */
#include "checks/diagnose/signs/utc_boundary.h"

#include <stdlib.h>

enum {
    COLUMN_LIMIT = 4, /* that are tried */
    FEWEST_ROWS = 5   /* fewer may have been moved by whole hours for any reason */
};

typedef struct {
    DayNumbers days;
    LIST(int64_t) shifts; /* of each day: legacy's time less microbatch's, in seconds */
    int64_t sign;         /* 1 where legacy is the local one, else -1 */
    int64_t rows;
    int64_t times; /* distinct ones of each day, in all */
} Shifts;

static bool mostly_differs(const DayCount *day, int64_t rows)
{
    return rows && 2 * rows >= day->legacy;
}

/* NULL for a row without a twin. */
static const char *shift_of(const Inquiry *inquiry, ColumnsOfTimes times, const ColumnOfTimes *column)
{
    const char *twins = utc_twins(inquiry, times);
    const char *total = arena_printf(inquiry->arena, "sum(bp_surplus * %s) over (%s)", column->epoch, twins);
    return arena_printf(inquiry->arena,
                        "case when sum(bp_surplus) over (%s) = 0 then 2 * %s / sum(abs(bp_surplus)) over (%s) end",
                        twins, sql_to_float(inquiry->sql, total), twins);
}

static void measure_shifts(const Inquiry *inquiry, const ColumnOfTimes *column, const char *shift, Shifts *out)
{
    Sql sql = inquiry->sql;
    const char *query = arena_printf(
        sql.arena,
        "select %s, %s, sum(bp_surplus), count(distinct bp_time)\n"
        "from (select bp_event, bp_surplus, %s as bp_time, %s as bp_shift from bp_difference) as bp_shifts\n"
        "where bp_surplus > 0 and bp_event is not null and bp_shift <> 0 and abs(bp_shift) < %" PRId64
        " and bp_shift = %d * round(bp_shift / %d)\ngroup by 1, 2 order by 1, 3 desc",
        sql_floor_divide(sql, "bp_event", DAY_SECONDS), sql_to_integer(sql, "bp_shift"), column->epoch, shift,
        DAY_SECONDS, QUARTER_HOUR, QUARTER_HOUR);
    Rows rows = ledger_query(inquiry->ledger, query);
    size_t row = 0;
    for (size_t i = 0; i < inquiry->days.count; i++) {
        const KnownDay *day = &inquiry->days.items[i];
        while (row < rows.count && rows_integer(&rows, row, 0) < day->number) {
            row++;
        }
        if (row < rows.count && rows_integer(&rows, row, 0) == day->number &&
            mostly_differs(day->count, rows_integer(&rows, row, 2))) {
            LIST_PUSH(sql.arena, &out->days, day->number);
            LIST_PUSH(sql.arena, &out->shifts, rows_integer(&rows, row, 1));
            out->rows += rows_integer(&rows, row, 2);
            out->times += rows_integer(&rows, row, 3);
        }
    }
}

/* Midnights of two zones are apart by the offset, or by the rest of a day. */
static bool is_offset(int64_t shift, int64_t offset)
{
    return offset && (shift - offset) % DAY_SECONDS == 0;
}

static bool shifts_fit(const void *evidence, const char *zone, const DayOffsets *offsets)
{
    (void)zone;
    const Shifts *shifts = evidence;
    for (size_t i = 0; i < shifts->days.count; i++) {
        int64_t shift = shifts->sign * shifts->shifts.items[i];
        /* A local day reaches into the UTC days on both sides. */
        if (!is_offset(shift, offsets[i ? i - 1 : 0].start) && !is_offset(shift, offsets[i].start) &&
            !is_offset(shift, offsets[i].end) && !is_offset(shift, offsets[i + (i + 1 < shifts->days.count)].end)) {
            return false;
        }
    }
    return true;
}

/* The rows cannot tell which table is the local one, unless only one reading fits a zone. */
static bool name_zones(Arena *arena, Shifts *shifts, Finding *finding)
{
    Facts readings[2] = {0};
    bool fits[2];
    for (size_t i = 0; i < 2; i++) {
        shifts->sign = i ? -1 : 1;
        fits[i] = utc_fit_zones(arena, shifts->days, shifts_fit, shifts, &readings[i]);
    }
    finding->facts = readings[!fits[0]];
    finding->side = fits[0] && fits[1] ? SIDE_UNKNOWN : fits[0] ? SIDE_LEGACY : SIDE_MICROBATCH;
    if (fits[0] && fits[1]) {
        facts_add(arena, &finding->facts, "offset_if_microbatch_is_local", readings[1].items[0].value);
        facts_add(arena, &finding->facts, "zones_if_microbatch_is_local", readings[1].items[1].value);
    }
    return fits[0] || fits[1];
}

/* Whether the column is shifted by a zone's offset. */
static bool try_column(Diagnosis *diagnosis, ColumnsOfTimes times, const ColumnOfTimes *column)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    Arena *arena = inquiry->arena;
    const char *shift = shift_of(inquiry, times, column);
    Shifts shifts = {0};
    Finding draft = {0};
    measure_shifts(inquiry, column, shift, &shifts);
    /* One time for all of a day's rows is the stamp of a job, and two jobs run at other hours. */
    bool is_stamp =
        shifts.times == (int64_t)shifts.days.count && shifts.rows > shifts.times &&
        !text_equal(inquiry->plan->shared.items[column->index].legacy.name, inquiry->plan->legacy_time.name);
    if (!shifts.days.count || is_stamp ||
        (shifts.rows < FEWEST_ROWS && shifts.rows < inquiry->comparison->legacy_rows) ||
        !name_zones(arena, &shifts, &draft)) {
        return false;
    }
    Strings distinct = {0};
    for (size_t i = 0; i < shifts.shifts.count; i++) {
        int64_t seconds = shifts.shifts.items[i];
        const char *both = arena_printf(arena, "%" PRId64 ", %" PRId64, seconds,
                                        seconds > 0 ? seconds - DAY_SECONDS : seconds + DAY_SECONDS);
        if (!strings_contain(distinct, both)) {
            LIST_PUSH(arena, &distinct, both);
        }
    }
    int64_t first = shifts.shifts.items[0];
    draft.subject = inquiry->plan->shared.items[column->index].legacy.name;
    facts_add(arena, &draft.facts, "column", datum_text(draft.subject));
    draft.message = arena_printf(
        arena, "The same rows have their %s %s %s in the old table than in the new one%s.", draft.subject,
        duration_text(arena, llabs(first) * SECOND), first > 0 ? "later" : "earlier",
        draft.side == SIDE_UNKNOWN ? ", so one table has local times, which is assumed to be the old one"
                                   : arena_printf(arena, ", so the %s table has local times", side_word(draft.side)));
    utc_claim(diagnosis, draft,
              (Claim){arena_printf(arena, "%s in (%s)", shift, strings_join(arena, distinct, ", ")),
                      .detail = utc_hour_of_day(inquiry->sql, column->epoch)});
    return true;
}

void sign_shifted_times(Diagnosis *diagnosis)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    bool possible = false;
    for (size_t i = 0; i < inquiry->days.count; i++) {
        const DayCount *day = inquiry->days.items[i].count;
        possible = possible || mostly_differs(day, day->only_in_legacy);
    }
    ColumnsOfTimes times =
        possible && inquiry->comparison->only_in_microbatch ? utc_time_columns(inquiry) : (ColumnsOfTimes){0};
    for (size_t i = 0, tried = 0; i < times.count; i++) {
        if (times.items[i].has_clock && (try_column(diagnosis, times, &times.items[i]) || ++tried == COLUMN_LIMIT)) {
            return;
        }
    }
}

/* A column holds the local day of a timestamp. The rows that differ are those whose local and UTC days are not the
 * same: the other table has them under the other day, or has lost or repeated them. */
#include "checks/diagnose/signs/utc_boundary.h"

enum {
    PAIR_LIMIT = 8,   /* pairs of columns that are tried */
    ENOUGH_ROWS = 10, /* that cross midnight, to show a zone without reading the days that agree */
    FEWEST_LOST_ROWS = 3
};

/* The offsets that give every row of a UTC day its value: low <= offset < high. */
typedef struct {
    int64_t low;
    int64_t high;
} Bounds;

typedef struct {
    DayNumbers days;
    LIST(Bounds) bounds;
    int64_t crossing; /* rows whose day is not their UTC day */
} Cut;

typedef struct {
    const ColumnOfTimes *day;
    const ColumnOfTimes *clock;
} Pair;

static const char *side_epoch(const Inquiry *inquiry, const ColumnOfTimes *column, Side side)
{
    const SharedColumn *shared = &inquiry->plan->shared.items[column->index];
    const Column *own = side == SIDE_LEGACY ? &shared->legacy : &shared->microbatch;
    return sql_epoch(inquiry->sql, sql_name(inquiry->sql, own->name), own->kind);
}

static Cut measure_cut(const Inquiry *inquiry, Pair pair, Side side, const DayNumbers *days)
{
    Sql sql = inquiry->sql;
    const char *utc_day = sql_floor_divide(sql, "bp_clock", DAY_SECONDS);
    const char *query =
        arena_printf(sql.arena,
                     "select %s, max(bp_day - bp_clock), min(bp_day - bp_clock), count(case when %s <> %s then 1 end)\n"
                     "from (select %s as bp_day, %s as bp_clock %s) as bp_rows\n"
                     "where abs(bp_day) < %" PRId64 " and abs(bp_clock) < %" PRId64 " group by 1 order by 1",
                     utc_day, sql_floor_divide(sql, "bp_day", DAY_SECONDS), utc_day,
                     side_epoch(inquiry, pair.day, side), side_epoch(inquiry, pair.clock, side),
                     compare_from(sql, inquiry->plan, side, days), SQL_EPOCH_INFINITY, SQL_EPOCH_INFINITY);
    Rows rows = lab_query(inquiry->lab, query);
    Cut cut = {0};
    for (size_t row = 0; row < rows.count; row++) {
        LIST_PUSH(sql.arena, &cut.days, rows_integer(&rows, row, 0));
        LIST_PUSH(sql.arena, &cut.bounds,
                  (Bounds){rows_integer(&rows, row, 1), rows_integer(&rows, row, 2) + DAY_SECONDS});
        cut.crossing += rows_integer(&rows, row, 3);
    }
    return cut;
}

static bool cut_fits(const void *evidence, const char *zone, const DayOffsets *offsets)
{
    (void)zone;
    const Cut *cut = evidence;
    for (size_t i = 0; i < cut->days.count; i++) {
        int64_t least = offsets[i].start < offsets[i].end ? offsets[i].start : offsets[i].end;
        int64_t most = offsets[i].start + offsets[i].end - least;
        if (most < cut->bounds.items[i].low || least >= cut->bounds.items[i].high) {
            return false;
        }
    }
    return true;
}

/* How many rows cross midnight on the days that differ; 0 unless the side's days are local. */
static int64_t find_zone(const Inquiry *inquiry, Pair pair, Side side, Facts *facts)
{
    Cut cut = measure_cut(inquiry, pair, side, inquiry->differing);
    int64_t crossing = cut.crossing;
    if (crossing && crossing < ENOUGH_ROWS) {
        cut = measure_cut(inquiry, pair, side, NULL);
    }
    return cut.crossing && utc_fit_zones(inquiry->arena, cut.days, cut_fits, &cut, facts) ? crossing : 0;
}

static const char *condition(const Inquiry *inquiry, ColumnsOfTimes times, Pair pair, int64_t crossing)
{
    Sql sql = inquiry->sql;
    const char *crosses = arena_printf(sql.arena, "case when %s <> %s then 1 else 0 end",
                                       sql_floor_divide(sql, pair.day->epoch, DAY_SECONDS),
                                       sql_floor_divide(sql, pair.clock->epoch, DAY_SECONDS));
    const char *others = utc_twins(inquiry, times);
    const char *twins = arena_printf(
        sql.arena, "%s c%zu", *others ? arena_printf(sql.arena, "%s,", others) : "partition by", pair.clock->index);
    const char *moved =
        arena_printf(sql.arena, "sum(bp_surplus) over (%s) = 0 and min(c%zu) over (%s) <> max(c%zu) over (%s)", twins,
                     pair.day->index, twins, pair.day->index, twins);
    moved = arena_printf(sql.arena, "%s and max(%s) over (%s) = 1", moved, crosses, twins);
    if (!text_equal(inquiry->plan->shared.items[pair.day->index].legacy.name, inquiry->plan->legacy_time.name)) {
        return moved;
    }
    /* Lost or repeated: at least half of all that cross differ, and on their day little else does. */
    int64_t fewest = (crossing + 1) / 2 > FEWEST_LOST_ROWS ? (crossing + 1) / 2 : FEWEST_LOST_ROWS;
    return arena_printf(
        sql.arena,
        "(%s\n    or %s = 1 and sum(%s * abs(bp_surplus)) over () >= %" PRId64
        "\n    and 3 * sum(%s) over (partition by bp_event) >= 2 * count(*) over (partition by bp_event))",
        moved, crosses, crosses, fewest, crosses);
}

/* Whether the pair's days are local in either table. */
static bool try_pair(Diagnosis *diagnosis, ColumnsOfTimes times, Pair pair)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    Facts facts[2] = {0};
    int64_t crossing[2];
    for (size_t i = 0; i < COUNT_OF(crossing); i++) {
        crossing[i] = find_zone(inquiry, pair, i ? SIDE_MICROBATCH : SIDE_LEGACY, &facts[i]);
    }
    if (!crossing[0] && !crossing[1]) {
        return false;
    }
    Arena *arena = inquiry->arena;
    size_t local = !crossing[0];
    Finding draft = {.subject = inquiry->plan->shared.items[pair.day->index].legacy.name, .facts = facts[local]};
    const char *clock = inquiry->plan->shared.items[pair.clock->index].legacy.name;
    draft.side = crossing[0] && crossing[1] ? SIDE_BOTH : local ? SIDE_MICROBATCH : SIDE_LEGACY;
    facts_add(arena, &draft.facts, "day_column", datum_text(draft.subject));
    facts_add(arena, &draft.facts, "timestamp_column", datum_text(clock));
    draft.message =
        arena_printf(arena, "In %s, %s is the local day of %s, and rows differ where that is not its UTC day.",
                     draft.side == SIDE_BOTH ? "both tables" : side_table(draft.side), draft.subject, clock);
    Claim claim = {condition(inquiry, times, pair, crossing[local]),
                   .detail = utc_hour_of_day(inquiry->sql, pair.clock->epoch)};
    Finding *finding = utc_claim(diagnosis, draft, claim);
    const Taken *taken = &diagnosis->ledger.taken;
    if (finding && (!taken->legacy || !taken->microbatch)) { /* Lost or repeated, by batches that are cut in UTC. */
        finding->side = SIDE_MICROBATCH;
    }
    return true;
}

void sign_local_day_column(Diagnosis *diagnosis)
{
    ColumnsOfTimes times = utc_time_columns(diagnosis->inquiry);
    size_t tried = 0;
    for (size_t d = 0; d < times.count; d++) {
        for (size_t t = 0; t < times.count; t++) {
            if (d != t && times.items[d].may_be_day && times.items[t].has_clock &&
                (try_pair(diagnosis, times, (Pair){&times.items[d], &times.items[t]}) || ++tried == PAIR_LIMIT)) {
                return;
            }
        }
    }
}

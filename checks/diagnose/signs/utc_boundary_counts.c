/* Most rows differ and find no twin, but every day's count agrees once one table's days are cut in a zone. */
#include "base/zone.h"
#include "checks/diagnose/signs/utc_boundary.h"

#include <string.h>

enum {
    DAY_LIMIT = 1100, /* a longer span is not tried */
    QUARTERS = 96     /* in a day */
};

/* Both start a day before the tables do, and end a day after. */
typedef struct {
    DayNumbers days;
    int64_t *quarters; /* the rows of one side in each quarter of an hour */
    int64_t *wanted;   /* those of the other on each day */
    int64_t *recut;    /* room for one try */
} Counts;

static bool counts_fit(const void *evidence, const char *zone, const DayOffsets *offsets)
{
    const Counts *counts = evidence;
    memset(counts->recut, 0, counts->days.count * sizeof(int64_t));
    for (size_t day = 1; day + 1 < counts->days.count; day++) {
        Instant instants[QUARTERS];
        int64_t exact[QUARTERS];
        for (int64_t i = 0; i < QUARTERS; i++) {
            instants[i] = counts->days.items[day] * DAY + i * QUARTER_HOUR * SECOND;
            exact[i] = offsets[day].start * SECOND;
        }
        if (offsets[day].start != offsets[day].end) {
            zone_offsets(zone, instants, QUARTERS, exact);
        }
        for (size_t i = 0; i < QUARTERS; i++) {
            int64_t local = floor_divide(instants[i] + exact[i], DAY) - counts->days.items[0];
            counts->recut[local] += counts->quarters[day * QUARTERS + i];
        }
        if (counts->recut[day - 1] != counts->wanted[day - 1]) {
            return false;
        }
    }
    return memcmp(counts->recut, counts->wanted, counts->days.count * sizeof(int64_t)) == 0;
}

static void read_quarters(const Inquiry *inquiry, Side side, int64_t first, Counts *counts)
{
    Lab *lab = inquiry->lab;
    Rows rows = lab_query(lab, lab_text(lab,
                                        "select %s, count(*) from (select %s as bp_event %s) as bp_rows\n"
                                        "where bp_event >= %" PRId64 " and bp_event < %" PRId64 " group by 1",
                                        sql_floor_divide(lab->sql, "bp_event", QUARTER_HOUR),
                                        compare_event(lab->sql, inquiry->plan, side),
                                        compare_from(lab->sql, inquiry->plan, side, NULL), first * DAY_SECONDS,
                                        (first + (int64_t)counts->days.count) * DAY_SECONDS));
    for (size_t row = 0; row < rows.count; row++) {
        counts->quarters[rows_integer(&rows, row, 0) - first * QUARTERS] = rows_integer(&rows, row, 1);
    }
}

static bool try_side(Diagnosis *diagnosis, Side local)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    Arena *arena = inquiry->arena;
    Side universal = local == SIDE_LEGACY ? SIDE_MICROBATCH : SIDE_LEGACY;
    int64_t first = inquiry->days.items[0].number - 1;
    Counts counts = {0};
    for (int64_t day = first; day <= inquiry->days.items[inquiry->days.count - 1].number + 1; day++) {
        LIST_PUSH(arena, &counts.days, day);
    }
    counts.quarters = ARENA_ARRAY(arena, int64_t, counts.days.count * QUARTERS);
    counts.wanted = ARENA_ARRAY(arena, int64_t, counts.days.count);
    counts.recut = ARENA_ARRAY(arena, int64_t, counts.days.count);
    for (size_t i = 0; i < inquiry->days.count; i++) {
        const KnownDay *day = &inquiry->days.items[i];
        counts.wanted[day->number - first] = local == SIDE_LEGACY ? day->count->legacy : day->count->microbatch;
    }
    read_quarters(inquiry, universal, first, &counts);
    Finding draft = {.side = local,
                     .message =
                         arena_printf(arena, "Every day's count agrees once the %s table's days are cut in local time.",
                                      side_word(universal))};
    return utc_fit_zones(arena, counts.days, counts_fit, &counts, &draft.facts) &&
           utc_claim(diagnosis, draft, (Claim){.amount = "bp_event is not null"});
}

static bool worth_trying(const Inquiry *inquiry)
{
    int64_t balance = 0;
    int64_t rows = 0;
    int64_t differing = 0;
    bool uneven = false;
    for (size_t i = 0; i < inquiry->days.count; i++) {
        const DayCount *day = inquiry->days.items[i].count;
        balance += day->legacy - day->microbatch;
        rows += day->legacy;
        differing += day->only_in_legacy;
        uneven = uneven || day->legacy != day->microbatch;
    }
    return uneven && !balance && 2 * differing > rows && inquiry->days.count > 2 &&
           inquiry->days.items[inquiry->days.count - 1].number - inquiry->days.items[0].number <= DAY_LIMIT;
}

void sign_local_counts(Diagnosis *diagnosis)
{
    if (worth_trying(diagnosis->inquiry) && !try_side(diagnosis, SIDE_LEGACY)) {
        try_side(diagnosis, SIDE_MICROBATCH);
    }
}

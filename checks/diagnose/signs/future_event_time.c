/* Rows lie beyond the last batch, or such a row has frozen legacy's max() watermark. */
#include "checks/diagnose/signs/list.h"

enum {
    SHORTEST_GAP_DAYS = 7,
    STRAY_SHARE = 20 /* strays are at most one row in this many */
};

/* Where the future starts: after the present period. The tables may be old, so it also starts at a few strays that
 * follow a gap twice as long as any before it. */
static Instant find_horizon(const Inquiry *inquiry)
{
    Instant horizon = period_shift(inquiry->options.period, inquiry->options.now, 1);
    int64_t total = inquiry->comparison->legacy_rows + inquiry->comparison->microbatch_rows;
    int64_t left = 0;
    for (size_t i = 0; i < inquiry->days.count; i++) {
        left += inquiry->days.items[i].count->legacy + inquiry->days.items[i].count->microbatch;
    }
    int64_t longest = 0;
    for (size_t i = 1; i < inquiry->days.count && inquiry->days.items[i].number * DAY < horizon; i++) {
        const KnownDay *before = &inquiry->days.items[i - 1];
        Instant start = inquiry->days.items[i].number * DAY;
        int64_t gap = inquiry->days.items[i].number - before->number;
        left -= before->count->legacy + before->count->microbatch;
        if (gap > SHORTEST_GAP_DAYS && gap > 2 * longest && left * STRAY_SHARE <= total &&
            start >= period_shift(inquiry->options.period, before->number * DAY, 2)) {
            return start;
        }
        longest = gap > longest ? gap : longest;
    }
    return horizon;
}

/* Each side's rows on the days from the horizon on. */
static Tally rows_beyond(const Inquiry *inquiry, Instant horizon)
{
    Tally beyond = {0};
    for (size_t i = 0; i < inquiry->comparison->days.count; i++) {
        const DayCount *day = &inquiry->comparison->days.items[i];
        int64_t number = 0;
        /* A day without a number is infinite, before the year 1 or after 9999. */
        bool reached = compare_day_number(day, &number)
                           ? number * DAY >= horizon
                           : day->day && day->day[0] != '-' && !text_ends_with(day->day, "BC");
        beyond.legacy += reached ? day->legacy : 0;
        beyond.microbatch += reached ? day->microbatch : 0;
    }
    return beyond;
}

/* Legacy's last day before the horizon, if microbatch goes on after it; else NULL. */
static const KnownDay *last_before_freeze(const Inquiry *inquiry, Instant horizon)
{
    const KnownDay *last = NULL;
    bool goes_on = false;
    for (size_t i = 0; i < inquiry->days.count && inquiry->days.items[i].number * DAY < horizon; i++) {
        goes_on = !inquiry->days.items[i].count->legacy;
        last = goes_on ? last : &inquiry->days.items[i];
    }
    return goes_on ? last : NULL;
}

static void describe(const Inquiry *inquiry, const Taken *taken, Finding *finding)
{
    Arena *arena = inquiry->arena;
    const char *column = inquiry->comparison->event_time;
    finding->side = taken_lacking_side(taken);
    if (finding->facts.count && taken->microbatch) {
        finding->side = SIDE_LEGACY;
        finding->message =
            arena_printf(arena,
                         "The old table holds a row whose %s lies in the future, and lacks %s from %s on. That happens "
                         "when such a row becomes the max() that the filter starts from.",
                         column, text_count(arena, taken->microbatch, "row"), finding->facts.items[0].value.text);
        finding->fix.text = "The new table does not have this fault. Correct the future row at its source.";
    } else {
        finding->message =
            arena_printf(arena, "Only the %s table has %s whose %s lies beyond the last batch, from %s on.",
                         taken->legacy ? "old" : "new", text_count(arena, finding->rows, "row"), column,
                         day_label(arena, taken->tallies.items[0].detail).text);
        finding->fix.text = "Microbatch reads a row only once its time has come. Correct wrong times at the source; if "
                            "the times are right, choose an event_time that is never in the future.";
    }
    taken_table(arena, taken, "day", day_label, finding);
}

void sign_future_event_time(Diagnosis *diagnosis)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    Arena *arena = inquiry->arena;
    Instant horizon = find_horizon(inquiry);
    Tally beyond = rows_beyond(inquiry, horizon);
    const KnownDay *frozen = beyond.legacy ? last_before_freeze(inquiry, horizon) : NULL;
    Finding draft = {.code = "future_event_time"};
    Strings terms = {0};
    bool reached = beyond.legacy || beyond.microbatch ||
                   (inquiry->days.count && (inquiry->days.items[inquiry->days.count - 1].number + 1) * DAY > horizon);
    if (reached && (!beyond.legacy || !beyond.microbatch)) {
        strings_addf(arena, &terms, "bp_event >= %" PRId64, horizon / SECOND);
    }
    if (frozen) {
        strings_addf(arena, &terms, "bp_surplus < 0 and bp_event >= %" PRId64, frozen->number * DAY_SECONDS);
        facts_add(arena, &draft.facts, "legacy_stops_on", datum_text(frozen->count->day));
    }
    if (inquiry->options.loaded_at && inquiry->held.count) { /* A day covers the offset of any zone. */
        strings_addf(arena, &terms, "bp_period > %" PRId64 " and bp_event > bp_loaded + %" PRId64,
                     inquiry->held.items[inquiry->held.count - 1], DAY_SECONDS);
    }
    if (!terms.count) {
        return;
    }
    Claim claim = {arena_printf(arena, "bp_updated = 0 and (%s)", strings_join(arena, terms, " or ")),
                   .detail = sql_floor_divide(inquiry->sql, "bp_event", DAY_SECONDS)};
    Finding *finding = inquiry_claim(diagnosis, draft, claim);
    if (finding) {
        describe(inquiry, &diagnosis->ledger.taken, finding);
    }
}

/* Whole batches are absent from microbatch, and the one before them stops where the last run left it. */
#include "checks/diagnose/signs/list.h"
#include "dbt/batch.h"

enum {
    COMMAND_LIMIT = 20
};

/* The periods of days with missing rows in which microbatch has nothing. */
static Strings empty_periods(const Inquiry *inquiry)
{
    Period period = inquiry->options.period;
    Strings numbers = {0};
    size_t next_held = 0;
    int64_t number = INT64_MIN;
    for (size_t i = 0; i < inquiry->days.count; i++) {
        const KnownDay *day = &inquiry->days.items[i];
        int64_t first = period_number(period, day->number * DAY);
        int64_t last = period_number(period, (day->number + 1) * DAY - 1);
        for (number = number > first ? number : first; day->count->only_in_legacy && number <= last; number++) {
            while (next_held < inquiry->held.count && inquiry->held.items[next_held] < number) {
                next_held++;
            }
            if (next_held == inquiry->held.count || inquiry->held.items[next_held] != number) {
                strings_addf(inquiry->arena, &numbers, "%" PRId64, number);
            }
        }
    }
    return numbers;
}

/* Joins microbatch's newest event time to each period that a hole follows. */
static const char *ends_before(const Inquiry *inquiry, const char *in_hole)
{
    return arena_printf(
        inquiry->arena,
        "left join (\n  select bp_before, max(bp_time) as bp_newest from (select %s as bp_time %s) as bp_rows\n"
        "  join (select distinct bp_period - 1 as bp_before from bp_difference where %s) as bp_holes\n"
        "  on bp_before = %s group by bp_before\n) as bp_ends on bp_before = bp_period",
        compare_event(inquiry->sql, inquiry->plan, SIDE_MICROBATCH),
        compare_from(inquiry->sql, inquiry->plan, SIDE_MICROBATCH, inquiry_period_days(inquiry)), in_hole,
        inquiry_period(inquiry, "bp_time"));
}

static void describe(const Inquiry *inquiry, const Taken *taken, Finding *finding)
{
    Arena *arena = inquiry->arena;
    Period period = inquiry->options.period;
    EvidenceTable holes = {.key = "holes", .title = "Holes", .columns = strings_split(arena, "start,end,rows", ',')};
    int64_t count = 0;
    const char *oldest = "";
    for (size_t first = 0, end = 0; first < taken->tallies.count; first = end, count++) {
        const Tally *tallies = taken->tallies.items;
        int64_t rows = 0;
        do {
            rows += tallies[end++].legacy;
        } while (end < taken->tallies.count && tallies[end].detail == tallies[end - 1].detail + 1);
        Window hole = {period_start(period, tallies[first].detail), period_start(period, tallies[end - 1].detail + 1)};
        LIST_PUSH(arena, &holes.cells, datum_text(instant_brief(arena, hole.start)));
        LIST_PUSH(arena, &holes.cells, datum_text(instant_brief(arena, hole.end)));
        LIST_PUSH(arena, &holes.cells, datum_integer(rows));
        if (!count) {
            oldest = arena_printf(arena, "from %s until %s", instant_brief(arena, hole.start),
                                  instant_brief(arena, hole.end));
        }
        if (count < COMMAND_LIMIT) {
            LIST_PUSH(arena, &finding->fix.commands, batch_backfill_command(arena, inquiry->options.model, hole));
        }
    }
    LIST_PUSH(arena, &finding->tables, holes);
    finding->side = SIDE_MICROBATCH;
    finding->message = arena_printf(arena, "Whole %ss are absent from the new table: it lacks %s in %s, %s%s.",
                                    period_name(period), text_count(arena, finding->rows, "row"),
                                    text_count(arena, count, "hole"), count > 1 ? "the first " : "", oldest);
    finding->fix.text = arena_printf(
        arena, "An ordinary run does not fill a hole that is older than the lookback. Backfill %s. " BACKFILL_CAUTION,
        count > COMMAND_LIMIT ? "each; these commands fill the oldest" : "each");
}

void sign_missed_runs(Diagnosis *diagnosis)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    Arena *arena = inquiry->arena;
    Strings empty = empty_periods(inquiry);
    if (!empty.count) {
        return;
    }
    const char *lost = "bp_surplus > 0 and bp_updated = 0";
    const char *in_hole = arena_printf(arena, "%s and bp_period in (%s)", lost, strings_join(arena, empty, ", "));
    Claim claim = {0};
    claim.join = ends_before(inquiry, in_hole);
    claim.amount = arena_printf(arena, "(%s or %s and bp_event > bp_newest)", in_hole, lost);
    claim.detail = "bp_period";
    if (inquiry->options.loaded_at) { /* A batch all of whose rows came late may well have run, and found none. */
        claim.amount =
            arena_printf(arena, "%s\n    and min(coalesce(%s - bp_period, 0)) over (partition by bp_period) <= 1",
                         claim.amount, inquiry_period(inquiry, "bp_loaded"));
    }
    Finding *finding = inquiry_claim(diagnosis, (Finding){.code = "missed_runs"}, claim);
    if (finding) {
        describe(inquiry, &diagnosis->ledger.taken, finding);
    }
}

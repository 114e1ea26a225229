/* Rows arrived after their period had ended, and after the side that lacks them had last read it: they were loaded
 * later, or with a longer delay, than every row that this side has of that period. */
#include "checks/diagnose/signs/list.h"
#include "dbt/batch.h"

enum {
    LATENESS_LIMIT = 100000 /* periods; a longer delay is no late row but a wrong time */
};

static const char *last_reading(const Inquiry *inquiry, Side side)
{
    const char *name = side_name(side);
    const DayNumbers *days = inquiry_period_days(inquiry);
    return arena_printf(inquiry->arena,
                        "left join (\n  select %s as bp_%s_period, max(bp_load) as bp_%s_load, "
                        "max(bp_load - bp_time) as bp_%s_delay\n"
                        "  from (select %s as bp_time, %s as bp_load %s) as bp_rows group by 1\n"
                        ") as bp_%s_reading on bp_%s_period = bp_period\n",
                        inquiry_period(inquiry, "bp_time"), name, name, name,
                        compare_event(inquiry->sql, inquiry->plan, side), inquiry->loaded[side == SIDE_MICROBATCH],
                        compare_from(inquiry->sql, inquiry->plan, side, days), name, name);
}

static const char *came_after(Arena *arena, Side side)
{
    const char *name = side_name(side);
    return arena_printf(arena,
                        "(bp_%s_load is null or bp_loaded > bp_%s_load or bp_loaded < bp_%s_load and bp_loaded - "
                        "bp_event > bp_%s_delay)",
                        name, name, name, name);
}

static void describe(const Inquiry *inquiry, const Taken *taken, Finding *finding)
{
    Arena *arena = inquiry->arena;
    const char *period = period_name(inquiry->options.period);
    int64_t latest = taken->tallies.items[taken->tallies.count - 1].detail;
    int64_t latest_lost = 0;
    for (size_t i = 0; i < taken->tallies.count; i++) {
        latest_lost = taken->tallies.items[i].legacy ? taken->tallies.items[i].detail : latest_lost;
    }
    finding->side = taken_lacking_side(taken);
    finding->message = arena_printf(arena, "%s arrived up to %s late, after %s had last read their %s.",
                                    text_count(arena, finding->rows, "row"), text_count(arena, latest, period),
                                    finding->side == SIDE_BOTH ? "one table" : side_table(finding->side), period);
    facts_add(arena, &finding->facts, "loaded_at", datum_text(inquiry->options.loaded_at));
    taken_table(arena, taken, arena_printf(arena, "%ss_late", period), NULL, finding);
    if (!latest_lost) {
        finding->fix.text = "The old model lost these rows, and the rewrite does not have this fault.";
        return;
    }
    /* A row that arrives after its period's run is first seen by the next period's. */
    facts_add(arena, &finding->fix.config, "lookback", datum_integer(latest_lost + 1));
    finding->fix.text = arena_printf(
        arena,
        "Raise lookback to this value, which covers them all if the job runs each %s. Then backfill the rows that are "
        "lost already. `batchproof replay` finds the smallest lookback and proves it. " BACKFILL_CAUTION,
        period);
}

void sign_lookback(Diagnosis *diagnosis)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    Arena *arena = inquiry->arena;
    Claim claim = {0};
    claim.detail = arena_printf(arena, "(%s - bp_period)", inquiry_period(inquiry, "bp_loaded"));
    claim.amount =
        arena_printf(arena,
                     "bp_updated = 0 and %s between 1 and %d\n"
                     "    and (bp_surplus > 0 and %s or bp_surplus < 0 and %s)",
                     claim.detail, LATENESS_LIMIT, came_after(arena, SIDE_MICROBATCH), came_after(arena, SIDE_LEGACY));
    claim.join =
        arena_printf(arena, "%s%s", last_reading(inquiry, SIDE_LEGACY), last_reading(inquiry, SIDE_MICROBATCH));
    Finding *finding = inquiry_claim(diagnosis, (Finding){.code = "lookback"}, claim);
    if (finding) {
        describe(inquiry, &diagnosis->ledger.taken, finding);
    }
}

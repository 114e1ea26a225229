/* Legacy has rows from before microbatch's first batch. */
#include "checks/diagnose/signs/list.h"
#include "dbt/batch.h"

static Instant first_batch(const Inquiry *inquiry)
{
    return period_start(inquiry->options.period, inquiry->held.items[0]);
}

static void describe(const Inquiry *inquiry, const Taken *taken, Finding *finding)
{
    Arena *arena = inquiry->arena;
    const char *start = instant_brief(arena, first_batch(inquiry));
    Datum oldest = day_label(arena, taken->tallies.items[0].detail);
    finding->side = SIDE_MICROBATCH;
    finding->message = arena_printf(arena, "The new table starts at %s, and lacks %s that the old one has from %s on.",
                                    start, text_count(arena, finding->rows, "older row"), oldest.text);
    facts_add(arena, &finding->facts, "microbatch_starts", datum_text(start));
    facts_add(arena, &finding->facts, "oldest_day", oldest);
    if (text_equal(oldest.text, "-infinity")) {
        finding->fix.text =
            "No begin reaches -infinity: give those rows a real time, then move begin back to the oldest.";
        return;
    }
    finding->fix.text = "Move begin back, and build the older batches.";
    facts_add(arena, &finding->fix.config, "begin", oldest);
    LIST_PUSH(arena, &finding->fix.commands,
              batch_backfill_command(arena, inquiry->options.model,
                                     (Window){taken->tallies.items[0].detail * DAY, first_batch(inquiry)}));
}

void sign_begin(Diagnosis *diagnosis)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    bool has_odd_days = inquiry->days.count < inquiry->comparison->days.count;
    if (!inquiry->held.count || (!has_odd_days && inquiry->days.items[0].number * DAY >= first_batch(inquiry))) {
        return;
    }
    Claim older = {
        lab_text(inquiry->lab, "bp_surplus > 0 and bp_updated = 0 and bp_event < %lld", epoch_of(first_batch(inquiry))),
        .detail = sql_floor_divide(inquiry->sql, "bp_event", DAY_SECONDS)};
    Finding *finding = inquiry_claim(diagnosis, (Finding){.code = "begin"}, older);
    if (finding) {
        describe(inquiry, &diagnosis->ledger.taken, finding);
    }
}

/* One side has rows without an event time that the other lacks. Where both have some of their own, values changed,
 * and the missing time shows nothing. */
#include "checks/diagnose/signs/list.h"

static void describe(const Inquiry *inquiry, const Taken *taken, Finding *finding)
{
    Arena *arena = inquiry->arena;
    const char *column = inquiry->comparison->event_time;
    finding->side = taken_lacking_side(taken);
    finding->message = arena_printf(arena, "Only the %s table has %s whose %s is NULL. Such rows fall in no batch.",
                                    taken->legacy ? "old" : "new", text_count(arena, finding->rows, "row"), column);
    facts_add(arena, &finding->facts, "column", datum_text(column));
    finding->fix.text = "Give them a time upstream, such as by coalescing with the load time, or filter them out of "
                        "both models.";
}

void sign_null_event_time(Diagnosis *diagnosis)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    const DayCount *first = inquiry->comparison->days.items;
    if (inquiry->plan->options.timeless || first->day || !first->only_in_legacy == !first->only_in_microbatch) {
        return;
    }
    Finding *finding =
        inquiry_claim(diagnosis, (Finding){.code = "null_event_time"}, (Claim){.amount = "bp_event is null"});
    if (finding) {
        describe(inquiry, &diagnosis->ledger.taken, finding);
    }
}

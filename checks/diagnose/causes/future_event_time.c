#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/timing.h"

/* Further ahead of the clock than any time zone explains. */
#define BEYOND_ANY_ZONE (15 * HOUR)

void cause_beyond_last_batch(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Instant end = suspect_span(diagnosis, suspect).end;
    const char *upstream = suspect_cut_off_by(diagnosis, suspect, (Window){EARLIEST_CUT, end});
    const char *amount = lab_text(lab, "(case when %s < 0 and bp_event >= %lld then %s else %s end)", suspect->sign,
                                  epoch_of(end), suspect_blame(diagnosis, suspect), upstream);
    Finding *finding = finding_claim(diagnosis, suspect, "future_event_time", amount);
    if (!finding) {
        return;
    }
    finding_because(diagnosis, finding, "their event time is after %s, where the last batch of %s ends.",
                    instant_brief(lab->arena, end), suspect->name);
    finding_fact(diagnosis, finding, "last_batch_end", datum_text(instant_iso(lab->arena, end)));
    Window range;
    if (finding_range(diagnosis, &range)) {
        finding_fact(diagnosis, finding, "newest", datum_text(instant_iso(lab->arena, range.end)));
    }
    finding_at_word(finding, suspect, "event_time");
    finding_fix(diagnosis, finding,
                "Correct wrong times upstream. If the times are right, use an event_time that is never in the future, "
                "such as when the row was created. As it is, these rows appear only when their time comes.");
}

void cause_frozen_watermark(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Instants runs = lab->runs;
    const int64_t *watermarks = timing_watermarks(diagnosis, suspect);
    size_t frozen = 1;
    while (frozen < runs.count && watermarks[frozen] < epoch_of(runs.items[frozen] + BEYOND_ANY_ZONE)) {
        frozen++;
    }
    if (frozen >= runs.count) {
        return;
    }
    Edit hiding = {EDIT_HIDE_FUTURE, .text = ledger_event(&diagnosis->ledger, suspect->shape),
                   .number = BEYOND_ANY_ZONE};
    Variant blind = variant_with(lab, suspect->variant, hiding);
    Finding *finding =
        finding_claim(diagnosis, suspect, "future_event_time", suspect_mended_by(diagnosis, suspect, &blind));
    if (!finding) {
        return;
    }
    const char *dated =
        watermarks[frozen] < SQL_EPOCH_INFINITY ? instant_brief(lab->arena, watermarks[frozen] * SECOND) : "infinity";
    finding_because(
        diagnosis, finding,
        "a row dated %s became the max() of %s. Its filter then skipped every older row, starting with the run at %s.",
        dated, suspect->name, instant_brief(lab->arena, runs.items[frozen]));
    finding_fact(diagnosis, finding, "watermark", datum_text(dated));
    finding_fact(diagnosis, finding, "frozen_since", datum_text(instant_iso(lab->arena, runs.items[frozen])));
    finding_at_word(finding, suspect, "is_incremental");
    finding_fix(diagnosis, finding, "Leave future rows out of its max(), and run one full refresh.");
    suspect_adopt(diagnosis, suspect, &blind);
}

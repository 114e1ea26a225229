#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/timing.h"

/* SQL for the late rows that are no older than the maximum and yet not its fault. A filter on the clock loses those
 * that are newer. Where rows stand for whole days, every late one of the last day ties with the maximum, and that shows
 * a strict filter only if rows that are on time are lost too. */
static const char *merely_late(Diagnosis *diagnosis, Suspect *suspect, const char *watermark)
{
    Lab *lab = diagnosis->lab;
    Period grain = PERIOD_HOUR;
    bool ties_by_day = suspect_grain(diagnosis, suspect, &grain) && grain >= PERIOD_DAY;
    const char *unclear = lab_text(lab, "bp_event %s %s and %s > %lld", ties_by_day ? ">=" : ">", watermark, watermark,
                                   (long long)-SQL_EPOCH_INFINITY);
    const char *late = ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, unclear))
                           ? timing_was_late(diagnosis, suspect)
                           : NULL;
    if (!late) {
        return "1 = 0";
    }
    const char *punctual_ties = lab_text(lab, "bp_event = %s and not %s", watermark, late);
    bool is_strict =
        ties_by_day && ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, punctual_ties));
    return lab_text(lab, "(%s and %s%s)", unclear, late,
                    is_strict ? lab_text(lab, " and bp_event > %s", watermark) : "");
}

void cause_watermark(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *watermark = timing_at_change(diagnosis, suspect, timing_watermarks(diagnosis, suspect));
    const char *on_time = lab_text(lab, "bp_event >= %s", watermark);
    if (!ledger_count(ledger, suspect_blame_where(diagnosis, suspect, on_time))) {
        return;
    }
    on_time = lab_text(lab, "%s and not (%s)", on_time, merely_late(diagnosis, suspect, watermark));
    Finding *finding = finding_claim(diagnosis, suspect, "watermark", suspect_blame_where(diagnosis, suspect, on_time));
    if (!finding) {
        return;
    }
    const char *was_empty = lab_text(lab, "%s = %lld and %s > %lld", watermark, (long long)-SQL_EPOCH_INFINITY,
                                     timing_history(diagnosis, suspect).first, epoch_of(lab->runs.items[0]));
    Rows counts = ledger_claimed(ledger,
                                 lab_text(lab, "sum(%s), sum(%s)", amount_where(lab, was_empty, "bp_claim"),
                                          amount_where(lab, lab_text(lab, "bp_event = %s", watermark), "bp_claim")),
                                 "");
    int64_t after_empty = counts.count ? rows_integer(&counts, 0, 0) : 0;
    int64_t ties = counts.count ? rows_integer(&counts, 0, 1) : 0;
    finding_fact(diagnosis, finding, "rows_while_table_was_empty", datum_integer(after_empty));
    finding_fact(diagnosis, finding, "rows_equal_to_maximum", datum_integer(ties));
    finding_at_word(finding, suspect, "is_incremental");
    if (after_empty * 2 > finding->rows) {
        finding_because(diagnosis, finding,
                        "the table of %s was empty, so its max() was NULL and its filter let no row in.",
                        suspect->name);
        finding_fix(diagnosis, finding, "Give max() a default with coalesce().");
    } else if (ties * 2 > finding->rows) {
        finding_because(diagnosis, finding,
                        "their time equals the max() that %s already held, and its filter takes only later times.",
                        suspect->name);
        finding_fix(diagnosis, finding, "Change `>` to `>=` in its filter%s.",
                    suspect_merges(diagnosis, suspect) ? ""
                                                       : ", and merge on a unique_key so that no row is added twice");
    } else {
        finding_because(diagnosis, finding,
                        "the filter of %s left them out, though they were no older than the newest row that it held.",
                        suspect->name);
        finding_fix(diagnosis, finding, "Make its filter cover all that has come since its last run.");
    }
}

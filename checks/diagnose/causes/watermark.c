#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/timing.h"

void cause_watermark(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *watermark = timing_at_change(diagnosis, suspect, timing_watermarks(diagnosis, suspect));
    const char *on_time = lab_text(lab, "bp_event >= %s", watermark);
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
        finding_fix(diagnosis, finding, "Until then, give the maximum a default with coalesce().");
    } else if (ties * 2 > finding->rows) {
        finding_because(
            diagnosis, finding,
            "their time equals the maximum that %s already held, and its filter takes only what is greater.",
            suspect->name);
        finding_fix(diagnosis, finding, "Until then, filter with >=%s.",
                    suspect_merges(diagnosis, suspect) ? "" : " and merge on a key");
    } else {
        finding_because(diagnosis, finding,
                        "the filter of %s left them out, though they were no older than the newest row that it held.",
                        suspect->name);
        finding_fix(diagnosis, finding, "Until then, make its filter cover all that has come since its last run.");
    }
}

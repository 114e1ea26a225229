/* The old model's filter stands before a window function or a grouping, which then sees only one run's rows. */
#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/origin.h"
#include "checks/diagnose/timing.h"

/* The rows that meet `held` and that it has too many of, and those that it lacks in their place. */
static const char *with_partners(Diagnosis *diagnosis, const Suspect *suspect, const char *held)
{
    Lab *lab = diagnosis->lab;
    const char *wrong =
        lab_text(lab, "%s > 0 and %s > 0 and %s", suspect->sign, suspect_blame(diagnosis, suspect), held);
    const char *partners = ledger_partners(&diagnosis->ledger, wrong);
    return suspect_blame_where(diagnosis, suspect,
                               lab_text(lab, "%s or %s < 0 and %s > 0", wrong, suspect->sign, partners));
}

static void blame_window(Diagnosis *diagnosis, const Suspect *suspect, const char *amount, const Rendered *rendered,
                         Origin window)
{
    Finding *finding = finding_claim_kind(diagnosis, suspect, "cross_batch", "run_edge", amount);
    if (!finding) {
        return;
    }
    Strings columns = finding_changed_columns(diagnosis, finding);
    finding_because(diagnosis, finding, "in %s, `%s` sees only the rows of one run, and is cut at that run's edge%s%s.",
                    suspect->name, window.text, columns.count ? "; that changes " : "",
                    strings_join(diagnosis->lab->arena, columns, ", "));
    finding_at_sql(diagnosis, finding, rendered, window.start);
    finding_fix(diagnosis, finding, "Until then, let each run read and write all of every partition of the window.");
}

static void blame_filter(Diagnosis *diagnosis, const Suspect *suspect, const char *amount)
{
    Finding *finding = finding_claim_kind(diagnosis, suspect, "watermark", "partial", amount);
    if (finding) {
        finding_changed_columns(diagnosis, finding);
        finding_because(diagnosis, finding,
                        "the filter of %s let through only a part of what they are made from, so it holds values that "
                        "its whole query never gave.",
                        suspect->name);
        finding_at_word(finding, suspect, "is_incremental");
        finding_fix(diagnosis, finding,
                    "Until then, make its filter cover all of each key or period that it replaces.");
    }
}

void cause_run_edge(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    if (!suspect_has_blame(diagnosis, suspect, 1)) {
        return;
    }
    const char *never_given = lab_text(lab, "%s = 0", timing_history(diagnosis, suspect).count);
    /* Where even the right rows were never given, a post-hook makes them, and the history says nothing. */
    if (ledger_count(ledger, suspect_blame_where(diagnosis, suspect,
                                                 lab_text(lab, "%s < 0 and %s", suspect->sign, never_given)))) {
        return;
    }
    Rendered rendered = suspect_rendered(diagnosis, suspect, &suspect->variant);
    if (origin_across_rows(lab->sql, rendered.sql, (Strings){0}).kind == ORIGIN_WINDOW) {
        /* A window that looks ahead was right at the time, and later rows have changed it without being late. */
        const char *late = timing_was_late(diagnosis, suspect);
        const char *cut = late ? lab_text(lab, "(%s or not %s and %s)", never_given, late,
                                          timing_has_successor(diagnosis, suspect, "1 = 1"))
                               : never_given;
        const char *amount = with_partners(diagnosis, suspect, cut);
        Origin origin = origin_across_rows(lab->sql, rendered.sql, changed_columns(diagnosis, amount));
        if (origin.kind == ORIGIN_WINDOW) {
            blame_window(diagnosis, suspect, amount, &rendered, origin);
            return;
        }
    }
    blame_filter(diagnosis, suspect, with_partners(diagnosis, suspect, never_given));
}

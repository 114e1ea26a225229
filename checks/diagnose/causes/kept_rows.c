/* Rows that a version holds though its query no longer gives them, in any form. */
#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/removals.h"
#include "checks/diagnose/timing.h"

/* However far back it reads. A key that stands for many rows, such as the day, takes them all away. */
static bool never_removes(const Diagnosis *diagnosis, const Suspect *suspect)
{
    const ModelConfig *config = &suspect->variant.config;
    WriteMethod method = strategy_method(diagnosis->lab->warehouse, config);
    if (method == METHOD_DELETE_KEYS || method == METHOD_REPLACE_ON_KEYS) {
        return !config->unique_key.count || suspect_has_ledger_key(diagnosis, suspect);
    }
    return method == METHOD_APPEND || method == METHOD_MERGE;
}

/* `otherwise` is the mend beside a post-hook. */
static void propose_removal(Diagnosis *diagnosis, Finding *finding, Suspect *suspect, const char *otherwise)
{
    const Warehouse *warehouse = diagnosis->lab->warehouse;
    if (!suspect->variant.config.microbatch) {
        finding_fix(diagnosis, finding, "%s",
                    never_removes(diagnosis, suspect)
                        ? "Delete such rows in a post-hook, since its strategy never removes a row that the query no "
                          "longer gives."
                        : "Delete such rows in a post-hook, since no later run replaced them.");
    } else if (never_removes(diagnosis, suspect)) {
        finding_fix(diagnosis, finding,
                    "On %s a batch merges and deletes nothing, whatever the lookback. Delete such rows in a "
                    "post-hook, or %s.",
                    warehouse->title, otherwise);
    } else if (!timing_propose_lookback(diagnosis, finding, suspect, timing_lateness(diagnosis, suspect))) {
        finding_fix(diagnosis, finding,
                    "On %s a batch that selects no row for a partition leaves it as it was. Delete such "
                    "rows in a post-hook.",
                    warehouse->title);
    }
}

static const char *kept_alone(Diagnosis *diagnosis, const Suspect *suspect, const char *partner)
{
    return lab_text(diagnosis->lab, "%s > 0 and not %s", suspect->sign,
                    timing_has_successor(diagnosis, suspect, partner));
}

void cause_deleted_upstream(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Variant deleted = suspect->variant;
    if (!suspect_has_blame(diagnosis, suspect, 1) ||
        (diagnosis->ledger.key.count &&
         !ledger_count(&diagnosis->ledger,
                       suspect_blame_where(diagnosis, suspect, kept_alone(diagnosis, suspect, "1 = 1")))) ||
        !removals_undo_deletions(lab, &deleted)) {
        return;
    }
    const char *mended = suspect_mended_by(diagnosis, suspect, &deleted);
    Finding *finding =
        finding_claim(diagnosis, suspect, "deleted_upstream",
                      amount_where(lab, kept_alone(diagnosis, suspect, lab_text(lab, "%s > 0", mended)), mended));
    if (finding) {
        finding_because(diagnosis, finding,
                        "a row that they are made from was deleted at the source, and %s kept them.", suspect->name);
        propose_removal(diagnosis, finding, suspect, "mark them as deleted at the source");
    }
}

void cause_no_longer_given(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    if (!never_removes(diagnosis, suspect) || !suspect_has_blame(diagnosis, suspect, 1)) {
        return;
    }
    const char *kept = lab_text(lab, "%s and %s = 0", kept_alone(diagnosis, suspect, "bp_open > 0"),
                                suspect_reference(diagnosis, suspect));
    if (!ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, kept))) {
        return;
    }
    kept = lab_text(lab, "%s and %s > 0", kept, timing_history(diagnosis, suspect).count);
    Finding *finding = finding_claim_kind(diagnosis, suspect, "stale_update", "no_longer_given",
                                          suspect_blame_where(diagnosis, suspect, kept));
    if (finding) {
        finding_because(diagnosis, finding,
                        "the query gave them at an earlier run and no longer does, and %s keeps every row that it has "
                        "written.",
                        suspect->name);
        finding_at_word(finding, suspect, "config");
        propose_removal(diagnosis, finding, suspect,
                        "keep them in the query with a flag and filter on that downstream");
    }
}

#include "checks/diagnose/causes/list.h"

void cause_null_event_time(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    bool batched = suspect->variant.config.microbatch;
    const char *column = lab->event_time;
    if (!column) {
        return;
    }
    /* The model may fill in a time that its input lacks. */
    const char *upstream = batched ? suspect_cut_off_by(diagnosis, suspect, (Window){EARLIEST_CUT, LATEST_CUT}) : "0";
    const char *lacking =
        suspect_blame_where(diagnosis, suspect, lab_text(lab, "bp_event is null and %s < 0", suspect->sign));
    const char *amount = upstream;
    if (ledger_count(&diagnosis->ledger, lacking)) { /* with the older forms that it holds of them */
        const char *partners = ledger_partners(&diagnosis->ledger, lab_text(lab, "%s > 0", lacking));
        amount = lab_text(lab, "(case when bp_event is null and %s > 0 then %s else %s end)", partners,
                          suspect_blame(diagnosis, suspect), upstream);
    }
    Finding *finding = finding_claim(diagnosis, suspect, "null_event_time", amount);
    if (!finding) {
        return;
    }
    finding_because(diagnosis, finding, "their event time is NULL, so %s of %s selects them.",
                    batched ? "no batch" : "no incremental run", suspect->name);
    finding_fact(diagnosis, finding, "column", datum_text(column));
    finding_at_word(finding, suspect, batched ? "event_time" : "is_incremental");
    finding_fix(diagnosis, finding,
                "Give these rows a time before dbt filters them, such as coalesce(%s, the load time) "
                "in a staging model, or drop them there on purpose.",
                column);
}

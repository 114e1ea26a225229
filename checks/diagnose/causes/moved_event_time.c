#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/timing.h"

void cause_moved_event_time(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *gone =
        lab_text(lab, "%s > 0 and bp_null_key = 0 and %s = 0", suspect->sign, suspect_reference(diagnosis, suspect));
    if (!ledger->key.count || !lab->event_time ||
        !ledger_count(ledger, suspect_blame_where(diagnosis, suspect, gone))) {
        return;
    }
    const char *held = suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY);
    const char *reference = suspect_reference_table(diagnosis, suspect);
    const char *alive = suspect_matches(diagnosis, suspect, reference, MATCH_KEY);
    const char *held_here = suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY_AND_TIME);
    const char *alive_here = suspect_matches(diagnosis, suspect, reference, MATCH_KEY_AND_TIME);
    const char *moved = lab_text(lab, "%s and %s > %s and %s > 0 and %s = 0", gone, held, held_here, alive, alive_here);
    if (!ledger_count(ledger, suspect_blame_where(diagnosis, suspect, moved))) {
        return;
    }
    /* A time that the query never gave this key was not moved at the source. */
    moved = lab_text(lab, "%s and %s > 0", moved, timing_history(diagnosis, suspect).count);
    Finding *finding =
        finding_claim(diagnosis, suspect, "moved_event_time", suspect_blame_where(diagnosis, suspect, moved));
    if (!finding) {
        return;
    }
    const char *column = lab->event_time;
    finding_because(diagnosis, finding,
                    "their %s changed at the source, so %s holds them under the old time as well as the new.", column,
                    suspect->name);
    finding_fact(diagnosis, finding, "column", datum_text(column));
    finding_fact(diagnosis, finding, "key", datum_texts(key_names(diagnosis)));
    finding_at_word(finding, suspect, "event_time");
    finding_fix(diagnosis, finding, "Batch by a time that never changes, such as when the row was created.%s",
                suspect_merges(diagnosis, suspect) ? "" : " If there is none, this model needs a merge on its key.");
}

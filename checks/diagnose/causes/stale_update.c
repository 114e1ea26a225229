#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/timing.h"

/* SQL for whether a row's key was given its last form by one run's new input rows alone. That is an update. A total or
 * a rank is made of earlier rows too, and when late ones change it, that is `lookback`. */
static const char *is_replaced(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *given = timing_from_new_rows(diagnosis, suspect);
    const char *reference = suspect_reference_table(diagnosis, suspect);
    return lab_text(lab, "%s > %s", suspect_matches(diagnosis, suspect, reference, MATCH_KEY),
                    ledger_partners_missing(ledger, reference, given, suspect->shape));
}

/* The old versions that the suspect keeps of rows that have changed. */
static const char *outdated(Diagnosis *diagnosis, Suspect *suspect, const char *changed)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    if (!suspect_has_blame(diagnosis, suspect, 1)) {
        return "0";
    }
    const char *keeps = lab_text(lab, "%s > 0", suspect->sign);
    const char *lives_on = lab_text(lab, "%s and %s", keeps, timing_has_successor(diagnosis, suspect, "1 = 1"));
    const char *blame = suspect_blame(diagnosis, suspect);
    if (ledger->key.count &&
        ledger_count(ledger, amount_where(lab, lab_text(lab, "%s and %s <= 0", lives_on, changed), blame))) {
        const char *once_given = timing_history(diagnosis, suspect).count;
        changed = lab_text(lab, "(case when %s and %s > 0 and %s then %s else %s end)", lives_on, once_given,
                           is_replaced(diagnosis, suspect), blame, changed);
    }
    return amount_where(lab, keeps, changed);
}

/* The ledger does not list an old version that both sides hold, or that the suspect holds once another fault is undone.
 */
static const char *unlisted_old_versions(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Variant settled;
    const char *changed = timing_settled(lab, suspect, &settled)
                              ? ledger_partners_missing(&diagnosis->ledger, suspect->mended,
                                                        lab_replay(lab, &settled).sql, suspect->shape)
                              : "0";
    if (!diagnosis->ledger.key.count) {
        return changed;
    }
    const char *held = suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY);
    const char *others = lab_text(lab, "%s - %s", held, suspect_count(diagnosis, suspect, suspect->mended));
    return ledger_count(&diagnosis->ledger, others)
               ? lab_text(lab, "(case when %s then %s else %s end)", is_replaced(diagnosis, suspect), others, changed)
               : changed;
}

void cause_stale_update(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *changed = timing_changed(diagnosis, suspect);
    const char *old = outdated(diagnosis, suspect, changed);
    const char *has_old = ledger_count(ledger, old) ? ledger_partners(ledger, lab_text(lab, "%s > 0", old)) : "0";
    const char *unpaired = lab_text(lab, "%s < 0 and %s = 0", suspect->sign, has_old);
    if (ledger_count(ledger, suspect_blame_where(diagnosis, suspect, unpaired))) {
        has_old = lab_text(lab, "%s + %s", has_old, unlisted_old_versions(diagnosis, suspect));
    }
    unpaired = lab_text(lab, "%s < 0 and %s = 0 and %s <= 0", suspect->sign, has_old, changed);
    const char *updated = ledger_count(ledger, suspect_blame_where(diagnosis, suspect, unpaired))
                              ? timing_was_updated(diagnosis, suspect)
                              : NULL;
    if (updated) { /* the old version had another key, or was never read */
        has_old = lab_text(lab, "%s + %s", has_old, amount_where(lab, updated, "1"));
    }
    const char *amount = lab_text(lab, "(case when %s > 0 then %s when %s > 0 then %s else %s end)", suspect->sign, old,
                                  has_old, suspect_blame(diagnosis, suspect), changed);
    Finding *finding = finding_claim(diagnosis, suspect, "stale_update", amount);
    if (!finding) {
        return;
    }
    finding_because(diagnosis, finding,
                    "the source rows that they are made from changed after %s had last read their %s.", suspect->name,
                    period_name(lab->tested->period));
    finding_changed_columns(diagnosis, finding);
    if (!suspect->variant.config.microbatch) {
        finding_fix(diagnosis, finding, "Filter on the time at which a row last changed.");
    } else if (timing_propose_lookback(diagnosis, finding, suspect, timing_lateness(diagnosis, suspect))) {
        finding->fix.text =
            lab_text(lab, "%s If rows can change at any age, no lookback is enough.", finding->fix.text);
    } else {
        finding_because(
            diagnosis, finding,
            "the source rows that they are made from changed, and %s ran their batch again but kept the old values.",
            suspect->name);
        finding_fix(diagnosis, finding, "%s",
                    suspect->variant.config.predicates.count
                        ? "Check that its incremental_predicates cover all that a batch reads."
                        : "A batch replaces only what it selects. Delete the other rows in a post-hook.");
    }
}

/* A view's SQL is part of the model's own, and a table's is not. */
static const Vertex *played_clock_reader(const Version *version)
{
    for (size_t i = 0; i < version->inputs.count; i++) {
        const Vertex *input = version->inputs.items[i].vertex;
        if (input->reads_clock && input->form != FORM_IN_PLACE) {
            return input;
        }
    }
    return NULL;
}

void cause_aged_out(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *keeps = lab_text(lab, "%s > 0", suspect->sign);
    Variant clock_alone = lab_as_written(diagnosis->lab, suspect->variant.version);
    clock_alone = variant_with_other(lab, clock_alone, (Edit){EDIT_LOADED_BY, .number = lab->last_run});
    clock_alone = variant_with_other(lab, clock_alone, (Edit){EDIT_CHANGED_BY, .number = lab->last_run});
    /* Where the versions keep different old rows of a key, the ledger of what both lack lists neither. */
    bool old_rows_unlisted = diagnosis->severity == SEVERITY_WARNING && ledger->key.count;
    if (!old_rows_unlisted && !ledger_count(ledger, suspect_blame_where(diagnosis, suspect, keeps))) {
        return;
    }
    bool in_query = lab_reads_clock(lab, &clock_alone);
    const Vertex *above = in_query ? NULL : played_clock_reader(clock_alone.version);
    if (!in_query && !above) {
        return;
    }
    Built history = lab_history(lab, &clock_alone, ledger_filter(ledger, suspect->shape));
    const char *once_given =
        lab_text(lab, "%s and %s > 0 and %s = 0", keeps, suspect_count(diagnosis, suspect, history.sql),
                 suspect_reference(diagnosis, suspect));
    const char *replaced = ledger->key.count ? ledger_partners(ledger, once_given) : "0";
    if (old_rows_unlisted) {
        const char *reference = suspect_reference_table(diagnosis, suspect);
        replaced = lab_text(lab, "%s * %s", suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY),
                            ledger_partners_missing(ledger, history.sql, reference, suspect->shape));
    }
    Finding *finding = finding_claim(
        diagnosis, suspect, "stale_update",
        suspect_blame_where(diagnosis, suspect,
                            lab_text(lab, "%s or %s < 0 and %s > 0", once_given, suspect->sign, replaced)));
    if (finding) {
        finding->subject = "clock";
        finding_because(diagnosis, finding,
                        "%s uses the current time, which has changed since %s wrote them. With the same %s, it would "
                        "no longer give them.",
                        above ? lab_text(lab, "%s, upstream,", above->label) : "the query", suspect->name,
                        above ? "sources" : "input");
        finding_fix(diagnosis, finding,
                    "Move what depends on today's date to a view downstream, or delete such rows in a post-hook.");
    }
}

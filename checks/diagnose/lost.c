#include "checks/diagnose/lost.h"

/* SQL for whether the table has nothing of a row: not its key, or for want of one not its values. */
static const char *is_absent(Diagnosis *diagnosis, const Suspect *suspect, const char *table)
{
    Match match = diagnosis->ledger.key.count ? MATCH_KEY : MATCH_ROW;
    return lab_text(diagnosis->lab, "%s = 0", suspect_matches(diagnosis, suspect, table, match));
}

/* The lost rows that `giver`'s query has in another form. Without a key, only a time that one row has tells which they
 * are; where the two queries differ, any row of that time will do. */
static const char *in_another_form(Diagnosis *diagnosis, const Suspect *lacking, const Suspect *giver)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const Suspect *holder = suspect_other(diagnosis, lacking);
    const char *lost =
        lab_text(lab, "%s < 0 and %s > 0 and %s = 0 and %s = 0", lacking->sign, amount_unpaired(ledger, "bp_key"),
                 suspect_reference(diagnosis, lacking), suspect_reference(diagnosis, giver));
    if (!ledger_count(ledger, amount_where(lab, lost, "1"))) {
        return NULL;
    }
    const char *given = suspect_matches(diagnosis, giver, suspect_reference_table(diagnosis, giver), MATCH_KEY);
    const char *known = ledger->key.count
                            ? lab_text(lab, "(%s = 1 or %s > 1 and bp_null_key = 0)", given, given)
                            : lab_text(lab, "(%s = 1 or %s > 0)", given, suspect_reference(diagnosis, holder));
    lost = lab_text(lab, "%s and %s and %s", lost, known, is_absent(diagnosis, lacking, lacking->table));
    return ledger_count(ledger, amount_where(lab, lost, "1")) ? lost : NULL;
}

static void take_form(Diagnosis *diagnosis, const Suspect *lacking, const Suspect *giver)
{
    const char *lost = in_another_form(diagnosis, lacking, giver);
    if (lost) {
        const char *reference = suspect_reference_table(diagnosis, giver);
        ledger_stand_in(&diagnosis->ledger, lost, reference, suspect_shape_of(diagnosis, giver, reference),
                        lacking->table, lacking->shape);
    }
}

void lost_take_own_form(Diagnosis *diagnosis)
{
    const Suspect *legacy = &diagnosis->legacy;
    const Suspect *microbatch = &diagnosis->microbatch;
    if (diagnosis->severity != SEVERITY_ERROR) {
        return;
    }
    take_form(diagnosis, microbatch, microbatch);
    take_form(diagnosis, legacy, legacy);
    if (!text_equal(suspect_reference_table(diagnosis, legacy), suspect_reference_table(diagnosis, microbatch))) {
        take_form(diagnosis, microbatch, legacy); /* the rewrite's query leaves out what the old one gives */
    }
}

const char *lost_or_else(Diagnosis *diagnosis, const char *by_key, const char *by_row)
{
    return lab_text(diagnosis->lab, "(case when bp_id < 0 then %s else %s end)", by_key, by_row);
}

bool lost_are_keyed(const Diagnosis *diagnosis)
{
    return diagnosis->ledger.has_stand_ins && diagnosis->ledger.key.count;
}

/* Without a key, each row that only the rewrite has may be one of them in another form. */
int64_t lost_in_claim(Diagnosis *diagnosis)
{
    Ledger *ledger = &diagnosis->ledger;
    if (!diagnosis->search || diagnosis->severity != SEVERITY_ERROR || !ledger->taken.legacy) {
        return 0;
    }
    const char *absent = is_absent(diagnosis, &diagnosis->microbatch, ledger->plan->microbatch);
    Rows rows = ledger_claimed(ledger, "sum(bp_claim)", lab_text(diagnosis->lab, "and bp_sign > 0 and %s", absent));
    int64_t lost = rows.count ? rows_integer(&rows, 0, 0) : 0;
    int64_t shortfall = ledger->taken.legacy - ledger->taken.microbatch;
    lost = ledger->key.count || lost < shortfall ? lost : shortfall;
    return lost > 0 ? lost : 0;
}

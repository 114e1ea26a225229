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

/* Without a key, a row that only the rewrite has may be one of them in another form: one of the same time, or where
 * most times have changed, any. */
static int64_t lost_without_key(Diagnosis *diagnosis, const char *absent)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *is_new = is_absent(diagnosis, &diagnosis->legacy, ledger->plan->legacy);
    Rows rows = lab_query(
        lab, lab_text(lab,
                      "select sum(bp_gone), sum(bp_come), sum(%s) from (select sum(%s) as bp_gone, sum(%s) as bp_come "
                      "from %s group by bp_key) as t",
                      amount_least(lab, "bp_gone", "bp_come"),
                      amount_where(lab, lab_text(lab, "bp_sign > 0 and %s", absent), "bp_claim"),
                      amount_where(lab, lab_text(lab, "bp_sign < 0 and %s", is_new), "bp_claim"), ledger->table.sql));
    if (!rows.count) {
        return 0;
    }
    int64_t gone = rows_integer(&rows, 0, 0);
    int64_t come = rows_integer(&rows, 0, 1);
    int64_t paired = rows_integer(&rows, 0, 2);
    paired = 2 * paired < come ? come : paired;
    return gone > paired ? gone - paired : 0;
}

int64_t lost_in_claim(Diagnosis *diagnosis)
{
    Ledger *ledger = &diagnosis->ledger;
    if (!diagnosis->search || diagnosis->severity != SEVERITY_ERROR || !ledger->taken.legacy) {
        return 0;
    }
    const char *absent = is_absent(diagnosis, &diagnosis->microbatch, ledger->plan->microbatch);
    if (!ledger->key.count) {
        return lost_without_key(diagnosis, absent);
    }
    Rows rows = ledger_claimed(ledger, "sum(bp_claim)", lab_text(diagnosis->lab, "and bp_sign > 0 and %s", absent));
    return rows.count ? rows_integer(&rows, 0, 0) : 0;
}
